"""A reconstruction of the figures of Jost & Jansen 2020, whose own pictures could not be had.

The shapes are Peters & Battista's, as the authors' library builds them. The base pose is that
library's default, and the view is orthographic.
"""

import os
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image
from scipy.spatial.transform import Rotation

from vrbehavior.stimuli import chains, pairs
from vrbehavior.stimuli.ray_casting import Scene

# Their x is right, y away and z up. So y-1 x-3 z3 y-2 is spelled fllluuuff in our letters.
SHAPES = dict(
    zip(
        (f"m{number}" for number in range(1, 17)),
        (
            *("fllluuuff", "ffllluuuf", "ullluuuff", "uullluuuf"),
            *("ullfffuu", "ullfffuuu", "uuullfffu", "fflluuuff"),
            *("uullfffuu", "uulllffuu", "uuffflluu", "uufflluuu"),
            *("ullluuuuf", "ulllluuuf", "ulllffffu", "ullllfffu"),
        ),
        strict=True,
    )
)
ITEM = ["modelNumber", "orientation", "axis", "originalDegrees"]

_TO_OURS = np.array([[1, 0, 0], [0, 0, 1], [0, -1, 0]])
_FAR = np.array([0, 0, -400.0])  # in cube edges: so far that the view is orthographic


def scene(model: str, orientation: str, axis: str = "Y", angle_deg: float = 0) -> Scene:
    """Return a figure, turned from the base pose. Y is the line of sight, and Z the vertical."""
    angles_deg = [-30, 15 + angle_deg * (axis == "Z"), angle_deg * (axis == "Y")]
    pose = _TO_OURS @ Rotation.from_euler("xzy", angles_deg, degrees=True).as_matrix() @ _TO_OURS.T
    return Scene(SHAPES[model] if orientation == "a" else chains.mirror(SHAPES[model]), pose, _FAR)


def picture(figure: Scene, style: str = "grey", side_px: int = 256) -> Image.Image:
    """Draw a figure in one of the package's styles."""
    return pairs.picture(figure, style, side_px, 9 / 400)


def trials_with_pictures(folder: Path, style: str = "grey") -> pd.DataFrame:
    """Return the 21 people's trials as choices between two figures, and draw those in a folder.

    The log does not say on which side the match stood, so here the shape comes before its mirror
    image.
    """
    logged = pd.read_csv(Path(os.environ["VRBEHAVIOR_DATA"]) / "jost-jansen-items" / "trials.csv")

    def drawn(*item: str) -> str:
        name = "_".join(map(str, item)) + ".png"
        if not (folder / name).exists():
            picture(scene(*item), style).save(folder / name)
        return name

    folder.mkdir(parents=True, exist_ok=True)
    return pd.DataFrame(
        {
            "participant": logged["ID"],
            "trial": logged.groupby("ID").cumcount() + 1,
            "shape": logged["modelNumber"],
            "axis": logged["axis"],
            "disparity_deg": 180 - (logged["originalDegrees"] - 180).abs(),
            "target": [drawn(*item) for item in logged[ITEM].itertuples(index=False)],
            "alternative_1": [drawn(model, "a") for model in logged["modelNumber"]],
            "alternative_2": [drawn(model, "b") for model in logged["modelNumber"]],
            "n_alternatives": 2,
            "correct_choice": logged["orientation"].map({"a": "1", "b": "2"}),
            "correct": logged["type"] == "hit",
            "rt_s": logged["reactionTime"] / 1000,
        }
    )
