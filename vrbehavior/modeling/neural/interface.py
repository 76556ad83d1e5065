"""What every neural agent offers, so that no caller needs to know which one it holds."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, ClassVar, Generic

import pandas as pd
import torch
from PIL import Image

from vrbehavior._utils.files import PathLike, sha256_of, shipped
from vrbehavior.errors import refuse
from vrbehavior.modeling.neural import weight_files
from vrbehavior.modeling.neural.layers import Module
from vrbehavior.modeling.neural.picture_list import PictureList
from vrbehavior.modeling.neural.thinking import Thinking
from vrbehavior.modeling.neural.training.stage import Stages


class NetworkAgent(ABC, Generic[Module]):
    """Trained networks that answer from pictures. Each is also an ``Agent``, with ``act``.

    ``weights`` is a weights file or the folder of a training run. None means the shipped weights.
    """

    name: ClassVar[str]
    shipped_weights: ClassVar[str]
    takes_any_style: ClassVar[bool]
    stages: ClassVar[Mapping[str, Stages]]  # by the architecture of a recipe
    build: Callable[[Any], Module]  # makes untrained networks from a recipe

    def __init__(self, weights: PathLike | None = None) -> None:
        given = shipped("modeling") / self.shipped_weights if weights is None else weights
        self.weights_file = path = weight_files.weights_path(given)
        recipe, tensors = weight_files.read_weights(path)
        if (owner := recipe.agent) != self.name:
            what = f"these weights belong to the agent {owner}, so {self.name} cannot use them"
            raise refuse(what, f"Choose the agent {owner}, or give other weights", file=path)
        with torch.device("meta"):  # compare sizes before any memory is taken
            outline = self.build(recipe)
        weight_files.check_tensors(outline, tensors, path)
        self.networks = self.build(recipe)
        self.networks.load_state_dict(tensors)
        self.sources = {"the shipped weights" if weights is None else str(path): sha256_of(path)}

    @abstractmethod
    def read(self, path: Path) -> Image.Image:
        """Return a picture file in the form that ``thinking`` takes."""

    @abstractmethod
    def thinking(self, pictures: Sequence[Image.Image]) -> Thinking:
        """Return what it makes of one picture with both figures, or of a picture of each."""

    @abstractmethod
    def judge(self, listed: PictureList) -> pd.DataFrame:
        """Return a row for each pair, with at least ``response_match`` and ``n_actions``."""

    @abstractmethod
    def evaluate(
        self, split: str, n_pairs: int | None, seed: int, robustness: bool
    ) -> tuple[pd.DataFrame, str]:
        """Return a ``scoring.scores_row`` for each test, and its other scores in words."""
