"""What the general agent saw in a pair of pictures and what it then did, as panels to draw."""

from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageOps
from scipy.spatial.transform import Rotation

from vrbehavior.modeling.neural.general.judging import judge_pictures
from vrbehavior.modeling.neural.general.networks import retina
from vrbehavior.modeling.neural.general.networks.belief import Belief
from vrbehavior.modeling.neural.general.networks.model import GeneralNetworks, Look
from vrbehavior.modeling.neural.thinking import LETTERS_IN_WORDS, Panel, Thinking
from vrbehavior.stimuli import pairs, shapes
from vrbehavior.stimuli.ray_casting import Scene

_CAPTION = (
    "The agent neural-general. Dots mark the ends and elbows that it found in each figure. "
    f"{LETTERS_IN_WORDS} A turn's axis is (x, y, z), with x right, y up and z toward the viewer."
)


def _imagined(belief: Belief, target: Belief, title: str, choice: str = "") -> Panel:
    """Draw the likeliest chain, and spell it from the end that best matches the target's."""
    drawn = pairs.picture(Scene(belief.spelling, belief.lattice, pairs.CENTRE), "grey", 384)
    square, _ = retina.squared(drawn.crop(ImageOps.invert(drawn).getbbox()), (255, 255, 255))
    ways = (belief.spelling, shapes.backwards(belief.spelling))
    spelling = max(ways, key=lambda steps: sum(map(str.__eq__, steps, target.spelling)))
    return Panel(square, title, f"reads {spelling}\n{choice}")


def _choice(look: Look) -> str:
    if look.turn is None:
        return f"answers {'same' if look.p_match > 0.5 else 'different'}"
    vector_deg = Rotation.from_matrix(look.turn).as_rotvec(degrees=True)
    angle_deg = np.linalg.norm(vector_deg)
    axis = ", ".join(f"{part:z.1f}" for part in vector_deg / angle_deg)
    return f"turns {angle_deg:.0f}° about ({axis})"


def account_of(
    networks: GeneralNetworks, pictures: Sequence[Image.Image], axis: str = "any"
) -> Thinking:
    """A row with the pictures and, if it compared the figures, a row with each look."""
    titles = (
        ["Target", "Movable"] if len(pictures) == 2 else ["The target is on the left or on top"]
    )
    judgement, shown = judge_pictures(networks, pictures, axis), []
    for place, (picture, title) in enumerate(zip(pictures, titles, strict=True)):
        own = judgement.sightings[place :: len(pictures)]
        shown.append(Panel(picture, title, "", [x.corners_px for x in own if x.seen.is_familiar]))
    outcome = f"No answer: {judgement.reason}."
    if not (looks := judgement.looks):
        return Thinking([shown], "The agent neural-general.", outcome)
    imagined = [_imagined(looks[0].target, looks[0].target, "Target, as imagined")]
    for number, look in enumerate(looks):
        title = f"Movable, after turn {number}" if number else "Movable, as imagined"
        imagined.append(_imagined(look.movable, look.target, title, _choice(look)))
    if not judgement.reason:
        outcome = f"Its probability that the figures are the same is {looks[-1].p_match:.3f}."
    return Thinking([shown, imagined], _CAPTION, outcome)
