"""A small test of flat figures, in a file for each figure."""

import itertools

import numpy as np
import pandas as pd
from PIL import Image, ImageDraw


def _draw(folder, shape, is_mirrored, angle_deg):
    rng, name = np.random.default_rng(shape), f"p{shape}{'ab'[is_mirrored]}{angle_deg}.png"
    around = np.radians(np.arange(7) * 360 / 7 + rng.uniform(-15, 15, 7))
    around = (-around if is_mirrored else around) + np.radians(angle_deg)
    radii = 56 * rng.permutation([1, 0.3, 0.85, 0.4, 0.7, 0.25, 0.55])
    corners = 64 + radii * np.array([np.cos(around), np.sin(around)])
    picture = Image.new("L", (128, 128), 255)
    ImageDraw.Draw(picture).polygon(corners.T.ravel().tolist(), 0)
    picture.save(folder / name)
    return name


def draw_items(folder, n_shapes, as_choices=False):
    """Draw each polygon and its mirror image at four angles, and return the table of items."""
    rows = []
    for shape, is_mirrored, angle_deg in itertools.product(
        range(n_shapes), (0, 1), (20, 70, 120, 170)
    ):
        turned, upright = _draw(folder, shape, is_mirrored, angle_deg), _draw(folder, shape, 0, 0)
        row = {"target": upright, "movable": turned, "is_match": not is_mirrored}
        if as_choices:
            row = {"target": turned, "alternative_1": upright}
            row |= {
                "alternative_2": _draw(folder, shape, 1, 0),
                "correct_choice": str(1 + is_mirrored),
            }
        rows.append(row | {"shape": f"p{shape}", "disparity_deg": angle_deg})
    return pd.DataFrame(rows)
