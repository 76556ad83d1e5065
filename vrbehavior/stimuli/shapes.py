"""Shepard-Metzler objects: chains of ten cubes, spelled as nine steps.

The steps are ``r l`` (right, left), ``u d`` (up, down) and ``f b`` (toward and away from the
viewer). A *shape* is one spelling; an *object* is a shape up to rotation and to reading the chain
from its other end.
"""

import hashlib
import itertools
import math
from functools import cache

import numpy as np

from vrbehavior._utils import angles
from vrbehavior._utils.arrays import Floats, Integers
from vrbehavior.data.selection import check_choice
from vrbehavior.errors import quoted, refuse
from vrbehavior.stimuli import camera

LETTERS = "rludfb"
N_STEPS = 9
SPLITS = ("train", "validation", "test")

STEP = dict(
    zip(LETTERS, [(1, 0, 0), (-1, 0, 0), (0, 1, 0), (0, -1, 0), (0, 0, 1), (0, 0, -1)], strict=True)
)
_OPPOSITE = str.maketrans("rludfb", "lrdubf")
SWAP_SIDES = str.maketrans("rl", "lr")
_NEXT_QUADRANT = str.maketrans("brfl", "rflb")
# One rotation for each side that an object can stand on.
_SIDES = [
    str.maketrans(LETTERS, image)
    for image in ("rludfb", "rlfbdu", "rldubf", "rlbfud", "udlrfb", "durlfb")
]
# Valid chains that the paper's set lacks.
_HAIRPINS = "llllldfrr lllllldbr llllldbrr lllldfrrr lllldbrrr lllllldfr"
# What people saw in Khazoum et al. 2025. These and their mirror images are the test objects.
SEEN_BY_PEOPLE = """
    bbbdddrrb bbddbblll bbdddbrrr bdddbllll bddddddrd bdddddfll bdddllbbb bddrbbbbb
    bddrddddd dbbbblllu ddbbddddl ffffuulff ffuubllll ffuubrrrr ffuulllbb ffuuuurrf
    lbbddllll llbbbbbru llbbbrruu lllbbbluu lllbbbubb lllllbbul rbbbbbbub rbbbbbldd
    rbbbdddff rrrbbbddb rrrrbbbdr uubbbbruu uubbbrrrb uuubbrrrf uuuubbbur uuuuubbul
"""
_N_VALIDATION_PAIRS = 15
HOW_TO_SPELL = (
    "Spell each step from one cube to the next as r (right), l (left), u (up), d (down), "
    "f (forward) or b (back), as in 'bbbdddrrb'"
)


def cells(shape: str) -> Integers:
    """Each cube's place (cube, xyz) on the grid, from the first at the origin."""
    return np.cumsum([(0, 0, 0), *(STEP[letter] for letter in shape)], axis=0)


def face_corners(axis: int, side: int) -> Integers:
    """The corners (corner, xyz) of a face of a cube from -1 to 1, anticlockwise from outside."""
    square = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)])
    return np.roll(np.insert(square[::side], 0, side, axis=1), axis, axis=1)


def only_neighbours_touch(shape: str) -> bool:
    """Whether no cubes share a face or a place, but for consecutive ones."""
    places = cells(shape)
    steps_apart = np.abs(places[:, None] - places[None]).sum(axis=-1)
    return bool((steps_apart[np.triu_indices(len(places), 2)] > 1).all())


@cache
def checked(shape: str) -> str:
    """Return a shape in lower case, or refuse it if no chain of ten cubes is spelled so."""
    spelling = str(shape).strip().lower()
    if len(spelling) != N_STEPS or set(spelling) - set(LETTERS):
        raise refuse(
            f"the shape {quoted(shape)} is not nine steps between ten cubes, written as nine "
            "letters",
            HOW_TO_SPELL,
        )
    if not only_neighbours_touch(spelling):
        raise refuse(
            f"the shape {quoted(shape)} is impossible: its chain crosses or touches itself",
            "Correct its letters, so that each cube shares a face only with its two neighbours",
        )
    return spelling


@cache
def cube_centres(shape: str) -> Floats:
    """The ten centres ``(10, 3)`` in chain order, with their mean at the origin."""
    places = cells(checked(shape))
    centres: Floats = camera.CUBE_EDGE * (places - places.mean(axis=0))
    centres.flags.writeable = False
    return centres


def mirror(shape: str) -> str:
    """Return the mirror image of an object, in which left and right are swapped.

    Parameters
    ----------
    shape : str
        The object, spelled as its nine steps from cube to cube, such as ``"bbbdddrrb"``.

    Returns
    -------
    str
        The spelling of its mirror image.

    Examples
    --------
    >>> import vrbehavior as vb
    >>> vb.modeling.mirror("bbbdddrrb")
    'bbbdddllb'
    """
    return checked(shape).translate(SWAP_SIDES)


def backwards(shape: str) -> str:
    """The same cubes, read from the other end."""
    return shape[::-1].translate(_OPPOSITE)


def turned(shape: str, quadrants: int) -> str:
    """The steps as they read once the azimuth has grown by so many quarter turns."""
    for _ in range(quadrants % 4):
        shape = shape.translate(_NEXT_QUADRANT)
    return shape


def stances(shape: str) -> list[str]:
    """The object standing on each of its six sides."""
    return [shape.translate(side) for side in _SIDES]


def object_name(shape: str) -> str:
    """The spelling that all poses of an object share: the first in the alphabet."""
    poses = [turned(stance, k) for stance in stances(checked(shape)) for k in range(4)]
    return min(*poses, *map(backwards, poses))


@cache
def _first_cube(shape: str, quadrant: int) -> int:
    ends = cube_centres(shape)[[0, -1]] @ camera.world_to_camera(90 * quadrant).T
    first, last = np.linalg.norm(ends - (0, 0, camera.DISTANCE), axis=1).round(9)
    return 0 if first < last else -1


def first_cube(shape: str, azimuth_deg: float) -> int:
    """The end at which a view's description starts: 0 or -1."""
    if not math.isfinite(azimuth_deg):
        raise refuse(f"the azimuth is {azimuth_deg}", "Give it as a finite number of degrees")
    return _first_cube(checked(shape), int(angles.quadrant(azimuth_deg)))


def describe(shape: str, azimuth_deg: float) -> str:
    """Return the symbolic description of a view: the object's steps as the viewer sees them.

    The description depends only on the quadrant that the object is seen from. Quadrants are 90°
    wide, and centred on azimuths of 0°, 90°, 180° and 270°. The description starts at the end of
    the object that is nearer the camera at the quadrant's centre, or on a tie at its last cube.

    Parameters
    ----------
    shape : str
        The object, spelled as its nine steps from cube to cube, such as ``"bbbdddrrb"``.
    azimuth_deg : float
        How far the camera has moved around the object's vertical axis, in degrees.

    Returns
    -------
    str
        Nine letters, which stand for right, left, up, down, forward (toward the viewer) and back.

    References
    ----------
    Khazoum et al. (2025), Figure 6.

    Examples
    --------
    >>> import vrbehavior as vb
    >>> vb.modeling.describe("bbbdddrrb", 110)
    'lbbuuulll'
    """
    steps = backwards(checked(shape)) if first_cube(shape, azimuth_deg) else checked(shape)
    return turned(steps, int(angles.quadrant(azimuth_deg)))


@cache
def _all_objects() -> tuple[str, ...]:
    names = set()
    for elbows in itertools.combinations(range(1, N_STEPS), 3):
        lengths = np.diff([0, *elbows, N_STEPS])
        # Any chain can be turned so that its first two arms go right and up.
        for third, fourth in itertools.product("rlfb", LETTERS):
            if np.dot(STEP[third], STEP[fourth]):
                continue
            shape = "".join(a * n for a, n in zip(f"ru{third}{fourth}", lengths, strict=True))
            if only_neighbours_touch(shape) and object_name(shape) != object_name(mirror(shape)):
                names.add(object_name(shape))
    return tuple(sorted(names - set(map(object_name, _HAIRPINS.split()))))


def mirror_pair(shape: str) -> str:
    """The name that an object shares with its mirror image."""
    return min(object_name(shape), object_name(mirror(shape)))


@cache
def _split_by_object() -> dict[str, str]:
    pair_of = {name: mirror_pair(name) for name in _all_objects()}
    test = set(map(mirror_pair, SEEN_BY_PEOPLE.split()))
    # A hash shuffles alike in every version of Python and NumPy.
    others = sorted(
        set(pair_of.values()) - test, key=lambda pair: hashlib.sha256(pair.encode()).digest()
    )
    validation = others[:_N_VALIDATION_PAIRS]
    return {
        name: "test" if pair in test else "validation" if pair in validation else "train"
        for name, pair in pair_of.items()
    }


def objects(split: str = "all") -> list[str]:
    """List the 288 Shepard-Metzler objects of Khazoum et al. 2025, or one set of them.

    Each is a chain of ten cubes with three elbows. An object and its mirror image are always in
    the same set.

    Parameters
    ----------
    split : {"all", "train", "validation", "test"}, default "all"
        Which set to list. The agent ``neural`` was trained on the 200 objects of ``"train"``, and
        its settings were chosen on the 30 of ``"validation"``. The 58 of ``"test"`` are those that
        the study's participants saw, with their mirror images.

    Returns
    -------
    list of str
        Each object, spelled as its nine steps from cube to cube, in alphabetical order.

    Examples
    --------
    >>> import vrbehavior as vb
    >>> [len(vb.modeling.objects(split)) for split in ("train", "validation", "test")]
    [200, 30, 58]
    """
    check_choice("split (set of objects)", split, (*SPLITS, "all"))
    return [name for name, its_split in _split_by_object().items() if split in (its_split, "all")]


def all_stances(split: str) -> list[str]:
    """Every object of a split on each of its six sides."""
    return [stance for name in objects(split) for stance in stances(name)]
