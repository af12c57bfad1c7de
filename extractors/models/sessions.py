"""onnxruntime sessions that run where they were asked to, or not at all."""

import contextlib
import importlib.metadata
import io
import os
import re
import tempfile
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any

from fx.schemas.exceptions import FxError

_CUDA = "CUDAExecutionProvider"
_CUDA_OPTIONS = {
    # TF32 keeps 10 bits of each product, which would move results away from the CPU's.
    "use_tf32": "0",
    "cudnn_conv_algo_search": "HEURISTIC",
    "arena_extend_strategy": "kSameAsRequested",
}
_ERRORS_ONLY = 3


class NetworkError(FxError):
    """A network cannot be loaded or run. It is no item's fault, so it stops the run."""


@cache
def runtime() -> ModuleType:
    """onnxruntime, with the telemetry that it would otherwise send turned off before it starts."""
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    return onnxruntime


def open_session(path: Path, gpu: int | None) -> Any:
    """A session on the CUDA device with this number, or on one CPU core."""
    options = runtime().SessionOptions()
    options.intra_op_num_threads = 1
    if gpu is not None:
        return _cuda_session(path, options, gpu)
    options.log_severity_level = _ERRORS_ONLY
    try:
        return runtime().InferenceSession(path, options, ["CPUExecutionProvider"], enable_fallback=False)
    except Exception as error:
        raise NetworkError(f"The model {path} cannot be loaded ({error}).\nRun `fx models pull --force`.") from None


def check_cuda(gpu: int) -> None:
    """Run one convolution, since cuDNN is loaded only when the first one runs."""
    import numpy as np

    from fx.extractors.models.onnx_builder import GraphBuilder

    graph = GraphBuilder()
    summed = graph.add("Conv", graph.add("Cast", graph.input, to=1), np.ones((1, 3, 3, 3)))
    session = _cuda_session(graph.serialise([graph.add("Flatten", summed)]), runtime().SessionOptions(), gpu)
    try:
        session.run(None, {graph.input: np.ones((1, 3, 3, 3), np.uint8)})
    except Exception as error:
        raise NetworkError(_explain(str(error))) from None


def installed_builds() -> list[str]:
    return [name for name in ("onnxruntime", "onnxruntime-gpu") if any(importlib.metadata.distributions(name=name))]


def _cuda_session(model: Path | bytes, options: Any, gpu: int) -> Any:
    _load_cuda()
    providers = [(_CUDA, {"device_id": gpu, **_CUDA_OPTIONS})]
    with _native_log() as log:
        try:
            session = runtime().InferenceSession(model, options, providers, enable_fallback=False)
        except Exception as error:
            raise NetworkError(_explain(str(error))) from None
    # When a CUDA library is missing, onnxruntime logs it and carries on with the CPU.
    if session.get_providers()[0] != _CUDA:
        raise NetworkError(_explain(log.getvalue()))
    return session


@cache
def _load_cuda() -> None:
    if len(installed_builds()) > 1:
        raise NetworkError(
            "CUDA cannot be used: onnxruntime and onnxruntime-gpu are both installed, and overwrite each other.\n"
            'Run `pip uninstall onnxruntime onnxruntime-gpu`, then `pip install "onnxruntime-gpu[cuda,cudnn]"`.'
        )
    if _CUDA not in runtime().get_available_providers():
        raise NetworkError(
            "CUDA cannot be used: this build of onnxruntime runs on CPU only.\n"
            "Leave out --gpu, or on x86-64 Linux or Windows replace it with `onnxruntime-gpu[cuda,cudnn]`."
        )
    with contextlib.redirect_stdout(io.StringIO()):
        runtime().preload_dlls()


def _explain(report: str) -> str:
    """The line of onnxruntime's report that names the cause, and what to do about it."""
    fix = "Check that `nvidia-smi` shows a free GPU and a current driver"
    if missing := re.search(r'lib\w+\.so[.\d]*: cannot open[^:]*|"[^"]+\.dll" which is missing', report):
        reason = missing[0]
        # The driver's own library does not come with pip.
        if not re.search(r"libcuda\.so|nvcuda\.dll", reason):
            fix = 'Install CUDA\'s libraries with `pip install "onnxruntime-gpu[cuda,cudnn]"`'
    else:
        failure = re.search(r"CU\w+ failure [^;\n]*", report)
        reason = failure[0] if failure else (report.strip().splitlines() or ["onnxruntime gave no reason"])[-1]
    return f"CUDA cannot be used: {reason.strip()}.\n{fix}, or leave out --gpu."


@contextlib.contextmanager
def _native_log() -> Iterator[io.StringIO]:
    """Collects what C++ code writes to standard error, the only place where it names a missing library."""
    log, saved = io.StringIO(), os.dup(2)
    with tempfile.TemporaryFile("w+", errors="replace") as capture:
        os.dup2(capture.fileno(), 2)
        try:
            yield log
        finally:
            os.dup2(saved, 2)
            os.close(saved)
            capture.seek(0)
            log.write(capture.read())
