"""Models of single trials in any design: linear and mixed, binomial, and of counts."""

from vrbehavior.data.bare_table import Data
from vrbehavior.stats.display.result import Result
from vrbehavior.stats.grouping.factors import Factors
from vrbehavior.stats.grouping.tables import Analysis, By
from vrbehavior.stats.regression.fitting import coefficient_table
from vrbehavior.stats.regression.model import Model


def mixed_model(
    data: Data,
    dv: str = "rt_s",
    *,
    within: By = "disparity_deg",
    between: By = None,
    covariates: By = None,
    slopes: By = "disparity_deg",
    random: By = None,
    items: str | None = None,
    correction: str | None = None,
    by: By = None,
    subset: str | None = None,
) -> Result:
    """Fit a linear mixed model to single trials, and test each of its effects.

    The factors are fully crossed, and each effect is averaged over the other factors. The fit is by
    REML, and the tests use Satterthwaite's degrees of freedom, as R's lmerTest does. Unlike
    :func:`anova`, it keeps a participant who lacks trials in some condition. If participants have
    unequal numbers of trials in the conditions, the conditions' random slopes are uncorrelated with
    the other random effects, and the ``note`` says so.

    Parameters
    ----------
    data : Behavior, Study or DataFrame
        The trials. A DataFrame needs a row for each trial, and a column ``participant``.
    dv : str, default "rt_s"
        A measure of single trials, as in :func:`means`.
    within : str, list of str or None, default "disparity_deg"
        The factors that vary within participants.
    between : str or list of str, optional
        The factors that have one level for each participant, such as ``"group"``.
    covariates : str or list of str, optional
        Columns to adjust for, with one number for each participant, such as ``"age"``.
    slopes : str, list of str or None, default "disparity_deg"
        The within factors that enter as numbers. Disparity is centred on the middle of its range,
        and any other on its mean. The rest enter as categories, and with None the disparities do.
        A continuous measure, such as ``"gain"``, is always a number.
    random : str or list of str, optional
        The within factors with random slopes, whose effects may differ between participants. By
        default all have them. ``[]`` leaves only a random intercept, which gives too many false
        positives if people do differ.
    items : str, optional
        A column of stimuli, such as ``"shape"``, that gets a random intercept crossed with
        participants. Without it, differences between a few stimuli can pass for an effect.
    correction : {"holm", "bonferroni", "fdr"}, optional
        How to correct ``p`` for all the tests in the table. The result is in ``p_adjusted``.
    by : str or list of str, optional
        Columns to split the result by, such as ``"group"``.
    subset : str, optional
        The trials to use, as in :func:`means`.

    Returns
    -------
    Result
        A row for each coefficient, with the shared columns of :mod:`vrbehavior.stats`.

        - ``effect``, ``comparison``: such as ``"visit"`` and ``"post - pre"``.
        - ``estimate``, ``se``, ``unit``: the coefficient, its standard error and their unit.
        - ``t``, ``df``, ``p``, ``effect_size``: its test against 0, and r computed from t.
        - ``F``, ``df1``, ``df2``: the joint test of an effect that has several coefficients. It
          has a row of its own, whose ``comparison`` is ``"any"``.
        - ``random_slopes``, ``random_items``: the random effects that were fitted.
        - ``singular``: whether the fit is singular.

    References
    ----------
    Bates, D., Mächler, M., Bolker, B., & Walker, S. (2015). Fitting linear mixed-effects models
    using lme4. *Journal of Statistical Software, 67*, 1-48.

    Examples
    --------
    >>> import vrbehavior as vb
    >>> study = vb.synthetic.training_study(effect_ms_per_deg=5)  # simulated
    >>> result = vb.stats.mixed_model(study, "rt_s", between="group")
    >>> result[["effect", "estimate", "unit", "p"]].round(2)
                      effect  estimate  unit     p
    0                  group     -0.39     s  0.08
    1          disparity_deg     13.50  ms/°  0.00
    2  group x disparity_deg     -4.24  ms/°  0.04
    """
    analysis = Analysis("mixed_model", data, dv, subset, by)
    factors = Factors.of(analysis, within, between, covariates)
    model = Model(analysis, factors, "reml", slopes, random, items)
    return coefficient_table(model, correction)


def binomial_model(
    data: Data,
    dv: str = "correct",
    *,
    within: By = "disparity_deg",
    between: By = None,
    covariates: By = None,
    slopes: By = "disparity_deg",
    method: str = "cr2",
    random: By = None,
    items: str | None = None,
    correction: str | None = None,
    by: By = None,
    subset: str | None = None,
) -> Result:
    """Fit a logistic regression to a yes-or-no outcome of single trials, such as accuracy.

    Parameters
    ----------
    data : Behavior, Study or DataFrame
        The trials. A DataFrame needs a row for each trial, and a column ``participant``.
    dv : str, default "correct"
        A measure that is True or False (or 1 or 0) on each trial, such as ``"acted"``.
    within : str, list of str or None, default "disparity_deg"
        The factors that vary within participants.
    between : str or list of str, optional
        The factors that have one level for each participant, such as ``"group"``.
    covariates : str or list of str, optional
        Columns to adjust for, with one number for each participant, such as ``"age"``.
    slopes : str, list of str or None, default "disparity_deg"
        The within factors that enter as numbers. Disparity is centred on the middle of its range,
        and any other on its mean. The rest enter as categories, and with None the disparities do.
        A continuous measure, such as ``"gain"``, is always a number.
    method : {"cr2", "glmm"}, default "cr2"
        ``"cr2"`` estimates the effect on the average over people, with standard errors that are
        clustered by participant and corrected for small samples. ``"glmm"`` estimates the effect
        within a typical person, by a generalised linear mixed model as R's ``glmer`` fits it.
    random : str or list of str, optional
        The within factors with random slopes, as in :func:`mixed_model`. Only for ``"glmm"``.
    items : str, optional
        A column of stimuli that gets a random intercept. Only for ``"glmm"``.
    correction : {"holm", "bonferroni", "fdr"}, optional
        How to correct ``p`` for all the tests in the table. The result is in ``p_adjusted``.
    by : str or list of str, optional
        Columns to split the result by, such as ``"group"``.
    subset : str, optional
        The trials to use, as in :func:`means`.

    Returns
    -------
    Result
        The rows and columns of :func:`mixed_model`. ``estimate`` is in log odds, and
        ``effect_size`` is the odds ratio. If errors are too rare for a model, the estimates are
        missing and ``note`` says so.

    References
    ----------
    Bell, R. M., & McCaffrey, D. F. (2002). Bias reduction in standard errors for linear regression
    with multi-stage samples. *Survey Methodology, 28*, 169-181.

    Examples
    --------
    >>> import vrbehavior as vb
    >>> study = vb.synthetic.training_study(effect_ms_per_deg=5)  # simulated
    >>> result = vb.stats.binomial_model(study, "correct", slopes=None)
    >>> result[["comparison", "effect_size", "p"]].round(3)
      comparison  effect_size      p
    0        any          NaN  0.000
    1     60 - 0        0.790  0.295
    2    120 - 0        0.562  0.006
    3    180 - 0        0.399  0.000
    """
    analysis = Analysis("binomial_model", data, dv, subset, by)
    factors = Factors.of(analysis, within, between, covariates)
    model = Model(analysis, factors, method, slopes, random, items)
    return coefficient_table(model, correction)


def count_model(
    data: Data,
    dv: str = "n_actions",
    *,
    within: By = "disparity_deg",
    between: By = None,
    covariates: By = None,
    slopes: By = "disparity_deg",
    method: str = "cr2",
    random: By = None,
    items: str | None = None,
    correction: str | None = None,
    by: By = None,
    subset: str | None = None,
) -> Result:
    """Fit a Poisson regression to the number of actions, or to another count on single trials.

    Parameters
    ----------
    data : Behavior, Study or DataFrame
        The trials. A DataFrame needs a row for each trial, and a column ``participant``.
    dv : str, default "n_actions"
        A measure that is a whole number, from 0 up, on each trial.
    within : str, list of str or None, default "disparity_deg"
        The factors that vary within participants.
    between : str or list of str, optional
        The factors that have one level for each participant, such as ``"group"``.
    covariates : str or list of str, optional
        Columns to adjust for, with one number for each participant, such as ``"age"``.
    slopes : str, list of str or None, default "disparity_deg"
        The within factors that enter as numbers. Disparity is centred on the middle of its range,
        and any other on its mean. The rest enter as categories, and with None the disparities do.
        A continuous measure, such as ``"gain"``, is always a number.
    method : {"cr2", "glmm"}, default "cr2"
        ``"cr2"`` estimates the effect on the average over people, with standard errors that are
        clustered by participant and corrected for small samples. ``"glmm"`` estimates the effect
        within a typical person, by a generalised linear mixed model as R's ``glmer`` fits it.
    random : str or list of str, optional
        The within factors with random slopes, as in :func:`mixed_model`. Only for ``"glmm"``.
    items : str, optional
        A column of stimuli that gets a random intercept. Only for ``"glmm"``.
    correction : {"holm", "bonferroni", "fdr"}, optional
        How to correct ``p`` for all the tests in the table. The result is in ``p_adjusted``.
    by : str or list of str, optional
        Columns to split the result by, such as ``"group"``.
    subset : str, optional
        The trials to use, as in :func:`means`.

    Returns
    -------
    Result
        The rows and columns of :func:`mixed_model`. ``estimate`` is a difference in the logarithm
        of the mean count, and ``effect_size`` is the rate ratio. Two columns are added:

        - ``dispersion``: Pearson's chi-squared over its degrees of freedom. Poisson counts give 1.
        - ``overdispersed``: whether it is above 1.1, and significantly above 1. The standard
          errors of ``"cr2"`` then still hold. With ``"glmm"``, tests and intervals take ``se``
          times the square root of the dispersion.

    References
    ----------
    Bell, R. M., & McCaffrey, D. F. (2002). Bias reduction in standard errors for linear regression
    with multi-stage samples. *Survey Methodology, 28*, 169-181.

    Examples
    --------
    >>> import vrbehavior as vb
    >>> study = vb.synthetic.training_study(effect_ms_per_deg=5)  # simulated
    >>> result = vb.stats.count_model(study, "n_actions")
    >>> result[["comparison", "effect_size", "dispersion"]].round(3)
              comparison  effect_size  dispersion
    0  per disparity_deg        1.008       1.012
    """
    analysis = Analysis("count_model", data, dv, subset, by)
    factors = Factors.of(analysis, within, between, covariates)
    model = Model(analysis, factors, method, slopes, random, items)
    return coefficient_table(model, correction)
