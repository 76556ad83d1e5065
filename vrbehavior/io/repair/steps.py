"""The steps from frame to frame, for angles and orientations alike, and which of them are jumps.

Step i is the turn from sample i - 1 to sample i. A stretch is given by its first and last sample.
"""

from functools import cached_property
from typing import Any

import numpy as np

from vrbehavior._utils.arrays import Flags, Floats, Integers, starts_of, stretches
from vrbehavior._utils.quaternions import dot, length
from vrbehavior.data.movement import COARSEST_DEG, SPAN_S, Spans
from vrbehavior.data.traces import Traces
from vrbehavior.io.repair.habits import Habits

_NOISE = 5  # times the mean step of a tremor, which no step of that tremor reaches
_USUAL_NOISE = 0.6  # of that limit, which few steps reach
_ONE_AXIS = 1.4
_HANDS_JUMP_DEG = 3.0  # a real Touch controller corrects its pose by up to 2.9° in one frame
_STICKS_JUMP_SHARE, _STICKS_JUMP_DEG = 0.35, (0.3, 2.0)  # of a frame at full speed; its limits
_IDLE_SHARE = 0.1
_FINEST_DEG = 0.005
_FASTEST_DEG_S = 2000.0
_BRIEFEST_TAP_S, _BRIEFEST_TURN_S = 0.04, 0.07  # of a stick, and the fastest part of a hand's


class Steps:
    """The steps between the ``kept`` samples of some traces. Beyond a trial's ends they are 0."""

    def __init__(self, logged: Traces, left_out: Flags, habits: Habits) -> None:
        self.kept, self.habits = np.flatnonzero(~left_out), habits
        self.traces = traces = logged.without(left_out)
        self.time_s = traces.time_s
        # Two spare places at the end, so that a neighbour's index needs no check.
        self.turn = np.pad(traces.step_turns_deg(), [(0, 0), (0, 2)])
        self.size = length(self.turn)
        self.elapsed_s = np.pad(traces.steps(traces.time_s), (0, 2))
        self.inside = np.pad(np.ones(len(traces.time_s), bool), (0, 2))
        self.inside[traces.first_samples] = False

    def of_trial(self, per_trial: Any, steps: Integers) -> Any:
        """Return the value of each step's trial."""
        return per_trial[self.traces.trial_of(steps)]

    @cached_property
    def tremor_deg(self) -> Floats:
        """The mean step of each trial's tremor or, if that is larger, of its setup's."""
        spans = Spans.of(self.traces, self.turn, self.size, self.habits.frame_s)
        return np.maximum(spans.tremor_deg(len(self.traces.lengths)), self.habits.tremor_deg)

    @cached_property
    def resolution_deg(self) -> Floats:
        """For each trial, the size of the steps that rounding makes."""
        size, traces = self.size, self.traces
        smallest_deg = traces.total(np.where(size > 0, size, np.inf)[:-2], np.minimum)
        # A slow turn shows in a rounded log as steps between repeats.
        is_lone = (size[:-2] > 0) & (size[1:-1] == 0) & (np.roll(size, 1)[:-2] == 0)
        is_lone &= size[:-2] < 2 * COARSEST_DEG
        n_lone = traces.total(1.0 * is_lone)
        lone_deg = traces.total(size[:-2] * is_lone) / n_lone.clip(1) * (n_lone > 1)
        resolution_deg = np.maximum(smallest_deg, lone_deg).clip(_FINEST_DEG, COARSEST_DEG)
        rounding_deg = self.habits.rounding_deg  # a stick's smallest step is no sign of rounding
        return np.where(self.habits.is_steady, rounding_deg, resolution_deg.clip(rounding_deg))

    @cached_property
    def noise_deg(self) -> Floats:
        """For each trial, the size up to which a step could be tremor, or rounding."""
        return np.maximum(_NOISE * self.tremor_deg, 3 * self.resolution_deg)

    @cached_property
    def least_jump_deg(self) -> Floats:
        """For each trial, the smallest jump that would change a result."""
        habits = self.habits
        of_stick = np.clip(
            _STICKS_JUMP_SHARE * habits.top_deg_s * habits.frame_s, *_STICKS_JUMP_DEG
        )
        # Noise about a single axis, as a stick's is, has the longer tails.
        of_stick = np.maximum(of_stick, _ONE_AXIS * _NOISE * self.tremor_deg)
        return np.maximum(np.where(habits.is_steady, of_stick, _HANDS_JUMP_DEG), self.noise_deg)

    def velocity(self, steps: Integers) -> Floats:
        """Return the velocity of some steps. Repeated timestamps count as half a frame apart."""
        frame_s = np.append(self.habits.frame_s, 1)[self.traces.trial_of(steps)]
        return np.asarray(self.turn[:, steps] / np.maximum(self.elapsed_s[steps], frame_s / 2))

    def speed(self, steps: Integers) -> Floats:
        """Return the speed of some steps."""
        return length(self.velocity(steps))

    def same_way(self, steps: Integers, others: Integers) -> Flags:
        """Return which steps are within 90° of the direction of ``others``."""
        return dot(self.turn[:, steps], self.turn[:, others]) > 0

    @cached_property
    def stills(self) -> tuple[Integers, Integers]:
        """The stretches of samples that repeat the pose before them."""
        first, last = stretches((self.size == 0) & self.inside, self.inside)
        lasts = self.time_s[last] > self.time_s[first - 1]
        return first[lasts], last[lasts]

    def _surprise_deg(self, steps: Integers, neighbours: Integers) -> Floats:
        """Return by how much some steps differ from all that could continue their neighbours."""
        turn, size, surprises_deg = self.turn[:, steps], self.size[steps], []
        # A neighbour predicts a step of its own size, or of its own speed if a frame was dropped.
        at_its_speed = self.velocity(neighbours) * self.elapsed_s[steps]
        for expected in (self.turn[:, neighbours], at_its_speed):
            # One that is as good as a rest, or only undoes the step, explains none of it.
            is_idle = np.minimum(length(expected), length(turn + expected)) < _IDLE_SHARE * size
            surprise_deg = length(turn - expected) - 1.25 * length(expected)
            surprises_deg.append(np.where(is_idle, size, surprise_deg))
        return np.asarray(np.minimum(*surprises_deg))

    @cached_property
    def jumps(self) -> Integers:
        """The steps that no stick or hand can make: they continue neither of their neighbours."""
        habits, size = self.habits, self.size
        least_deg = np.where(habits.is_steady, _STICKS_JUMP_DEG[0], _HANDS_JUMP_DEG)
        i = np.flatnonzero(size[:-2] > self.traces.per_sample(least_deg / 2))
        trial, elapsed_s = self.traces.trial_of(i), self.elapsed_s[i]
        fastest_deg_s = np.maximum(_FASTEST_DEG_S, 2 * habits.top_deg_s)[trial]
        # Right at stimulus onset, nobody is faster than in a turn.
        fastest_deg_s = np.where(
            self.time_s[i] < SPAN_S, 2 * habits.top_deg_s[trial], fastest_deg_s
        )
        too_fast = size[i] > fastest_deg_s * np.maximum(elapsed_s, habits.frame_s[trial])
        surprise_deg = np.minimum(self._surprise_deg(i, i - 1), self._surprise_deg(i, i + 1))
        # Nobody turns back for only a frame or two, and then goes on.
        before, after, later = (dot(self.turn[:, i], self.turn[:, i + n]) < 0 for n in (-1, 1, 2))
        is_back = before & (after | later & self.inside[i + 1])
        if is_back.any():  # such a step also stands in for one that went onward
            onward_deg = (size[i - 1] + size[i + 1]) / 2 - _USUAL_NOISE * self.noise_deg[trial]
            surprise_deg = np.where(is_back, size[i] + onward_deg.clip(0, size[i]), surprise_deg)
        # Where frames are far apart, a whole movement fits between two.
        fits = elapsed_s >= np.where(habits.is_steady[trial], _BRIEFEST_TAP_S, _BRIEFEST_TURN_S)
        # Nobody taps at stimulus onset, or taps back by as much in the very next frame.
        undone_deg = np.minimum(*(length(self.turn[:, i] + self.turn[:, i + n]) for n in (-1, 1)))
        is_tap = (self.time_s[i] > SPAN_S) & (undone_deg > _IDLE_SHARE * size[i])
        fits |= habits.can_tap[trial] & is_tap & self.inside[i - 1] & self.inside[i + 1]
        fits &= size[i] < 1.3 * habits.top_deg_s[trial] * elapsed_s
        fits |= ~self.inside[i - 1] & ~self.inside[i + 1]  # a trial of one step shows nothing
        doubtful = too_fast | (surprise_deg > least_deg[trial] / 2) & ~fits
        if doubtful.any():  # measuring the noise takes time
            # A tracker that corrects itself does not land on the very pose of the first frame.
            start = starts_of(self.traces.lengths)[trial]
            is_put_back = length(self.traces.turns_deg(start, i)) < _FINEST_DEG
            is_put_back &= size[i] > _USUAL_NOISE * self.noise_deg[trial]
            is_put_back &= ~habits.is_steady[trial]
            too_fast &= size[i] > self.noise_deg[trial]
            doubtful &= too_fast | is_put_back | (surprise_deg > self.least_jump_deg[trial])
        return np.asarray(i[doubtful])
