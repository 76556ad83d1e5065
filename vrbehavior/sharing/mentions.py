"""Find the participants' own names in other text, and refuse to publish text that holds one."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from pathlib import PureWindowsPath

from vrbehavior.data import schema
from vrbehavior.data.record import Contents
from vrbehavior.data.withdrawal import everyone
from vrbehavior.errors import quoted, refuse
from vrbehavior.io.layout.columns import words_in
from vrbehavior.io.sheets.sheet import plain

_PIECES = re.compile(r"[^\W\d_]+|\d+")
_WORD_EDGE = r"(?:(?<![^\W\d_])|(?![^\W\d_])|(?-i:(?<=[a-z])(?=[A-Z])))"  # also as in withEric
_DATE_OR_PATH = re.compile(r"\d{6}|\d+\D\d+\D\d+|[/\\@]")


def pattern_of(names: Iterable[str], *, within_words: bool = False) -> re.Pattern[str]:
    """Return a pattern that finds names in any letter case, and with any punctuation in them.

    A name of one word, such as Eric, is found in "numeric" only ``within_words``. A name of three
    letters or fewer never is, since it occurs in other words by chance.
    """
    choices = []
    for pieces in sorted(filter(None, map(_PIECES.findall, names)), key=len, reverse=True):
        is_long = len("".join(pieces)) > 3
        letter_edge = "" if is_long and (within_words or len(pieces) > 1) else _WORD_EDGE
        before = r"(?<!\d)" if pieces[0].isdecimal() else letter_edge
        after = r"(?!\d)" if pieces[-1].isdecimal() else letter_edge
        choices.append(before + r"[\W_]*".join(pieces) + after)
    return re.compile("|".join(choices) or "(?!)", re.IGNORECASE)


def distinctive(names: Iterable[str]) -> list[str]:
    """Leave out names such as B, S1 and 12, which a block or a session may have by chance."""
    return [name for name in names if len(plain(name)) >= (5 if name.isdecimal() else 3)]


def _unaccented(text: str) -> str:
    return re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text))


def check_own_text(contents: Contents, title: str, columns: list[str], safe: list[str]) -> None:
    """Refuse a title, a column's name or a safe column that would give a participant away."""
    people = everyone(contents)
    # The Anna of Anna_K says who it is. The "subject" of twenty subjects does not.
    counts = Counter(word for name in people for word in _PIECES.findall(" ".join(words_in(name))))
    words = [word for word, count in counts.items() if count <= 2 and len(word) > 2]
    files = [PureWindowsPath(file).stem for file in contents.sources]
    names = [*people, *words, *(file for file in files if len(_PIECES.findall(file)) > 1)]
    names = [_unaccented(name) for name in names if len(name) > 1 and not name.isdecimal()]
    pattern = pattern_of(names, within_words=True)
    if found := pattern.search(_unaccented(title)):
        what = (
            f"the title holds {quoted(found[0])}, from the name of a participant or of a log, "
            "which could identify someone"
        )
        raise refuse(what, "Give the anonymised data set another title")
    for name in set(columns) - set(schema.names("trials", ("always", "analysed"))):
        if pattern.search(_unaccented(name)) or _DATE_OR_PATH.search(name):
            what = f"the name of the column {quoted(name)} may hold a person's name or a date"
            raise refuse(what, "Rename the column, or leave it out of the anonymised data set")
    pattern = pattern_of(distinctive(people))
    for name in safe:
        for text in filter(pattern.search, schema.as_text(contents.trials[name]).dropna().unique()):
            what = (
                f"the column {quoted(name)} cannot be published as it is, since {quoted(text)} "
                "names a participant"
            )
            raise refuse(
                what,
                "Take the name out of the data, or take this column out of --safe (in Python, "
                "safe=)",
            )
