"""Actions, phases and models for studies of mental rotation in VR.

Start with ``analyze(read("log.csv"))``. The public API is the names in ``__all__``.
"""

import lazy_loader

__version__ = "0.3.0"

# The stub lists the public names. Each is imported on first use, so a command loads only its own.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
