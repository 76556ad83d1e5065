"""Run the networks on many trials, which are drawn as in the paper or with a small change."""

from collections.abc import Callable
from functools import partial
from typing import Protocol

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from vrbehavior._utils.progress import progress
from vrbehavior.modeling.neural.compact.networks.decision import MIRROR, SAME, TURN_DEG
from vrbehavior.modeling.neural.compact.networks.model import BATCH_SIZE, Look
from vrbehavior.modeling.neural.scoring import MAX_ROTATIONS, marked
from vrbehavior.stimuli import images, trial_lists
from vrbehavior.stimuli.rendering import LINE_WIDTH_PX
from vrbehavior.stimuli.trial_lists import Pairs

Drawing = Callable[[pd.DataFrame], Pairs]

JPEG_QUALITY = 50
_ONE_PIXEL_SHIFTS = [(down, right) for down in (-1, 0, 1) for right in (-1, 0, 1) if down or right]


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


def _each_image(trials: pd.DataFrame, change: Callable[[np.ndarray], np.ndarray]) -> Pairs:
    targets, movables = trial_lists.render_pairs(trials)
    return np.stack([*map(change, targets)]), np.stack([*map(change, movables)])


def _shifted(trials: pd.DataFrame) -> Pairs:
    rng = np.random.default_rng(trials.index[0])
    return _each_image(trials, lambda image: np.roll(image, rng.choice(_ONE_PIXEL_SHIFTS), (0, 1)))


DRAWINGS: dict[str, Drawing] = {
    "plain": trial_lists.render_pairs,
    "thin lines": partial(trial_lists.render_pairs, line_width_px=LINE_WIDTH_PX * 2 / 3),
    "thick lines": partial(trial_lists.render_pairs, line_width_px=LINE_WIDTH_PX * 4 / 3),
    "shifted": _shifted,
    "JPEG": partial(_each_image, change=partial(images.through_jpeg, quality=JPEG_QUALITY)),
}


def responses(
    networks: PairModel, trials: pd.DataFrame, draw: Drawing = DRAWINGS["plain"]
) -> pd.DataFrame:
    """The trials with ``response_match``, ``n_actions`` and ``correct``."""
    answers, _ = run_trials(networks, len(trials), lambda part: draw(trials[part]))
    return marked(trials.reset_index(drop=True).join(answers))
