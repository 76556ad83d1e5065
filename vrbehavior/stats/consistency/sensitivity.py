"""Does a conclusion depend on the detector?"""

import itertools
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import pandas as pd

from vrbehavior._utils.progress import progress
from vrbehavior.data.behavior import Behavior
from vrbehavior.data.devices import HAND, detectors_of, devices_of
from vrbehavior.data.record import Contents, contents_of
from vrbehavior.data.study import Study
from vrbehavior.data.traces import PAPER_GAIN_DEG_S
from vrbehavior.detection.analysis import analyze
from vrbehavior.errors import DataWarning, InputError, quoted, refuse
from vrbehavior.stats.display.result import Result

# The first value of each option is its default.
GRID: dict[str, Sequence[Any]] = {
    "method": ("hysteresis", "crossing", "published"),
    "threshold_deg_s": (150, 50, 250),
    "edge_threshold_deg_s": (25, 45),
    "rate_hz": (100, 200),
    "min_gap_s": (0, 0.3),
    "min_amplitude_deg": (0, 15),
    "smooth_s": (0, 0.05),
}
HAND_GRID = GRID | {
    "method": ("hand",),
    "threshold_deg_s": (40, 30, 60),
    "edge_threshold_deg_s": (15, 25),
    "min_amplitude_deg": (10, 20),
    "smooth_s": (0,),
    "low_pass_hz": (5, 3, 8),
}
MAX_SPECIFICATIONS = 10_000
_NOT_FOR = {
    "crossing": {"edge_threshold_deg_s"},
    "published": {"min_gap_s", "min_amplitude_deg", "smooth_s", "low_pass_hz"},
}


def _specifications(
    given: Mapping[str, Sequence[Any]], gain_deg_s: float
) -> Iterator[dict[str, Any]]:
    """Yield every combination, for each method, of the options that it has."""
    speeds, scale = ("threshold_deg_s", "edge_threshold_deg_s"), gain_deg_s / PAPER_GAIN_DEG_S
    of_stick = GRID | {name: [scale * speed for speed in GRID[name]] for name in speeds}
    for method in given["method"]:
        grid = {**(HAND_GRID if method == "hand" else of_stick), **given}
        names = [name for name in grid if name not in {"method", *_NOT_FOR.get(method, ())}]
        for values in itertools.product(*(grid[name] for name in names)):
            yield {"method": method, **dict(zip(names, values, strict=True))}


def _usual(contents: Contents, given: Mapping[str, Any]) -> tuple[Sequence[Any], float]:
    """Return the methods that suit the data, and the speed of their stick at full deflection."""
    devices = devices_of(contents.trials, contents.traces)
    methods = [detector["method"] for detector, _ in detectors_of(contents)]
    by_hand = {name == HAND for name in methods or [device.name for device in devices]}
    gains_deg_s = {device.gain_deg_s for device in devices if device.name != HAND}
    if (len(by_hand) > 1 and "method" not in given) or (
        len(gains_deg_s) > 1 and "threshold_deg_s" not in given
    ):
        what = "these trials were turned with several devices, which need different thresholds"
        raise refuse(
            what, "Try one at a time, as in data.filter(turned_by='stick', gain_deg_s=360)"
        )
    grid = HAND_GRID if by_hand == {True} else GRID
    return grid["method"], max(gains_deg_s, default=PAPER_GAIN_DEG_S)


def _as_table(result: Any) -> pd.DataFrame:
    if isinstance(result, pd.DataFrame):
        return result.reset_index(drop=not any(result.index.names))
    if isinstance(result, pd.Series):
        return result.rename("estimate").reset_index()
    return pd.DataFrame({"estimate": [result]})


def sensitivity(
    data: Study | Behavior, statistic: Callable[[Behavior], Any], **options: Any
) -> Result:
    """Repeat an analysis with many settings of the action detector, to see if it depends on them.

    By default there are 156 combinations of method and options, which the Statistics page lists.
    A stick's thresholds are scaled to its gain. Turns by hand are tried with the method ``"hand"``
    alone, around its own defaults. Trials that were excluded before stay excluded.

    Parameters
    ----------
    data : Study or Behavior
        The trials with their movement traces. A DataFrame has no traces, and is refused.
    statistic : callable
        A function that takes a ``Behavior`` and returns a table, a Series or a number.
    **options : list or single value
        The values to try for any option of :func:`vrbehavior.analyze`, in place of the default
        ones, as in ``threshold_deg_s=[100, 150]``.

    Returns
    -------
    Result
        Every row that ``statistic`` returned. Draw it with ``vb.plot.specification_curve``.

        - ``specification``: the number of the combination, from 1.
        - ``method``, ``threshold_deg_s`` and so on: the detector's settings.
        - the columns of the statistic's table, or ``estimate`` for a Series or a number.
        - ``is_simulated`` and ``result_of``, as in :mod:`vrbehavior.stats`.

    Warns
    -----
    DataWarning
        If the detector cannot use some combinations. They are skipped.

    Examples
    --------
    >>> import vrbehavior as vb
    >>> behavior = vb.analyze(vb.read(vb.datasets.example_log()))  # simulated
    >>> sweep = vb.stats.sensitivity(
    ...     behavior, lambda found: len(found.actions), method="published", rate_hz=100
    ... )
    >>> sweep[["threshold_deg_s", "edge_threshold_deg_s", "estimate"]].head(3)
       threshold_deg_s  edge_threshold_deg_s  estimate
    0            150.0                  25.0       183
    1            150.0                  45.0       184
    2             50.0                  25.0       195
    """
    if isinstance(data, pd.DataFrame):
        what = "a DataFrame of trials has no recorded movement in which to detect the actions again"
        raise refuse(what, "Pass the Study that vb.read returns, or the Behavior from vb.analyze")
    for name in options.keys() - HAND_GRID.keys():
        known = ", ".join(HAND_GRID)
        raise refuse(f"the detector has no option {quoted(name)}", f"Choose from {known}")
    given = {name: list(v) if pd.api.types.is_list_like(v) else [v] for name, v in options.items()}
    usual_methods, gain_deg_s = _usual(contents_of(data), given)
    given.setdefault("method", list(usual_methods))
    every = _specifications(given, gain_deg_s)
    specifications = list(itertools.islice(every, MAX_SPECIFICATIONS + 1))
    if not 0 < len(specifications) <= MAX_SPECIFICATIONS:
        count = "too many" if specifications else "no"
        what = f"the values that you listed for the detector give {count} combinations of settings"
        raise refuse(
            what,
            f"List at least one value for each option, and few enough for {MAX_SPECIFICATIONS:,} "
            "combinations at most",
        )
    tables: list[pd.DataFrame] = []
    skipped = []
    with progress("Trying detectors", len(specifications)) as advance:
        for specification in specifications:
            advance(1)
            try:
                with warnings.catch_warnings(action="ignore", category=DataWarning):
                    behavior = analyze(data, **specification)
            except InputError as error:
                skipped.append(error)
                continue
            result = _as_table(statistic(behavior))
            lead = {"specification": len(tables) + 1, **behavior.settings["detector"]}
            result = result.rename(columns={name: f"{name}_result" for name in lead})
            tables.append(pd.DataFrame(lead, result.index).join(result))
    if not tables:
        raise skipped[0]
    if skipped:
        message = (
            f"{len(skipped)} combinations of options were skipped, because the detector cannot use "
            f"them. The others are not affected. The first was refused as follows. {skipped[0]}"
        )
        warnings.warn(message, DataWarning, stacklevel=2)
    table = pd.concat(tables, ignore_index=True).assign(is_simulated=contents_of(data).is_simulated)
    return Result(table if "result_of" in table else table.assign(result_of="sensitivity"))
