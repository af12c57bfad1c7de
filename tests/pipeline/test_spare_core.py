"""With a core to spare, one item's stages run in threads. Nothing but the time may change."""

import threading

import pytest

from fx.extractors.ahead import ahead
from fx.featurestore import Store
from fx.pipeline import extract
from tests.extractors.recordings import record
from tests.pipeline.conftest import rows
from tests.scenes import scene, write_video


def test_items_come_in_order_from_another_thread_and_never_too_early():
    made = []

    def numbers():
        for number in range(50):
            made.append(threading.get_ident())
            yield number

    seen = [(number, len(made)) for number in ahead(numbers(), 3)]
    assert [number for number, _ in seen] == list(range(50))
    assert all(count <= number + 4 for number, count in seen)
    assert threading.get_ident() not in made


def test_an_error_follows_the_items_before_it_and_leaving_early_ends_the_thread():
    threads, seen = threading.active_count(), []
    with pytest.raises(ZeroDivisionError):
        for quotient in ahead((6 // divisor for divisor in (3, 2, 0, 1)), 4):
            seen.append(quotient)
    assert seen == [2, 3]
    assert next(ahead(iter(range(1, 99)), 2)) == 1
    assert threading.active_count() == threads


def walk_in(path):
    """Someone arrives between two searches, so is followed back in time; then comes a cut."""
    together = [scene((0, 120 + index, 120, 80), *[(1, 350, 120, 60)] * (index > 33)) for index in range(70)]
    write_video(path, together + [scene((2, 240, 130, 110))] * 12)


def broken_off(path):
    whole = record(path, "libx264", "aac").read_bytes()
    path.write_bytes(whole[: len(whole) * 3 // 4])


@pytest.mark.parametrize("write", [walk_in, broken_off])
def test_a_lone_clip_has_the_same_rows_with_a_spare_core(tmp_path, write):
    (tmp_path / "clips").mkdir()
    write(tmp_path / "clips/a.mkv")
    tables = ("faces", "landmarks", "emotions", "aesthetics", "motion", "distance", "audio")
    alone, helped = (extract("clips", store=f"on{count}", features=tables, workers=count) for count in (1, 2))
    assert alone.errors == helped.errors and alone.frames == helped.frames > 0
    assert rows(Store("on1"), ("items", *tables)) == rows(Store("on2"), ("items", *tables))
