"""Means of a table with empty cells, adjusted by least squares for what is missing from each.

Every function is linear in the values, which may have a last axis of several measures or times.
"""

from typing import Any

import numpy as np
import scipy.sparse
from scipy.sparse.csgraph import connected_components

from vrbehavior._utils.arrays import Flags, Floats, Integers

_NO_INFORMATION = 1e-9


def summing(group: Integers, n_groups: int) -> Any:
    """Return the sparse matrix whose product with a table sums its rows within each group."""
    n = len(group)
    return scipy.sparse.csr_array((np.ones(n), (group, np.arange(n))), (n_groups, n))


def summed(group: Integers, values: Floats, n_groups: int) -> Floats:
    """Return the sum of the rows of ``values``, of any shape, within each group."""
    sums = summing(group, n_groups) @ values.reshape(len(group), -1)
    return np.asarray(sums).reshape(n_groups, *values.shape[1:])


def connected(are_linked: Any) -> Integers:
    """Number the sets of levels that a chain of links joins, from a dense or sparse matrix."""
    return np.asarray(connected_components(scipy.sparse.csr_array(are_linked), directed=False)[1])


def row_means(weights: Floats, values: Floats) -> Floats:
    """Return each row's weighted mean of ``values``, which are by row, level and measure."""
    return np.asarray((weights[..., None] * values).sum(axis=1) / weights.sum(axis=1)[:, None])


def _inverse(information: Floats) -> Floats:
    """Invert symmetric matrices, and give 0 in the directions of which they say nothing."""
    sizes, axes = np.linalg.eigh(information)
    inverted = np.divide(1, sizes, np.zeros_like(sizes), where=sizes > _NO_INFORMATION)
    return np.asarray(axes * inverted[..., None, :] @ axes.mT)


def _information(weights: Floats) -> Floats:
    """Return the levels' normal equations, once each row's own mean is fitted."""
    shares = weights / weights.sum(axis=-1, keepdims=True).clip(_NO_INFORMATION)
    return np.asarray(
        np.eye(weights.shape[-1]) * weights.sum(axis=-2)[..., None] - weights.mT @ shares
    )


def _deviations(weights: Floats, values: Floats) -> Floats:
    return np.asarray(weights[..., None] * (values - row_means(weights, values)[:, None]))


def level_effects(weights: Floats, values: Floats) -> Floats:
    """Fit value = row's mean + level's effect. An effect that no row reveals is 0."""
    return np.asarray(_inverse(_information(weights)) @ _deviations(weights, values).sum(axis=0))


def own_level_effects(weights: Floats, values: Floats, person: Integers) -> Floats:
    """Fit the same to each person's rows alone, and return the effects for each row."""
    n = person.max() + 1
    information = summed(person, _information(weights[:, None]), n)
    return np.asarray(
        (_inverse(information) @ summed(person, _deviations(weights, values), n))[person]
    )


def pseudo_scores(has: Flags, scores: Floats) -> Floats:
    """Return a full table of participants by cells, for one that ``has`` only some of its scores.

    A column's mean is the cell's mean over all participants under score = participant + cell. Its
    entries are that mean plus each participant's influence on it, so that their spread gives its
    standard error. A cell that has everyone keeps its scores.
    """
    weights = has.astype(float)
    inverse = _inverse(_information(weights))
    effects = inverse @ _deviations(weights, scores).sum(axis=0)
    on_effects = len(has) * inverse @ _deviations(weights, scores - effects)
    usual_cells = (weights / weights.sum(axis=1, keepdims=True)).mean(axis=0)
    own_level = row_means(weights, scores - effects) - usual_cells @ on_effects
    return np.where(has[..., None].all(axis=0), scores, effects + on_effects + own_level[:, None])
