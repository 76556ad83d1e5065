"""Numbers and names as APA style writes them."""

import re
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from vrbehavior.data.measures import VALUE, describe
from vrbehavior.data.words import words_and_unit, words_of
from vrbehavior.stats.grouping.cells import Cells
from vrbehavior.stats.grouping.levels import cell_in_words, groups_of, rows_by_group

MAX_CELLS_DESCRIBED = 8
_MOST_DECIMALS = 6

_AS_FACTORS = {
    "disparity_deg": "disparity",
    "acted": "acting",
    "aligned": "alignment",
    "shorter_way": "turning the shorter way",
    "positive_way": "turning in the positive direction",
}
_SUPERSCRIPTS = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")


def with_signs(text: str) -> str:
    """Return a label such as "(b - a) x c" with true minus and multiplication signs."""
    return text.replace(" x ", " \N{MULTIPLICATION SIGN} ").replace(" - ", " \N{MINUS SIGN} ")


def effect_in_words(name: str) -> str:
    """Return a measure, or an effect such as "group x disparity_deg", in plain words."""
    parts = (_AS_FACTORS.get(n) or words_of(n) for n in name.split(" x "))
    return " \N{MULTIPLICATION SIGN} ".join(parts)


def without_advice(note: str) -> str:
    """Return a note for a reader who runs no code: without its sentences on what to pass."""
    sentences = re.split(r"(?<=\.) ", note)
    return " ".join(part for part in sentences if not re.search(r"\b[Pp]ass \w+=", part))


def p_value(p: float) -> str:
    """Return a p value with three decimals and no leading zero, or its bound."""
    return "< .001" if p < 0.001 else "> .999" if p > 0.999 else f"{p:.3f}".removeprefix("0")


def p_is(p: float) -> str:
    """Return "p = .032" or "p < .001"."""
    return f"p {p_value(p)}" if p_value(p)[0] in "<>" else f"p = {p_value(p)}"


def bounded(value: float) -> str:
    """Return a number that cannot exceed 1, such as a correlation, without its leading zero."""
    return f"{value:z.2f}".replace("0.", ".", abs(value) < 1)


def estimate_form(result: pd.DataFrame) -> str:
    """Return one format for all estimates, with two digits of the narrowest interval's margin."""
    margins = (result["ci_high"] - result["ci_low"]) / 2
    least = margins[margins > 1e-9].min()
    decimals = 2 if pd.isna(least) else 1 - int(np.floor(np.log10(least)))
    return f"{{:z.{min(max(decimals, 2), _MOST_DECIMALS)}f}}"


def degrees_of_freedom(df: float) -> str:
    """Return degrees of freedom, with decimals only where they have some."""
    return f"{df:.2f}".removesuffix(".00")


def bayes_factor(bf10: float) -> str:
    """Return a Bayes factor, with a power of ten from 1,000 on."""
    if bf10 < 1000:
        return f"{bf10:.{2 if bf10 >= 0.1 else 3}f}"
    digits, power = f"{bf10:.2e}".split("e")
    return f"{digits} \N{MULTIPLICATION SIGN} 10{str(int(power)).translate(_SUPERSCRIPTS)}"


def unit_of(dv: str) -> str:
    """Return a measure's unit for a sentence, in which a proportion is a percentage."""
    return "%" if describe(dv).is_share else words_and_unit(dv)[1]


def quantity(value: float, unit: str, precision: float = np.nan, *, bare: bool = False) -> str:
    """Return a value and, unless ``bare``, its unit. Two digits of ``precision`` are shown."""
    scale, decimals = (100, 1) if unit == "%" else (1, 2)
    if precision > 1e-9:
        decimals = max(decimals, 1 - int(np.floor(np.log10(precision * scale))))
    number = f"{value * scale:z.{decimals}f}"
    if bare:
        return number
    return f"{number}{unit}" if unit in ("°", "%", "") else f"{number} {unit}"


def _described(dv: str, pairs: Mapping[str, tuple[float, float]]) -> str:
    if len(pairs) > MAX_CELLS_DESCRIBED:
        return ""
    unit, largest = unit_of(dv), max(sd for _, sd in pairs.values())
    # A score that stands in for missing disparities can lie just outside what is possible.
    least, most = (0, 1) if describe(dv).is_share else describe(dv).limits
    return "; ".join(
        f"{name}: M = {quantity(min(max(mean, least), most), unit, largest)}"
        + (f", SD = {quantity(sd, unit, largest)}" if pd.notna(sd) else "")
        if pd.notna(mean)
        else f"{name}: too few participants for a mean"
        for name, (mean, sd) in pairs.items()
    )


def cell_means(dv: str, scores: Mapping[str, "pd.Series[float]"]) -> str:
    """Return the mean and SD of participants' scores in each of a few cells, named in words."""
    return _described(dv, {name: (own.mean(), own.std()) for name, own in scores.items()})


def marginal_means(dv: str, values: pd.DataFrame, factors: Sequence[str]) -> str:
    """Return ``cell_means`` of each participant's mean ``VALUE`` at each level of ``factors``."""
    own = values.groupby(["participant", *factors], as_index=False, observed=True)[[VALUE]].mean()
    cells = groups_of(own, factors)
    return cell_means(dv, {cell_in_words(cell): rows[VALUE] for cell, rows in cells})


def adjusted_means(cells: Cells) -> str:
    """Return the same for cells that need not hold the same participants."""
    means = cells.means(cells.scores)[["estimate", "sd"]].to_numpy()
    named = rows_by_group(cells.keys(), cells.factors)
    return _described(cells.dv, {cell_in_words(cell): tuple(means[n]) for cell, (n,) in named})
