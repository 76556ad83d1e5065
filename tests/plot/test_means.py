import inspect
import io

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
import scipy.stats
from hypothesis import given, settings
from hypothesis import strategies as st

import vrbehavior as vb
from tests.helpers import HOSTILE
from tests.plot.test_plot import svg_of
from vrbehavior import plot
from vrbehavior.stats.grouping.cells import Cells

NEW = [plot.means, plot.accuracy, plot.learning, plot.rt_distribution, plot.speed_accuracy]


@pytest.fixture(scope="module")
def study():
    return vb.synthetic.training_study(5, 7, 32, effect_ms_per_deg=5)


def bars(container):
    """Rows of mean, lower end and upper end."""
    ends = np.array(container.lines[2][0].get_segments())[:, :, 1]
    return np.column_stack([container.lines[0].get_ydata().astype(float), ends])


def texts(items):
    return [item.get_text() for item in items]


def caption_of(ax):
    return " ".join(ax.get_title("left").split())


@pytest.mark.parametrize("dv", ["rt_s", "correct", "first_amplitude_deg"])
def test_between_groups_the_bars_are_the_intervals_of_the_table(study, dv):
    ax = plot.means(study, dv, by="group")
    subset = "all" if dv == "correct" else "correct_match"
    table = vb.stats.means(study, dv, by="group", by_disparity=False, subset=subset)
    np.testing.assert_allclose(bars(ax.containers[0]), table[["estimate", "ci_low", "ci_high"]])
    assert "between-participant" in caption_of(ax)
    assert len(ax.collections[0].get_offsets()) == 12


@pytest.mark.parametrize(
    "draw",
    [
        plot.means,
        plot.response_times,
        plot.accuracy,
        plot.learning,
        plot.rt_by_actions,
        plot.action_counts,
        plot.phases,
    ],
)
def test_a_change_in_the_estimates_of_stats_reaches_every_figure(example, draw, monkeypatch):
    def drawn():
        ax = draw(example)
        bars = [bar.get_height() for bar in ax.patches]
        return np.concatenate([bars] if bars else [c.lines[0].get_ydata() for c in ax.containers])

    def halved(cells, scores):
        table = means(cells, scores)
        return table.assign(estimate=table["estimate"] / 2)

    before, means = drawn().astype(float), Cells.means
    monkeypatch.setattr(Cells, "means", halved)
    assert before.any()
    np.testing.assert_allclose(drawn().astype(float), before / 2)


@pytest.mark.parametrize("dv", ["rt_s", "planning_s", "gain", "aligned"])
def test_with_empty_cells_the_means_are_still_those_of_the_table(example, dv):
    uneven = example.filter(lambda t: (t["participant"] != "simulated-01") | (t["rt_s"] < 3))
    table = vb.stats.means(uneven, dv, by="is_match", subset="all").dropna(subset="estimate")
    assert table["n_participants"].nunique() > 1
    ax = plot.means(uneven, dv, by=["disparity_deg", "is_match"], subset="all")
    for container, is_match in zip(ax.containers, [True, False], strict=True):
        expected = table.loc[table["is_match"] == is_match, "estimate"]
        np.testing.assert_allclose(container.lines[0].get_ydata().astype(float), expected)


@pytest.mark.parametrize("name", ["filter", "estimate", "ci_low", "n"])
def test_a_factor_may_have_the_name_of_a_column_of_results(study, name):
    ax = plot.means(study.assign(**{name: lambda t: t["group"]}), by=name)
    expected = bars(plot.means(study, by="group").containers[0])
    np.testing.assert_allclose(bars(ax.containers[0]), expected)


def test_in_a_mixed_design_each_groups_bars_follow_from_its_paired_t_test(study):
    ax = plot.means(study, "rt_s", by=["visit", "group"], subset="all")
    assert texts(ax.get_xticklabels()) == ["pre", "post"]
    assert texts(ax.get_legend().get_texts()) == ["control", "training"]
    assert "do not apply to differences by group" in caption_of(ax)
    own = study.trials.pivot_table("rt_s", ["group", "participant"], "visit")
    for container, group in zip(ax.containers, ["control", "training"], strict=True):
        pre, post = own.loc[group, "pre"], own.loc[group, "post"]
        low, high = scipy.stats.ttest_rel(pre, post).confidence_interval()
        mean, _, top = bars(container).T
        np.testing.assert_allclose(mean, [pre.mean(), post.mean()])
        np.testing.assert_allclose(top - mean, (high - low) / 2 / 2**0.5)


@settings(max_examples=10)
@given(st.integers(3, 9), st.integers(2, 5), st.integers(0, 99))
def test_within_bars_are_moreys_whatever_peoples_own_levels(n, m, seed):
    rng = np.random.default_rng(seed)
    y = rng.normal(size=(n, m))
    normalised = y - y.mean(axis=1, keepdims=True)
    expected = scipy.stats.sem(normalised) * (m / (m - 1)) ** 0.5 * scipy.stats.t.ppf(0.975, n - 1)
    who, cell = np.indices(y.shape).reshape(2, -1)
    shifted = (y + rng.normal(0, 50, (n, 1))).ravel()
    trials = pd.DataFrame({"participant": who, "cell": cell, "y": shifted})
    mean, _, top = bars(plot.means(trials, "y", by="cell").containers[0]).T
    np.testing.assert_allclose(top - mean, expected)


def test_panels_are_in_order_and_slopes_are_those_of_the_table(study):
    other, ax = plt.subplots(2, layout="constrained")[1]
    assert plot.means(study, "slope_ms_per_deg", by="group", panels="visit", ax=ax) is ax
    panels = [panel for panel in ax.figure.axes if panel is not other]
    assert [panel.get_title() for panel in panels] == ["pre", "post"]
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("Group", "Rotation slope (ms/°)")
    table = vb.stats.rotation_slope(study, by=["group", "visit"], method="participants")
    for panel in panels:
        rows = table.loc[table["visit"] == panel.get_title(), ["estimate", "ci_low", "ci_high"]]
        np.testing.assert_allclose(bars(panel.containers[0]), rows)


def test_learning_bins_trials_by_their_place_and_excluded_trials_keep_theirs():
    who, place = np.indices((3, 12)).reshape(2, -1)
    trials = pd.DataFrame({"participant": who, "trial": 100 * who + place, "rt_s": 20.0 - place})
    study = vb.Study(trials.assign(block=place // 6 + 9)[::-1]).filter(lambda t: t["rt_s"] < 20)
    line = plot.learning(study, bin_trials=4).containers[0].lines[0]
    np.testing.assert_allclose(line.get_xydata(), [[2.5, 18], [6.5, 14.5], [10.5, 10.5]])
    ax = plot.learning(study, over="block")
    assert texts(ax.get_xticklabels()) == ["9", "10"]
    np.testing.assert_allclose(ax.containers[0].lines[0].get_ydata().astype(float), [17, 11.5])


def test_learning_has_no_curve_of_a_sorted_list_and_counts_own_sessions(study):
    who, nth, place = np.indices((3, 2, 12)).reshape(3, -1)
    columns = {"participant": who, "session": 9 + 2 * who + nth, "trial": place, "rt_s": 3.0 - nth}
    listed = vb.Study(pd.DataFrame(columns | {"is_match": place < 6}))
    ax = plot.learning(listed)
    assert not ax.lines
    assert "shown is unknown" in " ".join(ax.texts[0].get_text().split())
    assert plot.learning(study).get_xlabel() == "Trial in the session"
    line = plot.learning(listed, over="session").containers[0].lines[0]
    np.testing.assert_allclose(line.get_xydata(), [[1, 3], [2, 2]])
    ordered = listed.assign(order_shown=place + 1)
    lines = [c.lines[0].get_ydata() for c in plot.learning(ordered, by="session").containers]
    assert [set(line) for line in lines] == [{3}, {2}]


def test_accuracy_speed_and_distribution_show_the_trials_values(study):
    trials = study.trials.astype({"correct": float})
    ax = plot.accuracy(study, by="is_match")
    assert texts(ax.get_legend().get_texts()) == ["match", "mirror"]
    expected = vb.stats.means(study, "correct", subset="mirror")["estimate"]
    np.testing.assert_allclose(bars(ax.containers[1])[:, 0], expected)
    assert bars(ax.containers[1]).max() <= 1
    own = trials.groupby("participant")[["rt_s", "correct"]].mean()
    np.testing.assert_allclose(plot.speed_accuracy(study).lines[0].get_xydata(), own)
    ax = plot.rt_distribution(study, by="visit", subset="all")
    assert texts(ax.get_yticklabels()) == ["pre", "post"]
    pre = trials.query("visit == 'pre'")["rt_s"]
    assert texts(ax.texts)[0] == f"Median {pre.median():.2f} s\n(384 trials)"
    tops, edges, baseline = ax.patches[0].get_data()
    heights = tops - baseline
    assert baseline == int(ax.get_yticks()[0]) == 1  # pre is read first
    assert heights[:12].sum() / heights.sum() == pytest.approx((pre < edges[12]).mean())


def test_a_figure_of_ex_gaussian_fits_says_when_their_trials_are_few(study):
    few, enough = (plot.means(study, "exgauss_tau_s", by=by, subset="all") for by in ("visit", []))
    assert "needs at least 40 response times" in few.texts[0].get_text().replace("\n", " ")
    assert "needs" not in enough.get_title("left")
    assert enough.lines


def test_only_the_same_peoples_means_are_joined(study):
    styles = [plot.means(study, by=by).lines[0].get_linestyle() for by in ("visit", "age")]
    assert styles == ["-", "None"]


def test_every_figure_with_a_caption_can_leave_it_out(study):
    for name in set(plot.__all__) - {"quadrants", "thinking"}:
        assert "caption" in inspect.signature(getattr(plot, name)).parameters, name
    for draw in [*NEW, plot.response_times, plot.action_counts, plot.amplitudes]:
        assert draw(study, caption=False).get_title("left") == ""


@pytest.mark.parametrize("draw", NEW)
def test_labels_are_words_and_users_text_stays_text(study, draw):
    named = study.assign(test_site=lambda t: t["group"].map({"control": HOSTILE, "training": "B"}))
    ax = draw(named, by="visit", panels="test_site")
    svg = svg_of(ax)
    assert f">{HOSTILE}<" in svg
    assert ">test site B<" in svg
    assert "_" not in ax.get_xlabel() + ax.get_ylabel() + caption_of(ax)
    assert caption_of(ax).startswith("Simulated data")


def test_setups_are_not_pooled_and_trials_with_no_level_are_counted(study):
    trials = study.trials[["participant", "trial", "rt_s", "group", "visit"]]
    trials = trials.assign(setup=trials["visit"], group=trials["group"].mask(trials.index < 3))
    ax = plot.means(vb.Study(trials), by="group", subset="all")
    assert texts(ax.get_legend().get_texts()) == ["pre", "post"]
    assert "The figure omits 3 trials with no group" in caption_of(ax)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"dv": "speed"}, "no numeric measure 'speed'"),
        ({"by": "grup"}, "no column 'grup'"),
        ({"by": "group", "panels": "group"}, "'group' twice"),
        ({"dv": "slope_ms_per_deg", "by": "disparity_deg"}, "across all disparities"),
        ({"by": ["visit", "rt_s"]}, "lines"),
        ({"intervals": "se"}, "auto, within, between"),
    ],
)
def test_a_figure_that_makes_no_sense_is_refused(study, options, message):
    with pytest.raises(vb.InputError, match=message):
        plot.means(study, **options)


def test_a_measure_that_no_trial_has_is_explained(study):
    ax = plot.means(study, "planning_s", panels="visit")
    assert "planning time is missing" in texts(ax.texts)[0]
    ax.figure.savefig(io.BytesIO())
