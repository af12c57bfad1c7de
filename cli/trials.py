"""`fx trials`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from fx.cli.importing import reading_options
from fx.cli.options import INPUT_FILE, comma_separated, key_values, pass_store, store_option
from fx.cli.perception import screen_options
from fx.cli.startup import ARROWS_EXTRAS, lean_process
from fx.cli.wording import counted, say_columns, say_some

if TYPE_CHECKING:
    from fx.featurestore import Store


def _pairs(context: click.Context, parameter: click.Parameter, texts: tuple[str, ...]) -> dict[str, str]:
    return key_values(context, parameter, tuple(comma_separated(context, parameter, texts)))


@click.group()
@store_option
def trials() -> None:
    """Participants' responses to stimuli."""


@trials.command("import")
@click.argument("corpus")
@click.argument("files", nargs=-1, required=True, type=INPUT_FILE)
@click.option("--part", metavar="NAME", help="The experiment's part, for rows that name none.")
@click.option(
    "--column", "columns", metavar="ROLE=TITLE", multiple=True, callback=key_values, help="As in response=resp.keys."
)
@click.option(
    "--recode", metavar="OLD=NEW,...", multiple=True, callback=_pairs, help="Rename answers, as in 1=anger,2=fear."
)
@screen_options
@click.option("--replace", is_flag=True, help="Overwrite stored trials, traces and attributes that differ.")
@reading_options
@lean_process(*ARROWS_EXTRAS)
@pass_store
def import_(store: "Store", corpus: str, files: tuple[Path, ...], **options: Any) -> None:
    """Import trials, cursor traces and TIPI answers into `trials`, `traces` and `raters`.

    A file's columns say what it holds, and it may hold several kinds.

    \b
      trials        participant, stimulus, response; also expression (the
                    right answer), part, trial, confidence, rt
      traces        participant, stimulus or trial, t, x, y; also part
      participants  participant, tipi_1 to tipi_10, and anything else
    """
    from fx.pipeline.trials import import_trials

    report = import_trials(corpus, files, store=store, **options)
    kinds = {"trial": report.trials, "trace": report.traces, "attribute": len(report.columns)}
    what = ", ".join(counted(count, kind) for kind, count in kinds.items() if count)
    click.echo(f"Imported {what} of {counted(report.participants, 'participant')}.")
    say_columns(report.columns)
    say_some("Stimuli that match no item, and were kept under their own names", report.unmatched)
    for note in report.notes:
        click.echo(note)
