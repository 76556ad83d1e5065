"""What every neural agent offers, so that no caller needs to know which one it holds."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, ClassVar, Generic

import numpy as np
import pandas as pd
import torch
from PIL import Image

from vrbehavior._utils.files import PathLike, sha256_of, shipped
from vrbehavior.data.schema import TEXT
from vrbehavior.errors import refuse
from vrbehavior.modeling import expectation
from vrbehavior.modeling.agent import column
from vrbehavior.modeling.choosing import Pairs
from vrbehavior.modeling.neural import weight_files
from vrbehavior.modeling.neural.layers import Module
from vrbehavior.modeling.neural.thinking import Thinking
from vrbehavior.modeling.neural.training.stage import Stages
from vrbehavior.modeling.pictures import file_columns, has_pictures


def _naming_alternatives(reasons: "pd.Series[Any]", pairs: Pairs) -> "pd.Series[Any]":
    """Add the alternative's number to a reason that does not hold for all of a trial's pairs."""
    numbers = pd.Series(np.nonzero(pairs.is_offered)[1] + 1).astype(TEXT)
    is_shared = reasons.fillna("").groupby(pairs.trial).transform("nunique") == 1
    return reasons.where(is_shared, "with alternative " + numbers + ", " + reasons)


class NetworkAgent(ABC, Generic[Module]):
    """Trained networks that answer from pictures. Each is also an ``Agent``, with ``act``.

    ``weights`` is a weights file or the folder of a training run. None means the shipped weights.
    ``axis`` is the one that a test in picture files turns its figures about.
    """

    name: ClassVar[str]
    shipped_weights: ClassVar[str]
    takes_any_style: ClassVar[bool]
    stages: ClassVar[Mapping[str, Stages]]  # by the architecture of a recipe
    also_reports: ClassVar[Mapping[str, Any]] = {"n_actions": "Int64", "familiar": bool}
    build: Callable[[Any], Module]  # makes untrained networks from a recipe

    def __init__(self, weights: PathLike | None = None, axis: str = "any") -> None:
        self.axis = axis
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
    def judge(self, pairs: pd.DataFrame) -> pd.DataFrame:
        """Return ``p_match``, ``n_actions``, ``familiar`` and ``reason`` for pairs of pictures."""

    def expected(self, stimuli: pd.DataFrame) -> pd.DataFrame:
        """See ``expectation.expected``. For pictures, ``p_match`` is how sure it is of "same"."""
        if not has_pictures(stimuli).all():
            return expectation.by_running(self, stimuli, 0)  # type: ignore[arg-type]
        pairs = Pairs.of(stimuli)
        shown = pairs.stimuli.filter(
            [*file_columns(pairs.stimuli), "n_alternatives", "alternative"]
        )
        which = shown.groupby(list(shown), sort=False, dropna=False).ngroup().to_numpy()
        said = self.judge(shown.drop_duplicates()).take(which).reset_index(drop=True)
        same, no_time = column(said, "p_match"), np.full(len(stimuli), np.nan)
        table = expectation.table_of(pairs, same, pairs.chance_of_being_right(same), no_time)
        said["reason"] = _naming_alternatives(said["reason"].astype(TEXT), pairs)
        by_trial = said.groupby(pairs.trial)
        return table.assign(
            n_actions=by_trial["n_actions"].first().mask(pairs.is_choice),
            familiar=by_trial["familiar"].all(),
            reason=by_trial["reason"].first(),
        )

    @abstractmethod
    def evaluate(
        self, split: str, n_pairs: int | None, seed: int, robustness: bool
    ) -> tuple[pd.DataFrame, str]:
        """Return a ``scoring.scores_row`` for each test, and its other scores in words."""
