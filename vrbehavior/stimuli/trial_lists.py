"""Sets of mental rotation trials, and the pair of images that each shows."""

import itertools
from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from vrbehavior._utils import quaternions
from vrbehavior._utils.arrays import Flags
from vrbehavior.data import schema, targets
from vrbehavior.data.traces import ON_AXIS_DEG
from vrbehavior.errors import InputError, refuse
from vrbehavior.stimuli import rendering, shapes

COLUMNS = ["shape", "target_deg", "movable_deg", "disparity_deg", "is_match"]
DRAWN_FROM = ["shape", "target_deg", "movable_deg", "is_match"]
DISPARITIES_DEG = (0.0, 60.0, 120.0, 180.0)
MAX_PAIRS = 100_000

_CONDITIONS = list(itertools.product(DISPARITIES_DEG, (True, False)))
_AZIMUTHS_PER_SIDE = 4


def generator(seed: int) -> np.random.Generator:
    """Return the random generator for a user's seed."""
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
    """Return the paper's trials: objects x 6 sides x 4 azimuths x 4 disparities x 2 answers."""
    stances = [stance for stance in shapes.all_stances(split) for _ in range(_AZIMUTHS_PER_SIDE)]
    return _in_every_condition(stances, generator(seed).uniform(0, 360, len(stances)))


def balanced_trials(n_pairs: int, split: str = "test", *, seed: int = 0) -> pd.DataFrame:
    """Return shuffled trials, as many in each disparity and answer, with objects used in turn.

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


def in_3d(trials: pd.DataFrame) -> Flags:
    """Return which trials give their objects as orientations, and not as two azimuths."""
    if not set(targets.TARGET + targets.MOVABLE) <= set(trials):
        return np.zeros(len(trials), bool)
    trials = trials.reindex(columns=trials.columns.union(["target_deg", "movable_deg"]))
    tilt_deg = quaternions.length(targets.needed_turns_deg(trials)[[0, 2]])
    return np.asarray((tilt_deg > ON_AXIS_DEG) | trials["target_deg"].isna() & ~np.isnan(tilt_deg))


def require_vertical(trials: pd.DataFrame, purpose: str) -> None:
    """Refuse trials in 3D."""
    if (free := in_3d(trials)).any():
        raise refuse(
            f"{purpose} needs a single axis, the vertical, and this trial is in 3D",
            "Choose an agent for any axis, such as corrective, oracle or neural-general, or "
            "keep to trials about the vertical that have target_deg and movable_deg",
            file="the trials table",
            row=int(free.argmax()) + 2,
        )


def views_of(trials: pd.DataFrame, check: Callable[[str], str] = shapes.checked) -> pd.DataFrame:
    """Return all that each trial shows, or refuse the first row whose shape fails ``check``.

    That is ``shape`` at ``target_deg``, and ``movable_shape`` at ``movable_deg``. A trial that
    names no movable shape shows its own, and on a mirror trial that picture is ``flipped``.
    """
    require_vertical(trials, "this agent or drawing")
    given = trials.reindex(columns=[*DRAWN_FROM, "movable_shape"])
    is_named = given["movable_shape"].notna()
    given["is_match"] = given["is_match"].astype("boolean") | is_named
    schema.require(given, DRAWN_FROM, "Drawing the objects")
    given["movable_shape"] = np.where(is_named, given["movable_shape"], given["shape"])
    for column in ("shape", "movable_shape"):
        for row, shape in (
            given[column].set_axis(range(2, len(given) + 2)).drop_duplicates().items()
        ):
            try:
                check(shape)
            except InputError as error:
                place = {"file": "the trials table", "row": row, "column": column}
                raise InputError([replace(error.problems[0], **place)]) from None  # type: ignore[arg-type]
    return given.assign(flipped=~given["is_match"].to_numpy(bool)).drop(columns="is_match")


def render_views(
    views: pd.DataFrame, line_width_px: float = rendering.LINE_WIDTH_PX
) -> tuple[NDArray[np.uint8], NDArray[np.uint8]]:
    """Return the target and the movable image of each row of ``views_of``."""
    target, movable = (
        rendering.render(views[shape].tolist(), views[azimuth], line_width_px=line_width_px)
        for shape, azimuth in (("shape", "target_deg"), ("movable_shape", "movable_deg"))
    )
    return target, np.where(views["flipped"].to_numpy()[:, None, None], movable[..., ::-1], movable)


def render_pairs(
    trials: pd.DataFrame, *, line_width_px: float = rendering.LINE_WIDTH_PX
) -> tuple[NDArray[np.uint8], NDArray[np.uint8]]:
    """Return the target and the movable image of each trial.

    The movable image shows ``movable_shape`` at ``movable_deg``. Without that column it shows
    ``shape``, and on a mirror trial is flipped left to right.
    """
    return render_views(views_of(trials), line_width_px)


def flipped_where_mirrored(images: NDArray[np.uint8], trials: pd.DataFrame) -> NDArray[np.uint8]:
    """Return images (trial, row, column), with the mirror trials' flipped left to right."""
    return np.where(trials["is_match"].to_numpy(bool)[:, None, None], images, images[..., ::-1])
