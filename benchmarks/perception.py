"""Time the three Bayesian analyses on a simulated experiment of 41 participants and 48 stimuli."""

import sys
import tempfile
import time
from pathlib import Path

import click

from fx.analysis.perception import model_choices, model_looking
from fx.cli.learning import print_results
from fx.featurestore import Store
from fx.pipeline.trials import import_trials

sys.path.insert(0, str(Path(__file__).parents[1]))
from tests.perception.simulation import EXPRESSIONS, simulate

ANALYSES = {
    "A": (model_choices, "areas", "2"),
    "B": (model_choices, "traits", "1"),
    "C": (model_looking, "traits", "2"),
}


@click.command()
@click.option("--noise", is_flag=True, help="Plant no effect.")
@click.argument("names", nargs=-1, type=click.Choice(list(ANALYSES)))
def main(noise: bool, names: tuple[str, ...]) -> None:
    stimuli = {f"a{actor}_{expression}.gif": expression for actor in range(8) for expression in EXPRESSIONS}
    with tempfile.TemporaryDirectory() as folder:
        simulate(folder, stimuli, planted=not noise, seed=int(noise), samples=1 if noise else 75)
        store = Store(Path(folder, "store"))
        store.add_corpus("faces", folder)
        import_trials("faces", sorted(Path(folder).glob("*.csv")), store=store)
        for name in names or ANALYSES:
            fit, predictors, part = ANALYSES[name]
            started, cpu = time.perf_counter(), time.process_time()
            effects = fit("faces", predictors, store=store, part=part, notify=click.echo)
            click.echo(f"{name}: {time.perf_counter() - started:.0f} s, {time.process_time() - cpu:.0f} s of CPU")
            print_results(effects.filter(effects["survives"]), None, None)


if __name__ == "__main__":
    main()
