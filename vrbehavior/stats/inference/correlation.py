"""Does a participant's score go with something else about them, such as their age?"""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np
import pandas as pd

from vrbehavior.data import schema, selection
from vrbehavior.data.bare_table import Data
from vrbehavior.data.measures import MEASURES
from vrbehavior.data.scores import SCORES, SLOPE
from vrbehavior.data.words import words_of
from vrbehavior.errors import NoResultError
from vrbehavior.stats._estimators import intervals
from vrbehavior.stats.display.result import Result
from vrbehavior.stats.grouping.cells import Cells
from vrbehavior.stats.grouping.factors import check_covariate
from vrbehavior.stats.grouping.sample import Sample
from vrbehavior.stats.grouping.scores import usable
from vrbehavior.stats.grouping.tables import (
    Analysis,
    By,
    Row,
    choose,
    default_subset,
    need_participants,
    obstacle_to,
)

# The variance of Fisher's z, times n - 3. That of ranks is from Fieller et al. 1957.
_VARIANCES = {"pearson": 1.0, "spearman": 1.06}


def _numbers_of_participants(trials: pd.DataFrame) -> list[str]:
    """Return the lab's own columns that hold one number for each participant."""
    ours = [*schema.names("trials", ("always", "analysed", "agent")), *SCORES]
    own = trials.columns.difference(ours, False)
    return [
        name
        for name in own
        if schema.type_of(trials[name]) in ("number", "integer")
        and trials.groupby("participant")[name].nunique().max() == 1 < trials[name].nunique()
    ]


def _is_measure(name: str) -> bool:
    return name in MEASURES or name in SCORES


def _own_scores(dv: str, subset: str | None, sample: Sample) -> "pd.Series[float]":
    """Return the participants' scores on a second measure, from that measure's own trials."""
    subset, trials = subset or default_subset(dv), sample.table.take(sample.group_rows)
    if obstacle := obstacle_to(trials, dv, subset, []):
        raise NoResultError(obstacle)
    chosen, label = choose(trials, subset)
    if chosen.empty:
        raise NoResultError(f"There are no {label} for the {words_of(dv)}.")
    if label != sample.label:
        sample.notes += (f"The {words_of(dv)} is that of {label}.",)
    cells = Cells(usable(chosen, dv), dv, ["participant"])
    return pd.Series(cells.scores, cells.units()["participant"]).dropna()


def _correlate(covariate: str, method: str, subset: str | None, sample: Sample) -> Row:
    used = sample.measured()
    if _is_measure(covariate):
        values = _own_scores(covariate, subset, sample)
    else:
        check_covariate(sample.trials(), covariate)
        values = used.groupby("participant")[covariate].first().dropna().astype(float)
    used = sample.keep_people(used, values.index, f"had no {words_of(covariate)} in the data")
    scores = sample.scores(used, between=["participant"])
    sample.keep_people(used, scores.index)
    need_participants(n := len(scores), 4)
    pair = (scores, values[scores.index])
    x, y = (np.asarray(own.rank() if method == "spearman" else own, float) for own in pair)
    r = intervals.pearson_r(x, y, words_of(sample.dv), words_of(covariate))
    import pingouin  # slow to import

    inside, effective_n = np.clip(r, -1 + 1e-9, 1 - 1e-9), 3 + (n - 3) / _VARIANCES[method]
    low, high = pingouin.compute_esci(inside, effective_n, effective_n, eftype="r", decimals=15)
    return {
        "estimate": r,
        "ci_low": low,
        "ci_high": high,
        "df": n - 2,
        "p": intervals.p_of_r(r, n - 2),
    }


def correlation(
    data: Data,
    dv: str | Sequence[str] = SLOPE,
    covariates: By = None,
    *,
    method: str = "pearson",
    correction: str | None = None,
    by: By = None,
    subset: str | None = None,
) -> Result:
    """Correlate participants' scores with something else about them, such as their age.

    Parameters
    ----------
    data : Behavior, Study or DataFrame
        The trials. A DataFrame needs a row for each trial, and a column ``participant``.
    dv : str or list of str, default "slope_ms_per_deg"
        The measures, as in :func:`means`. A participant's score is their mean, or a measure such
        as their rotation slope.
    covariates : str or list of str, optional
        Columns with one number for each participant. By default, all such columns are used. One
        that was measured at each visit needs ``by="visit"``. A measure, such as ``"gain"`` or
        ``"d_prime"``, stands for each participant's score on it.
    method : {"pearson", "spearman"}, default "pearson"
        Whether to correlate the values or their ranks.
    correction : {"holm", "bonferroni", "fdr"}, optional
        How to correct ``p`` for all the tests in the table. The result is in ``p_adjusted``.
    by : str or list of str, optional
        Columns to split the result by, such as ``"group"``.
    subset : str, optional
        The trials to use, as in :func:`means`.

    Returns
    -------
    Result
        A row for each measure and ``covariate``, with the shared columns of
        :mod:`vrbehavior.stats`.

        - ``estimate``: the correlation, with an interval from Fisher's z.
        - ``df``, ``p``: its t test against 0, with participants - 2 degrees of freedom.
        - ``pooled_over``: as in :func:`rotation_slope`.

    References
    ----------
    Fieller, E. C., Hartley, H. O., & Pearson, E. S. (1957). Tests for rank correlation
    coefficients. I. *Biometrika, 44*, 470-481. Spearman's interval takes its variance from there.

    Examples
    --------
    >>> import vrbehavior as vb
    >>> study = vb.synthetic.training_study(effect_ms_per_deg=5)  # simulated
    >>> result = vb.stats.correlation(study, "rt_s", "age", by="visit")
    >>> result[["visit", "estimate", "ci_low", "ci_high"]].round(2)
      visit  estimate  ci_low  ci_high
    0   pre      0.26   -0.16     0.60
    1  post      0.33   -0.08     0.65
    """
    selection.check_choice("method", method, _VARIANCES)
    analysis = Analysis("correlation", data, dv, subset, by)
    trials = analysis.trials
    given = [covariates] if isinstance(covariates, str) else list(covariates or ())
    names = list(dict.fromkeys(given)) or _numbers_of_participants(trials)
    columns = analysis.columns([name for name in names if not _is_measure(name)])

    def compute(sample: Sample) -> Iterator[Row]:
        if not names:
            raise NoResultError(
                "There is nothing to correlate with: no column holds one number for each "
                "participant. Add one, such as their age, from a sheet of participants."
            )
        for name in names:
            yield sample.attempt(partial(_correlate, name, method, subset)) | {"covariate": name}

    return analysis.tabulate(
        compute,
        measure="r of {}",
        labels=["covariate"],
        columns=["df", "p"],
        across=columns,
        needs=[name for name in names if _is_measure(name)],
        estimator=method,
        pooled_over=analysis.pooled_over(),
        correction=correction,
    )
