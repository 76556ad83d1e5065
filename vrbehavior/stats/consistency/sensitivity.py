"""Does a conclusion depend on the detector, or on the rules of exclusion?"""

import itertools
import math
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, cast

import pandas as pd

from vrbehavior._utils.progress import progress
from vrbehavior.data.bare_table import Data, as_record
from vrbehavior.data.devices import HAND, detectors_of, devices_of
from vrbehavior.data.record import Contents, Record, contents_of
from vrbehavior.data.selection import check_choice
from vrbehavior.data.study import Study
from vrbehavior.data.traces import PAPER_GAIN_DEG_S
from vrbehavior.detection.analysis import analyze
from vrbehavior.errors import DataWarning, InputError, quoted, refuse
from vrbehavior.stats.consistency import exclusion_rules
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


def _usual(contents: Contents, given: Mapping[str, Any]) -> tuple[dict[str, Any], float]:
    """Return the options that suit the data, and the speed of their stick at full deflection."""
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
    usual = {"method": grid["method"]}
    if len(devices) == 1 and grid is GRID and (edge_deg_s := devices[0].edge_deg_s):
        # Without its filter, a noisy stick would show only how much noise is counted.
        scale = devices[0].gain_deg_s / PAPER_GAIN_DEG_S
        usual = {
            "method": ("hysteresis", "crossing"),
            "low_pass_hz": (devices[0].low_pass_hz,),
            "edge_threshold_deg_s": (edge_deg_s,),
            "threshold_deg_s": [scale * speed for speed in (150, 100, 250)],
        }
    return usual, max(gains_deg_s, default=PAPER_GAIN_DEG_S)


def _as_table(result: Any) -> pd.DataFrame:
    if isinstance(result, pd.DataFrame):
        return pd.DataFrame(result).reset_index(drop=not any(result.index.names))
    if isinstance(result, pd.Series):
        return result.rename("estimate").reset_index()
    return pd.DataFrame({"estimate": [result]})


def _of_detectors(
    data: Record, table_of: Callable[[Any], pd.DataFrame], given: dict[str, Sequence[Any]]
) -> list[tuple[dict[str, Any], pd.DataFrame]]:
    """Return the settings of each detector that can be used, with its table."""
    if contents_of(data).is_bare_table:
        what = "a DataFrame of trials has no recorded movement in which to detect the actions again"
        raise refuse(
            what,
            "Pass the Study that vb.read returns, or the Behavior from vb.analyze. To vary the "
            "exclusion rules instead, pass over='exclusions'",
        )
    usual, gain_deg_s = _usual(contents_of(data), given)
    every = _specifications(usual | given, gain_deg_s)
    specifications = list(itertools.islice(every, MAX_SPECIFICATIONS + 1))
    _check_count(len(specifications))
    found, skipped = [], []
    with progress("Trying detectors", len(specifications)) as advance:
        for specification in specifications:
            advance(1)
            try:
                with warnings.catch_warnings(action="ignore", category=DataWarning):
                    behavior = analyze(cast("Study", data), **specification)
            except InputError as error:
                skipped.append(error)
                continue
            found.append((behavior.settings["detector"], table_of(behavior)))
    if not found:
        raise skipped[0]
    if skipped:
        message = (
            f"{len(skipped)} combinations of options were skipped, because the detector cannot use "
            f"them. The others are not affected. The first was refused as follows. {skipped[0]}"
        )
        warnings.warn(message, DataWarning, stacklevel=3)
    return found


def _check_count(n: int) -> None:
    if not 0 < n <= MAX_SPECIFICATIONS:
        what = (
            f"the values that you listed give {'too many' if n else 'no'} combinations of settings"
        )
        raise refuse(
            what,
            f"List at least one value for each option, and few enough for {MAX_SPECIFICATIONS:,} "
            "combinations at most",
        )


def sensitivity(
    data: Data, statistic: Callable[[Any], Any], *, over: str | None = None, **options: Any
) -> Result:
    """Repeat an analysis with many detectors or exclusion rules, to see if it depends on them.

    Over the detector, there are by default 156 combinations of method and options. A stick's
    thresholds are scaled to its gain, and turns by hand are tried with the method ``"hand"`` alone.

    Over the exclusions, there are by default up to 108: four levels of the accuracy needed, nine
    rules of trimming, and means, medians or logarithms of the times. The Statistics page lists
    them all. Trials that were excluded before stay excluded.

    Parameters
    ----------
    data : Study, Behavior or DataFrame
        The trials. The detector needs their movement traces, which a DataFrame lacks.
    statistic : callable
        A function that takes the data of one combination, and returns a table, a Series or a
        number. Medians and logarithms are tried only if it passes those data to a function of
        ``vb.stats`` that analyses ``rt_s`` or the rotation slope.
    over : {"detector", "exclusions"}, optional
        What to vary. The default is the detector, unless ``options`` are those of the exclusions.
    **options : list or single value
        The values to try, in place of the default ones. For the detector, any option of
        :func:`vrbehavior.analyze`, as in ``threshold_deg_s=[100, 150]``. For the exclusions:
        ``trim=["none", "2.5 SD", "3 MAD", "0.2 to 10 s"]``, ``min_accuracy=[0, 0.75]`` and
        ``summary=["mean", "median", "log"]``. ``trim_within`` names the columns that define a
        condition, as ``within`` does in ``vb.exclude.by_rt_spread``.

    Returns
    -------
    Result
        Every row that ``statistic`` returned. Draw it with ``vb.plot.specification_curve``.

        - ``specification``: the number of the combination, from 1.
        - ``method``, ``threshold_deg_s`` and so on, or ``min_accuracy``, ``trim`` and ``summary``.
        - the columns of the statistic's table, or ``estimate`` for a Series or a number. If some
          exclusions leave too little for the analysis, it is missing and ``note`` says why.
        - ``n_excluded``, over the exclusions: how many trials the combination left out.
        - ``is_simulated`` and ``result_of``, as in :mod:`vrbehavior.stats`.

    Warns
    -----
    DataWarning
        If the detector cannot use some combinations, which are skipped, or if exclusion rules were
        applied before.

    References
    ----------
    Steegen, S., Tuerlinckx, F., Gelman, A., & Vanpaemel, W. (2016). Increasing transparency through
    a multiverse analysis. *Perspectives on Psychological Science, 11*, 702-712.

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
    >>> sweep = vb.stats.sensitivity(
    ...     behavior, lambda kept: vb.stats.contrast(kept, {180: 1, 0: -1}), trim="3 MAD"
    ... )
    >>> sweep[["summary", "dv"]].head(3)
      summary           dv
    0    mean         rt_s
    1  median  median_rt_s
    2     log       log_rt
    """
    data = as_record(data)
    over = over or ("exclusions" if options.keys() & exclusion_rules.OPTIONS else "detector")
    known = {"detector": list(HAND_GRID), "exclusions": exclusion_rules.OPTIONS}
    check_choice("value of over", over, known)
    for name in options.keys() - known[over]:
        what = f"the {over} {'has' if over == 'detector' else 'have'} no option {quoted(name)}"
        raise refuse(what, f"Choose from {', '.join(known[over])}")
    given: dict[str, Sequence[Any]] = {
        name: list(v) if pd.api.types.is_list_like(v) else [v] for name, v in options.items()
    }
    _check_count(math.prod(len(given[name]) for name in given.keys() & exclusion_rules.RULES))
    sweep = _of_detectors if over == "detector" else exclusion_rules.results
    tables = []
    for number, (settings, result) in enumerate(
        sweep(data, lambda own: _as_table(statistic(own)), given), 1
    ):
        lead = {"specification": number, **settings}
        result = result.rename(columns={name: f"{name}_result" for name in lead})
        tables.append(pd.concat([pd.DataFrame(lead, result.index), result], axis=1))
    table = pd.concat(tables, ignore_index=True).assign(is_simulated=contents_of(data).is_simulated)
    return Result(table if "result_of" in table else table.assign(result_of="sensitivity"))
