"""Every built-in table's Arrow schema, with each column's unit, range and meaning."""

from fx.schemas.aesthetics import AESTHETICS, AESTHETICS_LOCAL
from fx.schemas.audio import AUDIO
from fx.schemas.embeddings import EMBEDDINGS, EMBEDDINGS_RESNET50, EMBEDDINGS_VGG16
from fx.schemas.faces import EXPRESSION, FACES, FRAMES, GAZE, LANDMARKS
from fx.schemas.interaction import EVENTS, INTERACTION
from fx.schemas.labels import LABEL_VALUES, RATER_VALUES, RATINGS
from fx.schemas.motion import DISTANCE, MOTION, MOTION_ENERGY
from fx.schemas.predictions import ATTRIBUTES, EMOTIONS
from fx.schemas.records import ERRORS, ITEMS, RUNS
from fx.schemas.results import PREDICTIONS, SCORES
from fx.schemas.trials import TRACES, TRIALS

TABLES = {
    table.name: table
    for table in (
        *(ITEMS, FRAMES, FACES, LANDMARKS, EMOTIONS, ATTRIBUTES, GAZE, EXPRESSION),
        *(AESTHETICS, AESTHETICS_LOCAL, MOTION, MOTION_ENERGY, DISTANCE, EVENTS, INTERACTION, AUDIO),
        *(EMBEDDINGS, EMBEDDINGS_RESNET50, EMBEDDINGS_VGG16),
        *(LABEL_VALUES, RATINGS, RATER_VALUES, TRIALS, TRACES, SCORES, PREDICTIONS, ERRORS, RUNS),
    )
}
