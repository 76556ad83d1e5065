"""What the general agent saw in a pair of pictures and what it then did, as panels to draw."""

from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageOps
from scipy.spatial.transform import Rotation

from vrbehavior._utils.arrays import Floats
from vrbehavior.modeling.neural.general.judging import Judgement, judge_pictures
from vrbehavior.modeling.neural.general.networks import retina
from vrbehavior.modeling.neural.general.networks.belief import nearest_stance
from vrbehavior.modeling.neural.general.networks.model import GeneralNetworks
from vrbehavior.modeling.neural.thinking import LETTERS_IN_WORDS, Panel, Thinking
from vrbehavior.stimuli import chains, pairs, shapes
from vrbehavior.stimuli.ray_casting import Scene

_CAPTION = "The agent neural-general. The lines over each figure are its reading, drawn back."
_OF_IMAGINED = (
    f"{LETTERS_IN_WORDS} A turn's axis is (x, y, z), with x right, y up and z toward the viewer."
)


def _imagined(shape: str, pose: Floats, title: str, label: str) -> Panel:
    drawn = pairs.picture(Scene(shape, pose, pairs.CENTRE), "grey", 384)
    square, _ = retina.squared(drawn.crop(ImageOps.invert(drawn).getbbox()), (255, 255, 255))
    return Panel(square, title, label)


def _turn_in_words(turn: Floats) -> str:
    vector_deg = Rotation.from_matrix(turn).as_rotvec(degrees=True)
    angle_deg = np.linalg.norm(vector_deg)
    axis = ", ".join(f"{part:z.1f}" for part in vector_deg / angle_deg)
    return f"turns {angle_deg:.0f}° about ({axis})"


def _looks(judgement: Judgement) -> list[Panel]:
    """The target, and the movable figure before and after its turn."""
    (target, movable), turn = judgement.scenes, judgement.turn
    wanted = min(target.shape, shapes.backwards(target.shape))

    def look(pose: Floats, lattice: Floats, title: str, choice: str) -> Panel:
        steps = chains.rotated(movable.shape, chains.STANCES[nearest_stance(lattice.T @ pose)])
        ways = (steps, shapes.backwards(steps))  # from the end that best matches the target's
        spelling = max(ways, key=lambda way: sum(map(str.__eq__, way, wanted)))
        return _imagined(movable.shape, pose, title, f"reads {spelling}\n{choice}")

    answer = f"answers {'same' if judgement.answer()['response_match'] else 'different'}"
    choice = answer if turn is None else _turn_in_words(turn)
    panels = [
        _imagined(target.shape, target.pose, "Target, as imagined", f"reads {wanted}\n"),
        look(movable.pose, judgement.sightings[1].belief().lattice, "Movable, as imagined", choice),
    ]
    if turn is not None:
        panels.append(look(turn @ movable.pose, target.pose, "Movable, after the turn", answer))
    return panels


def account_of(
    networks: GeneralNetworks, pictures: Sequence[Image.Image], axis: str = "any"
) -> Thinking:
    """A row with the pictures and, if it compared the figures, a row with what it imagined."""
    titles = (
        ["Target", "Movable"] if len(pictures) == 2 else ["The target is on the left or on top"]
    )
    judgement, shown = judge_pictures(networks, pictures, axis), []
    for place, (picture, title) in enumerate(zip(pictures, titles, strict=True)):
        own = judgement.sightings[place :: len(pictures)]
        shown.append(Panel(picture, title, lines_px=[one.lines_px() for one in own]))
    if judgement.reason:
        return Thinking([shown], _CAPTION, f"No answer: {judgement.reason}.")
    outcome = f"Its probability that the figures are the same is {judgement.p_match:.3f}."
    return Thinking([shown, _looks(judgement)], f"{_CAPTION} {_OF_IMAGINED}", outcome)
