"""Where a figure puts its factors: on the x axis, in lines, or in panels."""

import math
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from vrbehavior._utils.angles import MAX_DISPARITIES
from vrbehavior.data import selection
from vrbehavior.data.record import Record, contents_of
from vrbehavior.data.words import in_words
from vrbehavior.errors import quoted, refuse
from vrbehavior.plot.drawing import labels, style
from vrbehavior.plot.drawing.chart import DISPARITY, Chart
from vrbehavior.stats.grouping.levels import cell_in_words
from vrbehavior.stats.grouping.tables import By, Row

MAX_LINES = 28
MAX_PANELS = 36
_LINE_STYLES = ("-", "--", ":", "-.")
_HANDLE = 7  # the room of a legend's line and marker, in characters
_MOST_INSIDE = 6  # entries of a legend; more stand beside the figure


@dataclass(frozen=True)
class Line:
    """One series of a figure. ``shift`` moves it sideways, in steps, so that it hides no other."""

    levels: Row
    name: str
    look: dict[str, Any]
    shift: float


@dataclass(frozen=True)
class Layout:
    """The factors of a figure: the one on the x axis, if any, and those of lines and panels."""

    x: list[str]
    lines: list[str]
    panels: list[str]

    @classmethod
    def of(cls, data: Record, x: By, lines: By, panels: By) -> "Layout":
        """Check the names. Setups and models are never pooled: they get lines unless placed."""
        contents = contents_of(data)
        trials = contents.trials
        placed = [selection.column_names(trials, names) for names in (x, lines, panels)]
        names = [name for some in placed for name in some]
        if repeated := [name for name in names if names.count(name) > 1]:
            what = f"the figure would show the factor {quoted(repeated[0])} twice"
            raise refuse(what, "Put it in only one place: the x axis, the lines or the panels")
        apart = [name for name in ("model", "setup") if name in contents.key and name not in names]
        placed[1][:0] = [name for name in apart if trials[name].nunique() > 1]
        return cls(*placed)

    @property
    def factors(self) -> list[str]:
        """All of them."""
        return [*self.x, *self.lines, *self.panels]

    def size_in(self, data: Record) -> tuple[float, float]:
        """Return the size of a new figure with room for the panels."""
        cells = contents_of(data).trials[self.panels].dropna().drop_duplicates()
        if "disparity_deg" in cells and cells["disparity_deg"].nunique() > MAX_DISPARITIES:
            cells = cells.head(6)  # they will be put in bins
        rows, columns = grid_of(min(len(cells), MAX_PANELS) if self.panels else 1)
        return max(6.0, 1 + 3.0 * columns), 1.2 + 2.8 * rows

    def lines_in(self, table: pd.DataFrame, most: int = MAX_LINES, **extra: Any) -> list[Line]:
        """Return a line for each cell of a table, with any ``extra`` matplotlib options.

        The first factor sets the colour, and the others the line style and the marker.
        """
        cells = _cells(table, self.lines, most, "lines")
        firsts = list(dict.fromkeys(tuple(cell.values())[:1] for cell in cells))
        rests = list(dict.fromkeys(tuple(cell.values())[1:] for cell in cells))
        lines = []
        for number, cell in enumerate(cells):
            levels = tuple(cell.values())
            first, rest = firsts.index(levels[:1]), rests.index(levels[1:])
            turn = rest + len(rests) * (first // len(style.COLOURS))
            look = style.look(first) | {"linestyle": _LINE_STYLES[turn % len(_LINE_STYLES)]}
            look["marker"] = style.look(first + turn // 2)["marker"]
            if turn % 2:
                look["markerfacecolor"] = "white"
            shift = number - (len(cells) - 1) / 2
            lines.append(Line(cell, cell_in_words(cell), look | extra, shift))
        return lines

    def split(self, chart: Chart, table: pd.DataFrame) -> dict[Axes, Row]:
        """Share the room of the chart's Axes among the panels, and return each with its levels."""
        ax, cells = chart.panels[0], _cells(table, self.panels, MAX_PANELS, "panels")
        if not self.panels:
            return {ax: {}}
        chart.panels[:] = panels_in(ax, len(cells))
        panels = dict(zip(chart.panels, cells, strict=True))
        for panel, cell in panels.items():
            panel.set_title(cell_in_words(cell), fontsize=10, parse_math=False)
        return panels


def panels_in(
    ax: Axes, n_panels: int, *, share_axes: bool = True, shape: tuple[int, int] | None = None
) -> list[Axes]:
    """Divide the room of an Axes into panels, of which it becomes the first."""
    if (room := ax.get_subplotspec()) is None:
        what = "the Axes that you passed as ax cannot be split into panels"
        raise refuse(what, "Make them with plt.subplots(), or leave out ax")
    grid, panels = room.subgridspec(*(shape or grid_of(n_panels))), [ax]
    ax.set_subplotspec(grid[0])
    shared = ax if share_axes else None
    for number in range(1, n_panels):
        panels.append(style.axes(ax.figure.add_subplot(grid[number], sharex=shared, sharey=shared)))
        panels[-1].tick_params(labelleft=number % grid.ncols == 0 or not share_axes)
    return panels


def or_disparity(data: Record, by: By, panels: By) -> list[str]:
    """Return the factors of ``by`` or, if it is not given, the disparity where there is one."""
    trials = contents_of(data).trials
    if by is not None or "disparity_deg" in selection.column_names(trials, panels):
        return selection.column_names(trials, by)
    return DISPARITY if trials["disparity_deg"].notna().any() else []


def grid_of(n_panels: int) -> tuple[int, int]:
    """Return the numbers of rows and of columns for some panels."""
    rows = math.ceil(max(n_panels, 1) / 4)
    return rows, math.ceil(max(n_panels, 1) / rows)


def _cells(table: pd.DataFrame, factors: list[str], most: int, parts: str) -> list[Row]:
    if not factors:
        return [{}]
    combinations = table[factors].drop_duplicates()
    if len(combinations) > most:
        what = (
            f"splitting by {in_words(factors)} would give {len(combinations):,} {parts}, and a "
            f"figure has room for {most}"
        )
        raise refuse(
            what, "Split by a column with fewer values, or filter the data to fewer of them"
        )
    order = {name: labels.levels(combinations[name]) for name in factors}
    cells = [dict(zip(factors, row, strict=True)) for row in combinations.itertuples(index=False)]
    return sorted(cells, key=lambda cell: [order[n].index(cell[n]) for n in factors])


def rows_of(table: pd.DataFrame, cell: Row) -> pd.DataFrame:
    """Return the rows that have these levels."""
    is_chosen = np.ones(len(table), bool)
    for name, level in cell.items():
        is_chosen &= (table[name] == level).to_numpy(bool)
    return table[is_chosen]


def label_y(panels: Sequence[Axes], label: str) -> None:
    """Label the y axis of the panels that begin a row."""
    for panel in panels[:: grid_of(len(panels))[1]]:
        wrapped = textwrap.fill(label, max(int(panel.bbox.height / panel.figure.dpi * 13), 24))
        panel.set_ylabel(wrapped, parse_math=False)


def legend(panels: list[Axes], handles: list[Any], lines: list[Line], title: str = "") -> None:
    """Name the lines where that hides no data: in room made above them, or else to the right."""
    room = int(panels[0].bbox.width / panels[0].figure.dpi * 13)  # characters
    is_inside = len(lines) <= _MOST_INSIDE
    longest = max(room - _HANDLE, 12) if is_inside else 24
    names = [textwrap.fill(line.name, longest) for line in lines]
    if not is_inside:
        beside = {"loc": "upper left", "bbox_to_anchor": (1, 1), "ncols": 1 + len(names) // 15}
        style.legend(panels[grid_of(len(panels))[1] - 1], handles, names, **beside)
        return
    columns = max(room // (max(map(len, names)) + _HANDLE), 1)
    rows, (low, high) = math.ceil(len(names) / columns), panels[0].get_ylim()
    n_lines = rows + bool(title) + sum(name.count("\n") for name in names)
    panels[0].set_ylim(low, low + (high - low) / max(0.97 - 0.075 * n_lines, 0.4))
    inside = {"loc": "upper left", "ncols": math.ceil(len(names) / rows), "borderaxespad": 0.2}
    style.legend(panels[0], handles, names, title=title or None, columnspacing=1, **inside)
