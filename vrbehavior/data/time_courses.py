"""Each trial's speed, velocity, disparity or state over time, on a clock that trials can share."""

from dataclasses import astuple, dataclass
from functools import cached_property
from typing import NamedTuple, cast

import numpy as np
import pandas as pd

from vrbehavior._utils.arrays import Flags, Floats, Integers, counting_from, starts_of
from vrbehavior._utils.quaternions import length
from vrbehavior.data import schema, targets, unknown
from vrbehavior.data.kinematics import N_TIME_POINTS, resamplings_of
from vrbehavior.data.measures import TrialArrays
from vrbehavior.data.record import Contents
from vrbehavior.data.resampling import (
    Resampling,
    angular_velocity,
    end_times_s,
    resample_whole,
    step_at_or_after,
)
from vrbehavior.data.selection import check_choice
from vrbehavior.data.traces import Traces


class Quantity(NamedTuple):
    """What a curve is of. No mean can lie outside its ``limits``."""

    words: str
    unit: str
    limits: tuple[float, float]


class Alignment(NamedTuple):
    """What time 0 is or, if trials are stretched to one length, what is stretched."""

    words: str
    is_stretched: bool = False
    needs_action: bool = False

    @property
    def time(self) -> str:
        """The name of the column of times."""
        return "progress" if self.is_stretched else "time_s"

    def name_of(self, moment: str) -> str:
        """Return the name of a column that holds one moment, such as "start_s"."""
        return f"{moment}_{'progress' if self.is_stretched else 's'}"


QUANTITIES = {
    "speed_deg_s": Quantity("speed", "°/s", (0, np.inf)),
    "velocity_deg_s": Quantity("velocity toward the target", "°/s", (-np.inf, np.inf)),
    "disparity_deg": Quantity("angle to the target", "°", (0, 180)),
    "moving": Quantity("proportion of trials in an action", "%", (0, 1)),
}
OF_THE_TARGET = ("velocity_deg_s", "disparity_deg")
ALIGNMENTS = {
    "onset": Alignment("stimulus onset"),
    "first_action": Alignment("the start of the first action", needs_action=True),
    "response": Alignment("the response"),
    "trial": Alignment("the trial", is_stretched=True),
    "action": Alignment("the first action", is_stretched=True, needs_action=True),
}

_POINTS_AT_ONCE = 100_000
_LONGEST_FRAME_S = 0.05


@dataclass(frozen=True)
class Courses:
    """The curves of a Behavior's trials, which are chosen by their positions, or ``rows``."""

    contents: Contents
    dv: str
    align: str

    def __post_init__(self) -> None:
        check_choice("time course of", self.dv, QUANTITIES)
        check_choice("alignment", self.align, ALIGNMENTS)

    @cached_property
    def _traces(self) -> Traces:
        return self.contents.traces.until(self.contents.trials["rt_s"].to_numpy())

    @cached_property
    def _end_s(self) -> Floats:
        return end_times_s(self._traces, self.contents.trials["rt_s"].to_numpy())

    @cached_property
    def _resamplings(self) -> list[tuple[Resampling, Flags]]:
        return resamplings_of(self.contents)

    @cached_property
    def _zero_s(self) -> Floats:
        """The time in each trial that its curve calls 0."""
        if ALIGNMENTS[self.align].needs_action:
            return TrialArrays.of(self.contents).first("onset_s")
        rt_s = self.contents.trials["rt_s"].to_numpy(float)
        return rt_s if self.align == "response" else np.zeros(len(rt_s))

    @cached_property
    def duration_s(self) -> Floats:
        """How long each trial lasts or, if that is what is stretched, its first action."""
        if self.align == "action":
            return TrialArrays.of(self.contents).first("duration_s")
        return self._end_s

    @cached_property
    def is_known(self) -> Flags:
        """Whether each trial has a curve."""
        trials = self.contents.trials
        known = trials["has_trace"].to_numpy(bool) & (self.duration_s > 0) & (self._zero_s >= 0)
        if self.dv in OF_THE_TARGET:
            return np.asarray(
                known & ~np.isnan(targets.remaining_deg(trials, self._traces.final()))
            )
        return np.asarray(known if self.dv == "moving" else known & ~unknown.lacks_sizes(trials))

    @property
    def blur_s(self) -> float:
        """How long before a trace ends its curve may already show that end."""
        reach_s = max(own.reach / own.rate_hz for own, _ in self._resamplings)
        return _LONGEST_FRAME_S + reach_s / 2  # the outer half of a filter weighs next to nothing

    def spans(self, rows: Integers) -> tuple[Floats, Floats]:
        """Return the times at which the trials begin and end, on the shared clock."""
        if ALIGNMENTS[self.align].is_stretched:
            return np.zeros(len(rows)), np.ones(len(rows))
        return (-self._zero_s[rows]).round(9), (self._end_s - self._zero_s)[rows].round(9)

    def clock(self, rows: Integers) -> Floats:
        """Return the even times from the first of the trials' beginnings to their last end."""
        if ALIGNMENTS[self.align].is_stretched:
            return np.linspace(0, 1, N_TIME_POINTS)
        (begins, ends), rate_hz = self.spans(rows), self._resamplings[0][0].rate_hz
        before, after = np.floor(np.array([-begins.min(), ends.max()]) * rate_hz + 1e-6)
        return (np.arange(-before, after + 1) / rate_hz).round(9) + 0.0

    def at(self, rows: Integers, times: Floats) -> Floats:
        """Return a row of values for each trial. Outside the trial there is none, and not 0."""
        scale = self.duration_s if ALIGNMENTS[self.align].is_stretched else 1 + 0 * self._zero_s
        values = np.full((len(rows), len(times)), np.nan)
        for resampling, own in self._resamplings:
            places = np.flatnonzero(own[rows])
            sizes = step_at_or_after(self._end_s[rows[places]], resampling.rate_hz) + len(times)
            for part, traces in self._traces.take(rows[places]).in_batches(sizes, _POINTS_AT_ONCE):
                if len(some := rows[places[part]]):
                    time_s = self._zero_s[some, None] + scale[some, None] * times
                    values[places[part]] = self._sampled(some, traces, resampling, time_s)
        begins, ends = self.spans(rows)
        return np.where((times >= begins[:, None]) & (times <= ends[:, None]), values, np.nan)

    def _sampled(
        self, rows: Integers, traces: Traces, resampling: Resampling, time_s: Floats
    ) -> Floats:
        """Interpolate the trials' evenly resampled values at a row of times for each."""
        rate_hz, end_s = resampling.rate_hz, self._end_s[rows]
        n_steps, steps = step_at_or_after(end_s, rate_hz), (time_s * rate_hz).round(6)
        first, last = starts_of(n_steps + 1)[:, None], n_steps[:, None] - 1
        if self.dv == "moving":
            places = first + np.floor(steps).clip(0, last).astype(np.int64)
            if self.align == "action":
                return np.ones(places.shape)
            return np.asarray(self._in_an_action(rows, n_steps + 1, rate_hz)[places], float)
        if self.dv == "disparity_deg":
            resampling = Resampling(rate_hz)  # a filter would move the angle at the start
        even = resample_whole(traces, end_s, *astuple(resampling))
        if self.dv == "speed_deg_s":
            series = length(angular_velocity(even, rate_hz))
        else:
            series = np.abs(targets.remaining_deg(self.contents.trials.iloc[rows], even))
        if self.dv == "velocity_deg_s":
            series = -np.diff(series, append=0) * rate_hz
        # A speed belongs to the middle of its step.
        steps = (
            steps.clip(0, last + 1) if self.dv == "disparity_deg" else (steps - 0.5).clip(0, last)
        )
        return np.asarray(np.interp(first + steps, np.arange(len(series)), series))

    @cached_property
    def _trial_of_action(self) -> Integers:
        contents = self.contents
        actions = cast("pd.DataFrame", contents.actions)
        return schema.positions_in(contents.trials, actions, contents.key)

    def _in_an_action(self, rows: Integers, n_points: Integers, rate_hz: float) -> Flags:
        """Return whether each step of the trials, laid end to end, belongs to an action."""
        place = pd.Index(rows).get_indexer(pd.Index(self._trial_of_action))
        actions, place = cast("pd.DataFrame", self.contents.actions)[place >= 0], place[place >= 0]
        onset, offset = (
            np.minimum(step_at_or_after(actions[name].to_numpy(), rate_hz), n_points[place])
            for name in ("onset_s", "offset_s")
        )
        moving = np.zeros(n_points.sum(), bool)
        moving[counting_from(starts_of(n_points)[place] + onset, offset - onset)] = True
        return moving
