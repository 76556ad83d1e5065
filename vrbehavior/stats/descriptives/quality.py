"""Signs that a participant's data should be looked at before they are believed."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from vrbehavior._utils.natural_order import natural_order
from vrbehavior.data import choices, schema, selection
from vrbehavior.data.bare_table import Data, as_record
from vrbehavior.data.order import ORDER, place_shown, with_order_shown
from vrbehavior.data.record import EXCLUDED_PREFIX, Contents, contents_of
from vrbehavior.data.traces import Traces
from vrbehavior.errors import check_range
from vrbehavior.quality.checks import CHECKS, Check
from vrbehavior.quality.judging import FailedCheck, judge, unexplained
from vrbehavior.quality.sessions import FAST_S, SESSION, Sessions
from vrbehavior.stats.display.result import Result
from vrbehavior.stats.grouping.tables import By


def _before_exclusions(contents: Contents, columns: Sequence[str]) -> pd.DataFrame:
    """Return the trials, and after them those that a rule of ``exclude`` removed."""
    trials, listed = contents.trials, contents.exclusions
    by_rule = listed["reason"].isin(contents.settings.get("exclusion_rules", []))
    if not by_rule.any() or EXCLUDED_PREFIX + "has_trace" not in listed:
        return trials
    gone = listed[by_rule & listed[EXCLUDED_PREFIX + "has_trace"].notna()].drop(columns="reason")
    gone = gone.rename(columns=lambda name: name.removeprefix(EXCLUDED_PREFIX))
    # A later filter chooses what to look at: what it took away whole does not come back. An earlier
    # one, such as that of practice trials, only chose the trials that the rule then judged.
    for key in (["setup"], SESSION[:2], SESSION):
        is_later = ~by_rule & by_rule.groupby([listed[name] for name in key], dropna=False).cummax()
        filtered = schema.positions_in(listed.loc[is_later, key].drop_duplicates(), gone, key) >= 0
        remains = schema.positions_in(trials[key].drop_duplicates(), gone, key) >= 0
        gone = gone[~filtered | remains]
    wanted = [*schema.names("trials"), "n_lost_frames", "why_unknown", ORDER, *columns]
    wanted += [*choices.COLUMNS, choices.N_MATCHING]
    needed = trials.columns.intersection(wanted)
    for name in needed.difference(gone.columns):  # such as one assigned since
        own = trials.groupby(SESSION)[name]
        gone = gone.join(own.first()[own.nunique() == 1], on=SESSION)
    gone = gone[needed].astype(trials[needed].dtypes.to_dict())
    every = pd.concat([trials[needed], gone], ignore_index=True)
    if ORDER in every:
        return every
    # The rows no longer stand as they were logged, so they must not be taken for the order shown.
    if ORDER in with_order_shown(trials) or place_shown(contents).isna().all():
        return every.assign(**{ORDER: place_shown(contents)})
    return every.assign(**{ORDER: np.argsort(natural_order(every, schema.KEY))})


def judge_participants(
    contents: Contents, by: Sequence[str] = SESSION[:2], fast_s: float = FAST_S
) -> tuple[pd.DataFrame, list[FailedCheck]]:
    """Return a table with a row for each level of ``by``, and the failed checks that it lists."""
    trials, n_kept = _before_exclusions(contents, by), len(contents.trials)
    every_trial = replace(contents, trials=trials, traces=Traces.empty(len(trials)), actions=None)

    def judged(
        by: Sequence[str], checks: list[Check]
    ) -> tuple[Sessions, Sessions, list[FailedCheck]]:
        """Judge the answers of every trial, and the movement of the trials that were kept."""
        whole = Sessions.of(every_trial, by, fast_s=fast_s)
        kept = replace(whole, contents=contents, number=whole.number[:n_kept])
        failed = judge(whole, [check for check in checks if check.needs == "trials"])
        failed += judge(kept, [check for check in checks if check.needs != "trials"])
        return whole, kept, failed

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
    if contents.is_bare_table:  # a DataFrame does not say what was taken out of it
        table["n_excluded"] = np.nan
    table["is_simulated"] = contents.is_simulated
    table = table.assign(**{check.flag: fails for check, fails in failing.items()})
    failed = unexplained(flagged + others)
    rows_of_session = sessions.grouped(rows.number).unique()
    listed: list[list[str]] = [[] for _ in table.index]
    for found in failed:
        for row in [found.session] if found.check.flag else rows_of_session[found.session]:
            listed[row].append(str(found))
    table["findings"] = ["; ".join(texts) for texts in listed]
    return table.take(natural_order(table, SESSION[:2])).reset_index(drop=True), failed


def quality(data: Data, *, by: By = None, fast_s: float = FAST_S) -> Result:
    """Summarise each participant's answers and sampling, and list what the quality checks find.

    Answers are judged before the rules of ``vb.exclude`` remove any, so that trimming cannot hide
    someone who guesses. What ``filter`` removed stays out. Nobody is excluded by this function.
    The page "Data quality" of the manual gives every check with its limit.

    Parameters
    ----------
    data : Study, Behavior or DataFrame
        The trials. A DataFrame has no samples, so only its answers are judged.
    by : str or list of str, default None
        Further columns by which to split each participant's row, such as ``"session"``.
    fast_s : float, default 0.3
        An answer that takes less than this many seconds counts as implausibly fast.

    Returns
    -------
    Result
        A DataFrame with a row for each ``participant`` and ``setup``, and these columns:

        - ``n_trials``, which includes the ``n_excluded`` trials that a rule removed. For a
          DataFrame, ``n_excluded`` is missing.
        - ``accuracy``, ``median_rt_s``, ``n_time_outs``, and ``fast``, the share of fast answers.
        - ``n_traces``, the number of trials in which movement was recorded.
        - ``rate_hz``, and ``dropped_frames``, the share of the steps between samples that last
          over 1.5 times as long as usual.
        - ``n_gaps`` and ``longest_gap_s``. A gap is a step of over 0.1 s. It is a rest in a log
          that samples only movement, and lost data in any other.
        - ``is_near_chance``, ``starts_guessing``, ``is_one_sided`` (no better than chance on match
          or on mirror trials, or on one of two sides), ``has_fast_answers``,
          ``has_slow_sampling``, ``has_dropped_frames``
          and ``lacks_traces``, each True or False, and ``flags``, which names those that are True.
        - ``findings``, which gives every check that fails with what was measured, or is empty.
        - ``is_simulated``.

    Examples
    --------
    In this simulated study, the second participant gives the same answer on every trial.

    >>> import vrbehavior as vb
    >>> log = vb.synthetic.quest_log(2, 32).log
    >>> log.loc[log["subject_ID"] == "simulated-02", "response_decision"] = "Match"
    >>> vb.stats.quality(vb.read(log))["is_near_chance"].tolist()
    [False, True]
    """
    check_range("the option fast_s", fast_s, 0, 60, "s")
    contents = contents_of(as_record(data))
    columns = selection.column_names(contents.trials, "participant", "setup", by)
    table, _ = judge_participants(contents, columns, fast_s)
    return Result(table.assign(result_of="quality"))
