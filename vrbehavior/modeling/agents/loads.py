"""What else a perception may say of a pair, on which an aligner's times and errors may depend.

Each load multiplies a time or a noise by exp(b (x - usual)), where b is a parameter such as
``time_per_hidden``. So a pair with the usual values is not changed, and no b belongs to one shape.
"""

from collections.abc import Mapping

import numpy as np

from vrbehavior._utils.arrays import Floats

Loads = Mapping[str, Floats]

# Each load's usual value, which is near its mean in the studies that the defaults were fitted to,
# and the largest b that a fit tries.
_LOADS = {
    "hidden": (0.38, 6.0),
    "hidden_cube": (0.65, 3.0),
    "extent": (1.3, 2.0),
    "parallel_ends": (0.5, 1.0),
    "plane_turn": (0.0, 1.0),
    "symmetry": (0.0, 3.0),
}
USUAL = {name: usual for name, (usual, _) in _LOADS.items()}


def factor(model: object, kind: str, loads: Loads) -> Floats | float:
    """Return what the loads multiply by, given a model's parameters of a kind, such as "time"."""
    return np.exp(
        sum(
            getattr(model, f"{kind}_per_{name}", 0) * (x - USUAL[name]) for name, x in loads.items()
        )
    )


def ranges_of(model: object, kind: str, loads: Loads) -> dict[str, tuple[float, float]]:
    """Return the range of each of a model's parameters whose load differs between trials."""
    return {
        f"{kind}_per_{name}": (-_LOADS[name][1], _LOADS[name][1])
        for name, x in loads.items()
        if hasattr(model, f"{kind}_per_{name}") and len(x) and np.ptp(x) > 1e-6
    }


def in_use(model: object, kind: str) -> list[str]:
    """Return the names of those parameters of a kind that are not 0."""
    return [name for name in (f"{kind}_per_{load}" for load in USUAL) if getattr(model, name, 0)]
