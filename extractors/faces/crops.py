"""The `crop` backend: every picture is one face, so nothing is detected."""

from collections.abc import Sequence

from fx.extractors.faces.detector import TileChoice
from fx.extractors.faces.finding import Face, FaceFinder, agree
from fx.extractors.faces.mesh import fit_meshes
from fx.extractors.media.picture import Picture, Region

# A typical face crop is about as wide as the mesh is high.
_FACE_OVER_PICTURE = 0.95


class CropFinder(FaceFinder):
    def search(self, picture: Picture, known: Sequence[Region] = (), choose: TileChoice = list) -> list[Face]:
        return [] if known else [self._only_face(picture)]

    def follow(self, picture: Picture, boxes: Sequence[Region]) -> list[Face | None]:
        return [self._only_face(picture) for _ in boxes]

    def recover(self, picture: Picture, box: Region) -> Face | None:
        return self._only_face(picture)

    def _only_face(self, picture: Picture) -> Face:
        side = _FACE_OVER_PICTURE * min(picture.width, picture.height)
        box = Region(picture.whole.x, picture.whole.y, side, side)
        (mesh,) = self._settle(picture, [box], fit_meshes(picture, [box], self._infer))
        # Here the face is known to be there, so a mesh need only be likelier than not.
        if mesh.logit > 0 and agree(mesh.box, box, 0.8):
            return Face(mesh.box, mesh.score, mesh)
        return Face(box, mesh.score, None)
