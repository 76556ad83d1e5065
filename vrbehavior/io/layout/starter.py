"""A layout file to start from, for a file whose columns are not the usual ones."""

from vrbehavior.io.layout.columns import USUAL_NAMES, toml_text
from vrbehavior.io.sheets.sheet import Sheet, plain

# For each field, what it holds, and parts of names that hint at it.
_FIELDS = {
    "participant": ("who did the trial", "particip subj ppid"),
    "session": ("the sitting, if there are several", "session"),
    "trial": ("the trial's number; without it, the row order serves", "trial"),
    "disparity": ("the angle between the two objects", "dispar deg angle"),
    "is_match": ("whether the objects are the same", "match same"),
    "response_match": ("whether the answer was 'same'", "resp answer"),
    "correct": ("whether the answer was right", "corr acc"),
    "rt": ("the response time", "rt reaction responsetime"),
    "time": ("frame logs only: each frame's time", "time"),
    "angle": (
        "frame logs only: the object's rotation; or stick, or quaternion",
        "yaw roty rotationy",
    ),
}
_MAX_HINTS = 4
_REST = """
[units]
# rt = "ms"
# time = "ms"
# angle = "rad"

[true_values]  # beyond 1, true, t, yes, match, same
# is_match = ["s"]

[false_values]  # beyond 0, false, f, no, mismatch, mirror, different
# is_match = ["d"]
"""


def _hints(sheet: Sheet, parts: list[str]) -> list[str]:
    def hints_at(name: str) -> bool:
        return any(name.endswith(part) if len(part) < 3 else part in name for part in parts)

    return [column for column in sheet.columns if hints_at(plain(column))][:_MAX_HINTS]


def starter_layout(sheet: Sheet) -> str:
    """Valid TOML that sets only the certain columns, and offers the rest as comments."""
    lines = ["version = 1", "", f"# The file's columns: {', '.join(map(toml_text, sheet.columns))}"]
    lines += ["# Remove the # before each line that is right.", "[columns]"]
    for name, (meaning, parts) in _FIELDS.items():
        usual = [column for column in sheet.columns if plain(column) in USUAL_NAMES[name]]
        if len(usual) == 1 and name not in ("time", "angle"):
            lines.append(f"{name} = {toml_text(usual[0])}")
            continue
        first, *others = map(toml_text, usual or _hints(sheet, parts.split()) or ["..."])
        alternatives = f"; or {', '.join(others)}" if others else ""
        lines.append(f"# {name} = {first}  # {meaning}{alternatives}")
    return "\n".join(lines) + "\n" + _REST
