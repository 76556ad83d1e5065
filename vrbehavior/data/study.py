"""What was logged: trials, and the rotation during each."""

from typing import ClassVar

import pandas as pd

from vrbehavior.data import schema, targets
from vrbehavior.data.record import Contents, Record, check_unique, traces_of
from vrbehavior.errors import refuse


def study_contents(trials: pd.DataFrame, samples: pd.DataFrame | None) -> Contents:
    """Check the tables of a Study."""
    if samples is None and "has_trace" not in trials:
        trials = trials.assign(has_trace=False)
    for name in trials.columns.intersection(schema.names("trials", ("analysed",))):
        what = "this column is a result of vb.analyze, which a Study cannot hold"
        raise refuse(what, "Drop or rename the column", file="the trials table", column=name)
    trials = schema.conform(trials.copy(), "trials")
    check_unique(trials, schema.KEY)
    traces = traces_of(trials, samples, schema.KEY)
    return Contents(targets.with_start(trials, traces), traces)


class Study(Record):
    """The trials of a study and their logged samples, before any analysis.

    ``vb.read`` makes a Study from your logs. Call ``Study`` itself only with tables that already
    have vrbehavior's columns. A Study never changes: ``filter`` and ``assign`` return a new one.

    It is indexed like a DataFrame of its trials. ``len(study)`` is the number of trials,
    ``study["rt_s"]`` is a column, and ``study[["participant", "rt_s"]]`` is a table.
    ``study[mask]``, with True or False for each trial, is the same as ``study.filter(mask)``.

    Parameters
    ----------
    trials : DataFrame
        A row for each trial, with at least ``participant`` and ``trial``. If there are samples, the
        column ``has_trace`` must say in which trials movement was being recorded.
    samples : DataFrame, default None
        A row for each sample, with its trial's key, ``time_s``, and either ``angle_deg`` or the
        orientation as ``qx``, ``qy``, ``qz`` and ``qw``.

    Examples
    --------
    These three trials are made up.

    >>> import pandas as pd
    >>> import vrbehavior as vb
    >>> trials = pd.DataFrame({"participant": "P01", "trial": [1, 2, 3], "rt_s": [1.2, 3.4, 2.0]})
    >>> study = vb.Study(trials)
    >>> len(study), study["rt_s"].tolist()
    (3, [1.2, 3.4, 2.0])
    >>> study[study["rt_s"] < 3]
    Study(2 trials, 1 participant, 1 excluded)
    """

    _TRIAL_COLUMNS = ("always",)
    _FIXED: ClassVar[list[str]] = ["has_trace", *schema.names("trials", ("analysed",))]

    def __init__(self, trials: pd.DataFrame, samples: pd.DataFrame | None = None) -> None:
        object.__setattr__(self, "_contents", study_contents(trials, samples))
