"""Which picture each row of a label table is about, and whether it is trained on or held out."""

from pathlib import Path

import numpy as np

from fx.extractors.media.kinds import IMAGE_SUFFIXES
from fx.featurestore.spreadsheets import Sheet
from fx.pipeline.files import list_folder
from fx.pipeline.labels.values import SPLITS
from fx.pipeline.matching import ITEM_COLUMNS, ItemNames
from fx.schemas.exceptions import UsageError

TRAIN, VALIDATION = "train", "validation"
_HELD_OUT_SHARE = 0.15


def picture_paths(sheet: Sheet, folder: Path, column: str | None) -> list[Path | None]:
    """None for a row whose picture is not there. A row may leave out the suffix and the leading folders."""
    column = column or sheet.find(*ITEM_COLUMNS)
    if column is None:
        raise UsageError(f"{sheet.path} has no column `file`. Name the column of file names with --file-column.")
    items = {item for item in list_folder(folder, sheet.path).files if Path(item).suffix.lower() in IMAGE_SUFFIXES}
    names = ItemNames(items, folder)
    first_rows: dict[str, int] = {}
    paths: list[Path | None] = []
    for index, text in enumerate(sheet.texts(column)):
        matches = names.matches(text or "")
        if len(matches) > 1:
            raise sheet.error(index, f"{text!r} could be {matches[0]} or {matches[1]}. Give its whole path.")
        if matches and (first := first_rows.setdefault(matches[0], index)) != index:
            raise sheet.error(index, f"{text!r} is in row {sheet.rows[first][0]} too. Give each picture one row.")
        paths.append(folder / matches[0] if matches else None)
    if not any(paths):
        raise UsageError(f"No value of {column} in {sheet.path} names an image in {folder}.")
    return paths


def splits(sheet: Sheet, seed: int) -> np.ndarray:
    """By the column `split`. Without it, a random share is held out, of whole subjects if there is a `subject`."""
    if sheet.find("split"):
        names = sheet.texts("split")
        for index, name in enumerate(names):
            if (name or "").casefold() not in SPLITS:
                raise sheet.error(index, f"split must be train, validation or test, not {name or ''!r}.")
        return np.array([SPLITS[str(name).casefold()] for name in names])
    subjects = sheet.texts("subject") if sheet.find("subject") else [None] * len(sheet.rows)
    keys = [f"subject {subject.casefold()}" if subject else f"row {index}" for index, subject in enumerate(subjects)]
    distinct, units = np.unique(keys, return_inverse=True)
    held_out = np.random.default_rng(seed).permutation(len(distinct)) < max(1, round(_HELD_OUT_SHARE * len(distinct)))
    return np.where(held_out[units], VALIDATION, TRAIN)
