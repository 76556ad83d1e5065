"""Columns, measures and scores in words, for sentences, figures and the reasons of exclusions."""

from collections.abc import Sequence

from vrbehavior.data.measures import describe
from vrbehavior.data.scores import SCORES

_COLUMNS = {
    "disparity_deg": ("angular disparity", "°"),
    "is_match": ("trial type", ""),
    "response_match": ("answer", ""),
    "correct_choice": ("correct choice", ""),
    "n_alternatives": ("number of alternatives", ""),
    **{name: (score.words, score.unit) for name, score in SCORES.items()},
}
_UNITS = {"_deg_s": "°/s", "_deg": "°", "_ms": "ms", "_s": "s", "_hz": "Hz", "_years": "years"}


def words_and_unit(column: str) -> tuple[str, str]:
    """Return what a column is called, and its unit. A user's column may end in its unit."""
    measure = describe(column)
    if column in _COLUMNS or measure.unit:
        return _COLUMNS.get(column, (measure.words, measure.unit))
    for ending, unit in _UNITS.items():
        if column.endswith(ending):
            return describe(column.removesuffix(ending)).words, unit
    return measure.words, ""


def words_of(column: str) -> str:
    """Return what a column or a measure is called, such as "number of actions"."""
    return words_and_unit(column)[0]


def in_words(columns: Sequence[str]) -> str:
    """Return columns as a list in words, such as "participant, setup and trial type"."""
    *others, last = map(words_of, columns)
    return f"{', '.join(others)} and {last}" if others else last
