from functools import partial

import mne
import numpy as np
import pytest

import vrbehavior as vb
from tests.helpers import write
from tests.stats.movement.turns import design, no_effect, turned


def _study(n_people, factor="condition", level="b", **options):
    """One level turns a little further and later, and people and trials vary."""
    rng, trials = np.random.default_rng(3), design(n_people, 6)
    is_other, n = trials[factor] == level, len(trials)
    onset_s = rng.normal(0.5, 0.08, n) + 0.06 * is_other
    return turned(trials, (onset_s, 0.8, rng.normal(80, 12, n) + 8 * is_other), **options)


def _own_curves(study, result, *by):
    own = vb.stats.time_course(study, by=["participant", *by])
    own = own[own["time_s"].between(*result.loc[0, ["tested_from_s", "tested_to_s"]])]
    return own.pivot(index=[*by, "participant"], columns="time_s", values="estimate")


def _assert_same(result, reference, times_s, tolerance):
    t, clusters, p, _ = reference
    theirs = sorted(
        (times_s[own[0]], times_s[own[-1]], t[own].sum(), p[n]) for n, (own,) in enumerate(clusters)
    )
    ours = result.sort_values("start_s")[["start_s", "end_s", "cluster_mass", "p"]].to_numpy()
    assert len(theirs) > 1
    np.testing.assert_allclose(ours[:, :3], np.array(theirs)[:, :3], rtol=1e-5)
    np.testing.assert_allclose(ours[:, 3], np.array(theirs)[:, 3], atol=tolerance)


# MNE counts the observed signs twice in an exact test, and so adds 1 to 2,048 permutations.
@pytest.mark.parametrize(("n_people", "tolerance"), [(12, 0.001), (20, 0.035)])
@pytest.mark.filterwarnings("ignore")
def test_two_conditions_give_the_clusters_and_p_of_mne(n_people, tolerance):
    study = _study(n_people, tremor_deg=0.1, axis=(1, 1, 0))
    result = vb.stats.cluster_test(study, within="condition")
    curves = _own_curves(study, result, "condition")
    reference = mne.stats.permutation_cluster_1samp_test(
        (curves.loc["b"] - curves.loc["a"]).to_numpy(), n_permutations=2048, seed=0, verbose="error"
    )
    _assert_same(result, reference, curves.columns, tolerance)
    assert result.loc[0, ["contrast", "n_participants"]].tolist() == ["b - a", n_people]
    assert result["n_permutations"][0] == min(2 ** (n_people - 1), 10_000)


@pytest.mark.filterwarnings("ignore")
def test_two_groups_give_the_clusters_and_p_of_mne():
    study = _study(19, "group", "young", tremor_deg=0.1)
    result = vb.stats.cluster_test(study, between="group")
    curves = _own_curves(study, result, "group")
    reference = mne.stats.permutation_cluster_test(
        [curves.loc["young"].to_numpy(), curves.loc["old"].to_numpy()],
        threshold=2.109816,
        stat_fun=partial(mne.stats.ttest_ind_no_p, equal_var=False),
        n_permutations=2048,
        seed=0,
        verbose="error",
    )
    _assert_same(result, reference, curves.columns, 0.035)


def test_a_difference_that_only_one_group_has_is_found_between_the_groups():
    trials, rng = design(12, 4), np.random.default_rng(0)
    gain_deg = 30 * (trials["condition"] == "b") * (trials["group"] == "young")
    study = turned(trials, (0.5, 1, 60 + gain_deg + rng.normal(0, 3, 48)))
    row = vb.stats.cluster_test(study, "disparity_deg", within="condition", between="group").iloc[0]
    assert row["contrast"] == "(young - old) x (b - a)"
    assert row["p"] == pytest.approx(2 / 924)  # the true groups, either way round
    assert -30 < row["estimate"] < -15


@pytest.mark.parametrize("kind", ["later answers", "never resting"])
def test_longer_trials_alone_are_not_a_difference(kind):
    # With so many trials, curves that ran on to half of them would differ in nearly every study.
    study = no_effect(6, kind, n_people=12, n_trials=100)
    result = vb.stats.cluster_test(study, within="condition", by="study", n_permutations=500)
    assert (result.groupby("study")["p"].min() < 0.05).sum() <= 1
    assert "one curve has lost more of its trials than the other" in result["note"][0]


def test_the_end_of_a_filtered_trace_is_not_a_difference():
    trials = design(8, 2, rt_s=np.tile([1.5, 2.5], 8))
    speeds = np.random.default_rng(0).normal(100, 1, 16)
    study = turned(trials, (0, 1, speeds), shape=lambda x: x, method="hand")
    row = vb.stats.cluster_test(study, within="condition").iloc[0]
    assert row["p"] > 0.05
    assert row["tested_to_s"] == pytest.approx(1.2)


def test_a_sentence_never_says_when_and_warns_of_stretched_durations():
    trials, rng = design(8, 4), np.random.default_rng(0)
    trials["rt_s"] += (trials["condition"] == "b") + rng.uniform(0, 0.1, 32)
    study = turned(trials, (0.5, 1, rng.normal(90, 5, 32)))
    sentence = vb.stats.apa(vb.stats.cluster_test(study, within="condition", align="trial"))[0]
    assert "(0% to 100% of the trial, 128 permutations, n = 8)" in sentence
    assert "p = .008" in sentence
    assert "does not establish when" in sentence
    assert "the trial also differed in duration" in sentence


def test_a_window_limits_the_test_and_no_cluster_has_a_p_of_1():
    result = vb.stats.cluster_test(_study(8), "moving", within="condition", window=(1.6, 1.7))
    assert result[["tested_from_s", "tested_to_s", "p"]].to_numpy().tolist() == [[1.6, 1.7, 1]]
    assert "found no cluster" in vb.stats.apa(result)[0]


def test_conditions_are_compared_in_the_same_people_at_the_same_disparities():
    target_deg = np.tile([60.0, 60, 60, 120, 60, 120, 120, 120], 8)
    study = turned(design(8, 8, target_deg=target_deg), (0.5, 1, target_deg))
    study = study[(study["participant"] != "P003") | (study["condition"] == "a")]
    row = vb.stats.cluster_test(study, "disparity_deg", within="condition").iloc[0]
    assert row[["p", "n_participants", "n_left_out"]].tolist() == [1, 7, 1]
    assert row["adjustments"] == "disparities were weighted alike"


@pytest.mark.parametrize(
    ("n_people", "options", "reason"),
    [
        (1, {"within": "condition"}, "needs at least 2 participants"),
        (3, {"between": "group"}, "needs 2 participants in each group"),
        (4, {"within": "condition", "window": (5, 6)}, "too few times to test"),
        (4, {"within": "condition", "subset": "mirror"}, "no mirror trials"),
        (4, {"within": "condition"}, "could not have been significant"),
    ],
)
def test_too_little_data_gives_its_reason(n_people, options, reason):
    result = vb.stats.cluster_test(_study(n_people), **options)
    assert not (result["p"] < 0.05).any()
    assert reason in vb.stats.apa(result)[0]


@pytest.mark.parametrize(
    ("options", "remedy"),
    [
        ({"by": "is_match"}, "within='visit'"),
        ({"within": "disparity_deg"}, r"levels=\(0.0, 180.0\)"),
        ({"within": "disparity_deg", "levels": (60, 60)}, r"levels=\(60, 180\)"),
        ({"within": "is_match", "window": 3}, r"window=\(0, 0.5\)"),
        ({"within": "is_match", "align": "start"}, "onset, first_action"),
        ({"within": "is_match", "dv": "rt_s"}, "speed_deg_s, velocity_deg_s"),
    ],
)
def test_an_unclear_test_is_refused_with_what_to_write(example, options, remedy):
    with pytest.raises(vb.InputError, match=remedy):
        vb.stats.cluster_test(example, **options)


def test_the_figure_marks_what_was_tested_and_the_significant_clusters():
    study = _study(12)
    result = vb.stats.cluster_test(study, within="condition")
    ax = vb.plot.time_course(study, by="condition", test=True)
    bars = [(bar.get_x(), bar.get_x() + bar.get_width()) for bar in ax.patches]
    assert len(bars) > 1
    np.testing.assert_allclose(bars[0], result.loc[0, ["tested_from_s", "tested_to_s"]].tolist())
    np.testing.assert_allclose(bars[1:], result[result["p"] < 0.05][["start_s", "end_s"]])


def test_a_planned_test_reaches_the_report_with_its_methods(cli, in_tmp):
    write("log.csv", vb.synthetic.quest_log(8, 32).log)
    planned = (
        'kind = "cluster_test"\nwithin = "disparity_deg"\nlevels = [60, 180]\nalign = "action"'
    )
    write("study.toml", f'version = 1\n[data]\nlogs = "log.csv"\n[[tests]]\n{planned}\n')
    cli("report", "study.toml", "--output", "report.html")
    page = (in_tmp / "report.html").read_text("utf-8")
    for words in ("Summed t", "(Maris &amp; Oostenveld, 2007)", "(Bahill et al., 1975)"):
        assert words in page
    assert "The movement over time" in page
