"""A model is applied only to features that were made as its own were."""

from collections.abc import Iterable, Mapping

from fx.featurestore import Store
from fx.featurestore.catalog import Recipe
from fx.featurestore.recipes import differences_between
from fx.schemas.exceptions import FxError


def setup_of(store: Store, corpus: str, tables: Iterable[str]) -> dict[str, Recipe]:
    """The recipes of those tables that an extractor made."""
    recipes = store.recipes(corpus)
    return {table: recipes[table] for table in sorted(tables) if "feature" in recipes.get(table, {})}


def check_same_setup(expected: Mapping[str, Recipe], owner: str, found: Mapping[str, Recipe], corpus: str) -> None:
    """`owner` names where `expected` is from; `found` is the corpus's."""
    if absent := sorted({recipe["feature"] for table, recipe in expected.items() if table not in found}):
        raise FxError(
            f"Corpus {corpus!r} lacks {', '.join(absent)}, which {owner} has.\n"
            f"Run `fx extract --corpus {corpus} --features {','.join(absent)}`."
        )
    for table, recipe in expected.items():
        if difference := next(differences_between(recipe, found[table]), None):
            raise FxError(
                f"The {table} of corpus {corpus!r} were made in another way than those of {owner}: {difference}.\n"
                f"Extract corpus {corpus!r} with the same settings and --replace."
            )
