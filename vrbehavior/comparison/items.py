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
from vrbehavior.comparison.histograms import check_one_setup
from vrbehavior.data import schema, selection
from vrbehavior.data.record import Record, contents_of
from vrbehavior.errors import DataWarning, counted, quoted, refuse
from vrbehavior.io.formats.plain_tables import read_plain_table
from vrbehavior.stats.display.result import Result
from vrbehavior.stats.grouping.tables import Row, excluded_text, some_names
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
_AS_JUDGE_WRITES = "Give the table that `vrbehavior model judge` writes, or one with its columns"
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
    what = "the logs name no pictures: they have no column 'image', nor 'target' and 'movable'"
    raise refuse(what, "Say which column names the pictures, with --item or in Python with item=")


def _by_name(models: Table | Iterable[Table] | Mapping[str, Table]) -> dict[str, Table]:
    if isinstance(models, Mapping):
        return {str(name): table for name, table in models.items()}
    tables = [models] if isinstance(models, pd.DataFrame | str | os.PathLike) else list(models)
    names = [Path(t).stem if isinstance(t, str | os.PathLike) else "model" for t in tables]
    for table in tables:
        if isinstance(table, str | os.PathLike) and not Path(table).is_file():
            raise refuse(f"there is no file {quoted(os.fspath(table))}", _AS_JUDGE_WRITES)
    if not names or len(set(names)) < len(names):
        what = "two models have the same name" if names else "no model was given"
        raise refuse(
            what, "Give one or more files with different names, or in Python a dict of named tables"
        )
    return dict(zip(names, tables, strict=True))


def _judgements(name: str, table: Table, columns: list[str]) -> pd.DataFrame:
    """Return a model's mean of each predictor, and any shape, by item."""
    if not isinstance(table, pd.DataFrame):
        table = read_plain_table(Path(table), _TYPES | dict.fromkeys(columns, "string"), columns)
    if not set(columns) <= set(table) or not set(_PREDICTORS["correct"]) & set(table):
        what = (
            f"the table {quoted(name)} needs the columns {', '.join(columns)}, and p_match or "
            "response_match"
        )
        raise refuse(what, _AS_JUDGE_WRITES)
    if set(_PEOPLES_TIMES) & set(table):
        table = table.drop(columns="rt_s", errors="ignore")
    try:
        values = table.filter([x for xs in _PREDICTORS.values() for x in xs]).astype("Float64")
    except (TypeError, ValueError):
        what = f"the model {quoted(name)} has text among its answers or times"
        raise refuse(what, "Give numbers, or True and False in response_match") from None
    chances = values.filter(_PREDICTORS["correct"])
    if ((chances < 0) | (chances > 1)).any(axis=None):
        what = f"the model {quoted(name)} has a probability outside 0 to 1"
        raise refuse(
            what,
            "Correct its column p_match or response_match. If the values are percentages, divide "
            "them by 100",
        )
    items = _names(table, columns).to_numpy()
    means = values.astype(float).groupby(items).mean().dropna(axis=1, how="all")
    if not set(_PREDICTORS["correct"]) & set(means):
        what = f"the model {quoted(name)} has no answers"
        raise refuse(what, "Fill in its column p_match or response_match")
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
        (from_name, "Each picture's shape was taken to be the number that begins its name."),
    ]
    for shapes, note in sources:
        if shapes.notna().all() and shapes.nunique() > 1:
            return pd.factorize(shapes)[0], note
    note = (
        "The interval resamples pictures and may be too narrow, because the pictures' shapes are "
        "unknown. To resample shapes, add a column named shape."
    )
    return np.arange(len(items)), note


def _score(
    trials: pd.DataFrame, measure: str, judged: pd.DataFrame, predictor: str, seed: int
) -> Row:
    """Correlate a predictor with the mean of a measure over the ``trials`` of each item."""
    by_item = trials.groupby(_ITEM)
    items = by_item[["shape", "disparity_deg", "is_match"]].first()
    if len(items) < FEWEST_ITEMS:
        size = {"n_items": len(items), "n_participants": trials["participant"].nunique()}
        note = (
            f"A correlation needs {FEWEST_ITEMS} pictures, but the data have {len(items)}. Include "
            "more pictures."
        )
        return size | {"note": note}
    is_match, x = items["is_match"].to_numpy(float), judged[predictor][items.index].to_numpy()
    if measure == "correct":
        x = np.where(is_match, x, 1 - x)
    shape, note = _shape_of(items, judged)
    line = np.column_stack([np.ones(len(x)), items["disparity_deg"].fillna(0)])
    covariates = np.hstack([line, line * is_match[:, None]])
    person, item = pd.factorize(trials["participant"])[0], by_item.ngroup().to_numpy()
    sums, counts = np.zeros((2, person.max() + 1, len(items)))
    np.add.at(sums, (person, item), trials[measure].to_numpy(float))
    np.add.at(counts, (person, item), 1)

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
        who = "model gives" if np.isnan(_partial_r(x, x, covariates, one)) else "people give"
        note = (
            f"There is no correlation, as the {who} the same value to all pictures of a "
            "disparity and trial type. Use pictures that differ more in difficulty."
        )
        return row | {"note": note}
    draws = rng.multinomial(n_shapes, np.full(n_shapes, 1 / n_shapes), N_RESAMPLES)
    resampled = pd.Series([_partial_r(x, y, covariates, drawn[shape] * 1.0) for drawn in draws])
    return row | {"ci_low": resampled.quantile(0.025), "ci_high": resampled.quantile(0.975)}


def _rows(trials: pd.DataFrame, name: str, judged: pd.DataFrame, seed: int) -> Iterator[Row]:
    names = trials[_ITEM].unique()
    if not judged.index.isin(names).any():
        what = (
            f"the model {quoted(name)} lists none of the pictures that participants saw, such as "
            f"{quoted(names[0])}"
        )
        raise refuse(what, "Write the pictures' names alike in both tables, with the same folders")
    for measure, predictors in _PREDICTORS.items():
        own = trials if measure == "correct" else trials[trials["correct"]].dropna(subset=measure)
        predictor = next((column for column in predictors if column in judged), None)
        if own.empty or predictor is None:
            continue
        is_judged = own[_ITEM].isin(judged[predictor].dropna().index)
        row = _score(own[is_judged], measure, judged, predictor, seed)
        if len(lacking := own[_ITEM][~is_judged].unique()):
            left_out = f"The score omits {counted(len(lacking), 'picture')} for which the model "
            left_out += f"has no {predictor}: {some_names(lacking)}."
            warnings.warn(f"Model {quoted(name)}: {left_out}", DataWarning, stacklevel=3)
            row["note"] = f"{row['note']} {left_out}".strip()
        label = "answered trials" if measure == "correct" else "correct trials"
        yield {"model": name, "measure": measure, "predictor": predictor, "filter": label} | row


def compare_items(
    humans: Record,
    models: Table | Iterable[Table] | Mapping[str, Table],
    *,
    item: str | Sequence[str] | None = None,
    seed: int = 0,
) -> Result:
    """Score whether a model finds the same pictures hard as people do.

    The score is the correlation, over pictures, of the model's probability of being right with
    people's accuracy. The disparity, whether the pair matches, and their product are partialled
    out. Where there are times, the model's effort is also correlated with people's mean time on
    correct trials.

    Parameters
    ----------
    humans : Study or Behavior
        People's trials of one setup, from ``read`` or ``analyze``, with ``is_match`` and answers.
    models : DataFrame, path, list or dict
        A table or its file, a list of them, or a dict by the names to show. Each names the pictures
        and has ``p_match`` or ``response_match``, as ``vrbehavior model judge`` writes them. Its
        effort is ``rt_s``, ``steps`` or ``n_actions``. Several rows for one picture are averaged.
    item : str or list of str, optional
        The column that names the picture, in people's trials and in the models' tables. By
        default it is ``image``, or else ``target`` and ``movable`` together.
    seed : int, default 0
        The seed of the resampling.

    Returns
    -------
    Result
        A row for each ``model`` and ``measure`` of people's, with the model's column in
        ``predictor``. ``estimate`` is the correlation, and its 95% interval, ``ci_low`` to
        ``ci_high``, comes from resampling shapes. ``split_half`` is the same correlation r between
        halves of the people, and ``reliability`` is 2r / (1 + r). ``ceiling`` is its square root:
        the correlation that a perfect model could expect. ``note`` says what limits a row.

    Examples
    --------
    Simulated people, and a model that knows how hard each picture is:

    >>> import numpy as np, pandas as pd
    >>> import vrbehavior as vb
    >>> rng = np.random.default_rng(0)
    >>> model = pd.DataFrame({"image": range(40), "p_match": rng.uniform(0.5, 1, 40)})
    >>> trials = model.merge(pd.DataFrame({"participant": range(30)}), how="cross")
    >>> trials = trials.assign(trial=trials["image"], disparity_deg=60, is_match=True)
    >>> trials["correct"] = rng.random(len(trials)) < trials["p_match"]
    >>> vb.compare_items(vb.Study(trials), model)[["estimate", "ceiling"]].round(1)
       estimate  ceiling
    0       0.9      0.9
    """
    contents = contents_of(humans)
    trials = contents.trials
    columns = _item_columns(trials, item)
    check_one_setup(trials)
    trials = trials.assign(**{_ITEM: _names(trials, columns)})
    trials = trials.dropna(subset=[_ITEM, "correct", "is_match"]).astype({"correct": bool})
    if trials.empty:
        what = "no trial gives a picture's name, a trial type (is_match) and an answer together"
        raise refuse(
            what,
            "If the logs hold all three, name their columns in a layout file. Without them, "
            "people and models cannot be compared on pictures",
        )
    kinds = trials.groupby(_ITEM)[["is_match", "disparity_deg"]].nunique().max(axis=1)
    if (kinds > 1).any():
        what = f"the picture {quoted(kinds.idxmax())} has several trial types or disparities"
        raise refuse(
            what,
            "Each name must stand for one picture. Say which column has such names, with --item "
            "or in Python with item=",
        )
    if trials["disparity_deg"].notna().any():
        schema.require(trials, ["disparity_deg"], "Comparing pictures")
    rows: list[Row] = []
    for name, table in _by_name(models).items():
        rows += _rows(trials, name, _judgements(name, table, columns), seed)
    result = pd.DataFrame(rows, columns=[*_COLUMNS, "filter", "excluded", "note"])
    if contents.is_simulated:
        result["filter"] += " (simulated)"
    return Result(result.assign(excluded=excluded_text(contents.exclusions)))
