"""A plan that version 0.2.0 wrote, and a scripted participant's log from that version's logger."""

import pandas as pd

from tests.helpers import ROOT

PLAN = ROOT / "tests" / "formats" / "plan_1"


def test_its_session_is_held_against_it(cli):
    result = cli("check", PLAN / "logs", "--plan", PLAN)
    assert "8 of 8 planned" in result.out
    (doubt,) = (line for line in result.out.splitlines() if line.startswith("  !"))
    assert "time-outs" in doubt  # the script leaves trial 7 unanswered


def test_its_study_file_gives_the_scripted_actions(cli, in_tmp):
    assert cli("count-actions", PLAN / "study.toml", "-o", "trials.csv").code == 0
    trials = pd.read_csv("trials.csv")
    assert trials["disparity_deg"].tolist() == [120, 0, 120, 120, 0, 120, 0, 0]
    assert trials["n_actions"].tolist() == [1, 0, 1, 1, 0, 1, 0, 0]
