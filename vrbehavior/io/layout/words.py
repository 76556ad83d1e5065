"""Read a column's words as true or false. A word that no list holds is refused, never guessed."""

import re
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from vrbehavior._utils.arrays import Flags, Integers
from vrbehavior.data import schema
from vrbehavior.data.spelling import folded
from vrbehavior.errors import first_few, quoted
from vrbehavior.io.layout.alternatives import NO_ANSWER
from vrbehavior.io.layout.columns import layout_lines, toml_list, words_in
from vrbehavior.io.layout.fields import YES_AND_NO, Fields
from vrbehavior.io.sheets import cells


class _Vocabulary(NamedTuple):
    true: str  # what true stands for
    false: str
    words: dict[str, bool]  # that say their own meaning, whatever the column is called
    opposite: str  # in the name of a column whose "yes" may mean false


_SAME = dict.fromkeys(("match", "same"), True)
_SAME |= dict.fromkeys(("mismatch", "mirror", "mirrored", "different", "diff"), False)
_RIGHT = {"correct": True, "incorrect": False, "wrong": False, "error": False}
# In English, German, Dutch, French, Spanish, Portuguese and Italian.
_MIRRORED = (
    r"mirr|flip|reflect|revers|inver|foil|diff\b|differ|diferen|mis ?match|unequal|enantio"
    r"|(no|non|not) ?(match|same|equal|ident)|spiegel|ungleich|verschi|miroir|espe[jl]|specch"
)
_MISTAKEN = (
    r"error|\berrs?\b|wrong|incorr|mistake|fail|\bmiss(es)?\b|inaccura|not ?corr"
    r"|fehler|falsch|\bfout|erreur|faute|\berr(o|at)"
)
VOCABULARIES = {
    "is_match": _Vocabulary("a match trial", "a mirror trial", _SAME, _MIRRORED),
    "response_match": _Vocabulary("the answer 'same'", "the answer 'mirror'", _SAME, _MIRRORED),
    "correct": _Vocabulary("a correct answer", "an incorrect answer", _RIGHT, _MISTAKEN),
    "has_trace": _Vocabulary("a recorded trial", "an unrecorded trial", {}, r"\b(no|not)\b"),
}
_OTHER_OF_PAIR = {a: b for pair in YES_AND_NO for a, b in (pair, pair[::-1])}
_WHOLE_NUMBER = re.compile(r"(-?\d+)(?:[.,]0+(?:e[+-]?0+)?)?")
_MAX_LISTED = 6


def canonical(word: str) -> str:
    """Spell a word in lower case, and 1.000 as 1."""
    word = folded(word.strip())
    return found[1] if (found := _WHOLE_NUMBER.fullmatch(word)) else word


class Words:
    """The distinct words of a field's column, and what is known of each."""

    def __init__(self, fields: Fields, name: str) -> None:
        self._fields, self._name, self._of = fields, name, VOCABULARIES[name]
        codes, distinct = pd.factorize(pd.array(fields.text(name), schema.TEXT))
        self._codes: Integers = codes
        self._words: list[str] = list(map(canonical, distinct))
        missing = cells.is_missing(pa.array(self._words, pa.string()))
        self._present: list[str] = list(dict.fromkeys(np.array(self._words, object)[~missing]))
        self._stated: dict[str, bool] = {
            canonical(word): meaning
            for section, meaning in (("true_values", True), ("false_values", False))
            for word in fields.layout.section(section).get(name, ())
        }
        column = " ".join(words_in(fields.columns[name].rpartition(".")[2]))
        self._is_opposite: bool = bool(re.search(self._of.opposite, column))
        self.meanings: dict[str, bool] = self._meanings()

    def _meanings(self) -> dict[str, bool]:
        meanings = {word: word == yes for yes, no in YES_AND_NO for word in (yes, no)}
        meanings = ({} if self._is_opposite else meanings) | self._of.words
        others = {_OTHER_OF_PAIR[w]: not m for w, m in self._stated.items() if w in _OTHER_OF_PAIR}
        meanings |= others | self._stated
        # A trial is of one kind or the other, so it is enough to name one. An answer may be none.
        unlisted = [word for word in self._present if word not in meanings]
        known = {meanings[word] for word in self._present if word in meanings}
        is_named = self._name == "is_match" and not self._stated.keys().isdisjoint(self._present)
        if is_named and len(unlisted) == len(known) == 1 and not NO_ANSWER.search(unlisted[0]):
            meanings[unlisted[0]] = not known.pop()
        return meanings

    def _cells(self, words: Any) -> Flags:
        return np.array([word in words for word in self._words], np.bool_)[self._codes]

    def _meaning(self, meaning: bool) -> list[str]:
        return [word for word in self._present if self.meanings.get(word) is meaning]

    @property
    def is_known(self) -> Flags:
        """Whether each cell means true or false."""
        return self._cells(self.meanings)

    def _choices(self, words: list[str]) -> str:
        """Write the lines that would settle some words."""
        name, shown = self._name, [word[:100] for word in words[:_MAX_LISTED]]
        line = f"{name} = {toml_list(shown[:1])}"
        shown = [word for word in shown if word != _OTHER_OF_PAIR.get(shown[0])]  # it follows
        choices = f"{line} under [true_values] if it means {self._of.true}, or under "
        choices += f"[false_values] if it means {self._of.false}"
        if name in ("response_match", "correct"):
            choices += ", or under [time_outs] if it means no answer"
        more = f". Do the same for {', '.join(map(quoted, shown[1:]))}" if shown[1:] else ""
        return f"In a layout file (a text file that you give with --layout), write {choices}{more}"

    def _refuse_unknown_column(self, unlisted: list[str]) -> None:
        """Refuse a column of shares, or one in which no word is known."""
        fields, name = self._fields, self._name
        values = cells.numbers(pa.array(unlisted), fields.decimal_marks).values
        if (values[np.isfinite(values)] % 1 != 0).any() and self._cells(unlisted).mean() >= 0.5:
            what = "the column holds shares or percentages, and not the answer of each trial"
            line = f'{name} = "..." with its name, or ignore = {toml_list([fields.columns[name]])}'
            remedy = (
                "A table of means cannot be analysed, so give the logs with one row per trial. Or "
                f"another column may hold the answers. {layout_lines('columns', line)}"
            )
            raise fields.error(name, what, remedy)
        if len(unlisted) == len(self._present):
            what = f"it is not known which values mean {self._of.true} and which {self._of.false}"
            if self._is_opposite and not _OTHER_OF_PAIR.keys().isdisjoint(unlisted):
                what = f"the column's name suggests that yes means {self._of.false}, so {what}"
            raise fields.error(name, what, self._choices(unlisted))

    def _refuse_one_meaning(self) -> None:
        """Refuse codes such as 1 and 2, or the keys f and j, if both would mean the same."""
        usual = [w for w in self._present if w in _OTHER_OF_PAIR and w not in self._stated]
        stated = [word for word in self._present if word in self._stated]
        if usual and stated and len({self.meanings.get(word) for word in self._present}) == 1:
            meaning = self._of.true if self.meanings[usual[0]] else self._of.false
            what = f"both {quoted(usual[0])} and {quoted(stated[0])} would mean {meaning}"
            raise self._fields.error(self._name, what, self._choices(usual))

    def booleans(self) -> "pd.Series[Any]":
        """Return true, false or missing for each cell, and reject the trials of other words."""
        fields, name = self._fields, self._name
        if unlisted := [word for word in self._present if word not in self.meanings]:
            self._refuse_unknown_column(unlisted)
            fault = f"is not a known word for {self._of.true} or for {self._of.false}"
            remedy = f"Correct it if it is a typing error. {self._choices(unlisted)}"
            fields.reject_values(
                name, self._cells(unlisted), fault, remedy, kind="layout", cause="unlisted word"
            )
        self._refuse_one_meaning()
        self._record()
        is_true = self._cells(self._meaning(True))
        return pd.Series(pd.arrays.BooleanArray(is_true, ~self.is_known))

    def _record(self) -> None:
        """Say in the receipt what each word meant, unless all are the usual ones."""
        if self._is_opposite or self._stated:
            hows = [
                f"{first_few(sorted(map(quoted, words)), ' or ')} means {said}"
                for meaning, said in ((True, self._of.true), (False, self._of.false))
                if (words := self._meaning(meaning))
            ]
            self._fields.read_as(self._name, f"where {' and '.join(hows)}" if hows else "")
