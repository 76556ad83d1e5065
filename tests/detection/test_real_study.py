"""The released data of Khazoum et al. 2025, with the authors' own results as the oracle."""

import ast

import numpy as np
import pandas as pd
import pytest

import vrbehavior as vb
from tests.helpers import KEY

AUTHORS_COLUMNS = [
    "action_count",
    "action_angles",
    "action_durations",
    "first_action_onset",
    "last_action_offset",
    "action_time_intervals",
]
OUR_NAMES = dict(zip(["subject_ID", "vr_setup", "session_ID", "trial_ID"], KEY, strict=True))


@pytest.fixture(scope="module")
def authors(real_log):
    return pd.read_csv(real_log, dtype=str).rename(columns=OUR_NAMES)


def successful_matches(behavior):
    return behavior.filter(correct=True, is_match=True)


def test_published_gives_every_released_action_from_a_raw_shuffled_log(
    real_log, authors, cli, in_tmp
):
    raw = pd.read_csv(real_log, dtype=str).drop(columns=AUTHORS_COLUMNS)
    raw.sample(frac=1, random_state=0).to_csv("raw.csv", index=False)
    done = cli(
        "count-actions", "raw.csv", "--method", "published", "-o", "t.csv", "--actions", "a.csv"
    )
    assert done.code == 0
    text_key = dict.fromkeys(KEY, str)
    trials = authors.merge(pd.read_csv("t.csv", dtype=text_key), on=KEY)
    assert (trials["n_actions"] == trials["action_count"].astype(float)).sum() == 1450
    expected = [
        (interval["start"], interval["end"], ast.literal_eval(row.action_angles)[number])
        for row in authors.itertuples()
        for number, interval in ast.literal_eval(row.action_time_intervals).items()
    ]
    ours = authors[KEY].merge(pd.read_csv("a.csv", dtype=text_key), on=KEY)
    assert len(expected) == 1607
    np.testing.assert_allclose(ours[["onset_s", "offset_s", "amplitude_deg"]], expected, atol=1e-6)


@pytest.mark.parametrize(
    ("method", "agreeing", "n_actions", "per_match"),
    [
        ("published", 1450, 1607, 1.0502),
        ("hysteresis", 1438, 1611, 1.0545),
        ("crossing", 1400, 1656, 1.0789),
    ],
)
def test_counts(real_study, authors, method, agreeing, n_actions, per_match):
    behavior = vb.analyze(real_study, method=method)
    trials = authors.merge(behavior.trials, on=KEY)
    assert (trials["n_actions"] == trials["action_count"].astype(float)).sum() == agreeing
    assert len(behavior.actions) == n_actions
    matches = successful_matches(behavior).trials
    assert len(matches) == 697
    assert matches["n_actions"].mean() == pytest.approx(per_match, abs=5e-5)


@pytest.mark.parametrize(
    ("method", "amplitude_deg", "phases_s"),
    [
        (
            "published",
            73.106,
            [[1.656, 1.967, 1.685], [0.708, 1.084, 1.170], [1.105, 1.167, 1.172]],
        ),
        ("hysteresis", 81.3, [[1.665, 1.977, 1.695], [0.708, 1.083, 1.175], [1.097, 1.158, 1.157]]),
    ],
)
def test_amplitudes_phases_and_residuals(real_study, method, amplitude_deg, phases_s):
    matches = successful_matches(vb.analyze(real_study, method=method))
    assert matches.actions["amplitude_deg"].abs().mean() == pytest.approx(amplitude_deg, abs=0.05)
    acted = matches.trials.query("n_actions > 0 and disparity_deg > 0").groupby("disparity_deg")
    means = acted[["planning_s", "action_s", "decision_s"]].mean()
    np.testing.assert_allclose(means.T, phases_s, atol=5e-4)
    aligned = acted["residual_deg"].agg(lambda residual: (residual.abs() <= 45).mean())
    np.testing.assert_allclose(aligned, [0.949, 0.896, 0.906], atol=5e-4)


def test_a_turn_straight_back_is_a_second_action(real_study):
    actions = vb.analyze(real_study).filter(participant="0xD0", session=26, trial=28).actions
    touching = np.isclose(actions["onset_s"], actions["offset_s"].shift())
    assert (touching & (actions["amplitude_deg"] * actions["amplitude_deg"].shift() < 0)).any()


def test_both_files_together(data):
    trials = vb.analyze(vb.read(vb.datasets.khazoum_2025())).trials
    assert trials.groupby("setup")["has_trace"].agg(["size", "sum"]).to_numpy().tolist() == [
        [1450, 1450],
        [1500, 0],
    ]
    assert trials["n_actions"].isna().equals(~trials["has_trace"])
    assert trials["cohort"].isna().sum() == 300
    assert not set(AUTHORS_COLUMNS) & set(trials)
