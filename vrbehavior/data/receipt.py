"""The receipt: what was read as what, and what was passed over.

It quotes the names of a user's files and columns, so it must stay out of anything anonymised.
"""

import os
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import PurePath
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from vrbehavior._utils.table import Table
from vrbehavior.errors import counted

CLOCK, DETECTOR, PASSED_OVER = "Clock", "Detector", "Passed over"

# A short receipt has at most this many of each, and counts the others.
MAX_READINGS_SHOWN = 3  # of one subject
MAX_REASONS_SHOWN = 12
MAX_FILES_SHOWN = 10  # for one reason
MAX_RANGES_SHOWN = 6  # of rows, in one file


class Entry(NamedTuple):
    """One fact: a ``subject`` such as "Response time", and how it was read in one file, or in all.

    For ``PASSED_OVER`` the text is the reason, and ``rows`` is empty for a whole file.
    """

    subject: str
    text: str
    file: str = ""
    rows: str = ""  # such as "2-5, 9"


def row_ranges(rows: ArrayLike) -> str:
    """Write the numbers of rows as in "2-5, 9"."""
    numbers = np.unique(rows)
    firsts = numbers[np.diff(numbers, prepend=-np.inf) > 1].tolist()
    lasts = numbers[np.diff(numbers, append=np.inf) > 1].tolist()
    return ", ".join(f"{a}" if a == b else f"{a}-{b}" for a, b in zip(firsts, lasts, strict=True))


def _n_rows(ranges: str) -> int:
    ends = (piece.split("-") for piece in ranges.split(", ") if piece)
    return sum(int(pair[-1]) - int(pair[0]) + 1 for pair in ends)


def _some(items: Sequence[str], most: int | None, separator: str = ", ") -> str:
    more = [f"and {len(items) - most:,} more"] if most and len(items) > most else []
    return separator.join([*items[:most], *more])


def _short_names(files: Iterable[str]) -> dict[str, str]:
    """Name each file from the folder that holds them all."""
    parts = {file: PurePath(file).parts for file in files if file}
    n_shared = len(os.path.commonprefix([own[:-1] for own in parts.values()]))  # noqa: RUF071
    return {"": ""} | {file: "/".join(own[n_shared:]) for file, own in parts.items()}


def _readings(texts: dict[str, list[Entry]], names: dict[str, str], *, in_full: bool) -> list[str]:
    """Word each way in which one subject was read, the commonest first, with where if they vary."""
    files = {text: [names[e.file] for e in own if e.file] for text, own in texts.items()}
    if len(set(map(frozenset, files.values()))) == 1:
        lines = list(files)
    else:
        lines = []
        for text, own in sorted(files.items(), key=lambda item: -len(item[1])):
            where = ", ".join(own) if in_full or len(own) <= 2 else counted(len(own), "file")
            lines.append(f"{text} ({where})" if own else text)
    if in_full or len(lines) <= MAX_READINGS_SHOWN + 1:
        return lines
    return [*lines[:MAX_READINGS_SHOWN], f"and {len(lines) - MAX_READINGS_SHOWN:,} other ways"]


def _omissions(texts: dict[str, list[Entry]], names: dict[str, str], *, in_full: bool) -> list[str]:
    """Word what was passed over for each reason."""
    lines = []
    for reason, own in texts.items():
        places = []
        for entry in own:
            rows = _some(entry.rows.split(", "), None if in_full else MAX_RANGES_SHOWN)
            noun = "row" if entry.rows.isdigit() else "rows"
            places.append(f"{names[entry.file]}, {noun} {rows}" if rows else names[entry.file])
        n_rows = sum(_n_rows(entry.rows) for entry in own)
        amount = counted(n_rows, "row") if n_rows else counted(len(own), "file")
        most = None if in_full else MAX_FILES_SHOWN // 2 if n_rows else MAX_FILES_SHOWN
        lines.append(f"{amount} ({_some(places, most, '; ' if n_rows else ', ')}): {reason}")
    if in_full or len(lines) <= MAX_REASONS_SHOWN + 1:
        return lines
    return [*lines[:MAX_REASONS_SHOWN], f"and more, for {len(lines) - MAX_REASONS_SHOWN} reasons"]


@dataclass(frozen=True)
class Receipt:
    """Every fact of a reading, file by file. It is summed up only when it is shown."""

    entries: tuple[Entry, ...] = ()

    def __bool__(self) -> bool:
        return bool(self.entries)

    def without(self, subject: str) -> Self:
        """Return the receipt with nothing on a subject."""
        return type(self)(tuple(entry for entry in self.entries if entry.subject != subject))

    def stating(self, subject: str, text: str) -> Self:
        """Return the receipt with ``text`` in place of all that it said on a subject."""
        return type(self)((*self.without(subject).entries, Entry(subject, text)))

    def lines(self, *, in_full: bool = False) -> dict[str, list[str]]:
        """Return what there is to say on each subject. What was passed over comes last."""
        names = _short_names(entry.file for entry in self.entries)
        subjects: dict[str, dict[str, list[Entry]]] = defaultdict(lambda: defaultdict(list))
        for entry in sorted(dict.fromkeys(self.entries), key=lambda e: e.subject == PASSED_OVER):
            subjects[entry.subject][entry.text].append(entry)
        return {
            subject: (_omissions if subject == PASSED_OVER else _readings)(
                texts, names, in_full=in_full
            )
            for subject, texts in subjects.items()
        }

    def table(self, *, in_full: bool = False) -> Table:
        """Return the receipt for a terminal, a notebook or the report."""
        lines = self.lines(in_full=in_full)
        rows = [
            ["" if place else subject, line]
            for subject, own in lines.items()
            for place, line in enumerate(own)
        ]
        return Table("", ["What", "How it was read"], rows, [True, True])

    @property
    def is_shortened(self) -> bool:
        """Whether the table in full says more than the usual one."""
        return self.lines() != self.lines(in_full=True)
