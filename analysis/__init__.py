"""Regressors, classifiers, statistics and plots over the store."""

import lazy_loader

# Each name is imported when it is first used, since together they take seconds. `__init__.pyi` lists them.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
