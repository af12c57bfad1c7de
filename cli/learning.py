"""What the commands that fit models share: their options, their progress and their tables."""

import sys
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from fx.cli.options import comma_separated, key_values, seed_option
from fx.cli.output import print_table

if TYPE_CHECKING:
    import pyarrow as pa

    from fx.analysis.report import Report

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]
_REPORT_EVERY_S = 10


def combined(*options: Decorator) -> Decorator:
    def add(command: Callable[..., Any]) -> Callable[..., Any]:
        for option in reversed(options):
            command = option(command)
        return command

    return add


def names_option(flag: str, help: str, *, required: bool = False) -> Decorator:
    return click.option(flag, metavar="A,B", multiple=True, required=required, callback=comma_separated, help=help)


subject_options = combined(
    click.option(
        "--subject", metavar="COLUMN", help="The label that says whose an item is, or `item`.  [default: subject]"
    ),
    click.option("--where", metavar="SQL", help="Only the items whose row of `labels` meets this condition."),
)
cohort_options = combined(
    names_option("--corpus", "The corpus, or several that were set up alike.", required=True), subject_options
)
target_option = names_option("--target", "The labels to predict.", required=True)
features_option = click.option(
    "--features", metavar="A,B", multiple=True, help="Tables, patterns such as aesthetics.glcm_*, `shape`, or a query."
)
settings_option = click.option(
    "--set", "settings", metavar="KEY=VALUE", multiple=True, callback=key_values, help="A setting of the model."
)
scheme_options = combined(
    click.option("--cv", metavar="SCHEME", help="split, kfold, repeated, holdout or loo.  [default: split, or kfold]"),
    click.option("--folds", metavar="K", type=int, help="How many.  [default: 5 for kfold, 10 for repeated]"),
    click.option("--repeats", metavar="N", type=int, help="Each with other folds.  [default: 1, or 10 for repeated]"),
    click.option("--test-share", metavar="SHARE", type=float, help="What holdout holds out.  [default: 0.2]"),
    seed_option,
)
model_options = combined(
    click.option(
        "--model", metavar="M", help="ridge, svr, krr, logistic, mlp, forest or fusion.  [default: ridge, or logistic]"
    ),
    settings_option,
    click.option(
        "--pca",
        metavar="[N]",
        is_flag=False,
        flag_value="all",
        help="Use N components, a share of the variance, or all.",
    ),
    click.option(
        "--select",
        metavar="[K]",
        is_flag=False,
        flag_value="half",
        help="Keep the K best features by F-test, a share of them, or half as many as there are items.",
    ),
    names_option(
        "--bands", "Edges that cut the target into classes, for which a kept feature must be among the best too."
    ),
    click.option("--separate", is_flag=True, help="Fit an mlp or a forest to each target alone."),
    click.option("--classify", is_flag=True, help="Take each distinct number for a class."),
    click.option("--median-split", is_flag=True, help="Predict low or high."),
    click.option("--levels", metavar="N", type=int, help="Predict which of N equal parts of the range."),
    click.option(
        "--permutations",
        metavar="N",
        type=click.IntRange(0),
        default=0,
        help="For chance and p, fit N more times to permuted labels.",
    ),
)


def fit_progress() -> Callable[[int, int], None]:
    """A line on stderr now and then."""
    reported = time.monotonic()

    def report(done: int, total: int) -> None:
        nonlocal reported
        if time.monotonic() - reported > _REPORT_EVERY_S:
            reported = time.monotonic()
            print(f"{done:,}/{total:,} fits", file=sys.stderr)

    return report


def echo_left_out(left_out: Mapping[str, int]) -> None:
    from fx.analysis.cohort import describe_left_out

    if left_out:
        click.echo(f"Items left out: {describe_left_out(left_out)}.", err=True)


def print_report(report: "Report", format: str | None, output: Path | None) -> None:
    echo_left_out(report.left_out)
    print_results(report.table, format, output)


def print_results(rows: "pa.Table", format: str | None, output: Path | None) -> None:
    """On the screen, with four digits and without the columns that are empty. Files get everything."""
    import pyarrow as pa

    from fx.extractors.columns import to_arrow

    if output is None and format in (None, "table") and rows.num_rows:
        rows = rows.select([name for name in rows.column_names if rows[name].null_count < rows.num_rows])
        for index, field in enumerate(rows.schema):
            if pa.types.is_floating(field.type):
                short = [value and _short(value) for value in rows[index].to_pylist()]
                rows = rows.set_column(index, field.name, to_arrow(short, pa.float64()))
    print_table(rows, format, output)


def _short(value: float) -> float:
    return float(f"{value:.2g}") if abs(value) < 0.001 else round(value, 4)
