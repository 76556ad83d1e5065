"""Corrections for several comparisons."""

import numpy as np
import pandas as pd

from vrbehavior.errors import quoted, refuse

METHODS = {"holm": "holm", "bonferroni": "bonferroni", "fdr": "fdr_bh"}


def corrected(table: pd.DataFrame, correction: str | None) -> pd.DataFrame:
    """Add ``p_adjusted`` after ``p``. All the tests in the table are one family."""
    if correction in (None, "none"):
        return table
    if correction not in METHODS:
        remedy = f"Choose {', '.join(METHODS)} or none"
        raise refuse(f"there is no correction {quoted(correction)}", remedy)
    tested = table["p"].notna().to_numpy()
    adjusted = np.array(table["p"], float)
    if tested.sum() > 1:
        from statsmodels.stats.multitest import multipletests  # slow to import

        adjusted[tested] = multipletests(table["p"][tested], method=METHODS[correction])[1]
    place = table.columns.tolist().index("p") + 1
    table.insert(place, "p_adjusted", adjusted)
    table.insert(place + 1, "correction", correction)
    return table
