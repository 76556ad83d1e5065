"""A Methods paragraph that names what was done to this study, and nothing else."""

import platform
from collections.abc import Collection, Iterator, Sequence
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
from vrbehavior.stats.grouping.tables import excluded_text, in_subset

_DEFINITIONS = {
    "hysteresis": (
        "An action was a movement in one direction faster than {edge_threshold_deg_s:g}°/s that "
        "at some point exceeded {threshold_deg_s:g}°/s (adapted from {{khazoum}})."
    ),
    "crossing": (
        "An action was a movement in one direction faster than {threshold_deg_s:g}°/s "
        "({{khazoum}})."
    ),
    "hand": (
        "An action was a movement without a reversal, faster than {edge_threshold_deg_s:g}°/s, "
        "that at some point exceeded {threshold_deg_s:g}°/s."
    ),
    "published": (
        "As in the released data of the original study ({{khazoum}}), the angle was folded to "
        "0-180°. An action was a movement faster than {edge_threshold_deg_s:g}°/s with a peak "
        "speed of at least {threshold_deg_s:g}°/s. Peaks had to be at least 0.3 s apart."
    ),
}
_ANGLES = (
    "The object's angle was resampled at {:g} Hz by linear interpolation, and its velocity was "
    "the difference between successive samples."
)
_ORIENTATIONS = (
    "The object's orientation was resampled at {:g} Hz by interpolation on the sphere (slerp). Its "
    "angular velocity was the rotation from each sample to the next, in world coordinates."
)
_ANY_AXIS = (
    "Rotations about any axis counted. A movement ended where the direction of the angular "
    "velocity changed by more than 90° between samples, and its amplitude and axis were those of "
    "the single rotation from its first to its last orientation."
)
_FILTERS = {
    "smooth_s": "The movement was smoothed with a moving average over {:g} s.",
    "low_pass_hz": "The velocity was low-pass filtered at {:g} Hz (second-order Butterworth, "
    "forwards and backwards).",
}
_CLEANING = {
    "min_gap_s": "Actions in the same direction less than {:g} s apart were merged.",
    "min_amplitude_deg": "Actions smaller than {:g}° were discarded.",
}
# In the paragraph's order. Most keys are a result's ``result_of``, ``estimator`` or ``dv``.
_ANALYSES = {
    "path_deg": "Angular path length was the integral of angular speed over a trial. Path "
    "efficiency was the angle between the first and the last orientation, divided by that length.",
    "axis_error_deg": "The axis error was the angle between the axis of the first action and that "
    "of the shortest rotation to the target.",
    "sparc": "Smoothness was the spectral arc length of the first action's unfiltered speed "
    "(SPARC; {balasubramanian}).",
    "mean_disparity_deg": "The angle to the target was measured at 100 evenly spaced times in each "
    "trial ({gardony}).",
    "ex_gaussian": "Ex-Gaussian parameters were fitted to each participant's response times in "
    "each condition by maximum likelihood.",
    "means": "Means were computed for each participant and then averaged, with 95% confidence "
    "intervals from the t distribution.",
    "rotation_slope mixed": "The rotation slope came from a linear mixed model with random "
    "intercepts and slopes for participants, fitted by restricted maximum likelihood (REML). "
    "Its t test had one degree of freedom fewer than there were participants.",
    "participant_slopes": "Each participant's rotation slope was fitted by least squares.",
    "anova": "ANOVAs were run on each participant's mean in each condition, with type III sums of "
    "squares.",
    "sphericity": "Violations of sphericity were corrected by the Greenhouse-Geisser method.",
    "contrast": "Contrasts were tested by t tests on one contrast score for each participant.",
    "welch": "Groups were compared by Welch's t test, which allows unequal variances.",
    "equivalence": "Equivalence was judged by two one-sided tests.",
    "bf10": "Bayes factors used the Jeffreys-Zellner-Siow prior with a scale of 0.707 ({rouder}).",
    "mixed_model": "Planned linear mixed models were fitted by REML, with centred predictors and "
    "Satterthwaite's degrees of freedom.",
    "binomial_model glmm": "Binary outcomes were analysed by logistic mixed models.",
    "count_model glmm": "Counts were analysed by Poisson mixed models.",
    "glmm": "These generalised mixed models had random effects for participants, were fitted by "
    "the Laplace approximation, and were tested with Satterthwaite's degrees of freedom.",
    "items": "Where stated, mixed models also had random intercepts for stimuli, crossed with "
    "participants ({baayen}).",
    "binomial_model cr2": "Binary outcomes were analysed by logistic regression.",
    "count_model cr2": "Counts were analysed by Poisson regression.",
    "cr2": "The regressions' standard errors were clustered by participant, with a small-sample "
    "correction of both the errors and the degrees of freedom (CR2; {bell}).",
    "cr2 of several": "Several coefficients were tested at once by the approximate Hotelling test "
    "({pustejovsky}).",
    "pearson": "Participants' scores were correlated with covariates by Pearson's r.",
    "spearman": "Participants' scores were correlated with covariates by Spearman's rho.",
    "power": "Power was the proportion of 4,000 studies, simulated from these data, in which the "
    "stated difference was significant.",
    "holm": "Where stated, p values were adjusted by Holm's method ({holm}).",
    "bonferroni": "Where stated, p values were adjusted by Bonferroni's method.",
    "fdr": "Where stated, p values were adjusted to control the false discovery rate "
    "({benjamini}).",
    "split_half": "Split-half reliability was the mean correlation over 200 random splits of the "
    "trials, with the Spearman-Brown correction.",
    "fewer_splits": "For ex-Gaussian parameters, 20 splits were used.",
    "icc": "Test-retest reliability was the intraclass correlation ICC(3,1).",
    "rt_action_correlation": "Response time and number of actions were related within "
    "participants by repeated-measures correlations ({bakdash}).",
    "quadrant_test": "A paired t test compared the proportion of trials with an action when the "
    "two objects faced different quadrants and when they faced the same one.",
    "cohort_agreement": "Agreement between cohorts was computed over all pairs of trials, one from "
    "each cohort, that showed the same stimulus.",
    "session_agreement": "Agreement between sessions was the correlation between participants' "
    "means in their first two sessions.",
    "within_intervals": "For within-participant factors, error bars show within-participant 95% "
    "confidence intervals ({cousineau}; {morey}).",
}
# The libraries that only some analyses use, with the keys of those analyses.
_LIBRARIES = {
    "pingouin": {
        *("bf10", "holm", "bonferroni", "fdr", "split_half", "cohort_agreement"),
        *("pearson", "spearman", "rt_action_correlation", "session_agreement"),
    },
    "statsmodels": {"cr2"},
}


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
    kind = "simulated participant" if contents.is_simulated else "participant"
    return f"{counted(len(contents.trials), 'trial')} of {counted(people, kind)}"


def _tracking(contents: Contents) -> Iterator[str]:
    """Yield sentences on the lost frames and the jumps that were found in reading."""
    trials = contents.trials[contents.trials["has_trace"]]
    lost, jumps = (
        trials.get(name, pd.Series([0])).fillna(0) for name in ("n_lost_frames", "n_jumps")
    )
    if lost.any():
        yield (
            f"Where tracking was lost or frozen ({counted(int(lost.sum()), 'frame')} in "
            f"{counted(int((lost > 0).sum()), 'trial')}), the movement was interpolated."
        )
    if any(Notice(warning).kind == "unknown_actions" for warning in contents.warnings):
        yield (
            f"Where tracking was lost for more than {LONGEST_BRIDGE_S:g} s and an action could "
            "have been missed, the trial's actions were treated as unknown."
        )
    if jumps.any():
        yield (
            f"In {counted(int((jumps > 0).sum()), 'trial')} the object jumped within one frame, as "
            "in a snap turn. These jumps were counted as movement."
        )


def _detection(contents: Contents) -> Iterator[str]:
    if (detector := contents.settings.get("detector")) is None:
        yield "The actions were supplied with the data, and not detected from recorded movement."
        return
    is_3d = contents.traces.orientation is not None
    yield (_ORIENTATIONS if is_3d else _ANGLES).format(detector["rate_hz"])
    yield from (text.format(detector[key]) for key, text in _FILTERS.items() if detector.get(key))
    yield _DEFINITIONS[detector["method"]].format(**detector)
    if (contents.traces.axes == FREE).any():
        yield _ANY_AXIS
    yield from (text.format(detector[key]) for key, text in _CLEANING.items() if detector.get(key))
    if contents.trials["decision_s"].notna().any():
        yield (
            "On trials with an action, response time was split into planning time (until the first "
            "action began), action time (until the last action ended) and decision time (the rest)."
        )


def _exclusions(contents: Contents) -> Iterator[str]:
    reasons = labels.reasons(contents)
    excluded = excluded_text(contents.exclusions.assign(reason=reasons))
    yield f"Before that, we excluded {excluded}." if len(reasons) else "No trial was excluded."
    if gone := set(contents.exclusions["participant"].dropna()) - {*contents.trials["participant"]}:
        yield f"This removed {counted(len(gone), 'participant')} entirely."
    for rule in contents.settings.get("exclusion_rules", []):
        if rule not in set(reasons):
            yield f"We also checked whether {rule}, which removed nothing."


def paragraph(
    behavior: Behavior, used: Collection[str], further: Sequence[str] = ()
) -> tuple[str, list[list[str]]]:
    """Return the paragraph for the analyses ``used``, and the references that it cites."""
    contents, citations = contents_of(behavior), Citations()
    trials = contents.trials
    ours = [*_tracking(contents), *(_detection(contents) if trials["has_trace"].any() else [])]
    if trials["correct"].notna().any() and trials["rt_s"].notna().any():
        subset = in_subset(trials, "correct_match")[1]
        ours.append(f"Unless stated otherwise, all analyses but those of accuracy used {subset}.")
    ours += [sentence for key, sentence in _ANALYSES.items() if key in used]
    libraries = ["numpy", "pandas", "scipy"]
    libraries += [name for name, keys in _LIBRARIES.items() if keys & set(used)]
    sentences = [
        f"We analysed {overview(behavior)}.",
        *_exclusions(contents),
        *(sentence.format_map(citations) for sentence in ours),
        *further,
        f"We used vrbehavior {__version__} on Python {platform.python_version()}, with "
        f"{', '.join(f'{name} {version(name)}' for name in libraries)}.",
    ]
    return " ".join(sentences), citations.references()
