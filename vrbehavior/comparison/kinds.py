"""Which scores a user's model gets: those of trials, those by item, or both."""

import os
from pathlib import Path
from typing import cast

from vrbehavior.comparison.predictions import files_of
from vrbehavior.modeling.agent import Agent, name_of
from vrbehavior.modeling.registry import NAMES

_AGENTS_OF_PICTURES = {"general-aligner", "flat-aligner", "neural-general"}


def is_table_of_answers(model: object, *, may_have_actions: bool = True) -> bool:
    """Whether a model is a file of answers to items, and not one that predicts trials."""
    if not isinstance(model, str | os.PathLike) or model in NAMES:
        return False
    has_actions = may_have_actions and files_of(Path(model))["actions"].is_file()
    return Path(model).is_file() and not has_actions


def reads_pictures(model: object) -> bool:
    """Whether a model is one of our agents that take any lab's pictures, or its name."""
    if hasattr(model, "act"):
        model = name_of(cast("Agent", model))
    return isinstance(model, str) and model in _AGENTS_OF_PICTURES
