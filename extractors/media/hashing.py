"""The hash by which the store knows a file."""

import hashlib
from pathlib import Path

import xxhash


def file_hash(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, xxhash.xxh3_128).hexdigest()
