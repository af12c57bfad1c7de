import json
import os
import subprocess
from pathlib import Path

import pytest

from tests.featurestore.commands import FX_PROCESS, fx
from tests.featurestore.sample import fill, new_store


def listed():
    return json.loads(fx("corpus", "list", "--format", "json").stdout)


def test_add_move_and_remove(tmp_path):
    Path("clips").mkdir()
    assert fx("corpus", "add", "study", "clips").exit_code == 0
    assert listed() == [{"name": "study", "folder": str(tmp_path / "clips"), "items": 0}]
    Path("clips").rename("moved")
    assert fx("corpus", "move", "study", "clips").exit_code == 1
    assert fx("corpus", "move", "study", "moved").exit_code == 0
    assert listed()[0]["folder"] == str(tmp_path / "moved")
    assert fx("corpus", "remove", "study").exit_code == 0
    assert listed() == []
    assert Path("moved").is_dir()


@pytest.mark.skipif(not hasattr(os, "openpty"), reason="needs a terminal")
@pytest.mark.parametrize(
    ("options", "answer", "kept"), [([], "\n", True), ([], "y\n", False), (["--yes"], "n\n", False)]
)
def test_a_terminal_is_asked_before_rows_are_deleted(options, answer, kept):
    fill(new_store("fx-store", "clips"), "a")
    keyboard, terminal = os.openpty()
    os.write(keyboard, answer.encode())
    result = subprocess.run([*FX_PROCESS, "corpus", "remove", "clips", *options], stdin=terminal, capture_output=True)
    os.close(keyboard)
    os.close(terminal)
    assert result.returncode == int(kept)
    assert Path("fx-store/speeds").exists() == kept
