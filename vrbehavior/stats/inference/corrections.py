"""Corrections for several comparisons."""

from vrbehavior.data.selection import check_choice
from vrbehavior.stats.display.result import Result


def corrected(table: Result, correction: str | None) -> Result:
    """Add ``p_adjusted`` after ``p``. All the tests in the table are one family."""
    if correction in (None, "none"):
        return table
    check_choice("correction", correction, ["holm", "bonferroni", "fdr", "none"])
    import pingouin  # slow to import

    _, adjusted = pingouin.multicomp(table["p"].to_numpy(float), method=correction)  # skips NaN
    place = table.columns.tolist().index("p") + 1
    table.insert(place, "p_adjusted", adjusted)
    table.insert(place + 1, "correction", correction)
    return Result(table)  # or it would print these as columns that the user added
