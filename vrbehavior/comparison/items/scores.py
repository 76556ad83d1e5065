"""One model's rows of the result: which trials and items each measure rests on, and its score."""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from vrbehavior._utils.arrays import Flags, Floats
from vrbehavior.comparison.items.correlation import Splits, correlation
from vrbehavior.comparison.items.definition import Items, Shapes
from vrbehavior.errors import DataWarning, counted, quoted
from vrbehavior.modeling.agent import column
from vrbehavior.modeling.likelihood.answer_keys import HOW_TO_GIVE_THE_KEY
from vrbehavior.stats.grouping.tables import Row, some_names

EFFORTS = ["rt_s", "steps", "n_actions"]  # what can predict people's time; the first found is used

_NO_ANSWER = (
    "The model gives no answer that can be scored, to any item. `vrbehavior model judge` says why "
    "an agent cannot read a picture."
)
_NO_DISPARITY = "The disparity is unknown, so the angle alone can make this correlation."
_NO_KEY = (
    "The model's accuracy is unknown, because the logs do not say which answer was right. "
    + HOW_TO_GIVE_THE_KEY
)


@dataclass(frozen=True)
class Predictions:
    """What a model says of each item, and what its fits did not see."""

    # For each of people's measures: the predictor's name, and its values (split, item, half). Each
    # half's come from the fit that saw neither that half of the people nor the item's fold.
    values: dict[str, tuple[str, Floats]]
    splits: Splits
    shapes: Shapes
    held_out: str = "nothing was fitted"


def _trials_for(items: Items, measure: str) -> tuple[Flags, str]:
    """Return the trials on which people's mean of a measure is taken, and what to call them."""
    correct = column(items.trials, "correct")
    is_known = (items.item >= 0) & ~np.isnan(column(items.trials, measure))
    if measure == "correct":
        return is_known, "answered trials"
    if np.isnan(correct).all():
        return is_known, "all trials"
    return is_known & (correct == 1), "correct trials"


def _reasons_to_omit(items: Items, predictor: str, x: Floats) -> dict[str, Flags]:
    """Return which items cannot be scored, by the reason."""
    has_type = items.table[["is_match", "n_alternatives"]].notna().any(axis=1).to_numpy()
    has_disparity = items.table["disparity_deg"].notna().to_numpy()
    words = predictor.replace("p_correct", "answer")
    return {
        "whose trial type is unknown": ~has_type & has_type.any(),
        "whose disparity is unknown": ~has_disparity & has_disparity.any(),
        f"for which the model has no {words}": np.asarray(np.isnan(x).any(axis=(0, 2))),
    }


def rows_of(name: str, predictions: Predictions, items: Items, seed: int) -> Iterator[Row]:
    """Yield a model's row for people's accuracy, and one for their time."""
    has_key = items.trials.filter(["is_match", "correct_choice"]).notna().any(axis=None)
    for measure in ("correct", "rt_s"):
        is_used, label = _trials_for(items, measure)
        row: Row = {"model": name, "measure": measure, "filter": label}
        if not is_used.any() or measure not in predictions.values:
            if is_used.any() and measure == "correct":
                n_people = len(np.unique(items.person[is_used]))
                yield row | {"n_participants": n_people, "note": _NO_ANSWER if has_key else _NO_KEY}
            continue
        predictor, x = predictions.values[measure]
        sums, counts = np.zeros((2, items.n_people, len(items)))
        place = items.person[is_used], items.item[is_used]
        np.add.at(sums, place, column(items.trials, measure)[is_used])
        np.add.at(counts, place, 1)
        kept, notes = counts.any(axis=0), []
        for reason, lacking in _reasons_to_omit(items, predictor, x).items():
            if len(names := items.table.index[kept & lacking]):
                notes += [
                    f"The score omits {counted(len(names), 'item')} {reason}: {some_names(names)}."
                ]
                warnings.warn(f"Model {quoted(name)}: {notes[-1]}", DataWarning, stacklevel=3)
            kept &= ~lacking
        shape = pd.factorize(predictions.shapes.number[kept])[0]
        splits = replace(predictions.splits, fold=predictions.splits.fold[:, kept])
        sums, counts = sums[:, kept], counts[:, kept]
        row |= correlation(
            x[:, kept], sums, counts, items.table.take(np.flatnonzero(kept)), shape, splits, seed
        )
        if "estimate" in row and items.table["disparity_deg"].isna().all():
            notes += [_NO_DISPARITY]
        row |= {"predictor": predictor, "held_out": predictions.held_out, "n_items": kept.sum()}
        row |= {"n_participants": counts.any(axis=1).sum(), "n_trials": int(counts.sum())}
        row |= {"n_shapes": len(set(shape))} if predictions.shapes.are_known else {}
        yield row | {"note": " ".join([row.get("note", predictions.shapes.note), *notes]).strip()}
