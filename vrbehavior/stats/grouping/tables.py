"""What all statistics share: choosing trials, splitting them into groups, and the table's form."""

import functools
import itertools
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from vrbehavior._utils.arrays import Flags, Floats, Integers
from vrbehavior._utils.natural_order import natural_key
from vrbehavior.data import selection
from vrbehavior.data.measures import condition_of
from vrbehavior.data.record import Record, contents_of
from vrbehavior.errors import NoResultError, counted, quoted, refuse
from vrbehavior.stats.display.result import Result
from vrbehavior.stats.grouping.levels import rows_by_group
from vrbehavior.stats.grouping.scores import (
    EX_GAUSSIAN,
    cell_values,
    few_trials_note,
    measured_trials,
    usable,
)

By = str | Sequence[str] | None
Row = dict[str, Any]

SUBSETS = {
    "correct_match": {"correct": True, "is_match": True},
    "correct_mirror": {"correct": True, "is_match": False},
    "correct": {"correct": True},
    "match": {"is_match": True},
    "mirror": {"is_match": False},
    "all": {},
}
ESTIMATE = ["measure", "estimate", "ci_low", "ci_high"]
TEST = ["t", "df", "p", "effect_size", "effect_size_name"]
CONTEXT = ["n_participants", "n_trials", "filter", "weighting", "excluded", "note"]
# What code needs to know of a row, so that it never reads the prose above.
FACTS = ["n_left_out", "n_trials_left_out", "is_simulated", "trial_subset", "dv", "result_of"]

_MAX_REASONS = 8
_MAX_NAMES = 10


@dataclass
class Sample:
    """The trials behind one result. As they are narrowed, it counts them and notes who is lost.

    ``rows`` are their positions in ``table``, among the ``group_rows`` of all the group's trials.
    """

    dv: str
    table: pd.DataFrame
    array_of: Callable[[str], Any]  # a whole column of the table
    rows: Integers
    group_rows: Integers
    notes: tuple[str, ...] = ()
    n_trials_left_out: int = 0  # of those who stay, for lack of a factor's value
    fewest_trials: float = np.inf  # behind any ex-Gaussian score

    def column(self, name: str) -> Floats:
        """Return one column of numbers, which is far quicker than making ``trials``."""
        return np.asarray(self.array_of(name)[self.rows])

    def people(self, rows: Integers | None = None) -> set[str]:
        """Return the participants of these trials, or of other ``rows``."""
        return set(self.array_of("participant")[self.rows if rows is None else rows])

    def trials(self) -> pd.DataFrame:
        """Return the trials as a table."""
        return self.table.take(self.rows)

    def keep(self, used: pd.DataFrame, why: str = "") -> pd.DataFrame:
        """Narrow the trials to those ``used``, and return them. ``why`` explains who is lost."""
        before, self.rows = self.rows, used.index.to_numpy()
        if why:
            self.note_lost(before, why)
        return used

    def note_lost(self, before: Integers, why: str) -> None:
        """Name everyone who had one of the rows ``before``, and has none now."""
        if len(self.rows) and (lost := self.people(before) - self.people()):
            self.notes += (f"Left out for {why}: {', '.join(sorted(lost, key=natural_key))}.",)

    def keep_people(self, used: pd.DataFrame, people: Any, why: str) -> pd.DataFrame:
        """Narrow the trials to those of ``used`` that belong to some ``people``."""
        return self.keep(used[used["participant"].isin(people)], why)

    def measured(self) -> pd.DataFrame:
        """Narrow the trials to those with a value of ``dv``, and return them with it in VALUE."""
        return self.keep(usable(self.trials(), self.dv), "having no such trial")

    def scores(self, used: pd.DataFrame, cells: Sequence[str] = ()) -> "pd.Series[float]":
        """Return each participant's score in each cell, and remember the fewest trials of one."""
        scores = cell_values(used, self.dv, cells)
        if self.dv in EX_GAUSSIAN and len(scores):
            sizes = used.groupby(["participant", *cells], observed=True).size()
            self.fewest_trials = min(self.fewest_trials, sizes[scores.index].min())
        return scores

    def attempt(self, compute: Callable[["Sample"], Row]) -> Row:
        """Return one of several rows, each of which narrows the trials in its own way."""
        own = replace(self, notes=())
        try:
            return own.completed(compute(own))
        except NoResultError as reason:
            return own.completed({"note": str(reason)})

    def completed(self, row: Row) -> Row:
        """Return a row with the counts and notes as they now stand."""
        notes = [row.get("note"), *self.notes, few_trials_note(self.fewest_trials)]
        counts = {"n_participants": len(self.people()), "n_trials": len(self.rows)}
        facts = {"n_trials_left_out": self.n_trials_left_out, "fewest_trials": self.fewest_trials}
        return counts | facts | row | {"note": " ".join(filter(None, notes))}


def default_subset(dv: str) -> str:
    """Return the subset for a measure: as in the paper, but accuracy needs the errors too."""
    return "all" if dv == "correct" else "correct_match"


def in_subset(trials: pd.DataFrame, subset: str) -> tuple[Flags, str]:
    """Return which trials are in a subset, and its name.

    The default subset does not ask for an answer that the task never records.
    """
    if subset not in SUBSETS:
        raise refuse(f"there is no subset {quoted(subset)}", f"Choose {', '.join(SUBSETS)}")
    wanted = SUBSETS[subset]
    if subset == "correct_match" and len(trials):
        wanted = {name: value for name, value in wanted.items() if trials[name].notna().any()}
    words = {"correct": "correct", "is_match": "match" if wanted.get("is_match") else "mirror"}
    label = " ".join(words[name] for name in wanted) or "all"
    return selection.select(trials, wanted), f"{label} trials"


def choose(trials: pd.DataFrame, subset: str) -> tuple[pd.DataFrame, str]:
    """Return the trials of a subset, and its name."""
    chosen, label = in_subset(trials, subset)
    return trials[chosen], label


def excluded_text(exclusions: pd.DataFrame) -> str:
    """Return how many trials were left out before, and why."""
    counts = exclusions["reason"].value_counts(sort=False)
    parts = [f"{counted(n, 'trial')}: {reason}" for reason, n in counts.head(_MAX_REASONS).items()]
    if len(counts) > _MAX_REASONS:
        parts.append(f"{counts.iloc[_MAX_REASONS:].sum():,} more: see the exclusions table")
    return "; ".join(parts) or "none"


def some_names(names: Iterable[str]) -> str:
    """Return the first few names, and how many more there are, for a message."""
    ordered = sorted(names, key=natural_key)
    more = f" and {len(ordered) - _MAX_NAMES} more" if len(ordered) > _MAX_NAMES else ""
    return ", ".join(ordered[:_MAX_NAMES]) + more


def need_participants(count: int, least: int, having: str = "") -> None:
    """Stop a result that rests on too few people."""
    if count < least:
        raise NoResultError(f"This needs {counted(least, 'participant')}{having}, and has {count}.")


def listed(dv: str | Sequence[str]) -> list[str]:
    """Return one measure's name, or several, as a list."""
    return [dv] if isinstance(dv, str) else list(dv)


def tabulate(
    result_of: str,
    data: Record,
    compute: Callable[[Sample], Iterable[Row]],
    dv: str | Sequence[str],
    subset: str | None,
    *by: By,
    weighting: str = "participant means",
    measure: str = "{}",
    labels: Sequence[str] = (),
    columns: Sequence[str] = (),
    across: Sequence[str] = (),
    needs: Sequence[str] = (),
    **facts: Any,
) -> Result:
    """Return the rows that ``compute`` gives for each group and each ``dv``, with their context.

    Setups and models are never pooled, unless they are among the factors compared ``across``.
    ``labels`` are the columns that say what a row is about, ``needs`` are measures besides ``dv``,
    and ``facts`` are further columns with their usual values. A row's ``also`` names a further
    condition on its trials.
    """
    contents, trials = contents_of(data), measured_trials(data, *listed(dv), *needs)
    apart = [name for name in ("model", "setup") if name in contents.key and name not in across]
    grouping = selection.column_names(contents.trials, apart, *by)
    layout = [*labels, *ESTIMATE, *columns, *CONTEXT, *FACTS, *facts]
    layout += ["fewest_trials"] * any(name in EX_GAUSSIAN for name in listed(dv))
    for name in set(grouping) & {*layout, *across}:
        what = f"the result cannot be split by {quoted(name)}, which it already uses"
        raise refuse(what, "Leave it out of by, or copy it to another name with .assign")
    facts |= {"result_of": result_of, "weighting": weighting, "is_simulated": contents.is_simulated}
    facts["excluded"] = excluded_text(contents.exclusions)
    array_of = functools.cache(lambda name: trials[name].to_numpy())
    subsets = {name: in_subset(trials, subset or default_subset(name)) for name in listed(dv)}
    table = []
    for (key, rows), name in itertools.product(rows_by_group(trials, grouping), listed(dv)):
        is_chosen, label = subsets[name]
        sample = Sample(name, trials, array_of, rows[is_chosen[rows]], rows)
        sample.note_lost(rows, f"having no {label}")
        if name in SUBSETS.get(subset or "", {}):
            sample.notes += (f"All {label} have the same value of {name}: choose the subset all.",)
        if pooled := facts.get("pooled_over"):
            sample.notes += (f"Pooled over {pooled}: to split the result, use by.",)
        try:
            if not len(sample.rows):
                raise NoResultError(f"There are no {label} here.")
            results = [sample.completed(row) for row in compute(sample)]
        except NoResultError as reason:
            results = [sample.completed({"note": str(reason)})]
        for row in results:
            condition = row.get("also", condition_of(name)) + " (simulated)" * facts["is_simulated"]
            context: Row = {
                "dv": name,
                "trial_subset": subset or default_subset(name),
                "measure": measure.replace("{}", name),
                "filter": label + condition,
            }
            context["n_left_out"] = len(sample.people(rows)) - row["n_participants"]
            table.append(key | facts | context | row)
    frame = pd.DataFrame(table, columns=[*grouping, *layout])
    return Result(frame.replace([np.inf, -np.inf], np.nan))
