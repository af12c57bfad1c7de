"""The formulas that several analyses share. NaN is a missing value throughout."""

import numpy as np
from scipy import stats

SIGNIFICANT = 0.05


def subject_means(groups: np.ndarray, values: np.ndarray) -> np.ndarray:
    """A row for each subject, in the order of `np.unique(groups)`."""
    order = np.argsort(groups, kind="stable")
    starts = np.flatnonzero(np.diff(groups[order], prepend=-1))
    # Summed about each subject's first value, so that a label which they have throughout stays exact.
    first = np.nan_to_num(values[order[starts]]).astype(float)
    offsets = values[order] - np.repeat(first, np.diff(starts, append=len(order)), axis=0)
    with np.errstate(invalid="ignore"):
        return first + np.add.reduceat(np.nan_to_num(offsets), starts) / np.add.reduceat(
            ~np.isnan(offsets), starts, dtype=int
        )


def spearman(columns: np.ndarray, other: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Of each column with `other`, over the rows that have both: rho, its two-sided p by Student's t, and n."""
    known = ~np.isnan(columns) & ~np.isnan(other)[:, None]
    rho, counts = np.full(columns.shape[1], np.nan), known.sum(axis=0)
    patterns: dict[bytes, list[int]] = {}
    for index, pattern in enumerate(np.packbits(known, axis=0).T):
        patterns.setdefault(pattern.tobytes(), []).append(index)
    with np.errstate(divide="ignore", invalid="ignore"):
        for indices in patterns.values():
            if (rows := known[:, indices[0]]).sum() > 2:
                ranks = stats.rankdata(np.column_stack([other[rows], columns[np.ix_(rows, indices)]]), axis=0)
                ranks -= ranks.mean(axis=0)
                ranks /= np.linalg.norm(ranks, axis=0)
                rho[indices] = np.clip(ranks[:, 0] @ ranks[:, 1:], -1, 1)
        return rho, two_sided_p(rho * np.sqrt((counts - 2) / (1 - rho**2)), counts - 2), counts


def two_sided_p(t: np.ndarray | float, degrees: np.ndarray | float) -> np.ndarray:
    return 2 * stats.t.sf(np.abs(t), degrees)


def margin_95(error: float, degrees: float) -> float:
    """How far the 95% interval reaches to either side, by Student's t."""
    return error * stats.t.ppf(0.975, degrees)


def corrected(p: np.ndarray) -> np.ndarray:
    """For the false discovery rate (Benjamini and Hochberg 1995), over the tests that could be made."""
    adjusted, made = np.full(len(p), np.nan), ~np.isnan(p)
    adjusted[made] = stats.false_discovery_control(p[made])
    return adjusted
