"""The `fx` command, and how failures become messages and exit codes."""

import errno
import os
import sys
from typing import Any

import click

from fx.cli.analyze import analyze
from fx.cli.completion import add_completers, completion
from fx.cli.corpus import corpus
from fx.cli.doctor import doctor
from fx.cli.events import events
from fx.cli.export import export
from fx.cli.extract import extract
from fx.cli.labels import labels
from fx.cli.models import models
from fx.cli.options import store_option
from fx.cli.predict import predict
from fx.cli.query import query
from fx.cli.ratings import ratings
from fx.cli.report import report
from fx.cli.schema import schema
from fx.cli.show import show
from fx.cli.store import store
from fx.cli.train import train
from fx.cli.trials import trials

_ADVICE = dict.fromkeys((errno.ENOSPC, errno.EDQUOT, errno.EFBIG), " Free some space and run the command again.")


class _ExplainingGroup(click.Group):
    def invoke(self, context: click.Context) -> Any:
        try:
            return super().invoke(context)
        except (click.ClickException, click.exceptions.Exit, click.Abort, BrokenPipeError):
            raise  # Click deals with these, and quietly with a closed pipe.
        except OSError as error:
            _abandon_unwritable_stdout()
            raise click.ClickException(_describe(error)) from error
        except Exception as error:
            # Imported late, since the package brings in Arrow.
            from fx.schemas.exceptions import FxError, UsageError

            if not isinstance(error, FxError):
                raise
            failure = click.ClickException(str(error))
            failure.exit_code = 2 if isinstance(error, UsageError) else 1  # type: ignore[misc]
            raise failure from error


def _describe(error: OSError) -> str:
    if error.errno is None:
        return str(error)
    place = f": {error.filename}" if error.filename else ""
    return f"{os.strerror(error.errno)}{place}.{_ADVICE.get(error.errno, '')}"


def _abandon_unwritable_stdout() -> None:
    """Otherwise Python tries again as it exits, complains, and changes the exit code."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


@click.group(cls=_ExplainingGroup, context_settings={"help_option_names": ["-h", "--help"]})
@store_option
@click.version_option(package_name="fx", prog_name="fx")
def main() -> None:
    """Face and motion features from folders of video and images, in Parquet, queried with SQL.

    Start with `fx extract FOLDER`, then `fx query "select * from faces limit 5"`.
    """


for command in (
    *(extract, corpus, query, schema, show, report, export, store, models, doctor, completion),
    *(labels, ratings, events, trials, train, predict, analyze),
):
    main.add_command(command)
add_completers(main)
