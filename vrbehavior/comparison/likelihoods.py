"""Every model's held-out log likelihood of each trial, and the means and differences of those."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from vrbehavior._utils.arrays import Integers
from vrbehavior.comparison.baselines import CONSTANT, REGRESSION
from vrbehavior.comparison.detectability import mean_over_trials
from vrbehavior.modeling.likelihood import on_shared_parts
from vrbehavior.modeling.likelihood.parts import PARTS
from vrbehavior.stats.grouping.tables import Row

TOTAL = "total"


@dataclass(frozen=True)
class Likelihoods:
    """The scores (trial, part) of the models and the baselines, on the trials that all scored."""

    scores: dict[str, pd.DataFrame]
    participant: Integers

    @classmethod
    def of(cls, scores: dict[str, pd.DataFrame], participant: Integers) -> Self:
        """Keep the trials that every model scored. A part that a trial lacks counts as 0."""
        is_scored = pd.concat([x.notna().any(axis=1) for x in scores.values()], axis=1).all(axis=1)
        kept = {name: table[is_scored].fillna(0.0) for name, table in scores.items()}
        return cls(kept, participant[is_scored.to_numpy()])

    @property
    def shared_parts(self) -> list[str]:
        """The parts that every model has, whose sum is the total."""
        return on_shared_parts(self.scores)[REGRESSION].columns.tolist()

    def _mean(self, values: "pd.Series[float]", name: str = "") -> Row:
        row = mean_over_trials(np.asarray(values, float), self.participant)
        names = {"estimate": name, "ci_low": f"{name}_low", "ci_high": f"{name}_high"}
        return {new: row[old] for old, new in names.items()} if name else row

    def table(self) -> pd.DataFrame:
        """Return a row for each model's total and each of its parts, with the best model first."""
        shared, shown = on_shared_parts(self.scores), {}
        for model, own in self.scores.items():
            parts = {name: shared[model].get(name, own[name]) for name in PARTS if name in own}
            shown[model] = {TOTAL: shared[model].sum(axis=1), **parts}
        rows = []
        for model in sorted(shown, key=lambda model: -shown[model][TOTAL].mean()):
            for part, values in shown[model].items():
                mean = self._mean(values)
                rows.append(
                    {"model": model, "part": part}
                    | {name: mean.pop(name) for name in ("estimate", "ci_low", "ci_high")}
                    | self._mean(values - shown[REGRESSION][part], "over_regression")
                    | self._mean(values - shown[CONSTANT][part], "over_constant")
                    | {"in_total": part == TOTAL or part in shared[model]}
                    | mean
                )
        return pd.DataFrame(rows)

    def difference(self, first: str, second: str) -> Row:
        """Return the first model's total less the second's, and which is better if that is sure."""
        shared = on_shared_parts(self.scores)
        row = self._mean((shared[first] - shared[second]).sum(axis=1), "log_likelihood")
        low, high = row["log_likelihood_low"], row["log_likelihood_high"]
        return row | {"better": first if low > 0 else second if high < 0 else None}
