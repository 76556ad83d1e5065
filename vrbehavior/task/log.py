"""A participant's frame log, which holds only whole trials at every moment.

A trial is added to a copy of the file, which then takes the file's place. So neither a crash nor a
full disk can leave half a trial, and a reader never meets one.
"""

import csv
import io
import itertools
import os
import shutil
import uuid
from contextlib import suppress
from pathlib import Path

import pandas as pd
import pyarrow as pa

from vrbehavior.data import csv_tables, targets
from vrbehavior.data.order import ORDER
from vrbehavior.errors import refuse
from vrbehavior.task.plan import Row, stamp
from vrbehavior.task.posts import Trial

MAX_BYTES = 32_000_000  # a longer log goes on in another file, so that copying stays quick

# The first frame tells how the movable object really stood, as in TrialLogger.cs.
_NOT_LOGGED = ("target_mesh", "movable_mesh", *targets.MOVABLE)
_DRAFT = ".trial-{}.partial"


def sync_folder(folder: Path) -> None:
    """Put a folder's list of names on the disk, where the system has a way to ask for that."""
    with suppress(OSError):  # Windows and some network drives have none
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def remove_drafts(folder: Path) -> None:
    """Remove the copies that a killed server left behind."""
    for draft in folder.glob(_DRAFT.format("*")):
        draft.unlink()


def _cell(value: object) -> object:
    if isinstance(value, str):  # so that a spreadsheet cannot take it for a formula
        return csv_tables.marked(pa.array([value]))[0].as_py()
    return f"{value:.10g}" if isinstance(value, float) else value


def _as_csv(planned: Row, trial: Trial, counts: dict[str, int]) -> tuple[bytes, bytes]:
    """Return the header and the rows. A trial with no frames is one row."""
    lead = {name: value for name, value in planned.items() if name not in _NOT_LOGGED}
    lead |= counts | dict(trial.values)
    frames = dict(trial.frames)
    rows = list(itertools.zip_longest(*frames.values())) or [(None,) * len(frames)]
    header, text = io.StringIO(), io.StringIO()
    csv.writer(header, lineterminator="\n").writerow(map(_cell, [*lead, *frames]))
    cells = list(map(_cell, lead.values()))
    csv.writer(text, lineterminator="\n").writerows(
        [*cells, *(f"{value:.6f}" if isinstance(value, float) else value for value in row)]
        for row in rows
    )
    return header.getvalue().encode(), text.getvalue().encode()


class Log:
    """The ``files`` of one participant, such as P01.csv and P01_2.csv, and the ``trials`` there."""

    def __init__(self, folder: Path, stem: str, participant: str) -> None:
        self.files: list[Path] = []
        self.trials: list[int] = []
        self._folder, self._stem = folder, stem
        for path in filter(Path.exists, self._names_in_use()):
            try:
                rows = pd.read_csv(
                    path, usecols=["participant", "trial"], dtype=str, na_filter=False
                )
                own = rows["trial"][rows["participant"] == _cell(participant)].unique()
                self.trials += map(int, own)
            except (ValueError, EOFError):
                what = "this log was changed, so that it no longer says which trials have been run"
                remedy = "Put back the file as it was written, with commas between its cells"
                raise refuse(what, remedy, file=path) from None
            self.files += [path] if len(own) else []

    def _names_in_use(self) -> list[Path]:
        """Return the names that logs have, plain and compressed. The last is the first free one."""
        names: list[Path] = []
        for number in itertools.count(1):
            path = self._folder / f"{self._stem}{f'_{number}' if number > 1 else ''}.csv"
            names += [path.with_suffix(".csv.gz"), path]
            if not any(map(Path.exists, names[-2:])):
                break
        return names

    def stamps(self) -> list[tuple[int, int] | None]:
        """Return something that changes when any of the files does."""
        return list(map(stamp, self._names_in_use()))

    def _can_continue(self, header: bytes) -> bool:
        if not self.files or not os.access(self.files[-1], os.W_OK):
            return False
        with self.files[-1].open("rb") as file:
            is_ours = file.readline() == header
            is_short = file.seek(-1, os.SEEK_END) < MAX_BYTES
            return is_ours and is_short and file.read() == b"\n"

    def _write(self, path: Path, text: bytes) -> None:
        draft = self._folder / _DRAFT.format(uuid.uuid4().hex)
        try:
            if path.exists():
                shutil.copy(path, draft)
            with draft.open("ab") as file:
                file.write(text)
                file.flush()
                os.fsync(file.fileno())
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)

    def add(self, planned: Row, trial: Trial, attempt: int) -> None:
        """Put a trial on the disk, or raise ``OSError``."""
        header, rows = _as_csv(planned, trial, {ORDER: len(self.trials) + 1, "attempt": attempt})
        self._folder.mkdir(exist_ok=True)
        is_continued = self._can_continue(header)
        if is_continued:
            try:
                self._write(self.files[-1], rows)
            except PermissionError:  # on Windows, while another program has the file open
                is_continued = False
        if not is_continued:
            self._write(path := self._names_in_use()[-1], header + rows)
            self.files.append(path)
        self.trials.append(trial.trial)
        sync_folder(self._folder)
