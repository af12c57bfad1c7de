"""Which packages are installed, and where onnxruntime can run."""

import platform
import shutil
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from importlib import metadata

from packaging.requirements import Requirement

from fx.extractors.models.sessions import NetworkError, check_cuda, runtime
from fx.pipeline.doctor.finding import Finding, Status, explained

_RUNTIMES = ("", "-gpu", "-openvino", "-directml", "-rocm", "-training")
# Wheels that write to the same folder. Several OpenCV wheels usually work until one is upgraded or removed.
_RIVALS: dict[str, tuple[Status, list[str]]] = {
    "onnxruntime": ("fault", [f"onnxruntime{build}" for build in _RUNTIMES]),
    "opencv": ("warning", [f"opencv{more}-python{less}" for more in ("", "-contrib") for less in ("", "-headless")]),
}
_GPU_LIBRARIES = "nvidia-cudnn"


def check_versions() -> Iterator[Finding]:
    import av

    system = f"{platform.system()} {platform.machine()}"
    yield Finding("Versions", "fx", "ok", f"{_version('fx')}, on Python {platform.python_version()}, {system}")
    yield Finding("Versions", "FFmpeg", "ok", av.ffmpeg_version_info)
    for wanted in _requirements(""):
        version, fix = _version(wanted.name), f'Run `pip install "{wanted.name}{wanted.specifier}"`.'
        rivals = next((names for _, names in _RIVALS.values() if wanted.name in names), [])
        if version and wanted.specifier.contains(version, prereleases=True):
            yield Finding("Versions", wanted.name, "ok", version)
        elif version:
            yield Finding("Versions", wanted.name, "fault", f"{version}, but fx needs {wanted.specifier}", fix)
        elif stand_in := next(filter(_version, rivals), None):
            yield Finding("Versions", stand_in, "ok", f"{_version(stand_in)}, in place of {wanted.name}")
        else:
            yield Finding("Versions", wanted.name, "fault", "not installed", fix)


def check_clashes() -> Iterator[Finding]:
    for family, (status, rivals) in _RIVALS.items():
        if len(installed := list(filter(_version, rivals))) > 1:
            keep = next(wanted.name for wanted in _requirements("") if wanted.name in rivals)
            fix = f"Run `pip uninstall {' '.join(installed)}`, then `pip install {keep}`."
            yield Finding("Clashing wheels", family, status, f"{' and '.join(installed)} overwrite each other", fix)
        else:
            yield Finding("Clashing wheels", family, "ok", "no clash")


def check_extras() -> Iterator[Finding]:
    for extra in metadata.metadata("fx").get_all("Provides-Extra") or ():
        if extra == "dev":
            continue
        if extra == "gpu":
            # It adds libraries to a wheel that is there anyway, and their names end with CUDA's version.
            names = [one.name for one in metadata.distributions() if (one.name or "").startswith(_GPU_LIBRARIES)]
        else:
            names = [wanted.name for wanted in _requirements(extra)]
        if names and all(map(_version, names)):
            yield Finding("Extras", extra, "ok", ", ".join(f"{name} {_version(name)}" for name in names))
        else:
            yield Finding("Extras", extra, "absent", f'to add it, run `pip install ".[{extra}]"` in fx\'s folder')


def check_devices(*, is_gpu_needed: bool) -> Iterator[Finding]:
    try:
        providers = runtime().get_available_providers()
    except (ImportError, AttributeError) as error:
        fix = "Uninstall every onnxruntime wheel, then install fx again."
        yield Finding("Devices", "providers", "fault", f"onnxruntime does not load: {error}", fix)
        return
    yield Finding("Devices", "providers", "ok", ", ".join(name.removesuffix("ExecutionProvider") for name in providers))
    try:
        check_cuda(0)
    except NetworkError as error:
        if is_gpu_needed or shutil.which("nvidia-smi"):
            yield explained("Devices", "CUDA", "fault" if is_gpu_needed else "warning", error)
        else:
            yield replace(
                explained("Devices", "CUDA", "absent", error), fix="No NVIDIA driver was found. fx runs on CPU."
            )
    else:
        yield Finding("Devices", "CUDA", "ok", "it loads, and ran a convolution on GPU 0")


def _version(name: str) -> str | None:
    return next((found.version for found in metadata.distributions(name=name)), None)


def _requirements(extra: str) -> list[Requirement]:
    """Those that the extra adds on this platform; for "", those of fx itself."""
    by_extra = defaultdict(list)
    for wanted in map(Requirement, metadata.requires("fx") or ()):
        for name in "", extra:
            if not wanted.marker or wanted.marker.evaluate({"extra": name}):
                by_extra[name].append(wanted)
                break
    return by_extra[extra]
