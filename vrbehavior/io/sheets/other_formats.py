"""Recognise files that labs have and that hold no table we read, and say how to get one."""

import re
from pathlib import Path

from vrbehavior.errors import refuse

# A pattern in the file's first bytes, the format's name, and how to export a table from it.
_FORMATS = [
    (
        rb"\*\*\* (Header|LogFrame) Start \*\*\*",
        "an E-Prime text log",
        "Open the session's .edat file in E-DataAid, and export it as tab-delimited text",
    ),
    (
        rb"(?s)\AScenario -.*Logfile written -",
        "a Presentation logfile, with one row an event",
        "Export a table with one row a trial from Presentation's Analyzer, or write one in PCL",
    ),
    (
        rb'\A\s*(\[\s*)?\{\s*"',
        "JSON or JSON Lines",
        "Export it as CSV. In Python, read takes the table from pandas.read_json(path), "
        "with lines=True for JSON Lines",
    ),
    (
        rb"\A\xd0\xcf\x11\xe0",
        "an old Excel workbook (.xls), an E-Prime data file or the like",
        "Open it in its program, and save or export it as .xlsx or CSV",
    ),
    (rb"\A\$FL[23]@", "an SPSS data file", "Export it from SPSS as CSV"),
    (rb"\AMATLAB \d\.\d MAT-file", "a MATLAB file", "Export a CSV table with writetable"),
]


def refuse_other_formats(data: bytes, path: Path) -> None:
    """Refuse a file whose start shows one of the formats."""
    # The patterns are ASCII, which UTF-16 only pads with zeros.
    head = data[:2000].lstrip(b"\xef\xbb\xbf\xff\xfe").replace(b"\0", b"")
    for pattern, name, remedy in _FORMATS:
        if re.search(pattern, head):
            raise refuse(
                f"this is {name}, which cannot be read", remedy, file=path, kind="other_format"
            )
