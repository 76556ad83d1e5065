import io
import re

import pandas as pd
import pytest

import vrbehavior as vb
from vrbehavior import stats


def assert_is_prose(sentences, n_rows):
    assert len(sentences) == n_rows
    for sentence in sentences:
        assert re.fullmatch(r"[A-Z][^_]*[^. ]\.", sentence)
        assert not re.search(r"\b(nan|None(?! of)|True|False|inf)\b|<NA>", sentence)


def test_a_contrast_has_its_means_sds_and_bayes_factor(published):
    (sentence,) = stats.apa(stats.contrast(published.filter(setup="Action"), {180: 1, 120: -1}))
    assert sentence.replace("\N{MINUS SIGN}", "-") == (
        "The contrast 180° - 120° in response time was not significant, estimate = 0.29 s, "
        "95% CI [-0.09, 0.68], t(14) = 1.64, p = .123, dz = 0.42, BF₁₀ = 0.78 "
        "(180°: M = 4.27 s, SD = 1.09 s; 120°: M = 3.97 s, SD = 1.51 s)."
    )


def test_an_anova_has_the_means_of_each_effects_levels():
    study = vb.synthetic.training_study(4, 4, 32)
    cells = study.trials.groupby(["visit", "participant", "disparity_deg"])["correct"].mean()
    pre = 100 * cells["pre"].groupby("participant").mean().astype(float)
    table = stats.anova(study, dv="correct", within=["visit", "disparity_deg"])
    assert f"(pre: M = {pre.mean():.1f}%, SD = {pre.std():.1f}%; post: " in stats.apa(table)[0]


def test_a_sentence_keeps_what_qualifies_it(example):
    holed = example.filter(
        lambda t: (t["participant"] < "simulated-03") | (t["disparity_deg"] < 180)
    )
    for table in (stats.anova(holed), stats.contrast(holed, {180: 1, 0: -1})):
        assert "4 of 6 participants were left out" in stats.apa(table)[-1]
    assert "the fit was singular" in stats.apa(stats.rotation_slope(example))[0]
    few = stats.apa(stats.means(example, "exgauss_tau_s", subset="all"))[0]
    assert "no result for ex-Gaussian τ" in few
    assert "needs at least 40 response times" in few


def test_a_sentence_names_unusual_trials_covariates_and_pooling():
    study = vb.synthetic.training_study(4, 4, 32)
    for test in (stats.anova, stats.count_model, stats.reliability):
        assert " trials, the" not in stats.apa(test(study))[0]
        assert "on correct mirror trials, the" in stats.apa(test(study, subset="correct_mirror"))[0]
    assert "all trials" not in stats.apa(stats.accuracy(study, by="is_match"))[0]
    assert "pools" in stats.apa(stats.accuracy(study, weighting="trials"))[0]
    groups = stats.contrast(study, "pairwise", within=None, between="group", covariates="age")
    assert re.search(r"\(unadjusted, training: M.*adjusted for age", stats.apa(groups)[0])


def test_a_models_sentence_has_the_means_of_its_levels():
    study = vb.synthetic.training_study(4, 4, 32)
    pre = stats.means(study, "rt_s", by="visit", by_disparity=False).iloc[0]
    (sentence,) = stats.apa(stats.mixed_model(study, within="visit"))
    assert f"(pre: M = {pre['estimate']:.2f} s, SD = {pre['sd_participants']:.2f} s;" in sentence


def test_people_of_a_third_group_are_not_called_left_out(example):
    data = example.assign(
        site=lambda t: (t["participant"].str[-1].astype(int) % 3).map("abc".__getitem__)
    )
    table = stats.contrast(data, "pairwise", within=None, between="site")
    assert table[["n_participants", "n_left_out"]].to_numpy().tolist() == [[4, 0]] * 3


@pytest.mark.parametrize(
    "statistic",
    [
        stats.quality,
        stats.wide,
        lambda data: stats.power(data, 5, group_sizes=8),
        lambda data: stats.sensitivity(
            data,
            lambda found: len(found.actions),
            method="published",
            rate_hz=100,
            threshold_deg_s=150,
        ),
        lambda data: stats.mixed_model(data, dv="n_actions", within="is_match", subset="all"),
        stats.phases,
    ],
)
def test_any_table_has_sentences_even_after_a_trip_through_csv(example, statistic):
    table = statistic(example)
    sentences = stats.apa(table)
    assert_is_prose(sentences, len(table))
    assert all("simulated data" in sentence for sentence in sentences)
    assert stats.apa(pd.read_csv(io.StringIO(table.to_csv(index=False)))) == sentences


def test_a_table_that_lacks_columns_is_refused(example):
    table = stats.anova(example)
    with pytest.raises(vb.InputError, match="no column 'result_of'.*with all of its columns"):
        stats.apa(table.loc[:, :"note"])
    with pytest.raises(vb.InputError, match="no column 'df1'.*with all of its columns"):
        stats.apa(table.drop(columns="df1"))


def test_other_tables_are_refused(example):
    for other in (example.trials, example, stats.anova(example).iloc[0]):
        with pytest.raises(vb.InputError, match="not a table of results"):
            stats.apa(other)


def test_a_note_says_what_to_pass_and_a_sentence_only_what_happened(example):
    table = stats.contrast(example, "pairwise", within="correct", subset="correct_match")
    cause = 'No trials are left in the condition "incorrect", because only correct match trials'
    assert table["note"].item().startswith(cause)
    assert "pass subset='all'" in table["note"].item()
    assert stats.apa(table)[0].endswith(f"{cause} are analysed.")


def test_a_level_with_an_equals_sign_is_not_taken_for_advice(example):
    data = example.assign(dose=lambda t: t["is_match"].map({True: "mg=1", False: "mg=2"}))
    (sentence,) = stats.apa(stats.contrast(data, "pairwise", within="dose", subset="correct_match"))
    assert 'No trials are left in the condition "dose mg=2"' in sentence
    assert "subset" not in sentence


def test_a_note_tells_who_made_no_action_from_who_had_no_trial(example):
    data = example.filter(
        lambda t: (t["participant"] != "simulated-01") | (t["n_actions"] == 0)
    ).filter(lambda t: (t["participant"] != "simulated-02") | ~t["is_match"])
    note = stats.means(data, "planning_s").set_index("disparity_deg")["note"][60]
    assert "simulated-02 was left out because they had no correct match trials at 60°." in note
    assert "simulated-01 was left out because they made no action at 60°" in note
