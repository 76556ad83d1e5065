import warnings

import numpy as np
import pandas as pd
import pytest
import scipy.signal
from hypothesis import given
from hypothesis import strategies as st

import vrbehavior as vb
from tests.helpers import KEY, analyzed
from vrbehavior.detection import actions
from vrbehavior.detection.peaks import find_peaks

pytestmark = pytest.mark.filterwarnings("ignore:.*too noisy")


def moving(*stretches, start_s=1.0):
    """A trace made of (seconds, degrees a second), sampled at 200 Hz and wrapped at 360."""
    speeds = np.concatenate([np.full(round(seconds * 200), speed) for seconds, speed in stretches])
    return start_s + np.arange(len(speeds) + 1) / 200, np.append(0, np.cumsum(speeds) / 200) % 360


def found(trace, **options):
    return vb.detect_actions(*trace, **options)[["onset_s", "offset_s", "amplitude_deg"]].to_numpy()


CASES = {
    "one turn": ([(0.5, 200)], {}, [(1, 1.5, 100)]),
    "to the left, through 0": ([(0.5, -200)], {}, [(1, 1.5, -100)]),
    "past a full circle": ([(1.5, 360)], {}, [(1, 2.5, 540)]),
    "a drift": ([(2, 100)], {}, []),
    "slow edges belong to it": ([(0.1, 50), (0.2, 300), (0.1, 50)], {}, [(1, 1.4, 70)]),
    "but not for crossing": ([(0.1, 50), (0.2, 300)], {"method": "crossing"}, [(1.1, 1.3, 60)]),
    "a dip does not split it": ([(0.2, 300), (0.1, 50), (0.2, 300)], {}, [(1, 1.5, 125)]),
    "straight back": ([(0.2, 300), (0.2, -300)], {}, [(1, 1.2, 60), (1.2, 1.4, -60)]),
    "cut by the response": ([(1, 200)], {"rt_s": 1.505}, [(1, 1.505, 101)]),
    "after the response": ([(1, 200)], {"rt_s": 0.9}, []),
    "merged": ([(0.2, 300), (0.1, 0), (0.2, 300)], {"min_gap_s": 0.11}, [(1, 1.5, 120)]),
    "a gap of just the least": (
        [(0.2, 300), (0.1, 0), (0.2, 300)],
        {"min_gap_s": 0.1},
        [(1, 1.2, 60), (1.3, 1.5, 60)],
    ),
    "opposite turns never merge": (
        [(0.2, 300), (0.2, -300)],
        {"min_gap_s": 1},
        [(1, 1.2, 60), (1.2, 1.4, -60)],
    ),
    "too small": (
        [(0.05, 200), (0.5, 0), (0.2, 300)],
        {"min_amplitude_deg": 11},
        [(1.55, 1.75, 60)],
    ),
    "published folds and starts early": (
        [(0.3, -200), (0.1, 0)],
        {"method": "published"},
        [(0.99, 1.3, 60)],
    ),
}


@pytest.mark.parametrize(("stretches", "options", "expected"), CASES.values(), ids=CASES)
def test_made_up_signals(stretches, options, expected):
    np.testing.assert_allclose(found(moving(*stretches), **options), np.reshape(expected, (-1, 3)))


def test_the_step_carried_over_a_rest_is_no_action():
    np.testing.assert_allclose(
        found(([1, 1.1, 3, 3.1], [0, 30, 35, 65])), [(1, 1.1, 30), (3, 3.1, 30)]
    )


def test_smoothing_recovers_one_action_from_a_shaky_hand():
    time_s, angle = moving((1, 0), (0.5, 240), (1, 0))
    shaky = angle + np.random.default_rng(0).normal(0, 1.5, len(angle))
    assert len(found((time_s, shaky))) > 10
    ((onset_s, offset_s, amplitude_deg),) = found((time_s, shaky), smooth_s=0.15)
    assert (onset_s, offset_s) == pytest.approx((2, 2.5), abs=0.09)
    assert amplitude_deg == pytest.approx(120, abs=4)


@pytest.mark.parametrize("frame_rate_hz", [72, 80, 90, 120])
def test_every_simulated_action_is_found_and_no_other(frame_rate_hz):
    simulated = vb.synthetic.quest_log(10, 80, frame_rate_hz=frame_rate_hz, seed=frame_rate_hz)
    behavior = analyzed(simulated.log)
    truth, ours = simulated.true_actions, behavior.actions
    pd.testing.assert_frame_equal(ours[[*KEY, "action"]], truth[[*KEY, "action"]])
    np.testing.assert_allclose(
        ours[["onset_s", "offset_s"]], truth[["onset_s", "offset_s"]], atol=0.01
    )
    np.testing.assert_allclose(ours["amplitude_deg"], truth["amplitude_deg"], atol=4)
    # The log must really hold the hard cases.
    later = truth["action"] > 1
    reverses = later & (truth["amplitude_deg"] * truth["amplitude_deg"].shift() < 0)
    at_once = truth["onset_s"] == truth["offset_s"].shift()
    moved = behavior.samples.groupby(KEY).size().reset_index().merge(behavior.trials)
    assert (truth["amplitude_deg"].abs() > 360).any()
    assert (reverses & at_once).any()
    assert (reverses & ~at_once).any()
    assert (moved["n_actions"] == 0).any()
    assert simulated.log["thumbstick_angle"].str.contains(r"^\[0\.0, 35\d").any()


@st.composite
def traces(draw):
    steps = draw(
        st.lists(
            st.tuples(st.sampled_from([0, 0.004, 0.011, 0.0139, 0.4]), st.integers(-24, 24)),
            max_size=40,
        )
    )
    time_s = draw(st.sampled_from([0, 0.003, 0.5])) + np.cumsum([step[0] for step in steps])
    angle_deg = np.cumsum([step[1] / 4 for step in steps])
    return time_s, angle_deg, draw(st.floats(0, 4))


options = st.sampled_from(
    [
        {"method": "hysteresis"},
        {"method": "crossing"},
        {"method": "published"},
        {"method": "hysteresis", "smooth_s": 0.05, "rate_hz": 90},
        {"method": "hysteresis", "min_gap_s": 0.5, "min_amplitude_deg": 5},
    ]
)


def study_of(trials):
    table = pd.DataFrame({"rt_s": [trial[2] for trial in trials]})
    table = table.assign(participant="p", trial=table.index, has_trace=True, gain_deg_s=360)
    samples = [
        pd.DataFrame(
            {"participant": "p", "trial": number, "time_s": trial[0], "angle_deg": trial[1]}
        )
        for number, trial in enumerate(trials)
    ]
    return vb.Study(table, pd.concat(samples))


@given(st.lists(traces(), min_size=1, max_size=5), options)
def test_a_trial_does_not_depend_on_its_neighbours_and_its_phases_sum(trials, options):
    with warnings.catch_warnings(action="ignore", category=vb.DataWarning):  # of twitches
        behavior = vb.analyze(study_of(trials), **options)
    for number, (time_s, angle_deg, rt_s) in enumerate(trials):
        alone = vb.detect_actions(time_s, angle_deg, rt_s=rt_s, **options)
        among = behavior.actions.query(f"trial == '{number}'")[alone.columns]
        np.testing.assert_array_equal(among.to_numpy(float), alone.to_numpy(float))
        phases = behavior.trials.loc[number, ["planning_s", "action_s", "decision_s"]].astype(float)
        assert phases.sum() == pytest.approx(rt_s) if len(alone) else phases.isna().all()
        assert not (phases < 0).any()


@given(traces(), options.filter(lambda chosen: chosen.get("method") != "published"))
def test_mirroring_only_flips_signs(trace, options):
    time_s, angle_deg, rt_s = trace
    left = vb.detect_actions(time_s, -angle_deg, rt_s=rt_s, **options)
    right = vb.detect_actions(time_s, angle_deg, rt_s=rt_s, **options)
    pd.testing.assert_frame_equal(left, right.assign(amplitude_deg=-right["amplitude_deg"]))


@given(traces(), st.sampled_from([0, 0.05]))
def test_the_vectorised_core_equals_a_plain_loop(trace, smooth_s):
    time_s, angle_deg, rt_s = trace
    times, angles = vb.resample(time_s, angle_deg, rt_s=rt_s, smooth_s=smooth_s)
    speeds, expected, start = vb.velocity(angles), [], 0
    directions = np.sign(speeds) * (np.abs(speeds) > 25)
    for stop in range(1, len(speeds) + 1):
        if stop == len(speeds) or directions[stop] != directions[start]:
            if directions[start] and np.abs(speeds[start:stop]).max() > 150:
                expected.append(
                    (times[start], min(times[stop], rt_s), angles[stop] - angles[start])
                )
            start = stop
    ours = found((time_s, angle_deg), rt_s=rt_s, smooth_s=smooth_s)
    np.testing.assert_allclose(ours, np.reshape(expected, (-1, 3)), atol=1e-8)


def test_batches_change_nothing(example, monkeypatch):
    monkeypatch.setattr(actions, "_POINTS_AT_ONCE", 150)
    pd.testing.assert_frame_equal(vb.analyze(example).actions, example.actions)


@given(
    st.lists(st.permutations(range(1, 25)), min_size=1, max_size=3), st.integers(1, 9), st.data()
)
def test_peaks_equal_scipys(signals, distance, data):
    signals = [np.append(np.repeat(s, data.draw(st.integers(1, 3))), 0.0) for s in signals]
    starts = np.cumsum([0, *map(len, signals[:-1])])
    expected = [
        start + scipy.signal.find_peaks(signal, height=8, distance=distance)[0]
        for start, signal in zip(starts, signals, strict=True)
    ]
    ours = find_peaks(np.concatenate(signals), starts, 8, distance)
    np.testing.assert_array_equal(ours, np.concatenate(expected))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "fast"}, "hysteresis, crossing, published"),
        ({"threshold_deg_s": 0}, "The speed threshold"),
        ({"threshold_deg_s": float("nan")}, "The speed threshold"),
        ({"threshold_deg_s": 20}, "edge threshold .* is above"),
        ({"rate_hz": 0}, "The resampling rate"),
        ({"rate_hz": 10_001}, "The resampling rate"),
        ({"min_gap_s": -1}, "minimum gap"),
        ({"smooth_s": 0.01}, "would change nothing"),
        ({"method": "published", "min_gap_s": 0.1}, "takes no smoothing"),
        ({"method": "crossing", "edge_threshold_deg_s": 25}, "one threshold"),
        ({"rt_s": -1}, "response time"),
    ],
)
def test_senseless_options_are_refused(options, message):
    with pytest.raises(vb.InputError, match=message):
        vb.detect_actions([0, 1], [0, 1], **options)
