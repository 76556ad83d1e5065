"""From the plan, through the C# logger, to count-actions and check --plan."""

import shutil
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import vrbehavior as vb
from tests.helpers import write

AXES = {"horizontal": "axis_x", "vertical": "axis_y", "picture-plane": "axis_z"}
POSE = ["qx", "qy", "qz", "qw"]


def play(plan, participant, logs, *stop):
    command = ["mono", plan / "play.exe", plan / "trials.csv", participant, logs, *stop]
    return subprocess.run(command, capture_output=True, text=True, check=False)


@pytest.fixture(scope="module")
def plan(tmp_path_factory):
    if not shutil.which("mcs"):
        pytest.skip("Mono's C# compiler (mono-mcs) is not installed")
    plan = tmp_path_factory.mktemp("plan")
    vb.design(plan, participants=3, blocks=1, practice=2, axes=list(AXES))
    sources = [plan / "TrialLogger.cs", Path(__file__).with_name("Participant.cs")]
    subprocess.run(["mcs", "-warnaserror", f"-out:{plan / 'play.exe'}", *sources], check=True)
    for participant in ("P01", "P02", "P03"):
        assert play(plan, participant, plan / "logs").stdout == "1,5\n"
    return plan


def test_count_actions_gives_the_scripted_actions_with_no_layout(plan, cli, in_tmp):
    result = cli("count-actions", plan / "logs" / "P02.csv", "-o", "t.csv", "--actions", "a.csv")
    assert result.code == 0
    assert result.err.count("Warning") == 0, result.err
    planned = pd.read_csv(plan / "trials.csv").set_index("trial")
    planned = planned.query("participant == 'P02' and not practice")
    trials, actions = (pd.read_csv(name).set_index("trial") for name in ("t.csv", "a.csv"))
    for column in ("block", "disparity_deg", "is_match", "shape", "movable_shape", "direction"):
        pd.testing.assert_series_equal(trials[column], planned[column], check_dtype=False)
    assert trials["n_actions"].tolist() == (planned["disparity_deg"] > 0).astype(int).tolist()
    np.testing.assert_allclose(trials["rt_s"].drop(7), 1.5 + trials.index.drop(7) / 200)
    assert trials.index[trials["rt_s"].isna()].tolist() == [7]
    assert trials.index[trials["correct"].eq(False)].tolist() == [10, 20, 30, 40, 50]
    np.testing.assert_allclose(trials["residual_deg"], 0, atol=0.01)
    np.testing.assert_allclose(actions["onset_s"], 0.5, atol=0.015)
    np.testing.assert_allclose(
        actions["amplitude_deg"].abs(), planned["disparity_deg"][actions.index], atol=0.5
    )
    for trial, row in planned.dropna(subset="direction").iterrows():
        assert np.sign(actions["amplitude_deg"][trial]) == row["direction"]
        assert actions[AXES[row["axis"]]][trial] == 1


def test_the_study_file_runs_as_it_was_written(plan, cli, in_tmp):
    assert cli("count-actions", plan / "study.toml", "-o", "t.csv").code == 0
    assert pd.read_csv("t.csv").groupby("participant").size().tolist() == [48] * 3
    assert cli("report", plan / "study.toml", "-o", "report.html", "--without-tests").code == 0


def test_a_crash_loses_one_trial_and_a_restart_no_log(plan, cli, in_tmp):
    assert play(plan, "P01", "logs", "21").returncode != 0
    first = Path("logs/P01.csv").read_bytes()
    assert "the log lacks: 30 trials (trials 21, 22," in cli("check", "logs", "--plan", plan).out
    play(plan, "P01", "logs", "3")
    assert Path("logs/P01.csv").read_bytes() == first
    assert "more than once: 2 trials (trials 1, 2)" in cli("check", "logs", "--plan", plan).out
    assert "no participant P9" in play(plan, "P9", "logs").stderr


def test_check_keeps_the_scripted_sessions(plan, cli):
    result = cli("check", plan / "logs" / "P01.csv", "--plan", plan)
    assert (result.code, result.err) == (0, "")
    assert "participant 'P01': KEEP" in result.out
    assert "50 of 50 planned" in result.out
    assert cli("check", plan / "logs", "--plan", plan).out.count("KEEP") == 3


def test_a_session_of_several_setups_has_one_verdict_and_no_frames_in_no_action(plan, cli, in_tmp):
    vb.design("two", participants=2, setups=["Grab", "No-Action"], trials=32)
    shutil.copy(plan / "play.exe", "two")
    play(in_tmp / "two", "P02", "logs")
    log = pd.read_csv("logs/P02.csv")
    assert (log["setup"] == "No-Action").sum() == 32
    result = cli("check", "logs", "--plan", "two")
    assert result.out.splitlines()[:3] == [
        "Session of participant 'P02': KEEP",
        "  Trials    64 of 64 planned",
        "            --- No-Action ---",
    ]


def changed(log, rows, **values):
    return log.assign(**{name: log[name].mask(rows, value) for name, value in values.items()})


def frozen(log, rows):
    return changed(log, rows, **log.groupby("trial")[POSE].transform("first"))


def trembling(log):
    """As a real hand does while it holds the object."""
    noise = np.random.default_rng(0).normal(0, 3e-4, (len(log), 4)) * log[["held"]].to_numpy(float)
    return log.assign(**(log[POSE] + noise))


def turning(log):
    return log["trial"] == log["trial"][log["disparity_deg"] == 180].iloc[-1]


FAULTS = {
    "the log lacks: 2 trials (trials 5, 50)": lambda log: log[~log["trial"].isin([5, 50])],
    "more than once: trial 9.": lambda log: pd.concat([log, log[log["trial"] == 9]]),
    "more than once: trial 50.": lambda log: pd.concat([log, log[log["trial"] == 50]]),
    "differ from the plan: trial 4, in shape": lambda log: changed(
        log, log["trial"] == 4, shape="rrruuufff"
    ),
    "the plan has no participant": lambda log: log.assign(participant="P1"),
    "in is_match, shape, movable_shape, disparity_deg": lambda log: log.assign(participant="P02"),
    "in the movable object's orientation": lambda log: log.assign(qy=-log["qy"], qz=-log["qz"]),
    "buttons were swapped": lambda log: log.assign(response_match=~log["response_match"]),
    "accuracy near chance": lambda log: log.assign(response_match=True),
    "fast answers: 11%": lambda log: changed(
        log, log["trial"].isin(log["trial"][log["disparity_deg"] == 0].unique()[-5:]), rt_s=0.1
    ),
    "Time-outs": lambda log: changed(log, log["trial"] > 40, rt_s=None, response_match=None),
    "Slow sampling: only about 24 samples a second": lambda log: log[
        log.groupby("trial").cumcount() % 3 == 0
    ],
    "dropped frames: 14%": lambda log: log[log.groupby("trial").cumcount() % 8 != 7],
    # Unity's game time advances by 0.333 s in a freeze of any length.
    "pause in the logging": lambda log: log[
        ~((log["trial"] == 20) & log["time_s"].between(0.1, 0.42))
    ],
    "tracking was lost or not logged in trial ": lambda log: changed(
        log, turning(log) & log["time_s"].between(0.6, 1), **dict.fromkeys(POSE)
    ),
    "or not logged in trial ": lambda log: frozen(trembling(log), turning(log)),
    "no movement at all": lambda log: frozen(log, log["trial"] > 30).drop(columns="held"),
    "object that hardly moves": lambda log: frozen(log, log["trial"] > 0).drop(columns="held"),
}


@pytest.mark.parametrize("message", FAULTS)
def test_check_names_a_planted_fault_and_no_other(plan, cli, in_tmp, message):
    log = pd.read_csv(plan / "logs" / "P01.csv", dtype={"response_match": "boolean"})
    result = cli("check", write("log.csv", FAULTS[message](log)), "--plan", plan)
    assert result.code == 1
    assert "DOUBTFUL" in result.out
    (doubt,) = (line for line in result.out.splitlines() if line.startswith("  ! "))
    assert message.lower() in doubt.lower()
    assert len(result.out.splitlines()) < 12


def test_a_plan_that_excel_has_saved_in_german_serves_the_check_and_stops_the_logger(
    plan, cli, in_tmp
):
    shutil.copy(plan / "play.exe", in_tmp)
    pd.read_csv(plan / "trials.csv").to_csv("trials.csv", sep=";", decimal=",", index=False)
    assert cli("check", plan / "logs" / "P01.csv", "--plan", ".").code == 0
    assert "with commas between" in play(in_tmp, "P01", "logs").stderr


def test_a_folder_without_a_plan_is_bad_input(plan, cli, in_tmp):
    result = cli("check", plan / "logs", "--plan", ".")
    assert result.code == 2
    assert "trials.csv: there is no such file" in result.err
