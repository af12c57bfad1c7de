"""The extractors that fx knows: its own, those that other packages offer through an entry point, and added models."""

from importlib.metadata import entry_points

from fx.extractors.aesthetics.extractor import Aesthetics
from fx.extractors.audio.extractor import Audio
from fx.extractors.distance.extractor import Distance
from fx.extractors.embeddings.extractors import Embeddings, ResNetEmbeddings, VggEmbeddings
from fx.extractors.extractor import Extractor
from fx.extractors.faces.expression import Expression
from fx.extractors.faces.extractors import Faces, Landmarks
from fx.extractors.faces.gaze import Gaze
from fx.extractors.interaction.extractor import Interaction
from fx.extractors.motion.energy import MotionEnergy
from fx.extractors.motion.extractor import Motion
from fx.extractors.predictions.added import added_extractors
from fx.extractors.predictions.attributes import Attributes
from fx.extractors.predictions.emotions import Emotions
from fx.schemas.exceptions import FxError
from fx.schemas.interaction import EVENTS
from fx.schemas.records import ERRORS, ITEMS, RUNS

ENTRY_POINT_GROUP = "fx.extractors"

BUILT_IN: tuple[type[Extractor], ...] = (
    Faces,
    Landmarks,
    Emotions,
    Aesthetics,
    Motion,
    Attributes,
    Gaze,
    Expression,
    Distance,
    MotionEnergy,
    Interaction,
    Audio,
    Embeddings,
    ResNetEmbeddings,
    VggEmbeddings,
)


def extractors() -> dict[str, type[Extractor]]:
    """By feature name."""
    known: dict[str, type[Extractor]] = {}
    tables = {ITEMS.name, ERRORS.name, RUNS.name, EVENTS.name}
    for kind in (*BUILT_IN, *_plugged_in(), *added_extractors()):
        its_tables = {table.name for table in kind.tables}
        if kind.name in known or tables & its_tables:
            raise FxError(f"The extractor {kind.name} of {kind.__module__} reuses another's name or table. Remove it.")
        known[kind.name] = kind
        tables |= its_tables
    return known


def _plugged_in() -> list[type[Extractor]]:
    kinds = []
    for point in entry_points(group=ENTRY_POINT_GROUP):
        try:
            kinds.append(point.load())
        except Exception as error:
            raise FxError(
                f"The extractor {point.value} cannot be loaded ({error!r}). Repair or uninstall it."
            ) from error
    return kinds
