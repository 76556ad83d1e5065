"""The factors of a design: their levels, their checks, and participants' values in its cells."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from vrbehavior._utils.natural_order import natural_key
from vrbehavior.data import schema, selection
from vrbehavior.data.measures import VALUE, having, trials_of
from vrbehavior.data.record import Record
from vrbehavior.errors import InputError, NoResultError, Problem, quoted, refuse
from vrbehavior.stats.slopes import own_lines, slope_name
from vrbehavior.stats.tables import By, left_out_note, some_names

MAX_CELLS = 200
SLOPE = slope_name("rt_s")

# Others are compared with these, so that a difference reads "post - pre".
_FIRST_LEVELS = ("pre", "pretest", "pre-test", "before", "baseline", "control")


class EmptyCellError(InputError):
    """No participant has a trial in some cell of the design."""


def level_name(level: Any) -> str:
    """A level, as a result shows it."""
    return f"{level:g}" if isinstance(level, float) else str(level)


def levels_of(column: "pd.Series[Any]") -> list[Any]:
    """In natural order, except that a baseline comes first."""
    levels = column.dropna().unique().tolist()
    if schema.type_of(column) != "string":
        return sorted(levels)
    return sorted(levels, key=lambda text: (text.lower() not in _FIRST_LEVELS, natural_key(text)))


def cell_name(factors: Sequence[str], levels: Sequence[Any]) -> str:
    """Such as "group control, visit post"."""
    return ", ".join(
        f"{name} {level_name(level)}" for name, level in zip(factors, levels, strict=True)
    )


def measured_trials(data: Record, dv: str) -> pd.DataFrame:
    """``trials_of``, for a ``dv`` that may also be the rotation slope."""
    return trials_of(data, "rt_s" if dv == SLOPE else dv)


def usable(trials: pd.DataFrame, dv: str) -> pd.DataFrame:
    """``having``, for a ``dv`` that may also be the rotation slope."""
    return (
        having(trials, "rt_s").dropna(subset="disparity_deg") if dv == SLOPE else having(trials, dv)
    )


def cell_values(used: pd.DataFrame, dv: str, cells: list[str]) -> "pd.Series[float]":
    """Each participant's mean, or rotation slope in ms/°, in each cell that can give one."""
    keys = ["participant", *cells]
    return (
        1000 * own_lines(used, keys)["slope"] if dv == SLOPE else used.groupby(keys)[VALUE].mean()
    )


def _check_constant(trials: pd.DataFrame, name: str, role: str) -> None:
    counts = trials.groupby("participant")[name].nunique()
    if (counts > 1).any():
        what = (
            f"{quoted(name)} cannot be {role}: it varies within participant "
            f"{some_names(counts.index[counts > 1])}"
        )
        raise refuse(what, "Pass it as within, or give each participant one value of it")


def _check_varies(trials: pd.DataFrame, name: str) -> None:
    each = trials.groupby("participant")[name].nunique()
    if name != "setup" and each.max() == 1 and trials[name].nunique() > 1:
        what = f"{quoted(name)} cannot be within: each participant has only one value of it"
        raise refuse(what, "Pass it as between")


def _check_numeric(trials: pd.DataFrame, name: str) -> None:
    if schema.type_of(trials[name]) == "string":
        texts = trials[name].dropna()
        odd = texts[pd.to_numeric(texts, errors="coerce").isna()].tolist() or texts.tolist() or [""]
        what = f"the covariate {quoted(name)} holds text, such as {quoted(odd[0])}"
        raise refuse(what, "Give it plain numbers, or pass it as between")


@dataclass(frozen=True)
class Factors:
    """Column names by their part in a design."""

    within: list[str]
    between: list[str]
    covariates: list[str]

    @classmethod
    def of(
        cls, trials: pd.DataFrame, dv: str, within: By, between: By, covariates: By
    ) -> "Factors":
        """Check each name against what its column holds."""
        factors = cls(
            *(selection.column_names(trials, names) for names in (within, between, covariates))
        )
        for name in factors.between:
            _check_constant(trials, name, "between")
        for name in factors.covariates:
            _check_constant(trials, name, "a covariate")
            _check_numeric(trials, name)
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
        """All of them."""
        return [*self.between, *self.covariates, *self.within]

    def complete(self, used: pd.DataFrame) -> tuple[pd.DataFrame, str]:
        """The trials that have a value of every factor, and a note on the others."""
        notes = []
        for name in self.names:
            kept = used.dropna(subset=name)
            note = left_out_note(used, kept["participant"].unique(), f"having no {name}")
            stray = (used[name].isna() & used["participant"].isin(kept["participant"])).sum()
            notes += [note, f"Trials left out for having no {name}: {stray:,}." if stray else ""]
            used = kept
        return used, " ".join(filter(None, notes))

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

    def check_groups_remain(self, used: pd.DataFrame, people: pd.DataFrame) -> None:
        """Refuse if ``people``, those with a value in every cell, lack one of the groups."""
        before, after = (
            set(t[self.between].itertuples(index=False, name=None)) for t in (used, people)
        )
        for group in before - after:
            what = f"everyone with {cell_name(self.between, group)} has an empty cell"
            raise EmptyCellError([Problem(what, "Use fewer within factors, or the mixed model")])

    def people(self, used: pd.DataFrame) -> pd.DataFrame:
        """Each participant's groups and covariates."""
        own = used.drop_duplicates("participant").set_index("participant")
        return own[[*self.between, *self.covariates]]
