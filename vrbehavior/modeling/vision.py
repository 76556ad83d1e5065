"""What an agent makes of each pair of views, worked out once: studies repeat their stimuli."""

from collections.abc import Callable
from typing import Self

import numpy as np
import pandas as pd

from vrbehavior._utils.arrays import Floats, Integers
from vrbehavior._utils.progress import progress
from vrbehavior.modeling.agent import distinct_views

_PAIRS_AT_ONCE = 64


class Vision:
    """Remembers what ``look`` returns for rows of ``trial_lists.views_of``.

    That is an array (pair, quantity, step), over equal steps of the movable object's azimuth from
    its start. ``sources`` has the hashes of any weights.
    """

    def __init__(
        self, look: Callable[[pd.DataFrame], Floats], sources: dict[str, str] | None = None
    ) -> None:
        self._look, self.sources = look, sources or {}
        self._seen: dict[tuple[object, ...], Floats] = {}

    def __deepcopy__(self, memo: object) -> Self:
        return self  # it holds nothing of people, and its memory is what makes a refit quick

    def __call__(self, stimuli: pd.DataFrame) -> tuple[Floats, Integers]:
        """Return the array for the distinct stimuli, and each row's position among those."""
        views, which = distinct_views(stimuli)
        keys = list(views.itertuples(index=False, name=None))
        new = [row for row, key in enumerate(keys) if key not in self._seen]
        with progress("Looking at the pairs", len(new)) as advance:
            for start in range(0, len(new), _PAIRS_AT_ONCE):
                rows = new[start : start + _PAIRS_AT_ONCE]
                seen = self._look(views.take(rows))
                self._seen.update(zip((keys[row] for row in rows), seen, strict=True))
                advance(len(rows))
        return np.array([self._seen[key] for key in keys]), which


def against_flipped(seen: Floats, views: pd.DataFrame) -> Floats:
    """Reverse the steps of the flipped pictures, which turn against ``movable_deg``."""
    backwards = seen[..., -np.arange(seen.shape[-1])]
    return np.where(views["flipped"].to_numpy()[:, None, None], backwards, seen)
