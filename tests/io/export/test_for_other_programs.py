import ctypes as c
import ctypes.util
import os
import re
import zipfile

import pandas as pd
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from tests.helpers import small_log, write
from vrbehavior.io.export.spss import spss_names

pytestmark = pytest.mark.usefixtures("in_tmp")


class Cell(c.Structure):
    class Value(c.Union):
        _fields_ = [("integer", c.c_int), ("number", c.c_double), ("text", c.c_char_p)]

    _fields_ = [("type", c.c_ubyte), ("value", Value)]

    def content(self):
        if self.type in (104, 105):
            return self.value.text.decode()
        return {102: self.value.integer, 103: self.value.number}.get(self.type)


def read_with_freexl(path):
    """The first sheet, through the library that JASP uses."""
    name = os.environ.get("VRBEHAVIOR_FREEXL") or ctypes.util.find_library("freexl")
    if not name or not hasattr(freexl := c.CDLL(name), "freexl_open_xlsx"):
        pytest.skip("FreeXL 2 is not installed, and VRBEHAVIOR_FREEXL does not name it")
    book, cell = c.c_void_p(), Cell()
    n_rows, n_columns = c.c_uint(), c.c_ushort()
    assert freexl.freexl_open_xlsx(path.encode(), c.byref(book)) == 0
    freexl.freexl_select_active_worksheet(book, 0)
    freexl.freexl_worksheet_dimensions(book, c.byref(n_rows), c.byref(n_columns))

    def content(row, column):
        assert freexl.freexl_get_cell_value(book, row, column, c.byref(cell)) == 0
        return cell.content()

    rows = [[content(i, j) for j in range(n_columns.value)] for i in range(n_rows.value)]
    freexl.freexl_close(book)
    return pd.DataFrame(rows[1:], columns=rows[0])


def test_freexl_reads_our_text_and_numbers(cli):
    cli("count-actions", write("log.csv", small_log()), "-o", "trials.xlsx")
    with zipfile.ZipFile("trials.xlsx") as archive:
        assert "Zoë" in archive.read("xl/sharedStrings.xml").decode()
    trials = read_with_freexl("trials.xlsx")
    assert trials["participant"].tolist() == ["Zoë"] * 3
    assert trials["rt_s"].tolist() == [1.5, 2.25, 3.125]
    assert trials["n_actions"].tolist() == [0, 1, 1]
    assert trials["correct"].tolist() == [1, 0, 1]


@given(st.lists(st.text()))
@example(["by", "Age", "age", "2nd try", "é" * 40 + "a", "é" * 41 + "a", "", "%"])
def test_any_names_become_legal_in_spss(names):
    legal = spss_names(names)
    assert len({name.casefold() for name in legal} - {"by", "all", "to"}) == len(names)
    assert all(re.fullmatch(r"[^\W\d_](\w*[^\W_])?", name) for name in legal)
    assert all(len(name.encode()) <= 64 for name in legal)


def test_the_wide_table_says_what_it_pools_and_splits_by_it(cli):
    log = pd.DataFrame({"visit": ["pre"] * 3 + ["post"] * 3, "disparity": [0, 50, 100] * 2})
    log = log.assign(subject="A", is_match=1, correct=1, rt=[1, 2, 3, 1, 1.5, 2], key="f")
    write("log.csv", log.assign(**{"Age (years)": 30}))
    pooled = cli("count-actions", "log.csv", "--wide", "wide.csv")
    assert re.search("pools over visit.* add --by visit", pooled.err)
    split = cli("count-actions", "log.csv", "--wide", "wide.csv", "--by", "visit", "--spss")
    assert "pools" not in split.err
    assert "visit post: all trials" in split.out
    wanted = ["Age_years", "slope_ms_per_deg_visit_pre", "slope_ms_per_deg_visit_post"]
    assert pd.read_csv("wide.csv").loc[0, wanted].tolist() == pytest.approx([30, 20, 10])
