"""The study's own factors in the report: a section by group and visit, and what is pooled."""

from collections.abc import Sequence

import pandas as pd

from vrbehavior import plot, stats
from vrbehavior.data import schema
from vrbehavior.data.behavior import Behavior
from vrbehavior.data.pooling import MAX_LEVELS, pooled_factors
from vrbehavior.data.words import in_words
from vrbehavior.report.blocks import Section, picture
from vrbehavior.report.result_tables import measures_table, result_table
from vrbehavior.report.sections import binned, has_times, is_within
from vrbehavior.stats.grouping.scores import SLOPE
from vrbehavior.study_file import PlannedTest

_USUAL = ("group", "visit")
_MOST_SHOWN = 3


def _own_columns(trials: pd.DataFrame) -> list[str]:
    ours = schema.names("trials", ("always", "analysed", "agent"))
    return [name for name in trials.columns if name not in ours or name == "session"]


def of_design(trials: pd.DataFrame, tests: Sequence[PlannedTest]) -> list[str]:
    """Return the factors of the planned tests, and any columns called group or visit."""
    planned = [name for test in tests for name in (*(test.between or ()), *(test.within or ()))]
    own = set(_own_columns(trials))
    named = [name for name in dict.fromkeys([*planned, *_USUAL]) if name in own]
    return [name for name in named if 1 < trials[name].nunique() <= MAX_LEVELS][:_MOST_SHOWN]


def pooling_note(trials: pd.DataFrame, by: list[str], design: list[str]) -> str:
    """Return a sentence on the factors that results split ``by`` these still pool over."""
    people = trials.drop_duplicates("participant")
    between = [
        name
        for name in _own_columns(trials)
        if name != "session"
        and schema.type_of(trials[name]) in ("string", "boolean")
        and 1 < people[name].nunique() <= min(MAX_LEVELS, len(people) / 2)
        and not is_within(trials, name)
    ]
    found = [*design, *pooled_factors(trials, [*by, *design]), *between]
    pooled = [name for name in dict.fromkeys(found) if name not in by]
    if not pooled:
        return ""
    options = " ".join(
        f"--by {name}" if name.isidentifier() else f'--by "{name}"' for name in pooled
    )
    return (
        f"These results pool over {in_words(pooled)}. To split them, add {options} to the "
        f"report command, or pass by={[*by, *pooled]} to write_report."
    )


def section(behavior: Behavior, factors: list[str], with_tables: bool) -> Section:
    """Return the main measures by the factors, with a within factor on the x axis."""
    trials = behavior.trials
    axis_first = sorted(factors, key=lambda name: not is_within(trials, name))
    is_timed, is_traced = has_times(behavior), bool(trials["has_trace"].any())
    measures = {"Rotation slope": SLOPE} if is_timed else {}
    measures |= {"Accuracy": "correct"} | ({"Number of actions": "n_actions"} if is_traced else {})
    pictures = [picture(n, plot.means, behavior, dv, by=axis_first) for n, dv in measures.items()]
    if is_timed:
        by = ["disparity_deg", *factors]
        pictures.insert(
            0, picture("Response times", plot.means, behavior, by=by, show_participants=False)
        )
    title = f"By {in_words(factors)}"
    lead = f"These are the main measures for each {in_words(factors)}, as means over participants."
    if not with_tables:
        return Section(title, f"{lead} The tables below are split in the same way.", pictures)
    dvs = ["rt_s" if is_timed else "correct", *(["n_actions"] if is_traced else [])]
    tables = [
        result_table("Accuracy", stats.accuracy(behavior, by=factors), "Correct", form="{:.1%}"),
        measures_table("Means by disparity", stats.means(binned(behavior), dvs, by=factors)),
    ]
    if is_timed:
        slopes = stats.rotation_slope(behavior, by=factors, method="participants")
        tables.insert(0, result_table("Mean of participants' slopes", slopes, "Slope in ms/°"))
    return Section(title, lead, pictures, tables)
