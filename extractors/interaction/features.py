"""h-QoM, h-Sync, h-dom and STD-d, from one item's series. NaN stands for what cannot be measured."""

import math

import numpy as np

from fx.extractors.interaction.synchronisation import synchronisation

QOM_BINS, SYNC_BINS = 64, 4
_SMOOTHING_S = 0.1
_WINDOW_S = 10
_TINY = 1e-9


def histogram(values: np.ndarray, bins: int) -> np.ndarray:
    """Shares of the finite values in equal bins from 0 to 1. Larger values join the last bin."""
    values = values[np.isfinite(values)]
    if not len(values):
        return np.full(bins, math.nan)
    return np.bincount(np.minimum(bins - 1, bins * values + _TINY).astype(int), minlength=bins) / len(values)


def on_even_frames(times: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, float]:
    """The nearest value at each tick of the usual frame rate, and that rate. It needs two times or more."""
    steps = np.diff(times)
    # Not the median itself, which timestamps in whole milliseconds would put off by a percent.
    usual = np.quantile(steps, 0.5, method="nearest")
    rate = 1 / steps[np.abs(steps - usual) < usual / 4].mean()
    ticks = np.arange(_whole(times[-1] * rate) + 1) / rate
    return values[np.searchsorted((times[1:] + times[:-1]) / 2, ticks)], float(rate)


def energy_peaks(qom: np.ndarray, rate: float) -> np.ndarray:
    """The frames at which smoothed motion peaks a standard deviation above its mean, at least a second apart."""
    from scipy.ndimage import convolve1d
    from scipy.signal import find_peaks

    is_known, kernel = np.isfinite(qom), np.ones(2 * _whole(_SMOOTHING_S * rate) + 1)
    sums, counts = (convolve1d(values, kernel, mode="constant") for values in (np.nan_to_num(qom), is_known * 1.0))
    smooth = np.where(is_known, sums / np.maximum(counts, 1), 0)
    if not is_known.any() or smooth[is_known].std() < _TINY:
        return np.zeros(0, int)
    height = smooth[is_known].mean() + smooth[is_known].std()
    return find_peaks(smooth, height=height, distance=max(1, _whole(rate)))[0]


def sync_and_dominance(
    person: np.ndarray, partner: np.ndarray, frames: int, rate: float, max_delay_s: float
) -> tuple[np.ndarray, np.ndarray]:
    """Histograms over 10 s windows, a second apart: of Q, and of the partner leading, neither, and the person.

    Events are sorted, distinct frame numbers.
    """
    measures = []
    for second in range(max(1, math.floor(frames / rate + 1e-6) - _WINDOW_S + 1)):
        edges = np.array([second, second + _WINDOW_S]) * rate - 1e-6
        ours, theirs = (events[slice(*np.searchsorted(events, edges))] for events in (person, partner))
        measures.append(synchronisation(ours, theirs, _whole(max_delay_s * rate)))
    strength, lead = np.array(measures).T
    # Scaled so that the three classes fall into three equal bins.
    classes = (np.where(np.abs(lead) <= _TINY, 0, np.sign(lead)) + 1.5) / 3
    return histogram(strength, SYNC_BINS), histogram(classes, 3)


def interaction_features(
    times: np.ndarray, qom: np.ndarray, depths: np.ndarray, onsets: np.ndarray, max_delay_s: float
) -> dict[str, np.ndarray | float]:
    """`times` are those of `qom`, and `onsets` those of the partner's events, both in seconds."""
    h_sync, h_dom = np.full(SYNC_BINS, math.nan), np.full(3, math.nan)
    if len(times) > 1 and len(onsets):
        even, rate = on_even_frames(times, qom)
        partner = np.unique(np.floor(onsets * rate + 0.5).astype(int))
        h_sync, h_dom = sync_and_dominance(energy_peaks(even, rate), partner, len(even), rate, max_delay_s)
    depths = depths[np.isfinite(depths)]
    std_d = float(depths.std()) if len(depths) > 1 else math.nan
    return {"h_qom": histogram(qom, QOM_BINS), "h_sync": h_sync, "h_dom": h_dom, "std_d": std_d}


def _whole(frames: float) -> int:
    return math.floor(frames + 0.5 + _TINY)
