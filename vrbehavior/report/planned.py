"""The tests that a study file plans, each as sentences and as a table in APA style."""

import math
import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from vrbehavior import stats
from vrbehavior.data.behavior import Behavior
from vrbehavior.data.record import contents_of
from vrbehavior.data.words import words_and_unit
from vrbehavior.errors import InputError
from vrbehavior.plot.drawing import labels
from vrbehavior.report.blocks import (
    Columns,
    Section,
    Table,
    bayes_factor_cell,
    label_columns,
    labelled,
    notes_of,
    plain_table,
    with_interval,
)
from vrbehavior.report.methods import methods_of
from vrbehavior.stats.display.formatting import bounded, effect_in_words, p_value, unit_of
from vrbehavior.stats.grouping.tables import choose, default_subset
from vrbehavior.study_file import PlannedTest

# For each kind of test: its name, and the header of its estimate.
_KINDS = {
    "anova": ("ANOVA", "Partial η²"),
    "mixed_model": ("Mixed model", "b"),
    "binomial_model": ("Binomial model", "b"),
    "count_model": ("Count model", "b"),
    "contrast": ("Contrast", "Estimate"),
    "correlation": ("Correlation", "r"),
    "means": ("Means", "M"),
    "reliability": ("Reliability", "Reliability"),
}
_STATISTICS: Columns = {
    "unit": ("Unit", "{}"),
    "t": ("t", "{:z.2f}"),
    "df": ("df", "{:.2f}"),
    "F": ("F", "{:.2f}"),
    "df1": ("df1", "{:.2f}"),
    "df2": ("df2", "{:.2f}"),
    "epsilon": ("ε", bounded),
    "r": ("r", bounded),
    "p": ("p", p_value),
    "p_adjusted": ("p, adjusted", p_value),
    "p_equivalence": ("p, equivalence", p_value),
    "d": ("d", "{:z.2f}"),
    "dz": ("dz", "{:z.2f}"),
    "bf10": ("BF₁₀", bayes_factor_cell),
    "dispersion": ("Dispersion", "{:.2f}"),
    "n_participants": ("N", "{:,.0f}"),
}
_MOST_DECIMALS = 6


def _estimate_form(result: pd.DataFrame) -> str:
    """Return one format for all rows, with two digits of the narrowest interval's reach."""
    reach = (result["ci_high"] - result["ci_low"]) / 2
    least = reach[reach > 1e-9].min()
    decimals = 2 if pd.isna(least) else 1 - math.floor(math.log10(least))
    return f"{{:.{min(max(decimals, 2), _MOST_DECIMALS)}f}}"


def _power_table(test: PlannedTest, result: pd.DataFrame) -> Table:
    in_groups = " in each group" * bool((result["estimator"] == "welch").any())
    has_setups = "setup" in result and result["setup"].nunique() > 1
    columns: Columns = {
        **({"setup": ("Setup", "{}")} if has_setups else {}),
        "group_size": (f"Participants{in_groups}", "{:.0f}"),
        "n_trials": ("Trials", "{:.0f}"),
        "power": ("Power", "{:.0%}"),
        "power_low": ("From", "{:.0%}"),
        "power_high": ("To", "{:.0%}"),
    }
    return plain_table(
        test.name or f"Power for {words_and_unit(result['dv'].iloc[0])[0]}",
        result,
        columns,
        basis="Note. Simulated with this study as pilot, and over the 95% interval of its SD.",
        notes=[note for note in result["note"].unique() if note],
        sentences=stats.apa(result),
        methods=methods_of(result),
    )


def _random_effects(row: "pd.Series[Any]") -> str:
    """Return a sentence on a mixed model's random effects, which a reviewer will ask for."""
    if row.get("estimator") not in ("reml", "glmm"):
        return ""
    slopes = f" and slopes of {effect_in_words(row['random_slopes'])}" * bool(row["random_slopes"])
    items = f", and intercepts for {effect_in_words(row['random_items'])}"
    return f" Random intercepts{slopes} for participants{items * bool(row['random_items'])}."


def _in_units(result: pd.DataFrame) -> pd.DataFrame:
    """Return means or contrasts in the ``unit`` of their sentences: a share as a percentage."""
    units = result["dv"].map(unit_of)
    values = result.filter(["estimate", "ci_low", "ci_high", "sd_participants"]).astype(float)
    scaled = values.mul(np.where(units == "%", 100, 1), axis=0)
    return result.assign(**dict(scaled), unit=units.mask(units == ""))


def _estimates(kind: str, shown: pd.DataFrame) -> tuple[list[Any], str]:
    """Return the cells of the estimates, and their format."""
    if kind not in ("anova", "correlation", "reliability"):
        return with_interval(shown, form := _estimate_form(shown)), form
    cells = with_interval(shown, "{:.2f}")  # these cannot exceed 1, so APA drops the zero
    return [cell and re.sub(r"\b0\.", ".", cell) for cell in cells], "{:.2f}"


def _table(test: PlannedTest, result: pd.DataFrame) -> Table:
    if test.kind == "power":
        return _power_table(test, result)
    kind, estimate = _KINDS[test.kind]
    estimate = "r of ranks" if test.method == "spearman" else estimate
    dvs = result["dv"].map(lambda dv: words_and_unit(dv)[0])
    shown, columns = labelled(result, label_columns(result))
    shown = _in_units(shown) if test.kind in ("means", "contrast") else shown
    cells, form = _estimates(test.kind, shown)
    shown = shown.assign(dv=dvs if dvs.nunique() > 1 else None, estimate=cells)
    basis = f"Note. From {'; '.join(result['filter'].unique())}; {result['weighting'].iloc[0]}."
    basis += _random_effects(result.iloc[0])
    if "epsilon" in result and (result["epsilon"] < 1).any():
        shown[["df1", "df2"]] = result[["df1", "df2"]].mul(result["epsilon"], axis=0)
        basis += " Degrees of freedom are corrected by ε."
    columns = {**columns, "dv": ("Measure", "{}"), "estimate": (f"{estimate} [95% CI]", str)}
    columns |= {"sd_participants": ("SD", form)} | dict(_STATISTICS)
    if test.kind == "contrast":
        shown = shown.rename(columns={"effect_size": "d" if test.between else "dz"})
    for name in ("df", "df1", "df2"):
        if name in shown and (shown[name].astype(float).dropna().round(2) % 1 == 0).all():
            columns[name] = (name, "{:.0f}")
    if "p_adjusted" in result and result["p_adjusted"].equals(result["p"]):
        columns.pop("p_adjusted")
    methods = methods_of(result)
    return plain_table(
        test.name or (f"{kind} of {dvs.iloc[0]}" if dvs.nunique() == 1 else kind),
        shown,
        columns,
        basis=basis,
        notes=notes_of(result),
        sentences=stats.apa(result),
        methods=methods + ["welch"] * ("contrast" in methods and bool(test.between)),
    )


def _mirror_notes(behavior: Behavior, test: PlannedTest, result: pd.DataFrame) -> list[str]:
    trials = contents_of(behavior).trials
    notes = {
        labels.mirror_note(dv, choose(trials, test.subset or default_subset(dv))[0])
        for dv in result["dv"].unique()
    }
    return [f"{note}." for note in notes if note]


def section(behavior: Behavior, tests: tuple[PlannedTest, ...], file: Path) -> Section:
    """Run the tests. A fault in any of them raises an error that names that test."""
    tables, problems = [], []
    for number, test in enumerate(tests, 1):
        try:
            result = test.run(behavior)
            tables.append(_table(test, result))
            tables[-1].notes.extend(_mirror_notes(behavior, test, result))
        except InputError as error:
            problems += [replace(fault, file=f"{file}, test {number}") for fault in error.problems]
    if problems:
        raise InputError(problems)
    return Section("Planned tests", f"These are the tests of {file.name}.", [], tables)
