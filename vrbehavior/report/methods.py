"""A Methods paragraph that names what was done to this study, and nothing else."""

import platform
from collections.abc import Collection, Sequence
from importlib.metadata import version

import pandas as pd

from vrbehavior import __version__
from vrbehavior.data.behavior import Behavior
from vrbehavior.data.record import Contents, contents_of
from vrbehavior.data.traces import FREE
from vrbehavior.errors import Notice, counted
from vrbehavior.io.repair.lost_frames import LONGEST_BRIDGE_S
from vrbehavior.plot.drawing import labels
from vrbehavior.report.references import Citations
from vrbehavior.stats.grouping.scores import EX_GAUSSIAN
from vrbehavior.stats.grouping.tables import in_subset

_MAX_REASONS = 8

_DEFINITIONS = {
    "hysteresis": (
        "An action was a movement in one direction faster than {edge_threshold_deg_s:g}°/s that "
        "somewhere exceeded {threshold_deg_s:g}°/s (adapted from {{khazoum}})."
    ),
    "crossing": (
        "An action was a movement in one direction faster than {threshold_deg_s:g}°/s "
        "({{khazoum}})."
    ),
    "hand": (
        "An action was a movement without a reversal, faster than {edge_threshold_deg_s:g}°/s, "
        "that somewhere exceeded {threshold_deg_s:g}°/s."
    ),
    "published": (
        "As in the released data of the original study ({{khazoum}}), the angle was folded to "
        "0-180°, and an action was a movement faster than {edge_threshold_deg_s:g}°/s that held a "
        "peak of at least {threshold_deg_s:g}°/s, peaks being at least 0.3 s apart."
    ),
}
_ANGLES = (
    "The object's angle was resampled at {:g} Hz by linear interpolation, and differenced to give "
    "its velocity."
)
_ORIENTATIONS = (
    "The object's orientation was resampled at {:g} Hz by interpolation on the sphere. Its angular "
    "velocity was the rotation from each step to the next, in the world's frame."
)
_ANY_AXIS = (
    "Turns about any axis counted: a movement ended where the direction of the angular velocity "
    "changed by more than 90° in one step, and its amplitude and axis were those of its net turn."
)
_FILTERS = {
    "smooth_s": "The movement was smoothed with a moving average over {:g} s.",
    "low_pass_hz": "The velocity was low-pass filtered at {:g} Hz (second-order Butterworth, "
    "forwards and backwards).",
}
_CLEANING = {
    "min_gap_s": "Actions in the same direction less than {:g} s apart were merged.",
    "min_amplitude_deg": "Actions smaller than {:g}° were dropped.",
}
# In the order of telling. Most keys are a table's ``result_of``, ``estimator`` or ``dv``.
_ANALYSES = {
    "path_deg": "The path was the integral of speed over a trial, and its efficiency the angle "
    "from the first to the last orientation divided by it.",
    "axis_error_deg": "The axis error was the angle between the first action's rotation and the "
    "shortest turn to the target.",
    "sparc": "Smoothness was the spectral arc length of the first action's unfiltered speed "
    "(SPARC; {balasubramanian}).",
    "mean_disparity_deg": "The angle to the target was taken at 100 even points of each trial "
    "({gardony}).",
    "ex_gaussian": "Ex-Gaussian parameters were fitted to each participant's times in each cell by "
    "maximum likelihood.",
    "means": "Means were taken over participants' means, with 95% t intervals.",
    "rotation_slope mixed": "The rotation slope came from a linear mixed model with random "
    "intercepts and slopes for participants, fitted by REML and tested by t with one degree of "
    "freedom fewer than there were participants.",
    "participant_slopes": "Each participant's slope was fitted by least squares.",
    "anova": "ANOVAs were of participants' cell means, with type III sums of squares.",
    "sphericity": "Their degrees of freedom had the Greenhouse-Geisser correction.",
    "contrast": "Contrasts were t tests of participants' scores.",
    "welch": "Groups were compared with Welch's correction.",
    "equivalence": "Equivalence was judged by two one-sided tests.",
    "bf10": "Bayes factors used the JZS prior with a scale of 0.707 ({rouder}).",
    "mixed_model": "Planned linear mixed models were fitted by REML, with centred predictors and "
    "Satterthwaite's degrees of freedom.",
    "binomial_model glmm": "Binary outcomes were analysed by logistic mixed models.",
    "count_model glmm": "Counts were analysed by Poisson mixed models.",
    "glmm": "These had random effects for participants, were fitted by the Laplace approximation, "
    "and were tested with Satterthwaite's degrees of freedom.",
    "items": "Mixed models with items had a random intercept for stimuli, crossed with "
    "participants ({baayen}).",
    "binomial_model cr2": "Binary outcomes were analysed by logistic regression.",
    "count_model cr2": "Counts were analysed by Poisson regression.",
    "cr2": "The regressions' standard errors were clustered by participant, with a small-sample "
    "correction and degrees of freedom (CR2; {bell}).",
    "cr2 of several": "Several coefficients were tested at once by the approximate Hotelling test "
    "({pustejovsky}).",
    "pearson": "Participants' scores were correlated with covariates by Pearson's r.",
    "spearman": "Participants' scores were correlated with covariates by Spearman's rank method.",
    "power": "Power was the share of 4,000 studies, simulated from these data, that found the "
    "stated difference.",
    "holm": "Adjusted p values were Holm's ({holm}).",
    "bonferroni": "Adjusted p values were Bonferroni's.",
    "fdr": "Adjusted p values controlled the false discovery rate ({benjamini}).",
    "split_half": "Split-half reliability was the mean r of 200 random splits, with the "
    "Spearman-Brown correction.",
    "fewer_splits": "For ex-Gaussian parameters there were 20 splits.",
    "icc": "Test-retest reliability was ICC(3,1).",
    "rt_action_correlation": "Response time and number of actions were related within "
    "participants by repeated-measures correlations ({bakdash}).",
    "quadrant_test": "Acting across and within quadrants was compared by a paired t test.",
    "cohort_agreement": "Cohorts were compared over all pairs of trials with the same stimulus.",
    "session_agreement": "Participants' means in their first two sessions were correlated.",
    "within_intervals": "Error bars of conditions within participants are within-participant 95% "
    "intervals ({cousineau}; {morey}).",
}
_BY_STATSMODELS = {"cr2", "holm", "bonferroni", "fdr"}


def methods_of(result: pd.DataFrame) -> list[str]:
    """Return the keys of the analyses that gave the estimates in a table from ``stats``."""
    keys = set()
    has_result = result.filter(["estimate", "p", "power"]).notna().any(axis=1)
    for row in result[has_result].to_dict("records"):
        kind, estimator = row["result_of"], row.get("estimator")
        estimator = None if kind == "power" else estimator  # that of the simulated studies
        keys |= {kind, estimator, f"{kind} {estimator}", row["dv"]}
        applies = {
            "means": pd.notna(row.get("sd_participants")) and "t" not in row,
            "sphericity": row.get("epsilon", 1) < 1 - 1e-9,
            "equivalence": pd.notna(row.get("p_equivalence")),
            "ex_gaussian": row["dv"] in EX_GAUSSIAN,
            "fewer_splits": row["dv"] in EX_GAUSSIAN and estimator == "split_half",
            "items": bool(row.get("random_items")),
            "bf10": pd.notna(row.get("bf10")),
            "cr2 of several": estimator == "cr2" and pd.notna(row.get("F")),
            row.get("correction"): row.get("p_adjusted", 0) > row.get("p", 1),
        }
        keys |= {key for key, is_so in applies.items() if is_so}
    return [key for key in _ANALYSES if key in keys]


def overview(behavior: Behavior) -> str:
    """Return the size of the study, in words."""
    contents = contents_of(behavior)
    people = contents.trials["participant"].nunique()
    kind = "simulated " * contents.is_simulated
    return f"{counted(len(contents.trials), 'trial')} of {counted(people, kind + 'participant')}"


def _tracking(contents: Contents) -> list[str]:
    """Return sentences on the lost frames and jumps that reading met."""
    trials = contents.trials[contents.trials["has_trace"]]
    lost, jumps = (
        trials.get(name, pd.Series([0])).fillna(0) for name in ("n_lost_frames", "n_jumps")
    )
    kinds = {Notice(warning).kind for warning in contents.warnings}
    return [
        f"Where tracking was lost or repeated a pose ({counted(int(lost.sum()), 'frame')} in "
        f"{counted(int((lost > 0).sum()), 'trial')}), it was bridged by interpolation."
        * bool(lost.any()),
        f"Where a loss of more than {LONGEST_BRIDGE_S:g} s could have hidden an action, the "
        "trial's actions were treated as unknown." * ("unknown_actions" in kinds),
        f"In {counted(int((jumps > 0).sum()), 'trial')} the object jumped within one frame, as in "
        "a snap turn, which counted as movement." * bool(jumps.any()),
    ]


def _detection(contents: Contents) -> list[str]:
    if (detector := contents.settings.get("detector")) is None:
        return ["The actions were taken as they were given, and not detected from traces."]
    is_3d, rate_hz = contents.traces.orientation is not None, detector["rate_hz"]
    filters, cleaning = (
        [text.format(detector[name]) for name, text in options.items() if detector.get(name)]
        for options in (_FILTERS, _CLEANING)
    )
    return [
        (_ORIENTATIONS if is_3d else _ANGLES).format(rate_hz),
        *filters,
        _DEFINITIONS[detector["method"]].format(**detector),
        _ANY_AXIS * bool((contents.traces.axes == FREE).any()),
        *cleaning,
        "On trials with an action, response time was split into planning (until the first action), "
        "action (until the end of the last) and decision (the rest)."
        * bool(contents.trials["decision_s"].notna().any()),
    ]


def _exclusions(contents: Contents) -> list[str]:
    counts = labels.reasons(contents).value_counts(sort=False)
    parts = [f"{counted(n, 'trial')}: {reason}" for reason, n in counts.head(_MAX_REASONS).items()]
    if len(counts) > _MAX_REASONS:
        parts.append(f"{counts.iloc[_MAX_REASONS:].sum():,} more, for other reasons")
    idle = [rule for rule in contents.settings.get("exclusion_rules", []) if rule not in counts]
    gone = set(contents.exclusions["participant"].dropna()) - set(contents.trials["participant"])
    return [
        f"We excluded {'; '.join(parts)}." if parts else "No trial was excluded.",
        f"This removed {counted(len(gone), 'participant')} entirely." * bool(gone),
        *(f"We also checked whether {rule}, which removed nothing." for rule in idle),
    ]


def paragraph(
    behavior: Behavior, used: Collection[str], further: Sequence[str] = ()
) -> tuple[str, list[list[str]]]:
    """Return the paragraph for the analyses ``used``, and the references that it cites."""
    contents, citations = contents_of(behavior), Citations()
    trials = contents.trials
    subset = in_subset(trials, "correct_match")[1]
    ours = [
        *_tracking(contents),
        *(_detection(contents) if trials["has_trace"].any() else []),
        f"Except for accuracy, and unless stated, the analyses used {subset}."
        * bool(trials["correct"].notna().any() and trials["rt_s"].notna().any()),
        *(sentence for key, sentence in _ANALYSES.items() if key in used),
    ]
    libraries = ["numpy", "pandas", "scipy", *["statsmodels"] * bool(_BY_STATSMODELS & set(used))]
    sentences = [
        f"We analysed {overview(behavior)}.",
        *_exclusions(contents),
        *(sentence.format_map(citations) for sentence in ours),
        *further,
        f"We used vrbehavior {__version__} on Python {platform.python_version()}, with "
        f"{', '.join(f'{name} {version(name)}' for name in libraries)}.",
    ]
    return " ".join(filter(None, sentences)), citations.references()
