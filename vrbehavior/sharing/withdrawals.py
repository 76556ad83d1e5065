"""Remember who withdrew, in a private file beside the logs and in one beside the data set."""

import json
import os
import re
import stat
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path
from typing import Literal

from vrbehavior import datasets
from vrbehavior._utils.files import whole_file
from vrbehavior._utils.toml_settings import Settings
from vrbehavior.data import storage
from vrbehavior.data.record import Contents
from vrbehavior.data.spelling import bare_name, folded
from vrbehavior.errors import InputError, counted, quoted, refuse
from vrbehavior.io.formats import bids
from vrbehavior.io.formats.bids.manifest import Manifest
from vrbehavior.io.formats.bids.reading import participants_of

FILE = ".vrbehavior-withdrawn.toml"  # hidden, so that logs/* does not hand it to a command

# In the file, these stand for whatever lies directly in its folder, such as a log's newer copy.
_ANY_LOG, _ANY_DATA_SET = "(any log here)", "(any data set here)"
_HEAD = """\
# Keep this file private. With it, vrbehavior share refuses to publish someone who withdrew.
# Each line has a participant, and the logs or data sets in this folder from which they withdrew.
version = 1

[withdrawn]
"""
_OPTION = "with --withdrawn (in Python, withdrawn=)"

Places = dict[Path, set[str]]  # for each folder, the things in it that belong to a study


class _Record(Settings):
    version: Literal[1]
    withdrawn: dict[str, list[str]]


def _read(folder: Path) -> dict[str, list[str]]:
    exists = os.path.isfile(folder / FILE)  # noqa: PTH113 (Path raises in a forbidden folder)
    return dict(_Record.from_file(folder / FILE).withdrawn) if exists else {}


def _pieces(name: str) -> str:
    """Return a name's words and numbers with spaces around each: P_07 is " p 7 "."""
    pieces = re.findall(r"[^\W\d_]+|\d+", folded(name)) or [name]
    return f" {' '.join(piece.lstrip('0') or '0' for piece in pieces)} "


def _may_be(name: str, people: Collection[str]) -> list[str]:
    """Return those who may be ``name``. Another layout can turn P07 into control-P07, or back."""
    alike = [person for person in people if bare_name(person) == bare_name(name)]
    own = _pieces(name)
    return alike or [p for p in people if own in _pieces(p) or _pieces(p) in own]


def _logs_of(contents: Contents) -> list[Path]:
    """Return the user's own logs. A participants sheet, which is read last, may lie anywhere."""
    files = list(contents.sources.items())
    files = files[:-1] if files[1:] and contents.settings.get("participant_columns") else files
    logs = [Path(name).resolve() for name, digest in files if not datasets.is_published(digest)]
    data_sets = {folder: bids.data_set_around(folder) for folder in {log.parent for log in logs}}
    return list(dict.fromkeys(data_sets[log.parent] or log for log in logs))


def _places(paths: Iterable[Path]) -> Places:
    """Say how the file in each folder above some logs or data sets would list them."""
    places: Places = defaultdict(set)
    for path in paths:
        for inner in [path, *path.parents][:-1]:
            places[inner.parent].add(inner.name)
        if path.is_file():
            places[path.parent].add(_ANY_LOG)
    return places


def _folders_for(logs: Sequence[Path]) -> set[Path]:
    """Return the folder that holds all the logs or, if they lie far apart, the folder of each."""
    folders = {log.parent for log in logs if log.exists()}
    if len({folder.anchor for folder in folders}) == 1:
        common = Path(os.path.commonpath(list(folders)))
        folders = folders if Path.home().is_relative_to(common) else {common}
    return {f for f in folders if os.access(f, os.W_OK) and f.stat().st_mode & stat.S_IWUSR}


class Withdrawals:
    """Who withdrew from a study, by this run's options and by the runs before it.

    ``given`` has the paths that the user named, since a saved folder is not among the sources.
    """

    def __init__(self, contents: Contents, given: Iterable[str], folder: Path) -> None:
        self._folder = folder = folder.resolve()
        self._logs = _logs_of(contents)
        paths = (Path(name).expanduser().resolve() for name in given)
        self._saved = list(filter(storage.is_saved, paths))
        stated = contents.settings.get("layout", {}).get("participants", {})
        self._are_names_exact = stated.get("similar_names") == "different"
        self._inherited: int = contents.settings.get("n_withdrawn", 0)
        self._files: dict[str, list[Path]] = defaultdict(list)  # those that list each name
        self._of_this_study: set[str] = set()
        places = _places([*self._logs, *self._saved, folder])
        places[folder.parent].add(_ANY_DATA_SET)
        for parent, own in places.items():
            for name, listed in _read(parent).items():
                if both := own.intersection(listed):
                    self._files[name].append(parent / FILE)
                if both - {_ANY_LOG, _ANY_DATA_SET}:
                    self._of_this_study.add(name)

    def names(self, gone: Collection[str]) -> list[str]:
        """Return those who are named now, and those whose logs have since been deleted."""
        return sorted({*gone, *self._of_this_study})

    def count(self, gone: Collection[str]) -> int:
        """Return how many withdrew. A data set that is shared anew brings its own count."""
        return max(self._inherited + len(gone), len(set(map(bare_name, self.names(gone)))))

    def check(self, people: Collection[str], gone: Collection[str], coded: Collection[str]) -> None:
        """Refuse to publish anyone who withdrew. ``coded`` are the names in an earlier key."""
        for name in dict.fromkeys([*self._files, *gone]):
            suspects = [name] if self._are_names_exact and name in people else _may_be(name, people)
            for person in (person for person in suspects if person not in gone):
                raise self._refusal(person, name)
        if not bids.is_shared(self._folder):
            return
        # The files may be lost, and earlier releases wrote none. Then only the count can tell.
        earlier = Manifest.of(self._folder)
        stayed = coded if earlier.anonymised else participants_of(self._folder)
        n_known = self.count([name for name in gone if name not in stayed])
        if n_known < earlier.n_withdrawn:
            what = (
                f"{counted(earlier.n_withdrawn, 'participant')} withdrew from the data set in this "
                f"folder, but this run names {n_known or 'none'} of them, so their data could be "
                "published again"
            )
            remedy = f"Name each of them {_OPTION}. If their logs are deleted, name a new folder"
            raise refuse(what, remedy, file=self._folder)

    def _refusal(self, person: str, name: str) -> InputError:
        files = " and from ".join(map(str, self._files.get(name, [])))
        who = "" if person == name else f" may be {quoted(name)}, who"
        what = f"the participant {quoted(person)}{who} withdrew{' earlier' if files else ''}"
        remedy = f"Leave {quoted(person)} out {_OPTION}. If this is another person, rename them"
        if files:
            when = "has consented again" if person == name else "is no longer in the logs"
            remedy += (
                ", or keep each study's logs and data set in a folder of its own. If "
                f"{quoted(name)} {when}, delete their line from {files}"
            )
        return refuse(f"{what}, and this run would publish their data", remedy)

    def remember(self, gone: Collection[str]) -> None:
        """Add those who withdrew to the files, from which only a person ever takes a name."""
        if not (names := self.names(gone)):
            return
        places: Places = defaultdict(set)
        for paths in (self._logs, self._saved):
            for folder in _folders_for(paths):
                places[folder] |= _places(paths)[folder]
        data_sets = {self._folder.name} if places else {self._folder.name, _ANY_DATA_SET}
        places[self._folder.parent] |= data_sets
        for folder, own in places.items():
            record = _read(folder)
            record |= {name: sorted({*record.get(name, ()), *own}) for name in names}
            lines = [f"{_toml(name)} = {_toml(listed)}\n" for name, listed in record.items()]
            with whole_file(folder / FILE) as draft:
                draft.write_text(_HEAD + "".join(lines), "utf-8", errors="replace")


def _toml(value: str | list[str]) -> str:
    return json.dumps(value, ensure_ascii=False).replace("\x7f", r"\u007f")
