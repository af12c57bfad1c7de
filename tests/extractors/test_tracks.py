"""Faces in video."""

import itertools

import numpy as np
import pandas as pd
import pytest

from fx.extractors import windowing
from fx.extractors.faces.detector import Reach
from fx.extractors.faces.finding import FaceFinder
from fx.extractors.faces.geometry import geometry
from fx.extractors.faces.iris import find_eyes
from fx.extractors.media.open import open_media
from fx.extractors.media.picture import Region, RgbPicture
from fx.extractors.sampling import Sampler
from tests.extractors.test_faces import centres, landmark_error, points
from tests.scenes import BACKGROUND, scene, write_video


def frames_by_track(faces):
    return {track: sorted(rows.frame) for track, rows in faces.groupby("track")}


def detected(engine, path, step=1):
    """The faces that a search of each frame on its own finds, by frame."""
    frames = itertools.islice(enumerate(open_media(path).frames()), 0, None, step)
    return {index: FaceFinder(engine, Reach(40)).search(picture) for index, (_, picture) in frames}


@pytest.mark.parametrize("others", [[], [(1, 380, 120, 70)]], ids=["alone", "beside someone"])
@pytest.mark.parametrize("width", [36, 80])
def test_someone_who_walks_in_has_rows_from_the_first_frame_that_shows_them(measure, engine, tmp_path, others, width):
    path = write_video(tmp_path / "a.mp4", (scene(*others, (0, -150 + 5 * index, 120, width)) for index in range(60)))
    first = min(index for index, faces in detected(engine, path).items() if len(faces) > len(others))
    frames = frames_by_track(measure(path)["faces"])[len(others)]
    assert 25 < frames[0] <= first
    assert frames == list(range(frames[0], 60))


@pytest.mark.parametrize("hidden", [range(20, 24), range(15, 60)])
def test_a_covered_face_has_no_rows_and_then_its_old_track(measure, tmp_path, hidden):
    def draw(index):
        frame = scene((0, 130, 120, 80), (1, 360, 120, 70))
        if index in hidden:
            frame[50:190, 70:190] = BACKGROUND
        return frame

    tables = measure(write_video(tmp_path / "a.mp4", map(draw, range(75))))
    assert frames_by_track(tables["faces"]) == {0: [i for i in range(75) if i not in hidden], 1: list(range(75))}
    assert tables["frames"].n_faces.tolist() == [1 if index in hidden else 2 for index in range(75)]


def test_people_who_cross_keep_their_tracks(measure, tmp_path):
    frames = (scene((0, 90 + 5 * index, 120, 66), (1, 390 - 5 * index, 124, 74)) for index in range(61))
    faces = measure(write_video(tmp_path / "a.mp4", frames))["faces"]
    assert faces.groupby("track").frame.max().tolist() == [60, 60]
    expected = np.where(faces.track == 0, 90 + 5 * faces.frame, 390 - 5 * faces.frame)
    assert np.abs(centres(faces)[:, 0] - expected).max() < 20


def test_what_shows_of_a_covered_face_is_not_taken_for_a_smaller_face(engine):
    finder = FaceFinder(engine, Reach(40))
    for x, cover, offset in itertools.product((198, 200, 202), range(272, 290, 2), (-6, -3, 0)):
        picture = RgbPicture(scene((0, x, 120, 66), (1, cover, 124, 74)))
        face = finder.recover(picture, Region(x + offset, 120, 78, 78))
        assert face is None or face.box.width > 45


def test_tracks_and_the_main_person_hold_across_cuts(measure, tmp_path):
    shots = [
        scene((0, 240, 120, 80)),
        scene((1, 240, 120, 80)),
        np.zeros((270, 480, 3), np.uint8),
        scene((0, 130, 130, 100)),
    ]
    faces = measure(write_video(tmp_path / "a.mp4", [shot for shot in shots for _ in range(12)]))["faces"]
    assert frames_by_track(faces) == {0: [*range(12), *range(36, 48)], 1: list(range(12, 24))}
    assert (faces.is_main == (faces.track == 0)).all()


def test_tracks_are_stitched_where_tracking_restarts(measure, tmp_path, monkeypatch):
    monkeypatch.setattr(windowing, "RESTART_S", 0.5)
    frames = (scene((0, 100 + index, 120, 70), (0, 300 + index, 120, 70)) for index in range(40))
    faces = measure(write_video(tmp_path / "a.mp4", frames))["faces"]
    assert frames_by_track(faces) == {0: list(range(40)), 1: list(range(40))}
    assert (centres(faces)[:, 0] > 250).tolist() == (faces.track == 1).tolist()


@pytest.mark.parametrize(
    ("rule", "track"), [("prominent", 1), ("longest", 1), ("largest", 2), ("left", 0), ("right", 2), ("centre", 1)]
)
def test_the_rule_for_the_main_person(measure, tmp_path, rule, track):
    seated = [(0, 70, 120, 45), (1, 220, 120, 65)]
    frames = (scene(*seated, *[(2, 390, 120, 78)] * (index >= 14)) for index in range(25))
    faces = measure(write_video(tmp_path / "a.mp4", frames), main=rule)["faces"]
    assert set(faces[faces.is_main].track) == {track}


@pytest.mark.parametrize(
    ("rate", "fps", "expected"), [(30, 10, range(0, 60, 3)), (25, 1, [0, 25, 50]), (10, 30, range(60))]
)
def test_sampling_is_even_despite_rounded_timestamps(rate, fps, expected):
    sampler = Sampler(fps)
    assert [index for index in range(60) if sampler.takes(round(index / rate, 3))] == list(expected)


def test_sampled_rows_keep_their_frame_numbers_times_and_places(measure, tmp_path):
    path = write_video(tmp_path / "a.mp4", (scene((0, 100 + 4 * index, 120, 70)) for index in range(60)))
    every, sampled = (measure(path, fps=fps)["faces"] for fps in (None, 2.5))
    same = every[every.frame % 10 == 0].reset_index(drop=True)
    pd.testing.assert_frame_equal(sampled[["frame", "t", "track"]], same[["frame", "t", "track"]])
    assert centres(sampled) == pytest.approx(centres(same), abs=2)


def test_real_clips_have_the_people_that_they_show(measure, data):
    def tracks(name):
        return frames_by_track(measure(data / "video" / name)["faces"])

    assert tracks("no_face.mp4") == {}
    assert tracks("multispeaker_short.mp4") == {track: list(range(30)) for track in range(3)}
    assert tracks("face_noface.mov") == {0: list(range(72))}
    assert list(tracks("awesome movie.mov")) == [0]
    assert tracks("sideways movie.mov") == {0: list(range(25))}


# In the first clip the head turns far aside and down, where two fits of one frame differ by up to a tenth.
@pytest.mark.parametrize(("name", "limit"), [("fi/train/h-jMFLm6U_Y.000.mp4", 0.025), ("video/PS7A1P1T1.avi", 0.015)])
def test_tracked_landmarks_agree_with_each_frames_own_detection(measure, engine, data, name, limit):
    tracked = measure(data / name, "landmarks")["landmarks"]
    assert tracked.frame.tolist() == list(range(len(tracked)))
    assert set(tracked.track) == {0}
    alone = detected(engine, data / name, step=13)
    expected = geometry().landmarks(np.array([faces[0].mesh.points for faces in alone.values()])).transpose(0, 2, 1)
    assert landmark_error(points(tracked)[list(alone)], expected).mean() < limit


def test_blinks_can_be_counted_from_eye_openness(measure, engine, data):
    """The oracle is the iris network, which sees the lids at several times the mesh's resolution."""
    path = data / "fi/train/_hR9AD-eIy8.000.mp4"
    openness = measure(path, "expression")["expression"].eye_open.to_numpy()[:200]
    finder, lids, boxes = FaceFinder(engine, Reach(40)), [], None
    for _, picture in itertools.islice(open_media(path).frames(), 200):
        (face,) = finder.follow(picture, boxes) if boxes else finder.search(picture)
        boxes = [face.box]
        lids.append(find_eyes([picture], face.mesh.points[None], engine).openness.mean())
    ours, theirs = (
        np.flatnonzero(np.diff(shut.astype(int)) > 0)
        for shut in (openness < 0.8 * np.median(openness), np.array(lids) < 0.18)
    )
    assert len(theirs) >= 3
    assert ours == pytest.approx(theirs, abs=1)
