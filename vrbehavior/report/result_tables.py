"""The results of ``stats`` as the report's tables, with words in place of the names of columns."""

import itertools
import re
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from vrbehavior._utils.table import TEXT, Columns, Format, Table, with_interval
from vrbehavior.data.measures import describe
from vrbehavior.data.words import words_of
from vrbehavior.plot.drawing import labels
from vrbehavior.report.methods import methods_of
from vrbehavior.stats.display.formatting import (
    bayes_factor,
    bounded,
    effect_in_words,
    p_value,
    with_signs,
    without_advice,
)
from vrbehavior.stats.grouping.levels import cell_in_words, rows_by_group
from vrbehavior.stats.grouping.sample import ADJUSTMENTS
from vrbehavior.stats.sentences.phrases import EFFECT_SIZE_SYMBOLS

COUNT = "{:,.0f}"

_OF_TESTS = ("effect", "comparison", "contrast", "covariate")
_POOLED = "Trials were pooled over"  # which the page says once
_FORM_OF_UNIT = {"°": "{:.1f}", "°/s": "{:.0f}"}
_EFFECT_SIZES = EFFECT_SIZE_SYMBOLS | {"Pearson's r": "r", "Cohen's kappa": "Kappa"}
_WEIGHTINGS = {
    "participant means": "every participant counts equally",
    "pooled trials": "every trial counts equally",
}


def _bayes_factor_cell(bf10: float) -> str:
    """Return a Bayes factor with the two decimals of the others in its column."""
    return "< 0.01" if bf10 < 0.01 else f"{bf10:.2f}" if bf10 < 1000 else bayes_factor(bf10)


_STATISTICS: Columns = {
    "se": ("SE", "{:.2f}"),
    "t": ("t", "{:z.2f}"),
    "F": ("F", "{:.2f}"),
    **{name: (name, "{:.2f}") for name in ("df", "df1", "df2")},
    "epsilon": ("ε", bounded),
    "r": ("r", bounded),
    "p": ("p", p_value),
    "p_uncorrected": ("p, uncorrected", p_value),
    "p_adjusted": ("p, adjusted", p_value),
    "p_equivalence": ("p, equivalence", p_value),
    "effect_size": ("Effect size", "{:z.2f}"),
    "equivalent_within": ("Equivalent within", "±{:.2f} s"),
    "bf10": ("BF₁₀", _bayes_factor_cell),
    "dispersion": ("Dispersion", "{:.2f}"),
    "intercept": ("Intercept (s)", "{:.2f}"),
    "pooled_r": ("r of all trials pooled", "{:z.2f}"),
    "mean_change": ("Mean change", "{:+z.2f}"),
    "n_pairs": ("Pairs of trials", COUNT),
    "share_with_action": ("Trials with an action", "{:.0%}"),
    "cell_means": ("Trials with an action", TEXT),
}


def statistics(rows: pd.DataFrame, names: Iterable[str]) -> Columns:
    """Return the header and the format of those columns named that the rows have."""
    columns = {name: _STATISTICS[name] for name in names if name in rows}
    if "effect_size" in columns:
        symbols = rows["effect_size_name"].map(_EFFECT_SIZES).dropna().unique()
        columns["effect_size"] = (" or ".join(symbols), "{:z.2f}")
    for name in columns.keys() & {"df", "df1", "df2"}:
        if (rows[name].astype(float).dropna().round(2) % 1 == 0).all():
            columns[name] = (name, "{:.0f}")
    return columns


def _label_columns(result: pd.DataFrame) -> list[str]:
    """Return the columns that say what a result's rows are about, but the setup only if several."""
    names = result.columns.tolist()[: result.columns.tolist().index("measure")]
    return [name for name in names if name != "setup" or result[name].nunique() > 1]


def labelled(rows: pd.DataFrame, result: pd.DataFrame) -> tuple[pd.DataFrame, Columns]:
    """Return some rows of a result with their labels in words, and those labels' columns."""
    texts: dict[str, Any] = {}
    columns: dict[str, tuple[str, Format]] = {}
    for name in _label_columns(result):
        columns[name] = (labels.of_column(name), TEXT)
        if name == "disparity_deg":
            columns[name] = ("Disparity", "{:g}°")
        elif name in ("effect", "covariate"):
            texts[name] = rows[name].map(effect_in_words, "ignore")
        elif name in _OF_TESTS:
            has_words = rows["in_words"].str.len() > 0
            texts[name] = rows[name].mask(has_words, rows["in_words"]).map(with_signs, "ignore")
        else:
            texts[name] = [labels.of_level(name, level) for level in rows[name]]
    return rows.assign(**texts), columns


def _places(levels: pd.DataFrame, is_meant: "pd.Series[bool]") -> list[str]:
    """Name some rows in few words: "No-Action" stands for all of that setup's rows."""
    if is_meant.all() or levels.columns.empty:
        return [""]
    name, rest = levels.columns[0], levels.iloc[:, 1:]
    return [
        ", ".join(filter(None, [cell_in_words(level), place]))
        for level, rows in rows_by_group(levels, [name])
        if is_meant.iloc[rows].any()
        for place in _places(rest.iloc[rows], is_meant.iloc[rows])
    ]


def notes_of(result: pd.DataFrame) -> list[str]:
    """Return each distinct note once, after the rows that it is about, unless that is all rows."""
    names = [name for name in _label_columns(result) if result[name].nunique(dropna=False) > 1]
    levels = result[[name for name in names if name not in _OF_TESTS]]
    if result["dv"].nunique() > 1:  # or a note on one measure would seem to hold for all
        levels = levels.assign(measure=result["dv"].map(words_of))
    split = {note: re.split(r"(?<=\.) ", without_advice(note)) for note in result["note"].unique()}
    sentences = dict.fromkeys(filter(None, itertools.chain(*split.values())))
    # How means were adjusted is said alike in every table, so that the page can say it once.
    notes = [text for text in ADJUSTMENTS.values() if text in sentences]
    for rows, some in itertools.groupby(
        [text for text in sentences if text not in notes],
        lambda sentence: [sentence in split[note] for note in result["note"]],
    ):
        is_meant = pd.Series(rows, result.index)
        text = " ".join(sentence for sentence in some if not sentence.startswith(_POOLED))
        is_named = all(words_of(dv) in text for dv in result["dv"][is_meant])
        own = levels.drop(columns="measure", errors="ignore") if is_named else levels
        orders = (own, own.iloc[:, np.roll(np.arange(own.shape[1]), 1)])
        where = min(("; ".join(_places(order, is_meant)) for order in orders), key=len)
        notes += [f"{where}: {text}" if where else text] if text else []
    return notes


def basis_of(rows: pd.DataFrame) -> str:
    """Return sentences on the trials that some rows of a result used, and on their weighting."""
    if rows.empty:
        return ""
    trials = "; ".join(rows["filter"].str.replace(" (simulated)", "").unique())
    weighting = rows["weighting"].iloc[0]
    return f"Trials used: {trials}. Weighting: {_WEIGHTINGS.get(weighting, weighting)}."


def unless_usual(basis: str, usual_trials: str) -> str:
    """Return a table's basis without what the page says once for all tables."""
    for usual in (
        f"Trials used: {usual_trials}.",
        f"Weighting: {_WEIGHTINGS['participant means']}.",
    ):
        basis = basis.replace(usual, "")
    return basis.strip()


def _table(title: str, result: pd.DataFrame, lines: pd.DataFrame, own: Columns) -> Table:
    """Return the table of a result's ``lines``: their labels, ``own`` columns and counts."""
    lines, leading = labelled(lines, result)
    people = {} if "participant" in lines else {"n_participants": ("Participants", COUNT)}
    return Table.of(
        title,
        lines,
        {**leading, **own, **people, "n_trials": ("Trials", COUNT)},
        basis=basis_of(result.dropna(subset="estimate")),
        notes=notes_of(result),
        folded=True,
        methods=methods_of(result),
    )


def result_table(
    title: str,
    result: pd.DataFrame,
    estimate: str,
    *columns: str,
    form: str = "{:.2f}",
    names: Mapping[str, str] | None = None,
) -> Table:
    """Return a result with a line for each row: its ``estimate``, and then the ``columns``.

    ``estimate`` is that column's header, and ``names`` say what each ``dv`` is called.
    """
    rows = result.dropna(subset="estimate")
    rows = rows.assign(estimate=with_interval(rows, form), dv=rows["dv"].map(names or {}))
    own: Columns = {"dv": ("Measure", TEXT), "estimate": (f"{estimate} [95% CI]", str)}
    return _table(title, result, rows, {**own, **statistics(rows, columns)})


def measures_table(title: str, result: pd.DataFrame, *columns: str) -> Table:
    """Return means with a column for each measure, so that each column has one precision."""
    rows, names = result.dropna(subset="estimate"), _label_columns(result)
    line = rows.groupby(names, sort=False, dropna=False).ngroup() if names else [0] * len(rows)
    rows = rows.set_axis(line)
    lines = rows[~rows.index.duplicated()].copy()
    has_one_n = (rows.groupby(level=0)["n_trials"].nunique() == 1).all()
    own: dict[str, tuple[str, Format]] = {}
    for dv, part in rows.groupby("dv", sort=False):
        measure = describe(str(dv))
        form = "{:.0%}" if measure.is_share else _FORM_OF_UNIT.get(measure.unit, "{:.2f}")
        lines[f" {dv}"] = pd.Series(with_interval(part, form), part.index)
        own[f" {dv}"] = (labels.of_column(str(dv)), str)
        if not has_one_n:
            lines[f" n {dv}"], own[f" n {dv}"] = part["n_trials"], ("Trials", COUNT)
    if not has_one_n:
        most_people = rows.groupby(level=0)["n_participants"].max()
        lines = lines.assign(n_trials=None, n_participants=most_people)
    return _table(title, result, lines, {**own, **statistics(lines, columns)})
