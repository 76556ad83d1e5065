"""Say why a column's values cannot stay in an anonymised data set."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import pandas as pd

from vrbehavior.data import schema
from vrbehavior.sharing.telling_text import (
    COMMON_WORDS,
    HUMP,
    LETTERS,
    Identifiers,
    folded,
    is_label,
    is_like_a_date,
)

CHAIN = "[rludfbRLUDFB]{6,10}"
_LARGEST_NUMBER = 1e5  # past this lie 240305, Unix times, and student and telephone numbers
_DATED_NAME = re.compile(
    r"(?<![a-z])(date|datum|dob|birth(day|date)?|timestamp|year|month)(?![a-z])"
)
_FEWEST_PEOPLE = 4  # among fewer, each may well have their own level of a factor
_DATES = "may hold dates or long identifiers"


@dataclass(frozen=True)
class Screen:
    """The checks of one ``column``. They are looser if the user has ``named`` it as wanted."""

    column: str
    named: Collection[str]
    identifiers: Identifiers

    def doubt(self, people: "pd.Series[Any]", values: "pd.Series[Any]") -> str:
        """Return the end of a sentence about the column, or nothing if its values can stay."""
        kind, is_named = schema.type_of(values), self.column in self.named
        is_ours = self.column in schema.names("trials", ("always", "analysed"))
        if kind == "boolean" or (is_ours and kind != "string") or values.isna().all():
            return ""
        pairs = pd.DataFrame({"who": people, "text": schema.as_text(values)})
        pairs = pairs.dropna(subset="text").drop_duplicates().fillna("")
        own_number = pairs["who"].str.replace(r"\D", "", regex=True).str.lstrip("0")
        if pairs["who"].nunique() > 1 and (own_number == pairs["text"].str.lstrip("0")).all():
            return "holds the participants' numbers"
        if _DATED_NAME.search(HUMP.sub("_", self.column).lower()):
            return _DATES
        if kind != "string" and (is_named or self.column != "block"):
            return _DATES if values.abs().max() >= _LARGEST_NUMBER else ""
        if self.column == "shape":
            pairs = pairs[~pairs["text"].str.fullmatch(CHAIN)]
        return self._doubt_of_text(pairs["text"].unique()) or self._doubt_of_spread(pairs)

    def _doubt_of_text(self, texts: Collection[str]) -> str:
        is_loose = self.column in self.named or self.column == "trial"  # such as 18-24, or 2-1300
        for text in texts:
            is_day = self.column != "trial" and re.search(r"(?<!\d)0\d[-_ .]\d|\d[-_ ]0\d", text)
            if is_day or is_like_a_date(text, *((4, 2) if is_loose else (3, 1))):
                return _DATES
            if self.identifiers.occur_in(text):
                return "holds the name of a participant or of a file"
            if not is_label(text):
                return "may hold free text, file names or paths"
        return ""

    def _doubt_of_spread(self, pairs: pd.DataFrame) -> str:
        """The levels of a factor are used by several people, and a personal word by one."""
        is_named = self.column in self.named
        n_people = pairs["who"].nunique()
        if self.column in ("session", "trial") and pairs["text"].str.isdecimal().all():
            is_counter = n_people >= 3 and pairs["text"].value_counts().max() < n_people / 2
            what = "counts on from one participant to the next, and so tells who came when"
            return what if is_counter and not is_named else ""
        if n_people >= (_FEWEST_PEOPLE if is_named else 3) and pairs["text"].is_unique:
            return "has other values for each participant, and so tells them apart"
        words = {text: LETTERS.findall(folded(text)) for text in pairs["text"].unique()}
        # A lone letter, as in T1, is no word. Two may be initials.
        words = {text: found if len("".join(found)) > 1 else [] for text, found in words.items()}
        uses = pairs.assign(text=pairs["text"].astype(object).map(words)).explode("text")
        n_users = uses.dropna().drop_duplicates()["text"].value_counts()
        if not is_named and set(n_users.index[n_users == 1]) - COMMON_WORDS:
            return "has words that only one participant has"
        return ""
