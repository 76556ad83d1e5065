"""Open the files of one read, within the limit on their size, and note their hashes."""

import codecs
import gzip
import re
import zlib
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import charset_normalizer
import pyarrow as pa

from vrbehavior._utils.files import sha256_of
from vrbehavior.errors import Problem, quoted, refuse
from vrbehavior.io.sheets import json_records
from vrbehavior.io.sheets.delimited import read_delimited
from vrbehavior.io.sheets.header import without_repeated_headers
from vrbehavior.io.sheets.other_formats import BINARY_FORMATS, TEXT_FORMATS, refuse_formats
from vrbehavior.io.sheets.sheet import ENCODINGS, MAX_BYTES, Hints, Sheet, too_large

_GZIP_MAGIC, _ZIP_MAGIC = b"\x1f\x8b", b"PK\x03\x04"
_PARQUET_MAGIC = b"PAR1\x15"  # with the first byte of a page, since a header may begin with PAR1
_OLD_OFFICE_MAGIC, _SPSS_MAGICS = b"\xd0\xcf\x11\xe0", (b"$FL2", b"$FL3")
_PIECE_BYTES = 2**20
_NAME_ENCODING = 'name its encoding at the top of a layout file, as in encoding = "cp1250"'


def _decode(data: bytes, hints: Hints, file: str) -> tuple[str, list[Problem]]:
    """Return a file's text, with a warning if it was taken to be Windows-1252."""
    data = data.removeprefix(codecs.BOM_UTF8)  # a logger may write the mark, and then other text
    # With no sample, the library takes the first encoding in which every byte is valid. Its
    # statistics misread short files with one odd character, such as Zoë or 60°.
    text = charset_normalizer.from_bytes(
        data, steps=1, chunk_size=0, cp_isolation=list(hints.encodings), preemptive_behaviour=False
    ).best()
    if text is None:
        what = f"the file is not a text table in {' or '.join(hints.encodings)}".replace("_", "-")
        raise refuse(what, f"Save it as CSV (UTF-8) or as .xlsx, or {_NAME_ENCODING}", file=file)
    if text.encoding != "cp1252" or hints.encodings != ENCODINGS:
        return str(text), []
    at = next(re.finditer(r"[^\x00-\x7f]", str(text))).start()
    cells = re.split(r'[,;|"\t\r\n]', str(text)[max(at - 20, 0) : at + 20])
    example = quoted(next(cell for cell in cells if not cell.isascii()))
    what = f"the file is not in UTF-8, so it was read as Windows-1252 text, which gives {example}"
    return str(text), [Problem(what, f"If that is misspelt, {_NAME_ENCODING}", file)]


class Opener:
    """Opens the files of one read. The arguments are the fields of ``Hints``."""

    def __init__(self, known: frozenset[str], **hints: Any) -> None:
        self.sources: dict[str, str] = {}
        self._hints = Hints(known, **hints)
        self._n_bytes, self._n_bytes_read = Counter[Path](), 0

    def _count_bytes(self, n_bytes: int, path: Path) -> None:
        self._n_bytes[path] += n_bytes
        self._n_bytes_read += n_bytes
        if self._n_bytes_read > MAX_BYTES:
            raise too_large(path)

    def _parse(self, path: Path, hints: Hints) -> Sheet:
        data = path.read_bytes()
        if data.startswith(_ZIP_MAGIC):
            from vrbehavior.io.sheets.workbook import read_workbook

            return read_workbook(data, str(path), hints)
        if data.startswith(_PARQUET_MAGIC):
            from vrbehavior.io.sheets.parquet import read_parquet

            return read_parquet(data, str(path))
        if data.startswith(_OLD_OFFICE_MAGIC):
            from vrbehavior.io.sheets.old_workbook import read_old_workbook

            return read_old_workbook(data, str(path), hints)
        if data.startswith(_SPSS_MAGICS):
            from vrbehavior.io.sheets.spss import read_spss

            return read_spss(path, hints)
        if data.startswith(_GZIP_MAGIC):
            # Measuring first keeps a small file from filling the memory before it is refused.
            with pa.input_stream(path, compression="gzip") as stream:
                while piece := stream.read_buffer(_PIECE_BYTES):
                    self._count_bytes(piece.size, path)
            data = gzip.decompress(data)
        refuse_formats(BINARY_FORMATS, data, str(path))
        text, warnings = _decode(data, hints, str(path))
        del data  # each copy of a long log is a large part of the memory in use
        if json_records.START.match(text):
            sheet = json_records.read_json(text, str(path))
        else:
            refuse_formats(TEXT_FORMATS, text[:2000].encode(), str(path))
            sheet = read_delimited(text, str(path), hints)
        return replace(sheet, warnings=(*warnings, *sheet.warnings))

    def sheet(self, path: Path, **hints: Any) -> Sheet:
        """Read the table in a file of any format. ``hints`` replace those of the opener."""
        with self._opening(path):
            sheet = self._parse(path, replace(self._hints, **hints))
        unpacked_bytes = sum(column.nbytes - 4 * len(column) for column in sheet.columns.values())
        self._count_bytes(max(unpacked_bytes - self._n_bytes[path], 0), path)
        return without_repeated_headers(sheet)

    def text(self, path: Path) -> str:
        """Read a file that is no table."""
        with self._opening(path):
            return _decode(path.read_bytes(), self._hints, str(path))[0]

    def forget(self, path: Path) -> None:
        """Leave a file that was only looked at out of the hashes, and out of the limit."""
        self.sources.pop(str(path), None)
        self._n_bytes_read -= self._n_bytes.pop(path, 0)

    @contextmanager
    def _opening(self, path: Path) -> Iterator[None]:
        try:
            self._count_bytes(path.stat().st_size, path)
            if not path.is_file():
                what = "this is a folder or a device, and not an ordinary file"
                raise refuse(what, "Give the name of a CSV or Excel file", file=path)
            with ThreadPoolExecutor(1) as pool:
                digest = pool.submit(sha256_of, path)
                yield
            self.sources[str(path)] = digest.result()
        except FileNotFoundError as error:
            remedy = "Correct the file's name or its folder"
            raise refuse("there is no such file", remedy, file=path) from error
        except (OSError, EOFError, zlib.error) as error:
            what = f"the file cannot be read ({getattr(error, 'strerror', None) or error})"
            remedy = (
                "If it is damaged or cut off, copy it again from the original. If access was "
                "denied, get permission to read it"
            )
            raise refuse(what, remedy, file=path) from error
