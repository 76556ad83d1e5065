"""Score the general agent from pixels, on pictures that our renderer draws."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
from PIL import Image

from vrbehavior._utils.progress import progress
from vrbehavior.modeling.neural.general.judging import answers_table, judge_pictures
from vrbehavior.modeling.neural.general.networks.model import GeneralNetworks
from vrbehavior.modeling.neural.scoring import marked
from vrbehavior.stimuli import pairs, trial_lists
from vrbehavior.stimuli.styles import STYLES

LEFT_OUT_STYLE = "spotted"
TESTS = {
    "any axis": [name for name in (pairs.PAPER_STYLE, *STYLES) if name != LEFT_OUT_STYLE],
    "any axis, new style": [LEFT_OUT_STYLE],
    "the paper's trials": [pairs.PAPER_STYLE],
}

_SIDE_PX = 160
_CALIBRATION_BINS = 10


def trials_of(test: str, split: str, n_pairs: int | None, seed: int) -> pd.DataFrame:
    """The trials of one of ``TESTS``: by default, all the paper's, and 1,856 of the others."""
    by_default = 1856 if test.startswith("any axis") else None
    return trial_lists.trials_to_score(split, n_pairs or by_default, seed)


def pictures_of(test: str, trials: pd.DataFrame, seed: int) -> Iterator[Sequence[Image.Image]]:
    """Each trial's two pictures. The test's styles are used in turn."""
    if not test.startswith("any axis"):
        for row in range(len(trials)):
            yield [Image.fromarray(x[0]) for x in trial_lists.render_pairs(trials[row : row + 1])]
        return
    for row, shown in enumerate(pairs.scenes(trials, "any", seed)):
        style = TESTS[test][row % len(TESTS[test])]
        yield [pairs.picture(scene, style, _SIDE_PX) for scene in shown]


def responses(
    networks: GeneralNetworks, test: str, trials: pd.DataFrame, seed: int
) -> pd.DataFrame:
    """The trials with the agent's answers, and ``correct``: an unanswered one is wrong."""
    judgements = []
    with progress(f"Judging {test}", len(trials)) as advance:
        for shown in pictures_of(test, trials, seed):
            judgements.append(judge_pictures(networks, shown))
            advance(1)
    return marked(trials.reset_index(drop=True).join(answers_table(judgements)))


def calibration_error(done: pd.DataFrame) -> float:
    """The expected calibration error of ``p_match``, over ten equal bins (Naeini et al. 2015).

    It is ``sum_b (n_b / n) |mean(p_match) - mean(is_match)|``. An unanswered trial counts as a
    certain and wrong answer.
    """
    truth = done["is_match"].to_numpy(float)
    p_match = np.where(done["p_match"].isna(), 1 - truth, done["p_match"])
    bins = np.minimum(p_match * _CALIBRATION_BINS, _CALIBRATION_BINS - 1).astype(int)
    return float(np.abs(np.bincount(bins, p_match - truth)).sum() / len(done))
