"""The report's usual results, section by section. Each is split by the columns in ``by``."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import pandas as pd

from vrbehavior import plot, stats
from vrbehavior._utils.angles import MAX_DISPARITIES, bin_centres
from vrbehavior._utils.table import Table
from vrbehavior.data import choices
from vrbehavior.data.behavior import Behavior
from vrbehavior.data.order import place_shown
from vrbehavior.data.pooling import MAX_LEVELS
from vrbehavior.data.record import contents_of
from vrbehavior.data.words import words_of
from vrbehavior.errors import InputError
from vrbehavior.report import answers
from vrbehavior.report.blocks import Picture, Section, picture
from vrbehavior.report.result_tables import result_table
from vrbehavior.stats.grouping.factors import EmptyCellError
from vrbehavior.stats.grouping.levels import cell_in_words, rows_by_group
from vrbehavior.study_file import PlannedTest

MAX_PARTS_DRAWN = 6

_T_TEST = ("t", "df", "p")
PAIRED = (*_T_TEST, "effect_size")


def binned(behavior: Behavior) -> Behavior:
    """Return the study with its disparities in bins, if they are many."""
    disparity_deg = behavior["disparity_deg"]
    many = disparity_deg.nunique() > MAX_DISPARITIES
    return behavior.assign(disparity_deg=bin_centres(disparity_deg)) if many else behavior


def pictures_of_parts(
    behavior: Behavior, by: list[str], figures: Mapping[str, Callable[..., Any]]
) -> tuple[list[Picture], str]:
    """Draw figures for each setup and level of ``by`` that has traces. Say if some are left out."""
    trials = contents_of(behavior).trials
    groups = rows_by_group(trials, list(dict.fromkeys(["setup", *by])))
    traced = [(key, rows) for key, rows in groups if trials["has_trace"].take(rows).any()]
    pictures = []
    for key, rows in traced[:MAX_PARTS_DRAWN]:
        part = behavior.filter(trials.index.isin(rows))
        name = cell_in_words({k: v for k, v in key.items() if trials[k].nunique() > 1})
        pictures += [
            picture(f"{title} ({name})" if name else title, draw, part)
            for title, draw in figures.items()
        ]
    if len(traced) <= MAX_PARTS_DRAWN:
        return pictures, ""
    return pictures, f" Only the first {MAX_PARTS_DRAWN} of {len(traced)} conditions have figures."


def has_times(behavior: Behavior) -> bool:
    """Return whether any response time was recorded."""
    return bool(behavior["rt_s"].notna().any())


def has_disparities(behavior: Behavior) -> bool:
    """Return whether results can go by disparity. A test's items have no one disparity."""
    trials = contents_of(behavior).trials
    return bool(trials["disparity_deg"].notna().any()) or not choices.is_of_items(trials)


def is_within(trials: pd.DataFrame, factor: str) -> bool:
    """Return whether a factor has several levels for some participant."""
    return bool(trials.groupby("participant")[factor].nunique().max() > 1)


def groups_first(trials: pd.DataFrame, factors: list[str]) -> list[str]:
    """Order a figure's factors so that colour, which the first gets, always shows the groups."""
    return sorted(factors, key=lambda name: is_within(trials, name))


def axis_first(trials: pd.DataFrame, factors: list[str]) -> list[str]:
    """Put first the factor for the x axis: the disparity, or else one within participants."""
    axis = sorted(factors, key=lambda name: (name != "disparity_deg", not is_within(trials, name)))
    return [*axis[:1], *groups_first(trials, axis[1:])]


def _learning(behavior: Behavior, factors: list[str]) -> list[Picture]:
    """Draw time and accuracy over trials or, if their order is unknown, over sessions."""
    trials = contents_of(behavior).trials
    factors = groups_first(trials, factors)
    n_sessions = trials.groupby(["participant", "setup"])["session"].nunique().max()
    options: dict[str, Any] = {
        "by": factors or (["session"] if 1 < n_sessions <= MAX_LEVELS else [])
    }
    if n_sessions > 1 and place_shown(contents_of(behavior)).isna().all():
        options = {"over": "session", "by": [name for name in factors if name != "session"]}
    measures = {"rt_s": "response times"} if has_times(behavior) else {}
    return [
        picture(f"Learning: {title}", plot.learning, behavior, dv, **options)
        for dv, title in (measures | {"correct": "accuracy"}).items()
    ]


def _kinds(behavior: Behavior, by: list[str]) -> list[str]:
    """Return the column of the trial type, if there are match and mirror trials to tell apart."""
    return ["is_match"] if behavior["is_match"].nunique() > 1 and "is_match" not in by else []


def _of_both_kinds(behavior: Behavior) -> str:
    """Return the subset whose times are shown for match and mirror trials."""
    return "correct" if behavior["correct"].notna().any() else "all"


def _match_against_mirror(behavior: Behavior, by: list[str]) -> Section | None:
    """Return the test of mirror minus match times, if the study has both."""
    if not (has_times(behavior) and _kinds(behavior, by)):
        return None
    plan = {"kind": "contrast", "weights": {"false": 1, "true": -1}, "within": "is_match", "by": by}
    test = PlannedTest.model_validate(
        plan | {"subset": _of_both_kinds(behavior), "correction": "none"}
    )
    contrast = stats.contrast(behavior, **test.arguments())
    table = result_table("Response time on mirror minus match trials", contrast, "Seconds", *PAIRED)
    found = [("Match and mirror", answers.of_test(behavior, test, contrast))]
    lead = "The trials have no angular disparity, so only match and mirror trials are compared."
    return Section("Tests", lead, [], [table], answers=found)


def _of_times(behavior: Behavior, by: list[str]) -> Section:
    """Return the part of a section that needs response times."""
    kinds, in_bins = _kinds(behavior, by), binned(behavior)
    subset = _of_both_kinds(behavior) if kinds or "is_match" in by else "correct_match"
    drawn = groups_first(contents_of(behavior).trials, by)
    split = ["disparity_deg"] * has_disparities(behavior) + drawn + kinds
    pictures = [
        picture(
            "Response times", plot.means, behavior, by=split, subset=subset, show_participants=False
        ),
        picture("Response times, trial by trial", plot.response_times, behavior, by=drawn),
        picture("Speed and accuracy", plot.speed_accuracy, behavior, by=drawn),
    ]
    mean_times = partial(stats.means, in_bins, "rt_s", by_disparity=has_disparities(behavior))
    means = mean_times(by=[*by, *kinds], subset=subset)
    tables = [result_table("Response times", means, "Seconds")]
    if behavior["correct"].nunique() > 1 and "correct" not in by:
        title = "Response times of errors and of correct answers"
        means = mean_times(by=[*by, *kinds, "correct"], subset="all")
        tables.append(result_table(title, means, "Seconds"))
    if not has_disparities(behavior):
        lead = "The trials have no angular disparity, so there is no rotation slope."
        return Section("", lead, pictures, tables)
    mixed, mean = (
        stats.rotation_slope(behavior, by=by, method=name) for name in ("mixed", "participants")
    )
    each, slope = stats.participant_slopes(behavior, by=by), "Slope in ms/°"
    tables += [
        result_table("Rotation slope, mixed model", mixed, slope, "se", *_T_TEST, "intercept"),
        result_table("Mean of participants' slopes", mean, slope, *PAIRED),
        result_table("Each participant's slope", each, slope, "effect_size"),
    ]
    lead = (
        "Mental rotation shows as a response time that grows with the angular disparity between "
        "the two objects. The rotation slope is that growth, in ms per degree."
    )
    return Section("", lead, pictures, tables, answers=[("Rotation", answers.of_slopes(mean))])


def _test_scores(behavior: Behavior, by: list[str]) -> Section:
    """Return the scores of a test with several right alternatives."""
    if not choices.has_several_matches(contents_of(behavior).trials):
        return Section("", "")
    scores = stats.means(behavior, choices.CREDITS, by=by, by_disparity=False)
    names = {name: words_of(name).capitalize() for name in choices.CREDITS}
    title = "Test scores, with unanswered items as errors"
    table = result_table(title, scores, "Of the most possible", names=names, form="{:.1%}")
    whole = scores[scores["dv"] == "item_score"]
    return Section("", "", [], [table], answers=[(title, answers.of_means(whole))])


def _by_alternative(behavior: Behavior, by: list[str]) -> list[Table]:
    """Return the accuracy by the alternative that matched, where only one does."""
    trials = contents_of(behavior).trials
    if choices.has_several_matches(trials):
        return []
    if not choices.is_choice(trials).all() or "correct_choice" not in trials:
        return []
    if trials["correct_choice"][trials["correct"].notna()].isna().any():
        return []  # where only the correct answers show it, accuracy by it would be 100%
    by_side = stats.accuracy(behavior, by=list(dict.fromkeys([*by, "correct_choice"])))
    return [
        result_table("Accuracy by the alternative that matched", by_side, "Correct", form="{:.1%}")
    ]


def times(behavior: Behavior, by: list[str], design: list[str]) -> Section:
    """Return response times, errors, learning and slopes. Learning is split by ``design``."""
    kinds, in_bins = _kinds(behavior, by), binned(behavior)
    overall = stats.accuracy(behavior, by=[*by, *kinds])
    by_disparity = stats.means(in_bins, "correct", by=by, by_disparity=has_disparities(behavior))
    right = stats.means(in_bins, "correct", by=[*by, *kinds]) if kinds else by_disparity
    errors = right.assign(
        estimate=1 - right["estimate"], ci_low=1 - right["ci_high"], ci_high=1 - right["ci_low"]
    )
    untimed = Section("", "No response times were recorded, so this section shows only accuracy.")
    timed = _of_times(behavior, by) if has_times(behavior) else untimed
    pictures, lead, scores = list(timed.pictures), timed.lead, _test_scores(behavior, by)
    tables = [
        *timed.tables,
        result_table("Accuracy", overall, "Correct", "effect_size", form="{:.1%}"),
        *scores.tables,
        *_by_alternative(behavior, by),
    ]
    if has_disparities(behavior):
        title = "Errors" + " on match and mirror trials" * len(kinds)
        tables += [
            result_table("Accuracy by disparity", by_disparity, "Correct", form="{:.1%}"),
            result_table(title, errors, "Errors", form="{:.1%}"),
        ]
    drawn = groups_first(contents_of(behavior).trials, by)
    split = ["disparity_deg"] * bool(behavior["disparity_deg"].notna().any()) + drawn + kinds
    pictures.insert(
        1, picture("Accuracy", plot.means, behavior, "correct", by=split, show_participants=False)
    )
    if in_bins is not behavior:
        lead += " Means are taken in bins of 30°, but slopes use each trial's exact disparity."
    pictures += _learning(behavior, design)
    found = [*timed.answers, ("Accuracy", answers.of_means(by_disparity)), *scores.answers]
    return Section("Accuracy and response times", lead, pictures, tables, answers=found)


def _anova(behavior: Behavior, dv: str, by: list[str]) -> pd.DataFrame:
    """Return the ANOVA by disparity, and by setup too if most people did every setup."""
    trials = contents_of(behavior).trials
    n_setups = trials["setup"].nunique()
    setups_each = trials.groupby("participant")["setup"].nunique()
    if n_setups > 1 and (setups_each == n_setups).mean() > 0.5 and "setup" not in by:
        try:
            return stats.anova(behavior, dv=dv, within=["disparity_deg", "setup"], by=by)
        except EmptyCellError:  # the setups have different disparities
            pass
    return stats.anova(behavior, dv=dv, by=by)


def tests(behavior: Behavior, by: list[str]) -> Section | None:
    """Return the ANOVA of response times, and the contrast of the two largest disparities.

    Without response times, the ANOVA is of accuracy.
    """
    if not has_disparities(behavior):
        return _match_against_mirror(behavior, by)
    behavior, is_timed = binned(behavior), has_times(behavior)
    try:
        anova = _anova(behavior, "rt_s" if is_timed else "correct", by)
    except InputError as error:
        why = error.problems[0].what
        return Section("Tests", f"The usual ANOVA cannot be run on this design: {why}.")
    title = f"Repeated-measures ANOVA of {'response times' if is_timed else 'accuracy'}"
    columns: tuple[str, ...] = ("F", "df1", "df2", "epsilon", "p", "p_uncorrected")
    tables = [result_table(title, anova, "Partial η²", *columns)]
    lead = "In the ANOVA, p has the Greenhouse-Geisser correction, and df1 and df2 are uncorrected."
    of_kinds = _match_against_mirror(behavior, by) or Section("", "")
    tables += of_kinds.tables
    levels = sorted(behavior["disparity_deg"].dropna().unique())
    if is_timed and len(levels) > 2:
        contrast = stats.contrast(behavior, {levels[-1]: 1, levels[-2]: -1}, by=by, correction=None)
        columns = (*PAIRED, "equivalent_within", "bf10")
        title = f"Response time at {levels[-1]:g}° minus {levels[-2]:g}°"
        table = result_table(title, contrast, "Seconds", *columns)
        tables.append(replace(table, methods=[*table.methods, "equivalence"] if table.rows else []))
        lead += (
            " A large p does not show that two conditions are alike. For that, read 'Equivalent "
            "within': an equivalence test (two one-sided tests at the 5% level) rules out any "
            "larger difference. BF₁₀ is the Bayes factor for a difference over none."
        )
    return Section("Tests", lead, [], tables, answers=of_kinds.answers)


def agreement(behavior: Behavior, by: list[str]) -> Section:
    """Return the agreement between cohorts, and between each person's sessions."""
    trials = contents_of(behavior).trials
    n_sessions = trials.groupby(["participant", "setup"])["session"].nunique().max()
    if n_sessions < 2 and trials["cohort"].nunique() < 2:
        lead = "Nobody has two sessions in one setup, and there are no cohorts to compare."
        return Section("Agreement", lead)
    figures = {
        "Action counts of the cohorts": plot.cohort_actions,
        "Response times of the cohorts": plot.cohort_response_times,
    }
    cohorts_by = [name for name in by if name != "cohort"]
    has_two = trials["cohort"].nunique() == 2
    pictures, left_out = pictures_of_parts(behavior, cohorts_by, figures) if has_two else ([], "")
    # A visit is a session, so splitting by it would leave nothing to compare.
    sessions = trials.groupby(["participant", "setup", "session"])
    retest_by = [
        name
        for name in by
        if name == "setup" or sessions[name].nunique().max() > 1 or not is_within(trials, name)
    ]
    measures = ["rt_s" if has_times(behavior) else "correct"]
    measures += ["n_actions"] if trials["has_trace"].any() else []
    retest = stats.session_agreement(behavior, dv=measures, by=retest_by)
    names = {dv: f"Correlation of {words_of(dv)}" for dv in ("rt_s", *measures)}
    title = "Agreement between each participant's first two sessions"
    tables = [result_table(title, retest, "Estimate", "mean_change", names=names)]
    lead = "This section shows whether participants perform alike in their first two sessions."
    if trials["cohort"].nunique() > 1:
        lead += " It also shows whether two cohorts of participants treat the same stimuli alike."
        cohorts = stats.cohort_agreement(binned(behavior), by=cohorts_by)
        names["n_actions"] = "Proportion with the same number of actions"
        title, columns = "Agreement between cohorts", ("effect_size", "n_pairs")
        tables.insert(0, result_table(title, cohorts, "Estimate", *columns, names=names))
    return Section("Agreement", lead + left_out, pictures, tables)
