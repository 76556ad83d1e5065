"""Open the files of one read, within the limit on their size, and note their hashes."""

import gzip
import zlib
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import pyarrow as pa

from vrbehavior._utils.files import sha256_of
from vrbehavior.errors import refuse
from vrbehavior.io.sheets.delimited import read_delimited
from vrbehavior.io.sheets.sheet import MAX_BYTES, Sheet, too_large

_GZIP_MAGIC, _ZIP_MAGIC = b"\x1f\x8b", b"PK\x03\x04"
_PIECE_BYTES = 2**20


class Opener:
    """``known`` holds the plain names of columns, by which a header is told from a title."""

    def __init__(self, known: frozenset[str], *, is_typed: bool = False) -> None:
        self.sources: dict[str, str] = {}
        self._known, self._is_typed = known, is_typed
        self._bytes_left = MAX_BYTES

    def _spend(self, n_bytes: int, path: Path) -> None:
        self._bytes_left -= n_bytes
        if self._bytes_left < 0:
            raise too_large(path)

    def _unpacked(self, path: Path) -> bytes:
        # Measuring first keeps a small file from filling the memory before it is refused.
        with pa.input_stream(path, compression="gzip") as stream:
            while piece := stream.read_buffer(_PIECE_BYTES):
                self._spend(piece.size, path)
        return gzip.decompress(path.read_bytes())

    def _parsed(self, path: Path) -> Sheet:
        with path.open("rb") as file:
            magic = file.read(len(_ZIP_MAGIC))
        read = partial(read_delimited, file=str(path), known=self._known, is_typed=self._is_typed)
        if magic.startswith(_GZIP_MAGIC):
            data = self._unpacked(path)
            return read(lambda: pa.BufferReader(data))
        if magic == _ZIP_MAGIC:
            from vrbehavior.io.sheets.workbook import read_workbook

            return read_workbook(path.read_bytes(), str(path), self._known)
        return read(lambda: pa.OSFile(str(path)))

    def sheet(self, path: Path) -> Sheet:
        """The table in a text, gzip or Excel file."""
        try:
            self._spend(path.stat().st_size, path)
            if not path.is_file():
                raise refuse("this is not an ordinary file", "Give a CSV or Excel file", file=path)
            with ThreadPoolExecutor(1) as beside:
                digest = beside.submit(sha256_of, path)
                sheet = self._parsed(path)
            self.sources[str(path)] = digest.result()
        except FileNotFoundError as error:
            raise refuse("there is no such file", "Check its name and folder", file=path) from error
        except (OSError, EOFError, zlib.error) as error:
            what = f"cannot be read ({error})"
            remedy = "Check that you may read it, and that it is not damaged or cut off"
            raise refuse(what, remedy, file=path) from error
        return sheet
