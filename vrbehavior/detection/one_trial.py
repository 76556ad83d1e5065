"""Resample one trial's rotation, given as arrays, and take its velocity."""

import numpy as np
from numpy.typing import ArrayLike

from vrbehavior._utils.arrays import Floats
from vrbehavior.data.resampling import RATE_HZ, resample_whole
from vrbehavior.data.traces import MAX_RATE_HZ, MAX_TRIAL_S, Traces
from vrbehavior.errors import check_range, refuse


def _column(values: ArrayLike, name: str) -> Floats:
    remedy = "Give a list, an array or a Series with one number for each sample"
    try:
        array = np.asarray(values, dtype=float)
    except (TypeError, ValueError) as error:
        raise refuse(f"the argument {name} is not a list of numbers", remedy) from error
    if array.ndim != 1:
        raise refuse(f"the argument {name} is not one column of numbers", remedy)
    return array


def one_trace(
    time_s: ArrayLike, angle_deg: ArrayLike, rt_s: float | None, *, unwrap: bool
) -> tuple[Traces, Floats]:
    """Check a user's arrays, and return them as one trial with its response time."""
    time, angle = _column(time_s, "time_s"), _column(angle_deg, "angle_deg")
    if len(time) != len(angle):
        what = (
            f"time_s and angle_deg differ in length: the first has {len(time)} values and the "
            f"second has {len(angle)}"
        )
        raise refuse(what, "Give one time for each angle")
    traces = Traces(time, angle, np.array([len(time)]))
    for _, wrong, what, remedy in traces.faults():
        if wrong.any():
            raise refuse(f"{what} at sample {wrong.argmax() + 1}", remedy)
    if (np.abs(time) > MAX_TRIAL_S).any():
        what = (
            f"the argument time_s reaches {np.abs(time).max():g} s, over the limit of 1 hour for "
            "a trial"
        )
        raise refuse(
            what,
            "Give times in seconds from stimulus onset. If yours are milliseconds, divide by 1000",
        )
    if len(time) >= 10 and np.median(np.diff(time)) >= 1:
        what = "the samples are a second or more apart, so time_s seems to be in milliseconds"
        raise refuse(what, "Give times in seconds: divide milliseconds by 1000")
    response_s = np.array([rt_s], dtype=float)
    if not np.isnan(response_s[0]):
        check_range("the response time (rt_s)", response_s[0], 0, MAX_TRIAL_S, "s")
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
    """Interpolate one trial's angle at evenly spaced times.

    Before the first sample and after the last, the angle stays at that sample's value.

    Parameters
    ----------
    time_s : array_like
        The time of each sample, in seconds from stimulus onset.
    angle_deg : array_like
        The object's angle at each sample, in degrees. It may wrap round at 360.
    rt_s : float, optional
        The response time, at which the result ends. By default it ends with the last sample.
    rate_hz : float, default 100
        How many points a second the result has.
    smooth_s : float, default 0
        The width in seconds of a centred moving average, or 0 for no smoothing.
    unwrap : bool, default True
        Whether a step from 350 to 10 is a turn of 20°. Pass False if the angle can really change
        by more than 180° between two samples.

    Returns
    -------
    time_s : numpy.ndarray
        The times 0, 1 / ``rate_hz`` and so on, up to the first at or after the end.
    angle_deg : numpy.ndarray
        The angle at each of those times.

    Examples
    --------
    >>> import vrbehavior as vb
    >>> time_s, angle_deg = vb.resample([0.01, 0.03], [350, 10])
    >>> angle_deg.round(6)
    array([350., 350., 360., 370.])
    """
    even = resample_whole(*one_trace(time_s, angle_deg, rt_s, unwrap=unwrap), rate_hz, smooth_s)
    return even.time_s, even.angle_deg


def velocity(angle_deg: ArrayLike, *, rate_hz: float = RATE_HZ) -> Floats:
    """Return the angular velocity of an evenly sampled angle.

    Parameters
    ----------
    angle_deg : array_like
        Angles in degrees at evenly spaced times, as ``vb.resample`` returns them.
    rate_hz : float, default 100
        How many angles there are in a second.

    Returns
    -------
    numpy.ndarray
        The velocity in °/s from each angle to the next, so one value fewer than the angles.

    Examples
    --------
    >>> import vrbehavior as vb
    >>> vb.velocity([0, 0, 3, 6])
    array([  0., 300., 300.])
    """
    check_range("the resampling rate (rate_hz)", rate_hz, 1, MAX_RATE_HZ, "Hz")
    return np.diff(_column(angle_deg, "angle_deg")) * rate_hz
