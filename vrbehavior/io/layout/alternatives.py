"""Read cells such as "left", "B", "1,3" and "AC" as the numbers of alternatives."""

import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from string import ascii_lowercase
from typing import Self

from vrbehavior.data.choices import MAX_ALTERNATIVES
from vrbehavior.data.spelling import folded
from vrbehavior.errors import first_few, quoted

NO_ANSWER = re.compile(r"time.?out|timed|too.?(slow|late)|no.?(resp|ans)|missed|skip|abort")

_LEFT, _RIGHT = ("left", "l", "links", "gauche"), ("right", "r", "rechts", "droite")
_MIDDLE = ("middle", "centre", "center", "m", "mitte")
_PLACES = (
    (_LEFT, _RIGHT),
    (_LEFT, _MIDDLE, _RIGHT),
    (("top", "up", "upper"), ("bottom", "down", "lower")),
)
_FILLER = re.compile(r"arrow|side|option|alternative|figure|button|numpad|digit|\b(and|und|num_)")
_NOTHING = re.compile(r"[-\N{EN DASH}?\[\] ]*")
_KEYBOARD = "qazwsxedcrfvtgbyhnujmik,ol.p;/"  # from left to right
_MOST = 0.8  # of the cells must be of one kind. The others are typing errors
_USUAL_MOST = 4  # alternatives. Past these, a gap shows that 37 and "dk" are keys, and no positions


def spelt(cell: str) -> str:
    """Return a cell in lower case with 2.0 as 2, or empty if it says that nothing was chosen."""
    cell = re.sub(r"^(-?\d+)[.,]0+$", r"\1", folded(cell.strip()))
    return "" if _NOTHING.fullmatch(cell) or NO_ANSWER.search(cell) else cell


def _words(cell: str) -> list[str]:
    words = re.findall(r"^-\d+$|[^\W_]+", _FILLER.sub(" ", cell))
    return [word.lstrip("0") or "0" for word in words] or [cell]


@dataclass(frozen=True)
class Numbering:
    """The number, from 1, that each word stands for. 0 stands for no alternative."""

    numbers: Mapping[str, int]
    runs_together: bool = False  # as "13" does, for 1 and 3
    n: int | None = None  # how many alternatives there are, if the words themselves say
    is_ordered: bool = True  # False for keys and names, which do not say where each one stood

    def of(self, cell: str) -> tuple[int, ...] | None:
        """Return the alternatives that a ``spelt`` cell names, or None if it cannot be read."""
        words = [cell] if cell in self.numbers else _words(cell)
        if self.runs_together and not self.numbers.keys() >= set(words):
            words = list("".join(words))
        if not self.numbers.keys() >= set(words):
            return None
        numbers = sorted(filter(None, map(self.numbers.__getitem__, words)))
        return tuple(numbers) if len(set(numbers)) == len(numbers) else None

    def share_read(self, cells: Mapping[str, int]) -> float:
        """Return the share of some counted cells that name an alternative."""
        return sum(n for cell, n in cells.items() if self.of(cell)) / max(sum(cells.values()), 1)

    def named(self, names: Sequence[str]) -> Self:
        """Add the layout file's names of the alternatives, which come before any other meaning."""
        stated = {spelt(name): number for number, name in enumerate(names, 1)}
        numbers = {**self.numbers, **stated} if self.is_ordered else stated
        together = all(len(name) == 1 for name in stated)
        return replace(self, numbers=numbers, runs_together=together, n=len(names), is_ordered=True)

    def in_words(self, cells: Collection[str]) -> str:
        """Say for the receipt how some cells were read, unless all are those numbers."""
        read = {cell: self.of(cell) for cell in cells}
        said = [
            f"{quoted(cell)} is {' and '.join(map(str, numbers)) or 'no answer'}"
            for cell, numbers in sorted(read.items(), key=lambda pair: (pair[1] or (), pair[0]))
            if numbers is not None and (not numbers or _words(cell) != list(map(str, numbers)))
        ]
        return f"where {first_few(said)}" if said else ""


def _positions(cells: Counter[str], n: int) -> Numbering:
    """Return the numbering by digits or letters. ``n`` counts the alternatives, or is 0."""
    words = Counter(word for cell in cells.elements() for word in _words(cell))
    if max(n, 10) == n or words.keys() >= set(map(str, range(1, 11))):
        first = 0 if "0" in words else 1
        numbers = {str(k + first): k + 1 for k in range(MAX_ALTERNATIVES)}
        return Numbering(numbers | {c: k for k, c in enumerate(ascii_lowercase, 1)})
    signs = Counter("".join(words.elements()))
    usual = {sign for sign, count in signs.items() if 50 * count > signs.total()}
    most = n or max(
        len(usual), _USUAL_MOST if len(usual) > 2 or len(max(words, key=len)) > 1 else 2
    )
    are_lone_digits = sum(words[str(k)] for k in range(10)) > _MOST * words.total()
    first = 0 if "0" in usual else 1
    digits = {str(k + first): k + 1 for k in range(8 if are_lone_digits else most)}
    letters = {letter: k for k, letter in enumerate(ascii_lowercase[:most], 1)}
    return Numbering(digits | letters, runs_together=True)


def numbering_of(
    keys: Counter[str], answers: Counter[str], stated: int | Sequence[str] = 0
) -> Numbering:
    """Choose how to read ``spelt`` cells, by the right answers or, with none, by the given ones.

    ``stated`` is the number of alternatives, or their names in order, if either is known.
    """
    if not isinstance(stated, int):
        return numbering_of(keys, answers, len(stated)).named(stated)
    if not (cells := keys or answers):
        return Numbering({})
    places = [
        Numbering({w: k for k, words in enumerate(own, 1) for w in words}, n=len(own))
        for own in _PLACES
        if stated in (0, len(own))
    ]
    ordered = [*places, _positions(cells, stated)]
    best = max(ordered, key=lambda one: one.share_read(cells))
    # A single letter may be any key. But "left" or "1 3" among other words is a mixture.
    is_mixed = any(one.of(cell) for one in ordered for cell in cells if len(cell) > 1)
    if best.share_read(cells) <= _MOST and not is_mixed:
        are_keys = set(cells) <= set(_KEYBOARD)
        names = sorted(cells, key=_KEYBOARD.index) if are_keys else sorted(cells)
        return Numbering({name: k for k, name in enumerate(names, 1)}, is_ordered=False)
    # An answer of 0 means none, unless the answers may be counted from 0 and the right ones from 1.
    last, last_chosen = (
        max((k for cell in own for k in best.of(cell) or ()), default=0) for own in (keys, answers)
    )
    return replace(best, numbers={"0": 0, **best.numbers}) if last_chosen >= last else best
