"""What the participant's page may send. ``Values`` and ``Frames`` are its columns of the log."""

import itertools
import json
import math
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, JsonValue, model_validator

MAX_FRAMES = 60_000
MAX_DETAILS_BYTES = 20_000


def _small(details: dict[str, JsonValue]) -> dict[str, JsonValue]:
    if len(json.dumps(details, allow_nan=False)) > MAX_DETAILS_BYTES:
        raise ValueError(f"it may hold at most {MAX_DETAILS_BYTES:,} bytes")
    return details


Details = Annotated[dict[str, JsonValue], AfterValidator(_small)]
Token = Annotated[str, Field(pattern=r"^[\w-]{1,64}$")]
# One line, which a spreadsheet cannot take for a formula.
Label = Annotated[str, Field(pattern=r"^\w[^\x00-\x1f\x7f]*$", max_length=300)]
Number = Annotated[float, Field(ge=-1e12, le=1e12)]
Column = Annotated[list[Number | None], Field(default_factory=list, max_length=MAX_FRAMES)]


class Post(BaseModel):
    """A part of a post, in which an unknown key or a value of another type is refused."""

    model_config = ConfigDict(extra="forbid", strict=True, allow_inf_nan=False)


class Values(Post):
    """The columns that have one value in a trial."""

    response_match: bool | None
    rt_s: Number | None = Field(ge=0)
    same_side: Literal["left", "right"]
    display: Literal["headset", "screen"]
    device: Label | None = None
    turned_by: Literal["stick", "hand"] | None = None
    turned_with: Label | None = None
    answered_with: Label | None = None
    frame_rate_hz: float | None = None
    nominal_rate_hz: float | None = None
    longest_frame_ms: float | None = None
    dropped_frames: int | None = None
    longest_work_ms: float | None = None
    cube_px: float | None = None
    gain_deg_s: float | None = None
    dead_zone: float | None = None
    hide_while_turning: bool | None = None
    distance_m: float | None = None
    cube_m: float | None = None
    separation_m: float | None = None
    deadline_s: float | None = None

    @model_validator(mode="after")
    def _answer_has_a_time(self) -> Self:
        if (self.response_match is None) != (self.rt_s is None):
            raise ValueError("an answer and its time must come together")
        return self


class Frames(Post):
    """The columns that have a value in each frame. One that is left out stays empty."""

    time_s: list[Number] = Field(default_factory=list, max_length=MAX_FRAMES)
    qx: Column
    qy: Column
    qz: Column
    qw: Column
    held: list[bool | None] = Field(default_factory=list, max_length=MAX_FRAMES)
    stick_x: Column
    stick_y: Column
    display_time_s: Column
    head_x: Column
    head_y: Column
    head_z: Column
    head_qx: Column
    head_qy: Column
    head_qz: Column
    head_qw: Column

    @model_validator(mode="after")
    def _can_be_read(self) -> Self:
        """Refuse frames that would spoil the reading of the whole log."""
        if any(len(column) not in (0, len(self.time_s)) for _, column in self):
            raise ValueError("every column must be as long as time_s")
        if any(later < earlier for earlier, later in itertools.pairwise([0, *self.time_s])):
            raise ValueError("time_s must run forwards from 0")
        for parts in itertools.zip_longest(self.qx, self.qy, self.qz, self.qw):
            known = [part for part in parts if part is not None]
            if known and (len(known) < len(parts) or abs(math.hypot(*known) - 1) > 0.01):
                raise ValueError("qx, qy, qz and qw must make a quaternion of length 1")
        return self


class _Item(Post):
    id: Token  # the same when the item is sent again
    lease: Token  # of the page that made it, which a reload may since have replaced


class Trial(_Item):
    """A trial that ended with an answer, or at the deadline."""

    kind: Literal["trial"]
    trial: int
    values: Values
    frames: Frames
    timing: Details = Field(default_factory=dict)


class Voided(_Item):
    """A trial that was interrupted, and is to be shown again."""

    kind: Literal["voided"]
    trial: int
    reason: Label
    details: Details = Field(default_factory=dict)


class Device(_Item):
    """What the page has found out about its browser, display and controllers."""

    kind: Literal["device"]
    details: Details


Item = Annotated[Trial | Voided | Device, Field(discriminator="kind")]


class About(Post):
    """A post about one participant."""

    participant: str = Field(max_length=200)


class Open(About):
    """A page asks for the session. After a reload, it gives the lease that it had."""

    lease: Token | None = None


class Store(About):
    """A page sends an item."""

    lease: Token
    item: Item


class Rescue(About):
    """The experimenter sends an item from the file that a participant's page downloaded."""

    item: Item


class Invite(About):
    """The experimenter offers a participant to the waiting headsets, or takes that back."""

    invited: bool


class Alive(About):
    """A page says that it is still there, and what it shows."""

    lease: Token
    phase: Token
    trial: int | None = None
