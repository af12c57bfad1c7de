"""`fx completion`, and the names that Tab offers. They are attached by parameter, so no command has to know of them."""

import contextlib
import re
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING

import click
from click.shell_completion import CompletionItem, get_completion_class

from fx.cli.options import pass_store, store_option
from fx.cli.startup import ARROWS_EXTRAS, lean_process

if TYPE_CHECKING:
    from fx.featurestore import Store
    from fx.featurestore.catalog import Catalog

Names = Callable[["Store", click.Context], Iterable[str]]

_MOST_OFFERED = 500
# Click's script for bash puts a name on the command line unquoted.
_PLAIN = re.compile(r"[\w./+@%-]+")


@click.command()
@click.argument("shell", metavar="SHELL", type=click.Choice(("bash", "zsh", "fish")))
@store_option
def completion(shell: str) -> None:
    """Print the script that makes Tab complete commands, corpora, features, tables and models.

    SHELL is bash, zsh or fish. Add its line to the file beside it:

    \b
      eval "$(fx completion bash)"    ~/.bashrc
      eval "$(fx completion zsh)"     ~/.zshrc, after compinit
      fx completion fish | source     ~/.config/fish/config.fish
    """
    kind = get_completion_class(shell)
    assert kind is not None
    script = kind(click.get_current_context().find_root().command, {}, "fx", "_FX_COMPLETE").source()
    # Click's script for fish would cut a list of names at its first comma.
    click.echo(script.replace('string split ","', 'string split --max 1 ","'))


def _catalog(store: "Store") -> "Catalog":
    """Quicker than asking the store, which would also count rows."""
    from fx.featurestore.catalog import Catalog, load_catalog
    from fx.featurestore.layout import Layout

    return load_catalog(Layout(store.path).catalog) if store.exists() else Catalog()


def _corpora(store: "Store", context: click.Context) -> Iterable[str]:
    return _catalog(store).corpora


def _items(store: "Store", context: click.Context) -> Iterable[str]:
    return store.contents(context.params["corpus"], "items")


def _tables(store: "Store", context: click.Context) -> Iterable[str]:
    from fx.featurestore.codebook import queryable_names

    return queryable_names(_catalog(store))


def _features(store: "Store", context: click.Context) -> Iterable[str]:
    from fx.extractors.registry import extractors

    return extractors()


def _stored_features(store: "Store", context: click.Context) -> Iterable[str]:
    recipes = (corpus.recipes for corpus in _catalog(store).corpora.values())
    return {"summary", "labels", *(table for its in recipes for table, recipe in its.items() if "feature" in recipe)}


def _networks(store: "Store", context: click.Context) -> Iterable[str]:
    from fx.extractors.models.registry import known_models

    return known_models()


def _added_networks(store: "Store", context: click.Context) -> Iterable[str]:
    from fx.extractors.models.added import added_models

    return added_models()


def _trained_models(store: "Store", context: click.Context) -> Iterable[str]:
    from fx.featurestore.trained import model_names

    return model_names(store.path)


def _learners(store: "Store", context: click.Context) -> Iterable[str]:
    from fx.analysis.learning.settings import SETTINGS

    return [*SETTINGS, "fusion"]


_FROM_THE_STORE = (_corpora, _items, _tables, _stored_features, _trained_models)
_BY_PARAMETER: dict[str, Names] = {
    **dict.fromkeys(("corpus", "corpus move name", "corpus remove name"), _corpora),
    **dict.fromkeys(("table", "tables"), _tables),
    **dict.fromkeys(("predict name", "analyze scores models"), _trained_models),
    **dict.fromkeys(("models pull names", "models train start"), _networks),
    "item": _items,
    "features": _stored_features,
    "extract features": _features,
    "models remove name": _added_networks,
    "model": _learners,
}
"""A parameter's name, alone or after its command's."""


class _Name(click.types.StringParamType):
    """Text that Tab completes, also after a comma."""

    def __init__(self, names: Names) -> None:
        self._names = names

    def shell_complete(self, context: click.Context, parameter: click.Parameter, typed: str) -> list[CompletionItem]:
        *before, begun = typed.split(",")
        names: Iterable[str] = ()
        unneeded = (*ARROWS_EXTRAS, "numpy") if self._names in _FROM_THE_STORE else ()
        # Tab is no time for a message about a missing store or a broken plug-in.
        with contextlib.suppress(Exception), lean_process(*unneeded), context.scope(cleanup=False):
            names = pass_store(self._names)(context)
        found = sorted(
            name for name in names if name.startswith(begun) and name not in before and _PLAIN.fullmatch(name)
        )
        # Of too many, the last stays, or the shell would fill in what only the first ones have in common.
        return [CompletionItem(",".join([*before, name])) for name in found[:-1][:_MOST_OFFERED] + found[-1:]]


def add_completers(group: click.Group, prefix: str = "") -> None:
    for name, command in group.commands.items():
        if isinstance(command, click.Group):
            add_completers(command, f"{prefix}{name} ")
        for parameter in command.params:
            names = _BY_PARAMETER.get(f"{prefix}{name} {parameter.name}") or _BY_PARAMETER.get(parameter.name or "")
            if names and parameter.type is click.STRING:
                parameter.type = _Name(names)
