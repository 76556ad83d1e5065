"""Apply the table of checks, and put what they find into words."""

from collections.abc import Callable, Iterable, Iterator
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
    "outside": lambda values, ends: (values < ends[0]) | (values > ends[1]),
}


@dataclass(frozen=True)
class Finding:
    """A check that one session fails, with the ``value`` that was measured."""

    check: Check
    session: int  # its number among the Sessions that were judged
    participant: str
    where: str  # such as " in session '2'", or empty if the participant has no other
    value: float
    evidence: str

    def __str__(self) -> str:
        return f"{self.check.title}{self.where}: {self.evidence}"


def _has_what_it_needs(check: Check, sessions: Sessions) -> bool:
    contents = sessions.contents
    if check.needs == "plan":
        return sessions.plan is not None
    # An agent's trials and a bare table come without samples, which is no fault of the tracking.
    could_have_samples = contents.key == schema.KEY and not (
        contents.is_bare_table or contents.has_actions_without_samples
    )
    has = {
        "trials": True,
        "traces": could_have_samples,
        "actions": could_have_samples and "detector" in contents.settings,
    }
    return len(contents.trials) > 0 and has[check.needs]


def _places(keys: pd.DataFrame) -> "pd.Series[str]":
    """Name each session's setup and session, where its participant has several."""
    places = pd.Series("", keys.index)
    for name in keys.columns.intersection(SESSION[1:]):
        several = keys.groupby("participant")[name].transform("nunique") > 1
        places += (f" in {name} " + keys[name].map(quoted)).where(several, "")
    return places


def _findings_of(check: Check, sessions: Sessions) -> Iterator[Finding]:
    measured, (comparison, limit) = check.measure(sessions), check.limit
    table = measured.to_frame("value") if isinstance(measured, pd.Series) else measured
    if not (fails := _FAILS[comparison](table["value"].to_numpy(float), limit)).any():
        return
    failing = table[fails]
    people, places = sessions.keys["participant"], _places(sessions.keys)
    for n, row in zip(failing.index, failing.to_dict("records"), strict=True):
        yield Finding(check, n, people[n], places[n], row["value"], check.evidence.format_map(row))


def judge(sessions: Sessions, checks: Iterable[Check]) -> list[Finding]:
    """Apply each of the checks for which the data hold enough."""
    possible = (check for check in checks if _has_what_it_needs(check, sessions))
    return [finding for check in possible for finding in _findings_of(check, sessions)]


def unexplained(findings: list[Finding]) -> list[Finding]:
    """Drop each finding that another finding about the same session explains."""
    found = {(f.check.name, f.participant, f.where) for f in findings}
    return [f for f in findings if (f.check.explained_by, f.participant, f.where) not in found]


def as_warnings(
    findings: list[Finding],
    said: Iterable[str] = (),
    listing: Callable[[list[str]], str] = roll_call,
) -> list[Notice]:
    """Return one warning for each check that fails, unless a warning of its kind was ``said``."""
    kinds_said, people = {Notice(warning).kind for warning in said}, dict[Check, list[str]]()
    for finding in unexplained(findings):
        who = f"{quoted(finding.participant)}{finding.where} ({finding.evidence})"
        people.setdefault(finding.check, []).append(who)
    return [
        Notice(
            f"The quality checks found {check.title}, for participant {listing(who)}. "
            f"{check.consequence}. {check.remedy}.",
            check.name,
        )
        for check, who in people.items()
        if check.name not in kinds_said
    ]
