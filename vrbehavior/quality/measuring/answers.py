"""Measure each session's answers: whether they are right, and where they look like guesses."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from vrbehavior._utils.angles import bin_centres
from vrbehavior._utils.arrays import Flags, Floats
from vrbehavior.data import choices, schema
from vrbehavior.data.order import place_shown
from vrbehavior.errors import counted
from vrbehavior.quality.sessions import SESSION, Measured, Sessions

_COMPETENT = 0.6  # of the way from chance to no errors, as 80% is from 50%. Those who try reach it
_KINDS = ("a match pair", "a mirror pair", "the match on side 1", "the match on side 2")
_ALPHA = 0.05
_FEWEST_GUESSES, _LEAST_SHARE_GUESSED = 8, 1 / 8  # a shorter run of errors at the end is a slip
_CLEARLY_BELOW_CHANCE_Z = -2.4


def accuracy_below_chance(sessions: Sessions) -> Measured:
    """Return the accuracy of the sessions in which it is clearly below chance."""
    correct = sessions.grouped(sessions.trials["correct"].astype(float))
    chance = sessions.chance
    z = (correct.mean() - chance) / np.sqrt(chance * (1 - chance) / correct.count())
    return correct.mean()[z < _CLEARLY_BELOW_CHANCE_Z]


def share_of_time_outs(sessions: Sessions) -> Measured:
    """Return the share of trials with no answer. A paper test is not meant to be finished."""
    table, chooses = sessions.answers, sessions.grouped(choices.is_choice(sessions.trials)).all()
    return (table["n_time_outs"] / table["n_trials"]).mask(chooses & table["median_rt_s"].isna())


def _kinds(trials: pd.DataFrame) -> "pd.Series[float]":
    """Return which of two answers is right on each trial, as its place in ``_KINDS``."""
    kinds = 1 - trials["is_match"].astype(float)
    if {"n_alternatives", "correct_choice"} <= set(trials.columns):
        of_two = trials["n_alternatives"].eq(2).fillna(False) & choices.is_choice(trials)
        side = schema.as_text(trials["correct_choice"]).map({"1": 2, "2": 3}).astype(float)
        kinds = kinds.fillna(side.where(of_two))
    return kinds


def _look_like_guesses(n_correct: ArrayLike, n: ArrayLike, chance: ArrayLike) -> Flags:
    """Say whether answers are not significantly above chance, and significantly below competent.

    The second test needs evidence, so that nobody fails only for having few trials.
    """
    from scipy.special import bdtr, bdtrc  # reading never needs SciPy, which is slow to import

    n_correct, n = np.asarray(n_correct, int), np.asarray(n, int)
    chance = np.asarray(chance, float)
    is_no_better = bdtrc(n_correct - 1, n, chance) >= _ALPHA
    return np.asarray(
        is_no_better & (bdtr(n_correct, n, chance + _COMPETENT * (1 - chance)) < _ALPHA)
    )


def accuracy_of_guessers(sessions: Sessions) -> pd.DataFrame:
    """Return the accuracy of the sessions whose answers, taken together, look like guesses."""
    correct = sessions.grouped(sessions.trials["correct"].astype(float))
    trials = correct.count().map(lambda n: counted(n, "trial"))
    found = pd.DataFrame({"value": correct.mean(), "trials": trials})
    kinds, scores = _kinds(sessions.trials), sessions.trials["correct"].astype(float)
    found["kinds"] = ""
    for one, other in ((0, 1), (2, 3)):
        a, b = (sessions.grouped(scores.where(kinds == kind)).mean() for kind in (one, other))
        for n in found.index[(a - b).abs() >= 0.3]:
            found.loc[n, "kinds"] = (
                f": {a[n]:.0%} with {_KINDS[one]}, {b[n]:.0%} with {_KINDS[other]}"
            )
    return found[_look_like_guesses(correct.sum(), correct.count(), sessions.chance)]


def _scored(sessions: Sessions) -> pd.DataFrame:
    """Return the trials that are right or wrong, with their session's number and a ``stratum``.

    Trials of one stratum have a like disparity, and so are about equally hard.
    """
    trials = sessions.trials
    stratum = np.nan_to_num(bin_centres(trials["disparity_deg"]))
    table = trials[[*SESSION, "trial"]].assign(number=sessions.number, stratum=stratum)
    table = table.assign(kind=_kinds(trials), chance=sessions.number.map(sessions.chance))
    return table.assign(correct=trials["correct"].astype(float)).dropna(subset="correct")


def _z_of_worse(own: pd.DataFrame, n_correct: Floats, n: Floats) -> Floats:
    """Return Mantel and Haenszel's z that some of the trials are answered worse than the others.

    ``n`` counts those trials (choice, stratum), with the strata of ``own`` in sorted order.
    """
    size, accuracy = own.groupby("stratum")["correct"].agg(["size", "mean"]).to_numpy().T
    variance = n * (size - n) / np.maximum(size - 1, 1) @ (accuracy * (1 - accuracy))
    shortfall = n @ accuracy - n_correct - 0.5  # with the correction for continuity
    return np.asarray(shortfall / np.sqrt(np.maximum(variance, 1e-9)))


def _worst_part(own: pd.DataFrame, n_correct: Floats, n: Floats) -> tuple[int, dict[str, Any]]:
    """Return the choice of trials that most clearly holds guesses, while the others do not."""
    n_chosen, n_right = n.sum(axis=1), own["correct"].sum()
    chance = own["chance"].iloc[0]
    is_guessed = _look_like_guesses(n_correct, n_chosen, chance) & (n_chosen < len(own))
    is_guessed &= ~_look_like_guesses(n_right - n_correct, len(own) - n_chosen, chance)
    z = np.where(is_guessed, _z_of_worse(own, n_correct, n), -np.inf)
    worst = int(z.argmax())
    return worst, {
        "value": z[worst],
        "accuracy": n_correct[worst] / max(n_chosen[worst], 1),
        "trials": counted(int(n_chosen[worst]), "trial"),
        "others": (n_right - n_correct[worst]) / max(len(own) - n_chosen[worst], 1),
    }


def _as_measured(found: dict[Any, dict[str, Any]]) -> pd.DataFrame:
    return pd.DataFrame.from_dict(found, orient="index") if found else pd.DataFrame({"value": []})


def guesses_on_one_kind(sessions: Sessions) -> Measured:
    """Return how clearly the trials with one right answer, and only they, look like guesses."""
    scored, found = _scored(sessions).dropna(subset="kind"), {}
    kinds = scored.groupby(["number", "kind"])["correct"].agg(["sum", "size"])
    suspects = kinds[_look_like_guesses(kinds["sum"], kinds["size"], 0.5)].index.unique("number")
    suspects = suspects.difference(accuracy_of_guessers(sessions).index)  # which names the kinds
    for number, own in scored[scored["number"].isin(suspects)].groupby("number"):
        present = np.unique(own["kind"].to_numpy(int))
        chosen = (own["kind"].to_numpy() == present[:, None]).astype(float)
        in_stratum = pd.get_dummies(own["stratum"]).to_numpy(float)
        worst, facts = _worst_part(own, chosen @ own["correct"].to_numpy(), chosen @ in_stratum)
        found[number] = facts | {"kind": _KINDS[present[worst]]}
    return _as_measured(found)


def guesses_to_the_end(sessions: Sessions) -> Measured:
    """Return how clearly the answers from some trial to a session's end look like guesses."""
    scored, found = _scored(sessions), {}
    scored["stratum"] += 1000 * scored["kind"].fillna(1)  # and of one kind
    scored["place"] = place_shown(sessions.contents)[scored.index]
    scored = scored.dropna(subset="place").sort_values("place", ascending=False)
    from_the_end = scored.groupby(["number", *SESSION], sort=False)["correct"]
    scored = scored.assign(n_correct=from_the_end.cumsum(), n=from_the_end.cumcount() + 1)
    is_suspect = _look_like_guesses(scored["n_correct"], scored["n"], scored["chance"])
    fewest = np.maximum(_FEWEST_GUESSES, _LEAST_SHARE_GUESSED * from_the_end.transform("size"))
    scored["is_suspect"] = is_suspect & (scored["n"] >= fewest)
    suspects = scored.loc[scored["is_suspect"], "number"]
    for number, own in scored[scored["number"].isin(suspects)].groupby("number"):
        in_stratum = pd.get_dummies(own["stratum"], dtype=float)
        n = in_stratum.groupby([own[name] for name in SESSION]).cumsum()[own["is_suspect"]]
        starts = own[own["is_suspect"]]
        worst, facts = _worst_part(own, starts["n_correct"].to_numpy(), n.to_numpy())
        start = starts.iloc[worst]
        of_session = f" of session {start['session']}" if own["session"].nunique() > 1 else ""
        found[number] = facts | {"start": f"trial {start['trial']}{of_session}"}
    return _as_measured(found)
