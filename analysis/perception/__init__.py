"""Experiments on how people perceive faces: their stimuli, where participants look, and what they answer."""

from fx.analysis.perception.choices import model_choices, response_confusion
from fx.analysis.perception.looking import model_looking
from fx.analysis.perception.regression import Sampling
from fx.analysis.perception.stimuli import make_stimuli
from fx.analysis.perception.weights import Areas, area_weights
from fx.analysis.perception.window import Window

__all__ = [
    "Areas",
    "Sampling",
    "Window",
    "area_weights",
    "make_stimuli",
    "model_choices",
    "model_looking",
    "response_confusion",
]
