"""Signs that a participant's data should be looked at before it is believed."""

import numpy as np
import pandas as pd
from scipy.special import bdtrc

from vrbehavior._utils.natural_order import natural_order
from vrbehavior.data import selection
from vrbehavior.data.record import Contents, Record, contents_of
from vrbehavior.errors import check_range
from vrbehavior.io.assemble.plausibility import SLOWEST_GOOD_RATE_HZ
from vrbehavior.io.formats.rotation import LONGEST_FRAME_S
from vrbehavior.stats.summaries import CHANCE
from vrbehavior.stats.tables import By

FAST_S = 0.3  # about the least that a choice between two buttons takes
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


def quality(data: Record, *, by: By = None, fast_s: float = FAST_S) -> pd.DataFrame:
    """For each participant and setup: accuracy, fast answers, time-outs, sampling, and ``flags``.

    Accuracy is "near chance" unless a one-sided binomial test puts it above one half at the 5%
    level. ``fast`` is the share of answers quicker than ``fast_s``. ``dropped_frames`` is the share
    of steps between samples that last half as long again as usual. A gap is a step above 0.1 s:
    a rest in a log that samples only movement, and lost data in any other.
    """
    check_range("the limit for fast answers", fast_s, 0, 60, "s")
    contents = contents_of(data)
    trials = contents.trials
    columns = selection.column_names(trials, "participant", "setup", by)
    group = trials.groupby(columns, dropna=False).ngroup()
    correct, rt_s = trials["correct"].astype(float).groupby(group), trials["rt_s"]
    table = trials[columns].groupby(group).first()
    table = table.assign(
        n_trials=correct.size(),
        accuracy=correct.mean(),
        median_rt_s=rt_s.groupby(group).median(),
        fast=(rt_s < fast_s).astype(float).where(rt_s.notna()).groupby(group).mean(),
        n_time_outs=rt_s.isna().groupby(group).sum(),
        n_traces=trials["has_trace"].groupby(group).sum(),
    ).join(_sampling(contents, group.to_numpy()))
    p_chance = bdtrc(correct.sum() - 1, correct.count(), CHANCE)
    flags = pd.DataFrame(
        {
            "accuracy near chance": (p_chance >= 0.05) & table["accuracy"].notna(),
            "implausibly fast answers": table["fast"] > _FLAGGED_SHARE,
            "slow sampling": table["rate_hz"] < SLOWEST_GOOD_RATE_HZ,
            "dropped frames": table["dropped_frames"] > _FLAGGED_SHARE,
            "traces missing": table["n_traces"].between(1, table["n_trials"] - 1),
        }
    )
    table["flags"] = ["; ".join(flags.columns[row]) for row in flags.to_numpy(bool)]
    return table.take(natural_order(table, ["participant", "setup"])).reset_index(drop=True)
