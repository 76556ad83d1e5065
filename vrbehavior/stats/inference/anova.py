"""Analysis of variance on participants' cell means, with groups and covariates.

This is ours because pingouin and statsmodels take no design with several within factors, groups
and covariates together. The tests hold it to both, and to R's afex.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd
import scipy.optimize
from scipy.special import fdtrc, ncfdtr

from vrbehavior._utils.arrays import Floats
from vrbehavior.data.bare_table import Data
from vrbehavior.data.measures import VALUE
from vrbehavior.stats.display.formatting import marginal_means
from vrbehavior.stats.display.result import Result
from vrbehavior.stats.grouping import coding
from vrbehavior.stats.grouping.factors import LACKED_A_CELL, Factors, check_has_factor
from vrbehavior.stats.grouping.levels import cells_of
from vrbehavior.stats.grouping.sample import Sample
from vrbehavior.stats.grouping.tables import Analysis, By, Row

_SAME_IN_EVERYONE = (
    "The effect is exactly the same in every participant, so it has no error variance and cannot "
    "be tested. Report the means without a test."
)


def _eta_squared_bound(f: float, df1: float, df2: float, share_below: float) -> float:
    """Return a bound of partial eta squared, λ / (λ + df1 + df2 + 1) (Steiger 2004).

    λ is the noncentrality at which ``share_below`` of the F distribution lies below ``f``.
    """

    def excess(noncentrality: float) -> float:
        return float(ncfdtr(df1, df2, noncentrality, f) - share_below)

    if not excess(1e-9) > 0:
        return 0.0
    if f > 1e6:  # scipy's series gives up here, where the bound is 1 to four digits
        return 1.0
    noncentrality = scipy.optimize.brentq(excess, 1e-9, 100 + 20 * f * df1)
    return float(noncentrality / (noncentrality + df1 + df2 + 1))


def _test(explained: float, errors: Floats, df1: int, df2: int) -> Row:
    """Return an F test, from the k by k sums of squares and products of the residuals, E.

    Its degrees of freedom are corrected by ε = tr(E)² / (k tr(E²)) (Greenhouse and Geisser 1959).
    """
    f = explained / df1 / (np.trace(errors) / df2)
    epsilon = np.trace(errors) ** 2 / (len(errors) * np.square(errors).sum())
    return {
        "estimate": f * df1 / (f * df1 + df2),
        "ci_low": _eta_squared_bound(f, epsilon * df1, epsilon * df2, 0.975),
        "ci_high": _eta_squared_bound(f, epsilon * df1, epsilon * df2, 0.025),
        "F": f,
        "df1": df1,
        "df2": df2,
        "epsilon": epsilon,
        "p": fdtrc(epsilon * df1, epsilon * df2, f),
        "p_uncorrected": fdtrc(df1, df2, f),
    }


def _effects(cells: Floats, within: list[coding.Term], between: list[coding.Term]) -> Iterator[Row]:
    """Test each between term on participants' scores on each within term's orthonormal columns."""
    design = coding.stacked(between)
    inverse = np.linalg.inv(design.T @ design)
    df_error = len(design) - len(inverse)
    for of_cells in within:
        scores = cells @ np.linalg.qr(of_cells.columns).Q
        effects = inverse @ design.T @ scores
        residuals = scores - design @ effects
        errors = residuals.T @ residuals
        for of_groups, place in zip(between, coding.places(between), strict=True):
            if not (names := of_groups.factors + of_cells.factors):
                continue  # the grand mean is no effect
            own, row = effects[place], {"effect": " x ".join(names), "factors": names}
            if np.trace(errors) <= 1e-18 * np.square(cells).mean() * df_error:
                yield row | {"note": _SAME_IN_EVERYONE}
            else:
                explained = (own * np.linalg.solve(inverse[place, place], own)).sum()
                yield row | _test(explained, errors, own.size, df_error * len(errors))


def _complete_cells(values: "pd.Series[float]", cells: list[Row]) -> pd.DataFrame:
    """Return a row for each participant who has a value in every cell."""
    people = values.index.unique("participant")
    every = [(name, *cell.values()) if cell else name for name in people for cell in cells]
    return pd.DataFrame(values.reindex(every).to_numpy().reshape(-1, len(cells)), people).dropna()


def cell_scores(sample: Sample, factors: Factors) -> tuple[pd.DataFrame, list[Row], pd.DataFrame]:
    """Return what is tested: the scores by participant and cell, the cells, and the people."""
    used = factors.usable_trials(sample)
    factors.check_cells(used, [*factors.between, *factors.within])
    values = sample.scores(used, factors.within, factors.between)
    cells = cells_of(used, factors.within)
    complete = _complete_cells(values, cells)
    people = factors.tested_people(used, complete.index)
    sample.keep_people(used, people.index, LACKED_A_CELL)
    return complete, cells, people


def anova(
    data: Data,
    dv: str = "rt_s",
    *,
    within: By = "disparity_deg",
    between: By = None,
    covariates: By = None,
    correction: str | None = None,
    by: By = None,
    subset: str | None = None,
) -> Result:
    """Run a repeated-measures, between-participants or mixed ANOVA on participants' means.

    Parameters
    ----------
    data : Behavior, Study or DataFrame
        The trials. A DataFrame needs a row for each trial, and a column ``participant``.
    dv : str, default "rt_s"
        The measure, as in :func:`means`. One such as the rotation slope or ``"d_prime"`` is
        computed from each participant's trials in each condition.
    within : str, list of str or None, default "disparity_deg"
        The factors that vary within participants. The design of Khazoum et al. (2025) is
        ``["disparity_deg", "setup"]``.
    between : str or list of str, optional
        The factors that have one level for each participant, such as ``"group"``.
    covariates : str or list of str, optional
        Columns with one number for each participant, such as ``"age"``. They are centred, and
        crossed with the within factors.
    correction : {"holm", "bonferroni", "fdr"}, optional
        How to correct ``p`` for all the tests in the table. The result is in ``p_adjusted``.
    by : str or list of str, optional
        Columns to split the result by, such as ``"group"``.
    subset : str, optional
        The trials to use, as in :func:`means`.

    Returns
    -------
    Result
        A row for each main effect and interaction, with the shared columns of
        :mod:`vrbehavior.stats`.

        - ``effect``: its name, such as ``"group x visit"``.
        - ``estimate``: partial eta squared, with an interval from the noncentral F distribution.
        - ``F``, ``df1``, ``df2``: the F ratio and its uncorrected degrees of freedom.
        - ``epsilon``: the Greenhouse-Geisser estimate of sphericity.
        - ``p``: the p value, with both degrees of freedom multiplied by ``epsilon``.
        - ``p_uncorrected``: the p value that assumes sphericity.

    Raises
    ------
    InputError
        If some combination of the factors' levels has no trial from anyone.

    Notes
    -----
    Sums of squares are of type III. A participant who lacks trials in a condition is left out, and
    ``note`` names them. :func:`mixed_model` keeps such participants.

    References
    ----------
    Greenhouse, S. W., & Geisser, S. (1959). On methods in the analysis of profile data.
    *Psychometrika, 24*, 95-112.

    Steiger, J. H. (2004). Beyond the F test. *Psychological Methods, 9*, 164-182.

    Examples
    --------
    >>> import vrbehavior as vb
    >>> study = vb.synthetic.training_study(effect_ms_per_deg=5)  # simulated
    >>> result = vb.stats.anova(study, "rt_s", within="visit", between="group")
    >>> result[["effect", "F", "p"]].round(3)
              effect      F      p
    0          group  3.545  0.073
    1          visit  6.746  0.016
    2  group x visit  1.718  0.203
    """
    analysis = Analysis("anova", data, dv, subset, by)
    factors = Factors.of(analysis, within, between, covariates)
    check_has_factor(factors.names)
    dv = analysis.dv

    def compute(sample: Sample) -> Iterator[Row]:
        complete, cells, people = cell_scores(sample, factors)
        levels = pd.DataFrame(cells).astype(sample.table[factors.within].dtypes)  # and their order
        scores = people.reset_index().merge(levels, how="cross")
        scores[VALUE] = complete.to_numpy().ravel()
        within_terms = coding.within_terms(levels, factors.within, slopes=[])
        # Interactions are listed in the order of their factors: a x d before b x c.
        within_terms.sort(key=lambda t: (len(t.factors), [*map(factors.within.index, t.factors)]))
        between_terms = coding.between_terms(people, factors, people)
        for row in _effects(complete.to_numpy(), within_terms, between_terms):
            if not set(row["factors"]) & set(factors.covariates):
                row["cell_means"] = marginal_means(dv, scores, row["factors"])
            yield row

    return analysis.tabulate(
        compute,
        measure="partial_eta_squared of {}",
        labels=["effect"],
        columns=["F", "df1", "df2", "epsilon", "p", "p_uncorrected"],
        across=factors.names,
        cell_means="",
        adjusted_for=", ".join(factors.covariates),
        correction=correction,
    )
