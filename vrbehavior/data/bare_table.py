"""A user's DataFrame of trials, made ready for the statistics and the figures."""

from typing import Any

import pandas as pd

from vrbehavior.data import schema
from vrbehavior.data.record import Contents, Record, record_of
from vrbehavior.data.study import Study
from vrbehavior.data.traces import Traces
from vrbehavior.errors import refuse

Data = Record | pd.DataFrame


def as_record(data: Data) -> Record:
    """Return a Study or a Behavior as it is, and a DataFrame as trials that have no samples.

    The DataFrame has a row for each trial, a column ``participant``, and any of our other columns.
    """
    if isinstance(data, Record):
        return data
    if not isinstance(data, pd.DataFrame):
        what = f"the data must be a Behavior, a Study or a DataFrame, not a {type(data).__name__}"
        raise refuse(what, "To analyse a file, pass vb.analyze(vb.read(file))")
    named_levels = [name for name in data.index.names if name is not None and name not in data]
    table = data.reset_index(named_levels) if named_levels else data
    if "participant" not in table:
        what = "the DataFrame has no column 'participant', which says whose trial each row is"
        raise refuse(what, "Rename that column, or pass vb.read(table) to find it by other names")
    analysed = schema.names("trials", ("analysed",))
    defaults: dict[str, pd.Series[Any]] = {
        "trial": table.groupby("participant", dropna=False, observed=True).cumcount() + 1,
        "has_trace": table.loc[:, table.columns.isin(analysed)].notna().any(axis=1),
    }
    table = table.assign(**{n: v.to_numpy() for n, v in defaults.items() if n not in table})
    trials = schema.conform(table.copy(), "trials")
    if "correct" not in table:
        trials["correct"] = trials["is_match"] == trials["response_match"]
    return record_of(Study, Contents(trials, Traces.empty(len(trials)), is_bare_table=True))
