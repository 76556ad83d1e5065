"""The tests that a study file plans, each as sentences and as a table in APA style."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from vrbehavior import plot, stats
from vrbehavior._utils.progress import progress
from vrbehavior._utils.table import TEXT, Columns, Table, with_interval
from vrbehavior.data.behavior import Behavior
from vrbehavior.data.record import contents_of
from vrbehavior.data.time_courses import ALIGNMENTS
from vrbehavior.data.words import words_of
from vrbehavior.errors import InputError, counted
from vrbehavior.plot.drawing import labels
from vrbehavior.report import answers, robustness
from vrbehavior.report.blocks import Picture, Section, picture
from vrbehavior.report.methods import methods_of
from vrbehavior.report.result_tables import COUNT, basis_of, labelled, notes_of, statistics
from vrbehavior.stats.display.formatting import effect_in_words, estimate_form, unit_of
from vrbehavior.stats.display.power_table import power_table
from vrbehavior.stats.grouping.tables import choose
from vrbehavior.study_file import PlannedTest, StudyFile

# For each kind of test: its name, and the header of its estimate.
_KINDS = {
    "anova": ("ANOVA", "Partial η²"),
    "mixed_model": ("Mixed model", "b"),
    "binomial_model": ("Binomial model", "b"),
    "count_model": ("Count model", "b"),
    "contrast": ("Contrast", "Estimate"),
    "correlation": ("Correlation", "r"),
    "cluster_test": ("Cluster test", ""),
    "learning": ("Learning test", "Change"),
    "strategies": ("Strategies", "Estimate"),
    "means": ("Means", "M"),
    "reliability": ("Reliability", "Reliability"),
    "power": ("Power analysis", ""),
}
_STATISTICS = ["t", "df", "F", "df1", "df2", "epsilon", "r", "p", "p_adjusted", "p_equivalence"]


def _random_effects(row: "pd.Series[Any]") -> str:
    """Return a sentence on a mixed model's random effects, which a reviewer will ask for."""
    if row.get("estimator") not in ("reml", "glmm"):
        return ""
    slopes, items = row["random_slopes"], row["random_items"]
    slopes = f" and slopes of {effect_in_words(slopes)}" if slopes else ""
    items = f", and intercepts for {effect_in_words(items)}" if items else ""
    return f" The model has random intercepts{slopes} for participants{items}."


def _in_units(result: pd.DataFrame) -> pd.DataFrame:
    """Return means or contrasts in the unit of their sentences, so a proportion in percent."""
    units = result["dv"].map(unit_of)
    values = result.filter(["estimate", "ci_low", "ci_high", "sd_participants"]).astype(float)
    scaled = values.mul(np.where(units == "%", 100, 1), axis=0)
    return result.assign(**dict(scaled), unit=units.mask(units == ""))


def _estimates_table(test: PlannedTest, result: pd.DataFrame, dvs: "pd.Series[str]") -> Table:
    shown, leading = labelled(result, result)
    is_t_test = test.kind in ("contrast", "learning", "strategies")
    shown = _in_units(shown) if is_t_test or test.kind == "means" else shown
    is_bounded = test.kind in ("anova", "correlation", "reliability")
    form = "{:.2f}" if is_bounded else estimate_form(shown)
    cells = with_interval(shown, form)
    if is_bounded:  # APA style drops the zero of a number that cannot exceed 1
        cells = [cell and re.sub(r"\b0\.", ".", cell) for cell in cells]
    shown = shown.assign(dv=dvs if dvs.nunique() > 1 else None, estimate=cells)
    basis = f"Note. {basis_of(result)}{_random_effects(result.iloc[0])}"
    if "epsilon" in result and (result["epsilon"] < 1).any():
        shown[["df1", "df2"]] = result[["df1", "df2"]].mul(result["epsilon"], axis=0)
        basis += " The degrees of freedom are multiplied by the Greenhouse-Geisser ε."
    if "p_adjusted" in result and result["p_adjusted"].equals(result["p"]):
        shown = shown.drop(columns="p_adjusted")
    further = ["effect_size", "bf10"] if is_t_test else ["dispersion"]
    estimate = "r of ranks" if test.method == "spearman" else _KINDS[test.kind][1]
    estimate += f" per {words_of(result['over'].iloc[0])}" if test.kind == "learning" else ""
    columns: Columns = {
        **leading,
        "dv": ("Measure", TEXT),
        "estimate": (f"{estimate} [95% CI]", str),
        "sd_participants": ("SD", form),
        "unit": ("Unit", TEXT),
        **statistics(shown, [*_STATISTICS, *further]),
        "n_participants": ("N", COUNT),
    }
    return Table.of("", shown, columns, basis=basis, notes=notes_of(result))


def _clusters_table(result: pd.DataFrame) -> Table:
    shown, leading = labelled(
        result.drop(columns="align"), result.drop(columns=["align", "cluster"])
    )
    alignment = ALIGNMENTS[result["align"].iloc[0]]
    unit, form = ("", "{:.0%}") if alignment.is_stretched else (" (s)", "{:z.2f}")
    columns: Columns = {
        **leading,
        alignment.name_of("start"): (f"Cluster from{unit}", form),
        alignment.name_of("end"): (f"Cluster to{unit}", form),
        "cluster_mass": ("Summed t", "{:z.2f}"),
        **statistics(shown, ["p"]),
        "n_participants": ("N", COUNT),
    }
    notes = notes_of(result.drop(columns="cluster"))
    return Table.of("", shown, columns, basis=f"Note. {basis_of(result)}", notes=notes)


def _table(behavior: Behavior, test: PlannedTest, result: pd.DataFrame) -> Table:
    kind, dvs = _KINDS[test.kind][0], result["dv"].map(words_of)
    own = {"power": power_table, "cluster_test": _clusters_table}.get(test.kind)
    table = own(result) if own else _estimates_table(test, result, dvs)
    methods = methods_of(result)
    is_welch = test.between and {"contrast", "learning"} & set(methods)
    return replace(
        table,
        title=test.name or (f"{kind} of {dvs.iloc[0]}" if dvs.nunique() == 1 else kind),
        notes=[*table.notes, *_mirror_notes(behavior, result)],
        sentences=stats.apa(result),
        methods=[*methods, "welch"] if is_welch else methods,
        folded=True,
    )


def _mirror_notes(behavior: Behavior, result: pd.DataFrame) -> list[str]:
    trials, used = (
        contents_of(behavior).trials,
        zip(result["dv"], result["trial_subset"], strict=True),
    )
    notes = {labels.mirror_note(dv, choose(trials, subset)[0]) for dv, subset in set(used)}
    return [f"{note}." for note in notes if note]


def _doubts(title: str, result: pd.DataFrame) -> Iterator[str]:
    """Yield what a reader must know before believing a test."""
    tested = result[result["n_participants"] > 0] if "n_participants" in result else result
    if n := int(tested.get("n_left_out", pd.Series([0])).max()):
        yield f"The test “{title}” lacks the data of {counted(n, 'participant')}."
    if "singular" in tested and tested["singular"].any():
        yield f"The model of the test “{title}” has a singular fit."


def _picture(behavior: Behavior, test: PlannedTest, title: str) -> Iterator[Picture]:
    """Yield the figure of a test whose result no figure of means would show."""
    options, by = test.arguments(), [*(test.between or ()), *(test.by or ())]
    if test.kind == "learning":
        chosen = {"over": options["over"], "by": by, "subset": test.subset}
        yield picture(title, plot.learning, behavior, options["dv"], **chosen)
    if test.kind == "strategies":
        yield picture(title, plot.strategies, behavior, by=by, subset=test.subset, is_tall=True)


def sections(
    behavior: Behavior, tests: Sequence[PlannedTest], file: Path, varied: StudyFile | None = None
) -> list[Section]:
    """Run the tests. A fault in any of them raises an error that names that test.

    If a study is given whose exclusions are to be ``varied``, a second section holds the outcome.
    """
    results, problems = [], []
    for number, test in enumerate(tests, 1):
        try:
            results.append((test, test.run(behavior)))
        except InputError as error:
            problems += [replace(fault, file=f"{file}, test {number}") for fault in error.problems]
    if problems:
        raise InputError(problems)
    tables = [_table(behavior, *pair) for pair in results]
    lead = f"These are the tests that the study file {file.name} lists, in APA style."
    doubts = [
        doubt
        for table, (test, result) in zip(tables, results, strict=True)
        for doubt in _doubts(table.title, result)
        if test.kind != "means"  # whose cells each say how many participants they have
    ]
    before = varied.before_rules() if varied else None
    within = varied.exclusions.trim_within if varied else None
    found: list[tuple[str, list[str]]] = []
    repeated = []
    pictures: list[Picture] = []
    brief: dict[int, list[str]] = {}
    with progress("Running the planned tests", len(results)) as advance:
        for table, (test, result) in zip(tables, results, strict=True):
            said = answers.with_rows(behavior, test, result)
            outcomes = (
                {}
                if before is None
                else robustness.outcomes(behavior, before, test, result, within)
            )
            keys = [robustness.key_of(row) if outcomes else "" for row, _ in said]
            sentences = [
                f"{text} {outcomes[key].sentence}" if key in outcomes else text
                for key, (_, text) in zip(keys, said, strict=True)
            ]
            if test.kind == "anova" or test.kind.endswith("_model"):
                rows = [] if outcomes else [row for row, _ in said]  # each has its robustness
                brief[len(found)] = answers.last_not_significant(rows, result)
            found.append((table.title, sentences))
            repeated += [(table.title, result, outcomes, keys[0])] if outcomes else []
            pictures += _picture(behavior, test, table.title)
            advance(1)
    made = [
        Section(
            "Planned tests",
            lead,
            pictures,
            tables,
            doubts=doubts,
            answers=found,
            not_significant=brief,
        )
    ]
    if varied:
        made.append(robustness.section(repeated, has_others=len(repeated) < len(results)))
    return made
