"""The mean of what a network was shown, to draw its maps on. It identifies nobody unless the faces are few."""

from contextlib import closing, suppress
from itertools import islice

import numpy as np

from fx.extractors.embeddings.extractors import FACE_SCALE
from fx.extractors.faces.alignment import align
from fx.extractors.media.open import open_media
from fx.extractors.media.picture import Picture, Region
from fx.featurestore import Store
from fx.schemas.exceptions import FxError

_MOST_FACES = 200
_SIZE = (224, 224)
_FIRST_FACES = """
select distinct on (item) item, frame, x, y, w, h, xs, ys
from faces {landmarks} where is_main and item in (select unnest($items)) order by item, frame
"""


def mean_face(store: Store, keys: np.ndarray, table: str) -> np.ndarray | None:
    """In grey, over some of these items, cut out as for the embeddings in `table`. None if no file can be read."""
    corpus = keys[0].partition("/")[0]
    items = [key.partition("/")[2] for key in keys if key.startswith(f"{corpus}/")]
    items = items[:: -(-len(items) // _MOST_FACES)]
    if store.recipes(corpus)[table]["settings"]["of"] == "face":
        sql = _FIRST_FACES.format(landmarks="left join landmarks using (corpus, item, frame, track)")
        faces = store.query(sql, {"items": items}, corpus).to_pylist()
    else:
        faces = [{"item": item, "frame": 0} for item in items]
    folder, samples = store.corpus(corpus).folder, []
    for face in faces:
        with suppress(FxError, OSError), closing(open_media(folder / face["item"]).frames()) as frames:  # type: ignore[type-var]
            for _, picture in islice(frames, face["frame"], face["frame"] + 1):
                samples.append(picture.sample(_region(face, picture), _SIZE).mean(axis=2))
    return np.mean(samples, axis=0) if samples else None


def _region(face: dict, picture: Picture) -> Region:
    if "x" not in face:
        side = min(picture.width, picture.height)
        return Region(picture.width / 2, picture.height / 2, side, side)
    box = Region(face["x"] + face["w"] / 2, face["y"] + face["h"] / 2, *[max(face["w"], face["h"])] * 2)
    return align(np.array([face["xs"] or [np.nan], face["ys"] or [np.nan]]), box, FACE_SCALE)
