"""Which participant saw which stimulus, in each row of a file."""

from collections.abc import Collection, Iterable
from typing import NamedTuple

from fx.featurestore import Store
from fx.pipeline.files import list_folder
from fx.pipeline.labels.columns import one_spelling
from fx.pipeline.labels.names import FileNames
from fx.pipeline.labels.raters import rater_spellings
from fx.pipeline.target import registered_folder
from fx.pipeline.trials.roles import TrialFile
from fx.schemas.exceptions import UsageError
from fx.schemas.records import ITEMS


class Showing(NamedTuple):
    """As far as the file says."""

    rater: str
    part: str | None
    trial: int | None
    stimulus: str | None


class Cast:
    """The participants and stimuli of an import, each under one spelling."""

    def __init__(self, store: Store, corpus: str, notes: list[str]) -> None:
        folder = registered_folder(store, corpus)
        self.items = set(store.contents(corpus, ITEMS.name))
        if folder.is_dir():
            self.items |= list_folder(folder, leave_out=store.path).files.keys()
        self._files, self._notes = FileNames(self.items, folder), notes
        self.raters: set[str] = set()
        self.stimuli: set[str] = set()

    def items_of(self, names: Collection[str]) -> dict[str, str]:
        """A name may be that of the item, or of the animation that was made from it."""
        found = self._files.match(names).found
        stems = {name: name[:-4] for name in names if name not in found and name.lower().endswith((".gif", ".mp4"))}
        by_stem = self._files.match(set(stems.values())).found
        found |= {name: by_stem[stem] for name, stem in stems.items() if stem in by_stem}
        for name, items in found.items():
            if len(items) > 1:
                raise UsageError(f"The stimulus {name!r} could be {items[0]} or {items[1]}. Give its whole path.")
        return {name: items[0] for name, items in found.items()}

    def raters_of(self, file: TrialFile) -> list[str | None]:
        """For each row. Without a column for them, the file is one participant's, and its name is their id."""
        texts = file.texts("participant")
        if "participant" not in file.roles:
            texts = [file.path.stem] * len(texts)
        spellings = rater_spellings(texts, self.raters, self._notes)
        self.raters |= set(spellings.values())
        return [spellings[text] if text else None for text in texts]

    def showings(self, file: TrialFile, part: str | None) -> list[Showing | None]:
        """None for a row that is about no trial, such as one for the instructions."""
        names = file.texts("stimulus")
        stimuli = one_spelling(names, self.stimuli)
        stimuli |= self.items_of(stimuli)
        self.stimuli |= set(stimuli.values())
        naming = file.roles.get("stimulus") or file.roles["trial"]
        rows = list(
            zip(self.raters_of(file), file.texts("part"), _trial_numbers(file, naming.texts), names, strict=True)
        )
        showings: dict[object, Showing] = {
            (rater, own_part, trial, name): Showing(rater, part_name(own_part or part), trial, name and stimuli[name])
            for rater, own_part, trial, name in set(rows)
            if rater and (name or ("stimulus" not in file.roles and trial is not None))
        }
        self._notes += naming.notes_on_gaps()
        if ids := file.roles.get("participant"):
            self._notes += (
                []
                if all(text or not name for text, name in zip(ids.texts, naming.texts, strict=True))
                else ids.notes_on_gaps()
            )
        return [showings.get(row) for row in rows]


def part_name(text: str | None) -> str | None:
    """`Part 2` is 2."""
    return text and (text.casefold().removeprefix("part").strip(" _-") or text.casefold())


def _trial_numbers(file: TrialFile, wanted: list[str | None]) -> Iterable[int | None]:
    if "trial" not in file.roles:
        return [None] * len(wanted)
    column = file.roles["trial"].only(wanted)
    numbers = {}
    for text, number in dict(zip(column.texts, column.numbers(), strict=True)).items():
        if text and not (number.is_integer() and abs(number) < 2**31):
            raise file.error(column.texts.index(text), f"{column.title} {text!r} is not a trial's number.")
        numbers[text] = int(number) if text else None
    return map(numbers.__getitem__, column.texts)
