"""``design``: check what is asked for, and write the plan's folder."""

import numbers
import re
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
TRIALS_FILE, TASK_FILE, STUDY_FILE, LOGS_FOLDER = "trials.csv", "task.toml", "study.toml", "logs"
SETUPS = ("No-Action", "Action", "Grab")
SIDES = ("left", "right")
ORDERS = ("counterbalanced", "fixed")

_PAPERS_TRIALS = 50  # in each setup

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


def setup_named(name: object) -> str | None:
    """Return our spelling of a setup, whatever its letter case and hyphen, or None."""
    letters = re.sub(r"[\W_]", "", str(name)).lower()
    return {setup.replace("-", "").lower(): setup for setup in SETUPS}.get(letters)


def _setups(given: str | Sequence[str]) -> list[str]:
    for name in (names := _distinct("setups", given)):
        if not setup_named(name):
            raise refuse(f"there is no setup {quoted(name)}", f"Choose among {', '.join(SETUPS)}")
    return _distinct("setups", list(map(setup_named, names)))


def _groups(given: Sequence[str] | None) -> list[str]:
    for name in (names := [] if given is None else _distinct("groups", given)):
        if not re.fullmatch(r"\w[\w .-]*", str(name)):
            remedy = "Name the groups with letters, digits and hyphens, as in control,training"
            raise refuse(f"a group cannot be called {quoted(name)}", remedy)
    return list(map(str, names))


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
    (folder / LOGS_FOLDER).mkdir()
    (folder / "meshes").mkdir()
    shown = set(trials["shape"])
    texts = {f"meshes/{s}.obj": meshes.obj_text(s) for s in {*shown, *map(chains.mirror, shown)}}
    ours = resources.files(__package__)
    texts |= {name: (ours / name).read_text("utf-8") for name in ("TrialLogger.cs", TASK_FILE)}
    study = jinja2.Template((ours / "study.toml.jinja").read_text("utf-8"), trim_blocks=True)
    texts[STUDY_FILE] = study.render(asked, version=__version__) + "\n"
    for name, text in texts.items():
        (folder / name).write_text(text, "utf-8")


def _one_list(
    maker: balancing.ListMaker, setups: list[str], n_blocks: int, n_practice: int
) -> pd.DataFrame:
    """Return a participant's trials. Blocks and trials are numbered on through the setups."""
    parts = [maker.trials(n_blocks, n_practice).assign(setup=setup) for setup in setups]
    for n_earlier, part in enumerate(parts):
        part["block"] += n_earlier * n_blocks * (part["block"] > 0)
    own = pd.concat(parts, ignore_index=True)
    return own.assign(
        trial=own.index + 1,
        practice=own["block"] == 0,
        movable_shape=own["shape"].where(own["is_match"], own["shape"].map(chains.mirror)),
        target_mesh=own["shape"] + ".obj",
        movable_mesh=lambda table: table["movable_shape"] + ".obj",
    )


def design(
    folder: PathLike,
    *,
    participants: int = 24,
    blocks: int | None = None,
    trials: int | None = None,
    practice: int = 0,
    disparities: Sequence[float] = trial_lists.DISPARITIES_DEG,
    axes: str | Sequence[str] = "vertical",
    shapes: int | str | Sequence[str] | None = None,
    seed: int = 0,
    setups: str | Sequence[str] | None = None,
    order: str | None = None,
    groups: Sequence[str] | None = None,
    face_on_margin_deg: float = 15,
    paper: bool = False,
) -> pd.DataFrame:
    """Plan a study: write its trial lists, the task's settings and a study file to a folder.

    Each block is balanced over disparity, axis, answer (match or mirror) and direction of
    rotation. No object is shown on two trials in a row, and the right answer is never the same
    more than four times in a row. The side of the button that means "same" is counterbalanced over
    participants, and crossed with the order of the setups and with the groups.

    Parameters
    ----------
    folder : path
        A new or empty folder. It gets ``trials.csv``, ``task.toml``, ``study.toml`` and an empty
        ``logs/``, and for Unity ``meshes/`` and ``TrialLogger.cs``.
    participants : int, default 24
        The number of participants, each of whom gets a list. Asking for more later, with the same
        seed, leaves the first lists as they were.
    blocks : int, optional
        The number of blocks of each setup: by default 2 of a single setup, or 1 of each of several.
    trials : int, default 48
        The number of trials in each block. If it cannot be balanced, the error gives the nearest
        numbers that can.
    practice : int, default 0
        The number of practice trials, which come before each setup as block 0.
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
    setups : str or list of str, default "Action"
        The setups that each participant does: ``"No-Action"`` (nothing moves), ``"Action"`` (a
        thumbstick turns the right object) and ``"Grab"`` (it follows the hand).
    order : {"counterbalanced", "fixed"}, default "counterbalanced"
        Whether the participants take turns through every order of the setups, or all do them as
        they are listed.
    groups : list of str, optional
        The names of groups, to which the participants are assigned in turn.
    face_on_margin_deg : float, default 15
        How far every target stays from a face-on view, in which its arms hide each other.
    paper : bool, default False
        Take the defaults of Khazoum et al. (2025): 50 trials of No-Action, then 50 of Action. Each
        list of 50 is a balanced block of 48, with one more match and mirror trial at a disparity
        that changes from one participant to the next.

    Returns
    -------
    pandas.DataFrame
        The contents of ``trials.csv``, with one row per trial:

        - ``participant``, ``block``, ``trial``, ``practice``: the trial's place in the study.
        - ``setup``, ``same_side`` and, with groups, ``group``. With several setups in a
          counterbalanced order, ``setup_order`` names the participant's order.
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
    setups = _setups((SETUPS[:2] if paper else "Action") if setups is None else setups)
    order, groups = order or ("fixed" if paper else "counterbalanced"), _groups(groups)
    blocks = (1 if paper or len(setups) > 1 else 2) if blocks is None else blocks
    trials = (_PAPERS_TRIALS if paper else 48) if trials is None else trials
    if order not in ORDERS:
        raise refuse(f"there is no order {quoted(order)}", f"Choose {' or '.join(ORDERS)}")
    check_range("--face-on-margin", face_on_margin_deg, 0, 45, "degrees")
    _check_count("participants (--participants)", participants, 1, 10_000)
    _check_count("blocks (--blocks)", blocks, 1, 100)
    _check_count("trials in a block (--trials)", trials, 1, MAX_IN_A_BLOCK)
    _check_count("practice trials (--practice)", practice, 0, MAX_IN_A_BLOCK)
    _check_count(
        "trials in all participants' lists together",
        participants * len(setups) * (blocks * trials + practice),
        1,
        MAX_TRIALS,
    )
    disparities, axes = _distinct("disparities", disparities), _distinct("axes", axes)
    for disparity_deg in disparities:
        unit = "degrees. Both directions are used without your listing them"
        check_range("a disparity in --disparities", disparity_deg, 0, 180, unit)
    for axis in set(axes) - set(pairs.AXES):
        raise refuse(f"there is no axis {quoted(axis)}", f"Choose among {', '.join(pairs.AXES)}")
    # Only the paper's own design may have blocks that are not exactly balanced.
    is_papers = (trials, len(disparities), len(axes)) == (_PAPERS_TRIALS, 4, 1)
    is_papers &= paper or len(setups) > 1
    block = balancing.block_conditions(trials - 2 * is_papers, list(map(float, disparities)), axes)
    orders = balancing.orders_of(setups) if order == "counterbalanced" else [setups]
    spellings = _spellings(shapes, seed)
    family, lists, n_groups = _families(spellings), [], len(groups) or 1
    n_cells = len(SIDES) * n_groups * len(orders)
    with whole_folder(Path(folder)) as draft, progress("Planning", participants) as advance:
        for position, rng in enumerate(trial_lists.generator(seed).spawn(participants)):
            group, own_order, side = balancing.cell_of(position, n_groups, len(orders))
            turn = position // n_cells + position % n_cells  # so that no cell keeps one disparity
            conditions = balancing.with_one_more_pair(block, turn) if is_papers else block
            maker = balancing.ListMaker(conditions, spellings, family, rng)
            own = _one_list(maker, orders[own_order], blocks, practice)
            own = poses.with_poses(own, face_on_margin_deg, rng)
            # New columns come last, for programs that read the earlier ones by their place.
            own["setup"], own["same_side"] = own.pop("setup"), SIDES[side]
            own["participant"] = f"P{position + 1:02}"
            if len(orders) > 1:
                own["setup_order"] = " then ".join(orders[own_order])
            lists.append(own.assign(group=groups[group]) if groups else own)
            advance(1)
        table = pd.concat(lists, ignore_index=True)
        table = table[[*_FIRST_COLUMNS, *table.columns.drop(_FIRST_COLUMNS)]]
        asked = {"participants": participants, "blocks": blocks, "trials": trials, "seed": seed}
        asked |= {"practice": practice, "n_shapes": len(spellings)}
        named = {"setups": setups, "order": order, "groups": groups, "axes": axes}
        _write(draft, table, {**asked, **named, "disparities": disparities})
    return table
