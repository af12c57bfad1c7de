"""`fx models train`."""

import shlex
from pathlib import Path
from typing import Any

import click

from fx.cli.options import store_option
from fx.cli.output import FORMATS, print_table


def _names(text: str) -> tuple[str, ...]:
    return tuple(name.strip() for name in text.split(",") if name.strip())


def _named_list(text: str) -> tuple[str, tuple[str, ...]]:
    name, _, names = text.partition("=")
    return name.strip(), _names(names)


@click.command()
@click.argument("name")
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("table", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--classes", metavar="COLUMN[=A,B]", multiple=True, help="Learn a column's classes, or only A and B.")
@click.option("--votes", metavar="NAME=A,B", multiple=True, help="Learn the shares of the votes in columns A and B.")
@click.option("--other-votes", metavar="C,D", default="", help="Columns of votes that went to none of those classes.")
@click.option("--number", metavar="COLUMN", multiple=True, help="Learn a number. Cells may be ranges: 20-29, 70+.")
@click.option("--group", metavar="COLUMN", multiple=True, help="Also score each value of this column.")
@click.option("--file-column", metavar="COLUMN", help="The column that names the images.  [default: file]")
@click.option("--backend", default="mediapipe", show_default=True, help="As faces.backend: `crop` for face crops.")
@click.option("--from", "start", metavar="MODEL", help="Go on from a network that fx trained: a name or an .onnx file.")
@click.option("--epochs", type=int, help="Passes over the pictures.  [default: 30]")
@click.option("--size", type=int, help="The input's side, in pixels.  [default: 64]")
@click.option("--scale", type=float, help="The crop's side; 1 is chin to forehead.  [default: 1.05]")
@click.option("--grey", is_flag=True, help="Ignore colour.")
@click.option(
    "--mirror",
    metavar="never|train|always",
    help="When to use mirror images; `always` averages both at extraction, at twice the cost.  [default: train]",
)
@click.option("--balance", type=float, help="From 0 to 1: how far rare classes are shown as often.  [default: 0]")
@click.option("--seed", type=int, help="For the split, the first weights and the jitter.  [default: 0]")
@click.option("--source", default="", help="For the model card: the data, and who made it.")
@click.option("--licence", default="", help="For the model card: the terms of use.")
@click.option("--citation", default="", help="For the model card: what to cite.")
@click.option("--limit", multiple=True, help="For the model card: a known weakness.")
@click.option("--format", type=click.Choice(FORMATS[:-1]), help="How to print the scores.  [default: table]")
@click.option("-o", "--output", metavar="DIR", type=click.Path(path_type=Path), help="A new folder.  [default: NAME]")
@store_option
def train(name: str, folder: Path, table: Path, output: Path | None, format: str | None, **given: Any) -> None:
    """Train a small network on the faces in FOLDER, with the labels in TABLE.

    TABLE is CSV, TSV, a workbook or Parquet, with a row an image. Rows whose `split` is validation or test are held
    out for the scores; without that column, 15% are. It writes the network, its manifest and its model card.
    """
    from fx.featurestore.names import check_table_name
    from fx.pipeline.networks import Classes, Number, Options, Terms, Votes, train_model

    check_table_name(name)
    if given["other_votes"] and len(given["votes"]) != 1:
        raise click.UsageError("--other-votes goes with one --votes.")
    choices = ("size", "scale", "grey", "mirror", "epochs", "balance", "seed")
    trained = train_model(
        name,
        folder,
        table,
        [
            *(Classes(*_named_list(text)) for text in given["classes"]),
            *(Votes(*_named_list(text), _names(given["other_votes"])) for text in given["votes"]),
            *(Number(column) for column in given["number"]),
        ],
        output or Path(name),
        options=Options(**{key: given[key] for key in choices if given[key] is not None}),
        start=given["start"],
        backend=given["backend"],
        file_column=given["file_column"],
        groups=given["group"],
        terms=Terms(source=given["source"], licence=given["licence"], citation=given["citation"]),
        limits=given["limit"],
        say=lambda line: click.echo(line, err=True),
    )
    print_table(trained.scores, format)
    next_step = shlex.join(["fx", "models", "add", name, str(trained.network)])
    click.echo(f"The model card is {trained.card}. Next: {next_step}", err=True)
