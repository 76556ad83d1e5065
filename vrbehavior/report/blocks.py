"""The parts of the page: sections, and the figures that stand in them beside tables."""

import base64
import io
import re
import textwrap
import warnings
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from vrbehavior._utils.table import Table
from vrbehavior.errors import InputError
from vrbehavior.plot.drawing import error_bars, labels, style
from vrbehavior.stats.display.formatting import without_advice

_SIZE_IN = (4.8, 3.4)  # at which a figure's labels can still be read on a phone
_TALL_IN = (5.6, 5.6)  # for one of several panels
_LONGEST_LABEL = 50  # characters on one line under the x axis
_UNFOLDED_PICTURES = 2
_EXCLUDED = re.compile(r" [\d,]+ trials? excluded: .*")  # which the page says once, at its top


@dataclass(frozen=True)
class Picture:
    """A figure, as a ``data:`` URL. Without one, the caption says why it could not be drawn."""

    description: str
    address: str
    caption: str
    methods: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Section:
    """A heading with what stands under it."""

    title: str
    lead: str
    pictures: list[Picture] = field(default_factory=list)
    tables: list[Table] = field(default_factory=list)
    alerts: list[str] = field(default_factory=list)
    # For the first screen: what is doubtful in a line each, and each finding's title and words.
    doubts: list[str] = field(default_factory=list)
    answers: list[tuple[str, list[str]]] = field(default_factory=list)
    # By an answer's place, its last effects in a few words each, where they are not significant.
    not_significant: dict[int, list[str]] = field(default_factory=dict)

    @property
    def methods(self) -> set[str]:
        """The keys of the Methods' sentences that its results call for."""
        parts: list[Picture | Table] = [*self.pictures, *self.tables]
        return {key for part in parts for key in part.methods}

    @property
    def first_pictures(self) -> list[Picture]:
        """The figures that are shown without unfolding anything."""
        return [picture for picture in self.pictures if picture.address][:_UNFOLDED_PICTURES]

    @property
    def other_pictures(self) -> list[Picture]:
        """The figures that are folded away."""
        return [picture for picture in self.pictures if picture not in self.first_pictures]


def shared_notes(sections: Iterable[Section]) -> dict[str, int]:
    """Number the notes that several tables have. A planned test keeps its own, to be copied."""
    tables = [table for section in sections for table in section.tables if not table.sentences]
    counts = Counter(note for table in tables for note in dict.fromkeys(table.notes))
    return {note: n for n, note in enumerate((note for note in counts if counts[note] > 1), 1)}


def _lay_out(figure: Figure, ax: Axes) -> None:
    """Fit the figure to its width, moving a legend that stands outside the axes to the bottom."""
    legend, share = ax.get_legend(), 0.0
    if len(label := ax.get_xlabel()) > _LONGEST_LABEL:
        ax.xaxis.label.set_text(textwrap.fill(label, _LONGEST_LABEL))
    if legend and legend.get_bbox_to_anchor().width == 0:  # anchored at a point, not to the axes
        width_in, height_in = np.divide(legend.get_window_extent().size, figure.dpi) + 0.1
        figure.set_size_inches(max(_SIZE_IN[0], width_in), _SIZE_IN[1] + height_in)
        legend.set(loc="lower center", in_layout=False)
        legend.set_bbox_to_anchor((0.5, 0), figure.transFigure)
        legend.borderaxespad, share = 0.3, height_in / figure.get_figheight()
    figure.tight_layout(pad=0.4, rect=(0, share, 1, 1))
    figure.set_layout_engine(None)  # so that saving draws once, and not twice


def picture(
    description: str,
    draw: Callable[..., Any],
    *arguments: Any,
    is_tall: bool = False,
    **options: Any,
) -> Picture:
    """Draw one of ``plot``'s figures, with its caption as text, and without touching pyplot."""
    figure = Figure(figsize=_TALL_IN if is_tall else _SIZE_IN)
    ax = figure.subplots()
    try:
        draw(*arguments, ax=ax, **options)
    except InputError as error:  # such as a factor with too many levels to draw
        return Picture(description, "", labels.capitalised(error.problems[0].what) + ".")
    for text in (text for text in ax.texts if text.get_gid() == style.REASON):
        return Picture(description, "", without_advice(text.get_text().replace("\n", " ")))
    caption = _EXCLUDED.sub("", ax.get_title("left").strip().replace("\n", " "))
    ax.set_title("", loc="left")
    buffer = io.BytesIO()
    # As text, labels are drawn by the browser, which has fonts for every script.
    with (
        matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "vrbehavior"}),
        warnings.catch_warnings(action="ignore", category=UserWarning),  # of matplotlib's fonts
    ):
        _lay_out(figure, ax)
        figure.savefig(buffer, format="svg", dpi=200, metadata={"Date": None, "Creator": None})
    address = f"data:image/svg+xml;base64,{base64.b64encode(buffer.getvalue()).decode()}"
    has_bars = any(panel.get_gid() == error_bars.WITHIN for panel in figure.axes)
    return Picture(description, address, caption, ["within_intervals"] if has_bars else [])
