"""From a pair of pictures to an answer, or to the reason why there is none."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from PIL import Image

from vrbehavior._utils.arrays import Floats
from vrbehavior._utils.progress import progress
from vrbehavior.data.schema import TEXT
from vrbehavior.data.selection import check_choice
from vrbehavior.modeling.neural.general.networks import retina
from vrbehavior.modeling.neural.general.networks.model import GeneralNetworks, Look, Seen
from vrbehavior.stimuli import chains
from vrbehavior.stimuli.pairs import AXES, CENTRE, ROLES
from vrbehavior.stimuli.ray_casting import Scene
from vrbehavior.stimuli.segmentation import Figure, NoFiguresError, find_figures

_AXES = {
    "vertical": np.array([0, 0.95, 0.3]) / np.hypot(0.95, 0.3),
    "horizontal": np.array([1.0, 0, 0]),
    "picture-plane": np.array([0, 0, 1.0]),
}
_COLUMNS: dict[str, Any] = {
    "response_match": "boolean",
    "p_match": float,
    "n_actions": "Int64",
    "familiar": bool,
    "reason": TEXT,
}


@dataclass(frozen=True)
class Sighting:
    """One figure as the agent saw it. If it cannot be read, ``reason`` follows "the figure"."""

    seen: Seen
    corners_px: Floats  # its ends and elbows in the picture
    reason: str | None = None


@dataclass(frozen=True)
class Judgement:
    """All that the agent made of a pair. Without an answer, ``reason`` says why.

    ``scenes`` are the target and the movable figure as it finally read them, before any turn.
    If it says "same", they have the same ``shape``.
    """

    sightings: Sequence[Sighting] = ()
    looks: Sequence[Look] = ()
    reason: str | None = None
    scenes: Sequence[Scene] = ()

    @property
    def p_match(self) -> float | None:
        """The probability that the figures are the same, or None without an answer."""
        return None if self.reason else round(self.looks[-1].p_match, 6)

    def answer(self) -> dict[str, Any]:
        """A row of ``answers_table``."""
        p_match = self.p_match
        return {
            "response_match": None if p_match is None else p_match > 0.5,
            "p_match": p_match,
            "n_actions": len(self.looks) - 1 if self.looks else None,
            "familiar": bool(self.looks),
            "reason": self.reason,
        }


def answers_table(judgements: Iterable[Judgement], n_pairs: int, task: str) -> pd.DataFrame:
    """The columns that the general agent adds to a table. ``task`` labels the progress bar."""
    answers = []
    with progress(task, n_pairs) as advance:
        for judgement in judgements:
            answers.append(judgement.answer())
            advance(1)
    return pd.DataFrame(answers, columns=list(_COLUMNS)).astype(_COLUMNS)


def sighting_of(networks: GeneralNetworks, figure: Figure) -> Sighting:
    """See one figure. This is the slow part, so keep the result where a figure recurs."""
    square, (left, top, side_px) = retina.squared(figure.picture, figure.ground)
    seen = networks.see(retina.resized(square), figure.ground)
    corners = seen.percept.corners[0, 0].cpu().numpy()  # of its most trusted reading
    origin = np.array([figure.left + left, figure.top + top])
    reason = None if seen.is_familiar else "does not look like a chain of cubes"
    return Sighting(seen, origin + (corners + 1) / 2 * side_px, reason)


def sightings_in(networks: GeneralNetworks, picture: Image.Image, expected: int) -> list[Sighting]:
    """Find so many figures in a picture, and see each."""
    return [sighting_of(networks, one) for one in find_figures(picture.convert("RGB"), expected)]


def _scenes(look: Look) -> tuple[Scene, Scene]:
    first, second = look.target.chances, look.movable.chances
    if look.p_match > 0.5:
        first = second = first * second / chains.catalogue().prior
    shapes = []
    for chances in (first, second):
        stance, chain = np.unravel_index(chances.argmax(), chances.shape)
        shapes.append(chains.rotated(chains.catalogue().spellings[chain], chains.STANCES[stance]))
    return (
        Scene(shapes[0], look.target.lattice, CENTRE),
        Scene(shapes[1], look.turned.T @ look.movable.lattice, CENTRE),
    )


def judge_sightings(
    networks: GeneralNetworks, target: Sighting, movable: Sighting, axis: str = "any"
) -> Judgement:
    """Compare two figures. Only turns about ``axis``, one of ``pairs.AXES``, make them the same."""
    check_choice("rotation axis", axis, AXES)
    sightings = (target, movable)
    for role, one in zip(ROLES, sightings, strict=True):
        if one.reason:
            return Judgement(sightings, reason=f"the {role} figure {one.reason}")
    looks = networks.think(target.seen, movable.seen, _AXES.get(axis))
    if looks[-1].turn is not None:
        return Judgement(sightings, looks, "the agent was still undecided after six rotations")
    return Judgement(sightings, looks, scenes=_scenes(looks[-1]))


def judge_pictures(
    networks: GeneralNetworks, pictures: Sequence[Image.Image], axis: str = "any"
) -> Judgement:
    """Judge one picture with both figures, or a picture of each."""
    sightings = []
    for role, picture in zip(ROLES, pictures, strict=False):
        try:
            sightings += sightings_in(networks, picture, 2 // len(pictures))
        except NoFiguresError as error:
            name = "the picture" if len(pictures) == 1 else f"the {role} picture"
            return Judgement(reason=f"{name} {error}")
    return judge_sightings(networks, sightings[0], sightings[1], axis)
