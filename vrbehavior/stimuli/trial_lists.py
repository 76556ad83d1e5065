"""Sets of mental rotation trials, and the pair of images that each shows."""

import itertools
from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from vrbehavior._utils import quaternions
from vrbehavior._utils.arrays import Flags, Floats
from vrbehavior.data import schema, targets
from vrbehavior.data.traces import ON_AXIS_DEG
from vrbehavior.errors import InputError, refuse
from vrbehavior.stimuli import rendering, shapes

Pairs = tuple[NDArray[np.uint8], NDArray[np.uint8]]  # target and movable pictures

COLUMNS = ["shape", "target_deg", "movable_deg", "disparity_deg", "is_match"]
DRAWN_FROM = ["shape", "target_deg", "movable_deg", "is_match"]
DISPARITIES_DEG = (0.0, 60.0, 120.0, 180.0)
MAX_PAIRS = 100_000

_CONDITIONS = list(itertools.product(DISPARITIES_DEG, (True, False)))
_AZIMUTHS_PER_SIDE = 4


def generator(seed: int) -> np.random.Generator:
    """Return the random generator for a user's seed."""
    if seed < 0:
        what = f"the random seed is {seed}, which is negative"
        raise refuse(what, "Give a seed that is a whole number, 0 or more")
    return np.random.default_rng(seed)


def _in_every_condition(stances: list[str], target_deg: Floats) -> pd.DataFrame:
    views = pd.DataFrame({"shape": stances, "target_deg": target_deg})
    trials = views.merge(pd.DataFrame(_CONDITIONS, columns=COLUMNS[3:]), how="cross")
    trials["movable_deg"] = (trials["target_deg"] + trials["disparity_deg"]) % 360
    return trials[COLUMNS]


def paper_trials(split: str = "test", *, seed: int = 0) -> pd.DataFrame:
    """Return trials of the kind on which Khazoum et al. 2025 scored their model.

    Each object stands on each of its 6 sides, and is seen from 4 random azimuths. Each such view
    is shown at disparities of 0°, 60°, 120° and 180°, in a match trial and in a mirror trial.

    Parameters
    ----------
    split : {"test", "validation", "train", "all"}, default "test"
        Which set of objects to show, as ``vb.modeling.objects`` lists them.
    seed : int, default 0
        The seed of the random azimuths. The same seed gives the same trials.

    Returns
    -------
    pandas.DataFrame
        A row for each trial, with the object's ``shape``, the azimuths of its two views
        (``target_deg`` and ``movable_deg``), the angle between them (``disparity_deg``), and
        ``is_match``, which is False where the movable object is the mirror image.

    Examples
    --------
    >>> import vrbehavior as vb
    >>> len(vb.modeling.paper_trials())  # 58 objects x 6 x 4 x 4 x 2
    11136
    """
    stances = [stance for stance in shapes.all_stances(split) for _ in range(_AZIMUTHS_PER_SIDE)]
    return _in_every_condition(stances, generator(seed).uniform(0, 360, len(stances)))


def balanced_trials(n_pairs: int, split: str = "test", *, seed: int = 0) -> pd.DataFrame:
    """Return a shuffled list of trials that is balanced over disparity and answer.

    Match and mirror trials are equally common at each of 0°, 60°, 120° and 180°. One view of an
    object gives eight trials, one in each condition, and no object is used again before all have
    been used. The direction of the rotation alternates from one such view to the next.

    Parameters
    ----------
    n_pairs : int
        The number of trials: a multiple of 8, up to 100,000.
    split : {"test", "validation", "train", "all"}, default "test"
        Which set of objects to show, as ``vb.modeling.objects`` lists them.
    seed : int, default 0
        The seed of the random views and order. The same seed gives the same trials.

    Returns
    -------
    pandas.DataFrame
        A row for each trial, with the object's ``shape``, the azimuths of its two views
        (``target_deg`` and ``movable_deg``), the angle between them (``disparity_deg``), and
        ``is_match``, which is False where the movable object is the mirror image.

    Examples
    --------
    >>> import vrbehavior as vb
    >>> trials = vb.modeling.balanced_trials(16)
    >>> trials.groupby(["disparity_deg", "is_match"]).size().tolist()
    [2, 2, 2, 2, 2, 2, 2, 2]
    """
    if not 0 < n_pairs <= MAX_PAIRS or n_pairs % len(_CONDITIONS):
        raise refuse(
            f"{n_pairs} pairs cannot be balanced over 4 disparities and 2 answers (match, mirror)",
            f"Set the number of pairs (--pairs) to a multiple of {len(_CONDITIONS)}, up to "
            f"{MAX_PAIRS:,}",
        )
    rng = generator(seed)
    names = np.resize(rng.permutation(shapes.objects(split)), n_pairs // len(_CONDITIONS))
    stances = [str(rng.choice(shapes.stances(str(name)))) for name in names]
    trials = _in_every_condition(stances, rng.integers(360, size=len(stances)).astype(float))
    way = np.where(trials.index // len(_CONDITIONS) % 2, -1, 1)
    trials["movable_deg"] = (trials["target_deg"] + way * trials["disparity_deg"]) % 360
    return trials.take(rng.permutation(n_pairs)).reset_index(drop=True)


def trials_to_score(split: str, n_pairs: int | None, seed: int) -> pd.DataFrame:
    """Return so many balanced trials, or by default all of the paper's."""
    return balanced_trials(n_pairs, split, seed=seed) if n_pairs else paper_trials(split, seed=seed)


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
            f"{purpose} needs a single axis, the vertical, but this trial is rotated in 3D",
            "Choose an agent that rotates about any axis, such as corrective, oracle or "
            "neural-general, or keep only the trials that have target_deg and movable_deg",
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
        by_row = given[column].set_axis(range(2, len(given) + 2))
        for row, shape in by_row.drop_duplicates().items():
            try:
                check(shape)
            except InputError as error:
                place = {"file": "the trials table", "row": row, "column": column}
                raise InputError([replace(error.problems[0], **place)]) from None  # type: ignore[arg-type]
    return given.assign(flipped=~given["is_match"].to_numpy(bool)).drop(columns="is_match")


def render_views(views: pd.DataFrame, line_width_px: float = rendering.LINE_WIDTH_PX) -> Pairs:
    """Return the target and the movable image of each row of ``views_of``."""
    target, movable = (
        rendering.render(views[shape].tolist(), views[azimuth], line_width_px=line_width_px)
        for shape, azimuth in (("shape", "target_deg"), ("movable_shape", "movable_deg"))
    )
    return target, flipped(movable, views["flipped"].to_numpy())


def render_pairs(trials: pd.DataFrame, *, line_width_px: float = rendering.LINE_WIDTH_PX) -> Pairs:
    """Draw the target and the movable object of each trial, as ``vb.modeling.render`` does.

    Parameters
    ----------
    trials : pandas.DataFrame
        Trials with the columns ``shape``, ``target_deg``, ``movable_deg`` and ``is_match``. Where a
        trial also has a ``movable_shape``, the movable picture shows that object. Otherwise it
        shows ``shape``, and is flipped left to right on a mirror trial.
    line_width_px : float, default 1.2
        The width of the edges in pixels, above 0 and at most 3.

    Returns
    -------
    targets : numpy.ndarray
        The target pictures, of shape ``(n_trials, 128, 128)``, from 0 (black) to 255 (white).
    movables : numpy.ndarray
        The movable pictures, in the same form.

    Examples
    --------
    >>> import vrbehavior as vb
    >>> targets, movables = vb.modeling.render_pairs(vb.modeling.balanced_trials(8))
    >>> movables.shape
    (8, 128, 128)
    """
    return render_views(views_of(trials), line_width_px)


def flipped(images: NDArray[np.uint8], which: Flags) -> NDArray[np.uint8]:
    """Return images (trial, row, column), of which some are flipped left to right."""
    return np.where(which[:, None, None], images[..., ::-1], images)
