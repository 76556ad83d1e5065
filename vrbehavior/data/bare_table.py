"""A user's DataFrame of trials, made ready for the statistics and the figures."""

from collections.abc import Iterable

import pandas as pd

from vrbehavior.data import schema
from vrbehavior.data.record import Contents, Record, contents_of, record_of
from vrbehavior.data.study import Study
from vrbehavior.data.traces import Traces
from vrbehavior.errors import counted, listed, quoted, refuse

Data = Record | pd.DataFrame


def _refuse_raw_log(trials: pd.DataFrame) -> None:
    """Refuse what reading would have put right, since here it would give wrong numbers."""
    rt_s, names = trials["rt_s"].dropna(), trials["participant"].drop_duplicates()
    read_it = "pass vb.read(table), which takes tables as they were logged"
    if n_zeros := int(rt_s.eq(0).sum()):
        what = f"the response time is 0 in {counted(n_zeros, 'trial')}, which marks a time-out"
        raise refuse(what, f"Set those times to NaN, or {read_it}")
    if len(rt_s) and (median_s := rt_s.median()) > schema.PLAUSIBLE_MEDIAN_RT_S[1]:
        what = f"the median of rt_s is {median_s:g}, which looks like milliseconds"
        raise refuse(what, "Divide the column by 1000, so that it is in seconds")
    if len(twins := names[names.str.strip().duplicated(keep=False)]):
        what = f"the names of {listed(twins, 'participant')} differ only in spaces"
        raise refuse(what, f"Remove the spaces around the names, or {read_it}")


def as_record(data: Data) -> Record:
    """Return a Study or a Behavior as it is, and a DataFrame as trials that have no samples.

    The DataFrame has a row for each trial, a column ``participant``, and any of our other columns.
    Those that it lacks are added with missing values, and ``absent_columns`` lists them.
    """
    if isinstance(data, Record):
        return data
    if not isinstance(data, pd.DataFrame):
        what = f"the data must be a Behavior, a Study or a DataFrame, not a {type(data).__name__}"
        raise refuse(what, "To analyse a file, pass vb.analyze(vb.read(file))")
    table = data.reset_index([n for n in data.index.names if n is not None and n not in data])
    if "participant" not in table:
        what = "the DataFrame has no column 'participant', which says whose trial each row is"
        raise refuse(
            what,
            "Rename your column of participants to 'participant', or pass vb.read(table), which "
            "knows other common names",
        )
    # A categorical of numbers, or of True and False, would otherwise be taken for text.
    table = table.astype(dict.fromkeys(table.select_dtypes("category"), object))
    placeholders = {name: False for name in ("trial", "has_trace") if name not in table}
    trials = schema.conform(table.assign(**placeholders), "trials")
    _refuse_raw_log(trials)
    absent = [name for name in schema.names("trials") if name not in table]
    if "trial" in absent:
        trials["trial"] = schema.as_text(trials.groupby("participant").cumcount() + 1)
    if "has_trace" in absent:
        analysed = trials.filter(schema.names("trials", ("analysed",)))
        trials["has_trace"] = analysed.notna().any(axis=1)
    if "correct" in absent and "is_match" in table and "response_match" in table:
        trials["correct"] = trials["is_match"] == trials["response_match"]
        absent.remove("correct")
    if "is_simulated" in trials and "simulated" not in trials:  # a table of our own results
        trials["simulated"] = trials["is_simulated"]
    traces, settings = Traces.empty(len(trials)), {"absent_columns": absent}
    return record_of(Study, Contents(trials, traces, settings=settings, is_bare_table=True))


def absent_columns(data: Record, *names: str) -> list[str]:
    """Return those of ``names`` that are standard columns, and were not in the user's DataFrame."""
    return [name for name in names if name in contents_of(data).settings.get("absent_columns", ())]


def require_columns(data: Record, names: Iterable[str], otherwise: str = "") -> None:
    """Refuse a DataFrame that lacks a standard column. ``otherwise`` ends the remedy."""
    for name in absent_columns(data, *names):
        what = f"the DataFrame has no column {quoted(name)}, which this analysis needs"
        raise refuse(what, f"Add that column, or rename it if it has another name{otherwise}")
