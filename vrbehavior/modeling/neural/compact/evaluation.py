"""Score the networks on trials that are drawn as in the paper, or with a small change."""

from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd

from vrbehavior.modeling.neural.compact.judging import PairModel, Pairs, run_trials
from vrbehavior.modeling.neural.scoring import marked, summarised
from vrbehavior.stimuli import images, trial_lists
from vrbehavior.stimuli.rendering import LINE_WIDTH_PX

Drawing = Callable[[pd.DataFrame], Pairs]

JPEG_QUALITY = 50
_ONE_PIXEL_SHIFTS = [(down, right) for down in (-1, 0, 1) for right in (-1, 0, 1) if down or right]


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


def responses(networks: PairModel, trials: pd.DataFrame, draw: Drawing) -> pd.DataFrame:
    """The trials with ``response_match``, ``n_actions`` and ``correct``."""
    answers, _ = run_trials(networks, len(trials), lambda part: draw(trials[part]))
    return marked(trials.reset_index(drop=True).join(answers))


def score(networks: PairModel, trials: pd.DataFrame, drawing: str = "plain") -> dict[str, float]:
    """The summary of some trials, in one of ``DRAWINGS``."""
    return summarised(responses(networks, trials, DRAWINGS[drawing]))
