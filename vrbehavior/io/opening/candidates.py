"""A first look at a file: what it holds, and what it may have in common with others."""

import gzip
import os
import re
import zlib
from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import numpy as np

from vrbehavior.errors import InputError
from vrbehavior.io.finding.folders import suffix_of
from vrbehavior.io.formats.frames import PER_FRAME
from vrbehavior.io.formats.keys_in_names import screen_column
from vrbehavior.io.formats.trial_table import ANSWER, STIMULUS, TRUE_OR_FALSE
from vrbehavior.io.layout.columns import EULER, QUATERNION, TRACE_KINDS, USUAL_NAMES, Layout
from vrbehavior.io.sheets import cells, json_records
from vrbehavior.io.sheets.sheet import Sheet, Text, matches, plain

_HEAD_BYTES, _HEAD_LINES = 2**16, 150
_ROWS_TO_JUDGE_BY = 1000
_SEPARATORS = re.compile(r"""[\s,;|:"']+""")
_NUMBER = re.compile(r"[+-]?(\d+(?P<decimals>\.\d*)?|\.\d+)([eE][+-]?\d+)?")


def words_of(text: str) -> set[str]:
    """Return the words of a line or a header in lower case, whatever parts them."""
    return set(re.findall(r"[^\W\d_]+", text.casefold()))


def _shape(line: str) -> str:
    """Write w for each word in a line, i for each whole number and d for any other number."""
    numbers = map(_NUMBER.fullmatch, filter(None, _SEPARATORS.split(line)))
    return "".join("w" if not n else "i" if n[0].lstrip("+-").isdigit() else "d" for n in numbers)


def _head_of(path: Path) -> str | None:
    """Return a file's start, well enough to compare it with others, or None if it is no text."""
    try:
        with (gzip.open if path.suffix.lower() == ".gz" else open)(path, "rb") as stream:
            head = stream.read(_HEAD_BYTES)
    except (OSError, EOFError, zlib.error):
        return None
    is_utf_16 = head[:2] in (b"\xff\xfe", b"\xfe\xff")
    text = head.decode("utf-16" if is_utf_16 else "utf-8-sig", errors="ignore")
    return None if "\0" in text else text


def _columns_of(sheet: Sheet, layout: Layout) -> dict[str, str]:
    """Find the column of each field. Where two could be one field, reading will say so later."""
    try:
        return layout.find(sheet)
    except InputError:
        usual = USUAL_NAMES.items()
        return {name: c for c in sheet.columns for name, names in usual if plain(c) in names}


@dataclass(eq=False)
class Candidate:
    """A file that may be a log. Only tables of trials keep their ``sheet``, to save memory."""

    path: Path
    folder: Path | None  # that the user gave, or None if they named this file itself
    has_keys_in_name: bool = False  # by the user's pattern, or by its program's
    sheet: Sheet | None = None
    error: InputError | None = None
    header: list[str] = field(default_factory=list)
    columns: dict[str, str] = field(default_factory=dict)
    n_rows: int = 0
    measures: set[str] = field(default_factory=set)  # of "rt", "answers" and "frames"
    is_summary: bool = False
    rows_a_trial: float = 0  # on average, if it has a column of trial numbers
    screens: set[str] = field(default_factory=set)  # jsPsych's or lab.js's that are trials
    is_lookalike: bool = False  # whether it is a log only for being like another
    _cells: list[str] = field(default_factory=list)  # its first rows, where it is not plain text

    def look_at(self, sheet: Sheet, layout: Layout) -> None:
        """Note what a file's table holds."""
        self.sheet, self.header = sheet, list(sheet.columns)
        self.columns = _columns_of(sheet, layout)
        self.n_rows = len(sheet.rows) + len(sheet.damaged) + len(sheet.unkept_rows)
        head = {name: sheet.columns[c][:_ROWS_TO_JUDGE_BY] for name, c in self.columns.items()}
        self.measures = self._measures(head, layout, only_damaged=not len(sheet.rows))
        if "frames" not in self.measures:
            self._tell_trials_from_people(head)
            self._note_screens(sheet)
        if suffix_of(self.path) in (".xlsx", ".xls", ".sav", ".zsav", ".parquet"):
            rows = zip(*(text[:20].to_pylist() for text in sheet.columns.values()), strict=True)
            self._cells = [",".join(row) for row in [self.header, *rows]]

    def _measures(self, head: dict[str, Text], layout: Layout, *, only_damaged: bool) -> set[str]:
        names = set(map(plain, self.header))
        is_bare_angle = "angle" not in layout.columns and plain(self.columns.get("angle", ""))
        kinds = self.columns.keys() & {*TRACE_KINDS, *QUATERNION, *EULER}
        if is_bare_angle == "angle" and "rt" in self.columns:
            kinds -= {"angle"}  # it may be the disparity
        may_be_euler = "rt" not in self.columns and not layout.columns.keys() & set(TRACE_KINDS)
        has_rotation = kinds or (may_be_euler and names & set(map(plain, EULER)))
        found = {"frames"} if has_rotation and "time" in self.columns else set()
        if "rt" in head and (only_damaged or matches(head["rt"], r"^\W*\d").any()):
            found.add("rt")
        if any(only_damaged or not cells.is_missing(head[n]).all() for n in ANSWER if n in head):
            found.add("answers")
        return found if self.n_rows else set()

    def _tell_trials_from_people(self, head: dict[str, Text]) -> None:
        def rows_for_each(*names: str) -> float:
            keys = list(zip(*(head[n].to_pylist() for n in names if n in head), strict=True))
            return len(keys) / len(set(keys)) if keys else 0

        if "trial" in head:
            self.rows_a_trial = rows_for_each("participant", "setup", "session", "block", "trial")
        else:
            shares = [
                cells.numbers(head[name], ",").values for name in TRUE_OR_FALSE if name in head
            ]
            has_shares = any(np.count_nonzero(v[v > 0] % 1) > len(v) / 4 for v in shares)
            is_of_people = not head.keys() & STIMULUS and rows_for_each("participant") == 1
            self.is_summary = has_shares or is_of_people
        self.is_summary |= self.n_rows == 1 and suffix_of(self.path) == ".json"  # settings

    @property
    def is_bare_recording(self) -> bool:
        """Whether it has frames and no column of a trial or a person, as head tracking has."""
        return "frames" in self.measures and self.columns.keys() <= set(PER_FRAME)

    @property
    def has_task(self) -> bool:
        """Whether it has a column for a stimulus or an answer."""
        return bool(self.columns.keys() & {*STIMULUS, *ANSWER})

    def _note_screens(self, sheet: Sheet) -> None:
        if kind := screen_column(sheet):
            own = (column for name, column in self.columns.items() if name in {*STIMULUS, *ANSWER})
            filled = [~cells.is_missing(sheet.columns[column]) for column in own]
            trials = sheet.keeping(np.any(filled, axis=0)) if filled else sheet
            self.screens = set(trials.columns[kind].unique().to_pylist())

    @cached_property
    def lines(self) -> list[str] | None:
        """The first filled lines, or None for a file that shows nothing of what it holds."""
        if self._cells:
            return self._cells
        if (head := _head_of(self.path)) is None:
            return None
        if json_records.START.match(head):
            keys = " ".join(re.findall(r'"([^"]+)"\s*:', head))
            return None if self.error else [keys, "0"] if self.n_rows > 1 else []
        return [line for line in head.splitlines() if line.strip()][:_HEAD_LINES]

    @cached_property
    def shapes(self) -> Counter[str]:
        """How many of the first lines hold numbers, for each order of words and numbers."""
        return Counter(shape for shape in map(_shape, self.lines or ()) if shape.strip("w"))

    @property
    def is_other_format(self) -> bool:
        """Whether it is in a format that we know by name, and cannot read."""
        return self.error is not None and self.error.problems[0].kind == "other_format"

    @property
    def has_header(self) -> bool:
        """Whether the first line is all words."""
        return not _shape("".join((self.lines or [])[:1])).strip("w")

    @property
    def is_empty(self) -> bool:
        """Whether the file holds no more than a header, so that no trial is lost with it."""
        if self.error and self.error.problems[0].kind == "empty":
            return True
        is_header = self.columns and not any(map(_NUMBER.fullmatch, self.header))
        if self.header and not self.n_rows and (is_header or not self.shapes):
            return True
        return self.lines is not None and len(self.lines) == 1 and not self.shapes

    @cached_property
    def form_of_name(self) -> str:
        """The name with # for each number or random code, as all logs of one program share it."""
        name = os.path.relpath(self.path, self.folder or self.path.parent).lower()
        if "comp-result_" in name:  # JATOS names the results of all parts of a study alike
            return name
        return re.sub(r"\d+", "#", re.sub(r"(?<![a-z0-9])[0-9a-f]{4,}(?![a-z0-9])", "#", name))
