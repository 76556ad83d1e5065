"""Signs that a participant's data should be looked at before it is believed."""

import numpy as np
import pandas as pd
from scipy.special import bdtrc

from vrbehavior._utils.natural_order import natural_order
from vrbehavior.data import schema, selection
from vrbehavior.data.record import EXCLUDED_PREFIX, Contents, Record, contents_of
from vrbehavior.errors import check_range
from vrbehavior.io.assemble.plausibility import SLOWEST_GOOD_RATE_HZ
from vrbehavior.io.formats.rotation import LONGEST_FRAME_S
from vrbehavior.stats.descriptives.summaries import CHANCE
from vrbehavior.stats.samples.tables import By

FAST_S = 0.3  # about the least that a choice between two buttons takes
FLAGS = {
    "is_near_chance": "accuracy near chance",
    "has_fast_answers": "implausibly fast answers",
    "has_slow_sampling": "slow sampling",
    "has_dropped_frames": "dropped frames",
    "lacks_traces": "traces missing",
}

_FLAGGED_SHARE = 0.05
_DROPPED_FRAME = 1.5  # times the usual step


def _sampling(contents: Contents, group: np.ndarray) -> pd.DataFrame:
    traces = contents.traces
    step_s = traces.steps(traces.time_s)
    steps = pd.Series(step_s, traces.per_sample(group))[step_s > 0]
    usual_s = steps.groupby(level=0).transform("median")
    is_gap = steps > np.maximum(LONGEST_FRAME_S, 2 * usual_s)
    return pd.DataFrame(
        {
            "rate_hz": 1 / steps.groupby(level=0).median(),
            "dropped_frames": (steps > _DROPPED_FRAME * usual_s)[~is_gap].groupby(level=0).mean(),
            "n_gaps": is_gap.groupby(level=0).sum().astype("Int64"),
            "longest_gap_s": steps.where(is_gap).groupby(level=0).max(),
        }
    )


def _before_exclusions(contents: Contents, columns: list[str]) -> pd.DataFrame:
    """Return the trials, and after them those that a rule of ``exclude`` removed."""
    trials, listed, session = contents.trials, contents.exclusions, schema.KEY[:3]
    by_rule = listed["reason"].isin(contents.settings.get("exclusion_rules", []))
    needed = list(
        dict.fromkeys([*session, *columns, "correct", "response_match", "rt_s", "has_trace"])
    )
    if not by_rule.any() or EXCLUDED_PREFIX + "has_trace" not in listed:
        return trials[needed]
    gone = listed[by_rule & listed[EXCLUDED_PREFIX + "has_trace"].notna()]
    gone = gone.drop(columns="reason").rename(
        columns=lambda name: name.removeprefix(EXCLUDED_PREFIX)
    )
    # A filter chooses what to look at: what it took away whole does not come back.
    for key in (["setup"], session[:2], session):
        filtered = schema.positions_in(listed.loc[~by_rule, key].drop_duplicates(), gone, key) >= 0
        gone = gone[
            ~filtered | (schema.positions_in(trials[key].drop_duplicates(), gone, key) >= 0)
        ]
    for name in (name for name in needed if name not in gone):  # such as one assigned since
        own = trials.groupby(session)[name]
        gone = gone.join(own.first()[own.nunique() == 1], on=session)
    gone = gone[needed].astype(trials[needed].dtypes.to_dict())
    return pd.concat([trials[needed], gone], ignore_index=True)


def quality(data: Record, *, by: By = None, fast_s: float = FAST_S) -> pd.DataFrame:
    """Return each participant's accuracy, fast answers, time-outs, sampling, and ``flags``.

    Answers are judged before exclusions: the ``n_trials`` include the ``n_excluded`` that a rule of
    ``exclude`` removed, so that trimming cannot hide a guesser. What ``filter`` removed stays out.

    Accuracy is "near chance" unless a one-sided binomial test puts it above one half at the 5%
    level. ``fast`` is the share of answers quicker than ``fast_s``. ``dropped_frames`` is the share
    of steps between samples that last half as long again as usual. A gap is a step above 0.1 s:
    a rest in a log that samples only movement, and lost data in any other. Each of the ``flags``
    is also a column of yes and no, such as ``is_near_chance``.
    """
    check_range("the limit for fast answers", fast_s, 0, 60, "s")
    contents = contents_of(data)
    columns = selection.column_names(contents.trials, "participant", "setup", by)
    trials, n_kept = _before_exclusions(contents, columns), len(contents.trials)
    group = trials.groupby(columns, dropna=False).ngroup()
    correct, rt_s = trials["correct"].astype(float).groupby(group), trials["rt_s"]
    # Where no times were recorded, a time-out is a trial without an answer.
    answers = [trials[name] for name in ("rt_s", "response_match") if trials[name].notna().any()]
    timed_out = answers[0].isna() if answers else rt_s.notna()
    table = trials[columns].groupby(group).first()
    table = table.assign(
        n_trials=correct.size(),
        accuracy=correct.mean(),
        median_rt_s=rt_s.groupby(group).median(),
        fast=(rt_s < fast_s).astype(float).where(rt_s.notna()).groupby(group).mean(),
        n_time_outs=timed_out.groupby(group).sum(),
        n_traces=trials["has_trace"].groupby(group).sum(),
    ).join(_sampling(contents, group.to_numpy()[:n_kept]))
    p_chance = bdtrc(correct.sum() - 1, correct.count(), CHANCE)
    flags = pd.DataFrame(
        {
            "is_near_chance": (p_chance >= 0.05) & table["accuracy"].notna(),
            "has_fast_answers": table["fast"] > _FLAGGED_SHARE,
            "has_slow_sampling": table["rate_hz"] < SLOWEST_GOOD_RATE_HZ,
            "has_dropped_frames": table["dropped_frames"] > _FLAGGED_SHARE,
            "lacks_traces": table["n_traces"].between(1, table["n_trials"] - 1),
        }
    )
    table["flags"] = ["; ".join(flags.columns[row].map(FLAGS)) for row in flags.to_numpy(bool)]
    table["n_excluded"] = (group.index.to_series() >= n_kept).groupby(group).sum()
    table["is_simulated"] = contents.is_simulated
    table = table.join(flags.astype(bool))
    return table.take(natural_order(table, ["participant", "setup"])).reset_index(drop=True)
