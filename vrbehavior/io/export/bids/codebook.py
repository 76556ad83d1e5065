"""Describe the data set to those who will use it: its columns, and its README."""

from collections.abc import Iterable, Sequence
from importlib import resources
from typing import Any

import jinja2
import pandas as pd

from vrbehavior import __version__
from vrbehavior.data import schema
from vrbehavior.data.order import ORDER
from vrbehavior.data.record import EXCLUDED_PREFIX, Contents
from vrbehavior.io.formats.bids import tsv
from vrbehavior.io.formats.bids.manifest import Column

BIDS_VERSION = "1.11.0"
OLDEST_YEARS = 89  # BIDS caps ages here, since few people are older

_EVERY_GROUP = ("always", "movable", "target", "tracking", "analysed")
_UNITS = {"_deg_s": "deg/s", "_deg": "deg", "_s": "s", "_ms": "ms", "_hz": "Hz", "_m": "m"}
_OF_QUATERNIONS = {
    f"{role}_q{part}": f"The {what}'s orientation at stimulus onset: the unit quaternion's {part}."
    for role, what in {"target": "target", "movable": "movable object"}.items()
    for part in "xyzw"
}
# The columns that our lists, our simulations and reading add to those of data_schema/.
_ADDED = {
    "block": "The block in which the trial was shown.",
    "practice": "Whether the trial was for practice.",
    "axis": "In lists from vrbehavior design, the axis about which the two objects differ.",
    "direction": "In lists from vrbehavior design, the sign of the turn to the target.",
    "elevation_deg": "In lists from vrbehavior design, the viewer's angle above the objects.",
    "signed_disparity_deg": "The disparity, with the sign that the log gave it.",
    "simulated": "Whether the trial was simulated, and not done by a person.",
    ORDER: "The trial's place in the order in which its session was shown.",
    "setup_order": "In lists from vrbehavior design, the participant's order of the setups.",
    "same_side": "In lists from vrbehavior design, the side of the button that means same.",
} | {
    name: f"In logs from vrbehavior run, {meaning}."
    for name, meaning in {
        "attempt": "1 plus the number of times that the trial was interrupted before",
        "display": "whether the trial was shown in a headset or on a screen",
        "frame_rate_hz": "the measured number of frames a second",
        "nominal_rate_hz": "the display's stated number of frames a second",
        "longest_frame_ms": "the longest time between two frames",
        "n_late_frames": "the number of frames that came late",
        "dead_zone": "the share of the stick's deflection that turned nothing",
        "hide_while_turning": "whether the object was hidden while it turned",
        "distance_m": "the distance from the viewer to the objects",
        "separation_m": "the distance between the two objects",
        "cube_m": "the length of a cube's edge",
        "cube_px": "the length of a cube's edge on a screen",
        "deadline_s": "the time allowed for an answer",
    }.items()
}
# The columns of participants.tsv that BIDS defines, and the words that it has for their levels.
OF_PEOPLE = {
    "age": f"The participant's age. An age above {OLDEST_YEARS} is given as {OLDEST_YEARS}.",
    "sex": "The participant's sex.",
    "handedness": "The participant's handedness.",
}
_LEVELS = {"sex": ("male", "female", "other"), "handedness": ("left", "right", "ambidextrous")}
OF_RECORDING = {
    "onset": {"Description": "Time of stimulus onset, since the first sample.", "Units": "s"},
    "duration": {
        "Description": "From stimulus onset to the response, or to the last frame's end if later.",
        "Units": "s",
    },
    "sample": {"Description": "The trial's first row in motion.tsv, counted from 0."},
    "n_samples": {"Description": "How many rows of motion.tsv belong to the trial."},
    "trace_axis": {
        "Description": "The axis of the trial's rotation: x, y, z, or free if it varies."
    },
}


def descriptions(table: str, columns: Iterable[str] = ()) -> dict[str, str]:
    """Return the meaning of each column that the package knows in a table with these columns."""
    is_choice = "n_alternatives" in columns  # without it, a column named choice is the user's own
    groups = (*_EVERY_GROUP, "choice") if is_choice else _EVERY_GROUP
    known = {field.name: field.description for field in schema.fields(table, groups)}
    if table == "exclusions":
        for name, text in descriptions("trials", ["n_alternatives"]).items():
            known[EXCLUDED_PREFIX + name] = f"Kept for a trial that a rule excluded. {text}"
    known |= _OF_QUATERNIONS | _ADDED if table == "trials" else {}
    return known | {"participant": "Who did the trial."}


def codebook(table: str, columns: Sequence[Column]) -> dict[str, Any]:
    """Return the JSON sidecar that describes some columns of a table."""
    known, entries = descriptions(table, [column.name for column in columns]), {}
    for column in columns:
        own = f"One of the study's own columns, of the type {column.type}."
        entry = {"LongName": column.name, "Description": known.get(column.name, own)}
        units = [unit for ending, unit in _UNITS.items() if column.name.endswith(ending)]
        if units and column.name in known and column.type == "number":
            entry["Units"] = units[0]
        entries[column.stored_as] = entry
    return entries


def of_participants(people: pd.DataFrame, columns: Sequence[Column]) -> dict[str, Any]:
    """Return participants.json, with the unit of age and the levels of sex and handedness."""
    entries = codebook("trials", columns)
    for column in (column for column in columns if column.stored_as in OF_PEOPLE):
        name, entry = column.stored_as, entries[column.stored_as]
        entry["Description"] = OF_PEOPLE[name]
        if name == "age" and column.type in ("integer", "number"):
            entry["Units"] = "year"
        elif name == "sex" or column.type == "string":  # handedness may be a score
            meanings = {key: word for word in _LEVELS.get(name, ()) for key in (word, word[0])}
            cells = tsv.table_text(people[[name]].dropna(), has_header=False).split("\n")[:-1]
            own = "A label or code of the study's own."
            entry["Levels"] = {cell: meanings.get(cell.lower(), own) for cell in sorted(cells)}
    return entries


def about_data_set(title: str, kind: str) -> dict[str, Any]:
    """Return the contents of dataset_description.json."""
    return {
        "Name": title,
        "BIDSVersion": BIDS_VERSION,
        "DatasetType": kind,
        "GeneratedBy": [{"Name": "vrbehavior", "Version": __version__}],
    }


def readme(contents: Contents, title: str, *, anonymised: bool) -> str:
    """Return the text of the data set's README."""
    template = (resources.files(__package__) / "README.jinja").read_text("utf-8")
    pages = jinja2.Environment(trim_blocks=True, keep_trailing_newline=True)
    return pages.from_string(template).render(
        title=title,
        contents=contents,
        n_participants=contents.trials["participant"].nunique(),
        anonymised=anonymised,
        version=__version__,
    )
