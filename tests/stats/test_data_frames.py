"""A DataFrame of trials gives what its Behavior gives, or is refused with a remedy."""

import io
from functools import partial

import numpy as np
import pandas as pd
import pytest
import scipy.stats

import vrbehavior as vb
from tests.stats.test_apa import assert_is_prose
from vrbehavior import stats
from vrbehavior.data.measures import MEASURES

NEED_THE_BEHAVIOR = {
    "amplitudes": stats.amplitudes,
    "strategies": stats.strategies,
    **{n: getattr(stats, n) for n in ("time_course", "cluster_test", "main_sequence", "aiming")},
    "sensitivity": partial(stats.sensitivity, statistic=len),
}
CALLS = {name: getattr(stats, name) for name in stats.__all__} | {
    "means": partial(stats.means, dv=["rt_s", "aligned", "rt_outside_actions_s"], by="level"),
    "anova": partial(stats.anova, between="level", covariates="age"),
    "contrast": partial(stats.contrast, weights={180: 1, 0: -1}, by="is_late"),
    "power": partial(stats.power, difference=5, group_sizes=8),
    "wide": partial(stats.wide, within="is_late"),
}
for other in ("apa", "Result", *NEED_THE_BEHAVIOR):
    del CALLS[other]
OF_SAMPLES = ["rate_hz", "dropped_frames", "n_gaps", "longest_gap_s", "n_excluded"]  # of quality


@pytest.fixture(scope="module")
def behavior():
    """Participants are numbered, and two cohorts see the same stimuli in two sessions."""
    log = vb.synthetic.quest_log(6, 48).log
    person, trial = divmod(log.index.to_numpy(), 48)
    log = log.assign(
        subject_ID=person + 7,
        cohort_ID=person % 2,
        session_ID=trial // 24,
        shape_description="bbbdddrrb",
        object_angles=[
            f"{{'1': {start + turn}, '2': {start}}}"
            for start, turn in zip(trial % 3 * 25, log["angular_disparity"], strict=True)
        ],
    )
    own = {"age": 20 + person**2, "level": person // 3, "is_late": trial % 24 > 11}
    return vb.analyze(vb.read(log)).assign(**own)


def from_csv(trials):
    return pd.read_csv(io.StringIO(trials.to_csv(index=False)))


def with_unknown_exclusions(result):
    return result.assign(excluded="unknown") if "excluded" in result else result


def oddly_indexed(trials):
    index = [trials["participant"], trials.pop("trial"), np.zeros(len(trials))]
    return trials.set_index(index)


FORMS = {
    "as it is": lambda trials: trials,
    "from CSV, with whole numbers as participants": from_csv,
    "categorical": lambda trials: trials.astype("category"),
    "oddly indexed": oddly_indexed,
    "without what follows from the rest": lambda trials: trials.drop(
        columns=["trial", "correct", "has_trace"]
    ),
}


@pytest.mark.parametrize("name", CALLS)
def test_a_table_of_trials_gives_what_its_behavior_gives(behavior, name):
    expected = CALLS[name](behavior)
    assert isinstance(expected, stats.Result)
    assert (
        expected.filter(["estimate", "power", "accuracy", "rt_s_is_late_True_0deg"]).count().all()
    )
    expected = with_unknown_exclusions(expected)
    for form, change in FORMS.items():
        found = CALLS[name](change(behavior.trials))
        if name == "quality":
            assert found[OF_SAMPLES].isna().all(axis=None)
            found[OF_SAMPLES] = expected[OF_SAMPLES]
        pd.testing.assert_frame_equal(found, expected, rtol=1e-6, obj=form)


def test_the_table_that_we_save_gives_the_same(behavior, tmp_path):
    behavior.save(tmp_path / "saved")
    table = pd.read_csv(tmp_path / "saved" / "trials.csv")
    for name in ("means", "anova", "count_model"):
        expected = with_unknown_exclusions(CALLS[name](behavior))
        pd.testing.assert_frame_equal(CALLS[name](table), expected)


def test_a_table_of_trials_does_not_claim_that_nothing_was_excluded(behavior):
    trimmed = vb.exclude.by_rt_limits(behavior, max_s=4).trials
    assert len(trimmed) < len(behavior)
    for statistic in (stats.accuracy, CALLS["wide"]):
        assert set(statistic(behavior)["excluded"]) == {"none"}
        assert set(statistic(trimmed)["excluded"]) == {"unknown"}


def test_the_users_table_is_not_changed(behavior):
    table = from_csv(behavior.trials).drop(columns=["trial", "correct"])
    before = table.copy()
    stats.phases(table)
    pd.testing.assert_frame_equal(table, before)


@pytest.mark.parametrize("name", NEED_THE_BEHAVIOR)
def test_what_needs_actions_or_traces_says_what_to_pass(behavior, name):
    with pytest.raises(vb.InputError, match=r"Pass the.* Behavior.* vb\.analyze"):
        NEED_THE_BEHAVIOR[name](behavior.trials)


@pytest.mark.parametrize("measure", MEASURES)
def test_each_measure_is_the_same_or_is_refused(behavior, measure):
    of_trials = ("log_rt", "acted", "aligned", "absolute_residual_deg", "rt_outside_actions_s")
    if measure in behavior or measure in (*of_trials, "item_score", "part_credit"):
        expected = with_unknown_exclusions(stats.means(behavior, measure))
        pd.testing.assert_frame_equal(stats.means(behavior.trials, measure), expected)
    else:
        with pytest.raises(vb.InputError, match=f"no column '{measure}'.*Pass the Behavior"):
            stats.means(behavior.trials, measure)


def test_agents_are_told_apart_and_their_repeats_are_pooled(example):
    runs = [vb.modeling.simulate(name, example.trials, 2) for name in ("quadrant", "corrective")]
    both = from_csv(pd.concat([run.trials for run in runs]))
    for statistic in (stats.action_counts, partial(stats.anova, dv="n_actions")):
        table = statistic(both)
        for run in runs:
            own = table[table["model"] == run["model"][0]].reset_index(drop=True)
            pd.testing.assert_frame_equal(own, with_unknown_exclusions(statistic(run)))
    assert stats.wide(both).filter(regex="^n_actions_model_.*_60deg$").shape == (6, 2)


@pytest.fixture
def plain():
    """Only a participant, a condition and a time."""
    rng = np.random.default_rng(0)
    person, trial = divmod(np.arange(80), 10)
    condition = np.where(trial % 2, "hard", "easy")
    rt_s = 1 + rng.random(80) + trial % 2 / 4
    return pd.DataFrame({"participant": person, "condition": condition, "rt_s": rt_s})


def test_three_columns_are_enough_and_the_result_says_that_it_used_all_trials(plain):
    cells = plain.pivot_table("rt_s", "participant", "condition")
    table = stats.anova(plain, "rt_s", within="condition")
    assert table["p"].item() == pytest.approx(scipy.stats.ttest_rel(*cells.T.to_numpy()).pvalue)
    assert table["filter"].item() == "all trials"
    assert "has no column 'correct' or 'is_match'" in table["note"].item()
    assert stats.apa(table)[0].startswith("On all trials, the effect of condition")
    assert stats.anova(plain, "rt_s", within="condition", subset="all")["note"].item() == ""
    means = stats.means(plain, "rt_s", by="condition")
    np.testing.assert_allclose(means["estimate"], cells.mean())
    assert stats.apa(means)[0].startswith("For condition easy, on all trials")
    wide = stats.wide(plain, within="condition")
    np.testing.assert_allclose(wide[["rt_s_condition_easy", "rt_s_condition_hard"]], cells)
    assert stats.reliability(plain)["measure"].tolist() == ["rt_s"]


@pytest.mark.parametrize(("absent", "used"), [("correct", "match"), ("is_match", "correct")])
def test_the_default_subset_says_which_column_it_lacked(behavior, absent, used):
    table = stats.response_times(behavior.trials.drop(columns=[absent, "response_match"]))
    expected = with_unknown_exclusions(stats.response_times(behavior, subset=used))
    pd.testing.assert_frame_equal(table.loc[:, :"excluded"], expected.loc[:, :"excluded"])
    assert table["note"].str.contains(f"uses {used} trials, because.*'{absent}'").all()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (stats.anova, "no column 'disparity_deg'.*within='your column'"),
        (stats.rotation_slope, "no column 'disparity_deg'"),
        (stats.accuracy, "no column 'correct'"),
        (stats.session_agreement, "no column 'session'"),
        (stats.action_counts, "no column 'n_actions'"),
        (partial(stats.response_times, by="is_match"), "no column 'is_match'"),
        (partial(stats.response_times, subset="correct"), "no column 'correct'.*subset='all'"),
        (partial(stats.wide, subset="mirror"), "no column 'is_match'"),
        (lambda t: stats.means(t.drop(columns="rt_s"), "rt_s"), "no column 'rt_s'"),
        (lambda t: stats.means(t.drop(columns="participant"), "rt_s"), "no column 'participant'"),
        (lambda t: stats.means(t.assign(correct=0.8), "rt_s"), "column correct"),
        (lambda t: stats.means(pd.concat([t, t], axis=1), "rt_s"), "two columns"),
    ],
)
def test_a_column_that_is_needed_is_named(plain, call, message):
    with pytest.raises(vb.InputError, match=message):
        call(plain)


def test_a_phase_needs_no_other_column(plain):
    table = stats.means(plain.rename(columns={"rt_s": "planning_s"}), "planning_s")
    assert table["estimate"].item() == pytest.approx(plain["rt_s"].mean())


def test_a_table_with_one_row_for_each_participant(plain):
    people = plain.groupby("participant")[["rt_s"]].mean().assign(group=[*"aabbabab"])
    a, b = (people["rt_s"][people["group"] == group] for group in "ab")
    design = {"within": None, "between": "group"}
    assert stats.anova(people, **design)["p"].item() == pytest.approx(scipy.stats.f_oneway(a, b)[1])
    for table in (stats.mixed_model(people, **design), stats.reliability(people)):
        assert table["estimate"].isna().all()
        assert "trial" in stats.apa(table)[0].partition("no result")[2]
    with pytest.raises(vb.InputError, match="one row per participant.*Leave out n_trials"):
        stats.power(people, 0.1, dv="rt_s", n_trials=50)


def test_a_column_of_slopes_is_not_mistaken_for_the_slope_that_we_fit(example):
    with pytest.raises(vb.InputError, match="give it another name"):
        stats.means(stats.wide(example), "slope_ms_per_deg")


def test_a_result_that_is_analysed_again_is_still_called_simulated(example):
    slopes = stats.participant_slopes(example)
    sentences = stats.apa(stats.means(slopes, "estimate", subset="all"))
    assert_is_prose(sentences, 1)
    assert sentences[0].startswith("For simulated data")


def test_an_empty_table_has_a_note_and_no_number(plain):
    table = stats.means(plain[:0], "rt_s", subset="all")
    assert (
        table["note"].item()
        == "There are no trials to analyse. Loosen any filter that removed them."
    )


@pytest.mark.parametrize(
    "statistic",
    [
        stats.anova,
        stats.mixed_model,
        stats.binomial_model,
        stats.count_model,
        stats.rotation_slope,
        stats.participant_slopes,
        stats.reliability,
        stats.session_agreement,
        stats.correlation,
    ],
)
def test_the_measure_is_the_second_argument(behavior, statistic):
    assert set(statistic(behavior, "acted")["dv"]) == {"acted"}


@pytest.mark.parametrize("name", vb.exclude.__all__)
def test_an_exclusion_rule_says_what_to_pass_for_a_table(plain, name):
    options = {"by_accuracy": {"minimum": 0.6}, "by_rt_limits": {"max_s": 2}}
    options["by_rt_spread"] = {"sd": 3}
    with pytest.raises(vb.InputError, match=r"to a DataFrame, .* study = vb\.read\(table\)"):
        getattr(vb.exclude, name)(plain, **options.get(name, {}))


@pytest.mark.parametrize(
    ("column", "spoil", "message"),
    [
        ("rt_s", lambda t: t["rt_s"].mask(t.index % 5 == 0, 0), "is 0 in 48 trials"),
        ("rt_s", lambda t: t["rt_s"] * 400, "looks like milliseconds"),
        ("participant", lambda t: t["participant"] + np.where(t.index % 2, " ", ""), "in spaces"),
    ],
    ids=["time-outs", "milliseconds", "spaces"],
)
def test_the_faults_of_a_raw_log_are_refused(example, column, spoil, message):
    for function in (stats.response_times, vb.plot.response_times):
        with pytest.raises(vb.InputError, match=message):
            function(example.trials.assign(**{column: spoil}))
