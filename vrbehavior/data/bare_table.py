"""A user's DataFrame of trials, made ready for the statistics and the figures."""

from collections.abc import Iterable, Sequence

import pandas as pd

from vrbehavior.data import choices, people, response_times, schema
from vrbehavior.data.measured import with_measures
from vrbehavior.data.record import Contents, Record, contents_of, record_of
from vrbehavior.data.spelling import unify_levels
from vrbehavior.data.study import Study
from vrbehavior.data.traces import Traces
from vrbehavior.errors import counted, listed, quoted, refuse

Data = Record | pd.DataFrame

_READ_IT = "pass vb.read(table), which takes tables as they were logged"


def _refuse_raw_times(trials: pd.DataFrame) -> None:
    """Refuse the times that reading would mark as time-outs, or refuse."""
    rt_s = trials["rt_s"]
    if n_zeros := int(rt_s.eq(0).sum()):
        what = f"the response time is 0 in {counted(n_zeros, 'trial')}, which marks a time-out"
        raise refuse(what, f"Set those times to NaN, or {_READ_IT}")
    if rt_s.notna().any() and (median_s := rt_s.median()) > schema.PLAUSIBLE_MEDIAN_RT_S[1]:
        what = f"the median of rt_s is {median_s:g}, which looks like milliseconds"
        raise refuse(what, "Divide the column by 1000, so that it is in seconds")
    if response_times.is_a_clock(rt_s.to_numpy()):
        what = "rt_s rises from each trial to the next, so it holds a clock's readings"
        raise refuse(what, "Give each trial's time from the stimulus to the answer")
    odd = response_times.on_another_scale(rt_s.to_numpy()) | response_times.in_another_unit(trials)
    if odd.any():
        what = (
            f"the response time of {counted(odd.sum(), 'trial')}, such as {rt_s[odd].iloc[0]:g}, "
            "is on another scale than the others"
        )
        raise refuse(what, "Give every time in seconds, and set codes for no answer to NaN")
    odd = response_times.unmarked_time_outs(rt_s.to_numpy(), trials["correct"])
    if odd.any() and "model" not in trials:  # a model's longest time is its own limit
        what = (
            f"the response time of {counted(odd.sum(), 'trial')}, such as {rt_s[odd].iloc[0]:g} s, "
            "looks like a deadline or a code for no answer"
        )
        remedy = (
            "Set those times to NaN. If they were answers, pass vb.read(table, layout=...) with a "
            'layout file that has deadline = "none" under [time_outs]'
        )
        raise refuse(what, remedy)


def _refuse_unclear_people(trials: pd.DataFrame) -> None:
    """Refuse the names that reading would refuse."""
    if alike := people.look_alikes(trials["participant"]):
        names = listed((name for spellings in alike for name in spellings), "participant")
        what = f"the names of {names} differ only in spaces, letter case or leading zeros"
        raise refuse(
            what, "Spell each person's name one way, and give different people unlike names"
        )
    for column in people.group_columns(trials.columns):
        if len(firsts := people.in_two_groups(trials, column)):
            names = listed(firsts["participant"].unique(), "participant")
            what = f"the trials of {names} have more than one {column}"
            remedy = (
                f"If those are different people, put the {column} into their names. If people "
                f"changed {column}, give the column another name, such as 'condition'"
            )
            raise refuse(what, remedy)


def _keep_order_of_levels(given: pd.DataFrame, trials: pd.DataFrame) -> None:
    """Give ``trials`` the order of levels that a categorical column was given on purpose."""
    for name in given.select_dtypes("category").columns.intersection(trials.columns):
        levels = list(given[name].cat.categories)
        is_text = trials[name].dtype == schema.TEXT and all(isinstance(n, str) for n in levels)
        is_factor = is_text and name not in ("participant", "trial")
        if is_factor and (given[name].cat.ordered or levels != sorted(levels)):  # pandas sorts
            trials[name] = trials[name].astype(pd.CategoricalDtype(levels, ordered=True))


def as_record(data: Data, *factors: str | Sequence[str] | None) -> Record:
    """Return a Study or a Behavior as it is, and a DataFrame as trials that have no samples.

    The DataFrame has a row for each trial, a column ``participant``, and any of our other columns.
    Those that it lacks are added with missing values, and ``absent_columns`` lists them.
    A derived measure among the ``factors`` becomes a column.
    """
    record = data if isinstance(data, Record) else _of_table(data)
    names = [name for some in factors for name in ([some] if isinstance(some, str) else some or ())]
    return with_measures(record, names)


def _of_table(data: pd.DataFrame) -> Record:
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
    absent = [name for name in schema.names("trials") if name not in table]
    if "trial" in absent:
        trials["trial"] = schema.as_text(trials.groupby("participant").cumcount() + 1)
    if "has_trace" in absent:
        analysed = trials.filter(schema.names("trials", ("analysed",)))
        trials["has_trace"] = analysed.notna().any(axis=1)
    if "correct" in absent and "is_match" in table and "response_match" in table:
        trials["correct"] = trials["is_match"] == trials["response_match"]
        absent.remove("correct")
    if (chooses := choices.is_choice(trials)).any():
        written = {
            n: choices.tidied(trials[n].where(chooses))
            for n in ("choice", "correct_choice")
            if n in trials
        }
        trials = trials.assign(**written)
        if len(written) == 2:
            trials["correct"] = trials["correct"].fillna(choices.is_right(*written.values()))
            absent = [name for name in absent if name != "correct"]
    unify_levels(trials)
    _refuse_raw_times(trials)
    _refuse_unclear_people(trials)
    if "is_simulated" in trials and "simulated" not in trials:  # a table of our own results
        trials["simulated"] = trials["is_simulated"]
    _keep_order_of_levels(data, trials)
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
