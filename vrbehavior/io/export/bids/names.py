"""Names that BIDS allows, for participants, setups, sessions and columns."""

import re
import unicodedata
from collections.abc import Iterable
from typing import Any

import pandas as pd

from vrbehavior.data import schema
from vrbehavior.io.formats import bids
from vrbehavior.io.formats.bids.manifest import Column

_LONGEST = 30  # three labels share a file's name, and Windows allows 260 characters in a path
# Columns to which BIDS gives a meaning, or which we add.
_RESERVED = ("onset", "duration", "response_time", "trial_type", "stim_file", "value", "channel")
_RESERVED_TOO = ("hed", "participant_id", "species", "strain", "strain_rrid", *bids.PLACING)


def _legal(
    names: Iterable[str], illegal: str, mark: str, reserved: Iterable[str]
) -> dict[str, str]:
    """Give each name a legal one, which differs from the others by more than letter case."""
    taken, legal = {name.lower() for name in reserved}, {}
    filler, longest = ("_", 2 * _LONGEST) if mark == "_" else ("", _LONGEST)
    last_number: dict[str, int] = {}
    for name in sorted(dict.fromkeys(names), key=lambda name: bool(re.search(illegal, name))):
        unaccented = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode()
        stem = candidate = re.sub(illegal, filler, unaccented)[:longest] or "x"
        while candidate.lower() in taken:
            last_number[stem] = last_number.get(stem, 1) + 1
            candidate = f"{stem}{mark}{last_number[stem]}"
        taken.add(candidate.lower())
        legal[name] = candidate
    return legal


def labels(names: Iterable[str]) -> dict[str, str]:
    """Return each name's label: No-Action is NoAction, and beside P01, P_01 is P01+2."""
    return _legal(names, r"[^A-Za-z0-9]+", "+", ())


def columns_of(table: pd.DataFrame) -> list[Column]:
    """Return a table's columns, with the names that they have in the data set.

    Those are in lower case, since a sidecar has them as keys beside BIDS's own, such as TaskName.
    """
    stored = _legal(table.columns, r"[^A-Za-z0-9_]+", "_", [*_RESERVED, *_RESERVED_TOO])
    stored["rt_s"] = "response_time"
    types: dict[str, Any] = {name: schema.type_of(table[name]) for name in table.columns}
    return [Column(name=name, stored_as=stored[name].lower(), type=types[name]) for name in types]
