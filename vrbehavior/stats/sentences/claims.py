"""What a row of each kind of table says: a function for each, and their list."""

import re
from collections.abc import Callable

import numpy as np

from vrbehavior.data.words import words_and_unit
from vrbehavior.errors import counted
from vrbehavior.stats.display.formatting import (
    bounded,
    degrees_of_freedom,
    effect_in_words,
    quantity,
    unit_of,
)
from vrbehavior.stats.grouping.scores import SLOPE
from vrbehavior.stats.sentences.phrases import (
    Row,
    bounded_estimate,
    cell_means,
    comparison,
    estimate_with_interval,
    has,
    joined,
    on_trials,
    p_values,
    test_statistics,
    verdict,
)

MODELS = ("anova", "mixed_model", "binomial_model", "count_model")

_RELIABILITIES = {
    "split_half": ("split-half", "Spearman-Brown"),
    "icc": ("test-retest", "ICC(3,1)"),
}


def _of_effect(row: Row) -> str:
    kind = "{} interaction" if " x " in row["effect"] else "effect of {}"
    subject = f"the {kind.format(effect_in_words(row['effect']))} on {effect_in_words(row['dv'])}"
    if not has(row, "F"):
        unit = re.sub(
            rf"^{re.escape(row['dv'])}(?=/°|$)", words_and_unit(row["dv"])[1], row["unit"]
        )
        b = estimate_with_interval(row, unit.removeprefix("/°") or "per degree" * bool(unit))
        compared = joined(subject, comparison(row, "comparison"))
        return joined(
            compared, f"was {verdict(row)}", f"b = {b}", test_statistics(row)
        ) + cell_means(row)
    epsilon = row["epsilon"] if has(row, "epsilon") else 1
    df1, df2 = (degrees_of_freedom(epsilon * row[name]) for name in ("df1", "df2"))
    text = f"{subject} was {verdict(row)}, F({df1}, {df2}) = {row['F']:.2f}, {p_values(row)}"
    if has(row, "epsilon"):
        text += f", ηp² = {bounded_estimate(row)}"
        text += f", Greenhouse-Geisser ε = {bounded(epsilon)}" * bool(epsilon < 1 - 1e-9)
    return text + cell_means(row)


def _of_contrast(row: Row) -> str:
    subject = f"the contrast {comparison(row, 'contrast')} in {effect_in_words(row['dv'])}"
    estimate = f"estimate = {estimate_with_interval(row, unit_of(row['dv']))}"
    return joined(f"{subject} was {verdict(row)}", estimate, test_statistics(row)) + cell_means(row)


def _of_mean(row: Row) -> str:
    name = "size of an action" if row["result_of"] == "amplitudes" else effect_in_words(row["dv"])
    mean = estimate_with_interval(row, unit_of(row["dv"]), "sd_participants")
    n = (
        counted(int(row["n_trials"]), "trial")
        if "participant" in row
        else f"n = {row['n_participants']:,.0f}"
    )
    return joined(on_trials(row), f"the {name} was M = {mean}", test_statistics(row), n)


def _of_count(row: Row) -> str:
    actions = counted(int(row["n_actions"]), "action")
    return joined(
        on_trials(row),
        f"the share with {actions} was {estimate_with_interval(row, '%')} "
        f"({row['count']:,.0f} of {counted(int(row['n_trials']), 'trial')})",
    )


def _of_slope(row: Row) -> str:
    name = (
        effect_in_words(SLOPE)
        if row["dv"] == "rt_s"
        else f"slope of {effect_in_words(row['dv'])} on disparity"
    )
    own = "ms" if row["dv"].endswith("_s") else words_and_unit(row["dv"])[1]
    slope = estimate_with_interval(row, f"{own}/°" if own else "per degree", "sd_participants")
    symbol = "M" if row.get("estimator") == "participants" else "b"
    return joined(on_trials(row), f"the {name} was {symbol} = {slope}", test_statistics(row))


def _of_correlation(row: Row) -> str:
    if row["result_of"] == "correlation":
        other, symbol = (
            effect_in_words(row["covariate"]),
            "rs" if row["estimator"] == "spearman" else "r",
        )
    else:
        other, symbol = "the number of actions within participants", "rrm"
    return (
        f"the correlation of {effect_in_words(row['dv'])} with {other} was {verdict(row)}, "
        f"{symbol}({row['df']:.0f}) = {bounded_estimate(row)}, {p_values(row)}"
    )


def _of_cohorts(row: Row) -> str:
    pairs = f"in {counted(int(row['n_pairs']), 'pair')} of trials from the two cohorts"
    if row["dv"] == "rt_s":
        return f"{pairs}, response times correlated at r = {bounded_estimate(row)}"
    return joined(
        f"{pairs}, the number of actions was equal in {estimate_with_interval(row, '%')}",
        test_statistics(row),
    )


def _of_sessions(row: Row) -> str:
    return (
        f"participants' {effect_in_words(row['dv'])} in their first two sessions correlated at "
        f"r({row['n_participants'] - 2:.0f}) = {bounded_estimate(row)}, and changed by "
        f"M = {quantity(row['mean_change'], unit_of(row['dv']))}"
    )


def _of_quadrants(row: Row) -> str:
    across, within = (quantity(row[f"acted_{side}"], "%") for side in ("across", "within"))
    return joined(
        on_trials(row),
        f"participants acted in {across} across quadrants and in {within} "
        f"within one, and their own difference was M = {estimate_with_interval(row, '%')}",
        test_statistics(row),
    )


def _of_reliability(row: Row) -> str:
    kind, method = _RELIABILITIES["icc" if "agreement" in row else "split_half"]
    estimate, interval = bounded_estimate(row).split(", ", 1)
    measure = effect_in_words(row["dv"])
    return f"the {kind} reliability of {measure} was {estimate} ({method}), {interval}"


def _of_power(row: Row) -> str:
    people = f"{row['group_size']:.0f} participants" + " per group" * (row["estimator"] == "welch")
    trials, target = f"{row['n_trials']:.0f} trials each", effect_in_words(row["dv"])
    if has(row, "in_words"):
        trials += " per condition"
        target = f"the contrast {comparison(row, 'in_words')} in {target}"
    difference, sd = (
        quantity(row[k], unit_of(row["dv"]), abs(row[k])) for k in ("difference", "sd")
    )
    alpha = np.format_float_positional(row["alpha"]).removeprefix("0")
    return (
        f"with {people} and {trials}, the simulated power to find a difference of {difference} in "
        f"{target} at \N{GREEK SMALL LETTER ALPHA} = {alpha} was {row['power']:.0%} (SD = {sd}; "
        f"{row['power_low']:.0%} to {row['power_high']:.0%} over the 95% CI of the SD in a pilot "
        f"of {row['pilot_participants']:.0f})"
    )


def _of_quality(row: Row) -> str:
    return joined(
        f"there were {counted(int(row['n_trials']), 'trial')}",
        f"accuracy was {quantity(row['accuracy'], '%')}" if has(row, "accuracy") else "",
        f"the median response time was {row['median_rt_s']:.2f} s"
        if has(row, "median_rt_s")
        else "",
        f"and the data were flagged ({row['flags']})"
        if has(row, "flags")
        else "and nothing was flagged",
    )


def _of_wide(row: Row) -> str:
    parts = []
    for dv, start in (("correct", "accuracy"), ("rt_s", "rt_s"), (SLOPE, SLOPE)):
        cells = {name: re.fullmatch(rf"{start}(?:_(.+))?", name) for name in row if has(row, name)}
        values = [
            quantity(row[name], unit_of(dv))
            + (
                f" at {re.sub(r'(?<=[0-9])deg$', '°', cell[1]).replace('_', ' ')}"
                if cell[1]
                else ""
            )
            for name, cell in cells.items()
            if cell and isinstance(row[name], float)
        ]
        parts += [f"{effect_in_words(dv)} was {joined(*values)}"] * bool(values)
    return "; ".join(parts) or "there is no value"


CLAIMS: dict[str, Callable[[Row], str]] = {
    **dict.fromkeys(MODELS, _of_effect),
    **dict.fromkeys(("means", "amplitudes", "strategies"), _of_mean),
    **dict.fromkeys(("rotation_slope", "participant_slopes"), _of_slope),
    **dict.fromkeys(("correlation", "rt_action_correlation"), _of_correlation),
    "contrast": _of_contrast,
    "count_distribution": _of_count,
    "cohort_agreement": _of_cohorts,
    "session_agreement": _of_sessions,
    "quadrant_test": _of_quadrants,
    "reliability": _of_reliability,
    "power": _of_power,
    "quality": _of_quality,
    "wide": _of_wide,
    "sensitivity": lambda row: f"the estimate was {row['estimate']:g}",
}
