"""The numbers behind the page's charts."""

import math
from dataclasses import dataclass

import numpy as np

from fx.featurestore import Store
from fx.featurestore.exporting.local_paths import LocalPaths
from fx.featurestore.sql import literal
from fx.pipeline.showing.quality.checks import Columns
from fx.schemas.predictions import EMOTION_CLASSES

MOST_LABELS = 24
_BINS, _MOST_CLASSES = 30, 12
_SHARE = "%"

QUALITY = {
    "coverage": ("Face coverage", _SHARE),
    "face_size": ("Face size", "px"),
    "extreme_pose": ("Extreme pose", _SHARE),
    "switches": ("Track switches", ""),
    "silence": ("Silence", _SHARE),
    "speech": ("Speech", _SHARE),
}
_FEATURES = {
    **{"duration": ("Duration", "s"), "tracks": ("Tracks", ""), "yaw": ("Head yaw", "°")},
    **{"pitch": ("Head pitch", "°"), "roll": ("Head roll", "°"), "eye_contact": ("Eye contact", _SHARE)},
    **{"distance": ("Distance", "m"), "qom": ("Quantity of motion", ""), "loudness": ("Loudness", "dBFS")},
    **{"brightness": ("Brightness", ""), "sharpness": ("Sharpness", ""), "age": ("Apparent age", "years")},
}


@dataclass(frozen=True)
class Histogram:
    title: str
    counts: list[int]
    edges: list[str]
    median: str


@dataclass(frozen=True)
class Shares:
    title: str
    shares: dict[str, float]
    count: int


def with_unit(value: float, unit: str) -> str:
    if unit == _SHARE:
        return f"{value:.0%}"
    number = f"{value:,.0f}" if 100 <= abs(value) < 1e12 else f"{value:.3g}"
    return number.replace("-", "\N{MINUS SIGN}", value < 0) + (unit if unit in ("", "°") else f" {unit}")


def feature_charts(columns: Columns) -> list[Histogram | Shares]:
    charts: list[Histogram | Shares] = [
        _histogram(title, values, unit)
        for name, (title, unit) in (QUALITY | _FEATURES).items()
        if len(values := columns[name][np.isfinite(columns[name])]) and (name != "switches" or values.any())
    ]
    if count := int(np.isfinite(columns[EMOTION_CLASSES[0]]).sum()):
        means = {name: float(np.nanmean(columns[name])) for name in EMOTION_CLASSES}
        charts.append(Shares("Emotion, mean probability", means, count))
    return charts


def label_charts(store: Store, corpus: str, paths: LocalPaths) -> list[Histogram | Shares]:
    """Of numbers, and of text with few values. Other text tends to name people."""
    chosen = store.query(
        f"""select name from label_values where name != 'subject' group by name
        having count(distinct text) <= least({_MOST_CLASSES}, count(*) / 2) order by name limit {MOST_LABELS}""",
        corpus=corpus,
    )
    if not chosen:
        return []
    rows = store.query(
        f"""select name, list(number) filter (isfinite(number)) as numbers, histogram(text) as classes
        from label_values where name in ({", ".join(map(literal, chosen["name"].to_pylist()))})
        group by name order by name""",
        corpus=corpus,
    )
    charts: list[Histogram | Shares] = []
    for name, numbers, classes in zip(*rows.columns, strict=True):
        title = paths.from_data(name.as_py())
        if numbers.is_valid:
            charts.append(_histogram(title, numbers.values.to_numpy(), ""))
        elif counts := classes.as_py():
            total, shares = sum(count for _, count in counts), dict[str, float]()
            for text, count in sorted(counts, key=lambda pair: -pair[1]):
                shown = paths.from_data(text)
                shares[shown] = shares.get(shown, 0) + count / total
            charts.append(Shares(title, shares, total))
    return charts


def _histogram(title: str, values: np.ndarray, unit: str) -> Histogram:
    low, high = (0.0, 1.0) if unit == _SHARE else (float(values.min()), float(values.max()))
    if unit != _SHARE and high - low < _BINS and (values == np.rint(values)).all():
        # A bar for each whole number, and both of its edges named by that number.
        counts = np.bincount((values - low).astype(int))
        edges = np.append(np.arange(len(counts)) + low, high)
    else:
        bins = min(_BINS, max(10, math.isqrt(4 * len(values))))
        edges = np.linspace(low, high, bins + 1)
        counts = np.bincount(np.searchsorted(edges[1:-1], values, "right"), minlength=bins)
    texts = [with_unit(edge, unit) for edge in edges.tolist()]
    return Histogram(title, counts.tolist(), texts, with_unit(float(np.median(values)), unit))
