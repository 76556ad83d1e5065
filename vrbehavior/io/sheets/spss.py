"""Read SPSS data files (.sav and .zsav) with their value labels, and missing values empty."""

import json
import re
import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from vrbehavior.errors import refuse
from vrbehavior.io.sheets import spss_dump
from vrbehavior.io.sheets.sheet import MAX_CELLS, Hints, Sheet, empty_file, plain, too_large

_DEGREES = re.compile(r"\s*(-?\d+(?:[.,]\d+)?)\s*(?:°|º|deg|degrees?)\s*", re.IGNORECASE)


def _spelled(value: object) -> str:
    if isinstance(value, float):
        return "" if np.isnan(value) else repr(float(value)).removesuffix(".0")
    return "" if value is None else str(value)


def _are_angles(cells: set[str]) -> bool:
    """Whether values such as 0, 60 and 180 are degrees, and so no codes for their labels."""
    return bool(cells - {"0"}) and cells <= {str(angle) for angle in range(-360, 361, 5)}


def _cells(values: Sequence[Any], labels: Mapping[Any, str], *, is_field: bool) -> list[str]:
    """Spell a variable's values, by their labels: a code such as 2 may stand for 60° or "mirror".

    A rating with labels only at its ends stays a number. In one of our fields, every label counts,
    unless it only describes an angle, as "upright" does.
    """
    cells = list(map(_spelled, values))
    shown = {_spelled(value): label for value, label in labels.items() if (label or "").strip()}
    if not is_field and set(cells) - {"", *shown}:
        return cells
    angles = {cell: found[1] for cell in shown if (found := _DEGREES.fullmatch(shown[cell]))}
    shown = angles if is_field and _are_angles(set(cells) - {""}) else shown | angles
    return [shown.get(cell, cell) for cell in cells]


def read_spss(path: Path, hints: Hints) -> Sheet:
    """Read the cases, numbered from 1 as in SPSS."""
    command = [sys.executable, "-P", spss_dump.__file__, str(path), str(MAX_CELLS)]
    done = subprocess.run(command, capture_output=True, check=False)
    if done.returncode:
        cause = done.stderr.decode(errors="replace").strip().rpartition("\n")[2].rpartition(": ")[2]
        what = "this SPSS file is damaged or cut off" + (cause and f" ({cause})")
        remedy = "Copy it again from the original, or open it in SPSS and save it as CSV"
        raise refuse(what, remedy, file=path)
    if (variables := json.loads(done.stdout)) is None:
        raise too_large(path)
    if not variables:
        raise empty_file(path)
    columns = {}
    for name, (values, labels) in variables.items():
        cells = _cells(values, dict(labels), is_field=plain(name) in hints.known)
        columns[name] = pa.chunked_array([cells], pa.string())
    rows = np.arange(max(map(len, columns.values()))) + 1
    return Sheet(str(path), columns, rows, header_row=0).without_empty_rows()
