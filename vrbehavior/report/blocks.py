"""The parts of the page: sections, and the figures that stand in them beside tables."""

import base64
import io
import warnings
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import matplotlib
from matplotlib.figure import Figure

from vrbehavior._utils.table import Table
from vrbehavior.errors import InputError
from vrbehavior.plot.drawing import error_bars, labels, style

FOLDED_ABOVE = 40  # rows


@dataclass(frozen=True)
class Picture:
    """A figure, as a ``data:`` URL. Without one, the caption says why it could not be drawn."""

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
    pooled: str = ""  # a sentence on the factors that its results pool over

    @property
    def methods(self) -> set[str]:
        """The keys of the Methods' sentences that its results call for."""
        parts: list[Picture | Table] = [*self.pictures, *self.tables]
        return {key for part in parts for key in part.methods}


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
    return Picture(description, address, caption, wide, ["within_intervals"] if has_bars else [])
