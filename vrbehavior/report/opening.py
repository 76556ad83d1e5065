"""The report's first screen: who took part, what is doubtful, what was found, and one figure."""

import textwrap
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from vrbehavior import plot
from vrbehavior.data.behavior import Behavior
from vrbehavior.data.pooling import MAX_LEVELS
from vrbehavior.data.record import contents_of
from vrbehavior.data.selection import column_names
from vrbehavior.data.words import in_words, words_of
from vrbehavior.errors import counted
from vrbehavior.plot.drawing import labels
from vrbehavior.report import factors, sections
from vrbehavior.report.blocks import Picture, Section, picture
from vrbehavior.report.methods import overview
from vrbehavior.study_file import PlannedTest

# What fits on a screen of 1280 by 800 pixels, in characters.
_ROOM_FOR_ANSWERS, _ROOM_FOR_DOUBTS, _ROOM_FOR_FACTS = 1600, 250, 200
_LONGEST_LINE, _LINE = 140, 50  # a doubt takes up at least one line


@dataclass(frozen=True)
class Shortlist:
    """The first of some sentences, and the number of the others."""

    title: str
    sentences: list[str]
    n_more: int
    is_of_effects: bool = False


@dataclass(frozen=True)
class Opening:
    """All that the first screen holds."""

    facts: list[str]
    doubts: Shortlist
    answers: list[Shortlist]
    picture: Picture


def _shortlist(title: str, sentences: list[str], room: float, least: int = 0) -> Shortlist:
    lengths = np.cumsum([max(len(text), least) for text in sentences])
    shown = sentences[: max(int((lengths <= room).sum()), 1)]
    return Shortlist(title, shown, len(sentences) - len(shown))


def _answer(title: str, sentences: list[str], brief: list[str] | None, room: float) -> Shortlist:
    """Return a test's whole answer if it fits, if need be with its last effects in a list."""
    room -= len(title)
    versions = [sentences]
    if brief:
        versions.append([*sentences[: -len(brief)], f"Not significant: {', '.join(brief)}."])
    for version in versions:
        if sum(map(len, version)) <= room:
            return Shortlist(title, version, 0)
    shown = _shortlist(title, sentences, room - _LINE)  # the link to the others takes a line
    return replace(shown, is_of_effects=brief is not None)


def _shortened(texts: Sequence[str]) -> list[str]:
    return [textwrap.shorten(text, _LONGEST_LINE, placeholder=" …") for text in texts]


def _of_factor(trials: pd.DataFrame, name: str) -> str:
    """Return a factor's levels, each with its participants unless everyone has every level."""
    people = trials.drop_duplicates(["participant", name])[name]
    title = labels.capitalised(words_of(name))
    if name.lower() == "age" and pd.api.types.is_numeric_dtype(people):
        return f"{title} {people.min():g} to {people.max():g}, mean {people.mean():.1f}."
    if people.nunique() > MAX_LEVELS:
        return f"{title}: {people.nunique()} levels."
    counts = {labels.of_level(name, n): (people == n).sum() for n in labels.levels(people)}
    if n_missing := people.isna().sum():
        counts["not given"] = n_missing
    is_everyone = min(counts.values()) == trials["participant"].nunique()
    levels = [level if is_everyone else f"{level} (n = {n})" for level, n in counts.items()]
    return f"{title}: {', '.join(levels)}."


def _facts(behavior: Behavior, design: list[str]) -> list[str]:
    contents = contents_of(behavior)
    trials, gone = contents.trials, contents.exclusions
    size = f"Analysed: {overview(behavior)}"
    if len(correct := trials["correct"].dropna()):
        size += f", with {counted(int((~correct).sum()), 'error')} ({1 - correct.mean():.1%}"
        size += f" of the {len(correct):,} with a score)" if len(correct) < len(trials) else ")"
    excluded = f"Excluded: {counted(len(gone), 'trial')}" if len(gone) else "Nothing was excluded"
    if people := set(gone["participant"].dropna()) - set(trials["participant"]):
        excluded += f", among them all those of {counted(len(people), 'participant')}"
    names = dict.fromkeys(["setup", *design, *factors.of_participants(trials)])
    described = [_of_factor(trials, name) for name in names if trials[name].nunique() > 1]
    shown = _shortlist("", _shortened(described), _ROOM_FOR_FACTS).sentences
    return [f"{size}. {excluded}.", *filter(None, [" ".join(shown)])]


def main_picture(
    behavior: Behavior, tests: Sequence[PlannedTest], design: list[str]
) -> Picture | None:
    """Draw the first planned test's means or, with none, the times in the design's conditions."""
    trials = contents_of(behavior).trials
    plans = [
        (
            options["dv"],
            column_names(trials, options["within"], options["between"], options["by"]),
            test.subset,
        )
        for test in tests
        if test.kind != "power" and "within" in (options := test.arguments())
    ]
    if design:
        dv = "rt_s" if sections.has_times(behavior) else "correct"
        plans.append((dv, ["disparity_deg", *design[:2]], None))
    for dv, names, subset in plans:
        few = [name for name in names if trials[name].nunique() <= MAX_LEVELS]
        by = list(dict.fromkeys([*(n for n in names if n == "disparity_deg"), *few]))
        by = [name for name in by if name != "disparity_deg" or sections.has_disparities(behavior)]
        by = sections.axis_first(trials, by)
        title = labels.capitalised(words_of(dv)) + (f" by {in_words(by)}" if by else "")
        drawn = picture(
            title, plot.means, behavior, dv, by=by, subset=subset, show_participants=False
        )
        if by and drawn.address:
            return drawn
    return None


def of(
    behavior: Behavior, by: list[str], design: list[str], parts: list[Section], drawn: Picture
) -> Opening:
    """Return the first screen of a page with these sections."""
    planned = [section for section in parts if any(table.sentences for table in section.tables)]
    found = [
        (title, sentences, section.not_significant.get(place))
        for section in planned or parts
        for place, (title, sentences) in enumerate(section.answers)
        if sentences
    ]
    room, doubts = _ROOM_FOR_ANSWERS / max(len(found), 1), [d for s in parts for d in s.doubts]
    return Opening(
        _facts(behavior, by or design),
        _shortlist("", _shortened(doubts), _ROOM_FOR_DOUBTS, least=_LINE),
        [_answer(*answer, room) for answer in found],
        drawn,
    )
