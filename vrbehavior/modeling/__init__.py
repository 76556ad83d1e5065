"""Models that do the mental rotation task, and the stimuli that they are shown.

Importing this package, its shapes and its renderer needs no torch.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
