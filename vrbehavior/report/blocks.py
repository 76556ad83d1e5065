"""Tables and figures in the form that the page's template takes."""

import base64
import io
import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import matplotlib
import pandas as pd
from matplotlib.figure import Figure

from vrbehavior._utils.table import Columns as Columns
from vrbehavior._utils.table import Format as Format
from vrbehavior._utils.table import Table as Table
from vrbehavior._utils.table import with_interval as with_interval
from vrbehavior.data.measures import describe
from vrbehavior.errors import InputError
from vrbehavior.plot.drawing import error_bars, labels, style
from vrbehavior.report.methods import methods_of
from vrbehavior.stats.display.formatting import (
    bayes_factor,
    effect_in_words,
    note_in_words,
    with_signs,
)
from vrbehavior.stats.grouping.levels import cell_in_words, rows_by_group

FOLDED_ABOVE = 40  # rows

_OF_TESTS = ("effect", "comparison", "contrast", "covariate")
_MOST_NOTES = 4
_COUNT = "{:,.0f}"
_FORMS = {"°": "{:.1f}", "°/s": "{:.0f}"}

plain_table = Table.of


@dataclass(frozen=True)
class Picture:
    """A figure as a data address. Without an address, the caption says why there is none."""

    description: str
    address: str
    caption: str
    is_wide: bool = False
    methods: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Section:
    """A heading with what stands under it."""

    title: str
    lead: str
    pictures: list[Picture] = field(default_factory=list)
    tables: list[Table] = field(default_factory=list)
    alerts: list[str] = field(default_factory=list)
    pooled: str = ""  # the factors that its results pool over

    @property
    def methods(self) -> set[str]:
        """The keys of the Methods' sentences that its results call for."""
        parts: list[Picture | Table] = [*self.pictures, *self.tables]
        return {key for part in parts for key in part.methods}


def label_columns(result: pd.DataFrame) -> list[str]:
    """Return the columns that say what a result's rows are about, without a sole setup."""
    names = result.columns.tolist()[: result.columns.tolist().index("measure")]
    return [name for name in names if name != "setup" or result[name].nunique() > 1]


def labelled(
    rows: pd.DataFrame, names: list[str]
) -> tuple[pd.DataFrame, dict[str, tuple[str, Format]]]:
    """Return the rows with their levels in words, and the headers of those columns."""
    texts: dict[str, Any] = {
        name: [labels.of_level(name, level) for level in rows[name]] for name in names
    }
    columns: dict[str, tuple[str, Format]] = {n: (labels.of_column(n), "{}") for n in names}
    if "disparity_deg" in names:
        texts.pop("disparity_deg")
        columns["disparity_deg"] = ("Disparity", "{:g}°")
    for name in set(names) & set(_OF_TESTS):
        is_of_columns = name in ("effect", "covariate")
        given = (
            rows[name].map(effect_in_words, "ignore")
            if is_of_columns
            else rows[name].where(~rows["in_words"].str.len().gt(0), rows["in_words"])
        )
        texts[name] = [None if pd.isna(text) else with_signs(text) for text in given]
    return rows.assign(**texts), columns


def bayes_factor_cell(bf10: float) -> str:
    """Return a Bayes factor with the two decimals of the others in its column."""
    return "< 0.01" if bf10 < 0.01 else f"{bf10:.2f}" if bf10 < 1000 else bayes_factor(bf10)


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
    """Return each distinct note once, led by the rows that it is about unless that is all."""
    names = [name for name in label_columns(result) if result[name].nunique(dropna=False) > 1]
    levels = result[[name for name in names if name not in _OF_TESTS]]
    notes = []
    for note in filter(None, result["note"].unique()):
        where = "; ".join(_places(levels, result["note"] == note))
        notes.append(f"{where}: " * bool(where) + note_in_words(note))
    return notes if len(notes) <= _MOST_NOTES else [" ".join(notes)]  # which the page folds


def _finished(
    title: str, result: pd.DataFrame, rows: pd.DataFrame, own: Columns, folded: bool
) -> Table:
    """Return the table of a result's ``rows``: their labels, their ``own`` columns, and their n."""
    rows, leading = labelled(rows, label_columns(result))
    people = {} if "participant" in rows else {"n_participants": ("People", _COUNT)}
    filters = "; ".join(result.loc[result["estimate"].notna(), "filter"].unique())
    return plain_table(
        title,
        rows,
        {**leading, **own, **people, "n_trials": ("Trials", _COUNT)},
        basis=f"From {filters}. Weighting: {result['weighting'].iloc[0]}." if len(rows) else "",
        notes=notes_of(result),
        folded=folded or len(rows) > FOLDED_ABOVE,
        methods=methods_of(result),
    )


def result_table(
    title: str,
    result: pd.DataFrame,
    estimate: str,
    columns: Columns | None = None,
    *,
    form: str = "{:.2f}",
    names: Mapping[str, str] | None = None,
    folded: bool = False,
) -> Table:
    """Return a table from ``stats``, with a line for each of its rows. ``names`` label each dv."""
    rows = result[result["estimate"].notna()]
    rows = rows.assign(estimate=with_interval(rows, form), dv=rows["dv"].map(names or {}))
    own: Columns = {
        "dv": ("Measure", "{}"),
        "estimate": (f"{estimate} [95% CI]", str),
        **(columns or {}),
    }
    return _finished(title, result, rows, own, folded)


def measures_table(
    title: str, result: pd.DataFrame, columns: Columns | None = None, *, folded: bool = False
) -> Table:
    """Return means from ``stats`` with a column for each measure, so each keeps one precision."""
    rows, names = result[result["estimate"].notna()], label_columns(result)
    rows = rows.set_axis(
        rows.groupby(names, sort=False, dropna=False).ngroup() if names else [0] * len(rows)
    )
    lines = rows[~rows.index.duplicated()].copy()
    has_one_n = (rows.groupby(level=0)["n_trials"].nunique() == 1).all()
    own: dict[str, tuple[str, Format]] = {}
    for dv, part in rows.groupby("dv", sort=False):
        measure = describe(str(dv))
        form = "{:.0%}" if measure.is_share else _FORMS.get(measure.unit, "{:.2f}")
        lines[f" {dv}"] = pd.Series(with_interval(part, form), part.index)
        own[f" {dv}"] = (labels.of_column(str(dv)), str)
        if not has_one_n:
            lines[f" n {dv}"], own[f" n {dv}"] = part["n_trials"], ("Trials", _COUNT)
    if not has_one_n:
        lines = lines.assign(
            n_trials=None, n_participants=rows.groupby(level=0)["n_participants"].max()
        )
    table = _finished(title, result, lines, {**own, **(columns or {})}, folded)
    return replace(table, basis=table.basis and f"In brackets: 95% CIs. {table.basis}")


def picture(
    description: str, draw: Callable[..., Any], *arguments: Any, wide: bool = False, **options: Any
) -> Picture:
    """Draw one of ``plot``'s figures, with its caption as text, and without touching pyplot."""
    figure = Figure(figsize=(8.0, 3.8) if wide else (4.8, 3.5))
    ax = figure.subplots()
    try:
        draw(*arguments, ax=ax, **options)
    except InputError as error:  # such as a factor with too many levels to draw
        return Picture(description, "", labels.capitalised(error.problems[0].what) + ".")
    for text in (text for text in ax.texts if text.get_gid() == style.REASON):
        return Picture(description, "", text.get_text().replace("\n", " "))
    caption = ax.get_title("left").strip().replace("\n", " ")
    ax.set_title("", loc="left")
    buffer = io.BytesIO()
    # As text, labels are drawn by the browser, which has fonts for every script.
    with (
        matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "vrbehavior"}),
        warnings.catch_warnings(action="ignore", category=UserWarning),  # of matplotlib's fonts
    ):
        figure.tight_layout(pad=0.4)  # with no layout engine, saving draws once and not twice
        figure.set_layout_engine(None)
        figure.savefig(buffer, format="svg", dpi=200, metadata={"Date": None, "Creator": None})
    address = f"data:image/svg+xml;base64,{base64.b64encode(buffer.getvalue()).decode()}"
    has_bars = any(panel.get_gid() == error_bars.WITHIN for panel in figure.axes)
    return Picture(description, address, caption, wide, ["within_intervals"] * has_bars)
