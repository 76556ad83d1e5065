"""What the JSON sidecars of anyone's BIDS data set say about a file's columns."""

import json
import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import pyarrow as pa

from vrbehavior.errors import quoted, refuse
from vrbehavior.io.formats.bids.names import inherited
from vrbehavior.io.layout.columns import Layout, layout_lines
from vrbehavior.io.layout.fields import FALSE_WORDS, TRUE_WORDS, Fields
from vrbehavior.io.layout.words import VOCABULARIES, canonical
from vrbehavior.io.sheets.opening import Opener

_UNITS = {
    "s": "s|secs?|seconds?",
    "ms": "ms|msecs?|milliseconds?",
    "deg": "°|degs?|degrees?",
    "rad": "rads?|radians?",
}
# The words by which the description of a level means true, and false.
_SAME_OR_MIRROR = r"\b(same|match|identical)", r"\b(mirror|differ|mismatch|reflect|flip)"
_MEANINGS = {
    "is_match": _SAME_OR_MIRROR,
    "response_match": _SAME_OR_MIRROR,
    "correct": (r"\bcorrect", r"\b(incorrect|wrong|error)"),
}
_NEGATION = r"\b(not?|non)\b"
_NO_ANSWER = r"\bno (response|answer)|time.?out|timed.out|too (slow|late)"


def sidecar(path: Path, suffix: str, opener: Opener) -> dict[str, Any]:
    """Merge the JSON files that apply to a file. Each key of a nearer one replaces a farther's."""
    merged: dict[str, Any] = {}
    for file in inherited(path, suffix, ".json"):
        try:
            merged |= {**json.loads(opener.text(file))}
        except (json.JSONDecodeError, TypeError, RecursionError) as error:
            what = f"this sidecar is damaged, so the units of {path.name} are unknown ({error})"
            raise refuse(what, "Correct its JSON, or download it again", file=file) from None
    return merged


def entry(about: object, *keys: str) -> Any:
    """Return a value deep in a sidecar, or None where there is none."""
    for key in keys:
        about = about.get(key) if isinstance(about, Mapping) else None
    return about


def unit_of(text: object) -> str | None:
    """Return s, ms, deg or rad for any spelling of them, and else None."""
    word = str(text).strip().lower()
    return next((unit for unit, form in _UNITS.items() if re.fullmatch(form, word)), None)


def assuming(layout: Layout, section: str, **values: str) -> Layout:
    """Return the layout with more lines in a section. Those that the user wrote come first."""
    return replace(layout, stated={**layout.stated, section: {**values, **layout.section(section)}})


def take_units(fields: Fields, about: Mapping[str, Any]) -> dict[str, str]:
    """Read the response time and the angles in the sidecar's units, and return each field's."""
    taken, by_the_user = {}, fields.layout.section("units")
    for name in (name for name in ("rt", "disparity", "target", "movable") if name in fields):
        key, fitting = ("rt", ("s", "ms")) if name == "rt" else ("angle", ("deg", "rad"))
        stated = entry(about, fields.columns[name], "Units")
        if stated in (None, "", "n/a") or key in by_the_user:
            continue
        if (unit := unit_of(stated)) not in fitting:
            what = f"the sidecar gives this column's unit as {quoted(stated)}, which is not known"
            lines = (f'{key} = "{unit}"' for unit in fitting)
            raise fields.error(name, what, f"{layout_lines('units', *lines)}, if it is one of them")
        # Seconds are what is read anyway, and stating them would let times of 800 s through.
        if unit != "s":
            fields.layout = assuming(fields.layout, "units", **{key: unit})
        if fields.layout.section("units").get(key, "s") == unit:
            taken[name] = unit
    return taken


def _meaning(name: str, level: object) -> str | None:
    """Return "true", "false" or "" (no answer), if a level's description says which it is."""
    text = str(entry(level, "Description") or level).lower()
    if name != "is_match" and re.search(_NO_ANSWER, text):
        return ""
    is_true, is_false = (bool(re.search(words, text)) for words in _MEANINGS[name])
    return None if is_true == is_false or re.search(_NEGATION, text) else str(is_true).lower()


def take_levels(fields: Fields, about: Mapping[str, Any]) -> None:
    """Read codes such as 1 and 2 as true or false by their Levels, unless the layout lists them."""
    for name in _MEANINGS.keys() & fields.columns.keys():
        levels = entry(about, fields.columns[name], "Levels")
        is_stated = any(name in fields.layout.section(s) for s in ("true_values", "false_values"))
        if is_stated or not isinstance(levels, Mapping):
            continue
        meanings = {canonical(code): _meaning(name, level) for code, level in levels.items()}
        usual = dict.fromkeys(TRUE_WORDS, "true") | dict.fromkeys(FALSE_WORDS, "false")
        known = {code: word for code, word in meanings.items() if word is not None}
        is_unusual = any(word not in ("", usual.get(code, word)) for code, word in known.items())
        if is_unusual and (meanings.keys() - known.keys()) & usual.keys():
            what = "the sidecar's Levels give these codes other meanings than the usual ones"
            lines = layout_lines("true_values", f'{name} = ["..."] with the code that means true')
            raise fields.error(name, what, f"{lines}, and the other under [false_values]")
        meant = [known.get(canonical(cell), cell) for cell in fields.text(name).to_pylist()]
        fields.replace_text(name, pa.chunked_array([meant], pa.string()))
        if known:
            of = VOCABULARIES[name]
            said = {"true": of.true, "false": of.false, "": "no answer"}
            codes = " and ".join(f"{quoted(c)} means {said[word]}" for c, word in known.items())
            how = f"in {quoted(fields.columns[name])}, {codes}"
            fields.findings.note("Sidecar's levels", how, fields.sheet.file)
