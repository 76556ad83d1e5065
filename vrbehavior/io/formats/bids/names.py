"""What the name of a BIDS file says, and which other files describe it by inheritance."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Self

WITH_TRIALS = ("events", "beh")
# The folders of a data set that hold no raw data in the standard's form.
NOT_RAW = ("derivatives", "sourcedata", "code", "stimuli", "phenotype")

_NAME = re.compile(r"((?:[a-zA-Z]+-[a-zA-Z0-9+]+_)*)([a-zA-Z0-9]+)(\..+)")
_DEEPEST = 3  # sub-01/ses-1/func


@dataclass(frozen=True)
class Name:
    """The parts of a name such as sub-01_task-rotation_run-2_events.tsv."""

    entities: dict[str, str]
    suffix: str
    extension: str

    @classmethod
    def of(cls, path: Path) -> Self | None:
        """Split a file's name, if it has the standard's form."""
        if not (found := _NAME.fullmatch(path.name)):
            return None
        pairs = (pair.partition("-") for pair in found[1].split("_")[:-1])
        return cls({key: label for key, _, label in pairs}, found[2], found[3].lower())

    @classmethod
    def of_data(cls, path: Path) -> Self | None:
        """Split the name of a file that belongs to one participant and one task."""
        name = cls.of(path)
        return name if name and {"sub", "task"} <= name.entities.keys() else None

    @classmethod
    def of_trials(cls, path: Path) -> Self | None:
        """Split the name of an events or a beh file."""
        name = cls.of_data(path)
        return name if name and name.suffix in WITH_TRIALS and name.extension != ".json" else None

    def applies_to(self, other: Self) -> bool:
        """Whether the other name has every entity of this one."""
        return self.entities.items() <= other.entities.items()


def is_motion(path: Path) -> bool:
    """Whether a file is named as a recording of motion."""
    name = Name.of_data(path)
    return name is not None and (name.suffix, name.extension) == ("motion", ".tsv")


def root_of(path: Path) -> Path:
    """Return the top folder of the data set that a participant's file lies in."""
    folders = path.absolute().parents[:_DEEPEST]
    return next((f.parent for f in folders if f.name.startswith("sub-")), folders[0])


def inherited(path: Path, suffix: str, extension: str) -> list[Path]:
    """List the files of one kind that apply to a data file, from the most general to its own."""
    own, root, found = Name.of(path), root_of(path), []
    for folder in reversed([f for f in path.absolute().parents if f.is_relative_to(root)]):
        names = {file: Name.of(file) for file in sorted(folder.glob(f"*{suffix}{extension}"))}
        fitting = {
            file: len(name.entities)
            for file, name in names.items()
            if own and name and name.suffix == suffix and name.applies_to(own)
        }
        found += sorted(fitting, key=fitting.__getitem__)
    return found


def events_of(motion: Path) -> Path | None:
    """Return the participant's own events file that is timed from the start of a recording."""
    own = (path for path in inherited(motion, "events", ".tsv") if Name.of_data(path))
    return max(own, key=lambda path: len(str(path)), default=None)


def recordings_of(path: Path) -> list[Path]:
    """List the recordings of motion that an events file divides into trials."""
    own = Name.of_data(path)
    if own is None or own.suffix != "events":
        return []
    found = [*path.parent.glob("*_motion.tsv"), *path.parent.glob("motion/*_motion.tsv")]
    return [p for p in sorted(found) if is_motion(p) and events_of(p) == path.absolute()]
