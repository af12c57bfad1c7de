"""Every built-in table's Arrow schema, with each column's unit, range and meaning."""

from fx.schemas.aesthetics import AESTHETICS, AESTHETICS_LOCAL
from fx.schemas.faces import EXPRESSION, FACES, FRAMES, GAZE, LANDMARKS
from fx.schemas.motion import MOTION
from fx.schemas.predictions import ATTRIBUTES, EMOTIONS
from fx.schemas.records import ERRORS, ITEMS, RUNS

TABLES = {
    table.name: table
    for table in (
        *(ITEMS, FRAMES, FACES, LANDMARKS, EMOTIONS, ATTRIBUTES, GAZE, EXPRESSION),
        *(MOTION, AESTHETICS, AESTHETICS_LOCAL, ERRORS, RUNS),
    )
}
