"""Print results to standard output and notes to standard error. Control characters are escaped."""

import sys

from vrbehavior._utils.table import Table, printable


def say(text: str = "") -> None:
    """Print a result."""
    print(printable(text))


def show(table: Table) -> None:
    """Print a table of results, with its title and its notes."""
    print(table.as_text())


def note(text: str) -> None:
    """Print progress, a warning or an error."""
    print(printable(text), file=sys.stderr)
