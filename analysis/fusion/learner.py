"""`--model fusion`."""

import importlib.util
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from fx.analysis.cohort import Cohort
from fx.analysis.features.sources import LABELS, QUERY
from fx.analysis.fusion.inputs import Inputs, check_sound, load_inputs
from fx.analysis.fusion.measures import Measures
from fx.analysis.fusion.media import Files
from fx.analysis.fusion.plan import Plan
from fx.analysis.fusion.settings import Fusion
from fx.analysis.fusion.shelf import shared
from fx.analysis.fusion.streams import Kind, Stream, find_streams, usual_words
from fx.analysis.request import FUSION
from fx.analysis.setups import check_same_setup, setup_of
from fx.analysis.validation import Fitted
from fx.extractors.settings import build_settings
from fx.featurestore import Store
from fx.featurestore.catalog import Recipe
from fx.schemas.embeddings import EMBEDDINGS_RESNET50
from fx.schemas.exceptions import FxError, UsageError

_TORCH_BYTES, _ALL_MEMORY = 1 << 30, 1 << 60


@dataclass(frozen=True)
class FusionLearner:
    inputs: Inputs
    plan: Plan
    settings: Fusion
    recipes: Mapping[str, Recipe]

    @property
    def bytes_a_fit(self) -> int:
        """Convolutions fill the cores by themselves, and a temporary file cannot be sent to another process."""
        vectors = self.inputs.vectors
        if self.inputs.sounds or self.inputs.pixels or (vectors and not vectors.shelf.is_in_memory):
            return _ALL_MEMORY
        return _TORCH_BYTES + (2 * vectors.shelf.bytes if vectors else 0)

    @property
    def input_names(self) -> list[str]:
        vectors = self.inputs.vectors
        names = [f"{vectors.table}.vector[{at + 1}]" for at in range(vectors.width)] if vectors else []
        names += [stream.word for stream in self.plan.streams if stream.kind is Kind.SOUND]
        return names + [name for columns in self.plan.columns for name in columns]

    def has(self, keys: np.ndarray) -> np.ndarray:
        has = self.inputs.has(keys)
        if self.inputs.sounds:
            # Read now, so that a changed file is found before any training.
            self.inputs.sounds.has(keys[has])
        return has

    def fit(self, cohort: Cohort, seed: int) -> Fitted:
        from fx.analysis.fusion.fitting import fit

        targets = {target.name.casefold() for target in cohort.targets}
        for name in self.input_names:
            source, _, column = name.partition(".")
            if source.startswith((LABELS, QUERY)) and not targets.isdisjoint(
                {column.casefold(), column.casefold().partition("=")[0]}
            ):
                raise UsageError(f"{name} is a target, so it cannot be a feature too. Name the labels one by one.")
        return fit(self.inputs, self.plan, self.settings, cohort, seed)


def fusion_learner(
    store: Store, corpora: Sequence[str], features: Sequence[str], settings: Mapping[str, Any]
) -> FusionLearner:
    """Without `features`, of every stream that the first corpus has."""
    if importlib.util.find_spec("torch") is None:
        raise FxError(
            '--model fusion needs PyTorch. In fx\'s folder, run `pip install ".[train]"`, or use --model ridge.'
        )
    values = {key.casefold().removeprefix(f"{FUSION}."): value for key, value in settings.items()}
    chosen: Fusion = build_settings(FUSION, Fusion, values)
    corpora, measures = tuple(corpora), shared(Measures, store, corpora[0])
    streams = find_streams(measures, features or usual_words(measures, shared(Files, store, corpora).has_sound))
    _check_streams(streams, corpora[0])
    if any(stream.kind is Kind.SOUND for stream in streams):
        check_sound(store, corpora, "Leave audio out.")

    tables = [stream.specs[0] for stream in streams if stream.kind is Kind.FRAMES]
    visual = setup_of(store, corpora[0], tables)
    for corpus in corpora[1:]:
        check_same_setup(visual, f"corpus {corpora[0]!r}", setup_of(store, corpus, tables), corpus)
    if chosen.finetune and visual.get(EMBEDDINGS_RESNET50.name, {}).get("settings", {}).get("of") != "frame":
        raise UsageError(f"finetune goes on from {EMBEDDINGS_RESNET50.name} of whole frames, which this model lacks.")

    frames = max(chosen.train_frames, chosen.test_frames)
    inputs = load_inputs(store, corpora, streams, vectors=frames, pixels=chosen.finetune)
    plan = Plan(streams, [features.names for features in inputs.attributes], chosen.test_frames, chosen.finetune)
    # A fine-tuned model reads pixels, so the corpora that it is applied to need no embeddings.
    recipes = {} if chosen.finetune else visual
    recipes |= {table: recipe for features in inputs.attributes for table, recipe in features.recipes.items()}
    return FusionLearner(inputs, plan, chosen, recipes)


def _check_streams(streams: list[Stream], corpus: str) -> None:
    if not streams:
        raise FxError(
            f"Corpus {corpus!r} has nothing for a fusion model.\n"
            f"Run `fx extract --corpus {corpus} --features embeddings_resnet50,emotions,attributes`."
        )
    for kind in Kind.FRAMES, Kind.SOUND:
        if len(words := [stream.word for stream in streams if stream.kind is kind]) > 1:
            raise UsageError(f"A fusion model takes one stream of {kind}. Choose {' or '.join(words)}.")
