"""The first rule of every comparison: conditions that are compared weight the disparities alike.

Errors and actions are commonest at large disparities, where trials take longest. A plain mean of
such trials would show that effect of disparity as an effect of the condition.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import chdtrc, fdtrc

from vrbehavior._utils.angles import MAX_DISPARITIES, bin_centres
from vrbehavior._utils.arrays import Flags, Floats, Integers
from vrbehavior.data.measures import VALUE
from vrbehavior.data.order import ORDER
from vrbehavior.stats._estimators import adjustment
from vrbehavior.stats._estimators.adjustment import row_means, summed
from vrbehavior.stats.grouping.levels import numbered

BY_CHANCE = 0.05  # the p above which a difference between conditions' trials is left to chance
WEIGHTED_ALIKE = "disparities were weighted alike"
TYPES_ALIKE = "match and mirror trials had the same shares, and disparities were weighted alike"
STRAIGHTENED = "slopes were adjusted for the conditions' different disparities"


def differ_beyond_chance(group: Integers, values: Floats) -> bool:
    """Return whether groups of rows differ in their means of some columns, by a one-way ANOVA."""
    n, centred = group.max() + 1, values - values.mean(axis=0)
    apart = (summed(group, centred, n) / np.bincount(group)[:, None])[group]
    between, within = np.square(apart).sum(), np.square(centred - apart).sum()
    df1, df2 = (n - 1) * values.shape[1], (len(values) - n) * values.shape[1]
    if not (between > 1e-9 and df2):
        return False
    return bool(fdtrc(df1, df2, between / df1 / max(within / df2, 1e-18)) < BY_CHANCE)


def _cuts_into_ranges(column: "pd.Series[Any]", disparity_deg: "pd.Series[float]") -> bool:
    """Return whether a factor's levels are ranges of disparity, such as "small" and "large"."""
    ends = disparity_deg.groupby(column, observed=True).agg(["min", "max"]).sort_values("min")
    return len(ends) > 1 and bool((ends["min"].to_numpy()[1:] > ends["max"].to_numpy()[:-1]).all())


def _differ_in_trial_types(trials: pd.DataFrame, group: Integers, level: Integers) -> bool:
    """Return whether groups differ in their shares of match trials at the same levels, by χ².

    Groups of one type each compare the types themselves, and a measure may only name the type.
    """
    if "is_match" not in trials or trials["is_match"].isna().any():
        return False
    is_match = trials["is_match"].to_numpy(bool)
    kind = 2 * group + is_match
    if len(np.unique(kind)) == len(np.unique(group)):
        return False
    first, cell = np.unique(group * (level.max() + 1) + level, True, True)[1:]
    usual = (np.bincount(level, is_match) / np.bincount(level))[level[first]]
    n, has_both = np.bincount(cell), (usual > 0) & (usual < 1)
    squares = (np.bincount(cell, is_match) - n * usual)[has_both] ** 2
    chi2 = (squares / (n * usual * (1 - usual))[has_both]).sum()
    df = has_both.sum() - len(np.unique(level[first][has_both]))
    if not (df and chdtrc(df, chi2) < BY_CHANCE):
        return False
    return VALUE not in trials or bool(trials[VALUE].groupby(kind).nunique().max() > 1)


class Disparities:
    """How the disparities are spread over the *units*: the participants in each condition.

    A *level* is a disparity, or a bin of them if there are many. Its weight is the same in all
    conditions. All weigh the same, except that one which some participants lack weighs less.
    Where conditions differ in their shares of match and mirror trials, each level is split in two,
    by the shares among all trials. With "participant" among the ``factors``, it is the participants
    who are compared.
    """

    def __init__(self, trials: pd.DataFrame, factors: Sequence[str]) -> None:
        self._trials, self._factors = trials, factors
        self._compares_people = "participant" in factors
        factors = [name for name in factors if name != "participant"]
        self.person, self.condition = numbered(trials, ["participant"]), numbered(trials, factors)
        units = self.person * (self.condition.max() + 1) + self.condition
        _, self.first_of_unit, self.unit = np.unique(units, return_index=True, return_inverse=True)
        self.x_deg = trials["disparity_deg"].to_numpy(float)
        exact = pd.factorize(self.x_deg, use_na_sentinel=False)[0]
        self.level, self.is_binned = exact, trials["disparity_deg"].nunique() > MAX_DISPARITIES
        # A place in the session is never another name for the disparity, as an item can be.
        others = [name for name in factors if name != ORDER]
        self._item = numbered(trials, others) if ORDER in factors else self.condition
        if self.is_binned:
            self.level = pd.factorize(bin_centres(self.x_deg), use_na_sentinel=False)[0]
            if any(_cuts_into_ranges(trials[name], trials["disparity_deg"]) for name in others):
                self.level, self.is_binned = np.zeros_like(exact), False
        distinct = np.unique(self.person * (exact.max() + 1) + exact, return_index=True)[1]
        self.weights = np.bincount(self.level[distinct]) / (self.person.max() + 1)
        compared = self.unit if self._compares_people else self.condition
        self.splits_types = _differ_in_trial_types(trials, compared, self.level)
        self.how = TYPES_ALIKE if self.splits_types else WEIGHTED_ALIKE
        if self.splits_types:
            is_match = trials["is_match"].to_numpy(bool)
            halves, self.level = np.unique(2 * self.level + is_match, return_inverse=True)
            shares = np.bincount(is_match)[halves % 2]
            whole = halves // 2
            self.weights = self.weights[whole] * shares / np.bincount(whole, shares)[whole]
        self._shape = len(self.first_of_unit), self.level.max() + 1
        self.counts = self._table(np.ones(len(trials)))

    def _table(self, values: Floats) -> Floats:
        """Return the sums of the trials' values by unit and level."""
        sums = summed(self.unit * self._shape[1] + self.level, values, np.prod(self._shape).item())
        return sums.reshape(*self._shape, *values.shape[1:])

    def _by(self, group: Integers, table: Floats) -> Floats:
        """Return the sums of a table of units within groups of the trials, such as conditions."""
        return summed(group[self.first_of_unit], table, group.max() + 1)

    @cached_property
    def family(self) -> Integers:
        """Number the sets of levels that conditions join.

        Conditions in different sets, such as 60° and 120° themselves, have no disparity in common.
        """
        counts = self._by(self._item, self.counts)
        return adjustment.connected(counts.T @ counts > 0)

    @cached_property
    def targets(self) -> Floats:
        """Each unit's weights for the levels of its set, which sum to 1."""
        own = self.family[self.level[self.first_of_unit]]
        weights = self.weights * (self.family == own[:, None])
        return np.asarray(weights / weights.sum(axis=1, keepdims=True))

    @cached_property
    def level_deg(self) -> Floats:
        """Each level's mean disparity."""
        return np.asarray(np.bincount(self.level, self.x_deg) / np.bincount(self.level))

    @cached_property
    def _offset_deg(self) -> Floats:
        """How far each trial lies from the mean disparity of its bin."""
        return np.asarray(np.nan_to_num(self.x_deg - self.level_deg[self.level]) * self.is_binned)

    @cached_property
    def is_uneven(self) -> Flags:
        """Whether each unit's trials are spread over the disparities otherwise than its target.

        It never matters for one condition alone, or for groups whose disparities differ only by
        chance, since that is part of how their participants differ.
        """
        is_between = self._shape[0] == self.person.max() + 1 and not self._compares_people
        differ = self.splits_types or self.differ_between_conditions
        if is_between and not (differ or self._groups_differ_in_size()):
            return np.zeros(self._shape[0], bool)
        shares = self.counts / self.counts.sum(axis=1, keepdims=True)
        is_off = np.abs(self._table(self._offset_deg)) > 1e-6
        return np.asarray(((np.abs(shares - self.targets) > 1e-9) | is_off).any(axis=1))

    @cached_property
    def differ_between_conditions(self) -> bool:
        """Whether conditions differ in their disparities by more than chance, by Pearson's χ²."""
        counts = self._by(self.condition, self.counts)
        expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / counts.sum()
        df = (len(counts) - 1) * (counts.shape[1] - 1)
        return bool(df and chdtrc(df, ((counts - expected) ** 2 / expected).sum()) < BY_CHANCE)

    def _groups_differ_in_size(self) -> bool:
        """Return whether groups differ in their participants' mean disparities."""
        own_deg = np.bincount(self.unit, np.nan_to_num(self.x_deg)) / np.bincount(self.unit)
        return differ_beyond_chance(self.condition[self.first_of_unit], own_deg[:, None])

    @cached_property
    def trial_weights(self) -> Floats:
        """A weight for each trial. They sum to 1 in a unit, and to its targets where it can."""
        present = self.targets * (self.counts > 0)
        shares = present / present.sum(axis=1, keepdims=True)
        return np.asarray(shares[self.unit, self.level] / self.counts[self.unit, self.level])

    @cached_property
    def by_trial_type(self) -> list[tuple[Flags, "Disparities", Integers]]:
        """For match and then mirror trials: which they are, their own spread, and its units."""
        is_match, parts = self._trials["is_match"].to_numpy(bool), []
        for rows in (rows for rows in (is_match, ~is_match) if rows.any()):
            part = Disparities(self._trials[rows], self._factors)
            parts.append((rows, part, self.unit[rows][part.first_of_unit]))
        return parts

    def _level_means(self, y: Floats, sizes: Floats) -> Floats:
        """Return the means by unit, level and measure, each as if at the middle of its bin."""
        if self.is_binned:
            place = self.person, self.level
            x = self._offset_deg - pd.Series(self._offset_deg).groupby([*place]).transform("mean")
            if (spread := float((x * x) @ sizes)) > 1e-9:
                slope = np.asarray(x) @ (y - sizes[:, None] * self._own_means(y, sizes)) / spread
                y = y - np.outer(sizes * self._offset_deg, slope)
        return np.asarray(self._table(y) / self._table(sizes).clip(1e-12)[..., None])

    def _own_means(self, y: Floats, sizes: Floats) -> Floats:
        """Return, for each trial, its participant's mean at its level."""
        place = self.person * self._shape[1] + self.level
        sums, n = (summed(place, v, place.max() + 1)[place] for v in (y, sizes[:, None]))
        return np.asarray(sums / n)

    def _common_effects(self, means: Floats) -> Floats:
        """Return each level's effect within units or, where they cannot tell it, within people."""
        counts = self._by(self.person, self.counts)
        pooled = self._by(self.person, means * self.counts[..., None]) / counts.clip(1)[..., None]
        rough = adjustment.level_effects(self.weights * (counts > 0), pooled)
        return rough + adjustment.level_effects(self.weights * (self.counts > 0), means - rough)

    def _stand_ins(self, means: Floats) -> Floats:
        """Return each level's effect in each unit, if some unit lacks a level, and otherwise 0."""
        effects, present = np.zeros_like(means), self.weights * (self.counts > 0)
        if (self.targets[self.counts == 0] > 0).any():
            effects += self._common_effects(means)
            person = self.person[self.first_of_unit]
            effects += adjustment.own_level_effects(present, means - effects, person)
        return effects

    def scores(self, values: Floats, sizes: Floats | None = None) -> Floats:
        """Return each unit's mean over the disparities, for one value or a row of them a trial.

        Where a unit lacks a disparity, its effect is that in the participant's other conditions,
        or else that in the other participants. So two conditions of a participant differ as they
        do at the disparities that both have. A trial's value may be the sum of ``sizes`` things.
        """
        y, sizes = values.reshape(len(values), -1), np.ones(len(values)) if sizes is None else sizes
        if not self.is_uneven.any():
            sums, n = (summed(self.unit, v, self._shape[0]) for v in (y, sizes[:, None]))
            return (sums / n).reshape(len(sums), *values.shape[1:])
        means, present = self._level_means(y, sizes), self.weights * (self.counts > 0)
        effects = self._stand_ins(means)
        scores = row_means(present, means - effects) + row_means(self.targets, effects)
        return scores.reshape(len(scores), *values.shape[1:])

    def evened(self, values: Floats) -> tuple[Integers, Floats, Floats]:
        """Return a weighted sample whose means are ``scores``, for a score that is no mean.

        It is given as trials, what to add to their values, and weights that sum to 1 in a unit.
        Where a unit lacks a disparity, its other trials stand in, moved by that one's effect.
        """
        effects = self._stand_ins(self._level_means(values[:, None], np.ones(len(values))))[..., 0]
        lacking = self.targets * (self.counts == 0)
        copied, level = np.nonzero(lacking[self.unit])
        rows = np.append(np.arange(len(values)), copied)
        unit, level = self.unit[rows], np.append(self.level, level)
        shares = np.append(1 - lacking.sum(axis=1)[self.unit], lacking[unit, level][len(values) :])
        weights = self.trial_weights[rows] * shares
        shifts = effects[unit, level] - effects[unit, self.level[rows]]
        within_bins = self.scores(values) - np.bincount(unit, weights * (values[rows] + shifts))
        return rows, shifts + within_bins[unit], weights

    def _effects_of(self, values: Floats) -> Floats:
        return self._common_effects(self._level_means(values[:, None], np.ones(len(values))))[:, 0]

    def due_to_disparities(self, values: Floats) -> Floats:
        """Return, for each trial, how much of its unit's plain mean is due to an uneven spread."""
        shares = self.counts / self.counts.sum(axis=1, keepdims=True)
        return np.asarray(((shares - self.targets) @ self._effects_of(values))[self.unit])

    def straightened(self, values: Floats) -> Floats:
        """Return the values without the curvature over disparity that all conditions share.

        A line through a curve is steeper or flatter according to where its trials lie. So this is
        done where the conditions' disparities differ, and otherwise the values stay as they are.
        """
        if not self.bends_slopes:
            return values
        effects = self._effects_of(values)
        line = np.polynomial.Polynomial.fit(self.level_deg, effects, 1, w=np.sqrt(self.weights))
        return np.asarray(values - (effects - line(self.level_deg))[self.level])

    @property
    def bends_slopes(self) -> bool:
        """Whether ``straightened`` changes anything."""
        return self._shape[1] > 2 and not self.family.any() and self.differ_between_conditions
