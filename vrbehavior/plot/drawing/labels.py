"""Columns and their levels in words, for figures and the report."""

from typing import Any

import numpy as np
import pandas as pd

from vrbehavior.data.measures import MIRROR_NOTE, describe
from vrbehavior.data.record import Contents
from vrbehavior.data.words import words_and_unit
from vrbehavior.stats.grouping.levels import level_in_words, level_name, levels_of

_OF_THE_TARGET = (
    *("residual_deg", "absolute_residual_deg", "aligned", "shorter_way"),
    *("axis_error_deg", "overshoot_deg", "mean_disparity_deg", "velocity_deg_s", "disparity_deg"),
)


def capitalised(text: str) -> str:
    """Return the text with a capital first letter, and the rest as it is."""
    return text[:1].upper() + text[1:]


def with_unit(number: str, unit: str) -> str:
    """Return "2 s" or "60°"."""
    return f"{number}°" if unit == "°" else f"{number} {unit}".rstrip()


def of_column(column: str) -> str:
    """Return an axis label, such as "Response time (s)"."""
    words, unit = words_and_unit(column)
    return capitalised(f"{words} ({unit})" if unit else words)


def of_measure(measure: str) -> str:
    """Return the label of an axis of means, on which a share is a percentage."""
    return of_column(measure) + (" (%)" if describe(measure).is_share else "")


def levels(column: "pd.Series[Any]") -> list[Any]:
    """Return a column's levels in the order of the statistics, but match before mirror."""
    ordered = levels_of(column)
    return ordered[::-1] if column.name in ("is_match", "response_match", "correct") else ordered


def of_level(column: str, level: Any) -> str:
    """Return a level, for a place where its column is named already."""
    if isinstance(level, bool | np.bool_):
        return capitalised(level_in_words(column, level))
    return "Not given" if pd.isna(level) else level_name(level)


def reasons(contents: Contents) -> "pd.Series[str]":
    """Return each excluded trial's reason, with one for all the faults that were met in reading."""
    given = contents.exclusions["reason"]
    in_reading = given.isin(contents.settings.get("reading_exclusions", []))
    return given.mask(in_reading, "the log was damaged or incomplete")


def mirror_note(measure: str, trials: pd.DataFrame) -> str:
    """Return the caveat for a measure of the angle to the target, if some trials are mirrored."""
    applies = measure in _OF_THE_TARGET and trials["is_match"].eq(False).any()
    return capitalised(MIRROR_NOTE) if applies else ""
