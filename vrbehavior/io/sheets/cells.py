"""Parse columns of text into numbers, lists and orientations. Nothing here runs a user's text."""

from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from vrbehavior._utils.arrays import Flags, Floats, Integers
from vrbehavior.data import schema
from vrbehavior.io.sheets.sheet import Text, flags, matches

# After those of R, Excel and Python come JavaScript's, and those of SPSS, SAS and Stata.
MISSING_WORDS = pa.array(
    ["", "na", "n/a", "#n/a", "nan", "none", "<na>", "null", "undefined", "#null!", "."]
)
EXCEL_CELL_CHARACTERS = 32_767
LARGEST_NUMBER = 1e15  # no time or angle is larger, and arithmetic on those that are can overflow

_NUMBER = r"[+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?"
_NOT_IDENTIFIER = r"^-?(0|[1-9]\d{0,14})([.,]\d+([eE][+-]?\d+)?)?$|^-?\d[eE]-\d+$"


class Numbers(NamedTuple):
    """Missing cells are NaN. So are ``wrong`` ones, which hold something that is no number."""

    values: Floats
    wrong: Flags


def trimmed(text: Text) -> Text:
    """Remove the spaces around each cell."""
    return pc.utf8_trim_whitespace(text)


def lowered(text: Text) -> Text:
    """Return each cell in lower case, without the spaces around it."""
    return pc.utf8_lower(trimmed(text))


def among(text: Text, words: Iterable[str]) -> Flags:
    """Flag the cells that are one of some words."""
    return flags(pc.is_in(text, pa.array(list(words), pa.string())))


def is_missing(text: Text) -> Flags:
    """Flag the cells that are empty, or say NA, None, null or the like."""
    missing = np.zeros(len(text), bool)
    short = np.asarray(pc.binary_length(text)) < 16  # spares the work on long lists
    words = pc.ascii_lower(trimmed(text if short.all() else text.filter(pa.array(short))))
    missing[short] = flags(pc.is_in(words, MISSING_WORDS))
    return missing


def _cast(text: Text) -> Floats | None:
    try:
        pc.cast(text[:100], pa.float64())  # a failing cast is slow, so a few cells go first
        return np.asarray(pc.cast(text, pa.float64()))
    except pa.ArrowInvalid:
        return None


def numbers(text: Text, decimal_marks: str = "") -> Numbers:
    """Parse numbers with a decimal point, or with one of ``decimal_marks`` throughout."""
    values = _cast(text)
    if values is not None:
        return Numbers(values, np.zeros(len(values), bool))
    missing = is_missing(text)
    text = pc.if_else(missing, None, trimmed(text))
    if not pc.any(pc.match_substring(text, ".")).as_py():
        for mark in decimal_marks:
            text = pc.replace_substring(text, mark, ".")
    values = _cast(text)
    if values is not None:
        return Numbers(values, np.zeros(len(values), bool))
    text = pc.replace_substring(text, "\N{MINUS SIGN}", "-")
    valid = matches(text, f"^{_NUMBER}$")
    values = np.asarray(pc.cast(pc.if_else(valid, text, None), pa.float64()))
    return Numbers(values, ~valid & ~missing)


def finite_numbers(text: Text, decimal_marks: str) -> Numbers:
    """Like ``numbers``, but a number past ``LARGEST_NUMBER`` is wrong too."""
    values, wrong = numbers(text, decimal_marks)
    too_large = np.abs(values) > LARGEST_NUMBER
    if too_large.any():
        return Numbers(np.where(too_large, np.nan, values), wrong | too_large)
    return Numbers(values, wrong)


def maybe_thousands(text: Text) -> Flags:
    """Flag cells like 1,234 or 1.234 among cells like 987, whose mark may stand for thousands."""
    grouped, bare = r"[1-9]\d{0,2}[.,]\d{3}", r"[1-9]\d\d"
    either = rf"^\s*-?({grouped}|\d{{1,3}})\s*$"
    for part in (text[:100], text) if len(text) > 100 else (text,):
        distinct = part.unique()
        if not (matches(distinct, either) | is_missing(distinct)).all():
            return np.zeros(len(text), bool)
    if not (matches(distinct, grouped).any() and matches(distinct, rf"^\s*{bare}\s*$").any()):
        return np.zeros(len(text), bool)
    return matches(text, grouped)


class Lists(NamedTuple):
    """Cells like [1.5, 2], laid end to end. A missing or ``broken`` cell has no values."""

    values: Floats
    lengths: Integers
    missing: Flags
    broken: Flags


def _is_bracketed(cells: Text) -> Flags:
    return flags(pc.starts_with(cells, "[")) & flags(pc.ends_with(cells, "]"))


def _lists_in(chunk: Text) -> tuple[Floats, Integers, Flags]:
    if not (bracketed := _is_bracketed(chunk)).all():
        bracketed = _is_bracketed(pc.ascii_trim_whitespace(chunk))
    inside = pc.ascii_trim(chunk, "[] \t\r\n")
    filled = bracketed & (np.asarray(pc.binary_length(inside)) > 0)
    # Marking the other cells as missing spares the copy that a filter makes.
    buffers = [pa.array(filled).buffers()[1], *inside.buffers()[1:]]
    inside = pa.Array.from_buffers(inside.type, len(inside), buffers)
    items = pc.split_pattern(inside, ", ")  # as Python writes lists, which spares trimming
    if (values := _cast(items.flatten())) is None:
        items = pc.split_pattern(inside, ",")
        values = numbers(pc.ascii_trim_whitespace(items.flatten())).values
    return values, np.diff(items.offsets).astype(np.int64), ~bracketed


def number_lists(text: Text) -> Lists:
    """Parse lists of numbers. An item that is no number becomes NaN."""
    missing = is_missing(text)
    with ThreadPoolExecutor(pa.cpu_count()) as pool:  # each chunk is one block of the file
        chunks = pool.map(_lists_in, text.chunks or [pa.array([], pa.string())])
        values, lengths, unbracketed = map(np.concatenate, zip(*chunks, strict=True))
    return Lists(values, lengths, missing, unbracketed & ~missing)


def orientations(text: Text) -> tuple[Floats, Floats, Flags]:
    """Parse cells like {'1': 217.1, '2': 97.1} into both angles, and say which cells are wrong."""
    codes, distinct = pd.factorize(pd.array(text, schema.TEXT))
    entry = r"""\s*['"]?(?P<key{0}>[12])['"]?\s*:\s*(?P<value{0}>[^,{{}}]+)"""
    found = pc.extract_regex(
        pa.array(distinct), rf"^\s*\{{{entry.format('A')},{entry.format('B')},?\s*\}}\s*$"
    )
    keys = [pc.struct_field(found, f"key{part}") for part in "AB"]
    first, second = (
        numbers(pc.struct_field(found, f"value{part}").fill_null("")).values for part in "AB"
    )
    valid = flags(pc.not_equal(*keys)) & (np.abs([first, second]) <= LARGEST_NUMBER).all(axis=0)
    in_order = flags(pc.equal(keys[0], "1"))
    pair = np.where(valid, np.where(in_order, [first, second], [second, first]), np.nan)
    return pair[0][codes], pair[1][codes], ~valid[codes] & ~is_missing(text)


def without_list_brackets(text: Text) -> Text:
    """Turn lists of one value, as PsychoPy writes them, into that value, and [] into nothing."""
    value = r"""(?:np\.\w+\()?['"]?([^,'"()]*)['"]?\)?"""
    return pc.replace_substring_regex(text, rf"^\s*\[\s*{value}\s*\]\s*$", r"\1")


def as_series(text: Text, missing: Flags) -> "pd.Series[Any]":
    """Convert text to a Series, with NaN in the ``missing`` cells."""
    return pd.Series(pc.if_else(missing, None, text) if missing.any() else text, dtype=schema.TEXT)


def infer_type(text: Text) -> "pd.Series[Any]":
    """Convert a lab's own column to numbers or booleans if all cells are plainly so, else text.

    Spellings that a number would lose, such as 002 and 1e3, keep the whole column text.
    """
    text, missing = trimmed(text), is_missing(text)
    present = text.filter(pa.array(~missing)).unique()
    if len(present) and among(pc.ascii_lower(present), ["true", "false"]).all():
        is_true = flags(pc.equal(pc.ascii_lower(text), "true"))
        return pd.Series(is_true, dtype="boolean").mask(missing)
    if len(present) and matches(present, _NOT_IDENTIFIER).all() and not maybe_thousands(text).any():
        parsed = numbers(text, ",")
        if not parsed.wrong.any():
            whole = not matches(present, "[.,eE]").any()
            return pd.Series(parsed.values).astype("Int64" if whole else "float64")
    return as_series(text, flags(pc.equal(text, "")))
