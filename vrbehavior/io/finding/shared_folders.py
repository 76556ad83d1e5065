"""Tell shared data sets from the logs that lie around them."""

from pathlib import Path

from vrbehavior.errors import Problem, refuse
from vrbehavior.io.formats import bids


def refuse_part_of_data_set(folder: Path) -> None:
    """Refuse a participant's folder within a data set, whose tables mean little by themselves."""
    for parent in folder.resolve().parents[:3]:
        if bids.is_shared(parent) and folder.resolve().relative_to(parent).parts[0][:4] == "sub-":
            raise refuse("this is part of a shared data set", f"Give all of {parent}", file=folder)


def split_off_data_sets(files: list[Path]) -> tuple[list[Path], list[Path]]:
    """Return the data sets among a folder's files, and the files that are not theirs or keys."""
    marks = (path for path in files if path.name == Path(bids.MANIFEST).name)
    data_sets = [path.parent.parent for path in marks if bids.is_shared(path.parent.parent)]
    keys = {bids.key_file_of(folder).name for folder in data_sets}
    own = (p for p in files if p.name not in keys and not any(map(p.is_relative_to, data_sets)))
    return data_sets, list(own)


def passed_over(data_set: Path) -> Problem:
    """Say that a data set beside logs was not read. Under other codes, it may repeat them."""
    what = "passed over this shared data set, as it lies among logs"
    return Problem(what, "To read it, give it by name", str(data_set))
