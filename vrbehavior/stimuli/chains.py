"""Every chain of 7 to 11 cubes with four arms, spelled as in ``shapes``.

A chain is turned so that its second arm goes right and its third up. It is then fixed by its arms'
lengths in steps, and by its *twist*: the ways in which its first and last arms point.
"""

import itertools
from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy.spatial.transform import Rotation

from vrbehavior._utils.arrays import Floats, Integers
from vrbehavior.errors import quoted, refuse
from vrbehavior.stimuli import shapes

CUBE_COUNTS = range(7, 12)
LONGEST_ARM = 7
FIRST_WAYS, LAST_WAYS = "udfb", "rlfb"
TWISTS = [f"{first}ru{last}" for first in FIRST_WAYS for last in LAST_WAYS]
MIRRORED_TWIST = [TWISTS.index(twist.translate(str.maketrans("fb", "bf"))) for twist in TWISTS]

# The 24 ways in which a cube can stand, as rotation matrices.
STANCES: Floats = Rotation.create_group("O").as_matrix().round()

_LETTER = {step: letter for letter, step in shapes.STEP.items()}
# Labs mostly show ten cubes in a chain that is not flat and has no very long arm.
_SHARE_BY_CUBES = {7: 0.08, 8: 0.17, 9: 0.22, 10: 0.35, 11: 0.18}
_FLAT_WEIGHT, _LONG_ARM_WEIGHT = 0.25, 0.7


def arms(shape: str) -> tuple[Floats, Integers]:
    """The unit direction (arm, xyz) of each arm, and its number of steps."""
    runs = [(shapes.STEP[letter], len(list(run))) for letter, run in itertools.groupby(shape)]
    return np.array([way for way, _ in runs], float), np.array([steps for _, steps in runs])


def rotated(shape: str, stance: Floats) -> str:
    """The spelling of a chain after one of the rotations in ``STANCES``."""
    images = (_LETTER[tuple(stance @ step)] for step in shapes.STEP.values())
    return shape.translate(str.maketrans(shapes.LETTERS, "".join(images)))


@cache
def _to_standard(second: str, third: str) -> dict[int, int]:
    right, up = shapes.STEP[second], shapes.STEP[third]
    stance = np.array([right, up, np.cross(right, up)])
    return str.maketrans(shapes.LETTERS, rotated(shapes.LETTERS, stance))


def standard(shape: str) -> str:
    """The chain turned so that its second arm goes right and its third up."""
    _, second, third, _ = (letter for letter, _ in itertools.groupby(shape))
    return shape.translate(_to_standard(second, third))


def mirror(shape: str) -> str:
    """The mirror image of a chain of any length: left and right swapped."""
    return shape.translate(shapes.SWAP_SIDES)


@dataclass(frozen=True)
class Catalogue:
    """Each chain once from either end. The integer arrays hold positions in this list."""

    spellings: list[str]
    position: dict[str, int]
    twist: Integers  # a position in TWISTS
    lengths: Integers  # (chain, arm), in steps
    backwards: Integers
    mirrored: Integers
    prior: Floats  # how often training shows it, before any object is held out


@cache
def catalogue() -> Catalogue:
    """All chains in which only consecutive cubes touch."""
    rows = [
        (spelling, twist, lengths)
        for lengths in itertools.product(range(1, LONGEST_ARM + 1), repeat=4)
        if sum(lengths) + 1 in CUBE_COUNTS
        for twist, ways in enumerate(TWISTS)
        if shapes.only_neighbours_touch(spelling := "".join(map(str.__mul__, ways, lengths)))
    ]
    spellings = [row[0] for row in rows]
    position = {spelling: place for place, spelling in enumerate(spellings)}
    lengths = np.array([row[2] for row in rows])
    mirrored = np.array([position[standard(mirror(spelling))] for spelling in spellings])
    weight = np.where(mirrored == np.arange(len(rows)), _FLAT_WEIGHT, 1)
    weight *= _LONG_ARM_WEIGHT ** (lengths.max(axis=1) - 3).clip(0)
    for n_cubes, share in _SHARE_BY_CUBES.items():
        sized = lengths.sum(axis=1) + 1 == n_cubes
        weight[sized] *= share / weight[sized].sum()
    backwards = np.array([position[standard(shapes.backwards(s))] for s in spellings])
    twist = np.array([row[1] for row in rows])
    return Catalogue(spellings, position, twist, lengths, backwards, mirrored, weight)


@cache
def shares(split: str) -> Floats:
    """How often to draw each chain for ``"train"``, ``"validation"`` or ``"test"``.

    The last two are the paper's objects of ten cubes. Training has every other chain.
    """
    chains = catalogue()
    if split == "train":
        weight = chains.prior * (shares("validation") + shares("test") == 0)
    else:
        named = [chains.position[standard(name)] for name in shapes.objects(split)]
        weight = np.zeros(len(chains.prior))
        weight[[*named, *chains.backwards[named]]] = 1
    return np.asarray(weight / weight.sum())


def checked(shape: str) -> str:
    """Return a shape in lower case, or refuse it if it is not in the catalogue."""
    spelling = str(shape).strip().lower()
    if not (
        set(spelling) <= set(shapes.LETTERS)
        and len(list(itertools.groupby(spelling))) == 4
        and len(spelling) + 1 in CUBE_COUNTS
        and shapes.only_neighbours_touch(spelling)
    ):
        what = f"the shape {quoted(shape)} is not a chain of 7 to 11 cubes with four arms"
        raise refuse(what, shapes.HOW_TO_SPELL)
    return spelling
