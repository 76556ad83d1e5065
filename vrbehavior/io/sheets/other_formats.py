"""Recognise the formats that labs have and we cannot read, and say how to export a table."""

import re

from vrbehavior.errors import refuse

# A pattern in the file's first bytes, the format's name, and how to export a table from it.
BINARY_FORMATS = [
    (
        rb"\AXDF:",
        "a recording of the Lab Streaming Layer (XDF), whose streams are not divided into trials",
        "Load it with pyxdf.load_xdf in Python or load_xdf in MATLAB. Save the stream of the "
        "object's rotation as CSV with the columns trial, time and angle (or qx, qy, qz and qw), "
        "numbering the trials by your marker stream, and save the answers as a second table with "
        "the same trial numbers",
    ),
    (rb"\AMATLAB \d\.\d MAT-file", "a MATLAB file", "Export it as CSV with MATLAB's writetable"),
]
# The same for text, once it is in UTF-8.
TEXT_FORMATS = [
    (
        rb"\*\*\* (Header|LogFrame) Start \*\*\*",
        "an E-Prime text log",
        "Open the session's .edat file in E-DataAid, and export it as tab-delimited text",
    ),
    (
        rb"(?s)\AScenario -.*Logfile written -",
        "a Presentation logfile, with one row for each event",
        "Export a table with one row per trial from Presentation's Analyzer, or write one in PCL",
    ),
    (
        rb"(?i)\A\s*<(!doctype|html|table|\?xml)\b",
        "a web page or XML, whatever its name says",
        "Open it in Excel or LibreOffice, and save it as .xlsx or as CSV",
    ),
    (
        rb"\A[^\0]{0,999}\0",
        "binary data, or text in UTF-16 with no byte-order mark",
        'Save it as CSV (UTF-8), or write encoding = "utf-16-le" at the top of a layout file',
    ),
]


def refuse_formats(formats: list[tuple[bytes, str, str]], data: bytes, file: str) -> None:
    """Refuse a file whose start shows one of the formats."""
    for pattern, name, remedy in formats:
        if re.search(pattern, data[:2000]):
            what = f"vrbehavior cannot read this file, because it is {name}"
            raise refuse(what, remedy, file=file, kind="other_format")
