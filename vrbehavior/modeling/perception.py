"""Work out what an agent sees of each stimulus only once, since studies and fits repeat them."""

from collections.abc import Callable, Mapping
from typing import Any, Self

import numpy as np
import pandas as pd

from vrbehavior._utils.arrays import Floats, Integers
from vrbehavior._utils.progress import progress
from vrbehavior.errors import refuse
from vrbehavior.modeling.pictures import Version, files_named, version_of
from vrbehavior.modeling.running import naming_who_sees, rows_taken_from

Perception = Callable[[pd.DataFrame], Floats | Mapping[str, Any]]

_PAIRS_AT_ONCE = 64


class CachedPerception:
    """Calls a slow function once for each different stimulus, and remembers its results.

    A fit runs an agent on the same stimuli hundreds of times, so put anything slow that does not
    depend on the fitted parameters in such a function. Fitted copies of an agent share one memory.
    Calling the object with ``stimuli`` returns the results for the different stimuli, in the form
    that the function gives them, and each trial's position among those. If a picture file has
    changed since, it looks anew.

    Parameters
    ----------
    perceive : callable
        Takes up to 64 rows of ``stimuli``, without ``person`` and ``has_stick``, and returns an
        array with an entry for each, or a dict of such arrays. It must give the same result for
        the same stimulus.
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
        self._seen: dict[int, dict[str | None, Any]] = {}
        self._last: tuple[pd.DataFrame, set[str], tuple[Any, Integers]] | None = None
        self._versions: dict[str, Version] = {}  # of the files that it has seen

    def __deepcopy__(self, memo: object) -> Self:
        return self  # it holds nothing that people did, and its memory makes a refit quick

    def __getstate__(self) -> dict[str, object]:
        return vars(self) | {"_last": None}  # a worker needs the memory, and not the last table

    def __call__(self, stimuli: pd.DataFrame) -> tuple[Any, Integers]:
        """Return the results for the different stimuli, and each row's position among those."""
        last = self._last  # read once, since fits in other threads may replace it
        if last is None or not stimuli.equals(last[0]) or self._have_changed(last[1]):
            if self._have_changed(files := files_named(stimuli)):
                self._seen, self._versions = {}, {}
            self._versions |= {path: now for path in files if (now := version_of(path))}
            self._last = last = stimuli.copy(), files, self._look_up(stimuli)
        return last[2]

    def _have_changed(self, files: set[str]) -> bool:
        """A file that is gone has not, since a worker on another machine never has it."""
        seen = files & self._versions.keys()
        return any(version_of(path) not in (None, self._versions[path]) for path in seen)

    def _look_up(self, stimuli: pd.DataFrame) -> tuple[Any, Integers]:
        shown = stimuli.drop(columns=["person", "has_stick"], errors="ignore")
        position, keys = pd.factorize(pd.util.hash_pandas_object(shown, index=False).to_numpy())
        first_row = dict(zip(keys.tolist(), np.unique(position, return_index=True)[1], strict=True))
        new = [key for key in first_row if key not in self._seen]
        with progress("Looking at the pairs", len(new)) as advance:
            for start in range(0, len(new), _PAIRS_AT_ONCE):
                batch = new[start : start + _PAIRS_AT_ONCE]
                rows = [first_row[key] for key in batch]
                some = shown.take(rows).reset_index(drop=True)
                with rows_taken_from(rows), naming_who_sees(some):
                    seen = self.perceive(some)
                self._seen.update(zip(batch, _by_stimulus(seen, len(rows)), strict=True))
                advance(len(rows))
        each = [self._seen[key] for key in first_row] or [{}]
        results = {name: np.array([one[name] for one in each]) for name in each[0]}
        for array in (position, *results.values()):
            array.flags.writeable = False  # the next call returns them too
        return results.get(None, results or np.zeros(0)), position


def _by_stimulus(seen: object, n_stimuli: int) -> list[dict[str | None, Any]]:
    """Split what a perception returned by stimulus. A lone array goes by the name None."""
    named = seen if isinstance(seen, Mapping) else {None: seen}
    arrays = {name: np.array(values) for name, values in named.items()}
    if any(array.shape[:1] != (n_stimuli,) for array in arrays.values()):
        what = (
            "the function given as perception did not return one result for each of "
            f"the {n_stimuli} stimuli"
        )
        raise refuse(what, "Make it return an array with a row for each stimulus")
    return [{name: array[row] for name, array in arrays.items()} for row in range(n_stimuli)]


def against_flipped(seen: Floats, views: pd.DataFrame) -> Floats:
    """Reverse the steps of the flipped pictures, which turn against ``movable_deg``."""
    backwards = seen[..., -np.arange(seen.shape[-1])]
    return np.where(views["flipped"].to_numpy()[:, None, None], backwards, seen)
