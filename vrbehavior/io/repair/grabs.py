"""Where a log says when the object is held, only the movement in those times turns it."""

from dataclasses import replace

import numpy as np
import pandas as pd

from vrbehavior._utils import quaternions
from vrbehavior._utils.arrays import Flags, Integers, counting_from, starts_of, stretches
from vrbehavior._utils.quaternions import length
from vrbehavior.data.traces import Traces

_TREMOR_DEG = 3.0  # a pose that stays this near to where it was let go has not moved


def with_releases(traces: Traces, session: "pd.Series[int]") -> Traces:
    """Settle the empty cells of ``held``, in the sessions that log any grab.

    They mean "not held" where the log has no other word for that, and else keep the state before.
    """
    held = traces.held
    if held is None or not np.isnan(held).any():
        return traces
    grabs, releases = (
        pd.Series(traces.total(1.0 * (held == state)) > 0).groupby(session).transform("any")
        for state in (1, 0)
    )
    is_release = traces.per_sample(grabs & ~releases) & ~np.isnan(traces.angle_deg)
    states = pd.Series(np.where(is_release & np.isnan(held), 0, held))
    by_trial = states.groupby(traces.per_sample(np.arange(len(traces.lengths))))
    return replace(traces, held=np.array(by_trial.ffill(), np.float64))


def _undo(traces: Traces, anchor: Integers, last: Integers) -> None:
    """Take back, in place, the turn from each ``anchor`` to its ``last`` sample."""
    trial, counts = traces.trial_of(anchor), last - anchor
    ends = np.cumsum(traces.lengths)[trial] - 1
    rank = np.arange(len(trial)) - np.searchsorted(trial, trial)
    for own in (np.flatnonzero(rank == n) for n in range(rank.max() + 1)):
        free = counting_from(anchor[own] + 1, counts[own])
        later = counting_from(last[own] + 1, ends[own] - last[own])
        let_go, left, resumed = (
            np.repeat(anchor[own], counts[own]),
            *(np.repeat(at[own], ends[own] - last[own]) for at in (anchor, last)),
        )
        if (poses := traces.orientation) is None:
            traces.angle_deg[later] += traces.angle_deg[left] - traces.angle_deg[resumed]
            traces.angle_deg[free] = traces.angle_deg[let_go]
        else:
            since = quaternions.between(poses[:, resumed], poses[:, later])
            poses[:, later] = quaternions.multiply(since, poses[:, left])
            poses[:, free] = poses[:, let_go]


def keep_held_movement(traces: Traces, has_grabs: Flags) -> Flags:
    """Stop the object, in place, while it is not held. Return the trials that this changes."""
    changed = np.zeros(len(traces.lengths), bool)
    if traces.held is None or not len(traces.held):
        return changed
    inside = np.ones(len(traces.held), bool)
    inside[starts_of(traces.lengths)[traces.lengths > 0]] = False
    is_free = (traces.held == 0) & traces.per_sample(has_grabs)
    first, last = stretches(is_free & np.roll(is_free, 1) & inside, inside)
    counts = last - first + 1
    frames = counting_from(first, counts)
    away_deg = length(traces.turns_deg(np.repeat(first - 1, counts), frames))
    changed[traces.trial_of(frames[away_deg > _TREMOR_DEG])] = True
    if (own := changed[traces.trial_of(first)]).any():
        _undo(traces, first[own] - 1, last[own])
    return changed
