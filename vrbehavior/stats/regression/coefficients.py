"""A model's table: a row for each coefficient, and for each joint test of several."""

import itertools
from collections.abc import Iterator

import numpy as np
from scipy.special import fdtrc

from vrbehavior.data.measures import VALUE
from vrbehavior.stats._estimators import intervals
from vrbehavior.stats.display.formatting import marginal_means
from vrbehavior.stats.display.result import Result
from vrbehavior.stats.grouping import coding
from vrbehavior.stats.grouping.tables import TEST, Row, Sample, need_participants
from vrbehavior.stats.regression.fitting import Fit, fit_model
from vrbehavior.stats.regression.model import Model

_COLUMNS = ["unit", "se", *TEST[:2], "F", "df1", "df2", *TEST[2:]]
_RATIOS = {"binomial": "odds ratio", "poisson": "rate ratio"}
_LEAST_DF = 0.9  # two participants give 1, but for rounding


def _coefficient(fit: Fit, column: int, term: coding.Term, model: Model) -> Row:
    is_slope = "disparity_deg" in term.factors and "disparity_deg" in model.slopes
    in_ms = is_slope and model.unit == "s"
    factor = (1000 if in_ms else 1) / term.scale
    estimate = fit.coefficients[column] * factor
    se = np.sqrt(fit.covariance[column, column]) * factor
    if not (df := fit.joint_test(slice(column, column + 1))[1]) > _LEAST_DF:
        return {"note": "There are too few participants or items to test this effect."}
    row = intervals.t_test(estimate, se, df) | {"se": se}
    if model.family:
        row |= {"effect_size": np.exp(estimate), "effect_size_name": _RATIOS[model.family]}
    elif "t" in row:
        r = row["t"] / np.hypot(row["t"], np.sqrt(df))
        row |= {"effect_size": r, "effect_size_name": "r from t"}
    return row | {"unit": ("ms" if in_ms else model.unit) + ("/°" if is_slope else "")}


def _effect_rows(fit: Fit, term: coding.Term, place: slice, model: Model) -> Iterator[Row]:
    """Yield a row for each of an effect's coefficients. Several are led by their joint test."""
    if (df1 := len(term.labels)) > 1:
        f, df2 = fit.joint_test(place)
        test = {"F": f, "df1": df1, "df2": df2, "p": fdtrc(df1, df2, f)}
        lack = {
            "note": "There are too few participants to test all levels of this effect together."
        }
        yield {"comparison": "any"} | (test if df2 > _LEAST_DF else lack)
    for column, label, words in zip(
        itertools.count(place.start), term.labels, term.labels_in_words
    ):
        yield {"comparison": label, "in_words": words} | _coefficient(fit, column, term, model)


def coefficient_table(model: Model) -> Result:
    """Fit the model to each setup and level of ``by``, and return the rows of all its effects."""
    factors = model.factors

    def compute(sample: Sample) -> Iterator[Row]:
        used = factors.complete(sample, *model.items)
        factors.check_cells(used, model.categories)
        people = factors.people(used)
        factors.check_groups(used, people)
        need_participants(len(people), 3)
        within = coding.within_terms(used, factors.within, model.slopes)
        between = coding.between_terms(used, factors, people)
        terms = [first * second for second in within for first in between]
        fit, facts = fit_model(model, used, coding.stacked(terms), within)
        sample.notes += (facts.pop("note"),)
        for term, place in list(zip(terms, coding.places(terms), strict=True))[1:]:
            rows = list(_effect_rows(fit, term, place, model))
            if set(term.factors) <= set(model.categories):
                values = used[["participant", *term.factors, VALUE]]
                rows[0]["cell_means"] = marginal_means(model.dv, values, term.factors)
            yield from (row | facts | {"effect": term.name} for row in rows)

    of_counts: Row = {"dispersion": np.nan, "overdispersed": False}
    return model.analysis.tabulate(
        compute,
        weighting=model.analysis.name.replace("_", " mixed " if model.estimator == "glmm" else " "),
        labels=["effect", "comparison"],
        columns=_COLUMNS,
        across=factors.names,
        estimator=model.estimator,
        random_slopes=" x ".join(model.random),
        random_items="".join(model.items),
        singular=False,
        in_words="",
        cell_means="",
        adjusted_for=", ".join(factors.covariates),
        **(of_counts if model.family == "poisson" else {}),
    )
