"""The constants of Hamrick & Griffiths 2013, most of which their paper omits."""

from dataclasses import dataclass

import numpy as np

from vrbehavior.errors import check_range

RADIUS = 0.9
VARIANCE = 0.15
CLEAR_RATIO = 1.5
N_POSITIONS = 32
STEP_DEG = 360 / N_POSITIONS
RING_DEG = STEP_DEG * np.arange(N_POSITIONS)
WHOLE_DEGREES = np.arange(360.0)


@dataclass(frozen=True, kw_only=True)
class Constants:
    """The choices on which the results depend. The defaults give the published scores.

    Parameters
    ----------
    filter_shapes
        Keep only polygons that the gold standard tells clearly from their mirror images.
    printed_formula
        Use the normalised similarity of the paper's text, and not that of the authors' program.
    climber_floor
        At or below this similarity, the hill-climber ignores the slope and keeps its heading.
    max_width_deg
        The widest kernel that the quadrature observer may choose, from 20° up.
    symmetric_error
        Let unseen angles remove as much evidence as they can add, as the paper's text implies.
    """

    filter_shapes: bool = True
    printed_formula: bool = False
    climber_floor: float = 0.1
    max_width_deg: float = 35.0
    symmetric_error: bool = False

    def __post_init__(self) -> None:
        check_range("climber_floor", self.climber_floor, 0, 1, "(a similarity)")
        check_range("max_width_deg", self.max_width_deg, 20, 360, "°")


DEFAULTS = Constants()
