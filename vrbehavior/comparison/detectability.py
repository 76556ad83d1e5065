"""How well a random forest tells a person's trial from a model's run of the same stimulus."""

from functools import partial

import numpy as np
import pandas as pd
import scipy.stats

from vrbehavior._utils import angles
from vrbehavior._utils.arrays import Floats, Integers
from vrbehavior._utils.parallel import run_each
from vrbehavior.data import targets
from vrbehavior.data.measures import TrialArrays, describe
from vrbehavior.data.resampling import signed_length
from vrbehavior.modeling.agent import Columns
from vrbehavior.modeling.turns import kept_axis
from vrbehavior.stats._estimators import intervals
from vrbehavior.stats.grouping.tables import Row

N_RUNS, N_FOLDS, N_TREES, LEAF_SIZE = 10, 5, 200, 10
ACTION_FEATURES = (
    "correct",
    "n_actions",
    "first_amplitude_deg",
    "total_amplitude_deg",
    "residual_deg",
)
TIME_FEATURES = ("rt_s", "planning_s", "action_s", "decision_s")
FEATURE_WORDS = {name: describe(name).words for name in (*ACTION_FEATURES, *TIME_FEATURES)} | {
    "first_amplitude_deg": "first action",
    "residual_deg": "where it stops",
}

_RUNS_TO_EXPLAIN = 2
_NONE = -1000.0  # stands for a missing value, below every real one


def _rounded(angle_deg: Floats) -> Floats:
    """Return angles without the rounding noise by which a forest would know who computed them."""
    angle_deg = angle_deg.round(2)
    return np.where(angle_deg == -180, 180, angle_deg)


def features_of(run: TrialArrays) -> Columns:
    """Return what was done in each trial. Amplitudes and the residual keep their signs."""
    features = {name: run.measure(name) for name in (*ACTION_FEATURES, *TIME_FEATURES)}
    return features | {
        "first_amplitude_deg": run.first("amplitude_deg").round(2),
        "total_amplitude_deg": features["total_amplitude_deg"].round(2),
        "residual_deg": _rounded(features["residual_deg"]),
    }


def stimulus_features(stimuli: pd.DataFrame) -> Floats:
    """Return each trial's signed shorter turn, and whether it is a match."""
    turn_deg = angles.wrap(stimuli["target_deg"] - stimuli["movable_deg"])
    needed_deg = targets.needed_turns_deg(stimuli)
    for other_deg in (
        signed_length(needed_deg, kept_axis(np.abs(needed_deg))),
        stimuli["disparity_deg"],
    ):
        turn_deg = np.where(np.isnan(turn_deg), other_deg, turn_deg)
    return np.column_stack(
        [_rounded(turn_deg), stimuli["is_match"].to_numpy(float, na_value=np.nan)]
    )


def _placements(scores: Floats) -> Floats:
    """Return each trial's term of the area A under the ROC curve of scores (people, model).

    With U the share of the model's scores above the person's, and V the share of people's below
    the model's, it is U + V - A. These have the mean A, and its variance (DeLong et al. 1988).
    """
    ranks = scipy.stats.rankdata(scores).reshape(scores.shape)
    of_people, of_model = (ranks - scipy.stats.rankdata(scores, axis=1)) / scores.shape[1]
    return np.asarray(1 - of_people + of_model - of_model.mean())


def _forest_votes(x: Floats, is_model: Floats, new: Floats, rng: np.random.Generator) -> Floats:
    """Grow a random forest (Breiman 2001), and return its summed votes on ``new``.

    The trees and their predictions are scikit-learn's, and for labels of 0 and 1 regression trees
    split as Gini's index does. The loop is ours, since ``RandomForestClassifier`` takes about twice
    as long on tables of this size (``python -m benchmarks.forest``), and forests take most of the
    time of the strict scores.
    """
    import sklearn  # only here, since it takes a second
    from sklearn.tree import DecisionTreeRegressor

    votes, x = np.zeros(len(new)), np.asfortranarray(x)
    state = np.random.RandomState(rng.integers(2**31))
    tree = DecisionTreeRegressor(
        min_samples_leaf=LEAF_SIZE, max_features="sqrt", random_state=state
    )
    with sklearn.config_context(assume_finite=True, skip_parameter_validation=True):
        for drawn in rng.integers(len(x), size=(N_TREES, len(x))):
            tree.fit(x, is_model, np.bincount(drawn, minlength=len(x)) * 1.0, check_input=False)
            votes += tree.predict(new, check_input=False)
    return votes


def _held_out_scores(
    x: Floats, fold: Integers, n_shuffled: int, rng: np.random.Generator
) -> Floats:
    """Score x (people and model, trial, feature) by forests trained on the other folds.

    Return (1 + n_shuffled, 2, trial): as it is, then with each of the last features shuffled.
    """
    scores, n_features = np.zeros((1 + n_shuffled, *x.shape[:2])), x.shape[2]
    for test in (fold == number for number in np.unique(fold)):
        versions = np.repeat(x[:, test].reshape(1, -1, n_features), 1 + n_shuffled, axis=0)
        for version, feature in enumerate(range(n_features - n_shuffled, n_features), 1):
            rng.shuffle(versions[version, :, feature])
        known, is_model = x[:, ~test].reshape(-1, n_features), np.repeat([0.0, 1.0], (~test).sum())
        votes = _forest_votes(known, is_model, versions.reshape(-1, n_features), rng)
        scores[..., test] = votes.reshape(1 + n_shuffled, 2, -1)
    return scores


def _of_one_run(
    stimulus: Floats,
    people: pd.DataFrame,
    person: Integers,
    seed: int,
    job: tuple[int, pd.DataFrame],
) -> list[Floats]:
    """Return one run's placements: as it is and, for the first runs, with each feature shuffled."""
    (number, run), rng = job, np.random.default_rng([seed, 4, job[0]])
    x = np.array([np.hstack([stimulus, table]) for table in (people, run)], np.float32)
    fold = (rng.permutation(person.max() + 1) % N_FOLDS)[person]
    n_shuffled = len(people.columns) * (number < _RUNS_TO_EXPLAIN)
    return list(
        map(_placements, _held_out_scores(np.nan_to_num(x, nan=_NONE), fold, n_shuffled, rng))
    )


def detectability(
    stimulus: Floats,
    people: pd.DataFrame,
    runs: list[pd.DataFrame],
    participant: Integers,
    seed: int,
    n_jobs: int | None,
) -> Row:
    """Return the mean area under the ROC curve over the model's ``runs``, with a 95% interval.

    The tables have a column for each feature. The interval is over participants (Obuchowski
    1997). Where it lies above 0.5, ``given_away_by`` names the feature whose shuffling costs the
    forests most.
    """
    person = np.unique(participant, return_inverse=True)[1]
    each = partial(_of_one_run, stimulus, people, person, seed)
    results = list(run_each(each, list(enumerate(runs)), "Telling the model from people", n_jobs))
    placements = [whole for whole, *_ in results]
    losses = [[(whole - x).mean() for x in shuffled] for whole, *shuffled in results if shuffled]
    row = mean_over_trials(np.mean(placements, axis=0), participant)
    if row["ci_low"] > 0.5:
        row["given_away_by"] = people.columns[int(np.mean(losses, axis=0).argmax())]
    return row | {"n_runs": len(runs)}


def mean_over_trials(values: Floats, participant: Integers) -> Row:
    """Return the mean of trials' values, with a 95% interval over participants."""
    row = intervals.mean_of(values, np.ones(len(values)), participant, "trials")
    counts = {"n_participants": len(np.unique(participant)), "n_trials": len(values)}
    return {name: row.get(name, np.nan) for name in ("estimate", "ci_low", "ci_high")} | counts
