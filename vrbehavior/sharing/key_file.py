"""The key to an anonymised data set: each participant's code, and each text that was replaced."""

import csv
import re
import secrets
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from vrbehavior._utils.files import check_outputs, whole_file
from vrbehavior.data.csv_tables import unmarked_names, write_csv
from vrbehavior.data.schema import TEXT
from vrbehavior.errors import refuse
from vrbehavior.io.formats.bids import key_file_of

_HEADER = ["participant", "code", "column", "original", "replacement"]
# Without vowels and digits, a code spells no word, and no spreadsheet takes it for a number.
_ALPHABET, _LENGTH = "bcdfghjkmnpqrstvwxz", 6
_CODE = re.compile(f"[{_ALPHABET}]{{{_LENGTH}}}")


class Key:
    """Each participant's code, and their rows of column, original and replacement."""

    def __init__(self, folder: Path, inputs: Iterable[str]) -> None:
        """Take up an earlier key, if there is one, so that sharing again changes no one's code."""
        self.codes: dict[str, str] = {}
        self._replaced: dict[str, list[list[str]]] = defaultdict(list)
        self._path = earlier = key_file_of(folder)
        if not earlier.exists():
            return
        check_outputs([earlier], map(Path, inputs))
        try:
            with earlier.open(encoding="utf-8-sig", newline="") as file:
                header, *rows = filter(any, csv.reader(file))
            is_ours = header in (_HEADER, _HEADER[:2])
            for name, code, *replaced in map(unmarked_names, rows):
                is_ours &= self.codes.setdefault(name, code) == code and bool(_CODE.fullmatch(code))
                if any(replaced):
                    self._replaced[name].append(replaced)
        except (OSError, ValueError, csv.Error):
            is_ours = False
        if not is_ours or len(set(self.codes.values())) < len(self.codes):
            what = (
                "the list of participants' anonymous codes would replace this file, which is not "
                "as vrbehavior wrote it"
            )
            raise refuse(what, "Move this file away, or name another output folder", file=earlier)

    def forget(self, participants: Iterable[str]) -> None:
        """Drop those who withdrew."""
        for name in participants:
            self.codes.pop(name, None)

    def add(self, participants: Iterable[str]) -> None:
        """Draw a code for each participant who has none, with no seed that could repeat it."""
        taken = set(self.codes.values())
        for name in participants:
            self._replaced[name] = []
            while name not in self.codes:
                code = "".join(secrets.choice(_ALPHABET) for _ in range(_LENGTH))
                if code not in taken:
                    taken.add(code)
                    self.codes[name] = code

    def note(self, column: str, rows: pd.DataFrame) -> None:
        """Record ``rows`` of a participant, one of their values in a column, and its code."""
        for who, old, new in rows.dropna().drop_duplicates().to_numpy():
            self._replaced[who].append([column, old, new])

    def write(self) -> None:
        """Write a file that only its owner can read."""
        rows = [
            [name, code, *row]
            for name, code in self.codes.items()
            for row in self._replaced[name] or [["", "", ""]]
        ]
        table = pd.DataFrame(rows, columns=_HEADER, dtype=TEXT)
        with whole_file(self._path) as draft:
            draft.touch(0o600)
            with draft.open("wb") as stream:
                write_csv(table if table["column"].ne("").any() else table[_HEADER[:2]], stream)
