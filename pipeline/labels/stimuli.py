"""Which column of a table says what each row is about, and which of a corpus's items that reaches."""

import re
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from fx.featurestore import Store
from fx.featurestore.imported import editing
from fx.pipeline.files import list_folder
from fx.pipeline.labels.columns import STIMULUS_TITLES, Column, named, one_spelling
from fx.pipeline.labels.names import FileNames, Names, subjects_by_pattern
from fx.pipeline.labels.values import read_values
from fx.pipeline.target import registered_folder
from fx.schemas.exceptions import UsageError
from fx.schemas.labels import LABEL_VALUES
from fx.schemas.records import ITEMS


@dataclass(frozen=True)
class Reach:
    """What some names stand for."""

    found: dict[str, list[str]]
    """By name, the items or else the subjects that it could mean."""
    liberty: str
    members: Mapping[str, list[str]] | None
    """Each subject's items, if the names are of subjects."""

    def stimuli(self, path: Path) -> dict[str, str]:
        """By name, its one item or subject."""
        for name, found in self.found.items():
            if len(found) > 1:
                fix = "Spell it as the files do" if self.members else "Give its whole path"
                raise UsageError(f"{path}: {name!r} could be {found[0]} or {found[1]}. {fix}.")
        return {name: found[0] for name, found in self.found.items()}

    def notes(self, path: Path) -> list[str]:
        return [f"The names in {path} were matched {self.liberty}."] if self.liberty else []

    def items(self, stimulus: str) -> list[str]:
        return self.members[stimulus] if self.members else [stimulus]


class Stimuli:
    """A corpus's items, extracted or only in its folder, and their subjects."""

    def __init__(self, store: Store, corpus: str, id_pattern: str | None) -> None:
        folder = registered_folder(store, corpus)
        self.items = set(list_folder(folder, leave_out=store.path).files) if folder.is_dir() else set()
        self.items |= store.contents(corpus, ITEMS.name).keys()
        if not self.items:
            raise UsageError(f"Corpus {corpus!r} has no video, image or sound in {folder} to match the rows with.")
        subjects = subjects_by_pattern(sorted(self.items), id_pattern) if id_pattern else {}
        spellings = one_spelling(subjects.values())
        self.by_pattern = {item: spellings[subject] for item, subject in subjects.items()}
        """Each item's subject."""
        members: dict[str, list[str]] = defaultdict(list)
        for item, subject in sorted((self.by_pattern or _stored_subjects(store, corpus)).items()):
            members[subject].append(item)
        self._members = dict(members)
        self._files, self._subjects = FileNames(self.items, folder), Names(self._members)

    def reach(self, names: Collection[str]) -> Reach:
        """As names of files or of subjects, whichever more of them are."""
        files, subjects = self._files.match(names), self._subjects.match(names)
        if len(subjects.found) + bool(self.by_pattern) > len(files.found):
            return Reach(subjects.found, subjects.liberty, self._members)
        return Reach(files.found, files.liberty, None)

    def find_key(self, columns: Sequence[Column], title: str | None) -> tuple[Column, Reach] | None:
        """The column that names the most items, among those with the likeliest titles. None if none names any."""
        tiers = [[named(columns, title)]] if title else _likely_keys(columns)
        for tier in tiers:
            ranked = [(column, reach) for column in tier if (reach := self.reach(column.distinct)).found]
            ranked.sort(key=lambda pair: _merit(pair[1]), reverse=True)
            for rival in ranked[1:]:
                if _merit(rival[1]) == _merit(ranked[0][1]) and _by_row(*rival) != _by_row(*ranked[0]):
                    raise UsageError(
                        f"{rival[0].sheet.path}: both {ranked[0][0].title} and {rival[0].title} could name the items. "
                        "Choose one with --key."
                    )
            if ranked:
                return ranked[0]
        return None

    def mismatch(self, columns: Sequence[Column], title: str | None) -> UsageError:
        """The error for a table that names no item."""
        likeliest = (
            named(columns, title) if title else next((tier[0] for tier in _likely_keys(columns) if tier), columns[0])
        )
        has = f"Its {likeliest.title} has {next(iter(likeliest.distinct), '')!r}"
        if self.by_pattern:
            item = min(self.by_pattern)
            rest = f"--id-pattern reads {self.by_pattern[item]!r} from {item!r}. Check the pattern, and --key."
        else:
            rest = (
                f"the corpus has {min(self.items)!r}. Name the right column with --key, or if the ids are part of "
                "the files' names add --id-pattern, as in '^(\\d+)_'."
            )
        return UsageError(f"Nothing in {likeliest.sheet.path} names an item of the corpus.\n{has}, and {rest}")


def is_plain_count(name: str) -> bool:
    """Whether a name, such as 12, could as well be a score or a row's number."""
    return bool(re.fullmatch(r"0|[1-9]\d*", name))


def _likely_keys(columns: Sequence[Column]) -> list[list[Column]]:
    """In tiers. Scores and ages can pass for the stems of numbered files, so plain numbers come last."""
    tiers: list[list[Column]] = [[], [], [], []]
    for column in columns:
        is_counts = all(map(is_plain_count, column.distinct))
        # `target` is whom raters judge, but also what a model learns.
        if column.is_called(*STIMULUS_TITLES) and not (is_counts and column.title.casefold() == "target"):
            tiers[0].append(column)
        elif not is_counts and (column.is_id or not column.is_numeric):
            tiers[1].append(column)
        elif column.has_id_title:
            tiers[2].append(column)
        elif column is columns[0] or column.is_called("target"):
            tiers[3].append(column)
    return tiers


def _merit(reach: Reach) -> tuple[int, int]:
    return len(reach.found), sum(len(found) == 1 for found in reach.found.values())


def _by_row(column: Column, reach: Reach) -> list[list[str]]:
    return [[item for each in reach.found.get(text or "", ()) for item in reach.items(each)] for text in column.texts]


def _stored_subjects(store: Store, corpus: str) -> dict[str, str]:
    with editing(store, corpus) as edit:
        stored = read_values(edit, LABEL_VALUES, "subject")
    return {item: str(subject) for item, subject in stored.get("subject", {}).items()}
