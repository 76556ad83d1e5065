"""Planned contrasts of participants' cell means, within people and between groups."""

import itertools
from collections.abc import Iterator, Mapping
from functools import partial

import numpy as np
import pandas as pd
from scipy.special import stdtr, stdtrit

from vrbehavior.data import selection
from vrbehavior.data.bare_table import Data
from vrbehavior.errors import NoResultError, check_range
from vrbehavior.stats._estimators import intervals
from vrbehavior.stats._estimators.bayes_factor import jzs_bayes_factor
from vrbehavior.stats.display.formatting import cell_means
from vrbehavior.stats.display.result import Result
from vrbehavior.stats.grouping import coding
from vrbehavior.stats.grouping.factors import LACKED_A_CELL, Factors, check_has_factor
from vrbehavior.stats.grouping.sample import Sample
from vrbehavior.stats.grouping.scores import limits_of
from vrbehavior.stats.grouping.tables import TEST, Analysis, By, Row, need_participants
from vrbehavior.stats.inference import contrast_weights
from vrbehavior.stats.inference.contrast_weights import Contrast, Weights, key_in_words, pairwise


def group_test(
    scores: "pd.Series[float]", people: pd.DataFrame, factors: Factors, between: Contrast
) -> Row:
    """Return Welch's test of weighted group means, adjusted for covariates.

    The estimate is Σ a y over participants' scores y. Its variance is Σ a² e² / (1 - h), with
    residuals e and leverages h (HC2: MacKinnon and White 1985). The Bayes factor takes equal
    variances, as the JZS model does, so its t has the variance s² Σ a².
    """
    is_in = np.column_stack([selection.select(people, group) for group in between.cells])
    need_participants(is_in.sum(axis=0).min(), 2, " in each group")
    covariates = coding.between_terms(people, Factors([], [], factors.covariates), people)[1:]
    design = np.hstack([is_in, *(term.columns for term in covariates)]).astype(float)
    solver, sizes = np.linalg.pinv(design), is_in.sum(axis=0)
    leverage, df_error = (design * solver.T).sum(axis=1), len(design) - design.shape[1]
    if np.linalg.matrix_rank(design) < design.shape[1] or leverage.max() > 1 - 1e-9:
        raise NoResultError(
            "The contrast cannot be adjusted for these covariates "
            f"({', '.join(factors.covariates)}): there are too few participants for so many, or "
            "one of them only repeats the groups. Leave out one covariate at a time until it can."
        )
    a = np.array(between.weights) @ solver[: len(sizes)]
    residuals = scores.to_numpy() - design @ solver @ scores.to_numpy()
    variances = (a**2 * residuals**2 / (1 - leverage)) @ is_in
    estimate, se = float(a @ scores), np.sqrt(variances.sum())
    if not se > 1e-9 * scores.abs().max():
        return intervals.t_test(estimate, 0, 0)
    df = se**4 / (variances**2 / (sizes - 1)).sum() * df_error / (sizes - 1).sum()
    s = np.sqrt(residuals @ residuals / df_error)
    one_side = sum(weight for weight in between.weights if weight > 0)
    return intervals.t_test(estimate, se, df) | {
        "effect_size": estimate / s,
        "effect_size_name": "Cohen's d" if between.has_factors else "Cohen's dz",
        "bf10": jzs_bayes_factor(estimate / (s * np.sqrt(a @ a)), one_side**2 / (a @ a), df_error),
    }


def _equivalence(row: Row, bound: float | None) -> Row:
    """Return two one-sided tests (Schuirmann 1987)."""
    size, se, df = abs(row["estimate"]), row["se"], row["df"]
    result = {"equivalent_within": size + stdtrit(df, 0.95) * se, "equivalence_bound": bound}
    return result | ({} if bound is None else {"p_equivalence": stdtr(df, (size - bound) / se)})


def one_contrast(factors: Factors, within: Contrast, between: Contrast, sample: Sample) -> Row:
    """Return the test of one contrast of cells between groups. Either may compare nothing."""
    used = factors.usable_trials(sample)
    parts = within.trials_by_cell(sample, used)
    groups = pd.concat(between.trials_by_cell(sample, used))
    # Those in other groups are not counted as left out: the contrast is not about them.
    n_others = len(sample.people()) - groups["participant"].nunique()
    used, *parts = (own[own.index.isin(groups.index)] for own in (used, *parts))
    sample.keep(used)
    values = within.scores(sample, parts, factors.between)
    scores = (values * within.weights).sum(axis=1)
    people = factors.tested_people(used, scores.index)
    sample.keep_people(pd.concat(parts), scores.index, LACKED_A_CELL)
    row = group_test(scores, people, factors, between)
    least, most = limits_of(sample.dv, used)
    largest = (most - least) * np.abs(np.outer(within.weights, between.weights)).sum() / 2
    row = intervals.within_limits(row, -largest, largest)
    described = {}
    for group in between.cells:
        members = values[selection.select(people, group)]
        for column, cell in enumerate(within.cells):
            name = ", ".join(key_in_words(levels) for levels in (group, cell) if levels)
            described[name] = members.iloc[:, column]
    return row | {
        "n_left_out": len(sample.people(sample.group_rows)) - n_others - len(scores),
        "cell_means": cell_means(sample.dv, described),
    }


def contrast(
    data: Data,
    weights: Weights | str,
    dv: str = "rt_s",
    *,
    within: By = "disparity_deg",
    between: By = None,
    covariates: By = None,
    correction: str | None = "holm",
    equivalence_bound: float | None = None,
    by: By = None,
    subset: str | None = None,
) -> Result:
    """Compare conditions or groups by a t test, with a test of equivalence and a Bayes factor.

    Parameters
    ----------
    data : Behavior, Study or DataFrame
        The trials. A DataFrame needs a row for each trial, and a column ``participant``.
    weights : dict or "pairwise"
        A weight for each level of ``within`` that is compared, such as ``{180: 1, 120: -1}``. They
        must sum to 0. With several factors, each key is a tuple such as ``("post", 180)``.
        ``"pairwise"`` compares every pair of levels.
    dv : str, default "rt_s"
        The measure, as in :func:`means`.
    within : str, list of str or None, default "disparity_deg"
        The factors that the weights refer to. With None, they refer to the groups of ``between``.
    between : str or list of str, optional
        Columns that divide participants into groups. Each row then tests whether the contrast
        differs between two groups. For the contrast within each group, use ``by`` instead.
    covariates : str or list of str, optional
        Columns to adjust for, with one number for each participant, such as ``"age"``.
    correction : {"holm", "bonferroni", "fdr"} or None, default "holm"
        How to correct ``p`` for all the tests in the table. The result is in ``p_adjusted``.
    equivalence_bound : float, optional
        The smallest difference that would matter, in the unit of ``dv``. A large ``p`` does not
        show that two conditions are alike, but a small ``p_equivalence`` does.
    by : str or list of str, optional
        Columns to split the result by, such as ``"group"``.
    subset : str, optional
        The trials to use, as in :func:`means`.

    Returns
    -------
    Result
        A row for each contrast, with the shared columns of :mod:`vrbehavior.stats`.

        - ``contrast``: what is compared, and which way round, such as ``"post - pre"``.
        - ``estimate``: the weighted sum of the means, in the unit of ``dv``.
        - ``t``, ``df``, ``p``: the t test of participants' scores, or Welch's between groups.
        - ``effect_size``: Cohen's dz within participants, and Cohen's d between groups.
        - ``equivalence_bound``, ``p_equivalence``: the bound, and the larger p of two one-sided
          tests against it.
        - ``equivalent_within``: the smallest bound at which equivalence would be significant.
        - ``bf10``: the Bayes factor for a difference, against no difference.

    Notes
    -----
    A participant who lacks trials in a compared condition is left out, and ``note`` names them.
    The Bayes factor is the JZS one, with a Cauchy prior of scale 0.707 on the effect size. Between
    groups it assumes equal variances, and it is never corrected for other tests.

    References
    ----------
    Rouder, J. N., Speckman, P. L., Sun, D., Morey, R. D., & Iverson, G. (2009). Bayesian t tests
    for accepting and rejecting the null hypothesis. *Psychonomic Bulletin & Review, 16*, 225-237.

    Schuirmann, D. J. (1987). A comparison of the two one-sided tests procedure and the power
    approach. *Journal of Pharmacokinetics and Biopharmaceutics, 15*, 657-680.

    Examples
    --------
    Did the training group's rotation slope fall more than the control group's?

    >>> import vrbehavior as vb
    >>> study = vb.synthetic.training_study(effect_ms_per_deg=5)  # simulated
    >>> result = vb.stats.contrast(
    ...     study, {"post": 1, "pre": -1}, "slope_ms_per_deg", within="visit", between="group"
    ... )
    >>> result[["contrast", "estimate", "p", "bf10"]].round(3)
                                  contrast  estimate      p   bf10
    0  (training - control) x (post - pre)    -5.187  0.006  7.146
    """
    contrast_weights.check_weights(weights)
    if equivalence_bound is not None:
        check_range(
            "the equivalence bound (equivalence_bound)",
            equivalence_bound,
            1e-9,
            1e9,
            f"in the unit of {dv}",
        )
    analysis = Analysis("contrast", data, dv, subset, by)
    factors = Factors.of(analysis, within, between, covariates)
    check_has_factor(factors.within + factors.between)
    dv = analysis.dv  # which refuses a list

    def contrasts_of(names: list[str]) -> list[Contrast]:
        """The weights are those of the within factors or, without any, of the groups."""
        if isinstance(weights, Mapping) and names == (factors.within or factors.between):
            return [Contrast.of(weights, names)]
        return pairwise(analysis.trials, names)

    pairs = list(itertools.product(contrasts_of(factors.within), contrasts_of(factors.between)))

    def compute(sample: Sample) -> Iterator[Row]:
        if not pairs:
            raise NoResultError(
                "A contrast needs at least 2 levels of each of its factors "
                f"({', '.join([*factors.within, *factors.between])}), but one has only 1 in these "
                "data. Choose another factor, or include trials at its other levels."
            )
        for of_cells, of_groups in pairs:
            row = sample.attempt(partial(one_contrast, factors, of_cells, of_groups))
            row |= _equivalence(row, equivalence_bound) if "t" in row else {}
            yield row | contrast_weights.names_of(of_groups, of_cells)

    return analysis.tabulate(
        compute,
        labels=["contrast"],
        columns=[*TEST, "equivalent_within", "equivalence_bound", "p_equivalence", "bf10"],
        across=factors.names,
        in_words="",
        cell_means="",
        adjusted_for=", ".join(factors.covariates),
        correction=correction,
    )
