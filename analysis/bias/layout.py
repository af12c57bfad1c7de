"""The long table as several to read."""

import math

import pyarrow as pa

from fx.analysis.bias.contrasts import LABEL, Row
from fx.analysis.bias.errors import ABSOLUTE_ERROR, ERROR, ERROR_RATE
from fx.analysis.results import from_rows
from fx.analysis.statistics.basics import SIGNIFICANT

TITLES = {
    LABEL: "Mean label",
    ERROR: "Mean error: predicted less actual",
    ABSOLUTE_ERROR: "Mean absolute error",
    ERROR_RATE: "Share classed wrongly",
}
"""Of the measures that are given by group."""


def laid_out(rows: list[Row]) -> dict[str, pa.Table]:
    sections: dict[str, dict[tuple[str, str], dict[str, Row]]] = {}
    for row in rows:
        title = TITLES.get(row["measure"], f"{row['by'].capitalize()} in each target's top and bottom items")
        line = (row["by" if row["measure"] in TITLES else "measure"], row["group"])
        sections.setdefault(title, {}).setdefault(line, {})[row["target"]] = row
    return {title: _table(lines) for title, lines in sections.items()}


def _table(lines: dict[tuple[str, str], dict[str, Row]]) -> pa.Table:
    rows = [row for cells in lines.values() for row in cells.values()]
    targets = list(dict.fromkeys(row["target"] for row in rows))
    digits = {target: _digits(max(abs(row["value"]) for row in rows if row["target"] == target)) for target in targets}
    texts = [
        [*line, *(_span([row[count] for row in cells.values()]) for count in ("items", "subjects"))]
        + [_cell(cells[target], digits[target]) if target in cells else "" for target in targets]
        for line, cells in lines.items()
    ]
    names = ["by" if rows[0]["measure"] in TITLES else "measure", "group", "items", "subjects", *targets]
    # A target may have one of the first columns' names.
    return from_rows([{str(at): text for at, text in enumerate(line)} for line in texts]).rename_columns(names)


def _digits(largest: float) -> int:
    return max(0, 3 - math.ceil(math.log10(largest))) if largest > 1 else 3 + (largest < 0.01)


def _span(counts: list[int]) -> str:
    return f"{min(counts):,}" + f"-{max(counts):,}" * (min(counts) < max(counts))


def _cell(row: Row, digits: int) -> str:
    interval = "" if row["low"] is None else f" [{row['low']:z.{digits}f}, {row['high']:z.{digits}f}]"
    return f"{row['value']:z.{digits}f}{interval}" + "*" * (
        row["p_corrected"] is not None and row["p_corrected"] < SIGNIFICANT
    )
