"""Rows that are no trials: screens, the key that stopped the experiment, and people's means."""

import pandas as pd
import pytest

import vrbehavior as vb
from tests.helpers import read_quietly, write

pytestmark = pytest.mark.usefixtures("in_tmp")

TIMES_MS = [1210, 1432, 987, 1876, 1544, 1320]
# The header, the row of a trial, that of a time-out, and the other screens of each trial.
PROGRAMS = {
    "lab.js": (
        "screen,kind,ended_on,rt_ms,correct",
        "figures,canvas,response,{},true",
        "figures,canvas,timeout,4003,false",
        ["dot,canvas,timeout,501,", "all,sequence,completion,2400,"],
    ),
    "scored on every screen": (
        "screen,ended_on,response,rt_ms,correct",
        "figures,response,f,{},true",
        "figures,timeout,,4003,false",
        ["dot,timeout,,501,true"],
    ),
    "jsPsych": ("screen,response,rt_ms,correct", "figures,f,{},true", "figures,,,false", [",,,"]),
    "feedback": ("screen,rt_ms,correct", "figures,{},true", "figures,,false", ["smiley,412,"]),
    "Inquisit": (
        "blockcode,screen,response,latency,correct",
        "test,figures,18,{},1",
        "test,figures,0,4000,0",
        ["test,dot,0,500,1"],
    ),
}


@pytest.mark.parametrize(("header", "trial", "late", "others"), PROGRAMS.values(), ids=PROGRAMS)
def test_a_row_for_each_screen_is_refused_with_a_line_that_works(header, trial, late, others):
    trials = [*map(trial.format, TIMES_MS[:2]), late, *map(trial.format, TIMES_MS[2:])]
    rows = [f"A,60,{row}\n" for trial in trials for row in (*others, trial)]
    log = write("log.csv", f"subject,disparity,{header}\n{''.join(rows)}")
    with pytest.raises(vb.InputError, match=r'under \[keep\], write screen = \["figures"\]'):
        vb.read(log)
    rt_s = read_quietly(log, layout=write("l.toml", '[keep]\nscreen = ["figures"]')).trials["rt_s"]
    assert (len(rt_s), (1000 * rt_s.dropna()).round().tolist()) == (7, TIMES_MS)


def test_withheld_responses_and_many_time_outs_are_trials():
    go = pd.DataFrame({"subject": "A", "disparity": 60, "correct": 1, "is_match": [1, 0] * 6})
    go = go.assign(rt=[1.5, None] * 6, cue=["go", "stop"] * 6)
    is_late = pd.Series([0, 1, 1, 0, 1, 0, 1, 1, 1, 0, 0, 1]) == 1
    slow = go.assign(rt=pd.Series([1.5] * 12).mask(is_late), cue=is_late, correct=~is_late)
    assert len(read_quietly(go)) == len(read_quietly(slow)) == 12


@pytest.mark.parametrize("key", ["Ctrl+'B'", "escape", "['escape']"])
@pytest.mark.parametrize(
    "layout", ["", 'columns.response_match = "response"\ntrue_values.response_match = "e"']
)
def test_the_key_that_stopped_the_experiment_is_no_answer(key, layout):
    log = pd.DataFrame({"subject": "A", "trial": [1, 2, 2], "disparity": 0, "correct": 1})
    log = log.assign(response=["e", key, "e"], rt_ms=[1200, 53_000, 1400])
    study = vb.read(log, layout=write("lab.toml", layout))
    assert study.trials["rt_s"].tolist() == [1.2, 1.4]
    assert study.exclusions["reason"].str.contains("experiment was stopped").tolist() == [True]


@pytest.mark.parametrize(
    "header", ["subject,rt_0,rt_60", "ID,mean RT,errors", "participant,group,age"]
)
def test_a_row_for_each_person_gets_advice_that_fits(header, cli):
    done = cli("check", write("means.csv", f"{header}\nA,1.2,3\nB,1.4,5\nC,1.1,2\n"))
    assert "one row for each participant" in done.out
    assert "--participants" in done.out
    assert "[columns]" not in done.out


def test_a_table_of_cell_means_is_refused_but_trials_with_such_columns_are_not():
    cells = pd.DataFrame({"subject": list("AABB"), "disparity": [0, 60] * 2, "rt": [1, 2, 1.5, 3]})
    layout = write("lab.toml", 'columns.rt = "mean RT"')
    for table, options in (
        (cells.assign(n_trials=20), {}),
        (cells.rename(columns={"rt": "mean RT"}), {"layout": layout}),
    ):
        with pytest.raises(vb.InputError, match="one row for each condition"):
            vb.read(table, **options)
    assert len(read_quietly(pd.concat([cells, cells]).assign(n_trials=4))) == 8
