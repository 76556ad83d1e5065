"""``design``: check what is asked for, and write the plan's folder."""

import numbers
from collections.abc import Sequence
from importlib import resources
from pathlib import Path
from typing import Any

import jinja2
import numpy as np
import pandas as pd

from vrbehavior import __version__
from vrbehavior._utils.files import PathLike, whole_folder
from vrbehavior._utils.progress import progress
from vrbehavior.data.csv_tables import write_csv
from vrbehavior.errors import check_range, quoted, refuse
from vrbehavior.stimuli import chains, meshes, pairs, trial_lists
from vrbehavior.stimuli.design import balancing, poses
from vrbehavior.stimuli.shapes import SEEN_BY_PEOPLE, SPLITS, objects

MAX_TRIALS, MAX_IN_A_BLOCK = 200_000, 1000
TRIALS_FILE = "trials.csv"

_FIRST_COLUMNS = ["participant", "block", "trial", "practice", "disparity_deg", "is_match"]


def _check_count(name: str, value: int, low: int, high: int) -> None:
    if not isinstance(value, numbers.Integral) or not low <= value <= high:
        remedy = f"Give a whole number from {low} to {high:,}"
        raise refuse(f"the number of {name} is {quoted(value)}, which is not allowed", remedy)


def _distinct(name: str, given: Any) -> list[Any]:
    values = list(given) if pd.api.types.is_list_like(given) else [given]
    if not values or len(set(values)) < len(values):
        what = f"the list of {name} {'repeats a value' if values else 'is empty'}"
        raise refuse(what, "Give one or more values, each once, so that all occur equally often")
    return values


def _spellings(given: int | str | Sequence[str] | None, seed: int) -> list[str]:
    """Return the shapes that were asked for, each of which must differ from its mirror image."""
    papers = SEEN_BY_PEOPLE.split()
    if isinstance(given, numbers.Integral):
        _check_count("shapes", int(given), 2, len(papers))
        shuffled = trial_lists.generator(seed).permutation(papers).tolist()
        # The paper has some objects in two poses. Second poses come last.
        is_second = pd.Series(_families(shuffled)).duplicated()
        return [shuffled[place] for place in np.argsort(is_second, kind="stable")[: int(given)]]
    if given is None or (isinstance(given, str) and given in (*SPLITS, "all")):
        return papers if given is None else objects(given)
    spellings = _distinct("shapes", list(map(chains.checked, _distinct("shapes", given))))
    for shape in spellings:
        if balancing.object_of(shape) == balancing.object_of(chains.mirror(shape)):
            what = f"the shape {quoted(shape)} can be turned into its own mirror image"
            raise refuse(what, "Leave it out, since its mirror trials would really be match trials")
    return spellings


def _families(spellings: list[str]) -> np.ndarray:
    names = [min(map(balancing.object_of, (s, chains.mirror(s)))) for s in spellings]
    return np.unique(names, return_inverse=True)[1]


def _write(folder: Path, trials: pd.DataFrame, asked: dict[str, Any]) -> None:
    with (folder / TRIALS_FILE).open("wb") as stream:
        write_csv(trials, stream)
    (folder / "logs").mkdir()
    (folder / "meshes").mkdir()
    shown = set(trials["shape"])
    texts = {f"meshes/{s}.obj": meshes.obj_text(s) for s in {*shown, *map(chains.mirror, shown)}}
    ours = resources.files(__package__)
    texts["TrialLogger.cs"] = (ours / "TrialLogger.cs").read_text("utf-8")
    study = jinja2.Template((ours / "study.toml.jinja").read_text("utf-8"), trim_blocks=True)
    texts["study.toml"] = study.render(asked, version=__version__) + "\n"
    for name, text in texts.items():
        (folder / name).write_text(text, "utf-8")


def design(
    folder: PathLike,
    *,
    participants: int = 24,
    blocks: int = 2,
    trials: int = 48,
    practice: int = 0,
    disparities: Sequence[float] = trial_lists.DISPARITIES_DEG,
    axes: str | Sequence[str] = "vertical",
    shapes: int | str | Sequence[str] | None = None,
    seed: int = 0,
) -> pd.DataFrame:
    """Plan a study: write its trial lists, meshes, Unity logger and study file to a folder.

    Each block is balanced over disparity, axis, answer (match or mirror) and direction of
    rotation. No object is shown on two trials in a row, and the right answer is never the same
    more than four times in a row.

    Parameters
    ----------
    folder : path
        A new or empty folder. It gets ``trials.csv``, ``meshes/``, ``TrialLogger.cs``,
        ``study.toml`` and an empty ``logs/``.
    participants : int, default 24
        The number of participants, each of whom gets a list. Asking for more later, with the same
        seed, leaves the first lists as they were.
    blocks : int, default 2
        The number of blocks in each list.
    trials : int, default 48
        The number of trials in each block. If it cannot be balanced, the error gives the nearest
        numbers that can.
    practice : int, default 0
        The number of practice trials, which come first as block 0.
    disparities : list of float, default (0, 60, 120, 180)
        The angles between the two objects, in degrees from 0 to 180.
    axes : str or list of str, default "vertical"
        The axes of rotation: ``"vertical"``, ``"horizontal"``, ``"picture-plane"``, or ``"any"``
        for a random axis on each trial.
    shapes : int, str or list of str, optional
        By default, the 32 shapes that people saw in Khazoum et al. (2025). A number takes that
        many of them. ``"train"``, ``"validation"``, ``"test"`` and ``"all"`` take that set of
        ``modeling.objects``. You can also spell chains of 7 to 11 cubes, as in ``"bbbdddrrb"``:
        each letter is a step right, left, up, down, forward or back to the next cube.
    seed : int, default 0
        The seed of the random numbers. The same seed gives the same lists.

    Returns
    -------
    pandas.DataFrame
        The contents of ``trials.csv``, with one row per trial:

        - ``participant``, ``block``, ``trial``, ``practice``: the trial's place in the study.
        - ``disparity_deg``, ``is_match``, ``axis``, ``direction``: its condition. The direction is
          1 or -1, and is missing at 0°, at 180° and for the axis ``"any"``.
        - ``shape``, ``movable_shape``, ``target_mesh``, ``movable_mesh``: the two objects.
        - ``target_deg``, ``movable_deg``: their orientations, if the axis is vertical.
        - ``elevation_deg``: the angle by which to tilt the stage towards the viewer.
        - ``target_qx`` to ``target_qw`` and ``movable_qx`` to ``movable_qw``: their orientations
          as quaternions, for Unity.

    Examples
    --------
    >>> import vrbehavior as vb
    >>> lists = vb.design("plan", participants=2, blocks=1, trials=16)
    >>> lists.groupby("disparity_deg").size().to_dict()
    {0.0: 8, 60.0: 8, 120.0: 8, 180.0: 8}
    """
    _check_count("participants (--participants)", participants, 1, 10_000)
    _check_count("blocks (--blocks)", blocks, 1, 100)
    _check_count("trials in a block (--trials)", trials, 1, MAX_IN_A_BLOCK)
    _check_count("practice trials (--practice)", practice, 0, MAX_IN_A_BLOCK)
    _check_count(
        "trials in all participants' lists together",
        participants * (blocks * trials + practice),
        1,
        MAX_TRIALS,
    )
    disparities, axes = _distinct("disparities", disparities), _distinct("axes", axes)
    for disparity_deg in disparities:
        unit = "degrees. Both directions are used without your listing them"
        check_range("a disparity in --disparities", disparity_deg, 0, 180, unit)
    for axis in set(axes) - set(pairs.AXES):
        raise refuse(f"there is no axis {quoted(axis)}", f"Choose among {', '.join(pairs.AXES)}")
    conditions = balancing.block_conditions(trials, list(map(float, disparities)), axes)
    spellings = _spellings(shapes, seed)
    family, lists = _families(spellings), []
    with whole_folder(Path(folder)) as draft, progress("Planning", participants) as advance:
        for number, rng in enumerate(trial_lists.generator(seed).spawn(participants), 1):
            own = balancing.ListMaker(conditions, spellings, family, rng).trials(blocks, practice)
            own = own.assign(
                participant=f"P{number:02}",
                trial=own.index + 1,
                practice=own["block"] == 0,
                movable_shape=own["shape"].where(own["is_match"], own["shape"].map(chains.mirror)),
                target_mesh=own["shape"] + ".obj",
                movable_mesh=lambda table: table["movable_shape"] + ".obj",
            )
            lists.append(poses.with_poses(own, rng))
            advance(1)
        table = pd.concat(lists, ignore_index=True)
        table = table[[*_FIRST_COLUMNS, *table.columns.drop(_FIRST_COLUMNS)]]
        asked = {"participants": participants, "blocks": blocks, "trials": trials, "seed": seed}
        asked |= {"practice": practice, "n_shapes": len(spellings)}
        _write(draft, table, {**asked, "disparities": disparities, "axes": axes})
    return table
