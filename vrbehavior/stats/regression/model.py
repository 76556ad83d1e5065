"""The model that a user asks for, with its options checked."""

from typing import Any

import pandas as pd

from vrbehavior.data import schema, selection
from vrbehavior.data.measures import MEASURES, column_of
from vrbehavior.errors import quoted, refuse
from vrbehavior.stats.grouping.factors import Factors, check_has_factor
from vrbehavior.stats.grouping.scores import check_per_trial, measured_trials
from vrbehavior.stats.grouping.tables import SUBSETS, Analysis, By

_FAMILIES = {"mixed_model": "", "binomial_model": "binomial", "count_model": "poisson"}


def _is_continuous(column: "pd.Series[Any]") -> bool:
    return column.name in MEASURES and bool((column.dropna().astype(float) % 1 > 0).any())


class Model:
    """A model of single trials. ``family`` is that of a GLM, and empty for the linear model.

    ``slopes`` are the within factors that enter as numbers, and ``categories`` the factors that
    enter as levels. ``random`` are those with random slopes. ``items`` holds one column, or none.
    """

    def __init__(
        self, analysis: Analysis, factors: Factors, method: str, slopes: By, random: By, items: By
    ) -> None:
        self.analysis, self.dv, self.factors = analysis, analysis.dv, factors
        self.family, self.estimator = _FAMILIES[analysis.name], method
        self.is_binomial = self.family == "binomial"
        check_per_trial(self.dv, "a model of single trials")
        check_has_factor(factors.names)
        if self.family:
            selection.check_choice("method", method, ["cr2", "glmm"])
        if method == "cr2" and not (random is None and items is None):
            what = "the options items and random need a mixed model, and the method cr2 is not one"
            raise refuse(
                what,
                'To fit a mixed model, pass method="glmm". To keep cr2, leave out items and random',
            )
        # A measure such as the gain has no levels, so it can only enter as a number.
        measured = [name for name in factors.within if _is_continuous(analysis.trials[name])]
        numeric = list(dict.fromkeys([*analysis.columns(slopes), *measured]))
        for name in numeric:
            is_within = name in (*factors.within, "disparity_deg")
            if schema.type_of(analysis.trials[name]) == "string" or not is_within:
                what = f"the column {quoted(name)} cannot enter the model as a numeric predictor"
                raise refuse(
                    what, "In the option slopes, name only numeric within-participants factors"
                )
        self.slopes = [name for name in numeric if name in factors.within]
        self.categories = [n for n in (*factors.between, *factors.within) if n not in self.slopes]
        if random is None:
            random = [] if method == "cr2" else factors.within
        self.random = selection.column_names(analysis.trials, random)
        for name in set(self.random) - set(factors.within):
            what = f"the factor {quoted(name)} is named under random, but not under within"
            raise refuse(what, "Add it to within, since only a within factor has a random slope")
        self.items = selection.column_names(analysis.trials, items)
        if len(self.items) > 1 or set(self.items) & {"participant", self.dv, *factors.names}:
            what = f"{quoted(', '.join(self.items))} cannot be the random effect for items"
            raise refuse(
                what,
                "Set the option items to one column that names the stimulus, such as shape, and "
                "that is not the participant, the measure or a factor",
            )
        if self.family:
            self._check_values()

    def _check_values(self) -> None:
        """Refuse a measure whose values the family cannot take."""
        dv, subset = self.dv, self.analysis.subset
        values = measured_trials(self.analysis.data, dv)[column_of(dv)].dropna()
        if self.is_binomial and not values.isin([0, 1]).all():
            what = f"a binomial model needs a measure that is yes or no, and {quoted(dv)} is not"
            raise refuse(
                what,
                "Choose a yes-or-no measure such as correct or acted. To analyse this measure, "
                "use mixed_model",
            )
        if self.is_binomial and dv in SUBSETS.get(subset or "", {}):
            what = f"every trial of the subset {quoted(subset)} has the same value of {quoted(dv)}"
            raise refuse(what, "Pass subset='all', so that the model sees both outcomes")
        if ((values < 0) | (values % 1 > 0)).any():
            what = f"a count model needs whole numbers from 0 up, and {quoted(dv)} is not a count"
            raise refuse(
                what, "Choose a count such as n_actions. To analyse this measure, use mixed_model"
            )

    @property
    def unit(self) -> str:
        """The unit of a difference between two levels."""
        linear = "s" if self.dv.endswith("_s") else self.dv
        return {"binomial": "log odds", "poisson": "log count"}.get(self.family, linear)
