"""The partial correlation over items of a model's predictions with people's means."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from vrbehavior._utils.arrays import Flags, Floats, Integers
from vrbehavior.comparison.tallies import known_mean
from vrbehavior.stats.grouping.tables import Row
from vrbehavior.stimuli.trial_lists import generator

N_HALVINGS = 200
_MOST_LEFT_OUT = 500  # shapes; of more, several are left out at a time
FEWEST_ITEMS = 8
_FEWEST_DEGREES_OF_FREEDOM = 4


@dataclass(frozen=True)
class Splits:
    """For each split: each person's half, and each item's fold."""

    half: Integers  # (split, person)
    fold: Integers  # (split, item)

    @classmethod
    def none(cls, n_people: int, n_items: int) -> Self:
        """Return the one split of a model that is not fitted, in which all are together."""
        return cls(np.zeros((1, n_people), int), np.zeros((1, n_items), int))


def covariates_of(items: pd.DataFrame) -> tuple[Floats, list[str]]:
    """Return the design matrix of some items, and the names of the terms that it really has."""
    one, rank = np.ones((len(items), 1)), np.linalg.matrix_rank
    disparity = items[["disparity_deg"]].fillna(0).to_numpy() / 180
    kind = items.groupby(["is_match", "n_alternatives"], dropna=False).ngroup().to_numpy()
    types = np.eye(kind.max() + 1)[kind]
    design = np.hstack([types, types * disparity])
    has = {
        "disparity": rank(np.hstack([one, disparity])) > 1,
        "trial type": types.shape[1] > 1,
        "their product": rank(design) > rank(np.hstack([types, disparity])),
    }
    return design, [name for name in has if has[name]]


def _within_folds(design: Floats, fold: Integers) -> Floats:
    """Give each fold its own terms, since its fit's offset and slope tell of the other folds."""
    return np.hstack([design * (fold == number)[:, None] for number in np.unique(fold)])


def _residuals(values: Floats, design: Floats) -> Floats:
    """Return columns less their regression on the design, and 0 where only rounding is left."""
    rest = values - design @ np.linalg.lstsq(design, values)[0]
    return np.where(np.square(rest).sum(axis=0) > 1e-12 * np.square(values).sum(axis=0), rest, 0)


def _partial_r(x: Floats, y: Floats, design: Floats, shape: Integers, drawn: Floats) -> Floats:
    """Return a partial correlation for each row of ``drawn``, which weights the shapes.

    The columns of ``y`` (item, half) sum to people's means. Each is multiplied only with its own
    column of ``x``, which comes from the fit that did not see that half. With one column, or with
    equal predictions, this is the ordinary partial correlation.
    """
    z, k, n = np.hstack([design, x, y]), design.shape[1], x.shape[1]
    by_shape = np.zeros((drawn.shape[1], z.shape[1], z.shape[1]))
    np.add.at(by_shape, shape, z[:, :, None] * z[:, None])
    products = np.tensordot(drawn, by_shape, 1)
    inverse, across = (
        np.linalg.pinv(products[:, :k, :k], 1e-10, hermitian=True),
        products[:, k:, :k],
    )
    partial = products[:, k:, k:] - across @ inverse @ across.swapaxes(1, 2)
    of_x, of_y = np.einsum("dii->di", partial[:, :n, :n]), partial[:, n:, n:].sum(axis=(1, 2))
    varies = (of_x > 1e-9 * np.square(x).sum(axis=0)) & (of_y > 1e-9 * np.square(y).sum())[:, None]
    scale = np.sqrt(np.where(varies, of_x * of_y[:, None], np.inf))
    r = (np.einsum("dii->di", partial[:, :n, n:]) / scale).sum(axis=1).clip(-1, 1)
    return np.where(varies.any(axis=1), r, np.nan)


def _split_half_r(sums: Floats, counts: Floats, design: Floats, in_first: Flags) -> float:
    with np.errstate(invalid="ignore"):
        means = [sums[who].sum(axis=0) / counts[who].sum(axis=0) for who in (in_first, ~in_first)]
    known = ~np.isnan(sum(means))
    first, second = _residuals(np.column_stack(means)[known], design[known]).T
    scale = np.sqrt((first @ first) * (second @ second))
    return float(first @ second / scale) if scale else np.nan


def _interval(r: float, without_each: Floats, is_cross_validated: bool) -> Row:
    """Return the 95% interval of a jackknife over shapes, on Fisher's scale.

    With 16 shapes, a bootstrap's interval would exclude a true 0 about twice too often.
    """
    centre, *z = np.arctanh(np.append(r, without_each).clip(-1 + 1e-12, 1 - 1e-12))
    # A chance likeness of two folds counts twice, since each is in the other's fit. That can
    # double the variance, and leaving shapes out without refitting does not show it.
    variance = (len(z) - 1) * np.var(z) * (2 if is_cross_validated else 1)
    margin = stdtrit(len(z) - 1, 0.975) * np.sqrt(variance)
    return {"ci_low": np.tanh(centre - margin), "ci_high": np.tanh(centre + margin)}


def correlation(
    predicted: Floats,
    sums: Floats,
    counts: Floats,
    items: pd.DataFrame,
    shape: Integers,
    splits: Splits,
    seed: int,
) -> Row:
    """Correlate ``predicted`` (split, item, half) with people's sums and counts (person, item)."""
    too_few = "A correlation needs {} items, but the data have {}. Include more items."
    if len(items) < FEWEST_ITEMS:
        return {"note": too_few.format(FEWEST_ITEMS, len(items))}
    design, terms = covariates_of(items)
    designs = [_within_folds(design, fold) for fold in splits.fold]
    fewest = max(map(np.linalg.matrix_rank, designs)) + _FEWEST_DEGREES_OF_FREEDOM
    if len(items) < fewest:
        return {"note": too_few.format(fewest, len(items))}
    terms += ["differences between folds"] if splits.fold.any() else []
    row: Row = {"partialled_out": ", ".join(terms) or "nothing"}

    rng, n_trials, takes_part = generator(seed), counts.sum(axis=0), counts.any(axis=1)
    own = sums[takes_part], counts[takes_part]
    halves = (rng.permutation(takes_part.sum()) % 2 == 0 for _ in range(N_HALVINGS))
    each = [_split_half_r(*own, designs[n % len(designs)], half) for n, half in enumerate(halves)]
    r = float(known_mean(np.array(each), 0))
    reliability = 2 * r / (1 + r) if r > 0 else np.nan  # Spearman and Brown
    row |= {"split_half": r, "reliability": reliability, "ceiling": np.sqrt(reliability)}

    shape, means = shape % _MOST_LEFT_OUT, sums.sum(axis=0) / n_trials
    drawn = 1 - np.eye(shape.max() + 2, shape.max() + 1, -1)  # all shapes, and then all but each
    by_split, model_varies = [], False
    for x, half, in_folds in zip(predicted, splits.half, designs, strict=True):
        rest = _residuals(means[:, None], in_folds)[:, 0]
        members = np.eye(x.shape[1])[half]
        y = ((sums - counts * (means - rest)) / n_trials).T @ members * rest.any()
        by_split.append(_partial_r(x := _residuals(x, in_folds), y, in_folds, shape, drawn))
        model_varies |= bool(x.any())
    estimates = known_mean(np.array(by_split), 0)
    if np.isnan(estimates[0]):
        note = (
            f"There is no correlation, as the {'people give' if model_varies else 'model gives'} "
            "the same value to all items, apart from what is partialled out. Use items that "
            "differ in more ways."
        )
        return row | {"note": note}
    r, is_cross_validated = estimates[0], bool(splits.fold.any())
    return row | {"estimate": r} | _interval(r, estimates[1:], is_cross_validated)
