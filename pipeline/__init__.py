"""Work out what is missing or stale, compute it in worker processes, and store it. Import tables, and show results."""

import lazy_loader

# Each name is imported when it is first used, so that a worker starts quickly. `__init__.pyi` lists them.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
