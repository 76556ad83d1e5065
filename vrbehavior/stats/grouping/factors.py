"""The factors of a design: which column has which part, and whether its cells are filled."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from vrbehavior.data import schema, selection
from vrbehavior.data.pooling import pooled_factors
from vrbehavior.data.record import Record, contents_of
from vrbehavior.errors import InputError, NoResultError, Problem, quoted, refuse
from vrbehavior.stats.grouping.levels import level_name, levels_of, rows_by_group
from vrbehavior.stats.grouping.scores import SLOPE
from vrbehavior.stats.grouping.tables import By, Sample, listed, some_names

MAX_CELLS = 200


class EmptyCellError(InputError):
    """No participant has a trial in some cell of the design."""


def cell_name(factors: Sequence[str], levels: Sequence[Any]) -> str:
    """Return a cell in words, such as "group control, visit post"."""
    pairs = zip(factors, levels, strict=True)
    return ", ".join(f"{name} {level_name(level)}" for name, level in pairs)


def _check_constant(trials: pd.DataFrame, name: str, role: str) -> None:
    counts = trials.groupby("participant")[name].nunique()
    if (counts > 1).any():
        names = some_names(counts.index[counts > 1])
        what = f"{quoted(name)} cannot be {role}: it varies within participant {names}"
        raise refuse(what, "Pass it as within or by, or give each participant one value of it")


def _check_varies(trials: pd.DataFrame, name: str) -> None:
    each = trials.groupby("participant")[name].nunique()
    if name != "setup" and each.max() == 1 and trials[name].nunique() > 1:
        what = f"{quoted(name)} cannot be within: each participant has only one value of it"
        raise refuse(what, "Pass it as between")


def check_covariate(trials: pd.DataFrame, name: str) -> None:
    """Refuse a column that does not hold one number for each participant."""
    _check_constant(trials, name, "a covariate")
    if schema.type_of(trials[name]) == "string":
        texts = trials[name].dropna()
        odd = texts[pd.to_numeric(texts, errors="coerce").isna()].tolist() or texts.tolist() or [""]
        what = f"the covariate {quoted(name)} holds text, such as {quoted(odd[0])}"
        raise refuse(what, "Give it plain numbers, or pass it as between")


def pooled_over(data: Record, by: By, dv: str | Sequence[str]) -> str:
    """Return the factors that vary within participants and that ``by`` does not split."""
    trials = contents_of(data).trials
    names = pooled_factors(trials, selection.column_names(trials, by))
    return ", ".join(name for name in names if name not in listed(dv))


@dataclass(frozen=True)
class Factors:
    """Column names by their part in a design."""

    within: list[str]
    between: list[str]
    covariates: list[str]

    @classmethod
    def of(cls, data: Record, dv: str, within: By, between: By, covariates: By) -> "Factors":
        """Check each name against what its column holds."""
        trials = contents_of(data).trials
        factors = cls(
            *(selection.column_names(trials, names) for names in (within, between, covariates))
        )
        for name in factors.between:
            _check_constant(trials, name, "between")
        for name in factors.covariates:
            check_covariate(trials, name)
        for name in factors.within:
            _check_varies(trials, name)
        taken = ["participant", "disparity_deg" if dv == SLOPE else dv, *factors.names]
        for name in (name for name in factors.names if taken.count(name) > 1):
            what = f"{quoted(name)} has two parts in this design of {dv}"
            raise refuse(
                what, "Name each column once. For a slope, leave disparity_deg out of within"
            )
        return factors

    @property
    def names(self) -> list[str]:
        """The names of all the factors."""
        return [*self.between, *self.covariates, *self.within]

    def complete(self, sample: Sample, *others: str) -> pd.DataFrame:
        """Narrow a sample to the trials with a value of its measure and of every factor."""
        used = sample.measured()
        for name in (name for name in (*self.names, *others) if used[name].hasnans):
            if used[name].isna().all():
                raise NoResultError(f"None of these trials has a value of {name}.")
            lacking = used.loc[used[name].isna(), "participant"]
            used = sample.keep(used.dropna(subset=name), f"having no {name}")
            if n_stray := lacking.isin(sample.people()).sum():
                sample.notes += (f"Trials left out for having no {name}: {n_stray:,}.",)
                sample.n_trials_left_out += int(n_stray)
        return used

    def check_cells(self, used: pd.DataFrame, crossed: list[str]) -> None:
        """Refuse a design in which some combination of the ``crossed`` factors has no trial."""
        levels = [levels_of(used[name]) for name in crossed]
        for name in (name for name in (*self.between, *self.within) if used[name].nunique() < 2):
            raise NoResultError(f"This needs 2 levels of {name}.")
        if np.prod([len(some) for some in levels], dtype=float) > MAX_CELLS:
            raise NoResultError(
                f"The design has more than {MAX_CELLS} cells. Use a slope, or a covariate."
            )
        filled = set(used[crossed].drop_duplicates().itertuples(index=False, name=None))
        remedy = "Add its trials, leave out one of its levels with a filter, or use fewer factors"
        empty = [cell for cell in itertools.product(*levels) if crossed and cell not in filled]
        if empty:
            whats = (f"the cell {cell_name(crossed, cell)} is empty" for cell in empty)
            raise EmptyCellError([Problem(what, remedy) for what in whats])

    def check_groups(self, used: pd.DataFrame, people: pd.DataFrame) -> None:
        """Stop if ``people``, those with a value in every cell, are too few for some group."""
        before, after = (
            set(t[self.between].itertuples(index=False, name=None)) for t in (used, people)
        )
        for levels in before - after:
            what = f"everyone with {cell_name(self.between, levels)} has an empty cell"
            raise EmptyCellError([Problem(what, "Use fewer within factors, or the mixed model")])
        for group, members in rows_by_group(people, self.between):
            if group and len(members) < 2:
                name = cell_name(self.between, list(group.values()))
                raise NoResultError(f"This needs 2 participants in each group, and {name} has 1.")

    def people(self, used: pd.DataFrame) -> pd.DataFrame:
        """Return each participant's groups and covariates."""
        own = used.drop_duplicates("participant").set_index("participant")
        return own[[*self.between, *self.covariates]]
