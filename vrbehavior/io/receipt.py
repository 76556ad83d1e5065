"""Write the receipt of one read, from its files' columns and from what each step noted."""

from collections.abc import Iterator, Mapping, Sequence

from vrbehavior.data.receipt import DETECTOR, Entry, Receipt
from vrbehavior.data.record import Contents
from vrbehavior.errors import quoted
from vrbehavior.io.layout.findings import Findings

# What the receipt calls each field, in its order. Components of one thing share a subject.
_SUBJECTS = {
    "participant": "Participant",
    "setup": "Setup",
    "session": "Session",
    "block": "Block",
    "trial": "Trial",
    "cohort": "Cohort",
    "shape": "Shape",
    "movable_shape": "Movable shape",
    "disparity": "Disparity",
    "target": "Target's angle",
    "movable": "Movable's angle",
    "orientations": "Both angles",
    "is_match": "Match or mirror",
    "response_match": "Answer",
    "n_alternatives": "Alternatives",
    "correct_choice": "Correct choice",
    "choice": "Choice",
    "correct": "Correct or not",
    "rt": "Response time",
    "has_trace": "Recorded or not",
    "start_time": "Trial's start",
    "time": "Frame's time",
    "angle": "Rotation",
    "stick": "Stick",
    **dict.fromkeys(("qx", "qy", "qz", "qw"), "Quaternion"),
    **dict.fromkeys(("rot_x", "rot_y", "rot_z"), "Euler angles"),
    "held": "Held or not",
}
_WITHOUT_COLUMN = {"participant": "the file's name", "trial": "the order of the rows"}


def _subject(name: str) -> str:
    return _SUBJECTS.get(name, name.replace("_", " ").capitalize())


def _entries(
    file: str, columns: Mapping[str, str], findings: Findings, hows: Mapping[tuple[str, str], str]
) -> Iterator[Entry]:
    """Say which column each field of a file came from, and how it was read."""
    for name, source in _WITHOUT_COLUMN.items():
        if name not in columns:
            yield Entry(_subject(name), findings.readings.get((file, name), ("", source))[1], file)
    of_subject: dict[str, dict[str, str]] = {}
    for name, column in columns.items():
        own = findings.readings.get((file, name), (column, hows.get((name, column), "")))
        of_subject.setdefault(_subject(name), {})[own[0]] = own[1]
    for subject, ways in of_subject.items():
        names = ", ".join(quoted(column) for column in ways if column)
        named = names and f"column{'s' * (len(ways) > 1)} {names}"
        if text := ", ".join(filter(None, [named, *dict.fromkeys(ways.values())])):
            yield Entry(subject, text, file)


def receipt_of(
    logs: Sequence[tuple[str, Mapping[str, str]]], findings: Findings, earlier: Sequence[Contents]
) -> Receipt:
    """Return the receipt of ``logs``, each with its columns, and of the ``earlier`` saves."""
    columns = {file: dict(own) for file, own in logs}
    of_trackers = {}  # their files are read as a part of another's trials
    for (file, name), (column, how) in findings.readings.items():
        if file in columns:
            columns[file].setdefault(name, column)
        else:
            of_trackers[name, column] = how
    entries = [entry for c in earlier for entry in c.receipt.without(DETECTOR).entries]
    for file, own in columns.items():
        entries += _entries(file, own, findings, of_trackers)
    place = {subject: n for n, subject in enumerate(_SUBJECTS.values())}
    entries = sorted(
        [*entries, *findings.notes], key=lambda e: place.get(e.subject, len(_SUBJECTS))
    )
    return Receipt(tuple(entries))
