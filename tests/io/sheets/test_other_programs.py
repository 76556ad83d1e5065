"""Tables as other programs and other countries' computers write them."""

import tracemalloc

import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import vrbehavior as vb
from tests.helpers import read_quietly, write
from vrbehavior.io.sheets.opening import Opener

pytestmark = pytest.mark.usefixtures("in_tmp")

HEADER, FIRST, SECOND = "subject,disparity,correct,rt_ms\n", "A,0,1,1250\n", "A,60,0,950\n"
CLEAN = HEADER + FIRST + SECOND
NAMES = 'names = ["subject", "disparity", "correct", "rt_ms"]'
KEEP = 'keep.subject = "A"'
FORMS = {
    "a repeated header": (HEADER + FIRST + "\ufeff" + HEADER + SECOND, ""),
    "a repeated title": (f"Run of 3.1.\n{HEADER}{FIRST}Run of 14.1.\n{HEADER.upper()}{SECOND}", ""),
    "comments": (f"# practice done\n{HEADER}{FIRST}# break\n{SECOND}", ""),
    "Gorilla's end, saved again": (CLEAN + "END OF FILE,,,\n", ""),
    "no last line break": (CLEAN.rstrip(), ""),
    "spaces": (CLEAN.replace(",", " "), ""),
    "aligned under a title": ("Subject A trial list\n " + CLEAN.replace(",", "   "), ""),
    "spaces after a hash": ("# " + CLEAN.replace(",", "  ").replace("\n", " \r "), ""),
    "no header": (FIRST + SECOND, NAMES),
    "no header and spaces": ((FIRST + SECOND).replace(",", " ").replace("\n", " \r\n"), NAMES),
    "Gorilla's end": (CLEAN + "END OF FILE", ""),
    "unkept rows of any width": (CLEAN + "survey,yes\n" * 1200 + "note,x,b,c,d,e\n", KEEP),
    "lists of one": (HEADER + "A,[0],[1],[1250]\nA,60,0,[np.float64(950.0)]\n", ""),
    "a running accuracy": (f"accuracy,{HEADER}100,{FIRST}50,{SECOND}", ""),
    "UTF-16 with no mark": (CLEAN.encode("utf-16-le"), 'encoding = "UTF-16-LE"'),
}


@pytest.mark.parametrize(("content", "layout"), FORMS.values(), ids=FORMS)
def test_the_same_two_trials(content, layout):
    trials = read_quietly(write("log.txt", content), layout=write("lab.toml", layout)).trials
    found = trials[["participant", "disparity_deg", "correct", "rt_s"]].to_numpy().tolist()
    assert found == [["A", 0, True, 1.25], ["A", 60, False, 0.95]]


@pytest.mark.parametrize(
    ("content", "layout", "message"),
    [
        (FIRST + SECOND, "", r"no header.*names = \["),
        ("A,0,1\nA,60,0\n", NAMES, "gives 4 names, but the file has 3 columns"),
        (CLEAN + "disparity,subject,correct,rt_ms\n", "", "row 4: a second header"),
        (CLEAN + f"trial,{HEADER}1,{FIRST}", "", "row 4: the row has 5 cells"),
        ("1 0 1 1250\n1 60 0 950\n", "", "no header"),
        (CLEAN + "A,60\n" + SECOND, KEEP, "row 4: the row has 2 cells"),
        (CLEAN + 'A,0,1,"[700, 900]"\n', "", "row 4, column rt_ms: .* several values"),
        ("A\n" + CLEAN + "A,60\n", "", "row 5: the row has 2 cells"),
        (CLEAN + "A,60,1,950.5,x\n", "", "A column without a name"),
        (CLEAN + "A,60,1,950,5\n", "", "Decimal commas"),
        ('"subject"\t"rt"\n"1"\t"A"\t1.5\n', "", "row.names = FALSE"),
        (HEADER + "A,0,1,1,2\n" * 1500, "", r"\A[^\n]*limit of 1,000 rows[^\n]*\Z"),
        ("subject,accuracy,rt\nA,0.93,1.5\nB,1,2\n", "", "shares or percentages"),
        ("subject,visit,trial,rt\nA,pre,1,2\nA,post,1,3\n", "", 'session = "visit" or block'),
        (CLEAN.encode("utf-16-le"), "", 'no byte-order mark.*encoding = "utf-16-le"'),
        (CLEAN, 'encoding = "klingon"', "an encoding that Python knows"),
        (CLEAN.encode() + b"\xfc,0,1,1\n", 'encoding = "utf-8"', "not a text table in utf-8"),
    ],
)
def test_what_cannot_be_read_is_refused_with_its_cause(content, layout, message):
    with pytest.raises(vb.InputError, match=message):
        vb.read(write("log.csv", content), layout=write("lab.toml", layout))


def test_one_cause_gets_one_message_and_short_rows_do_not_blame_commas(cli):
    write("log.csv", CLEAN + "A,60\n" * 24)
    for said in (cli("check", "log.csv").out, cli("convert", "log.csv", "-o", "x").err):
        assert said.count("the row has 2 cells") == 1
        assert "occurs 24 times: row 4, row 5, row 6, row 7, row 8, and 19 more." in said
        assert "comma" not in said
    assert cli("count-actions", "log.csv", "--skip-invalid").err.count("the row has 2 cells") == 1


def test_unknown_words_in_many_files_get_one_message():
    for n in range(12):
        write(f"logs/{n}.csv", CLEAN.replace("A", f"P{n}") + f"P{n},0,typo{n},900\n")
    with pytest.raises(vb.InputError, match=r"\A[^\n]*occurs 12 times[^\n]*\Z"):
        vb.read("logs")


def test_a_last_cell_that_cannot_be_cut_needs_no_line_break():
    log = "subject,disparity,rt,correct\nA,0,1.5,1\nA,0,1.7,1\nA,0,2,1"
    assert vb.read(write("log.csv", log)).warnings == ()


@given(
    st.text("Müller José Søren ±§€*#", min_size=1).map(lambda text: f"x{text}x"),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
)
def test_any_western_name_reads_rightly(tmp_path_factory, name, encoding):
    path = write(tmp_path_factory.getbasetemp() / "name.csv", f"a,b\n{name},1\n".encode(encoding))
    assert Opener(frozenset("ab")).sheet(path).columns["a"].to_pylist() == [name]


def test_a_windows_letter_late_in_a_large_file():
    path = write("log.csv", b"a,b\n" + b"%s,1\n" % (b"x" * 999) * 10**4 + b"M\xfcller,2\n")
    assert Opener(frozenset("ab")).sheet(path).columns["a"][-1].as_py() == "Müller"


def test_the_encoding_taken_is_said_and_the_layout_overrides_it():
    write("log.csv", CLEAN.replace("A", "Dvořák").encode("cp1250"))
    with pytest.warns(vb.DataWarning, match="Windows-1252 .* 'Dvoøák'"):
        vb.read("log.csv")
    sheet = write("people.csv", "participant,age\nDvořák,30\n")
    layout = write("lab.toml", 'encoding = "windows-1250"')
    trials = vb.read("log.csv", layout=layout, participants=sheet).trials
    assert trials.loc[0, ["participant", "age"]].tolist() == ["Dvořák", 30]


def test_formatted_empty_cells_take_no_memory():
    book = openpyxl.Workbook()
    for line in CLEAN.split():
        book.active.append(line.split(","))
    for row in range(1, 200):
        book.active.cell(row, 16_384).number_format = "0.0"
    book.active.cell(100_000, 1).number_format = "0.0"
    book.save("log.xlsx")
    vb.read("log.xlsx")  # so that imports do not count
    tracemalloc.start()
    n_trials, peak_bytes = len(vb.read("log.xlsx").trials), tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert n_trials == 2
    assert peak_bytes < 5e6  # the padded rows would take 26 MB


def test_a_workbooks_rows_keep_their_numbers():
    book = openpyxl.Workbook()
    for row in ([], ["subject", "correct", "rt"], ["A", 1, 1.5], [], ["A", 1, 2], ["A", 1, "x"]):
        book.active.append(row)
    book.save("log.xlsx")
    study = read_quietly("log.xlsx", skip_invalid=True)
    assert "row 6, column rt" in study.exclusions["reason"][0]


def test_answers_without_response_times_are_read(cli):
    log = pd.DataFrame({"subject": "A", "disparity": 50, "is_match": 1, "response_match": [1, 0]})
    done = cli("count-actions", write("log.csv", log))
    assert "No column with values was found for these fields: rt" in done.err
    assert "50°       2      50%" in done.out
