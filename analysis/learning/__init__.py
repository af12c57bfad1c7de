"""Regressors and classifiers over a matrix of features."""
