"""The agent ``neural``: the networks of Khazoum et al. 2025 behind the shared interface."""

import warnings
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from numpy.typing import NDArray
from PIL import Image
from scipy import ndimage

from vrbehavior._utils.arrays import Flags
from vrbehavior.errors import DataWarning, InputError, counted, refuse
from vrbehavior.modeling.agent import Acts, distinct_views, for_every_row
from vrbehavior.modeling.neural.compact import evaluation, stages
from vrbehavior.modeling.neural.compact.networks.decision import CHOICES, MIRROR
from vrbehavior.modeling.neural.compact.networks.model import Networks
from vrbehavior.modeling.neural.compact.networks.symbolic import to_descriptions
from vrbehavior.modeling.neural.compact.stages.renderer_stage import novel_view_errors
from vrbehavior.modeling.neural.interface import NetworkAgent
from vrbehavior.modeling.neural.picture_list import PictureList
from vrbehavior.modeling.neural.scoring import MAX_ROTATIONS, scores_row
from vrbehavior.modeling.neural.thinking import LETTERS_IN_WORDS, Panel, Thinking
from vrbehavior.stimuli import camera, trial_lists
from vrbehavior.stimuli.images import read_line_drawing

_NOVEL_VIEWS = 2048
# Views of the validation objects in the paper's style keep within both limits.
_LEAST_EXPLAINED, _MOST_SOLID = 0.68, 0.3
_CAPTION = f"The agent neural. {LETTERS_IN_WORDS} Bars show its probability for each choice."


def _require_two_pictures(n_pictures: int, file: object = None) -> None:
    """Refuse a picture that holds both figures, since these networks cannot separate them."""
    if n_pictures != 2:
        what = "the agent neural cannot judge a picture that holds both figures"
        remedy = (
            "Choose the agent neural-general, which can. To keep this agent, save each figure as "
            "its own picture, and list them in columns target and movable"
        )
        raise refuse(what, remedy, file=file)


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
        """Return the picture as dark lines on white, at the paper's size."""
        return Image.fromarray(read_line_drawing(path))

    @torch.no_grad()
    def thinking(self, pictures: Sequence[Image.Image]) -> Thinking:
        """Show both views, and then the movable one as it is imagined at each look."""
        _require_two_pictures(len(pictures))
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

    @torch.no_grad()
    def _is_foreign(self, images: NDArray[np.uint8]) -> Flags:
        """Which images are unlike the paper's: it cannot redraw them, or they are shaded."""
        renderer, latent = self.networks.renderer, self.networks.see(images)
        redrawn = renderer.imagine(latent, torch.zeros(len(images))).sigmoid().flatten(1)
        ink = renderer.ink(images).flatten(1)
        ours, theirs = (x - x.mean(dim=1, keepdim=True) for x in (redrawn, ink))
        explained = torch.cosine_similarity(ours, theirs).square().numpy()
        inked = images < 235
        solid = ndimage.minimum_filter(inked, (1, 5, 5)).sum(axis=(1, 2)) / inked.sum(axis=(1, 2))
        return np.asarray((explained < _LEAST_EXPLAINED) | (solid > _MOST_SOLID))

    def judge(self, listed: PictureList) -> pd.DataFrame:
        """Refuse a file that it cannot read, and warn of pictures unlike the paper's."""
        _require_two_pictures(len(listed.roles), listed.source)
        foreign_rows: list[int] = []

        def pairs(part: slice) -> trial_lists.Pairs:
            targets, movables = (_read_column(listed, role, part) for role in range(2))
            foreign = self._is_foreign(targets) | self._is_foreign(movables)
            foreign_rows.extend(np.compress(foreign, listed.rows[part]))
            return targets, movables

        responses, _ = evaluation.run_trials(self.networks, len(listed.paths), pairs)
        if foreign_rows:
            message = (
                f"{listed.source}: in {counted(len(foreign_rows), 'row')} (the first is row "
                f"{foreign_rows[0]}), the pictures are unlike the line drawings that the agent "
                "neural was trained on, so its answers there may mean nothing. Use --agent "
                "neural-general."
            )
            warnings.warn(message, DataWarning, stacklevel=2)
        return responses[["response_match", "n_actions"]]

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
