"""From pairs of pictures to tables of answers and actions."""

import warnings
from collections.abc import Callable
from typing import Protocol

import numpy as np
import pandas as pd
import torch
from numpy.typing import NDArray
from scipy import ndimage

from vrbehavior._utils.arrays import Flags
from vrbehavior._utils.progress import progress
from vrbehavior.errors import DataWarning, InputError, counted, refuse
from vrbehavior.modeling.neural.compact.networks.decision import MIRROR, SAME, TURN_DEG
from vrbehavior.modeling.neural.compact.networks.model import BATCH_SIZE, Look, Networks
from vrbehavior.modeling.neural.picture_list import PictureList
from vrbehavior.modeling.neural.scoring import MAX_ROTATIONS
from vrbehavior.stimuli.images import read_line_drawing

Pairs = tuple[NDArray[np.uint8], NDArray[np.uint8]]

# Views of the validation objects in the paper's style keep within both limits.
_LEAST_EXPLAINED, _MOST_SOLID = 0.68, 0.3


class PairModel(Protocol):
    """The networks, or an ablation of them."""

    def think(self, targets: NDArray[np.uint8], movables: NDArray[np.uint8]) -> list[Look]:
        """Compare pairs of images."""


def run_trials(
    networks: PairModel, n_trials: int, pairs_of: Callable[[slice], Pairs]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Responses, a row a trial, and actions, which name their trial's position in ``stimulus``.

    Images are asked for a batch at a time, so memory does not grow with the number of trials.
    """
    choices = np.full((n_trials, MAX_ROTATIONS + 1), -1)
    with progress("Judging pairs", n_trials) as advance:
        for start in range(0, n_trials, BATCH_SIZE):
            part = slice(start, min(start + BATCH_SIZE, n_trials))
            for step, look in enumerate(networks.think(*pairs_of(part))):
                choice = look.choice_logits.argmax(dim=-1)
                choices[start + look.trial.numpy(), step] = choice.numpy()
            advance(part.stop - part.start)
    steps = (choices >= 0).sum(axis=1)
    last = choices[np.arange(n_trials), steps - 1]
    says_match = pd.Series(last == SAME, dtype="boolean").mask(last > MIRROR)
    responses = pd.DataFrame({"response_match": says_match, "n_actions": steps - 1, "steps": steps})
    # A rotation chosen at the last look is never made: the trial has failed.
    stimulus, rotation = np.nonzero(choices[:, :-1] > MIRROR)
    amplitude_deg = TURN_DEG.double().numpy()[choices[stimulus, rotation]]
    return responses, pd.DataFrame({"stimulus": stimulus, "amplitude_deg": amplitude_deg})


def require_two_pictures(n_pictures: int, file: object = None) -> None:
    """Refuse a picture that holds both figures, since these networks cannot separate them."""
    if n_pictures != 2:
        what = "the agent neural cannot judge a picture that holds both figures"
        remedy = "Choose the agent neural-general, or list two files in columns target and movable"
        raise refuse(what, remedy, file=file)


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


def _read_column(listed: PictureList, role: int, part: slice) -> NDArray[np.uint8]:
    images = []
    for row, paths in zip(listed.rows[part], listed.paths[part], strict=True):
        try:
            images.append(read_line_drawing(paths[role]))
        except InputError as error:
            (fault,), column = error.problems, listed.roles[role]
            what = f"{fault.file}: {fault.what}"
            raise refuse(what, fault.remedy, file=listed.source, row=row, column=column) from None
    return np.stack(images)


def judge_list(networks: Networks, listed: PictureList) -> pd.DataFrame:
    """The answer and the number of rotations for each row."""
    require_two_pictures(len(listed.roles), listed.source)
    foreign_rows: list[int] = []

    def pairs(part: slice) -> Pairs:
        targets, movables = (_read_column(listed, role, part) for role in range(2))
        foreign = is_foreign(networks, targets) | is_foreign(networks, movables)
        foreign_rows.extend(np.compress(foreign, listed.rows[part]))
        return targets, movables

    responses, _ = run_trials(networks, len(listed.paths), pairs)
    if foreign_rows:
        message = (
            f"{listed.source}: in {counted(len(foreign_rows), 'row')} (the first is row "
            f"{foreign_rows[0]}), the pictures are unlike the line drawings that the agent neural "
            "was trained on, so its answers there may mean nothing. Use --agent neural-general."
        )
        warnings.warn(message, DataWarning, stacklevel=2)
    return responses[["response_match", "n_actions"]]
