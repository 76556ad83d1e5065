"""The parts of a sentence that many kinds of result share. Each takes a row of a table."""

import pandas as pd

from vrbehavior.stats.display.formatting import (
    bayes_factor,
    bounded,
    degrees_of_freedom,
    p_is,
    quantity,
    unit_of,
    with_signs,
)
from vrbehavior.stats.grouping.tables import Row

ALPHA = 0.05

EFFECT_SIZE_SYMBOLS = {
    "Cohen's d": "d",
    "Cohen's dz": "dz",
    "Cohen's d against 0.5": "d against chance",
    "Cohen's d against chance": "d against chance",
    "Cohen's kappa": "κ",
    "odds ratio": "OR",
    "rate ratio": "rate ratio",
}
_CORRECTIONS = {"holm": "Holm", "bonferroni": "Bonferroni", "fdr": "Benjamini-Hochberg"}


def has(row: Row, column: str) -> bool:
    """Return whether the row has this column, and a value in it."""
    return bool(pd.notna(row.get(column))) and row[column] != ""


def joined(*parts: str) -> str:
    """Return the parts that are not empty, with commas between them."""
    return ", ".join(filter(None, parts))


def estimate_with_interval(row: Row, unit: str, sd: str = "") -> str:
    """Return the estimate, the SD in the column ``sd``, and the interval, as far as they exist."""
    precision = (row["ci_high"] - row["ci_low"]) / 2
    text = quantity(row["estimate"], unit, precision)
    if has(row, sd):
        text += f", SD = {quantity(row[sd], unit, precision)}"
    if has(row, "ci_low"):
        low, high = (
            quantity(row[end], unit, precision, bare=unit != "%") for end in ("ci_low", "ci_high")
        )
        text += f", 95% CI [{low}, {high}]"
    return text


def bounded_estimate(row: Row) -> str:
    """Return an estimate that cannot exceed 1, such as a correlation, with its interval."""
    low, high = bounded(row["ci_low"]), bounded(row["ci_high"])
    return f"{bounded(row['estimate'])}, 95% CI [{low}, {high}]"


def _adjusted_p(row: Row) -> float:
    return float(row["p_adjusted" if "p_adjusted" in row else "p"])


def verdict(row: Row) -> str:
    """Return "significant" or "not significant", by the adjusted p if there is one."""
    return "significant" if _adjusted_p(row) < ALPHA else "not significant"


def p_values(row: Row) -> str:
    """Return p, and the adjusted p where that differs."""
    if (adjusted := _adjusted_p(row)) == row["p"]:
        return p_is(adjusted)
    return f"{p_is(row['p'])}, {_CORRECTIONS[row['correction']]}-adjusted {p_is(adjusted)}"


def test_statistics(row: Row) -> str:
    """Return as much as the row has of a t test, an effect size and a Bayes factor."""
    parts = []
    if has(row, "t"):
        parts += [f"t({degrees_of_freedom(row['df'])}) = {row['t']:z.2f}", p_values(row)]
    if has(row, "effect_size") and (name := row["effect_size_name"]) in EFFECT_SIZE_SYMBOLS:
        is_near_1 = name in ("odds ratio", "rate ratio") and abs(row["effect_size"] - 1) < 0.05
        decimals = 3 if is_near_1 else 2
        parts.append(f"{EFFECT_SIZE_SYMBOLS[name]} = {row['effect_size']:z.{decimals}f}")
    if has(row, "bf10"):
        is_capped = row["bf10"] > 1e300
        parts.append("BF₁₀ > 10³⁰⁰" if is_capped else f"BF₁₀ = {bayes_factor(row['bf10'])}")
    if has(row, "p_equivalence"):
        bound = quantity(row["equivalence_bound"], unit_of(row["dv"]), row["equivalence_bound"])
        parts.append(
            f"and in the test of equivalence within ±{bound}, {p_is(row['p_equivalence'])}"
        )
    return joined(*parts)


def on_trials(row: Row) -> str:
    """Return the trials behind a row, such as "on correct match trials", unless ``by`` says it."""
    if row.get("trial_subset") == "all" and row.keys() & {"is_match", "correct"}:
        return ""
    return "on " + str(row["filter"]).removesuffix(" (simulated)")


def cell_means(row: Row) -> str:
    """Return the means and SDs of the row's cells in brackets, if it has them."""
    observed = "unadjusted, " if has(row, "adjusted_for") else ""
    return f" ({observed}{row['cell_means']})" if has(row, "cell_means") else ""


def comparison(row: Row, label: str) -> str:
    """Return what a row compares, such as "post - pre", from ``in_words`` or else its ``label``."""
    own = row["in_words"] if has(row, "in_words") else row[label].replace("disparity_deg", "degree")
    return with_signs(str(own))
