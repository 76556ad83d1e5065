"""The one table of checks: each place shows its findings, and the manual lists it."""

import html
import re

import numpy as np
import pandas as pd
import pytest

import vrbehavior as vb
from tests.helpers import ROOT, analyzed, read_quietly, write
from vrbehavior.quality.checks import CHECKS, Check
from vrbehavior.report import quality as report

TIME_S = np.arange(109) / 72


@pytest.fixture(scope="module")
def plan(tmp_path_factory):
    folder = tmp_path_factory.mktemp("plan")
    vb.design(folder, participants=2, blocks=1, trials=16, shapes=2)
    return folder


@pytest.fixture
def log(plan):
    """Both planned sessions, with right answers and one turn of 90° in each trial."""
    trials = pd.read_csv(plan / "trials.csv")[["participant", "trial", "is_match", "disparity_deg"]]
    trials = trials.assign(correct=True, rt_s=1.5 + trials.index / 1000)
    frames = pd.DataFrame({"time_s": TIME_S, "angle_deg": np.interp(TIME_S, [0.5, 0.9], [0, 90])})
    return trials.merge(frames, how="cross")


@pytest.mark.parametrize("needs", ["trials", "actions"])
def test_a_new_check_is_one_entry_and_shows_in_all_five_places(
    plan, log, cli, in_tmp, request, needs
):
    write("log.csv", log)
    entry = Check(
        "dawdling",
        "leisurely answers",
        lambda sessions: sessions.grouped(sessions.trials["rt_s"]).max(),
        ("above", 1.52),
        evidence="up to {value:.3f} s",
        consequence="The tea goes cold",
        remedy="Ask for haste",
        needs=needs,
    )

    def places():
        behavior = analyzed("log.csv")
        reading = behavior if needs == "actions" else read_quietly("log.csv")
        return {
            "reading": " ".join(reading.warnings),
            "check": cli("check", "log.csv").out,
            "check --plan": cli("check", "log.csv", "--plan", plan).out,
            "stats.quality": vb.stats.quality(behavior).set_index("participant")["findings"]["P02"],
            "report": " ".join(report.section(behavior).alerts),
        }

    assert not any("leisurely" in text for text in places().values())
    assert cli("check", "log.csv", "--plan", plan).code == 0
    CHECKS.append(entry)
    request.addfinalizer(CHECKS.pop)
    for place, text in (shown := places()).items():
        assert "leisurely answers" in text, place
        assert "up to 1.531 s" in text, place
        assert "1.515" not in text, place  # the slowest of P01, who passes
        assert place == "stats.quality" or "The tea goes cold. Ask for haste." in text, place
    assert "'P01': KEEP\nSession of participant 'P02': DOUBTFUL" in shown["check --plan"]
    with pytest.warns(vb.DataWarning, match="leisurely answers, for participant 'P02'"):
        vb.analyze(vb.read("log.csv"))


def test_the_report_judges_data_that_were_never_read(log, in_tmp):
    trials = log.drop_duplicates(["participant", "trial"]).drop(columns=["time_s", "angle_deg"])
    behavior = vb.analyze(vb.Study(trials.assign(correct=trials["participant"] == "P01")))
    vb.write_report(behavior, "report.html")
    page = html.unescape((in_tmp / "report.html").read_text("utf-8"))
    assert "accuracy far below chance, for participant 'P02' (0% correct)" in page
    assert ">accuracy far below chance: 0% correct<" in page


def in_trial(log, trial, start_s=0, end_s=9):
    return (log["trial"] == trial) & log["time_s"].between(start_s, end_s)


FAULTS = {
    "unscored": lambda log: log.drop(columns="correct"),
    "sampling_stopped": lambda log: log[~in_trial(log, 3, 0.93, 1.47)],
    "many_lost_frames": lambda log: log.assign(angle_deg=log["angle_deg"].mask(log.index % 8 == 3)),
    "unreadable_trials": lambda log: log.assign(
        rt_s=log["rt_s"].astype(object).mask(in_trial(log, 3), "slow")
    ),
    "unplanned_trials": lambda log: pd.concat([log, log[in_trial(log, 3)].assign(trial=17)]),
    "nothing_to_compare": lambda log: log.drop(columns=["is_match", "disparity_deg"]),
}


@pytest.mark.parametrize("name", FAULTS)
def test_a_planted_fault_is_the_only_doubt(plan, log, cli, in_tmp, name):
    faulty = FAULTS[name](log[log["participant"] == "P01"])
    done = cli("check", write("log.csv", faulty), "--plan", plan)
    (doubt,) = (line for line in done.out.splitlines() if line.startswith("  ! "))
    assert done.code == 1
    assert next(check.title for check in CHECKS if check.name == name) in doubt


def test_a_session_with_no_readable_trial_is_doubtful(plan, log, cli, in_tmp):
    twice = pd.concat([log, log[log["participant"] == "P02"]])
    done = cli("check", write("log.csv", twice), "--plan", plan)
    assert "'P01': KEEP" in done.out
    assert "'P02': DOUBTFUL\n  ! Found trials that were logged more than once: 16" in done.out


def test_a_finding_is_about_its_whole_session_however_the_table_is_split(log):
    still = log.assign(angle_deg=log["angle_deg"] * (log["disparity_deg"] > 0), session=1)
    swapped = still[still["participant"] == "P02"].assign(session=2, correct=False)
    study = read_quietly(pd.concat([still, swapped]))
    assert "hardly moves" not in " ".join(vb.stats.quality(study, by="disparity_deg")["findings"])
    assert vb.stats.quality(study, by="session")["findings"].tolist() == [
        "",
        "",
        "accuracy far below chance in session '2': 0% correct",
    ]
    assert "in session '2'" in vb.stats.quality(study)["findings"][1]


def test_a_data_frame_is_judged_by_its_answers_alone(example):
    ours, theirs = vb.stats.quality(example.trials), vb.stats.quality(example)
    assert type(ours).__name__ == "Result"
    assert ours["accuracy"].tolist() == theirs["accuracy"].tolist()
    assert ours["rate_hz"].isna().all()
    assert set(ours["findings"]) == {""}
    few_columns = example[["participant", "correct", "planning_s"]]  # missing without an action
    assert not vb.stats.quality(few_columns)["lacks_traces"].any()


def test_good_data_have_no_findings(example, published):
    for behavior in (example, published, vb.analyze(published)):
        assert behavior.warnings == ()
        assert set(vb.stats.quality(behavior)["findings"]) == {""}


def test_actions_that_were_given_need_no_samples():
    behavior = vb.synthetic.training_study(2, 2, 16)
    assert "hardly moves" not in " ".join(vb.stats.quality(behavior)["findings"])


def test_the_manual_lists_every_check_as_the_code_has_it():
    page = (ROOT / "docs" / "quality.md").read_text("utf-8")
    rows = re.findall(r"^\| `(\w+)` \| (.+?) \| .+? \| (.+?) \| (.*?) ?\|$", page, re.MULTILINE)
    assert [row[0] for row in rows] == [check.name for check in CHECKS]
    for check, (name, title, limit, effects) in zip(CHECKS, rows, strict=True):
        numbers = re.findall(r"([\d.]+)(%?)", limit)
        values = [float(number) / (100 if percent else 1) for number, percent in numbers]
        assert (title.lower(), limit.startswith(check.limit[0])) == (check.title, True), name
        assert values == pytest.approx(np.ravel(check.limit[1]), rel=0.002), name
        has = {"warns": check.warns and check.needs != "plan", "doubts": check.doubts}
        has[f"`{check.flag}`"] = bool(check.flag)
        assert effects == ", ".join(effect for effect in has if has[effect]), name


def test_a_filter_of_practice_trials_does_not_hide_an_excluded_guesser():
    study = vb.synthetic.response_times(4, 48)
    is_guesser, number = study["participant"] == "simulated-02", study["trial"].astype(int)
    study = study.assign(correct=study["correct"].mask(is_guesser, number % 2 == 0))
    kept = vb.exclude.by_accuracy(study.filter(number > 8), 0.6)
    guesser = vb.stats.quality(kept).set_index("participant").loc["simulated-02"]
    assert guesser[["is_near_chance", "n_trials", "n_excluded"]].tolist() == [True, 40, 40]
