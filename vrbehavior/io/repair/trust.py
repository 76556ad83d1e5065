"""The four rules by which a trace can be trusted, once its brief losses are set aside.

1. Its frames cover the trial, from stimulus onset to the response.
2. Nothing can have happened unseen in a gap.
3. The object never jumps, except by a snap turn.
4. The pose never freezes.

Each function returns the positions of the trials that break a rule.
"""

import numpy as np

from vrbehavior._utils.arrays import Flags, Floats, Integers, starts_of
from vrbehavior._utils.quaternions import dot, length
from vrbehavior.data import unknown
from vrbehavior.data.devices import EDGE_SHARE, THRESHOLD_SHARE
from vrbehavior.data.movement import REPEAT_S, SPAN_S
from vrbehavior.data.traces import Traces
from vrbehavior.io.repair.habits import PAUSE_S
from vrbehavior.io.repair.lost_frames import BRIDGE_S, Bridges
from vrbehavior.io.repair.steps import Steps

_DROPPED_FRAMES = 2.5  # a step of more frames is a gap
_UNCHANGED_DEG, _UNEXPLAINED_SHARE = 0.5, 0.35
_VAGUEST_ONSET_S, _VAGUEST_TURN_DEG = 0.04, 2.0
_BRIEFEST_REST_S = 0.06  # of a thumb that lets go of a stick and pushes it again
_QUICKEST_REACTION_S = 0.15
_CARRIED_DEG, _SLOWEST_FRAME_S = 6.0, 0.06
_SNAP_TOLERANCE_DEG = 1.0
_MOVING_DEG_S = 25.0


def _moves(steps: Steps, i: Integers, trial: Integers) -> Flags:
    """Return which steps are part of a movement, and not of a rest or of its tremor."""
    least_deg_s = np.minimum(EDGE_SHARE * steps.habits.top_deg_s[trial], _MOVING_DEG_S)
    moves = steps.speed(i) > least_deg_s
    return moves & (steps.size[i] > steps.noise_deg[trial]) if moves.any() else moves


def _uncovered(steps: Steps, missing_s: Floats, edge: Integers, is_strict: Flags) -> Integers:
    """Return the trials that lack too much at one end, whose outermost step is ``edge``."""
    slack_s = np.maximum(3 * steps.habits.frame_s, 0.05)
    trial = np.flatnonzero((missing_s > 2 * steps.habits.frame_s) & ~steps.habits.only_movement)
    moves = _moves(steps, edge[trial], trial)
    longest_s = np.where(is_strict, slack_s, np.maximum(slack_s, BRIDGE_S))[trial]
    return trial[moves | (missing_s[trial] > longest_s)]


def _gaps(steps: Steps, is_repeat: Flags, *, is_tracked: bool) -> tuple[Integers, Integers]:
    """Return the trials with a pause in the log, and those with another gap that hides too much."""
    habits, kept, elapsed_s = steps.habits, steps.kept, steps.elapsed_s[:-2]
    is_gap = elapsed_s > steps.traces.per_sample(_DROPPED_FRAMES * habits.frame_s)
    n_lost = np.diff(kept, prepend=0) - 1
    i = np.flatnonzero((is_gap | (n_lost > 0)) & steps.inside[:-2])
    if len(i) and is_repeat.any():  # what a slow tracker repeats is no gap
        n_repeats = np.cumsum(is_repeat)
        lacks_rows = elapsed_s[i] > (n_lost[i] + _DROPPED_FRAMES) * steps.of_trial(
            habits.frame_s, i
        )
        i = i[(n_repeats[kept[i]] - n_repeats[kept[i - 1]] < n_lost[i]) | lacks_rows]
    if not len(i):
        return i, i
    trial, has_rows, gap_s = steps.traces.trial_of(i), n_lost[i] > 0, elapsed_s[i]
    frame_s, top_deg_s = habits.frame_s[trial], habits.top_deg_s[trial]
    noise_deg, (before, after, before_s, miss) = steps.noise_deg[trial], Bridges.over(steps, i)
    was_moving, is_moving = _moves(steps, i - 1, trial), _moves(steps, i + 1, trial)
    at_rest = ~was_moving & ~is_moving & (steps.size[i] < _UNCHANGED_DEG + noise_deg)

    reach_deg = np.maximum(length(before), length(after)) * gap_s
    allowed_deg = steps.least_jump_deg[trial] + _UNEXPLAINED_SHARE * reach_deg
    meets = length(miss) < allowed_deg + steps.tremor_deg[trial] * gap_s / frame_s
    meets &= ~(was_moving & is_moving & (dot(before, after) < 0) & (gap_s > REPEAT_S))
    if is_tracked:
        # With no rows to fill in, the movement would be spread over the whole gap.
        rest_s = np.where(is_moving, before_s, gap_s - before_s)
        is_vague = ~has_rows & (was_moving != is_moving) & (rest_s > _VAGUEST_ONSET_S)
        meets &= ~(is_vague & habits.is_steady[trial] & (steps.size[i] > 0))
    else:  # a deflection does not show how far the object turned meanwhile
        meets = length(after - steps.velocity(i)) * (gap_s - frame_s) < _VAGUEST_TURN_DEG
        meets &= gap_s <= np.maximum(BRIDGE_S, _DROPPED_FRAMES * frame_s)
        at_rest &= meets
    is_brief = gap_s - 2 * frame_s <= BRIDGE_S
    hides = ~(at_rest & (gap_s < PAUSE_S) | is_brief & meets)

    # Where only movement is logged, a gap is a rest, over which one frame's turn may be carried.
    is_rest = habits.only_movement[trial] & ~has_rows
    is_hole = steps.size[i] > np.maximum(_CARRIED_DEG, 2.2 * top_deg_s * frame_s)
    hides = np.where(is_rest, is_hole & ~is_brief & (frame_s < _SLOWEST_FRAME_S), hides)
    return trial[~is_rest & ~has_rows & (gap_s >= PAUSE_S)], trial[hides]


def snap_turns(steps: Steps, end_s: Floats) -> Flags:
    """Return which of the jumps are snap turns."""
    jumps, time_s = steps.jumps, steps.time_s[steps.jumps]
    off_deg = np.abs(steps.of_trial(steps.habits.snaps_deg, jumps) - steps.size[jumps, None])
    is_inside = (time_s > BRIDGE_S) & (steps.of_trial(end_s, jumps) - time_s > BRIDGE_S)
    return np.asarray((off_deg <= _SNAP_TOLERANCE_DEG).any(axis=1) & is_inside)


def _stick_faults(steps: Steps) -> tuple[Integers, Integers]:
    """Return the trials whose stick drops to 0 for an instant, or begins with a stale push."""
    (first, last), time_s = steps.stills, steps.time_s
    trial = steps.traces.trial_of(first)
    pushed_deg_s = THRESHOLD_SHARE * steps.habits.top_deg_s[trial]
    was_pushed = steps.speed(first - 1) > pushed_deg_s
    drops = (
        was_pushed & (steps.speed(last + 1) > pushed_deg_s) & steps.same_way(first - 1, last + 1)
    )
    drops &= time_s[last] - time_s[first - 1] < _BRIEFEST_REST_S
    is_stale = _moves(steps, first - 1, trial) & (time_s[first - 1] < _QUICKEST_REACTION_S)
    return trial[drops], trial[is_stale]


def _stops_dead(steps: Steps, before: Integers, trial: Integers) -> Flags:
    """Return whether a turn is still under way, and not dying away, at the samples ``before``."""
    traces, size, frame_s = steps.traces, steps.size, steps.habits.frame_s[trial]
    start, n_steps = starts_of(traces.lengths)[trial], np.rint(SPAN_S / 2 / frame_s).clip(1)
    middle, earlier = (np.maximum(before - n * n_steps.astype(np.int64), start) for n in (1, 2))
    late_deg, early_deg, net_deg = (
        length(traces.turns_deg(*ends))
        for ends in ((middle, before), (earlier, middle), (earlier, before))
    )
    tremor_deg, path_deg = steps.tremor_deg[trial], np.cumsum(size)
    is_fast = late_deg > _MOVING_DEG_S * n_steps * frame_s + 2 * tremor_deg
    # Without tremor a slow turn shows too, by going straight on.
    is_straight = (net_deg > 0.95 * (path_deg[before] - path_deg[earlier])) & (tremor_deg == 0)
    late_s, early_s = np.diff(steps.time_s[[earlier, middle, before]], axis=0)[::-1]
    goes_on = late_deg * early_s >= early_deg * late_s / 2
    goes_on &= size[before] > size[before - 1] / 2 - 2 * tremor_deg
    goes_on &= size[before] > 2.5 * steps.resolution_deg[trial]
    return np.asarray((is_fast | is_straight) & goes_on & (size[before - 1] > 0))


def _freezes(steps: Steps) -> Integers:
    """Return the trials in which a pose that cannot repeat does, or a hand stops or starts dead."""
    habits, size, (first, last) = steps.habits, steps.size, steps.stills
    trial = steps.traces.trial_of(first)
    trembles = np.isfinite(np.minimum(habits.longest_still_s, habits.longest_held_still_s))
    is_hand = (~habits.is_steady | trembles)[trial]
    first, last, trial = first[is_hand], last[is_hand], trial[is_hand]
    if not len(first):
        return first
    still_s, frame_s = steps.time_s[last] - steps.time_s[first - 1], habits.frame_s[trial]
    frozen = still_s >= habits.longest_still_s[trial]
    stops = _stops_dead(steps, first - 1, trial) & (still_s > REPEAT_S)
    if (held := steps.traces.held) is not None:
        held_s = np.cumsum(np.where(held == 1, steps.elapsed_s[:-2], 0))
        frozen |= held_s[last] - held_s[first - 1] >= habits.longest_held_still_s[trial]
        soon = np.minimum(first + np.rint(BRIDGE_S / frame_s).astype(np.int64), last)
        stops &= (held[first] != 0) & (held[soon] != 0)  # or it was let go
    least_deg = np.maximum(steps.noise_deg[trial], _UNCHANGED_DEG)
    catches_up = (size[last + 1] > 1.5 * size[last + 2] + least_deg) & (frame_s < _SLOWEST_FRAME_S)
    return np.asarray(trial[frozen | (stops | catches_up) & ~habits.is_steady[trial]])


def broken_rules(
    logged: Traces,
    steps: Steps,
    is_repeat: Flags,
    end_s: Floats,
    by_first_frame: Flags,
    *,
    is_tracked: bool,
) -> tuple[dict[str, Integers], Integers]:
    """Return the trials that each reason makes unknown, and those whose first pose is in doubt.

    ``by_first_frame`` marks the trials whose first frame stands for stimulus onset. Frames that are
    missing at either end then shift every time, so fewer may be.
    """
    traces, lenient = steps.traces, np.zeros(len(end_s), bool)
    last = np.cumsum(traces.lengths) - 1
    late = _uncovered(steps, traces.first(traces.time_s), last + 2 - traces.lengths, lenient)
    early = _uncovered(steps, end_s - traces.last(traces.time_s), last, by_first_frame)
    paused, hiding = _gaps(steps, is_repeat, is_tracked=is_tracked)
    if is_tracked:
        jumps, frozen = traces.trial_of(steps.jumps[~snap_turns(steps, end_s)]), _freezes(steps)
    else:
        (drops, jumps), frozen = _stick_faults(steps), late[:0]
        hiding = np.append(hiding, drops)
    # Where the rows are there but their poses are lost, tracking is at fault and not the logging.
    has_first = logged.first(logged.time_s) < traces.first(traces.time_s, np.inf)
    has_last = np.fmin(logged.last(logged.time_s), end_s) > traces.last(traces.time_s) + BRIDGE_S
    never = np.flatnonzero((traces.lengths == 0) & (logged.first(logged.time_s) <= end_s))
    too_late = np.flatnonzero((logged.first(logged.time_s) > end_s) & ~steps.habits.only_movement)
    found = {
        unknown.STARTS_LATE: np.append(late[~has_first[late]], too_late),
        unknown.PAUSED: paused,
        unknown.ENDS_EARLY: early[~has_last[early]],
        unknown.LOST: np.concatenate([late, early, hiding, never]),
        unknown.FROZEN: frozen,
        unknown.JUMPS: jumps,
    }
    # A stale first pose shows only by the jump after it, for which the frames must go on.
    n_first = traces.total((traces.time_s < PAUSE_S).astype(np.float64))
    is_unproven = n_first < PAUSE_S / steps.habits.frame_s - 1
    broken = np.concatenate([early, paused, hiding])
    unsure = [late, too_late, frozen, jumps, early[by_first_frame[early]]]
    return found, np.concatenate([*unsure, broken[is_unproven[broken]]])
