"""A file as people really save it gives the clean file's result, or a message with the cause."""

import contextlib
import gzip
import io
import zipfile

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import vrbehavior as vb
from tests.helpers import analyzed, as_frames, read_quietly, small_log, write
from vrbehavior.io.sheets import opening, workbook

pytestmark = pytest.mark.usefixtures("in_tmp")

NUMBERS = {"response_time_sec": float, "angular_disparity": int}
SAMPLES = {
    "quest": lambda: small_log(response_time_sec=None, response_decision=None).astype(NUMBERS),
    "frames": lambda: as_frames(vb.read(small_log())),
    "trials": lambda: vb.read(small_log()).trials.drop(columns="has_trace"),
}


def text(table, **options):
    return table.to_csv(index=False, **{"lineterminator": "\n"} | options)


def excel(table, **options):
    buffer = io.BytesIO()
    table.to_excel(buffer, index=False, **options)
    return buffer.getvalue()


FORMS = {
    "semicolons": lambda table: text(table, sep=";"),
    "tabs": lambda table: text(table, sep="\t"),
    "decimal commas": lambda table: text(table, sep=";", decimal=","),
    "quoted decimal commas": lambda table: text(table, decimal=","),
    "byte-order mark": lambda table: text(table).encode("utf-8-sig"),
    "UTF-16": lambda table: text(table, sep="\t").encode("utf-16"),
    "Windows-1252": lambda table: text(table).encode("cp1252"),
    "CRLF": lambda table: text(table, lineterminator="\r\n"),
    "CR": lambda table: text(table, lineterminator="\r"),
    "a title": lambda table: 'Study 2; "pilot", wave 1\nSubject,all\n\n' + text(table),
    "Excel's sep line": lambda table: "sep=;\n" + text(table, sep=";"),
    "empty rows": lambda table: text(table).replace("\n", "\n\n,,\n \n"),
    "a trailing separator": lambda table: text(table).replace("\n", ",\n"),
    "on the header only": lambda table: text(table).replace("\n", ",\n", 1),
    "on the rows only": lambda table: text(table).replace("\n", ",\n").replace(",\n", "\n", 1),
    "no last line break": lambda table: text(table).rstrip(),
    "other headers": lambda table: text(
        table.rename(columns=lambda c: f" {c.upper().replace('_', ' ')} ")
    ),
    "whole numbers with a point": lambda table: text(
        table.astype({name: float for name in table if name.startswith(("session", "trial_I"))})
    ),
    "a row of totals": lambda table: text(table) + "Total" + ",9" * (table.shape[1] - 1) + "\n",
    "an index": lambda table: table.to_csv(),
    "NA": lambda table: text(table, na_rep="NA"),
    "None": lambda table: text(table, na_rep="None"),
    "null": lambda table: text(table, na_rep="null"),
    "gzip": lambda table: gzip.compress(text(table).encode()),
    "xlsx": excel,
    "xlsx with room above": lambda table: excel(table, startrow=3, startcol=1),
}


@pytest.mark.parametrize("sample", SAMPLES.values(), ids=SAMPLES)
@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_the_same_result(sample, form):
    clean, saved = analyzed(write("clean.csv", sample())), analyzed(write("saved", form(sample())))
    pd.testing.assert_frame_equal(saved.trials.iloc[:, :19], clean.trials.iloc[:, :19])
    pd.testing.assert_frame_equal(saved.actions, clean.actions)


def test_rows_are_numbered_as_a_spreadsheet_shows_them():
    content = '"A title\nof two lines"\n\n' + text(small_log(response_time_sec="?")).replace(
        "\n", "\n\n"
    )
    with pytest.raises(vb.InputError) as caught:
        vb.read(write("log.csv", content + "short,row\n"))
    assert [problem.row for problem in caught.value.problems] == [7, 11]


@pytest.mark.parametrize("sample", SAMPLES.values(), ids=SAMPLES)
def test_a_last_row_cut_anywhere_is_never_silent(sample):
    whole = text(sample()).encode()
    for end in range(whole.rindex(b"\n", 0, -1) + 2, len(whole) - 1):
        with contextlib.suppress(vb.InputError):
            warnings = read_quietly(write("log.csv", whole[:end])).warnings
            assert any("crash" in warning for warning in warnings), whole[:end]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("subject,rt\nA,1.5,7\nA,2.5,8\n", "row 2: the row has 3 cells, but the header has 2"),
        ("subject,rt,\nA,1.5,\nA,2,5\n", "row 3: the row has more cells than the header"),
        ("subject,rt\nA,1.25\nA,2.25\nA,3", "row 4, column rt: .* looks cut off"),
        ("subject;rt\nA;1.5\nA;2,5\n", "row 3, column rt: the value '2,5' is not a finite number"),
        ("subject,rt\nA,1_5\n", "'1_5' is not a finite number"),
        ('subject,rt_ms\nA,987\nA,"1,234"\n', "may stand for thousands"),
        ("subject;rt_ms\nA;1.987\nA;1.234\n", "looks like seconds"),
        ('subject,rt\nA,987\nA,"1,234"\nA,85\nA,0\n', "may stand for thousands"),
        ('rt,note\n1,ok\n2,"hard\n3,ok\n4,ok\n', "row 3, column note: a quote mark opens"),
        ('note,rt\n",1\nok,2\nok,3\n",4\n', "row 2, column note: a quote mark opens"),
        ("rt,correct\n1,hit\n2,miss\n", r"""correct = \["hit"\] under .* same for 'miss'"""),
        ("rt,response_match\n1,same\n2,timeout\n", r"under \[time_outs\] if it means no answer"),
        ("subject,rt\nA,1500\n", 'write rt = "ms"'),
        ("subject,ppid,rt\nA,B,1.5\n", "'subject' and 'ppid' could each be the participant"),
        ("subject,rt,rt\nA,1,2\n", "could each be the response time"),
        ("subject,angle,rt\nA,50,1.5\n", 'disparity = "angle"'),
        ("subject,disparity,rt\nA,1.047,1.5\n", "may be radians"),
        ("rt,correct\n1,yes\n2,timeout\n", r'correct = \["timeout"\] under .* \[false_values\]'),
        ("rt,correct\n1,yes\n2,no\n3,yse\n", "row 4, column correct"),
        ("rt,is_match,response_match,correct\n1,1,1,0\n", "contradicts"),
        (gzip.compress(b"subject,rt\nA,1\n", mtime=0)[:-9], "damaged or cut off"),
        (b"PK\x03\x04 not really", "not an Excel workbook"),
    ],
)
def test_what_is_ambiguous_is_refused_with_its_cause(content, message):
    with pytest.raises(vb.InputError, match=message):
        vb.read(write("log.csv", content))


@pytest.mark.parametrize("note", ["\x1b[32mgo\x1b[0m", "±§°±§°", "plain"])
def test_valid_utf_8_is_never_taken_for_another_encoding(note):
    trials = read_quietly(write("log.csv", f"subject,rt,note\nZoë,1,{note}\n")).trials
    assert trials.loc[0, ["participant", "note"]].tolist() == ["Zoë", note]


def test_a_slip_in_a_setup_is_put_right():
    with pytest.warns(vb.DataWarning, match="read 'action.' as 'Action'"):
        vb.read(small_log(vr_setup="action."))


def test_a_time_out_does_not_become_an_answer():
    trials = read_quietly(write("p7.csv", "rt,is_match,correct\n1.5,same,0\n,same,0\n")).trials
    assert trials["response_match"].tolist() == [False, pd.NA]
    assert trials[["participant", "trial"]].to_numpy().tolist() == [["p7", "1"], ["p7", "2"]]


def test_other_columns_ride_along_without_losing_their_spelling():
    content = "rt,age,code,sci,left,n_actions\n1,31,002,1e3,TRUE,5\n2,NA,3,2,false,6\n"
    trials = analyzed(write("log.csv", content)).trials
    assert trials.iloc[0, -5:].tolist() == [31, "002", "1e3", True, 5]
    assert trials["n_actions"].isna().all()


def test_small_files_that_unpack_past_the_limit_are_refused(monkeypatch):
    monkeypatch.setattr(opening, "MAX_BYTES", 10**6)
    monkeypatch.setattr(workbook, "MAX_BYTES", 10**6)
    rows = b"subject,rt\n" + b"A,1\n" * 10**6
    with zipfile.ZipFile("big.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/worksheets/sheet1.xml", rows)
    for path in (write("big.csv", rows), write("big.gz", gzip.compress(rows)), "big.xlsx"):
        with pytest.raises(vb.InputError, match="exceeds the limit"):
            vb.read(path)


@pytest.mark.parametrize(
    ("layout", "message"),
    [
        ("[colums]", "no setting 'colums'. Remove it, or use one of version, columns"),
        ('[columns]\nRT = "x"', "no setting 'columns.RT'"),
        ('[columns]\nrt = "absent"', "column 'absent': there is no such column"),
        ('[units]\nrt = "min"', "'s' or 'ms'"),
        ("version = 3", "'version' cannot be '3'"),
        ("[time_outs]\ndeadline = 0", "Give a time above 0"),
        ('[keep]\nblok = ["main"]', "No file has the column 'blok'"),
        ('[columns]\nangle = "a"\nstick = "b"', "more than one"),
        ("[true_values]\ncorrect = 2\n[false_values]\ncorrect = 2", "both true and false"),
        ("rt = ", "not valid TOML"),
    ],
)
def test_a_bad_layout_is_refused(layout, message):
    with pytest.raises(vb.InputError, match=message):
        vb.read(write("log.csv", "subject,rt\nA,1\n"), layout=write("lab.toml", layout))


@pytest.mark.parametrize("header", ["rt_ms", "RTms", "responseTimeMs", "Reaction time (ms)"])
def test_a_unit_at_the_end_of_a_name_is_believed(header):
    trials = read_quietly(write("log.csv", f"{header};correct\n1500;WAHR\n50;FALSCH\n")).trials
    assert trials[["rt_s", "correct"]].to_numpy().tolist() == [[1.5, True], [0.05, False]]


def test_a_file_that_lacks_what_the_others_have_is_pointed_out():
    write("logs/a.csv", "block,is_match,correct,rt\n2.0,1,1,1\n1.0,1,1,9\n")
    write("logs/b.csv", "same,correct,rt\n1,1,2\n")
    with pytest.raises(vb.InputError, match="b.csv: the file has no column 'block'"):
        vb.read("logs", layout=write("lab.toml", "[keep]\nblock = [2]"))
    write("logs/b.csv", "block,same,correct,rt\n2,1,1,2\n")
    study = read_quietly("logs", layout="lab.toml")
    assert study.trials["rt_s"].tolist() == [1, 2]
    assert "('b') never give whether the two objects are the same" in " ".join(study.warnings)
    note = vb.stats.response_times(study).loc[0, "note"]
    assert note.endswith("b was left out because they had no correct match trials.")


def test_keep_counts_what_it_leaves_out():
    write("log.csv", "block,rt\npractice,9\n2,1\nMain,2\n")
    study = read_quietly("log.csv", layout=write("lab.toml", '[keep]\nBlock = ["main", 2]'))
    assert study.trials["rt_s"].tolist() == [1, 2]
    assert "1 row (log.csv, row 2): not among the values" in repr(study)


def made_of(*pieces):
    return st.lists(st.sampled_from(pieces), max_size=12).map("".join)


CELL = made_of(
    *"[]{}'\":,. -+e_\n\0é", "1", "2", "0.5", "1e308", "nan", "inf", "[0, 1, 2]", "{'1': "
)
LAYOUT_LINE = made_of(
    "[columns]\n",
    "[keep]\n",
    "[trace]\n",
    "rt",
    "angle",
    "gain_deg_s",
    " = ",
    '"x"',
    "1",
    "[",
    "]",
    "\n",
    "nan",
    ".",
)


@given(st.sampled_from(small_log().columns.tolist()), CELL)
def test_any_cell_gives_a_result_or_our_own_error(column, cell):
    try:
        assert len(analyzed(small_log(**{column: cell})).trials) == 3
    except vb.InputError as error:
        assert all(problem.file and problem.remedy for problem in error.problems)  # noqa: PT017


@given(LAYOUT_LINE)
def test_any_layout_gives_a_result_or_our_own_error(tmp_path_factory, layout):
    path = write(tmp_path_factory.getbasetemp() / "fuzzed.toml", layout)
    with contextlib.suppress(vb.InputError):
        assert len(read_quietly(small_log(), layout=path).trials) == 3
