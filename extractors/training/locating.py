"""Find the face in a training picture, as extraction would."""

from pathlib import Path

from fx.extractors.faces.finding import FaceFinder
from fx.extractors.media.open import open_media
from fx.extractors.predictions.running import FaceView, face_views
from fx.extractors.window import Frame, Window


def largest_face(path: Path, finder: FaceFinder) -> FaceView | None:
    """None if there is no face. Raises `MediaError` for a file that cannot be read."""
    _, picture = next(open_media(path).frames())
    face = max(finder.search(picture), key=lambda face: face.box.width, default=None)
    return face_views(Window([Frame(0, 0.0, picture, faces={0: face})]))[0] if face else None
