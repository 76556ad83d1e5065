"""What the report says, section by section."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from vrbehavior import plot, stats
from vrbehavior._utils.angles import MAX_DISPARITIES, bin_centres
from vrbehavior._utils.natural_order import natural_key
from vrbehavior.data.behavior import Behavior
from vrbehavior.data.record import contents_of, record_of
from vrbehavior.errors import InputError, counted
from vrbehavior.report.blocks import (
    Columns,
    Picture,
    Section,
    picture,
    plain_table,
    result_table,
)
from vrbehavior.stats.apa import p_value
from vrbehavior.stats.factors import EmptyCellError
from vrbehavior.stats.quality import FAST_S
from vrbehavior.stats.tables import some_names

MAX_SETUPS_DRAWN = 6

_TEST: Columns = {"t": ("t", "{:.2f}"), "df": ("df", "{:.0f}"), "p": ("p", p_value)}
_DZ: Columns = {**_TEST, "effect_size": ("dz", "{:.2f}")}
_SHARE = "{:.0%}"
_NAMES = {
    "n_actions": ("Actions per trial", "{:.2f}"),
    "acted": ("With an action", _SHARE),
    "planning_s": ("Planning (s)", "{:.2f}"),
    "action_s": ("Action (s)", "{:.2f}"),
    "decision_s": ("Decision (s)", "{:.2f}"),
    "absolute_residual_deg": ("Disparity left (°)", "{:.1f}"),
    "aligned": ("Within ±45°", _SHARE),
    "shorter_way": ("First action the shorter way", _SHARE),
    "positive_way": ("First action positive", _SHARE),
    "gain": ("Gain of the first action", "{:.2f}"),
    "r of rt_s": ("r of response times", "{:.2f}"),
    "r of n_actions": ("r of action counts", "{:.2f}"),
    "share with equal n_actions": ("Equal action counts", _SHARE),
}
_QUALITY: Columns = {
    "participant": ("Participant", "{}"),
    "setup": ("Setup", "{}"),
    "flags": ("Flags", "{}"),
    "n_trials": ("Trials", "{:,}"),
    "accuracy": ("Correct", _SHARE),
    "median_rt_s": ("Median time (s)", "{:.2f}"),
    "fast": (f"Under {FAST_S} s", _SHARE),
    "n_time_outs": ("Time-outs", "{:,}"),
    "rate_hz": ("Rate (Hz)", "{:.0f}"),
    "dropped_frames": ("Dropped frames", "{:.1%}"),
    "n_gaps": ("Gaps", "{:,.0f}"),
    "longest_gap_s": ("Longest gap (s)", "{:.1f}"),
}
_EXCLUSIONS: Columns = {
    name: (name.capitalize(), "{}")
    for name in ("participant", "setup", "session", "trial", "reason")
}
_BINNED = " The many disparities are put in bins of 30°, except for slopes."


def _binned(behavior: Behavior) -> Behavior:
    disparity_deg = behavior.trials["disparity_deg"]
    many = disparity_deg.nunique() > MAX_DISPARITIES
    return behavior.assign(disparity_deg=bin_centres(disparity_deg)) if many else behavior


def _pictures(behavior: Behavior, figures: dict[str, Callable[..., Any]]) -> list[Picture]:
    """Figures that show one setup, for each setup that has traces."""
    trials = behavior.trials
    traced = sorted(trials.loc[trials["has_trace"], "setup"].unique(), key=natural_key)
    pictures = []
    for setup in traced[:MAX_SETUPS_DRAWN]:
        # Choosing a setup for a figure excludes nothing from the study.
        contents = replace(
            contents_of(behavior.filter(setup=setup)), exclusions=behavior.exclusions
        )
        suffix = "" if setup == "default" else f", {setup}"
        pictures += [
            picture(name + suffix, draw, record_of(Behavior, contents))
            for name, draw in figures.items()
        ]
    return pictures


def quality(behavior: Behavior) -> Section:
    """Warnings from reading, flags on participants, and exclusions."""
    table, exclusions = stats.quality(behavior), behavior.exclusions
    flags = table.assign(flag=table["flags"].str.split("; ")).explode("flag").query("flag != ''")
    alerts = [
        f"{str(flag).capitalize()}: {some_names(rows['participant'].unique())}."
        for flag, rows in flags.groupby("flag")
    ]
    rates = table["rate_hz"].agg(["min", "max"]).dropna().round().astype(int).unique()
    table["flags"] = table["flags"].mask(table["flags"] == "")
    lead = [
        "Some participants are flagged." if alerts else "No participant is flagged.",
        f"Movement was sampled at {' to '.join(map(str, rates))} Hz." if len(rates) else "",
        f"Excluded: {counted(len(exclusions), 'trial')}."
        if len(exclusions)
        else "Nothing was excluded.",
    ]
    basis = (
        "After exclusions. Accuracy is near chance unless a one-sided binomial test puts it above "
        "50%. A gap is over 0.1 s without a sample: a rest, if the log samples only movement."
    )
    tables = [plain_table("Participants", table, _QUALITY, basis=basis, folded=len(table) > 40)]
    if len(exclusions):
        reasons = exclusions.groupby("reason", sort=False)["participant"]
        counts = reasons.agg(n="size", who=lambda names: some_names(names.dropna().unique()))
        columns: Columns = {
            "reason": ("Reason", "{}"),
            "n": ("Trials", "{:,}"),
            "who": ("Of", "{}"),
        }
        tables.append(plain_table("Exclusions", counts.reset_index(), columns))
        tables.append(plain_table("Every excluded trial", exclusions, _EXCLUSIONS, folded=True))
    return Section("Data quality", " ".join(lead), [], tables, [*alerts, *behavior.warnings])


def _times(behavior: Behavior) -> Section:
    trials, binned = behavior.trials, _binned(behavior)
    by_condition = "is_match" if trials["is_match"].notna().any() else None
    slope: Columns = {"se": ("SE", "{:.2f}"), **_TEST, "intercept": ("Intercept (s)", "{:.2f}")}
    many = trials["disparity_deg"].nunique() > MAX_DISPARITIES
    return Section(
        "Accuracy and response times",
        "The mark of mental rotation is a response time that grows with disparity."
        + _BINNED * many,
        [
            picture("Response times, trial by trial", plot.response_times, behavior),
            picture("Mean response times", plot.response_times, behavior, show_trials=False),
        ],
        [
            result_table(
                "Accuracy",
                stats.accuracy(behavior, by=by_condition),
                "Correct",
                {"effect_size": ("d against chance", "{:.2f}")},
                form="{:.1%}",
            ),
            result_table("Response times", stats.response_times(binned), "Seconds"),
            result_table(
                "Rotation slope, mixed model", stats.rotation_slope(behavior), "ms/°", slope
            ),
            result_table(
                "Mean of participants' slopes",
                stats.rotation_slope(behavior, method="participants"),
                "ms/°",
                _DZ,
            ),
            result_table(
                "Each participant's slope",
                stats.participant_slopes(behavior),
                "ms/°",
                {"effect_size": ("r", "{:.2f}")},
                folded=True,
            ),
        ],
    )


def _tests(behavior: Behavior) -> Section:
    behavior = _binned(behavior)
    trials = behavior.trials
    setups_each = trials.groupby("participant")["setup"].nunique()
    crossed = (
        trials["setup"].nunique() > 1 and (setups_each == trials["setup"].nunique()).mean() > 0.5
    )
    try:
        result = stats.anova(behavior, within=["disparity_deg", *["setup"] * int(crossed)])
    except EmptyCellError:  # the setups have different disparities
        result = stats.anova(behavior)
    except InputError as error:
        return Section(
            "Tests", f"The usual tests do not fit this design: {error.problems[0].what}."
        )
    result["effect"] = result["effect"].map(lambda name: name.replace("_deg", ""), "ignore")
    columns: Columns = {
        "F": ("F", "{:.2f}"),
        "df1": ("df1", "{:.0f}"),
        "df2": ("df2", "{:.0f}"),
        "epsilon": ("ε", "{:.2f}"),
        "p": ("p, corrected", p_value),
        "p_uncorrected": ("p, uncorrected", p_value),
    }
    tables = [
        result_table("Repeated-measures ANOVA of response times", result, "Partial η²", columns)
    ]
    levels = sorted(trials["disparity_deg"].dropna().unique())
    if len(levels) > 2:
        contrast = stats.contrast(behavior, {levels[-1]: 1, levels[-2]: -1})
        columns = {**_DZ, "equivalent_within": ("Equivalent within", "±{:.2f} s")}
        title = f"Response time at {levels[-1]:g}° minus {levels[-2]:g}°"
        tables.append(result_table(title, contrast, "Seconds", columns))
    lead = (
        "The correction is Greenhouse-Geisser's. A large p does not show that two conditions are "
        "alike: 'equivalent within' is the smallest bound that two one-sided tests would accept."
    )
    return Section("Tests", lead, [], tables)


def _actions(behavior: Behavior) -> Section:
    if not behavior.trials["has_trace"].any():
        return Section("Actions and phases", "No movement was recorded, so there are no actions.")
    binned = _binned(behavior)
    n_traced_setups = behavior.trials.query("has_trace")["setup"].nunique()
    figures = {
        "Actions per trial": plot.action_counts,
        "Phases": plot.phases,
        "Disparity after the last action": plot.residuals,
        "Response time by number of actions": plot.rt_by_actions,
    }
    share: Columns = {"share_with_action": ("With an action", _SHARE)}
    r: Columns = {"df": ("df", "{:.0f}"), "p": ("p", p_value), "pooled_r": ("Pooled r", "{:.2f}")}
    quadrants: Columns = {
        "acted_within": ("Pooled within", _SHARE),
        "acted_across": ("Pooled across", _SHARE),
        **_DZ,
    }
    outside = stats.rt_action_correlation(binned, subtract_action_time=True)
    return Section(
        "Actions and phases",
        "Only trials with an action have phases, so their share stands beside each mean."
        + f" Only the first {MAX_SETUPS_DRAWN} setups are drawn."
        * (n_traced_setups > MAX_SETUPS_DRAWN),
        _pictures(behavior, figures),
        [
            result_table("Actions", stats.action_counts(binned), "Mean", names=_NAMES),
            result_table("Size of an action", stats.amplitudes(binned), "Degrees", form="{:.1f}"),
            result_table("Phases", stats.phases(binned), "Mean", share, names=_NAMES),
            result_table("After the last action", stats.residuals(binned), "Mean", names=_NAMES),
            result_table(
                "Response time and number of actions",
                stats.rt_action_correlation(binned),
                "r within people",
                r,
            ),
            result_table("The same, less the time spent acting", outside, "r within people", r),
            result_table(
                "Quadrant Hypothesis: acting across quadrants minus within one (it predicts 100%)",
                stats.quadrant_test(behavior),
                "Difference",
                quadrants,
                form=_SHARE,
            ),
            result_table(
                "Each participant's strategy",
                stats.strategies(behavior),
                "Value",
                names=_NAMES,
                folded=True,
            ),
        ],
    )


def _agreement(behavior: Behavior) -> Section:
    trials = behavior.trials
    figures = {
        "Action counts of the cohorts": plot.cohort_actions,
        "Response times of the cohorts": plot.cohort_response_times,
    }
    sessions = stats.session_agreement(
        behavior, dv=["rt_s", *["n_actions"] * int(trials["has_trace"].any())]
    )
    pairs: Columns = {"effect_size": ("Kappa", "{:.2f}"), "n_pairs": ("Pairs", "{:,.0f}")}
    return Section(
        "Agreement",
        "Do two cohorts respond alike to one stimulus, and does a person in two sessions?",
        _pictures(behavior, figures) if trials["cohort"].nunique() == 2 else [],
        [
            result_table(
                "Between cohorts",
                stats.cohort_agreement(_binned(behavior)),
                "Value",
                pairs,
                names=_NAMES,
            ),
            result_table(
                "Between a person's first two sessions",
                sessions,
                "Value",
                {"mean_change": ("Mean change", "{:+.2f}")},
                names=_NAMES,
            ),
        ],
    )


RESULTS = (_times, _tests, _actions, _agreement)
