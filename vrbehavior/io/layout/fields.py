"""Turn a sheet's columns into typed values in our units, noting each cell that cannot be."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from vrbehavior._utils.arrays import Flags, Floats, Integers
from vrbehavior.errors import Problem, quoted
from vrbehavior.io.layout.columns import (
    Layout,
    is_inquisit_latency,
    layout_lines,
    toml_text,
    unit_in_name,
)
from vrbehavior.io.layout.findings import Findings
from vrbehavior.io.sheets import cells
from vrbehavior.io.sheets.sheet import Sheet, Text, flags, plain

# After the usual words come TRUE and FALSE as Excel saves them in other languages.
TRUE_WORDS = frozenset(
    {"1", "1.0", "1,0", "true", "t", "yes", "match", "same"}
    | {"wahr", "vrai", "verdadero", "verdadeiro", "vero", "waar"}
)
FALSE_WORDS = frozenset(
    {"0", "0.0", "0,0", "false", "f", "no", "mismatch", "mirror", "different"}
    | {"falsch", "faux", "falso", "onwaar"}
)
_NO_ANSWER = r"time.?out|timed|too.?(slow|late)|no.?(resp|ans)|skip|abort"
_MIRRORED = r"(is|was|said|resp|response)?(mirror|flip|reflect|diff|mismatch)(ed|ped|erent)?"
_OPPOSITE_NAMES = {"is_match": _MIRRORED, "response_match": _MIRRORED}
_OPPOSITE_NAMES |= {"correct": r"(is|was)?(error|err|wrong|incorrect)"}
_FULL_TURN_RAD = 2 * np.pi + 0.01


@dataclass
class Fields:
    """A sheet, with the column that holds each of our fields.

    ``faults`` keeps one problem for each invalid trial, by the trial's position. A row is a trial,
    unless ``trial_starts`` gives the row at which each begins.
    """

    sheet: Sheet
    columns: dict[str, str]
    layout: Layout
    findings: Findings
    decimal_marks: str = ","
    trial_starts: Integers | None = None
    faults: dict[int, Problem] = field(default_factory=dict)

    def __contains__(self, name: str) -> bool:
        return name in self.columns

    def text(self, name: str) -> Text:
        """Return a field's cells."""
        return self.sheet.columns[self.columns[name]]

    def replace_text(self, name: str, text: Text) -> None:
        """Replace a field's cells."""
        self.sheet = replace(self.sheet, columns=self.sheet.columns | {self.columns[name]: text})

    def cell(self, name: str, position: int) -> str:
        """Return one cell, quoted for a message."""
        return quoted(self.text(name)[position].as_py())

    def reject(
        self,
        name: str,
        wrong: Flags,
        what: str | Callable[[int], str],
        remedy: str,
        kind: str = "",
        cause: str = "",
    ) -> None:
        """Mark some rows' trials as invalid. ``what`` may be a function of a row's position."""
        positions = trials = np.flatnonzero(wrong)
        if self.trial_starts is not None:
            owners = np.searchsorted(self.trial_starts, positions, side="right") - 1
            trials, firsts = np.unique(owners, return_index=True)
            positions = positions[firsts]
        for trial, position in zip(trials.tolist(), positions.tolist(), strict=True):
            place = self.sheet.file, int(self.sheet.rows[position]), self.columns[name]
            said = what if isinstance(what, str) else what(position)
            problem = Problem(said, remedy, *place, kind, cause)
            earlier = self.faults.setdefault(trial, problem)
            if earlier is problem or (earlier.row, earlier.column) != (problem.row, problem.column):
                self.findings.invalid.append(problem)

    def numbers(self, name: str) -> Floats:
        """Parse a field as finite numbers, with NaN for the other cells."""
        text = self.text(name)
        values, wrong = cells.numbers(text, self.decimal_marks)
        if (grouped := cells.maybe_thousands(text)).any():
            what = f"the mark in {self.cell(name, int(grouped.argmax()))} may stand for thousands"
            remedy = "Save the column with no mark for thousands"
            raise self.sheet.error(what, remedy, self.columns[name])
        wrong = wrong | (np.abs(values) > cells.LARGEST_NUMBER)
        if not wrong.any():
            return values
        self.reject(
            name,
            wrong,
            lambda row: f"{self.cell(name, row)} is not a finite number",
            "Write a plain number: the column's decimal mark, and no unit or thousands mark",
        )
        return np.where(wrong, np.nan, values)

    def unit(self, name: str, key: str) -> str | None:
        """Return the layout's unit under ``key``, or else the one in the column's name."""
        in_name = unit_in_name(self.columns[name])
        if name == "rt" and is_inquisit_latency(self.sheet, self.columns[name]):
            in_name = "ms"
        fitting = ("deg", "rad") if key == "angle" else ("s", "ms")
        unit: str | None = self.layout.section("units").get(key)
        return unit or (in_name if in_name in fitting else None)

    def unit_error(self, name: str, key: str, why: str, units: tuple[str, ...]) -> Exception:
        """Build the error for values that do not look like their unit."""
        lines = (f'{key} = "{unit}"' for unit in units)
        return self.sheet.error(why, layout_lines("units", *lines), self.columns[name], "layout")

    def degrees(self, name: str, values: Floats, unit: str | None) -> Floats:
        """Convert angles to degrees. With no unit, refuse values that all fit in 2 pi."""
        if unit is None and within_a_turn_of_radians(values) and (np.abs(values) > 0).any():
            why = "no angle is above 6.3, so they may be radians"
            raise self.unit_error(name, "angle", why, ("rad", "deg"))
        return np.degrees(values) if unit == "rad" else values

    def identifiers(self, name: str) -> "pd.Series[Any]":
        """Return the text as spelled. Only an empty cell is missing: NA may be initials."""
        text = cells.trimmed(self.text(name))
        empty = flags(pc.equal(text, ""))
        if (flags(pc.match_substring_regex(text.unique(), r"^(\d+[.,]0)?$"))).all():
            text = pc.utf8_slice_codeunits(text, 0, -2)  # some programs re-save 1 as 1.0
        self.reject(name, empty, f"the {name} is empty", "Fill it in")
        return cells.as_series(text, empty)

    def listed_words(self, name: str) -> tuple[Flags, Flags]:
        """Flag the cells that mean true and false, by the usual words and the layout's."""
        words = pc.utf8_lower(cells.trimmed(self.text(name)))
        stated_true, stated_false = (
            {word.strip().lower() for word in self.layout.section(section).get(name, ())}
            for section in ("true_values", "false_values")
        )
        is_true = _among(words, (TRUE_WORDS - stated_false) | stated_true)
        return is_true, _among(words, (FALSE_WORDS - stated_true) | stated_false)

    def _warn_of_opposite_name(self, name: str, words: Text) -> None:
        """Warn of a column such as "mirrored", whose 1 or True means the opposite of the field."""
        column = self.columns[name]
        is_stated = any(name in self.layout.section(s) for s in ("true_values", "false_values"))
        if is_stated or not re.fullmatch(_OPPOSITE_NAMES.get(name, "-"), plain(column)):
            return
        if (is_yes := _among(words, TRUE_WORDS - {"match", "same"})).any():
            word = words[int(is_yes.argmax())].as_py()
            what = f"{quoted(word)} was read as {name} true, but the name suggests the opposite"
            remedy = (
                f"In a layout file, put {name} = [{toml_text(word)}] under [false_values] and the "
                "other value under [true_values], or the other way round to confirm"
            )
            self.findings.warn(what, remedy, self.sheet.file, column, "layout")

    def booleans(self, name: str) -> "pd.Series[Any]":
        """Parse a field as true, false or missing."""
        words = pc.utf8_lower(cells.trimmed(self.text(name)))
        is_true, is_false = self.listed_words(name)
        self._warn_of_opposite_name(name, words)
        unlisted = ~(is_true | is_false | cells.is_missing(words))
        others = words.filter(pa.array(unlisted)).unique()
        values = cells.numbers(others, self.decimal_marks).values
        if 2 * unlisted.sum() >= len(words) and (values[np.isfinite(values)] % 1 != 0).any():
            what = "it holds shares or percentages, and not the answer of each trial"
            remedy = "Give a log with one row a trial, or name another column under [columns]"
            raise self.sheet.error(what, remedy, self.columns[name], "layout")
        if len(others) == 1 and is_true.any() and not is_false.any():
            word = others[0].as_py()
            if not pc.match_substring_regex(others, _NO_ANSWER)[0].as_py():
                is_false, unlisted = unlisted, np.zeros_like(unlisted)
                remedy = layout_lines("false_values", f"{name} = [{toml_text(word)}]")
                what = f"{quoted(word)} was read as false, being the only other value"
                self.findings.warn(
                    what, f"{remedy} to confirm", self.sheet.file, self.columns[name], "layout"
                )
        if unlisted.any():
            remedy = _remedy_for_words(name, others)
            if not (is_true | is_false).any():
                what = "no value is a known word for true or false"
                raise self.sheet.error(what, remedy, self.columns[name], "layout")
            self.reject(
                name,
                unlisted,
                lambda row: f"{self.cell(name, row)} is neither true nor false",
                remedy,
                "layout",
                cause="unlisted word",
            )
        return pd.Series(pd.arrays.BooleanArray(is_true, ~(is_true | is_false)))


def _remedy_for_words(name: str, words: Text) -> str:
    listed = ", ".join(toml_text(word[:40]) for word in words[:6].to_pylist())
    if name == "response_match" and flags(pc.match_substring_regex(words, _NO_ANSWER)).all():
        return (
            f"Empty the cell, as there was no answer. Or, in a layout file, put {name} = "
            f"[{listed}] under [time_outs]: [false_values] would make it 'mirror'"
        )
    if len(words) == 1:
        lines = f"{name} = [{listed}] under [false_values] or [true_values]"
    else:
        lines = f'each of {listed} under [true_values] or [false_values], as {name} = ["..."]'
    return f"Correct it. Or, in a layout file, put {lines}, or under [time_outs] for no answer"


def _among(text: Text, words: frozenset[str]) -> Flags:
    return flags(pc.is_in(text, pa.array(sorted(words), pa.string())))


def within_a_turn_of_radians(values: Floats) -> bool:
    """Whether every value lies within 2 pi of 0."""
    return not (np.abs(values) > _FULL_TURN_RAD).any()
