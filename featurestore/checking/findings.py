"""What a check found, and the words for it."""

import shlex
from dataclasses import dataclass
from enum import Enum
from pathlib import Path

from fx.featurestore.checking.inspection import Fault

_NAMES_SHOWN = 10


class Origin(Enum):
    """Where a table's rows came from, and so how they come back."""

    EXTRACTED = "`fx extract --corpus {corpus} --store {store}` computes just what is lacking."
    IMPORTED = "This was imported, and fx cannot compute it. Import it again from your own files."
    TRAINED = "Run `fx train` or `fx predict` again."
    WRITTEN = "Run the program that wrote this table again."
    HISTORY = "No feature is lost, and nothing needs computing."
    NOTHING = "No row of the store is lost."


@dataclass(frozen=True)
class Problem:
    file: Path
    table: str
    corpus: str | None
    fault: Fault
    cause: str
    items: list[str]
    """Those that only this file held, or for a duplicate those that it repeats. They are values of `key`."""
    key: str
    origin: Origin
    is_inferred: bool = False
    """Whether the footer is gone, so that `items` are those that other tables have and this one lacks."""


@dataclass(frozen=True)
class Findings:
    store: Path
    parts: int
    bytes: int
    problems: list[Problem]
    lacking: dict[tuple[str, str], list[str]]
    """By corpus and table, the items that are not extracted yet, besides those of `problems`. This is no damage."""
    set_aside: Path | None = None
    """Where the files went, after a repair."""

    def describe(self, *, every_item: bool = False) -> str:
        blocks = [self._describe(problem, every_item) for problem in self.problems]
        for corpus in dict.fromkeys(corpus for corpus, _ in self.lacking):
            counts = [f"{table} {len(items):,}" for (own, table), items in self.lacking.items() if own == corpus]
            blocks.append(
                f"Corpus {corpus} has items that some tables lack ({', '.join(counts)}): a run was cut short, or "
                f"a part is gone.\n  {self._remedy(Origin.EXTRACTED, corpus)}"
            )
        summary = f"Checked {_counted(self.parts, 'part')}, {self.bytes / 1e6:,.1f} MB: "
        if not self.problems:
            summary += "no damage."
        elif self.set_aside:
            summary += f"{_counted(len(self.problems), 'file')} set aside in {self.set_aside}."
        else:
            summary += f"{_counted(len(self.problems), 'file')} to set aside. Nothing was changed."
        return "\n\n".join((*blocks, summary))

    def _describe(self, problem: Problem, every_item: bool) -> str:
        lines = [f"{_printable(str(problem.file))} is {problem.fault}: {problem.cause}."]
        if problem.items:
            counted = _counted(len(problem.items), problem.key)
            if problem.fault is Fault.DUPLICATED:
                lines.append(f"It repeats {counted} of {problem.table}:")
            elif problem.is_inferred:
                lines.append(f"Going by the other tables, {problem.table} lacks {counted} without it:")
            else:
                lines.append(f"It held {counted} of {problem.table}:")
            shown = problem.items if every_item else problem.items[:_NAMES_SHOWN]
            lines += [f"  {_printable(name)}" for name in shown]
            if len(shown) < len(problem.items):
                lines.append(f"  and {len(problem.items) - len(shown):,} more, which --all lists")
        elif problem.is_inferred and problem.origin is Origin.EXTRACTED:
            lines.append(f"No item is known that {problem.table} lacks without it.")
        elif problem.is_inferred and problem.origin not in (Origin.NOTHING, Origin.HISTORY):
            lines.append(f"Which rows of {problem.table} it held is not known.")
        if not self.set_aside:
            lines.append(f"First set it aside: `fx store check --repair --store {shlex.quote(str(self.store))}`.")
        lines.append(self._remedy(problem.origin, problem.corpus))
        return "\n  ".join(lines)

    def _remedy(self, origin: Origin, corpus: str | None) -> str:
        return origin.value.format(corpus=corpus, store=shlex.quote(str(self.store)))


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def _printable(name: str) -> str:
    return name if name.isprintable() else ascii(name)
