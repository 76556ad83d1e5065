"""Say whether to keep each session of a planned study."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from vrbehavior.data import schema
from vrbehavior.data.practice import is_practice
from vrbehavior.data.record import Contents
from vrbehavior.errors import Problem, counted, numbered, quoted
from vrbehavior.quality.checks import CHECKS
from vrbehavior.quality.judging import FailedCheck, judge, unexplained
from vrbehavior.quality.measuring.traces import counts_of
from vrbehavior.quality.sessions import SESSION, Sessions

# The kinds of reading's own messages that a verdict's facts and doubts make needless.
_SUMMED_UP = {"time_outs", "repeated", "lost_tracking", "unknown_actions"}


@dataclass(frozen=True)
class Verdict:
    """A session is to be kept if there are no ``doubts``."""

    session: str
    facts: list[tuple[str, str]]
    doubts: list[FailedCheck]

    def lines(self, *, with_facts: bool) -> Iterator[str]:
        """Yield the verdict and its reasons, to be printed."""
        yield f"Session of {self.session}: {'DOUBTFUL' if self.doubts else 'KEEP'}"
        if with_facts:
            yield from (f"  {topic:<10}{fact}" for topic, fact in self.facts)
        for doubt in self.doubts:
            yield f"  ! Found {doubt}. {doubt.check.consequence}. {doubt.check.remedy}."


def is_in_verdicts(kind: str) -> bool:
    """Whether the verdicts already tell what a problem or a warning of this kind would."""
    return kind in _SUMMED_UP or any(check.name == kind and check.doubts for check in CHECKS)


def _facts(parts: Sessions) -> Iterator[tuple[str, str]]:
    n_lost = parts.grouped(counts_of(parts, "n_lost_frames") * parts.trials["has_trace"]).sum()
    table = parts.answers.join(parts.sampling).assign(n_lost=n_lost, setup=parts.keys["setup"])
    table["first"] = parts.grouped(pd.to_numeric(parts.trials["trial"], errors="coerce")).min()
    for row in table.sort_values("first").to_dict("records"):
        if len(table) > 1:
            yield "", f"--- {row['setup']} ---"
        if pd.notna(row["accuracy"]):
            yield "Answers", f"{row['accuracy']:.0%} correct, {row['n_time_outs']} unanswered"
        if pd.notna(row["median_rt_s"]):
            fast = f"{row['fast']:.0%} under {parts.fast_s:g} s"
            yield "Times", f"median {row['median_rt_s']:.2f} s, {fast}"
        if pd.notna(row["rate_hz"]):
            logged = f"{counted(row['n_traces'], 'trial')} at {row['rate_hz']:.0f} Hz"
            yield "Movement", f"{logged}, {counted(int(row['n_lost']), 'lost frame')} filled in"
        else:
            yield "Movement", "none was logged"


def _verdict(
    key: pd.DataFrame, logged: Contents, unread: pd.DataFrame, plan: pd.DataFrame
) -> Verdict:
    trials = logged.trials
    n_planned = trials["trial"].drop_duplicates().isin(plan["trial"]).sum()
    facts = [("Trials", f"{n_planned} of {len(plan)} planned")]
    if "attempt" in trials:  # as vrbehavior run logs it
        again = trials["trial"][pd.to_numeric(trials["attempt"], errors="coerce").fillna(1) > 1]
        if len(again):
            facts.append(("Voided", f"{numbered(list(again), 'trial')}, shown again later"))
    whole = Sessions(logged, pd.Series(0, trials.index), key, plan=plan, unread=unread)
    doubts = judge(whole, [check for check in CHECKS if check.doubts and check.needs == "plan"])
    # Practice trials count only towards the list.
    practice = plan[is_practice(plan)]
    if len(rows := np.flatnonzero(~trials["trial"].isin(practice["trial"]))):
        parts = Sessions.of(logged.take(rows))
        facts += _facts(parts)
        doubts += judge(parts, [check for check in CHECKS if check.doubts])
    named = (f"{k} {quoted(key[k][0])}" for k in SESSION if key[k][0] != schema.KEY_DEFAULTS.get(k))
    return Verdict(", ".join(named), facts, unexplained(doubts))


def _runs_of_the_list(found: pd.DataFrame, plan: pd.DataFrame) -> pd.DataFrame:
    """Return the key of each trial's run through the list, which may span several setups.

    Only a list with one setup, whose trials the log repeats in another, was run once in each.
    """
    sitting = [found["participant"], found["session"]]
    n_setups = found.groupby([*sitting, found["trial"]])["setup"].transform("nunique")
    is_rerun = (n_setups.groupby(sitting).transform("max") > 1) & (plan["setup"].nunique() <= 1)
    return found[SESSION].assign(setup=found["setup"].where(is_rerun, schema.KEY_DEFAULTS["setup"]))


def verdicts(contents: Contents, invalid: Iterable[Problem], plan: pd.DataFrame) -> list[Verdict]:
    """Judge each session on its own. ``invalid`` are the problems that spoiled single trials."""
    kinds = {str(problem): problem.kind for problem in invalid}
    unread = contents.exclusions.dropna(subset=schema.KEY)
    # Of the copies of a repeated trial, only the later ones have a problem of their own.
    unread = unread.assign(kind=unread["reason"].map(kinds)).dropna(subset="kind")
    found = pd.concat([contents.trials[schema.KEY], unread[schema.KEY]], ignore_index=True)
    keys = (runs := _runs_of_the_list(found, plan)).drop_duplicates()
    of_trials, of_unread = np.split(
        schema.positions_in(keys, runs, SESSION), [len(contents.trials)]
    )
    return [
        _verdict(
            keys.iloc[[n]].reset_index(drop=True),
            contents.take(np.flatnonzero(of_trials == n)),
            unread[of_unread == n],
            plan[plan["participant"] == participant],
        )
        for n, participant in enumerate(keys["participant"])
    ]
