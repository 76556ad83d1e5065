"""Formulas that were never computed, and small files that unpack to a great size."""

import re
import zipfile

import numpy as np
import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import vrbehavior as vb
from tests.helpers import read_quietly, write
from vrbehavior.io.sheets.opening import Opener

pytestmark = pytest.mark.usefixtures("in_tmp")


def workbook(column, results, *, asks_to_be_computed):
    """Two trials, with a last column of formulas whose stored results are ``results``."""
    book, results = openpyxl.Workbook(), iter(results)
    book.active.append(["subject", "correct", "rt", column])
    for turn in (0, -70):
        book.active.append(["A", 1, 1.5, f"=ABS({turn})"])
    book.calculation.fullCalcOnLoad = asks_to_be_computed
    book.save("draft.xlsx")
    with zipfile.ZipFile("draft.xlsx") as draft, zipfile.ZipFile("log.xlsx", "w") as archive:
        for name in draft.namelist():
            xml = draft.read(name).decode()
            xml = re.sub(r"</f><v ?/>|</f><v></v>", lambda _: f"</f><v>{next(results)}</v>", xml)
            archive.writestr(name, xml)
    return "log.xlsx"


@pytest.mark.parametrize(("results", "asks"), [("00", True), (["", ""], True), (["", ""], False)])
def test_formulas_that_were_never_computed_give_no_number(results, asks):
    with pytest.raises(vb.InputError, match=r"D2, D3 have never been computed.*and save it"):
        vb.read(workbook("disparity", results, asks_to_be_computed=asks))
    study = read_quietly(workbook("bonus", results, asks_to_be_computed=asks))
    assert study.trials["bonus"].isna().all()
    assert "never been computed, so their values are unknown" in study.warnings[0]


@pytest.mark.parametrize(("results", "asks"), [([0, 70], True), ([0, 70], False), ([0, 0], False)])
def test_computed_formulas_count_by_their_results(results, asks):
    trials = vb.read(workbook("disparity", results, asks_to_be_computed=asks)).trials
    assert trials["disparity_deg"].tolist() == results


@pytest.mark.parametrize("nesting", ["plain", "list", "record"])
def test_a_repeated_long_text_is_measured_without_being_spelt_out(nesting, monkeypatch):
    column = pa.DictionaryArray.from_arrays(np.zeros(10**4, np.int32), ["x" * 500_000])
    if nesting == "list":
        column = pa.ListArray.from_arrays(np.arange(len(column) + 1), column)
    if nesting == "record":
        column = pa.StructArray.from_arrays([column], ["text"])
    table = pa.table({"note": column, "rt": np.ones(len(column))})
    pq.write_table(table, "log.parquet", store_schema=False, write_statistics=False)
    monkeypatch.setattr("vrbehavior.io.sheets.parquet._as_text", None)  # it must not be reached
    with pytest.raises(vb.InputError, match="exceeds the limit of 4 GB"):
        vb.read("log.parquet")


def test_a_workbook_that_repeats_a_long_text_is_measured_too(monkeypatch):
    book = openpyxl.Workbook()
    for row in [["rt", "note"]] + [[1.5, "x" * 30_000]] * 40:
        book.active.append(row)
    book.save("log.xlsx")
    monkeypatch.setattr("vrbehavior.io.sheets.worksheets.MAX_BYTES", 10**6)
    with pytest.raises(vb.InputError, match="exceeds the limit"):
        vb.read("log.xlsx")


@pytest.mark.parametrize(
    ("earlier", "last", "is_cut"),
    [
        (["1.250", "0.875"], "1.2", True),
        (["1.25", "0.875"], "1.2", False),
        (["1250", "875", "990", "2100", "640"], "125", True),
        (["1250", "875", "990", "2100", "640"], "525", False),
    ],
)
def test_a_last_number_with_too_few_digits_was_cut(earlier, last, is_cut):
    header = "rt" if "." in last else "rt_ms"
    log = write("log.csv", "\nA,".join([f"subject,{header}", *earlier, last]))
    assert len(read_quietly(log, skip_invalid=True).trials) == len(earlier) + (not is_cut)


@pytest.mark.parametrize("block_bytes", range(40, 56))
def test_line_breaks_in_cells_are_kept_wherever_a_block_ends(block_bytes, monkeypatch):
    monkeypatch.setattr("vrbehavior.io.sheets.delimited._PIECE_CHARACTERS", block_bytes)
    sheet = Opener(frozenset("ab")).sheet(write("log.csv", "a,b\n" + '1,"x\ny\nz\n2,w"\n' * 9))
    assert sheet.columns["b"].to_pylist() == ["x\ny\nz\n2,w"] * 9


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_a_log_that_is_parsed_in_pieces_keeps_each_row_and_its_number(end, monkeypatch):
    monkeypatch.setattr("vrbehavior.io.sheets.delimited._PIECE_CHARACTERS", 20)
    lines = ["Study", "a,b", *(f"{n},ü{n}" if n % 7 else "" for n in range(3, 40)), ""]
    sheet = Opener(frozenset("ab")).sheet(write("log.csv", end.join(lines)))
    numbers = [n for n in range(3, 40) if n % 7]
    assert sheet.rows.tolist() == numbers
    assert sheet.columns["b"].to_pylist() == [f"ü{n}" for n in numbers]
