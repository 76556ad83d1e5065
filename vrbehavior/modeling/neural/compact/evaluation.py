"""Score the networks on the paper's trials, plainly drawn or changed as other labs' images are."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from vrbehavior.modeling.neural.compact.outcomes import PairModel, Pairs, run_trials
from vrbehavior.stimuli import images, trial_lists
from vrbehavior.stimuli.rendering import LINE_WIDTH_PX

Drawing = Callable[[pd.DataFrame], Pairs]

JPEG_QUALITY = 50
_ONE_PIXEL_SHIFTS = [(down, right) for down in (-1, 0, 1) for right in (-1, 0, 1) if down or right]


def _each_image(trials: pd.DataFrame, change: Callable[[np.ndarray], np.ndarray]) -> Pairs:
    targets, movables = (
        np.stack([*map(change, views)]) for views in trial_lists.render_pairs(trials)
    )
    return targets, movables


def _shifted(trials: pd.DataFrame) -> Pairs:
    rng = np.random.default_rng(trials.index[0])
    return _each_image(trials, lambda image: np.roll(image, rng.choice(_ONE_PIXEL_SHIFTS), (0, 1)))


DRAWINGS: dict[str, Drawing] = {
    "plain": trial_lists.render_pairs,
    "thin lines": lambda trials: trial_lists.render_pairs(
        trials, line_width_px=LINE_WIDTH_PX * 2 / 3
    ),
    "thick lines": lambda trials: trial_lists.render_pairs(
        trials, line_width_px=LINE_WIDTH_PX * 4 / 3
    ),
    "shifted": _shifted,
    "JPEG": lambda trials: _each_image(
        trials, lambda image: images.through_jpeg(image, JPEG_QUALITY)
    ),
}


def responses_to(networks: PairModel, trials: pd.DataFrame, draw: Drawing) -> pd.DataFrame:
    """The trials with ``response_match``, ``n_actions`` and ``correct``: a failed one is wrong."""
    responses, _ = run_trials(networks, len(trials), lambda part: draw(trials[part]))
    done = trials.reset_index(drop=True).join(responses)
    return done.assign(
        correct=(done["response_match"] == done["is_match"]).to_numpy(bool, na_value=False)
    )


def summarised(done: pd.DataFrame) -> dict[str, float]:
    """Accuracy, with failed trials as wrong, and the mean actions of the correct match trials."""
    correct, is_match = done["correct"], done["is_match"].astype(bool)
    by_disparity = done["n_actions"].where(correct & is_match).groupby(done["disparity_deg"]).mean()
    return {
        "accuracy": float(correct.mean()),
        "accuracy_match": float(correct[is_match].mean()),
        "accuracy_mirror": float(correct[~is_match].mean()),
        "failed": float(done["response_match"].isna().mean()),
        **{f"actions_{angle:g}_deg": float(mean) for angle, mean in by_disparity.items()},
    }


def score(networks: PairModel, trials: pd.DataFrame, drawing: str = "plain") -> dict[str, float]:
    """The summary of some trials, in one of ``DRAWINGS``."""
    return summarised(responses_to(networks, trials, DRAWINGS[drawing]))
