"""Print results to standard output and notes to standard error. Control characters are escaped."""

import io
import os
import sys

from vrbehavior._utils.table import Table, printable


def tolerate_any_character() -> None:
    """Escape what the terminal's encoding lacks, in place of failing on it."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")


def say(text: str = "") -> None:
    """Print a result."""
    print(printable(text))


def show(table: Table) -> None:
    """Print a table of results, with its title and its notes."""
    print(table.as_text())


def note(text: str) -> None:
    """Print progress, a warning or an error."""
    print(printable(text), file=sys.stderr)


def explain(error: OSError) -> str:
    """Return a message for an error of the operating system, such as a full disk."""
    place = f"{error.filename}: " if error.filename else ""
    remedy = (
        "Check the file's name, that you may read and write there, and that the disk is not full"
    )
    return f"{place}{error.strerror or error}. {remedy}."


def discard_unwritable_output() -> None:
    """Keep Python from failing once more, at exit, on results that cannot be written."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
