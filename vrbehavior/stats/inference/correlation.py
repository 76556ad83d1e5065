"""Does a participant's score go with something else about them, such as their age?"""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from vrbehavior.data import schema, selection
from vrbehavior.data.record import Record, contents_of
from vrbehavior.errors import NoResultError, quoted, refuse
from vrbehavior.stats._estimators import intervals
from vrbehavior.stats.grouping.factors import check_covariate, pooled_over
from vrbehavior.stats.grouping.scores import SLOPE
from vrbehavior.stats.grouping.tables import By, Row, Sample, need_participants, tabulate
from vrbehavior.stats.inference.corrections import corrected

# The variance of Fisher's z, times n - 3. That of ranks is from Fieller et al. 1957.
_VARIANCES = {"pearson": 1.0, "spearman": 1.06}


def _numbers_of_participants(trials: pd.DataFrame) -> list[str]:
    """Return the lab's own columns that hold one number for each participant."""
    own = trials.columns.difference(schema.names("trials", ("always", "analysed", "agent")), False)
    return [
        name
        for name in own
        if schema.type_of(trials[name]) in ("number", "integer")
        and trials.groupby("participant")[name].nunique().max() == 1 < trials[name].nunique()
    ]


def _correlate(sample: Sample, covariate: str, method: str) -> Row:
    check_covariate(sample.trials(), covariate)
    used = sample.measured()
    values = used.groupby("participant")[covariate].first().dropna().astype(float)
    used = sample.keep_people(used, values.index, f"having no {covariate}")
    scores = sample.scores(used)
    sample.keep_people(used, scores.index, "too few such trials")
    need_participants(n := len(scores), 4)
    pair = (scores, values[scores.index])
    x, y = (np.asarray(own.rank() if method == "spearman" else own, float) for own in pair)
    r = intervals.pearson_r(x, y)
    row = intervals.fisher_interval(r, 3 + (n - 3) / _VARIANCES[method])
    return row | {"df": n - 2, "p": intervals.p_of_r(r, n - 2)}


def correlation(
    data: Record,
    dv: str | Sequence[str] = SLOPE,
    covariates: By = None,
    *,
    method: str = "pearson",
    correction: str | None = None,
    by: By = None,
    subset: str | None = None,
) -> pd.DataFrame:
    """Correlate, over participants, their score on each measure with each covariate.

    The interval is Fisher's, and the test is t with participants - 2 degrees of freedom.

    Parameters
    ----------
    dv
        One or more measures, as in ``means``. A participant's score is their mean, their rotation
        slope, or their ex-Gaussian parameter.
    covariates
        Columns with one number for each participant, such as ``"age"``: by default all such. One
        that was measured at each visit needs ``by="visit"``.
    method
        ``"pearson"``, or ``"spearman"`` to correlate ranks.
    """
    if method not in _VARIANCES:
        raise refuse(f"there is no method {quoted(method)}", f"Choose {', '.join(_VARIANCES)}")
    trials = contents_of(data).trials
    names = selection.column_names(trials, covariates) or _numbers_of_participants(trials)

    def compute(sample: Sample) -> Iterator[Row]:
        if not names:
            raise NoResultError("No column has one number for each participant, such as an age.")
        for name in names:
            row = sample.attempt(lambda own: _correlate(own, name, method))  # noqa: B023
            yield row | {"covariate": name}

    table = tabulate(
        "correlation",
        data,
        compute,
        dv,
        subset,
        by,
        measure="r of {}",
        labels=["covariate"],
        columns=["df", "p"],
        across=names,
        estimator=method,
        pooled_over=pooled_over(data, by, dv),
    )
    return corrected(table, correction)
