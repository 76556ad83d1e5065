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
_EXCEL_DAYS = (20_000, 60_000)  # 1954 to 2064, as a spreadsheet counts them
_PART_OF_DATE = re.compile(r"(?<!\d)(0\d[-_ .]\d|(19|20)\d\d(?!\d))|\d[-_ ]0\d")
_TRIAL_NUMBER = re.compile(r"(?<!\d)\d{1,4}$")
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
        if _repeats_their_names(pairs):
            return "repeats the participants' identifiers"
        if _DATED_NAME.search(HUMP.sub("_", self.column).lower()):
            return _DATES
        if kind != "string" and (is_named or self.column != "block"):
            are_days = values.dropna().between(*_EXCEL_DAYS).all()
            return _DATES if are_days or values.abs().max() >= _LARGEST_NUMBER else ""
        if self.column == "shape":
            pairs = pairs[~pairs["text"].str.fullmatch(CHAIN)]
        return self._doubt_of_text(pairs["text"].unique()) or self._doubt_of_spread(pairs)

    def _doubt_of_text(self, texts: Collection[str]) -> str:
        limits = (4, 2) if self.column in self.named else (3, 1)  # the looser admit 18-24
        for text in texts:
            lead = _TRIAL_NUMBER.sub("", text) if self.column == "trial" else text
            if _PART_OF_DATE.search(lead) or is_like_a_date(lead, *limits):
                return _DATES
            if self.identifiers.occur_in(text):
                return "holds the name of a participant or of a file"
            if not is_label(text):
                return "may hold free text, file names or paths"
        return ""

    def _doubt_of_spread(self, pairs: pd.DataFrame) -> str:
        """The levels of a factor are used by several people, and a personal word by one."""
        is_named, n_people = self.column in self.named, pairs["who"].nunique()
        if self.column in ("session", "trial") and pairs["text"].str.isdecimal().all():
            is_counter = n_people >= 3 and pairs["text"].value_counts().max() < n_people / 2
            what = "counts on from one participant to the next, and so tells who came when"
            return what if is_counter and not is_named else ""
        if n_people >= (_FEWEST_PEOPLE if is_named else 3) and pairs["text"].is_unique:
            return "has other values for each participant, and so tells them apart"
        if is_named:
            return ""
        words = {text: LETTERS.findall(folded(text)) for text in pairs["text"].unique()}
        # A lone letter, as in T1, is no word. Two may be initials.
        words = {text: found if len("".join(found)) > 1 else [] for text, found in words.items()}
        uses = pairs.assign(text=pairs["text"].astype(object).map(words)).explode("text").dropna()
        n_users = uses[~uses["text"].isin(COMMON_WORDS)].drop_duplicates()["text"].value_counts()
        if (n_users == 1).any():
            return "has words that only one participant has"
        # Cohorts go by their schools and teachers, and a lone level by the lab or the study.
        is_proper_name = len(n_users) and (self.column == "cohort" or len(words) == 1)
        return "may name a place or a person" if is_proper_name else ""


def _repeats_their_names(pairs: pd.DataFrame) -> bool:
    """Whether each value is the participant's name, or the number in it."""
    who, text = pairs["who"], pairs["text"]
    is_their_number = who.str.replace(r"\D", "", regex=True).str.lstrip("0") == text.str.lstrip("0")
    # A lone participant 1 may well have a session 1.
    may_be_chance = who.nunique() == 1 and text.str.lstrip("0").str.len().max() <= 1
    return bool(((who == text) | is_their_number).all() and not may_be_chance)
