import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import cv2
import pytest

from tests.featurestore.commands import FX_PROCESS, fx
from tests.scenes import scene, write_video

EXAMPLE = Path(__file__).parents[2] / "examples/fx-blinks"


def with_eyes_shut(pixels):
    pixels = pixels.copy()
    for x, y in (207, 106), (272, 109):
        cv2.ellipse(pixels, (x, y), (17, 9), 3, 0, 360, (215, 175, 150), -1, cv2.LINE_AA)
        cv2.ellipse(pixels, (x, y + 1), (14, 4), 3, 0, 180, (70, 45, 35), 2, cv2.LINE_AA)
    return pixels


def test_the_example_installs_extracts_and_is_queried(tmp_path):
    # pip builds in the source's folder.
    source, target = shutil.copytree(EXAMPLE, tmp_path / "source"), tmp_path / "packages"
    offline = ("--no-index", "--no-build-isolation", "--disable-pip-version-check")
    subprocess.run(
        [sys.executable, "-m", "pip", "install", "--quiet", *offline, "--target", target, source], check=True
    )
    face = scene((0, 240, 135, 138))
    frames = [face] * 24 + [with_eyes_shut(face)] * 4 + [face] * 6
    write_video(tmp_path / "clips/blink.mp4", frames)
    subprocess.run(
        [*FX_PROCESS, "extract", "clips", "--features", "blinks", "--set", "blinks.longest=0.3", "--workers", "1"],
        env=os.environ | {"PYTHONPATH": str(target)},
        check=True,
    )
    # This process does not have the package, and needs none to read its table.
    sql = "select frame, t, duration, is_main from blinks join faces using (corpus, item, frame, t, track)"
    rows = json.loads(fx("query", sql, "--format", "json").stdout)
    assert rows == [{"frame": 24, "t": 0.96, "duration": pytest.approx(0.16), "is_main": True}]
    assert "Until the eyes are open again" in fx("schema", "blinks").stdout
    fx("report", "clips", "-o", "out.html")
    assert "blinks (version 1; shut = 0.8, longest = 0.3)" in Path("out.html").read_text()
