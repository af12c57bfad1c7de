import json

from fx.featurestore.views import VIEWS
from fx.schemas import TABLES
from tests.featurestore.commands import fx


def test_the_codebook_needs_no_store(tmp_path):
    rows = json.loads(fx("schema", "--format", "json").stdout)
    assert {row["table"] for row in rows} == {*TABLES, *VIEWS}
    assert list(tmp_path.iterdir()) == []


def test_one_table():
    lines = fx("schema", "faces").stdout.splitlines()[2:]
    assert [line.split()[1] for line in lines] == ["corpus", *TABLES["faces"].arrow.names]
    assert fx("schema", "face").exit_code == 2
