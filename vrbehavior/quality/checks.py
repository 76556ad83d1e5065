"""The one table of quality checks.

To add a check, add an entry here and a row to docs/quality.md. Reading, ``check``, ``check
--plan``, ``stats.quality`` and the report then all show what it finds.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

import pandas as pd

from vrbehavior.quality.measuring import actions, answers, plan, traces
from vrbehavior.quality.sessions import Measured, Sessions


@dataclass(frozen=True)
class Check:
    """One thing that can be wrong with a session."""

    name: str  # also the ``kind`` of its warning, which saved folders keep
    title: str  # completes "The quality checks found ..."
    measure: Callable[[Sessions], Measured]
    limit: tuple[Literal["below", "above", "at least"], Any]  # the values that fail
    evidence: str  # a format for the measure's ``value`` and its other columns
    consequence: str
    remedy: str
    needs: Literal["trials", "traces", "actions", "plan"] = "trials"
    warns: bool = True  # whether ``read`` warns of it, or ``analyze`` if it needs actions
    doubts: bool = True  # whether ``check --plan`` calls the session doubtful
    flag: str = ""  # its column in ``stats.quality``, if it is one of the flags
    explained_by: str = ""  # it goes unsaid where the check of this name fails too


_DEFAULT_METHOD = "If you named a method, leave it out to get the one that suits the traces"

CHECKS = [
    Check(
        "below_chance",
        "accuracy far below chance",
        answers.accuracy_below_chance,
        ("below", 1 / 3),
        evidence="{value:.0%} correct",
        consequence="Right and wrong answers are probably the wrong way round",
        remedy="If the buttons were swapped, swap the answers in the log. If the layout file's "
        "true and false values are the wrong way round, swap those",
    ),
    Check(
        "near_chance",
        "accuracy near chance",
        answers.accuracy_of_guessers,
        ("below", 0.8),
        evidence="{value:.0%} correct in {trials}{kinds}",
        consequence="Guessing could have given these answers",
        remedy="Ask whether the participant understood the task, and exclude these data if not",
        warns=False,
        flag="is_near_chance",
        explained_by="below_chance",
    ),
    Check(
        "starts_guessing",
        "guessing that starts partway through",
        answers.guesses_to_the_end,
        ("at least", 2.3),
        evidence="{accuracy:.0%} correct in the {trials} from {start} on, and {others:.0%} in the "
        "others",
        consequence="The participant may have given up, so those trials say little about rotation",
        remedy="Ask whether the participant tired or felt unwell, and exclude those trials or the "
        "participant",
        warns=False,
        flag="starts_guessing",
    ),
    Check(
        "one_sided",
        "accuracy no better than chance on one kind of trial",
        answers.guesses_on_one_kind,
        ("at least", 2),
        evidence="{accuracy:.0%} correct in {trials} with {kind}, and {others:.0%} in the others",
        consequence="The participant leans to one answer, so many of the correct answers on the "
        "other trials may be guesses",
        remedy="Ask whether the participant understood both answers and both buttons work, and "
        "exclude these data if not",
        warns=False,
        flag="is_one_sided",
    ),
    Check(
        "unscored",
        "no answers that can be scored",
        lambda sessions: sessions.grouped(sessions.trials["correct"]).count(),
        ("below", 1),
        evidence="no trial is marked right or wrong",
        consequence="Accuracy is unknown",
        remedy="Log the answer and the right answer, or name their columns in a layout file",
        warns=False,
    ),
    Check(
        "fast_answers",
        "implausibly fast answers",
        lambda sessions: sessions.answers.assign(value=lambda t: t["fast"], s=sessions.fast_s),
        ("above", 0.05),
        evidence="{value:.0%} took under {s:g} s",
        consequence="Such answers are probably guesses or slips, and shorten the mean time",
        remedy="Exclude them with --min-rt (in Python, vb.exclude.by_rt_limits)",
        warns=False,
        flag="has_fast_answers",
    ),
    Check(
        "many_time_outs",
        "many time-outs",
        answers.share_of_time_outs,
        ("above", 0.1),
        evidence="{value:.0%} of the trials have no answer",
        consequence="Mean response times lack these trials, which may be the slowest",
        remedy="Test the buttons, lengthen the deadline if it is too short, and report the share "
        "of time-outs",
        warns=False,
        explained_by="unscored",
    ),
    Check(
        "slow_sampling",
        "slow sampling",
        traces.rate_hz,
        ("below", 40),
        evidence="only about {value:.0f} samples a second",
        consequence="Onsets and offsets are precise only to the time between two samples",
        remedy="Log the rotation in every frame. If that is done, use a faster device",
        needs="traces",
        flag="has_slow_sampling",
    ),
    Check(
        "dropped_frames",
        "dropped frames",
        traces.late_frames,
        ("above", 0.05),
        evidence="{value:.0%} of the {frames} came late",
        consequence="Onsets and offsets are precise only to the time between two frames",
        remedy="Before the next session, close other programs or lighten the scene, so that the "
        "application keeps up its frame rate",
        needs="traces",
        warns=False,
        flag="has_dropped_frames",
    ),
    Check(
        "sampling_stopped",
        "a pause in the logging within a trial",
        traces.paused_trials,
        ("above", 0),
        evidence="0.3 s or more without a frame in {trials}",
        consequence="The actions of those trials are unknown. If the application froze, the "
        "participant saw a still picture, and a game's clock leaves out most of that time",
        remedy="Consider excluding those trials, and find out before the next session whether the "
        "application froze",
        needs="traces",
        warns=False,
    ),
    Check(
        "hardly_moving",
        "an object that hardly moves",
        traces.widest_range_deg,
        ("below", 15),  # a few turns in radians span no more
        evidence="at most {value:.2g}° in any trial",
        consequence="The session has few actions or none",
        remedy="If participants did turn the object, the log holds another object or another unit. "
        "Name the right columns under [columns], or the unit under [units], in a layout file",
        needs="traces",
    ),
    Check(
        "drift",
        "an object that never rests, but drifts one way",
        traces.drift_deg_s,
        ("above", 0),
        evidence="{value:.0f}°/s",
        consequence="The drift is no action, but amplitudes and the final angle include it",
        remedy="Recalibrate the tracker, or widen the thumbstick's dead zone in your application",
        needs="traces",
    ),
    Check(
        "missing_traces",
        "traces missing",
        traces.trials_without_a_trace,
        ("above", 0),
        evidence="tracking was lost or not logged in {trials}",
        consequence="The actions of those trials are unknown, but their answers and times count",
        remedy="The column why_unknown gives each trial's reason. Restore any missing file of "
        "frames, or else repair the logging or the tracking before the next session",
        warns=False,
        flag="lacks_traces",
        explained_by="sampling_stopped",
    ),
    Check(
        "many_lost_frames",
        "frequent brief losses of tracking",
        traces.share_bridged,
        ("above", 0.1),
        evidence="{value:.0%} of the frames",
        consequence="Those frames were filled in by interpolation, so speeds are less precise",
        remedy="Before the next session, improve the lighting and the tracker's view of the hands "
        "or controllers",
        needs="traces",
        warns=False,
    ),
    Check(
        "frozen",
        "a stretch of trials with no movement at all",
        traces.frozen_trials,
        ("above", 0),
        evidence="the object never moves in {trials}",
        consequence="Those trials count as having no action",
        remedy="Find out whether the participant stopped turning the object or the tracking "
        "failed. If it failed, exclude those trials",
        needs="traces",
        warns=False,
    ),
    Check(
        "noisy",
        "many very brief and small actions",
        actions.share_of_twitches,
        ("at least", actions.MOST_TWITCHES),
        evidence="{value:.0%} of the actions",
        consequence="The chosen method counts each as an action, whether it was meant or is noise",
        remedy="To ignore them, give --min-amplitude 10 (in Python, min_amplitude_deg=10). "
        f"{_DEFAULT_METHOD}",
        needs="actions",
        doubts=False,
    ),
    Check(
        "missed_rotation",
        "much rotation that is too slow to be an action",
        actions.share_outside_actions,
        ("above", 0.5),
        evidence="{value:.0%} of the rotation is outside any action",
        consequence="It counts towards the final angle, but not towards actions and phases",
        remedy=f"To count it, lower --threshold (in Python, threshold_deg_s). {_DEFAULT_METHOD}",
        needs="actions",
        doubts=False,
        explained_by="noisy",
    ),
    Check(
        "not_in_plan",
        "no planned trials",
        lambda session: pd.Series([len(session.plan)]),
        ("below", 1),
        evidence="the plan has no participant of this name",
        consequence="The session cannot be compared with the plan",
        remedy="Spell the name in the log as the plan does",
        needs="plan",
    ),
    Check(
        "missing_trials",
        "planned trials that the log lacks",
        plan.missing_trials,
        ("above", 0),
        evidence="{trials}",
        consequence="The conditions may no longer be balanced",
        remedy="Look for a second log of this participant, or run those trials",
        needs="plan",
    ),
    Check(
        "repeated_trials",
        "trials that were logged more than once",
        plan.repeated_trials,
        ("above", 0),
        evidence="{trials}",
        consequence="They cannot be analysed, since nothing says which copy counts",
        remedy="Keep one copy of each in the logs",
        needs="plan",
    ),
    Check(
        "unreadable_trials",
        "trials that cannot be read",
        plan.unreadable_trials,
        ("above", 0),
        evidence="{trials}",
        consequence="They cannot be analysed",
        remedy="Correct the problems that are listed below",
        needs="plan",
    ),
    Check(
        "unplanned_trials",
        "trials that the plan lacks",
        lambda session: session.counting(~session.trials["trial"].isin(session.plan["trial"])),
        ("above", 0),
        evidence="{trials}",
        consequence="The conditions may no longer be balanced",
        remedy="Give the plan that this session ran or, if this is that plan, exclude the extra "
        "trials",
        needs="plan",
        explained_by="not_in_plan",
    ),
    Check(
        "nothing_to_compare",
        "a log that does not say what was shown",
        plan.n_comparable,
        ("below", 1),
        evidence="it gives no condition, shape or angle",
        consequence="The session cannot be compared with the plan",
        remedy="Log each trial's condition and angles, or name their columns in a layout file",
        needs="plan",
    ),
    Check(
        "changed_trials",
        "trials that differ from the plan",
        plan.changed_trials,
        ("above", 0),
        evidence="{trials}, in {columns}",
        consequence="The participant may have seen other stimuli than were planned",
        remedy="Make the application load this participant's list and show it unchanged, and "
        "exclude trials that showed the wrong stimuli",
        needs="plan",
    ),
]
