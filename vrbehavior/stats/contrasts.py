"""Planned contrasts of participants' cell means, within people and between groups."""

import itertools
from collections.abc import Iterator, Mapping
from dataclasses import replace
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import stdtr, stdtrit

from vrbehavior._utils.arrays import Flags
from vrbehavior.data import selection
from vrbehavior.data.record import Record, contents_of
from vrbehavior.errors import NoResultError, check_range, refuse
from vrbehavior.stats import coding
from vrbehavior.stats._estimators import intervals
from vrbehavior.stats.corrections import corrected
from vrbehavior.stats.factors import MAX_CELLS, Factors
from vrbehavior.stats.levels import level_name, levels_of
from vrbehavior.stats.scores import cell_values
from vrbehavior.stats.tables import TEST, By, Row, Sample, need_participants, tabulate

Weights = Mapping[Any, float]

_IN_EVERY_CELL = " with trials in every cell"


def _check_weights(weights: object) -> None:
    if isinstance(weights, str) and weights == "pairwise":
        return
    sizes = list(weights.values()) if isinstance(weights, Mapping) else []
    are_numbers = all(isinstance(size, Real) and size for size in sizes)
    if len(sizes) < 2 or not are_numbers or not abs(sum(sizes)) < 1e-9:
        what = "a contrast needs a weight for each level; they must sum to 0, and none may be 0"
        raise refuse(what, 'Write, for example, {180: 1, 120: -1}, or "pairwise"')


def _cells_of(trials: pd.DataFrame, names: list[str]) -> list[Any]:
    levels = [levels_of(trials[name]) for name in names]
    if np.prod([len(some) for some in levels], dtype=float) ** 2 > 2 * MAX_CELLS:
        raise refuse(f"{' x '.join(names)} has too many levels to compare in pairs", "Give weights")
    return levels[0] if len(names) == 1 else list(itertools.product(*levels))


def _pairs(trials: pd.DataFrame, names: list[str]) -> list[Weights]:
    if not names:
        return [{}]
    return [
        {later: 1, first: -1}
        for first, later in itertools.combinations(_cells_of(trials, names), 2)
    ]


def _rows_at(trials: pd.DataFrame, names: list[str], level: Any) -> Flags:
    levels = level if isinstance(level, tuple) else (level,)
    if len(levels) != len(names):
        what = f"the weight of {level!r} does not name one level of each of {', '.join(names)}"
        raise refuse(what, 'With two factors, write keys such as ("post", 180)')
    return selection.select(trials, dict(zip(names, levels, strict=True)))


def _label(weights: Weights) -> str:
    def name(level: Any) -> str:
        return "/".join(map(level_name, level)) if isinstance(level, tuple) else level_name(level)

    if sorted(weights.values()) == [-1, 1]:
        return " - ".join(map(name, sorted(weights, key=lambda level: -weights[level])))
    return ", ".join(f"{weight:+g} at {name(level)}" for level, weight in weights.items())


def _adjusted_test(
    scores: "pd.Series[float]", people: pd.DataFrame, factors: Factors, weights: Weights
) -> Row:
    """Return Welch's test of weighted group means, adjusted for covariates.

    The estimate is Σ a y over participants' scores y. Its variance is Σ a² e² / (1 - h), with
    residuals e and leverages h (HC2: MacKinnon and White 1985).
    """
    members = [_rows_at(people, factors.between, level) for level in weights]
    is_in = np.column_stack(members or [np.ones(len(people), bool)])
    need_participants(is_in.sum(axis=0).min(), 2, _IN_EVERY_CELL + " in each group")
    covariates = coding.between_terms(people, Factors([], [], factors.covariates), people)[1:]
    design = np.hstack([is_in, *(term.columns for term in covariates)]).astype(float)
    solver, sizes = np.linalg.pinv(design), is_in.sum(axis=0)
    leverage, df_error = (design * solver.T).sum(axis=1), len(design) - design.shape[1]
    if np.linalg.matrix_rank(design) < design.shape[1] or leverage.max() > 1 - 1e-9:
        raise NoResultError("The covariates leave too few participants, or follow from the groups.")
    a = np.array(list(weights.values()) or [1.0]) @ solver[: len(sizes)]
    residuals = scores.to_numpy() - design @ solver @ scores.to_numpy()
    variances = (a**2 * residuals**2 / (1 - leverage)) @ is_in
    estimate, se = float(a @ scores), np.sqrt(variances.sum())
    if not se > 1e-9 * scores.abs().max():
        return intervals.t_test(estimate, 0, 0)
    df = se**4 / (variances**2 / (sizes - 1)).sum() * df_error / (sizes - 1).sum()
    size = estimate / np.sqrt(residuals @ residuals / df_error)
    name = "Cohen's d" if weights else "Cohen's dz"
    return intervals.t_test(estimate, se, df) | {"effect_size": size, "effect_size_name": name}


def _equivalence(row: Row, bound: float | None) -> Row:
    """Return two one-sided tests (Schuirmann 1987)."""
    size, df = abs(row["estimate"]), row["df"]
    se = (row["ci_high"] - row["estimate"]) / stdtrit(df, 0.975)
    result = {"equivalent_within": size + stdtrit(df, 0.95) * se, "equivalence_bound": bound}
    return result | ({} if bound is None else {"p_equivalence": stdtr(df, (size - bound) / se)})


def _one_contrast(sample: Sample, factors: Factors, of_cells: Weights, of_groups: Weights) -> Row:
    cells, groups = (
        {level: _rows_at(sample.table, names, level) for level in weights}
        for names, weights in ((factors.within, of_cells), (factors.between, of_groups))
    )
    used = factors.complete(sample)
    for level, rows in (*cells.items(), *groups.items()):
        if not rows[used.index].any():
            raise NoResultError(f"There are no such trials at {level}.")
    n_people = len(sample.people(sample.group_rows)) - len(sample.people())
    if groups:  # those in other groups are not left out: the contrast is not about them
        used = sample.keep(used[np.any(list(groups.values()), axis=0)[used.index]])
    n_people += len(sample.people())
    parts = [(of_cells[level], used[rows[used.index]]) for level, rows in cells.items()] or [
        (1, used)
    ]
    terms = [weight * cell_values(part, sample.dv, []) for weight, part in parts]
    scores = pd.concat(terms, axis=1).dropna().sum(axis=1)
    need_participants(len(scores), 2, _IN_EVERY_CELL)
    people = factors.people(used).loc[scores.index]
    factors.check_groups(used, people)
    sample.keep_people(pd.concat(part for _, part in parts), scores.index, "an empty cell")
    return _adjusted_test(scores, people, factors, of_groups) | {
        "n_left_out": n_people - len(scores)
    }


def contrast(
    data: Record,
    weights: Weights | str,
    *,
    dv: str = "rt_s",
    within: By = "disparity_deg",
    between: By = None,
    covariates: By = None,
    correction: str | None = "holm",
    equivalence_bound: float | None = None,
    by: By = None,
    subset: str | None = None,
) -> pd.DataFrame:
    """A planned contrast of participants' means, such as ``{180: 1, 120: -1}``, or ``"pairwise"``.

    The weights are for the levels of ``within``; with several factors, a key is a tuple such as
    ``("post", 180)``. With ``between``, each row says how the contrast differs between two groups,
    by Welch's test. For the contrast in each group, use ``by``. With ``within=None``, the weights
    are for the groups. The other options are those of ``anova``.

    A large ``p`` does not show that two conditions are alike. For that, give the smallest
    difference that matters as ``equivalence_bound``, in ``dv``'s unit, and read ``p_equivalence``.
    ``equivalent_within`` is the smallest bound that would pass at the 5% level.
    """
    _check_weights(weights)
    if equivalence_bound is not None:
        check_range("the equivalence bound", equivalence_bound, 1e-9, 1e9, f"in the unit of {dv}")
    all_trials = contents_of(data).trials
    factors = Factors.of(data, dv, within, between, covariates)
    if not factors.within and not factors.between:
        raise refuse("the contrast has no factor", "Give within or between")
    given = [weights] if isinstance(weights, Mapping) else None
    of_cells = given if given and factors.within else _pairs(all_trials, factors.within)
    of_groups = given if given and not factors.within else _pairs(all_trials, factors.between)

    def compute(sample: Sample) -> Iterator[Row]:
        if not of_cells or not of_groups:
            raise NoResultError("This needs 2 levels of each factor.")
        for cell_weights, group_weights in itertools.product(of_cells, of_groups):
            own = replace(sample, notes=())  # each contrast loses its own participants
            try:
                row = _one_contrast(own, factors, cell_weights, group_weights)
            except NoResultError as reason:
                row = {"note": str(reason)}
            row |= _equivalence(row, equivalence_bound) if "t" in row else {}
            labels = [_label(some) for some in (group_weights, cell_weights) if some]
            name = labels[0] if len(labels) == 1 else " x ".join(f"({label})" for label in labels)
            yield own.completed(row) | {"contrast": name}

    table = tabulate(
        "contrast",
        data,
        compute,
        dv,
        subset,
        by,
        labels=["contrast"],
        columns=[*TEST, "equivalent_within", "equivalence_bound", "p_equivalence"],
        across=factors.names,
    )
    return corrected(table, correction)
