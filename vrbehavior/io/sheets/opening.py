"""Open the files of one read, within the limit on their size, and note their hashes."""

import gzip
import zlib
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import charset_normalizer
import pyarrow as pa

from vrbehavior._utils.files import sha256_of
from vrbehavior.errors import refuse
from vrbehavior.io.sheets.delimited import read_delimited
from vrbehavior.io.sheets.sheet import MAX_BYTES, Sheet, too_large

ENCODINGS = ("utf_8", "utf_16", "cp1252")

_GZIP_MAGIC, _ZIP_MAGIC = b"\x1f\x8b", b"PK\x03\x04"
_PIECE_BYTES = 2**20


def _decode(data: bytes, encodings: Sequence[str], path: Path) -> str:
    # With no sample to guess from, the first encoding in which every byte is valid is taken.
    match = charset_normalizer.from_bytes(
        data, steps=1, chunk_size=0, cp_isolation=list(encodings), preemptive_behaviour=False
    ).best()
    if match is None or "\0" in str(match)[:1000]:
        raise refuse("this is not a text table", "Save it as CSV (UTF-8) or as .xlsx", file=path)
    return str(match)


class Opener:
    """``known`` holds the plain names of columns, by which a header is told from a title."""

    def __init__(self, known: frozenset[str], *, is_typed: bool = False) -> None:
        self.sources: dict[str, str] = {}
        self._known, self._is_typed = known, is_typed
        self._bytes_left = MAX_BYTES

    def _count_bytes(self, n_bytes: int, path: Path) -> None:
        self._bytes_left -= n_bytes
        if self._bytes_left < 0:
            raise too_large(path)

    def _parse(self, path: Path) -> Sheet:
        data = path.read_bytes()
        if data.startswith(_ZIP_MAGIC):
            from vrbehavior.io.sheets.workbook import read_workbook

            return read_workbook(data, str(path), self._known)
        if data.startswith(_GZIP_MAGIC):
            # Measuring first keeps a small file from filling the memory before it is refused.
            with pa.input_stream(path, compression="gzip") as stream:
                while piece := stream.read_buffer(_PIECE_BYTES):
                    self._count_bytes(piece.size, path)
            data = gzip.decompress(data)
        data = _decode(data, ENCODINGS, path).encode()
        return read_delimited(data, str(path), self._known, is_typed=self._is_typed)

    def sheet(self, path: Path) -> Sheet:
        """Read the table in a text, gzip or Excel file."""
        try:
            self._count_bytes(path.stat().st_size, path)
            if not path.is_file():
                raise refuse("this is not an ordinary file", "Give a CSV or Excel file", file=path)
            with ThreadPoolExecutor(1) as pool:
                digest = pool.submit(sha256_of, path)
                sheet = self._parse(path)
            self.sources[str(path)] = digest.result()
        except FileNotFoundError as error:
            raise refuse("there is no such file", "Check its name and folder", file=path) from error
        except (OSError, EOFError, zlib.error) as error:
            what = f"cannot be read ({error})"
            remedy = "Check that you may read it, and that it is not damaged or cut off"
            raise refuse(what, remedy, file=path) from error
        return sheet
