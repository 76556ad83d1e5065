"""The trials behind one row of a result, with who was left out and what was adjusted."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from vrbehavior._utils.arrays import Floats, Integers
from vrbehavior._utils.natural_order import natural_key
from vrbehavior.data import unknown
from vrbehavior.data.measures import describe
from vrbehavior.data.scores import SCORES, needs_of
from vrbehavior.data.words import words_of
from vrbehavior.errors import NoResultError
from vrbehavior.stats._estimators import intervals
from vrbehavior.stats._estimators.intervals import Row
from vrbehavior.stats.grouping import scores
from vrbehavior.stats.grouping.cells import SAME_PEOPLE, TOO_FEW, Cells
from vrbehavior.stats.grouping.disparities import STRAIGHTENED, TYPES_ALIKE, WEIGHTED_ALIKE
from vrbehavior.stats.grouping.levels import numbered

USE_ALL_TRIALS = "To include the other trials, pass subset='all'."
_POOL_DISPARITIES = "For one estimate over all disparities, pass by_disparity=False."
# What a sentence says of each adjustment, and what the note says.
ADJUSTMENTS = {
    WEIGHTED_ALIKE: "The trials are spread unevenly over the disparities, so each disparity was "
    "given the same weight in every condition.",
    TYPES_ALIKE: "The conditions differ in their shares of match and mirror trials, so each trial "
    "type and each disparity was given the same weight in every condition.",
    STRAIGHTENED: "The conditions differ in their disparities, so the curvature that they share "
    "was removed before slopes were fitted.",
    SAME_PEOPLE: "The conditions do not hold the same participants equally, so the result is "
    "adjusted for who is in each.",
}


def _need_complete_people(cells: Cells, between: Sequence[str]) -> None:
    """Stop a test if missing scores leave some group without anyone who has them all."""
    is_complete = np.bincount(cells.person, np.isnan(cells.scores))[cells.person] == 0
    if not np.bincount(numbered(cells.units(), between), is_complete).all():
        who = "In one group, no participant" if between else "No participant"
        raise NoResultError(
            f"{who} has an estimate of the {words_of(cells.dv)} in every condition."
        )


@dataclass
class Sample:
    """The trials behind one result. As they are narrowed, it counts them and notes who is lost.

    All ``rows`` are positions in ``table``. ``group_rows`` are every trial of the group,
    ``subset_rows`` are those of them in the subset, and ``rows`` are those still in use.
    """

    dv: str
    table: pd.DataFrame
    array_of: Callable[[str], Any]  # a whole column of the table
    cells_of_table: Callable[[str, Callable[[pd.DataFrame], Any] | None], Cells]
    group_rows: Integers
    subset_rows: Integers
    rows: Integers
    label: str  # of the subset, such as "correct match trials"
    where: str  # " at 60°", if the group is of one disparity
    notes: tuple[str, ...] = ()
    adjustments: tuple[str, ...] = ()  # keys of ADJUSTMENTS
    n_trials_left_out: int = 0  # of those who stay, for lack of a factor's value
    lacks_scores: bool = False  # whether someone's trials in some cell give no score
    obstacle: str = ""  # why there can be no result, whatever the trials

    def column(self, name: str) -> Floats:
        """Return one column of numbers, which is far quicker than making ``trials``."""
        return np.asarray(self.array_of(name)[self.rows])

    def people(self, rows: Integers | None = None) -> set[str]:
        """Return the participants of these trials, or of other ``rows``."""
        return set(self.array_of("participant")[self.rows if rows is None else rows])

    def trials(self) -> pd.DataFrame:
        """Return the trials as a table."""
        return self.table.take(self.rows)

    def narrow(self, rows: Integers, why: str) -> None:
        """Use only ``rows``, and name whoever has none left. ``why`` follows "because they"."""
        before, self.rows = self.rows, rows
        if why and 0 < len(rows) < len(before) and (lost := self.people(before) - self.people()):
            names, verb = sorted(lost, key=natural_key), "was" if len(lost) == 1 else "were"
            self.notes += (f"{', '.join(names)} {verb} left out because they {why}.",)

    def keep(self, used: pd.DataFrame, why: str = "") -> pd.DataFrame:
        """Narrow the trials to those ``used``, and return them."""
        self.narrow(used.index.to_numpy(), why)
        return used

    def keep_people(self, used: pd.DataFrame, people: Any, why: str = "") -> pd.DataFrame:
        """Narrow the trials to those of ``used`` that belong to some ``people``."""
        words = words_of(self.dv)
        if self.lacks_scores:
            why = f"lacked an estimate of the {words}{' in some condition' if why else self.where}"
        why = why or f"had too few trials{self.where} to estimate the {words}"
        return self.keep(used[used["participant"].isin(people)], why)

    def measured(self) -> pd.DataFrame:
        """Narrow the trials to those with a value of ``dv``, and return them with it in VALUE."""
        used = scores.usable(self.trials(), self.dv)
        if describe(self.dv).needs == "action" and "n_actions" in self.table:
            acted = np.union1d(used.index, self.rows[self.column("n_actions") != 0])
            self.narrow(acted, f"made no action{self.where}, and this measure needs one")
        if describe(self.dv).needs != "answer" and unknown.COLUMN in self.table:
            reasons = unknown.sentences(self.table.take(np.setdiff1d(self.rows, used.index)))
            self.notes += (*reasons, "Those trials are left out.") if reasons else ()
        return self.keep(used, f"had no value for the {words_of(self.dv)}{self.where}")

    def adjusted(self, *how: str) -> None:
        """Note what was done to make conditions comparable. An empty text is nothing."""
        self.adjustments = tuple(dict.fromkeys(filter(None, (*self.adjustments, *how))))

    def note_missing(self, found: Floats) -> None:
        """Say what a score needs, if some of those ``found`` are missing. Stop if all are."""
        if self.dv in SCORES and np.isnan(found).any():
            self.lacks_scores = True
            if needs_of(self.dv) not in self.notes:
                self.notes += (needs_of(self.dv),)
            if np.isnan(found).all():
                self.rows = self.rows[:0]
                self.notes += (_POOL_DISPARITIES,) if self.where else ()
                raise NoResultError(
                    f"No participant has an estimate of the {words_of(self.dv)}{self.where}."
                )

    def scores(
        self, used: pd.DataFrame, within: Sequence[str] = (), between: Sequence[str] = ()
    ) -> "pd.Series[float]":
        """Return the scores that a test compares, by participant and level of ``within``."""
        used = used.dropna(subset=list(within)) if within else used
        cells = Cells(used, self.dv, [*within, *between])
        self.adjusted(cells.reweighting())
        self.note_missing(cells.scores)
        if self.lacks_scores and "participant" not in between:
            _need_complete_people(cells, between)
        index = cells.units().set_index(["participant", *within]).index
        return pd.Series(cells.scores, index).dropna().sort_index()

    def among_rows(
        self, dv: str = "", keep: Callable[[pd.DataFrame], Any] | None = None
    ) -> tuple[Cells, int]:
        """Return the cells that all rows of the table make, and the number of this row's own.

        They hold the trials with a measure that ``keep`` is true of, and this row must have some.
        """
        cells = self.cells_of_table(dv or self.dv, keep)
        return cells, cells.number_of(self.rows)

    def mean(self, cells: Cells, number: int, means: pd.DataFrame) -> Row:
        """Return this row's cell in a table from ``Cells.means``, and note how it was adjusted."""
        own = means.iloc[number]
        if own["has_too_few"]:
            return {"estimate": np.nan, "note": TOO_FEW}
        self.adjusted(cells.reweighting(number), SAME_PEOPLE if own["is_adjusted"] else "")
        if own["n"] < 2:
            return intervals.without_interval(own["estimate"], "one participant")
        row = intervals.t_interval(own["estimate"], own["se"], own["n"] - 1)
        return row | {"sd_participants": own["sd"]}

    def attempt(self, compute: Callable[["Sample"], Row]) -> Row:
        """Return one of several rows, each of which narrows the trials in its own way."""
        return replace(self, notes=()).results(lambda own: [compute(own)])[0]

    def results(self, compute: Callable[["Sample"], Iterable[Row]]) -> list[Row]:
        """Return the rows that ``compute`` gives, or else one row that says why there are none."""
        try:
            if self.obstacle:
                raise NoResultError(self.obstacle)
            if not len(self.rows):
                remedy = (
                    USE_ALL_TRIALS
                    if len(self.group_rows)
                    else "Loosen any filter that removed them."
                )
                label = self.label.removeprefix("all ")
                raise NoResultError(f"There are no {label} to analyse. {remedy}")
            return [self.completed(row) for row in compute(self)]
        except NoResultError as reason:
            return [self.completed({"note": str(reason)})]

    def completed(self, row: Row) -> Row:
        """Return a row with the counts and notes as they now stand."""
        how = self.adjustments if row.keys() - {"note", "n_participants", "n_trials"} else ()
        notes = [row.get("note"), *self.notes, *(ADJUSTMENTS[name] for name in how)]
        counts = {"n_participants": len(self.people()), "n_trials": len(self.rows)}
        facts = {"n_trials_left_out": self.n_trials_left_out, "adjustments": "; ".join(how)}
        return counts | facts | row | {"note": " ".join(filter(None, notes))}
