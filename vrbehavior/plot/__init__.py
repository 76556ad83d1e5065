"""Figures. Each takes ``ax=``, draws on it or on a new figure, and returns the Axes.

Colours are safe for colour-blind readers. Save with ``ax.figure.savefig("name.pdf")``. Where the
data cannot give a figure, the Axes says why.
"""

from vrbehavior.plot.by_disparity import (
    action_counts,
    amplitudes,
    phases,
    residuals,
    response_times,
    rt_by_actions,
)
from vrbehavior.plot.cohorts import cohort_actions, cohort_response_times
from vrbehavior.plot.models import ceiling_ratios
from vrbehavior.plot.neural_agent import quadrants, thinking
from vrbehavior.plot.power import power_curve
from vrbehavior.plot.quadrature import belief, effort_by_angle, effort_by_shape, similarity
from vrbehavior.plot.sensitivity import specification_curve
from vrbehavior.plot.traces import trial

__all__ = [
    "action_counts",
    "amplitudes",
    "belief",
    "ceiling_ratios",
    "cohort_actions",
    "cohort_response_times",
    "effort_by_angle",
    "effort_by_shape",
    "phases",
    "power_curve",
    "quadrants",
    "residuals",
    "response_times",
    "rt_by_actions",
    "similarity",
    "specification_curve",
    "thinking",
    "trial",
]
