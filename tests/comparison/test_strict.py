from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import roc_auc_score

import vrbehavior as vb
from tests.helpers import HOSTILE, simulated_people, write
from vrbehavior import modeling
from vrbehavior.comparison import detectability, strict

AGENT = modeling.CorrectiveAgent()


@pytest.fixture(autouse=True, scope="module")
def _small_forests():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(detectability, "N_TREES", 25)
        patch.setattr(detectability, "N_RUNS", 3)
        yield


@pytest.fixture(scope="module")
def people():
    return simulated_people(AGENT, 10, 120)


def scores_of(people, model, **options):
    result = vb.compare(people, {"model": model}, strict=True, **{"n_splits": 2} | options)
    return result.strict_scores().set_index(["model", "score"])


@given(arrays(float, (2, 9), elements=st.integers(0, 5)))
def test_the_area_under_the_curve_is_scikit_learns(scores):
    expected = roc_auc_score(np.repeat([0, 1], 9), scores.ravel())
    assert detectability._placements(scores).mean() == pytest.approx(expected)


def test_the_forest_votes_as_scikit_learns_does(monkeypatch):
    monkeypatch.setattr(detectability, "N_TREES", 200)
    rng = np.random.default_rng(0)
    x, new = rng.normal(size=(2, 400, 7)).astype(np.float32)
    is_model = 1.0 * (x[:, 0] * x[:, 1] + x[:, 2] > rng.normal(size=400))
    forest = RandomForestClassifier(200, min_samples_leaf=10, random_state=0).fit(x, is_model)
    ours = detectability._forest_votes(x, is_model, new, rng) / 200
    assert np.abs(ours - forest.predict_proba(new)[:, 1]).mean() < 0.02


def test_an_agent_passes_for_itself(people):
    scores = scores_of(people, modeling.simulate(AGENT, people.trials, 3, seed=7))
    both = scores.loc["model"].filter(like="detectability", axis=0)
    assert both["estimate"].tolist() == pytest.approx([0.5, 0.5], abs=0.03)
    assert both["given_away_by"].isna().all()


@pytest.mark.parametrize(
    ("flaw", "score", "feature"),
    [
        ({"error_rate": 0.3}, "detectability", "correct"),
        ({"clock": modeling.Clock(decision_s=2.5)}, "detectability_with_times", "decision_s"),
    ],
)
def test_a_planted_flaw_is_caught_and_named(people, flaw, score, feature):
    flawed = modeling.simulate(replace(AGENT, **flaw), people.trials, 3, seed=7)
    row = scores_of(people, flawed).loc["model", score]
    assert (row["ci_low"] > 0.52, row["given_away_by"]) == (True, feature)


def test_landing_and_spread_equal_a_count_by_pandas(example):
    model = modeling.simulate("aligner", example.trials, 30)

    def landed(behavior):
        trials = behavior.trials.query("not is_match and n_actions > 0")
        return trials.assign(bin=((trials["residual_deg"] + 15) % 360 // 30).astype(int))

    ours, theirs = landed(model), landed(example)
    nats = np.log(12 * 0.9 * pd.crosstab(ours["shape"], ours["bin"], normalize="index") + 0.1)
    runs = model.trials.assign(acted=model.trials["n_actions"] > 0).groupby(
        ["repeat", "participant"]
    )
    expected = {
        "landing": nats.stack()[list(zip(theirs["shape"], theirs["bin"], strict=True))].mean(),
        "landing_shuffled": nats.loc[theirs["shape"].unique()].mean()[theirs["bin"]].mean(),
        "spread_of_acting": runs["acted"].mean().groupby("repeat").std().mean(),
        "spread_of_time_s": runs["rt_s"].median().groupby("repeat").std().mean(),
    }
    scores = scores_of(example, model).loc["model"]
    assert scores["estimate"][list(expected)].to_dict() == pytest.approx(expected)
    assert "under 200 runs" in scores["note"]["landing"]


def test_each_participant_is_scored_only_by_fits_that_did_not_see_them():
    class Parrot:
        """Makes the turn of those whom it was fitted to, and otherwise one that nobody makes."""

        def fit(self, behavior):
            turns = behavior.trials.merge(behavior.actions, on=["participant", "trial"])
            self.known_deg = turns.groupby("target_deg")["amplitude_deg"].first()
            return self

        def act(self, stimuli, rng):
            turn_deg = stimuli["target_deg"].map(self.known_deg).fillna(180)
            actions = pd.DataFrame({"stimulus": stimuli.index, "amplitude_deg": turn_deg})
            return pd.DataFrame({"response_match": stimuli["is_match"]}), actions

    trials = pd.DataFrame({"participant": np.arange(240) // 40, "disparity_deg": 60.0})
    trials = trials.assign(target_deg=trials["participant"] * 10.0, is_match=trials.index % 2 == 0)
    trials = trials.assign(movable_deg=trials["target_deg"] + 60, shape=trials["participant"])
    scores = scores_of(modeling.simulate("oracle", trials), Parrot(), n_splits=6).loc["model"]
    assert scores["estimate"]["detectability"] == 1
    assert scores["estimate"]["landing"] == pytest.approx(np.log(0.1))


def test_the_aligner_passes_for_people_and_beats_the_regression(real_study, monkeypatch):
    monkeypatch.setattr(detectability, "N_RUNS", 10)  # each run draws its own participants
    result = vb.compare(vb.analyze(real_study), "aligner", strict=True)
    scores = result.strict_scores().pivot(index="score", columns="model", values="estimate")
    spreads = scores.filter(like="spread", axis=0)
    assert spreads["people"].tolist() == pytest.approx([0.20, 1.13], abs=0.005)
    assert spreads["aligner"].tolist() == pytest.approx(list(spreads["people"]), rel=0.25)
    assert scores["aligner"]["detectability"] <= 0.56
    assert scores["aligner"]["detectability_with_times"] <= 0.58
    assert scores["aligner"]["landing"] >= 0.12
    assert scores["aligner"]["landing_from_shape"] >= 0.02
    assert result.likelihoods()["over_regression_low"].iloc[0] > 0
    assert result.summary().set_index("model")["ratio"]["aligner"] <= 1.1


def test_strict_changes_no_other_table(example):
    plain, more = (vb.compare(example, "corrective", n_splits=1, strict=s) for s in (False, True))
    pd.testing.assert_frame_equal(plain.distances(), more.distances())
    with pytest.raises(vb.InputError, match="strict=True"):
        vb.plot.detectability(plain)


def test_a_large_study_is_sampled_and_says_so(people, monkeypatch):
    monkeypatch.setattr(strict, "MAX_FOREST_TRIALS", 300)
    row = scores_of(people, "oracle").loc["model", "detectability"]
    assert (row["n_trials"], row["estimate"] > 0.8) == (300, True)
    assert "300 random trials" in row["note"]


@pytest.mark.filterwarnings("ignore::vrbehavior.DataWarning")
def test_thin_studies_give_scores_or_a_reason(thin):
    try:
        result = vb.compare(thin, "aligner", n_splits=1, repeats=1, measures="rt_s", strict=True)
    except vb.InputError as error:
        assert "Include more participants" in str(error) or "No trial of the subset" in str(error)  # noqa: PT017
    else:
        scores = result.strict_scores()
        assert (scores["estimate"].notna() | (scores["note"] != "")).all()
        for draw in (vb.plot.detectability, vb.plot.landings, vb.plot.spreads):
            draw(result).figure.canvas.draw()


def test_figures_draw_the_scores(example):
    result = vb.compare(example, {HOSTILE: "oracle"}, n_splits=1, strict=True)
    scores = result.strict_scores().set_index(["model", "score"])["estimate"]
    axes = [draw(result) for draw in (vb.plot.detectability, vb.plot.landings, vb.plot.spreads)]
    assert axes[0].lines[0].get_xdata() == scores[HOSTILE, "detectability"]
    assert dict(axes[1].lines[0].get_xydata())[0] == 100
    ratio = scores[HOSTILE, "spread_of_acting"] / scores["people", "spread_of_acting"]
    assert axes[2].lines[0].get_xdata() == pytest.approx([ratio])
    for ax in axes:
        ax.figure.canvas.draw()


def test_the_command_scores_a_folder_and_writes_the_scores_beside_the_csv(cli, in_tmp, example):
    model, key = modeling.simulate("oracle", example.trials), ["participant", "trial"]
    write("theirs/trials.csv", model.trials[[*key, "response_match"]])
    write("theirs/actions.csv", model.actions[[*key, "amplitude_deg"]])
    models = ["--model", "theirs", "--model", "oracle"]
    out = cli("compare", "--example", *models, "--splits", 1, "--strict", "-o", "scores.csv").out
    told = (
        "correct answer: oracle. Models that do not say whether they are told the answer: theirs."
    )
    assert told in " ".join(out.split())
    assert "distance" in pd.read_csv("scores.csv")
    scores = pd.read_csv("scores_strict.csv").set_index(["score", "model"])["estimate"]
    assert scores["landing", "theirs"] == pytest.approx(scores["landing", "oracle"])
    assert f"{scores['detectability', 'theirs']:.3f}" in out


def test_the_report_has_them_after_the_likelihood(cli, in_tmp):
    assert cli("report", "--example", "--model", "quadrant", "--strict").code == 0
    page = (in_tmp / "report.html").read_text("utf-8")
    assert page.index("Held-out log likelihood") < page.index("Strict scores")
    assert "told the correct answer: quadrant." in page
    assert "a random forest" in page
