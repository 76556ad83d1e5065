"""The study's own factors in the report: a section by group and visit, and what is pooled."""

import re
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from vrbehavior import plot, stats
from vrbehavior.data import choices, schema
from vrbehavior.data.behavior import Behavior
from vrbehavior.data.pooling import MAX_LEVELS, pooled_factors
from vrbehavior.data.words import in_words
from vrbehavior.report.blocks import Section, picture
from vrbehavior.report.result_tables import measures_table, result_table
from vrbehavior.report.sections import axis_first, binned, has_disparities, has_times, is_within
from vrbehavior.stats.grouping.scores import SLOPE
from vrbehavior.stats.grouping.tables import CONTEXT, ESTIMATE, FACTS, TEST
from vrbehavior.study_file import PlannedTest

MAX_PARTS = 48

_USUAL = ("group", "visit")
_OF_THE_APPARATUS = ("same_side", "setup_order", "display", "device")  # as a plan's logs name them
_MOST_SHOWN = 3
# A result cannot be split by a column that has the name of one of its own.
_TAKEN = {*ESTIMATE, *TEST, *CONTEXT, *FACTS, "effect", "contrast", "se", "F"}


def _own_columns(trials: pd.DataFrame) -> list[str]:
    ours = schema.names("trials", ("always", "analysed", "agent"))
    if choices.is_choice(trials).any():
        ours += [*schema.names("trials", ("choice",)), *choices.picture_columns(trials)]
    own = [name for name in trials.columns if name not in ours or name == "session"]
    return [name for name in own if name not in (*_OF_THE_APPARATUS, *_TAKEN, "why_unknown")]


def _groups(trials: pd.DataFrame) -> list[str]:
    """Return the columns that sort the participants into a few groups, such as their sex."""
    people = trials.drop_duplicates("participant")
    return [
        name
        for name in _own_columns(trials)
        if name != "session"
        and (schema.type_of(trials[name]) in ("string", "boolean") or name.lower() == "group")
        and 1 < people[name].nunique() <= min(MAX_LEVELS, len(people) / 2)
        and not is_within(trials, name)
    ]


def of_participants(trials: pd.DataFrame) -> list[str]:
    """Return the columns that describe the participants: their groups, and their age."""
    named = [name for name in _own_columns(trials) if name.lower() in ("group", "age")]
    names = dict.fromkeys([*sorted(named, key=str.lower, reverse=True), *_groups(trials)])
    return [name for name in names if not is_within(trials, name)][: _MOST_SHOWN + 1]


def of_design(trials: pd.DataFrame, tests: Sequence[PlannedTest]) -> list[str]:
    """Return the factors of the planned tests, and any columns called group or visit."""
    planned = [name for test in tests for name in (*(test.between or ()), *(test.within or ()))]
    own = _own_columns(trials)
    usual = [name for usual in _USUAL for name in own if name.lower() == usual]
    named = [name for name in dict.fromkeys([*planned, *usual]) if name in own]
    return [name for name in named if 1 < trials[name].nunique() <= MAX_LEVELS][:_MOST_SHOWN]


def of_section(trials: pd.DataFrame, design: list[str]) -> list[str]:
    """Return the design's factors or, for a study with none, the participants' first grouping."""
    return design or _groups(trials)[:1]


def n_parts(trials: pd.DataFrame, by: list[str]) -> int:
    """Return into how many parts some columns split the trials."""
    return len(trials[by].drop_duplicates()) if by else 1


def _can_split(trials: pd.DataFrame, by: list[str], name: str) -> bool:
    """Return whether a further column gives a few parts, each with enough people for a test."""
    people = trials.groupby(["setup", *by, name])["participant"].nunique()
    has_enough = people.min() >= min(2, trials["participant"].nunique())
    is_few = trials[name].nunique() <= MAX_LEVELS and n_parts(trials, [*by, name]) <= MAX_PARTS
    return bool(has_enough and is_few)


def _as_typed(word: str) -> str:
    return word if re.fullmatch(r"[\w.-]+", word) else f'"{word}"'


def pooling_note(
    trials: pd.DataFrame, by: list[str], design: list[str], study_file: Path | None = None
) -> str:
    """Return a sentence on the factors that results split ``by`` these still pool over.

    It offers to split only by those that would give results.
    """
    found = [*design, *pooled_factors(trials, [*by, *design]), *_groups(trials)]
    pooled = [
        name for name in dict.fromkeys(found) if name not in by and name in _own_columns(trials)
    ]
    if not pooled:
        return ""
    offered: list[str] = []
    for name in pooled:
        if len(offered) < _MOST_SHOWN and _can_split(trials, [*by, *offered], name):
            offered.append(name)
    note = f"Unless a table or a figure shows them apart, results pool over {in_words(pooled)}."
    if not offered:
        return note
    if study_file:  # which has no setting for this, so the whole command is given
        options = " ".join(f"--by {_as_typed(name)}" for name in [*by, *offered])
        step = f"run “vrbehavior report {_as_typed(study_file.name)} {options}”"
    else:
        step = f"add {' '.join(f'--by {_as_typed(n)}' for n in offered)} to the report command"
    return f"{note} To split them, {step}, or pass by={[*by, *offered]} to write_report."


def section(behavior: Behavior, factors: list[str], with_tables: bool) -> Section:
    """Return the main measures by the factors, with a within factor on the x axis."""
    trials = behavior.trials
    by = axis_first(trials, factors)
    is_timed, is_traced = has_times(behavior), bool(trials["has_trace"].any())
    is_angled = has_disparities(behavior)
    has_slopes = is_timed and is_angled
    measures = {"Rotation slope": SLOPE} if has_slopes else {}
    measures |= {"Accuracy": "correct"} | ({"Number of actions": "n_actions"} if is_traced else {})
    pictures = [picture(n, plot.means, behavior, dv, by=by) for n, dv in measures.items()]
    if is_timed:
        by = axis_first(trials, ["disparity_deg"] * is_angled + factors)
        pictures.insert(
            1, picture("Response times", plot.means, behavior, by=by, show_participants=False)
        )
    title = f"By {in_words(factors)}"
    lead = f"These are the main measures for each {in_words(factors)}, as means over participants."
    if not with_tables:
        return Section(title, f"{lead} The tables below are split in the same way.", pictures)
    dvs = ["rt_s" if is_timed else "correct", *(["n_actions"] if is_traced else [])]
    means = stats.means(binned(behavior), dvs, by=factors, by_disparity=is_angled)
    tables = [
        result_table("Accuracy", stats.accuracy(behavior, by=factors), "Correct", form="{:.1%}"),
    ]
    if is_angled or dvs != ["correct"]:
        tables.append(measures_table("Means" + " by disparity" * is_angled, means))
    if has_slopes:
        slopes = stats.rotation_slope(behavior, by=factors, method="participants")
        tables.insert(0, result_table("Mean of participants' slopes", slopes, "Slope in ms/°"))
    return Section(title, lead, pictures, tables)
