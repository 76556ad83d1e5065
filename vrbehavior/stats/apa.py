"""Results as sentences in APA style."""

from typing import Any

import numpy as np
import pandas as pd

from vrbehavior.errors import refuse
from vrbehavior.stats.levels import level_name
from vrbehavior.stats.scores import SLOPE

ALPHA = 0.05

_WORDS = {
    "rt_s": "response time",
    SLOPE: "rotation slope",
    "correct": "accuracy",
    "n_actions": "number of actions",
    "acted": "share of trials with an action",
    "planning_s": "planning time",
    "action_s": "action time",
    "decision_s": "decision time",
    "absolute_residual_deg": "disparity left",
    "disparity_deg": "disparity",
}
_SYMBOLS = {"Cohen's d": "d", "Cohen's dz": "dz", "odds ratio": "OR", "rate ratio": "rate ratio"}
_CORRECTIONS = {"holm": "Holm", "bonferroni": "Bonferroni", "fdr": "Benjamini-Hochberg"}

Row = dict[Any, Any]


def words(name: str) -> str:
    """A measure, or an effect such as "group x disparity_deg", in plain words."""
    return " \N{MULTIPLICATION SIGN} ".join(_WORDS.get(part, part) for part in name.split(" x "))


def p_value(p: float) -> str:
    """As APA style has it."""
    return "< .001" if p < 0.001 else "> .999" if p > 0.999 else f"{p:.3f}".removeprefix("0")


def _p(p: float) -> str:
    return f"p {p_value(p)}" if p_value(p)[0] in "<>" else f"p = {p_value(p)}"


def _share(value: float) -> str:
    return f"{value:z.2f}".replace("0.", ".", abs(value) < 1)


def _df(df: float) -> str:
    return f"{df:.2f}".removesuffix(".00")


def with_interval(row: Row) -> tuple[str, str]:
    """An estimate and its interval, with decimals enough to show the interval's width."""
    reach = (row["ci_high"] - row["ci_low"]) / 2
    decimals = max(2, 1 - int(np.floor(np.log10(reach)))) if reach > 0 else 2
    estimate, low, high = (
        f"{row[name]:z.{decimals}f}" for name in ("estimate", "ci_low", "ci_high")
    )
    return estimate, f"[{low}, {high}]"


def _verdict(row: Row) -> tuple[str, str]:
    """Whether the test is significant, and its p."""
    p, adjusted = row["p"], row["p_adjusted" if "p_adjusted" in row else "p"]
    text = (
        _p(p)
        if adjusted == p
        else f"{_p(p)}, {_CORRECTIONS[row['correction']]}-adjusted {_p(adjusted)}"
    )
    return "significant" if adjusted < ALPHA else "not significant", text


def _subject(row: Row, dv: str) -> str:
    kind = "{} interaction" if " x " in row["effect"] else "effect of {}"
    return f"the {kind.format(words(row['effect']))} on {words(dv)}"


def _of_f_test(row: Row) -> str:
    (verdict, p), epsilon = _verdict(row), row.get("epsilon", 1)
    test = f"F({_df(epsilon * row['df1'])}, {_df(epsilon * row['df2'])}) = {row['F']:.2f}, {p}"
    if "epsilon" in row:
        limits = f"[{_share(row['ci_low'])}, {_share(row['ci_high'])}]"
        test += f", ηp² = {_share(row['estimate'])}, 95% CI {limits}"
        test += f" (Greenhouse-Geisser ε = {_share(epsilon)})" * bool(epsilon < 1 - 1e-9)
    dv = row["measure"].removeprefix("partial_eta_squared of ")
    return f"{_subject(row, dv)} was {verdict}, {test}"


def _of_t_test(row: Row) -> str:
    (verdict, p), (estimate, limits), dv = _verdict(row), with_interval(row), row["measure"]
    if "contrast" in row:
        unit = " ms/°" if dv == SLOPE else " s" if dv.endswith("_s") else "°" * dv.endswith("_deg")
        lead = (
            f"the contrast {words(row['contrast'])} in {words(dv)} was {verdict}, estimate = "
            f"{estimate}{unit}"
        )
    else:
        comparison = words(row["comparison"]).replace("per disparity_deg", "per degree")
        lead = f"{_subject(row, dv)}, {comparison}, was {verdict}, b = {estimate} {row['unit']}"
    parts = [lead, f"95% CI {limits}", f"t({_df(row['df'])}) = {row['t']:z.2f}", p]
    if row["effect_size_name"] in _SYMBOLS:
        decimals = (
            3 if abs(row["effect_size"] - 1) < 0.05 and "ratio" in row["effect_size_name"] else 2
        )
        parts.append(f"{_SYMBOLS[row['effect_size_name']]} = {row['effect_size']:z.{decimals}f}")
    if pd.notna(row.get("p_equivalence")):
        parts.append(
            f"and for equivalence within ±{row['equivalence_bound']:g}, {_p(row['p_equivalence'])}"
        )
    return ", ".join(parts)


def _of_reliability(row: Row) -> str:
    kind, method = row["weighting"].split(", ")
    limits = f"[{_share(row['ci_low'])}, {_share(row['ci_high'])}]"
    return (
        f"the {kind} reliability of {words(row['measure'])} was {_share(row['estimate'])} "
        f"({method}), 95% CI {limits}"
    )


def _claim(row: Row) -> str:
    if "r" in row and pd.notna(row["estimate"]):
        return _of_reliability(row)
    if pd.isna(row.get("p")):
        about = next(
            row[name] for name in ("effect", "contrast", "measure") if pd.notna(row.get(name))
        )
        name = words(about.removeprefix("partial_eta_squared of "))
        return f"there is no result for {name}. {row['note']}".removesuffix(".")
    return _of_f_test(row) if pd.notna(row.get("F")) else _of_t_test(row)


def apa(result: pd.DataFrame) -> list[str]:
    """A sentence in APA style for each row of a test or of ``reliability``.

    The tests are ``anova``, ``contrast`` and the three models. "Significant" means that p, or
    ``p_adjusted`` if there is one, is below .05.
    """
    columns = result.columns.tolist() if isinstance(result, pd.DataFrame) else []
    about = [name for name in ("effect", "contrast") if name in columns]
    if not about and not ("r" in columns and "weighting" in columns):
        raise refuse(
            "this is not the table of a test",
            "Pass what anova, contrast, a model or reliability returns",
        )
    groups = [
        name
        for name in columns[: columns.index([*about, "measure"][0])]
        if name != "setup" or result[name].nunique() > 1
    ]
    sentences = []
    for row in result.to_dict("records"):
        places = [f"{words(name)} {level_name(row[name])}" for name in groups]
        places += ["simulated data"] * ("(simulated)" in row["filter"])
        text = f"for {', '.join(places)}, " * bool(places) + _claim(row)
        sentences.append(f"{text[0].upper()}{text[1:]}.")
    return sentences
