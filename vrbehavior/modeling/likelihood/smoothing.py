"""Estimate each trial's likelihood from an agent's runs (probability density approximation).

The density at a person's value is a weighted mean of simple estimates: the share of runs within
some distance of it, among the runs of that very trial or among those of similar trials. The weights
are those that best predict the agent's own runs, each left out in turn (Jelinek and Mercer 1980).
So trials share their runs as far as the agent treats them alike, and people's data set no weight.
"""

import numpy as np

from vrbehavior._utils.arrays import Floats, Integers
from vrbehavior.modeling.agent import Columns
from vrbehavior.modeling.likelihood.parts import N_CONDITIONS, PARTS, Part, conditions_of

_N_LEFT_OUT = 4000
_N_WIDTHS = 8  # of the kernels, each twice the one before
_N_ROUNDS = 80
_BORROWED_RUNS = 2.0  # a small group of runs is filled up with so many from the wider one


class _Neighbours:
    """Counts the runs near some points, of which the last are those runs at ``left_out``."""

    def __init__(self, part: Part, runs: Floats, people: Floats, left_out: Integers) -> None:
        self._runs, self._left_out = runs - part.low, left_out
        self._points = np.append(people - part.low, self._runs[left_out])
        self._is_run = np.arange(len(self._points)) >= len(people)
        self._span = part.high - part.low
        widths = part.finest * 2.0 ** np.arange(_N_WIDTHS) if part.finest else np.ones(1)
        # A kernel is cut off at the ends of the range.
        self._edges = (self._points + np.multiply.outer([-0.5, 0.5], widths)[..., None]).clip(
            0, self._span
        )

    def density(self, of_runs: Integers, of_people: Integers, wider: Floats | None) -> Floats:
        """Return the density (width, point) among the runs of each point's own group."""
        group = np.append(of_people, of_runs[self._left_out])
        stride = 2 * self._span  # laid end to end, the groups need only one sort
        ordered = np.sort(of_runs * stride + self._runs)
        below, above = self._edges + group * stride
        near = ordered.searchsorted(above, "right") - ordered.searchsorted(below) - self._is_run
        size = np.bincount(of_runs, minlength=group.max() + 1)[group] - self._is_run
        borrowed, fill = (0.1, 1 / self._span) if wider is None else (_BORROWED_RUNS, wider)
        found = near / (self._edges[1] - self._edges[0])
        return np.asarray((found + borrowed * fill) / (size + borrowed))


def _best_weights(densities: Floats) -> Floats:
    """Return the mixture of densities (estimate, point) with the greatest likelihood, by EM."""
    weights = np.full(len(densities), 1 / len(densities))
    for _ in range(_N_ROUNDS):
        weights = weights * (densities @ (1 / (weights @ densities))) / densities.shape[1]
    return weights


def smoothed_log_likelihood(
    name: str, people: Columns, cell: Integers, runs: Columns, trial: Integers
) -> Floats:
    """Return one part of each trial's log likelihood, or NaN where the trial lacks that part.

    ``trial`` has each run's position among ``people``'s trials. Those of one ``cell`` are similar.
    """
    part, scores = PARTS[name], np.full(len(cell), np.nan)
    scored, used = (np.flatnonzero(~np.isnan(x[name])) for x in (people, runs))
    if not len(used) or not len(scored):
        scores[scored] = -np.log(part.high - part.low)
        return scores
    earlier, trial = ("answer", "n_actions"), trial[used]
    of_runs = {x: runs[x][used] for x in (*earlier, name)}
    given = conditions_of(of_runs, {x: people[x][trial] for x in earlier})[name]
    own = conditions_of(people, people)[name][scored]
    left_out = np.random.default_rng(0).choice(len(used), min(_N_LEFT_OUT, len(used)), False)
    neighbours = _Neighbours(part, of_runs[name].astype(float), people[name][scored], left_out)

    def given_the_rest(of_each_run: Integers, of_people: Integers, wider: Floats) -> Floats:
        return neighbours.density(
            of_each_run * N_CONDITIONS + given, of_people * N_CONDITIONS + own, wider
        )

    alike = neighbours.density(cell[trial], cell[scored], None)
    estimates = [alike, neighbours.density(trial, scored, alike)]
    if given.any():
        estimates.append(given_the_rest(cell[trial], cell[scored], alike))
        estimates.append(given_the_rest(trial, scored, estimates[-1]))
    of_people, of_left_out = np.hsplit(np.vstack(estimates), [len(scored)])
    scores[scored] = part.floored(_best_weights(of_left_out) @ of_people)
    return scores
