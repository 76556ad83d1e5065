"""Text that starts like a formula stays text in all that we write, and reads back as it was."""

import csv
import re
from pathlib import Path

import openpyxl
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

import vrbehavior as vb
from tests.helpers import read_quietly, small_log, write
from vrbehavior.data.csv_tables import marked, read_csv, unmarked, write_csv

NAMES = ["=1+1", "+A1", "-A1", "@SUM(A1)", "-3", "'t Hooft"]


def is_formula(cell):
    return bool(re.match(r"\s*[=+@-]", cell)) and not re.fullmatch(r"[+-][\d.,]+(e[+-]?\d+)?", cell)


def cells_of(path):
    with path.open(encoding="utf-8", newline="") as file:
        rows = csv.reader(file, delimiter="\t" if path.suffix == ".tsv" else ",")
        return [cell for row in rows for cell in row]


@given(st.lists(st.text("'=+-@ \t1.a", max_size=5)))
def test_marks_come_off_exactly(texts):
    written = marked(pa.array(texts, pa.string()))
    assert not any(map(is_formula, written.to_pylist()))
    assert unmarked(written).to_pylist() == texts


def test_numbers_and_other_text_get_no_mark():
    texts = ["-1", "-1.5e-07", "+2", "-0,5", "'t Hooft", "a=b", "2-3"]
    assert marked(pa.array(texts)).to_pylist() == texts


def test_a_header_and_a_categorical_column_are_marked_too(tmp_path):
    with (tmp_path / "t.csv").open("wb") as stream:
        write_csv(pd.DataFrame({"=a": pd.Categorical(["@b,c"]), "n": [-1.5]}), stream)
    assert cells_of(tmp_path / "t.csv") == ["'=a", "n", "'@b,c", "-1.5"]
    back = read_csv(tmp_path / "t.csv", {"=a": "string", "n": "number"})
    assert back.to_dict("records") == [{"=a": "@b,c", "n": -1.5}]


@pytest.fixture
def log(in_tmp):
    own = {"=own": "=HYPERLINK(A1)"}
    return write("log.csv", pd.concat(small_log().assign(subject_ID=n, **own) for n in NAMES))


def test_no_output_holds_a_formula_and_each_reads_back(cli, log):
    Path("out").mkdir()
    for arguments in (
        "count-actions -o out/trials.csv --actions out/actions.csv --wide out/wide.csv",
        "count-actions -o out/book.xlsx",
        "convert -o out/saved",
        "share -o out/named --keep-names",
        "share -o out/public --column =own",
    ):
        assert cli(*arguments.split(), log).code == 0, arguments
    cells = {path: cells_of(path) for path in Path("out").rglob("*.[ct]sv")}
    assert [path for path in cells if any(map(is_formula, cells[path]))] == []
    for name in ("trials.csv", "wide.csv", "named/participants.tsv", "public.key.csv"):
        assert {"'=1+1", "-3", "'t Hooft"} <= set(cells[Path("out", name)])
    book = openpyxl.load_workbook("out/book.xlsx")
    assert "f" not in {cell.data_type for sheet in book for row in sheet for cell in row}
    for name in ("trials.csv", "book.xlsx", "saved", "named"):
        trials = read_quietly(Path("out", name)).trials
        assert (set(trials["participant"]), set(trials["=own"])) == ({*NAMES}, {"=HYPERLINK(A1)"})
    codes = set(Path("out/public").glob("sub-*"))
    assert cli("share", log, "-o", "out/public").code == 0
    assert set(Path("out/public").glob("sub-*")) == codes


def test_a_folder_of_a_release_keeps_its_apostrophes(in_tmp):
    vb.Study(pd.DataFrame({"participant": ["=a"], "trial": "1"})).save("saved")
    manifest = Path("saved/vrbehavior.json")
    manifest.write_text(re.sub(r'(?<="format_version": )\d+', "2", manifest.read_text()))
    assert vb.load("saved")["participant"].tolist() == ["'=a"]
