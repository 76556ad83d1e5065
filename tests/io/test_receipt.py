"""The receipt says what was read as what, and stays with the data."""

import html

import pytest

import vrbehavior as vb
from tests.helpers import HOSTILE, analyzed, read_quietly, small_log, write
from tests.io.folders import log
from vrbehavior.data.receipt import PASSED_OVER, Entry, Receipt, row_ranges

pytestmark = pytest.mark.usefixtures("in_tmp")


def test_each_field_has_its_column_and_unit(cli):
    write("anna.csv", "Winkel,correct,Zeit\n60,1,1500\n,,\n,,7\n120,0,1800\n")
    write("lab.toml", 'columns = {disparity = "Winkel", rt = "Zeit"}\nunits.rt = "ms"')
    study = read_quietly("anna.csv", layout="lab.toml")
    said = dict(study.receipt[["subject", "text"]].to_numpy())
    assert said["Participant"] == "the file's name"
    assert said["Response time"].startswith("column 'Zeit', in milliseconds")
    assert said["Disparity"].startswith("column 'Winkel', in degrees")
    assert "1 row (anna.csv, row 4)" in repr(study)
    assert repr(study).partition("\n")[2] in cli("check", "anna.csv", "--layout", "lab.toml").out


def test_it_survives_analysis_exclusion_saving_and_reading_again():
    write("logs/a.csv", small_log())
    write("logs/notes.txt", "All went well.\n")
    read = read_quietly("logs").receipt
    behavior = analyzed("logs").filter(is_match=False)
    behavior.save("saved")
    assert vb.load("saved").receipt.equals(behavior.receipt)
    assert len(behavior.receipt.merge(read)) == len(read) > 10
    again = read_quietly("saved")
    assert again.receipt.equals(read)
    assert "saved/trials.csv" in again.sources


def test_a_damaged_receipt_is_refused():
    read_quietly(write("a.csv", log("A") + "A,9,,,,\n")).save("saved")
    with open("saved/vrbehavior.json") as file:  # noqa: PTH123
        write("saved/vrbehavior.json", file.read().replace('"6"', '"six"'))
    with pytest.raises(vb.InputError, match="damaged"):
        vb.load("saved")


def test_500_files_with_different_columns_stay_readable():
    files = [f"/lab/logs/p{n}.csv" for n in range(500)]
    entries = [Entry("Response time", f"column 'rt{n % 50}'", file) for n, file in enumerate(files)]
    entries += [Entry("Trial", "column 'trial'", file) for file in files]
    entries += [
        Entry(PASSED_OVER, "instructions", file, row_ranges([2, 3, 4, 9])) for file in files
    ]
    receipt = Receipt(tuple(entries))
    lines = receipt.lines()
    assert lines["Response time"][::3] == ["column 'rt0' (10 files)", "and 47 other ways"]
    assert lines["Trial"] == ["column 'trial'"]
    assert lines[PASSED_OVER][0].startswith("2,000 rows (p0.csv, rows 2-4, 9; p1.csv")
    assert len(receipt.table().as_text().splitlines()) < 12
    assert receipt.is_shortened
    assert "p499.csv, rows 2-4, 9" in receipt.lines(in_full=True)[PASSED_OVER][0]


def test_check_names_every_file_if_asked(cli):
    write("logs/a.csv", log("A"))
    for n in range(12):
        write(f"logs/{n}.png", "")
    assert "--in-full" in cli("check", "logs").out
    assert "11.png" in cli("check", "logs", "--in-full").out


def test_a_users_text_stays_text():
    write("a.csv", log("A").replace(",rt", f",{HOSTILE}\x1b"))
    study = read_quietly("a.csv", layout=write("lab.toml", f'columns.rt = "{HOSTILE}"'))
    assert html.escape(HOSTILE) in study._repr_html_()
    assert HOSTILE not in study._repr_html_()
    assert "\x1b" not in repr(study)
