"""The same people and the same disparities in every comparison, on data with little noise."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

import vrbehavior as vb
from tests.helpers import LAYOUTS, read_quietly
from vrbehavior import plot, stats
from vrbehavior.stats.grouping.cells import Cells

DISPARITIES = np.array([0, 60, 120, 180])
TURN_S = np.array([0, 1.2, 2.0, 2.2])  # curved, as real times are


def drawn(ax):
    return ax.containers[0].lines[0].get_ydata().astype(float)


def words(ax):
    return " ".join(ax.get_title("left").split())


def design(n_people=10, repeats=8, seed=0):
    """A balanced study in a random order, in which people differ in their speed and their slope."""
    rng = np.random.default_rng(seed)
    who = np.repeat(range(n_people), 8 * repeats)
    kind = np.concatenate([rng.permutation(8 * repeats) % 8 for _ in range(n_people)])
    rt_s = (1 + who / 10) * (1.5 + TURN_S[kind // 2]) + rng.normal(0, 0.01, len(who))
    columns = {"participant": who, "disparity_deg": DISPARITIES[kind // 2], "rt_s": rt_s}
    return pd.DataFrame(columns).assign(is_match=kind % 2 == 0, correct=True)


@pytest.fixture(scope="module")
def errors():
    """Errors take as long as correct answers, and are commonest at large angles."""
    trials = design(repeats=16)
    chance = 0.04 + trials["disparity_deg"] / 400
    return trials.assign(correct=np.random.default_rng(1).random(len(trials)) > chance)


@pytest.fixture(scope="module")
def early():
    """Nobody's planning depends on disparity, but only the slow half acts at 60°."""
    trials = design(8, 2).query("disparity_deg > 0")
    acts = (trials["disparity_deg"] > 60) | (trials["participant"] >= 4)
    planning_s = (1 + trials["participant"] / 2).where(acts)
    phases = {"planning_s": planning_s, "action_s": planning_s * 0 + 0.5}
    return trials.assign(n_actions=acts * 1, **phases, decision_s=planning_s / 2)


def test_errors_are_no_slower_at_the_same_disparities(errors):
    options = {"by": "correct", "by_disparity": False}
    assert (
        -np.diff(stats.response_times(errors, **options, weighting="unadjusted")["estimate"]) > 0.5
    )
    table = stats.response_times(errors, **options)
    assert np.ptp(table["estimate"]) < 0.01
    assert np.ptp(drawn(ax := plot.means(errors, by="correct"))) < 0.01
    assert "Disparities were weighted alike" in words(ax)
    contrast = stats.contrast(errors, "pairwise", within="correct")
    assert abs(contrast["estimate"].item()) < 0.01
    assert "same weight in every condition" in contrast["note"].item()
    assert stats.apa(contrast)[0].startswith("On match trials")
    assert stats.apa(contrast)[0].endswith("disparities were weighted alike.")
    assert stats.anova(errors, within="correct")["p"].item() > 0.05
    assert abs(stats.mixed_model(errors, within="correct")["estimate"].item()) < 0.03


def test_a_real_difference_survives_the_adjustment(errors):
    slower = errors.assign(y=errors["rt_s"] + 0.3 * ~errors["correct"])
    for test in (stats.mixed_model, lambda data, **o: stats.contrast(data, "pairwise", **o)):
        assert test(slower, dv="y", within="correct")["estimate"].item() == pytest.approx(
            -0.3, abs=0.03
        )


def test_a_curve_gives_errors_no_slope_of_their_own(errors):
    alike = errors.assign(rt_s=errors["rt_s"] / (1 + errors["participant"] / 10))
    plain = alike.query("is_match").groupby("correct")[["disparity_deg", "rt_s"]]
    assert np.ptp(plain.apply(lambda own: 1000 * np.polyfit(*own.to_numpy().T, 1)[0])) > 2
    assert (
        np.ptp(stats.rotation_slope(alike, by="correct", method="participants")["estimate"]) < 0.1
    )
    contrast = stats.contrast(alike, "pairwise", "slope_ms_per_deg", within="correct")
    assert abs(contrast["estimate"].item()) < 0.1
    model = stats.mixed_model(alike, within=["correct", "disparity_deg"]).set_index("effect")
    assert abs(model.loc["correct x disparity_deg", "estimate"]) < 0.1


def test_histograms_and_ex_gaussian_fits_of_errors_are_those_of_correct_answers(errors):
    def medians(**options):
        ax = plot.rt_distribution(errors, by="correct", **options)
        return [float(text.get_text().split()[1]) for text in ax.texts]

    assert np.ptp(medians()) < 0.05 < 0.3 < np.ptp(medians(weighting="trials"))
    many = pd.concat([errors] * 8, ignore_index=True).drop(columns="trial", errors="ignore")
    fits = stats.means(many, ["exgauss_mu_s", "exgauss_tau_s"], by="correct", by_disparity=False)
    assert np.ptp(fits.groupby("correct")["estimate"].sum()) < 0.01


def test_disparities_of_any_size_are_weighted_alike_but_ranges_of_them_are_not():
    rng, trials = np.random.default_rng(0), design(repeats=16)
    x = rng.uniform(0, 180, len(trials))
    trials = trials.assign(disparity_deg=x, rt_s=1 + x / 60, correct=rng.random(len(x)) > x / 300)
    assert np.ptp(drawn(plot.means(trials, by="correct"))) < 1e-6
    halves = drawn(plot.means(trials.assign(large=x > 100), by="large", subset="all"))
    np.testing.assert_allclose(halves, [1 + 50 / 60, 1 + 140 / 60], atol=0.05)


def test_a_factor_that_only_renames_the_disparities_keeps_their_effect(errors):
    named = errors.assign(large=errors["disparity_deg"] > 90)
    for table in (
        stats.contrast(named, "pairwise", within="large"),
        stats.mixed_model(named, within="large"),
    ):
        assert table["estimate"].item() == pytest.approx(1.45 * 1.5, abs=0.15)


def test_groups_that_were_shown_different_mixes_are_compared_at_the_same():
    trials = design().assign(rt_s=lambda t: t["rt_s"] / (1 + t["participant"] / 10))
    trials["group"] = np.where(trials["participant"] % 2, "b", "a")
    fewer = trials[
        (trials["group"] == "a") | (trials["disparity_deg"] < 90) | (trials.index % 3 == 0)
    ]
    contrast = stats.contrast(fewer, "pairwise", within=None, between="group")
    assert abs(contrast["estimate"].item()) < 0.01
    assert np.ptp(drawn(plot.means(fewer, by="group"))) < 0.01


def test_planning_is_flat_when_only_slow_people_act_early(early):
    table = stats.phases(early).query("measure == 'planning_s'")
    np.testing.assert_allclose(table["estimate"], 2.75)
    assert table["n_participants"].tolist() == [4, 8, 8]
    assert ["adjusted for which participants" in text for text in stats.apa(table)] == [1, 0, 0]
    np.testing.assert_allclose(drawn(ax := plot.phases(early)), 2.75)
    assert "as few as 4 participants" in words(ax)
    plain = stats.means(early, "planning_s", weighting="unadjusted")
    np.testing.assert_allclose(plain["estimate"], [3.75, 2.75, 2.75])
    medians = {
        text.get_text().split()[1] for text in plot.rt_distribution(early, "planning_s").texts
    }
    assert medians == {"3.75"}


def test_an_adjusted_mean_is_that_of_least_squares_and_its_interval_covers():
    rng, (who, cell) = np.random.default_rng(0), np.indices((24, 3)).reshape(2, -1)
    table = pd.DataFrame({"participant": who, "cell": cell, "disparity_deg": np.nan})
    is_there = (cell > 0) | (who < 10)
    y = (rng.normal(size=(24, 4000))[who] + rng.normal(size=(72, 4000)))[is_there]
    some = table[is_there].assign(y=y[:, 0])
    fit = smf.ols("y ~ C(participant) + C(cell)", some).fit()
    ours = stats.means(some, "y", by="cell")["estimate"][0]
    assert ours == pytest.approx(fit.predict(table[cell == 0]).mean())
    cells = Cells(some, "y", ["cell"])
    studies = cells.means(y).loc[cells.number_of(np.array([0]))]
    assert 0.94 < (studies["estimate"].abs() < studies["margin"]).mean() < 0.975


def test_one_person_in_two_groups_does_not_link_them():
    table = pd.DataFrame({"participant": [*range(6), *range(5, 11)], "task": np.repeat([1, 2], 6)})
    means = stats.means(table.assign(y=range(12)), "y", by="task", by_disparity=False)
    assert means["estimate"].tolist() == [2.5, 8.5]


def test_slopes_do_not_change_because_the_steepest_people_drop_out():
    visits = pd.concat([design().assign(visit="pre"), design(6, seed=1).assign(visit="post")])
    table = stats.rotation_slope(visits, by="visit", method="participants")
    assert np.ptp(table["estimate"]) < 0.05
    assert np.ptp(table["intercept"]) < 0.01
    assert np.ptp(stats.rotation_slope(visits, by="visit")["estimate"]) < 0.05


def test_a_mixed_model_does_not_guess_how_unusual_dropouts_would_have_changed():
    pre, post = design(12).assign(visit="pre"), design(9, seed=1).assign(visit="post")
    pre["y"] = pre["rt_s"] + 10 * (pre["participant"] >= 9)
    post["y"] = post["rt_s"] + (post["participant"] - 4) / 20  # no change on average
    row = stats.mixed_model(pd.concat([pre, post]), "y", within="visit").iloc[0]
    assert row["estimate"] == pytest.approx(0, abs=0.02)
    assert row["n_participants"] == 12
    assert "adjusted for who is in each" in row["note"]


def test_a_count_model_does_not_blame_errors_for_the_people_who_make_them():
    rng, trials = np.random.default_rng(0), design(20, 16)
    zeal = trials["participant"] / 20
    trials["correct"] = rng.random(len(zeal)) > 0.02 + 0.6 * zeal
    trials["n_actions"] = rng.poisson(np.exp(2.5 * zeal))
    assert np.log(trials.groupby("correct")["n_actions"].mean()).diff().iloc[1] < -0.4
    assert abs(stats.count_model(trials, within="correct")["estimate"].item()) < 0.06


def test_one_erratic_participant_does_not_make_times_correlate_with_actions():
    rng, trials = np.random.default_rng(0), design(10, 8)
    counts = rng.poisson(1, len(trials))
    alike = trials.assign(n_actions=counts, rt_s=rng.uniform(1, 2, len(trials)))
    assert stats.rt_action_correlation(alike)["df"].tolist() == [69] * 4
    spread = np.where(trials["participant"] == 0, 10, 1)
    erratic = alike.assign(n_actions=counts * spread, rt_s=alike["rt_s"] * spread)
    assert stats.rt_action_correlation(erratic)["df"].max() < 12


def test_a_mix_of_disparities_is_no_trait_of_a_participant():
    rng, trials = np.random.default_rng(0), design(30, 16)
    trials["rt_s"] = 2 + trials["disparity_deg"] / 60 + rng.normal(0, 0.3, len(trials))
    trials["age"] = trials["participant"] + 20
    trials["correct"] = rng.random(len(trials)) > trials["disparity_deg"] * trials["age"] ** 2 / 5e5
    plain = trials.query("correct and is_match").groupby("age")["rt_s"].mean().reset_index()
    assert plain.corr().iloc[0, 1] < -0.8
    assert stats.correlation(trials, "rt_s", "age")["p"].item() > 0.05
    assert stats.reliability(trials, "rt_s")["estimate"].item() < 0.3


def test_nobody_learns_because_only_quick_people_reach_the_last_trials():
    trials = design(8, 16).assign(rt_s=lambda t: 5 - t["participant"] / 2 + t["disparity_deg"] / 90)
    reached = trials[trials.groupby("participant").cumcount() < 16 * (trials["participant"] + 1)]
    np.testing.assert_allclose(drawn(plot.learning(reached)), [4.25] * 6, atol=0.02)


def test_a_log_that_numbers_its_stimuli_is_drawn_in_the_order_of_its_rows(tmp_path):
    trials = design(4, 8)
    place = trials.groupby("participant").cumcount()
    number = trials.groupby("participant")["disparity_deg"].rank(method="first").astype(int)
    rt_s = 5 + trials["disparity_deg"] / 60 - place // 8 / 4
    trials.assign(trial=number, rt_s=rt_s).to_csv(tmp_path / "log.csv", index=False)
    curve = drawn(plot.learning(vb.read(tmp_path / "log.csv"), subset="all"))
    np.testing.assert_allclose(curve, 6.5 - np.arange(8) / 4, atol=1e-6)


def test_a_measured_predictor_is_centred_on_its_mean():
    rng, trials = np.random.default_rng(0), design()
    wait_s = np.append(40, rng.lognormal(0, 0.4, len(trials) - 1))
    per_deg = -0.01 + 0.002 * (wait_s - wait_s.mean())
    rating = per_deg * (trials["disparity_deg"] - 90) + rng.normal(0, 0.1, len(trials))
    both = dict.fromkeys(["within", "slopes"], ("disparity_deg", "wait_s"))
    table = stats.mixed_model(
        trials.assign(wait_s=wait_s, rating=rating), "rating", subset="all", **both
    )
    assert table["estimate"][0] == pytest.approx(-0.01, abs=3e-4)


@pytest.mark.parametrize(
    ("by", "subset"),
    [
        ("correct", "match"),
        ("is_match", "correct"),
        ("response_match", "correct"),
        ("pair", "correct"),
        ("outcome", "match"),
        (["correct", "is_match"], "all"),
        (["response_match", "is_match"], "all"),
        ("half", "correct_match"),
    ],
)
def test_the_default_subset_keeps_every_level_of_a_factor(errors, by, subset):
    trials = errors.assign(
        response_match=errors["correct"] == errors["is_match"],
        pair=np.where(errors["is_match"], "same", "different"),
        outcome=np.where(errors["correct"], "hit", "miss"),
        half=errors.index % 2,
    )
    table = stats.response_times(trials, by=by, by_disparity=False)
    assert set(table["trial_subset"]) == {subset}
    assert table["estimate"].notna().all()


def test_balanced_data_are_not_adjusted():
    trials = design().assign(visit=lambda t: t["is_match"].map({True: "pre", False: "post"}))
    options = {"by": "visit", "by_disparity": False, "subset": "all"}
    adjusted, plain = (
        stats.response_times(trials, **options, weighting=w) for w in ("participants", "unadjusted")
    )
    np.testing.assert_allclose(
        *(t[["estimate", "ci_low", "sd_participants"]] for t in (adjusted, plain))
    )
    assert set(adjusted["adjustments"]) == {""}
    assert stats.mixed_model(trials, within="visit")["adjustments"].item() == ""


def test_no_interval_leaves_what_is_possible():
    values = {"first_amplitude_deg": [20, 200, 30, 90, 400, 25], "aligned": [0, 1, 1, 1, 0, 1]}
    few = pd.DataFrame({"participant": [1, 2, 3] * 2, "disparity_deg": np.repeat([60, 120], 3)})
    few = few.assign(**values, wait_s=[0.1, 0.2, 9, 0.1, 5, 0.3], change=[0.1, 0.2, 9, 0.1, 5, 0.3])
    table = stats.means(few, ["first_amplitude_deg", "aligned", "wait_s", "change"])
    assert (table.groupby("dv", sort=False)["ci_low"].min() >= 0).tolist() == [1, 1, 1, 0]
    assert table.query("dv == 'aligned'")["ci_high"].tolist() == [1, 1]
    assert stats.contrast(few, "pairwise", "aligned")[["ci_low", "ci_high"]].abs().max().max() == 1
    bars = plot.means(few, "first_amplitude_deg", intervals="between").containers[0].lines[2][0]
    assert np.array(bars.get_segments())[..., 1].min() == 0


def test_one_slow_trial_does_not_squash_the_axis():
    trials = design()
    trials.loc[trials["is_match"].idxmax(), "rt_s"] = 25.0
    ax = plot.response_times(trials)
    assert ax.get_ylim()[1] < 10
    assert "1 lies beyond the axis" in words(ax)


def test_a_categorical_column_keeps_its_order():
    levels = ["low", "middle", "high"]
    trials = design().assign(dose=lambda t: pd.Categorical.from_codes(t.index % 3, levels))
    assert stats.response_times(trials, by="dose", by_disparity=False)["dose"].tolist() == levels
    assert [tick.get_text() for tick in plot.means(trials, by="dose").get_xticklabels()] == levels
    assert stats.contrast(trials, "pairwise", within="dose")["contrast"][0] == "middle - low"
    assert stats.mixed_model(trials, within="dose")["comparison"][2] == "high - low"
    assert stats.anova(trials, within="dose")["cell_means"].item().startswith("low")
    assert stats.reliability(trials, "rt_s", retest="dose")["estimate"].item() > 0.9


def test_unknown_actions_never_count_as_none(early):
    is_unknown = early["disparity_deg"] == 180
    lost = early.assign(
        n_actions=early["n_actions"].mask(is_unknown | (early.index % 5 == 0)),
        why_unknown=np.where(is_unknown | (early.index % 5 == 0), "the tracker froze", None),
    )
    table = stats.action_counts(lost).query("measure == 'acted'").set_index("disparity_deg")
    assert table.loc[120, "estimate"] == 1
    assert np.isnan(table.loc[180, "estimate"])
    assert table["note"][[120, 180]].str.contains("because the tracker froze").all()


@pytest.fixture(scope="module")
def false_alarms():
    """Mirror trials take 1 s longer, and have most of the errors."""
    trials = design(repeats=16)
    chance = np.where(trials["is_match"], 0.1, 0.5)
    is_right = np.random.default_rng(2).random(len(trials)) > chance
    return trials.assign(rt_s=trials["rt_s"] + ~trials["is_match"], correct=is_right)


def test_errors_are_no_slower_at_the_same_shares_of_mirror_trials(false_alarms):
    options = {"within": "correct", "subset": "all"}
    plain = false_alarms.groupby(["participant", "correct"])["rt_s"].mean().unstack().mean()
    assert plain[False] - plain[True] > 0.3
    contrast = stats.contrast(false_alarms, "pairwise", **options)
    assert abs(contrast["estimate"].item()) < 0.01
    assert "match and mirror trials had the same shares" in stats.apa(contrast)[0]
    assert abs(stats.mixed_model(false_alarms, **options)["estimate"].item()) < 0.03
    for slopes in ("disparity_deg", None):
        both = {"within": ["correct", "disparity_deg"], "slopes": slopes, "random": "disparity_deg"}
        assert abs(stats.mixed_model(false_alarms, **options | both)["estimate"][0]) < 0.03
    table = stats.response_times(false_alarms, by="correct", subset="all")
    assert table.groupby("disparity_deg")["estimate"].agg(np.ptp).max() < 0.02


def test_the_share_of_match_trials_among_errors_is_not_evened_out(false_alarms):
    table = stats.means(false_alarms, "is_match", by="correct", by_disparity=False, subset="all")
    np.testing.assert_allclose(table["estimate"], [0.1 / 0.6, 0.9 / 1.4], atol=0.05)


def test_errors_in_the_study_of_ganis_and_kievit(data):
    study = read_quietly(data / "ganis-kievit-2015", layout=LAYOUTS / "trial_table.toml")
    cells = study.trials.groupby(["participant", "disparity_deg", "is_match", "correct"])["rt_s"]
    by_hand = cells.mean().unstack().diff(axis=1)[True].groupby("participant").mean().mean()
    ours = stats.contrast(study, "pairwise", within="correct", subset="all")["estimate"].item()
    assert (ours, by_hand) == pytest.approx((-0.308, -0.308), abs=1e-3)
    assert np.isnan(stats.response_times(study, by="correct")["estimate"][0])


def test_a_curve_does_not_flatten_because_the_slowest_people_drop_out():
    visits = pd.concat([design().assign(visit="pre"), design(6, seed=1).assign(visit="post")])
    table = stats.response_times(visits, by="visit")
    np.testing.assert_allclose(table["estimate"], np.tile(1.45 * (1.5 + TURN_S), 2), atol=0.01)


def test_a_curve_gives_a_number_no_slope_of_its_own():
    trials = design(repeats=16)
    trials["n_actions"] = np.random.default_rng(0).poisson(trials["disparity_deg"] / 60)
    both = dict.fromkeys(["within", "slopes"], ("n_actions", "disparity_deg"))
    table = stats.mixed_model(trials, **both, random="disparity_deg").set_index("effect")
    assert abs(table.loc["n_actions x disparity_deg", "estimate"]) < 0.02


@pytest.mark.parametrize(
    ("n_there", "share_at_0", "is_known"), [(3, 1, False), (5, 1, True), (5, 0.2, False)]
)
def test_a_cell_of_a_few_participants_is_unknown_and_never_wild(n_there, share_at_0, is_known):
    trials = design(24, 1)
    is_at_0, pace = trials["disparity_deg"] == 0, 1 + trials["participant"] / 10
    trials["y"] = pace * np.where(is_at_0, share_at_0, 1)
    few = trials[~is_at_0 | (trials["participant"] >= 24 - n_there)]
    table, ax = stats.means(few, "y"), plot.means(few, "y")
    np.testing.assert_allclose(table["estimate"], [2.15 if is_known else np.nan, 2.15, 2.15, 2.15])
    assert ("Too few of the participants" not in table["note"][0]) == is_known
    assert ("is not drawn" not in words(ax)) == is_known
    assert (len(drawn(ax)), table["n_participants"][0]) == (3 + is_known, n_there)
    assert stats.means(few, "y", weighting="unadjusted")["estimate"].notna().all()


def test_a_rare_conditions_effect_is_not_predicted_from_the_participants_speed():
    who, nth = np.indices((12, 64)).reshape(2, -1)
    is_rare = nth < np.where(who < 6, 2, 32)
    # Among the six who have many rare trials, the effect happens to go with speed. Its mean is 0.
    effect = np.where(who < 6, 0, 0.1 * (who - 8.5))
    y = who + effect * is_rare + (-1) ** nth  # noise that cancels in every cell
    trials = pd.DataFrame({"participant": who, "rare": is_rare, "y": y})
    row = stats.mixed_model(trials, "y", within="rare").iloc[0]
    assert abs(row["estimate"]) < 0.01
    assert "uncorrelated" in row["note"]
    even = stats.mixed_model(trials.assign(rare=nth < 32), "y", within="rare")
    assert "uncorrelated" not in even["note"].item()
