import re
import subprocess
import sys
from pathlib import Path

import pytest

from fx.extractors.registry import BUILT_IN
from fx.extractors.settings import describe_settings
from fx.pipeline import extract
from fx.schemas import TABLES
from tests.featurestore.commands import fx

ROOT = Path(__file__).parents[2]


def test_the_summary_counts_everything_and_failures_exit_with_3(store, clips):
    (clips / "bad.mp4").write_text("junk")
    (clips / "notes.docx").touch()
    (clips / "walk.mp4").rename(clips / "run.mp4")
    result = fx("extract", "--corpus", "clips")
    assert result.exit_code == 3
    for part in "1 done, 3 skipped as up to date, 1 failed", "'bad.mp4': not a video", "1 .docx", "vanished: 1":
        assert part in result.stdout
    assert re.search(r"2/2 items, [\d,]+ frames/s, 0:00:00 left", result.stderr)


@pytest.mark.parametrize(
    ("words", "code", "message"),
    [
        ([], 2, "Name a folder"),
        (["nowhere"], 2, "no file or folder"),
        (["clips", "--set", "faces.main"], 2, "NAME.KEY=VALUE"),
        (["clips", "--set", "faces.main=left"], 1, "--replace"),
        (["--corpus", "clisp"], 1, "clips"),
    ],
)
def test_mistakes_get_a_message_and_an_exit_code(store, words, code, message):
    result = fx("extract", *words)
    assert result.exit_code == code
    assert message in result.stderr


def test_progress_rises_to_the_whole(clips):
    seen = []
    extract(clips, features="faces", progress=seen.append)
    assert [step.share for step in seen] == sorted(step.share for step in seen)
    assert (seen[-1].items, seen[-1].total_items, seen[-1].frames, seen[-1].seconds_left) == (4, 4, 30, 0)


@pytest.mark.parametrize("kind", BUILT_IN, ids=lambda kind: kind.name)
def test_every_feature_and_setting_is_in_the_help_the_codebook_and_the_docs(kind):
    help_text = fx("extract", "--help").stdout
    manual = "".join(page.read_text() for page in (ROOT / "docs").glob("*.md"))
    assert all(TABLES[table.name] is table for table in kind.tables)
    for name in kind.name, *(setting.partition("=")[0] for setting, _ in describe_settings(kind.name, kind.Settings)):
        assert name in help_text
        assert f"`{name}" in manual


def test_the_example_corpus_gives_the_example_result(tmp_path):
    subprocess.run([sys.executable, ROOT / "examples/make_corpus.py", "sample"], check=True)
    assert fx("extract", "sample", "--features", "motion").exit_code == 0
    result = fx("query", (ROOT / "examples/overview.sql").read_text(), "--format", "csv").stdout
    assert re.search(r'swaying.mp4"?,100,100,\d', result)
    assert re.search(r'coffee.jpg"?,1,0,,', result)
