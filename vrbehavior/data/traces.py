"""Many trials' samples in two flat arrays, so that one NumPy call serves them all."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from vrbehavior._utils.arrays import Flags, Floats, Integers, counting_from, starts_of

MAX_TRIAL_S = 3600.0
MAX_RATE_HZ = 10_000.0
MAX_ANGLE_DEG = 1e9  # far past any real turn; beyond it, floats lose the steps between samples


@dataclass(frozen=True)
class Traces:
    """The samples of many trials, end to end: trial i owns the next ``lengths[i]``."""

    time_s: Floats
    angle_deg: Floats
    lengths: Integers

    @classmethod
    def empty(cls, n_trials: int) -> Self:
        """Return traces for ``n_trials`` with no samples."""
        return cls(np.empty(0), np.empty(0), np.zeros(n_trials, np.int64))

    @classmethod
    def concatenate(cls, parts: Sequence[Self]) -> Self:
        """Return the trials of all ``parts``, one after another."""
        if len(parts) == 1:
            return parts[0]
        return cls(
            np.concatenate([part.time_s for part in parts]),
            np.concatenate([part.angle_deg for part in parts]),
            np.concatenate([part.lengths for part in parts]),
        )

    @property
    def first_samples(self) -> Integers:
        """The index of the first sample of each trial that has any."""
        return starts_of(self.lengths)[self.lengths > 0]

    def per_sample(self, per_trial: ArrayLike) -> NDArray[Any]:
        """Repeat each trial's value once for each of its samples."""
        return np.repeat(per_trial, self.lengths)

    def trial_of(self, samples: Integers) -> Integers:
        """Return the position of the trial that owns each of ``samples``."""
        return np.searchsorted(np.cumsum(self.lengths), samples, side="right")

    def first(self, values: Floats, otherwise: float = np.nan) -> Floats:
        """Return each trial's first of ``values``, which holds one for each sample."""
        result = np.full(len(self.lengths), otherwise, dtype=float)
        result[self.lengths > 0] = values[self.first_samples]
        return result

    def last(self, values: Floats, otherwise: float = np.nan) -> Floats:
        """Return each trial's last of ``values``, which holds one for each sample."""
        result = np.full(len(self.lengths), otherwise, dtype=float)
        result[self.lengths > 0] = values[np.cumsum(self.lengths)[self.lengths > 0] - 1]
        return result

    def steps(self, values: Floats) -> Floats:
        """Return each value minus the one before, and 0 at a trial's first sample."""
        steps = np.empty_like(values)
        with np.errstate(invalid="ignore", over="ignore"):
            np.subtract(values[1:], values[:-1], out=steps[1:])
        steps[self.first_samples] = 0
        return steps

    def take(self, trials: Integers) -> Self:
        """Return the trials at these positions. The position -1 gives one with no samples."""
        if np.array_equal(trials, np.arange(len(self.lengths))):
            return self
        lengths = np.append(self.lengths, 0)
        samples = counting_from(starts_of(lengths)[trials], lengths[trials])
        return type(self)(self.time_s[samples], self.angle_deg[samples], lengths[trials])

    def split(self, parts: Sequence[slice]) -> Iterator[Self]:
        """Yield consecutive slices of trials, without copying."""
        bounds = np.append(0, np.cumsum(self.lengths))
        for part in parts:
            samples = slice(bounds[part.start], bounds[part.stop])
            yield type(self)(self.time_s[samples], self.angle_deg[samples], self.lengths[part])

    def without(self, unwanted: Flags) -> Self:
        """Return the same trials without the ``unwanted`` samples."""
        if not unwanted.any():
            return self
        lost = np.bincount(self.trial_of(np.flatnonzero(unwanted)), minlength=len(self.lengths))
        return type(self)(self.time_s[~unwanted], self.angle_deg[~unwanted], self.lengths - lost)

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
        turns = np.zeros(len(steps))
        turns[wraps] = np.rint(steps[wraps] / 360)
        np.cumsum(turns, out=turns)
        turns -= self.per_sample(self.first(turns))
        turns *= -360
        return replace(self, angle_deg=np.add(turns, self.angle_deg, out=turns))

    def faults(self) -> Iterator[tuple[str, Flags, str, str]]:
        """Yield each check's column ("time" or "angle"), failing samples, fault and remedy."""
        remedy = "Correct or remove that sample"
        yield "time", ~np.isfinite(self.time_s), "a time is not a finite number", remedy
        yield "angle", ~np.isfinite(self.angle_deg), "a sample is not a finite number", remedy
        huge = np.isfinite(self.angle_deg) & (np.abs(self.angle_deg) > MAX_ANGLE_DEG)
        yield "angle", huge, "a sample is too large to be an angle", remedy
        backwards = self.steps(self.time_s) < 0
        yield "time", backwards, "time runs backwards", "Put the trial's samples in order of time"
