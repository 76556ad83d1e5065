"""How often the agent ``neural`` answers pairs in its own style and in others, and how well.

Run it with ``python -m benchmarks.compact_style``. All pictures are drawn by this package.
"""

import tempfile
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image, ImageOps

import vrbehavior as vb
from vrbehavior.modeling.neural.compact import evaluation
from vrbehavior.stimuli import camera, pairs

N_PAIRS = 96


def own(draw, trials):
    return [[*map(Image.fromarray, both)] for both in zip(*draw(trials), strict=True)]


def other(trials, style="paper", axis="vertical", cubes=None, tilt_deg=0, zoom_px=0):
    trials = pairs.with_cubes(trials, cubes, 0) if cubes else trials
    tilt = camera.world_to_camera(0, tilt_deg)

    def drawn(scene):
        picture = pairs.picture(pairs.Scene(scene.shape, tilt @ scene.pose, scene.centre), style)
        return ImageOps.crop(picture, zoom_px)

    return [[*map(drawn, both)] for both in pairs.scenes(trials, axis, 0)]


KINDS = {
    **{f"its own: {name}": partial(own, draw) for name, draw in evaluation.DRAWINGS.items()},
    "lines, through the same camera": partial(other, style="lines"),
    "shaded": partial(other, style="grey"),
    "coloured": partial(other, style="colour"),
    "15% larger": partial(other, zoom_px=8),
    "seen from 10° higher": partial(other, tilt_deg=10),
    "turned about any axis": partial(other, axis="any"),
    "chains of 8 cubes": partial(other, cubes=8),
    "chains of 9 cubes": partial(other, cubes=9),
    "chains of 11 cubes": partial(other, cubes=11),
}


def main():
    trials = vb.modeling.balanced_trials(N_PAIRS)
    print(f"{'Pictures':32} Correct  Wrong  No answer")
    for name, draw in KINDS.items():
        with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore"):
            files = pd.DataFrame({x: [f"{x}{n}.png" for n in range(N_PAIRS)] for x in pairs.ROLES})
            for names, both in zip(files.to_numpy(), draw(trials), strict=True):
                for file, picture in zip(names, both, strict=True):
                    picture.save(Path(folder, file))
            files.to_csv(Path(folder, "pairs.csv"), index=False)
            said = vb.modeling.judge(folder, agent="neural")["response_match"]
        right = said == np.asarray(trials["is_match"])
        print(f"{name:32} {right.sum():7} {(~right).sum():6} {said.isna().sum():10}")


if __name__ == "__main__":
    main()
