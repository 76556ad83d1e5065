"""A model's table of answers to items, as `vrbehavior model judge` or another program writes it."""

import itertools
from pathlib import Path

import numpy as np
import pandas as pd

from vrbehavior._utils.arrays import Floats
from vrbehavior.comparison.items.correlation import Splits
from vrbehavior.comparison.items.definition import Items
from vrbehavior.comparison.items.scores import EFFORTS, Predictions
from vrbehavior.data import choices, schema
from vrbehavior.errors import quoted, refuse
from vrbehavior.io.formats.plain_tables import read_plain_table
from vrbehavior.modeling.agent import column
from vrbehavior.modeling.choosing import chance_of_right_choice

_OF_EACH = [f"p_match_{number + 1}" for number in range(choices.MAX_ALTERNATIVES)]
_CHANCES = ["p_match", "response_match", "p_correct", *_OF_EACH]
# `model judge` writes the column agent, and then the times are the agent's. Without that column,
# these show that the table was made from people's trials, and that its times are theirs.
_OF_PEOPLES_TRIALS = ("participant", "familiar", "response_match_in_file")
_TYPES = dict.fromkeys([*_CHANCES, *EFFORTS], "number") | {"response_match": "boolean"}
_TYPES |= dict.fromkeys(
    ["agent", "shape", "choice", "correct_choice", *_OF_PEOPLES_TRIALS], "string"
)
_AS_JUDGE_WRITES = "Give the table that `vrbehavior model judge` writes, or one with its columns"


def _read(path: Path, items: Items) -> pd.DataFrame:
    if not path.is_file():
        raise refuse(f"there is no file {quoted(str(path))}", _AS_JUDGE_WRITES)
    kinds = {name: schema.type_of(items.trials[name]) for name in items.columns}
    kinds = {name: "string" if kind == "integer" else kind for name, kind in kinds.items()}
    return read_plain_table(path, _TYPES | kinds, items.columns[:1])


def _numbers(name: str, table: pd.DataFrame) -> pd.DataFrame:
    """Return those of a table's answers and efforts that are the model's, and are not empty."""
    if "agent" not in table and set(_OF_PEOPLES_TRIALS) & set(table):
        table = table.drop(columns="rt_s", errors="ignore")
    try:
        values = table.filter([*_CHANCES, *EFFORTS]).astype("Float64").astype(float)
    except (TypeError, ValueError):
        what = f"the model {quoted(name)} has text among its answers or times"
        raise refuse(what, "Give numbers, or True and False in response_match") from None
    for chance in values.filter(_CHANCES):
        if not values[chance].dropna().between(0, 1).all():
            raise refuse(
                f"the model {quoted(name)} has a probability outside 0 to 1",
                f"Correct its column {chance}. If the values are percentages, divide them by 100",
            )
    return values.dropna(axis=1, how="all")


def _chances_of_being_right(table: pd.DataFrame, values: pd.DataFrame) -> dict[str, Floats]:
    """Return them by each column that gives them, with the most direct one first."""
    is_match, key = column(table, "is_match"), schema.as_text(table["correct_choice"])
    of_pairs = {
        name: 1 - np.abs(column(values, name) - is_match) for name in ("p_match", "response_match")
    }
    found = {"p_correct": column(values, "p_correct")}
    if n := max((_OF_EACH.index(str(name)) + 1 for name in values.filter(_OF_EACH)), default=0):
        each = values.reindex(columns=_OF_EACH[:n]).to_numpy()
        is_offered, matches = ~np.isnan(each), choices.as_flags(key, n)
        chance = chance_of_right_choice(each, matches & is_offered, is_offered)
        found["p_match_1, ..."] = np.where((matches & ~is_offered).any(axis=1), np.nan, chance)
    if "choice" in table and key.notna().any():
        chosen, right = (
            choices.as_flags(x, choices.MAX_ALTERNATIVES) for x in (table["choice"], key)
        )
        is_known = chosen.any(axis=1) & right.any(axis=1)
        found["choice"] = np.where(is_known, (chosen == right).all(axis=1), np.nan)
    # A study with both kinds of trial has p_correct for both.
    every = of_pairs | found if not np.isnan(is_match).any() else found | of_pairs
    return {name: x for name, x in every.items() if not np.isnan(x).all()}


def predictions_in(name: str, source: pd.DataFrame | Path, items: Items) -> Predictions:
    """Return a table's mean chance of being right, and its mean effort, for each item."""
    table = source if isinstance(source, pd.DataFrame) else _read(source, items)
    answers = [*_CHANCES, "choice"]
    if not set(items.columns) <= set(table) or not set(answers) & set(table):
        what = (
            f"the table {quoted(name)} needs the columns {', '.join(items.columns)}, and p_match "
            "or response_match (for choices among alternatives: p_correct or choice)"
        )
        raise refuse(what, _AS_JUDGE_WRITES)
    values, item = _numbers(name, table), items.rows_in(table)
    if table.filter(answers).isna().all(axis=None):
        what = f"the model {quoted(name)} has no answers"
        raise refuse(what, f"Fill in its column {table.filter(answers).columns[0]}")
    if (item < 0).all():
        what = (
            f"the model {quoted(name)} lists none of the items that participants saw, such as "
            f"{quoted(items.table.index[0])}"
        )
        raise refuse(what, "Write the items' names alike in both tables, with the same folders")
    table, values, item = table[item >= 0], values[item >= 0], item[item >= 0]
    table = table.assign(is_match=items.table["is_match"].to_numpy()[item])
    if "correct_choice" not in table:
        known = items.trials.reindex(columns=["correct_choice"])["correct_choice"]
        table = table.assign(correct_choice=items.sole(known).to_numpy()[item])
    offered = {
        "correct": _chances_of_being_right(table, values),
        "rt_s": {str(effort): column(values, str(effort)) for effort in values.filter(EFFORTS)},
    }
    every_item, means = range(len(items)), {}
    for measure, columns in offered.items():
        for predictor, x in itertools.islice(columns.items(), 1):
            mean = pd.Series(x).groupby(item).mean().reindex(every_item).to_numpy()
            means[measure] = predictor, mean[None, :, None]
    shape = schema.as_text(table.reindex(columns=["shape"])["shape"]).groupby(item).first()
    splits = Splits.none(items.n_people, len(items))
    return Predictions(means, splits, items.shapes(shape.reindex(every_item)))
