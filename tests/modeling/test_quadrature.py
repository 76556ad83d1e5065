import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import vrbehavior as vb
from vrbehavior import modeling
from vrbehavior.modeling import quadrature
from vrbehavior.modeling.quadrature import observers, shapes
from vrbehavior.modeling.quadrature.constants import DEFAULTS, RING_DEG

POLYGONS = quadrature.polygons()
FIRST = POLYGONS[0]


@pytest.fixture(scope="module")
def results():
    return quadrature.run()


def searched(observer, angle_deg, is_match):
    ring = quadrature.similarity(FIRST, shapes.partner(FIRST, angle_deg, is_match), RING_DEG)
    return observer(ring, shapes.threshold(len(FIRST), DEFAULTS), DEFAULTS)


def test_the_default_shapes_are_those_of_the_human_experiment():
    assert "".join(str(len(polygon)) for polygon in POLYGONS) == "66665556665666666665"
    assert FIRST[0] == pytest.approx([-0.6420, -0.6307], abs=5e-5)


def test_similarity_and_evidence_of_the_first_shape():
    curve = quadrature.similarity(FIRST, FIRST, [0, 11.25, 45])
    assert curve == pytest.approx([1.0022, 0.7711, 0.0229], abs=5e-5)
    partners = (shapes.partner(FIRST, 0, is_match) for is_match in (True, False))
    ratios = [shapes.likelihood_ratio(FIRST, second, DEFAULTS) for second in partners]
    assert ratios == pytest.approx([1.712, 0.600], abs=5e-4)
    thresholds = [shapes.threshold(n, DEFAULTS) for n in range(3, 7)]
    assert thresholds == pytest.approx([0.0770, 0.0654, 0.0650, 0.0745], abs=5e-5)


@given(st.sampled_from(POLYGONS), st.floats(-360, 360), st.floats(-360, 360))
def test_turning_the_partner_shifts_the_curve(polygon, turn_deg, angle_deg):
    turned = quadrature.similarity(polygon, shapes.partner(polygon, turn_deg, True), angle_deg)
    assert turned == pytest.approx(quadrature.similarity(polygon, polygon, angle_deg - turn_deg))


def test_an_unturned_pair_is_settled_at_first_sight():
    (belief,) = searched(observers.beliefs, 0, True)
    assert (belief.says_match, belief.width_deg) == (True, 20)
    found = [belief.evidence, belief.error_down, belief.error_up]
    assert found == pytest.approx([0.1128, 0.0022, 0.0921], abs=5e-5)


@pytest.mark.parametrize(
    ("is_match", "climbers_effort", "first", "last"), [(True, 8, -1, 4), (False, 29, -14, 6)]
)
def test_searches_at_60_degrees(is_match, climbers_effort, first, last):
    climb, integration = (searched(f, 60, is_match) for f in observers.OBSERVERS.values())
    assert (climb.says_match, climb.effort) == (is_match, climbers_effort)
    assert integration.says_match == is_match
    assert integration.seen.tolist() == list(range(first, last + 1))


def test_the_published_scores(results):
    scores = quadrature.scores(results).set_index("observer")
    assert scores["error"].tolist() == pytest.approx([0, 0.183, 0.032], abs=1e-3)
    assert scores["rho"].tolist()[1:] == pytest.approx([0.825, 0.979], abs=1e-3)
    assert scores["trial_r"].tolist()[1:] == pytest.approx([0.54, 0.87], abs=5e-3)
    right = results.query("observer == 'quadrature' and correct")
    efforts = right[right["is_match"]].groupby("disparity_deg")["effort"].mean()
    assert efforts.round(1).tolist() == [3, 3, 5, 6.2, 8.6, 13.2, 14.4, 16.6, 16.4, 17.9]
    assert right.loc[~right["is_match"], "effort"].mean() == pytest.approx(22.2, abs=0.05)


@pytest.mark.parametrize("seed", [1, 2])
def test_other_shapes_score_alike(seed):
    gold, climber, integrator = quadrature.scores(quadrature.run(seed=seed)).itertuples()
    assert gold.error == 0
    assert 0.11 <= climber.error <= 0.26
    assert 0.70 <= climber.rho <= 0.92
    assert 0.45 <= climber.trial_r <= 0.75
    assert integrator.error <= 0.11
    assert integrator.rho >= 0.96
    assert integrator.trial_r >= 0.83


def test_a_symmetric_error_reverses_the_effect_of_angle():
    results = quadrature.run(constants=quadrature.Constants(symmetric_error=True))
    assert quadrature.scores(results)["rho"].iloc[-1] < -0.8


def test_effort_against_peoples_times(results, data):
    table = quadrature.against_people(results, data / "hamrick-2014" / "human_means.csv")
    table = table.set_index("observer")
    assert table.loc["quadrature"].tolist() == pytest.approx([0.40, 0.52, -0.10, 720], abs=6e-3)
    assert table.loc["the angle alone", "r"] == pytest.approx(0.57, abs=5e-3)


def test_the_observer_on_the_studys_cubes(real_study):
    flipped = real_study.trials.drop(columns="movable_shape")  # as the reference values were made
    trials = modeling.simulate("quadrature", flipped).trials
    errors = 1 - trials.groupby("is_match")["correct"].mean()
    assert errors.tolist() == pytest.approx([0.22, 0.01], abs=0.015)
    steps = trials.query("is_match and correct").groupby("disparity_deg")["steps"].mean()
    assert steps.tolist() == pytest.approx([3.2, 5.9, 13.5, 16.3], abs=0.5)


def test_figures_draw_what_the_observers_did(results):
    true, estimate, seen = vb.plot.belief(FIRST, 60).lines
    assert true.get_xdata()[np.argmax(true.get_ydata())] == 60
    assert sorted(seen.get_xdata()) == (11.25 * np.arange(-1, 5)).tolist()
    assert np.interp(seen.get_xdata(), *estimate.get_data()) == pytest.approx(
        seen.get_ydata(), abs=0.01
    )
    assert "undecided" in vb.plot.belief(FIRST, 60, n_seen=4).get_title("left")
    assert "1.71" in vb.plot.similarity(FIRST, 60).get_title("left")
    assert vb.plot.effort_by_angle(results).lines[0].get_ydata()[-1] == pytest.approx(
        17.9, abs=0.05
    )
    assert len(vb.plot.effort_by_shape(results, observer="hill-climbing").lines) == 21
