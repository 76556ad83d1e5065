"""The tests that a study file plans, each as sentences and as a table in APA style."""

import inspect
import math
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from vrbehavior import stats
from vrbehavior.data.behavior import Behavior
from vrbehavior.data.words import words_and_unit
from vrbehavior.errors import InputError, quoted, refuse
from vrbehavior.report.blocks import (
    Columns,
    Section,
    Table,
    label_columns,
    labelled,
    notes_of,
    plain_table,
    with_interval,
)
from vrbehavior.report.methods import methods_of
from vrbehavior.stats.apa import p_value
from vrbehavior.study_file import PlannedTest

# For each kind of test: its name, and the header of its estimate.
_KINDS = {
    "anova": ("ANOVA", "Partial η²"),
    "mixed_model": ("Mixed model", "b"),
    "binomial_model": ("Binomial model", "b"),
    "count_model": ("Count model", "b"),
    "contrast": ("Contrast", "Estimate"),
    "reliability": ("Reliability", "Reliability"),
}
_STATISTICS: Columns = {
    "unit": ("Unit", "{}"),
    "t": ("t", "{:z.2f}"),
    "df": ("df", "{:.2f}"),
    "F": ("F", "{:.2f}"),
    "df1": ("df1", "{:.2f}"),
    "df2": ("df2", "{:.2f}"),
    "epsilon": ("ε", "{:.2f}"),
    "r": ("r", "{:z.2f}"),
    "p": ("p", p_value),
    "p_adjusted": ("p, adjusted", p_value),
    "p_equivalence": ("p, equivalence", p_value),
    "n_participants": ("N", "{:,.0f}"),
}
_MOST_DECIMALS = 6


def _level(text: str) -> Any:
    """A key in TOML is text, even where it stands for true or false."""
    return {"true": True, "false": False}.get(text.strip(), text.strip())


def _result(behavior: Behavior, test: PlannedTest) -> pd.DataFrame:
    function, options = (
        getattr(stats, test.kind),
        test.model_dump(exclude={"kind", "name"}, exclude_none=True),
    )
    taken = list(inspect.signature(function).parameters)[1:]
    for key in options.keys() - set(taken):
        known = ", ".join(name for name in taken if name in PlannedTest.model_fields)
        raise refuse(f"unknown key {quoted(key)} for {test.kind}", f"Use one of {known}")
    if test.kind == "contrast" and test.weights is None:
        raise refuse(
            "the key 'weights' is missing", 'Write weights = {post = 1, pre = -1}, or "pairwise"'
        )
    if isinstance(test.weights, dict):
        is_crossed = len((test.between or ()) if test.within == () else (test.within or ())) > 1
        options["weights"] = {
            tuple(map(_level, key.split("/"))) if is_crossed else _level(key): weight
            for key, weight in test.weights.items()
        }
    result: pd.DataFrame = function(behavior, **options)
    return result


def _estimate_form(result: pd.DataFrame) -> str:
    """Return one format for all rows, with two digits of the narrowest interval's reach."""
    reach = (result["ci_high"] - result["ci_low"]) / 2
    least = reach[reach > 1e-9].min()
    decimals = 2 if pd.isna(least) else 1 - math.floor(math.log10(least))
    return f"{{:.{min(max(decimals, 2), _MOST_DECIMALS)}f}}"


def _table(test: PlannedTest, result: pd.DataFrame) -> Table:
    kind, estimate = _KINDS[test.kind]
    dvs = result["dv"].map(lambda dv: words_and_unit(dv)[0])
    shown, columns = labelled(result, label_columns(result))
    form = "{:.2f}" if test.kind in ("anova", "reliability") else _estimate_form(result)
    shown = shown.assign(
        dv=dvs if dvs.nunique() > 1 else None, estimate=with_interval(result, form)
    )
    basis = f"Note. From {'; '.join(result['filter'].unique())}; {result['weighting'].iloc[0]}."
    if "epsilon" in result and (result["epsilon"] < 1).any():
        shown[["df1", "df2"]] = result[["df1", "df2"]].mul(result["epsilon"], axis=0)
        basis += " Degrees of freedom are corrected by ε."
    columns = {**columns, "dv": ("Measure", "{}"), "estimate": (f"{estimate} [95% CI]", str)}
    columns |= _STATISTICS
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


def section(behavior: Behavior, tests: tuple[PlannedTest, ...], file: Path) -> Section:
    """Run the tests. A fault in any of them raises an error that names that test."""
    tables, problems = [], []
    for number, test in enumerate(tests, 1):
        try:
            tables.append(_table(test, _result(behavior, test)))
        except InputError as error:
            problems += [replace(fault, file=f"{file}, test {number}") for fault in error.problems]
    if problems:
        raise InputError(problems)
    return Section("Planned tests", f"These are the tests of {file.name}.", [], tables)
