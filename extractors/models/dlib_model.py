"""dlib's 68-point model. Its terms are not fx's to accept for the user, so it is never downloaded."""

import hashlib
import importlib.util
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

from fx.extractors.models.model import Model, models_folder
from fx.schemas.exceptions import FxError

_FILE = "shape_predictor_68_face_landmarks.dat"
_DEBIAN_FOLDER = Path("/usr/share/dlib")


@dataclass(frozen=True)
class DlibModel(Model):
    is_batched: ClassVar[bool] = False
    is_on_request: ClassVar[bool] = True

    @property
    def path(self) -> Path:
        own, packaged = models_folder() / _FILE, _DEBIAN_FOLDER / _FILE
        return packaged if packaged.exists() and not own.exists() else own

    def fetch(self) -> None:
        if not self.path.exists():
            raise FxError(
                f"dlib's model {_FILE} is missing. It is for non-commercial use only.\n"
                f"Install Debian's or Ubuntu's libdlib-data, or get it from dlib.net and put it in {models_folder()}."
            )

    def prepare(self) -> None:
        if importlib.util.find_spec("dlib") is None:
            raise FxError("faces.backend=dlib needs dlib. Install fx's extra `dlib`, or run `pip install dlib`.")
        self.fetch()
        with self.path.open("rb") as file:
            if hashlib.file_digest(file, "sha256").hexdigest() != self.sha256:
                raise FxError(f"{self.path} is not dlib's published 68-point model: its SHA-256 differs. Replace it.")


DLIB_68 = DlibModel(
    "dlib_68",
    "Places 68 points on a face, for faces.backend=dlib",
    f"dlib's {_FILE}, which you install",
    "fbdc2cb80eb9aa7a758672cbfdda32ba6300efe9b6e6c7a299ff7e736b11b92f",
    "non-commercial use only (trained on iBUG 300-W)",
    "King (2009). Dlib-ml: A Machine Learning Toolkit. JMLR 10; Kazemi and Sullivan (2014). One Millisecond Face "
    "Alignment with an Ensemble of Regression Trees. CVPR",
)
