"""Open the files of one read, within the limit on their size, and note their hashes."""

import gzip
import re
import zlib
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import Any

import charset_normalizer
import pyarrow as pa

from vrbehavior._utils.files import sha256_of
from vrbehavior.errors import Problem, quoted, refuse
from vrbehavior.io.sheets.delimited import read_delimited
from vrbehavior.io.sheets.header import without_repeated_headers
from vrbehavior.io.sheets.other_formats import refuse_other_formats
from vrbehavior.io.sheets.sheet import ENCODINGS, MAX_BYTES, Hints, Sheet, too_large

_GZIP_MAGIC, _ZIP_MAGIC = b"\x1f\x8b", b"PK\x03\x04"
_PARQUET_MAGIC = b"PAR1\x15"  # with the first byte of a page, since a header may begin with PAR1
_PIECE_BYTES = 2**20
_BETWEEN_WORDS = r'[,;|"\t\r\n]'


def _decode(data: bytes, encodings: Sequence[str], file: str) -> tuple[str, str]:
    """Return the text, and the first of ``encodings`` in which every byte is valid."""
    # With no sample to guess from, validity alone decides.
    match = charset_normalizer.from_bytes(
        data, steps=1, chunk_size=0, cp_isolation=list(encodings), preemptive_behaviour=False
    ).best()
    if match is None or "\0" in str(match)[:1000]:
        what = f"this is not a text table in {' or '.join(encodings)}".replace("_", "-")
        remedy = "Save it as CSV (UTF-8) or as .xlsx, or state its encoding in a layout file"
        raise refuse(what, remedy, file=file)
    return str(match), match.encoding


def _encoding_warning(text: str, file: str) -> Problem:
    at = next(re.finditer(r"[^\x00-\x7f]", text)).start()
    before = re.split(_BETWEEN_WORDS, text[max(at - 20, 0) : at])[-1]
    word = before + re.split(_BETWEEN_WORDS, text[at : at + 20])[0]
    what = f"its encoding was taken to be Windows-1252 (cp1252), which gives {quoted(word)}"
    remedy = 'If that is misspelt, begin a layout file with encoding = "cp1250" or the right one'
    return Problem(what, remedy, file)


class Opener:
    """Opens the files of one read. The arguments are the fields of ``Hints``."""

    def __init__(self, known: frozenset[str], **hints: Any) -> None:
        self.sources: dict[str, str] = {}
        self._hints = Hints(known, **hints)
        self._bytes_left = MAX_BYTES

    def _count_bytes(self, n_bytes: int, path: Path) -> None:
        self._bytes_left -= n_bytes
        if self._bytes_left < 0:
            raise too_large(path)

    def _parse(self, path: Path) -> Sheet:
        data = path.read_bytes()
        if data.startswith(_ZIP_MAGIC):
            from vrbehavior.io.sheets.workbook import read_workbook

            return read_workbook(data, str(path), self._hints)
        if data.startswith(_PARQUET_MAGIC):
            from vrbehavior.io.sheets.parquet import read_parquet

            return read_parquet(data, str(path))
        if data.startswith(_GZIP_MAGIC):
            # Measuring first keeps a small file from filling the memory before it is refused.
            with pa.input_stream(path, compression="gzip") as stream:
                while piece := stream.read_buffer(_PIECE_BYTES):
                    self._count_bytes(piece.size, path)
            data = gzip.decompress(data)
        refuse_other_formats(data, path)
        text, encoding = _decode(data, self._hints.encodings, str(path))
        was_guessed = encoding == "cp1252" and self._hints.encodings == ENCODINGS
        warnings = [_encoding_warning(text, str(path))] if was_guessed else []
        del data  # each copy of a long log is a large part of the memory in use
        data = text.encode()
        del text
        sheet = read_delimited(data, str(path), self._hints)
        return replace(sheet, warnings=(*warnings, *sheet.warnings))

    def sheet(self, path: Path) -> Sheet:
        """Read the table in a text, gzip, Excel or Parquet file."""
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
            what = f"cannot be read ({getattr(error, 'strerror', None) or error})"
            remedy = "Check its name, that you may read it, and that it is not damaged or cut off"
            raise refuse(what, remedy, file=path) from error
        return without_repeated_headers(sheet)
