"""How an export's rows were made, and under which terms the networks that made them may be used."""

import json
import logging
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from importlib.metadata import version

from fx.featurestore.catalog import Recipe
from fx.featurestore.exporting.local_paths import LocalPaths
from fx.featurestore.query import Session
from fx.featurestore.runs import Run, Terms, read_runs
from fx.featurestore.snapshot import Snapshot

TERMS = ("purpose", "source", "licence", "citation")
_UNRECORDED = dict.fromkeys(TERMS, "") | {"licence": "Not recorded. See `fx models list`."}


@dataclass(frozen=True)
class Provenance:
    recipes: dict[str, dict[str, Recipe]]
    """By corpus, then table."""
    runs: list[Run]
    models: list[dict[str, str]]
    """Each network's `name`, `sha256` and terms, and the `tables` that depend on it."""
    query: str | None

    def to_json(self) -> str:
        made = {"fx": version("fx"), "exported": f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ}"}
        asked = {} if self.query is None else {"query": self.query}
        record = {**made, **asked, "recipes": self.recipes, "models": self.models, "runs": self.runs}
        return json.dumps(record, indent=1, ensure_ascii=False, default=datetime.isoformat) + "\n"


def provenance(
    pinned: Snapshot, session: Session, tables: Iterable[str], paths: LocalPaths, query: str | None
) -> Provenance:
    """Of these stored tables. The session has `runs`."""
    recipes: dict[str, dict[str, Recipe]] = {}
    for table in tables:
        for corpus in pinned.files[table]:
            if (recipe := pinned.catalog.corpus(corpus).recipes.get(table)) is not None:
                recipes.setdefault(corpus, {})[table] = paths.from_json(recipe)
    with session.stream("from runs order by corpus, started, run") as reader:
        runs, terms = read_runs(reader.read_all())
    return Provenance(recipes, runs, _models(recipes, terms), query and paths.from_record(query))


def _models(recipes: dict[str, dict[str, Recipe]], terms: Terms) -> list[dict[str, str]]:
    users: dict[tuple[str, str], set[str]] = {}
    for tables in recipes.values():
        for table, recipe in tables.items():
            for model in _named_in(recipe):
                users.setdefault(model, set()).add(table)
    if unrecorded := sorted({name for name, _ in users.keys() - terms.keys()}):
        logging.getLogger("fx").warning(
            "The store has no record of the terms of %s. Send the output of `fx models list` with the export.",
            ", ".join(unrecorded),
        )
    return [
        {"name": name, "sha256": sha256, "tables": ", ".join(sorted(users[name, sha256]))}
        | {key: terms.get((name, sha256), _UNRECORDED).get(key, "") for key in TERMS}
        for name, sha256 in sorted(users)
    ]


def _named_in(recipe: Recipe) -> Iterator[tuple[str, str]]:
    yield from recipe.get("models", {}).items()
    for upstream in recipe.get("upstream", {}).values():
        yield from _named_in(upstream)
