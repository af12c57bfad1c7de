"""Time the commands that read a store, as whole processes and as calls from Python, on simulated studies."""

import contextlib
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import click
import numpy as np
from labels import write_csv
from queries import CORPUS, fill

from fx import analysis, pipeline
from fx.analysis import perception
from fx.analysis.ablation import ablation
from fx.analysis.bias import bias
from fx.featurestore import Store
from fx.pipeline.doctor import diagnose

_SQL = "select item, avg(happiness) from emotions group by item"
_ON = f"--corpus {CORPUS}"
_FEW = "happiness_*,yaw_*,qom_*"


def _training(model: str) -> tuple[str, Callable[[], object]]:
    words = f"train {_ON} --target y --model {model} --cv holdout --name {model}"
    return words, lambda: analysis.train(CORPUS, "y", model=model, cv="holdout", name=model, replace=True)


COMMANDS: dict[str, tuple[str, Callable[[], object]]] = {
    "schema": ("schema", lambda: Store().schema()),
    "corpus list": ("corpus list", lambda: Store().corpora()),
    "labels import": (f"labels import {CORPUS} labels.csv", lambda: pipeline.import_labels(CORPUS, "labels.csv")),
    "ratings import": (f"ratings import {CORPUS} ratings.csv", lambda: pipeline.import_ratings(CORPUS, "ratings.csv")),
    "trials import": (f"trials import {CORPUS} trials.csv", lambda: pipeline.import_trials(CORPUS, ["trials.csv"])),
    "query": ("query -", lambda: Store().query(_SQL)),
    "export, flat CSV": (f"export a.csv {_ON}", lambda: Store().export("b.csv", CORPUS)),
    "export, two tables": (
        "export a --tables faces,emotions",
        lambda: Store().export("b", None, ["faces", "emotions"]),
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
    "analyze confusion": (f"analyze confusion {_ON}", lambda: perception.response_confusion(CORPUS)),
    "report": (f"report {CORPUS} -o a.html", lambda: pipeline.quality_report(CORPUS, "b.html")),
    "store check": ("store check", lambda: Store().check()),
    "store compact": ("store compact", lambda: Store().compact()),
    "doctor": ("doctor", diagnose),
}


def write_tables(items: list[str]) -> None:
    """Three clips a subject, 24 ratings of each clip, and 48 trials for every 40 clips."""
    random = np.random.default_rng(0)
    labels = (
        [item, f"s{at // 3}", f"{random.random():.3f}", str(20 + at % 50), "fm"[at // 3 % 2]]
        for at, item in enumerate(items)
    )
    write_csv(Path("labels.csv"), [["file", "subject", "y", "age", "gender"], *labels])
    ratings = (
        [f"r{at // 100}-{turn}", item, str(random.integers(1, 8))]
        for at, item in enumerate(items)
        for turn in range(24)
    )
    write_csv(Path("ratings.csv"), [["rater", "file", "warmth"], *ratings])
    answers = ("anger", "fear", "happiness")
    trials = (
        [f"p{person}", item, answers[at % 3], random.choice(answers)]
        for person in range(len(items) // 40 + 1)
        for at, item in enumerate(items[:48])
    )
    write_csv(Path("trials.csv"), [["participant", "stimulus", "expression", "response"], *trials])


def seconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def time_all(source: Path, names: list[str]) -> dict[str, str]:
    """In a copy of the store, made of hard links."""
    with tempfile.TemporaryDirectory(dir=source.parent) as scratch, contextlib.chdir(scratch):
        subprocess.run(["cp", "-al", source, "fx-store"], check=True)
        Path("media").mkdir()
        Store().move_corpus(CORPUS, "media")
        write_tables(sorted(Store().contents(CORPUS, "items")))
        cells, fx = {}, Path(sys.executable).with_name("fx")
        for name in names:
            words, call = COMMANDS[name]
            command = [fx, *words.split()]
            whole = seconds(lambda: subprocess.run(command, input=_SQL, text=True, stdout=subprocess.PIPE, check=True))  # noqa: B023
            cells[name] = f"{whole:.1f} / {seconds(call):.1f}"
            click.echo(f"{source.name}: {name}: {cells[name]}", err=True)
        return cells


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
        columns.append(time_all(store.path, names))
    click.echo(
        f"| seconds, CLI / Python | {' | '.join(f'{count:,} clips' for count in clips)} |\n|---|{'--:|' * len(clips)}"
    )
    for name in names:
        click.echo(f"| {name} | {' | '.join(column[name] for column in columns)} |")


if __name__ == "__main__":
    main()
