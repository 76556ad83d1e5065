"""Sort text as people do: 2 before 10. Four lines do not earn a dependency."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray


def natural_key(text: str) -> tuple[list[Any], str]:
    """Return a key that sorts "2" before "10", and "P2" before "P10"."""
    parts = re.split(r"([0-9]+)", text)
    digits = [(len(part.lstrip("0")), part.lstrip("0")) for part in parts[1::2]]
    return list(zip(parts[::2], [*digits, (-1, "")], strict=True)), text


def natural_order(frame: pd.DataFrame, columns: Sequence[str]) -> NDArray[np.intp]:
    """Return the row positions that sort a table by text ``columns`` with no missing values."""
    ranks = []
    for column in reversed(columns):
        codes, values = pd.factorize(frame[column])
        keys = [natural_key(str(value)) for value in values.tolist()]
        ranks.append(np.argsort(sorted(range(len(keys)), key=keys.__getitem__))[codes])
    return np.lexsort(ranks)
