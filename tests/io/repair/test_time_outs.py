import numpy as np
import pandas as pd
import pytest

import vrbehavior as vb
from tests.helpers import as_frames, read_quietly, small_log, write

pytestmark = pytest.mark.usefixtures("in_tmp")


@pytest.mark.parametrize(
    ("header", "answered", "timed_out", "layout"),
    [
        ("rt_ms", "{}", "0", ""),
        ("rt_ms", "{}", "-1", ""),
        ("rt_ms", "{}", "9999999.0", "[time_outs]\nrt = [9999999]"),
        ("rt_ms", "{}", "MISS", '[time_outs]\nrt = "miss"'),
        ("rt_ms,response_match", "{},same", "4000,", ""),
        ("rt_ms,response_match", "{},same", "-99,mirror", ""),
        ("rt_ms,response_match", "{},1", "-1,-1", ""),
        ("rt_ms,response_match", "{},same", "0,timeout", ""),
        ("rt_ms,response_match", "{},same", "4000,late", 'time_outs.response_match = "late"'),
        ("response_time_ms,response", "{},z", "4001,None", ""),
        ("latency,response", "{},18", "4000,0", 'columns.rt = "latency"\nunits.rt = "ms"'),
        ("rt_ms,Timed Out", "{},", "4000,1", ""),
        ("Probe.RT,Probe.RESP", "{},j", "4000,", 'columns.rt = "Probe.RT"\nunits.rt = "ms"'),
        ("key.rt,key.keys", "[{}],['j']", "[4000],[]", 'columns.rt = "key.rt"\nunits.rt = "ms"'),
    ],
)
def test_a_time_out_is_counted_and_has_no_time_or_answer(header, answered, timed_out, layout):
    rows = [f"A,60,1,1,{answered.format(time_ms)}" for time_ms in (1000, 2000)]
    lines = [f"subject,disparity,is_match,correct,{header}", *rows, f"A,60,1,0,{timed_out}", ""]
    with pytest.warns(vb.DataWarning, match=r"^The logs hold 1 time-out \(log.csv, row 4\)"):
        trials = vb.read(write("log.csv", "\n".join(lines)), layout=write("l.toml", layout)).trials
    np.testing.assert_array_equal(trials["rt_s"], [1, 2, np.nan])
    assert trials["response_match"].tolist() == [True, True, pd.NA]


@pytest.mark.parametrize("shape", ["lists", "frames"])
def test_a_time_out_keeps_its_actions(shape):
    log = small_log(response_time_sec="-1")
    if shape == "frames":
        log = as_frames(vb.read(small_log())).replace({"rt_s": {2.25: -1}})
    trial = vb.analyze(read_quietly(log)).trials.iloc[1]
    assert (trial["n_actions"], trial["planning_s"]) == (1, pytest.approx(1, abs=0.02))
    assert trial[["rt_s", "decision_s", "response_match"]].isna().all()


def test_a_column_that_is_mostly_empty_is_not_the_response():
    log = "subject,disparity,correct,rt,response\n" + "A,0,1,2,\n" * 4 + "A,0,0,2,hard\n"
    assert vb.read(write("log.csv", log)).trials["rt_s"].tolist() == [2] * 5


@pytest.mark.parametrize(
    ("last", "layout"), [("-1,-1", ""), ("3,5", "time_outs.correct = 3")], ids=["time", "listed"]
)
def test_a_code_under_correct_is_no_answer(last, layout):
    log = write("log.csv", f"subject,disparity,correct,rt\nA,0,1,2\nA,0,0,3\nA,0,{last}\n")
    trials = read_quietly(log, layout=write("l.toml", layout)).trials
    assert trials["correct"].tolist() == [True, False, pd.NA]
    np.testing.assert_array_equal(trials["rt_s"], [2, 3, np.nan])


def test_a_log_of_time_outs_alone_lacks_no_column():
    log = pd.DataFrame({"participant": "A", "disparity": [0, 60], "rt_s": -1.0, "is_match": True})
    study = read_quietly(log.assign(response_match=None))
    assert [warning.kind for warning in study.warnings] == ["time_outs"]
