import inspect

import numpy as np
import pandas as pd
import pytest

import vrbehavior as vb
from tests.helpers import analyzed
from vrbehavior import plot
from vrbehavior.data.measured import trials_of
from vrbehavior.data.measures import column_of


def figures_that_take(first_parameter):
    figures = [getattr(plot, name) for name in plot.__all__]
    return [f for f in figures if next(iter(inspect.signature(f).parameters)) == first_parameter]


@pytest.fixture(scope="module")
def behavior():
    log = vb.synthetic.quest_log(3, 32).log
    twins = log.assign(subject_ID="twin of " + log["subject_ID"], cohort_ID=2)
    return analyzed(pd.concat([log.assign(cohort_ID=1), twins]))


def pixels(ax):
    ax.figure.set_dpi(50)
    ax.figure.canvas.draw()
    return np.array(ax.figure.canvas.buffer_rgba())


@pytest.mark.parametrize("draw", figures_that_take("data"))
def test_a_dataframe_of_trials_gives_the_same_picture(behavior, draw):
    amplitudes_deg = trials_of(behavior, "first_amplitude_deg")[column_of("first_amplitude_deg")]
    trials = behavior.trials.assign(first_amplitude_deg=amplitudes_deg)
    trials.index = trials.index[::-1] // 2  # a user's index can be anything
    ax = draw(trials)
    assert ax.has_data()
    np.testing.assert_array_equal(pixels(ax), pixels(draw(behavior)))


@pytest.mark.parametrize("draw", figures_that_take("behavior"))
def test_a_figure_of_the_movement_asks_for_the_behavior(behavior, draw):
    with pytest.raises(vb.InputError, match=r"vb.analyze\(study\), and not a DataFrame"):
        draw(behavior.trials)


@pytest.mark.parametrize("draw", figures_that_take("data"))
def test_a_table_of_times_and_answers_is_drawn_or_the_missing_column_is_named(behavior, draw):
    columns = ["participant", "disparity_deg", "is_match", "correct", "rt_s"]
    trials = behavior.trials[columns].astype({"participant": "category", "is_match": bool})
    of_actions = "rt_by_actions action_counts phases amplitudes residuals cohort_actions"
    if draw.__name__ in of_actions.split():
        with pytest.raises(vb.InputError, match="DataFrame has no column"):
            draw(trials)
    elif draw is plot.cohort_response_times:
        assert "cohorts" in draw(trials).texts[0].get_text()
    else:
        assert draw(trials).has_data()


@pytest.mark.parametrize("draw", figures_that_take("data"))
def test_a_file_name_is_refused_with_the_way_to_read_it(draw):
    with pytest.raises(vb.InputError, match="vb.read"):
        draw("log.csv")
