"""`fx predict`."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from fx.cli.learning import echo_left_out, print_results
from fx.cli.options import corpus_option, pass_store
from fx.cli.output import output_options

if TYPE_CHECKING:
    from fx.featurestore import Store


@click.command()
@click.argument("name")
@corpus_option
@output_options
@pass_store
def predict(store: "Store", name: str, corpus: str, format: str | None, output: Path | None) -> None:
    """Apply a trained model to a corpus.

    NAME is one that `fx train` gave, or a model's .onnx file. The corpus's features must have been made with the same
    settings as the model's. The rows also go to the table `predictions`.
    """
    from fx import analysis

    predicted = analysis.predict(name, corpus, store=store)
    click.echo(f"Predicted {predicted.items:,} items.", err=True)
    echo_left_out(predicted.left_out)
    if predicted.was_trained_here:
        click.echo(
            "The model learnt from this corpus. Judge it by the rows of `predictions` that have a fold.", err=True
        )
    print_results(predicted.predictions.drop_columns(["repeat", "fold"]), format, output)
