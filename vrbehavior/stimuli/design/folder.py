"""``design``: check what is asked for, and write the plan's folder."""

import numbers
from collections.abc import Iterable, Sequence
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
        raise refuse(f"the number of {name} is {quoted(value)}", remedy)


def _distinct(name: str, given: Any) -> list[Any]:
    values = list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    if not values or len(set(values)) < len(values):
        what = f"the {name} {'hold one twice' if values else 'are an empty list'}"
        raise refuse(what, "Give each once, so that all come equally often")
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
            raise refuse(what, "Leave it out, as its mirror trials would be matches")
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
    """Write a new study's trial lists, meshes, logger and study file, and return the lists.

    Each block is balanced over disparity, axis, answer and direction. No object comes twice
    running, and no answer more than four times in a row.

    Parameters
    ----------
    folder
        A new or empty folder.
    participants
        How many lists. Asking for more, with the same seed, leaves the first ones as they were.
    blocks
        How many blocks each list has.
    trials
        How many trials each block has.
    practice
        How many practice trials come first, as block 0.
    disparities
        In degrees, from 0 to 180.
    axes
        Any of ``"vertical"``, ``"horizontal"``, ``"picture-plane"`` and ``"any"``.
    shapes
        By default the 32 that people saw in Khazoum et al. 2025. Or how many of those, a split of
        ``modeling.objects``, or spellings of chains of 7 to 11 cubes, such as ``"bbbdddrrb"``.
    seed
        The same seed gives the same lists.
    """
    _check_count("participants", participants, 1, 10_000)
    _check_count("blocks", blocks, 1, 100)
    _check_count("trials in a block", trials, 1, MAX_IN_A_BLOCK)
    _check_count("practice trials", practice, 0, MAX_IN_A_BLOCK)
    _check_count("trials in all lists", participants * (blocks * trials + practice), 1, MAX_TRIALS)
    disparities, axes = _distinct("disparities", disparities), _distinct("axes", axes)
    for disparity_deg in disparities:
        check_range("a disparity", disparity_deg, 0, 180, "degrees. Both directions are made")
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
