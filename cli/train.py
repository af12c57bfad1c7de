"""`fx train`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from fx.cli import learning
from fx.cli.options import pass_store, plot_option
from fx.cli.output import output_options

if TYPE_CHECKING:
    from fx.featurestore import Store


class _WithSettings(click.Command):
    def format_epilog(self, context: click.Context, formatter: click.HelpFormatter) -> None:
        from fx.analysis.fusion.settings import Fusion
        from fx.analysis.learning.settings import SETTINGS
        from fx.extractors.settings import describe_settings

        with formatter.section("Settings, with their defaults"):
            kinds = {**SETTINGS, "fusion": Fusion}
            formatter.write_dl([row for model, kind in kinds.items() for row in describe_settings(model, kind)])


@click.command(cls=_WithSettings)
@learning.cohort_options
@learning.target_option
@learning.features_option
@learning.model_options
@learning.scheme_options
@click.option("--name", help="Of the model, in `scores`, `predictions` and `fx predict`.  [default: from the options]")
@click.option("--replace", is_flag=True, help="Replace a model of that name that has other options.")
@plot_option
@output_options
@pass_store
def train(store: "Store", format: str | None, output: Path | None, **options: Any) -> None:
    """Cross-validate a regressor or classifier, and save it.

    Folds keep each subject's items together. Every score comes with its 95% interval and its chance level. Without
    --features, it uses the corpus's summary, aesthetics and embeddings.

    \b
      fx train --corpus clips --target extraversion --features summary,embeddings --model svr
    """
    from fx import analysis

    trained = analysis.train(store=store, progress=learning.fit_progress(), **options)
    click.echo(
        f"Model {trained.name}: {trained.model} on {trained.features:,} features of {trained.items:,} items "
        f"({trained.subjects:,} subjects), tested by {trained.scheme}.\nSaved as {trained.path}",
        err=True,
    )
    learning.echo_left_out(trained.left_out)
    learning.print_results(trained.scores if output or format else trained.scores.drop_columns("model"), format, output)
