"""Time the commands that read a store, as whole processes and as calls from Python, on simulated studies."""

import contextlib
import shlex
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import click
from queries import CORPUS, fill
from study import write_study
from timing import run_fx, seconds

from fx import analysis, pipeline
from fx.analysis import perception
from fx.analysis.ablation import ablation
from fx.analysis.bias import bias
from fx.extractors.models.registry import list_models, pull_models
from fx.featurestore import Store
from fx.pipeline import labels, networks
from fx.pipeline.doctor import diagnose

_SQL = "select item, avg(happiness) from emotions group by item"
_ON = f"--corpus {CORPUS}"
_FEW = "happiness_*,yaw_*,qom_*"
_TRIALS = ["trials.csv", "traces.csv", "tipi.csv"]
_OF_FEAR = {"part": "2", "expressions": ["fear"]}
_ONE_EPOCH = {"backend": "crop", "options": networks.Options(epochs=1)}


def _training(model: str) -> tuple[str, Callable[[], object]]:
    words = f"train {_ON} --target y --features summary --model {model} --cv holdout --name {model}"
    return words, lambda: analysis.train(CORPUS, "y", "summary", model=model, cv="holdout", name=model)


COMMANDS: dict[str, tuple[str, Callable[[], object]]] = {
    "schema": ("schema", lambda: Store().schema()),
    "corpus list": ("corpus list", lambda: Store().corpora()),
    "labels import": (f"labels import {CORPUS} labels.csv", lambda: pipeline.import_labels(CORPUS, "labels.csv")),
    "ratings import": (f"ratings import {CORPUS} ratings.csv", lambda: pipeline.import_ratings(CORPUS, "ratings.csv")),
    "ratings raters": (f"ratings raters {CORPUS} raters.csv", lambda: pipeline.import_raters(CORPUS, "raters.csv")),
    "trials import": (f"trials import {CORPUS} {' '.join(_TRIALS)}", lambda: pipeline.import_trials(CORPUS, _TRIALS)),
    "query": (f"query '{_SQL}'", lambda: Store().query(_SQL)),
    "export, flat CSV": (f"export a.csv {_ON}", lambda: Store().export("a.csv", CORPUS)),
    "export, two tables": (
        "export a --tables faces,emotions",
        lambda: Store().export("a", None, ["faces", "emotions"]),
    ),
    **{f"train, {model}": _training(model) for model in ("ridge", "krr", "svr", "mlp", "forest")},
    "predict": (f"predict ridge {_ON}", lambda: analysis.predict("ridge", CORPUS)),
    "analyze scores": ("analyze scores", lambda: analysis.compare_scores()),
    "analyze correlations": (
        f"analyze correlations {_ON} --target y --features summary",
        lambda: analysis.correlations(CORPUS, "y", "summary"),
    ),
    "analyze groups": (
        f"analyze groups {_ON} --target y --by gender",
        lambda: analysis.group_differences(CORPUS, "y", "gender"),
    ),
    "analyze component": (f"analyze component {_ON} --of y,age", lambda: analysis.first_component(CORPUS, "y,age")),
    "analyze agreement": (f"analyze agreement {_ON}", lambda: analysis.rater_agreement(CORPUS)),
    "analyze perceived": (
        f"analyze perceived {_ON} --target y",
        lambda: analysis.perceived_against_measured(CORPUS, "y"),
    ),
    "analyze subsets": (
        f"analyze subsets {_ON} --target y --features {_FEW}",
        lambda: analysis.feature_subsets(CORPUS, "y", _FEW),
    ),
    "analyze ablation": (
        f"analyze ablation {_ON} --target y --model ridge --baseline labels.age --add happiness_*",
        lambda: ablation(CORPUS, "y", model="ridge", baseline="labels.age", add="happiness_*"),
    ),
    "analyze bias": (f"analyze bias {_ON} --model ridge", lambda: bias(CORPUS, model="ridge")),
    "analyze gradcam": (
        f"analyze gradcam {_ON} --target y --cv holdout",
        lambda: analysis.grad_cam(CORPUS, "y", cv="holdout"),
    ),
    "analyze stimuli": (
        f"analyze stimuli {_ON} --items *0.000.mp4 --duration 2",
        lambda: perception.make_stimuli(CORPUS, "stimuli", items=["*0.000.mp4"], duration=2),
    ),
    "analyze confusion": (f"analyze confusion {_ON} --part 1", lambda: perception.response_confusion(CORPUS, part="1")),
    "analyze weights": (f"analyze weights {_ON}", lambda: perception.area_weights(CORPUS)),
    "analyze choices": (
        f"analyze choices {_ON} --part 2 --expressions fear",
        lambda: perception.model_choices(CORPUS, **_OF_FEAR),
    ),
    "analyze looking": (
        f"analyze looking {_ON} --part 2 --expressions fear",
        lambda: perception.model_looking(CORPUS, **_OF_FEAR),
    ),
    "events import": (f"events import {CORPUS} events.csv", lambda: pipeline.import_events(CORPUS, ["events.csv"])),
    "report": (f"report {CORPUS} -o a.html", lambda: pipeline.quality_report(CORPUS, "a.html")),
    "store check": ("store check", lambda: Store().check()),
    "store compact": ("store compact", lambda: Store().compact()),
    "ratings remove": (f"ratings remove {CORPUS} warmth", lambda: labels.remove_ratings(CORPUS, "warmth")),
    "labels remove": (f"labels remove {CORPUS} age", lambda: labels.remove_labels(CORPUS, "age")),
    "corpus add": ("corpus add crops crops", lambda: pipeline.add_corpus("crops", "crops")),
    "corpus move": (f"corpus move {CORPUS} .", lambda: Store().move_corpus(CORPUS, ".")),
    "corpus remove": (f"corpus remove {CORPUS} --yes", lambda: Store().remove_corpus(CORPUS)),
    "models list": ("models list", list_models),
    "models pull, all present": ("models pull", pull_models),
    "models train, one epoch": (
        "models train timed crops crops.csv --number y --backend crop --epochs 1",
        lambda: networks.train_model("timed", "crops", "crops.csv", [networks.Number("y")], "timed", **_ONE_EPOCH),
    ),
    "models add": ("models add timed timed/model.onnx", lambda: networks.add_model("timed", "timed/model.onnx")),
    "models remove": ("models remove timed", lambda: networks.remove_model("timed")),
    "doctor": ("doctor", diagnose),
}


def time_all(source: Path, names: list[str], run: Callable[[str], object]) -> Iterator[float]:
    """In a copy of the store, made of hard links."""
    with tempfile.TemporaryDirectory(dir=source.parent) as scratch, contextlib.chdir(scratch):
        subprocess.run(["cp", "-al", source, "fx-store"], check=True)
        Path("media").mkdir()
        Store().move_corpus(CORPUS, "media")
        write_study(Store())
        for name in names:
            yield (taken := seconds(partial(run, name)))
            click.echo(f"{source.name}: {name}: {taken:.1f}", err=True)


def as_process(name: str) -> None:
    run_fx(*shlex.split(COMMANDS[name][0]))


def as_call(name: str) -> None:
    COMMANDS[name][1]()


@click.command(help=__doc__)
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path, resolve_path=True))
@click.option(
    "--clips", multiple=True, type=int, default=(60, 10_000), help="Each store's size. They are kept in FOLDER."
)
@click.option("--only", multiple=True, type=click.Choice(list(COMMANDS)), help="These rows; some need earlier ones.")
def main(folder: Path, clips: tuple[int, ...], only: tuple[str, ...]) -> None:
    folder.mkdir(exist_ok=True)
    names, columns = list(only or COMMANDS), []
    for count in clips:
        if not (store := Store(folder / str(count))).exists():
            fill(store, count)
        processes, calls = (list(time_all(store.path, names, run)) for run in (as_process, as_call))
        columns.append(
            {name: f"{one:.1f} / {other:.1f}" for name, one, other in zip(names, processes, calls, strict=True)}
        )
    click.echo(
        f"| seconds, CLI / Python | {' | '.join(f'{count:,} clips' for count in clips)} |\n|---|{'--:|' * len(clips)}"
    )
    for name in names:
        click.echo(f"| {name} | {' | '.join(column[name] for column in columns)} |")


if __name__ == "__main__":
    main()
