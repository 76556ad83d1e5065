"""The agent ``neural``: the networks of Khazoum et al. 2025 behind the shared interface."""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import torch
from numpy.typing import NDArray
from PIL import Image

from vrbehavior._utils.progress import progress
from vrbehavior.errors import InputError, refuse
from vrbehavior.modeling.agent import Acts, distinct_views, for_every_row
from vrbehavior.modeling.figures import Source, sources_of
from vrbehavior.modeling.neural.compact import evaluation, stages
from vrbehavior.modeling.neural.compact.networks.decision import CHOICES, MIRROR, SAME
from vrbehavior.modeling.neural.compact.networks.model import Networks
from vrbehavior.modeling.neural.compact.networks.symbolic import to_descriptions
from vrbehavior.modeling.neural.compact.stages.renderer_stage import novel_view_errors
from vrbehavior.modeling.neural.interface import NetworkAgent
from vrbehavior.modeling.neural.scoring import MAX_ROTATIONS, scores_row
from vrbehavior.modeling.neural.thinking import LETTERS_IN_WORDS, Panel, Thinking
from vrbehavior.stimuli import camera, paper_style, trial_lists
from vrbehavior.stimuli.images import read_line_drawing

_NOVEL_VIEWS = 2048
_REMEMBERED = 4096  # pictures, which take 16 kB each
_SHARED_FILE = "the agent neural needs each figure in a file of its own"
_ELSE = "the agent neural-general takes other pictures"
_CAPTION = f"The agent neural. {LETTERS_IN_WORDS} Bars show its probability for each choice."


def _in_its_style(source: Source) -> NDArray[np.uint8] | str:
    """Return a picture as the networks take it, or the reason why they would only be guessing."""
    assert isinstance(source, tuple)
    path = Path(source[0])
    try:
        if source[1] > 1:
            return f"{path.name}: {_SHARED_FILE} ({_ELSE})"
        image = read_line_drawing(path)
    except InputError as error:
        return f"{path.name}: {error.problems[0].what} ({_ELSE})"
    if paper_style.is_shaded(image):
        return f"{path.name}: the figure is shaded or coloured, and not drawn in lines ({_ELSE})"
    if not paper_style.is_a_view(image):
        return (
            f"{path.name}: the figure is not one of the objects of Khazoum et al. 2025, upright "
            f"and seen through their camera ({_ELSE})"
        )
    return image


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
        responses, actions = evaluation.run_trials(
            self.networks, len(views), lambda part: trial_lists.render_views(views[part])
        )
        # A flipped picture turns against movable_deg.
        actions["amplitude_deg"] *= np.where(views["flipped"], -1, 1)[actions["stimulus"]]
        return for_every_row((responses, actions), which)

    def read(self, path: Path) -> Image.Image:
        """Return the picture as dark lines on white, at the paper's size. Refuse other styles."""
        if isinstance(image := _in_its_style((str(path), 1, 0)), str):
            raise refuse(image, "Choose that agent, or give a picture in the paper's style")
        return Image.fromarray(image)

    @torch.no_grad()
    def thinking(self, pictures: Sequence[Image.Image]) -> Thinking:
        """Show both views, and then the movable one as it is imagined at each look."""
        if len(pictures) != 2:
            raise refuse(_SHARED_FILE, "Choose the agent neural-general")
        target, movable = (np.asarray(picture)[None] for picture in pictures)
        looks, latent = self.networks.think(target, movable), self.networks.see(movable)
        (reading,) = to_descriptions(looks[0].target_logits)
        panels = [
            Panel(pictures[0].crop(camera.MIDDLE_BOX_PX), "Target view", f"reads {reading}"),
            Panel(pictures[1].crop(camera.MIDDLE_BOX_PX), "Movable view"),
        ]
        for number, look in enumerate(looks):
            ink = self.networks.renderer.imagine(latent, look.turned_deg).sigmoid()[0, 0]
            imagined = Image.fromarray((255 * (1 - ink)).byte().numpy())
            pose = f"turned {float(look.turned_deg):+g}°" if number else "as seen"
            (reading,) = to_descriptions(look.movable_logits)
            chances = dict(zip(CHOICES, look.choice_logits[0].softmax(0).tolist(), strict=True))
            panels.append(Panel(imagined, f"Imagined, {pose}", f"reads {reading}", (), chances))
        last = int(looks[-1].choice_logits.argmax())
        if last > MIRROR:
            return Thinking([panels], _CAPTION, f"No answer after {MAX_ROTATIONS} rotations.")
        return Thinking([panels], _CAPTION, f'It answers "{CHOICES[last]}".')

    def judge(self, pairs: pd.DataFrame) -> pd.DataFrame:
        """See ``NetworkAgent.judge``. It answers only where both pictures are in its style."""
        read, rows = lru_cache(_REMEMBERED)(_in_its_style), []
        with progress("Judging pairs", len(pairs)) as advance:
            for sources in sources_of(pairs):
                if isinstance(seen := read(sources[0]), str) or isinstance(
                    seen := read(sources[1]), str
                ):
                    rows.append({"familiar": False, "reason": seen})
                else:
                    rows.append(self._answer(*(np.asarray(read(x))[None] for x in sources)))
                advance(1)
        return pd.DataFrame(rows, columns=["p_match", "n_actions", "familiar", "reason"])

    def _answer(self, target: NDArray[np.uint8], movable: NDArray[np.uint8]) -> dict[str, Any]:
        *turns, last = self.networks.think(target, movable)
        answer = {"n_actions": len(turns), "familiar": True}
        if last.choice_logits.argmax() > MIRROR:
            return answer | {"reason": f"it was still undecided after {MAX_ROTATIONS} rotations"}
        lead = last.choice_logits[0, SAME] - last.choice_logits[0, MIRROR]
        return answer | {"p_match": float(lead.sigmoid())}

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
