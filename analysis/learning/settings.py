"""Each model's settings, as `--set KEY=VALUE` gives them."""

from dataclasses import dataclass
from typing import Literal

from fx.extractors.settings import setting

_TUNED = "0 tunes it on inner folds."


@dataclass(frozen=True)
class Ridge:
    alpha: float = setting(0.0, f"The penalty on squared weights. {_TUNED}", minimum=0)


@dataclass(frozen=True)
class _WithKernel:
    kernel: Literal["cauchy", "gaussian"] = setting("cauchy", "1 / (1 + gamma d^2), or gaussian: exp(-gamma d^2).")
    gamma: float = setting(0.0, f"How fast likeness falls with the distance d. {_TUNED}", minimum=0)


@dataclass(frozen=True)
class KernelRidge(_WithKernel, Ridge):
    centres: int = setting(4000, "With more items than this, Nyström's method uses half as many.", minimum=4)


@dataclass(frozen=True)
class Logistic:
    C: float = setting(0.0, f"The inverse of the penalty. {_TUNED}", minimum=0)


@dataclass(frozen=True)
class SupportVectors(_WithKernel, Logistic):
    epsilon: float = setting(0.1, "The error that costs nothing, in standard deviations of the target.", minimum=0)


@dataclass(frozen=True)
class Perceptron:
    units: int = setting(100, "In each of the two hidden layers.", minimum=1, maximum=10_000)
    dropout: float = setting(0.3, "The share of hidden units dropped at each step.", minimum=0, maximum=0.95)
    epochs: int = setting(100, "At most. The best on the validation share is kept.", minimum=1)
    batch: int = setting(0, "Items a step. 0 takes a tenth of them, from 16 to 400.", minimum=0)
    rate: float = setting(0.001, "Adam's learning rate.", minimum=0, maximum=1)
    validation: float = setting(0.3, "The share of subjects that picks the epoch.", minimum=0.01, maximum=0.9)


@dataclass(frozen=True)
class Forest:
    trees: int = setting(200, "How many.", minimum=1)
    leaf: int = setting(3, "The fewest items in a leaf.", minimum=1)


SETTINGS: dict[str, type] = {
    "ridge": Ridge,
    "svr": SupportVectors,
    "krr": KernelRidge,
    "logistic": Logistic,
    "mlp": Perceptron,
    "forest": Forest,
}
