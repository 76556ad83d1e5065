"""Folders as programs save them, all made up. A side file is listed, and a damaged log stops."""

import gzip
import json

import pandas as pd
import pytest

import vrbehavior as vb
from tests.helpers import analyzed, read_quietly, write
from tests.io.folders import HEADER, log, passed_over, rows_of

pytestmark = pytest.mark.usefixtures("in_tmp")

GOOD = log("carl")
DAMAGED = {
    "renamed columns": GOOD.replace("correct,rt", "richtig,zeit"),
    "every column renamed": log("carl", header="vp,nr,winkel,gleich,richtig,zeit"),
    "missing columns": "\n".join(line.rsplit(",", 2)[0] for line in GOOD.split()) + "\n",
    "no header": GOOD.partition("\n")[2],
    "no header, and a missing column": GOOD.partition("\n")[2].replace("carl,", ""),
    "cut in the first row": f"{HEADER}\ncarl,1,",
    "cut in the last row": GOOD[:-12],
    "another separator": GOOD.replace(",", ":"),
    "another separator below the header": f"{HEADER}\n"
    + "\n".join(rows_of("carl")).replace(",", ";"),
    "no line breaks": GOOD.replace("\n", ","),
    "an open quote mark": GOOD.replace("carl", '"carl', 1),
    "zeros after a crash": b"\0" * 500,
    "cut while packed": gzip.compress(GOOD.encode())[:-20],
}


@pytest.mark.parametrize("suffix", ["csv", "txt"])
@pytest.mark.parametrize("content", DAMAGED.values(), ids=DAMAGED)
def test_a_damaged_log_stops_the_run_though_its_name_says_nothing(content, suffix):
    write(f"logs/anna.{suffix}", log("anna"))
    write(f"logs/carl.{suffix}", content)
    with pytest.raises(vb.InputError, match=f"carl.{suffix}"):
        vb.read("logs")


def test_a_file_named_like_the_logs_is_one_whatever_it_holds():
    write("logs/11/turn-11.csv", log("A"))
    write("logs/12/turn-12.csv", "error\nthe disk is full\n")
    with pytest.raises(vb.InputError, match="turn-12.csv.*If it is none, move it out"):
        vb.read("logs")


def test_a_log_with_another_suffix_is_read_or_stops_the_run():
    write("logs/p1.csv", log("A"))
    write("logs/p1.ods", b"PK\x03\x04\0")
    write("logs/ben.out", log("B"))
    assert read_quietly("logs")["participant"].unique().tolist() == ["A", "B"]
    write("logs/p3.ods", b"PK\x03\x04\0")
    with pytest.raises(vb.InputError, match="p3.ods"):
        vb.read("logs")


def test_side_files_of_every_kind_are_listed_and_not_hashed():
    write("logs/s1.csv", log("A"))
    write("logs/s2.csv", log("B"))
    others = {
        "s1_events.csv": "time,message,trial\n1.5,begin,1\n3.0,end,1\n",
        "s1_gaze.csv": "0.01,0.5,0.25\n0.02,0.5,0.26\n",
        "s1.log": "0.51 \tEXP \ttrial: autoDraw = True\n1.2 \tDATA \tKeypress: left\n",
        "mouse.csv": "subject,trial,disparity,is_match,time,x\n" + "A,1,0,0,0.5,3\n" * 9,
        "s1_head.csv": "time,rot_x,rot_y,rot_z\n0.01,0,10,0\n0.02,0,11,0\n0.03,0,12,0\n",
        "s1_summary.csv": "subject,n_trials,correct,rt\nA,4,4,1.5\n",
        "both.csv": log("A", "B").partition("\n")[2],
        "s1.psydat": b"\x80\x04",
        "conditions.csv": "image,disparity,correct\na.png,0,1\nb.png,60,0\n",
        "people.csv": "subject,age,hand\nA,20,left\nB,31,right\n",
        "means.csv": "subject,disparity,correct,rt\nA,0,0.9,1.5\nA,60,0.75,1.9\n",
        "codebook.csv": "name,meaning\nsubject,who\ntrial,from 1\ndisparity,0 to 180\nrt,in s\n",
        "settings.json": json.dumps({"trial": 40, "disparity": [0, 60], "rt": 5}),
    }
    for name, content in others.items():
        write(f"logs/{name}", content)
    study = vb.read("logs")
    assert (len(study), len(study.sources), study.warnings) == (8, 2, ())
    assert passed_over(study) == sorted(others)


def test_each_folder_that_is_named_must_give_a_log_or_saved_results():
    write("one/a.csv", log("A"))
    write("two/b.csv", "vp,zeit\nB,1.5\nB,1.7\n")
    with pytest.raises(vb.InputError, match="b.csv"):
        vb.read(["one", "two"])
    vb.read("one").save("two/saved")
    assert passed_over(vb.read("two")) == ["b.csv"]


def test_a_file_that_the_user_names_is_never_passed_over():
    files = [write("a.csv", log("A")), write("people.csv", "subject,age\nA,20\n")]
    with pytest.raises(vb.InputError, match="people.csv"):
        vb.read(files)


@pytest.mark.parametrize("content", [f"{HEADER}\n", HEADER, HEADER[:10], ""])
def test_a_log_with_no_trials_is_listed_and_pointed_out(content):
    write("logs/p1.csv", log("A"))
    write("logs/p2.csv", content)
    with pytest.warns(vb.DataWarning, match="p2.csv: this log was passed over, as it holds no"):
        study = vb.read("logs")
    assert (len(study), passed_over(study)) == (4, ["p2.csv"])
    write("logs/p1.csv", content)
    with pytest.raises(vb.InputError, match="p1.csv"):
        vb.read("logs")


PSYTOOLKIT = 'names = ["block", "disparity", "is_match", "correct", "rt"]\nunits.rt = "ms"'


def psytoolkit():
    for code, ms in (("0a1f-77be", 800), ("c3de-abcd", 900)):
        rows = [f"main {angle} 1 1 {ms + 5 * angle}\n" for angle in (0, 60, 120)]
        write(f"logs/turn.2031-02-03-0{ms}.data.{code}.txt", "".join(rows))
        write(f"logs/s.{code}.txt", "start: 2031-02-03-08-00\nl: age\nt: textline\n- 24\n\nend\n")
    write("logs/data.csv", "participant,age_1,hand_1,turn_1,TIME_total\ns.0a1f-77be.txt,24,1,1,6\n")
    write("logs/data_times.csv", "participant,age_1,hand_1,turn_1,end\ns.0a1f-77be.txt,9,8,7,6\n")
    write("logs/odd.txt", "These files are incomplete:\ns.99ab-0000.txt\n")
    return write("lab.toml", PSYTOOLKIT)


def test_psytoolkit():
    study = read_quietly("logs", layout=psytoolkit())
    assert study["rt_s"].tolist() == [0.8, 1.1, 1.4, 0.9, 1.2, 1.5]
    assert len(passed_over(study)) == 5
    write("logs/turn.2031-02-04-1000.data.ffff-1234.txt", "main 0 1 800\nmain 60 1 900\n")
    with pytest.raises(vb.InputError, match="ffff-1234"):
        vb.read("logs", layout="lab.toml")


def test_a_folder_that_needs_a_layout_says_so_of_its_logs_alone():
    psytoolkit()
    with pytest.raises(vb.InputError, match="no header") as caught:
        vb.read("logs")
    assert all(".data." in problem.file for problem in caught.value.problems)


@pytest.mark.parametrize(
    ("own", "pooled", "listed"),
    [
        ("AB", "AB", ["turn-pooled.csv"]),
        ("A", "A", ["turn-pooled.csv"]),
        ("ABC", "AB", ["turn-pooled.csv"]),
        ("AC", "AB", ["turn-A.csv"]),
    ],
)
def test_pebl_counts_no_trial_twice(own, pooled, listed):
    for name in own:
        write(f"logs/{name}/turn-{name}.csv", log(name))
    write("logs/A/report-A.txt", "PEBL Version 2.1\n-----\nTrials: 4\nMean rt  1.5\nCorrect: 1.0\n")
    write("logs/turn-pooled.csv", log(*pooled))
    study = read_quietly("logs")
    assert study["participant"].value_counts().to_dict() == dict.fromkeys(own + pooled, 4)
    assert passed_over(study) == ["report-A.txt", *listed]


def test_a_pooled_file_that_disagrees_is_refused_even_without_trial_numbers():
    for name, content in (("a", log("A")), ("b", log("B")), ("both", log("A", "B"))):
        write(f"logs/{name}.csv", content.replace("trial", "item"))
    table = pd.read_csv("logs/b.csv")
    write("logs/b.csv", table.assign(rt=[9.0, *table["rt"][1:]]))
    with pytest.raises(vb.InputError, match="b.csv: most of .* also in .*both.csv.* 1 row"):
        vb.read("logs")


def test_two_visits_with_the_same_numbers_are_no_copies():
    for visit in ("pre", "post"):
        write(f"logs/{visit}.csv", log("A", "B"))
    assert len(read_quietly("logs", name_pattern="{visit}.csv")) == 16


def test_a_merged_file_beside_logs_that_name_no_one():
    tables = {name: pd.read_csv(write("x.csv", log(name))) for name in "AB"}
    for name, table in tables.items():
        write(f"logs/{name}.csv", table.drop(columns="subject"))
    write("logs/everyone.csv", pd.concat(tables.values()).replace({"A": "1", "B": "2"}))
    study = read_quietly("logs")
    assert (len(study), passed_over(study)) == (8, ["everyone.csv"])


def test_a_log_in_two_formats_is_read_once():
    table = pd.read_csv(write("logs/a.csv", log("A")))
    table.to_json("logs/a.json", orient="records")
    table.to_excel("logs/a.xlsx", index=False)
    study = read_quietly("logs")
    assert (len(study), passed_over(study)) == (4, ["a.json", "a.xlsx"])


def test_inquisit_raw_and_summary():
    first = "build\tplatform\tdate\ttime\tsubject\tgroup"
    for person in (1, 2):
        start = f"6.6\twin\t020331\t10:00:00\t{person}\t1"
        rows = [f"{start}\ttest\t{n}\t{60 * n}\t18\t1\t{900 + person * n}" for n in (1, 2)]
        own = "blockcode\ttrialnum\tdisparity\tresponse\tcorrect\tlatency"
        write(f"logs/turn_raw_{person}.iqdat", "\n".join([f"{first}\t{own}", *rows, ""]))
        write(
            f"logs/turn_summary_{person}.iqdat", f"{first}\tpropCorrect\tmeanRT\n{start}\t1\t902\n"
        )
    study = read_quietly("logs")
    assert study["rt_s"].tolist() == [0.901, 0.902, 0.902, 0.904]
    assert passed_over(study) == ["turn_summary_1.iqdat", "turn_summary_2.iqdat"]


def frames(turn_deg):
    yaw = [0.0] * 25 + [turn_deg * (n + 1) / 20 for n in range(20)] + [turn_deg] * 31
    return pd.DataFrame({"timestamp (secs)": [n / 50 for n in range(76)], "cube yaw": yaw})


def test_sightlab_with_and_without_the_rotation():
    for person in ("7", "8"):
        stem = f"02-03-2031-10-0{person}-00_{person}"
        folder = f"data/{stem}_experiment_data"
        summary = "Trial Number,disparity,correct,rt\n1,90,1,1.5\n2,120,1,1.5\n"
        write(f"{folder}/{stem}_experiment_summary.csv", summary)
        for trial, turn_deg in ((1, 90), (2, 120)):
            write(f"{folder}/trial_data/{stem}_trial_data_{trial}.csv", frames(turn_deg))
        write(f"{folder}/trial_data/{stem}_trial_timeline_dwell_1.csv", "object,start\ncube,0.2\n")
        write(f"{folder}/replay_data/{stem}_replay_data_1.rply", b"\0")
    study = read_quietly("data")
    assert (study["participant"].tolist(), len(passed_over(study))) == ([*"7788"], 8)
    behavior = analyzed("data", layout=write("lab.toml", 'columns.angle = "cube yaw"'))
    assert behavior.actions["amplitude_deg"].round().tolist() == [90, 120, 90, 120]
    assert len(passed_over(behavior)) == 4


def test_a_file_for_each_trial_and_a_table_with_only_the_stimuli():
    for trial in (1, 2):
        write(
            f"logs/anna_t0{trial}.csv",
            frames(90 + 10 * trial).rename(columns={"cube yaw": "angle"}),
        )
    write("logs/shown.csv", "participant,trial,disparity\nanna,1,100\nanna,2,110\n")
    behavior = analyzed("logs", name_pattern="{participant}_t{trial}")
    assert behavior[["disparity_deg", "n_actions"]].to_numpy().tolist() == [[100, 1], [110, 1]]


def test_commands_say_what_was_passed_over(cli):
    write("logs/a.csv", log("A"))
    write("logs/people.csv", "subject,age\nA,20\nB,30\n")
    assert "Passed over 1 file (people.csv): a summary" in cli("count-actions", "logs").err
    assert "1 file (people.csv): a summary" in cli("check", "logs").out
