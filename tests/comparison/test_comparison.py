import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import jensenshannon

import vrbehavior as vb
from tests.helpers import HOSTILE, KEY, run_without_torch, simulated_people, write
from vrbehavior import modeling
from vrbehavior.comparison import histograms

COUNTS = st.lists(st.integers(0, 50), min_size=4, max_size=4).filter(any).map(np.array)


@pytest.fixture(scope="module")
def humans(real_study):
    return vb.analyze(real_study)


@given(COUNTS, COUNTS)
def test_the_distance_is_scipys(first, second):
    expected = np.nan_to_num(jensenshannon(first, second, base=2))
    assert histograms.distance(first, second) == pytest.approx(expected, abs=1e-7)
    assert histograms.distance(first, second * 0) == 1


def test_bins_are_closed_on_the_left_after_rounding():
    values = np.array([44.99, 45 - 1e-9, 90, 180, 400, np.nan])
    assert histograms.tally("first_amplitude_deg", values, np.zeros(6, int), 1).tolist() == [
        [1, 1, 1, 0, 2]
    ]


def test_one_split_equals_a_count_by_pandas(example):
    result = vb.compare(example, "quadrant", n_splits=1, measures="n_actions")
    held_out = result.splits().query("held_out")["participant"]

    def counts(behavior, is_held_out):
        trials = behavior.trials.query("correct and is_match and disparity_deg == 60")
        trials = trials[trials["participant"].isin(held_out) == is_held_out]
        return np.bincount(trials["n_actions"].clip(upper=3), minlength=4)

    rivals = counts(modeling.simulate("quadrant", example.trials), True), counts(example, False)
    row = result.distances().query("disparity_deg == 60").iloc[0]
    expected = [jensenshannon(counts(example, True), rival, base=2) for rival in rivals]
    assert [row["distance"], row["ceiling"]] == pytest.approx(expected)


def test_the_studys_ceiling(humans):
    table = vb.compare(humans, "quadrant", n_splits=400, repeats=1).distances()
    expected = [0.144, 0.196, 0.206, 0.194, 0.191, 0.186, 0.141, 0.161, 0.145]
    assert table.query("disparity_deg > 0")["ceiling"].tolist() == pytest.approx(
        expected, abs=0.015
    )


def test_corrective_reaches_the_ceiling_and_the_papers_rule_does_not(humans):
    result = vb.compare(humans, ["quadrant", "corrective"])
    corrective, quadrant = result.summary()["ratio"]
    assert corrective <= 1.05
    assert len(modeling.CorrectiveAgent.bounds) <= 10
    assert quadrant == pytest.approx(3.7, abs=0.25)
    assert result.difference("quadrant", "corrective")["nearer"].item() == "corrective"


def test_noisy_neural_from_pixels_nears_the_ceiling_on_the_trials_that_it_is_fitted_to(humans):
    matches = humans.filter(is_match=True)
    row = vb.compare(matches, "neural-noisy", n_splits=4).summary().iloc[0]
    assert row["ratio"] <= 1.15
    assert row["accuracy"] >= 0.91


@pytest.mark.parametrize("maker", ["corrective", "quadrant", "quadrature", "hill-climbing"])
def test_the_agent_that_made_the_data_ranks_first(maker):
    rivals = ["oracle", "corrective", "quadrant", "quadrature", "hill-climbing"]
    result = vb.compare(simulated_people(maker, 6, 48), rivals, n_splits=2, repeats=5)
    assert result.summary()["model"][0] == maker


def test_held_out_responses_change_no_parameter():
    log = vb.synthetic.quest_log(6, 48).log

    def compared(log):
        return vb.compare(vb.analyze(vb.read(log)), ["corrective", "oracle"], n_splits=1)

    def changed(names):
        other = vb.synthetic.quest_log(6, 48, seed=5).log.filter(regex="response|thumbstick")
        return compared(log.mask(log["subject_ID"].isin(names), log.assign(**other), axis=0))

    before = compared(log)
    halves = before.splits().groupby("held_out")["participant"].agg(list)
    after = changed(halves[True])
    pd.testing.assert_frame_equal(after.parameters(), before.parameters(), check_exact=True)
    assert not after.distances().equals(before.distances())
    assert not changed(halves[False]).parameters().equals(before.parameters())


@pytest.fixture
def predictions(example, tmp_path):
    """As another program might write them: few columns, semicolons, and another order."""
    model = modeling.simulate("corrective", example.trials, 3)
    key = ["participant", "trial", "repeat"]
    trials = model.trials[[*key, "response_match"]][::-1].rename(columns=str.upper)
    write(tmp_path / "theirs" / "trials.csv", trials.to_csv(index=False, sep=";"))
    write(tmp_path / "theirs" / "actions.csv", model.actions[[*key, "amplitude_deg"]])
    return model, tmp_path / "theirs"


def test_predictions_from_files_score_as_the_behavior_does(example, predictions):
    result = vb.compare(example, list(predictions))
    ours, theirs = (rows["distance"] for _, rows in result.distances().groupby("model"))
    assert theirs.tolist() == pytest.approx(ours.tolist(), nan_ok=True)
    assert result.difference("corrective", "theirs")["nearer"].isna().all()


@pytest.mark.parametrize("tables", [["trials"], ["actions"], ["trials", "actions"]])
def test_predictions_may_write_whole_numbers_as_decimals(example, predictions, tables):
    model, folder = predictions
    for name in tables:
        table = getattr(model, name)[["participant", "trial", "repeat"]].astype({"trial": float})
        value = getattr(model, name).filter(["response_match", "amplitude_deg"])
        write(folder / f"{name}.csv", table.join(value))
    ours, theirs = vb.compare(example, [model, folder], n_splits=2).summary()["distance"]
    assert theirs == pytest.approx(ours)


def test_a_models_means_are_weighted_as_peoples(example):
    people = modeling.simulate("corrective", example.trials)
    means = vb.compare(people, people, n_splits=3).means().set_index("model")
    assert means.loc["corrective", "rt_s"].tolist() == pytest.approx(
        list(means.loc["people", "rt_s"])
    )


def test_measures_go_by_their_names_in_stats_too(example):
    short, full = (
        vb.compare(example, "quadrant", measures=name, n_splits=2).distances()
        for name in ("first_amplitude", "first_amplitude_deg")
    )
    pd.testing.assert_frame_equal(short, full)
    table = vb.compare(example, "quadrant", n_splits=1).distances()
    assert dict(zip(table["dv"], table["measure"], strict=True)) == {
        "n_actions": "n_actions",
        "first_amplitude_deg": "first_amplitude",
        "absolute_residual_deg": "residual",
    }


def test_faulty_predictions_are_refused(example, predictions):
    model, folder = predictions
    with pytest.raises(vb.InputError, match="lacks .* trials, such as participant"):
        vb.compare(example, model.filter(lambda trials: trials["trial"] != "2"), subset="all")
    with pytest.raises(vb.InputError, match="differ in disparity"):
        vb.compare(
            example,
            modeling.simulate(
                "oracle", example.trials[KEY].assign(disparity_deg=60, is_match=True)
            ),
        )
    write(folder / "actions.csv", "participant,trial,repeat,amplitude_deg\n\nnobody,1,1,90\n")
    with pytest.raises(vb.InputError, match="actions.csv, row 3: .* has no trial"):
        vb.compare(example, folder)


@pytest.mark.parametrize(
    ("change", "models", "options", "message"),
    [
        (None, "bayes", {}, "'bayes' is neither .* Choose neural"),
        (None, [], {}, "No model was named"),
        (None, ["oracle", "oracle"], {}, "is taken"),
        (None, "oracle", {"measures": "speed"}, "no measure 'speed'"),
        (None, "oracle", {"n_splits": 0}, "number of splits"),
        (None, "oracle", {"weights": "run"}, "none of the models is a neural"),
        (
            lambda b: b.filter(b.trials["participant"] < "simulated-04"),
            "oracle",
            {},
            "needs 4 part",
        ),
        (lambda b: b.assign(shape=None), "quadrature", {}, "'quadrature' cannot do participant"),
        (lambda b: b.trials, "oracle", {}, "needs a Behavior"),
    ],
)
def test_refusals(example, change, models, options, message):
    with pytest.raises(vb.InputError, match=message):
        vb.compare(change(example) if change else example, models, **options)


@pytest.mark.filterwarnings("ignore::vrbehavior.DataWarning")
def test_thin_studies_give_a_result_or_a_reason(thin):
    try:
        summary = vb.compare(thin, "oracle", n_splits=2).summary()
    except vb.InputError as error:
        assert "Include more participants" in str(error) or "No trial of the subset" in str(error)  # noqa: PT017
    else:
        assert summary["log_likelihood"].item() < 0
        assert not summary["distance"].item() > 1  # without a ceiling it is missing


def test_other_trials_and_measures(example):
    result = vb.compare(example, "oracle", subset="mirror", measures=["rt_s"], n_splits=2)
    assert result.summary()["filter"].item() == "mirror trials (simulated)"
    assert result.parameters().query("parameter == 'per_action_s'")["value"].min() > 0
    with pytest.warns(vb.DataWarning, match="gives no planning time"):
        vb.compare(example, "oracle", measures="planning_s", n_splits=1)


def test_the_same_seed_gives_the_same_file(cli):
    arguments = ["compare", "--example", "--model", "corrective", "--splits", 2, "-o", "-"]
    first, second, other = (cli(*arguments, "--seed", seed).out for seed in (3, 3, 4))
    assert first == second != other
    table = pd.read_csv(io.StringIO(first))
    assert list(table)[:5] == ["model", "measure", "disparity_deg", "distance", "ceiling"]
    assert len(table) == 12


def test_the_command_says_which_is_better_and_spares_its_inputs(cli, predictions):
    arguments = ["compare", "--example", "--model", "quadrature", "--model", predictions[1]]
    assert "theirs is better than quadrature" in cli(*arguments).out
    assert "also an input" in cli(*arguments, "-o", predictions[1] / "trials.csv").err


def test_without_torch_only_the_neural_agents_object():
    def run(*names):
        models = [f"--model={name}" for name in names]
        return run_without_torch("compare", "--example", "--splits=1", *models)

    assert run("corrective", "quadrant", "quadrature", "hill-climbing", "oracle").returncode == 0
    refused = run("neural-noisy")
    assert (refused.returncode, "pip install" in refused.stderr) == (2, True)


def test_figures_draw_people_and_models(example):
    result = vb.compare(example, {HOSTILE: "oracle"}, n_splits=3)
    ax = vb.plot.action_counts(result)
    assert ax.lines[0].get_ydata().tolist() == [100, 0, 0, 0, *[0, 100, 0, 0] * 3]
    at_60 = example.trials.query("correct and is_match and disparity_deg == 60")["n_actions"]
    assert ax.patches[5].get_height() == pytest.approx(100 * (at_60 == 1).mean())
    assert vb.plot.amplitudes(result).lines[0].get_ydata().nonzero()[0].tolist() == [1, 7, 14]
    assert vb.plot.residuals(result).lines[0].get_ydata().tolist() == [100, 0, 0, 0] * 3
    ratios = vb.plot.ceiling_ratios(result)
    assert ratios.lines[0].get_xdata() == result.summary()["ratio"].item()
    ratios.figure.canvas.draw()


def test_the_report_gains_a_section(cli, in_tmp):
    assert cli("report", "--example", "--model", "quadrant", "--model", "oracle").code == 0
    page = (in_tmp / "report.html").read_text("utf-8")
    assert "Which of two models predicts people better" in page
    assert "To compare models (quadrant, oracle)" in page
