"""Score the networks on the paper's trials, plainly drawn or changed as other labs' images are."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from vrbehavior.modeling import images, stimuli
from vrbehavior.modeling.neural.networks import Networks
from vrbehavior.modeling.neural.outcomes import Pairs, run_trials
from vrbehavior.modeling.rendering import LINE_WIDTH_PX

JPEG_QUALITY = 50
_ONE_PIXEL_SHIFTS = [(down, right) for down in (-1, 0, 1) for right in (-1, 0, 1) if down or right]


def _each_image(trials: pd.DataFrame, change: Callable[[np.ndarray], np.ndarray]) -> Pairs:
    targets, movables = (np.stack([*map(change, views)]) for views in stimuli.render_pairs(trials))
    return targets, movables


def _shifted(trials: pd.DataFrame) -> Pairs:
    rng = np.random.default_rng(trials.index[0])
    return _each_image(trials, lambda image: np.roll(image, rng.choice(_ONE_PIXEL_SHIFTS), (0, 1)))


DRAWINGS: dict[str, Callable[[pd.DataFrame], Pairs]] = {
    "plain": stimuli.render_pairs,
    "thin lines": lambda trials: stimuli.render_pairs(trials, line_width_px=LINE_WIDTH_PX * 2 / 3),
    "thick lines": lambda trials: stimuli.render_pairs(trials, line_width_px=LINE_WIDTH_PX * 4 / 3),
    "shifted": _shifted,
    "JPEG": lambda trials: _each_image(
        trials, lambda image: images.through_jpeg(image, JPEG_QUALITY)
    ),
}


def score(networks: Networks, trials: pd.DataFrame, drawing: str = "plain") -> dict[str, float]:
    """Accuracy, with failed trials as wrong, and the mean actions of the correct match trials."""
    responses, _ = run_trials(networks, len(trials), lambda part: DRAWINGS[drawing](trials[part]))
    is_match = trials["is_match"].to_numpy(bool)
    correct = (responses["response_match"] == is_match).to_numpy(bool, na_value=False)
    n_actions = responses["n_actions"].where(correct & is_match)
    by_disparity = n_actions.groupby(trials["disparity_deg"].to_numpy()).mean()
    return {
        "accuracy": float(correct.mean()),
        "accuracy_match": float(correct[is_match].mean()),
        "accuracy_mirror": float(correct[~is_match].mean()),
        "failed": float(responses["response_match"].isna().mean()),
        **{f"actions_{angle:g}_deg": float(mean) for angle, mean in by_disparity.items()},
    }
