"""Does a conclusion depend on the detector?"""

import itertools
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import pandas as pd

from vrbehavior._utils.progress import progress
from vrbehavior.data.behavior import Behavior
from vrbehavior.data.record import contents_of
from vrbehavior.data.study import Study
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


def _specifications(given: Mapping[str, Sequence[Any]]) -> Iterator[dict[str, Any]]:
    """Yield every combination, for each method, of the options that it has."""
    for method in given["method"]:
        grid = {**(HAND_GRID if method == "hand" else GRID), **given}
        names = [name for name in grid if name not in {"method", *_NOT_FOR.get(method, ())}]
        for values in itertools.product(*(grid[name] for name in names)):
            yield {"method": method, **dict(zip(names, values, strict=True))}


def _as_table(result: Any) -> pd.DataFrame:
    if isinstance(result, pd.DataFrame):
        return result.reset_index(drop=not any(result.index.names))
    if isinstance(result, pd.Series):
        return result.rename("estimate").reset_index()
    return pd.DataFrame({"estimate": [result]})


def sensitivity(
    data: Study | Behavior, statistic: Callable[[Behavior], Any], **options: Any
) -> pd.DataFrame:
    """Run ``statistic`` after every combination of detector and options: 156 by default.

    ``statistic`` takes a ``Behavior`` and returns a table, a Series or a number. The result holds
    all its rows, each led by its ``specification`` and the detector's options; draw it with
    ``plot.specification_curve``. To change the values tried, name an option of ``analyze``:
    ``threshold_deg_s=[100, 150]``. Exclusions made before stay as they are. Data that
    was analysed with ``"hand"`` is tried with that method, around its own defaults.
    """
    for name in options.keys() - HAND_GRID.keys():
        known = ", ".join(HAND_GRID)
        raise refuse(f"the detector has no option {quoted(name)}", f"Choose from {known}")
    given = {name: list(v) if pd.api.types.is_list_like(v) else [v] for name, v in options.items()}
    by_hand = (
        isinstance(data, Behavior) and data.settings.get("detector", {}).get("method") == "hand"
    )
    given.setdefault("method", list((HAND_GRID if by_hand else GRID)["method"]))
    specifications = list(itertools.islice(_specifications(given), MAX_SPECIFICATIONS + 1))
    if not 0 < len(specifications) <= MAX_SPECIFICATIONS:
        what = f"the options must make from 1 to {MAX_SPECIFICATIONS:,} combinations"
        raise refuse(what, "Give each option a few values")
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
        message = f"{len(skipped)} combinations were skipped. The first: {skipped[0]}"
        warnings.warn(message, DataWarning, stacklevel=2)
    table = pd.concat(tables, ignore_index=True)
    return Result(table.assign(is_simulated=contents_of(data).is_simulated))
