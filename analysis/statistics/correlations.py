"""Spearman's correlations of labels with each other, and with every feature."""

from dataclasses import dataclass
from itertools import combinations
from pathlib import Path

import numpy as np
import pyarrow as pa

from fx.analysis.cohort import load_cohort
from fx.analysis.features import load_features, split_specs
from fx.analysis.report import Report, opened
from fx.analysis.request import Names, names
from fx.analysis.results import from_rows
from fx.analysis.statistics.basics import SIGNIFICANT, corrected, spearman, subject_means
from fx.analysis.statistics.correlation_plots import Block, plot_features, plot_matrix
from fx.featurestore import AnyStore
from fx.schemas.exceptions import UsageError


@dataclass(frozen=True)
class Correlations(Report):
    shares: pa.Table
    """For each target, and each table's scalars or list, how many correlations are significant."""


def correlations(
    corpus: Names,
    target: Names,
    features: Names = (),
    *,
    store: AnyStore = None,
    subject: str | None = None,
    where: str | None = None,
    plot: str | Path | None = None,
) -> Correlations:
    """Of each subject's means. Without `features`, of the targets with each other."""
    store, specs = opened(store, plot), split_specs(features)
    cohort = load_cohort(store, names(corpus), subject, where)
    targets = [cohort.column(name) for name in names(target)]
    if len(targets) < (1 if specs else 2):
        raise UsageError("Name two labels or more with --target, or one and some --features.")
    cohort = cohort.keep(np.any([np.isfinite(cohort.numbers(name)) for name in targets], axis=0), "without a label")
    if specs:
        matrix = load_features(store, names(corpus), specs, targets)
        cohort = cohort.keep(matrix.has(cohort.keys), "without features")
    labels = subject_means(cohort.groups, np.column_stack([cohort.numbers(name) for name in targets]))

    if specs:
        values = subject_means(cohort.groups, matrix.of(cohort.keys))
        blocks = [_block(name, matrix.names, *spearman(values, labels[:, at])) for at, name in enumerate(targets)]
    else:
        pairs = list(combinations(range(len(targets)), 2))
        rho, p, n = np.hstack([spearman(labels[:, [second]], labels[:, first]) for first, second in pairs])
        whole, firsts = _block("", [targets[second] for _, second in pairs], rho, p, n), np.array(pairs)[:, 0]
        blocks = [whole.part(name, firsts == at) for at, name in enumerate(targets[:-1])]
    if plot:
        plot_features(plot, blocks) if specs else plot_matrix(plot, targets, blocks)
    rows = [
        {"target": block.target, "feature": name, "n": int(n), "rho": rho, "p": p, "p_corrected": adjusted}
        for block in blocks
        for name, n, rho, p, adjusted in zip(
            block.features, block.n, block.rho, block.p, block.p_corrected, strict=True
        )
    ]
    return Correlations(
        from_rows(rows), cohort.left_out, from_rows([row for block in blocks for row in _shares(block)])
    )


def _block(target: str, features: list[str], rho: np.ndarray, p: np.ndarray, n: np.ndarray) -> Block:
    return Block(target, np.array(features, object), n, rho, p, corrected(p))


def _shares(block: Block) -> list[dict[str, object]]:
    rows: list[dict[str, object]] = []
    for family, members in block.families().items():
        count = int(members.sum())
        raw, adjusted = (int((p[members] < SIGNIFICANT).sum()) for p in (block.p, block.p_corrected))
        sizes = {"target": block.target, "features": family, "count": count}
        rows.append(
            {
                **sizes,
                "significant": raw,
                "share": raw / count,
                "significant_corrected": adjusted,
                "share_corrected": adjusted / count,
            }
        )
    return rows
