"""The agent ``neural``: the networks of Khazoum et al. 2025 behind the shared interface."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image

from vrbehavior.modeling.agent import Acts, distinct_views, for_every_row
from vrbehavior.modeling.neural.compact import evaluation, judging, stages, thinking
from vrbehavior.modeling.neural.compact.networks.model import Networks
from vrbehavior.modeling.neural.compact.stages.renderer_stage import novel_view_errors
from vrbehavior.modeling.neural.interface import NetworkAgent
from vrbehavior.modeling.neural.picture_list import PictureList
from vrbehavior.modeling.neural.scoring import scores_row
from vrbehavior.modeling.neural.thinking import Thinking
from vrbehavior.stimuli import trial_lists
from vrbehavior.stimuli.images import read_line_drawing

_NOVEL_VIEWS = 2048


class NeuralAgent(NetworkAgent[Networks]):
    """The model of Khazoum et al. 2025. It is given only the two pictures of each trial."""

    name = "neural"
    told_the_answer = False
    shipped_weights = "weights.safetensors"
    takes_any_style = False
    stages = stages.BY_ARCHITECTURE
    build = Networks

    def act(self, stimuli: pd.DataFrame, rng: np.random.Generator) -> Acts:
        """See ``Agent.act``. The networks are deterministic, so a repeated stimulus is run once."""
        views, which = distinct_views(stimuli)
        responses, actions = judging.run_trials(
            self.networks, len(views), lambda part: trial_lists.render_views(views[part])
        )
        # A flipped picture turns against movable_deg.
        actions["amplitude_deg"] *= np.where(views["flipped"], -1, 1)[actions["stimulus"]]
        return for_every_row((responses, actions), which)

    def read(self, path: Path) -> Image.Image:
        """Return the picture as dark lines on white, at the paper's size."""
        return Image.fromarray(read_line_drawing(path))

    def thinking(self, pictures: Sequence[Image.Image]) -> Thinking:
        """Show both views, and then the movable one as it is imagined at each look."""
        return thinking.account_of(self.networks, pictures)

    def judge(self, listed: PictureList) -> pd.DataFrame:
        """Refuse a file that it cannot read, and warn of pictures unlike the paper's."""
        return judging.judge_list(self.networks, listed)

    def evaluate(
        self, split: str, n_pairs: int | None, seed: int, robustness: bool
    ) -> tuple[pd.DataFrame, str]:
        """Score the paper's trials, and the views that it imagines after a turn."""
        trials = trial_lists.trials_to_score(split, n_pairs, seed)
        rows = [
            scores_row(name, split, seed, evaluation.responses(self.networks, trials, draw))
            for name, draw in evaluation.DRAWINGS.items()
            if robustness or name == "plain"
        ]
        errors = novel_view_errors(self.networks, split, _NOVEL_VIEWS, seed)
        rows[0] |= errors
        return pd.DataFrame(rows), (
            "The views that it imagines after a turn differ from the true ones by a mean squared "
            f"error of {errors['novel_view_error']:.4f}. Always drawing the average view would "
            f"give {errors['constant_image_error']:.4f}."
        )
