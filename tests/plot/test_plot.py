import html
import io

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
import scipy.stats
from matplotlib.figure import Figure

import vrbehavior as vb
from tests.helpers import HOSTILE, analyzed, small_log
from vrbehavior import plot

OF_A_STUDY = [
    plot.response_times,
    plot.action_counts,
    plot.phases,
    plot.residuals,
    plot.rt_by_actions,
    plot.cohort_actions,
    plot.cohort_response_times,
]


@pytest.fixture(scope="module")
def cohorts():
    log = vb.synthetic.quest_log(3, 40).log
    twins = log.assign(subject_ID=HOSTILE + log["subject_ID"], cohort_ID=2)
    return analyzed(pd.concat([log.assign(cohort_ID=1), twins]))


def svg_of(ax):
    buffer = io.StringIO()
    with plt.rc_context({"svg.fonttype": "none"}):
        ax.figure.savefig(buffer, format="svg")
    return html.unescape(buffer.getvalue())


@pytest.mark.parametrize("draw", OF_A_STUDY)
def test_a_figure_uses_the_given_axes_and_states_its_basis(cohorts, draw):
    ax = plt.subplots()[1]
    assert draw(vb.exclude.by_rt_limits(cohorts, max_s=5), ax=ax) is ax
    title = " ".join(ax.get_title("left").split())
    assert title.startswith("Simulated data")
    assert "excluded: the response time is above 5 s" in title
    assert ax.get_xlabel()
    assert ax.get_ylabel()
    ax.figure.savefig(io.BytesIO(), format="pdf")


@pytest.mark.parametrize("draw", OF_A_STUDY)
def test_a_figure_on_given_axes_leaves_pyplot_its_style_and_the_random_state_alone(cohorts, draw):
    style, random_state = dict(plt.rcParams), np.random.get_state()[1:3]
    assert draw(cohorts, ax=Figure().subplots()).has_data()
    assert not plt.get_fignums()
    assert dict(plt.rcParams) == style
    np.testing.assert_equal(np.random.get_state()[1:3], random_state)


def test_the_table_of_cohorts_has_the_first_cohort_along_x(cohorts):
    trials = cohorts.trials
    trials["n_actions"] = np.where(trials["cohort"] == "1", 0, 5)
    ax = plot.cohort_actions(trials)
    (filled,) = (text.get_position() for text in ax.texts if text.get_text() != "0")
    x_ticks, y_ticks = (
        {tick.get_text(): tick.get_position()[n] for tick in axis.get_ticklabels()}
        for n, axis in enumerate([ax.xaxis, ax.yaxis])
    )
    assert filled == (x_ticks["0"], y_ticks["3+"])
    assert ax.get_xlabel().endswith("cohort 1")
    assert not ax.yaxis_inverted()


def test_the_means_drawn_are_those_of_the_tables(example):
    line = plot.response_times(example).containers[0].lines[0]
    np.testing.assert_allclose(
        line.get_ydata().astype(float), vb.stats.response_times(example)["estimate"]
    )
    planning = plot.phases(example).containers[0].lines[0].get_ydata().astype(float)
    np.testing.assert_allclose(planning, vb.stats.means(example, "planning_s")["estimate"][1:])
    none = [bar.get_height() for bar in plot.action_counts(example).patches[:4]]
    np.testing.assert_allclose(none, 100 - 100 * vb.stats.means(example, "acted")["estimate"])


def test_error_bars_of_two_cells_follow_from_the_paired_t_test():
    first, second = np.random.default_rng(0).normal(size=(2, 8)) + 100 * np.arange(8)
    trials = pd.DataFrame(
        {"participant": [*range(8)] * 2, "cell": np.repeat([0, 1], 8), "y": [*first, *second]}
    )
    low, high = scipy.stats.ttest_rel(first, second).confidence_interval()
    bars = vb.plot.means(trials, "y", by="cell").containers[0].lines[2][0].get_segments()
    np.testing.assert_allclose(np.ptp(bars, axis=1)[:, 1], (high - low) / 2**0.5)


def test_one_trial_shows_its_actions_and_phases():
    ax = plot.trial(analyzed(small_log()), participant="Zoë", trial=10)
    spans = [(patch.get_x(), patch.get_x() + patch.get_width()) for patch in ax.patches]
    np.testing.assert_allclose(spans, [(2, 2.3), (0, 2), (2, 2.3), (2.3, 3.125)])
    with pytest.raises(vb.InputError, match="3 trials fit"):
        plot.trial(analyzed(small_log()), participant="Zoë")


@pytest.mark.parametrize("name", [HOSTILE, "_hidden"])
def test_users_text_is_drawn_as_it_is(name):
    behavior = analyzed(small_log().assign(subject_ID=name))
    assert f"Participant {name}," in svg_of(plot.trial(behavior, trial=2))
    assert f">{name}<" in svg_of(plot.response_times(behavior, by="participant"))


def test_a_figure_that_cannot_be_drawn_says_why_and_setups_are_not_pooled():
    assert "No movement" in svg_of(plot.phases(vb.analyze(vb.synthetic.response_times(2, 8))))
    log = vb.synthetic.quest_log(1, 16).log
    with pytest.raises(vb.InputError, match="shows one setup"):
        plot.phases(analyzed(pd.concat([log, log.assign(vr_setup="B")])))


def test_the_specification_curve_orders_one_row_of_each_specification(example):
    options = {"method": "hysteresis", "rate_hz": 100, "smooth_s": 0, "edge_threshold_deg_s": 25}
    sweep = vb.stats.sensitivity(example, lambda b: vb.stats.means(b, "n_actions"), **options)
    with pytest.raises(vb.InputError, match="these columns: disparity_deg"):
        plot.specification_curve(sweep)
    curve = plot.specification_curve(sweep, disparity_deg=180).child_axes[0]
    np.testing.assert_allclose(curve.lines[0].get_ydata(), sorted(sweep["estimate"][3::4]))


def test_quadrants_show_the_four_descriptions():
    labels = [
        panel.get_xlabel().replace(" ", "") for panel in plot.quadrants("bbbdddrrb").child_axes
    ]
    assert labels == ["BBBDDDRRB", "LBBUUULLL", "BRRUUUBBB", "LLLDDDBBL"]
