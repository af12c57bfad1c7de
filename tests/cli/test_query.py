import io
import json
import os
import subprocess
from pathlib import Path

import pandas as pd
import pytest

from fx.cli.output import FORMATS
from fx.featurestore import Store
from fx.featurestore.formats import Format
from fx.schemas import ITEMS
from tests.featurestore.commands import FX_PROCESS, fx
from tests.featurestore.sample import fill, new_store, put_rows

SQL = "select item, speed from speeds order by all"
TRUTH = {"item": ["--a.mp4", "--a.mp4"], "speed": [0.0, 0.25]}
READERS = {"csv": pd.read_csv, "json": pd.read_json, "parquet": pd.read_parquet}


@pytest.fixture(autouse=True)
def store(own_folder):
    fill(new_store("fx-store", "clips"), "--a.mp4")


def test_every_format_is_offered():
    assert tuple(Format) == FORMATS


def test_the_default_is_a_table():
    assert fx("query", SQL).stdout == "item     speed\n-------  -----\n--a.mp4    0.0\n--a.mp4   0.25\n"


@pytest.mark.parametrize("format", READERS)
def test_stdout_and_files_hold_the_same_rows(format):
    read = READERS[format]
    assert read(io.BytesIO(fx("query", SQL, "--format", format).stdout_bytes)).to_dict("list") == TRUTH
    assert fx("query", SQL, "-o", f"out.{format}").output == ""
    assert read(f"out.{format}").to_dict("list") == TRUTH


def test_a_corpus_can_be_chosen():
    fill(new_store("fx-store", "other"), "b", corpus="other")
    assert fx("query", "select distinct item from speeds", "--corpus", "other").stdout == "item\n----\nb\n"
    assert fx("query", SQL, "--corpus", "nope").exit_code == 1


def test_sql_can_come_from_stdin():
    assert json.loads(fx("query", "-", "--format", "json", input="-- note\nselect 1 as a").stdout) == [{"a": 1}]


def test_sql_can_open_with_a_comment():
    assert fx("query", "-- only one=1\nselect 1 as a").stdout == "a\n-\n1\n"
    assert fx("query", SQL, "--fromat", "csv").exit_code == 2


@pytest.mark.parametrize(
    ("sql", "shown"),
    [
        ("select *, timestamp '2030-01-01', {'a': [1.5]}, uuid(), 'x'::blob from points", "2030-01-01T00:00:00"),
        ("show tables", "summary"),
        ("select speeds_speed_mean from summary", "0.125"),
    ],
)
def test_a_process_of_its_own_does_without_the_libraries_that_it_hides(sql, shown):
    put_rows(Store(), ITEMS, [{"item": "--a.mp4"}])
    result = subprocess.run([*FX_PROCESS, "query", sql], capture_output=True, text=True)
    assert (result.stderr, shown in result.stdout) == ("", True)


def test_an_unknown_suffix_needs_a_format():
    assert fx("query", SQL, "-o", "out.dat").exit_code == 2
    assert fx("query", SQL, "-o", "out.dat", "--format", "csv").exit_code == 0
    assert pd.read_csv("out.dat").to_dict("list") == TRUTH


def test_a_file_is_replaced_only_by_a_whole_result():
    Path("out.csv").write_text("earlier")
    result = fx("query", "select if(i < 900000, i, error('late')) from range(999999) t(i)", "-o", "out.csv")
    assert (result.exit_code, Path("out.csv").read_text()) == (1, "earlier")
    fx("query", SQL, "-o", "out.csv")
    assert pd.read_csv("out.csv").to_dict("list") == TRUTH


def test_output_cannot_land_in_the_store():
    result = fx("query", SQL, "-o", "fx-store/speeds/corpus=clips/out.parquet")
    assert (result.exit_code, "inside the store" in result.stderr) == (1, True)


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_pipe_is_written_to_and_not_replaced():
    os.mkfifo("pipe")
    with os.fdopen(os.open("pipe", os.O_RDONLY | os.O_NONBLOCK), "rb") as pipe:
        fx("query", "select 1 as a", "-o", "pipe", "--format", "csv")
        assert pipe.read() == b'"a"\n1\n'
