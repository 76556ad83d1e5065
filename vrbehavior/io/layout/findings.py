"""What one read has found wrong so far, and the trials that it has got from each file."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from vrbehavior._utils.arrays import Flags, Integers
from vrbehavior.data import schema
from vrbehavior.data.receipt import PASSED_OVER, Entry, row_ranges
from vrbehavior.data.traces import Traces
from vrbehavior.errors import InputError, Notice, Problem, numbered, one_per_cause
from vrbehavior.io.layout.columns import TRACE_KINDS
from vrbehavior.io.sheets.sheet import Sheet

# Bookkeeping columns of a Part's trials. Headers are trimmed, so none can begin with a space.
FILE, ROW, FAULT, START = " file", " row", " fault", " start_s"
BOOKKEEPING = [FILE, ROW, FAULT, START]
BLOCK, SIGNED = " block", " signed_deg"  # only where the file has a block, or a disparity
LOGGED_RT = " logged_rt"  # in the log's unit, unless the layout says whether there is a deadline
ABORTED = "the experiment was stopped during this trial, by a key such as Escape or Ctrl+Q"


@dataclass
class Findings:
    """``fatal`` problems stop a read. ``invalid`` ones spoil one trial, which can be skipped."""

    fatal: list[Problem] = field(default_factory=list)
    invalid: list[Problem] = field(default_factory=list)
    warnings: list[Problem] = field(default_factory=list)
    exclusions: list[pd.DataFrame] = field(default_factory=list)
    ignored: set[str] = field(default_factory=set)  # the columns under ignore that a file has
    notes: list[Entry] = field(default_factory=list)  # for the receipt
    readings: dict[tuple[str, str], tuple[str, str]] = field(default_factory=dict)  # see read_as

    @contextmanager
    def collect_errors(self) -> Iterator[None]:
        """Note a fatal problem and go on, so that the other files' problems are found too."""
        try:
            yield
        except InputError as error:
            self.fatal += error.problems

    def problems(self) -> list[Problem]:
        """Return the fatal problems, and then the others by file and row."""
        invalid = sorted(self.invalid, key=lambda fault: (fault.file or "", fault.row or 0))
        return list(dict.fromkeys([*self.fatal, *invalid]))

    def notices(self) -> tuple[Notice, ...]:
        """Return the warnings as text, one for each cause."""
        return tuple(dict.fromkeys(map(Notice, one_per_cause(self.warnings))))

    def warn(
        self,
        what: str,
        remedy: str,
        file: str | None = None,
        column: str | None = None,
        kind: str = "",
    ) -> None:
        """Note something that the user should know."""
        self.warnings.append(Problem(what, remedy, file, None, column, kind))

    def note(self, subject: str, text: str, file: str = "") -> None:
        """Say in the receipt what was taken for a subject, such as the clock."""
        self.notes.append(Entry(subject, text, file))

    def read_as(self, name: str, column: str, file: str, how: str) -> None:
        """Say in the receipt how a field's column was read, such as "in milliseconds"."""
        self.readings[file, name] = column, how

    def pass_over(self, file: object, why: str, rows: ArrayLike | None = None) -> None:
        """List a file in the receipt as not read, or only its ``rows``, which may be none."""
        ranges = "" if rows is None else row_ranges(rows)
        if rows is None or ranges:
            self.notes.append(Entry(PASSED_OVER, why, str(file), ranges))

    def record(self, sheet: Sheet) -> None:
        """Take over what was noted while a file was opened."""
        self.warnings += sheet.warnings
        for why, rows in sheet.passed_over:
            self.pass_over(sheet.file, why, rows)
        for subject, text in sheet.notes:
            self.note(subject, text, sheet.file)

    def exclude(self, trials: pd.DataFrame, reason: "str | pd.Series[str]") -> None:
        """List trials that are left out."""
        if len(trials):
            left_out = trials[schema.KEY].assign(reason=reason)
            self.exclusions.append(schema.conform(left_out, "exclusions"))


def counted_rows(rows: Integers) -> str:
    """Name rows by their numbers, such as "row 3" or "2 rows (rows 5, 9)"."""
    return numbered(rows.tolist(), "row")


@dataclass(eq=False)
class Part:
    """Trials on their way into a Study. ``columns`` names the file's column for each field."""

    file: str
    trials: pd.DataFrame
    traces: Traces
    columns: dict[str, str]
    on_own_clock: bool = False  # frames, whose time need not start at stimulus onset
    has_time_outs: bool = False

    @property
    def has_traces(self) -> bool:
        """Whether the file has a column of rotation."""
        return bool(self.columns.keys() & set(TRACE_KINDS))

    def rows(self, chosen: ArrayLike) -> str:
        """Return the file's rows of the ``chosen`` trials, as ``counted_rows`` words them."""
        return counted_rows(self.trials[ROW].to_numpy()[np.asarray(chosen)])

    def reject(
        self,
        findings: Findings,
        wrong: Flags,
        what: str | Callable[[int], str],
        remedy: str,
        column: str | None = None,
        kind: str = "",
    ) -> None:
        """Mark trials as invalid. ``what`` may be a function of a trial's position."""
        if not wrong.any():
            return
        places = self.trials.loc[wrong, [FILE, ROW]].itertuples(index=False)
        texts = (what if isinstance(what, str) else what(int(n)) for n in np.flatnonzero(wrong))
        problems = [
            Problem(text, remedy, file, row, column, kind)
            for text, (file, row) in zip(texts, places, strict=True)
        ]
        self.trials.loc[wrong, FAULT] = list(map(str, problems))
        findings.invalid += problems


def combined(parts: list[Part]) -> Part:
    """Concatenate parts, naming the fields that all of them have."""
    shared = set.intersection(*(set(part.columns) for part in parts))
    return Part(
        parts[0].file if len(parts) == 1 else f"{parts[0].file} and {len(parts) - 1} more",
        schema.concat([part.trials for part in parts]),
        Traces.concatenate([part.traces for part in parts]),
        {name: column for name, column in parts[0].columns.items() if name in shared},
    )
