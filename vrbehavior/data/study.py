"""What was logged: trials, and the rotation during each."""

from typing import ClassVar

import pandas as pd

from vrbehavior.data import schema, targets
from vrbehavior.data.record import Contents, Record, check_unique, traces_of
from vrbehavior.errors import refuse


class Study(Record):
    """Trials and samples, before any analysis. ``vrbehavior.read`` makes one from files.

    To make one from tables that are already in our columns, call ``Study(trials, samples)``.
    ``trials`` must say in ``has_trace`` where movement was being recorded. ``samples`` holds
    ``angle_deg``, or the orientation as ``qx``, ``qy``, ``qz`` and ``qw``.
    """

    _TRIAL_COLUMNS = ("always",)
    _FIXED: ClassVar[list[str]] = ["has_trace", *schema.names("trials", ("analysed",))]

    def __init__(self, trials: pd.DataFrame, samples: pd.DataFrame | None = None) -> None:
        if samples is None and "has_trace" not in trials:
            trials = trials.assign(has_trace=False)
        for name in trials.columns.intersection(schema.names("trials", ("analysed",))):
            what = "a Study cannot hold this result of analysis"
            raise refuse(what, "Drop or rename the column", file="the trials table", column=name)
        trials = schema.conform(trials.copy(), "trials")
        check_unique(trials, schema.KEY)
        traces = traces_of(trials, samples, schema.KEY)
        object.__setattr__(self, "_contents", Contents(targets.with_start(trials, traces), traces))
