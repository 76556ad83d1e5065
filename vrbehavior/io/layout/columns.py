"""Find which of a file's columns is which: by the layout file, or else by their usual names."""

import json
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from vrbehavior.data import choices
from vrbehavior.errors import InputError, Problem, quoted, refuse
from vrbehavior.io.layout.choice_columns import PLAIN_NAMES, find_choices
from vrbehavior.io.sheets import cells
from vrbehavior.io.sheets.opening import Opener
from vrbehavior.io.sheets.sheet import ENCODINGS, Sheet, plain

QUATERNION = ("qx", "qy", "qz", "qw")
EULER = ("rot_x", "rot_y", "rot_z")
TRACE_KINDS = ("angle", "stick", "qx", "rot_x")
_ANGLE_OR_PICTURE = ("target", "movable")
_SECONDS, _MILLISECONDS = ("s", "sec", "secs", "seconds"), ("ms", "msec", "milliseconds")
_UNIT_OF_SUFFIX = dict.fromkeys(_SECONDS, "s") | dict.fromkeys(_MILLISECONDS, "ms")
_UNIT_OF_SUFFIX |= {"deg": "deg", "degrees": "deg", "rad": "rad", "radians": "rad"}


def _usual(stems: str, suffixes: tuple[str, ...] = ()) -> frozenset[str]:
    return frozenset(stem + suffix for stem in stems.split() for suffix in ("", *suffixes))


_NUMBERED = ("id", "num", "number", "nr", "no")
_TIMED, _ANGULAR = (*_SECONDS, *_MILLISECONDS), ("deg", "degrees", "rad", "radians")
USUAL_NAMES = {
    "participant": _usual("participant subject subj", _NUMBERED) | {"ppid"},
    "setup": _usual("setup vrsetup"),
    "session": _usual("session", _NUMBERED),
    "block": _usual("block", (*_NUMBERED, "index", "name", "code")),
    "trial": _usual("trial", (*_NUMBERED, "index")),
    "cohort": _usual("cohort", ("id",)),
    "shape": _usual("shape shapedescription"),
    "movable_shape": _usual("movableshape"),
    "start_time": _usual("starttime", _TIMED),
    "disparity": _usual("disparity angulardisparity", _ANGULAR),
    "target": _usual("target targetangle", _ANGULAR),
    "movable": _usual("movable movableangle", _ANGULAR),
    "orientations": _usual("objectangles"),
    "is_match": _usual("ismatch trialcondition"),
    "response_match": _usual("responsematch responsedecision"),
    "correct": _usual("correct iscorrect accuracy"),
    "rt": _usual("rt responsetime reactiontime", _TIMED),
    "has_trace": _usual("hastrace"),
    "time": _usual("time timestamp thumbsticktime", _TIMED) | {"t"},
    "angle": _usual("angle thumbstickangle", _ANGULAR),
    "stick": _usual("stick"),
    **{name: _usual(name) for name in QUATERNION},
}
# What a message calls the fields whose names are not plain words.
_IN_WORDS = {
    "rt": "response time",
    "time": "time of each frame",
    "is_match": "trial type (match or mirror)",
    "response_match": "answer (same or mirror)",
    "correct": "score (correct or incorrect)",
    "correct_choice": "correct choice",
    "n_alternatives": "number of alternatives",
    "target": "target's angle",
    "movable": "movable object's angle",
}


def in_words(name: str) -> str:
    """Return what a message calls a field."""
    return _IN_WORDS.get(name, name.replace("_", " "))


def toml_text(text: str) -> str:
    """Quote text as a TOML string."""
    return json.dumps(text, ensure_ascii=False).replace("\x7f", "\\u007f")


def toml_list(texts: Iterable[str]) -> str:
    """Write a TOML list of strings."""
    return f"[{', '.join(map(toml_text, texts))}]"


def toml_key(text: str) -> str:
    """Quote a TOML key, if it needs quotes."""
    return text if re.fullmatch(r"[A-Za-z0-9_-]+", text) else toml_text(text)


def layout_lines(section: str, *lines: str) -> str:
    """Write a remedy that gives the lines to add to a layout file."""
    return (
        f"In a layout file (a text file that you give with --layout), under [{section}], write "
        f"{' or '.join(lines)}"
    )


def words_in(column: str) -> list[str]:
    """Split a column's name into words in lower case, at punctuation and capitals."""
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", column).casefold())


def unit_in_name(column: str) -> str | None:
    """Return the unit that a column's name ends in, as ``rt_ms`` and ``Time (s)`` do."""
    words = words_in(column)
    if len(words) > 1:
        return _UNIT_OF_SUFFIX.get(words[-1])
    # A lone "s" after a name is more often a plural than seconds.
    joined = re.fullmatch(r"(?:rt|.*time|timestamp|.*angle|.*disparity)(\w\w+)", plain(column))
    return _UNIT_OF_SUFFIX.get(joined[1]) if joined else None


@dataclass(frozen=True)
class Layout:
    """What a layout file states, by section. Without a file, every section is empty."""

    stated: Mapping[str, Any] = field(default_factory=dict)

    @classmethod
    def from_file(cls, path: Path) -> Self:
        """Read and check a layout file."""
        from vrbehavior.io.layout.layout_file import LayoutFile

        checked = LayoutFile.from_file(path)
        layout = cls(checked.model_dump(mode="json", exclude={"version"}, exclude_defaults=True))
        for column in filter(layout.ignores, layout.columns.values()):
            what = f"the section [columns] both uses the column {quoted(column)} and ignores it"
            raise refuse(what, "Remove the line that names it, or take it out of ignore", file=path)
        if len(layout.columns.keys() & TRACE_KINDS) > 1:
            what = (
                "the section [columns] names more than one of angle, stick, quaternion and "
                "euler, but only one can be used"
            )
            raise refuse(what, "Keep only the line that gives the object's rotation", file=path)
        if len(layout.section("target")) > 1:
            what = (
                "the section [target] names more than one of quaternion, euler and axis, but "
                "only one can be used"
            )
            raise refuse(what, "Keep only the line that gives the target's orientation", file=path)
        if layout.section("trace").get("gain_deg_s") == 0:
            what = "the stick's gain (gain_deg_s under [trace]) cannot be 0"
            raise refuse(what, "Give the object's speed in °/s at full deflection", file=path)
        for name, words in layout.section("true_values").items():
            false_words = layout.section("false_values").get(name, ())
            for word in set(map(str.casefold, words)) & set(map(str.casefold, false_words)):
                what = f"the value {quoted(word)} is listed as both true and false for {name}"
                raise refuse(
                    what,
                    "Keep it under [true_values] if it means true, or else only under "
                    "[false_values]",
                    file=path,
                )
        return layout

    def section(self, name: str) -> Mapping[str, Any]:
        """Return one section's keys and values."""
        values: Mapping[str, Any] = self.stated.get(name, {})
        return values

    @property
    def columns(self) -> dict[str, str]:
        """The stated column of each field, with a field for each component of an orientation."""
        columns = dict(self.section("columns"))
        for name in ("ignore", "image", "alternatives"):
            columns.pop(name, None)
        columns |= {
            name: columns[name][0] for name in columns.keys() & {"choice", "correct_choice"}
        }
        if self.participant_fields:
            del columns["participant"]
        for key, components in (("quaternion", QUATERNION), ("euler", EULER)):
            columns |= dict(zip(components, columns.pop(key, ()), strict=False))
        return columns

    @property
    def alternatives(self) -> int | list[str]:
        """The stated number of a choice task's alternatives, or their names, or else 0."""
        stated: int | list[str] = self.section("choices").get("alternatives", 0)
        return stated

    def choice_columns(self, sheet: Sheet) -> dict[str, list[str]]:
        """Find the stated columns of a choice task, of which one field may have several."""
        found = {}
        for name in self.columns.keys() & set(choices.COLUMNS):
            stated = self.section("columns")[name]
            own = [named(sheet, one) for one in ([stated] if isinstance(stated, str) else stated)]
            found[name] = list(filter(None, own)) if all(own) else []
        return found

    @property
    def _stated_pictures(self) -> dict[str, str]:
        stated = self.section("columns")
        own = {f"alternative_{n}": c for n, c in enumerate(stated.get("alternatives", ()), 1)}
        return own | ({"image": stated["image"]} if "image" in stated else {})

    @property
    def picture_names(self) -> frozenset[str]:
        """The plain names of the columns that are stated to name pictures."""
        apart = (column for name, column in self.columns.items() if name in _ANGLE_OR_PICTURE)
        return frozenset(map(plain, [*self._stated_pictures.values(), *apart]))

    def pictures(self, sheet: Sheet) -> dict[str, str]:
        """Return our name for each of a sheet's columns that names a trial's pictures."""
        stated, free = self._stated_pictures, {}
        for column in sheet.columns:
            name = re.sub(r"^(alternative)(\d)", r"\1_\2", plain(column))
            if choices.picture_columns([name]) and (name == column or name not in sheet.columns):
                free[name] = column
        free |= {
            n: named(sheet, c) or "" for n, c in self.columns.items() if n in _ANGLE_OR_PICTURE
        }
        found = {n: c for n, c in free.items() if c and names_files(sheet, c)}
        found |= {name: own for name, column in stated.items() if (own := named(sheet, column))}
        return {column: name for name, column in found.items()}

    def check_pictures(self, columns: Iterable[str], file: str) -> None:
        """Refuse trials that lack a column of pictures which the layout file names."""
        for name in sorted(self._stated_pictures.keys() - set(columns)):
            what = "there is no such column, though the layout file says that it names pictures"
            remedy = "Correct its name under [columns] in the layout file"
            raise refuse(what, remedy, file=file, column=quoted(self._stated_pictures[name]))

    @property
    def participant_fields(self) -> list[str]:
        """The fields from which the participant's name is built, if it is."""
        stated = self.section("columns").get("participant")
        return stated if isinstance(stated, list) else []

    def ignores(self, column: str) -> bool:
        """Whether a column is listed under ignore."""
        return any(is_called(column, name) for name in self.section("columns").get("ignore", ()))

    @property
    def known_names(self) -> frozenset[str]:
        """Every plain name that could mark a header."""
        stated = map(
            plain, [*self.columns.values(), *self.section("keep"), *self.participant_fields]
        )
        usual = frozenset({"latency"}).union(*USUAL_NAMES.values(), map(plain, EULER))
        usual = usual.union(*PLAIN_NAMES.values())
        return frozenset(name for name in usual.union(stated) if name and not self.ignores(name))

    @property
    def kept_cells(self) -> dict[str, list[str]]:
        """For each column under [keep], its wanted cells in lower case, with 2 also as 2.0."""
        return {
            column: [value.strip().lower() + end for value in values for end in ("", ".0", ",0")]
            for column, values in self.section("keep").items()
        }

    def opener(self) -> Opener:
        """Make an opener for the logs that this layout describes."""
        encodings = [self.stated["encoding"]] if "encoding" in self.stated else ENCODINGS
        names = self.stated.get("names", ())
        return Opener(self.known_names, names=names, encodings=encodings, keep=self.kept_cells)

    def find(self, sheet: Sheet) -> dict[str, str]:
        """Find the sheet's column for each field that it has. Two candidates are an error."""
        found = {
            name: column
            for name, stated in self.columns.items()
            if (column := named(sheet, stated)) is not None
            and not (name in _ANGLE_OR_PICTURE and names_files(sheet, column))
        }
        settled = set(self.columns)
        if settled & set(TRACE_KINDS):
            settled |= {*TRACE_KINDS, *QUATERNION}
        free = [c for c in sheet.columns if c not in found.values() and not self.ignores(c)]
        problems: list[Problem] = []
        for name in (name for name in USUAL_NAMES if name not in settled):
            candidates = _candidates(sheet, name, free)
            if name == "participant" and (pieces := set(map(plain, self.participant_fields))):
                listed = [column for column in candidates if plain(column) in pieces]
                candidates = listed[:1] or (candidates if name in pieces else [])
            if len(candidates) == 1:
                found[name] = candidates[0]
            elif candidates and (name not in ("time", "start_time") or self._has_trace(sheet)):
                columns = " and ".join(map(quoted, candidates))
                what = f"the columns {columns} could each be the {in_words(name)}"
                remedy = layout_lines("columns", *(f"{name} = {toml_text(c)}" for c in candidates))
                remedy += ", whichever is the right column"
                problems += sheet.error(what, remedy, kind="layout").problems
        if problems:
            raise InputError(problems)
        is_bare_target = plain(found.get("target", "")) == "target" and "target" not in settled
        if is_bare_target and "movable" not in found:
            del found["target"]  # alone, a column of this name is usually a picture
        others = {name: column for name, column in found.items() if name not in choices.COLUMNS}
        own = find_choices(sheet, others, free, self.choice_columns(sheet), self.alternatives)
        others = {name: c for name, c in others.items() if [c] != own.get("correct_choice")}
        return others | {name: columns[0] for name, columns in own.items()}

    def _has_trace(self, sheet: Sheet) -> bool:
        stated = self.columns
        if stated.keys() & TRACE_KINDS:
            return True
        free = {plain(column) for column in sheet.columns if not self.ignores(column)}
        free -= set(map(plain, stated.values()))
        if "disparity" not in stated and not free & USUAL_NAMES["disparity"]:
            free.discard("angle")  # it may be the disparity, which is the question to ask first
        return any(free & USUAL_NAMES.get(kind, {plain(kind)}) for kind in TRACE_KINDS)


def _candidates(sheet: Sheet, name: str, free: list[str]) -> list[str]:
    """Return those of the ``free`` columns that could be a field."""
    candidates = [column for column in free if plain(column) in USUAL_NAMES[name]]
    if name == "rt" and not candidates:
        return [column for column in free if is_inquisit_latency(sheet, column)]
    if name == "correct" and len(candidates) > 1:
        return [c for c in candidates if not _is_percentage(sheet, c)] or candidates
    if name == "block" and candidates:  # its name or its number, whichever tells more
        return [max(candidates, key=lambda c: len(sheet.columns[c].unique()))]
    if name in _ANGLE_OR_PICTURE:
        return [column for column in candidates if not names_files(sheet, column)]
    return candidates


def names_files(sheet: Sheet, column: str) -> bool:
    """Whether a column holds names such as 00001_target.png, and so no angle."""
    first = sheet.columns[column][:100].to_pylist()
    return any(re.search(r"\w\.[a-z]{3,4}\s*$", cell or "", re.IGNORECASE) for cell in first)


def is_inquisit_latency(sheet: Sheet, column: str) -> bool:
    """Whether a column is Inquisit's response time, in ms. A tracker's latency is its delay."""
    names = set(map(plain, sheet.columns))
    return plain(column) == "latency" and bool(names & {"trialcode", "blockcode"})


def program_in_milliseconds(sheet: Sheet, column: str) -> str | None:
    """Name the program that wrote a column of response times, if it always logs milliseconds."""
    names, name = set(map(plain, sheet.columns)), plain(column)
    if name == "rt" and names >= {"trialtype", "timeelapsed"}:
        return "jsPsych"
    if name == "duration" and names >= {"sender", "endedon"}:
        return "lab.js"
    return "Inquisit" if is_inquisit_latency(sheet, column) else None


def _is_percentage(sheet: Sheet, column: str) -> bool:
    """Whether a column is a running percentage, as OpenSesame's accuracy is."""
    values = cells.numbers(sheet.columns[column], ",").values
    of_opensesame = "avg_rt" in sheet.columns and not (values == 1).any()
    return plain(column) == "accuracy" and (of_opensesame or ((values > 0) & (values != 1)).any())


def is_called(column: str, stated: str) -> bool:
    """Whether a column has a name, apart from case, spaces and punctuation."""
    return column == stated or plain(column) == plain(stated) != ""


def named(sheet: Sheet, stated: str) -> str | None:
    """Find a column by its name, exactly or else ignoring case, spaces and punctuation."""
    if stated in sheet.columns and f"{stated}_" not in sheet.columns:
        return stated
    alike = [column for column in sheet.columns if plain(column) == plain(stated)]
    if len(alike) > 1:
        raise sheet.error(f"several columns are called {quoted(stated)}", "Give each its own name")
    return alike[0] if alike else None
