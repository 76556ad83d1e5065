"""The aligner for letters, hands and polygons, which turns outlines in the picture plane."""

from dataclasses import dataclass, field
from functools import partial
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from vrbehavior._utils import angles
from vrbehavior._utils.arrays import Floats
from vrbehavior.data import schema, targets
from vrbehavior.errors import check_range, refuse
from vrbehavior.modeling.agent import column
from vrbehavior.modeling.agents import outlines
from vrbehavior.modeling.agents.aligner import AlignerAgent
from vrbehavior.modeling.agents.clock import AlignerClock, AnyClock
from vrbehavior.modeling.agents.outlines import Outline
from vrbehavior.modeling.agents.overlap import N_STEPS, STEP_DEG, TURNS_DEG
from vrbehavior.modeling.figures import SeenFigures
from vrbehavior.modeling.parameters import Bounds
from vrbehavior.modeling.perception import CachedPerception
from vrbehavior.modeling.pictures import file_columns

# Two pictures of one figure lie this far apart at least: in their own pixels, and in widths.
_GRAIN_PX, _GRAIN = 0.25, 0.001
# A fit is clearly worse than the mirror image's if it is so by this share, or by this many widths.
_WORSE_SHARE, _WORSE = 0.3, 0.002
_UNDECIDED = 0.21  # the misfit of a pair at either limit, which is the default criterion
_MISFIT_PER_WIDTH = 50
_ANOTHER_TURN_DEG = 60
_ONE_FIGURE = (
    "If your task shows one figure at a time, name its file in a column movable, and a picture of "
    "the normal, upright figure in a column target"
)


def _require_two_figures(stimuli: pd.DataFrame) -> None:
    named = stimuli[file_columns(stimuli)].reindex(columns=["image", "target", "movable"]).notna()
    if (lacking := ~(named["image"] | (named["target"] & named["movable"]))).any():
        row = int(lacking.argmax())
        what = "the agent flat-aligner needs pictures of flat figures, and this trial names none"
        remedy = (
            "Name the picture files in the columns target and movable, or one file with both "
            "figures in image. For figures of cubes, use aligner or general-aligner"
        )
        if named.iloc[row].any():
            what, remedy = "this trial names a picture of only one figure", _ONE_FIGURE
        raise refuse(what, remedy, file=schema.place_of("trials"), row=row + 2)


def _needed_deg(stimuli: pd.DataFrame) -> Floats:
    """Return the action that would align each pair by its trial's angles, or NaN."""
    apart_deg = angles.wrap(column(stimuli, "target_deg") - column(stimuli, "movable_deg"))
    by_orientations = np.isnan(apart_deg) & ~np.isnan(column(stimuli, targets.TARGET[0]))
    return np.where(by_orientations, column(stimuli, "disparity_deg"), apart_deg)


def _in_the_trials_sense(by_turn: Floats, needed_deg: float) -> Floats:
    """Return distances by turn with clockwise as positive, if the trial's turn then fits better."""
    step = 0 if np.isnan(needed_deg) else round(needed_deg / STEP_DEG)
    return by_turn[-np.arange(N_STEPS)] if by_turn[-step] < by_turn[step] else by_turn


def _percept(
    target: Outline, movable: Outline, needed_deg: float, shape_tolerance: float
) -> dict[str, Any]:
    own, mirror = outlines.fits(target, movable)
    noise = max(mirror.least, _GRAIN_PX * max(target.pixel, movable.pixel), _GRAIN)
    # Each is 1 at its limit, and 0 for a sure match: a tie, or three quarters of the tolerance.
    mirroredness = (own.least - noise) / min(_WORSE_SHARE * noise, _WORSE)
    otherness = 4 * own.least / shape_tolerance - 3
    least = _UNDECIDED * np.clip(max(mirroredness, otherness), 0, 4)
    # People turn a mirror image until it faces the target, as they would turn a match.
    guide = (mirror if mirroredness > 1 else own).by_turn
    others = np.roll(guide, -guide.argmin())[np.abs(TURNS_DEG) >= _ANOTHER_TURN_DEG]
    return {
        "misfit": least
        + _MISFIT_PER_WIDTH * (_in_the_trials_sense(guide, needed_deg) - guide.min()),
        "symmetry": max(1 - others.min() / max(guide.mean(), _GRAIN), 0),
        "reason": "",
    }


class _OutlineFit:
    """The perception. Its misfit is 0 for a clear match, and 0.84 or more for a clear mismatch."""

    def __init__(self, shape_tolerance: float) -> None:
        self.shape_tolerance, self._figures = (
            shape_tolerance,
            SeenFigures(outlines.outline_of, flat=True),
        )

    def __call__(self, stimuli: pd.DataFrame) -> dict[str, Any]:
        _require_two_figures(stimuli)
        unread = {"misfit": np.zeros(N_STEPS), "symmetry": 0.0}
        percepts = [
            unread | {"reason": f"{seen}. {_ONE_FIGURE}" if "holds one figure" in seen else seen}
            if isinstance(seen, str)
            else _percept(*seen, needed_deg, self.shape_tolerance)
            for seen, needed_deg in zip(
                self._figures.pairs(stimuli), _needed_deg(stimuli), strict=True
            )
        ]
        return {name: [one[name] for one in percepts] for name in percepts[0]}


# The first two are set, and the rest are rounded from the fit in benchmarks/flat_aligner.py.
_FlatClock = partial(
    AlignerClock,
    least_unaided_s=0.5,
    angle_power=0.5,
    unaided_s=0.77,
    no_stick_s_per_deg=0.0055,
    no_stick_doubt_s=0.18,
    time_per_symmetry=0.32,
)


@dataclass(frozen=True, kw_only=True)
class FlatAlignerAgent(AlignerAgent):
    """The agent ``flat-aligner``: an ``AlignerAgent`` for letters, hands and polygons.

    It takes each figure's outline from the trial's pictures, inner lines too, and turns it in the
    picture plane. Place, size and colour do not count. Two figures are the same if their outlines
    fit within ``shape_tolerance``, and the mirror image does not fit clearly better. So a
    symmetric figure is the same as its mirror image. It needs no PyTorch.

    Its times without a stick are fitted to people's mean times for polygons (Hamrick & Griffiths
    2014). Its noise is set for about 98% correct answers, and its actions are those of ``aligner``.

    Parameters
    ----------
    shape_tolerance : float, default 0.02
        How far apart the outlines of the same figure may lie, as a share of its width. Lower it to
        0.005 if distractors differ only slightly from the target. Raise it to 1 if only handedness
        counts, as when the target is in another font or is another person's hand.
    perception, policy, clock, stick : optional
        As in ``AlignerAgent``. The default clock's time rises ever more slowly with the angle, and
        is longer for a figure that nearly fits itself after a turn.
    tolerance_deg, tolerance_spread, extra_tolerance_deg, readiness, readiness_spread : float
        When it stops turning, as in ``AlignerAgent``.
    least_turn_deg, gain, gain_noise, wrong_way : float
        How it turns.
    offset_deg, temperature, doubt_temperature, turn_cost, persistence : float
        How it chooses a goal. The defaults are 0, 0.2, 0, 2 and 0.11. Its misfit is least after the
        turn that makes the figure the target, or else the target's left-right mirror image.
    criterion, judgement_noise, imagery_noise, no_stick_imagery_noise, lapse_rate : float
        How it answers. The defaults are 0.21, 0.05, 0.06, 0.06 and 0.02.
    no_stick_directness : float, default 0
        As in ``AlignerAgent``.
    pull, noise_per_hidden_cube, noise_per_extent : float
        These have no effect, since they belong to figures of cubes.

    Examples
    --------
    A polygon beside a turned copy, and beside its mirror image:

    >>> import pandas as pd
    >>> from PIL import Image, ImageDraw, ImageOps
    >>> import vrbehavior as vb
    >>> shape = Image.new("L", (128, 128))
    >>> ImageDraw.Draw(shape).polygon([30, 30, 100, 40, 60, 60, 50, 100, 35, 90], fill=255)
    >>> shape.save("shape.png")
    >>> shape.rotate(120).save("turned.png")
    >>> ImageOps.mirror(shape).save("mirrored.png")
    >>> trials = pd.DataFrame({"target": "shape.png", "movable": ["turned.png", "mirrored.png"]})
    >>> (vb.modeling.FlatAlignerAgent().expected(trials)["p_match"] > 0.5).tolist()
    [True, False]
    """

    offset_deg: float = 0.0
    temperature: float = 0.2
    doubt_temperature: float = 0.0
    turn_cost: float = 2.0
    criterion: float = _UNDECIDED
    judgement_noise: float = 0.05
    imagery_noise: float = 0.06
    no_stick_imagery_noise: float = 0.06
    lapse_rate: float = 0.02
    clock: AnyClock | None = field(default_factory=_FlatClock)
    shape_tolerance: float = 0.02

    bounds: ClassVar[Bounds] = {k: x for k, x in AlignerAgent.bounds.items() if k != "pull"}
    sees_flat_figures: ClassVar[bool] = True
    _name: ClassVar[str] = "flat-aligner"
    name = AlignerAgent.name  # a subclass has to declare these two itself
    told_the_answer = AlignerAgent.told_the_answer

    def __post_init__(self) -> None:
        check_range("shape_tolerance", self.shape_tolerance, _GRAIN, 1, "")
        own = getattr(self.perception, "perceive", None)
        if isinstance(own, _OutlineFit) and own.shape_tolerance != self.shape_tolerance:
            object.__setattr__(self, "perception", None)  # it is a copy with another tolerance
        super().__post_init__()

    def _default_perception(self) -> CachedPerception:
        return CachedPerception(_OutlineFit(self.shape_tolerance), told_the_answer=False)
