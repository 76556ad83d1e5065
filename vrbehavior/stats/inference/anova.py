"""Analysis of variance on participants' cell means, with groups and covariates."""

import functools
import itertools
import math
from collections.abc import Iterator

import numpy as np
import pandas as pd
import scipy.linalg
import scipy.optimize
from scipy.special import fdtrc, ncfdtr

from vrbehavior._utils.arrays import Floats
from vrbehavior.data.measures import VALUE
from vrbehavior.data.record import Record
from vrbehavior.errors import refuse
from vrbehavior.stats.display.formatting import marginal_means
from vrbehavior.stats.grouping import coding
from vrbehavior.stats.grouping.factors import Factors
from vrbehavior.stats.grouping.levels import levels_of
from vrbehavior.stats.grouping.tables import By, Row, Sample, need_participants, tabulate
from vrbehavior.stats.inference.corrections import corrected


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


def _stratum(scores: Floats, terms: list[coding.Term], size: float) -> Iterator[Row]:
    """Test each between term on participants' scores for one within effect's contrasts."""
    design = coding.stacked(terms)
    inverse = np.linalg.inv(design.T @ design)
    effects = inverse @ design.T @ scores
    residuals = scores - design @ effects
    errors, df_error = residuals.T @ residuals, len(design) - len(inverse)
    for place in coding.places(terms):
        if np.trace(errors) <= 1e-18 * size * df_error:
            yield {"note": "The effect does not vary between participants, so there is no test."}
            continue
        explained = (effects[place] * np.linalg.solve(inverse[place, place], effects[place])).sum()
        yield _test(explained, errors, effects[place].size, df_error * len(errors))


def _effects(cells: Floats, sizes: dict[str, int], terms: list[coding.Term]) -> Iterator[Row]:
    for order in range(len(sizes) + 1):
        for effect in itertools.combinations(sizes, order):
            bases = [
                scipy.linalg.helmert(size) if name in effect else np.full((1, size), size**-0.5)
                for name, size in sizes.items()
            ]
            scores = cells @ functools.reduce(np.kron, bases or [np.ones((1, 1))]).T
            rows = _stratum(scores, terms, np.square(cells).mean())
            for term, row in zip(terms, rows, strict=True):
                if names := term.factors + effect:
                    yield row | {"effect": " x ".join(names), "factors": list(names)}


def _complete_cells(values: "pd.Series[float]", levels: dict[str, list[object]]) -> pd.DataFrame:
    """Return a row for each participant who has a value in every cell."""
    people = values.index.unique("participant").tolist()
    cells = values.reindex(
        pd.MultiIndex.from_product([people, *levels.values()]) if levels else people
    )
    return pd.DataFrame(
        cells.to_numpy().reshape(len(people), math.prod(map(len, levels.values()))), people
    ).dropna()


def anova(
    data: Record,
    *,
    dv: str = "rt_s",
    within: By = "disparity_deg",
    between: By = None,
    covariates: By = None,
    correction: str | None = None,
    by: By = None,
    subset: str | None = None,
) -> pd.DataFrame:
    """Run an ANOVA of type III on participants' cell means, a row for each effect.

    ``p`` has the Greenhouse-Geisser correction: its degrees of freedom are ``df1`` and ``df2``
    times ``epsilon``. The estimate is partial eta squared. A participant with an empty cell is
    left out, and named. A cell that is empty for everyone is an error.

    Parameters
    ----------
    dv
        A measure, as in ``means``. The slope and ex-Gaussian parameters are fitted in each cell.
    within
        Columns that vary within a participant, or None. The paper's design is
        ``["disparity_deg", "setup"]``.
    between
        Columns with one level for each participant, such as ``"group"``.
    covariates
        Columns with one number for each participant, such as ``"age"``. They are centred, and
        crossed with the within factors.
    correction
        ``"holm"``, ``"bonferroni"`` or ``"fdr"`` adds ``p_adjusted``, over all the table's tests.
    """
    factors = Factors.of(data, dv, within, between, covariates)
    if not factors.names:
        raise refuse("the ANOVA has no factor", "Give one, such as within='disparity_deg'")

    def compute(sample: Sample) -> Iterator[Row]:
        used = factors.complete(sample)
        factors.check_cells(used, [*factors.between, *factors.within])
        levels = {name: levels_of(used[name]) for name in factors.within}
        values = sample.scores(used, factors.within)
        cells = _complete_cells(values, levels)
        need_participants(len(cells), 2, " with trials in every cell")
        people = factors.people(used).loc[cells.index]
        factors.check_groups(used, people)
        sample.keep_people(used, cells.index, "an empty cell")
        sizes = {name: len(some) for name, some in levels.items()}
        scores = values.rename(VALUE).reset_index().join(people, on="participant", how="inner")
        for row in _effects(cells.to_numpy(), sizes, coding.between_terms(people, factors, people)):
            is_of_levels = not set(row["factors"]) & set(factors.covariates)
            yield row | {
                "cell_means": marginal_means(dv, scores, row["factors"]) if is_of_levels else ""
            }

    table = tabulate(
        "anova",
        data,
        compute,
        dv,
        subset,
        by,
        measure="partial_eta_squared of {}",
        labels=["effect"],
        columns=["F", "df1", "df2", "epsilon", "p", "p_uncorrected"],
        across=factors.names,
        cell_means="",
        adjusted_for=", ".join(factors.covariates),
    )
    return corrected(table, correction)
