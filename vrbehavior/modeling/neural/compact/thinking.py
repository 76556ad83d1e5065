"""What the networks made of a pair of pictures at each look, as panels to draw."""

from collections.abc import Sequence

import numpy as np
import torch
from PIL import Image

from vrbehavior.modeling.neural.compact.judging import require_two_pictures
from vrbehavior.modeling.neural.compact.networks.decision import CHOICES, MIRROR
from vrbehavior.modeling.neural.compact.networks.model import Networks
from vrbehavior.modeling.neural.compact.networks.symbolic import to_descriptions
from vrbehavior.modeling.neural.scoring import MAX_ROTATIONS
from vrbehavior.modeling.neural.thinking import LETTERS_IN_WORDS, Panel, Thinking
from vrbehavior.stimuli import camera

_CAPTION = f"The agent neural. {LETTERS_IN_WORDS} Bars show its probability for each choice."


@torch.no_grad()
def account_of(networks: Networks, pictures: Sequence[Image.Image]) -> Thinking:
    """One row, with both views and then the movable one as it is imagined at each look."""
    require_two_pictures(len(pictures))
    target, movable = (np.asarray(picture)[None] for picture in pictures)
    looks, latent = networks.think(target, movable), networks.see(movable)
    (reading,) = to_descriptions(looks[0].target_logits)
    panels = [
        Panel(pictures[0].crop(camera.MIDDLE_BOX_PX), "Target view", f"reads {reading}"),
        Panel(pictures[1].crop(camera.MIDDLE_BOX_PX), "Movable view"),
    ]
    for number, look in enumerate(looks):
        ink = networks.renderer.imagine(latent, look.turned_deg).sigmoid()[0, 0]
        imagined = Image.fromarray((255 * (1 - ink)).byte().numpy())
        pose = f"turned {float(look.turned_deg):+g}°" if number else "as seen"
        (reading,) = to_descriptions(look.movable_logits)
        chances = dict(zip(CHOICES, look.choice_logits[0].softmax(0).tolist(), strict=True))
        panels.append(Panel(imagined, f"Imagined, {pose}", f"reads {reading}", (), chances))
    last = int(looks[-1].choice_logits.argmax())
    if last > MIRROR:
        return Thinking([panels], _CAPTION, f"No answer after {MAX_ROTATIONS} rotations.")
    return Thinking([panels], _CAPTION, f'It answers "{CHOICES[last]}".')
