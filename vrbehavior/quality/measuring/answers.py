"""Measure each session's answers: whether they are right, and where they look like guesses."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from vrbehavior._utils.angles import bin_centres
from vrbehavior._utils.arrays import Flags, Floats
from vrbehavior.data.order import place_shown
from vrbehavior.errors import counted
from vrbehavior.quality.sessions import SESSION, Measured, Sessions

_CHANCE = 0.5  # of guessing between two answers
_COMPETENT = 0.8  # an accuracy that someone who does the task reaches
_ALPHA = 0.05
_FEWEST_GUESSES, _LEAST_SHARE_GUESSED = 8, 1 / 8  # a shorter run of errors at the end is a slip
_CLEARLY_BELOW_CHANCE_Z = -2.4


def accuracy_below_chance(sessions: Sessions) -> Measured:
    """Return the accuracy of the sessions in which it is clearly below chance."""
    correct = sessions.grouped(sessions.trials["correct"].astype(float))
    z = (correct.mean() - _CHANCE) / (_CHANCE / np.sqrt(correct.count()))
    return correct.mean()[z < _CLEARLY_BELOW_CHANCE_Z]


def _look_like_guesses(n_correct: ArrayLike, n: ArrayLike) -> Flags:
    """Say whether answers are not significantly above chance, and significantly below 80%.

    The second test needs evidence, so that nobody fails only for having few trials.
    """
    from scipy.special import bdtr, bdtrc  # reading never needs SciPy, which is slow to import

    n_correct, n = np.asarray(n_correct, int), np.asarray(n, int)
    is_no_better = bdtrc(n_correct - 1, n, _CHANCE) >= _ALPHA
    return np.asarray(is_no_better & (bdtr(n_correct, n, _COMPETENT) < _ALPHA))


def accuracy_of_guessers(sessions: Sessions) -> pd.DataFrame:
    """Return the accuracy of the sessions whose answers, taken together, look like guesses."""
    correct = sessions.grouped(sessions.trials["correct"].astype(float))
    trials = correct.count().map(lambda n: counted(n, "trial"))
    found = pd.DataFrame({"value": correct.mean(), "trials": trials})
    match, mirror = (
        sessions.grouped(sessions.trials["correct"].where(is_kind).astype(float)).mean()
        for is_kind in (sessions.trials["is_match"].eq(kind).fillna(False) for kind in (1, 0))
    )
    found["kinds"] = [
        f": {a:.0%} with a match pair, {b:.0%} with a mirror pair" if abs(a - b) >= 0.3 else ""
        for a, b in zip(match, mirror, strict=True)
    ]
    return found[_look_like_guesses(correct.sum(), correct.count())]


def _scored(sessions: Sessions) -> pd.DataFrame:
    """Return the trials that are right or wrong, with their session's number and a ``stratum``.

    Trials of one stratum have a like disparity, and so are about equally hard.
    """
    trials = sessions.trials
    stratum = np.nan_to_num(bin_centres(trials["disparity_deg"]))
    table = trials[[*SESSION, "trial", "is_match"]].assign(number=sessions.number, stratum=stratum)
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
    is_guessed = _look_like_guesses(n_correct, n_chosen) & (n_chosen < len(own))
    is_guessed &= ~_look_like_guesses(n_right - n_correct, len(own) - n_chosen)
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
    """Return how clearly a session's match or mirror trials, and only they, look like guesses."""
    scored, found = _scored(sessions).dropna(subset="is_match"), {}
    kinds = scored.groupby(["number", "is_match"])["correct"].agg(["sum", "size"])
    suspects = kinds[_look_like_guesses(kinds["sum"], kinds["size"])].index.unique("number")
    suspects = suspects.difference(accuracy_of_guessers(sessions).index)  # which names the kinds
    for number, own in scored[scored["number"].isin(suspects)].groupby("number"):
        is_match = own["is_match"].to_numpy(bool)
        chosen = np.array([is_match, ~is_match], float)
        in_stratum = pd.get_dummies(own["stratum"]).to_numpy(float)
        worst, facts = _worst_part(own, chosen @ own["correct"].to_numpy(), chosen @ in_stratum)
        found[number] = facts | {"kind": ("match", "mirror")[worst]}
    return _as_measured(found)


def guesses_to_the_end(sessions: Sessions) -> Measured:
    """Return how clearly the answers from some trial to a session's end look like guesses."""
    scored, found = _scored(sessions), {}
    scored["stratum"] += 1000 * scored["is_match"].astype(float).fillna(0)  # and of one kind
    scored["place"] = place_shown(sessions.contents)[scored.index]
    scored = scored.dropna(subset="place").sort_values("place", ascending=False)
    from_the_end = scored.groupby(["number", *SESSION], sort=False)["correct"]
    scored = scored.assign(n_correct=from_the_end.cumsum(), n=from_the_end.cumcount() + 1)
    is_suspect = _look_like_guesses(scored["n_correct"], scored["n"])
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
