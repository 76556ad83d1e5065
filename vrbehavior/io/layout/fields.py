"""Turn a sheet's columns into typed values in our units, noting each cell that cannot be."""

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
    layout_lines,
    program_in_milliseconds,
    unit_in_name,
)
from vrbehavior.io.layout.findings import Findings
from vrbehavior.io.sheets import cells
from vrbehavior.io.sheets.sheet import UNREAD_COLUMNS, Sheet, Text, flags, matches

# After the usual words come TRUE and FALSE as Excel saves them in other languages.
YES_AND_NO = (
    *(("1", "0"), ("true", "false"), ("t", "f"), ("yes", "no")),
    *(("wahr", "falsch"), ("vrai", "faux"), ("waar", "onwaar")),
    *(("verdadero", "falso"), ("verdadeiro", "falso"), ("vero", "falso")),
)
TRUE_WORDS = frozenset({yes for yes, _ in YES_AND_NO} | {"1.0", "1,0", "match", "same"})
FALSE_WORDS = frozenset(
    {no for _, no in YES_AND_NO} | {"0.0", "0,0", "mismatch", "mirror", "different"}
)
_UNITS_IN_WORDS = {"s": "seconds", "ms": "milliseconds", "deg": "degrees", "rad": "radians"}
_RESAVED_INTEGER = r"^((0|[1-9]\d{0,14})[.,]0+|\d([.,]\d+)?[eE]\+0?\d)?$"  # 10 as 10.0 or 1.0E+01
_ROUNDED_BY_EXCEL = r"^\d[.,]\d{1,5}E\+[1-9]\d$"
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

    def __post_init__(self) -> None:
        """Drop the columns that the layout ignores, so that nothing finds them by their names."""
        if ignored := list(filter(self.layout.ignores, self.sheet.columns)):
            self.findings.ignored.update(ignored)
            why = f"{', '.join(map(quoted, ignored))}, which the layout file ignores"
            self.findings.note(UNREAD_COLUMNS, why, self.sheet.file)
            kept = {name: text for name, text in self.sheet.columns.items() if name not in ignored}
            self.sheet = replace(self.sheet, columns=kept)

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

    def read_as(self, name: str, how: str) -> None:
        """Say in the receipt how a field's column was read."""
        self.findings.read_as(name, self.columns[name], self.sheet.file, how)

    def record_unit(self, name: str, unit: str, why: str) -> None:
        """Say in the receipt which unit a field has, and how that is known."""
        self.read_as(name, f"in {_UNITS_IN_WORDS[unit]}, {why}")

    def unit(self, name: str, key: str) -> str | None:
        """Return and record the layout's unit under ``key``, or else that of the column's name."""
        column, fitting = self.columns[name], ("deg", "rad") if key == "angle" else ("s", "ms")
        program = program_in_milliseconds(self.sheet, column) if name == "rt" else None
        for unit, why in (
            (self.layout.section("units").get(key), "as the layout file says"),
            (unit_in_name(column), "as its name says"),
            (program and "ms", f"as {program} logs them"),
        ):
            if unit in fitting:
                self.record_unit(name, str(unit), why)
                return str(unit)
        self.record_unit(name, fitting[0], "going by the size of its values")
        return None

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
        distinct = text.unique()
        if matches(distinct, _RESAVED_INTEGER).all() and not empty.all():
            values = cells.numbers(text, ",").values
            if not (values % 1 > 0).any():
                text = pa.array(values, from_pandas=True).cast(pa.int64()).cast(pa.string())
        if name != "participant" and not flags(pc.string_is_ascii(distinct)).all():
            text = pc.utf8_normalize(text, "NFKC")  # full-width digits
        if matches(distinct, _ROUNDED_BY_EXCEL).any():
            fault = f"is a long number that a spreadsheet rounded, so it may be any {name}'s"
            remedy = "Take the column from the original log, and import it into Excel as text"
            self.reject_values(name, matches(text, _ROUNDED_BY_EXCEL), fault, remedy)
        remedy = f"Fill in which {name} this row belongs to"
        self.reject(name, empty, f"the {name} is empty", remedy)
        return cells.as_series(text, empty)


def within_a_turn_of_radians(values: Floats) -> bool:
    """Whether every value lies within 2 pi of 0."""
    return not (np.abs(values) > _FULL_TURN_RAD).any()
