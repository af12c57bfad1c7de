"""Write the page."""

import os
from collections import Counter
from dataclasses import dataclass
from datetime import UTC, datetime
from importlib.resources import files
from pathlib import Path
from typing import Any

import jinja2
import numpy as np
import pyarrow as pa

from fx.featurestore import AnyStore, open_store
from fx.featurestore.destinations import new_file
from fx.featurestore.exporting.local_paths import LocalPaths
from fx.pipeline.showing.quality.checks import Check, as_columns, weigh_items
from fx.pipeline.showing.quality.distributions import QUALITY, feature_charts, label_charts, with_unit
from fx.pipeline.showing.quality.measures import measure_items, missing_items
from fx.pipeline.showing.quality.methods import counted_kinds, describe_methods
from fx.pipeline.showing.subject import Media
from fx.schemas.exceptions import FxError, UsageError

_EXAMPLES, _CAUSES = 3, 10


@dataclass(frozen=True)
class QualityReport:
    path: Path
    items: pa.Table
    """Every item, worst first, with its measures, its `flaws` and their `severity`."""
    flagged: int
    methods: str


def quality_report(
    corpus: str,
    output: str | os.PathLike[str],
    *,
    store: AnyStore = None,
    worst: int = 100,
    thumbnails: bool = False,
) -> QualityReport:
    """Write one HTML page, which lists the `worst` items. Only with `thumbnails` are the media read."""
    path = Path(output)
    if path.suffix.lower() not in (".html", ".htm"):
        raise UsageError(f"A report is a web page, so {path} needs the ending .html.")
    if worst < 1:
        raise UsageError(f"--worst must be at least 1, not {worst}.")
    store = open_store(store)
    media = Media(store, corpus)
    missing = missing_items(store, corpus)
    items = measure_items(store, corpus, missing)
    if not items:
        raise FxError(f"Corpus {corpus} has nothing to report yet. Run `fx extract --corpus {corpus}`.")
    columns = as_columns(items)
    weights = weigh_items(columns, media.recipes)
    ranked = _ranked(items, weights)
    listed = ranked.slice(0, worst).to_pylist()
    pictures = {}
    if thumbnails:
        from fx.pipeline.showing.quality.thumbnails import make_thumbnails

        pictures = make_thumbnails(media, listed)
    paths = LocalPaths([media.folder, store.path, Path.home(), Path.cwd()])
    kinds = dict(Counter(filter(None, items["kind"].to_pylist())).most_common())
    methods = describe_methods(store, corpus, kinds, missing, paths)
    applicable = {"faces": kinds.keys() - {"audio"}, "audio": kinds.keys() - {"image"}}
    flagged = int(np.count_nonzero(sum(weights.values())))
    page = _template(paths).render(
        corpus=corpus,
        today=datetime.now(UTC).date(),
        contents=counted_kinds(kinds),
        total=items.num_rows,
        flagged=flagged,
        seconds=float(np.nansum(columns["duration"])),
        frames=int(np.nansum(columns["n_frames"])),
        checks=[_finding(check, weight, items) for check, weight in weights.items()],
        unmeasured=[name for name, fits in applicable.items() if fits and name not in media.recipes],
        causes=Counter(filter(None, items["cause"].to_pylist())).most_common(_CAUSES),
        listed=listed,
        pictures=pictures,
        measures={name: heading for name, heading in QUALITY.items() if np.isfinite(columns[name]).any()},
        charts=feature_charts(columns),
        labels=label_charts(store, corpus, paths),
        methods=methods,
    )
    with new_file(path, overwrite=True) as sink:
        sink.write(page.encode())
    return QualityReport(path, ranked, flagged, methods.paragraph)


def _ranked(items: pa.Table, weights: dict[Check, np.ndarray]) -> pa.Table:
    matrix = np.column_stack(list(weights.values()))
    has = matrix > 0
    names = pa.array([check.name for check in weights]).take(np.nonzero(has)[1])
    flaws = pa.ListArray.from_arrays(np.append(0, has.sum(axis=1).cumsum()).astype(np.int32), names)
    items = items.add_column(1, "flaws", flaws).add_column(2, "severity", pa.array(matrix.sum(axis=1)))
    return items.sort_by([("severity", "descending"), ("item", "ascending")])


def _finding(check: Check, weight: np.ndarray, items: pa.Table) -> dict[str, Any]:
    count = int(np.count_nonzero(weight))
    worst = np.argsort(-weight, kind="stable")[: min(count, _EXAMPLES)]
    return {**vars(check), "count": count, "worst": items["item"].take(worst).to_pylist()}


def _template(paths: LocalPaths) -> jinja2.Template:
    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters |= {"unit": with_unit, "without_paths": paths.from_record, "grouped": "{:,}".format}
    return environment.from_string(files(__package__).joinpath("page.html").read_text("utf-8"))
