"""Spell each label one way across the files, and say what only some files give."""

import pandas as pd

from vrbehavior.data import spelling
from vrbehavior.errors import first_few, listed, quoted
from vrbehavior.io.layout.findings import BOOKKEEPING, Findings

_MEANINGS = {
    "is_match": "whether the two objects are the same",
    "correct": "whether the answer was right",
    "disparity_deg": "the angle between the two objects",
    "rt_s": "the response time",
}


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
    for column in counts.columns[(counts > 0).any() & (counts == 0).any()]:
        who = listed(counts.index[counts[column] == 0], "participant")
        what = f"the logs of {who} never give {_MEANINGS[column]} ({column}), so they drop out "
        what += "of every result that needs it"
        findings.warn(
            what,
            "Give that column the same name in their files as in the others, or fill it in if it "
            "is empty",
        )
