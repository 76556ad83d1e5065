"""Tell when two spellings are one label."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from typing import Any

import pandas as pd

from vrbehavior.data import schema
from vrbehavior.data.choices import picture_columns

_SHORTEST_WORD = 3  # shorter labels can differ by case alone, as the letters "b" and "B" do
_NO_FACTORS = ("participant", "trial", "shape", "movable_shape")


def composed(text: str) -> str:
    """Join accents to their letters, which macOS keeps apart in names that look the same."""
    return unicodedata.normalize("NFC", text)


def folded(text: str) -> str:
    """Return a label without letter case, letter width or a full stop after its last word."""
    text = unicodedata.normalize("NFKC", text).casefold()
    return text[:-1] if text.endswith(".") and text[-2:-1].isalpha() else text


def bare_name(text: str) -> str:
    """Return a name without case, spacing or leading zeros: "P-01" as "p1", but not "1-1"."""
    text = re.sub(r"(?<=\d)[\s._-]+(?=\d)", "/", folded(text.strip()))
    return re.sub(r"(?<!\d)0+(?=\d)", "", re.sub(r"(?<=\w)[\s._-]+(?=[^\W_])", "", text))


def unify_case(values: "pd.Series[Any]", key: Callable[[str], str] = folded) -> "pd.Series[Any]":
    """Give values that differ only in letter case, or share a ``key``, their commonest spelling."""
    counts = values.value_counts(sort=False).sort_values(ascending=False, kind="stable")
    common = {key(text): text for text in counts.index[::-1]}
    return values.map({text: common[key(text)] for text in counts.index}).astype(schema.TEXT)


def unify_levels(trials: pd.DataFrame, skip: Iterable[str] = ()) -> dict[str, dict[str, str]]:
    """Spell the levels of each factor one way, in place. Return each column's changes."""
    changes = {}
    for name in trials.columns.difference([*_NO_FACTORS, *picture_columns(trials), *skip]):
        if schema.type_of(trials[name]) != "string":
            continue
        text, key = schema.as_text(trials[name]), bare_name if name == "setup" else folded
        levels = text.dropna().unique().tolist()
        if len(set(map(key, levels))) == len(levels):
            continue
        unified = unify_case(text, key)
        spellings = text.groupby([trials["participant"], unified]).transform("nunique")
        meant = unified[(spellings > 1) & (text.str.len() < _SHORTEST_WORD)]
        changed = text.notna() & (text != unified) & ~unified.isin(meant)
        if changed.any():
            trials[name] = text.mask(changed, unified)
            changes[name] = dict(zip(text[changed], unified[changed], strict=True))
    return changes
