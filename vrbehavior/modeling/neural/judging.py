"""Run an agent on the pictures that a user lists."""

import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import torch
from numpy.typing import NDArray
from scipy import ndimage

from vrbehavior._utils.arrays import Flags
from vrbehavior._utils.files import PathLike
from vrbehavior._utils.progress import progress
from vrbehavior.errors import DataWarning, InputError, counted, refuse
from vrbehavior.modeling.neural.compact.networks.model import Networks
from vrbehavior.modeling.neural.compact.outcomes import Pairs, run_trials
from vrbehavior.modeling.neural.general.judgement import Judgement, answers_table, judge_files
from vrbehavior.modeling.neural.picture_list import PictureList
from vrbehavior.modeling.neural.weight_files import chosen_agent, load_general, load_networks
from vrbehavior.stimuli.images import read_image

# Views of the validation objects in the paper's style keep within both.
_LEAST_EXPLAINED, _MOST_SOLID = 0.68, 0.3


def agent_for(listed: PictureList, agent: str | None, weights: PathLike | None) -> str:
    """The agent to use. Only the general one can part two figures in one picture."""
    has_two_files = len(listed.roles) == 2
    chosen = chosen_agent(agent, weights, "compact" if has_two_files else "general")
    if chosen == "compact" and not has_two_files:
        what = "the compact agent needs two files for each pair, in columns target and movable"
        raise refuse(what, "Use --agent general", file=listed.source)
    return chosen


@torch.no_grad()
def is_foreign(networks: Networks, images: NDArray[np.uint8]) -> Flags:
    """Which images are unlike the paper's: the agent cannot redraw them, or they are shaded."""
    ink = networks.renderer.ink(images)
    redrawn = networks.renderer.imagine(networks.see(images), torch.zeros(len(images))).sigmoid()
    ours, theirs = (x.flatten(1) - x.flatten(1).mean(dim=1, keepdim=True) for x in (redrawn, ink))
    explained = torch.cosine_similarity(ours, theirs).square().numpy()
    inked = images < 235
    solid = ndimage.minimum_filter(inked, (1, 5, 5)).sum(axis=(1, 2)) / inked.sum(axis=(1, 2))
    return np.asarray((explained < _LEAST_EXPLAINED) | (solid > _MOST_SOLID))


def judged_by_compact(listed: PictureList, weights: PathLike | None) -> pd.DataFrame:
    """The rows with the agent's answer and its number of rotations."""
    networks, foreign_rows = load_networks(weights), list[int]()

    def image(path: Path, row: int, role: str) -> NDArray[np.uint8]:
        try:
            return read_image(path)
        except InputError as error:
            (fault,) = error.problems
            what = f"{fault.file}: {fault.what}"
            raise refuse(what, fault.remedy, file=listed.source, row=row, column=role) from None

    def pairs(part: slice) -> Pairs:
        rows = listed.rows[part]
        targets, movables = (
            np.stack([image(path, row, role) for path, row in zip(paths, rows, strict=True)])
            for role, paths in zip(listed.roles, zip(*listed.paths[part], strict=True), strict=True)
        )
        foreign = is_foreign(networks, targets) | is_foreign(networks, movables)
        foreign_rows.extend(np.compress(foreign, rows))
        return targets, movables

    responses, _ = run_trials(networks, len(listed.paths), pairs)
    if foreign_rows:
        warnings.warn(
            f"{listed.source}: the pictures of {counted(len(foreign_rows), 'row')}, from row "
            f"{foreign_rows[0]} on, are not in the compact agent's style, so its answers there may "
            "mean nothing. Use --agent general.",
            DataWarning,
            stacklevel=2,
        )
    return listed.beside(responses[["response_match", "n_actions"]])


def judged_by_general(
    listed: PictureList,
    weights: PathLike | None,
    each: Callable[[int, Judgement], None] | None = None,
) -> pd.DataFrame:
    """The rows with the agent's answers. ``each`` is called with every row's judgement."""
    networks, answers = load_general(weights), dict[tuple[Path, ...], dict[str, Any]]()
    with progress("Judging pairs", len(listed.paths)) as advance:
        for position, paths in enumerate(listed.paths):
            if each or paths not in answers:  # a table of trials names each picture many times
                judgement = judge_files(networks, paths)
                answers[paths] = judgement.answer()
                if each:
                    each(position, judgement)
            advance(1)
    table = answers_table(answers[paths] for paths in listed.paths)
    if (unanswered := table["reason"].dropna()).size:
        warnings.warn(
            f"{counted(len(unanswered), 'pair')} got no answer, and the column reason says why. "
            f"The first is {listed.paths[unanswered.index[0]][0]} ({unanswered.iloc[0]}).",
            DataWarning,
            stacklevel=2,
        )
    return listed.beside(table)
