"""The tests that a study file plans, each as sentences and as a table in APA style."""

import inspect
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from vrbehavior import stats
from vrbehavior.data import schema
from vrbehavior.data.behavior import Behavior
from vrbehavior.errors import InputError, quoted, refuse
from vrbehavior.report.blocks import Columns, Section, Table, plain_table
from vrbehavior.stats.apa import p_value, with_interval, words
from vrbehavior.stats.levels import level_name
from vrbehavior.study_file import PlannedTest

# For each kind of test: its name, the header of its estimate, and its sentence in the Methods.
_KINDS = {
    "anova": (
        "ANOVA",
        "Partial η²",
        "Planned ANOVAs of cell means used type III sums of squares and the "
        "Greenhouse-Geisser correction.",
    ),
    "mixed_model": (
        "Mixed model",
        "b",
        "Planned linear mixed models were fitted by REML, with centred predictors and "
        "Satterthwaite's degrees of freedom.",
    ),
    "binomial_model": (
        "Binomial model",
        "b",
        "Logistic regressions had standard errors clustered by participant, with the "
        "small-sample correction and degrees of freedom of Bell and McCaffrey (2002).",
    ),
    "count_model": (
        "Count model",
        "b",
        "Poisson regressions had standard errors clustered by participant, corrected after "
        "Bell and McCaffrey (2002).",
    ),
    "contrast": (
        "Contrast",
        "Estimate",
        "Contrasts were t tests of participants' scores, with Welch's correction between groups.",
    ),
    "reliability": (
        "Reliability",
        "Reliability",
        "Split-half reliability was the mean r of 200 random splits with the Spearman-Brown "
        "correction, and test-retest reliability was ICC(3,1).",
    ),
}
_CR2_REFERENCE = (
    "Bell, R. M., & McCaffrey, D. F. (2002). Bias reduction in standard errors for linear "
    "regression with multi-stage samples. Survey Methodology, 28(2), 169-181."
)


def _df(df: float) -> str:
    return f"{df:.2f}".removesuffix(".00")


_STATISTICS: Columns = {
    "unit": ("Unit", "{}"),
    "t": ("t", "{:z.2f}"),
    "df": ("df", _df),
    "F": ("F", "{:.2f}"),
    "df1": ("df1", _df),
    "df2": ("df2", _df),
    "epsilon": ("ε", "{:.2f}"),
    "r": ("r", "{:z.2f}"),
    "p": ("p", p_value),
    "p_adjusted": ("p, adjusted", p_value),
    "p_equivalence": ("p, equivalence", p_value),
    "n_participants": ("N", "{:,.0f}"),
}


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


def _table(test: PlannedTest, result: pd.DataFrame) -> Table:
    kind, estimate, _ = _KINDS[test.kind]
    dv = words(result["measure"].iloc[0].removeprefix("partial_eta_squared of "))
    title = test.name or (kind if test.kind == "reliability" else f"{kind} of {dv}")
    columns_in = result.columns.tolist()
    names = columns_in[: columns_in.index("measure") + (test.kind == "reliability")]
    names = [name for name in names if name != "setup" or result[name].nunique() > 1]
    shown = result.assign(
        **{
            name: result[name].map(
                lambda level: words(level_name(level)).replace("per disparity_deg", "per degree"),
                "ignore",
            )
            for name in names
        },
        estimate=pd.array(
            [
                " ".join(with_interval(row)) if pd.notna(row["ci_low"]) else None
                for row in result.to_dict("records")
            ],
            schema.TEXT,
        ),
    )
    if "epsilon" in result:
        shown = shown.assign(
            df1=result["df1"] * result["epsilon"], df2=result["df2"] * result["epsilon"]
        )
    columns: Columns = {name: (words(name).capitalize(), "{}") for name in names}
    basis = f"Note. From {'; '.join(result['filter'].unique())}; {result['weighting'].iloc[0]}."
    return plain_table(
        title,
        shown,
        {**columns, "estimate": (f"{estimate} [95% CI]", str), **_STATISTICS},
        basis=basis + " Degrees of freedom are corrected by ε." * ("epsilon" in result),
        notes=[note for note in result["note"].unique() if note],
        sentences=stats.apa(result),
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
    lead = f"These are the tests of {file.name}. The later sections pool any groups and visits."
    return Section("Planned tests", lead, [], tables)


def methods(tests: tuple[PlannedTest, ...]) -> list[str]:
    """Return a sentence for each kind of test that was run."""
    return list(dict.fromkeys(_KINDS[test.kind][2] for test in tests))


def references(tests: tuple[PlannedTest, ...]) -> list[str]:
    """Return the references that those sentences cite."""
    return [_CR2_REFERENCE] * any(test.kind in ("binomial_model", "count_model") for test in tests)
