"""Trials with the values of their measures, or the reason that they have none."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import pandas as pd

from vrbehavior.data import choices, unknown
from vrbehavior.data.measures import (
    MEASURES,
    NO_CLEAR_AXIS_DEG,
    NO_MOVEMENT,
    OF_THE_AIM,
    OF_TRIAL_COLUMNS,
    VALUE,
    FloatColumns,
    TrialArrays,
    column_of,
    describe,
)
from vrbehavior.data.record import AnyRecord, Record, contents_of, record_of
from vrbehavior.data.scores import SCORES
from vrbehavior.errors import NoResultError, quoted, refuse


def trials_of(data: Record, *measures: str) -> pd.DataFrame:
    """Return the trials with a float column for each measure, named by ``column_of``."""
    contents = contents_of(data)
    own, arrays, columns = FloatColumns(contents.trials), None, {}
    derived = [name for name, measure in MEASURES.items() if measure.derive]
    for name in measures:
        if name in own:
            columns[column_of(name)] = own[name]
        elif name in choices.CREDITS:
            columns[column_of(name)] = choices.credits(contents.trials)[name]
        elif all(column in own for column in OF_TRIAL_COLUMNS.get(name, [name])):
            columns[column_of(name)] = TrialArrays(own, {}, np.empty(0, int)).measure(name)
        elif describe(name).needs != "answer" and contents.is_bare_table:
            what = f"the DataFrame has no column {quoted(name)}, and no actions to compute it from"
            raise refuse(what, "Pass the Behavior that vb.analyze returns, or add the column")
        elif describe(name).needs != "answer" and contents.actions is None:
            what = f"a Study has no measure {quoted(name)}, as its actions are not yet detected"
            raise refuse(what, "Run behavior = vb.analyze(study), and use behavior in its place")
        elif name in derived:
            arrays = arrays or TrialArrays.of(contents)
            columns[column_of(name)] = arrays.measure(name)
        else:
            known = ", ".join([*own, *derived, *SCORES])
            raise refuse(f"there is no numeric measure {quoted(name)}", f"Choose from {known}")
    return contents.trials.assign(**columns)


def with_measures(data: AnyRecord, names: Iterable[str]) -> AnyRecord:
    """Return the data with a column for each derived measure that is named and has none yet."""
    if not (derived := [name for name in names if name in MEASURES and name not in data]):
        return data
    contents, found = contents_of(data), trials_of(data, *derived)
    columns = {
        name: found[column_of(name)].astype("boolean" if MEASURES[name].is_share else float)
        for name in derived
    }
    return record_of(type(data), replace(contents, trials=contents.trials.assign(**columns)))


def having(trials: pd.DataFrame, measure: str) -> pd.DataFrame:
    """Return the trials that have a measure, with it in ``VALUE``, or say why none has."""
    present = trials[trials[column_of(measure)].notna()]
    if len(present):
        return present.assign(**{VALUE: present[column_of(measure)]})
    needs, words = describe(measure).needs, describe(measure).words
    if needs != "answer" and (reasons := unknown.sentences(trials)):
        raise NoResultError(
            f"The {words} is not known for any of these trials. {' '.join(reasons)}"
        )
    if needs != "answer" and not trials["has_trace"].any():
        raise NoResultError(NO_MOVEMENT)
    if needs == "action" and "n_actions" in trials and set(trials["n_actions"].dropna()) == {0}:
        raise NoResultError(
            f"No action was made in these trials, so there is no {words}. Include trials in which "
            "the object was turned, or choose another measure."
        )
    if (
        measure in OF_THE_AIM
        and ((trials["disparity_deg"] - 90).abs() >= 90 - NO_CLEAR_AXIS_DEG).all()
    ):
        raise NoResultError(
            f"There is no {words} in these trials, because near 0° and 180° the turn to the target "
            "has no one direction."
        )
    if measure == "rt_s" and choices.lacks(trials, "rt_s") and trials["correct"].notna().any():
        raise NoResultError(
            "These trials have no response times. To analyse the answers, pass dv='correct' or, to "
            "count no answer as an error, dv='item_score'."
        )
    if measure == "overshoot_deg":
        raise NoResultError(
            "The aim of the first action is not known, because the data do not say which way the "
            "target lies. If its orientation was logged, name its columns in a layout file."
        )
    raise NoResultError(
        f"The {words} is missing on all of these trials, so it cannot be analysed. If the logs "
        "hold what it is computed from, name those columns in a layout file. Otherwise choose "
        "another measure."
    )


def limits_of(measure: str, values: "pd.Series[float]") -> tuple[float, float]:
    """Return the least and the most that a measure can be.

    A user's column is a proportion if it holds only 0 and 1. It is a time or a count if it is named
    as one, and never negative.
    """
    if measure in MEASURES:
        return (0, 1) if MEASURES[measure].is_share else MEASURES[measure].limits
    is_count = measure.startswith("n_")
    if values.isin([0, 1]).all() and not is_count:
        return 0, 1
    is_unsigned = (is_count or measure.endswith(("_s", "_ms"))) and values.min() >= 0
    return 0 if is_unsigned else -np.inf, np.inf
