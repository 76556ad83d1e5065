"""Planned contrasts of participants' cell means, within people and between groups."""

import itertools
from collections.abc import Iterator, Mapping
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
import scipy.stats

from vrbehavior.data import selection
from vrbehavior.data.measures import condition_of
from vrbehavior.data.record import Record
from vrbehavior.errors import NoResultError, check_range, refuse
from vrbehavior.stats import coding, intervals
from vrbehavior.stats.corrections import corrected
from vrbehavior.stats.factors import (
    MAX_CELLS,
    Factors,
    cell_values,
    level_name,
    levels_of,
    measured_trials,
    usable,
)
from vrbehavior.stats.tables import (
    TEST,
    By,
    Row,
    leading,
    left_out_note,
    need_participants,
    tabulate,
)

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


def _rows_at(trials: pd.DataFrame, names: list[str], level: Any) -> "pd.Series[bool]":
    levels = level if isinstance(level, tuple) else (level,)
    if len(levels) != len(names):
        what = f"the weight of {level!r} does not name one level of each of {', '.join(names)}"
        raise refuse(what, 'With two factors, write keys such as ("post", 180)')
    return pd.Series(selection.select(trials, dict(zip(names, levels, strict=True))), trials.index)


def _label(weights: Weights) -> str:
    def name(level: Any) -> str:
        return "/".join(map(level_name, level)) if isinstance(level, tuple) else level_name(level)

    if sorted(weights.values()) == [-1, 1]:
        return " - ".join(map(name, sorted(weights, key=lambda level: -weights[level])))
    return ", ".join(f"{weight:+g} at {name(level)}" for level, weight in weights.items())


def _adjusted_test(
    scores: "pd.Series[float]", people: pd.DataFrame, factors: Factors, weights: Weights
) -> Row:
    """Welch's test of weighted group means, adjusted for covariates with HC2 errors."""
    members = [_rows_at(people, factors.between, level).to_numpy() for level in weights]
    is_in = np.column_stack(members or [np.ones(len(people), bool)])
    need_participants(is_in.sum(axis=0).min(), 2, _IN_EVERY_CELL + " in each group")
    covariates = coding.between_terms(people, Factors([], [], factors.covariates), people)[1:]
    design = np.hstack([is_in, *(term.columns for term in covariates)]).astype(float)
    solver, sizes = np.linalg.pinv(design), is_in.sum(axis=0)
    leverage, df_error = (design * solver.T).sum(axis=1), len(design) - design.shape[1]
    if np.linalg.matrix_rank(design) < design.shape[1] or leverage.max() > 1 - 1e-9:
        raise NoResultError("The covariates leave too few participants, or follow from the groups.")
    share = np.array(list(weights.values()) or [1.0]) @ solver[: len(sizes)]
    residuals = scores.to_numpy() - design @ solver @ scores.to_numpy()
    variances = (share**2 * residuals**2 / (1 - leverage)) @ is_in
    estimate, se = float(share @ scores), np.sqrt(variances.sum())
    if not se > 1e-9 * scores.abs().max():
        return intervals.t_test(estimate, 0, 0)
    df = se**4 / (variances**2 / (sizes - 1)).sum() * df_error / (sizes - 1).sum()
    size = estimate / np.sqrt(residuals @ residuals / df_error)
    name = "Cohen's d" if weights else "Cohen's dz"
    return intervals.t_test(estimate, se, df) | {"effect_size": size, "effect_size_name": name}


def _equivalence(row: Row, bound: float | None) -> Row:
    """Two one-sided tests (Schuirmann 1987)."""
    size, df = abs(row["estimate"]), row["df"]
    se = (row["ci_high"] - row["estimate"]) / scipy.stats.t.ppf(0.975, df)
    result = {
        "equivalent_within": size + scipy.stats.t.ppf(0.95, df) * se,
        "equivalence_bound": bound,
    }
    return result | (
        {} if bound is None else {"p_equivalence": scipy.stats.t.sf((bound - size) / se, df)}
    )


def _one_contrast(
    trials: pd.DataFrame,
    dv: str,
    factors: Factors,
    cells: list[tuple[float, "pd.Series[bool]"]],
    groups: dict[Any, tuple[float, "pd.Series[bool]"]],
) -> Row:
    """``cells`` and ``groups`` hold each weight with the trials that it is for."""
    measured = usable(trials, dv)
    known, note = factors.complete(measured)
    in_groups = [rows[known.index] for _, rows in groups.values()]
    used = known[pd.concat(in_groups, axis=1).any(axis=1)] if groups else known
    parts = [(weight, used[rows[used.index]]) for weight, rows in cells] or [(1.0, used)]
    terms = [weight * cell_values(part, dv, []) for weight, part in parts]
    scores = pd.concat(terms, axis=1).dropna().sum(axis=1)
    need_participants(len(scores), 2, _IN_EVERY_CELL)
    people, weights = (
        factors.people(used).loc[scores.index],
        {level: w for level, (w, _) in groups.items()},
    )
    factors.check_groups_remain(used, people)
    row = _adjusted_test(scores, people, factors, weights)
    elsewhere = set(measured["participant"]) - set(used["participant"])
    note += " " + left_out_note(trials, {*scores.index, *elsewhere}, "an empty cell")
    n_trials = sum(part["participant"].isin(scores.index).sum() for _, part in parts)
    return {"note": note.strip(), "n_participants": len(scores), "n_trials": n_trials} | row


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
    subset: str = "correct_match",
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
    all_trials = measured_trials(data, dv)
    factors = Factors.of(all_trials, dv, within, between, covariates)
    if not factors.within and not factors.between:
        raise refuse("the contrast has no factor", "Give within or between")
    given = [weights] if isinstance(weights, Mapping) else None
    of_cells = given if given and factors.within else _pairs(all_trials, factors.within)
    of_groups = given if given and not factors.within else _pairs(all_trials, factors.between)

    def located(some: Weights, names: list[str]) -> dict[Any, tuple[float, "pd.Series[bool]"]]:
        return {
            level: (weight, _rows_at(all_trials, names, level)) for level, weight in some.items()
        }

    def compute(trials: pd.DataFrame) -> Iterator[Row]:
        if not of_cells or not of_groups:
            raise NoResultError("This needs 2 levels of each factor.")
        for cell_weights, group_weights in itertools.product(of_cells, of_groups):
            cells, groups = (
                located(cell_weights, factors.within),
                located(group_weights, factors.between),
            )
            labels = [_label(some) for some in (group_weights, cell_weights) if some]
            try:
                for level, (_, rows) in (*cells.items(), *groups.items()):
                    if not rows[trials.index].any():
                        raise NoResultError(f"There are no such trials at {level}.")
                row = _one_contrast(trials, dv, factors, list(cells.values()), groups)
            except NoResultError as reason:
                row = {"note": str(reason)}
            row |= _equivalence(row, equivalence_bound) if "t" in row else {}
            name = labels[0] if len(labels) == 1 else " x ".join(f"({label})" for label in labels)
            yield row | {"contrast": name, "also": condition_of(dv)}

    table = tabulate(
        data,
        all_trials,
        compute,
        measure=dv,
        subset=subset,
        by=[by],
        weighting="participant means",
        columns=["contrast", *TEST, "equivalent_within", "equivalence_bound", "p_equivalence"],
        across=factors.names,
    )
    return corrected(leading(table, "contrast"), correction)
