"""The tables of a perception experiment: what each participant answered, and where their cursor went."""

import pyarrow as pa

from fx.schemas.table import Table, column

STIMULUS_WIDTH, STIMULUS_HEIGHT = 600, 800
TRAITS = ("agreeableness", "conscientiousness", "extraversion", "neuroticism", "openness")

_TRIAL = (
    column("rater", pa.string(), "The participant's id."),
    column("part", pa.string(), "The experiment's part or condition; 1 if none was given."),
    column("trial", pa.int32(), "The trial's number as given, or its place among the participant's rows of the part."),
    column("stimulus", pa.string(), "What was shown: the item, or the name as given if it matches none."),
)
TRIAL_KEY = tuple(field.name for field in _TRIAL)

TRIALS = Table(
    "trials",
    "showing of a stimulus to a participant",
    (
        *_TRIAL,
        column("item", pa.string(), "The corpus's file that the stimulus was made from; NULL if there is none."),
        column("expression", pa.string(), "The right answer, in lower case; NULL if it was not given."),
        column("response", pa.string(), "The answer, in lower case; NULL if there was none."),
        column("confidence", pa.float64(), "The participant's confidence, as given."),
        column("rt", pa.float64(), "The response time.", unit="s"),
    ),
    key="rater",
)

TRACES = Table(
    "traces",
    "position of the cursor in a trial",
    (
        *_TRIAL,
        column("sample", pa.int32(), "The position's place in the trace.", range=">= 0"),
        column("t", pa.float64(), "Time since the trial's first position; NULL if unknown.", unit="s", range=">= 0"),
        column("x", pa.float32(), "From the stimulus's left edge.", unit="px"),
        column("y", pa.float32(), "From the stimulus's top edge.", unit="px"),
    ),
    key="rater",
)
