import numpy as np
import pandas as pd
import pytest

import vrbehavior as vb
from tests.stats.movement.turns import design, position, turned
from vrbehavior.data.time_courses import ALIGNMENTS, QUANTITIES

TURN = 0.5, 1.0, 90.0  # onset, duration and amplitude
AXES = {"one axis": None, "3D": (1, -2, 3)}


def steady(progress):
    return np.clip(progress, 0, 1)


@pytest.fixture(scope="module", params=AXES)
def alike(request):
    """Everyone turns 90° to the target from 0.5 to 1.5 s, half of the time backwards."""
    way = np.tile([1, 1, -1, -1], 3)
    trials = design(3, 4, target_deg=90.0 * way)
    return turned(trials, (0.5, 1.0, 90 * way), axis=AXES[request.param], low_pass_hz=0)


@pytest.mark.parametrize("align", ALIGNMENTS)
@pytest.mark.parametrize("dv", QUANTITIES)
def test_a_known_turn_gives_its_known_curve(alike, dv, align):
    curve, action = vb.stats.time_course(alike, dv, align=align), alike.actions.iloc[0]
    zero_s = {"response": 2.0, "onset": 0, "trial": 0}.get(align, action["onset_s"])
    scale_s = {"trial": 2.0, "action": action["duration_s"]}.get(align, 1)
    time_s = (zero_s + scale_s * curve[ALIGNMENTS[align].time]).round(9)
    tau = (time_s - 0.5).clip(0, 1)
    speed = 90 * 30 * tau**2 * (1 - tau) ** 2
    is_moving = time_s.between(action["onset_s"], action["offset_s"], "left") | (align == "action")
    expected = {"disparity_deg": 90 * (1 - position(tau)), "moving": is_moving}.get(dv, speed)
    np.testing.assert_allclose(curve["estimate"], expected, atol=0.3 if "deg_s" in dv else 0.02)
    assert align == "action" or time_s.iloc[[0, -1]].tolist() == [0, 2]
    assert set(curve["n_participants"]) == {3}
    assert "_" not in vb.stats.apa(curve.head(1))[0]


def test_a_turn_away_from_the_target_has_a_negative_velocity():
    curve = vb.stats.time_course(turned(design(2, 2), (0.5, 1, -60)), "velocity_deg_s")
    assert curve["estimate"].sum() / 100 == pytest.approx(-60, abs=0.1)


def test_the_interval_is_that_of_the_participants_means():
    speeds = np.repeat([200.0, 250, 300], 2)
    study = turned(design(3, 2), (0.5, 0.5, speeds / 2), shape=steady)
    row = vb.stats.time_course(study).set_index("time_s").loc[0.75]
    assert row[["estimate", "sd_participants"]].tolist() == pytest.approx([250, 50])
    assert row["ci_high"] - 250 == pytest.approx(4.302653 * 50 / np.sqrt(3))
    own = vb.stats.time_course(study, by="participant")
    assert own[own["time_s"] == 0.75]["estimate"].tolist() == pytest.approx([200, 250, 300])


def test_a_trial_that_has_ended_is_not_a_zero_and_the_curve_stops_at_half():
    trials = design(2, 4, rt_s=np.tile([1.0, 2, 3, 4], 2))
    study = turned(trials, (0, 5, 1500), shape=steady, rate_hz=100)
    curve = vb.stats.time_course(study)
    np.testing.assert_allclose(curve["estimate"], 300)
    assert curve.groupby("n_trials")["time_s"].max().to_dict() == {8: 1, 6: 2, 4: 3}
    assert "stops at 3 s, because beyond it fewer than 50% of its" in curve["note"][0]
    assert vb.stats.time_course(study, min_share=0)["time_s"].max() == 4
    assert "begins at -3 s" in vb.stats.time_course(study, align="response")["note"][0]


def test_a_curve_stops_where_a_participant_drops_out():
    study = turned(design(4, 2, rt_s=np.repeat([3.0, 1.8, 3, 3], 2)), TURN)
    curve = vb.stats.time_course(study)
    assert curve["time_s"].max() == 1.8
    assert "P001 has no trial that long" in curve["note"][0]


def test_curves_that_are_compared_weight_the_disparities_alike():
    target_deg = np.tile([60.0, 60, 60, 120, 60, 120, 120, 120], 3)  # a is mostly 60°, and b 120°
    trials = design(3, 8, target_deg=target_deg, rt_s=np.tile([1.7, 2, 2, 2, 2, 2, 2, 2], 3))
    study = turned(trials, (0.5, 1, target_deg))
    curves = vb.stats.time_course(study, "disparity_deg", by="condition")
    a, b = (own["estimate"].to_numpy() for _, own in curves.groupby("condition"))
    np.testing.assert_allclose(a, b, atol=1e-6)
    assert a[0] == pytest.approx(90)
    assert set(curves["adjustments"]) == {"disparities were weighted alike"}


def test_curves_that_are_compared_are_adjusted_for_who_is_in_them():
    trials = design(6, 2)
    study = turned(trials, (0.5, 1, np.repeat([50.0, 60, 70, 80, 150, 170], 2)))
    study = study[(trials["condition"] == "a") | (trials["participant"] < "P004")]
    curves = vb.stats.time_course(study, by="condition").groupby("condition")
    assert curves["estimate"].max().std() < 1e-6
    assert curves["n_participants"].max().tolist() == [6, 4]


def test_trials_whose_movement_is_unknown_are_not_counted_as_still():
    study = turned(design(2, 4), TURN)
    trials = design(2, 4, has_trace=np.tile([True, True, True, False], 2))
    lost = vb.analyze(vb.Study(trials, study.samples[study.samples["trial"] != "4"]))
    curves = [vb.stats.time_course(own) for own in (study, lost)]
    np.testing.assert_allclose(curves[0]["estimate"], curves[1]["estimate"], atol=1e-9)
    assert curves[1]["n_trials"].max() == 6


def _no_traces():
    return vb.analyze(vb.Study(design(3, 4, has_trace=False, disparity_deg=90.0)))


def _an_agent():
    return vb.modeling.simulate("oracle", vb.modeling.balanced_trials(16))


@pytest.mark.parametrize(
    ("make", "options", "reason"),
    [
        (_no_traces, {}, "No movement was recorded"),
        (_an_agent, {}, "came with no recorded movement"),
        (lambda: turned(design(2, 2)), {"align": "action"}, "No action was made"),
        (lambda: turned(design(2, 2), TURN), {"subset": "mirror"}, "no mirror trials"),
        (
            lambda: turned(design(2, 2, target_deg=np.nan), TURN),
            {"dv": "velocity_deg_s"},
            "do not give the target's orientation",
        ),
    ],
    ids=["no traces", "an agent", "no action", "an empty cell", "no target"],
)
def test_what_the_data_cannot_give_is_missing_with_its_reason(make, options, reason):
    study = make()
    result = vb.stats.time_course(study, **options)
    assert len(result) == 1
    assert pd.isna(result["estimate"][0])
    assert reason in vb.stats.apa(result)[0]
    assert reason in " ".join(vb.plot.time_course(study, **options).texts[0].get_text().split())


def test_a_thin_study_gets_rows_sentences_and_figures(thin):
    results = [vb.stats.time_course(thin, align=align) for align in ("response", "action")]
    for result in [*results, vb.stats.main_sequence(thin), vb.stats.aiming(thin)]:
        assert (result["estimate"].notna() | (result["note"] != "")).all()
        assert "nan" not in " ".join(vb.stats.apa(result.head(3)))
    for figure in (vb.plot.time_course, vb.plot.main_sequence, vb.plot.aiming):
        ax = figure(thin)
        assert ax.collections or ax.texts


def test_the_figure_draws_the_table(example):
    ax = vb.plot.time_course(example, "velocity_deg_s", align="first_action")
    table = vb.stats.time_course(
        example, "velocity_deg_s", align="first_action", by="disparity_deg"
    )
    curves = table.dropna(subset="estimate").groupby("disparity_deg")
    for line, (_, curve) in zip(ax.lines, curves, strict=True):
        np.testing.assert_allclose(line.get_xydata(), curve[["time_s", "estimate"]])
