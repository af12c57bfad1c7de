"""Event synchronisation (Quian Quiroga et al. 2002), with the half weights of Odenweller and Donner (2020)."""

import math

import numpy as np


def synchronisation(person: np.ndarray, partner: np.ndarray, max_delay: float) -> tuple[float, float]:
    """Q, from 0 to 1, and q, which is above 0 where the person leads. NaN if either has no events.

    Times are sorted and distinct, and whole numbers so that ties are exact.
    """
    if not len(person) or not len(partner):
        return math.nan, math.nan
    delays = partner[None, :] - person[:, None]
    tolerances = np.minimum(max_delay, np.minimum.outer(_nearest_gaps(person), _nearest_gaps(partner)) / 2)
    matches = np.abs(delays) <= tolerances
    is_shared = (matches.sum(axis=1, keepdims=True) > 1) | (matches.sum(axis=0, keepdims=True) > 1)
    weights = matches * np.where(is_shared, 0.5, 1) / math.sqrt(len(person) * len(partner))
    return float(weights.sum()), float((weights * np.sign(delays)).sum())


def _nearest_gaps(times: np.ndarray) -> np.ndarray:
    gaps = np.diff(times, prepend=-math.inf, append=math.inf)
    return np.minimum(gaps[:-1], gaps[1:])
