"""The text that vrbehavior itself puts in the trials, and on which its analyses depend."""

import re
from collections.abc import Collection
from itertools import permutations

from vrbehavior.data import choices, devices, unknown
from vrbehavior.errors import InputError
from vrbehavior.stimuli import chains
from vrbehavior.stimuli.design.folder import SETUPS
from vrbehavior.stimuli.pairs import AXES

_LEVELS: dict[str, Collection[str]] = {
    "setup": ("default", *SETUPS),
    "setup_order": [" then ".join(order) for n in (1, 2, 3) for order in permutations(SETUPS, n)],
    "axis": (*AXES, *(sign + axis for sign in ("", "+", "-") for axis in "xyzXYZ")),
    "same_side": ("left", "right"),
    "display": ("headset", "screen"),
    devices.DEVICE: devices.METHODS,
    unknown.COLUMN: unknown.REASONS,
}


def is_ours(column: str, text: str) -> bool:
    """Whether a text is one of our levels of a column, or the steps of a chain of cubes."""
    if column in ("choice", "correct_choice"):
        return bool(re.fullmatch(choices.WRITTEN, text))
    if column not in ("shape", "movable_shape"):
        return text in _LEVELS.get(column, ())
    try:
        return text.lower() == chains.checked(text)
    except InputError:
        return False
