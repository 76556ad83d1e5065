"""What a Result prints: its main columns, under their own names so that a user can ask for them."""

import itertools
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import pandas as pd

from vrbehavior._utils.table import MAX_WIDTH, PROSE_WIDTH, Table
from vrbehavior.errors import counted
from vrbehavior.stats.display.formatting import estimate_form, p_value
from vrbehavior.stats.grouping.levels import level_name

_ALWAYS = {"F", "df1", "df2", "p", "p_adjusted", "p_equivalence", "power_low", "power_high"}
_ALWAYS |= {"participant", "nearer", "given_away_by", "ours", "agrees"}
_LATE_LABELS = ("measure", "unit", "difference", "alpha")  # some stand after the estimate
_NOTES = ("note", "explanation", "findings")
_NOT_COLUMNS = ("ci_low", "ci_high", "correction", "effect_size_name", *_NOTES)
_LEGENDS = {
    "p_adjusted": ("correction", "p_adjusted is corrected for multiple tests (method: {})."),
    "effect_size": ("effect_size_name", "The effect size is {}."),
}
_SIMULATED = " (simulated)"


def summary_table(result: pd.DataFrame, added: list[str]) -> Table | None:
    """Return the summary, with the columns that a user ``added``, or None if there can be none."""
    has_several_kinds = "result_of" in result and result["result_of"].nunique() > 1
    if result.select_dtypes("number").empty or (has_several_kinds and added):
        return None
    own = [name for name in result.columns if name not in added]
    estimates = ("estimate", "ratio") if "ci_low" in own else ("estimate", "power")
    estimate = next((name for name in estimates if name in own), "")
    labels = _labels(result, own, estimate)
    # What is the same in every row is said once, in the title.
    same = {n: result[n].iloc[0] for n in labels if result[n].nunique(dropna=False) == 1}
    title = [f"{n}: {level_name(v)}" for n, v in same.items() if pd.notna(v) and v != "default"]
    # From the trials that were used onwards, a result's columns only give its context.
    main = itertools.takewhile(lambda name: name not in ("filter", "is_simulated"), own)
    values = [name for name in main if name not in (*labels, *_NOT_COLUMNS)]
    values = [name for name in values if name == estimate or _is_worth_showing(result, name)]
    if "measure" in values and "dv" in own:  # a comparison's ``measure`` is only a short label
        values[values.index("measure")] = "dv"
    order = [*(name for name in labels if name not in same), *values, *added]
    always = {*labels, estimate, *added, *_ALWAYS}

    rows = _head_and_tail(result)
    markers, notes = _numbered_notes(result, rows)
    cells = {name: _cells(rows, name, estimate, name in labels) for name in order}
    index = {"": [" ".join(map(str, key)) if isinstance(key, tuple) else key for key in rows.index]}

    def table_of(names: set[str]) -> Table:
        chosen = {key: text for name in order if name in names for key, text in cells[name].items()}
        grid = pd.DataFrame(index | chosen | markers).astype(str)
        lines = grid.to_numpy().tolist()
        if len(rows) < len(result):
            lines.insert(len(rows) // 2, ["..."] * grid.shape[1])
        numbers = {*rows.select_dtypes("number"), "95% interval"}
        is_text = [name not in numbers for name in grid]
        return Table("; ".join(title), [str(name) for name in grid], lines, is_text)

    # Other columns are added while there is room, of which there is more where they matter more.
    room = PROSE_WIDTH if estimate and "specification" not in own else MAX_WIDTH
    shown = always & set(order)
    for name in order:
        if name not in shown and table_of(shown | {name}).width > room:
            break
        shown.add(name)
    if len(rows) < len(result):
        notes.append(f"Of {len(result):,} rows, {len(rows)} are shown.")
    said = {*shown, *same, "ci_low", "ci_high", *_NOTES}
    if hidden := [name for name in dict.fromkeys([*order, *own]) if name not in said]:
        more = counted(len(hidden), "more column")
        notes.append(f"For {more}, see result.columns, or use result[{hidden[:1]}].")
    basis = [*_basis(result, estimate), *_legends(result, shown)]
    return replace(table_of(shown), basis=" ".join(basis), notes=notes)


def _labels(result: pd.DataFrame, own: list[str], estimate: str) -> list[str]:
    """Return the columns that say what each row of estimates is about."""
    if not estimate:
        return []
    labels = [*own[: own.index(estimate)], *(name for name in _LATE_LABELS if name in own)]
    if "count" in own and "n_actions" in own:  # a distribution has a row for each number
        labels.append("n_actions")
    if "specification" in own:  # it stands for the detector's options, which need not all fit
        last = max(own.index(name) for name in ("smooth_s", "low_pass_hz") if name in own)
        labels = [*labels[: own.index("method") + 1], *labels[last + 1 :]]
    return list(dict.fromkeys(labels))


def _is_worth_showing(result: pd.DataFrame, name: str) -> bool:
    is_option = "specification" in result and name in result.loc[:, "method":"estimate"]
    if is_option or name == "n_participants":
        return result[name].nunique() > 1
    return bool((result[name].notna() & (result[name] != "")).any())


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


def _cells(rows: pd.DataFrame, name: str, estimate: str, is_label: bool) -> dict[str, list[str]]:
    """Return a column as text under its header, followed by its interval if it has one."""

    def written(column: str, write: Any) -> list[str]:
        values = zip(rows[column], rows[column].isna(), strict=True)
        return ["" if is_missing else write(value) for value, is_missing in values]

    if is_label or rows[name].dtype.kind != "f":
        return {name: written(name, level_name)}
    if name == estimate and "ci_low" in rows:
        write = (_rounded_form(rows[[name, "ci_low", "ci_high"]]) or estimate_form(rows)).format
        ends = zip(written("ci_low", write), written("ci_high", write), strict=True)
        intervals = [f"[{low}, {high}]" if low and high else "" for low, high in ends]
        return {name: written(name, write), "95% interval": intervals}
    if form := _rounded_form(rows[[name]]):  # a p that was rounded to 0.00 is not "< .001"
        return {name: written(name, form.format)}
    if name in ("p", "p_adjusted", "p_equivalence", "p_uncorrected"):
        return {name: written(name, p_value)}
    largest = rows[name].abs().max()
    form = "{:z.2f}" if 1 <= largest < 1e5 else "{:z.3f}" if 0.01 <= largest < 1 else "{:.2e}"
    return {name: written(name, form.format)}


def _numbered_notes(
    result: pd.DataFrame, rows: pd.DataFrame
) -> tuple[dict[str, list[str]], list[str]]:
    """Return a column of marks such as "[1]" for the ``rows`` shown, and each of their notes."""
    for name in (name for name in _NOTES if name in result):
        texts = rows[name].fillna("")
        if result[name].nunique(dropna=False) == 1 and texts.iloc[0]:
            return {}, [f"Note: {texts.iloc[0]}"]
        marks = {text: f"[{n}]" for n, text in enumerate(texts[texts != ""].unique(), 1)}
        notes = [f"{mark} {text}" for text, mark in marks.items()]
        if others := set(result[name].dropna()) - {"", *marks}:
            notes.append(f"The rows that are not shown have {counted(len(others), 'other note')}.")
        return ({name: [marks.get(text, "") for text in texts]} if marks else {}), notes
    return {}, []


def _basis(result: pd.DataFrame, estimate: str) -> Iterator[str]:
    """Yield sentences on the trials and the people that the result rests on."""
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
    if "excluded" in result:
        for reasons in result["excluded"][result["excluded"] != "none"].dropna().unique():
            yield f"Excluded beforehand: {reasons}."


def _legends(result: pd.DataFrame, shown: set[str]) -> Iterator[str]:
    """Yield what a reader needs in order to read some of the columns ``shown``."""
    if "epsilon" in result and (result["epsilon"] < 1 - 1e-9).any():
        yield "p has the Greenhouse-Geisser correction, and df1 and df2 are uncorrected."
    for column, (name, sentence) in _LEGENDS.items():
        if column in shown and name in result:
            yield sentence.format(" or ".join(result[name].dropna().unique()))
