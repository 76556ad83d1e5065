"""Groups and visits, against R's afex, lmerTest and clubSandwich, and against SciPy."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
import scipy.stats
import statsmodels.formula.api as smf
from statsmodels.stats.multitest import multipletests

import vrbehavior as vb
from tests.helpers import ROOT
from vrbehavior import stats

FROM_R = ROOT / "tests" / "stats" / "from_r"
DESIGN = {"between": "group", "within": ["visit", "disparity_deg"]}
MODELS = [stats.anova, stats.mixed_model, stats.binomial_model, stats.count_model]


@pytest.fixture(scope="module")
def study():
    """The simulated study that R was given."""
    given = pd.read_csv(FROM_R / "study.csv.gz")
    made = vb.synthetic.training_study(11, 16, 48, effect_ms_per_deg=4, seed=8)
    same = ["participant", "rt_s", "n_actions", "group", "visit"]
    pd.testing.assert_frame_equal(made.trials[same], given[same], check_dtype=False)
    return made.assign(site=given["site"].to_numpy())


@pytest.fixture(scope="module")
def matches(study):
    return study.trials.query("correct and is_match")


def from_r(name):
    table = pd.read_csv(FROM_R / f"{name}.csv")
    spelled = {":": " x ", "turn": "disparity_deg", "2": ""}
    return table.assign(effect=table["effect"].replace(spelled, regex=True)).set_index("effect")


def per_degree(theirs, ours):
    """R's predictor runs from -1 to 1 over 180 degrees, and its times are in seconds."""
    factor = ours["unit"].map(lambda unit: 1000 if unit == "ms/°" else 1)
    return theirs[ours.index] * factor / np.where(ours["unit"].str.endswith("°"), 90, 1)


@pytest.mark.parametrize(("name", "covariates"), [("anova", None), ("anova_age", "age")])
def test_anova_equals_afex(study, name, covariates):
    ours = stats.anova(study, **DESIGN, covariates=covariates).set_index("effect")
    theirs = from_r(name)
    assert set(ours.index) == set(theirs.index)
    ours[["df1", "df2"]] = ours[["df1", "df2"]].mul(ours["epsilon"], axis=0)
    np.testing.assert_allclose(
        ours[["df1", "df2", "F", "estimate", "p"]].astype(float),
        theirs.loc[ours.index, ["num Df", "den Df", "F", "pes", "Pr(>F)"]],
        rtol=1e-6,
    )


def test_mixed_model_equals_lmertest(study):
    ours, theirs = stats.mixed_model(study, **DESIGN).set_index("effect"), from_r("mixed")
    assert len(ours) == 7
    np.testing.assert_allclose(ours["estimate"], per_degree(theirs["Estimate"], ours), rtol=1e-3)
    np.testing.assert_allclose(ours["se"], per_degree(theirs["Std. Error"], ours), rtol=1e-3)
    np.testing.assert_allclose(ours["df"], theirs["df"][ours.index], rtol=1e-2)


def test_joint_tests_and_covariates_equal_lmertest(study):
    ours = stats.mixed_model(study, between="site", covariates="age")
    ours = ours.drop_duplicates("effect").set_index("effect")
    theirs = from_r("mixed_sites").loc[ours.index]
    np.testing.assert_allclose(ours["F"].fillna(ours["t"] ** 2), theirs["F value"], rtol=1e-2)
    np.testing.assert_allclose(ours["p"], theirs["Pr(>F)"], rtol=2e-2, atol=1e-9)


@pytest.mark.parametrize("name", ["binomial", "count"])
def test_models_of_yes_and_of_counts_equal_clubsandwich(study, name):
    ours = getattr(stats, f"{name}_model")(study, **DESIGN).set_index("effect")
    theirs = from_r(name)
    np.testing.assert_allclose(ours["estimate"], per_degree(theirs["beta"], ours), rtol=1e-5)
    np.testing.assert_allclose(ours["se"], per_degree(theirs["se"], ours), rtol=1e-2)
    np.testing.assert_allclose(ours["df"], theirs["df"][ours.index], rtol=2e-2)


def test_joint_tests_of_counts_equal_clubsandwichs_hotelling_test(study):
    dropped = study.trials.query("site == 'c'")["participant"].unique()[3:]
    few = study.filter(~study.trials["participant"].isin(dropped))
    ours = stats.count_model(few, between="site", slopes=None).query("comparison == 'any'")
    np.testing.assert_allclose(ours[["F", "df2"]], from_r("count_joint"), rtol=5e-3)


def slope_changes(matches):
    slopes = matches.groupby(["group", "participant", "visit"])[["disparity_deg", "rt_s"]].apply(
        lambda own: 1000 * np.polyfit(own["disparity_deg"], own["rt_s"], 1)[0]
    )
    return slopes.unstack().eval("post - pre")


def test_a_contrast_between_groups_is_welchs_test(study, matches):
    change = slope_changes(matches)
    theirs = scipy.stats.ttest_ind(change["training"], change["control"], equal_var=False)
    (ours,) = stats.contrast(
        study, {"post": 1, "pre": -1}, dv="slope_ms_per_deg", within="visit", between="group"
    ).to_dict("records")
    assert ours["contrast"] == "(training - control) x (post - pre)"
    assert [ours[name] for name in ("t", "df", "p", "ci_low", "ci_high")] == pytest.approx(
        [theirs.statistic, theirs.df, theirs.pvalue, *theirs.confidence_interval()]
    )


def test_a_contrast_with_a_covariate_equals_robust_regression(study, matches):
    people = matches.groupby(["participant", "group"], as_index=False)[["rt_s", "age"]].mean()
    theirs = smf.ols("rt_s ~ group + age", people.astype({"age": float})).fit(cov_type="HC2")
    ours = stats.contrast(study, "pairwise", within=None, between="group", covariates="age")
    assert ours["estimate"].item() == pytest.approx(theirs.params.iloc[1])
    assert ours["t"].item() == pytest.approx(theirs.tvalues.iloc[1])


@pytest.mark.parametrize(
    ("correction", "method"), [("holm", "holm"), ("bonferroni", "bonferroni"), ("fdr", "fdr_bh")]
)
def test_corrections_cover_every_row(study, correction, method):
    table = stats.contrast(study, "pairwise", between="site", correction=correction)
    assert len(table) == 6 * 3
    np.testing.assert_allclose(table["p_adjusted"], multipletests(table["p"], method=method)[1])


def without(study, query):
    return study.filter(~study.trials.eval(query), reason="made up")


def test_who_is_left_out_is_named(study):
    holed = without(study, "participant == 'simulated-03' and visit == 'post'")
    groups = holed.trials["group"].mask(holed.trials["participant"] == "simulated-20")
    holed = holed.assign(arm=groups)
    design = DESIGN | {"between": "arm"}
    anova, mixed = (test(holed, **design).iloc[0] for test in MODELS[:2])
    assert (anova["n_participants"], mixed["n_participants"]) == (25, 26)
    assert all(name in anova["note"] for name in ("simulated-03", "simulated-20", "no arm"))
    assert "simulated-20" in mixed["note"]


@pytest.mark.parametrize("test", MODELS)
@pytest.mark.parametrize(
    ("options", "message"),
    [
        (
            {"between": "visit"},
            "'visit' cannot be a between-.*it takes several values for participant",
        ),
        ({"within": "group"}, "'group' cannot be a within-"),
        ({"between": "gruop"}, "gruop"),
        ({"covariates": "group"}, "The covariate 'group' holds text"),
    ],
)
def test_a_misplaced_factor_is_named(study, test, options, message):
    with pytest.raises(vb.InputError, match=message):
        test(study, **options)


@pytest.mark.parametrize("test", MODELS)
def test_an_empty_cell_is_named(study, test):
    with pytest.raises(vb.InputError, match=r"cell.* with group training, visit post.* is empty"):
        test(without(study, "group == 'training' and visit == 'post'"), **DESIGN)


@pytest.mark.parametrize("sizes", [(1, 5), (1, 1)])
@pytest.mark.parametrize("covariates", [None, "age"])
def test_a_group_of_one_gives_a_note_and_no_number(sizes, covariates):
    study = vb.synthetic.training_study(*sizes, 32)
    pairwise = partial(stats.contrast, weights="pairwise")
    for test in (*MODELS, pairwise):
        table = test(study, between="group", within="visit", covariates=covariates)
        assert table["p"].isna().all()
        assert table["note"].str.contains("needs 2 participants.*group control has 1").all()


def test_sentences_are_in_apa_style(study):
    sentences = stats.apa(stats.anova(study, **DESIGN))
    assert sentences[1].startswith(
        "For simulated data, the effect of visit on response time was significant, "
        "F(1, 25) = 8.56, p = .007, ηp² = .26, 95% CI ["
    )
    assert "was not significant, F(1, 25) = 2.14, p = .156" in sentences[0]
