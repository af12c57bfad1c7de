"""The two stages of training (Pérez Principi et al., section 3.4)."""

import copy
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import torch
from torch.nn import functional

from fx.analysis.cohort import Cohort
from fx.analysis.folds import deal
from fx.analysis.fusion.inputs import Inputs, audible
from fx.analysis.fusion.media import Pixels
from fx.analysis.fusion.network import Attributes, FusionNetwork, Sight
from fx.analysis.fusion.plan import Plan
from fx.analysis.fusion.progress import Occasionally
from fx.analysis.fusion.resnets import ResNet50, SoundNetwork
from fx.analysis.fusion.scaling import Scaling, attribute_scaling, label_scaling, vector_scaling
from fx.analysis.fusion.settings import Fusion
from fx.analysis.fusion.vectors import Vectors
from fx.analysis.targets import encode
from fx.extractors.media.source import SAMPLE_RATE
from fx.schemas.exceptions import FxError

if TYPE_CHECKING:
    import onnx

_DECAY, _DECAY_AFTER = 0.95, 5
_FEWEST_SAMPLES_AN_EPOCH = 500
_VECTORS_AT_ONCE, _PICTURES_AT_ONCE = 2048, 25


@dataclass(frozen=True)
class FusionModel:
    inputs: Inputs
    plan: Plan
    network: FusionNetwork
    labels: Scaling

    @property
    def sight(self) -> Vectors | Pixels | None:
        return self.inputs.pixels if self.network.sight and self.network.sight.resnet else self.inputs.vectors

    def tensor(self, values: np.ndarray) -> torch.Tensor:
        return torch.from_numpy(values).to(self.network.head.weight.device)

    def predict(self, keys: np.ndarray) -> np.ndarray:
        return self.medians(keys, self.plan.test_frames) * self.labels.unit + self.labels.offset

    @torch.no_grad()
    def medians(self, keys: np.ndarray, count: int, *, kept: bool = False) -> np.ndarray:
        """Between 0 and 1, over `count` frames of each item. Pixels are decoded anew unless they were `kept`."""
        network, sight, sounds = self.network.eval(), self.sight, self.inputs.sounds
        at_once = _PICTURES_AT_ONCE if isinstance(sight, Pixels) else _VECTORS_AT_ONCE
        medians, step = [], max(1, at_once // count)
        for start in range(0, len(keys), step):
            some, frames, heard = keys[start : start + step], None, None
            sizes = [len(sight.frames(key, count)) if sight else 1 for key in some]
            owners = np.repeat(np.arange(len(some)), sizes)
            if sight and kept:
                frames = np.stack([sight.frame(key, at) for key in some for at in sight.frames(key, count)])
            elif sight:
                frames = np.concatenate([sight.read(key, count) for key in some])
            if sounds and network.hearing:
                heard = torch.cat([network.hearing(self.tensor(audible(sounds.kept(key))[None])) for key in some])
                heard = heard[owners]
            rows = self.tensor(self.inputs.attribute_rows(some)[owners])
            values = network(None if frames is None else self.tensor(frames), heard, rows).cpu().numpy()
            parts = np.split(values, np.cumsum(sizes)[:-1])
            medians += [part[0] if len(part) == 1 else np.median(part, axis=0) for part in parts]
        return np.array(medians, float)

    def to_onnx(self) -> "onnx.ModelProto":
        from fx.analysis.fusion.export import to_onnx

        return to_onnx(self.network, self.labels, self.plan)


def fit(inputs: Inputs, plan: Plan, settings: Fusion, cohort: Cohort, seed: int) -> FusionModel:
    """With one seed, models of other streams keep the same subjects aside and see the frames in the same order."""
    learning, aside = cohort, None
    if (share := settings.validation_share) and cohort.subjects > 2:
        aside, learning = map(cohort.take, deal(cohort, [share, 1 - share], np.random.default_rng(seed)))
    labels = label_scaling(cohort.targets)
    with torch.random.fork_rng([]):
        torch.default_generator.manual_seed(seed)
        network = _untrained(inputs, plan.reduced, settings, learning, labels)
    device = "cuda" if torch.cuda.is_available() else "cpu"
    model = FusionModel(inputs, plan, network.to(device), labels)
    error = _Stage(model, settings, learning, seed).train(settings.epochs, settings.learning_rate, aside, math.inf)
    if inputs.pixels and network.sight:
        inputs.pixels.keep(cohort.keys, settings.train_frames)
        network.sight.resnet = ResNet50().to(device)
        error = _error(model, aside, settings) if aside else error
        _Stage(model, settings, learning, seed + 1).train(
            settings.finetune_epochs, settings.finetune_rate, aside, error
        )
    return model


def _untrained(
    inputs: Inputs, reduced: Sequence[int], settings: Fusion, cohort: Cohort, labels: Scaling
) -> FusionNetwork:
    sight, attributes = None, None
    if vectors := inputs.vectors:
        frames = (frame for key in cohort.keys for frame in vectors.read(key, settings.train_frames))
        sight = Sight(vector_scaling(frames), with_sound=bool(inputs.sounds))
    if inputs.attributes:
        attributes = Attributes(attribute_scaling(inputs.attribute_rows(cohort.keys)), inputs.widths, reduced)
    return FusionNetwork(sight, SoundNetwork() if inputs.sounds else None, attributes, _scaled(cohort, labels).mean(0))


def _scaled(cohort: Cohort, labels: Scaling) -> np.ndarray:
    return ((encode(cohort.targets) - labels.offset) / labels.unit).astype("f4")


def _error(model: FusionModel, aside: Cohort, settings: Fusion) -> float:
    errors = model.medians(aside.keys, settings.train_frames, kept=True) - _scaled(aside, model.labels)
    # For a class, the absolute error would favour a model that is too sure of itself.
    is_class = np.array([bool(target.classes) for target in aside.targets for _ in range(target.width)])
    return float(np.where(is_class, errors**2, np.abs(errors)).mean())


class _Stage:
    """A sample is one frame, with its item's sound, attributes and labels."""

    def __init__(self, model: FusionModel, settings: Fusion, cohort: Cohort, seed: int) -> None:
        self._model, self._settings, self._keys = model, settings, cohort.keys
        self._order, self._excerpts = np.random.default_rng(seed).spawn(2)
        self._labels = model.tensor(_scaled(cohort, model.labels))
        self._rows = model.tensor(model.inputs.attribute_rows(cohort.keys))
        sight, count = model.sight, settings.train_frames
        frames = [sight.frames(key, count) if sight else [0] * count for key in cohort.keys]
        self._samples = np.array([(item, frame) for item, own in enumerate(frames) for frame in own])
        if not (model.inputs.sounds or isinstance(sight, Pixels)):
            # Steps are cheap then, and in a small corpus too few of them would leave the attributes unlearnt.
            self._samples = np.tile(self._samples, (math.ceil(_FEWEST_SAMPLES_AN_EPOCH / len(self._samples)), 1))

    def train(self, epochs: int, rate: float, aside: Cohort | None, to_beat: float) -> float:
        """Leaves the network as it was at its best on the items `aside`, and returns that error."""
        network, settings, progress = self._model.network, self._settings, Occasionally()
        adam = torch.optim.Adam(network.parameters(), rate, fused=True)
        best, idle = copy.deepcopy(network.state_dict()), 0
        for epoch in range(1, epochs + 1):
            network.train()
            samples = self._order.permutation(self._samples)
            batches = np.array_split(samples, math.ceil(len(samples) / settings.batch))
            for step, batch in enumerate(batches, 1):
                adam.zero_grad()
                self._loss(*batch.T).backward()
                adam.step()
                progress.say(f"Epoch {epoch} of at most {epochs}, step {step:,}/{len(batches):,}")
            if not network.head.weight.isfinite().all():
                raise FxError("The fusion model's weights overflowed. Lower its learning rate with --set.")
            if aside is None:
                continue
            if (error := _error(self._model, aside, settings)) < to_beat:
                best, to_beat, idle = copy.deepcopy(network.state_dict()), error, 0
            elif (idle := idle + 1) == settings.patience:
                break
            elif idle % _DECAY_AFTER == 0:
                adam.param_groups[0]["lr"] *= _DECAY
        if aside is not None:
            network.load_state_dict(best)
        return to_beat

    def _loss(self, items: np.ndarray, frames: np.ndarray) -> torch.Tensor:
        model, seen, heard = self._model, None, None
        if sight := model.sight:
            seen = model.tensor(np.stack(list(map(sight.frame, self._keys[items], frames.tolist()))))
        if (sounds := model.inputs.sounds) and model.network.hearing:
            distinct, places = np.unique(items, return_inverse=True)
            heard = model.network.hearing(model.tensor(self._alike([sounds.kept(key) for key in self._keys[distinct]])))
            heard = heard[places]
        return functional.mse_loss(model.network(seen, heard, self._rows[items]), self._labels[items])

    def _alike(self, sounds: list[np.ndarray]) -> np.ndarray:
        """Of one length: short ones are repeated, and long ones cut at random."""
        length = min(round(self._settings.seconds * SAMPLE_RATE), max(map(len, sounds)))
        starts = self._excerpts.integers([max(0, len(sound) - length) + 1 for sound in sounds])
        return np.stack([audible(sound[at : at + length], length) for sound, at in zip(sounds, starts, strict=True)])
