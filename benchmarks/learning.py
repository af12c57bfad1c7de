"""How long leave-one-out takes at a large study's size, and how often noise looks like a result."""

import contextlib
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import click
import numpy as np
from sklearn.decomposition import PCA
from sklearn.feature_selection import SelectKBest, f_regression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVR
from timing import FX

from fx.analysis import train

sys.path.insert(0, str(Path(__file__).parents[1]))
from tests.analysis.simulated import item_names, put_labels, score, simulate

_PEER_FOLDS = 2


@click.group(help=__doc__)
@click.pass_context
def main(context: click.Context) -> None:
    context.with_resource(contextlib.chdir(context.with_resource(tempfile.TemporaryDirectory())))


@main.command()
@click.option("--items", default=1122, show_default=True)
@click.option("--features", default=4111, show_default=True)
def loo(items: int, features: int) -> None:
    """Time PCA, selection and a tuned SVR, beside a few folds of the same in a scikit-learn pipeline."""
    random = np.random.default_rng(0)
    causes = random.normal(size=(items, 200)) / np.arange(1, 201) ** 0.5
    x = causes @ random.normal(size=(200, features)) + 2 * random.normal(size=(items, features))
    y = 100 + 15 * (0.6 * causes[:, :10].sum(axis=1) / 1.7 + 0.8 * random.normal(size=items))
    simulate(x, {"y": y})
    words = "train --corpus sim --target y --features made --subject item --model svr --cv loo --pca --select"
    started = time.perf_counter()
    subprocess.run([FX, *words.split(), "--bands", "70,80,90,110,120,130"], check=True)
    ours = time.perf_counter() - started

    # The peer is spared work: its inner folds tune only the SVR, and it has no bands.
    search = GridSearchCV(SVR(), {"C": [5, 15, 45], "gamma": [0.1 / features, 0.3 / features]}, cv=3, n_jobs=-1)
    peer = make_pipeline(StandardScaler(), PCA(), SelectKBest(f_regression, k=items // 2), search)
    peer.fit(x[:-1], y[:-1])
    started = time.perf_counter()
    for row in range(_PEER_FOLDS):
        peer.fit(np.delete(x, row, axis=0), np.delete(y, row)).predict(x[[row]])
    theirs = (time.perf_counter() - started) / _PEER_FOLDS * items
    click.echo(f"fx {ours:.0f} s; scikit-learn {theirs:.0f} s, from {_PEER_FOLDS} folds; ratio {theirs / ours:.1f}")


@main.command()
@click.option("--labels", "count", default=20, show_default=True, help="Shuffled labels for each scheme.")
@click.option("--model", default="ridge", show_default=True)
def chance(count: int, model: str) -> None:
    """Shuffle the labels of 100 items with 4,000 features, and select 50 of those."""
    random = np.random.default_rng(0)
    x = random.normal(size=(100, 4000))
    labels = {f"y{index}": random.permutation(x[:, :5].sum(axis=1)) for index in range(count)}
    put_labels(simulate(x), "sim", item_names(100), {**labels, "split": ["train"] * 70 + ["test"] * 30})
    click.echo("| scheme | mean Spearman | mean R² | p < 0.05 |\n|---|--:|--:|--:|")
    for cv, options in {"split": {}, "kfold": {}, "repeated": {"repeats": 2}, "holdout": {}, "loo": {}}.items():
        scores = train("sim", list(labels), "made", subject="item", model=model, select=50, cv=cv, **options).scores
        passed = sum(score(scores, "spearman", name)["p"] < 0.05 for name in labels)
        rho, r2 = (score(scores, metric, "mean")["value"] for metric in ("spearman", "r2"))
        click.echo(f"| `{cv}` | {rho:.3f} | {r2:.3f} | {passed} of {count} |")


if __name__ == "__main__":
    main()
