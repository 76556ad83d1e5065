"""The report's usual results, section by section. Each is split by the columns in ``by``."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import pandas as pd

from vrbehavior import plot, stats
from vrbehavior._utils.angles import MAX_DISPARITIES, bin_centres
from vrbehavior.data.behavior import Behavior
from vrbehavior.data.pooling import MAX_LEVELS
from vrbehavior.data.record import contents_of, record_of
from vrbehavior.errors import InputError
from vrbehavior.plot.behavior.performance import numbered_by_condition
from vrbehavior.report.blocks import (
    Columns,
    Format,
    Picture,
    Section,
    Table,
    bayes_factor_cell,
    measures_table,
    picture,
    result_table,
)
from vrbehavior.stats.display.formatting import p_value
from vrbehavior.stats.grouping.factors import EmptyCellError
from vrbehavior.stats.grouping.levels import cell_in_words, rows_by_group

MAX_PARTS_DRAWN = 6

_TEST: Columns = {"t": ("t", "{:z.2f}"), "df": ("df", "{:.0f}"), "p": ("p", p_value)}
_DZ: Columns = {**_TEST, "effect_size": ("dz", "{:z.2f}")}
_SHARE = "{:.0%}"
_BINNED = " The many disparities are put in bins of 30°, except for slopes."


def binned(behavior: Behavior) -> Behavior:
    """Return the study with its disparities in bins, if they are many."""
    disparity_deg = contents_of(behavior).trials["disparity_deg"]
    many = disparity_deg.nunique() > MAX_DISPARITIES
    return behavior.assign(disparity_deg=bin_centres(disparity_deg)) if many else behavior


def pictures_of_parts(
    behavior: Behavior, by: list[str], figures: Mapping[str, Callable[..., Any]]
) -> tuple[list[Picture], str]:
    """Draw figures for each setup and level of ``by`` that has traces. Say if some are left out."""
    trials, exclusions = contents_of(behavior).trials, behavior.exclusions
    groups = rows_by_group(trials, list(dict.fromkeys(["setup", *by])))
    traced = [(key, rows) for key, rows in groups if trials["has_trace"].take(rows).any()]
    pictures = []
    for key, rows in traced[:MAX_PARTS_DRAWN]:
        # Choosing trials for a figure excludes nothing from the study.
        chosen = contents_of(behavior.filter(trials.index.isin(rows)))
        part = record_of(Behavior, replace(chosen, exclusions=exclusions))
        name = cell_in_words({k: v for k, v in key.items() if trials[k].nunique() > 1})
        pictures += [
            picture(f"{title} ({name})" if name else title, draw, part)
            for title, draw in figures.items()
        ]
    left_out = f" Figures are drawn for the first {MAX_PARTS_DRAWN} of {len(traced)} conditions."
    return pictures, left_out * (len(traced) > MAX_PARTS_DRAWN)


def has_times(behavior: Behavior) -> bool:
    """Return whether any response time was recorded."""
    return bool(contents_of(behavior).trials["rt_s"].notna().any())


def _learning(behavior: Behavior, factors: list[str]) -> list[Picture]:
    """Draw time and accuracy over trials or, if their order is unknown, over sessions."""
    trials = contents_of(behavior).trials
    n_sessions = trials.groupby(["participant", "setup"])["session"].nunique().max()
    options: dict[str, Any] = {"by": factors or ["session"] * int(1 < n_sessions <= MAX_LEVELS)}
    if numbered_by_condition(behavior) and n_sessions > 1:
        options = {"over": "session", "by": [name for name in factors if name != "session"]}
    measures = [("response times", "rt_s")] * has_times(behavior) + [("accuracy", "correct")]
    return [
        picture(f"Learning: {title}", plot.learning, behavior, dv, **options)
        for title, dv in measures
    ]


def _tables_of_times(behavior: Behavior, by: list[str]) -> list[Table]:
    slope: Columns = {"se": ("SE", "{:.2f}"), **_TEST, "intercept": ("Intercept (s)", "{:.2f}")}
    mixed, mean = (
        stats.rotation_slope(behavior, by=by, method=name) for name in ("mixed", "participants")
    )
    each, r = stats.participant_slopes(behavior, by=by), {"effect_size": ("r", "{:z.2f}")}
    return [
        result_table("Response times", stats.response_times(binned(behavior), by=by), "Seconds"),
        result_table("Rotation slope, mixed model", mixed, "ms/°", slope),
        result_table("Mean of participants' slopes", mean, "ms/°", _DZ),
        result_table("Each participant's slope", each, "ms/°", r, folded=True),
    ]


def times(behavior: Behavior, by: list[str], design: list[str]) -> Section:
    """Return accuracy, response times, learning and slopes. Learning is split by ``design``."""
    trials = contents_of(behavior).trials
    kinds = ["is_match"] if trials["is_match"].nunique() > 1 and "is_match" not in by else []
    d: Columns = {"effect_size": ("d against chance", "{:z.2f}")}
    overall = stats.accuracy(behavior, by=[*by, *kinds])
    by_disparity = stats.means(binned(behavior), "correct", by=by)
    tables = [
        result_table("Accuracy", overall, "Correct", d, form="{:.1%}"),
        result_table("Accuracy by disparity", by_disparity, "Correct", form="{:.1%}"),
    ]
    pictures = [
        picture("Accuracy", plot.accuracy, behavior, by=by or kinds, show_participants=False)
    ]
    lead = "No response times were recorded."
    if has_times(behavior):
        lead = "The mark of mental rotation is a response time that grows with disparity."
        tables += _tables_of_times(behavior, by)
        pictures = [
            picture("Response times, trial by trial", plot.response_times, behavior, by=by),
            picture("Mean response times", plot.means, behavior, by=["disparity_deg", *by]),
            *pictures,
            picture("Speed and accuracy", plot.speed_accuracy, behavior, by=by),
        ]
    lead += _BINNED * (trials["disparity_deg"].nunique() > MAX_DISPARITIES)
    pictures += _learning(behavior, design)
    return Section("Accuracy and response times", lead, pictures, tables)


def _anova(behavior: Behavior, dv: str, by: list[str]) -> pd.DataFrame:
    """Return the ANOVA by disparity, and by setup too if most people did every setup."""
    trials = contents_of(behavior).trials
    n_setups, setups_each = (
        trials["setup"].nunique(),
        trials.groupby("participant")["setup"].nunique(),
    )
    if n_setups > 1 and (setups_each == n_setups).mean() > 0.5 and "setup" not in by:
        try:
            return stats.anova(behavior, dv=dv, within=["disparity_deg", "setup"], by=by)
        except EmptyCellError:  # the setups have different disparities
            pass
    return stats.anova(behavior, dv=dv, by=by)


def tests(behavior: Behavior, by: list[str]) -> Section:
    """Return the ANOVA of response times, and the contrast of the two largest disparities.

    Without response times, the ANOVA is of accuracy.
    """
    behavior, is_timed = binned(behavior), has_times(behavior)
    try:
        anova = _anova(behavior, "rt_s" if is_timed else "correct", by)
    except InputError as error:
        return Section(
            "Tests", f"The usual tests do not fit this design: {error.problems[0].what}."
        )
    columns: dict[str, tuple[str, Format]] = {
        "F": ("F", "{:.2f}"),
        "df1": ("df1", "{:.0f}"),
        "df2": ("df2", "{:.0f}"),
        "epsilon": ("ε", "{:.2f}"),
        "p": ("p, corrected", p_value),
        "p_uncorrected": ("p, uncorrected", p_value),
    }
    title = f"Repeated-measures ANOVA of {'response times' if is_timed else 'accuracy'}"
    tables = [result_table(title, anova, "Partial η²", columns)]
    lead = "The correction is Greenhouse-Geisser's."
    levels = sorted(contents_of(behavior).trials["disparity_deg"].dropna().unique())
    if is_timed and len(levels) > 2:
        contrast = stats.contrast(behavior, {levels[-1]: 1, levels[-2]: -1}, by=by, correction=None)
        columns = {**_DZ, "equivalent_within": ("Equivalent within", "±{:.2f} s")}
        columns |= {"bf10": ("BF₁₀", bayes_factor_cell)}
        title = f"Response time at {levels[-1]:g}° minus {levels[-2]:g}°"
        tables.append(result_table(title, contrast, "Seconds", columns))
        tables[-1].methods.extend(["equivalence"] * bool(tables[-1].rows))
        lead += (
            " A large p does not show that two conditions are alike: 'equivalent within' is the "
            "smallest bound that two one-sided tests would accept."
        )
    return Section("Tests", lead, [], tables)


def actions(behavior: Behavior, by: list[str]) -> Section:
    """Return what people did with the object, and when."""
    if not contents_of(behavior).trials["has_trace"].any():
        return Section("Actions and phases", "No movement was recorded, so there are no actions.")
    in_bins = binned(behavior)
    figures = {
        "Actions per trial": plot.action_counts,
        "Phases": plot.phases,
        "Disparity after the last action": plot.residuals,
        "Response time by number of actions": plot.rt_by_actions,
    }
    pictures, left_out = pictures_of_parts(behavior, by, figures)
    share: Columns = {"share_with_action": ("With an action", _SHARE)}
    r: Columns = {"df": ("df", "{:.0f}"), "p": ("p", p_value), "pooled_r": ("Pooled r", "{:z.2f}")}
    quadrants: Columns = {
        "acted_within": ("Pooled within", _SHARE),
        "acted_across": ("Pooled across", _SHARE),
        **_DZ,
    }
    whole = stats.rt_action_correlation(in_bins, by=by)
    outside = stats.rt_action_correlation(in_bins, subtract_action_time=True, by=by)
    return Section(
        "Actions and phases",
        "Only trials with an action have phases, so their share stands beside each mean."
        + left_out,
        pictures,
        [
            measures_table("Actions", stats.action_counts(in_bins, by=by)),
            result_table(
                "Size of an action", stats.amplitudes(in_bins, by=by), "Degrees", form="{:.1f}"
            ),
            measures_table("Phases", stats.phases(in_bins, by=by), share),
            measures_table("After the last action", stats.residuals(in_bins, by=by)),
            result_table("Response time and number of actions", whole, "r within people", r),
            result_table("The same, less the time spent acting", outside, "r within people", r),
            result_table(
                "Quadrant Hypothesis: acting across quadrants minus within one (it predicts 100%)",
                stats.quadrant_test(behavior, by=by),
                "Difference",
                quadrants,
                form=_SHARE,
            ),
            measures_table(
                "Each participant's strategy", stats.strategies(behavior, by=by), folded=True
            ),
        ],
    )


def agreement(behavior: Behavior, by: list[str]) -> Section:
    """Return the agreement between cohorts, and between each person's sessions."""
    trials = contents_of(behavior).trials
    figures = {
        "Action counts of the cohorts": plot.cohort_actions,
        "Response times of the cohorts": plot.cohort_response_times,
    }
    cohorts_by = [name for name in by if name != "cohort"]
    has_two = trials["cohort"].nunique() == 2
    pictures, left_out = pictures_of_parts(behavior, cohorts_by, figures) if has_two else ([], "")
    # A visit is a session, so splitting by it would leave nothing to compare.
    sessions = trials.groupby(["participant", "setup", "session"])
    is_of_session = {
        name: sessions[name].nunique().max()
        <= 1
        < trials.groupby("participant")[name].nunique().max()
        for name in by
    }
    measures = ["rt_s" if has_times(behavior) else "correct"]
    retest = stats.session_agreement(
        behavior,
        dv=measures + ["n_actions"] * int(trials["has_trace"].any()),
        by=[name for name in by if name == "setup" or not is_of_session[name]],
    )
    names = {
        "rt_s": "r of response times",
        "correct": "r of accuracy",
        "n_actions": "r of action counts",
    }
    change: Columns = {"mean_change": ("Mean change", "{:+z.2f}")}
    title = "Between a person's first two sessions"
    tables = [result_table(title, retest, "Value", change, names=names)]
    lead = "Does a person respond alike in two sessions?"
    if trials["cohort"].nunique() > 1:
        lead = "Do two cohorts respond alike to one stimulus, and does a person in two sessions?"
        cohorts = stats.cohort_agreement(binned(behavior), by=cohorts_by)
        kappa: Columns = {"effect_size": ("Kappa", "{:z.2f}"), "n_pairs": ("Pairs", "{:,.0f}")}
        names["n_actions"] = "Share of equal action counts"
        tables.insert(0, result_table("Between cohorts", cohorts, "Value", kappa, names=names))
    return Section("Agreement", lead + left_out, pictures, tables)
