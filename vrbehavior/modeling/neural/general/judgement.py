"""The general agent on one pair, from pictures to an answer or to the reason that it has none."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from PIL import Image

from vrbehavior._utils.arrays import Floats
from vrbehavior.data.schema import TEXT
from vrbehavior.errors import InputError
from vrbehavior.modeling.neural.general import retina
from vrbehavior.modeling.neural.general.model import GeneralNetworks, Look, Seen
from vrbehavior.stimuli.images import read_picture
from vrbehavior.stimuli.pairs import ROLES
from vrbehavior.stimuli.segmentation import NoFiguresError, find_figures

_COLUMNS: dict[str, Any] = {
    "response_match": "boolean",
    "p_match": float,
    "n_actions": "Int64",
    "familiar": bool,
    "reason": TEXT,
}


@dataclass(frozen=True)
class Sighting:
    """One figure as the agent saw it. ``corners_px`` has its ends and elbows in the picture."""

    seen: Seen
    corners_px: Floats


@dataclass(frozen=True)
class Judgement:
    """All that the agent made of a pair. Without an answer, ``reason`` says why."""

    pictures: Sequence[Image.Image]
    sightings: Sequence[Sighting] = field(default_factory=list)
    looks: Sequence[Look] = field(default_factory=list)
    reason: str | None = None

    def answer(self) -> dict[str, Any]:
        """A row of ``answers_table``."""
        p_match = None if self.reason else round(self.looks[-1].p_match, 6)
        return {
            "response_match": None if p_match is None else p_match > 0.5,
            "p_match": p_match,
            "n_actions": len(self.looks) - 1 if self.looks else None,
            "familiar": bool(self.looks),
            "reason": self.reason,
        }


def answers_table(answers: Iterable[dict[str, Any]]) -> pd.DataFrame:
    """The columns that the general agent adds to a table."""
    return pd.DataFrame(list(answers), columns=list(_COLUMNS)).astype(_COLUMNS)


def sightings_in(networks: GeneralNetworks, picture: Image.Image, expected: int) -> list[Sighting]:
    """Find so many figures in a picture, and see each."""
    found = []
    for figure in find_figures(picture.convert("RGB"), expected):
        square, (left, top, side_px) = retina.squared(figure.picture, figure.ground)
        seen = networks.see(retina.resized(square), figure.ground)
        corners = seen.percept.corners[0, 0].cpu().numpy()  # of its most trusted reading
        origin = np.array([figure.left + left, figure.top + top])
        found.append(Sighting(seen, origin + (corners + 1) / 2 * side_px))
    return found


def judge_sightings(
    networks: GeneralNetworks, pictures: Sequence[Image.Image], sightings: Sequence[Sighting]
) -> Judgement:
    """Compare the two figures, if both are made of cubes."""
    strange = [role for role, one in zip(ROLES, sightings, strict=True) if not one.seen.is_familiar]
    if strange:
        which = "neither figure looks" if len(strange) == 2 else f"the {strange[0]} does not look"
        return Judgement(pictures, sightings, reason=f"{which} like a chain of cubes")
    looks = networks.think(sightings[0].seen, sightings[1].seen)
    reason = None if looks[-1].turn is None else "six rotations brought no answer"
    return Judgement(pictures, sightings, looks, reason)


def judge_pictures(networks: GeneralNetworks, pictures: Sequence[Image.Image]) -> Judgement:
    """Judge one picture with both figures, or a picture of each."""
    sightings = []
    for role, picture in zip(ROLES, pictures, strict=False):
        try:
            sightings += sightings_in(networks, picture, 2 // len(pictures))
        except NoFiguresError as error:
            name = "the picture" if len(pictures) == 1 else f"the {role} picture"
            return Judgement(pictures, reason=f"{name} {error}")
    return judge_sightings(networks, pictures, sightings)


def judge_files(networks: GeneralNetworks, paths: Sequence[Path]) -> Judgement:
    """Judge one image file or two. One that cannot be read gives a reason, and no error."""
    try:
        pictures = [read_picture(path) for path in paths]
    except InputError as error:
        (fault,) = error.problems
        return Judgement([], reason=f"{Path(str(fault.file)).name}: {fault.what}")
    return judge_pictures(networks, pictures)
