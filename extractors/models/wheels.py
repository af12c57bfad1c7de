"""Take weights out of their makers' own wheel, without installing it."""

import hashlib
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Iterable
from pathlib import Path

from fx.extractors.models.model import download_failure
from fx.schemas.exceptions import FxError

# Weights are the same for every platform, so one file serves all.
_TAGS = ("--platform=manylinux_2_28_x86_64", "--python-version=3.11", "--implementation=cp", "--abi=cp311")
_OPTIONS = ("--no-deps", "--only-binary=:all:", "--no-input", "--disable-pip-version-check", "--retries=2")


def read_wheel(requirement: str, sha256: str, members: Iterable[str]) -> dict[str, bytes]:
    """pip does the download, so the user's index, proxy and certificates apply."""
    with tempfile.TemporaryDirectory(prefix="fx-wheel-") as folder:
        command = [sys.executable, "-P", "-m", "pip", "download", *_OPTIONS, *_TAGS, requirement, "--dest", folder]
        result = subprocess.run(command, capture_output=True, text=True, errors="replace", stdin=subprocess.DEVNULL)
        if result.returncode:
            raise download_failure("your package index", (result.stderr.strip().splitlines() or ["pip failed"])[-1])
        wheel = next(Path(folder).glob("*.whl"))
        if hashlib.sha256(wheel.read_bytes()).hexdigest() != sha256:
            raise FxError(f"Your package index gave a {wheel.name} with the wrong SHA-256, so it was not used.")
        with zipfile.ZipFile(wheel) as archive:
            return {member: archive.read(member) for member in members}
