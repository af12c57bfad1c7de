import shutil

import av
import numpy as np
import pytest

from fx.featurestore import Store
from fx.pipeline import extract
from tests.looking.media import HOSTILE, TIMES, UNEVEN, beep, numbered
from tests.scenes import scene, write_image, write_video


@pytest.fixture(scope="session")
def original(tmp_path_factory):
    """A folder of awkward media, and beside it a store with the corpora `clips` and, at 5 frames a second, `thin`."""
    root = tmp_path_factory.mktemp("looking")
    clips = root / "clips"
    walk = [numbered(scene((0, 110 + 12 * index, 120, 80)), index) for index in range(len(TIMES))]
    write_video(clips / UNEVEN, walk, times=TIMES)
    write_video(root / "thin/walk.mp4", walk, times=TIMES)
    greys = (np.full((32, 32, 3), 3 * index, np.uint8) for index in range(60))
    times = [1000 * (index // 2) + 70 * (index % 2) for index in range(60)]
    write_video(root / "thin/long.mkv", greys, times=times, prepare=lambda stream: setattr(stream, "gop_size", 4))
    turned = [np.ascontiguousarray(np.rot90(pixels, -1)) for pixels in walk[:3]]
    write_video(clips / "turned.mov", turned, prepare=lambda stream: stream.set_display_rotation(90))
    cut = write_video(clips / "cut.mkv", walk[:12], prepare=lambda stream: setattr(stream, "gop_size", 1))
    cut.write_bytes(cut.read_bytes()[: cut.stat().st_size * 2 // 3])
    write_video(clips / "switch.mp4", [scene((0, 120, 120, 80))] * 8 + [scene((1, 350, 120, 70)) // 2 + 60] * 5)
    write_image(clips / HOSTILE, scene((0, 120, 120, 80), (1, 350, 120, 60)))
    write_image(clips / "day 1/small.png", scene((0, 240, 120, 44)))
    write_image(clips / "day 2/small.png", scene())
    (clips / "broken.jpg").write_text("not a picture")
    for index in range(3):
        depth = np.full((90, 160), 3000, np.uint16)
        depth[20:, 40 + 10 * index : 80 + 10 * index] = 1500
        write_image(clips / f"kinect/depth/{index}.png", depth)
    for name in ("beep.wav", "beep.mp4"):
        with av.open(clips / name, "w") as container:
            beep(container, with_picture=name.endswith("mp4"))
    features = "faces,landmarks,emotions,gaze,motion,distance,audio"
    extract(clips, store=root / "store", features=features, workers=1)
    extract(root / "thin", store=root / "store", features="faces", fps=5, workers=1)
    return root


@pytest.fixture
def store(original, tmp_path):
    """The default store, with media of its own."""
    store = Store(shutil.copytree(original / "store", tmp_path / "fx-store"))
    store.move_corpus("clips", shutil.copytree(original / "clips", tmp_path / "clips"))
    return store
