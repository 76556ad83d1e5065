"""Find the files that only repeat others' trials: pooled files, and a log saved in two formats."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from vrbehavior._utils.arrays import Floats
from vrbehavior.errors import counted, refuse
from vrbehavior.io.finding.folders import suffix_of
from vrbehavior.io.formats.bids import names as bids_names
from vrbehavior.io.opening.candidates import Candidate
from vrbehavior.io.sheets import cells
from vrbehavior.io.sheets.sheet import Sheet, Text

_POOLED = re.compile(r"(?<![a-z])(pooled|all|merged|combined)(?![a-z])", re.IGNORECASE)
_POOL = "a pooled file, whose trials are all in the other logs"
_TELLING = ("participant", "setup", "session", "trial", "disparity", "rt")
_PREFERRED = (".csv", ".tsv", ".txt", ".xlsx")


@dataclass(eq=False)
class _Table:
    file: Candidate
    sheet: Sheet

    def text(self, name: str) -> Text:
        return self.sheet.columns[self.file.columns[name]]

    def response_times(self) -> Floats:
        values = cells.numbers(self.text("rt"), ",").values
        return values[np.isfinite(values)]

    def is_of_several(self) -> bool:
        """Whether it names several participants."""
        return "participant" in self.file.columns and len(self.text("participant").unique()) > 1

    def rows(self, names: Sequence[str]) -> set[int]:
        """Return a hash of each row, which is the same for 1.5 and for 1.50."""
        columns = {}
        for name in names:
            values, wrong = cells.numbers(self.text(name), ",")
            columns[name] = values.round(6)
            words = cells.lowered(self.text(name)).to_numpy(zero_copy_only=False)
            columns[f"{name} as words"] = np.where(wrong, words, "")
        return set(pd.util.hash_pandas_object(pd.DataFrame(columns), index=False).tolist())


def _in_other_formats(tables: Sequence[_Table]) -> dict[Candidate, str]:
    """Of files with one name and the same response times, keep the one that says most."""
    namesakes = defaultdict(list)
    for table in tables:
        path = table.file.path
        if name := bids_names.Name.of_data(path):
            key = str(sorted(item for item in name.entities.items() if item[0] != "tracksys"))
        else:
            key = str(path.with_name(path.name.removesuffix(".gz")).with_suffix(""))
        namesakes[key].append(table)

    def rank(table: _Table) -> tuple[bool, bool, int]:
        path = table.file.path
        return (
            bool(bids_names.recordings_of(path)),
            suffix_of(path) in _PREFERRED,
            len(table.file.columns),
        )

    copies = {}
    for own in (own for own in namesakes.values() if len(own) > 1):
        kept = max(own, key=rank)
        for table in (table for table in own if table is not kept and not rank(table)[0]):
            ours, theirs = table.response_times(), kept.response_times()
            if len(ours) == len(theirs) and np.allclose(ours, theirs):
                copies[table.file] = "the same trials as a log of the same name, in another format"
    return copies


def _in_pooled_files(tables: Sequence[_Table]) -> dict[Candidate, str]:
    """Pass over a pooled file if others hold all its trials, and else those that it holds."""
    names = [name for name in _TELLING if all(name in table.file.columns for table in tables)]
    fewest = min(table.file.n_rows for table in tables)
    pools = [
        table
        for table in sorted(tables, key=lambda table: -table.file.n_rows)
        if table.is_of_several()
        or _POOLED.search(table.file.path.stem)
        or ("participant" not in names and table.file.n_rows >= 2 * fewest)
    ]
    rows = {table: table.rows(names) for table in (tables if pools else ())}
    copies: dict[Candidate, str] = {}
    for pool in (pool for pool in pools if pool.file not in copies):
        # A plain copy of a file is more likely a mistake, and is refused as one.
        most_rows = pool.file.n_rows - (not _POOLED.search(pool.file.path.stem))
        others = (t for t in tables if t is not pool and t.file.n_rows <= most_rows)
        members = [t for t in others if t.file not in copies]
        members = [t for t in members if 2 * len(rows[t] & rows[pool]) > len(rows[t])]
        held = set[int]().union(*(rows[table] for table in members))
        is_pool = pool.is_of_several() or _POOLED.search(pool.file.path.stem)
        if not is_pool and (len(members) < 2 or len(held) < sum(len(rows[t]) for t in members)):
            continue
        if held >= rows[pool]:
            copies[pool.file] = _POOL
            continue
        for table in members:
            if extra := len(rows[table] - rows[pool]):
                what = (
                    f"most of this file's trials are also in {pool.file.path}, but the two files "
                    f"differ in {counted(extra, 'row')}"
                )
                remedy = "Move one of the two out of the folder, so that no trial counts twice"
                raise refuse(what, remedy, file=table.file.path)
            copies[table.file] = "all its trials are in a pooled file, which was read instead"
    return copies


def _lines(file: Candidate) -> set[bytes]:
    return set(map(bytes.strip, file.path.read_bytes().splitlines())) - {b""}


def _pooled_without_header(logs: Sequence[Candidate], tables: Sequence[_Table]) -> list[Candidate]:
    """Find the files to which a program added each line of its logs, but no header."""
    headless = [file for file in logs if file.is_lookalike and file.lines and not file.has_header]
    logged = set[bytes]().union(*(_lines(table.file) for table in (tables if headless else ())))
    return [file for file in headless if _lines(file) <= logged]


def copies(logs: Sequence[Candidate]) -> dict[Candidate, str]:
    """Return the tables of a folder whose trials are all read from others, with the reasons."""
    tables = [
        _Table(file, file.sheet)
        for file in logs
        if file.folder and file.sheet and not file.sheet.damaged and "rt" in file.measures
    ]
    sound = [table for table in tables if not table.file.is_lookalike]
    found = _in_other_formats(tables) | dict.fromkeys(_pooled_without_header(logs, sound), _POOL)
    tables = [table for table in tables if table.file not in found]
    return found | (_in_pooled_files(tables) if len(tables) > 1 else {})
