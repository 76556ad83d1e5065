"""What a Result prints: its main columns, under their own names so that a user can ask for them."""

import itertools
from collections.abc import Iterator
from dataclasses import fields, replace
from typing import Any

import pandas as pd

from vrbehavior._utils.table import MAX_WIDTH, PROSE_WIDTH, TEXT, Format, Table, intervals, numbered
from vrbehavior.detection.detector import Detector
from vrbehavior.errors import counted
from vrbehavior.stats.display.formatting import estimate_form, p_value
from vrbehavior.stats.grouping.levels import level_name

_ALWAYS = {"F", "df1", "df2", "p", "p_adjusted", "p_equivalence", "power_low", "power_high"}
_ALWAYS |= {"participant", "nearer", "given_away_by", "ours", "agrees", "share_with_action"}
_ALWAYS |= {
    "log_likelihood",
    "log_likelihood_low",
    "log_likelihood_high",
    "over_regression",
    "better",
}
_LATE_LABELS = ("measure", "unit", "difference", "alpha")  # some stand after the estimate
# The labels of ``sensitivity`` that need not fit, since ``specification`` stands for them.
_DETECTOR_OPTIONS = {option.name for option in fields(Detector)} - {"method"}
_NOTES = ("note", "explanation", "findings", "validity")
_NOT_VALUES = ("ci_low", "ci_high", "correction", "effect_size_name", *_NOTES)
_SIMULATED = " (simulated)"


def summary_table(result: pd.DataFrame, added: list[str]) -> Table | None:
    """Return the summary, with the columns that a user ``added``, or None if there can be none."""
    if result.select_dtypes("number").empty:
        return None
    if "result_of" in result and result["result_of"].nunique() > 1:
        added = []  # results were stacked, and the further columns are those of the later ones
    own, rows = result.drop(columns=added), _head_and_tail(result)
    estimates = ("estimate", "ratio") if "ci_low" in own else ("estimate", "power")
    estimate = next((name for name in estimates if name in own), "")
    labels = _labels(own, estimate)
    # What is the same in every row is said once, in the title.
    same = {n: result[n].iloc[0] for n in labels if result[n].nunique(dropna=False) == 1}
    title = [f"{n}: {level_name(v)}" for n, v in same.items() if pd.notna(v) and v != "default"]
    order = [name for name in (*labels, *_values(own, labels), *added) if name not in same]

    # The helper columns begin with a space, which no column of a result does.
    index = [" ".join(map(str, key)) if isinstance(key, tuple) else key for key in rows.index]
    lines = rows.assign(**{" index": index})
    columns: dict[str, tuple[str, Format]] = {" index": ("", TEXT)}
    for name in order:
        columns[name] = (str(name), _format_of(rows, name, is_label=name in labels))
        if name == estimate and "ci_low" in own:
            form = _rounded_form(rows[[name, "ci_low", "ci_high"]]) or estimate_form(rows)
            lines[" interval"] = intervals(rows, form)
            columns |= {name: (name, form), " interval": ("95% interval", str)}
    notes: list[str] = []
    if name := next((name for name in _NOTES if name in result), ""):
        lines[" note"], notes = _notes(result[name], rows[name])
        columns[" note"] = (name, TEXT)

    def table_without(hidden: list[str]) -> Table:
        return Table.of("; ".join(title), lines.drop(columns=hidden), columns)

    # Other columns are added while there is room, of which there is more where they matter more.
    room = PROSE_WIDTH if estimate and "specification" not in own else MAX_WIDTH
    always = (set(labels) - _DETECTOR_OPTIONS) | {estimate, *added, *_ALWAYS}
    hidden = [name for name in order if name not in always]
    while hidden and table_without(hidden[1:]).width <= room:
        del hidden[0]
    table = table_without(hidden)
    if len(rows) < len(result):
        table.rows.insert(len(rows) // 2, ["..."] * len(table.headers))
        notes.append(f"Of {len(result):,} rows, {len(rows)} are shown.")
    said = {*table.headers, *same, "ci_low", "ci_high", *_NOTES}
    if others := [name for name in dict.fromkeys([*hidden, *own]) if name not in said]:
        more = counted(len(others), "more column")
        notes.append(f"For {more}, see result.columns, or use result[{others[:1]}].")
    basis = " ".join(_basis(result, estimate, table.headers))
    return replace(table, basis=basis, notes=[*notes, *table.notes])


def _labels(own: pd.DataFrame, estimate: str) -> list[str]:
    """Return the columns that say what each row of estimates is about."""
    if not estimate:
        return []
    first = "log_likelihood" if "log_likelihood" in own else estimate  # a comparison leads with it
    labels = [*own.loc[:, :first].columns[:-1], *(name for name in _LATE_LABELS if name in own)]
    if "count" in own and "n_actions" in own:  # a distribution has a row for each number
        labels.append("n_actions")
    if "trial_subset" in own and own["trial_subset"].nunique() > 1:
        labels.append("trial_subset")
    return list(dict.fromkeys(labels))


def _values(own: pd.DataFrame, labels: list[str]) -> list[str]:
    """Return the columns that hold results. From the trials used onwards, columns give context."""
    main = itertools.takewhile(lambda name: name not in ("filter", "is_simulated"), own.columns)
    values = [name for name in main if name not in (*labels, *_NOT_VALUES)]
    if "n_participants" in values and own["n_participants"].nunique() == 1:
        values.remove("n_participants")  # it is said once, under the table
    if "measure" in values and "dv" in own:  # a comparison's ``measure`` is only a short label
        values[values.index("measure")] = "dv"
    return values


def _head_and_tail(result: pd.DataFrame) -> pd.DataFrame:
    """Return the rows that pandas would print."""
    most, least = pd.get_option("display.max_rows"), pd.get_option("display.min_rows")
    if not most or len(result) <= most:
        return result
    half = max(min(most, least or most) // 2, 1)
    return result.iloc[[*range(half), *range(-half, 0)]]


def _rounded_form(numbers: pd.DataFrame) -> str | None:
    """Return the format that shows whole or rounded numbers exactly, as ``round`` left them."""
    for decimals in range(5):
        if numbers.round(decimals).equals(numbers):
            return f"{{:z.{decimals}f}}"
    return None


def _format_of(rows: pd.DataFrame, name: str, *, is_label: bool) -> Format:
    if rows[name].dtype.kind not in "fiu":
        return TEXT
    if is_label:
        return level_name
    is_p = name in ("p", "p_adjusted", "p_equivalence", "p_uncorrected")
    if form := _rounded_form(rows[[name]]):
        # A p that was rounded to 0.00 is not "< .001", and keeps the decimals of its estimate.
        return (is_p and _rounded_form(rows.filter([name, "estimate"]))) or form
    if is_p:
        return p_value
    largest = rows[name].abs().max()
    return "{:z.2f}" if 1 <= largest < 1e5 else "{:z.3f}" if 0.01 <= largest < 1 else "{:.2e}"


def _notes(every: "pd.Series[str]", shown: "pd.Series[str]") -> tuple[Any, list[str]]:
    """Return the marks of the rows that are shown, and their notes. A sole note needs no mark."""
    marks, notes = numbered(shown)
    if notes and every.nunique(dropna=False) == 1:
        return None, [f"Note: {every.iloc[0]}"]
    if others := set(every.dropna()) - {"", *shown}:
        notes.append(f"The rows that are not shown have {counted(len(others), 'other note')}.")
    return marks.to_numpy(), notes


def _exclusions(result: pd.DataFrame) -> Iterator[str]:
    if "specification" in result and "n_excluded" in result:
        yield "The column n_excluded counts the trials that each specification left out."
    elif "excluded" in result:
        for reasons in result["excluded"][result["excluded"] != "none"].dropna().unique():
            yield f"Excluded beforehand: {reasons}."


def _basis(result: pd.DataFrame, estimate: str, shown: list[str]) -> Iterator[str]:
    """Yield sentences on what the result rests on, and on how to read the columns ``shown``."""
    is_simulated = result.filter(["is_simulated", "simulated"]).eq(True).any(axis=1)
    if "filter" in result:
        is_simulated |= result["filter"].str.contains(_SIMULATED, regex=False)
        known = result.dropna(subset=estimate) if estimate else result
        known = known if len(known) else result
        trials = known["filter"].str.replace(_SIMULATED, "")
        if trials.nunique() > 1 and "measure" in known:
            measures = known["measure"].groupby(trials, sort=False).unique()
            trials = measures.index.to_series() + " for " + measures.map(", ".join)
        yield f"Trials used: {'; '.join(trials.unique())}."
    if "n_participants" in result and result["n_participants"].nunique() == 1:
        yield f"Each row rests on {counted(int(result['n_participants'].max()), 'participant')}."
    if is_simulated.any():
        yield "The data are simulated." if is_simulated.all() else "Some of the data are simulated."
    yield from _exclusions(result)
    if "epsilon" in result and (result["epsilon"] < 1 - 1e-9).any():
        yield "p has the Greenhouse-Geisser correction, and df1 and df2 are uncorrected."
    if "p_adjusted" in shown and "correction" in result:
        methods = " or ".join(result["correction"].dropna().unique())
        yield f"p_adjusted is corrected for multiple tests (method: {methods})."
    if "effect_size" in shown and "effect_size_name" in result:
        yield f"The effect size is {' or '.join(result['effect_size_name'].dropna().unique())}."
