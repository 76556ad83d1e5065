"""Hold each logged session against its planned list, and say what is doubtful about it."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from vrbehavior._utils import angles, quaternions
from vrbehavior._utils.arrays import Flags
from vrbehavior.data import schema, targets
from vrbehavior.data.record import Contents, contents_of, record_of
from vrbehavior.data.study import Study
from vrbehavior.errors import InputError, counted, first_few, quoted, refuse
from vrbehavior.io.assemble import plausibility, trace_checks
from vrbehavior.io.formats.choosing import PartReader
from vrbehavior.io.layout.columns import Layout
from vrbehavior.io.layout.findings import ROW, Findings
from vrbehavior.io.repair.lost_frames import LONGEST_BRIDGE_S
from vrbehavior.stats.descriptives.quality import FAST_S, quality
from vrbehavior.stimuli.design.folder import TRIALS_FILE

# The kinds of reading's warnings that put a session in doubt, and all that a verdict covers.
_DOUBTFUL_KINDS = {"below_chance", "rt_unit", "hardly_moving", "drift", "coarse_clock"}
COVERED_KINDS = _DOUBTFUL_KINDS | {"slow_sampling", "time_outs", "repeated"}
COVERED_KINDS |= {"lost_tracking", "unknown_actions", "jump"}

_SESSION = schema.KEY[:3]
_TOLERANCE_DEG = 6.0  # a first frame may come after one frame's turn at full deflection
_MOST_LOST = 0.1  # of answers to time-outs, of frames to bridging, or of trials to jumps
_LONGEST_GAP_S = _LONGEST_STILL_GRAB_S = 0.5
_LEAST_CHANCE = 1e-4


@dataclass(frozen=True)
class Verdict:
    """A session is to be kept if there are no ``doubts``."""

    session: str
    facts: dict[str, str]
    doubts: list[str]


def read_plan(path: Path) -> pd.DataFrame:
    """Return the planned trials in a design's folder, or in its trials.csv."""
    file, findings = path / TRIALS_FILE if path.is_dir() else path, Findings()
    part = PartReader(Layout(), findings).part(file, "the plan")
    if findings.problems():
        raise InputError(findings.problems())
    if not {"participant", "trial", "is_match"} <= part.columns.keys():
        what = "this is no plan, as it lacks one of the columns participant, trial and is_match"
        raise refuse(what, "Give the folder that vrbehavior design wrote", file=file)
    if (twice := part.trials.duplicated(["participant", "trial"])).any():
        what, remedy = "this trial is planned twice", "Give each trial its own number"
        raise refuse(what, remedy, file=file, row=int(part.trials[ROW][twice].iloc[0]))
    return part.trials


def _some(trials: "pd.Series[Any]") -> str:
    numbers = trials.drop_duplicates().tolist()
    return f"{counted(len(numbers), 'trial')} ({first_few(numbers)})"


def _differences(logged: pd.DataFrame, planned: pd.DataFrame) -> dict[str, Flags]:
    """For each thing that both tables tell of the same trials, flag those where it differs."""
    found = {}
    for name in ("is_match", "shape", "movable_shape", "block"):
        if name in planned and name in logged and logged[name].notna().any():
            ours, theirs = (schema.as_text(table[name]).str.lower() for table in (planned, logged))
            found[name] = ((ours != theirs) & ours.notna()).to_numpy()
    apart_deg = {
        name: angles.fold(logged[name] - planned[name])
        for name in ("disparity_deg", "target_deg", "movable_deg")
    }
    for role, columns in (("target", targets.TARGET), ("movable object", targets.MOVABLE)):
        turn = quaternions.between(*(targets.rows_of(t, columns) for t in (planned, logged)))
        apart_deg[f"the {role}'s orientation"] = quaternions.length(quaternions.to_vectors(turn))
    return found | {
        name: apart > _TOLERANCE_DEG
        for name, apart in apart_deg.items()
        if not np.isnan(apart).all()
    }


def _list_doubts(logged: pd.DataFrame, invalid: pd.DataFrame, plan: pd.DataFrame) -> Iterator[str]:
    if plan.empty:
        yield "Not as planned: the plan has no participant of this name."
        return
    if (missing := ~plan["trial"].isin([*logged["trial"], *invalid["trial"]])).any():
        yield f"Missing: {_some(plan['trial'][missing])}."
    if (repeated := invalid["kind"] == "repeated").any():
        yield f"Repeated: {_some(invalid['trial'][repeated])}. Keep one run of each in the log."
    if not repeated.all():
        yield f"Unreadable: {_some(invalid['trial'][~repeated])}."
    row = schema.positions_in(plan, logged, ["trial"])
    if (row < 0).any():
        yield f"Not as planned: the list does not hold {_some(logged['trial'][row < 0])}."
    logged = logged[row >= 0].reset_index(drop=True)
    differences = _differences(logged, plan.take(row[row >= 0]).reset_index(drop=True))
    if len(logged) and not differences:
        yield "The log does not say what was shown, so it cannot be held against the plan."
    if names := [name for name, differs in differences.items() if differs.any()]:
        trials = logged["trial"][np.any(list(differences.values()), axis=0)]
        yield f"Not as planned: {_some(trials)}, in {', '.join(names)}."


def _longest_stillness(is_still: Flags) -> slice:
    """Return the longest run of still trials if the others make it too unlikely, or no trial."""
    edges = np.flatnonzero(np.diff(is_still, prepend=False, append=False)).reshape(-1, 2)
    start, end = max(edges, key=np.ptp, default=(0, 0))
    n, length = len(is_still), end - start
    p_still = (is_still.sum() - length + 1) / (n - length + 2)  # Laplace's rule of succession
    return slice(start, end) if length < n and n * p_still**length < _LEAST_CHANCE else slice(0)


def _tracking_doubts(session: Contents) -> Iterator[str]:
    trials, traces = session.trials, session.traces
    lost, jumps = (_counts(trials, name) for name in ("n_lost_frames", "n_jumps"))
    has_trace = trials["has_trace"].to_numpy()
    if (has_trace.any() or lost.any()) and not has_trace.all():
        what = f"Tracking was lost or frozen for over {LONGEST_BRIDGE_S:g} s"
        yield f"{what} in {_some(trials['trial'][~has_trace])}, whose actions are unknown."
    if (share := lost[has_trace].sum() / max(len(traces.time_s), 1)) > _MOST_LOST:
        yield f"Tracking was lost or frozen in {share:.0%} of the frames, each time briefly."
    if (jumps > 0).mean() > _MOST_LOST:
        yield f"The object jumps, as after lost tracking, in {_some(trials['trial'][jumps > 0])}."
    is_still = has_trace & (trace_checks.range_deg(traces) == 0)
    frozen = np.zeros(len(trials), bool)
    frozen[np.flatnonzero(has_trace)[_longest_stillness(is_still[has_trace])]] = True
    if traces.held is not None and (traces.held == 0).any():
        held_s = traces.total(traces.steps(traces.time_s) * (traces.held == 1))
        frozen |= is_still & (held_s > _LONGEST_STILL_GRAB_S)
    if frozen.any():
        yield f"Tracking seems frozen: the object never moves in {_some(trials['trial'][frozen])}."


def _counts(trials: pd.DataFrame, name: str) -> np.ndarray:
    return np.asarray(np.nan_to_num(targets.rows_of(trials, [name])[0]))


def _judge_data(session: Contents) -> tuple[dict[str, str], list[str]]:
    """Return the facts and doubts about a session's answers, sampling and tracking."""
    trials, n_frames = session.trials, len(session.traces.time_s)
    row, findings = quality(record_of(Study, session)).iloc[0], Findings()
    plausibility.warn_of_implausible(trials, session.traces, findings)
    implausible = {p.kind: p for p in findings.warnings if p.kind in _DOUBTFUL_KINDS}
    doubts = [f"{p.what[0].upper()}{p.what[1:]}. {p.remedy}." for p in implausible.values()]
    # Each flag of ``quality`` that is not said better elsewhere.
    flags = {
        "has_fast_answers": f"Fast guesses: {row['fast']:.0%} took under {FAST_S:g} s.",
        "has_slow_sampling": f"Slow sampling: {row['rate_hz']:.0f} Hz may miss brief actions.",
        "has_dropped_frames": (
            f"Uneven sampling: {row['dropped_frames']:.0%} of frames were dropped."
        ),
    }
    if "below_chance" not in implausible:
        flags["is_near_chance"] = f"Accuracy is near chance: {row['accuracy']:.0%}."
    doubts += [doubt for flag, doubt in flags.items() if row[flag]]
    if np.isnan(row["accuracy"]):
        doubts.append("No answer can be scored.")
    elif row["n_time_outs"] > _MOST_LOST * len(trials):
        doubts.append(f"Time-outs: {counted(row['n_time_outs'], 'trial')} had no answer.")
    # A log that samples only movement has a gap at every rest.
    has_every_frame = n_frames / row["rate_hz"] > 0.7 * trials["rt_s"][trials["has_trace"]].sum()
    if has_every_frame and row["longest_gap_s"] > _LONGEST_GAP_S:
        doubts.append(f"Sampling stopped for up to {row['longest_gap_s']:.1f} s within a trial.")
    facts = {}
    if not np.isnan(row["accuracy"]):
        facts["Answers"] = f"{row['accuracy']:.0%} correct, {row['n_time_outs']} unanswered"
    if not np.isnan(row["median_rt_s"]):
        facts["Times"] = f"median {row['median_rt_s']:.2f} s, {row['fast']:.0%} under {FAST_S:g} s"
    facts["Movement"] = "none was logged"
    if n_frames > 1:
        bridged = counted(int(_counts(trials, "n_lost_frames")[trials["has_trace"]].sum()), "frame")
        facts["Movement"] = (
            f"{counted(row['n_traces'], 'trial')} at {row['rate_hz']:.0f} Hz, {bridged} bridged"
        )
    return facts, [*doubts, *_tracking_doubts(session)]


def verdicts(study: Study, findings: Findings, plan: pd.DataFrame) -> list[Verdict]:
    """Judge each session of a study. ``findings`` are those of reading it."""
    contents = contents_of(study)
    kinds = {str(problem): problem.kind for problem in findings.invalid}
    invalid = contents.exclusions.dropna(subset=schema.KEY)
    # Of the copies of a repeated trial, only the later ones have a problem of their own.
    invalid = invalid.assign(kind=invalid["reason"].map(kinds)).dropna(subset="kind")
    sessions = pd.concat([contents.trials[_SESSION], invalid[_SESSION]]).drop_duplicates()
    found = []
    for key in sessions.to_dict("records"):
        is_logged, is_invalid = (
            (table[_SESSION] == pd.Series(key)).all(axis=1) for table in (contents.trials, invalid)
        )
        logged, own = contents.trials[is_logged], plan[plan["participant"] == key["participant"]]
        facts = {"Trials": f"{logged['trial'].isin(own['trial']).sum()} of {len(own)} planned"}
        doubts = list(_list_doubts(logged, invalid[is_invalid], own))
        practice = own["trial"][own["practice"].eq(True).fillna(False)] if "practice" in own else []
        if len(rows := np.flatnonzero(is_logged & ~contents.trials["trial"].isin(practice))):
            trials = contents.trials.take(rows).reset_index(drop=True)
            more_facts, more_doubts = _judge_data(Contents(trials, contents.traces.take(rows)))
            facts, doubts = facts | more_facts, doubts + more_doubts
        named = (f"{k} {quoted(v)}" for k, v in key.items() if v != schema.KEY_DEFAULTS.get(str(k)))
        found.append(Verdict(", ".join(named), facts, doubts))
    return found
