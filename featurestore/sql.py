"""Users' text as pieces of SQL that stay text."""


def quoted(identifier: str) -> str:
    return '"' + identifier.replace('"', '""') + '"'


def literal(text: str) -> str:
    # The parser would take a NUL for the statement's end.
    return "'" + text.replace("'", "''").replace("\0", "' || chr(0) || '") + "'"
