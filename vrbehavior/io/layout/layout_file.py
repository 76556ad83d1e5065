"""A layout file says which of a lab's columns is which, in what units, and what its words mean."""

import codecs
from typing import Annotated, Literal

from pydantic import AfterValidator, BeforeValidator, Field

from vrbehavior._utils.toml_settings import Settings
from vrbehavior.data.choices import MAX_ALTERNATIVES
from vrbehavior.io.layout.alternatives import spelt


def _as_words(value: object) -> object:
    """Let a person write 1 for "1", and "hit" for ["hit"]."""
    items = value if isinstance(value, list) else [value]
    return [str(item) if isinstance(item, int | float) else item for item in items]


Words = Annotated[tuple[str, ...], BeforeValidator(_as_words)]


def _codec(name: str) -> str:
    try:
        "".encode(name)
    except LookupError:
        raise ValueError('Name an encoding that Python knows, such as "cp1250"') from None
    return codecs.lookup(name).name.removesuffix("-sig")


def _names(value: object) -> object:
    is_list = isinstance(value, list) and value and all(isinstance(name, str) for name in value)
    if not (is_list or isinstance(value, str)):
        raise ValueError('Name a column, as in "ID", or list several, as in ["group", "ID"]')
    return value


def _deadline(value: object) -> object:
    if value != "none" and not (type(value) in (int, float) and float(str(value)) > 0):
        raise ValueError('Give a time above 0, in the unit of the response times, or "none"')
    return value


def _alternatives(value: object) -> object:
    names = list(map(str, value)) if isinstance(value, list) else None
    n = value if names is None else len(set(map(spelt, names)) - {""})
    if n not in range(2, MAX_ALTERNATIVES + 1) or (names and n != len(names)):
        raise ValueError(
            f"Give a number from 2 to {MAX_ALTERNATIVES}, or a different name for each "
            'alternative, as in ["f", "j"]'
        )
    return names or value


class Columns(Settings):
    """For each of our fields, the name of the file's column that holds it."""

    participant: Annotated[str | list[str], BeforeValidator(_names)] | None = None
    setup: str | None = None
    session: str | None = None
    block: str | None = None
    trial: str | None = None
    cohort: str | None = None
    shape: str | None = None
    start_time: str | None = None
    disparity: str | None = None
    target: str | None = None
    movable: str | None = None
    is_match: str | None = None
    response_match: str | None = None
    correct: str | None = None
    choice: Words = ()
    correct_choice: Words = ()
    n_alternatives: str | None = None
    image: str | None = None
    alternatives: Words = ()  # their pictures
    rt: str | None = None
    time: str | None = None
    angle: str | None = None
    stick: str | None = None
    quaternion: tuple[str, str, str, str] | None = None
    euler: tuple[str, str, str] | None = None
    held: str | None = None
    ignore: Words = ()


class Choices(Settings):
    """How many alternatives a choice task has, or their names in order, and how many match."""

    alternatives: Annotated[int | list[str], BeforeValidator(_alternatives)] | None = None
    matching: Annotated[int, Field(ge=1, lt=MAX_ALTERNATIVES)] | None = None


class Participants(Settings):
    """Who is one person, where the names leave that open."""

    changed_group: Words = ()
    similar_names: Literal["same", "different"] | None = None


class Target(Settings):
    """The columns of a target in 3D. ``axis`` is one column of letters, or three of numbers."""

    quaternion: tuple[str, str, str, str] | None = None
    euler: tuple[str, str, str] | None = None
    axis: Annotated[tuple[str] | tuple[str, str, str], BeforeValidator(_as_words)] | None = None


class Units(Settings):
    """The units of the file's columns. The unit of ``time`` is also that of ``start_time``."""

    rt: Literal["s", "ms"] | None = None
    time: Literal["s", "ms"] | None = None
    angle: Literal["deg", "rad"] | None = None


class Meanings(Settings):
    """Cells that mean true, or false, beyond the usual ones."""

    is_match: Words = ()
    response_match: Words = ()
    correct: Words = ()


class TimeOuts(Settings):
    """Cells that stand for no answer, beyond times of 0 or less."""

    deadline: Annotated[float | str, BeforeValidator(_deadline)] | None = None
    rt: Words = ()
    response_match: Words = ()
    choice: Words = ()
    correct: Words = ()


class Trace(Settings):
    """How a stick turns the object, how frames were logged, and which UXF tracker to read."""

    gain_deg_s: Annotated[float, Field(ge=-1e5, le=1e5)] | None = None
    dead_zone: Annotated[float, Field(ge=0, lt=1)] | None = None
    snap_deg: Annotated[float, Field(gt=0, le=180)] | None = None
    only_movement: bool | None = None
    tracker: str | None = None
    euler_order: Annotated[
        Literal["xyz", "xzy", "yxz", "yzx", "zxy", "zyx"], BeforeValidator(lambda v: str(v).lower())
    ] = "zxy"
    frame_rate_hz: Annotated[float, Field(ge=1, le=10_000)] | None = None


class LayoutFile(Settings):
    """The contents of a layout file. Every section is optional."""

    version: Literal[1, 2] = 2
    columns: Columns = Columns()
    choices: Choices = Choices()
    participants: Participants = Participants()
    units: Units = Units()
    true_values: Meanings = Meanings()
    false_values: Meanings = Meanings()
    time_outs: TimeOuts = TimeOuts()
    keep: dict[str, Words] = Field(default_factory=dict)
    trace: Trace = Trace()
    target: Target = Target()
    names: tuple[str, ...] = ()
    encoding: Annotated[str, AfterValidator(_codec)] | None = None
