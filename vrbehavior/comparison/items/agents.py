"""An agent's predictions of items, from fits that saw neither their shapes nor their people."""

import itertools
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from vrbehavior._utils.arrays import Flags, Floats, Integers
from vrbehavior._utils.parallel import run_each
from vrbehavior.comparison.items.correlation import Splits
from vrbehavior.comparison.items.definition import Items, shape_families
from vrbehavior.comparison.items.scores import EFFORTS, Predictions
from vrbehavior.comparison.scorable import expected_in, reasons_in, stimuli_seen_by
from vrbehavior.data.behavior import Behavior
from vrbehavior.errors import quoted, refuse
from vrbehavior.modeling import fitting
from vrbehavior.modeling.agent import Agent
from vrbehavior.modeling.fitting.problems import without_intervals
from vrbehavior.modeling.unread import left_out

MOST_FOLDS = 4
_SHAPES_IN_A_FOLD = 4  # or more, where there are enough: only differences within a fold are scored

_PREDICTORS = ["p_correct", *EFFORTS]
_ONLY_ITEMS = "Until then, a fit may have seen the shape of a held-out item in other items."


@dataclass(frozen=True)
class _Predictor:
    agent: Agent
    humans: Behavior
    stimuli: pd.DataFrame
    items: Items
    is_used: Flags  # whether a trial shows an item, which the agent can read
    splits: Splits
    seed: int

    def of_items(self, agent: Agent, is_wanted: Flags) -> Floats:
        """Return the means (item, predictor) over some trials."""
        each = expected_in(agent, self.stimuli[is_wanted], self.seed).reindex(columns=_PREDICTORS)
        by_item = each.astype(float).groupby(self.items.item[is_wanted])
        return by_item.mean().reindex(range(len(self.items))).to_numpy()

    def _shows_shapes_of(self, trials: Flags) -> Flags:
        """Return some trials, and the others that show one of their shapes as a distractor."""
        if "movable_shape" not in self.stimuli:
            return trials
        target, movable = (shape_families(self.stimuli[x]) for x in ("shape", "movable_shape"))
        return np.asarray(
            trials | movable.isin(target[trials].dropna()) & (movable != target), bool
        )

    def __call__(self, job: tuple[int, int, int]) -> Floats:
        """Fit without one half of the people and one fold of the shapes, and predict that fold."""
        split, half, fold = job
        in_fold = self.is_used & (self.splits.fold[split, self.items.item] == fold)
        in_fit = self.is_used & ~self._shows_shapes_of(in_fold)
        in_fit &= self.splits.half[split, self.items.person] != half
        if not (in_fit.any() and in_fold.any()):
            return np.full((len(self.items), len(_PREDICTORS)), np.nan)
        with without_intervals():
            agent = fitting.fitted_to_some(self.agent, self.humans, in_fit, self.seed)
        return self.of_items(agent, in_fold)


def _splits_of(items: Items, shape: Integers, n_splits: int, seed: int) -> Splits:
    n_shapes, rng = int(shape.max()) + 1, np.random.default_rng([seed, 6])
    n_folds = int(np.clip(n_shapes // _SHAPES_IN_A_FOLD, 2, MOST_FOLDS))
    half = [rng.permutation(items.n_people) % 2 for _ in range(n_splits)]
    fold = [(rng.permutation(n_shapes) % n_folds)[shape] for _ in range(n_splits)]
    return Splits(np.array(half), np.array(fold))


def _by_measure(values: Floats) -> dict[str, tuple[str, Floats]]:
    """Return for each of people's measures the first predictor that the agent gives."""
    found: dict[str, tuple[str, Floats]] = {}
    for name, x in zip(_PREDICTORS, np.moveaxis(values, -1, 0), strict=True):
        if not np.isnan(x).all():
            found.setdefault("rt_s" if name in EFFORTS else "correct", (name, x))
    return found


def predictions_by(
    name: str,
    agent: Agent,
    humans: Behavior,
    items: Items,
    n_splits: int,
    seed: int,
    n_jobs: int | None,
) -> Predictions:
    """Return what an agent says of each item. One with anything to fit is cross-validated."""
    shapes, stimuli, is_free = items.shapes(), stimuli_seen_by(humans), fitting.is_free(agent)
    splits, is_item = _splits_of(items, shapes.number, n_splits, seed), items.item >= 0
    if is_free and items.n_people < 2:
        raise refuse(
            f"the agent {quoted(name)} is fitted to some participants and scored on others, but "
            "this study has only one",
            "Include more participants. Or score the agent without fitting it: give the table "
            "that `vrbehavior model judge` writes",
        )
    is_used = is_item.copy()
    is_used[is_item] = ~left_out(reasons_in(agent, stimuli[is_item]), name, "comparison")
    predictor = _Predictor(agent, humans, stimuli, items, is_used, splits, seed)
    if not is_free:
        values = predictor.of_items(agent, is_used)[None, :, None]
        return Predictions(_by_measure(values), Splits.none(items.n_people, len(items)), shapes)
    jobs = list(itertools.product(range(n_splits), range(2), range(splits.fold.max() + 1)))
    values = np.full((n_splits, len(items), 2, len(_PREDICTORS)), np.nan)
    done = run_each(predictor, jobs, f"Fitting {name!r} by item", n_jobs)
    for (split, half, fold), means in zip(jobs, done, strict=True):
        values[split, splits.fold[split] == fold, half] = means[splits.fold[split] == fold]
    if shapes.are_known:
        return Predictions(_by_measure(values), splits, shapes, "people and shapes")
    shapes = replace(shapes, note=f"{shapes.note} {_ONLY_ITEMS}")
    return Predictions(_by_measure(values), splits, shapes, "people and items")
