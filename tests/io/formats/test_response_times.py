"""Times that are on another scale, or stand for no answer, in logs and in bare DataFrames."""

import numpy as np
import pandas as pd
import pytest

import vrbehavior as vb
from tests.helpers import read_quietly, write
from vrbehavior.data import response_times

pytestmark = pytest.mark.usefixtures("in_tmp")

TIMES_S = [0.612, 1.348, 0.871, 2.209, 1.733, 0.954, 1.127, 2.641, 0.788, 1.562]


def table(times, column="rt_s", **columns):
    """Trials of which the first ten are correct."""
    known = {"participant": "A", "disparity_deg": 60, "correct": np.arange(len(times)) < 10}
    return pd.DataFrame(known | {column: times} | columns)


def refused_rows(log, layout=""):
    with pytest.raises(vb.InputError) as caught:
        vb.read(log, layout=write("lab.toml", layout))
    return [problem.row - 2 for problem in caught.value.problems], str(caught.value)


@pytest.mark.parametrize("layout", ["", 'units.rt = "s"', 'units.rt = "ms"'])
@pytest.mark.parametrize("lost", [[3], [1, 3, 4, 6, 7, 9]])
def test_times_that_lost_their_point_are_refused_in_any_unit(lost, layout):
    times = [round(1000 * time) if n in lost else time for n, time in enumerate(TIMES_S)]
    rows, message = refused_rows(table(times, "rt"), layout)
    assert rows == lost
    assert "reads 1.042 as 1042" in message
    with pytest.raises(vb.InputError, match="another scale"):
        vb.read(table(times, "rt"), skip_invalid=True)


def test_two_units_in_one_column_are_refused():
    assert refused_rows(table([*TIMES_S, 733.4, 1204.9, 950.1]))[0] == [10, 11, 12]


def test_one_file_in_another_unit_than_the_layouts_is_refused():
    logs = [table(np.array(TIMES_S) * scale, "rt", participant=f"P{scale}") for scale in (1, 1000)]
    assert "participant 'P1000', such as 612 s" in refused_rows(logs, 'units.rt = "s"')[1]


@pytest.mark.parametrize(
    ("last_s", "line"),
    [
        ([9.999], "rt = [9.999]"),
        ([99], "rt = [99]"),
        ([5], "rt = [5]"),
        ([0.999] * 3, "rt = [0.999]"),
        ([4.017] * 3, "rt = [4.017]"),
        ([5.001, 5.004, 5.012], "deadline = 5.001"),
        ([3] * 3 + [6] * 3, "rt = [3, 6]"),
    ],
)
def test_a_deadline_is_refused_with_two_lines_that_both_work(last_s, line):
    log = table([*TIMES_S, *last_s])
    rows, message = refused_rows(log)
    assert rows == list(range(10, len(log)))
    assert f'write {line} if so, or deadline = "none"' in message
    for stated, kept_s in ((line, TIMES_S), ('deadline = "none"', [*TIMES_S, *last_s])):
        trials = read_quietly(log, layout=write("lab.toml", f"[time_outs]\n{stated}")).trials
        assert (len(trials), trials["rt_s"].dropna().tolist()) == (len(log), kept_s)
    with pytest.raises(vb.InputError, match="deadline or a code"):
        vb.stats.response_times(log)


def test_the_line_is_in_the_logs_unit():
    times_ms = [round(1000 * time) for time in [*TIMES_S, 9.999]]
    assert "rt = [9999] if so" in refused_rows(table(times_ms, "rt_ms"))[1]


@pytest.mark.parametrize(
    ("column", "times"),
    [
        ("rt_s", [*TIMES_S, 412.37]),
        ("rt_s", [*TIMES_S, 9.999, 12.4]),
        ("rt_ms", [*(1000 * np.array(TIMES_S)).round(), 1, 2, 3]),
        ("rt_ms", [*(1000 * np.array(TIMES_S)).round(), 16.7]),
        ("rt_ms", [*(1000 * np.array(TIMES_S) + 0.3), 400_001]),
    ],
)
def test_very_slow_and_very_fast_answers_are_kept(column, times):
    assert vb.read(table(times, column)).trials["rt_s"].count() == len(times)


@pytest.mark.parametrize("step_s", [1e-6, 0.001, 1 / 60, 0.1])
def test_simulated_sound_studies_are_hardly_ever_taken_to_have_a_deadline(step_s):
    rng, n_refused = np.random.default_rng(0), 0
    for n_trials in [16, 48, 200, 3000] * 50:
        rt_s = (rng.lognormal(0.7, 0.5, n_trials) / step_s).round() * step_s
        rt_s[rt_s >= 8] = np.nan  # a deadline whose time-outs are marked
        correct = pd.Series(rng.random(n_trials) < 0.85, dtype="boolean")
        n_refused += response_times.unmarked_time_outs(rt_s, correct).any()
        assert not response_times.on_another_scale(rt_s).any()
    assert n_refused <= 1


@pytest.mark.parametrize("word", ["undefined", ".", "#NULL!"])
def test_other_programs_words_for_a_missing_time(word):
    np.testing.assert_array_equal(vb.read(table(["1.5", word])).trials["rt_s"], [1.5, np.nan])


def test_a_clock_is_no_response_time_but_sorted_times_are():
    times_s = np.random.default_rng(0).uniform(0.5, 3, 24).round(3)
    for function in (vb.read, vb.stats.response_times):
        with pytest.raises(vb.InputError, match="a clock's readings"):
            function(table(times_s.cumsum()))
    assert len(vb.read(table(np.sort(times_s))).trials) == 24


def test_jspsych_logs_milliseconds():
    log = table([1500], "rt", trial_type="image-keyboard-response", time_elapsed=9000)
    assert vb.read(log).trials["rt_s"].tolist() == [1.5]


def test_a_code_for_a_missing_disparity_is_not_folded():
    assert refused_rows(table(TIMES_S[:2], disparity_deg=[300, 999]))[0] == [1]


@pytest.mark.parametrize(
    ("times", "layout"),
    [
        ([*(1000 * time + 0.125 for time in TIMES_S), 712_345, 845_101], 'units.rt = "ms"'),
        ([*TIMES_S, 142, 187], ""),
    ],
)
def test_a_lost_point_is_refused_whatever_the_number_of_decimals(times, layout):
    rows, message = refused_rows(table(times, "rt"), layout)
    assert (rows, "another scale" in message) == ([10, 11], True)


def test_keys_that_were_down_already_and_a_long_pause_are_no_other_unit():
    times = [*TIMES_S, 0.002, 0.003, 0.002, 187.412]
    assert read_quietly(table(times))["rt_s"].tolist() == times


@pytest.mark.parametrize("late_s", [[4.217, 4.217], [4.003, 4.032, 4.016, 4.048]])
def test_a_deadline_that_is_not_round_or_is_noticed_frames_late(late_s):
    rows, message = refused_rows(table([*TIMES_S, *late_s]))
    assert (len(rows), "looks like a deadline" in message) == (len(late_s), True)
    assert read_quietly(table([*late_s, *TIMES_S[:6]]))["rt_s"].notna().all()  # correct answers
