"""From a folder of faces and a label table to a network, its manifest and its model card."""

import dataclasses
import hashlib
import importlib.util
import os
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
from msgspec import structs

from fx.extractors.faces.alignment import align
from fx.extractors.faces.extractors import Faces
from fx.extractors.media.picture import planar_batch
from fx.extractors.media.source import MediaError
from fx.extractors.models.engine import Engine
from fx.extractors.models.manifest import Manifest, Output, Terms
from fx.extractors.models.registry import described_model, ensure_present
from fx.extractors.models.trial import run_once
from fx.extractors.predictions.running import face_crop
from fx.extractors.settings import build_settings
from fx.extractors.training.card import model_card
from fx.extractors.training.locating import largest_face
from fx.extractors.training.options import Options
from fx.extractors.training.patches import cut_patch
from fx.extractors.training.scores import Score, scorable, score_target
from fx.extractors.training.targets import ClassTarget, Target
from fx.featurestore.destinations import new_folder
from fx.featurestore.spreadsheets import read_sheet
from fx.pipeline.matching import ITEM_COLUMNS
from fx.pipeline.networks.examples import TRAIN, picture_paths, splits
from fx.pipeline.networks.labels import Label, categories
from fx.schemas.exceptions import FxError, UsageError

_FEWEST_PICTURES = 10
_REPORT_EVERY = 2000

Say = Callable[[str], None]


@dataclass(frozen=True)
class Trained:
    network: Path
    manifest: Path
    card: Path
    scores: pa.Table
    """A row for each target, split, group and metric, with its baseline."""


def train_model(
    name: str,
    folder: str | os.PathLike[str],
    table: str | os.PathLike[str],
    labels: Sequence[Label],
    output: str | os.PathLike[str],
    *,
    options: Options | None = None,
    start: str | None = None,
    backend: str = "mediapipe",
    file_column: str | None = None,
    groups: Sequence[str] = (),
    terms: Terms | None = None,
    limits: Sequence[str] = (),
    say: Say = lambda line: None,
) -> Trained:
    """Write model.onnx, model.json and README.md into the new folder `output`.

    `start` is a model's name or an ONNX file that fx trained. Scores are also given for each value of the `groups`
    columns. `terms` and `limits` go into the card.
    """
    if importlib.util.find_spec("torch") is None:
        raise FxError('Training needs PyTorch. In fx\'s folder, run `pip install ".[train]"`.')
    if not labels:
        raise UsageError("Say what to learn, with --classes, --votes or --number.")
    from fx.extractors.training.fitting import check_start, fit

    options = options or Options()
    start_network = _start_file(start).read_bytes() if start else None
    if start_network:
        check_start(start_network)
    columns = [column for label in labels for column in label.columns]
    sheet = read_sheet(Path(table), [*columns, *groups, *([file_column] if file_column else ITEM_COLUMNS)])
    targets = [label.read(sheet) for label in labels]
    group_values = {column: np.array(categories(sheet, column), object) for column in groups}
    paths, split = picture_paths(sheet, Path(folder), file_column), splits(sheet, options.seed)
    manifest = _manifest(targets, options, terms or Terms(), Path(table))
    labelled = np.any([target.known for target in targets], axis=0)
    _check_enough(targets, labelled & (split == TRAIN), labelled & (split != TRAIN))

    with new_folder(Path(output)) as aside:
        wanted = {row: paths[row] for row in np.flatnonzero(labelled).tolist()}
        crops, problems = _cut_faces(wanted, split == TRAIN, options, backend, say)
        left_out = "; ".join(
            f"{len(rows):,} {problem} (first in row {sheet.rows[rows[0]][0]})"
            for problem, rows in {**problems, "with no label": np.flatnonzero(~labelled).tolist()}.items()
            if rows
        )
        if left_out:
            say(f"Left out: {left_out}.")
        usable = np.isin(np.arange(len(paths)), list(crops))
        training, held_out = usable & (split == TRAIN), usable & (split != TRAIN)
        _check_enough(targets, training, held_out)
        network = fit(
            np.stack([crops.pop(row) for row in np.flatnonzero(training).tolist()]),
            [target.take(training) for target in targets],
            options,
            start_network,
            lambda epoch, loss: say(f"Epoch {epoch}/{options.epochs}: loss {loss:.4f}"),
        )
        predictions = run_once(network, planar_batch(list(crops.values())))
        scores: list[Score] = []
        for target, predicted in zip(targets, predictions, strict=True):
            for part in np.unique(split[held_out]).tolist():
                rows = held_out & (split == part)
                grouped = {column: values[rows].tolist() for column, values in group_values.items()}
                scores += score_target(
                    target.take(training), target.take(rows), predicted[rows[held_out]], part, grouped
                )
        facts = {
            "Pictures": f"{training.sum():,} trained on, {held_out.sum():,} held out; faces by the {backend} backend",
            "Left out": left_out or "none",
            "Started from": Path(start).name if start else "random weights",
        }
        manifest = structs.replace(manifest, sha256=hashlib.sha256(network).hexdigest())
        card = model_card(name, manifest, options, facts, scores, limits)
        files = {"model.onnx": network, "model.json": manifest.to_json(), "README.md": card.encode()}
        for file, content in files.items():
            (aside / file).write_bytes(content)
    network_path, manifest_path, card_path = (Path(output, file) for file in files)
    return Trained(network_path, manifest_path, card_path, pa.Table.from_pylist(list(map(dataclasses.asdict, scores))))


def _start_file(start: str) -> Path:
    return Path(start) if start.lower().endswith(".onnx") else described_model(start).path


def _manifest(targets: Sequence[Target], options: Options, terms: Terms, table: Path) -> Manifest:
    purpose = terms.purpose or f"Predicts {' and '.join(target.name for target in targets)} from a face"
    terms = structs.replace(terms, purpose=purpose, source=terms.source or f"Trained on {table.name}")
    try:
        outputs = tuple(map(_output, targets))
        return Manifest(**structs.asdict(terms), input="face", size=options.size, scale=options.scale, outputs=outputs)
    except ValueError as error:
        raise UsageError(f"These labels cannot become a table: {error}. Rename the column or the class.") from None


def _output(target: Target) -> Output:
    if isinstance(target, ClassTarget):
        return Output(name=target.name, classes=target.classes)
    # Whole numbers, since a scale's own ends are seldom among the labels.
    ends = target.labels[np.isfinite(target.labels)]
    return Output(
        name=target.name,
        range=(float(np.floor(ends.min())), float(np.ceil(ends.max()))) if len(set(ends)) > 1 else None,
    )


def _check_enough(targets: Sequence[Target], training: np.ndarray, held_out: np.ndarray) -> None:
    for target in targets:
        labels = target.labels[training & target.known]
        if len(labels) < _FEWEST_PICTURES:
            raise UsageError(
                f"Only {len(labels)} training faces have a label for {target.name}. It takes {_FEWEST_PICTURES} to "
                "start, and hundreds to learn. If the pictures are face crops, add --backend crop."
            )
        if (labels == labels[0]).all() or not np.ptp(labels[np.isfinite(labels)]):
            raise UsageError(f"Every training face has the same {target.name}, so there is nothing to learn.")
        if not (held_out & scorable(target)).any():
            raise UsageError(
                f"No held-out face has a clear label for {target.name}, so it could not be scored. "
                "Give some rows the split `validation`, or leave out the column `split`."
            )


def _cut_faces(
    paths: dict[int, Path | None], is_training: np.ndarray, options: Options, backend: str, say: Say
) -> tuple[dict[int, np.ndarray], dict[str, list[int]]]:
    """By row, a patch to train on or the very crop that extraction would take; and the other rows, by their problem."""
    settings = build_settings(Faces.name, Faces.Settings, {"backend": backend})
    ensure_present(Faces.models(settings))
    finder = settings.finder(Engine.on(None))
    crops, problems = {}, defaultdict(list)
    for done, (row, path) in enumerate(paths.items()):
        if done % _REPORT_EVERY == 0:
            say(f"Finding faces: {done:,}/{len(paths):,}")
        if path is None:
            problems["with no such image"].append(row)
            continue
        try:
            view = largest_face(path, finder)
        except (MediaError, OSError):
            problems["unreadable"].append(row)
            continue
        if view is None:
            problems["with no face"].append(row)
        elif is_training[row]:
            picture, landmarks, box = view
            crops[row] = cut_patch(picture, align(landmarks, box, options.scale), options.size)
        else:
            crops[row] = face_crop(view, options.scale, (options.size, options.size))
    return crops, problems
