"""A Methods paragraph that names what was done to this study, and nothing else."""

import platform
from collections.abc import Collection, Iterator, Mapping, Sequence
from importlib.metadata import version
from typing import Any

import pandas as pd

from vrbehavior import __version__
from vrbehavior.data import choices, unknown
from vrbehavior.data.behavior import Behavior
from vrbehavior.data.devices import detectors_of
from vrbehavior.data.measures import MEASURES
from vrbehavior.data.record import Contents, contents_of
from vrbehavior.data.scores import EX_GAUSSIAN, EZ_DIFFUSION
from vrbehavior.data.traces import FREE, PAPER_GAIN_DEG_S
from vrbehavior.detection.detector import Detector
from vrbehavior.errors import counted
from vrbehavior.plot.drawing import labels
from vrbehavior.report.references import Citations
from vrbehavior.stats.grouping.cells import SAME_PEOPLE
from vrbehavior.stats.grouping.disparities import STRAIGHTENED, TYPES_ALIKE, WEIGHTED_ALIKE
from vrbehavior.stats.grouping.sample import ADJUSTMENTS
from vrbehavior.stats.grouping.tables import excluded_text, in_subset

_DEFINITIONS = {
    "hysteresis": (
        "An action was a movement in one direction faster than {edge} that "
        "at some point exceeded {threshold} (adapted from {{khazoum}})."
    ),
    "crossing": (
        "An action was a movement in one direction faster than {threshold} ({{khazoum}})."
    ),
    "hand": (
        "An action was a movement without a reversal, faster than {edge}, "
        "that at some point exceeded {threshold}."
    ),
    "published": (
        "As in the released data of the original study ({{khazoum}}), the angle was folded to "
        "0-180°. An action was a movement faster than {edge} with a peak "
        "speed of at least {threshold}. Peaks had to be at least 0.3 s apart."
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
_SLOW_TURNS = (
    "A slower turn counted too if it covered at least 25° at over 4°/s. Where the object was "
    "exactly still before and after an action, the action was timed from that stillness."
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
    "peak_speed_deg_s": "Since timestamps can be uneven, no frame was taken to be shorter than the "
    "frames around it when peak speed was measured.",
    "submovements": "A submovement was a peak of speed within an action with a prominence of at "
    "least 5% of that action's highest speed, and of at least 10°/s. Speed that had not been "
    "low-pass filtered was first smoothed by a running median over 0.11 s and a 5 Hz filter, and "
    "needed a prominence of 10%.",
    "relative_time_to_peak": "The first action's time to peak speed was divided by its duration.",
    "overshoot_deg": "Overshoot was the first action's rotation about the axis of the shortest "
    "turn to the target, minus that turn, on trials more than 10° from 0° and 180°.",
    "time_course": "Time courses were averaged over each participant's trials that were still "
    "running, and then over participants. They were cut where half of the trials, or all of any "
    "participant's, had ended.",
    "cluster_test": "Time courses were compared by cluster-based permutation tests ({maris}). "
    "Adjacent times at which t (paired, or Welch's between groups) passed its two-sided 5% value "
    "formed a cluster, whose summed t was compared with the largest such sum when participants' "
    "conditions were swapped or their groups shuffled. Testing stopped where the two curves' "
    "proportions of finished trials differed by more than 1/√n, for n trials in a curve. Such a "
    "test does not establish when two curves differ ({sassenhagen}).",
    "main_sequence": "For the main sequence ({bahill}), power laws of peak speed and of duration "
    "(the time for the middle 90% of the turn) on amplitude were fitted to each participant's "
    "actions by least squares on logarithms. None was fitted to peak speed where most actions came "
    "within 5% of a stick's top speed.",
    "aiming": "Each participant's signed first amplitude was regressed on the signed disparity. "
    "The gain was the slope, the constant error was the mean overshoot, and the variable error was "
    "the standard deviation about the line.",
    "ex_gaussian": "Ex-Gaussian parameters were fitted to each participant's response times in "
    "each condition by maximum likelihood, where there were at least 40.",
    "item_score": "Item scores counted an unanswered item as an error.",
    "part_credit": "With part credit, an item scored the share of its matching alternatives that "
    "were chosen, or 0 if any other was, or none.",
    "median_rt_s": "Where stated, each participant's response times in a condition were summarised "
    "by their median.",
    "median_slope_ms_per_deg": "The slope of the median times was fitted to each participant's "
    "median at each disparity.",
    "log_rt": "Log response times were natural logarithms of the times in seconds.",
    "intercept_s": "The intercept was the value at 0° of each participant's least-squares line of "
    "response time on disparity.",
    "detection": "Sensitivity d\N{PRIME} and the criterion c counted the answer “same” as a hit on "
    "match trials and as a false alarm on mirror trials, with 0.5 added to each count ({hautus}).",
    "inverse_efficiency_s": "Inverse efficiency was the mean correct response time divided by the "
    "proportion correct among all trials ({townsend}).",
    "diffusion": "Drift rate, boundary separation and non-decision time were estimated by "
    "EZ-diffusion ({wagenmakers}) with s = 0.1, from the accuracy on all trials and at least 10 "
    "correct times. Half an error was counted where there was none, and a negative non-decision "
    "time was treated as missing.",
    "means": "Means were computed for each participant and then averaged, with 95% confidence "
    "intervals from the t distribution.",
    WEIGHTED_ALIKE: "Where trials were spread unevenly over the angular disparities, each "
    "disparity had the same weight in a participant's mean in every condition.",
    TYPES_ALIKE: "Where conditions differed in their shares of match and mirror trials, both types "
    "were given the same shares in every condition.",
    SAME_PEOPLE: "Where some participants had no trials in a condition, its mean was adjusted by "
    "least squares for who was missing.",
    STRAIGHTENED: "Where conditions differed in their disparities, the curvature that they shared "
    "was removed before slopes were fitted.",
    "rotation_slope mixed": "The rotation slope came from a linear mixed model with random "
    "intercepts and slopes for participants, fitted by restricted maximum likelihood (REML). "
    "Its t test had one degree of freedom fewer than there were participants.",
    "participant_slopes": "Each participant's rotation slope was fitted by least squares.",
    "anova": "ANOVAs were run on each participant's mean in each condition, with type III sums of "
    "squares.",
    "sphericity": "Violations of sphericity were corrected by the Greenhouse-Geisser method.",
    "contrast": "Contrasts were tested by t tests on one contrast score for each participant.",
    "learning": "Learning was tested by a t test of participants' least-squares trends over the "
    "order shown, among trials of the same disparity and type.",
    "strategies": "Strategies were described, on trials above 0°, by the proportion with an "
    "action, the proportions of first actions that went the shorter way and in the positive "
    "direction, and the first action's amplitude divided by the disparity (its gain).",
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
    "robustness": "In a multiverse analysis ({steegen}), each planned test was repeated for every "
    "combination of the accuracy needed (none, 60%, 70% or 80%), the trimming of response times "
    "(none; 2, 2.5 or 3 SDs or scaled MADs; or limits of 0.2 to 10 s or 0.3 to 20 s) and, where it "
    "applied, their summary (means, medians or logarithms). A rule that would have removed half of "
    "the trials was not tried.",
    "within_intervals": "For within-participant factors, error bars show within-participant 95% "
    "confidence intervals ({cousineau}; {morey}).",
}
# The libraries that only some analyses use, with the keys of those analyses.
_LIBRARIES = {"statsmodels": {"cr2"}}


def methods_of(result: pd.DataFrame) -> list[str]:
    """Return the keys of the analyses that gave the estimates in a table from ``stats``."""
    keys = set()
    has_result = result.filter(["estimate", "p", "power"]).notna().any(axis=1)
    for row in result[has_result].to_dict("records"):
        kind, estimator = row["result_of"], row.get("estimator")
        estimator = None if kind == "power" else estimator  # that of the simulated studies
        keys |= {kind, estimator, f"{kind} {estimator}", row["dv"], row.get("covariate")}
        keys |= {name for name in ADJUSTMENTS if name in str(row.get("adjustments"))}
        applies = {
            "means": pd.notna(row.get("sd_participants")) and "t" not in row,
            "submovements": "submovement" in row["dv"] and row["dv"] in MEASURES,
            "time_course": kind == "cluster_test",
            "sphericity": row.get("epsilon", 1) < 1 - 1e-9,
            "equivalence": pd.notna(row.get("p_equivalence")),
            "ex_gaussian": row["dv"] in EX_GAUSSIAN,
            "detection": row["dv"] in ("d_prime", "criterion"),
            "diffusion": row["dv"] in EZ_DIFFUSION,
            "log_rt": row["dv"].startswith("log_rt"),
            "strategies": kind == "contrast" and "above 0°" in row["filter"],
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
    yield from unknown.sentences(contents.trials)
    if jumps.any():
        yield (
            f"In {counted(int((jumps > 0).sum()), 'trial')} the object made snap turns, within one "
            "frame each. They were counted as movement."
        )


def _of_detector(detector: Mapping[str, Any], *, is_nominal: bool) -> Iterator[str]:
    """Yield what one detector did. Without a stick's gain, its speeds are on a nominal scale."""
    speeds = {
        name: f"{speed / PAPER_GAIN_DEG_S:.0%} of the speed at full deflection"
        if is_nominal
        else f"{speed:.4g}°/s"
        for name, speed in (
            ("threshold", detector["threshold_deg_s"]),
            ("edge", detector["edge_threshold_deg_s"]),
        )
    }
    yield from (text.format(detector[key]) for key, text in _FILTERS.items() if detector.get(key))
    yield _DEFINITIONS[detector["method"]].format(**speeds)
    if Detector(**{"low_pass_hz": 0.0, **detector}).is_default_for_hands:
        yield _SLOW_TURNS
    yield from (text.format(detector[key]) for key, text in _CLEANING.items() if detector.get(key))


def _detection(contents: Contents) -> Iterator[str]:
    if not (detectors := [pair for pair in detectors_of(contents) if pair[1].any()]):
        yield "The actions were supplied with the data, and not detected from recorded movement."
        return
    is_3d, held = contents.traces.orientation is not None, contents.traces.held
    yield (_ORIENTATIONS if is_3d else _ANGLES).format(detectors[0][0]["rate_hz"])
    for detector, own in detectors:
        if len(detectors) > 1:
            device = "hand" if detector["method"] == "hand" else "stick"
            yield f"In {counted(int(own.sum()), 'trial')} with a {device}, the following applied."
        is_nominal = unknown.lacks_sizes(contents.trials)[own & contents.trials["has_trace"]].all()
        yield from _of_detector(detector, is_nominal=bool(is_nominal))
        if detector["method"] == "hand" and held is not None and (held == 1).any():
            yield "Only movement while the object was held counted."
    if (contents.traces.axes == FREE).any():
        yield _ANY_AXIS
    if contents.trials["decision_s"].notna().any():
        yield (
            "On trials with an action, response time was split into planning time (until the first "
            "action began), action time (until the last action ended) and decision time (the rest)."
        )


def _choices(trials: pd.DataFrame) -> Iterator[str]:
    """Yield a sentence on each kind of choice among alternatives."""
    if not len(own := trials[choices.is_choice(trials)]):
        return
    kinds = own.filter(["n_alternatives"]).assign(k=choices.n_matching(own), p=choices.chance(own))
    for row in (known := kinds.dropna().drop_duplicates()).to_dict("records"):
        yield (
            f"Participants chose {row['k']:.0f} of {row['n_alternatives']:.0f} alternatives, so "
            f"the chance of a right guess was 1/{1 / row['p']:.0f}."
        )
    if known.empty:
        yield "Participants chose among alternatives."
    if choices.has_several_matches(own):
        yield "An answer was correct only if it named all the matching alternatives and no other."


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
    ours += _choices(trials)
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
        *(sentence.replace("{turner}", citations["turner"]) for sentence in further),  # of models
        f"We used vrbehavior {__version__} on Python {platform.python_version()}, with "
        f"{', '.join(f'{name} {version(name)}' for name in libraries)}.",
    ]
    return " ".join(sentences), citations.references()
