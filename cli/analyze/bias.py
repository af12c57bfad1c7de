"""`fx analyze bias`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from fx.cli import learning
from fx.cli.options import pass_store, plot_option
from fx.cli.output import output_options, print_table

if TYPE_CHECKING:
    from fx.featurestore import Store


@click.command()
@learning.cohort_options
@learning.names_option("--target", "The labels to compare.  [default: the model's, or every number]")
@learning.names_option(
    "--by", "Of gender, ethnicity, ethnicity+gender, age, attractiveness and emotions, or any label.  [default: those]"
)
@click.option("--model", metavar="NAME", help="A trained model, whose held-out errors are compared too.")
@click.option("--confidence", default=0.7, show_default=True, help="The least probability at which an emotion counts.")
@click.option("--share", default=0.1, show_default=True, help="Of the items, in a target's top and in its bottom.")
@plot_option
@output_options
@pass_store
def bias(store: "Store", format: str | None, output: Path | None, **options: Any) -> None:
    """Compare labels, and a model's errors, by who is shown.

    An attribute comes from the label of its name, or else from a network; write summary.gender for the network's in
    any case. Attractiveness and emotions are compared between each target's top and bottom tenth. --format and -o give
    a row for each group and target, with differences and p-values.

    \b
      fx analyze bias --corpus clips --model mine --plot bias.pdf
    """
    from fx.analysis.bias import bias

    report = bias(store=store, **options)
    if report.absent:
        click.echo(f"The corpus has no label or network for {' or '.join(report.absent)}.", err=True)
    if format or output:
        learning.print_report(report, format, output)
        return
    learning.echo_left_out(report.left_out)
    for title, table in report.overview().items():
        click.echo(title)
        print_table(table)
        click.echo()
    click.echo("In brackets: 95% intervals over subjects. *: differs from the other groups, at corrected p < 0.05.")
