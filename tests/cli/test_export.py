from pathlib import Path

import pandas as pd

from tests.featurestore.commands import fx
from tests.featurestore.sample import fill, new_store


def test_the_options_choose_what_is_exported():
    store = new_store("fx-store", "clips", "other")
    fill(store, "a")
    fill(store, "b", corpus="other")
    assert fx("export", "out", "--corpus", "other", "--tables", "points, speeds").exit_code == 0
    assert sorted(path.as_posix() for path in Path("out").glob("*/*")) == [
        "out/points/corpus=other",
        "out/speeds/corpus=other",
    ]
    assert fx("export", "out").exit_code == 1
    assert fx("export", "out.csv", "--tables", "points,speeds").exit_code == 2
    assert fx("export", "out.csv", "--query", "select distinct item from speeds order by item").exit_code == 0
    assert pd.read_csv("out.csv")["item"].tolist() == ["a", "b"]
