"""Figures. Each takes ``ax=``, draws on it or on a new figure, and returns the Axes.

Colours are safe for colour-blind readers. Save with ``ax.figure.savefig("name.pdf")``. Where the
data cannot give a figure, the Axes says why. The caption above it states what was drawn and what
was excluded, and ``caption=False`` leaves it out.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
