"""Write the references from the commands' and tables' own declarations: `python docs/generate.py`."""

import inspect
import re
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import click

from fx.cli.main import main
from fx.extractors.media.rgbd_settings import RGBD, RgbdSettings
from fx.extractors.registry import BUILT_IN
from fx.extractors.settings import describe_settings
from fx.featurestore.catalog import Catalog
from fx.featurestore.codebook import codebook, table_names, table_schema
from fx.featurestore.views import view_names, view_schema
from fx.schemas import TABLES

FOLDER = Path(__file__).parent / "reference"
_NOTE = "`python docs/generate.py` writes this page from the code."
_EVERYWHERE = ("store", "help")


def pages() -> dict[str, str]:
    """By file name. They cover what fx ships, whatever plug-ins and models are installed."""
    return {name: "\n\n".join(parts) + "\n" for name, parts in (("cli.md", _cli()), ("tables.md", _tables()))}


def _cli() -> Iterator[str]:
    root = click.Context(main, info_name="fx")
    commands = list(_commands(root))
    yield "# Commands"
    yield f"Every command takes `--store DIR` (default: `$FX_STORE`, or `./fx-store`) and `--help`.\n{_NOTE}"
    yield _table(
        ("command", "purpose"),
        [(_link(one.command_path), one.command.get_short_help_str(200)) for one in commands],
    )
    for context in commands:
        command = context.command
        yield f"## {context.command_path}"
        yield f"```\n{context.command_path} {' '.join(command.collect_usage_pieces(context))}\n```"
        for paragraph in inspect.cleandoc(command.help or "").split("\n\n"):
            example = paragraph.removeprefix("\b\n")
            yield _escaped(paragraph) if example == paragraph else f"```\n{textwrap.dedent(example)}\n```"
        options = [one for one in command.params if isinstance(one, click.Option) and one.name not in _EVERYWHERE]
        if records := list(filter(None, (option.get_help_record(context) for option in options))):
            yield _table(("option", "meaning"), [(f"`{names}`", meaning) for names, meaning in records])
        if context.command_path == "fx extract":
            yield from _features()


def _commands(context: click.Context) -> Iterator[click.Context]:
    if not isinstance(group := context.command, click.Group):
        yield context
        return
    for name in group.list_commands(context):
        if (command := group.get_command(context, name)) and not command.hidden:
            yield from _commands(click.Context(command, context, name))


def _features() -> Iterator[str]:
    yield _table(
        ("feature", "by default", "tables", "content"),
        [
            (
                f"`{kind.name}`",
                "yes" * kind.is_default,
                ", ".join(_link(table.name, "tables.md") for table in kind.tables),
                kind.summary,
            )
            for kind in BUILT_IN
        ],
    )
    groups = [*((kind.name, kind.Settings) for kind in BUILT_IN), (RGBD, RgbdSettings)]
    settings = [(f"`{name}`", meaning) for group in groups for name, meaning in describe_settings(*group)]
    yield _table(("setting, with its default", "meaning"), settings)


def _tables() -> Iterator[str]:
    catalog = Catalog()
    schemas = {name: table_schema(catalog, name) for name in table_names(catalog)}
    schemas |= {name: view_schema(name, catalog, None) for name in view_names(catalog)}
    rows = {name: (schema.metadata or {}).get(b"row", b"item").decode() for name, schema in schemas.items()}
    yield "# Tables"
    yield f"What could not be measured is NULL. `fx schema` prints the same for a store.\n{_NOTE}"
    yield _table(
        ("table", "a row per"), [(_link(name) + " (a view)" * (name not in TABLES), rows[name]) for name in rows]
    )
    for name, schema in schemas.items():
        yield f"## {name}"
        yield f"A row per {rows[name]}."
        titles = ("column", "type", "unit", "range", "meaning")
        entries = [entry | {"column": f"`{entry['column']}`"} for entry in codebook({name: schema}).to_pylist()]
        yield _table(titles, [[entry[title] or "" for title in titles] for entry in entries])


def _link(heading: str, page: str = "") -> str:
    return f"[`{heading}`]({page}#{heading.replace(' ', '-')})"


def _table(titles: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    cells = [[" ".join(_escaped(cell).split()).replace("|", "\\|") for cell in row] for row in (titles, *rows)]
    lines = [f"| {' | '.join(row)} |" for row in cells]
    return "\n".join([lines[0], "|---" * len(titles) + "|", *lines[1:]])


def _escaped(text: str) -> str:
    """Outside backticks, Markdown would take these for markup."""
    return re.sub(r"(`[^`]*`)|([*<$])", lambda found: found[1] or f"\\{found[2]}", text)


if __name__ == "__main__":
    for file, content in pages().items():
        (FOLDER / file).write_text(content, "utf-8")
