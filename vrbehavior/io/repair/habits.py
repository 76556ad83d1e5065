"""What is usual in a log. A trial is judged against the other trials of its setup or session."""

from dataclasses import dataclass, fields
from typing import Self

import numpy as np
import pandas as pd

from vrbehavior._utils.arrays import Flags, Floats, stretches
from vrbehavior._utils.quaternions import length
from vrbehavior.data import devices
from vrbehavior.data.movement import (
    COARSEST_DEG,
    Movement,
    Spans,
    frame_times_s,
    rounding_deg,
    some_of,
)
from vrbehavior.data.traces import PAPER_GAIN_DEG_S, Traces
from vrbehavior.io.layout.columns import Layout
from vrbehavior.io.layout.findings import Part

PAUSE_S = 0.3 - 1e-4  # a turn there and back takes longer. Unity's clock cuts a freeze to 0.333 s

_RARE, _LIKELIEST_REPEAT = 1e-6, 0.72  # chances: one too small to matter, and one for a frame
_TRIALS_TO_JUDGE_BY = 12  # of a session
_SPANS_OF_A_REST = 3
_SMALLEST_SNAP_DEG = 5.0
# About 3% of the pushes in the data of Khazoum et al. 2025 are such taps.
_LONGEST_TAP_S, _FULL_SHARES, _FEWEST_TAPS, _TAPS_SHARE = 0.06, (0.85, 1.15), 3, 0.015


@dataclass(frozen=True)
class Habits:
    """Each field has a value for each trial."""

    frame_s: Floats
    only_movement: Flags  # frames are logged only while the object moves
    is_steady: Flags  # it turns as with a stick, which starts and stops at once
    can_tap: Flags  # a stick is stated, or is often tapped, so a turn of one frame may be a tap
    top_deg_s: Floats
    tremor_deg: Floats
    rounding_deg: Floats
    # For how long the pose can repeat while the tracker works: for ever, unless it trembles.
    longest_still_s: Floats
    longest_held_still_s: Floats
    snaps_deg: Floats  # a column for each size of snap turn, or NaN

    def __getitem__(self, trials: slice) -> Self:
        return type(self)(*(getattr(self, field.name)[trials] for field in fields(self)))


def _span_counts(traces: Traces) -> pd.DataFrame:
    """Count each trial's spans of each kind."""
    traces, n_trials = traces.without(np.isnan(traces.angle_deg)), len(traces.lengths)
    turn, frame_s = traces.step_turns_deg(), frame_times_s(traces)
    spans = Spans.of(traces, turn, length(turn), frame_s)
    held = np.zeros(len(spans.first), bool)
    if traces.held is not None:
        held = traces.held[spans.first] == 1
    early = spans.first - np.append(0, np.cumsum(traces.lengths))[spans.trial]
    early = early * frame_s[spans.trial] < 0.25
    kinds = {"spans": spans.rests | True, "rests": spans.rests}
    for name, where in (("early", early & ~held), ("held", held)):
        wavers = (spans.trembles | spans.flickers) & where
        kinds[f"still_{name}"], kinds[f"wavers_{name}"] = spans.is_still & where, wavers
        kinds[f"repeats_{name}"] = spans.repeat_share * wavers
    counts = {name: np.bincount(spans.trial, kind, n_trials) for name, kind in kinds.items()}
    return pd.DataFrame(counts).assign(logged_s=traces.lengths * frame_s)


def _of_sessions(part: Part, session: "pd.Series[int]", is_coarse: Flags) -> pd.DataFrame:
    """Return for each trial how its session is logged, and for how many frames poses repeat."""
    logged = session[part.traces.lengths > 0]
    every = np.ceil(logged.groupby(logged).transform("size") / _TRIALS_TO_JUDGE_BY)
    chosen = logged.index[logged.groupby(logged).cumcount() % every == 0].to_numpy()
    counts = [_span_counts(batch) for batch in part.traces.take(chosen).split()]
    table = pd.concat(counts).set_axis(chosen)
    table["has_rest"] = table["rests"] >= _SPANS_OF_A_REST
    table["is_covered"] = table["logged_s"] > 0.8 * part.trials["rt_s"][chosen]
    table["is_coarse"] = is_coarse[chosen] | (part.traces.orientation is not None)
    means = table.astype(float).groupby(session[chosen]).mean()
    logs_rests = (means["has_rest"] >= 0.25) | (means["rests"] > means["spans"] / 2)
    found = pd.DataFrame({"only_movement": ~logs_rests & (means["is_covered"] < 0.5)})
    # An object that trembles before anyone reaches for it is tracked all the time.
    for name, weight in (("early", 1), ("held", 0.5)):
        wavers = means[f"wavers_{name}"]
        share = (means[f"repeats_{name}"] / wavers).clip(_RARE, 1 - _RARE)
        # Rounding repeats a faint tremor's pose by chance, and some poses far more than most:
        # all the more if four numbers are rounded, or one to whole degrees.
        chance = share ** np.where(means["is_coarse"], 0.25, 0.5)
        trembles = (wavers > weight * means[f"still_{name}"]) & (chance < _LIKELIEST_REPEAT)
        found[name] = (np.log(_RARE) / np.log(chance)).where(trembles, np.inf)
    found = found.astype(float).reindex(session).set_axis(session.index)
    # A session with no frames was logged as the others in its setup were.
    usual = found["only_movement"].groupby(part.trials["setup"]).transform("mean")
    return found.assign(only_movement=found["only_movement"].fillna(usual) > 0.5).fillna(np.inf)


def _snap_sizes_deg(traces: Traces) -> Floats:
    """Return the sizes in which an object that never turns smoothly jumps again and again."""
    size = length(traces.step_turns_deg())
    sizes_deg, counts = np.unique(size[size >= _SMALLEST_SNAP_DEG].round(), return_counts=True)
    return np.asarray(sizes_deg[counts >= min(counts.sum(), 2)])


def _shows_taps(traces: Traces, top_deg_s: float) -> bool:
    """Return whether a stick's pushes are often as brief as a tap."""
    frame_s = traces.per_sample(frame_times_s(traces))
    share = length(traces.step_turns_deg()) / (top_deg_s * frame_s)  # of full deflection
    first, last = stretches(share > devices.EDGE_SHARE, np.ones(len(share), bool))
    if not len(first):
        return False
    peak, n_frames = np.maximum.reduceat(share, first), last - first + 1
    # A lone step at any other speed than the stick's full one may be a tracker's fault.
    is_tap = peak > np.where(n_frames == 1, _FULL_SHARES[0], devices.THRESHOLD_SHARE)
    is_tap &= (peak < _FULL_SHARES[1]) & (n_frames * frame_s[first] < _LONGEST_TAP_S)
    return bool(is_tap.sum() >= max(_FEWEST_TAPS, _TAPS_SHARE * len(first)))


def habits_of(part: Part, session: "pd.Series[int]", layout: Layout) -> Habits:
    """Measure the habits of a frame log, or take them from what it or the layout states."""
    traces, trials, stated = part.traces, part.trials, layout.section("trace")
    frame_s, (names, gain_deg_s) = frame_times_s(traces), devices.stated(trials)
    by_stick = (names == devices.STICK).to_numpy(bool)
    is_steady, (top_deg_s, tremor_deg_s, step_deg) = by_stick.copy(), np.zeros((3, len(trials)))
    can_tap = by_stick & (devices.DEVICE in trials)
    snaps_deg = np.full((len(trials), 8), np.nan)
    for rows in trials.groupby([trials["setup"], by_stick], dropna=False).indices.values():
        some = some_of(traces, np.isin(np.arange(len(trials)), rows))
        moves = Movement.of(some)
        is_steady[rows] |= moves.is_steady
        top_deg_s[rows] = np.nan_to_num(moves.top_deg_s, nan=PAPER_GAIN_DEG_S)
        tremor_deg_s[rows], step_deg[rows] = moves.tremor_deg_s, rounding_deg(some)
        if is_steady[rows].all() and moves.noise_deg < 2 * COARSEST_DEG:
            step_deg[rows] = step_deg[rows].clip(min(moves.noise_deg, COARSEST_DEG))
        if moves.is_steady and moves.top_deg_s > 0:
            can_tap[rows] |= _shows_taps(some, moves.top_deg_s)
        if np.isnan(moves.top_deg_s) and "snap_deg" not in stated:
            sizes_deg = _snap_sizes_deg(some)[: snaps_deg.shape[1]]
            snaps_deg[rows, : len(sizes_deg)] = sizes_deg
    if "snap_deg" in stated:
        snaps_deg[:, 0] = stated["snap_deg"]
    sessions = _of_sessions(part, session, step_deg > COARSEST_DEG / 2)
    return Habits(
        frame_s,
        np.broadcast_to(stated.get("only_movement", sessions["only_movement"]), len(trials)),
        is_steady,
        can_tap,
        np.where(by_stick & (gain_deg_s > 0), gain_deg_s, top_deg_s),
        tremor_deg_s * frame_s,
        step_deg,
        np.maximum(sessions["early"].to_numpy() * frame_s, PAUSE_S),
        np.maximum(sessions["held"].to_numpy() * frame_s, PAUSE_S),
        snaps_deg,
    )
