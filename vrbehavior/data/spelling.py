"""Tell when two spellings are one label."""

import unicodedata
from typing import Any

import pandas as pd

from vrbehavior.data import schema


def composed(text: str) -> str:
    """Join accents to their letters, which macOS keeps apart in names that look the same."""
    return unicodedata.normalize("NFC", text)


def folded(text: str) -> str:
    """Return a label without letter case or letter width."""
    return unicodedata.normalize("NFKC", text).casefold()


def unify_case(values: "pd.Series[Any]") -> "pd.Series[Any]":
    """Give values that differ only in letter case their commonest spelling."""
    counts = values.value_counts(sort=False).sort_values(ascending=False, kind="stable")
    common = {folded(text): text for text in counts.index[::-1]}
    return values.map({text: common[folded(text)] for text in counts.index}).astype(schema.TEXT)
