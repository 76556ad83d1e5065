"""One row a participant, for JASP, jamovi and SPSS."""

import contextlib
import re
import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from vrbehavior._utils.arrays import Flags
from vrbehavior._utils.natural_order import natural_key
from vrbehavior.data import choices, schema, selection
from vrbehavior.data.bare_table import Data, absent_columns, as_record, require_columns
from vrbehavior.data.measures import (
    VALUE,
    column_of,
    describe,
    usual_action_measures,
    usual_kinematics,
)
from vrbehavior.data.pooling import pooled_factors
from vrbehavior.data.record import contents_of
from vrbehavior.data.scores import OF_A_LINE, SCORES, SLOPE, needs_of
from vrbehavior.data.words import in_words
from vrbehavior.errors import DataWarning, NoResultError, refuse
from vrbehavior.stats.descriptives.slopes import participant_slopes
from vrbehavior.stats.display.result import Result
from vrbehavior.stats.grouping.cells import Cells
from vrbehavior.stats.grouping.levels import groups_of, level_name, rows_by_group
from vrbehavior.stats.grouping.scores import meant_by, measured_trials, sources_of, usable
from vrbehavior.stats.grouping.tables import (
    SUBSETS,
    By,
    Row,
    choose,
    default_subset,
    excluded_before,
    in_subset,
    obstacle_to,
)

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
    if choices.is_choice(trials).any():
        own = own.difference(schema.names("trials", ("choice",)), sort=False)
    people = trials.groupby("participant")[own.tolist()]
    return people.first().loc[:, people.nunique(dropna=False).max() <= 1]


def _cell_means(
    trials: pd.DataFrame, is_chosen: Flags, factors: list[str], others: list[str]
) -> Iterator["pd.Series[Any]"]:
    """Yield a column for each measure in each cell of the ``factors``."""
    cells = list(groups_of(trials, factors))
    if len(cells) > MAX_CELLS:
        what = f"a wide table holds at most {MAX_CELLS} conditions, but there are {len(cells):,}"
        raise refuse(
            what,
            "If the disparities take many values, round them into a new column with .assign, and "
            "pass that as within. Otherwise use the table of trials",
        )
    people = trials["participant"].unique()
    for measure in dict.fromkeys(["correct", "n_trials", *others]):
        for cell, own in cells:
            counted = own if measure in ("correct", *choices.CREDITS) else own[is_chosen[own.index]]
            by_person = counted.groupby("participant")
            name = _name("accuracy" if measure == "correct" else measure, cell)
            if measure == "n_trials":
                yield by_person.size().reindex(people, fill_value=0).rename(name)
            elif describe(measure).needs == "answer" or own["has_trace"].any():
                yield by_person[column_of(measure)].mean().rename(name)


def _scores(
    trials: pd.DataFrame, dv: str, subset: str | None, factors: list[str]
) -> tuple[list["pd.Series[Any]"], "pd.Series[Any]"]:
    """Return a score's column for each cell, and the reason of each participant who lacks one."""
    subset = subset or default_subset(dv, trials, factors)
    people, units = trials["participant"].unique(), None
    why = obstacle_to(trials, dv, subset, factors)
    if not why and len(chosen := choose(trials, subset)[0]):
        with contextlib.suppress(NoResultError):
            cells = Cells(usable(chosen, dv), dv, factors)
            units = cells.units().assign(**{VALUE: cells.scores.clip(*cells.limits)})
    found = {} if units is None else {_name(dv, c): own for c, own in groups_of(units, factors)}
    columns = [
        found[name].set_index("participant")[VALUE].reindex(people).rename(name)
        if name in found
        else pd.Series(np.nan, people, name=name)
        for name in (_name(dv, cell) for cell, _ in rows_by_group(trials, factors))
    ]
    lacks = pd.concat(columns, axis=1).isna().any(axis=1)
    return columns, pd.Series(np.where(lacks, why or needs_of(dv), ""), people)


def wide(data: Data, dv: By = None, *, within: By = None, subset: str | None = None) -> Result:
    """Return a table with one row for each participant, as JASP, jamovi and SPSS expect.

    Parameters
    ----------
    data : Behavior, Study or DataFrame
        The trials. A DataFrame needs a row for each trial, and a column ``participant``.
    dv : str or list of str, optional
        Measures to add to the usual ones: any that :func:`means` takes, such as ``"gain"`` or
        ``"d_prime"``.
    within : str or list of str, optional
        Factors that vary within participants, such as ``"visit"``. Each level gets its own
        columns. Disparities always do, and so do setups and agents if there are several.
    subset : str, optional
        The trials to use, as in :func:`means`. Accuracy is always over all trials.

    Returns
    -------
    Result
        A row for each ``participant``, with:

        - your own columns that have one value for each participant, such as a group.
        - ``accuracy_60deg``, ``rt_s_60deg`` and so on: the mean of each measure in each condition.
          It is missing where the participant has no such trial. Analysed data have the usual
          measures of actions, and a Behavior with orientations or grabs has the kinematic ones.
        - ``n_trials_60deg`` and so on: how many trials of the ``subset`` each condition has.
        - ``slope_ms_per_deg``: the participant's rotation slope.
        - ``d_prime`` and so on: each measure of ``dv`` that needs many trials, over all disparities
          and, unless it is fitted across them, at each. ``note`` says why any is missing.
        - ``filter``, ``excluded`` and ``result_of``, as in :mod:`vrbehavior.stats`.
        - ``pooled_over``, if a factor varies within participants and is not in ``within``.

    Warns
    -----
    DataWarning
        If the means pool over a factor other than the session.

    Examples
    --------
    >>> import vrbehavior as vb
    >>> behavior = vb.analyze(vb.read(vb.datasets.example_log()))  # simulated
    >>> table = vb.stats.wide(behavior)
    >>> table[["participant", "rt_s_0deg", "rt_s_180deg", "slope_ms_per_deg"]].head(2).round(2)
        participant  rt_s_0deg  rt_s_180deg  slope_ms_per_deg
    0  simulated-01       2.17         3.42              7.25
    1  simulated-02       2.33         3.70              8.27
    """
    data, asked = as_record(data, within), [dv] if isinstance(dv, str) else list(dv or ())
    asked = [meant_by(data, name) for name in asked]
    contents, others = contents_of(data), usual_action_measures(data) + usual_kinematics(data)
    others += [name for name in asked if name not in SCORES]
    others += choices.CREDITS if choices.has_several_matches(contents.trials) else ()
    trials = measured_trials(data, "correct", "rt_s", *others, *asked)
    require_columns(data, sources_of(asked))
    apart = [n for n in ("model", "setup") if n in contents.key and trials[n].nunique(False) > 1]
    factors = selection.column_names(contents.trials, apart, within)
    main = "correct" if choices.lacks(trials, "rt_s") else "rt_s"
    given, subset = subset, subset or default_subset(main, trials, factors)
    is_chosen, label = in_subset(trials, subset)
    require_columns(data, factors if subset == "correct_match" else [*factors, *SUBSETS[subset]])
    lacking = [
        n for n in ("disparity_deg", "rt_s") if absent_columns(data, n) or choices.lacks(trials, n)
    ]
    disparity = [] if "disparity_deg" in lacking else ["disparity_deg"]
    columns = list(_cell_means(trials, is_chosen, factors + disparity, [main, *others]))
    if not lacking:
        for cell, slopes in groups_of(participant_slopes(data, by=within, subset=subset), factors):
            columns.append(slopes.set_index("participant")["estimate"].rename(_name(SLOPE, cell)))
    reasons = []
    for name in dict.fromkeys(name for name in asked if name in SCORES and name != SLOPE):
        splits = (
            [factors, factors + disparity] if disparity and name not in OF_A_LINE else [factors]
        )
        for split in splits:
            own, why = _scores(trials, name, given, split)
            columns += own
            reasons.append(why)
    people = pd.Index(sorted(trials["participant"].unique(), key=natural_key), name="participant")
    table = pd.concat([_describing_participants(contents.trials), *columns], axis=1).reindex(people)
    if table.columns.has_duplicates:
        name = table.columns[table.columns.duplicated()][0]
        what = f"two columns of the wide table would both be called {name}"
        raise refuse(what, "Rename any levels that differ only in punctuation, which is dropped")
    pooled = pooled_factors(contents.trials, factors)
    if named := [name for name in pooled if name != "session"]:
        remedy = f"For separate columns at each level, pass within={named}."
        message = f"The wide table pools over {in_words(named)}. {remedy}"
        warnings.warn(message, DataWarning, stacklevel=2)
    of_all = [n for n in dict.fromkeys([*asked, *others]) if default_subset(n) == "all"]
    if (of_all := [name for name in of_all if name != "correct"]) and not given and main == "rt_s":
        label += f"; all trials for {', '.join(of_all)}"
    facts: Row = {"filter": label, "excluded": excluded_before(contents)}
    if reasons:
        each = pd.concat(reasons, axis=1).to_numpy()
        notes = [" ".join(filter(None, dict.fromkeys(own))) for own in each]
        facts["note"] = pd.Series(notes, reasons[0].index)
    facts |= {"pooled_over": ", ".join(pooled)} if pooled else {}
    context = pd.DataFrame(facts | {"result_of": "wide"}, people)
    table = table.rename(columns={name: f"{name}_in_file" for name in context.columns})
    return Result(table.join(context).copy().reset_index())  # the copy joins its many blocks
