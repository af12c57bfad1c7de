import shutil
from pathlib import Path

import numpy as np
import parselmouth
import pytest

from fx.featurestore import Store
from fx.pipeline import extract
from fx.pipeline.events import import_events
from fx.schemas.exceptions import FxError, UsageError
from tests.featurestore.commands import fx
from tests.pipeline.conftest import column
from tests.scenes import write_image

EXPECTED = [("day 1/p1", 1.5, 2.0, "robot", "wave"), ("day 1/p1", 4.5, 5.25, "robot", "ask, twice")]
ELAN = """<?xml version="1.0" encoding="UTF-8"?>
<ANNOTATION_DOCUMENT><TIME_ORDER>
<TIME_SLOT TIME_SLOT_ID="a" TIME_VALUE="1500"/><TIME_SLOT TIME_SLOT_ID="b" TIME_VALUE="2000"/>
<TIME_SLOT TIME_SLOT_ID="c" TIME_VALUE="4500"/><TIME_SLOT TIME_SLOT_ID="d" TIME_VALUE="5250"/>
<TIME_SLOT TIME_SLOT_ID="loose"/></TIME_ORDER>
<TIER TIER_ID="notes">
<ANNOTATION><ALIGNABLE_ANNOTATION ANNOTATION_ID="1" TIME_SLOT_REF1="c" TIME_SLOT_REF2="d"/></ANNOTATION>
<ANNOTATION><ALIGNABLE_ANNOTATION ANNOTATION_ID="2" TIME_SLOT_REF1="d" TIME_SLOT_REF2="loose"/></ANNOTATION></TIER>
<TIER TIER_ID="robot">
<ANNOTATION><ALIGNABLE_ANNOTATION ANNOTATION_ID="3" TIME_SLOT_REF1="a" TIME_SLOT_REF2="b">
<ANNOTATION_VALUE>wave</ANNOTATION_VALUE></ALIGNABLE_ANNOTATION></ANNOTATION>
<ANNOTATION><REF_ANNOTATION ANNOTATION_ID="4" ANNOTATION_REF="1">
<ANNOTATION_VALUE>ask, twice</ANNOTATION_VALUE></REF_ANNOTATION></ANNOTATION></TIER></ANNOTATION_DOCUMENT>"""


@pytest.fixture(scope="module")
def extracted(tmp_path_factory):
    """Two recordings of 6 s, in which a figure steps aside at 1 s and at 4 s."""
    root = tmp_path_factory.mktemp("events")
    for name in "day 1/p1", "day 1/002":
        for index in range(60):
            left = 20 + 4 * sum(np.clip(index - start, 0, 3) for start in (8, 38))
            mask = np.zeros((60, 80), np.uint8)
            mask[10:, left : left + 20] = 255
            write_image(root / f"lab/{name}/mask/{index}.png", mask)
            write_image(root / f"lab/{name}/depth/{index}.png", np.full((60, 80), 2000, np.uint16))
    extract(root / "lab", store=root / "store", features="motion,distance", settings={"rgbd.fps": 10})
    return root


@pytest.fixture
def store(extracted, tmp_path):
    return Store(shutil.copytree(extracted / "store", tmp_path / "fx-store"))


def saved(name, text):
    Path(name).write_text(text, encoding="utf-8")
    return name


def events(store):
    return [tuple(row.values()) for row in store.query("select * exclude corpus from events order by all").to_pylist()]


@pytest.mark.parametrize(
    ("name", "text", "options"),
    [
        ("log.csv", 'item,t,t_end,actor,action\np1,1.5,2,robot,wave\nday 1\\p1,4.5,5.25,robot,"ask, twice"', {}),
        (
            "P1.csv",
            "Session 1\n\nOnset (ms);Duration (ms);Actor;Event\n1500;500;robot;wave\n\n4500;750;robot;ask, twice",
            {},
        ),
        (
            "x.csv",
            "start;end;actor;label\n11,5;12;robot;wave\n14,5;15,25;robot;ask, twice",
            {"item": "p1", "offset": 10},
        ),
        ("p1.tsv", "time\tstop\ttier\taction\n0:01.5\t0:02\trobot\twave\n00:00:04,500\t0:05.25\trobot\task, twice", {}),
        ("p1.csv", "t;end;actor;action\n1500000;2000000;robot;wave\n4500000;5250000;robot;ask, twice", {"unit": "us"}),
        ("p1.eaf", ELAN, {"tiers": ["Robot"]}),
    ],
)
def test_every_form_gives_the_same_events(store, name, text, options):
    report = import_events("lab", [saved(name, text)], **options)
    assert (report.events, report.items, events(store)) == (2, 1, EXPECTED)


@pytest.mark.parametrize("form", ["TEXT", "SHORT_TEXT"])
def test_textgrids_as_praat_saves_them(store, form):
    grid = parselmouth.TextGrid(0, 6, ["robot", "bell"], ["bell"])
    for time in 1.5, 2, 4.5, 5.25:
        parselmouth.praat.call(grid, "Insert boundary", 1, time)
    for interval, text in (2, "wave"), (4, "ask, twice"):
        parselmouth.praat.call(grid, "Set interval text", 1, interval, text)
    parselmouth.praat.call(grid, "Insert point", 2, 5.5, "sonné ✓")
    grid.save("p1.TextGrid", form)
    import_events("lab", ["p1.TextGrid"])
    assert events(store) == [*EXPECTED, ("day 1/p1", 5.5, None, "bell", "sonné ✓")]


def test_the_command_applies_each_items_offset_and_updates_interaction(store):
    log = "video,timestamp,action\n" + "".join(
        f"{item},2026-03-01T10:{time},{action}\n"
        for item, time, action in [
            ("p1", "00:01.5", "wave"),
            ("p1", "00:04.5", "wave"),
            ("p1", "59:00", "reboot"),
            ("002", "30:00.5", "wave"),
            ("002", "30:03.5", "wave"),
            ("p9", "40:00", "wave"),
        ]
    )
    offsets = "item,offset\np1,2026-03-01 10:00:00\n002,2026-03-01 10:30:00"
    result = fx(
        "events", "import", "lab", saved("log.csv", log), "--offsets", saved("o.csv", offsets), "--actions", "WAVE"
    )
    assert "4 events of 2 items" in result.stdout
    assert "'p9'" in result.stdout
    assert column(store, "select h_dom from interaction order by item") == [[1, 0, 0], [0, 0, 1]]
    assert column(store, "select h_sync[4] + std_d from interaction") == [1, 1]


@pytest.mark.parametrize(
    ("name", "text", "options", "message"),
    [
        ("p1.csv", "t\n1\n1500", {}, "row 3: 1500 s is outside day 1/p1"),
        ("p1.csv", "t\n1", {"offset": 2}, "-1 s is outside"),
        ("p1.csv", "t,end\n2,1", {}, "ends before"),
        ("p1.csv", "t,action\n,wave", {}, "no time"),
        ("p1.csv", "when,what\n1,wave", {}, "no column of times"),
        ("p1.csv", "t\nsoon", {}, "not a number"),
        ("p1.csv", "t_ms\n1", {"unit": "s"}, "not in s"),
        ("p1.csv", "t,action\n1,wave", {"actions": ["nod"]}, "They have: wave"),
        ("p1.csv", "t\n1", {"offsets": {"002": 0}}, "none for day 1/p1"),
        ("log.csv", "t\n1", {}, "--item"),
        ("p1.eaf", ELAN, {}, "annotation 2: the event has no time"),
        ("p1.eaf", "<a>", {}, "ELAN"),
        ("p1.TextGrid", "hello", {}, "TextGrid"),
    ],
)
def test_a_bad_file_is_refused_whole(store, name, text, options, message):
    with pytest.raises(UsageError, match=message):
        import_events("lab", [saved(name, text)], **options)
    assert events(store) == []


def test_events_are_lost_only_on_request(store):
    robot, child, other = (
        saved(f"{n}.csv", f"item,t,actor\np1,{n},{actor}") for n, actor in enumerate(["robot", "child", "robot"])
    )
    for file in robot, child, robot:
        import_events("lab", [file])
    with pytest.raises(FxError, match="--replace"):
        import_events("lab", [other])
    assert column(store, "select t from events order by t") == [0, 1]
    import_events("lab", [other], replace=True)
    store.prune("lab", ["day 1/p1"])
    assert column(store, "select t from events order by t") == [1, 2]
    assert column(store, "select item from interaction") == ["day 1/002"]
