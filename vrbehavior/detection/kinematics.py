"""Resample one trial's rotation, given as arrays, and take its velocity."""

import warnings

import numpy as np
from numpy.typing import ArrayLike

from vrbehavior._utils.arrays import Floats
from vrbehavior.data.resampling import RATE_HZ, resample_whole
from vrbehavior.data.traces import MAX_RATE_HZ, MAX_TRIAL_S, Traces
from vrbehavior.errors import DataWarning, check_range, refuse


def _column(values: ArrayLike, name: str) -> Floats:
    try:
        array = np.asarray(values, dtype=float)
    except (TypeError, ValueError) as error:
        raise refuse(f"{name} is not a list of numbers", "Give one number a sample") from error
    if array.ndim != 1:
        raise refuse(f"{name} is not one column", "Give one number a sample")
    return array


def one_trace(
    time_s: ArrayLike, angle_deg: ArrayLike, rt_s: float | None, *, unwrap: bool
) -> tuple[Traces, Floats]:
    """Check a user's arrays, and return them as one trial with its response time."""
    time, angle = _column(time_s, "time_s"), _column(angle_deg, "angle_deg")
    if len(time) != len(angle):
        what = f"there are {len(time)} times and {len(angle)} angles"
        raise refuse(what, "Give one time for each angle")
    traces = Traces(time, angle, np.array([len(time)]))
    for _, wrong, what, remedy in traces.faults():
        if wrong.any():
            raise refuse(f"{what} at sample {wrong.argmax() + 1}", remedy)
    if (np.abs(time) > MAX_TRIAL_S).any():
        what = "the trace passes the limit of 1 hour"
        raise refuse(what, "Give times in seconds from stimulus onset")
    if len(time) >= 10 and np.median(np.diff(time)) >= 1:
        message = (
            "Samples are a second or more apart. If time_s is in milliseconds, divide by 1000."
        )
        warnings.warn(message, DataWarning, stacklevel=3)
    response_s = np.array([rt_s], dtype=float)
    if not np.isnan(response_s[0]):
        check_range("the response time", response_s[0], 0, MAX_TRIAL_S, "s")
    return traces.unwrapped() if unwrap else traces, response_s


def resample(
    time_s: ArrayLike,
    angle_deg: ArrayLike,
    *,
    rt_s: float | None = None,
    rate_hz: float = RATE_HZ,
    smooth_s: float = 0.0,
    unwrap: bool = True,
) -> tuple[Floats, Floats]:
    """Return the times k / ``rate_hz`` from stimulus onset, and the angle interpolated at each.

    The times run to the first at or after ``rt_s``, or else the last sample. The first and last
    angles are held outside the samples. ``smooth_s`` is the width of a centred moving average.
    Pass ``unwrap=False`` if the angle can really change by more than 180 between two samples.

    >>> resample([0.01, 0.03], [350, 10])[1].round(6)
    array([350., 350., 360., 370.])
    """
    even = resample_whole(*one_trace(time_s, angle_deg, rt_s, unwrap=unwrap), rate_hz, smooth_s)
    return even.time_s, even.angle_deg


def velocity(angle_deg: ArrayLike, *, rate_hz: float = RATE_HZ) -> Floats:
    """Return the velocity, in °/s, from each resampled angle to the next: one value fewer.

    >>> velocity([0, 0, 3, 6])
    array([  0., 300., 300.])
    """
    check_range("the rate", rate_hz, 1, MAX_RATE_HZ, "Hz")
    return np.diff(_column(angle_deg, "angle_deg")) * rate_hz
