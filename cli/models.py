"""`fx models`."""

from pathlib import Path

import click

from fx.cli.models_train import train
from fx.cli.options import store_option
from fx.cli.output import output_options, print_table


@click.group()
@store_option
def models() -> None:
    """List, fetch, add and train networks."""


@models.command("list")
@output_options
@store_option
def list_(format: str | None, output: Path | None) -> None:
    """List the networks, with their terms and sources."""
    from fx.extractors.models.registry import list_models

    print_table(list_models(), format, output)


@models.command()
@click.argument("names", nargs=-1)
@click.option("--force", is_flag=True, help="Fetch them again, even if they are here.")
@store_option
def pull(names: tuple[str, ...], force: bool) -> None:
    """Fetch the named networks, or all, and print their folder.

    After that fx needs no network connection. For a machine that has none, copy the folder and name it in FX_MODELS.
    """
    from fx.extractors.models.model import models_folder
    from fx.extractors.models.registry import pull_models

    pull_models(names, force=force)
    click.echo(models_folder())


@models.command()
@click.argument("name")
@click.argument("network", metavar="MODEL.onnx", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option(
    "--manifest",
    metavar="FILE",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="How to feed the network and read it.  [default: MODEL.json]",
)
@click.option("--replace", is_flag=True, help="Take the place of the model that you added as NAME before.")
@store_option
def add(name: str, network: Path, manifest: Path | None, replace: bool) -> None:
    """Make a face or frame network the feature NAME, with a table of its own.

    `fx models train` writes a manifest beside its network. For another network, write one such as:

    \b
      {"input": "face", "size": 224, "channels": "RGB", "range": [0, 1],
       "mean": [0.485, 0.456, 0.406], "std": [0.229, 0.224, 0.225],
       "outputs": [{"name": "mood", "classes": ["calm", "tense"],
                    "activation": "softmax"}]}
    """
    from fx.pipeline.networks import add_model

    add_model(name, network, manifest, replace=replace)
    click.echo(f"Added {name}. Next: fx extract FOLDER --features {name}", err=True)


@models.command()
@click.argument("name")
@store_option
def remove(name: str) -> None:
    """Delete fx's copy of a network that you added.

    Your own files, and the rows that the network made, stay.
    """
    from fx.extractors.models.added import remove_model

    remove_model(name)
    click.echo(f"Removed {name}.", err=True)


models.add_command(train)
