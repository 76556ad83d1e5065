import numpy as np
import pytest

import vrbehavior as vb
from tests.helpers import HOSTILE
from vrbehavior.plot.drawing.style import REASON


@pytest.fixture(scope="module")
def grabbing():
    return vb.analyze(vb.read(vb.synthetic.grabbing_log(3, 32).log), method="hand")


def legend(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def test_speed_shows_the_actions_that_were_found(grabbing):
    row = grabbing.trials.query("n_actions == 2").iloc[0]
    one = grabbing.filter(participant=row["participant"], trial=row["trial"])
    ax = vb.plot.speed(one)
    assert [t.get_text() for t in ax.texts] == [f"{a:.0f}°" for a in one.actions["amplitude_deg"]]
    assert ax.lines[1].get_ydata().max() == pytest.approx(
        one.actions["peak_velocity_deg_s"].max(), rel=1e-3
    )
    assert {"Unfiltered", "Speed", "Object held", f"Planning {row['planning_s']:.2f} s"} < set(
        legend(ax)
    )
    assert "Simulated" in ax.get_title("left")


def test_disparity_over_time_runs_from_the_disparity_to_the_residual(grabbing):
    ax = vb.plot.disparity_over_time(grabbing, subset="all")
    left = grabbing.trials.assign(left=lambda t: t["residual_deg"].abs())
    ends = left.groupby(["disparity_deg", "participant"])["left"].mean().groupby(level=0).mean()
    drawn = np.array([line.get_ydata()[[0, -1]] for line in ax.lines])
    np.testing.assert_allclose(drawn, ends.reset_index(), atol=0.01)
    assert "mirror object" in " ".join(ax.get_title("left").split())


def test_the_axes_of_a_stick_all_lie_on_y(example):
    ax = vb.plot.turn_axes(example.assign(name=HOSTILE), by="name")
    y_mark = [line for line in ax.lines if line.get_marker() == "+"][1].get_xydata()
    assert np.abs(ax.collections[0].get_offsets() - y_mark).max() < 1e-9
    assert legend(ax) == [HOSTILE]


def test_each_axis_gathers_at_its_own_mark(grabbing):
    ax = vb.plot.turn_axes(
        grabbing.filter(axis=["X", "Y", "Z"], disparity_deg=[60, 120]), by="axis"
    )
    marks = np.vstack([line.get_xydata() for line in ax.lines if line.get_marker() == "+"])
    middles = [np.median(np.asarray(cloud.get_offsets()), axis=0) for cloud in ax.collections]
    np.testing.assert_allclose(middles, marks, atol=0.2)


@pytest.mark.parametrize("figure", [vb.plot.disparity_over_time, vb.plot.turn_axes])
def test_a_thin_study_gets_a_figure_or_the_reason(thin, figure):
    ax = figure(thin)
    assert ax.collections or ax.texts[0].get_gid() == REASON


@pytest.mark.parametrize("figure", [vb.plot.disparity_over_time, vb.plot.turn_axes])
def test_setups_are_kept_apart(figure):
    log = vb.synthetic.quest_log(2, 16).log
    both = vb.analyze(vb.read([log.assign(vr_setup="Left"), log.assign(vr_setup="Right")]))
    assert legend(figure(both, by=[])) == ["Left", "Right"]


def test_curves_that_are_compared_weight_the_disparities_alike(example):
    # Mostly large disparities in one condition, and mostly small ones in the other.
    nth = example.trials.groupby(["participant", "disparity_deg"]).cumcount()
    study = example.assign(part=np.where((nth < 2) == (example["disparity_deg"] > 90), "aa", "bb"))
    ax = vb.plot.disparity_over_time(study, by="part", subset="all")
    assert [line.get_ydata()[0] for line in ax.lines] == pytest.approx([90, 90])
