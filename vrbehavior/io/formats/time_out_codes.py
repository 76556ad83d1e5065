"""Respell a program's codes for no answer, before the cells are parsed."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from vrbehavior._utils.arrays import Flags
from vrbehavior.io.layout.fields import Fields
from vrbehavior.io.sheets import cells


def _holds_code(fields: Fields, name: str) -> Flags:
    """Flag a field's cells that the layout lists under [time_outs], as words or as numbers."""
    stated = fields.layout.section("time_outs").get(name)
    if not stated or name not in fields:
        return np.zeros(len(fields.sheet.rows), bool)
    text, codes = fields.text(name), cells.lowered(pa.array(stated))
    as_words = cells.among(cells.lowered(text), codes.to_pylist())
    values = cells.numbers(text, fields.decimal_marks).values
    return as_words | np.isin(values, cells.numbers(codes).values)


def respell_time_out_codes(fields: Fields) -> None:
    """Give each coded trial a time of 0, which marks a time-out, and empty its coded answer.

    An answer cell of a time-out is emptied too if it is neither true nor false, as -1 is.
    """
    coded = {name: _holds_code(fields, name) for name in ("rt", "response_match", "correct")}
    timed_out = np.any(list(coded.values()), axis=0)
    if "rt" in fields:
        if timed_out.any():
            fields.replace_text("rt", pc.if_else(timed_out, "0", fields.text("rt")))
        timed_out = cells.numbers(fields.text("rt"), fields.decimal_marks).values <= 0
    for name in ("response_match", "correct"):
        if name in fields and timed_out.any():
            is_true, is_false = fields.listed_words(name)
            # With no known word for false, the column's other word may be that one.
            is_unknown = ~(is_true | is_false) & (is_false.any() or name == "response_match")
            is_code = coded[name] | (timed_out & is_unknown)
            fields.replace_text(name, pc.if_else(is_code, "", fields.text(name)))
