"""`fx analyze ablation`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from fx.cli import learning
from fx.cli.options import OUTPUT_FILE, pass_store, plot_option
from fx.cli.output import output_options

if TYPE_CHECKING:
    from fx.featurestore import Store


@click.command()
@learning.cohort_options
@learning.target_option
@click.option("--baseline", metavar="A,B", multiple=True, help="The sources that every model has.  [default: visual]")
@click.option(
    "--add",
    "--features",
    "add",
    metavar="A,B",
    multiple=True,
    help="Sources such as emotions, audio:first or emotions+age.  [default: all that the corpus has]",
)
@learning.names_option("--slices", "Of orderless, ordered, first and second.  [default: all]")
@click.option("--model", metavar="M", help="fusion, ridge, svr, krr, logistic, mlp or forest.  [default: fusion]")
@learning.settings_option
@learning.scheme_options
@click.option(
    "--fits",
    metavar="N",
    type=click.IntRange(1),
    help="Seeds to fit each model with.  [default: 3 for a network or forest on a single split, or else 1]",
)
@plot_option
@click.option("--curve", metavar="FILE", type=OUTPUT_FILE, help="Draw the share of items that gain at least so much.")
@click.option(
    "--tables",
    metavar="DIR",
    type=click.Path(file_okay=False, path_type=Path),
    help="Write scores.csv, curves.csv and examples.csv there.",
)
@output_options
@pass_store
def ablation(store: "Store", tables: Path | None, format: str | None, output: Path | None, **options: Any) -> None:
    """Measure what each source adds to a baseline model.

    All models have the same items and folds. `gain` is the fall in mean absolute error, with its paired 95% interval
    over subjects. --format and -o give a row for each model and target.

    \b
      fx analyze ablation --corpus clips --target openness,extraversion --plot gains.pdf --curve curve.pdf
    """
    from fx.analysis.ablation import ablation

    if tables:
        tables.mkdir(parents=True, exist_ok=True)
    report = ablation(store=store, progress=learning.fit_progress(), **options)
    score = (
        "mean absolute error" if report.table["accuracy"].null_count else "accuracy (1 less the mean absolute error)"
    )
    click.echo(f"The baseline is {report.baseline}. Scores are {score}, tested by {report.scheme}.", err=True)
    learning.echo_left_out(report.left_out)
    learning.print_results(report.table if format or output else report.overview(), format, output)
    if tables:
        for name, rows in ("scores", report.table), ("curves", report.curves), ("examples", report.examples):
            learning.print_results(rows, None, tables / f"{name}.csv")
