"""Regressors, classifiers, statistics and plots over the store."""
