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
from vrbehavior.modeling.neural.general.networks import retina
from vrbehavior.modeling.neural.general.networks.model import GeneralNetworks, Look, Seen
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

    sightings: Sequence[Sighting] = ()
    looks: Sequence[Look] = ()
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


def answers_table(judgements: Iterable[Judgement], n_pairs: int, task: str) -> pd.DataFrame:
    """The columns that the general agent adds to a table. ``task`` labels the progress bar."""
    answers = []
    with progress(task, n_pairs) as advance:
        for judgement in judgements:
            answers.append(judgement.answer())
            advance(1)
    return pd.DataFrame(answers, columns=list(_COLUMNS)).astype(_COLUMNS)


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


def judge_pictures(networks: GeneralNetworks, pictures: Sequence[Image.Image]) -> Judgement:
    """Judge one picture with both figures, or a picture of each."""
    sightings = []
    for role, picture in zip(ROLES, pictures, strict=False):
        try:
            sightings += sightings_in(networks, picture, 2 // len(pictures))
        except NoFiguresError as error:
            name = "the picture" if len(pictures) == 1 else f"the {role} picture"
            return Judgement(reason=f"{name} {error}")
    odd = [role for role, one in zip(ROLES, sightings, strict=True) if not one.seen.is_familiar]
    if odd:
        which = "neither figure looks" if len(odd) == 2 else f"the {odd[0]} figure does not look"
        return Judgement(sightings, reason=f"{which} like a chain of cubes")
    looks = networks.think(sightings[0].seen, sightings[1].seen)
    reason = None if looks[-1].turn is None else "the agent was still undecided after six rotations"
    return Judgement(sightings, looks, reason)
