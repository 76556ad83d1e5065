import numpy as np
import pandas as pd
import pytest

import vrbehavior as vb
from tests.helpers import read_quietly


def two_people(rate_hz=72, **second):
    """Twelve trials each, with one turn in every trial. The second person's can be changed."""
    trials = pd.DataFrame({"trial": range(12), "disparity": 90, "correct": True})
    trials["rt_s"] = 2 + trials["trial"] / 7
    logs = []
    for name, hz, changes in (("Ada", 72, {}), ("Bo", rate_hz, second)):
        time_s = np.arange(0, 4, 1 / hz)
        frames = pd.DataFrame({"time_s": time_s, "angle_deg": np.interp(time_s, [1, 1.4], [0, 90])})
        frames = trials.assign(participant=name, **changes).merge(frames, how="cross")
        logs.append(frames.query("time_s < rt_s"))
    return pd.concat(logs)


def test_plausible_data_earn_no_warning():
    assert vb.read(two_people(correct=[True, False] * 6)).warnings == ()


@pytest.mark.parametrize(
    ("changes", "kind", "seen"),
    [
        ({"rate_hz": 10}, "slow_sampling", "only about 10 samples a second"),
        ({"correct": [True] + [False] * 11}, "below_chance", "8% correct"),
    ],
)
def test_the_one_implausible_participant_is_named(changes, kind, seen):
    (warning,) = read_quietly(two_people(**changes)).warnings
    assert warning.kind == kind
    assert f"participant 'Bo' ({seen}" in warning
    assert "Ada" not in warning


def test_a_warning_about_many_participants_counts_them():
    names = [f"p{n}" for n in range(60)]
    log = pd.DataFrame({"subject": names * 12, "disparity": 0, "correct": 0})
    (below_chance,) = read_quietly(log.assign(rt=1 + log.index / 20)).warnings
    assert "and 40 more" in below_chance


def test_a_saved_warning_does_not_hide_a_new_participant(tmp_path):
    slow = two_people(rate_hz=10)
    read_quietly(slow).save(tmp_path / "saved")
    later = slow[slow["participant"] == "Bo"].assign(participant="Cy")
    assert "'Cy' (only about 10" in " ".join(read_quietly([tmp_path / "saved", later]).warnings)
