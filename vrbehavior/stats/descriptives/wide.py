"""One row a participant, for JASP, jamovi and SPSS."""

import re
import warnings
from typing import Any

import pandas as pd

from vrbehavior._utils.natural_order import natural_key
from vrbehavior.data import schema, selection
from vrbehavior.data.measures import column_of, trials_of, usual_kinematics
from vrbehavior.data.pooling import pooled_factors
from vrbehavior.data.record import Record, contents_of
from vrbehavior.errors import DataWarning, refuse
from vrbehavior.stats.descriptives.slopes import participant_slopes
from vrbehavior.stats.display.result import Result
from vrbehavior.stats.grouping.levels import groups_of, level_name
from vrbehavior.stats.grouping.scores import SLOPE, USUAL_ACTION_MEASURES
from vrbehavior.stats.grouping.tables import By, excluded_text, in_subset

MAX_CELLS = 500


def _name(measure: str, cell: dict[str, Any]) -> str:
    """Return a column's name in letters, digits and underscores only, which SPSS asks for."""
    parts = [measure]
    for factor, value in cell.items():
        text = "unknown" if pd.isna(value) else level_name(value)
        parts.append({"disparity_deg": f"{text}deg", "setup": text}.get(factor, f"{factor}_{text}"))
    return re.sub(r"\W+", "_", "_".join(parts)).rstrip("_")


def _describing_participants(trials: pd.DataFrame) -> pd.DataFrame:
    """Return the files' own columns that have one value for each participant, such as a group."""
    own = trials.columns.difference(schema.names("trials", ("always", "analysed")), sort=False)
    people = trials.groupby("participant")[own.tolist()]
    return people.first().loc[:, people.nunique(dropna=False).max() <= 1]


def wide(data: Record, *, within: By = None, subset: str = "correct_match") -> pd.DataFrame:
    """Return a column for each measure and cell, and each participant's slopes, after exclusions.

    Cells are disparities, crossed with setups if there are several and with any columns in
    ``within``. Accuracy is over all trials, and the other measures over ``subset``, whose count is
    in the ``n_trials`` columns. An empty cell is missing. ``pooled_over`` names the other factors
    that vary within participants, and any but the session gives a warning. A study with
    orientations, grabs or the hand method also gets the kinematic measures.
    """
    contents = contents_of(data)
    analysed = contents.actions is not None
    of_traces = [*USUAL_ACTION_MEASURES, *usual_kinematics(data)] if analysed else []
    measures = ["rt_s", *of_traces]
    trials = trials_of(data, "correct", *measures)
    is_chosen, label = in_subset(trials, subset)
    factors = selection.column_names(
        trials, "setup" if trials["setup"].nunique() > 1 else None, within
    )
    cells = list(groups_of(trials, [*factors, "disparity_deg"]))
    if len(cells) > MAX_CELLS:
        what = f"the design has {len(cells):,} cells, and a wide table holds {MAX_CELLS}"
        raise refuse(what, "Use the long table, or put the disparities in bins with .assign")
    people = pd.Index(sorted(trials["participant"].unique(), key=natural_key), name="participant")
    columns = []
    for measure in ("correct", "n_trials", *measures):
        for cell, own in cells:
            counted = own if measure == "correct" else own[is_chosen[own.index]]
            by_person = counted.groupby("participant")
            name = _name("accuracy" if measure == "correct" else measure, cell)
            if measure == "n_trials":
                columns.append(by_person.size().reindex(people, fill_value=0).rename(name))
            elif measure not in of_traces or own["has_trace"].any():
                columns.append(by_person[column_of(measure)].mean().rename(name))
    for cell, slopes in groups_of(participant_slopes(data, by=within, subset=subset), factors):
        columns.append(slopes.set_index("participant")["estimate"].rename(_name(SLOPE, cell)))
    table = pd.concat([_describing_participants(contents.trials), *columns], axis=1).reindex(people)
    if table.columns.has_duplicates:
        what = f"two columns would both be called {table.columns[table.columns.duplicated()][0]}"
        raise refuse(what, "Rename the levels that differ only in punctuation")
    pooled = pooled_factors(contents.trials, factors)
    if named := [name for name in pooled if name != "session"]:
        message = f"The wide table pools over {', '.join(named)}. To split it, give within={named}."
        warnings.warn(message, DataWarning, stacklevel=2)
    facts = {"filter": label, "excluded": excluded_text(contents.exclusions)}
    context = pd.DataFrame(facts | ({"pooled_over": ", ".join(pooled)} if pooled else {}), people)
    table = table.rename(columns={name: f"{name}_in_file" for name in context.columns})
    return Result(table.join(context).copy().reset_index())  # the copy joins its many blocks
