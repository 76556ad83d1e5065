"""Read a clock that is logged in seconds, milliseconds or frames, or as a time of day."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from vrbehavior._utils.arrays import Floats
from vrbehavior.io.layout.fields import Fields
from vrbehavior.io.sheets import cells
from vrbehavior.io.sheets.sheet import Text, flags, matches

DAY_S = 86_400.0

# No trial lasts a day, so the date is not needed, and may be spelled in any way.
_TIME_OF_DAY = (
    r"(?:(?P<hours>\d\d?):)?(?P<minutes>\d\d):(?P<seconds>\d\d)"
    r"(?:[.,](?P<decimals>\d+)|:(?P<ms>\d{3}))?\s*(?P<half>(?i:[ap]m))?(?:$|[^\d:])"
)


def times_of_day_s(text: Text) -> Floats | None:
    """Return seconds since midnight, with NaN for other cells, or None for a column of numbers."""
    if not matches(text[:1000], _TIME_OF_DAY).any():
        return None
    found = pc.extract_regex(text, _TIME_OF_DAY)

    def number(*names: str, point: str = "0") -> Floats:
        digits = [pc.struct_field(found, name) for name in names]
        return np.asarray(pc.cast(pc.binary_join_element_wise(point, *digits, ""), pa.float64()))

    half, hours = pc.ascii_lower(pc.struct_field(found, "half")), number("hours")
    is_am, is_pm = flags(pc.equal(half, "am")), flags(pc.equal(half, "pm"))
    hours = np.where(is_am | is_pm, hours % 12 + 12 * is_pm, hours)
    whole_s = 3600 * hours + 60 * number("minutes") + number("seconds")
    return np.asarray(whole_s + number("decimals", "ms", point="0."))


def in_seconds(fields: Fields, name: str, values: Floats) -> Floats:
    """Convert a field's frame numbers or milliseconds to seconds."""
    if frame_rate_hz := fields.layout.section("trace").get("frame_rate_hz"):
        fields.read_as(name, f"in frames, at the layout file's {frame_rate_hz:g} a second")
        return np.asarray(values / frame_rate_hz)
    unit = fields.unit(name, "time")
    if matches(fields.text(name)[:1000], _TIME_OF_DAY).any():
        fields.read_as(name, "as a time of day")
        return values
    return values / 1000 if unit == "ms" else values


def frame_times(fields: Fields) -> Floats:
    """Return each frame's time in the log's own unit, or in seconds if it is a time of day."""
    text = fields.text("time")
    time_s = times_of_day_s(text)
    if time_s is None:
        return fields.numbers("time")
    wrong, remedy = np.isnan(time_s) & ~cells.is_missing(text), "Write it as in 10:00:00.020"
    fields.reject_values("time", wrong, "is not a time of day, as the other rows are", remedy)
    starts = np.zeros(1, np.int64) if fields.trial_starts is None else fields.trial_starts
    first_s = np.repeat(time_s[starts], np.diff(starts, append=len(time_s)))
    return np.asarray(time_s + DAY_S * (first_s - time_s > DAY_S / 2))  # past midnight
