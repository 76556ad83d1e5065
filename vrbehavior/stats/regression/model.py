"""The model that a user asks for, with its options checked."""

from dataclasses import dataclass
from typing import Self

from vrbehavior.data import schema, selection
from vrbehavior.data.record import Record, contents_of
from vrbehavior.errors import quoted, refuse
from vrbehavior.stats.grouping.factors import Factors
from vrbehavior.stats.grouping.scores import check_per_trial
from vrbehavior.stats.grouping.tables import By

_FAMILIES = {"mixed_model": "", "binomial_model": "binomial", "count_model": "poisson"}


@dataclass(frozen=True)
class Model:
    """A model of single trials. ``family`` is that of a GLM, and empty for the linear model."""

    function: str
    dv: str
    factors: Factors
    family: str
    estimator: str
    slopes: list[str]  # the within factors that enter as numbers
    random: list[str]  # the within factors that have random slopes
    items: list[str]  # one column, or none

    @classmethod
    def of(
        cls,
        function: str,
        data: Record,
        dv: str,
        factors: Factors,
        method: str,
        slopes: By,
        random: By,
        items: By,
    ) -> Self:
        """Check the options against each other and against the columns that they name."""
        check_per_trial(dv, "a model of single trials")
        family, trials = _FAMILIES[function], contents_of(data).trials
        if not factors.names:
            raise refuse("the model has no factor", "Give one, such as within='disparity_deg'")
        if family and method not in ("cr2", "glmm"):
            raise refuse(f"there is no method {quoted(method)}", "Choose cr2 or glmm")
        if method == "cr2" and not (random is None and items is None):
            what = "the method cr2 has no random effects, so it takes neither items nor random"
            raise refuse(what, 'Add method="glmm"')
        numeric = selection.column_names(trials, slopes)
        for name in numeric:
            is_within = name in (*factors.within, "disparity_deg")
            if schema.type_of(trials[name]) == "string" or not is_within:
                what = f"{quoted(name)} cannot be a slope"
                raise refuse(what, "Name a column of numbers that is also in within")
        varying = factors.within if random is None else selection.column_names(trials, random)
        for name in set(varying) - set(factors.within):
            raise refuse(f"{quoted(name)} is in random and not in within", "Add it to within")
        stimuli = selection.column_names(trials, items)
        if len(stimuli) > 1 or set(stimuli) & {"participant", dv, *factors.names}:
            what = f"{quoted(', '.join(stimuli))} cannot be the items"
            raise refuse(what, "Name one column of stimuli, such as shape, that is not a factor")
        numeric = [name for name in numeric if name in factors.within]
        varying = [] if method == "cr2" else varying
        return cls(function, dv, factors, family, method, numeric, varying, stimuli)

    @property
    def categories(self) -> list[str]:
        """The factors that enter as levels, and not as numbers."""
        crossed = (*self.factors.between, *self.factors.within)
        return [name for name in crossed if name not in self.slopes]

    @property
    def unit(self) -> str:
        """The unit of a difference between two levels."""
        linear = "s" if self.dv.endswith("_s") else self.dv
        return {"binomial": "log odds", "poisson": "log count"}.get(self.family, linear)

    @property
    def is_binomial(self) -> bool:
        """Whether the values are yes and no."""
        return self.family == "binomial"
