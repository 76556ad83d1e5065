"""What else a perception may say of a pair, on which an aligner's times and errors may depend.

Each load multiplies a time or a noise by exp(b (x - usual)), where b is a parameter such as
``time_per_hidden``. So a pair with the usual values is not changed, and no b belongs to one shape.
"""

from collections.abc import Mapping

import numpy as np

from vrbehavior._utils.arrays import Floats

Loads = Mapping[str, Floats]

# The first three are about the means of ten cubes in a chain.
USUAL = {"hidden": 0.38, "extent": 1.2, "parallel_ends": 0.5, "plane_turn": 0.0, "symmetry": 0.0}
MOST_EFFECT = {
    "hidden": 6.0,
    "extent": 2.0,
    "parallel_ends": 1.0,
    "plane_turn": 1.0,
    "symmetry": 3.0,
}


def factor(model: object, kind: str, loads: Loads) -> Floats | float:
    """Return what the loads multiply by, given a model's parameters of a kind, such as "time"."""
    return np.exp(
        sum(
            getattr(model, f"{kind}_per_{name}", 0) * (x - USUAL[name]) for name, x in loads.items()
        )
    )


def bounds_of(model: object, kind: str, loads: Loads) -> dict[str, tuple[float, float]]:
    """Return the range of each of a model's parameters whose load differs between trials."""
    return {
        f"{kind}_per_{name}": (-MOST_EFFECT[name], MOST_EFFECT[name])
        for name, x in loads.items()
        if hasattr(model, f"{kind}_per_{name}") and len(x) and np.ptp(x) > 1e-6
    }


def in_use(model: object, kind: str) -> list[str]:
    """Return the names of those parameters of a kind that are not 0."""
    return [name for name in (f"{kind}_per_{load}" for load in USUAL) if getattr(model, name, 0)]
