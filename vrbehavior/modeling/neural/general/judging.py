"""From a pair of pictures to an answer, or to the reason why there is none."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd
from PIL import Image
from scipy.special import expit

from vrbehavior._utils.arrays import Floats
from vrbehavior.data.schema import TEXT
from vrbehavior.data.selection import check_choice
from vrbehavior.modeling.neural.general.networks import decision
from vrbehavior.modeling.neural.general.networks.belief import (
    AFTER_TURN,
    UPRIGHT,
    Belief,
    spelling_at,
)
from vrbehavior.modeling.neural.general.networks.model import Comparison, GeneralNetworks
from vrbehavior.modeling.neural.general.sighting import Sighting, sighting_of
from vrbehavior.modeling.neural.layers import on_one_thread
from vrbehavior.stimuli import chains
from vrbehavior.stimuli.pairs import AXES, ROLES
from vrbehavior.stimuli.ray_casting import Scene
from vrbehavior.stimuli.segmentation import NoFiguresError, find_figures

# Amounts of ``Reading.doubt``, chosen on simulated pairs of chains and of other solids.
_BORNE_OUT = 1.5
_HALF_DOUBT = 2.4  # around this, ``p_match`` moves toward 0.5
_MOST_DOUBT = 6.0
_COLUMNS: dict[str, Any] = {
    "response_match": "boolean",
    "p_match": float,
    "n_actions": "Int64",
    "familiar": bool,
    "reason": TEXT,
}


@dataclass(frozen=True)
class Judgement:
    """All that the agent made of a pair. Without an answer, ``reason`` says why.

    ``scenes`` are the target and the movable figure as it finally read them, before any turn.
    If it says "same", they have the same ``shape``. ``turn`` is the rotation of the view that it
    gave the movable figure, or None if the two already stood alike.
    """

    sightings: Sequence[Sighting] = ()
    p_match: float | None = None
    scenes: Sequence[Scene] = ()
    turn: Floats | None = None
    reason: str | None = None

    def answer(self) -> dict[str, Any]:
        """A row of ``answers_table``."""
        return {
            "response_match": None if self.p_match is None else self.p_match > 0.5,
            "p_match": self.p_match,
            "n_actions": None if self.reason else int(self.turn is not None),
            "familiar": self.reason is None,
            "reason": self.reason,
        }


def answers_table(judgements: Iterable[Judgement]) -> pd.DataFrame:
    """The columns that the general agent adds to a table."""
    answers = [judgement.answer() for judgement in judgements]
    return pd.DataFrame(answers, columns=list(_COLUMNS)).astype(_COLUMNS)


def sightings_in(networks: GeneralNetworks, picture: Image.Image, expected: int) -> list[Sighting]:
    """Find so many figures in a picture, and see each."""
    return [sighting_of(networks, one) for one in find_figures(picture.convert("RGB"), expected)]


def _scenes(
    sightings: Sequence[Sighting], beliefs: Sequence[Belief], compared: Comparison
) -> tuple[Scene, Scene]:
    """Each figure's likeliest chain or, if they are the same, the likeliest one for both."""
    (target, movable), (first, second) = sightings, (one.chances for one in beliefs)
    if compared.p_match <= 0.5:
        one, other = (spelling_at(int(chances.argmax())) for chances in (first, second))
        return target.scene(one), movable.scene(other)
    stance = chains.STANCES[compared.stance]
    both = first * second[AFTER_TURN[compared.stance].argsort()] / chains.catalogue().prior
    shape = spelling_at(int(both.argmax()))
    own = movable.scene(chains.rotated(shape, stance.T))
    return target.scene(shape), Scene(shape, own.pose @ stance.T, own.centre)


def _doubt(target: Sighting, movable: Sighting) -> float:
    """The doubts of both readings, which bear each other out if they are the same or mirrored."""
    known = chains.catalogue()
    one, other = (known.position[chains.standard(x.best_shape)] for x in (target, movable))
    agree = {other, known.backwards[other]} & {one, known.mirrored[one]}
    return target.doubt + movable.doubt - _BORNE_OUT * bool(agree)


@on_one_thread()
def judge_sightings(
    networks: GeneralNetworks, target: Sighting, movable: Sighting, axis: str = "any"
) -> Judgement:
    """Compare two figures. Only turns about ``axis``, one of ``pairs.AXES``, make them the same."""
    check_choice("rotation axis", axis, AXES)
    sightings = (target, movable)
    for role, one in zip(ROLES, sightings, strict=True):
        if one.reason:
            return Judgement(sightings, reason=f"the {role} figure {one.reason}")
    if (doubt := _doubt(target, movable)) > _MOST_DOUBT:
        reason = "too little of the figures shows to be sure that they are chains with four arms"
        return Judgement(sightings, reason=reason)
    beliefs = target.belief(), movable.belief()
    compared = networks.compare(*beliefs, axis)
    guessing = 0.8 * float(expit(2 * (doubt - _HALF_DOUBT)))
    p_match = (1 - guessing) * compared.p_match + guessing / 2
    scenes = _scenes(sightings, beliefs, compared)
    turn = None if compared.stance == UPRIGHT else decision.turns(*beliefs)[compared.stance]
    return Judgement(sightings, round(p_match, 6), scenes, turn)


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
