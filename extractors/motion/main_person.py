"""Keep the rows about the main person's silhouette.

Who that is becomes known only when the item ends, so an extractor drafts a row for every silhouette, and one for
nobody, in each frame.
"""

import numpy as np
import pyarrow as pa

from fx.extractors.columns import to_arrow, to_numpy
from fx.extractors.extractor import Columns
from fx.extractors.faces.finding import Face
from fx.extractors.faces.people import People
from fx.extractors.motion.silhouettes import Silhouette
from fx.extractors.window import Frame, frame_keys

Subject = Silhouette | Face | None

_NONE = -1
_KEYS = ("trail", "owner", "n_people", "is_alone", "is_given")


class MainSilhouette:
    def __init__(self) -> None:
        # A face that shows late also claims the silhouette's earlier frames.
        self._first_owners: dict[int, int] = {}
        self._established: set[int] = set()

    def draft(self, frames: list[Frame], *, with_faces: bool = False) -> tuple[list[tuple[Frame, Subject]], Columns]:
        """The rows to measure, and their key columns. A row about a face is preferred to one about its silhouette."""
        rows: list[tuple[Frame, Subject]] = []
        keys = []
        for frame in frames:
            scene = frame.scene
            assert scene is not None
            rows.append((frame, None))
            keys.append((_NONE, _NONE, scene.n_people, False, False))
            for tracklet, face in frame.faces.items() if with_faces else ():
                rows.append((frame, face))
                keys.append((_NONE, tracklet, scene.n_people, False, False))
            for rank, one in enumerate(scene.silhouettes):
                if one.owner is not None:
                    self._first_owners.setdefault(one.trail, one.owner)
                if one.is_established(frame.t) or one is scene.given:
                    self._established.add(one.trail)
                rows.append((frame, one))
                owner, is_alone = _NONE if one.owner is None else one.owner, rank == 0 and scene.n_people == 1
                keys.append((one.trail, owner, scene.n_people, is_alone, one is scene.given))
        columns = dict(zip(_KEYS, np.array(keys, np.int32).reshape(-1, len(_KEYS)).T, strict=True))
        return rows, {**frame_keys([frame for frame, _ in rows]), **columns}

    def select(self, rows: pa.RecordBatch, people: People) -> pa.RecordBatch:
        """One row a frame: the main person's; in an item without faces, that of the only person; or else nobody's."""
        frames, trails, owners = (to_numpy(rows[name]) for name in ("frame", "trail", "owner"))
        if people.main is None:
            is_alone = to_numpy(rows["is_alone"]) > 0
            is_main = is_alone & [trail in self._established for trail in trails.tolist()]
            # What never showed a face and did not last was no person.
            counts = np.where(np.isin(frames, frames[is_alone & ~is_main]), 0, to_numpy(rows["n_people"]))
            rows = rows.set_column(rows.schema.get_field_index("n_people"), "n_people", to_arrow(counts, pa.int32()))
        else:
            owners = np.where(
                owners == _NONE, [self._first_owners.get(trail, _NONE) for trail in trails.tolist()], owners
            )
            is_main = (owners != _NONE) & (people.track_of[owners] == people.main)
        order = np.lexsort((~is_main, -to_numpy(rows["is_given"]), frames))
        _, firsts = np.unique(frames[order], return_index=True)
        return rows.take(to_arrow(order[firsts], pa.int32()))
