"""Spell each label one way across the files, and warn where the files seem to disagree."""

import unicodedata

import pandas as pd

from vrbehavior.data import schema
from vrbehavior.data.pooling import MAX_LEVELS
from vrbehavior.data.spelling import composed, folded, unify_case
from vrbehavior.errors import first_few, listed, quoted, roll_call
from vrbehavior.io.layout.findings import BOOKKEEPING, Findings
from vrbehavior.io.sheets.sheet import plain

_MEANINGS = {
    "is_match": "whether the two objects are the same",
    "correct": "whether the answer was right",
    "disparity_deg": "the angle between the two objects",
    "rt_s": "the response time",
}
_SHORTEST_WORD = 3  # shorter labels can differ by case alone, as the letters "b" and "B" do


def unify_levels(trials: pd.DataFrame, findings: Findings) -> None:
    """Spell the levels of each factor one way, in place, and say which were changed."""
    trials["participant"] = trials["participant"].map(composed, "ignore").astype(schema.TEXT)
    no_factors = ["participant", "trial", "shape", "movable_shape", *BOOKKEEPING]
    for name in trials.columns.difference(no_factors):
        if schema.type_of(trials[name]) != "string":
            continue
        text = schema.as_text(trials[name])
        levels = text.dropna().unique().tolist()
        if len(set(map(folded, levels))) == len(levels):
            continue
        unified = unify_case(text)
        spellings = text.groupby([trials["participant"], unified]).transform("nunique")
        meant = unified[(spellings > 1) & (text.str.len() < _SHORTEST_WORD)]
        changed = text.notna() & (text != unified) & ~unified.isin(meant)
        if changed.any():
            trials[name] = text.mask(changed, unified)
            pairs = dict(zip(text[changed], unified[changed], strict=True))
            changes = first_few([f"{quoted(old)} as {quoted(new)}" for old, new in pairs.items()])
            what = f"some labels differ only in letter case, so vrbehavior read {changes}"
            remedy = (
                "If they are different levels, rename one so that they differ by more than "
                "letter case"
            )
            findings.warn(what, remedy, column=name)


def warn_of_similar_names(trials: pd.DataFrame, findings: Findings) -> None:
    """Warn of names that differ only in punctuation, and levels that differ by a full stop."""
    for column in trials.columns:
        is_name = column in ("participant", "setup")
        if schema.type_of(trials[column]) != "string":
            continue
        names = schema.as_text(trials[column]).dropna().unique()
        seen, pairs = dict[str, str](), []
        for name in names if is_name or len(names) <= MAX_LEVELS else ():
            bare = plain(unicodedata.normalize("NFKC", name)) if is_name else name.removesuffix(".")
            if (twin := seen.setdefault(bare, name)) != name:
                pairs.append(f"{quoted(twin)} and {quoted(name)}")
        if pairs:
            what = f"these values of {column} look alike but are kept apart: {roll_call(pairs)}"
            findings.warn(what, "If they mean the same, spell them the same in the logs")


def warn_of_uneven_columns(trials: pd.DataFrame, findings: Findings) -> None:
    """Warn of participants who lack a column that others have, and so drop out of results."""
    counts = trials.groupby("participant")[list(_MEANINGS)].count()
    for column in counts.columns[(counts > 0).any() & (counts == 0).any()]:
        who = listed(counts.index[counts[column] == 0], "participant")
        what = f"the logs of {who} never give {_MEANINGS[column]} ({column}), so they drop out "
        what += "of every result that needs it"
        findings.warn(
            what,
            "Give that column the same name in their files as in the others, or fill it in if it "
            "is empty",
        )
