"""What the commands about perception experiments share."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from fx.cli.learning import combined, names_option, print_results
from fx.cli.options import OUTPUT_FILE, corpus_option, plot_option, seed_option
from fx.cli.output import output_options

if TYPE_CHECKING:
    import pyarrow as pa

    from fx.analysis.perception import Areas


def notify(note: str) -> None:
    click.echo(note, err=True)


def given(options: dict[str, Any], *names: str) -> dict[str, Any]:
    """Take these out of the options, and keep those that the user set."""
    return {name: value for name in names if (value := options.pop(name)) is not None}


def _numbers(context: click.Context, parameter: click.Parameter, text: str | None) -> tuple[float, ...] | None:
    try:
        return None if text is None else tuple(map(float, text.replace(":", ",").split(",")))
    except ValueError:
        raise click.BadParameter(f"{text!r} is not numbers in the form {parameter.metavar}.") from None


screen_options = combined(
    click.option(
        "--origin",
        metavar="corner|centre|X,Y",
        help="Where traces count from: the stimulus's top left corner, its centre with y upwards as in PsychoPy, or a "
        "screen on which that corner is at X,Y.  [default: corner]",
    ),
    click.option("--scale", type=float, metavar="PX", help="Stimulus pixels in a unit of the traces.  [default: 1]"),
    click.option("--unit", type=click.Choice(["s", "ms"]), help="Of times whose column's title names none."),
)
trial_options = combined(
    corpus_option,
    click.option("--part", metavar="NAME", help="The experiment's part, if it has several."),
    click.option(
        "--label",
        metavar="COLUMN",
        default="expression",
        show_default=True,
        help="The label that gives the right answer, for trials that came without it.",
    ),
)
area_options = combined(
    click.option("--areas", "heights", metavar="U:M:L", callback=_numbers, help="Their heights.  [default: 1:0.8:0.6]"),
    click.option(
        "--face",
        metavar="LEFT,TOP,RIGHT,BOTTOM",
        callback=_numbers,
        help="The box that the areas divide.  [default: 150,275,450,525, as in fx's stimuli]",
    ),
    click.option("--smoothing", type=float, metavar="PX", help="The Gaussian's SD.  [default: 10]"),
)
model_options = combined(
    trial_options,
    names_option("--expressions", "Model only the trials that show these."),
    area_options,
    click.option("--draws", type=int, metavar="N", help="For each chain.  [default: 500]"),
    click.option("--warmup", type=int, metavar="N", help="Steps before the draws.  [default: 250]"),
    click.option("--chains", type=int, metavar="N", help="[default: 4]"),
    click.option("--prior-sd", type=float, metavar="SD", help="Of a slope, per SD of its predictor.  [default: 1]"),
    seed_option,
    plot_option,
    click.option("--sweep", metavar="FILE", type=OUTPUT_FILE, help="Draw the predictions over each predictor's range."),
    click.option("--all", "everything", is_flag=True, help="Show every parameter on the screen, as files do."),
    output_options,
)


def areas_of(options: dict[str, Any]) -> "Areas":
    from fx.analysis.perception import Areas

    return Areas(**given(options, "heights", "face", "smoothing"))


def print_effects(
    fit: Callable[..., "pa.Table"], everything: bool, format: str | None, output: Path | None, **options: Any
) -> None:
    """The screen gets the slopes whose HDI leaves out 0."""
    from fx.analysis.perception import Sampling

    areas, sampling = areas_of(options), Sampling(**given(options, "draws", "warmup", "chains", "prior_sd", "seed"))
    options["predictors"] = options["predictors"] or "traits"
    effects = fit(areas=areas, sampling=sampling, notify=notify, **options)
    if not everything and output is None and format in (None, "table"):
        effects = effects.filter(effects["excludes_zero"]).drop_columns(["excludes_zero", "sd", "trials"])
    print_results(effects, format, output)
