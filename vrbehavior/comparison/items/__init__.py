"""People against models item by item: does a model find the same items hard and slow?"""

import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import pandas as pd

from vrbehavior._utils.files import PathLike
from vrbehavior._utils.parallel import check_jobs
from vrbehavior.comparison.histograms import check_one_setup
from vrbehavior.comparison.items.agents import predictions_by
from vrbehavior.comparison.items.definition import Items
from vrbehavior.comparison.items.judged import predictions_in
from vrbehavior.comparison.items.scores import rows_of
from vrbehavior.comparison.models import MAX_SPLITS, by_name, naming_the_model
from vrbehavior.data.behavior import Behavior
from vrbehavior.data.record import contents_of
from vrbehavior.data.study import Study
from vrbehavior.detection.analysis import analyze
from vrbehavior.errors import refuse
from vrbehavior.modeling.agent import Agent
from vrbehavior.modeling.likelihood.answer_keys import with_scorable_answers
from vrbehavior.modeling.pictures import with_pictures
from vrbehavior.modeling.simulation import check_count
from vrbehavior.stats.display.result import Result
from vrbehavior.stats.grouping.tables import Row, excluded_text
from vrbehavior.stimuli.trial_lists import generator

N_SPLITS = 3

Model = Agent | pd.DataFrame | PathLike

_COLUMNS = ["model", "measure", "predictor", "estimate", "ci_low", "ci_high", "ceiling"]
_COLUMNS += ["reliability", "split_half", "n_items", "n_shapes", "n_participants", "n_trials"]
_COLUMNS += ["filter", "partialled_out", "held_out", "excluded", "note"]


def _table(model: object) -> tuple[str, pd.DataFrame | Path]:
    if isinstance(model, str | os.PathLike):
        return Path(model).stem, Path(model)
    if isinstance(model, pd.DataFrame):
        return "model", model
    what = "simulated trials cannot be compared by item"
    raise refuse(what, "Give the agent itself, or a table of its answers to the items")


def compare_items(
    humans: Study | Behavior,
    models: Model | Iterable[Model] | Mapping[str, Model],
    *,
    item: str | Sequence[str] | None = None,
    shape: str | Sequence[str] | None = None,
    images: PathLike | None = None,
    axis: str = "any",
    weights: PathLike | None = None,
    n_splits: int = N_SPLITS,
    seed: int = 0,
    n_jobs: int | None = None,
) -> Result:
    """Score whether a model finds the same items hard and slow as people do.

    One score is the correlation, over items, of the model's probability of being right with
    people's accuracy. The other is that of its effort with people's mean time on correct trials.
    The disparity, the trial type and their product are partialled out, where the study has them.

    An agent with anything to fit is cross-validated. The people are split into halves, and the
    shapes into 2 to 4 folds. Each fit leaves out one half and one fold, and is scored only on that
    half's responses to that fold's items. Each fold's own mean and slopes are partialled out too.

    Parameters
    ----------
    humans : Study or Behavior
        People's trials of one setup, from ``read`` or ``analyze``, with answers or times.
    models : model, list or dict
        One model, a list of them, or a dict by the names to show. A model is an agent, its name,
        or a table of answers or its file. A table names the items and has ``p_match`` or
        ``response_match``, as ``vrbehavior model judge`` writes them. For choices among
        alternatives it has ``p_correct``, or ``p_match_1`` and so on, or ``choice``. Its effort is
        ``rt_s``, ``steps`` or ``n_actions``. Several rows for one item are averaged.
    item : str or list of str, optional
        The column, or the columns, that name an item, in people's trials and in the models' tables.
        The default is ``image``, or else the other columns of pictures, or else the shapes and
        their orientations.
    shape : str or list of str, optional
        The column of people's trials that names each item's shape. A shape and its mirror image
        must have the same name. By default it is ``shape``, or the number that begins a picture's
        name such as ``12_50_R.jpg``.
    images : str or path, optional
        For agents: the folder of the pictures that the trials name. By default, that of the logs.
    axis : {"any", "vertical", "horizontal", "picture-plane"}, default "any"
        For agents that are given by name and read cube figures: the axis of the test's rotations.
    weights : str or path, optional
        For the neural agents that are given by name: the weights of your own training run.
    n_splits : int, default 3
        How many times the people and the shapes are split anew. The correlations are averaged.
    seed : int, default 0
        The seed of the splits and the simulations.
    n_jobs : int, optional
        How many processes share the fits. The numbers are the same for any number.

    Returns
    -------
    Result
        A row for each ``model`` and ``measure`` of people's, with the model's column in
        ``predictor``. ``estimate`` is the correlation, and its 95% interval, ``ci_low`` to
        ``ci_high``, is a jackknife over shapes. ``split_half`` is the same correlation r between
        halves of the people, and ``reliability`` is 2r / (1 + r). ``ceiling`` is its square root:
        the correlation that a perfect model could expect. ``partialled_out`` names what was
        partialled out, ``held_out`` what the fits did not see, and ``note`` what limits a row.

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
    check_one_setup(contents.trials)
    check_count("splits (n_splits, or --splits)", n_splits, MAX_SPLITS)
    check_jobs(n_jobs)
    generator(seed)  # refuses a bad seed before any work
    items, rows = Items.of(contents, item, shape), list[Row]()
    for name, model in by_name(models, weights, axis, _table).items():
        if isinstance(model, pd.DataFrame | Path):
            predictions = predictions_in(name, model, items)
        else:
            humans = humans if isinstance(humans, Behavior) else analyze(humans)
            with naming_the_model(name, contents):
                shown = with_scorable_answers(with_pictures(humans, images))
                predictions = predictions_by(name, model, shown, items, n_splits, seed, n_jobs)
        rows += rows_of(name, predictions, items, seed)
    result = pd.DataFrame(rows, columns=_COLUMNS)
    if contents.is_simulated:
        result["filter"] += " (simulated)"
    return Result(result.assign(excluded=excluded_text(contents.exclusions)))
