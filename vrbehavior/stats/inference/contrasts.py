"""Planned contrasts of participants' cell means, within people and between groups."""

import itertools
from collections.abc import Iterator, Mapping
from functools import partial

import numpy as np
import pandas as pd
from scipy.special import stdtr, stdtrit

from vrbehavior.data.record import Record, contents_of
from vrbehavior.errors import NoResultError, check_range, refuse
from vrbehavior.stats._estimators import intervals
from vrbehavior.stats._estimators.bayes_factor import jzs_bayes_factor
from vrbehavior.stats.display.formatting import cell_means
from vrbehavior.stats.grouping import coding
from vrbehavior.stats.grouping.factors import Factors
from vrbehavior.stats.grouping.tables import TEST, By, Row, Sample, need_participants, tabulate
from vrbehavior.stats.inference.contrast_weights import (
    Weights,
    check_weights,
    key_in_words,
    label_of,
    pairwise,
    rows_at,
    words_of,
)
from vrbehavior.stats.inference.corrections import corrected

_IN_EVERY_CELL = " with trials in every cell"


def _adjusted_test(
    scores: "pd.Series[float]", people: pd.DataFrame, factors: Factors, weights: Weights
) -> Row:
    """Return Welch's test of weighted group means, adjusted for covariates.

    The estimate is Σ a y over participants' scores y. Its variance is Σ a² e² / (1 - h), with
    residuals e and leverages h (HC2: MacKinnon and White 1985). The Bayes factor takes equal
    variances, as the JZS model does, so its t has the variance s² Σ a².
    """
    members = [rows_at(people, factors.between, level) for level in weights]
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
    s, one_side = (
        np.sqrt(residuals @ residuals / df_error),
        sum(map(abs, weights.values())) / 2 or 1,
    )
    return intervals.t_test(estimate, se, df) | {
        "effect_size": estimate / s,
        "effect_size_name": "Cohen's d" if weights else "Cohen's dz",
        "bf10": jzs_bayes_factor(estimate / (s * np.sqrt(a @ a)), one_side**2 / (a @ a), df_error),
    }


def _equivalence(row: Row, bound: float | None) -> Row:
    """Return two one-sided tests (Schuirmann 1987)."""
    size, df = abs(row["estimate"]), row["df"]
    se = (row["ci_high"] - row["estimate"]) / stdtrit(df, 0.975)
    result = {"equivalent_within": size + stdtrit(df, 0.95) * se, "equivalence_bound": bound}
    return result | ({} if bound is None else {"p_equivalence": stdtr(df, (size - bound) / se)})


def _one_contrast(factors: Factors, of_cells: Weights, of_groups: Weights, sample: Sample) -> Row:
    cells, groups = (
        {level: rows_at(sample.table, names, level) for level in weights}
        for names, weights in ((factors.within, of_cells), (factors.between, of_groups))
    )
    used = factors.complete(sample)
    for names, levels in ((factors.within, cells), (factors.between, groups)):
        for level in (level for level, rows in levels.items() if not rows[used.index].any()):
            raise NoResultError(f"There are no such trials at {key_in_words(names, level)}.")
    n_people = len(sample.people(sample.group_rows)) - len(sample.people())
    if groups:  # those in other groups are not left out: the contrast is not about them
        used = sample.keep(used[np.any(list(groups.values()), axis=0)[used.index]])
    n_people += len(sample.people())
    parts = [used[rows[used.index]] for rows in cells.values()] or [used]
    values = pd.concat([sample.scores(part) for part in parts], axis=1).dropna()
    scores = (values * (list(of_cells.values()) or 1)).sum(axis=1)
    need_participants(len(scores), 2, _IN_EVERY_CELL)
    people = factors.people(used).loc[scores.index]
    factors.check_groups(used, people)
    sample.keep_people(pd.concat(parts), scores.index, "an empty cell")
    row = _adjusted_test(scores, people, factors, of_groups)
    values.columns = pd.Index([key_in_words(factors.within, cell) for cell in cells] or [""])
    members = {
        key_in_words(factors.between, group): values[rows_at(people, factors.between, group)]
        for group in groups
    }
    described = {
        ", ".join(filter(None, [group, cell])): own[cell]
        for group, own in (members or {"": values}).items()
        for cell in values.columns
    }
    return row | {
        "n_left_out": n_people - len(scores),
        "cell_means": cell_means(sample.dv, described),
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
    """Test a contrast of participants' means, such as ``{180: 1, 120: -1}``, or ``"pairwise"``.

    The weights are for the levels of ``within``; with several factors, a key is a tuple such as
    ``("post", 180)``. With ``between``, each row says how the contrast differs between two groups,
    by Welch's test. For the contrast in each group, use ``by``. With ``within=None``, the weights
    are for the groups. The other options are those of ``anova``.

    A large ``p`` does not show that two conditions are alike. For that, give the smallest
    difference that matters as ``equivalence_bound``, in ``dv``'s unit, and read ``p_equivalence``.
    ``equivalent_within`` is the smallest bound that would pass at the 5% level. ``bf10`` is how
    much better a difference predicts the data than none: the JZS Bayes factor, with a scale of
    0.707. Between groups it assumes equal variances, and it is never corrected for other tests.
    """
    check_weights(weights)
    if equivalence_bound is not None:
        check_range("the equivalence bound", equivalence_bound, 1e-9, 1e9, f"in the unit of {dv}")
    all_trials = contents_of(data).trials
    factors = Factors.of(data, dv, within, between, covariates)
    if not factors.within and not factors.between:
        raise refuse("the contrast has no factor", "Give within or between")
    given = [weights] if isinstance(weights, Mapping) else None
    of_cells = given if given and factors.within else pairwise(all_trials, factors.within)
    of_groups = given if given and not factors.within else pairwise(all_trials, factors.between)

    def compute(sample: Sample) -> Iterator[Row]:
        if not of_cells or not of_groups:
            raise NoResultError("This needs 2 levels of each factor.")
        for cell_weights, group_weights in itertools.product(of_cells, of_groups):
            row = sample.attempt(partial(_one_contrast, factors, cell_weights, group_weights))
            row |= _equivalence(row, equivalence_bound) if "t" in row else {}
            sides = [(group_weights, factors.between), (cell_weights, factors.within)]
            for column, name_of in (("contrast", label_of), ("in_words", words_of)):
                names = [name_of(*side) for side in sides if side[0]]
                row[column] = names[0] if len(names) == 1 else " x ".join(map("({})".format, names))
            yield row

    table = tabulate(
        "contrast",
        data,
        compute,
        dv,
        subset,
        by,
        labels=["contrast"],
        columns=[*TEST, "equivalent_within", "equivalence_bound", "p_equivalence", "bf10"],
        across=factors.names,
        in_words="",
        cell_means="",
        adjusted_for=", ".join(factors.covariates),
    )
    return corrected(table, correction)
