"""Tests on participants' cell means: repeated-measures ANOVA, and planned contrasts."""

import functools
import itertools
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
import scipy.linalg
import scipy.optimize
import scipy.stats

from vrbehavior import selection
from vrbehavior.errors import refuse
from vrbehavior.kinematics import check_range
from vrbehavior.record import Record
from vrbehavior.stats import intervals
from vrbehavior.stats.measures import VALUE, condition_of, having, trials_of
from vrbehavior.stats.tables import (
    TEST,
    By,
    NoResultError,
    Row,
    counts_of,
    left_out_note,
    need_participants,
    tabulate,
)
from vrbehavior.traces import Floats

MAX_CELLS = 200
_IN_EVERY_CELL = " with trials in every cell"


def _eta_squared_bound(f: float, df1: float, df2: float, share_below: float) -> float:
    """Partial eta squared at which the observed F would be that quantile (Steiger 2004)."""

    def excess(noncentrality: float) -> float:
        return float(scipy.stats.ncf.cdf(f, df1, df2, noncentrality) - share_below)

    if not excess(1e-9) > 0:
        return 0.0
    if f > 1e6:  # scipy's series gives up here, where the bound is 1 to four digits
        return 1.0
    noncentrality = scipy.optimize.brentq(excess, 1e-9, 100 + 20 * f * df1)
    return float(noncentrality / (noncentrality + df1 + df2 + 1))


def _effect(cells: Floats, sizes: Sequence[int], involved: Sequence[bool]) -> Row:
    """One effect's test, from participants' scores on its orthonormal contrasts."""
    bases = [
        scipy.linalg.helmert(size) if takes_part else np.full((1, size), size**-0.5)
        for size, takes_part in zip(sizes, involved, strict=True)
    ]
    scores = cells @ functools.reduce(np.kron, bases).T
    n, df1 = scores.shape
    df2, covariance = df1 * (n - 1), np.atleast_2d(np.cov(scores.T))
    if np.trace(covariance) <= 1e-18 * np.square(cells).mean():
        return {"note": "The effect does not vary between participants, so there is no test."}
    f = n * np.square(scores.mean(axis=0)).sum() / np.trace(covariance)
    epsilon = np.trace(covariance) ** 2 / (df1 * np.square(covariance).sum())
    return {
        "estimate": f * df1 / (f * df1 + df2),
        "ci_low": _eta_squared_bound(f, epsilon * df1, epsilon * df2, 0.975),
        "ci_high": _eta_squared_bound(f, epsilon * df1, epsilon * df2, 0.025),
        "F": f,
        "df1": df1,
        "df2": df2,
        "epsilon": epsilon,
        "p": scipy.stats.f.sf(f, epsilon * df1, epsilon * df2),
        "p_uncorrected": scipy.stats.f.sf(f, df1, df2),
    }


def anova(
    data: Record,
    *,
    dv: str = "rt_s",
    within: str | Sequence[str] = "disparity_deg",
    by: By = None,
    subset: str = "correct_match",
) -> pd.DataFrame:
    """Repeated-measures ANOVA on participants' cell means, a row for each effect.

    ``p`` has the Greenhouse-Geisser correction: its degrees of freedom are ``df1`` and ``df2``
    times ``epsilon``. The estimate is partial eta squared. A participant with an empty cell is
    left out, and named. The paper's design is ``within=["disparity_deg", "setup"]``.
    """
    all_trials = trials_of(data, dv)
    factors = selection.column_names(all_trials, within)
    if not factors:
        raise refuse("within names no factor", "Give one, such as 'disparity_deg'")

    def compute(trials: pd.DataFrame) -> Iterator[Row]:
        used = having(trials, dv).dropna(subset=factors)
        levels = [used[factor].unique().tolist() for factor in factors]
        sizes = list(map(len, levels))
        if min(sizes) < 2:
            raise NoResultError(f"An ANOVA needs 2 levels of {factors[np.argmin(sizes)]}.")
        if np.prod(sizes) > MAX_CELLS:
            raise NoResultError(f"The design has more than {MAX_CELLS} cells. Use a slope.")
        people = used["participant"].unique().tolist()
        means = used.groupby(["participant", *factors])[VALUE].mean()
        cells = means.reindex(pd.MultiIndex.from_product([people, *levels])).to_numpy()
        complete = pd.DataFrame(cells.reshape(len(people), -1), people).dropna()
        need_participants(len(complete), 2, _IN_EVERY_CELL)
        context = counts_of(used[used["participant"].isin(complete.index)])
        context["note"] = left_out_note(trials, complete.index, "an empty cell")
        for order in range(1, len(factors) + 1):
            for effect in itertools.combinations(factors, order):
                row = _effect(complete.to_numpy(), sizes, [name in effect for name in factors])
                yield context | row | {"effect": " x ".join(effect), "also": condition_of(dv)}

    table = tabulate(
        data,
        all_trials,
        compute,
        measure=f"partial_eta_squared of {dv}",
        subset=subset,
        by=[by],
        weighting="participant means",
        columns=["effect", "F", "df1", "df2", "epsilon", "p", "p_uncorrected"],
        across=factors,
    )
    table.insert(table.columns.tolist().index("measure"), "effect", table.pop("effect"))
    return table


def _equivalence(scores: "pd.Series[float]", bound: float | None) -> Row:
    """Two one-sided tests (Schuirmann 1987)."""
    se, df = scores.std() / np.sqrt(len(scores)), len(scores) - 1
    row = {"equivalent_within": abs(scores.mean()) + scipy.stats.t.ppf(0.95, df) * se}
    if bound is not None:
        row["p_equivalence"] = scipy.stats.t.sf((bound - abs(scores.mean())) / se, df)
    return row | {"equivalence_bound": bound}


def contrast(
    data: Record,
    weights: Mapping[Any, float],
    *,
    dv: str = "rt_s",
    within: str = "disparity_deg",
    equivalence_bound: float | None = None,
    by: By = None,
    subset: str = "correct_match",
) -> pd.DataFrame:
    """A planned contrast of participants' means, such as ``{180: 1, 120: -1}``.

    A large ``p`` does not show that two conditions are alike. For that, give the smallest
    difference that matters as ``equivalence_bound``, in ``dv``'s unit, and read ``p_equivalence``.
    ``equivalent_within`` is the smallest bound that would pass at the 5% level.
    """
    sizes = list(weights.values()) if isinstance(weights, Mapping) else []
    if len(sizes) < 2 or not all(sizes) or not abs(sum(sizes)) < 1e-9:
        what = "a contrast needs a weight for each level; they must sum to 0, and none may be 0"
        raise refuse(what, "Write, for example, {180: 1, 120: -1}")
    if equivalence_bound is not None:
        check_range("the equivalence bound", equivalence_bound, 1e-9, 1e9, f"in the unit of {dv}")
    all_trials = trials_of(data, dv)
    rows_of = {
        level: all_trials.index[selection.select(all_trials, {within: level})] for level in weights
    }

    def compute(trials: pd.DataFrame) -> Iterator[Row]:
        used = having(trials, dv)
        cells = {level: used[used.index.isin(rows)] for level, rows in rows_of.items()}
        for level in (level for level, cell in cells.items() if cell.empty):
            raise NoResultError(f"There are no such trials with {within} {level}.")
        terms = [
            weights[level] * cell.groupby("participant")[VALUE].mean()
            for level, cell in cells.items()
        ]
        scores = pd.concat(terms, axis=1).dropna().sum(axis=1)
        row = intervals.one_sample_test(scores, _IN_EVERY_CELL)
        row.setdefault("note", left_out_note(trials, scores.index, "an empty cell"))
        n_trials = sum(cell["participant"].isin(scores.index).sum() for cell in cells.values())
        row |= _equivalence(scores, equivalence_bound) if "t" in row else {}
        yield row | {"n_trials": n_trials, "also": condition_of(dv)}

    terms = ", ".join(f"{weight:+g} at {level}" for level, weight in weights.items())
    return tabulate(
        data,
        all_trials,
        compute,
        measure=f"{dv}: {terms}",
        subset=subset,
        by=[by],
        weighting="participant means",
        columns=[*TEST, "equivalent_within", "equivalence_bound", "p_equivalence"],
        across=[within],
    )
