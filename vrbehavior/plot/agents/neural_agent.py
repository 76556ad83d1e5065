"""What a neural agent sees, imagines and reads."""

import textwrap
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd
from matplotlib import patheffects
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from PIL import Image

from vrbehavior._utils.files import PathLike
from vrbehavior._utils.progress import progress
from vrbehavior.errors import InputError, refuse
from vrbehavior.modeling.figures import figures_in
from vrbehavior.modeling.judging import agent_for_pictures
from vrbehavior.modeling.neural.thinking import LETTERS_IN_WORDS, Panel, Thinking
from vrbehavior.modeling.registry import require_torch
from vrbehavior.plot.drawing import style
from vrbehavior.stimuli import camera, rendering, shapes, trial_lists
from vrbehavior.stimuli.images import read_picture
from vrbehavior.stimuli.pairs import ROLES

_HALO = [patheffects.withStroke(linewidth=4.5, foreground="white")]
_DRAWN_BACK = "#E6007E"  # stands out on black, white and grey, and few labs paint cubes so


def _draw_row(ax: Axes, panels: Sequence[Panel], bottom: float, height: float) -> None:
    """Draw pictures side by side, in a band of ``ax`` that also holds their titles and labels."""
    width = 1 / len(panels)
    for place, panel in enumerate(panels):
        box = ((place + 0.04) * width, bottom + 0.14 * height, 0.92 * width, 0.76 * height)
        inset, extent = ax.inset_axes(box), (0, panel.picture.width, panel.picture.height, 0)
        inset.imshow(panel.picture.convert("RGB"), extent=extent, interpolation="hanning")
        inset.set(xticks=[], yticks=[], autoscale_on=False)
        inset.spines[:].set_color("0.8")
        inset.set_title(panel.title, fontsize=9, parse_math=False)
        inset.set_xlabel(panel.label, fontsize=9)
        for chain in panel.chains_px:
            inset.plot(*chain.T, "o-", color=style.COLOURS[0], markersize=6, path_effects=_HALO)
        for lines in panel.lines_px:
            inset.add_collection(LineCollection(list(lines), colors=_DRAWN_BACK, linewidths=1.1))


def quadrants(
    shape: str, *, offset_deg: float = 25.0, caption: bool = True, ax: Axes | None = None
) -> Axes:
    """Draw an object from each of the four quadrants, with the symbolic description of each view.

    A quadrant is a range of 90° of viewing angles, within which the description stays the same.

    Parameters
    ----------
    shape : str
        The object, spelled as its nine steps from cube to cube, such as ``"bbbdddrrb"``.
    offset_deg : float, default 25.0
        How far each view is from the centre of its quadrant, in degrees.
    caption : bool, default True
        Whether to write an explanation above the figure.
    ax : matplotlib.axes.Axes, default None
        Where to draw. By default, on a new figure.

    Returns
    -------
    matplotlib.axes.Axes
        The Axes that holds the four views.

    References
    ----------
    Khazoum et al. (2025), Figure 6.

    Examples
    --------
    >>> import vrbehavior as vb
    >>> ax = vb.plot.quadrants("bbbdddrrb")
    >>> ax.figure.savefig("quadrants.png")
    """
    shape, ax, panels = shapes.checked(shape), style.axes(ax, (8.0, 2.9)), []
    for quadrant in range(4):
        azimuth_deg = 90 * quadrant + offset_deg
        letters = " ".join(shapes.describe(shape, azimuth_deg).upper())
        view = Image.fromarray(rendering.render(shape, azimuth_deg)).crop(camera.MIDDLE_BOX_PX)
        first = shapes.cube_centres(shape)[shapes.first_cube(shape, azimuth_deg)]
        dot_px = camera.to_pixels(camera.world_to_camera(azimuth_deg) @ first)
        dot_px -= camera.MIDDLE_BOX_PX[:2]
        panels.append(Panel(view, f"Azimuth {azimuth_deg:g}°", letters, [dot_px[None]]))
    ax.set_axis_off()
    _draw_row(ax, panels, 0, 1)
    views = f"Each view is {offset_deg:g}° past the centre of its quadrant."
    style.title(ax, f"{views} {LETTERS_IN_WORDS} They start at the dot.", show=caption)
    return ax


def _draw_choices(ax: Axes, probabilities: Mapping[str, float]) -> None:
    best = max(probabilities, key=probabilities.__getitem__)
    colours = [style.COLOURS[0] if choice == best else "0.7" for choice in probabilities]
    places = range(len(probabilities))
    ax.bar(places, list(probabilities.values()), color=colours, tick_label=list(probabilities))
    ax.set(ylim=(0, 1), yticks=[0, 1])
    ax.set_xlabel(f"Chooses {best}", fontsize=9)
    ax.set_ylabel("Probability", fontsize=8, labelpad=0)
    ax.tick_params(labelsize=7)


def _size_in(account: Thinking) -> tuple[float, float]:
    n_columns = max(map(len, account.rows), default=0)
    return max(6.6, 2.2 * n_columns), max(4.2, 3.3 * len(account.rows))


def draw_thinking(account: Thinking, ax: Axes, caption: bool = True) -> Axes:
    """Draw the rows of panels, with bars under those that have probabilities, and the outcome."""
    ax.set_axis_off()
    bottom = 0.0
    for row in account.rows[-1:]:
        for place, panel in enumerate(row):
            if panel.probabilities:
                bars = ax.inset_axes(((place + 0.14) / len(row), 0.12, 0.84 / len(row), 0.18))
                _draw_choices(style.axes(bars), panel.probabilities)
                bottom = 0.3
    for number, row in enumerate(account.rows, 1):
        height = (1 - bottom) / len(account.rows)
        _draw_row(ax, row, 1 - number * height, height)
    outcome = textwrap.fill(account.outcome, 80)
    ax.text(0.5, -0.02, outcome, ha="center", va="top", transform=ax.transAxes, parse_math=False)
    style.title(ax, account.caption, show=caption)
    return ax


def _answers_shown(item: "pd.Series[Any]", paths: Sequence[Path], flat: bool) -> Thinking:
    """The figures as they were cut out and numbered, with the agent's answer to each."""
    is_choice, found, panels = pd.notna(item.get("n_alternatives")), [], []
    for path in paths:
        figures = figures_in(str(path), None if len(paths) == 1 else 1, flat=flat)
        if isinstance(figures, str):
            return Thinking([[Panel(read_picture(path), path.name)]], "", f"No answer: {figures}.")
        found += figures
    side_px = max(max(figure.picture.size) for figure in found) + 8
    for number, figure in enumerate(found):
        square = Image.new("RGB", (side_px, side_px), tuple(map(int, figure.ground)))
        width, height = figure.picture.size
        square.paste(figure.picture, ((side_px - width) // 2, (side_px - height) // 2))
        p_match = item.get(f"p_match_{number}" if is_choice else "p_match") if number else None
        title = (f"Alternative {number}" if is_choice else "Movable") if number else "Target"
        panels.append(Panel(square, title, "" if pd.isna(p_match) else f"{p_match:.3f}"))
    if pd.notna(item["reason"]):
        outcome = f"No answer: {item['reason']}."
    elif is_choice:
        outcome = f"It chooses {' and '.join(item['choice'].split())}."
    else:
        outcome = f'It answers "{"same" if item["response_match"] else "different"}".'
    if pd.notna(item.get("rt_s")):
        outcome += f" Its expected response time is {item['rt_s']:.2f} s."
    caption = f'The agent {item["agent"]}. Under each figure is the probability of "same".'
    return Thinking([panels], caption, outcome)


def save_figures(
    agent: Any, judged: pd.DataFrame, paths: Sequence[Sequence[Path]], into: Path
) -> None:
    """Save a figure for each judged item, named by its row. A neural agent shows a pair's steps."""
    flat = getattr(agent, "sees_flat_figures", False)
    with progress("Drawing figures", len(judged)) as advance:
        for row in judged.index:
            item, files = judged.loc[row], paths[row]
            try:
                if hasattr(agent, "thinking") and pd.isna(item.get("n_alternatives")):
                    account = agent.thinking([agent.read(path) for path in files])
                    if pd.notna(item["reason"]):
                        account = replace(account, outcome=f"No answer: {item['reason']}.")
                else:
                    account = _answers_shown(item, files, flat)
            except InputError:
                account = Thinking([], "", f"No answer: {item['reason']}.")
            figure = Figure(_size_in(account), layout="constrained")
            draw_thinking(account, figure.subplots())
            names = textwrap.fill(", ".join(path.name for path in files), 80)
            figure.suptitle(names, fontsize=10, parse_math=False)
            figure.savefig(into / f"{row + 1:05}.png", dpi=110)
            advance(1)


def thinking(
    trial: Any,
    *,
    agent: str | None = None,
    weights: PathLike | None = None,
    axis: str = "any",
    caption: bool = True,
    ax: Axes | None = None,
) -> Axes:
    """Draw how a neural agent solves one pair: what it is shown, imagines, reads and chooses.

    This needs PyTorch.

    Parameters
    ----------
    trial : str, pathlib.Path, dict or pandas.Series
        A picture file that holds both figures, or one row of a table. The row either names picture
        files, in ``image`` or in ``target`` and ``movable``, or describes the objects with
        ``shape``, ``target_deg``, ``movable_deg`` and ``is_match``. Described objects are drawn as
        in Khazoum et al. 2025. Of a row that does both, the files are used only if you name the
        agent ``"neural-general"``.
    agent : {"neural", "neural-general"}, default None
        By default, the agent that ``weights`` belong to. Without weights, it is ``"neural"`` for
        described objects and ``"neural-general"`` for picture files. The names of their recipes,
        ``"compact"`` and ``"general"``, are accepted too.
    weights : str or pathlib.Path, default None
        The folder or weights file of your own training run. By default, the shipped weights.
    axis : {"any", "vertical", "horizontal", "picture-plane"}, default "any"
        The axis that the test turns its figures about, as for ``vb.modeling.judge``.
    caption : bool, default True
        Whether to write an explanation above the figure, with the true answer where it is known.
    ax : matplotlib.axes.Axes, default None
        Where to draw. By default, on a new figure.

    Returns
    -------
    matplotlib.axes.Axes
        The Axes that holds the panels.

    Examples
    --------
    >>> import vrbehavior as vb
    >>> trial = {"shape": "bbbdddrrb", "target_deg": 20, "movable_deg": 200, "is_match": True}
    >>> ax = vb.plot.thinking(trial)
    >>> ax.figure.savefig("thinking.png")
    """
    require_torch()
    from vrbehavior.modeling.neural.lookup import owner_of

    row: dict[str, Any] = {"image": trial} if isinstance(trial, str | Path) else dict(trial)
    columns = ROLES if set(ROLES) <= set(row) else {"image"} & set(row)
    is_described = not columns or set(trial_lists.DRAWN_FROM[:3]) <= set(row)
    name = agent or (owner_of(weights) if weights else "neural" if is_described else None)
    model: Any = agent_for_pictures(name, weights, axis)
    if not hasattr(model, "thinking"):
        what = f"the agent {name} has no steps that can be drawn"
        raise refuse(what, "Choose neural or neural-general")
    if not is_described or (columns and agent and model.takes_any_style):
        account = model.thinking([model.read(Path(row[column])) for column in columns])
    else:
        views = trial_lists.render_pairs(pd.DataFrame([row]))
        account = model.thinking([Image.fromarray(view[0]) for view in views])
        if "is_match" in row:
            truth = "the same" if row["is_match"] else "mirror images"
            account = replace(account, caption=f"{account.caption} The objects are {truth}.")
    return draw_thinking(account, style.axes(ax, _size_in(account)), caption)
