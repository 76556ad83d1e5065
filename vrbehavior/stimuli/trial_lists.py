"""Sets of mental rotation trials, and the pair of images that each shows."""

import itertools
from dataclasses import replace
from typing import cast

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from vrbehavior.data.schema import require
from vrbehavior.errors import InputError, refuse
from vrbehavior.stimuli import rendering, shapes

COLUMNS = ["shape", "target_deg", "movable_deg", "disparity_deg", "is_match"]
DRAWN_FROM = ["shape", "target_deg", "movable_deg", "is_match"]
DISPARITIES_DEG = (0.0, 60.0, 120.0, 180.0)
MAX_PAIRS = 100_000

_CONDITIONS = list(itertools.product(DISPARITIES_DEG, (True, False)))
_AZIMUTHS_PER_SIDE = 4


def generator(seed: int) -> np.random.Generator:
    """The random numbers for a user's seed."""
    if seed < 0:
        raise refuse(f"the seed is {seed}", "Give a whole number from 0 up")
    return np.random.default_rng(seed)


def _in_every_condition(stances: list[str], target_deg: NDArray[np.float64]) -> pd.DataFrame:
    views = pd.DataFrame({"shape": stances, "target_deg": target_deg})
    trials = views.merge(pd.DataFrame(_CONDITIONS, columns=COLUMNS[3:]), how="cross")
    return trials.assign(movable_deg=(trials["target_deg"] + trials["disparity_deg"]) % 360)[
        COLUMNS
    ]


def paper_trials(split: str = "test", *, seed: int = 0) -> pd.DataFrame:
    """The paper's design: objects x 6 sides x 4 random azimuths x 4 disparities x match, mirror."""
    stances = [stance for stance in shapes.all_stances(split) for _ in range(_AZIMUTHS_PER_SIDE)]
    return _in_every_condition(stances, generator(seed).uniform(0, 360, len(stances)))


def balanced_trials(n_pairs: int, split: str = "test", *, seed: int = 0) -> pd.DataFrame:
    """Shuffled trials, as many in each disparity and answer, with objects used in turn.

    Each view is turned one way at all its disparities, and the views alternate between the ways.
    """
    if not 0 < n_pairs <= MAX_PAIRS or n_pairs % len(_CONDITIONS):
        raise refuse(
            f"{n_pairs} pairs cannot be balanced over 4 disparities and 2 answers",
            f"Give a multiple of {len(_CONDITIONS)}, up to {MAX_PAIRS:,}",
        )
    rng = generator(seed)
    names = np.resize(rng.permutation(shapes.objects(split)), n_pairs // len(_CONDITIONS))
    stances = [str(rng.choice(shapes.stances(str(name)))) for name in names]
    trials = _in_every_condition(stances, rng.integers(360, size=len(stances)).astype(float))
    way = np.where(trials.index // len(_CONDITIONS) % 2, -1, 1)
    trials["movable_deg"] = (trials["target_deg"] + way * trials["disparity_deg"]) % 360
    return trials.take(rng.permutation(n_pairs)).reset_index(drop=True)


def check_drawable(trials: pd.DataFrame) -> None:
    """Refuse trials that lack what it takes to draw them, naming the first such row."""
    require(trials, DRAWN_FROM, "Drawing the objects")
    for row, shape in trials["shape"].set_axis(range(2, len(trials) + 2)).drop_duplicates().items():
        try:
            shapes.checked(shape)
        except InputError as error:
            (fault,) = error.problems
            place = replace(fault, file="the trials table", row=cast("int", row), column="shape")
            raise InputError([place]) from None


def render_pairs(
    trials: pd.DataFrame, *, line_width_px: float = rendering.LINE_WIDTH_PX
) -> tuple[NDArray[np.uint8], NDArray[np.uint8]]:
    """The target and the movable image of each trial.

    A mirror trial's movable image is the matching one, flipped left to right.
    """
    check_drawable(trials)
    targets, movables = (
        rendering.render(trials["shape"].tolist(), trials[column], line_width_px=line_width_px)
        for column in ("target_deg", "movable_deg")
    )
    return targets, flipped_where_mirrored(movables, trials)


def flipped_where_mirrored(images: NDArray[np.uint8], trials: pd.DataFrame) -> NDArray[np.uint8]:
    """Images (trial, row, column), with those of the mirror trials flipped left to right."""
    return np.where(trials["is_match"].to_numpy(bool)[:, None, None], images, images[..., ::-1])


def azimuth_sign(trials: pd.DataFrame) -> NDArray[np.float64]:
    """How a turn of the movable picture adds to ``movable_deg``: a flipped one turns against it."""
    return np.where(trials["is_match"].to_numpy(bool), 1.0, -1.0)
