from functools import partial

import numpy as np
import openpyxl
import pandas as pd
import pytest

import vrbehavior as vb
from tests.helpers import ROOT, analyzed
from tests.stats.test_apa import assert_is_prose
from vrbehavior import stats

EVERY_TABLE = {
    **{name: getattr(stats, name) for name in stats.__all__},
    "means": lambda data, **options: stats.means(data, "gain", **options),
    "cluster_test": lambda data, **options: stats.cluster_test(data, within="is_match", **options),
    "contrast": lambda data, **options: stats.contrast(data, {180: 1, 120: -1}, **options),
}
for other_form in ("quality", "sensitivity", "wide", "apa", "power", "Result"):
    del EVERY_TABLE[other_form]


@pytest.mark.parametrize("statistic", EVERY_TABLE.values(), ids=EVERY_TABLE)
def test_every_table_splits_by_any_column_and_states_its_basis(example, statistic):
    data = example.assign(group=lambda t: t["participant"] < "simulated-04")
    table = statistic(vb.exclude.by_rt_limits(data, max_s=5), by="group")
    assert set(table["group"]) == {True, False}
    assert table["filter"].str.contains(r"trials.*\(simulated\)").all()
    assert table["excluded"].str.fullmatch(r"\d+ trials: the response time is above 5 s").all()
    assert table[["weighting", "n_participants", "n_trials"]].notna().all(axis=None)
    assert_is_prose(stats.apa(table), len(table))


@pytest.mark.parametrize("statistic", EVERY_TABLE.values(), ids=EVERY_TABLE)
def test_a_missing_result_always_has_its_explanation(thin, statistic):
    table = statistic(thin)
    assert len(table)
    assert (table.loc[table[["estimate", "ci_low"]].isna().any(axis=1), "note"] != "").all()
    assert_is_prose(stats.apa(table), len(table))


def test_an_empty_cell_names_who_was_left_out(example):
    data = example.filter(
        lambda t: (t["participant"] != "simulated-02") | (t["disparity_deg"] != 180)
    )
    for table in (stats.anova(data), stats.contrast(data, {180: 1, 120: -1})):
        assert table.loc[0, "n_participants"] == 5
        assert table.loc[0, "note"] == (
            "simulated-02 was left out because they did not have trials in every condition."
        )


def test_a_missing_value_of_by_is_a_group_and_setups_are_never_pooled():
    log = vb.synthetic.quest_log(2, 16).log
    data = analyzed(pd.concat([log, log.assign(vr_setup="B")])).assign(hand=["left", None] * 32)
    table = stats.accuracy(data, by="hand")
    assert table["n_trials"].tolist() == [16] * 4
    assert table["hand"].isna().tolist() == [False, True] * 2


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda data: stats.accuracy(data, by="grup"), "no column 'grup'"),
        (lambda data: stats.accuracy("log.csv"), "a Study or a DataFrame, not a str"),
        (lambda data: stats.anova(data, ["rt_s", "correct"]), "takes one measure"),
        (lambda data: stats.means(data, "shape"), "no numeric measure 'shape'"),
        (lambda data: stats.phases(data, subset="right"), "no subset 'right'"),
        (lambda data: stats.phases(vb.synthetic.response_times()), "analyze"),
        (lambda data: stats.contrast(data, {180: 1, 120: 1}), "sum to 0"),
        (lambda data: stats.contrast(data, [1, -1]), "are not a contrast"),
        (lambda data: vb.exclude.by_accuracy(data.trials, 0.7), "cannot be applied to a DataFrame"),
        (lambda data: vb.read(data), "neither a file, a folder nor a table"),
        (lambda data: vb.read("log.csv", layout={}), "as a path, and not as a dict"),
        (lambda data: stats.anova(data, by="disparity_deg"), "cannot be split by"),
        (lambda data: stats.sensitivity(data, len, threshold=[1]), "no option 'threshold'"),
    ],
)
def test_mistakes_are_refused(example, call, message):
    with pytest.raises(vb.InputError, match=message):
        call(example)


def test_the_sweep_reruns_a_statistic_for_each_detector(example):
    sweep = stats.sensitivity(
        example, lambda behavior: len(behavior.actions), rate_hz=100, smooth_s=0
    )
    assert sweep["method"].value_counts().to_dict() == {
        "hysteresis": 24,
        "crossing": 12,
        "published": 6,
    }
    assert sweep["estimate"].nunique() > 3
    for row in sweep.iloc[[0, 29, 41]].to_dict("records"):
        options = {name: row[name] for name in example.settings["detector"]}
        assert row["estimate"] == len(vb.analyze(example, **options).actions)


def test_the_sweep_says_what_it_skips(example):
    with pytest.warns(vb.DataWarning, match="4 combinations.* were skipped.*edge threshold"):
        stats.sensitivity(
            example,
            stats.accuracy,
            method="hysteresis",
            threshold_deg_s=40,
            rate_hz=100,
            smooth_s=0,
        )


def test_wide_has_a_row_for_each_participant_after_exclusions(cli, example, in_tmp):
    assert cli("count-actions", "--example", "--max-rt", 4, "--wide", "wide.xlsx").code == 0
    wide = pd.read_excel("wide.xlsx", index_col="participant", engine="openpyxl")
    trials = example.trials.query("rt_s <= 4")
    matches = trials[trials["correct"] & trials["is_match"]]
    expected = matches.pivot_table("rt_s", "participant", "disparity_deg", dropna=False)
    np.testing.assert_allclose(wide.filter(regex=r"^rt_s_\d+deg$"), expected)
    first = matches[matches["participant"] == wide.index[0]]
    slope = np.polyfit(first["disparity_deg"], first["rt_s"], 1)[0]
    assert wide["slope_ms_per_deg"].iloc[0] == pytest.approx(1000 * slope)
    assert wide["simulated"].all()
    assert openpyxl.load_workbook("wide.xlsx")["exclusions"].max_row == 1 + 240 - len(trials)


def test_quality_flags_guessing_haste_and_slow_sampling():
    log = vb.synthetic.quest_log(3, 40).log
    guesses, hasty = (log["subject_ID"] == f"simulated-0{n}" for n in (2, 3))
    log.loc[guesses, "response_decision"] = "Match"
    log.loc[hasty & (log["thumbstick_angle"] == "[]"), "response_time_sec"] = 0.2
    slow = vb.synthetic.quest_log(1, 40, frame_rate_hz=30).log.assign(subject_ID="slow")
    table = stats.quality(analyzed(pd.concat([log, slow])))
    assert table["flags"].tolist() == [
        "",
        "accuracy near chance",
        "implausibly fast answers",
        "slow sampling",
    ]
    np.testing.assert_allclose(table["rate_hz"], [72, 72, 72, 30], rtol=0.01)


@pytest.mark.parametrize(
    "statistic",
    [
        lambda data, **options: stats.means(data, "correct", **options),
        lambda data, **options: stats.contrast(data, "pairwise", dv="correct", **options),
        *(
            partial(getattr(stats, name), dv="correct")
            for name in ("anova", "mixed_model", "rotation_slope", "session_agreement")
        ),
    ],
)
def test_accuracy_is_over_all_trials_wherever_it_is_asked_for(statistic):
    study = vb.synthetic.training_study(3, 3, 32)
    pd.testing.assert_frame_equal(statistic(study), statistic(study, subset="all"))


def test_each_measure_has_its_own_default_trials(example):
    table = stats.means(example, ["correct", "rt_s"], by_disparity=False)
    assert table["estimate"][0] == pytest.approx(example.trials["correct"].mean())
    assert table["n_trials"].tolist() == [240, len(example.trials.query("correct and is_match"))]
    assert "same value" in stats.means(example, "correct", subset="correct")["note"][0]


@pytest.fixture(scope="module")
def guesser():
    """At the second visit, the third participant guesses on half the trials, in 0.2 s."""
    trials = vb.synthetic.training_study(2, 1, 32).trials.dropna(axis=1).drop(columns="n_actions")
    guess = trials.eval("participant == 'simulated-03' and session == '2'") & (
        trials.index % 2 == 0
    )
    return vb.Study(trials.assign(rt_s=trials["rt_s"].mask(guess, 0.2), has_trace=False))


def test_quality_is_judged_before_exclusions(guesser, tmp_path):
    trimmed = vb.exclude.by_rt_limits(guesser, min_s=0.25, max_s=4)
    trimmed.save(tmp_path / "saved")
    assert trimmed.exclusions.columns.tolist() == guesser.exclusions.columns.tolist()
    for by in (None, "visit", "disparity_deg"):
        before = stats.quality(guesser, by=by).drop(columns="n_excluded")
        for data in (trimmed, vb.load(tmp_path / "saved")):
            after = stats.quality(data, by=by)
            assert after.pop("n_excluded").sum() == len(trimmed.exclusions)
            pd.testing.assert_frame_equal(after, before)
    assert stats.quality(trimmed)["flags"].tolist() == ["", "", "implausibly fast answers"]


def test_quality_leaves_out_what_a_filter_took_away(guesser):
    trimmed = vb.exclude.by_rt_limits(guesser, min_s=0.25)
    assert stats.quality(trimmed.filter(visit="pre"))["flags"].tolist() == ["", "", ""]
    later = stats.quality(trimmed.assign(day=lambda t: "day " + t["session"]), by="day")
    assert later["fast"].tolist() == [0, 0, 0, 0, 0, 0.5]


def test_without_times_a_time_out_is_a_trial_without_an_answer(guesser):
    trials = guesser.trials.assign(rt_s=np.nan)
    trials.loc[:2, ["response_match", "correct"]] = pd.NA
    assert stats.quality(vb.Study(trials))["n_time_outs"].tolist() == [3, 0, 0]


def test_pooling_over_visits_is_said_and_can_be_split():
    trials = vb.synthetic.response_times(3, 32).trials
    is_pre = trials["trial"].astype(int) <= 16
    rt_s = 1 + np.where(is_pre, 0.02, 0.01) * trials["disparity_deg"]
    study = vb.Study(trials.assign(visit=np.where(is_pre, "pre", "post"), rt_s=rt_s))
    for slopes in (stats.participant_slopes, partial(stats.rotation_slope, method="participants")):
        assert slopes(study)["note"].str.contains("pooled over visit").all()
        split = slopes(study, by="visit", subset="all")
        assert split["estimate"].iloc[[0, -1]].tolist() == pytest.approx([20, 10])
        assert (split["pooled_over"] == "").all()
    with pytest.warns(vb.DataWarning, match=r"pools over visit.*within=\['visit'\]"):
        assert (stats.wide(study)["pooled_over"] == "visit").all()
    wide = stats.wide(study, within="visit", subset="all")
    np.testing.assert_allclose(wide.filter(like="slope"), [[20, 10]] * 3)


@pytest.mark.parametrize("names", [("pre", "post"), ("pre1", "post1"), ("VR_Pre", "VR_Post")])
def test_the_change_between_sessions_is_post_minus_pre(names):
    trials = vb.synthetic.response_times(4, 16).trials
    visits = [
        trials.assign(session=name, rt_s=trials["rt_s"] + longer_s)
        for name, longer_s in zip(names, (0.5, 0), strict=True)
    ]
    table = stats.session_agreement(vb.Study(pd.concat(visits)))
    assert table["mean_change"].item() == pytest.approx(-0.5)


def test_the_docs_describe_the_columns_that_all_results_share(example):
    tables = (stats.accuracy(example), stats.anova(example), stats.participant_slopes(example))
    shared = set.intersection(*(set(table.columns) for table in tables))
    page = (ROOT / "docs" / "statistics.md").read_text("utf-8")
    assert len(shared) > 10
    assert [name for name in shared if f"``{name}``" not in stats.__doc__] == []
    assert [name for name in shared - {"setup"} if f"`{name}`" not in page] == []
