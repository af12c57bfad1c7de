"""Run networks in batches. The CPU and the GPU differ only in how large a batch is."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import numpy as np

from fx.extractors.models.model import Model
from fx.extractors.models.sessions import NetworkError, check_cuda, open_session

Request = tuple[Model, np.ndarray]

# A core is fastest while a batch's activations fit its cache; a GPU, with hundreds of pictures at once.
_CPU_BATCH_BYTES = 128 << 10
_GPU_BATCH_BYTES = 32 << 20
_OPEN_SESSIONS = 32
_OUT_OF_MEMORY = ("out of memory", "failed to allocate memory", "is smaller than requested bytes", "alloc_failed")


class Engine:
    """Gathers pictures of one shape into batches of at most `batch_bytes`, and halves that when memory runs out.

    With `steady_shapes`, batches are padded to a power of two and each shape keeps a session of its own, because
    cuDNN plans every convolution anew when a session's input shape changes.
    """

    def __init__(self, open_model: Callable[[Path], Any], batch_bytes: int, *, steady_shapes: bool) -> None:
        self._session = lru_cache(_OPEN_SESSIONS)(lambda model, _shape: _with_input_name(open_model(model.path)))
        self._batch_bytes = batch_bytes
        self._steady_shapes = steady_shapes

    @classmethod
    def on(cls, gpu: int | None, models: Iterable[Model] = ()) -> "Engine":
        """An engine for the CUDA device with this number, or for one CPU core. Raises unless `models` load there."""
        batch_bytes = _CPU_BATCH_BYTES if gpu is None else _GPU_BATCH_BYTES
        engine = cls(partial(open_session, gpu=gpu), batch_bytes, steady_shapes=gpu is not None)
        if gpu is not None:
            check_cuda(gpu)
        for model in models:
            if model.is_batched:
                engine._session(model, None)
        return engine

    def __call__(self, model: Model, pictures: np.ndarray) -> list[np.ndarray]:
        return self._run(model, pictures)

    def answer(self, requests: Sequence[Request]) -> list[list[np.ndarray]]:
        """Each request's outputs. Requests may come from different clips, and none may be empty."""
        alike = defaultdict(list)
        for position, (model, pictures) in enumerate(requests):
            alike[model, pictures.shape[1:]].append(position)
        answers: list[list[np.ndarray]] = [[] for _ in requests]
        for (model, _), positions in alike.items():
            outputs = self._run(model, _joined([requests[position][1] for position in positions]))
            start = 0
            for position in positions:
                stop = start + len(requests[position][1])
                answers[position] = [output[start:stop] for output in outputs]
                start = stop
        return answers

    def _run(self, model: Model, pictures: np.ndarray) -> list[np.ndarray]:
        results = []
        while len(pictures):
            batch = pictures[: _power_of_two_within(self._batch_bytes // pictures[0].nbytes)]
            try:
                results.append(self._run_batch(model, batch))
            except Exception as error:
                self._shrink(model, batch, error)
            else:
                pictures = pictures[len(batch) :]
        return [_joined(parts) for parts in zip(*results, strict=True)]

    def _run_batch(self, model: Model, batch: np.ndarray) -> list[np.ndarray]:
        count = len(batch)
        if self._steady_shapes and (padding := _power_of_two_within(2 * count - 1) - count):
            batch = np.concatenate([batch, np.zeros((padding, *batch.shape[1:]), batch.dtype)])
        session, input_name = self._session(model, batch.shape if self._steady_shapes else None)
        return [output[:count] for output in session.run(None, {input_name: batch})]

    def _shrink(self, model: Model, batch: np.ndarray, error: Exception) -> None:
        if not any(sign in str(error).lower() for sign in _OUT_OF_MEMORY):
            raise (
                error if isinstance(error, NetworkError) else NetworkError(f"The {model.name} network failed: {error}")
            )
        if len(batch) == 1 and self._batch_bytes < batch.nbytes:
            raise NetworkError(f"There is not enough memory to run the {model.name} network on one picture: {error}")
        self._session.cache_clear()
        self._batch_bytes = batch.nbytes // 2


def _with_input_name(session: Any) -> tuple[Any, str]:
    return session, session.get_inputs()[0].name


def _joined(parts: Sequence[np.ndarray]) -> np.ndarray:
    return parts[0] if len(parts) == 1 else np.concatenate(parts)


def _power_of_two_within(limit: int) -> int:
    return 1 << (max(1, limit).bit_length() - 1)
