"""Split a response time into planning, action and decision (Khazoum et al. 2025, Appendix A.3)."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from vrbehavior._utils.arrays import Floats, Integers
from vrbehavior.detection.actions import NOISE_FREE_DECIMALS
from vrbehavior.errors import refuse


class Phases(NamedTuple):
    """Seconds before, during and after a trial's actions. They sum to its response time."""

    planning_s: float
    action_s: float
    decision_s: float


def split_all(
    trial: Integers, onset_s: Floats, offset_s: Floats, rt_s: Floats
) -> dict[str, Floats]:
    """Return every trial's phases. ``trial`` holds the position of each action's trial."""
    first_onset_s, last_offset_s = np.full((2, len(rt_s)), np.nan)
    np.fmin.at(first_onset_s, trial, onset_s)
    np.fmax.at(last_offset_s, trial, offset_s)
    return {
        "planning_s": first_onset_s,
        "action_s": (last_offset_s - first_onset_s).round(NOISE_FREE_DECIMALS),
        "decision_s": (rt_s - last_offset_s).round(NOISE_FREE_DECIMALS),
    }


def split_phases(onset_s: ArrayLike, offset_s: ArrayLike, rt_s: float | None = None) -> Phases:
    """Split one trial's response time into planning, action and decision.

    Parameters
    ----------
    onset_s, offset_s : array_like
        When each of the trial's actions starts and ends, in seconds from stimulus onset.
    rt_s : float, optional
        The response time. Without it, the decision time is unknown.

    Returns
    -------
    namedtuple
        ``planning_s`` is the time before the first action, ``action_s`` runs from there to the
        end of the last action, and ``decision_s`` from there to the response. All three are NaN
        if the trial has no action.

    References
    ----------
    Khazoum et al. (2025), Appendix A.3.

    Examples
    --------
    >>> import vrbehavior as vb
    >>> vb.split_phases([1.5, 2.5], [2.0, 2.75], rt_s=4.0)
    Phases(planning_s=1.5, action_s=1.25, decision_s=1.25)
    """
    onsets, offsets, response = (
        np.array(x, dtype=float).ravel() for x in (onset_s, offset_s, rt_s)
    )
    if len(onsets) != len(offsets) or len(response) != 1:
        what = (
            f"onset_s, offset_s and rt_s hold {len(onsets)}, {len(offsets)} and {len(response)} "
            "values, which does not describe a single trial"
        )
        raise refuse(what, "Give one offset for each onset, and one response time")
    if not (
        (onsets >= 0) & (onsets <= offsets) & np.isfinite(offsets) & ~(offsets > response)
    ).all():
        what = (
            "an action does not lie between stimulus onset and the response, or its offset_s "
            "comes before its onset_s"
        )
        raise refuse(what, "Give all times in seconds, with 0 <= onset <= offset <= rt_s")
    phases = split_all(np.zeros(len(onsets), np.int64), onsets, offsets, response)
    return Phases(**{name: float(values[0]) for name, values in phases.items()})
