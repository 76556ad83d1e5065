"""The table of ``stats.quality``: each participant's summary numbers, flags and findings."""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from vrbehavior._utils.natural_order import natural_order
from vrbehavior.data import schema
from vrbehavior.data.record import EXCLUDED_PREFIX, Contents
from vrbehavior.data.traces import Traces
from vrbehavior.quality.checks import CHECKS, Check
from vrbehavior.quality.judging import Finding, judge, unexplained
from vrbehavior.quality.sessions import FAST_S, SESSION, Sessions


def _before_exclusions(contents: Contents, columns: Sequence[str]) -> pd.DataFrame:
    """Return the trials, and after them those that a rule of ``exclude`` removed."""
    trials, listed = contents.trials, contents.exclusions
    by_rule = listed["reason"].isin(contents.settings.get("exclusion_rules", []))
    if not by_rule.any() or EXCLUDED_PREFIX + "has_trace" not in listed:
        return trials
    gone = listed[by_rule & listed[EXCLUDED_PREFIX + "has_trace"].notna()].drop(columns="reason")
    gone = gone.rename(columns=lambda name: name.removeprefix(EXCLUDED_PREFIX))
    # A filter chooses what to look at: what it took away whole does not come back.
    for key in (["setup"], SESSION[:2], SESSION):
        filtered = schema.positions_in(listed.loc[~by_rule, key].drop_duplicates(), gone, key) >= 0
        remains = schema.positions_in(trials[key].drop_duplicates(), gone, key) >= 0
        gone = gone[~filtered | remains]
    needed = trials.columns.intersection([*schema.names("trials"), "n_lost_frames", *columns])
    for name in needed.difference(gone.columns):  # such as one assigned since
        own = trials.groupby(SESSION)[name]
        gone = gone.join(own.first()[own.nunique() == 1], on=SESSION)
    gone = gone[needed].astype(trials[needed].dtypes.to_dict())
    return pd.concat([trials[needed], gone], ignore_index=True)


def judge_participants(
    contents: Contents, by: Sequence[str] = SESSION[:2], fast_s: float = FAST_S
) -> tuple[pd.DataFrame, list[Finding]]:
    """Return a table with a row for each level of ``by``, and the findings that it lists."""
    trials, n_kept = _before_exclusions(contents, by), len(contents.trials)
    every_trial = replace(contents, trials=trials, traces=Traces.empty(len(trials)), actions=None)

    def judged(by: Sequence[str], checks: list[Check]) -> tuple[Sessions, Sessions, list[Finding]]:
        whole = Sessions.of(every_trial, by, fast_s=fast_s)
        kept = replace(whole, contents=contents, number=whole.number[:n_kept])
        found = judge(whole, [check for check in checks if check.needs == "trials"])
        found += judge(kept, [check for check in checks if check.needs != "trials"])
        return whole, kept, found

    # A flag is about its own row. Other checks need a whole session: nothing moves at 0°, say.
    flags = [check for check in CHECKS if check.flag]
    rows, kept_rows, flagged = judged(by, flags)
    sessions, _, others = judged(SESSION, [check for check in CHECKS if not check.flag])
    table = pd.concat([rows.keys, rows.answers, kept_rows.sampling], axis=1)
    failing = {
        check: table.index.isin([found.session for found in flagged if found.check is check])
        for check in flags
    }
    table["flags"] = ["; ".join(c.title for c in failing if failing[c][n]) for n in table.index]
    table["n_excluded"] = rows.grouped(trials.index >= n_kept).sum()
    table["is_simulated"] = contents.is_simulated
    table = table.assign(**{check.flag: fails for check, fails in failing.items()})
    findings = unexplained(flagged + others)
    rows_of_session = sessions.grouped(rows.number).unique()
    listed: list[list[str]] = [[] for _ in table.index]
    for found in findings:
        for row in [found.session] if found.check.flag else rows_of_session[found.session]:
            listed[row].append(str(found))
    table["findings"] = ["; ".join(texts) for texts in listed]
    return table.take(natural_order(table, SESSION[:2])).reset_index(drop=True), findings
