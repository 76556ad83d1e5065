"""Errors and warnings whose messages say where the fault is and how to mend it."""

import numbers
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

MAX_PROBLEMS_SHOWN = 10
MAX_PLACES_SHOWN = 5
MAX_PEOPLE_SHOWN = 20
MAX_QUOTED_CHARACTERS = 40


@dataclass(frozen=True)
class Problem:
    """One fault in an input. Rows are counted as a spreadsheet shows them, from 1.

    ``kind`` names the cause for code that must tell causes apart, and is empty otherwise. It is
    ``"layout"`` where a layout file is the remedy. Problems with one remedy are shown as one
    message, unless a ``cause`` says which of them belong together.
    """

    what: str
    remedy: str
    file: str | None = None
    row: int | None = None
    column: str | None = None
    kind: str = ""
    cause: str = field(default="", compare=False, repr=False)

    def __str__(self) -> str:
        parts = (
            self.file,
            None if self.row is None else f"row {self.row}",
            None if self.column is None else f"column {self.column}",
        )
        place = ", ".join(part for part in parts if part)
        if place:
            return f"{place}: {self.what}. {self.remedy}."
        # A name such as rt_s keeps its spelling, even at the start of a sentence.
        word = self.what.partition(" ")[0].removesuffix("'s")
        is_prose = word.isalpha() and word != "vrbehavior"
        what = self.what[0].upper() + self.what[1:] if is_prose else self.what
        return f"{what}. {self.remedy}."


def _with_places(alike: list[Problem]) -> Problem:
    first, places = alike[0], []
    in_one_file = all(problem.file == first.file for problem in alike)
    for problem in alike[:MAX_PLACES_SHOWN]:
        file = None if in_one_file and problem.row else problem.file
        row = f"row {problem.row}" if problem.row else None
        places.append(" ".join(filter(None, [file, row])))
    more = f". This occurs {len(alike):,} times: {', '.join(places)}"
    if len(alike) > MAX_PLACES_SHOWN:
        more += f", and {len(alike) - MAX_PLACES_SHOWN:,} more"
    return replace(first, remedy=first.remedy + more) if len(alike) > 1 else first


def one_per_cause(problems: Iterable[Problem]) -> list[Problem]:
    """Merge the problems of each cause into the first, with a count and the first few places."""
    causes: dict[object, list[Problem]] = defaultdict(list)
    at_place: Counter[object] = Counter()
    for problem in dict.fromkeys(problems):
        cause = (problem.kind, problem.column, problem.cause or problem.remedy, not problem.file)
        at_place[place := (cause, problem.file, problem.row)] += 1
        causes[cause, at_place[place]].append(problem)  # two in one place have different causes
    return list(map(_with_places, causes.values()))


class Notice(str):
    """The text of a warning, with the ``kind`` of its cause, as a ``Problem`` has."""

    kind: str

    def __new__(cls, text: object, kind: str = "") -> Self:
        """``text`` may be a ``Problem``, whose kind is then kept."""
        notice = super().__new__(cls, text)
        notice.kind = kind or getattr(text, "kind", "")
        return notice


class InputError(ValueError):
    """A file, table or option cannot be used. The message says where, why and what to do.

    Attributes
    ----------
    problems : tuple
        Every fault that was found, even where the message shows only the first ten. Each has
        ``what`` went wrong, its ``remedy``, and its ``file``, ``row`` and ``column`` or None.
    """

    def __init__(self, problems: Sequence[Problem]) -> None:
        super().__init__(tuple(problems))
        self.problems = tuple(problems)

    def __str__(self) -> str:
        causes = one_per_cause(self.problems)
        lines = [str(problem) for problem in causes[:MAX_PROBLEMS_SHOWN]]
        if len(causes) > MAX_PROBLEMS_SHOWN:
            lines.append(
                f"And {len(causes) - MAX_PROBLEMS_SHOWN:,} more problems. Correct these, and run "
                "again to see the rest."
            )
        return "\n".join(lines)


class MissingExtraError(ImportError):
    """A feature needs an optional dependency. The message gives the install command."""


class DataWarning(UserWarning):
    """The data can be analysed, but hold something that the user should know about."""


def refuse(
    what: str,
    remedy: str,
    *,
    file: object = None,
    row: int | None = None,
    column: str | None = None,
    kind: str = "",
) -> InputError:
    """Build the error for a single problem."""
    place = None if file is None else str(file)
    return InputError([Problem(what, remedy, place, row, column, kind)])


def quoted(value: object) -> str:
    """Quote a user's text for a message: short, and with control characters escaped."""
    text = str(value)
    if len(text) > MAX_QUOTED_CHARACTERS:
        text = text[:MAX_QUOTED_CHARACTERS] + "..."
    return repr(text)


def counted(number: int, noun: str) -> str:
    """Return a count with its noun, such as "1 trial" or "1,450 trials"."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def listed(names: Iterable[object], noun: str) -> str:
    """Return a count with the first few names, such as "2 participants ('P1', 'P2')"."""
    every = list(map(quoted, names))
    return f"{counted(len(every), noun)} ({first_few(every)})"


def numbered(labels: Sequence[object], noun: str) -> str:
    """Name things that go by number, such as "row 3" or "2 rows (rows 5, 9)"."""
    if len(labels) == 1:
        return f"{noun} {labels[0]}"
    return f"{counted(len(labels), noun)} ({noun}s {first_few(labels)})"


def first_few(items: Sequence[object], separator: str = ", ") -> str:
    """List the first few items, with dots for any others."""
    more = ["..."] if len(items) > MAX_PLACES_SHOWN else []
    return separator.join([*map(str, items[:MAX_PLACES_SHOWN]), *more])


def roll_call(people: Sequence[str]) -> str:
    """List the people whom a warning is about: all in a small study, else the first and a count."""
    shown, n_more = "; ".join(people[:MAX_PEOPLE_SHOWN]), len(people) - MAX_PEOPLE_SHOWN
    return f"{shown}; and {n_more:,} more" if n_more > 0 else shown


def check_range(name: str, value: float, low: float, high: float, unit: str) -> None:
    """Refuse an option that is not a number from ``low`` to ``high``."""
    if not isinstance(value, numbers.Real) or not low <= value <= high:
        remedy = f"Give a number from {low:g} to {high:g} {unit}".rstrip()
        raise refuse(f"{name} is {quoted(value)}, which is not in the allowed range", remedy)


class NoResultError(Exception):
    """The data cannot give a result. The message says why, for the table's ``note``."""
