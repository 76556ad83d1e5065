import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import vrbehavior as vb


@given(
    st.lists(st.tuples(st.floats(1e-4, 0.3), st.floats(-170, 170)), min_size=1, max_size=30),
    st.sampled_from([30, 72.5, 100, 1000]),
)
def test_resampling_equals_numpys_interpolation_of_the_unwrapped_angle(steps, rate_hz):
    time_s, angle_deg = np.cumsum(steps, axis=0).T
    times, angles = vb.resample(time_s, angle_deg % 360, rate_hz=rate_hz)
    assert times[-2] < time_s[-1] <= times[-1]
    np.testing.assert_array_equal(times, np.arange(len(times)) / rate_hz)
    expected = np.interp(times, time_s, np.unwrap(angle_deg % 360, period=360))
    np.testing.assert_allclose(angles, expected, atol=1e-7)


def test_times_in_milliseconds_are_refused():
    with pytest.raises(vb.InputError, match="divide milliseconds by 1000"):
        vb.detect_actions(np.arange(20) * 14, np.arange(20) * 5)


def test_smoothing_is_a_centred_moving_average():
    angles = vb.resample([0.02, 0.03], [0, 30], rt_s=0.05, smooth_s=0.03)[1]
    np.testing.assert_allclose(angles, [0, 0, 10, 20, 30, 30])


def test_times_too_near_to_divide_by_repeat_a_timestamp():
    assert vb.resample([0, 1e-320, 0.01], [0, 1, 2])[1].tolist() == [0, 2]


def test_large_steps_can_be_kept():
    assert vb.resample([0, 1], [0, 300], unwrap=False)[1][-1] == 300
    assert vb.resample([0, 1], [0, 300])[1][-1] == -60


@pytest.mark.parametrize(
    ("time_s", "angle_deg", "message"),
    [
        ([0, 1], [0], "the first has 2 values and the second has 1"),
        ([0, 2, 1], [0, 0, 0], "backwards at sample 3"),
        ([0, 1], [0, np.nan], "not a finite number at sample 2"),
        ([0, 4000], [0, 0], "1 hour"),
        (["a"], [0], "not a list of numbers"),
    ],
)
def test_bad_arrays_are_refused(time_s, angle_deg, message):
    with pytest.raises(vb.InputError, match=message):
        vb.resample(time_s, angle_deg)


def test_phases_are_missing_without_an_action_or_a_response():
    assert np.isnan(vb.split_phases([], [], 2)).all()
    np.testing.assert_array_equal(vb.split_phases([1], [1.5]), [1, 0.5, np.nan])
    with pytest.raises(vb.InputError, match="between stimulus onset and the response"):
        vb.split_phases([1], [3], 2)


@pytest.mark.parametrize("rate_hz", [45, 72, 100, 250])
@pytest.mark.parametrize("smooth_s", [0.05, 0.1])
def test_smoothing_spans_the_same_time_at_every_rate(rate_hz, smooth_s):
    angles = vb.resample([1, 1.001], [0, 10], rt_s=2, rate_hz=rate_hz, smooth_s=smooth_s)[1]
    assert vb.velocity(angles, rate_hz=rate_hz).max() == pytest.approx(10 / smooth_s)
