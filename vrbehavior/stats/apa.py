"""Results as sentences in APA style: a function for each kind of table."""

import re
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pandas as pd

from vrbehavior.data.measures import MEASURES
from vrbehavior.data.words import words_and_unit
from vrbehavior.errors import counted, refuse
from vrbehavior.stats.formatting import (
    bayes_factor,
    bounded,
    degrees_of_freedom,
    p_is,
    quantity,
    unit_of,
)
from vrbehavior.stats.levels import level_in_words, level_name
from vrbehavior.stats.scores import ENOUGH_FOR_EX_GAUSSIAN, OF_TIMES, SLOPE

ALPHA = 0.05

Row = dict[Any, Any]

_SYMBOLS = {
    "Cohen's d": "d",
    "Cohen's dz": "dz",
    "Cohen's d against 0.5": "d against chance",
    "Cohen's kappa": "κ",
    "odds ratio": "OR",
    "rate ratio": "rate ratio",
}
_CORRECTIONS = {"holm": "Holm", "bonferroni": "Bonferroni", "fdr": "Benjamini-Hochberg"}
_RELIABILITIES = {
    "split_half": ("split-half", "Spearman-Brown"),
    "icc": ("test-retest", "ICC(3,1)"),
}
# The first column after those of ``by``, where it is not "measure".
_FIRST_LABELS = {
    **dict.fromkeys(("anova", "mixed_model", "binomial_model", "count_model"), "effect"),
    **{"contrast": "contrast", "correlation": "covariate", "power": "group_size"},
    **{"quality": "n_trials", "sensitivity": "estimate"},
}


def words(name: str) -> str:
    """Return a measure, or an effect such as "group x disparity_deg", in plain words."""
    parts = (
        "disparity" if part == "disparity_deg" else words_and_unit(part)[0]
        for part in name.split(" x ")
    )
    return " \N{MULTIPLICATION SIGN} ".join(parts)


def _has(row: Row, column: str) -> bool:
    return bool(pd.notna(row.get(column))) and row[column] != ""


def _listed(*parts: str) -> str:
    return ", ".join(filter(None, parts))


def _estimate(row: Row, unit: str, sd: str = "") -> str:
    """Return the estimate, the SD in the column ``sd``, and the interval, as far as they exist."""
    precision = (row["ci_high"] - row["ci_low"]) / 2
    text = quantity(row["estimate"], unit, precision)
    if _has(row, sd):
        text += f", SD = {quantity(row[sd], unit, precision)}"
    if _has(row, "ci_low"):
        low, high = (
            quantity(row[end], unit, precision, bare=unit != "%") for end in ("ci_low", "ci_high")
        )
        text += f", 95% CI [{low}, {high}]"
    return text


def _bounded_estimate(row: Row) -> str:
    return (
        f"{bounded(row['estimate'])}, 95% CI [{bounded(row['ci_low'])}, {bounded(row['ci_high'])}]"
    )


def _verdict(row: Row) -> str:
    return "significant" if row.get("p_adjusted", row["p"]) < ALPHA else "not significant"


def _p(row: Row) -> str:
    if (adjusted := row.get("p_adjusted", row["p"])) == row["p"]:
        return p_is(adjusted)
    return f"{p_is(row['p'])}, {_CORRECTIONS[row['correction']]}-adjusted {p_is(adjusted)}"


def _test(row: Row) -> str:
    """Return as much as the row has of a t test, an effect size and a Bayes factor."""
    parts = []
    if _has(row, "t"):
        parts += [f"t({degrees_of_freedom(row['df'])}) = {row['t']:z.2f}", _p(row)]
    if _has(row, "effect_size") and (name := row["effect_size_name"]) in _SYMBOLS:
        is_near_1 = name in ("odds ratio", "rate ratio") and abs(row["effect_size"] - 1) < 0.05
        parts.append(f"{_SYMBOLS[name]} = {row['effect_size']:z.{3 if is_near_1 else 2}f}")
    if _has(row, "bf10"):
        parts.append(f"BF₁₀ = {bayes_factor(row['bf10'])}")
    if _has(row, "p_equivalence"):
        bound = quantity(row["equivalence_bound"], unit_of(row["dv"]), row["equivalence_bound"])
        parts.append(f"and for equivalence within ±{bound}, {p_is(row['p_equivalence'])}")
    return _listed(*parts)


def _on_trials(row: Row) -> str:
    return "on " + str(row["filter"]).removesuffix(" (simulated)")


def _cell_means(row: Row) -> str:
    return f" ({row['cell_means']})" if _has(row, "cell_means") else ""


def _comparison(row: Row, label: str) -> str:
    text = str(
        row["in_words"] if _has(row, "in_words") else row[label].replace("disparity_deg", "degree")
    )
    return text.replace(" x ", " \N{MULTIPLICATION SIGN} ").replace(" - ", " \N{MINUS SIGN} ")


def _of_effect(row: Row) -> str:
    kind = "{} interaction" if " x " in row["effect"] else "effect of {}"
    subject = f"the {kind.format(words(row['effect']))} on {words(row['dv'])}"
    if not _has(row, "F"):
        unit = re.sub(
            rf"^{re.escape(row['dv'])}(?=/°|$)", words_and_unit(row["dv"])[1], row["unit"]
        )
        b = _estimate(row, unit.removeprefix("/°") or "per degree" * bool(unit))
        return _listed(
            subject, _comparison(row, "comparison"), f"was {_verdict(row)}", f"b = {b}", _test(row)
        )
    epsilon = row["epsilon"] if _has(row, "epsilon") else 1
    df1, df2 = (degrees_of_freedom(epsilon * row[name]) for name in ("df1", "df2"))
    text = f"{subject} was {_verdict(row)}, F({df1}, {df2}) = {row['F']:.2f}, {_p(row)}"
    if _has(row, "epsilon"):
        text += f", ηp² = {_bounded_estimate(row)}"
        text += f", Greenhouse-Geisser ε = {bounded(epsilon)}" * bool(epsilon < 1 - 1e-9)
    return text + _cell_means(row)


def _of_contrast(row: Row) -> str:
    return (
        f"the contrast {_comparison(row, 'contrast')} in {words(row['dv'])} was {_verdict(row)}, "
        f"estimate = {_estimate(row, unit_of(row['dv']))}, {_test(row)}{_cell_means(row)}"
    )


def _of_mean(row: Row) -> str:
    name = "size of an action" if row["result_of"] == "amplitudes" else words(row["dv"])
    mean = _estimate(row, unit_of(row["dv"]), "sd_participants")
    n = (
        counted(int(row["n_trials"]), "trial")
        if "participant" in row
        else f"n = {row['n_participants']:,.0f}"
    )
    return _listed(f"{_on_trials(row)}, the {name} was M = {mean}", _test(row), n)


def _of_count(row: Row) -> str:
    actions = counted(int(row["n_actions"]), "action")
    return (
        f"{_on_trials(row)}, the share with {actions} was {_estimate(row, '%')} "
        f"({row['count']:,.0f} of {counted(int(row['n_trials']), 'trial')})"
    )


def _of_slope(row: Row) -> str:
    name = words(SLOPE) if row["dv"] == "rt_s" else f"slope of {words(row['dv'])} on disparity"
    own = "ms" if row["dv"].endswith("_s") else words_and_unit(row["dv"])[1]
    slope = _estimate(row, f"{own}/°" if own else "per degree", "sd_participants")
    symbol = "M" if row.get("estimator") == "participants" else "b"
    return _listed(f"{_on_trials(row)}, the {name} was {symbol} = {slope}", _test(row))


def _of_correlation(row: Row) -> str:
    if row["result_of"] == "correlation":
        other, symbol = words(row["covariate"]), "rs" if row["estimator"] == "spearman" else "r"
    else:
        other, symbol = "the number of actions within participants", "rrm"
    return (
        f"the correlation of {words(row['dv'])} with {other} was {_verdict(row)}, "
        f"{symbol}({row['df']:.0f}) = {_bounded_estimate(row)}, {_p(row)}"
    )


def _of_cohorts(row: Row) -> str:
    pairs = f"in {counted(int(row['n_pairs']), 'pair')} of trials from the two cohorts"
    if row["dv"] == "rt_s":
        return f"{pairs}, response times correlated at r = {_bounded_estimate(row)}"
    return _listed(f"{pairs}, the number of actions was equal in {_estimate(row, '%')}", _test(row))


def _of_sessions(row: Row) -> str:
    return (
        f"participants' {words(row['dv'])} in their first two sessions correlated at "
        f"r({row['n_participants'] - 2:.0f}) = {_bounded_estimate(row)}, and changed by "
        f"M = {quantity(row['mean_change'], unit_of(row['dv']))}"
    )


def _of_quadrants(row: Row) -> str:
    across, within = (quantity(row[f"acted_{side}"], "%") for side in ("across", "within"))
    return _listed(
        f"{_on_trials(row)}, participants acted in {across} across quadrants and in {within} "
        f"within one, and their own difference was M = {_estimate(row, '%')}",
        _test(row),
    )


def _of_reliability(row: Row) -> str:
    kind, method = _RELIABILITIES["icc" if "agreement" in row else "split_half"]
    estimate, interval = _bounded_estimate(row).split(", ", 1)
    return f"the {kind} reliability of {words(row['dv'])} was {estimate} ({method}), {interval}"


def _of_power(row: Row) -> str:
    people = f"{row['group_size']:.0f} participants" + " per group" * (row["estimator"] == "welch")
    trials, target = f"{row['n_trials']:.0f} trials each", words(row["dv"])
    if _has(row, "in_words"):
        trials += " per condition"
        target = f"the contrast {_comparison(row, 'in_words')} in {target}"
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
    return _listed(
        f"there were {counted(int(row['n_trials']), 'trial')}",
        f"accuracy was {quantity(row['accuracy'], '%')}" if _has(row, "accuracy") else "",
        f"the median response time was {row['median_rt_s']:.2f} s"
        if _has(row, "median_rt_s")
        else "",
        f"and the data were flagged ({row['flags']})"
        if _has(row, "flags")
        else "and nothing was flagged",
    )


def _of_wide(row: Row) -> str:
    parts = []
    for dv, start in (("correct", "accuracy"), ("rt_s", "rt_s"), (SLOPE, SLOPE)):
        cells = {name: re.fullmatch(rf"{start}(?:_(.+))?", name) for name in row if _has(row, name)}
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
        parts += [f"{words(dv)} was {_listed(*values)}"] * bool(values)
    return "; ".join(parts) or "there is no value"


_CLAIMS: dict[str, Callable[[Row], str]] = {
    **dict.fromkeys(("anova", "mixed_model", "binomial_model", "count_model"), _of_effect),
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


def _note_in_words(row: Row) -> str:
    names = "|".join(
        [*OF_TIMES, *(name for name in MEASURES if "_" in name), "disparity_deg", "is_match"]
    )
    note = row["note"] if _has(row, "note") else ""
    return re.sub(rf"\b({names})\b", lambda name: words(name[0]), note).removesuffix(".")


def _caveats(row: Row) -> Iterator[str]:
    """Yield what a reader must know of the row's note. It is taken from the columns of facts."""
    facts = {name: value for name, value in row.items() if _has(row, name)}
    if n := int(facts.get("n_left_out", 0)):
        total = n + int(facts.get("n_participants", facts.get("pilot_participants", 0)))
        verb = "was" if n == 1 else "were"
        yield f"{n:,} of {total:,} participants {verb} left out for lack of data"
    if n := int(facts.get("n_trials_left_out", 0)):
        yield f"{counted(n, 'trial')} with a missing factor {'was' if n == 1 else 'were'} left out"
    if facts.get("singular"):
        yield "the fit was singular"
    if facts.get("overdispersed"):
        so = (
            "so the errors may be too small"
            if row["estimator"] == "glmm"
            else "which the errors allow for"
        )
        yield f"the counts were overdispersed (dispersion = {row['dispersion']:.2f}), {so}"
    if (n := facts.get("fewest_trials", np.inf)) < ENOUGH_FOR_EX_GAUSSIAN:
        yield f"fits need {ENOUGH_FOR_EX_GAUSSIAN} trials to be reliable, and had as few as {n:.0f}"
    if "pooled_over" in facts:
        yield f"trials were pooled over {' and '.join(map(words, row['pooled_over'].split(', ')))}"


def _statement(row: Row) -> str:
    claim = _CLAIMS[row["result_of"]]
    is_test = claim in (_of_effect, _of_contrast)
    needed = "p" if is_test else "power" if claim is _of_power else "estimate"
    if needed in row and claim not in (_of_quality, _of_wide) and not _has(row, needed):
        about = words(row["effect"]) + " on " if _has(row, "effect") and is_test else ""
        about += _comparison(row, "contrast") + " in " if _has(row, "contrast") and is_test else ""
        text = f"there is no result for {about}{words(row['dv'])}. {_note_in_words(row)}"
        return text.removesuffix(". ")
    text = "; ".join([claim(row), *_caveats(row)])
    lacks_interval = "ci_low" in row and not _has(row, "ci_low") and not _has(row, "F")
    return f"{text}. {_note_in_words(row)}" if lacks_interval and _has(row, "note") else text


def _place(column: str, level: Any) -> str:
    name, unit = words_and_unit(column)
    if pd.isna(level) or isinstance(level, bool | np.bool_) or column == "disparity_deg":
        return level_in_words(column, level) + " trials" * (
            column == "is_match" and pd.notna(level)
        )
    return f"{name} {level_name(level)}{' ' * (unit != '°')}{unit}".strip()


def _with_facts(result: pd.DataFrame) -> pd.DataFrame:
    """Add ``result_of`` and ``dv`` to a table that lacks them, going by its other columns."""
    columns = set(result.columns) if isinstance(result, pd.DataFrame) else set()
    if {"result_of", "dv"} <= columns:
        return result
    kinds = {
        "anova": {"effect", "measure", "p"},
        "contrast": {"contrast", "measure", "p"},
        "reliability": {"r", "measure", "weighting"},
        "quality": {"flags", "n_time_outs"},
        "wide": {"participant", "filter", "excluded"} if "measure" not in columns else {""},
        "sensitivity": {"specification", "estimate"},
    }
    for kind in (kind for kind, needed in kinds.items() if needed <= columns):
        if "measure" not in columns:
            return result.assign(result_of=kind, dv="the estimate")
        dv = result["measure"].str.removeprefix("partial_eta_squared of ")
        return result.assign(
            result_of=kind, dv=dv, is_simulated=result["filter"].str.endswith("(simulated)")
        )
    raise refuse("this is not a table of results", "Pass what a function of vb.stats returns")


def apa(result: pd.DataFrame) -> list[str]:
    """Return a sentence in APA style for each row of any table from ``stats``.

    "Significant" means that p, or ``p_adjusted`` if there is one, is below .05. An SD is that
    between participants. A sentence ends with what qualifies it: participants or trials left out,
    a singular fit, overdispersion, too few trials, or pooling over a factor.
    """
    table, sentences = _with_facts(result), []
    columns = table.columns.tolist()
    has_setups = "setup" in table and table["setup"].nunique() > 1
    for row in table.to_dict("records"):
        first = _FIRST_LABELS.get(row["result_of"], "measure")
        split_by = columns[: columns.index(first)] if first in row else ["participant"]
        places = [_place(name, row[name]) for name in split_by if name != "setup" or has_setups]
        places += ["simulated data"] * (row.get("is_simulated", row.get("simulated")) is True)
        text = f"for {', '.join(places)}, " * bool(places) + _statement(row)
        sentences.append(f"{text[0].upper()}{text[1:]}.")
    return sentences
