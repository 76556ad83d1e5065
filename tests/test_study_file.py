import html
import re
import shutil

import pandas as pd
import pytest

import vrbehavior as vb
from tests.helpers import HOSTILE, ROOT, analyzed, write
from vrbehavior import stats
from vrbehavior.study_file import PlannedTest, StudyFile

VERSION_1 = (ROOT / "tests" / "formats" / "study_1.toml").read_text()


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder, people = tmp_path_factory.mktemp("study"), ["participant,group,age"]
    for seed, visit in enumerate(("pre", "post")):
        for name, rows in vb.synthetic.quest_log(9, 48, seed=seed).log.groupby("subject_ID"):
            write(folder / "logs" / f"{name}_{visit}.csv", rows)
    people += [f"simulated-0{n},{('control', 'training')[n % 2]},{20 + n}" for n in range(1, 10)]
    write(folder / "participants.csv", "\n".join(people))
    return folder


def test_version_1_gives_what_the_functions_give(cli, folder, in_tmp):
    study = write(folder / "study.toml", VERSION_1.replace("A simulated", HOSTILE))
    assert cli("report", study).code == 0
    page = (in_tmp / "report.html").read_text()
    assert HOSTILE not in page
    text = html.unescape(re.sub("</?(i|sub)>", "", page))
    read = vb.read(
        folder / "logs", participants=folder / "participants.csv", name_pattern="*_{visit}"
    )
    kept = vb.analyze(read, threshold_deg_s=150)
    kept = kept.filter(kept.trials["participant"] != "simulated-02")
    kept = vb.exclude.by_rt_limits(kept, max_s=6)
    change = {"dv": "slope_ms_per_deg", "within": "visit", "between": "group"}
    for result in (
        stats.anova(kept, between="group", within=["visit", "disparity_deg"]),
        stats.contrast(kept, {"post": 1, "pre": -1}, **change),
        stats.contrast(kept, {180: 1, 120: -1}),
        stats.count_model(kept, correction="holm"),
        stats.reliability(kept, retest="visit"),
    ):
        assert [line for line in stats.apa(result) if line not in text] == []
    assert "felt sick" in page


@pytest.mark.parametrize(
    ("keys", "arguments"),
    [
        ({"kind": "mixed_model", "items": "shape"}, {}),
        ({"kind": "count_model", "method": "glmm", "items": "shape", "random": []}, {}),
        ({"kind": "correlation", "dv": "exgauss_tau_s", "covariates": "age", "subset": "all"}, {}),
        ({"kind": "learning", "dv": "gain", "over": "trial"}, {}),
        ({"kind": "means", "dv": ["median_rt_s", "correct"], "by_disparity": False}, {}),
        (
            {
                "kind": "power",
                "dv": "rt_s",
                "difference": 0.3,
                "group_sizes": 9,
                "weights": {"180": 1, "0": -1},
            },
            {"weights": {180: 1, 0: -1}},
        ),
    ],
    ids=lambda keys: keys.get("kind", ""),
)
def test_each_kind_of_test_runs_its_function(example, keys, arguments):
    data = example.assign(
        age=lambda t: t["participant"].str[-1].astype(int), shape=lambda t: t.index % 7
    )
    options = keys | arguments
    expected = getattr(stats, options.pop("kind"))(data, **options)
    assert stats.apa(PlannedTest(**keys).run(data)) == stats.apa(expected)
    assert not any("no result" in sentence for sentence in stats.apa(expected))


def test_the_example_in_the_docs_runs(cli, folder, in_tmp):
    (example,) = re.findall(
        "```toml\n(.*?)```", (ROOT / "docs/designs.md").read_text("utf-8"), re.S
    )
    assert cli("report", write(folder / "example.toml", example)).code == 0
    assert "Main hypothesis" in (in_tmp / "report.html").read_text("utf-8")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("max_rt_s", "max_rt", "no setting 'exclusions.max_rt'"),
        (
            'retest = "visit"',
            'between = "group"',
            "test 7: a test of the kind 'reliability' has no setting 'between'",
        ),
        ('kind = "anova"', 'kind = "manova"', "manova"),
        ('covariates = "age"', 'covariates = "visit"', "test 3: 'visit' cannot be a covariate"),
        ("simulated-02", "simulated-22", "no participant 'simulated-22'"),
        ("post = 1", "psot = 1", "psot"),
        ("version = 1", "version = 2", "version"),
    ],
)
def test_a_fault_is_named_and_no_report_is_written(cli, folder, in_tmp, old, new, message):
    shutil.copytree(folder, in_tmp, dirs_exist_ok=True)
    done = cli("report", write("study.toml", VERSION_1.replace(old, new)))
    assert (done.code, (in_tmp / "report.html").exists()) == (2, False)
    assert message in done.err


def test_options_cannot_overrule_a_study_file(cli, folder, in_tmp):
    done = cli("report", write(folder / "plan.toml", VERSION_1), "--threshold", 100)
    assert (done.code, "study file" in done.err) == (2, True)


def test_a_planned_test_refuses_a_group_of_one(cli, folder, in_tmp):
    shutil.copytree(folder, in_tmp, dirs_exist_ok=True)
    sheet = (in_tmp / "participants.csv").read_text("utf-8")
    write("participants.csv", sheet.replace("training", "trainig", 1))
    done = cli(
        "report", write("study.toml", VERSION_1.replace('"training"', '"training", "trainig"'))
    )
    assert (done.code, (in_tmp / "report.html").exists()) == (2, False)
    assert "group trainig has one participant, 'simulated-01'" in done.err


@pytest.mark.parametrize(
    ("test", "reason"),
    [
        ('kind = "anova"\ndv = "n_actions"', "movement"),
        ('kind = "contrast"\nweights = {"180" = 1, "90" = -1}', '"90°" has no trial'),
        ('kind = "means"\ndv = ["rt_s", "planning_s"]', "movement"),
        ('kind = "anova"\nby = "half"', "for half 1. This analysis needs at least 2"),
    ],
)
def test_a_test_that_cannot_be_computed_is_an_error(cli, in_tmp, test, reason):
    trials = vb.synthetic.response_times(3, 16).trials
    write("log.csv", trials.assign(half=(trials["participant"] == "simulated-03").astype(int)))
    study = f'version = 1\ndata.logs = "log.csv"\n[[tests]]\nname = "Main"\n{test}'
    done = cli("report", write("study.toml", study))
    assert (done.code, (in_tmp / "report.html").exists()) == (2, False)
    assert "study.toml, test 1: the planned test 'Main' cannot be computed" in done.err
    assert reason in done.err


def test_a_setup_without_movement_does_not_stop_a_test_of_actions():
    log = vb.synthetic.quest_log(4, 32).log
    still = log.drop(columns=["thumbstick_angle", "thumbstick_time_sec"]).assign(vr_setup="Still")
    table = PlannedTest(kind="anova", dv="n_actions").run(analyzed([log, still]))
    assert table["p"].notna().tolist() == [True, False]


@pytest.mark.parametrize(
    ("columns", "n_left_out"),
    [
        (lambda t, n: {"practice": n <= 4, "block": (n > 4).astype(int)}, 12),
        (lambda t, n: {"practice": n <= 4}, 12),
        (lambda t, n: {"practice": n % 2 == 0}, 0),  # practised items
        (lambda t, n: {"practice": t["participant"] == "simulated-01"}, 0),  # a practised group
    ],
)
def test_practice_trials_are_left_out_and_listed(cli, in_tmp, columns, n_left_out):
    trials = vb.synthetic.response_times(3, 16).trials
    write("log.csv", trials.assign(**columns(trials, trials["trial"].astype(int))))
    done = cli("count-actions", "log.csv", "-o", "trials.csv", "--exclusions", "out.csv")
    assert len(pd.read_csv("trials.csv")) == 48 - n_left_out
    assert pd.read_csv("out.csv")["reason"].tolist() == ["it was a practice trial"] * n_left_out
    assert ("12 trials: it was a practice trial" in done.err) == bool(n_left_out)


def test_practice_trials_can_be_asked_for(in_tmp):
    trials = vb.synthetic.response_times(3, 16).trials
    write("log.csv", trials.assign(practice=trials["trial"].astype(int) <= 4))
    study = write("study.toml", 'version = 1\ndata.logs = "log.csv"\nkeep.practice = [true, false]')
    assert len(StudyFile.beside(study).run()) == 48
