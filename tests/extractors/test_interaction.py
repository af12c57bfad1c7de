import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fx.extractors.interaction.features import (
    energy_peaks,
    histogram,
    interaction_features,
    on_even_frames,
    sync_and_dominance,
)
from fx.extractors.interaction.synchronisation import synchronisation
from fx.extractors.motion.energy import energy_statistics
from tests.scenes import write_video

SERIES = st.sets(st.integers(0, 60), min_size=1, max_size=12).map(lambda times: np.array(sorted(times)))
NONE = np.zeros(0)


def bursts(frames, length):
    return sum(np.exp(-((np.arange(length) - frame) ** 2) / 8) for frame in frames) / 2


@pytest.mark.parametrize(
    ("person", "partner", "delay", "expected"),
    [
        ([10, 20, 30], [11, 21, 31], 2, (1, 1)),
        ([10, 20, 30], [11, 19, 30, 40], 2, (0.86603, 0)),
        ([0, 10], [5], math.inf, (0.70711, 0)),
        ([], [5], 2, (math.nan, math.nan)),
    ],
)
def test_synchronisation_check_values(person, partner, delay, expected):
    assert synchronisation(np.array(person), np.array(partner), delay) == pytest.approx(expected, abs=5e-6, nan_ok=True)


@given(SERIES, SERIES, st.sampled_from([0, 2, 5, math.inf]))
def test_synchronisation_is_bounded_and_antisymmetric(person, partner, delay):
    strength, lead = synchronisation(person, partner, delay)
    assert abs(lead) - 1e-9 <= strength <= 1 + 1e-9
    assert synchronisation(partner, person, delay) == pytest.approx((strength, -lead))


@pytest.mark.filterwarnings("ignore")
def test_synchronisation_agrees_with_pyunicorn():
    oracle = pytest.importorskip("pyunicorn.eventseries").EventSeries.event_synchronization
    random = np.random.default_rng(0)
    for _ in range(1000):
        series = [np.sort(random.choice(60, random.integers(1, 13), replace=False)) for _ in range(2)]
        delay = random.choice([1, 2, 5, 100])
        # It drops each series' first and last event, so both get far-off ones.
        marks = np.zeros((2, 1061), int)
        for row, times in zip(marks, series, strict=True):
            row[[0, *(times + 500), 1060]] = 1
        follows, leads = oracle(*marks, taumax=delay)
        assert synchronisation(*series, delay) == pytest.approx((follows + leads, leads - follows), abs=1e-9)


def test_the_histogram_of_motion():
    assert histogram(np.array([math.nan, 4 * 2 / 40]), 64)[12] == 1
    assert histogram(np.array([0, 1, 7.5, 1 / 64]), 64)[[0, 1, 63]].tolist() == [0.25, 0.25, 0.5]
    assert np.isnan(histogram(np.array([math.nan]), 64)).all()


def test_peaks_are_bursts_of_motion_a_second_apart():
    qom = bursts([30, 100, 200], 300) + bursts([112], 300) * 0.8
    qom[:4] = math.nan
    assert energy_peaks(qom, 25).tolist() == [30, 100, 200]
    assert not energy_peaks(np.full(100, 0.3), 25).size
    assert not energy_peaks(np.full(100, math.nan), 25).size


@pytest.mark.parametrize(("lag", "dominance"), [(0, [0, 1, 0]), (10, [0, 0, 1]), (-10, [1, 0, 0])])
@pytest.mark.parametrize("frames", [200, 1000])
def test_who_leads(lag, dominance, frames):
    person = np.arange(40, frames - 20, 75)
    h_sync, h_dom = sync_and_dominance(person, person + lag, frames, 25, 2)
    assert (h_sync.tolist(), h_dom.tolist()) == ([0, 0, 0, 1], dominance)


def test_windows_lie_inside_the_recording_and_need_events_of_both():
    # Twelve seconds hold three windows. Only the first has the events at 0.4 s, and only the last those at 11.2 s.
    h_sync, h_dom = sync_and_dominance(np.array([10, 280]), np.array([12, 278]), 300, 25, 2)
    assert (h_sync.tolist(), h_dom.tolist()) == ([0, 0, 0, 1], [0.5, 0, 0.5])


def test_rounded_timestamps_keep_their_frames():
    values, rate = on_even_frames(np.round(np.arange(900) / 30, 3), np.arange(900))
    assert (values.tolist(), rate) == (list(range(900)), pytest.approx(30, abs=0.001))


def test_the_72_features_and_what_is_missing_without_events_or_depth():
    times, qom = np.arange(500) / 25, bursts([100, 250, 400], 500)
    whole = interaction_features(times, qom, np.array([1, 2, math.nan]), np.array([4.4, 10.4, 16.4]), 2)
    assert sum(np.size(values) for values in whole.values()) == 72
    assert (whole["std_d"], whole["h_dom"].tolist()) == (0.5, [0, 0, 1])
    bare = interaction_features(times, qom, np.array([1.0]), NONE, 2)
    assert [bool(np.isnan(values).all()) for values in bare.values()] == [False, True, True, True]


def test_motion_energy_of_a_flickering_half_and_of_stillness(measure, tmp_path):
    frames = np.full((12, 64, 96, 3), 60, np.uint8)
    frames[1::2, :, :48] = 200
    (row,) = measure(write_video(tmp_path / "a.mkv", frames, 10, codec="ffv1"), "motion_energy")[
        "motion_energy"
    ].to_numpy()
    assert row[1:].tolist() == pytest.approx([1, 0.5, 0.25, 0.5])
    still = list(energy_statistics(np.zeros((4, 4))).values())
    assert still == pytest.approx([0, 0, math.nan, math.nan], nan_ok=True)
    assert measure(write_video(tmp_path / "b.mkv", frames[:1]), "motion_energy")["motion_energy"].empty
