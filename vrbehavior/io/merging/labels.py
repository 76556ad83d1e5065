"""Spell each label one way across the files, and say what only some files give."""

from collections import Counter

import pandas as pd

from vrbehavior.data import spelling
from vrbehavior.errors import first_few, listed, quoted
from vrbehavior.io.layout.findings import BOOKKEEPING, Findings, Part

_MEANINGS = {
    "is_match": "whether the two objects are the same",
    "correct": "whether the answer was right",
    "disparity_deg": "the angle between the two objects",
    "rt_s": "the response time",
}


def unify_column_names(parts: list[Part]) -> None:
    """Give a lab's column the first file's name for it, where the files differ in letter case."""
    first: dict[str, str] = {}
    for part in parts:
        names = Counter(map(str.casefold, part.trials.columns))
        alone = (name for name in part.trials.columns if names[name.casefold()] == 1)
        spelt = {name: first.setdefault(name.casefold(), name) for name in alone}
        if changes := {old: new for old, new in spelt.items() if new != old}:
            part.trials = part.trials.rename(columns=changes)


def unify_levels(trials: pd.DataFrame, findings: Findings) -> None:
    """Spell the levels of each factor one way, in place, and say which were changed."""
    for name, pairs in spelling.unify_levels(trials, skip=BOOKKEEPING).items():
        changes = first_few([f"{quoted(old)} as {quoted(new)}" for old, new in pairs.items()])
        what = (
            f"some labels differ only in letter case or punctuation, so vrbehavior read {changes}"
        )
        remedy = "If they are different levels, rename one so that their letters differ"
        findings.warn(what, remedy, column=name)


def warn_of_uneven_columns(trials: pd.DataFrame, findings: Findings) -> None:
    """Warn of participants who lack a column that others have, and so drop out of results."""
    counts = trials.groupby("participant")[list(_MEANINGS)].count()
    if "deadline_s" in trials:  # the task's own log, in which every trial so far may be a time-out
        counts = counts.drop(columns=["rt_s", "correct"])
    for column in counts.columns[(counts > 0).any() & (counts == 0).any()]:
        who = listed(counts.index[counts[column] == 0], "participant")
        what = f"the logs of {who} never give {_MEANINGS[column]} ({column}), so they drop out "
        what += "of every result that needs it"
        findings.warn(
            what,
            "Give that column the same name in their files as in the others, or fill it in if it "
            "is empty",
        )
