"""The signs of lost tracking in a trace, for angles and orientations alike.

Programs log a lost pose as zeros or the identity, as the pose before, or not at all. Every rule
here looks at one trial's steps: step i is the turn from sample i - 1 to sample i. A stretch is
given by its first and last sample.
"""

import numpy as np

from vrbehavior._utils.arrays import Flags, Floats, Integers, counting_from
from vrbehavior._utils.quaternions import dot, length
from vrbehavior.data.traces import Traces

LONGEST_BRIDGE_S = 0.1

BRIDGE_S = LONGEST_BRIDGE_S + 1e-4  # whichever way the log rounded its times
LONGEST_REPEAT_S = 0.045  # a tracker at 30 Hz or more repeats a pose for no longer
_LONGEST_FREEZE_S = 0.6
_MOVING_DEG_S, _BRISK_DEG_S = 25.0, 100.0
_JUMP_DEG, _JUMP_DEG_S = 10.0, 400.0  # a stick or a wrist takes several frames to start and stop
_GLITCH_DEG, _GLITCH_DEG_S = 2.0, 150.0
_FLIP_DEG = 90.0  # a jump this far away may seem to go on, the shorter way round, as it comes back
_HOLE_DEG = (6.0, 15.0)  # logs of movement only carry one frame's turn over each rest


class Steps:
    """The steps of some traces. Those beyond either end of a trial are 0."""

    def __init__(self, traces: Traces) -> None:
        self.traces, self.time_s = traces, traces.time_s
        # Two spare places at the end, so that a neighbour's index needs no check.
        self.turn = np.pad(traces.step_turns_deg(), [(0, 0), (0, 2)])
        self.size = length(self.turn)
        self.elapsed_s = np.pad(traces.steps(traces.time_s), (0, 2))
        self.inside = np.pad(np.ones(len(traces.time_s), bool), (0, 2))
        self.inside[traces.first_samples] = False
        self.change = length(np.diff(self.turn))  # from each step to the next
        rough = traces.total(np.minimum(self.change[:-1], 2)) / np.maximum(traces.lengths, 1)
        self._noise_deg = 10 * rough

    def noise_deg(self, steps: Integers) -> Floats:
        """Return the size up to which a surprise at these steps could be the trial's own noise."""
        return np.asarray(self._noise_deg[self.traces.trial_of(steps)])

    def faster(self, steps: Integers, speed_deg_s: float) -> Flags:
        """Return which steps are faster than a speed."""
        return self.size[steps] > speed_deg_s * self.elapsed_s[steps]

    def same_way(self, steps: Integers, others: Integers) -> Flags:
        """Return which steps are within 90° of the direction of ``others``."""
        return dot(self.turn[:, steps], self.turn[:, others]) > 0

    def continues(self, steps: Integers, neighbours: Integers) -> Flags:
        """Return which steps go the way of their neighbours, and at most twice as far."""
        return self.same_way(steps, neighbours) & (self.size[steps] <= 2 * self.size[neighbours])

    def spikes(self) -> tuple[Integers, Floats]:
        """Return the steps that stand out from both neighbours, and the vector by which they do."""
        sharp = self.change > _GLITCH_DEG
        i = np.flatnonzero(sharp[:-1] & sharp[1:] & self.inside[1:-1]) + 1
        turn, elapsed_s = self.turn, np.maximum(self.elapsed_s, 1e-6) if len(i) else self.elapsed_s
        before, after = (turn[:, i] - turn[:, i + side] for side in (-1, 1))
        excess = np.where(length(before) < length(after), before, after)
        floor = np.maximum(self.noise_deg(i), _GLITCH_DEG_S * elapsed_s[i])
        stands_out = (dot(before, after) > 0) & (length(excess) > floor)
        for j in (i - 1, i + 1):  # in speed too: a step over a dropped frame is merely longer
            gained = turn[:, i] - turn[:, j] * elapsed_s[i] / elapsed_s[j]
            stands_out &= dot(gained, excess) > dot(excess, excess) / 2
        return i[stands_out], excess[:, stands_out]


def stretches(flags: Flags, inside: Flags) -> tuple[Integers, Integers]:
    """Return the first and last index of each stretch of ``flags`` within one trial."""
    i = np.flatnonzero(flags)
    begins = (np.diff(i, prepend=-2) > 1) | ~inside[i]
    return i[begins], i[np.roll(begins, -1)]


def zeros(steps: Steps) -> tuple[Integers, Integers]:
    """Return stretches of exactly 0, or the identity, that the trace jumps into and out of."""
    traces, size = steps.traces, steps.size
    pose = traces.angle_deg[None] if traces.orientation is None else traces.orientation[:3]
    first, last = stretches(np.asarray(~pose.any(axis=0)), steps.inside)
    out, has_before, has_after = last + 1, steps.inside[first], steps.inside[last + 1]
    floor = np.maximum(steps.noise_deg(first), 0.5)
    jumps_in = (size[first] > floor) & ~steps.continues(first, first - 1)
    jumps_out = (size[out] > floor) & ~steps.continues(out, out + 1)
    direct_deg = length(traces.turns_deg(first - has_before, last + has_after))
    is_detour = size[first] + size[out] - direct_deg > floor
    brief = steps.time_s[last] - steps.time_s[first] <= BRIDGE_S
    # At either end of a trial a long stretch is a rest at 0, beside a snap turn or a reset.
    edge = np.where(has_before, first, out)
    at_an_end = (has_before != has_after) & (jumps_in | jumps_out) & (size[edge] > _JUMP_DEG)
    # Two snap turns can pass through 0 as well, but they start and end at rest.
    in_movement = size[first - 1] + size[out + 1] > 0
    lost = jumps_in & jumps_out & (brief | is_detour | in_movement)
    # A movement that passes near 0 meanwhile shows only one of the two jumps.
    lost |= (jumps_in | jumps_out) & has_before & has_after & brief & (last > first) & in_movement
    lost |= at_an_end & brief & steps.faster(edge, _JUMP_DEG_S)
    return first[lost], last[lost]


def _repeats(steps: Steps) -> tuple[Integers, Integers]:
    """Return the stretches that repeat a pose, and end in a step within their trial."""
    first, last = stretches((steps.size == 0) & steps.inside, steps.inside)
    ended = steps.inside[last + 1] & (steps.time_s[last] > steps.time_s[first - 1])
    return first[ended], last[ended]


def stale(steps: Steps) -> tuple[Integers, Integers]:
    """Return the stretches that repeat a pose once or twice in the middle of a movement."""
    first, last = _repeats(steps)
    before, after = first - 1, last + 1
    is_stale = steps.same_way(before, after) & (steps.size[before] < _FLIP_DEG)
    is_stale &= steps.faster(before, _MOVING_DEG_S) & steps.faster(after, _MOVING_DEG_S)
    frozen_s = steps.time_s[last] - steps.time_s[before]
    is_stale &= frozen_s <= np.where(last - first < 2, BRIDGE_S, LONGEST_REPEAT_S)
    # A lone repeat at a crawl can be real: a stick passes through its dead zone.
    trial = steps.traces.trial_of(first)
    recurs = np.bincount(trial, is_stale, len(steps.traces.lengths))[trial] > 1
    is_stale &= recurs | steps.faster(before, _BRISK_DEG_S) & steps.faster(after, _BRISK_DEG_S)
    return first[is_stale], last[is_stale]


def freezes(steps: Steps) -> tuple[Integers, Integers]:
    """Return the stretches that repeat a pose until a jump catches up."""
    first, last = _repeats(steps)
    before, after, size, time_s = first - 1, last + 1, steps.size, steps.time_s
    frozen_s, same_way = time_s[last] - time_s[before], steps.same_way(before, after)
    frame_s = frozen_s / (last - before)
    # A step over frames that are already lost is merely longer.
    before_deg, jump_deg, next_deg = (
        size[i] / np.rint(steps.elapsed_s[i] / frame_s).clip(1) for i in (before, after, after + 1)
    )
    catches_up = jump_deg > np.maximum(1.8 * np.maximum(before_deg, next_deg), 1)
    catches_up &= steps.faster(after, _GLITCH_DEG_S)
    brief = time_s[last] - time_s[first] <= BRIDGE_S
    resumes = same_way & (frozen_s < _LONGEST_FREEZE_S) & steps.faster(before, _MOVING_DEG_S)
    n_still = steps.traces.total(1.0 * (size[:-2] == 0))[steps.traces.trial_of(first)]
    has_rests = n_still > last - first + 10  # a tracked hand never repeats a pose, even at rest
    # After a longer stop, a jump that ends in rest is more likely a snap turn.
    hides_a_turn = (size[after] > _JUMP_DEG) & (next_deg > 0)
    hides_a_turn |= (resumes | (next_deg > 0) & ~has_rests) & steps.faster(after, _JUMP_DEG_S)
    # The turn stopped dead, and its remainder comes in one frame.
    cut_short = resumes & steps.faster(before, _BRISK_DEG_S) & steps.faster(after, _GLITCH_DEG_S)
    cut_short &= (next_deg + size[after + 2] == 0) & (size[before - 1] + size[before - 2] > 0)
    cut_short &= brief | (jump_deg > 1.25 * before_deg)  # a stick can be tapped for one frame
    lost = cut_short | catches_up & (brief & same_way | hides_a_turn)
    # Where real rests repeat the pose too, only the frames that the jump makes up for were lost.
    n_behind = np.rint(jump_deg / next_deg.clip(1e-6)) - 1
    late_start = lost & ~brief & (has_rests | ~steps.inside[before])
    late_start &= steps.same_way(after, after + 1) & ((n_behind - 1) * frame_s <= BRIDGE_S)
    first = np.where(late_start, np.maximum(after - n_behind, first), first).astype(np.int64)
    return first[lost], last[lost]


def glitches(steps: Steps) -> tuple[Integers, Integers]:
    """Return the stretches between a jump away and a jump straight back."""
    spikes, excess = steps.spikes()
    moves = steps.size[spikes] > 0  # a repeat between the two jumps stands out as well
    spikes, excess = spikes[moves], excess[:, moves]
    away, back, size = spikes[:-1], spikes[1:], length(excess)
    smaller = np.minimum(size[:-1], size[1:])
    cancels = length(excess[:, :-1] + excess[:, 1:]) < smaller
    net = steps.traces.turns_deg(away - 1, back)
    # The object may have moved on meanwhile, by the mean of the steps on both sides in each frame.
    onward = (steps.turn[:, away - 1] + steps.turn[:, back + 1]) / 2 * (back - away + 1)
    returns = np.minimum(length(net), length(net - onward)) < smaller / 2
    lost = (cancels | returns) & (np.diff(steps.traces.trial_of(spikes)) == 0)
    lost &= steps.time_s[back - 1] - steps.time_s[away] <= BRIDGE_S
    # In a series of glitches, every other stretch is the good one between two of them.
    first, last = stretches(lost, np.ones_like(lost))
    lost[lost] = counting_from(first * 0, last - first + 1) % 2 == 0
    return away[lost], back[lost] - 1


def holes(steps: Steps) -> Integers:
    """Return the steps over which rows are missing from the log while the object turned."""
    elapsed_s, size = steps.elapsed_s, steps.size
    i = np.flatnonzero(elapsed_s > BRIDGE_S)
    i = i[size[i] > np.clip(2 * np.maximum(size[i - 1], size[i + 1]), *_HOLE_DEG)]
    frame_s = np.maximum(elapsed_s[i - 1], elapsed_s[i + 1])
    return np.asarray(i[(frame_s > 0) & (frame_s < 0.06) & (elapsed_s[i] > BRIDGE_S + 2 * frame_s)])


def jumps(steps: Steps) -> Integers:
    """Return the steps that no stick or wrist could make, such as a snap turn or a reset."""
    spikes, excess = steps.spikes()
    is_large = np.minimum(steps.size[spikes], length(excess)) > _JUMP_DEG
    return np.asarray(spikes[is_large & steps.faster(spikes, _JUMP_DEG_S)])
