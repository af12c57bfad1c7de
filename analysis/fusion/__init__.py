"""The audio-visual network of Pérez Principi et al., with people's attributes as a third stream."""

import lazy_loader

# `fx train --help` imports the settings, and should not wait for the rest.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
