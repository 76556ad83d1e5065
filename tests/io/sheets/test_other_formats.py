"""Old workbooks, SPSS files and JSON, all made up, give the same trials as a CSV file."""

import codecs
import datetime
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pyreadstat
import pytest
import xlwt

import vrbehavior as vb
from tests.helpers import read_quietly, write
from tests.io.folders import passed_over

pytestmark = pytest.mark.usefixtures("in_tmp")

HEADER = ["subject", "disparity", "is_match", "correct", "rt"]
ROWS = [[7, 0, True, 1, 1.25], [7, 60, False, 0, 0.5]]
EXPECTED = [["7", 0, True, True, 1.25], ["7", 60, False, False, 0.5]]


def trials_of(*arguments, **options):
    trials = read_quietly(*arguments, **options).trials
    return (
        trials[["participant", "disparity_deg", "is_match", "correct", "rt_s"]].to_numpy().tolist()
    )


def old_workbook(rows):
    book = xlwt.Workbook()
    book.add_sheet("Notes").write(0, 0, "Made up")
    sheet = book.add_sheet("Data")
    for row, values in enumerate(rows):
        for column, value in enumerate(values):
            if value == "#DIV/0!":
                sheet.row(row).set_cell_error(column, value)
            else:
                form = "hh:mm:ss" if isinstance(value, datetime.time) else "General"
                sheet.write(row, column, value, xlwt.easyxf(num_format_str=form))
    book.save("log.xls")
    return Path("log.xls")


def test_an_old_workbook():
    assert trials_of(old_workbook([["A title"], [], HEADER, *ROWS])) == EXPECTED


@pytest.mark.parametrize("cell", ["#DIV/0!", datetime.time(0, 0, 2)])
def test_an_error_or_a_time_of_day_in_an_old_workbook_is_no_number(cell):
    with pytest.raises(vb.InputError, match="row 4, column rt"):
        vb.read(old_workbook([HEADER, *ROWS, [7, 0, True, 1, cell]]))


def spss(table, **options):
    pyreadstat.write_sav(table.astype(float), "log.sav", **options)
    return Path("log.sav")


@pytest.mark.parametrize("packing", [{}, {"compress": True}, {"row_compress": True}])
def test_spss(packing):
    assert trials_of(spss(pd.DataFrame(ROWS, columns=HEADER), **packing)) == EXPECTED


def test_spss_codes_are_read_by_their_labels_and_its_missing_values_are_missing():
    rows = [[7, 1, 0, 1, 1.25, 1, 1], [7, 2, 1, 2, 0.5, 1, 4], [7, 2, 0, 9, 99, 1, 7]]
    labels = {
        "disparity": {1: "0°", 2: "60 degrees"},
        "is_match": {0: "same", 1: "mirror"},
        "correct": {1: "correct", 2: "incorrect", 9: "no answer"},
        "group": {1: "control"},
        "sure": {1: "not at all", 7: "very"},
    }
    missing = {"rt": [{"lo": 90, "hi": 100}], "correct": [9]}
    table = pd.DataFrame(rows, columns=[*HEADER, "group", "sure"])
    path = spss(table, variable_value_labels=labels, missing_ranges=missing)
    assert trials_of(path)[:2] == EXPECTED
    trials = read_quietly(path).trials
    assert trials.loc[2, ["correct", "rt_s"]].isna().all()
    assert (set(trials["group"]), trials["sure"].tolist()) == ({"control"}, [1, 4, 7])


def test_a_labelled_code_in_spss_is_no_response_time():
    table = pd.DataFrame([*ROWS, [7, 0, True, 0, 99]], columns=HEADER)
    with pytest.raises(vb.InputError, match="row 3, column rt: the value 'gave up'"):
        vb.read(spss(table, variable_value_labels={"rt": {99: "gave up"}}))


@pytest.mark.parametrize("share", [0.1, 0.6, 0.97])
def test_a_file_that_is_cut_off_is_refused(share):
    rows = [[7, 0, True, 1, 1 + n / 500] for n in range(300)]
    for path in (old_workbook([HEADER, *rows]), spss(pd.DataFrame(rows, columns=HEADER))):
        whole = path.read_bytes()
        with pytest.raises(vb.InputError, match="damaged"):
            vb.read(write(path, whole[: int(share * len(whole.rstrip(b"\0")))]))


def test_an_spss_file_with_a_damaged_list_of_variables_is_refused():
    path = spss(pd.DataFrame(ROWS, columns=HEADER))
    with pytest.raises(vb.InputError, match="damaged"):
        vb.read(write(path, path.read_bytes()[:180] + b"\xff" * 28 + path.read_bytes()[208:]))


def test_an_spss_file_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr("vrbehavior.io.sheets.spss.MAX_CELLS", 9)
    with pytest.raises(vb.InputError, match="exceeds the limit"):
        vb.read(spss(pd.DataFrame(ROWS, columns=HEADER)))


def screens(subject=7):
    own = {} if subject is None else {"subject": subject}
    shown = [{"trial_type": "instructions", "rt": 8000, "view_history": [{"page_index": 0}]}]
    for _, disparity, is_match, correct, rt_s in ROWS:
        shown.append({"trial_type": "html-keyboard-response", "rt": None, "response": None})
        trial = {"disparity": disparity, "is_match": is_match, "correct": bool(correct)}
        shown.append({"trial_type": "image", "rt": 1000 * rt_s, "response": "f", **trial})
    shown.append({"trial_type": "survey-text", "rt": 5000, "response": {"age": "24"}})
    return [
        {**own, **screen, "trial_index": n, "time_elapsed": n} for n, screen in enumerate(shown)
    ]


FORMS = {
    "an array": lambda records: json.dumps(records, indent=2),
    "a record a line": lambda records: "\n".join(map(json.dumps, records)),
    "sent in two parts": lambda records: json.dumps(records[:3]) + json.dumps(records[3:]),
    "inside an object": lambda records: json.dumps({"trials": records}),
    "stored as text": lambda records: json.dumps([{"id": 1, "data": json.dumps(records)}]),
    "in UTF-16": lambda records: json.dumps(records).encode("utf-16"),
}


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_jspsych(form):
    assert trials_of(write("log.json", form(screens()))) == EXPECTED
    assert {row[0] for row in trials_of(write("anna.txt", form(screens(None))))} == {"anna"}


@pytest.mark.parametrize("between", ["\n", "", "\r\n\r\n"])
@pytest.mark.parametrize(
    ("subjects", "names"), [((7, 8), ["7", "8"]), ((None,) * 2, ["r-1", "r-2"])]
)
def test_jatos_results_in_one_file(between, subjects, names):
    trials = trials_of(write("r.txt", between.join(json.dumps(screens(s)) for s in subjects)))
    assert trials == [[name, *row[1:]] for name in names for row in EXPECTED]


def test_a_jatos_archive_once_unpacked():
    for result in (11, 12):
        folder = f"export/study_result_{result}"
        write(f"{folder}/comp-result_{result}1/data.txt", json.dumps({"consent": True}))
        write(f"{folder}/comp-result_{result}2/data.txt", json.dumps(screens(None)))
    write("export/metadata.json", json.dumps({"data": [{"studyId": 1, "studyResults": [{}]}]}))
    write("export/study_result_12/comp-result_123/data.txt", json.dumps(screens(None)[-1:]))
    study = read_quietly("export")
    assert study["participant"].tolist() == ["study_result_11"] * 2 + ["study_result_12"] * 2
    assert passed_over(study) == ["data.txt"] * 3 + ["metadata.json"]
    write("export/study_result_13/comp-result_132/data.txt", json.dumps(screens(None))[:-90])
    with pytest.raises(vb.InputError, match="result_132.* cut off in line 1"):
        vb.read("export")


def test_lab_js_names_the_participant_on_one_screen():
    def run(name):
        form = {"sender": "form", "ended_on": "submission", "duration": 9000, "participant": name}
        pair = {"sender": "pair", "ended_on": "response", "disparity": 60, "correct": True}
        return json.dumps([form, pair | {"duration": 1500}, pair | {"duration": 2500}])

    layout = write("lab.toml", 'columns.rt = "duration"\nkeep.sender = "pair"')
    study = read_quietly(write("results.txt", f"{run('A')}\n{run('B')}"), layout=layout)
    assert (study["participant"].tolist(), study["rt_s"].tolist()) == ([*"AABB"], [1.5, 2.5] * 2)


def test_nested_values_and_null_responses():
    records = [
        {
            "who": {"id": "A"},
            "shown": {"angle": 60},
            "response": key,
            "rt": rt,
            "correct": bool(key),
        }
        for key, rt in (("f", 1.5), (None, None))
    ]
    layout = write("lab.toml", 'columns = {participant = "who.id", disparity = "shown.angle"}')
    trials = read_quietly(write("log.json", json.dumps(records)), layout=layout).trials
    assert trials[["participant", "disparity_deg"]].to_numpy().tolist() == [["A", 60]] * 2
    np.testing.assert_array_equal(trials["rt_s"], [1.5, np.nan])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('[{"rt": 1},\n{"rt": 2', "cut off in line 2"),
        ('[{"rt": 1}, 5]', "bare value 5"),
        ('[{"rt": "\\ud800"}]', "no table of trials"),
        ('{"a":' * 50_000 + "1" + "}" * 50_000, "no table of trials"),
        ("[]", "empty"),
        (json.dumps([{f"k{n}": 1} for n in range(10_001)]), "exceeds the limit"),
    ],
    ids=["cut", "bare", "surrogate", "deep", "empty", "sparse"],
)
def test_json_that_is_no_table(content, message):
    with pytest.raises(vb.InputError, match=message):
        vb.read(write("log.json", content))


def test_a_utf_8_mark_before_windows_text_hides_no_name():
    text = "subject,disparity,correct,rt\nZoë,0,1,1.5\n"
    study = read_quietly(write("log.csv", codecs.BOM_UTF8 + text.encode("cp1252")))
    assert study["participant"].tolist() == ["Zoë"]


def test_an_angle_in_spss_is_not_replaced_by_a_word_that_describes_it():
    labels = {"disparity": {0: "none", 60: "small"}}
    path = spss(pd.DataFrame(ROWS, columns=HEADER), variable_value_labels=labels)
    assert trials_of(path) == EXPECTED


def test_a_web_page_that_is_named_as_a_workbook_is_recognised():
    with pytest.raises(vb.InputError, match="it is a web page"):
        vb.read(write("log.xls", pd.DataFrame(ROWS, columns=HEADER).to_html()))


def test_each_result_of_a_jatos_export_in_csv_is_one_participant():
    result = "trial_type,trial_index,time_elapsed,disparity,correct,rt\n"
    result += "pair,0,2000,0,true,{}\npair,1,4000,60,true,{}\n"
    study = read_quietly(write("results.txt", result.format(812, 934) + result.format(655, 701)))
    assert study["participant"].tolist() == ["results-1", "results-1", "results-2", "results-2"]
