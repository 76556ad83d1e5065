"""Values worked out on the released data without this package. Action comes before No-Action."""

import io

import numpy as np
import pandas as pd
import pytest

import vrbehavior as vb
from vrbehavior import stats


def assert_rounds_to(values, expected, digits):
    np.testing.assert_allclose(
        np.asarray(values, float), expected, atol=0.5001 * 10.0**-digits, rtol=0
    )


def action(table):
    return table[table["setup"] == "Action"]


@pytest.mark.parametrize(
    ("subset", "percent"),
    [("all", [95.33, 91.40]), ("match", [96.13, 91.33]), ("mirror", [94.53, 91.47])],
)
def test_accuracy(published, subset, percent):
    table = stats.accuracy(published, subset=subset, weighting="unadjusted")
    assert_rounds_to(100 * table["estimate"], percent, 2)


def test_response_times(published):
    for subset, seconds in (("correct_match", [3.389, 3.724]), ("correct_mirror", [4.213, 4.567])):
        table = stats.response_times(
            published, by_disparity=False, subset=subset, weighting="unadjusted"
        )
        assert_rounds_to(table["estimate"], seconds, 3)
    pooled = stats.response_times(published, weighting="trials")
    assert_rounds_to(
        pooled["estimate"], [2.091, 3.388, 4.097, 4.092, 2.326, 3.186, 4.601, 5.280], 3
    )
    assert pooled.groupby("setup")["n_trials"].sum().tolist() == [697, 685]
    assert {*pooled["filter"], *pooled["weighting"]} == {"correct match trials", "pooled trials"}


def test_slopes(published):
    mixed = stats.rotation_slope(published)
    assert_rounds_to(mixed["estimate"], [11.861, 16.878], 3)
    # The reference takes its errors from the Hessian, and we by generalised least squares.
    np.testing.assert_allclose(mixed["se"], [1.698, 3.271], atol=1e-3)
    assert mixed["df"].tolist() == [14, 14]
    own = stats.rotation_slope(published, method="participants")
    assert_rounds_to(
        own[["estimate", "ci_low", "ci_high"]], [[11.83, 8.07, 15.58], [16.82, 9.81, 23.82]], 2
    )
    assert_rounds_to(
        stats.participant_slopes(published).groupby("setup")["estimate"].mean(), [11.83, 16.82], 2
    )


def test_180_against_120(published):
    table = stats.contrast(published, {180: 1, 120: -1})
    assert_rounds_to(
        table[["estimate", "ci_low", "ci_high"]], [[0.294, -0.091, 0.678], [0.756, 0.270, 1.242]], 3
    )
    assert (round(table["p"][0], 3), round(table["p"][1], 4)) == (0.123, 0.0049)


def test_anova(published):
    table = stats.anova(published, within=["disparity_deg", "setup"])
    assert_rounds_to(
        table[["F", "df1", "df2"]], [[36.461, 3, 42], [2.845, 1, 14], [3.088, 3, 42]], 3
    )
    assert_rounds_to(table.loc[2, ["p_uncorrected", "p"]], [0.037, 0.071], 3)


def test_actions(published):
    counts = action(stats.count_distribution(published)).groupby("disparity_deg")["count"].agg(list)
    assert counts.tolist() == [
        [150, 3, 1, 1, 1, 1],
        [78, 92, 29, 11, 5, 0, 1],
        [32, 61, 42, 15, 5, 1, 1],
        [18, 69, 47, 18, 9, 4, 2],
    ]
    still = stats.response_times(published.filter(n_actions=0), weighting="trials")
    assert_rounds_to(still["estimate"][0], 2.050, 3)
    sizes = stats.amplitudes(published, by_disparity=False, weighting="trials")
    assert_rounds_to(sizes["estimate"][0], 73.106, 3)
    phases = action(stats.phases(published, weighting="trials")).query("disparity_deg == 60")
    assert_rounds_to(phases["estimate"], [1.656, 0.708, 1.105], 3)
    assert_rounds_to(phases["share_with_action"], 138 / 216, 6)
    aligned = stats.residuals(published, weighting="trials").query("measure == 'aligned'")
    assert_rounds_to(action(aligned)["estimate"][1:], [0.949, 0.896, 0.906], 3)


def test_first_actions_mostly_go_the_shorter_way(published):
    table = stats.means(vb.analyze(published), "shorter_way", weighting="trials")
    assert_rounds_to(table["estimate"][1:3], [0.87, 0.80], 2)


def test_response_time_and_actions(published):
    table = action(stats.rt_action_correlation(published))
    assert_rounds_to(table["pooled_r"], [0.279, 0.320, 0.380, 0.192], 3)
    assert_rounds_to(table["estimate"], [0.292, 0.536, 0.571, 0.447], 3)
    table = action(stats.rt_action_correlation(published, subtract_action_time=True))
    assert_rounds_to(table["estimate"][1:], [0.10, 0.09, -0.23], 2)


def test_quadrants(published):
    columns = ["acted_within", "n_within", "acted_across", "n_across"]
    assert_rounds_to(stats.quadrant_test(published).loc[0, columns], [0.62, 117, 0.66, 99], 2)
    shifted = [
        stats.quadrant_test(published, boundary_shift_deg=s).loc[0] for s in range(15, 90, 15)
    ]
    best = max(shifted, key=lambda row: row["acted_across"] - row["acted_within"])
    assert_rounds_to(best[["acted_within", "acted_across"]], [0.51, 0.67], 2)


def test_cohorts(published):
    table = action(stats.cohort_agreement(published))
    assert_rounds_to(table["estimate"][::2], [0.266, 0.189, 0.095, 0.119], 3)
    assert_rounds_to(table["estimate"][1::2], [0.87, 0.34, 0.33, 0.32], 2)
    assert table["effect_size"].abs().max() < 0.06


def test_the_interquartile_rule_drops_none_of_the_15(published):
    assert vb.exclude.by_interquartile_rule(published).exclusions.empty


def test_reproduce_marks_and_explains_each_disagreement(data, cli):
    table = pd.read_csv(io.StringIO(cli("reproduce", data / "khazoum-2025", "-o", "-").out))
    assert table.loc[~table["agrees"], "paper"].dropna().tolist() == [
        91.14,
        91.5,
        3.4,
        4.58,
        0.52,
        0.27,
        0.23,
        0.36,
    ]
    assert table["explanation"].isna().equals(table["agrees"])
    assert table.set_index("quantity").loc["Mean amplitude", "ours"] == pytest.approx(
        73.1058, abs=1e-4
    )
    assert "91.400  NO [1]" in cli("reproduce", data / "khazoum-2025").out
