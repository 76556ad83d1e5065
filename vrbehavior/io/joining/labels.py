"""Make the trials' labels consistent across files: one spelling a level, one number a trial."""

import unicodedata
from typing import Any

import pandas as pd

from vrbehavior.data import schema
from vrbehavior.errors import first_few, quoted
from vrbehavior.io.layout.findings import BLOCK, BOOKKEEPING, Findings, Part

_SHORTEST_WORD = 3  # shorter labels can differ by case alone, as the letters "b" and "B" do


def composed(text: str) -> str:
    """Join accents to their letters, which macOS keeps apart in names that look the same."""
    return unicodedata.normalize("NFC", text)


def _folded(text: str) -> str:
    """Return a label without letter case or letter width."""
    return unicodedata.normalize("NFKC", text).casefold()


def unify_case(values: "pd.Series[Any]") -> "pd.Series[Any]":
    """Give values that differ only in letter case their commonest spelling."""
    counts = values.value_counts(sort=False).sort_values(ascending=False, kind="stable")
    common = {_folded(text): text for text in counts.index[::-1]}
    return values.map({text: common[_folded(text)] for text in counts.index}).astype(schema.TEXT)


def unify_levels(trials: pd.DataFrame, findings: Findings) -> None:
    """Spell the levels of each factor one way, in place, and say which were changed."""
    trials["participant"] = trials["participant"].map(composed, "ignore").astype(schema.TEXT)
    no_factors = ["participant", "trial", "shape", "movable_shape", *BOOKKEEPING]
    for name in trials.columns.difference(no_factors):
        if schema.type_of(trials[name]) != "string":
            continue
        text = schema.as_text(trials[name])
        levels = text.dropna().unique().tolist()
        if len(set(map(_folded, levels))) == len(levels):
            continue
        unified = unify_case(text)
        spellings = text.groupby([trials["participant"], unified]).transform("nunique")
        meant = unified[(spellings > 1) & (text.str.len() < _SHORTEST_WORD)]
        changed = text.notna() & (text != unified) & ~unified.isin(meant)
        if changed.any():
            trials[name] = text.mask(changed, unified)
            pairs = dict(zip(text[changed], unified[changed], strict=True))
            what = first_few([f"{quoted(old)} as {quoted(new)}" for old, new in pairs.items()])
            remedy = "If they are different levels, tell them apart by more than letter case"
            findings.warn(f"read {what}", remedy, column=name)


def number_trials_by_block(parts: list[Part]) -> None:
    """Where trial numbers restart in each block, call trial 3 of block 2 "2-3"."""
    blocked = [part for part in parts if BLOCK in part.trials]
    if not blocked:
        return
    # A frame log and its table of trials hold the same keys, and those are no repeats.
    keys = pd.concat(
        part.trials[[*schema.KEY, BLOCK]].assign(traced=part.has_traces) for part in blocked
    )
    restarts = keys.drop_duplicates().duplicated([*schema.KEY, "traced"]).any()
    for part in blocked:
        block, trial = part.trials.pop(BLOCK), part.trials["trial"]
        if restarts:
            part.trials["trial"] = (block + "-" + trial).fillna(trial)
