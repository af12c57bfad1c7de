"""Import a perception experiment: participants' answers, their cursor traces and their TIPI scores."""

from fx.pipeline.trials.importing import TrialReport, import_trials
from fx.pipeline.trials.traces import Screen, read_trace

__all__ = ["Screen", "TrialReport", "import_trials", "read_trace"]
