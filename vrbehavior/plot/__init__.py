"""Figures. Each function draws on a new figure, or on the Axes given as ``ax``, and returns them.

Figures of participants take a Behavior, a Study or a DataFrame of trials, unless they need the
recorded movement. Where the data cannot give a figure, the reason is written in its place. A
caption above the figure states what was drawn and what was excluded, and ``caption=False`` leaves
it out. Colours are safe for colour-blind readers. Save with ``ax.figure.savefig("name.pdf")``.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
