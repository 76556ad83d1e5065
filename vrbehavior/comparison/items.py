"""People against models picture by picture, for studies that recorded only answers and times."""

import os
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from vrbehavior._utils.arrays import Floats, Integers
from vrbehavior._utils.files import PathLike
from vrbehavior.data import schema, selection
from vrbehavior.data.record import Record, contents_of
from vrbehavior.errors import DataWarning, counted, quoted, refuse
from vrbehavior.io.formats.plain_tables import read_plain_table
from vrbehavior.stats.samples.tables import Row, excluded_text, some_names
from vrbehavior.stimuli.pairs import ROLES
from vrbehavior.stimuli.trial_lists import generator

N_RESAMPLES, N_HALVINGS = 2000, 200
FEWEST_ITEMS = 8

Table = pd.DataFrame | PathLike
# For each of people's measures, the model's columns that can predict it. The first found is used.
_PREDICTORS = {"correct": ("p_match", "response_match"), "rt_s": ("rt_s", "steps", "n_actions")}
_TYPES = dict.fromkeys(("p_match", "rt_s", "steps", "n_actions"), "number")
# `model judge` gives no times, so an rt_s beside one of these columns is people's own.
_PEOPLES_TIMES = ("participant", "familiar", "response_match_in_file")
_TYPES |= {"response_match": "boolean"} | dict.fromkeys(("shape", *_PEOPLES_TIMES), "string")
_ITEM = " item"  # a helper column: no column from a file can begin with a space
_GANIS_KIEVIT_NAME = r"(?:^|/)(\d+)_\d+(?:_R)?\.\w+$"  # the shape, the angle, and R for a mirror
_COLUMNS = ["model", "measure", "predictor", "estimate", "ci_low", "ci_high", "ceiling"]
_COLUMNS += ["reliability", "split_half", "n_items", "n_shapes", "n_participants", "n_trials"]


def _names(table: pd.DataFrame, columns: list[str]) -> "pd.Series[str]":
    """Return each row's picture, or pair of pictures, spelled alike on any system."""
    first, *others = (
        schema.as_text(table[name]).str.strip().str.replace("\\", "/").str.removeprefix("./")
        for name in columns
    )
    return first.str.cat(pd.concat(others, axis=1), sep=" and ") if others else first


def _item_columns(trials: pd.DataFrame, item: str | Sequence[str] | None) -> list[str]:
    if item:
        return selection.column_names(trials, item)
    for columns in (["image"], list(ROLES)):
        if set(columns) <= set(trials):
            return columns
    what = "people's trials have no column image, and none target and movable"
    raise refuse(what, "Name the column that tells the pictures apart, with item= or --item")


def _by_name(models: Table | Iterable[Table] | Mapping[str, Table]) -> dict[str, Table]:
    if isinstance(models, Mapping):
        return {str(name): table for name, table in models.items()}
    tables = [models] if isinstance(models, pd.DataFrame | str | os.PathLike) else list(models)
    names = [Path(t).stem if isinstance(t, str | os.PathLike) else "model" for t in tables]
    for table in tables:
        if isinstance(table, str | os.PathLike) and not Path(table).is_file():
            remedy = "Give the table that `vrbehavior model judge` writes, or one like it"
            raise refuse(f"there is no file {quoted(os.fspath(table))}", remedy)
    if not names or len(set(names)) < len(names):
        raise refuse("the models have no names, or share one", "Give a dict of names and tables")
    return dict(zip(names, tables, strict=True))


def _judgements(name: str, table: Table, columns: list[str]) -> pd.DataFrame:
    """Return a model's mean of each predictor, and any shape, by item."""
    if not isinstance(table, pd.DataFrame):
        table = read_plain_table(Path(table), _TYPES | dict.fromkeys(columns, "string"), columns)
    if not set(columns) <= set(table) or not set(_PREDICTORS["correct"]) & set(table):
        what = f"{quoted(name)} needs {', '.join(columns)}, and p_match or response_match"
        raise refuse(what, "Give the table that `vrbehavior model judge` writes, or one like it")
    if set(_PEOPLES_TIMES) & set(table):
        table = table.drop(columns="rt_s", errors="ignore")
    try:
        values = table.filter([x for xs in _PREDICTORS.values() for x in xs]).astype("Float64")
    except (TypeError, ValueError):
        raise refuse(f"{quoted(name)} has text among its answers", "Give numbers") from None
    chances = values.filter(_PREDICTORS["correct"])
    if ((chances < 0) | (chances > 1)).any(axis=None):
        raise refuse(f"{quoted(name)} has a probability outside 0 to 1", "Give shares, not percent")
    items = _names(table, columns).to_numpy()
    means = values.astype(float).groupby(items).mean().dropna(axis=1, how="all")
    if not set(_PREDICTORS["correct"]) & set(means):
        raise refuse(f"{quoted(name)} has no answers", "Fill in p_match or response_match")
    return means.join(table.filter(["shape"]).groupby(items).first())


def _partial_r(x: Floats, y: Floats, covariates: Floats, weight: Floats) -> float:
    """Return the weighted correlation of x and y, once each is regressed on the covariates."""
    root = np.sqrt(weight * ~np.isnan(x + y))[:, None]
    both, design = np.nan_to_num(np.column_stack([x, y])) * root, covariates * root
    first, second = (both - design @ np.linalg.lstsq(design, both)[0]).T
    if (np.array([first @ first, second @ second]) <= 1e-12 * np.square(both).sum(axis=0)).any():
        return np.nan
    return float(first @ second / np.sqrt((first @ first) * (second @ second)))


def _shape_of(items: pd.DataFrame, judged: pd.DataFrame) -> tuple[Integers, str]:
    """Return the number of each item's shape, and a note on where that came from."""
    from_name = items.index.to_series().str.extract(_GANIS_KIEVIT_NAME)[0]
    sources = [
        (items["shape"], ""),
        (judged.reindex(index=items.index, columns=["shape"])["shape"], ""),
        (from_name, "A picture's shape is the number that begins its name."),
    ]
    for shapes, note in sources:
        if shapes.notna().all() and shapes.nunique() > 1:
            return pd.factorize(shapes)[0], note
    note = "With no column shape, the interval resamples pictures, and may be too narrow."
    return np.arange(len(items)), note


def _score(
    trials: pd.DataFrame, measure: str, judged: pd.DataFrame, predictor: str, seed: int
) -> Row:
    """Correlate a predictor with the mean of a measure over the ``trials`` of each item."""
    items = trials.groupby(_ITEM)[["shape", "disparity_deg", "is_match"]].first()
    if len(items) < FEWEST_ITEMS:
        size = {"n_items": len(items), "n_participants": trials["participant"].nunique()}
        return size | {"note": f"This needs {FEWEST_ITEMS} pictures, and has {len(items)}."}
    is_match, x = items["is_match"].to_numpy(float), judged[predictor][items.index].to_numpy()
    if measure == "correct":
        x = np.where(is_match, x, 1 - x)
    shape, note = _shape_of(items, judged)
    line = np.column_stack([np.ones(len(x)), items["disparity_deg"].fillna(0)])
    covariates = np.hstack([line, line * is_match[:, None]])
    cell = (
        pd.factorize(trials["participant"])[0],
        items.index.get_indexer(pd.Index(trials[_ITEM])),
    )
    sums, counts = np.zeros((2, cell[0].max() + 1, len(items)))
    np.add.at(sums, cell, trials[measure].to_numpy(float))
    np.add.at(counts, cell, 1)

    def means(who: Any) -> Floats:
        n = counts[who].sum(axis=0)
        return np.asarray(sums[who].sum(axis=0) / np.where(n > 0, n, np.nan))

    y, one, rng, n_shapes = means(slice(None)), np.ones(len(x)), generator(seed), shape.max() + 1
    row = {"n_items": len(x), "n_shapes": n_shapes, "n_participants": len(sums)}
    row |= {"n_trials": len(trials), "estimate": _partial_r(x, y, covariates, one), "note": note}
    halves = (rng.permutation(len(sums)) % 2 == 0 for _ in range(N_HALVINGS))
    r = pd.Series([_partial_r(means(h), means(~h), covariates, one) for h in halves]).mean()
    reliability = 2 * r / (1 + r) if r > 0 else np.nan  # Spearman and Brown
    row |= {"split_half": r, "reliability": reliability, "ceiling": np.sqrt(reliability)}
    if np.isnan(row["estimate"]):
        return row | {"note": "The model or the people do not vary from picture to picture."}
    draws = rng.multinomial(n_shapes, np.full(n_shapes, 1 / n_shapes), N_RESAMPLES)
    resampled = pd.Series([_partial_r(x, y, covariates, drawn[shape] * 1.0) for drawn in draws])
    return row | {"ci_low": resampled.quantile(0.025), "ci_high": resampled.quantile(0.975)}


def _rows(trials: pd.DataFrame, name: str, judged: pd.DataFrame, seed: int) -> Iterator[Row]:
    names = trials[_ITEM].unique()
    if not judged.index.isin(names).any():
        what = f"{quoted(name)} names none of people's pictures, such as {quoted(names[0])}"
        raise refuse(what, "Spell them alike in both tables, with the same folders")
    for measure, predictors in _PREDICTORS.items():
        own = trials if measure == "correct" else trials[trials["correct"]].dropna(subset=measure)
        predictor = next((column for column in predictors if column in judged), None)
        if own.empty or predictor is None:
            continue
        is_judged = own[_ITEM].isin(judged[predictor].dropna().index)
        row = _score(own[is_judged], measure, judged, predictor, seed)
        if len(lacking := own[_ITEM][~is_judged].unique()):
            left_out = f"Left out {counted(len(lacking), 'picture')} with no {predictor}: "
            left_out += f"{some_names(lacking)}."
            warnings.warn(f"{quoted(name)}: {left_out}", DataWarning, stacklevel=3)
            row["note"] = f"{row['note']} {left_out}".strip()
        label = "answered trials" if measure == "correct" else "correct trials"
        yield {"model": name, "measure": measure, "predictor": predictor, "filter": label} | row


def compare_items(
    humans: Record,
    models: Table | Iterable[Table] | Mapping[str, Table],
    *,
    item: str | Sequence[str] | None = None,
    seed: int = 0,
) -> pd.DataFrame:
    """Score whether a model finds the same pictures hard as people do.

    The ``estimate`` is the correlation over pictures, with disparity, ``is_match`` and their
    product partialled out, of the model's probability of being right with people's accuracy.
    Where there are times, another row correlates its effort with people's mean time when correct.
    The 95% interval resamples shapes. ``split_half`` is the same correlation between halves of the
    people, ``reliability`` is 2r / (1 + r) of that, and ``ceiling``, its root, is what a perfect
    model could expect.

    Parameters
    ----------
    humans
        From ``read`` or ``analyze``, of one setup, with ``is_match`` and the answers.
    models
        A table or its file, a list of them, or a dict by the names to show. Each has the column
        ``item``, and ``p_match`` or ``response_match``, as ``vrbehavior model judge`` writes
        them. Its effort is ``rt_s``, ``steps`` or ``n_actions``. Rows of one picture are averaged.
    item
        The column that names the picture, in people's trials and in the models' tables. By
        default it is ``image``, or else ``target`` and ``movable`` together.
    """
    contents = contents_of(humans)
    trials = contents.trials
    columns = _item_columns(trials, item)
    if trials["setup"].nunique() > 1:
        what = f"the trials are of several setups: {some_names(trials['setup'].unique())}"
        raise refuse(what, "Choose one with .filter(setup=...), or with --setup")
    trials = trials.assign(**{_ITEM: _names(trials, columns)})
    trials = trials.dropna(subset=[_ITEM, "correct", "is_match"]).astype({"correct": bool})
    if trials.empty:
        raise refuse("no trial has a picture, is_match and an answer", "Read the logs with them")
    kinds = trials.groupby(_ITEM)[["is_match", "disparity_deg"]].nunique().max(axis=1)
    if (kinds > 1).any():
        what = f"the picture {quoted(kinds.idxmax())} has more than one is_match or disparity_deg"
        raise refuse(what, "Name the column that tells the pictures apart as the item")
    if trials["disparity_deg"].notna().any():
        schema.require(trials, ["disparity_deg"], "Comparing pictures")
    rows: list[Row] = []
    for name, table in _by_name(models).items():
        rows += _rows(trials, name, _judgements(name, table, columns), seed)
    result = pd.DataFrame(rows, columns=[*_COLUMNS, "filter", "excluded", "note"])
    result["filter"] += " (simulated)" * contents.is_simulated
    return result.assign(excluded=excluded_text(contents.exclusions))
