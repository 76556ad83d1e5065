"""The factors of a design: which column has which part, and whether its cells are filled."""

import math
from dataclasses import dataclass, replace

import pandas as pd

from vrbehavior.data import choices, schema
from vrbehavior.data.bare_table import require_columns
from vrbehavior.data.scores import OF_A_LINE
from vrbehavior.data.words import words_of
from vrbehavior.errors import InputError, NoResultError, Problem, counted, quoted, refuse
from vrbehavior.stats.grouping import tables
from vrbehavior.stats.grouping.levels import cell_name, cells_of, rows_by_group
from vrbehavior.stats.grouping.sample import USE_ALL_TRIALS, Sample
from vrbehavior.stats.grouping.tables import Analysis, By

MAX_CELLS = 200
LACKED_A_CELL = "did not have trials in every condition"


class EmptyCellError(InputError):
    """No participant has a trial in some cell of the design."""


def _check_constant(trials: pd.DataFrame, name: str, role: str) -> None:
    counts = trials.groupby("participant")[name].nunique()
    if (counts > 1).any():
        names = tables.some_names(counts.index[counts > 1])
        what = (
            f"{quoted(name)} cannot be {role}, because it takes several values for participant "
            f"{names}"
        )
        raise refuse(
            what,
            "If it should be constant, correct those participants' values. If it is meant to "
            "vary, name it under the option within instead",
        )


def check_covariate(trials: pd.DataFrame, name: str) -> None:
    """Refuse a column that does not hold one number for each participant."""
    _check_constant(trials, name, "a covariate")
    if schema.type_of(trials[name]) == "string":
        texts = trials[name].dropna()
        odd = texts[pd.to_numeric(texts, errors="coerce").isna()].tolist() or texts.tolist() or [""]
        what = f"the covariate {quoted(name)} holds text, such as {quoted(odd[0])}"
        raise refuse(
            what,
            "If it is a quantity, replace the text by numbers. If it names groups, give it as the "
            "option between instead",
        )


def check_has_factor(names: list[str]) -> None:
    """Refuse a test of no factors."""
    if not names:
        what = "the design has no factor, so there is nothing to test"
        raise refuse(what, "Name one, as in within='disparity_deg' or between='group'")


def need_two_levels(used: pd.DataFrame, name: str) -> None:
    """Stop a result if a factor does not vary in its trials."""
    if used[name].nunique() < 2:
        what = f"The {words_of(name)} is the same on all analysed trials, so it cannot be a factor."
        is_of_subset = name in ("correct", "is_match", "response_match")
        remedy = "Leave it out of the design, or include trials at its other levels."
        raise NoResultError(f"{what} {USE_ALL_TRIALS if is_of_subset else remedy}")


@dataclass(frozen=True)
class Factors:
    """Column names by their part in a design."""

    within: list[str]
    between: list[str]
    covariates: list[str]

    @classmethod
    def of(cls, analysis: Analysis, within: By, between: By, covariates: By) -> "Factors":
        """Check each name against what its column holds."""
        factors = cls(*(analysis.columns(names) for names in (within, between, covariates)))
        trials, (dv, *others) = analysis.trials, analysis.dvs
        if factors.between + factors.covariates and choices.lacks(trials, "disparity_deg"):
            # The usual factor is not one that a test of items has.
            factors = replace(factors, within=[n for n in factors.within if n != "disparity_deg"])
        otherwise = ". To test another factor, pass within='your column', or within=None for none"
        require_columns(analysis.data, factors.within, otherwise)
        for name in factors.between:
            _check_constant(trials, name, "a between-participants factor")
        for name in factors.covariates:
            check_covariate(trials, name)
        for name in factors.within:
            most_levels = trials.groupby("participant")[name].nunique().max()
            if name != "setup" and most_levels == 1 and trials[name].nunique() > 1:
                what = f"{quoted(name)} cannot be a within-participants factor"
                raise refuse(
                    what,
                    "Each participant has only one value of it, so name it under the option "
                    "between instead of within",
                )
        taken = ["participant", "disparity_deg" if dv in OF_A_LINE else dv, *others, *factors.names]
        for name in (name for name in factors.names if taken.count(name) > 1):
            what, remedy = (
                f"the design uses {quoted(name)} twice",
                (
                    "Name it only once, as the measure, a within factor, a between factor or a "
                    "covariate"
                ),
            )
            if dv in OF_A_LINE and name == "disparity_deg":
                what = (
                    f"the {words_of(dv)} is fitted across disparities, so disparity cannot be a "
                    "factor"
                )
                remedy = "Name another column as within, or pass within=None"
            raise refuse(what, remedy)
        return factors

    @property
    def names(self) -> list[str]:
        """The names of all the factors."""
        return [*self.between, *self.covariates, *self.within]

    def usable_trials(self, sample: Sample, *others: str) -> pd.DataFrame:
        """Narrow a sample to the trials with a value of its measure and of every factor."""
        used = sample.measured()
        for name in (name for name in (*self.names, *others) if used[name].hasnans):
            words = words_of(name)
            if used[name].isna().all():
                raise NoResultError(
                    f"The {words} is missing on all analysed trials. Add it to your logs or your "
                    "participants sheet, or test other factors."
                )
            lacking = used.loc[used[name].isna(), "participant"]
            used = sample.keep(used.dropna(subset=name), f"had no {words} in the data")
            if n_stray := int(lacking.isin(sample.people()).sum()):
                note = f"The analysis leaves out {counted(n_stray, 'trial')} with no {words}."
                sample.notes += (note,)
                sample.n_trials_left_out += n_stray
        return used

    def check_cells(self, used: pd.DataFrame, crossed: list[str]) -> None:
        """Refuse a design in which some combination of the ``crossed`` factors has no trial."""
        for name in (*self.between, *self.within):
            need_two_levels(used, name)
        if math.prod(used[name].nunique() for name in crossed) > MAX_CELLS:
            raise NoResultError(
                f"The levels of {', '.join(map(words_of, crossed))} make more than {MAX_CELLS} "
                "conditions, which is too many. Group the values of the factor with the most "
                "levels into a few bins, or leave it out."
            )
        remedy = (
            "If its trials exist, add their logs. If not, filter out one of these levels, or "
            "leave one of these factors out of the design"
        )
        filled = [cell for cell, _ in rows_by_group(used, crossed)]
        if empty := [cell for cell in cells_of(used, crossed) if cell not in filled]:
            whats = (f"the cell of the design with {cell_name(cell)} is empty" for cell in empty)
            raise EmptyCellError([Problem(what, remedy) for what in whats])

    def check_groups(self, used: pd.DataFrame, people: pd.DataFrame) -> None:
        """Stop if ``people``, those with a value in every cell, are too few for some group."""
        sizes = {cell_name(group): len(rows) for group, rows in rows_by_group(people, self.between)}
        names = [cell_name(group) for group, _ in rows_by_group(used, self.between) if group]
        for name in (name for name in names if name not in sizes):
            what = f"no participant with {name} has trials in every condition"
            remedy = "Leave out the within factor whose levels they lack, or use a mixed model"
            raise EmptyCellError([Problem(what, remedy)])
        for name in (name for name in names if sizes[name] < 2):
            raise NoResultError(
                f"A test needs 2 participants in each group, but {name} has 1. If the group's name "
                "is misspelt for that participant, correct it. Otherwise leave that group out."
            )

    def tested_people(self, used: pd.DataFrame, names: "pd.Index[str]") -> pd.DataFrame:
        """Return ``people`` for those with a score in every cell, if they are enough for a test."""
        tables.need_participants(len(names), 2, " with trials in every condition")
        people = self.people(used).loc[names]
        self.check_groups(used, people)
        return people

    def people(self, used: pd.DataFrame) -> pd.DataFrame:
        """Return each participant's groups and covariates."""
        own = used.drop_duplicates("participant").set_index("participant")
        return own[[*self.between, *self.covariates]]
