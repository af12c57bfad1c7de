import duckdb
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from fx.featurestore import Store
from fx.featurestore.summary.part_rows import PartRows
from fx.schemas import ATTRIBUTES, AUDIO, EMOTIONS, FACES, FRAMES, GAZE, ITEMS, MOTION
from fx.schemas.predictions import EMOTION_CLASSES
from fx.schemas.table import ITEM, PER_FACE, Table, column
from tests.featurestore.sample import new_store, put_rows

LOOKS = Table(
    "looks",
    "face",
    (
        *PER_FACE,
        column("looks", pa.float32(), "Rated.", range="1 to 7"),
        column("kind", pa.string(), "A class.", range="b\"', a"),
        column('it\'s "n"', pa.int32(), "Counted."),
    ),
)
LENGTHS = {"long": 301, "even": 40, "short": 3, "still": 1, "nobody": 6}


def simulate(store, corpus, seed):
    """Two people, of whom track 1 is the main one, with gaps and NULLs."""
    random = np.random.default_rng(seed)

    def value(low=0, high=1):
        return None if random.random() < 0.1 else random.uniform(low, high)

    frames = [{"item": item, "frame": frame, "t": frame / 10} for item, n in LENGTHS.items() for frame in range(n)]
    seen = [row for row in frames if row["item"] != "nobody" and (row["frame"] == 0 or random.random() < 0.8)]
    faces = [{**row, "track": track} for row in seen for track in (0, 1)]
    makers = {
        FACES: lambda row: {"yaw": value(-90, 90), "pitch": value(-9, 9), "is_main": row["track"] == 1},
        EMOTIONS: lambda row: {"happiness": value(), "emotion": random.choice(EMOTION_CLASSES)},
        ATTRIBUTES: lambda row: {"age": value(20, 60), "p_female": value()},
        GAZE: lambda row: {"eye_contact": random.choice([True, False, None])},
        LOOKS: lambda row: {"looks": value(0, 8), "kind": random.choice(["a", "b\"'"]), 'it\'s "n"': row["frame"]},
    }
    for table, make in makers.items():
        put_rows(store, table, [row | make(row) for row in faces], corpus)
    put_rows(store, ITEMS, [{"item": item, "n_frames": n, "duration": n / 10} for item, n in LENGTHS.items()], corpus)
    put_rows(store, FRAMES, [{**row, "n_faces": 2 * (row in seen)} for row in frames], corpus)
    put_rows(store, MOTION, [{**row, "qom": value(0, 1.2)} for row in frames], corpus)
    sounds = [{"item": row["item"], "t": row["t"], "pitch": value(75, 600), "speech": value()} for row in frames]
    put_rows(store, AUDIO, sounds, corpus)


@pytest.fixture(scope="module")
def simulated(tmp_path_factory):
    folder = tmp_path_factory.mktemp("summary")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        store = new_store(folder / "store", "clips", "other")
    simulate(store, "clips", 1)
    simulate(store, "other", 2)
    return store


def shares(values, low, high, bins):
    values = values.dropna().astype(float).clip(low, high)
    return np.histogram(values, bins, (low, high))[0] / len(values) if len(values) else None


def votes(values, classes):
    return [(values == label).sum() / values.count() for label in classes] if values.count() else None


def commonest(values, classes):
    return max(classes, key=list(values).count) if values.count() else None


def by_pandas(tables, corpus, item):
    def rows(table):
        own = tables[table][(tables[table]["corpus"] == corpus) & (tables[table]["item"] == item)]
        return own[own["track"] == 1] if "track" in own else own

    def with_halves(name, table, source, count, *arguments):
        own = rows(table)
        late = own["frame"] * 2 >= LENGTHS[item]
        halves = {name: own, f"{name}_first": own[~late], f"{name}_second": own[late]}
        return {name: count(source(half), *arguments) for name, half in halves.items()}

    def gender(half):
        return half["p_female"].dropna().ge(0.5).map({True: "female", False: "male"})

    sound = rows("audio")
    numbers = {
        "yaw": rows("faces")["yaw"],
        "pitch": rows("faces")["pitch"],
        "happiness": rows("emotions")["happiness"],
        "age": rows("attributes")["age"],
        "qom": rows("motion")["qom"],
        "audio_pitch": sound["pitch"],
        "voice_pitch": sound["pitch"][sound["speech"] >= 0.5],
        "looks": rows("looks")["looks"],
        'looks_it\'s "n"': rows("looks")['it\'s "n"'],
    }
    truth = {
        f"{name}_{suffix}": values.astype(float).dropna().agg(method)
        for name, values in numbers.items()
        for suffix, method in (("mean", "mean"), ("sd", "std"), ("median", "median"))
    }
    return {
        **truth,
        **with_halves("happiness_hist", "emotions", lambda half: half["happiness"], shares, 0, 1, 5),
        **with_halves("looks_hist", "looks", lambda half: half["looks"], shares, 1, 7, 5),
        **with_halves("emotion_votes", "emotions", lambda half: half["emotion"], votes, EMOTION_CLASSES),
        **with_halves("looks_kind_votes", "looks", lambda half: half["kind"], votes, ["b\"'", "a"]),
        **with_halves("gender_votes", "attributes", gender, votes, ["male", "female"]),
        "qom_hist": shares(rows("motion")["qom"], 0, 1, 64),
        "emotion_mode": commonest(rows("emotions")["emotion"], EMOTION_CLASSES),
        "gender_mode": commonest(gender(rows("attributes")), ["male", "female"]),
        "eye_contact_share": rows("gaze")["eye_contact"].dropna().astype(float).mean(),
        "speech_share": sound["speech"].dropna().ge(0.5).mean(),
        "face_share": rows("frames")["n_faces"].gt(0).mean(),
    }


def test_every_statistic_is_what_pandas_gives(simulated):
    names = ("faces", "frames", "emotions", "attributes", "gaze", "motion", "audio", "looks")
    tables = {name: pd.read_parquet(simulated.path / name) for name in names}
    found = simulated.query("from summary").to_pylist()
    assert len(found) == 2 * len(LENGTHS)
    for row in found:
        for name, truth in by_pandas(tables, row["corpus"], row["item"]).items():
            truth = None if isinstance(truth, float) and np.isnan(truth) else truth
            assert row[name] == pytest.approx(truth), (row["item"], name)


def test_an_item_without_a_face_keeps_its_row(simulated):
    sql = "select face_share, yaw_mean, emotion_mode, happiness_hist from summary where item = 'nobody'"
    assert [tuple(row.values()) for row in simulated.query(sql, corpus="clips").to_pylist()] == [(0, None, None, None)]


@pytest.mark.parametrize(
    "condition",
    [
        "item = 'even'",
        "item = 'none'",
        "corpus = 'other' and item in ('long', 'still')",
        "item like 's%'",
        "item = 'long' or yaw_mean > 0",
        "item > 'm' and age_median < 45",
        "emotion_mode is null",
        '"looks_it\'s ""n""_mean" > 5',
    ],
)
def test_conditions_choose_the_rows_that_they_would_in_a_table(simulated, condition):
    sql = f"select corpus, item, qom_hist from summary where {condition} order by 1, 2"
    with duckdb.connect() as connection:
        connection.register("summary", simulated.query("from summary"))
        assert simulated.query(sql).to_pylist() == connection.sql(sql).to_arrow_table().to_pylist()


def test_a_query_reads_only_the_columns_and_items_that_it_needs(simulated, monkeypatch):
    read, measured = [], PartRows.measured

    def spy(rows, measure):
        read.append((measure.source, (rows.owners >= 0).sum()))
        return measured(rows, measure)

    monkeypatch.setattr(PartRows, "measured", spy)
    assert simulated.query("select count(*) from summary")[0][0].as_py() == 2 * len(LENGTHS)
    simulated.query("select qom_mean from summary where item = ? and corpus = 'clips'", ["even"])
    assert read == [("qom", 40)]


def test_the_codebook_has_each_column_with_its_type(simulated):
    schema = simulated.schemas(["summary"])["summary"]
    assert simulated.query("from summary").schema.equals(schema)
    assert "distance_m_mean" not in schema.names
    assert "distance_m_mean" in Store("nowhere").schema("summary")["column"].to_pylist()


def test_it_follows_every_change(store):
    assert store.query("from summary").num_rows == 0
    put_rows(store, ITEMS, [{"item": "a"}])
    put_rows(store, GAZE, [{"item": "a", "track": track, "gaze_yaw": 10 + track} for track in (0, 1)])
    for main in (0, 1):
        put_rows(store, FACES, [{"item": "a", "track": track, "is_main": track == main} for track in (0, 1)])
        assert store.query("select gaze_yaw_mean from summary")[0].to_pylist() == [10 + main]
    store.prune("clips", ["a"])
    assert store.query("from summary").num_rows == 0


def test_without_a_range_only_values_near_0_to_1_get_a_histogram(store):
    rated = Table("rated", "rating", (ITEM, pa.field("rated", pa.float32())))
    put_rows(store, ITEMS, [{"item": "a"}, {"item": "b"}])
    put_rows(store, rated, [{"item": "a", "rated": 1.05}, {"item": "b", "rated": 4}])
    assert store.query("select rated_hist from summary order by item")[0].to_pylist() == [[0, 0, 0, 0, 1], None]


def test_a_plugins_free_text_and_infinities_do_no_harm(store):
    notes = Table("notes", "note", (ITEM, pa.field("word", pa.string()), pa.field("size", pa.float64())))
    put_rows(store, ITEMS, [{"item": "a"}])
    put_rows(store, notes, [{"item": "a", "word": word, "size": size} for word, size in (("z", np.inf), ("y", 2))])
    assert store.query("select notes_word_mode, notes_size_mean from summary").to_pylist() == [
        {"notes_word_mode": "y", "notes_size_mean": 2}
    ]
