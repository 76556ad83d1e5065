"""Say whether to keep each session of a planned study."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from vrbehavior.data import schema
from vrbehavior.data.record import Contents
from vrbehavior.errors import Problem, counted, quoted
from vrbehavior.quality.checks import CHECKS
from vrbehavior.quality.judging import FailedCheck, judge, unexplained
from vrbehavior.quality.measuring.traces import counts_of
from vrbehavior.quality.sessions import SESSION, Sessions

# The kinds of reading's own messages that a verdict's facts and doubts make needless.
_SUMMED_UP = {"time_outs", "repeated", "lost_tracking", "unknown_actions", "jump"}


@dataclass(frozen=True)
class Verdict:
    """A session is to be kept if there are no ``doubts``."""

    session: str
    facts: dict[str, str]
    doubts: list[FailedCheck]

    def lines(self, *, with_facts: bool) -> Iterator[str]:
        """Yield the verdict and its reasons, to be printed."""
        yield f"Session of {self.session}: {'DOUBTFUL' if self.doubts else 'KEEP'}"
        if with_facts:
            yield from (f"  {topic:<10}{fact}" for topic, fact in self.facts.items())
        for doubt in self.doubts:
            yield f"  ! Found {doubt}. {doubt.check.consequence}. {doubt.check.remedy}."


def is_in_verdicts(kind: str) -> bool:
    """Whether the verdicts already tell what a problem or a warning of this kind would."""
    return kind in _SUMMED_UP or any(check.name == kind and check.doubts for check in CHECKS)


def _facts(session: Sessions) -> Iterator[tuple[str, str]]:
    (row,) = session.answers.join(session.sampling).to_dict("records")
    if pd.notna(row["accuracy"]):
        yield "Answers", f"{row['accuracy']:.0%} correct, {row['n_time_outs']} unanswered"
    if pd.notna(row["median_rt_s"]):
        fast = f"{row['fast']:.0%} under {session.fast_s:g} s"
        yield "Times", f"median {row['median_rt_s']:.2f} s, {fast}"
    if pd.notna(row["rate_hz"]):
        n_lost = int(counts_of(session, "n_lost_frames")[session.trials["has_trace"]].sum())
        logged = f"{counted(row['n_traces'], 'trial')} at {row['rate_hz']:.0f} Hz"
        yield "Movement", f"{logged}, {counted(n_lost, 'lost frame')} filled in"
    else:
        yield "Movement", "none was logged"


def _verdict(
    key: pd.DataFrame, logged: Contents, unread: pd.DataFrame, plan: pd.DataFrame
) -> Verdict:
    labels = logged.trials["trial"]
    facts = {"Trials": f"{labels.isin(plan['trial']).sum()} of {len(plan)} planned"}
    whole = replace(Sessions.of(logged), keys=key, plan=plan, unread=unread)
    doubts = judge(whole, [check for check in CHECKS if check.doubts and check.needs == "plan"])
    # Practice trials count only towards the list.
    practice = plan[plan["practice"].eq(True).fillna(False)] if "practice" in plan else plan[:0]
    if len(rows := np.flatnonzero(~labels.isin(practice["trial"]))):
        session = Sessions.of(logged.take(rows))
        facts.update(_facts(session))
        doubts += judge(session, [check for check in CHECKS if check.doubts])
    named = (f"{k} {quoted(key[k][0])}" for k in SESSION if key[k][0] != schema.KEY_DEFAULTS.get(k))
    return Verdict(", ".join(named), facts, unexplained(doubts))


def verdicts(contents: Contents, invalid: Iterable[Problem], plan: pd.DataFrame) -> list[Verdict]:
    """Judge each session on its own. ``invalid`` are the problems that spoiled single trials."""
    kinds = {str(problem): problem.kind for problem in invalid}
    unread = contents.exclusions.dropna(subset=schema.KEY)
    # Of the copies of a repeated trial, only the later ones have a problem of their own.
    unread = unread.assign(kind=unread["reason"].map(kinds)).dropna(subset="kind")
    keys = pd.concat([contents.trials[SESSION], unread[SESSION]]).drop_duplicates()
    of_trials = schema.positions_in(keys, contents.trials, SESSION)
    of_unread = schema.positions_in(keys, unread, SESSION)
    return [
        _verdict(
            keys.iloc[[n]].reset_index(drop=True),
            contents.take(np.flatnonzero(of_trials == n)),
            unread[of_unread == n],
            plan[plan["participant"] == participant],
        )
        for n, participant in enumerate(keys["participant"])
    ]
