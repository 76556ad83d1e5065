"""Column names that SPSS accepts as variable names."""

import re
from collections.abc import Iterable

MAX_NAME_BYTES = 64
_RESERVED = {"all", "and", "by", "eq", "ge", "gt", "le", "lt", "ne", "not", "or", "to", "with"}


def spss_names(names: Iterable[str]) -> list[str]:
    """Make each name start with a letter, fit in 64 bytes, and differ by more than letter case.

    A long name keeps both its ends, which hold the measure and the cell.
    """
    taken, legal = set(_RESERVED), []
    for name in names:
        kept = "".join(c if c.isalpha() or c.isdecimal() else " " for c in name)
        stem = re.sub(r"^(?=\d|$)", "v_", "_".join(kept.split())).encode()
        number, candidate = 1, ""
        while not candidate or candidate.casefold() in taken:
            suffix = f"_{number}" if number > 1 else ""
            room = MAX_NAME_BYTES - len(suffix)
            fitted = stem if len(stem) <= room else stem[:20] + b"_" + stem[21 - room :]
            number, candidate = number + 1, fitted.decode(errors="ignore").rstrip("_") + suffix
        taken.add(candidate.casefold())
        legal.append(candidate)
    return legal
