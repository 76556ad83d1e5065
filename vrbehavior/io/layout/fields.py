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
from vrbehavior.errors import InputError, Problem, quoted
from vrbehavior.io.layout.columns import (
    Layout,
    is_inquisit_latency,
    layout_lines,
    toml_text,
    unit_in_name,
)
from vrbehavior.io.layout.findings import Findings
from vrbehavior.io.sheets import cells
from vrbehavior.io.sheets.sheet import Sheet, Text, flags, matches, plain

# After the usual words come TRUE and FALSE as Excel saves them in other languages.
TRUE_WORDS = frozenset(
    {"1", "1.0", "1,0", "true", "t", "yes", "match", "same"}
    | {"wahr", "vrai", "verdadero", "verdadeiro", "vero", "waar"}
)
FALSE_WORDS = frozenset(
    {"0", "0.0", "0,0", "false", "f", "no", "mismatch", "mirror", "different"}
    | {"falsch", "faux", "falso", "onwaar"}
)
# What true and false stand for in each field.
_MEANINGS = {
    "is_match": ("a match trial", "a mirror trial"),
    "response_match": ("the answer 'same'", "the answer 'mirror'"),
    "correct": ("a correct answer", "an incorrect answer"),
    "has_trace": ("a recorded trial", "an unrecorded trial"),
}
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

    def error(self, name: str, what: str, remedy: str, kind: str = "layout") -> InputError:
        """Build the error for a field's column as a whole."""
        return self.sheet.error(what, remedy, self.columns[name], kind)

    def warn(self, name: str | None, what: str, remedy: str, kind: str = "") -> None:
        """Note a warning about a field's column or, with no ``name``, about the file."""
        self.findings.warn(what, remedy, self.sheet.file, self.columns.get(name or ""), kind)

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

    def reject_values(self, name: str, wrong: Flags, fault: str, remedy: str, **how: str) -> None:
        """Like ``reject``, with a message that quotes each cell: "the value 'x' {fault}"."""
        text = self.text(name)
        self.reject(
            name, wrong, lambda row: f"the value {quoted(text[row])} {fault}", remedy, **how
        )

    def numbers(self, name: str) -> Floats:
        """Parse a field as finite numbers, with NaN for the other cells."""
        text = self.text(name)
        if (grouped := cells.maybe_thousands(text)).any():
            what = (
                f"the comma or point in {quoted(text[grouped.argmax()])} may stand for thousands "
                "or be a decimal mark, so the number is unclear"
            )
            raise self.error(name, what, "Save the column without thousands separators", kind="")
        values, wrong = cells.finite_numbers(text, self.decimal_marks)
        remedy = "Write only a number, with the same decimal mark as the rest of the column"
        self.reject_values(name, wrong, "is not a finite number", remedy)
        return values

    def unit(self, name: str, key: str) -> str | None:
        """Return the layout's unit under ``key``, or else the one in the column's name."""
        in_name = unit_in_name(self.columns[name])
        if name == "rt" and is_inquisit_latency(self.sheet, self.columns[name]):
            in_name = "ms"
        fitting = ("deg", "rad") if key == "angle" else ("s", "ms")
        unit: str | None = self.layout.section("units").get(key)
        return unit or (in_name if in_name in fitting else None)

    def degrees(self, name: str, values: Floats, unit: str | None) -> Floats:
        """Convert angles to degrees. With no unit, refuse values that all fit in 2 pi."""
        if unit is None and within_a_turn_of_radians(values) and (np.abs(values) > 0).any():
            why = (
                "no angle in this column is above 6.3, so the angles may be radians and not degrees"
            )
            raise self.error(
                name,
                why,
                layout_lines(
                    "units", 'angle = "rad" if so,', 'angle = "deg" if they really are degrees'
                ),
            )
        return np.degrees(values) if unit == "rad" else values

    def identifiers(self, name: str) -> "pd.Series[Any]":
        """Return the text as spelled. Only an empty cell is missing: NA may be initials."""
        text = cells.trimmed(self.text(name))
        empty = flags(pc.equal(text, ""))
        if matches(text.unique(), r"^(\d+[.,]0)?$").all():
            text = pc.utf8_slice_codeunits(text, 0, -2)  # some programs re-save 1 as 1.0
        remedy = f"Fill in which {name} this row belongs to"
        self.reject(name, empty, f"the {name} is empty", remedy)
        return cells.as_series(text, empty)

    def listed_words(self, name: str) -> tuple[Flags, Flags]:
        """Flag the cells that mean true and false, by the usual words and the layout's."""
        words = cells.lowered(self.text(name))
        stated_true, stated_false = (
            {word.strip().lower() for word in self.layout.section(section).get(name, ())}
            for section in ("true_values", "false_values")
        )
        is_true = cells.among(words, (TRUE_WORDS - stated_false) | stated_true)
        return is_true, cells.among(words, (FALSE_WORDS - stated_true) | stated_false)

    def _warn_of_opposite_name(self, name: str, words: Text) -> None:
        """Warn of a column such as "mirrored", whose 1 or True means the opposite of the field."""
        column = plain(self.columns[name])
        is_stated = any(name in self.layout.section(s) for s in ("true_values", "false_values"))
        if is_stated or not re.fullmatch(_OPPOSITE_NAMES.get(name, "-"), column):
            return
        if (is_yes := cells.among(words, TRUE_WORDS - {"match", "same"})).any():
            word, meaning = words[is_yes.argmax()].as_py(), _MEANINGS[name][0]
            what = f"the value {quoted(word)} was read as {meaning}, but the name of the column "
            remedy = (
                f"If it means the opposite, write {name} = [{toml_text(word)}] under "
                "[false_values] in a layout file (--layout), and the other value under "
                "[true_values]. If it was read correctly, nothing needs to change"
            )
            self.warn(name, what + "suggests the opposite", remedy, "layout")

    def booleans(self, name: str) -> "pd.Series[Any]":
        """Parse a field as true, false or missing."""
        words, (yes, no) = cells.lowered(self.text(name)), _MEANINGS[name]
        is_true, is_false = self.listed_words(name)
        self._warn_of_opposite_name(name, words)
        unlisted = ~(is_true | is_false | cells.is_missing(words))
        others = words.filter(pa.array(unlisted)).unique()
        values = cells.numbers(others, self.decimal_marks).values
        if 2 * unlisted.sum() >= len(words) and (values[np.isfinite(values)] % 1 != 0).any():
            what = "the column holds shares or percentages, and not the answer of each trial"
            remedy = "Give a log with one row per trial. If another column holds the answers, name "
            remedy += "it under [columns] in a layout file (--layout)"
            raise self.error(name, what, remedy)
        has_one_other = len(others) == 1 and is_true.any() and not is_false.any()
        if has_one_other and not matches(others, _NO_ANSWER).any():
            is_false, unlisted, word = unlisted, np.zeros_like(unlisted), others[0].as_py()
            what = f"the value {quoted(word)} was read as {no}, as the other values mean {yes}"
            remedy = layout_lines("false_values", f"{name} = [{toml_text(word)}] to confirm this")
            self.warn(name, what, remedy, "layout")
        if unlisted.any():
            remedy = _remedy_for_words(name, others)
            if not (is_true | is_false).any():
                what = f"it is not known which values mean {yes} (true) and which {no} (false)"
                raise self.error(name, what, remedy)
            fault = f"is not a known word for {yes} (true) or for {no} (false)"
            self.reject_values(name, unlisted, fault, remedy, kind="layout", cause="unlisted word")
        return pd.Series(pd.arrays.BooleanArray(is_true, ~(is_true | is_false)))


def _remedy_for_words(name: str, words: Text) -> str:
    listed = ", ".join(toml_text(word[:40]) for word in words[:6].to_pylist())
    if name == "response_match" and matches(words, _NO_ANSWER).all():
        lines = layout_lines("time_outs", f"{name} = [{listed}]")
        return f"Empty the cell if no answer was given, or mark it as a time-out. {lines}"
    if len(words) == 1:
        lines = f"{name} = [{listed}] under [false_values] or [true_values], by its meaning"
    else:
        lines = (
            f"each of {listed} under [true_values] if it means true or under [false_values] if it "
            f'means false, as {name} = ["..."]'
        )
    return (
        f"Correct any typing errors. Otherwise, in a layout file (--layout), put {lines}. A value "
        "that means no answer goes under [time_outs]"
    )


def within_a_turn_of_radians(values: Floats) -> bool:
    """Whether every value lies within 2 pi of 0."""
    return not (np.abs(values) > _FULL_TURN_RAD).any()
