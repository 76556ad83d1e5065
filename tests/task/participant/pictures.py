"""Screenshots of trials, cut into their two shapes, beside what our own renderer draws."""

import numpy as np
from PIL import Image
from scipy import ndimage

from tests.task.participant.driving import DRAWS, InAHeadset
from vrbehavior.stimuli import chains, rendering


def seated(study, kind, size):
    """A participant whose pictures are seen from between the eyes."""
    one_eye = ["quest.stereoEnabled = false"] if kind is InAHeadset else []
    return study.seat(kind, size=size, scripts=[DRAWS, *one_eye]).enter()


def halves(picture):
    return np.split(picture, 2, axis=1)


def figure(picture):
    """The mask of all that differs from the ground."""
    return np.abs(picture.astype(int) - picture[0, 0]).reshape(*picture.shape[:2], -1).max(-1) > 12


def faces(picture):
    """The grey levels within the figure's box, blurred so that edges need not meet exactly."""
    mask = ndimage.binary_fill_holes(figure(picture))
    (box,) = ndimage.find_objects(mask.astype(int))
    grey = np.where(mask, picture.reshape(*mask.shape, -1).mean(-1), 0).astype(np.float32)
    return ndimage.gaussian_filter(np.asarray(Image.fromarray(grey[box]).resize((48, 48))), 1)


def likeness(one, other):
    return np.corrcoef(faces(one).ravel(), faces(other).ravel())[0, 1]


def likeness_to_ours(picture, row):
    """For each shape: to our rendering of it, and to that of its mirror image in the same pose."""
    views = [(row["shape"], row["target_deg"]), (row["movable_shape"], row["movable_deg"])]
    return [
        [likeness(half, rendering.render(one, azimuth)) for one in (shape, chains.mirror(shape))]
        for half, (shape, azimuth) in zip(halves(picture), views, strict=True)
    ]
