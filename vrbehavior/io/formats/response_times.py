"""Read a column of response times, with its unit and the layout's codes for no answer."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from vrbehavior._utils.arrays import Flags, Floats
from vrbehavior.data import schema
from vrbehavior.data.response_times import is_a_clock, on_another_scale
from vrbehavior.data.traces import MAX_TRIAL_S
from vrbehavior.errors import InputError, Problem, quoted
from vrbehavior.io.layout.columns import in_words, layout_lines
from vrbehavior.io.layout.fields import Fields
from vrbehavior.io.layout.findings import LOGGED_RT
from vrbehavior.io.layout.words import Words
from vrbehavior.io.sheets import cells


def _holds_code(fields: Fields, name: str) -> Flags:
    """Flag a field's cells that the layout lists under [time_outs], as words or as numbers."""
    stated = fields.layout.section("time_outs").get(name)
    if not stated or name not in fields:
        return np.zeros(len(fields.sheet.rows), bool)
    how = f"the {in_words(name)} is {' or '.join(map(quoted, stated))}"
    fields.findings.note("Time-outs", f"trials in which {how}", fields.sheet.file)
    text, codes = fields.text(name), cells.lowered(pa.array(stated))
    as_words = cells.among(cells.lowered(text), codes.to_pylist())
    values = cells.numbers(text, fields.decimal_marks).values
    return as_words | np.isin(values, cells.numbers(codes).values)


def respell_time_outs(fields: Fields) -> None:
    """Give each coded trial a time of 0, which marks a time-out, and empty its coded answer.

    An answer cell of a time-out is emptied too if it is neither true nor false, as -1 is.
    """
    answers = ("response_match", "correct", "choice")
    coded = {name: _holds_code(fields, name) for name in ("rt", *answers)}
    timed_out = np.any(list(coded.values()), axis=0)
    if "rt" in fields:
        times = cells.numbers(fields.text("rt"), fields.decimal_marks).values
        if (deadline := fields.layout.section("time_outs").get("deadline", "none")) != "none":
            how = f"trials with a logged time of {deadline:g} or more"
            fields.findings.note("Time-outs", how, fields.sheet.file)
            timed_out |= times >= deadline
        if timed_out.any():
            fields.replace_text("rt", pc.if_else(timed_out, "0", fields.text("rt")))
        timed_out |= times <= 0
    for name in answers:
        if name in fields and timed_out.any():
            is_known = np.False_ if name == "choice" else Words(fields, name).is_known
            is_code = coded[name] | (timed_out & ~is_known)
            fields.replace_text(name, pc.if_else(is_code, "", fields.text(name)))


def _refuse_two_scales(fields: Fields, values: Floats) -> None:
    """Refuse the column as a whole, since skipping its longer times would shorten every mean."""
    if not (large := on_another_scale(values)).any():
        return
    usual = np.median(values[(values > 0) & ~large])
    remedy = (
        "A spreadsheet that takes a point for a thousands separator reads 1.042 as 1042, so go "
        "back to the original log. Or give all times in one unit"
    )
    if len(codes := np.unique(values[large])) == 1:
        line = f"rt = [{codes[0]:.15g}] if it is a code for no answer"
        remedy += f". {layout_lines('time_outs', line)}"
    what = "the response time {:.15g} is on another scale than the others, which are around {:.3g}"
    raise InputError(
        [
            Problem(what.format(value, usual), remedy, fields.sheet.file, row, fields.columns["rt"])
            for value, row in zip(values[large], fields.sheet.rows[large].tolist(), strict=True)
        ]
    )


def _refuse_unclear_unit(fields: Fields, rt_s: Floats, unit: str | None) -> None:
    median_s, (low_s, high_s) = np.median(rt_s[rt_s > 0]), schema.PLAUSIBLE_MEDIAN_RT_S
    if median_s > high_s and unit != "ms" and "rt" not in fields.layout.section("units"):
        why = f"the median response time is {median_s:g}, which looks like milliseconds"
        lines = layout_lines("units", 'rt = "ms" if so,', 'rt = "s" if they really are seconds')
        raise fields.error("rt", why, lines)
    if median_s < low_s and unit == "ms":
        why = f"the median response time would be {median_s * 1000:g} ms, so the column looks "
        why += "like seconds, or a thousands separator was taken for a decimal mark"
        lines = layout_lines("units", 'rt = "s" if the times are seconds')
        raise fields.error("rt", why, f"{lines}. Otherwise, save them without thousands separators")


def read_response_times(fields: Fields) -> dict[str, Floats]:
    """Return the times in seconds, and as logged while it is open whether there is a deadline."""
    values, unit = fields.numbers("rt"), fields.unit("rt", "rt")
    rt_s = values / 1000 if unit == "ms" else values
    _refuse_two_scales(fields, values)
    if (rt_s > 0).any():
        _refuse_unclear_unit(fields, rt_s, unit)
    if is_a_clock(rt_s):
        what = "the times rise from each trial to the next, so they are a clock's readings"
        lines = layout_lines("columns", 'rt = "..." with the column of response times')
        remedy = f"{lines}. If there is none, compute it as the answer's time minus the stimulus's"
        raise fields.error("rt", what, remedy)
    if (too_long := rt_s > MAX_TRIAL_S).any():
        line = f"rt = [{values[too_long][0]:.15g}] if it is a code for no answer"
        remedy = f"Correct the value, or the column's unit. {layout_lines('time_outs', line)}"
        fields.reject(
            "rt", too_long, "the response time exceeds the limit of 1 hour", remedy, "layout"
        )
    is_settled = "deadline" in fields.layout.section("time_outs")
    return {"rt_s": rt_s} | ({} if is_settled else {LOGGED_RT: np.where(too_long, np.nan, values)})
