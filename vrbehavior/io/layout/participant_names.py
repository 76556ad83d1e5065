"""Build the participant's name from several fields, such as a group and a number within it."""

from collections.abc import Sequence
from functools import reduce

import pandas as pd

from vrbehavior.data import schema
from vrbehavior.data.spelling import unify_case
from vrbehavior.errors import quoted, refuse
from vrbehavior.io.layout.columns import Layout
from vrbehavior.io.layout.findings import Findings, Part
from vrbehavior.io.sheets.sheet import plain


def joined_names(pieces: Sequence["pd.Series[str]"]) -> "pd.Series[str]":
    """Return names such as "control-P01", which are missing where any piece is."""
    return reduce(lambda start, piece: start + "-" + piece, pieces)


def _piece(part: Part, stated: str) -> "pd.Series[str]":
    """Return the values of a file's column, a field of the name pattern, or one of our fields."""
    names = {plain(column): column for column in part.trials.columns if not column.startswith(" ")}
    names |= {plain(column): name for name, column in part.columns.items() if name in part.trials}
    if plain(stated) not in names or part.trials[names[plain(stated)]].isna().all():
        what = (
            f"the layout file builds the participant's name from {quoted(stated)}, which is "
            "neither a column with values in this file nor a field of the name pattern"
        )
        remedy = f"Correct it under [columns], or give --name-pattern with {{{stated}}} in it"
        raise refuse(what, remedy, file=part.file)
    return schema.as_text(part.trials[names[plain(stated)]])


def name_participants(parts: list[Part], layout: Layout, findings: Findings) -> None:
    """Rename the participants in place, if the layout lists several fields for their names."""
    if not (stated := layout.participant_fields):
        return
    pieces = [pd.concat([_piece(p, name) for p in parts], ignore_index=True) for name in stated]
    # Levels may differ in letter case. The names themselves are judged once they are whole.
    logged = pd.concat([part.trials["participant"] for part in parts], ignore_index=True)
    pieces = [piece if piece.equals(logged) else unify_case(piece) for piece in pieces]
    names = joined_names(pieces)
    if names.nunique() < len(pd.concat(pieces, axis=1).dropna().drop_duplicates()):
        what = "two participants would get the same name, since their fields hold hyphens"
        raise refuse(what, "List the fields of participant in another order in the layout file")
    how = f"{' and '.join(map(quoted, stated))}, joined by a hyphen"
    for part in parts:
        own, names = names.iloc[: len(part.trials)], names.iloc[len(part.trials) :]
        part.trials["participant"] = own.set_axis(part.trials.index)
        part.columns["participant"] = "participant"
        what = f"the participant's name needs {' and '.join(map(quoted, stated))}, but one is empty"
        part.reject(findings, own.isna().to_numpy(), what, "Fill it in")
        findings.read_as("participant", "", part.file, how)
