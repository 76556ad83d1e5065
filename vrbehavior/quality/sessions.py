"""What a check looks at: trials that are grouped into sessions, and their summary numbers."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self, TypeAlias

import numpy as np
import pandas as pd

from vrbehavior._utils.arrays import Floats, Integers
from vrbehavior.data import choices, schema
from vrbehavior.data.record import Contents
from vrbehavior.errors import numbered

if TYPE_CHECKING:
    from pandas.api.typing import SeriesGroupBy

SESSION = schema.KEY[:3]
FAST_S = 0.3  # about the least that a choice between two buttons takes
LONGEST_FRAME_S = 0.1  # a longer wait between samples is a rest, not a few dropped frames

# A value for each session, by its number. A table has that in ``value``, and more for the message.
# A session that is absent, or whose value is missing, cannot be judged and so passes.
Measured: TypeAlias = "pd.Series[Any] | pd.DataFrame"

_DROPPED_FRAME = 1.5  # times the usual step


@dataclass(frozen=True)
class Sessions:
    """Trials, with the ``number`` of each one's session, which is its row in ``keys``."""

    contents: Contents
    number: "pd.Series[int]"
    keys: pd.DataFrame
    fast_s: float = FAST_S
    # ``analyze`` has these at hand. Without them they are worked out again, which takes longer.
    trial_of_action: Integers | None = None
    missed_deg: Floats | None = None  # each trial's rotation outside its actions
    # Only a session that is compared with its plan has these, and it then stands alone.
    plan: pd.DataFrame = field(default_factory=pd.DataFrame)
    unread: pd.DataFrame = field(default_factory=pd.DataFrame)  # left out, with the fault's kind

    @classmethod
    def of(cls, contents: Contents, by: Sequence[str] = SESSION, **more: Any) -> Self:
        """Group the trials into sessions, or ``by`` other columns."""
        number = contents.trials.groupby(list(by), dropna=False).ngroup()
        _, first = np.unique(number, return_index=True)
        keys = contents.trials[list(by)].take(first).reset_index(drop=True)
        return cls(contents, number, keys, **more)

    @property
    def trials(self) -> pd.DataFrame:
        """One row for each trial."""
        return self.contents.trials

    def grouped(self, per_trial: Any) -> "SeriesGroupBy[Any, Any]":
        """Group one value for each trial by session."""
        return pd.Series(per_trial, self.trials.index).groupby(self.number)

    def counting(self, chosen: Any) -> pd.DataFrame:
        """Return how many trials of each session are ``chosen``, and those ``trials`` in words."""
        if not chosen.any():
            return pd.DataFrame({"value": []})
        labels = self.trials["trial"][chosen].groupby(self.number)
        named = labels.agg(lambda trials: numbered(list(trials), "trial"))
        return pd.DataFrame({"value": labels.size(), "trials": named})

    @cached_property
    def chance(self) -> "pd.Series[float]":
        """Each session's chance of a right guess, if that of all its scored trials is known."""
        chance = pd.Series(choices.chance(self.trials), self.trials.index)
        is_scored = self.trials["correct"].notna()
        is_unknown = self.grouped(chance.isna() & is_scored).any()
        return self.grouped(chance.where(is_scored)).mean().mask(is_unknown)

    @cached_property
    def answers(self) -> pd.DataFrame:
        """For each session, the columns of ``stats.quality`` that need no samples."""
        trials, rt_s = self.trials, self.trials["rt_s"]
        if rt_s.notna().any():
            timed_out = rt_s.isna()
        else:  # where no times were recorded, a time-out is a trial without an answer
            answered = trials["response_match"].notna()
            answered |= choices.is_choice(trials) & trials["correct"].notna()
            timed_out = ~answered & bool(answered.any())
        return pd.DataFrame(
            {
                "n_trials": self.grouped(rt_s).size(),
                "accuracy": self.grouped(trials["correct"].astype(float)).mean(),
                "median_rt_s": self.grouped(rt_s).median(),
                "fast": self.grouped((rt_s < self.fast_s).astype(float).where(rt_s.notna())).mean(),
                "n_time_outs": self.grouped(timed_out).sum(),
                "n_traces": self.grouped(trials["has_trace"]).sum(),
            }
        )

    @cached_property
    def sampling(self) -> pd.DataFrame:
        """For each session, the columns of ``stats.quality`` about the time between samples."""
        traces = self.contents.traces
        session, step_s = traces.per_sample(self.number.to_numpy()), traces.steps(traces.time_s)
        session, step_s = session[step_s > 0], step_s[step_s > 0]
        usual_s = pd.Series(step_s).groupby(session).median().reindex(self.keys.index).to_numpy()
        is_gap = step_s > np.maximum(LONGEST_FRAME_S, 2 * usual_s)[session]
        is_dropped = pd.Series(step_s > _DROPPED_FRAME * usual_s[session])
        gaps_s = pd.Series(step_s[is_gap]).groupby(session[is_gap])
        table = pd.DataFrame({"rate_hz": 1 / usual_s})
        table["dropped_frames"] = is_dropped[~is_gap].groupby(session[~is_gap]).mean()
        n_gaps = gaps_s.size().reindex(table.index, fill_value=0).astype("Int64")
        return table.assign(n_gaps=n_gaps.mask(np.isnan(usual_s)), longest_gap_s=gaps_s.max())
