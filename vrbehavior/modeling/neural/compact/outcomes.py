"""What the networks did on many trials, as tables."""

from collections.abc import Callable
from typing import Protocol

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from vrbehavior._utils.progress import progress
from vrbehavior.modeling.neural.compact.networks.decision import MIRROR, SAME, TURN_DEG
from vrbehavior.modeling.neural.compact.networks.model import BATCH_SIZE, MAX_ROTATIONS, Look

Pairs = tuple[NDArray[np.uint8], NDArray[np.uint8]]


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
                choices[start + look.trial.numpy(), step] = look.choice_logits.argmax(
                    dim=-1
                ).numpy()
            advance(part.stop - part.start)
    steps = (choices >= 0).sum(axis=1)
    last = choices[np.arange(n_trials), steps - 1]
    responses = pd.DataFrame(
        {
            "response_match": pd.Series(last == SAME, dtype="boolean").mask(last > MIRROR),
            "n_actions": steps - 1,
            "steps": steps,
        }
    )
    # A rotation chosen at the last look is never made: the trial has failed.
    stimulus, rotation = np.nonzero(choices[:, :-1] > MIRROR)
    amplitude_deg = TURN_DEG.double().numpy()[choices[stimulus, rotation]]
    return responses, pd.DataFrame({"stimulus": stimulus, "amplitude_deg": amplitude_deg})
