"""What the neural agent sees, imagines and reads."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from PIL import Image

from vrbehavior._utils.files import PathLike
from vrbehavior.errors import refuse
from vrbehavior.modeling import registry
from vrbehavior.plot.agents.general_agent import draw_judgement, size_in
from vrbehavior.plot.drawing import style
from vrbehavior.stimuli import camera, rendering, shapes, trial_lists
from vrbehavior.stimuli.images import read_picture
from vrbehavior.stimuli.pairs import ROLES

_MARGIN_PX = 16
_MIDDLE = slice(_MARGIN_PX, camera.IMAGE_PX - _MARGIN_PX)


def _panel(ax: Axes, place: int, n_places: int, bottom: float, height: float) -> Axes:
    return ax.inset_axes(((place + 0.04) / n_places, bottom, 0.92 / n_places, height))


def _picture(panel: Axes, ink: np.ndarray, title: str, below: str) -> None:
    panel.imshow(ink, cmap="gray_r", vmin=0, vmax=1, interpolation="hanning")
    panel.set(xticks=[], yticks=[])
    panel.spines[:].set_color("0.8")
    panel.set_title(title, fontsize=9)
    panel.set_xlabel(below, family="monospace", fontsize=9)


def _ink(image: np.ndarray) -> np.ndarray:
    return np.asarray(1 - image[_MIDDLE, _MIDDLE] / 255)


def quadrants(
    shape: str, *, offset_deg: float = 25.0, caption: bool = True, ax: Axes | None = None
) -> Axes:
    """Draw a shape in its four quadrants, with the description of each (the paper's Figure 6).

    Each view is ``offset_deg`` past its quadrant's centre. A dot marks the cube read first.
    """
    shape, ax = shapes.checked(shape), style.axes(ax, (8.0, 2.9))
    ax.set_axis_off()
    for place in range(4):
        azimuth_deg = 90 * place + offset_deg
        description = shapes.describe(shape, azimuth_deg)
        panel = _panel(ax, place, 4, 0, 1)
        ink = _ink(rendering.render(shape, azimuth_deg))
        _picture(panel, ink, f"Azimuth {azimuth_deg:g}°", " ".join(description.upper()))
        first = shapes.cube_centres(shape)[shapes.first_cube(shape, azimuth_deg)]
        dot_px = camera.to_pixels(camera.world_to_camera(azimuth_deg) @ first) - _MARGIN_PX - 0.5
        panel.plot(*dot_px, "o", color=style.COLOURS[0], markersize=8)
    view = f"Each view is {offset_deg:g}° past its quadrant's centre."
    style.title(ax, f"{view} A dot marks the cube read first.", show=caption)
    return ax


def _choices(panel: Axes, probabilities: dict[str, float]) -> None:
    best = max(probabilities, key=probabilities.__getitem__)
    colours = [style.COLOURS[0] if choice == best else "0.7" for choice in probabilities]
    places = range(len(probabilities))
    panel.bar(places, list(probabilities.values()), color=colours, tick_label=list(probabilities))
    panel.set(ylim=(0, 1), yticks=[0, 1])
    panel.set_xlabel(f"Chooses {best}", fontsize=9)
    panel.tick_params(labelsize=7)
    panel.spines[["top", "right"]].set_visible(False)


def thinking(
    trial: Any,
    *,
    agent: str | None = None,
    weights: PathLike | None = None,
    caption: bool = True,
    ax: Axes | None = None,
) -> Axes:
    """Draw a neural agent on one pair: the pictures, what it imagines and reads, and its choices.

    ``trial`` is a picture file with both figures, or a row of a table (or a dict) that names files
    in ``image``, or in ``target`` and ``movable``. These go to the ``"general"`` agent. A row with
    ``shape``, ``target_deg``, ``movable_deg`` and ``is_match`` is drawn as in the paper, and goes
    to the ``"compact"`` agent unless you name the other.
    """
    registry.require_torch()
    from vrbehavior.modeling.neural.general import judgement
    from vrbehavior.modeling.neural.weight_files import chosen_agent, load_general

    row: dict[str, Any] = {"image": trial} if isinstance(trial, str | Path) else dict(trial)
    names = ROLES if set(ROLES) <= set(row) else {"image"} & set(row)
    is_drawn = not names or (agent != "general" and set(trial_lists.DRAWN_FROM[:3]) <= set(row))
    agent = chosen_agent(agent, weights, "compact" if is_drawn else "general")
    if is_drawn:
        target, movable = (x[0] for x in trial_lists.render_pairs(pd.DataFrame([row])))
        if agent == "compact":
            return _compact_thinking(
                target, movable, row["is_match"] if caption else None, weights, ax
            )
        pictures = [Image.fromarray(target), Image.fromarray(movable)]
    elif agent == "compact":
        raise refuse("this figure shows picture files to the general agent only", "Leave out agent")
    else:
        pictures = [read_picture(Path(row[name])) for name in names]
    judged = judgement.judge_pictures(load_general(weights), pictures)
    return draw_judgement(judged, style.axes(ax, size_in(judged)), caption)


def _compact_thinking(
    target: np.ndarray,
    movable: np.ndarray,
    is_match: bool | None,
    weights: PathLike | None,
    ax: Axes | None,
) -> Axes:
    from vrbehavior.modeling.neural.compact.agent import NeuralAgent

    thoughts = NeuralAgent(weights).thoughts(target, movable)
    n_places = 2 + len(thoughts)
    ax = style.axes(ax, (2.1 * n_places, 3.9))
    ax.set_axis_off()
    pictures = [
        (_ink(target), "Target view", f"reads {thoughts[0].target_description}"),
        (_ink(movable), "Movable view", ""),
    ]
    for place, thought in enumerate(thoughts, 2):
        title = f"Imagined, turned {thought.turned_deg:+g}°" if place > 2 else "Imagined, as seen"
        pictures.append((thought.imagined_ink, title, f"reads {thought.movable_description}"))
        panel = ax.inset_axes(((place + 0.1) / n_places, 0, 0.86 / n_places, 0.24))
        _choices(panel, thought.probabilities)
        panel.set_ylabel("Probability" if place == 2 else "", fontsize=8)
    for place, picture in enumerate(pictures):
        _picture(_panel(ax, place, n_places, 0.36, 0.64), *picture)
    if is_match is not None:
        truth = "the same" if is_match else "mirror images"
        ax.text(0.02, 0.1, f"The objects are {truth}.", transform=ax.transAxes, fontsize=9)
    return ax
