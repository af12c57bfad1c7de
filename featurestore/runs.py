"""Rows of `runs`, with their JSON read."""

import json
from typing import Any

import pyarrow as pa

Run = dict[str, Any]
Terms = dict[tuple[str, str], dict[str, str]]
"""Each network's source, citation and licence, by its name and hash."""


def read_runs(rows: pa.Table) -> tuple[list[Run], Terms]:
    """The terms are taken out of `versions`, where they are stored."""
    runs = rows.to_pylist()
    terms: Terms = {}
    for run in runs:
        run |= {name: json.loads(run[name] or "{}") for name in ("settings", "models", "versions")}
        terms |= {(name, told["sha256"]): told for name, told in run["versions"].pop("model_terms", {}).items()}
    return runs, terms
