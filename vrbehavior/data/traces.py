"""Many trials' samples in flat arrays, so that one NumPy call serves them all."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from vrbehavior._utils import angles, quaternions
from vrbehavior._utils.arrays import Flags, Floats, Integers, batches, counting_from, starts_of

PAPER_GAIN_DEG_S = 360.0  # of the stick of Khazoum et al. 2025, and the scale of one with none
MAX_TRIAL_S = 3600.0
MAX_RATE_HZ = 10_000.0
MAX_ANGLE_DEG = 1e9  # far past any real turn; beyond it, floats lose the steps between samples
SAMPLES_AT_ONCE = 50_000  # keeps the working arrays in the processor's cache
X, Y, Z, FREE = 0, 1, 2, -1  # the axis that a trial keeps to
ON_AXIS_DEG = 1.0  # well above the error of a quaternion that is rounded to three decimals

_UNIT_LENGTH_TOLERANCE = 0.1


@dataclass(frozen=True)
class Traces:
    """The samples of many trials, end to end: trial i owns the next ``lengths[i]``.

    Without ``orientation``, which holds a unit quaternion a sample, ``angle_deg`` is a turn about
    Y. With it, ``oriented`` derives ``angle_deg`` and each trial's ``axis``. ``held`` is 1 where
    the object is grabbed, 0 where it is not, and NaN where that was not logged.
    """

    time_s: Floats
    angle_deg: Floats
    lengths: Integers
    orientation: Floats | None = None
    held: Floats | None = None
    axis: Integers | None = None

    @classmethod
    def empty(cls, n_trials: int) -> Self:
        """Return traces for ``n_trials`` with no samples."""
        return cls(np.empty(0), np.empty(0), np.zeros(n_trials, np.int64))

    @classmethod
    def concatenate(cls, parts: Sequence[Self]) -> Self:
        """Return the trials of all ``parts``, one after another."""
        if len(parts) == 1:
            return parts[0]
        orientation = held = axis = None
        if any(part.orientation is not None for part in parts):
            orientation = np.concatenate([part.quaternions for part in parts], axis=1)
            axis = np.concatenate([part.axes for part in parts])
        if any(part.held is not None for part in parts):
            held = np.concatenate([p.time_s * np.nan if p.held is None else p.held for p in parts])
        return cls(
            np.concatenate([part.time_s for part in parts]),
            np.concatenate([part.angle_deg for part in parts]),
            np.concatenate([part.lengths for part in parts]),
            orientation,
            held,
            axis,
        )

    @property
    def quaternions(self) -> Floats:
        """The orientation of each sample, or else its angle as a turn about Y."""
        if self.orientation is None:
            return quaternions.about(Y, self.angle_deg)
        return self.orientation

    @property
    def axes(self) -> Integers:
        """The axis that each trial keeps to: ``X``, ``Y``, ``Z`` or ``FREE``."""
        return np.full(len(self.lengths), Y) if self.axis is None else self.axis

    @property
    def first_samples(self) -> Integers:
        """The index of the first sample of each trial that has any."""
        return starts_of(self.lengths)[self.lengths > 0]

    def per_sample(self, per_trial: ArrayLike) -> NDArray[Any]:
        """Repeat each trial's value once for each of its samples."""
        return np.repeat(np.asarray(per_trial), self.lengths)

    def trial_of(self, samples: Integers) -> Integers:
        """Return the position of the trial that owns each of ``samples``."""
        return np.searchsorted(np.cumsum(self.lengths), samples, side="right")

    def _at(self, values: Floats, samples: Integers, otherwise: float) -> Floats:
        result = np.full((*values.shape[:-1], len(self.lengths)), otherwise, dtype=float)
        has_samples = self.lengths > 0
        result.T[has_samples] = values.T[samples[has_samples]]
        return result

    def first(self, values: Floats, otherwise: float = np.nan) -> Floats:
        """Return each trial's first of ``values``, which has a column for each sample."""
        return self._at(values, starts_of(self.lengths), otherwise)

    def last(self, values: Floats, otherwise: float = np.nan) -> Floats:
        """Return each trial's last of ``values``, which has a column for each sample."""
        return self._at(values, np.cumsum(self.lengths) - 1, otherwise)

    def steps(self, values: Floats) -> Floats:
        """Return each value minus the one before, and 0 at a trial's first sample."""
        steps = np.empty_like(values)
        with np.errstate(invalid="ignore", over="ignore"):
            np.subtract(values[1:], values[:-1], out=steps[1:])
        steps[self.first_samples] = 0
        return steps

    def total(self, values: Floats, reduce: np.ufunc = np.add) -> Floats:
        """Return each trial's sum of ``values``, or another reduction. It is 0 without samples."""
        result = np.zeros((*values.shape[:-1], len(self.lengths)))
        result[..., self.lengths > 0] = reduce.reduceat(values, self.first_samples, axis=-1)
        return result

    def _select(self, samples: Any, lengths: Integers, trials: Any = slice(None)) -> Self:
        return type(self)(
            self.time_s[samples],
            self.angle_deg[samples],
            lengths,
            None if self.orientation is None else self.orientation[:, samples],
            None if self.held is None else self.held[samples],
            None if self.axis is None else self.axis[trials],
        )

    def take(self, trials: Integers) -> Self:
        """Return the trials at these positions. The position -1 gives one with no samples."""
        if np.array_equal(trials, np.arange(len(self.lengths))):
            return self
        lengths = np.append(self.lengths, 0)
        samples = counting_from(starts_of(lengths)[trials], lengths[trials])
        padded = replace(self, axis=None if self.axis is None else np.append(self.axis, Y))
        return padded._select(samples, lengths[trials], trials)

    def split(self, parts: Sequence[slice] | None = None) -> Iterator[Self]:
        """Yield consecutive slices of trials, without copying. By default they fit the cache."""
        bounds = np.append(0, np.cumsum(self.lengths))
        for part in batches(self.lengths, SAMPLES_AT_ONCE) if parts is None else parts:
            yield self._select(
                slice(bounds[part.start], bounds[part.stop]), self.lengths[part], part
            )

    def in_batches(self, sizes: Integers, at_once: int) -> Iterator[tuple[slice, Self]]:
        """Yield slices of trials whose ``sizes`` sum to about ``at_once``, with their traces."""
        parts = list(batches(sizes, at_once))
        return zip(parts, self.split(parts), strict=True)

    def without(self, unwanted: Flags) -> Self:
        """Return the same trials without the ``unwanted`` samples."""
        if not unwanted.any():
            return self
        lost = np.bincount(self.trial_of(np.flatnonzero(unwanted)), minlength=len(self.lengths))
        return self._select(~unwanted, self.lengths - lost)

    def final(self) -> Self:
        """Return each trial's last sample. A trial with none gets one at 0, with no orientation."""
        angle_deg = self.last(self.angle_deg, 0)
        orientation = None if self.orientation is None else self.last(self.orientation)
        time_s, ones = self.last(self.time_s, 0), np.ones_like(self.lengths)
        return type(self)(time_s, angle_deg, ones, orientation, axis=self.axis)

    def turns_deg(self, start: Any, end: Any) -> Floats:
        """Return the shortest turns between pairs of samples, in one row or as rotation vectors."""
        if self.orientation is None:
            return angles.wrap(self.angle_deg[end] - self.angle_deg[start])[None]
        return quaternions.turn_deg(self.orientation[:, start], self.orientation[:, end])

    def step_turns_deg(self) -> Floats:
        """Return the turn from the sample before to each sample, and 0 at a trial's first."""
        steps = np.zeros((1 if self.orientation is None else 3, len(self.time_s)))
        steps[:, 1:] = self.turns_deg(slice(-1), slice(1, None))
        steps[:, self.first_samples] = 0
        return steps

    def integral_deg(self) -> Floats:
        """Return ∫ω dt at each sample, up to a constant for each trial. For one axis, the angle."""
        if self.orientation is None:
            return self.angle_deg[None]
        return np.cumsum(self.step_turns_deg(), axis=1)

    def until(self, end_s: Floats) -> Self:
        """Drop the samples after each trial's ``end_s``. A missing end keeps them all."""
        if not (self.last(self.time_s) > end_s).any():
            return self
        return self.without(self.time_s > self.per_sample(end_s))

    def unwrapped(self) -> Self:
        """Unwrap the angle, taking every step between samples the shorter way round."""
        steps = self.steps(self.angle_deg)
        wraps = np.flatnonzero((steps > 180) | (steps < -180))
        if not len(wraps):
            return self
        # Whole turns add up exactly, so no rounding passes from one trial to the next.
        changes = np.sort(np.append(firsts := self.first_samples, wraps), kind="stable")
        turns = np.cumsum(np.rint(steps[changes] / 360))
        trial = np.searchsorted(firsts, changes, "right") - 1
        turns -= turns[np.searchsorted(changes, firsts)][trial]
        del steps
        angle_deg = np.repeat(turns * -360, np.diff(changes, append=len(self.time_s)))
        return replace(self, angle_deg=np.add(angle_deg, self.angle_deg, out=angle_deg))

    def oriented(self) -> Self:
        """Find the axis that each trial keeps to, and each sample's angle from the trial's first.

        The angle is signed and unwrapped about X, Y or Z. In a ``FREE`` trial it is from 0 to 180.
        """
        found = [_angle_and_axis(batch) for batch in self.split()]
        angle_deg, axis = map(np.concatenate, zip(*found, strict=True))
        return replace(self, angle_deg=angle_deg, axis=axis)

    def faults(self) -> Iterator[tuple[str, Flags, str, str]]:
        """Yield each check's column ("time" or "angle"), failing samples, fault and remedy."""
        remedy = "Correct or remove that sample"
        yield "time", ~np.isfinite(self.time_s), "a sample's time is not a finite number", remedy
        is_finite = np.isfinite(self.angle_deg)
        yield "angle", ~is_finite, "a sample's rotation is not a finite number", remedy
        huge = is_finite & ((self.angle_deg > MAX_ANGLE_DEG) | (self.angle_deg < -MAX_ANGLE_DEG))
        yield "angle", huge, "a sample is too large to be an angle", remedy
        backwards = np.zeros(len(self.time_s), bool)
        np.less(self.time_s[1:], self.time_s[:-1], out=backwards[1:])
        backwards[self.first_samples] = False
        remedy = "Correct this sample's time or, if it is right, sort the trial's samples by time"
        yield "time", backwards, "time runs backwards", remedy


def quaternion_faults(parts: Floats) -> Iterator[tuple[Flags, str, str]]:
    """Yield the failing columns, fault and remedy of each check. Four missing parts pass."""
    length = quaternions.length(parts)
    incomplete = np.isnan(length)
    incomplete[incomplete] = ~np.isnan(parts[:, incomplete]).all(axis=0)
    yield incomplete, "a component of the quaternion is missing", "Give all of x, y, z and w"
    what = "the quaternion's length is not 1, so it does not describe an orientation"
    remedy = "Give x, y, z and w of one orientation, whose squares add up to 1, in the four columns"
    yield np.abs(length - 1) > _UNIT_LENGTH_TOLERANCE, what, remedy


def _angle_and_axis(traces: Traces) -> tuple[Floats, Integers]:
    poses, counts = traces.quaternions, traces.lengths[traces.lengths > 0]
    turn = quaternions.between(np.repeat(poses[:, traces.first_samples], counts, axis=1), poses)
    turn *= -1  # so that a first sample is (0, 0, 0, 1), whose angle is 0 and not 360
    squares = turn[:3] ** 2
    sine_squared = squares.sum(axis=0)
    off_axis = traces.total(sine_squared - squares, np.maximum)
    keeps = off_axis < np.sin(np.radians(ON_AXIS_DEG / 2)) ** 2
    axis = np.select([keeps[Y], keeps[X], keeps[Z]], [Y, X, Z], FREE)
    own = traces.per_sample(axis)
    free = own == FREE
    sine = np.where(free, np.sqrt(sine_squared), np.take_along_axis(turn, own[None], 0)[0])
    angle_deg = np.arctan2(sine, np.where(free, np.abs(turn[3]), turn[3])) * (360 / np.pi)
    return replace(traces, angle_deg=angle_deg).unwrapped().angle_deg + 0.0, axis
