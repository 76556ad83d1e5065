"""Say from where the figures of a picture stand which is the target, and number the others."""

import numpy as np

from vrbehavior._utils.arrays import Floats
from vrbehavior.stimuli.segmentation.ink import NoFiguresError

MOST_ALTERNATIVES = 12

_IN_LINE = 0.45  # of a figure's length: how far the middles in one row may differ in height
_SET_APART = 1.4  # a step from one figure to the next that is so many times the others


def _lines(places: Floats, length: float) -> list[list[int]]:
    """Group figures whose places along one axis are about equal, in rising order."""
    order = np.argsort(places)
    breaks = np.flatnonzero(np.diff(places[order]) > _IN_LINE * length) + 1
    return [line.tolist() for line in np.split(order, breaks)]


def _first_of_a_line(places: Floats) -> set[int]:
    """The first figure, unless the line is divided anywhere but after it."""
    steps = np.diff(np.sort(places))
    return set() if steps[1:].max() > _SET_APART * steps.min() else {int(places.argmin())}


def _beside_a_block(places: Floats, length: float) -> set[int]:
    """The figures that have the first or last line alone, where all other lines are full."""
    lines = _lines(places, length)
    return {
        alone[0]
        for alone, *block in (lines, lines[::-1])
        if len(alone) == 1 and len(counts := {*map(len, block)}) == 1 and counts != {1}
    }


def target_first(middles: Floats, length: float) -> list[int]:
    """The order of figures with these middles (figure, row and column), and of this length.

    In one row or column, the target is the first. Otherwise it is the one figure that stands alone
    beside a row, column or block of the others, which are numbered as one reads.
    """
    along = int(np.ptp(middles, axis=0).argmax())
    if len(middles) <= 2:
        return [int(n) for n in np.argsort(middles[:, along])]
    if len(middles) > MOST_ALTERNATIVES + 1:
        raise NoFiguresError(f"holds {len(middles)} figures, which is too many for one item")
    if np.ptp(middles[:, 1 - along]) <= _IN_LINE * length:
        targets = _first_of_a_line(middles[:, along])
    else:
        targets = _beside_a_block(middles[:, 0], length) | _beside_a_block(middles[:, 1], length)
    if len(targets) != 1:
        raise NoFiguresError(
            f"holds {len(middles)} figures, and their places do not show which is the target (save "
            "each as its own picture, and list those in columns named target, alternative_1, "
            "alternative_2 and so on)"
        )
    others = np.delete(np.arange(len(middles)), [*targets])
    rows = (others[row].tolist() for row in _lines(middles[others, 0], length))
    return [*targets, *(n for row in rows for n in sorted(row, key=lambda n: middles[n, 1]))]
