"""What all figures share: colours, axes, legends and captions."""

import textwrap
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from vrbehavior.errors import NoResultError

# Okabe and Ito's palette.
COLOURS: list[str] = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000"]
MARKERS = "osD^vPX"
GREY = "#595959"
PHASE_COLOURS = {"Planning": COLOURS[0], "Action": COLOURS[1], "Decision": COLOURS[2]}
BELOW = {"loc": "upper center", "bbox_to_anchor": (0.5, -0.16), "ncols": 4}  # places for a legend
BESIDE = {"loc": "center left", "bbox_to_anchor": (1, 0.5)}
REASON = "no-result"  # the gid of the text that says why there is no figure

SIZE_IN = (6.0, 4.0)
MAX_POINTS = 4000  # the most dots drawn for one line; its means still use every trial


def axes(ax: Axes | None, size_in: tuple[float, float] = SIZE_IN) -> Axes:
    """Return the user's Axes, or those of a new figure, without the top and right spines."""
    if ax is None:
        import matplotlib.pyplot as plt  # slow to import, and the report does without

        ax = plt.subplots(figsize=size_in, layout="constrained")[1]
    ax.spines[["top", "right"]].set_visible(False)
    return ax


@contextmanager
def drawing(ax: Axes | None, size_in: tuple[float, float] = SIZE_IN) -> Iterator[Axes]:
    """Yield ``axes`` to draw on. If the data cannot give the figure, write the reason there."""
    ax = axes(ax, size_in)
    try:
        yield ax
    except NoResultError as reason:
        ax.set_axis_off()
        text = textwrap.fill(str(reason), 50, break_on_hyphens=False)
        middle: dict[str, Any] = {"ha": "center", "va": "center", "transform": ax.transAxes}
        ax.text(0.5, 0.5, text, gid=REASON, parse_math=False, **middle)


def look(series: int) -> dict[str, Any]:
    """Return the colour and marker of the series with this number."""
    lap, colour = divmod(series, len(COLOURS))
    return {"color": COLOURS[colour], "marker": MARKERS[(colour + lap) % len(MARKERS)]}


def legend(ax: Axes, handles: Sequence[Any], names: Sequence[str], **options: Any) -> None:
    """Add a legend whose labels stay text, even with dollar signs or a leading underscore."""
    box = ax.legend(handles, ["x"] * len(names), **{"frameon": False, "fontsize": 9} | options)
    for text, label in zip(box.get_texts(), names, strict=True):
        text.set(text=label, parse_math=False)


def title(ax: Axes, text: str, *, show: bool = True, panels: Iterable[Axes] = ()) -> None:
    """Write a caption in small grey lines, as the left title of ``ax`` and over any ``panels``."""
    width_in = (max(panel.bbox.x1 for panel in (ax, *panels)) - ax.bbox.x0) / ax.figure.dpi
    characters = max(int(width_in * 16), 30)
    lines = textwrap.fill(text, characters, break_long_words=False, break_on_hyphens=False)
    if ax.get_title():
        lines += "\n\n"  # to stand above the panel's name
    if show:
        ax.set_title(lines, loc="left", fontsize=8, color=GREY, parse_math=False)


def percent_axis(ax: Axes) -> None:
    """Write the shares on the y axis as percentages, with no tick outside 0 to 100."""
    low, high = ax.get_ylim()
    ticks = MaxNLocator(6, steps=[1, 2, 5, 10]).tick_values(max(low, 0), min(high, 1))
    ax.set_yticks([tick for tick in ticks if max(low, -1e-9) <= tick <= min(high, 1 + 1e-9)])
    ax.yaxis.set_major_formatter(lambda share, _: f"{100 * share:z.4g}")


def some_of(trials: pd.DataFrame) -> pd.DataFrame:
    """Return at most ``MAX_POINTS`` rows, the same ones each time."""
    return trials if len(trials) <= MAX_POINTS else trials.sample(MAX_POINTS, random_state=0)
