"""What a row of each kind of table says: a function for each, and their list."""

import re
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from vrbehavior.data.words import words_and_unit, words_of
from vrbehavior.errors import counted
from vrbehavior.stats.display import formatting
from vrbehavior.stats.display.formatting import effect_in_words, quantity, unit_of
from vrbehavior.stats.grouping.scores import SLOPE
from vrbehavior.stats.grouping.tables import Row
from vrbehavior.stats.sentences import movement, phrases
from vrbehavior.stats.sentences.phrases import has, joined, on_trials, p_values, test_statistics


def _of_effect(row: Row) -> str:
    kind = "{} interaction" if " x " in row["effect"] else "effect of {}"
    subject = f"the {kind.format(effect_in_words(row['effect']))} on {words_of(row['dv'])}"
    verdict, means = f"was {phrases.verdict(row)}", phrases.cell_means(row)
    if not has(row, "F"):
        own_unit = words_and_unit(row["dv"])[1]
        unit = re.sub(rf"^{re.escape(row['dv'])}(?=/°|$)", own_unit, row["unit"])
        b = phrases.estimate_with_interval(row, "per degree" if unit == "/°" else unit)
        compared = phrases.comparison(row, "comparison")
        return joined(subject, compared, verdict, f"b = {b}", test_statistics(row)) + means
    epsilon = row["epsilon"] if has(row, "epsilon") else 1
    df1, df2 = (formatting.degrees_of_freedom(epsilon * row[name]) for name in ("df1", "df2"))
    text = f"{subject} {verdict}, F({df1}, {df2}) = {row['F']:.2f}, {p_values(row)}"
    if has(row, "epsilon"):
        text += f", ηp² = {phrases.bounded_estimate(row)}"
    if epsilon < 1 - 1e-9:
        text += f", Greenhouse-Geisser ε = {formatting.bounded(epsilon)}"
    return text + means


def _of_contrast(row: Row) -> str:
    subject = f"the contrast {phrases.comparison(row, 'contrast')} in {words_of(row['dv'])}"
    estimate = phrases.estimate_with_interval(row, unit_of(row["dv"]))
    claim = f"{subject} was {phrases.verdict(row)}, estimate = {estimate}"
    return joined(claim, test_statistics(row)) + phrases.cell_means(row)


def _of_learning(row: Row) -> str:
    subject = f"the change in {words_of(row['dv'])} per {words_of(row['over'])}"
    size = phrases.estimate_with_interval(row, unit_of(row["dv"]))
    if has(row, "contrast"):
        subject = f"the contrast {phrases.comparison(row, 'contrast')} in {subject}"
    name = "estimate" if has(row, "contrast") else "M"
    return joined(f"{subject} was {phrases.verdict(row)}, {name} = {size}", test_statistics(row))


def _of_mean(row: Row) -> str:
    name = "amplitude of an action" if row["result_of"] == "amplitudes" else words_of(row["dv"])
    mean = phrases.estimate_with_interval(row, unit_of(row["dv"]), "sd_participants")
    n_trials = counted(int(row["n_trials"]), "trial")
    n = n_trials if "participant" in row else f"n = {row['n_participants']:,.0f}"
    return joined(on_trials(row), f"the {name} was M = {mean}", test_statistics(row), n)


def _of_count(row: Row) -> str:
    actions, trials = (
        counted(int(row["n_actions"]), "action"),
        counted(int(row["n_trials"]), "trial"),
    )
    share = f"{phrases.estimate_with_interval(row, '%')} ({row['count']:,.0f} of {trials})"
    return joined(on_trials(row), f"the proportion of trials with {actions} was {share}")


def _of_slope(row: Row) -> str:
    dv, symbol = row["dv"], "M" if row.get("estimator") == "participants" else "b"
    name = words_of(SLOPE) if dv == "rt_s" else f"slope of {words_of(dv)} on disparity"
    own = "ms" if dv.endswith("_s") else words_and_unit(dv)[1]
    unit = f"{own}/°" if own else "per degree"
    slope = phrases.estimate_with_interval(row, unit, "sd_participants")
    return joined(on_trials(row), f"the {name} was {symbol} = {slope}", test_statistics(row))


def _of_correlation(row: Row) -> str:
    other, symbol = "the number of actions within participants", "rrm"
    if row["result_of"] == "correlation":
        other, symbol = words_of(row["covariate"]), "rs" if row["estimator"] == "spearman" else "r"
    return (
        f"the correlation of {words_of(row['dv'])} with {other} was {phrases.verdict(row)}, "
        f"{symbol}({row['df']:.0f}) = {phrases.bounded_estimate(row)}, {p_values(row)}"
    )


def _of_cohorts(row: Row) -> str:
    pairs = f"in {counted(int(row['n_pairs']), 'pair')} of trials from the two cohorts"
    if row["dv"] == "rt_s":
        return f"{pairs}, response times correlated at r = {phrases.bounded_estimate(row)}"
    share = phrases.estimate_with_interval(row, "%")
    return joined(pairs, f"the number of actions was equal in {share}", test_statistics(row))


def _of_sessions(row: Row) -> str:
    return (
        f"participants' {words_of(row['dv'])} in their first two sessions correlated at "
        f"r({row['n_participants'] - 2:.0f}) = {phrases.bounded_estimate(row)}, and changed by "
        f"M = {quantity(row['mean_change'], unit_of(row['dv']))}"
    )


def _of_quadrants(row: Row) -> str:
    claim = (
        "the proportion of trials with an action, where the two views lay in different quadrants "
        f"minus where they lay in the same one, was M = {phrases.estimate_with_interval(row, '%')}"
    )
    return joined(on_trials(row), claim, test_statistics(row)) + phrases.cell_means(row)


def _of_reliability(row: Row) -> str:
    is_retest = row["estimator"] == "icc"
    kind, method = ("test-retest", "ICC(3,1)") if is_retest else ("split-half", "Spearman-Brown")
    estimate, interval = phrases.bounded_estimate(row).split(", ", 1)
    return f"the {kind} reliability of {words_of(row['dv'])} was {estimate} ({method}), {interval}"


def _of_power(row: Row) -> str:
    people = "participants per group" if row["estimator"] == "welch" else "participants"
    trials, target, unit = "trials each", words_of(row["dv"]), unit_of(row["dv"])
    if has(row, "in_words"):
        trials += " per condition"
        target = f"the contrast {phrases.comparison(row, 'in_words')} in {target}"
    difference, sd = (quantity(row[name], unit, abs(row[name])) for name in ("difference", "sd"))
    alpha = np.format_float_positional(row["alpha"]).removeprefix("0")
    return (
        f"with {row['group_size']:.0f} {people} and {row['n_trials']:.0f} {trials}, the simulated "
        f"power to find a difference of {difference} in {target} at \N{GREEK SMALL LETTER ALPHA} "
        f"= {alpha} was {row['power']:.0%}, assuming SD = {sd} as estimated from a pilot of "
        f"{row['pilot_participants']:.0f} participants (power ranged from {row['power_low']:.0%} "
        f"to {row['power_high']:.0%} over the 95% CI of that SD)"
    )


def _of_quality(row: Row) -> str:
    parts = [f"there were {counted(int(row['n_trials']), 'trial')}"]
    if has(row, "accuracy"):
        parts.append(f"accuracy was {quantity(row['accuracy'], '%')}")
    if has(row, "median_rt_s"):
        parts.append(f"the median response time was {row['median_rt_s']:.2f} s")
    found = (
        f"the data were flagged ({row['flags']})" if has(row, "flags") else "nothing was flagged"
    )
    return joined(*parts, f"and {found}")


def _of_wide(row: Row) -> str:
    parts = []
    for dv, start in (("correct", "accuracy"), ("rt_s", "rt_s"), (SLOPE, SLOPE)):
        values = []
        for name, value in row.items():
            if f"{name}_".startswith(f"{start}_") and isinstance(value, float) and has(row, name):
                cell = re.sub(r"(?<=[0-9])deg$", "°", name.removeprefix(start)).replace("_", " ")
                values.append(quantity(value, unit_of(dv)) + (f" at{cell}" if cell else ""))
        if values:
            parts.append(f"{words_of(dv)} was {joined(*values)}")
    return "; ".join(parts) or "there is no accuracy, response time or rotation slope"


def _of_sweep(row: Row) -> str:
    return "there is no estimate" if np.isnan(b := row["estimate"]) else f"the estimate was {b:g}"


class Kind(NamedTuple):
    """How to word the rows of one function's table."""

    claim: Callable[[Row], str]
    sought: str = ""  # what a row without a result was to give, before the measure's name
    first_label: str = "measure"  # the first column after those of ``by``
    essential: str = "estimate"  # the column without which a row has no result


_MODELS = ("anova", "mixed_model", "binomial_model", "count_model")
KINDS = {
    **dict.fromkeys(_MODELS, Kind(_of_effect, first_label="effect", essential="p")),
    **dict.fromkeys(("means", "amplitudes", "strategies"), Kind(_of_mean)),
    **dict.fromkeys(("rotation_slope", "participant_slopes"), Kind(_of_slope, "the slope of ")),
    "contrast": Kind(_of_contrast, first_label="contrast", essential="p"),
    "learning": Kind(_of_learning, "the change in ", first_label="contrast", essential="p"),
    "correlation": Kind(_of_correlation, "the correlation of ", first_label="covariate"),
    "rt_action_correlation": Kind(_of_correlation, "the correlation of "),
    "count_distribution": Kind(_of_count),
    "cohort_agreement": Kind(_of_cohorts, "the agreement in "),
    "session_agreement": Kind(_of_sessions, "the agreement in "),
    "quadrant_test": Kind(_of_quadrants, "the quadrant test of the "),
    "reliability": Kind(_of_reliability, "the reliability of "),
    "power": Kind(_of_power, "the power for ", first_label="group_size", essential="power"),
    "time_course": Kind(movement.of_time_course, first_label="align"),
    "cluster_test": Kind(movement.of_cluster, first_label="contrast", essential="p"),
    "main_sequence": Kind(movement.of_main_sequence),
    "aiming": Kind(movement.of_aiming),
    "quality": Kind(_of_quality, first_label="n_trials"),
    "wide": Kind(_of_wide, first_label="", essential=""),
    "sensitivity": Kind(_of_sweep, first_label="estimate"),
}
