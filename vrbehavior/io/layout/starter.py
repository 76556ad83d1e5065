"""A layout file to start from, for a file whose columns are not the usual ones."""

import re
from collections.abc import Iterable

from vrbehavior.io.layout.choice_columns import PLAIN_NAMES
from vrbehavior.io.layout.columns import USUAL_NAMES, toml_text, words_in
from vrbehavior.io.sheets.sheet import Sheet, plain

# For each field, what it holds, and patterns for the words of a name that hint at it, best first.
_FIELDS = {
    "participant": (
        "who did the trial",
        ["particip|subj|ppid", "^[ps]?id$|^vp$|^(user|player|person) ?(id|name)?$"],
    ),
    "session": ("the session, if a participant has several", ["session"]),
    "trial": (
        "the trial's number; without it, the order of the rows is used",
        [r"trial ?(n|no|nr|num|number|id|index|count)?$"],
    ),
    "disparity": ("the angle between the two objects", ["dispar", r"deg|angle|rotation\b(?! .$)"]),
    "is_match": ("whether the objects are the same", [r"match|same\b|mirror|corr ans"]),
    "response_match": ("whether the answer was 'same'", [r"(resp|answer)\w*$", "keys$"]),
    "correct": ("whether the answer was right", [r"(corr|correct|acc|accuracy)$", "corr"]),
    "correct_choice": ("choice tasks only: the alternative that matches", [r"corr\w* (side|ans)"]),
    "choice": ("choice tasks only: the alternative that was chosen", ["choice|chosen", "keys$"]),
    "image": ("the picture that was shown", [r"image|picture|stim\w* ?file"]),
    "rt": ("the response time", [r"rt\b|reaction|response ?time|latency", r"duration$", r"time\b"]),
    "time": ("frame logs only: each frame's time", [r"^time\b|timestamp|^t$|clock", r"time\b"]),
    "angle": ("frame logs only: the object's rotation", [r"yaw|(rot|rotation|euler) ?y$"]),
    "stick": ("in place of angle: the stick's deflection", [r"\w*stick\b.*(x|horizontal)$"]),
}
# Columns about the program, another trial, a running mean or a speed hold none of our fields.
_NEVER = re.compile(
    r"\b(version|last|prev|previous|prior|next|lag|avg|average|mean|total|started|stopped"
    r"|speed|velocity)\b"
)
_USUAL = {**USUAL_NAMES, "correct_choice": PLAIN_NAMES["correct_choice"], "image": ["image"]}
_MAX_HINTS = 4
_REST = """# target = "..."  # in place of image: the target's picture, if each figure has a file
# movable = "..."  # the other figure's picture; or, for a choice, alternatives = ["...", "..."]
# ignore = ["..."]  # columns that must not be read

[choices]  # only if people chose among alternatives: how many, or their keys from left to right
# alternatives = 2

[units]
# rt = "ms"
# time = "ms"
# angle = "rad"

[true_values]  # your words for true, besides 1, true, t, yes, match, same, correct
# is_match = ["s"]

[false_values]  # your words for false, besides 0, false, f, no, mirror, different, incorrect
# is_match = ["d"]

[time_outs]  # your codes for no answer, besides times of 0 or less
# rt = [9999]
# deadline = 5000  # this time and all longer ones

[keep]  # only the rows whose column holds one of these values
# block = ["main"]

[participants]
# changed_group = ["group"]  # one name in two groups is one person
"""


def hints_for(name: str, columns: Iterable[str]) -> list[str]:
    """Return the columns whose names hint at a field, the likeliest first."""
    words = {c: own for c in columns if not _NEVER.search(own := " ".join(words_in(c)))}
    patterns = _FIELDS[name][1]
    found = (c for pattern in patterns for c in words if re.search(rf"\b(?:{pattern})", words[c]))
    return list(dict.fromkeys(found))[:_MAX_HINTS]


def _components(sheet: Sheet, axes: str) -> list[list[str]]:
    """Find each set of columns whose names differ only in a last letter, one for each axis."""
    columns = {plain(column): column for column in sheet.columns}
    sets = ([name[:-1] + axis for axis in axes] for name in columns if name.endswith("x"))
    return [[columns[name] for name in names] for names in sets if columns.keys() >= set(names)]


def starter_layout(sheet: Sheet) -> str:
    """Write TOML that has every section and sets nothing, so that any line can be added to it."""
    lines = [
        "version = 2",
        "",
        "# Remove the # before the lines that fit your file, and add those that a message gives.",
        "[columns]",
    ]
    quaternions = _components(sheet, "xyzw")
    words = {
        column: name
        for column in sheet.columns
        if not _NEVER.search(name := " ".join(words_in(column)))
        and not any(column in four for four in quaternions)
    }
    for name, (meaning, _) in _FIELDS.items():
        usual = [column for column in sheet.columns if plain(column) in _USUAL.get(name, ())]
        if len(usual) == 1 and name not in ("time", "angle", "stick"):
            lines.append(f"# {name} = {toml_text(usual[0])}  # recognised without this line")
            continue
        if name == "rt" and not usual and {"starttime", "endtime"} <= set(map(plain, words)):
            lines.append('# rt = "end_time - start_time"  # in UXF, if the answer ends each trial')
        hints = usual or hints_for(name, words)
        if name == "trial":  # Pavlovia's counters of loops can be constant
            hints = [column for column in hints if len(sheet.columns[column].unique()) > 1]
        first, *others = map(toml_text, hints or ["..."])
        alternatives = f"; or {', '.join(others)}" if others else ""
        lines.append(f"# {name} = {first}  # {meaning}{alternatives}")
    eulers = [
        three
        for three in _components(sheet, "xyz")
        if three[0] in words and re.search("rot|euler|orient|angle", words[three[0]])
    ]
    for name, found in (("quaternion", quaternions), ("euler", eulers)):
        for columns in found[:_MAX_HINTS]:
            lines.append(f"# {name} = [{', '.join(map(toml_text, columns))}]  # in place of angle")
    return "\n".join(lines) + "\n" + _REST
