"""A table of results: a DataFrame that prints only what a reader needs first."""

import contextlib
from collections.abc import Callable, Hashable
from typing import Any

import pandas as pd

from vrbehavior._utils.table import Table
from vrbehavior.stats.display.summary import summary_table


class Result(pd.DataFrame):
    """A DataFrame of results, which prints a summary that fits on a screen.

    The summary shows what each row is about, its estimate, 95% interval and p, and any column that
    you have added. Under it stand the trials that were used and every note. All the other columns
    are still there: choosing or dropping columns gives a plain DataFrame, which prints as usual.

    Parameters
    ----------
    *args, **kwargs
        As for ``pandas.DataFrame``. The functions of ``vb.stats`` make a Result for you.

    Examples
    --------
    >>> import vrbehavior as vb
    >>> result = vb.stats.rotation_slope(vb.read(vb.datasets.example_log()))  # simulated data
    >>> result[["measure", "n_participants"]]
                measure  n_participants
    0  slope_ms_per_deg               6
    """

    _metadata = ["_own_columns"]  # noqa: RUF012 (pandas pickles the attributes in this list)

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._own_columns: frozenset[Hashable] = frozenset(self.columns)

    @property
    def _constructor(self) -> Callable[..., pd.DataFrame]:
        """What pandas calls to make a frame from this one: a Result only while it is whole."""

        def make(*args: Any, **kwargs: Any) -> pd.DataFrame:
            frame: pd.DataFrame = pd.DataFrame(*args, **kwargs)
            if not set(self.columns) <= set(frame.columns):
                return frame
            result = Result(frame)
            result._own_columns = self._own_columns
            return result

        return make

    def _summary(self) -> Table | None:
        # A user can change a frame in any way, and printing it must still work.
        with contextlib.suppress(Exception):
            added = [name for name in self.columns if name not in self._own_columns]
            return summary_table(pd.DataFrame(self), added)
        return None

    def __repr__(self) -> str:
        table = self._summary()
        return table.as_text() if table else repr(pd.DataFrame(self))

    def _repr_html_(self) -> str | None:
        table = self._summary() if pd.get_option("display.notebook_repr_html") else None
        return table.as_html() if table else super()._repr_html_()  # type: ignore[misc]
