"""Work out what an agent sees of each stimulus only once, since studies and fits repeat them."""

from collections.abc import Callable
from typing import Self

import numpy as np
import pandas as pd

from vrbehavior._utils.arrays import Floats, Integers
from vrbehavior._utils.progress import progress
from vrbehavior.errors import refuse
from vrbehavior.modeling.running import rows_taken_from

Perception = Callable[[pd.DataFrame], Floats]

_PAIRS_AT_ONCE = 64


class CachedPerception:
    """Calls a slow function once for each different stimulus, and remembers its results.

    A fit runs an agent on the same stimuli hundreds of times, so put anything slow that does not
    depend on the fitted parameters in such a function. Fitted copies of an agent share one memory.
    Calling the object with ``stimuli`` returns two arrays: the results for the different stimuli,
    and each trial's position among those.

    Parameters
    ----------
    perceive : callable
        Takes up to 64 rows of ``stimuli``, without ``person`` and ``has_stick``, and returns an
        array with an entry for each. It must give the same result for the same stimulus.
    told_the_answer : bool, optional
        Whether ``perceive`` is told if the objects match. An aligner reports this as its own.
    sources : dict, optional
        The files that it was loaded from, such as weights, with their SHA-256 hashes.

    Examples
    --------
    >>> import vrbehavior as vb
    >>> def ink(stimuli):
    ...     targets, _ = vb.modeling.render_pairs(stimuli)
    ...     return (targets < 128).mean(axis=(1, 2))
    >>> trials = vb.modeling.balanced_trials(8)
    >>> results, position = vb.modeling.CachedPerception(ink)(trials.take([0, 1, 0, 1]))
    >>> len(results), position.tolist()
    (2, [0, 1, 0, 1])
    """

    def __init__(
        self,
        perceive: Perception,
        *,
        told_the_answer: bool | None = None,
        sources: dict[str, str] | None = None,
    ) -> None:
        self.perceive, self.told_the_answer, self.sources = perceive, told_the_answer, sources or {}
        self._seen: dict[int, Floats] = {}
        self._last: tuple[pd.DataFrame, tuple[Floats, Integers]] | None = None

    def __deepcopy__(self, memo: object) -> Self:
        return self  # it holds nothing that people did, and its memory makes a refit quick

    def __getstate__(self) -> dict[str, object]:
        return vars(self) | {"_last": None}  # a worker needs the memory, and not the last table

    def __call__(self, stimuli: pd.DataFrame) -> tuple[Floats, Integers]:
        """Return the results for the different stimuli, and each row's position among those."""
        last = self._last  # read once, since fits in other threads may replace it
        if last is None or not stimuli.equals(last[0]):
            self._last = last = stimuli.copy(), self._look_up(stimuli)
        return last[1]

    def _look_up(self, stimuli: pd.DataFrame) -> tuple[Floats, Integers]:
        shown = stimuli.drop(columns=["person", "has_stick"], errors="ignore")
        position, keys = pd.factorize(pd.util.hash_pandas_object(shown, index=False).to_numpy())
        first_row = dict(zip(keys.tolist(), np.unique(position, return_index=True)[1], strict=True))
        new = [key for key in first_row if key not in self._seen]
        with progress("Looking at the pairs", len(new)) as advance:
            for start in range(0, len(new), _PAIRS_AT_ONCE):
                batch = new[start : start + _PAIRS_AT_ONCE]
                rows = [first_row[key] for key in batch]
                with rows_taken_from(rows):
                    seen = np.array(self.perceive(shown.take(rows).reset_index(drop=True)))
                if seen.shape[:1] != (len(rows),):
                    what = (
                        "the function given as perception did not return one result for each of "
                        f"the {len(rows)} stimuli"
                    )
                    raise refuse(what, "Make it return an array with a row for each stimulus")
                self._seen.update(zip(batch, seen, strict=True))
                advance(len(rows))
        results = np.array([self._seen[key] for key in first_row])
        results.flags.writeable = position.flags.writeable = False  # the next call returns them too
        return results, position


def against_flipped(seen: Floats, views: pd.DataFrame) -> Floats:
    """Reverse the steps of the flipped pictures, which turn against ``movable_deg``."""
    backwards = seen[..., -np.arange(seen.shape[-1])]
    return np.where(views["flipped"].to_numpy()[:, None, None], backwards, seen)
