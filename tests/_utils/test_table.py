import html

import numpy as np
import pandas as pd

from tests.helpers import HOSTILE
from vrbehavior._utils import table
from vrbehavior._utils.table import TEXT, Table, with_interval

FRAME = pd.DataFrame({"who": ["Zoë", "P10"], "rt_s": [1.234, np.nan], "empty": np.nan})
COLUMNS = {
    "who": ("Who", TEXT),
    "rt_s": ("Response time (s)", "{:.2f}"),
    "empty": ("Empty", "{:.2f}"),
    "absent": ("Absent", "{:.2f}"),
}


def test_text_has_words_on_the_left_numbers_on_the_right_and_no_empty_column():
    shown = Table.of("Times", FRAME, COLUMNS, basis="From all trials.", notes=["P10 left."])
    assert shown.as_text().splitlines() == [
        "Times",
        "     Response",
        "Who  time (s)",
        "---  --------",
        "Zoë      1.23",
        "P10         -",
        "",
        "From all trials.",
        "P10 left.",
    ]


def test_users_text_stays_text_in_every_part_of_both_renderers():
    text = f"{HOSTILE}\x1b[2J"
    shown = Table(text, [text, text], [[text, text]], [True, False], text, [text])
    assert shown.as_text().count(f"{HOSTILE}\\x1b[2J") == 7
    assert shown.as_html().count(html.escape(HOSTILE)) == 7


def test_a_table_that_is_cut_says_so(monkeypatch):
    monkeypatch.setattr(table, "MAX_ROWS", 1)
    shown = Table.of("", FRAME, COLUMNS)
    assert shown.rows == [["Zoë", "1.23"]]
    assert "first 1 of its 2 rows" in shown.notes[0]


def test_an_interval_is_shown_where_it_is_known():
    rows = [[-0.001, -1, 1], [2, np.nan, np.nan], [np.nan, np.nan, np.nan]]
    frame = pd.DataFrame(rows, columns=["estimate", "ci_low", "ci_high"])
    assert with_interval(frame) == ["0.00 [-1.00, 1.00]", "2.00", None]
