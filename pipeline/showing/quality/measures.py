"""One row for each item: what tells of its quality, and the means whose distributions are shown."""

from collections.abc import Mapping

import pyarrow as pa

from fx.featurestore import Store
from fx.featurestore.main_person import main_person_rows
from fx.schemas import TABLES
from fx.schemas.predictions import EMOTION_CLASSES

EXTREME_YAW, EXTREME_PITCH = 45, 30
SILENCE_DB = -60

_EXTREME = f"coalesce(abs(yaw) > {EXTREME_YAW} or abs(pitch) > {EXTREME_PITCH}, true)"
MEASURES = {
    "frames": {"frames_seen": "count(*)", "several_faces": "avg((n_faces > 1)::int)"},
    "faces": {
        "main_frames": "count(*)",
        "face_size": "avg(w)",
        "extreme_pose": f"avg({_EXTREME}::int)",
        "yaw": "avg(yaw)",
        "pitch": "avg(pitch)",
        "roll": "avg(roll)",
    },
    "emotions": {name: f"avg({name})" for name in EMOTION_CLASSES},
    "attributes": {"age": "avg(age)"},
    "gaze": {"eye_contact": "avg(eye_contact::int)"},
    "motion": {"silhouette": "avg((area is not null)::int)", "qom": "avg(qom)"},
    "distance": {"distance": "avg(distance_m)"},
    "audio": {
        "silence": f"avg(coalesce(loudness < {SILENCE_DB}, true)::int)",
        "speech": "avg((speech > 0.5)::int)",
        "loudness": "avg(loudness)",
    },
    "aesthetics": {"brightness": "avg(value_mean)", "sharpness": "avg(sharpness_mean)"},
}
"""By table. Those about faces are of the main person's."""

# Each frame's tracks are a set of bits. A switch loses one and gains another, however long no face showed between.
_SWITCHES = """
    with crowds as (
        select item, row_number() over ()::int as id, count(distinct track) as tracks from faces group by item
    ), sets as (
        select id, frame, bit_or(1::ubigint << (track % 63)::ubigint) as now
        from faces join (from crowds where tracks > 1) using (item) group by id, frame
    ), steps as (
        select id, now, lag(now) over (partition by id order by frame) as before from sets
    )
    select item, tracks, coalesce(switches, 0) as switches from crowds left join (
        select id, count(*) as switches from steps where now & ~before > 0 and before & ~now > 0 group by id
    ) using (id)"""


def missing_items(store: Store, corpus: str) -> dict[str, set[str]]:
    """By feature: the items that were read, and that an unfinished run has left without it."""
    extracted = store.contents(corpus, "items").keys()
    # An item's tables are committed together, so one table speaks for its feature.
    tables = {recipe["feature"]: table for table, recipe in store.recipes(corpus).items() if "feature" in recipe}
    return {feature: extracted - store.contents(corpus, table).keys() for feature, table in tables.items()}


def measure_items(store: Store, corpus: str, missing: Mapping[str, set[str]]) -> pa.Table:
    """Also the items that failed. `lacks` names a feature that the item does not have yet."""
    parts = [
        f"select item, {', '.join(f'{sql} as {name}' for name, sql in columns.items())} "
        f"from ({main_person_rows(table, TABLES[table].arrow)}) group by item"
        for table, columns in MEASURES.items()
    ]
    joins = " ".join(f"left join ({part}) using (item)" for part in (_SWITCHES, *parts))
    rows = store.query(
        f"""select * exclude (main_frames), coalesce(main_frames, 0) / frames_seen as coverage
        from (select item, kind, duration, n_frames, complete, hash from items)
        full join (select item, cause from errors) using (item) {joins} order by item""",
        corpus=corpus,
    )
    lacks = {item: feature for feature, items in reversed(list(missing.items())) for item in items}
    return rows.append_column("lacks", pa.array(map(lacks.get, rows["item"].to_pylist()), pa.string()))
