"""Reads a user's SQL before DuckDB runs it: whether it only reads, and which tables it may need."""

import re
from collections.abc import Callable
from itertools import dropwhile, pairwise

import duckdb

from fx.schemas.exceptions import FxError

# DuckDB plans a PIVOT as several statements, and calls that MULTI.
_READING_TYPES = frozenset({"SELECT", "EXPLAIN", "MULTI"})
_READING_OPENERS = frozenset(
    {"select", "from", "with", "values", "table", "pivot", "unpivot", "describe", "desc", "show", "summarize", "("}
)
# `query` runs SQL from a string, which these checks cannot see into.
_WRITING_FUNCTIONS = re.compile(
    r"query|enable_(logging|profiling)|json_execute_serialized_sql|\w+_external_resource\w*"
)
_LISTS_TABLES = re.compile(r"show|tables|information_schema|query_table|(duckdb|pg|sqlite|pragma)_\w+")
_TOKEN = re.compile(rb'"?\w+|.', re.DOTALL)


def check_only_reads(connection: duckdb.DuckDBPyConnection, sql: str) -> None:
    tokens = _tokens(sql)
    statements = connection.extract_statements(sql)
    if len(statements) != 1:
        raise FxError(f"Give one SQL statement; this is {len(statements)}.")
    opener = next(dropwhile(lambda token: token in ("explain", "analyze", ";"), tokens), "")
    if statements[0].type.name not in _READING_TYPES or opener not in _READING_OPENERS:
        raise FxError("A query can only read: use SELECT, DESCRIBE or the like. To save a result, add -o FILE.")
    # A statement that DuckDB calls a SELECT still writes files, if it has COPY in its WITH clause.
    if "copy" in tokens:
        raise FxError('A query can only read, so COPY is refused. For a column of that name, write "copy".')
    for name, following in pairwise(token.lstrip('"') for token in tokens):
        if following == "(" and _WRITING_FUNCTIONS.fullmatch(name):
            raise FxError(f"A query can only read, so it cannot call {name}(), which can write files.")


def may_need(sql: str) -> Callable[[str], bool]:
    """A test of tables' names that errs towards yes. Opening only those keeps a query quick in a large store."""
    words = set(re.findall(r"\w+", sql.lower()))
    if any(map(_LISTS_TABLES.fullmatch, words)):
        return lambda table: True
    return words.__contains__


def _tokens(sql: str) -> list[str]:
    """How each token starts, in lower case. Comments and what is inside strings are left out."""
    text = sql.encode()  # DuckDB counts bytes.
    starts = (_TOKEN.match(text, offset) for offset, kind in duckdb.tokenize(sql) if kind != duckdb.token_type.comment)
    return [start[0].decode(errors="replace").lower() for start in starts if start]
