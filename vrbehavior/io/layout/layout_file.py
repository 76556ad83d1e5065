"""A layout file says which of a lab's columns is which, in what units, and what its words mean."""

import codecs
from typing import Annotated, Literal

from pydantic import AfterValidator, BeforeValidator, Field

from vrbehavior._utils.toml_settings import Settings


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


class Columns(Settings):
    """For each of our fields, the name of the file's column that holds it."""

    participant: str | None = None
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
    rt: str | None = None
    time: str | None = None
    angle: str | None = None
    stick: str | None = None
    quaternion: tuple[str, str, str, str] | None = None
    euler: tuple[str, str, str] | None = None
    held: str | None = None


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

    rt: Words = ()
    response_match: Words = ()
    correct: Words = ()


class Trace(Settings):
    """How a stick turns the object, how frames were logged, and which UXF tracker to read."""

    gain_deg_s: Annotated[float, Field(ge=-1e5, le=1e5)] | None = None
    dead_zone: Annotated[float, Field(ge=0, lt=1)] = 0.0
    tracker: str | None = None
    euler_order: Annotated[
        Literal["xyz", "xzy", "yxz", "yzx", "zxy", "zyx"], BeforeValidator(lambda v: str(v).lower())
    ] = "zxy"
    frame_rate_hz: Annotated[float, Field(ge=1, le=10_000)] | None = None


class LayoutFile(Settings):
    """The contents of a layout file. Every section is optional."""

    version: Literal[1] = 1
    columns: Columns = Columns()
    units: Units = Units()
    true_values: Meanings = Meanings()
    false_values: Meanings = Meanings()
    time_outs: TimeOuts = TimeOuts()
    keep: dict[str, Words] = Field(default_factory=dict)
    trace: Trace = Trace()
    target: Target = Target()
    names: tuple[str, ...] = ()
    encoding: Annotated[str, AfterValidator(_codec)] | None = None
