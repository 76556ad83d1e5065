"""What the general agent saw in a pair of pictures, drawn over them, and what it then did."""

import textwrap
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib import patheffects
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from scipy.spatial.transform import Rotation

from vrbehavior.plot.drawing import style
from vrbehavior.stimuli import pairs, shapes
from vrbehavior.stimuli.ray_casting import Scene
from vrbehavior.stimuli.styles import STYLES, Style

if TYPE_CHECKING:
    from vrbehavior.modeling.neural.general.belief import Belief
    from vrbehavior.modeling.neural.general.judgement import Judgement
    from vrbehavior.modeling.neural.general.model import Look

_HALO = [patheffects.withStroke(linewidth=4.5, foreground="white")]


def size_in(judgement: "Judgement") -> tuple[float, float]:
    """Return a figure size that suits the number of looks."""
    return max(6.6, 2.2 * (len(judgement.looks) + 1)), 6.0 if judgement.looks else 3.6


def _bare(panel: Axes) -> Axes:
    panel.set(xticks=[], yticks=[])
    panel.spines[:].set_color("0.8")
    return panel


def _pictures(judgement: "Judgement", ax: Axes, bottom: float) -> None:
    n = len(judgement.pictures)
    panels = [
        _bare(ax.inset_axes((k / n + 0.01, bottom, 1 / n - 0.02, 1 - bottom))) for k in range(n)
    ]
    for panel, picture in zip(panels, judgement.pictures, strict=True):
        panel.imshow(picture.convert("RGB"), extent=(0, picture.width, picture.height, 0))
        panel.autoscale(False)
    for role, sighting in enumerate(judgement.sightings):
        if sighting.seen.is_familiar:
            line: dict[str, Any] = {"color": style.COLOURS[role], "path_effects": _HALO}
            panels[role % n].plot(*sighting.corners_px.T, "o-", markersize=6, **line)


def _imagined(panel: Axes, belief: "Belief", role: int, target: "Belief") -> str:
    """Draw the likeliest chain, and spell it from the end that best matches the target's."""
    tint = 0.55 + 0.45 * np.array(to_rgb(style.COLOURS[role]))
    painted = Style(colours=[tint], ambient=0.45, lights=STYLES["grey"].lights)
    scene = Scene(belief.spelling, belief.lattice, pairs.CENTRE)
    _bare(panel).imshow(pairs.picture(scene, painted), extent=(-0.5, 0.5, 0.5, -0.5))
    low, high = scene.bounds()
    (x, y), half = (low + high) / 2, max(0.24, 0.55 * (high - low).max())
    panel.set(xlim=(x - half, x + half), ylim=(y + half, y - half))
    return max(
        (belief.spelling, shapes.backwards(belief.spelling)),
        key=lambda steps: sum(map(str.__eq__, steps, target.spelling)),
    )


def _choice(look: "Look") -> str:
    if look.turn is None:
        return f"answers {'same' if look.p_match > 0.5 else 'different'}"
    vector_deg = Rotation.from_matrix(look.turn).as_rotvec(degrees=True)
    angle_deg = np.linalg.norm(vector_deg)
    axis = ", ".join(f"{round(part, 1) + 0:g}" for part in vector_deg / angle_deg)
    return f"turns {angle_deg:.0f}° about ({axis})"


def draw_judgement(judgement: "Judgement", ax: Axes, caption: bool = True) -> Axes:
    """Above, each chain over its picture. Below, the chains as it imagines them at each look."""
    ax.set_axis_off()
    looks = judgement.looks
    _pictures(judgement, ax, 0.5 if looks else 0)
    steps = [(look.target, 0, "Target, as imagined", "") for look in looks[:1]]
    for number, look in enumerate(looks):
        title = f"Movable, after turn {number}" if number else "Movable, as imagined"
        steps.append((look.movable, 1, title, _choice(look)))
    for place, (belief, role, title, choice) in enumerate(steps):
        panel = ax.inset_axes(((place + 0.04) / len(steps), 0.08, 0.92 / len(steps), 0.35))
        spelling = _imagined(panel, belief, role, looks[0].target)
        panel.set_title(title, fontsize=9)
        panel.set_xlabel(f"reads {spelling}\n{choice}", fontsize=9)
    if judgement.reason:
        outcome = f"No answer: {judgement.reason}."
    else:
        outcome = f"Probability that they are the same: {looks[-1].p_match:.3f}"
    ax.text(
        0.5,
        -0.02,
        textwrap.fill(outcome, 80),
        ha="center",
        va="top",
        transform=ax.transAxes,
        parse_math=False,
    )
    facts = "Dots mark the ends and elbows that it found. Axes: x right, y up, z toward the viewer."
    style.title(ax, f"The general agent. {facts * bool(looks)}", show=caption)
    return ax
