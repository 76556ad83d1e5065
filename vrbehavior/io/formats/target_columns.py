"""Find the columns that give a trial's target in 3D: by the layout, or by documented names."""

from collections.abc import Iterable

from vrbehavior.io.layout.columns import Layout
from vrbehavior.io.sheets.sheet import plain

# For each form of target, in order of precedence: the stems of its columns, and their endings.
_AXIS_STEMS = "targetaxis rotationaxis axis"
_DOCUMENTED = (
    ("quaternion", "targetq targetrot", "xyzw"),
    ("euler", "targetrot", "xyz"),
    ("axis", _AXIS_STEMS, "xyz"),
    ("axis", _AXIS_STEMS, ("",)),
)


def find_target(columns: Iterable[str], layout: Layout) -> tuple[str, dict[str, str | None]]:
    """Return "quaternion", "euler", "axis" or "", and the column for each name that it takes.

    The column is None where the layout names one that is absent, or an orientation lacks a part.
    """
    by_name = {plain(column): column for column in columns if not column.startswith(" ")}
    for form, names in layout.section("target").items():
        return form, {name: by_name.get(plain(name)) for name in names}
    usual = [
        (form, {stem + ending: by_name.get(stem + ending) for ending in endings})
        for form, stems, endings in _DOCUMENTED
        for stem in stems.split()
    ]
    whole = [(form, found) for form, found in usual if all(found.values())]
    partial = [("quaternion", {f"target_q{p}": by_name.get(f"targetq{p}") for p in "xyzw"})]
    partial += [("euler", {f"target_rot_{p}": by_name.get(f"targetrot{p}") for p in "xyz"})]
    partial = [(form, found) for form, found in partial if sum(map(bool, found.values())) > 1]
    return next(iter([*whole, *partial]), ("", {}))
