"""Apply the table of checks, and put what they find into words."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from vrbehavior._utils.arrays import Flags, Floats
from vrbehavior.data import schema
from vrbehavior.errors import Notice, quoted, roll_call
from vrbehavior.quality.checks import Check
from vrbehavior.quality.sessions import SESSION, Sessions

_FAILS: dict[str, Callable[[Floats, Any], Flags]] = {
    "below": np.less,
    "above": np.greater,
    "at least": np.greater_equal,
}


@dataclass(frozen=True)
class FailedCheck:
    """A check that one session fails. Users know it as a finding."""

    check: Check
    session: int  # its number among the Sessions that were judged
    participant: str
    where: str  # such as " in session '2'", or empty if the participant has no other
    evidence: str

    def __str__(self) -> str:
        return f"{self.check.title}{self.where}: {self.evidence}"


def _needs_met(sessions: Sessions) -> dict[str, bool]:
    contents, has_trials = sessions.contents, len(sessions.trials) > 0
    # An agent's trials and a bare table come without samples, which is no fault of the tracking.
    is_logged = contents.key == schema.KEY and not contents.is_bare_table
    has_traces = has_trials and is_logged and not contents.has_actions_without_samples
    return {
        "trials": has_trials,
        "traces": has_traces,
        "actions": has_traces and "detector" in contents.settings,
        "plan": "trial" in sessions.plan,
    }


def _places(keys: pd.DataFrame) -> "pd.Series[str]":
    """Name each session's setup and session, where its participant has several."""
    places = pd.Series("", keys.index)
    for name in keys.columns.intersection(SESSION[1:]):
        several = keys.groupby("participant")[name].transform("nunique") > 1
        places += (f" in {name} " + keys[name].map(quoted)).where(several, "")
    return places


def judge(sessions: Sessions, checks: Iterable[Check]) -> list[FailedCheck]:
    """Apply each of the checks for which the data hold enough."""
    is_met, failed = _needs_met(sessions), []
    for check in (check for check in checks if is_met[check.needs]):
        measured, (comparison, limit) = check.measure(sessions), check.limit
        table = measured.to_frame("value") if isinstance(measured, pd.Series) else measured
        if (fails := _FAILS[comparison](table["value"].to_numpy(float), limit)).any():
            people, places = sessions.keys["participant"], _places(sessions.keys)
            for n, row in zip(table.index[fails], table[fails].to_dict("records"), strict=True):
                evidence = check.evidence.format_map(row)
                failed.append(FailedCheck(check, n, people[n], places[n], evidence))
    return failed


def unexplained(failed: list[FailedCheck]) -> list[FailedCheck]:
    """Drop each failed check that another of the same session explains."""
    found = {(f.check.name, f.participant, f.where) for f in failed}
    return [f for f in failed if (f.check.explained_by, f.participant, f.where) not in found]


def as_warnings(
    failed: list[FailedCheck],
    said: Iterable[str] = (),
    listing: Callable[[list[str]], str] = roll_call,
) -> list[Notice]:
    """Return one warning for each check that fails, unless a warning of its kind was ``said``."""
    kinds_said, people = {Notice(warning).kind for warning in said}, dict[Check, list[str]]()
    for f in unexplained(failed):
        people.setdefault(f.check, []).append(f"{quoted(f.participant)}{f.where} ({f.evidence})")
    return [
        Notice(
            f"The quality checks found {check.title}, for participant {listing(who)}. "
            f"{check.consequence}. {check.remedy}.",
            check.name,
        )
        for check, who in people.items()
        if check.name not in kinds_said
    ]
