"""Tables and figures in the form that the page's template takes."""

import base64
import io
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import matplotlib
import numpy as np
import pandas as pd
from matplotlib.figure import Figure

MAX_ROWS = 2000

Format = str | Callable[[Any], str]
Columns = Mapping[str, tuple[str, Format]]


@dataclass(frozen=True)
class Table:
    """Cells as text. ``notes`` explain the results that are absent or incomplete."""

    title: str
    headers: list[str]
    rows: list[list[str]]
    is_text: list[bool]
    basis: str = ""
    notes: list[str] = field(default_factory=list)
    folded: bool = False
    sentences: list[str] = field(default_factory=list)  # a table that has some is in APA style


@dataclass(frozen=True)
class Picture:
    """A figure as a data address."""

    description: str
    address: str


@dataclass(frozen=True)
class Section:
    """A heading with what stands under it."""

    title: str
    lead: str
    pictures: list[Picture] = field(default_factory=list)
    tables: list[Table] = field(default_factory=list)
    alerts: list[str] = field(default_factory=list)


def _text(value: Any, form: Format) -> str:
    if pd.isna(value):
        return ""
    return form(value) if callable(form) else form.format(value)


def plain_table(title: str, frame: pd.DataFrame, columns: Columns, **options: Any) -> Table:
    """Some of a frame's columns, each with its header and format. An empty column is left out."""
    shown = {
        name: spec for name, spec in columns.items() if name in frame and frame[name].notna().any()
    }
    cells = [
        [_text(value, form) for value in frame[name].head(MAX_ROWS)]
        for name, (_, form) in shown.items()
    ]
    table = Table(
        title,
        [header for header, _ in shown.values()],
        [list(row) for row in zip(*cells, strict=True)],
        [form == "{}" for _, form in shown.values()],
        **options,
    )
    if len(frame) > MAX_ROWS:
        table.notes.append(f"The first {MAX_ROWS:,} of {len(frame):,} rows. Python gives them all.")
    return table


def _notes(result: pd.DataFrame) -> list[str]:
    """Each distinct note once, led by the rows that it is about."""
    places: dict[tuple[str, str], dict[str, None]] = {}
    for row in result[result["note"] != ""].to_dict("records"):
        disparity = row.get("disparity_deg")
        place = row.get("participant") or ("" if pd.isna(disparity) else f"{disparity:g}°")
        places.setdefault((row.get("setup", ""), row["note"]), {})[place] = None
    notes = []
    for (setup, note), where in places.items():
        parts = [setup if setup != "default" else "", *list(where)[:8], "..." * (len(where) > 8)]
        notes.append(f"{', '.join(filter(None, parts))}: {note}".removeprefix(": "))
    return notes


def result_table(
    title: str,
    result: pd.DataFrame,
    estimate: str,
    columns: Columns | None = None,
    *,
    form: str = "{:.2f}",
    names: Mapping[str, tuple[str, str]] | None = None,
    folded: bool = False,
) -> Table:
    """A table from ``stats``. ``names`` gives each of several measures its label and format."""
    rows = result[result["estimate"].notna()]
    if "participant" not in rows:  # a measure's disparities belong together
        rows = rows.iloc[pd.factorize(rows["measure"])[0].argsort(kind="stable")]
    looks = [(names or {}).get(measure, ("", form)) for measure in rows["measure"]]
    looks = [(label, look.replace("{:", "{:z")) for label, look in looks]  # never "-0.00"
    values = zip(looks, rows["estimate"], rows["ci_low"], rows["ci_high"], strict=True)
    estimates = [
        look.format(value) + ("" if pd.isna(low) else f" [{look.format(low)}, {look.format(high)}]")
        for (_, look), value, low, high in values
    ]
    rows = rows.assign(estimate=estimates, measure=[label or np.nan for label, _ in looks])
    if "setup" in rows:
        rows = rows.assign(setup=rows["setup"].mask(rows["setup"] == "default"))
    layout: Columns = {
        "setup": ("Setup", "{}"),
        "participant": ("Participant", "{}"),
        "is_match": ("Trials", lambda is_match: "Match" if is_match else "Mirror"),
        "disparity_deg": ("Disparity", "{:g}°"),
        "effect": ("Effect", "{}"),
        "measure": ("Measure", "{}"),
        "estimate": (f"{estimate} [95% CI]", str),
        **(columns or {}),
        **({} if "participant" in rows else {"n_participants": ("People", "{:,.0f}")}),
        "n_trials": ("n", "{:,.0f}"),
    }
    basis = f"From {'; '.join(rows['filter'].unique())}. Weighting: {result['weighting'].iloc[0]}."
    return plain_table(
        title, rows, layout, basis=basis if len(rows) else "", notes=_notes(result), folded=folded
    )


def picture(description: str, draw: Callable[..., Any], *arguments: Any, **options: Any) -> Picture:
    """Draw one of ``plot``'s figures, without touching pyplot's state."""
    figure = Figure(figsize=(5.6, 3.9), layout="constrained")
    draw(*arguments, ax=figure.subplots(), **options)
    buffer = io.BytesIO()
    # As text, labels are drawn by the browser, which has fonts for every script.
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "vrbehavior"}):
        figure.savefig(buffer, format="svg", dpi=150, metadata={"Date": None, "Creator": None})
    return Picture(
        description, f"data:image/svg+xml;base64,{base64.b64encode(buffer.getvalue()).decode()}"
    )
