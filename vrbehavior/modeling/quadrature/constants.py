"""The constants of Hamrick & Griffiths 2013, most of which their paper omits."""

from dataclasses import dataclass

import numpy as np

from vrbehavior.errors import check_range

CLEAR_RATIO = 1.5
N_POSITIONS = 32
STEP_DEG = 360 / N_POSITIONS
RING_DEG = STEP_DEG * np.arange(N_POSITIONS)
WHOLE_DEGREES = np.arange(360.0)


@dataclass(frozen=True, kw_only=True)
class Constants:
    """The constants that the paper omits, and on which the observers' results depend.

    The defaults give the published scores.

    Parameters
    ----------
    filter_shapes : bool, default True
        Keep only polygons that an exhaustive search tells clearly from their mirror images.
    printed_formula : bool, default False
        Use the normalised similarity of the paper's text, and not that of the authors' program.
    climber_floor : float, default 0.1
        At or below this similarity, the hill-climber ignores the slope and keeps its direction.
    max_width_deg : float, default 35
        The widest kernel that the quadrature observer may choose, from 20° up.
    symmetric_error : bool, default False
        Let unseen angles remove as much evidence as they can add, as the paper's text implies.

    Examples
    --------
    >>> from vrbehavior.modeling import quadrature
    >>> results = quadrature.run(1, constants=quadrature.Constants(climber_floor=0))
    >>> len(results)
    108
    """

    filter_shapes: bool = True
    printed_formula: bool = False
    climber_floor: float = 0.1
    max_width_deg: float = 35.0
    symmetric_error: bool = False

    def __post_init__(self) -> None:
        check_range("climber_floor", self.climber_floor, 0, 1, "")
        check_range("max_width_deg", self.max_width_deg, 20, 360, "°")


DEFAULTS = Constants()
