"""Regressors, classifiers, statistics and plots over the store."""

from fx.analysis.prediction import predict
from fx.analysis.training import train

__all__ = ["predict", "train"]
