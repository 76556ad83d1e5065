"""What the cross-validated score by item gives an agent that has nothing to offer.

Simulated people do 16 shapes at 10 angles. The agent is a regression on the angle and on three
random features. Run it with ``python -m benchmarks.item_scores``.
"""

import itertools

import numpy as np
import pandas as pd

from vrbehavior.comparison.items.correlation import Splits, correlation

N_STUDIES, N_PEOPLE, N_SHAPES, N_FOLDS, N_SPLITS = 400, 20, 16, 4, 3
SHAPE, TURN = np.repeat(np.arange(N_SHAPES), 10), np.tile(np.arange(10) / 10, N_SHAPES)
ITEMS = pd.DataFrame({"disparity_deg": 180 * TURN, "is_match": 1.0, "n_alternatives": np.nan})


def one_study(seed: int) -> dict[str, float]:
    """Return the score, where its interval lies, and the score of simply pooling the folds."""
    rng, n = np.random.default_rng(seed), len(ITEMS)
    line = np.column_stack([np.ones(n), TURN])
    features = np.column_stack([line, rng.normal(size=(N_SHAPES, 2))[SHAPE], rng.normal(size=n)])
    of_items = 2 * TURN + rng.normal(0, 0.3, N_SHAPES)[SHAPE] + rng.normal(0, 0.2, n)
    times = of_items + rng.normal(size=(N_PEOPLE, 1)) + rng.normal(size=(N_PEOPLE, n))
    half = np.array([rng.permutation(N_PEOPLE) % 2 for _ in range(N_SPLITS)])
    fold = np.array([(rng.permutation(N_SHAPES) % N_FOLDS)[SHAPE] for _ in range(N_SPLITS)])
    predicted = np.zeros((N_SPLITS, n, 2))
    for split, without, number in itertools.product(range(N_SPLITS), range(2), range(N_FOLDS)):
        held, means = fold[split] == number, times[half[split] != without].mean(axis=0)
        slopes = np.linalg.lstsq(features[~held], means[~held])[0]
        predicted[split, held, without] = features[held] @ slopes
    row = correlation(predicted, times, np.ones_like(times), ITEMS, SHAPE, Splits(half, fold), seed)
    both = np.column_stack([predicted[0].mean(axis=1), times.mean(axis=0)])
    pooled = np.corrcoef((both - line @ np.linalg.lstsq(line, both)[0]).T)[0, 1]
    none, fixed = Splits.none(N_PEOPLE, n), features[None, :, 2:].sum(axis=2, keepdims=True)
    unfitted = correlation(fixed, times, np.ones_like(times), ITEMS, SHAPE, none, seed)
    return {
        "r": row["estimate"],
        "r of pooled folds": pooled,
        "interval excludes 0": row["ci_low"] * row["ci_high"] > 0,
        "an unfitted model's does": unfitted["ci_low"] * unfitted["ci_high"] > 0,
    }


if __name__ == "__main__":
    print(pd.DataFrame(map(one_study, range(N_STUDIES))).agg(["mean", "sem"]).round(3).to_string())
