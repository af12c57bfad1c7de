"""A corpus of empty files, tables about it, and what the store then holds."""

from pathlib import Path

from fx.featurestore import Store


def touch(folder, *items):
    for item in items:
        Path(folder, item).parent.mkdir(parents=True, exist_ok=True)
        Path(folder, item).touch()


def study(*items):
    touch("media", *items)
    Store().add_corpus("c", "media")


def saved(text, name="table.csv"):
    Path(name).write_text(text, encoding="utf-8")
    return name


def stored(table="label_values", corpus="c"):
    """By name, then by item or rater; read without fx."""
    import pyarrow.parquet as pq

    values = {}
    for part in Path("fx-store", table, f"corpus={corpus}").glob("*.parquet"):
        for row in pq.ParquetFile(part).read().to_pylist():
            key, name, number, text = row.values()
            assert key not in values.setdefault(name, {})
            values[name][key] = text if number is None else number
    return values


def files_of_store():
    return {path: path.read_bytes() for path in Path("fx-store").rglob("*") if path.suffix in (".parquet", ".json")}
