"""A fitted model is written once, as ONNX operators. Here NumPy runs them; a `GraphBuilder` saves them."""

from collections.abc import Callable
from typing import Any, Protocol

import numpy as np


class Operations(Protocol):
    def add(self, kind: str, *inputs: Any, **attributes: Any) -> Any: ...


def softmax(scores: np.ndarray) -> np.ndarray:
    powers = np.exp(scores - scores.max(axis=1, keepdims=True))
    return powers / powers.sum(axis=1, keepdims=True)


def sigmoid(scores: np.ndarray) -> np.ndarray:
    return 0.5 + 0.5 * np.tanh(scores / 2)


_NUMPY: dict[str, Callable[..., Any]] = {
    "Add": np.add,
    "Sub": np.subtract,
    "Mul": np.multiply,
    "Div": np.divide,
    "MatMul": np.matmul,
    "Exp": np.exp,
    "Clip": np.clip,
    "IsNaN": np.isnan,
    "Where": lambda condition, chosen, other: np.where(condition, chosen, other) if condition.any() else other,
    "Sigmoid": sigmoid,
    "Softmax": softmax,
    "Relu": lambda values: np.maximum(values, 0),
    "Gather": lambda values, indices, axis: np.take(values, indices, axis),
    "Concat": lambda *parts, axis: np.concatenate(parts, axis),
    "ReduceSumSquare": lambda values, axes: np.square(values).sum(tuple(axes), keepdims=True),
}


class Immediate:
    def add(self, kind: str, *inputs: Any, **attributes: Any) -> np.ndarray:
        return _NUMPY[kind](*inputs, **attributes)


IMMEDIATE = Immediate()
