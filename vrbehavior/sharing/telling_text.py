"""Recognise text that may tell who took part, or when. In doubt, it does."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable
from pathlib import PureWindowsPath

LETTERS = re.compile(r"[^\W\d_]+")
HUMP = re.compile("(?<=[a-z])(?=[A-Z])")  # as in withEric
# Words of designs, which say nothing of a person even where only one has them.
COMMON_WORDS = frozenset(
    "action no default pre post test retest baseline follow up followup practice main training "  # noqa: SIM905
    "control visit session day week block trial vertical horizontal picture plane any "
    "withdrawn vr desktop screen stick hand grab experimental".split()
)

_PIECES = re.compile(r"[^\W\d_]+|\d+")
_WORD_EDGE = rf"(?:(?<![^\W\d_])|(?![^\W\d_])|(?-i:{HUMP.pattern}))"
_LABEL = re.compile(r"-?[^\W_]+(?:(?:[ _+-]|(?<=\d)\.(?=\d))[^\W_]+){0,2}\+?")
_LONGEST_LABEL = 30
_SHORTEST_WITHIN_WORDS = 4  # shorter names turn up within other words by chance
# Months and days in English, German, French, Spanish and Dutch, without their accents.
_CALENDAR = re.compile(
    r"januar[yi]?|janvier|enero|februar[yi]?|fevrier|febrero|march|marz|maerz|mars|marzo|maart|"
    r"april|avril|abril|ma[yi]|mayo|mei|jun[ei]|juin|junio|jul[yi]|juillet|julio|august(us)?|aout|"
    r"agosto|(septi?em|o[ck]tu?o?|novi?em|d[ei][cz]i?em)b(er|re)|"
    r"(mon|tues|wednes|thurs|fri|satur|sun)day|(mon|diens|donners|frei|sams|sonn)tag|mittwoch"
)
_SHORT_MONTH = re.compile(r"jan|feb|mar|mrz|apr|jun|jul|aug|sept?|o[ck]t|nov|de[cz]")


def folded(text: str) -> str:
    """Return text without letter case or accents."""
    parts = unicodedata.normalize("NFKD", text.casefold())
    return "".join(part for part in parts if not unicodedata.combining(part))


def pattern_of_names(names: Iterable[str], *, within_words: bool) -> re.Pattern[str]:
    """Return a pattern that finds names in any letter case, and with any punctuation in them.

    A name of one word, such as Eric, is found in "numeric" only ``within_words``.
    """
    choices = []
    for pieces in sorted(filter(None, map(_PIECES.findall, names)), key=len, reverse=True):
        is_long = len("".join(pieces)) >= _SHORTEST_WITHIN_WORDS
        letter_edge = "" if is_long and (within_words or len(pieces) > 1) else _WORD_EDGE
        before = r"(?<!\d)" if pieces[0].isdecimal() else letter_edge
        after = r"(?!\d)" if pieces[-1].isdecimal() else letter_edge
        choices.append(before + r"[\W_]*".join(pieces) + after)
    return re.compile("|".join(choices) or "(?!)", re.IGNORECASE)


class Identifiers:
    """The participants' names, the words that are particular to those, and the files' names."""

    def __init__(self, participants: Iterable[str], files: Iterable[str]) -> None:
        names = [folded(HUMP.sub(" ", name)) for name in participants]
        # The Anna of Anna_K tells who it is. The "subject" of twenty subjects does not.
        counts = Counter(word for name in names for word in set(LETTERS.findall(name)))
        words = [word for word, count in counts.items() if count <= 2 and len(word) > 2]
        stems = [folded(PureWindowsPath(file).stem) for file in files]
        stems = [stem for stem in stems if len(_PIECES.findall(stem)) > 1]
        self._by_spelling: dict[str, set[str]] = defaultdict(set)
        for name in (*names, *words, *stems):
            pieces = _PIECES.findall(name)
            if LETTERS.search(name) and len(name) > 1 and not COMMON_WORDS.issuperset(pieces):
                self._by_spelling["".join(pieces)].add(name)
        self._lengths = set(map(len, self._by_spelling))

    def occur_in(self, text: str) -> bool:
        """Whether a text holds any of them, in a time that does not grow with their number."""
        bare = "".join(_PIECES.findall(folded(text)))
        spans = {bare[at : at + n] for n in self._lengths for at in range(len(bare) - n + 1)}
        names = [name for span in spans for name in self._by_spelling.get(span, ())]
        pattern = pattern_of_names(names, within_words=True)
        return any(pattern.search(folded(form)) for form in (text, HUMP.sub(" ", text)))


def is_like_a_date(text: str, most_digits: int, most_numbers: int) -> bool:
    """Whether a text names a month or a day, or has longer or more numbers than a label needs."""
    words, numbers = LETTERS.findall(folded(HUMP.sub(" ", text))), re.findall(r"\d+", text)
    return (
        any(map(_CALENDAR.fullmatch, words))
        or (bool(numbers) and any(map(_SHORT_MONTH.fullmatch, words)))
        or len(numbers) > most_numbers
        or any(len(number) > most_digits for number in numbers)
    )


def is_label(text: str) -> bool:
    """Whether a text is up to three plain words, and so no sentence, path, address or file name."""
    text = unicodedata.normalize("NFC", text)
    return len(text) <= _LONGEST_LABEL and bool(_LABEL.fullmatch(text))
