"""Two hidden layers with dropout, trained by Adam. scikit-learn's has no dropout, and PyTorch is an extra."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from fx.analysis.cohort import Cohort
from fx.analysis.folds import deal
from fx.analysis.learning import settings as model_settings
from fx.analysis.learning.operations import IMMEDIATE, Operations, sigmoid, softmax
from fx.analysis.learning.predictors import Chain, Linear, Rectifier, SideBySide
from fx.analysis.learning.preparation import principal_components
from fx.analysis.targets import Target, encode, spans
from fx.extractors.aesthetics.kernel import kernel

_PATIENCE_STEPS = 100
_WIDE = 4
_FAST_DECAY, _SLOW_DECAY = 0.9, 0.999
# Adam moves every weight by about the rate, so a wider layer's output would move by too much. Such a layer also starts
# small, since few items correct few of its random directions.
_WIDEST_AT_FULL_RATE = 100


@dataclass(frozen=True)
class Perceptron:
    hidden: Sequence[Linear]
    heads: Sequence[Linear]
    """One for each target."""

    def apply(self, operations: Operations, features: Any) -> Any:
        steps = [step for layer in self.hidden for step in (layer, Rectifier())]
        return Chain([*steps, SideBySide(self.heads)]).apply(operations, features)

    def gradient(self, features: np.ndarray, column: int) -> np.ndarray:
        """Of one of the first target's scores before any softmax, by each item's features."""
        active = []
        for layer in self.hidden:
            features = np.maximum(layer.apply(IMMEDIATE, features), 0)
            active.append(features > 0)
        gradient = self.heads[0].weights[:, column]
        for layer, is_active in zip(self.hidden[::-1], active[::-1], strict=True):
            gradient = (gradient * is_active) @ layer.weights.T
        return gradient


def fit_perceptron(features: np.ndarray, cohort: Cohort, settings: model_settings.Perceptron, seed: int) -> Perceptron:
    """Far more features than items span only as many dimensions as there are items, and are learnt in those."""
    if features.shape[1] < _WIDE * len(features) or not features.any():
        return _fit(features, cohort, settings, seed)
    (transposed, mixing), scores = principal_components(features, math.inf)
    # Turned away from the principal axes, along which Adam would favour the faintest.
    turn = (scores / np.linalg.norm(scores, axis=0)).T
    fitted = _fit(scores @ turn, cohort, settings, seed)
    first, second = fitted.hidden
    return Perceptron([Linear(transposed @ (mixing @ (turn @ first.weights)), first.intercepts), second], fitted.heads)


def _fit(features: np.ndarray, cohort: Cohort, settings: model_settings.Perceptron, seed: int) -> Perceptron:
    """Numbers are standardised and learnt by squared error, classes by cross-entropy."""
    random, targets, labels = np.random.default_rng(seed), cohort.targets, encode(cohort.targets)
    is_number = np.repeat([not target.classes for target in targets], [target.width for target in targets])
    shift, scale = np.where(is_number, labels.mean(axis=0), 0), np.where(is_number, labels.std(axis=0), 1)
    labels = ((labels - shift) / np.where(scale, scale, 1)).astype("f4")
    judged, learnt = deal(cohort, [settings.validation, 1 - settings.validation], random)
    if not (len(judged) and len(learnt)):
        judged = learnt = np.arange(len(cohort))
    network = _Network(features, settings, targets, random)
    batch = settings.batch or int(np.clip(len(learnt) // 10, 16, 400))

    held_out, best, least, best_step = features[judged], network.parameters, np.inf, 0
    for _ in range(settings.epochs):
        for rows in np.array_split(random.permutation(learnt), -(-len(learnt) // batch)):
            network.learn(features[rows], labels[rows])
        if (error := np.square(network.forward(held_out)[-1] - labels[judged]).mean()) < least:
            best, least, best_step = [values.copy() for values in network.parameters], error, network.steps
        elif network.steps - best_step > max(_PATIENCE_STEPS, best_step // 2):
            break
    weights, intercepts = (best[-2] * scale).astype("f4"), (best[-1] * scale + shift).astype("f4")
    heads = [
        Linear(weights[:, span], intercepts[span], bool(target.classes))
        for target, span in zip(targets, spans(targets), strict=True)
    ]
    return Perceptron([Linear(best[0], best[1]), Linear(best[2], best[3])], heads)


class _Network:
    def __init__(
        self,
        features: np.ndarray,
        settings: model_settings.Perceptron,
        targets: Sequence[Target],
        random: np.random.Generator,
    ) -> None:
        self._settings, self._targets, self._random = settings, targets, random
        widths = (features.shape[1], settings.units, settings.units, sum(target.width for target in targets))
        self.parameters: list[np.ndarray] = []
        """Each layer's weights, then its intercepts."""
        for inputs, outputs in pairwise(widths):
            self.parameters += [random.standard_normal((inputs, outputs), "f4") / inputs**0.5, np.zeros(outputs, "f4")]
        # Starting near the mean leaves no random function to unlearn.
        self.parameters[-2] *= 0.1
        self._rates = [settings.rate] * len(self.parameters)
        # Principal components are not of unit variance.
        spread = float(np.linalg.norm(features, axis=1).mean()) / widths[0] ** 0.5 or 1.0
        damping = min(1, _WIDEST_AT_FULL_RATE / widths[0])
        self.parameters[0] *= damping / spread
        self._rates[0] *= damping**0.5 / spread
        self._moments = [np.zeros((2, values.size), "f4") for values in self.parameters]
        self._by_weights = [np.empty_like(weights) for weights in self.parameters[::2]]
        self.steps = 0

    def forward(self, features: np.ndarray, dropout: float = 0) -> list[np.ndarray]:
        """The input of each layer, then the output."""
        layers = [features]
        for weights, intercepts in (self.parameters[:2], self.parameters[2:4]):
            units = np.maximum(layers[-1] @ weights + intercepts, 0)
            layers.append(
                units * (self._random.random(units.shape, "f4") >= dropout) / (1 - dropout) if dropout else units
            )
        output = layers[-1] @ self.parameters[-2] + self.parameters[-1]
        for target, span in zip(self._targets, spans(self._targets), strict=True):
            if target.classes:
                output[:, span] = (sigmoid if target.width == 1 else softmax)(output[:, span])
        return [*layers, output]

    def learn(self, features: np.ndarray, labels: np.ndarray) -> None:
        *layers, output = self.forward(features, self._settings.dropout)
        # Both losses have this gradient by the scores.
        gradient = (output - labels) / len(labels)
        self.steps += 1
        for index in (2, 1, 0):
            by_weights = np.matmul(layers[index].T, gradient, out=self._by_weights[index])
            by_intercepts = gradient.sum(axis=0)
            if index:
                gradient = gradient @ self.parameters[2 * index].T * (layers[index] > 0) / (1 - self._settings.dropout)
            self._update(2 * index, by_weights)
            self._update(2 * index + 1, by_intercepts)

    def _update(self, index: int, gradient: np.ndarray) -> None:
        rate = self._rates[index] * (1 - _SLOW_DECAY**self.steps) ** 0.5 / (1 - _FAST_DECAY**self.steps)
        _adam(self.parameters[index].ravel(), gradient.ravel(), *self._moments[index], np.float32(rate))


@kernel
def _adam(values: np.ndarray, gradient: np.ndarray, first: np.ndarray, second: np.ndarray, rate: float) -> None:
    """In one pass, since the first layer may have millions of weights."""
    for at in range(len(values)):
        # The tiny terms keep a dead unit's moments from decaying into subnormal numbers, which are slow.
        first[at] += np.float32(1 - _FAST_DECAY) * (gradient[at] + np.float32(1e-20) - first[at])
        second[at] += np.float32(1 - _SLOW_DECAY) * (gradient[at] * gradient[at] + np.float32(1e-20) - second[at])
        values[at] -= rate * first[at] / (np.sqrt(second[at]) + np.float32(1e-8))
