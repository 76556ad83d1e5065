"""A table of results, which is a DataFrame."""

import pandas as pd


class Result(pd.DataFrame):
    """A DataFrame of results."""
