import pandas as pd
import pytest

import vrbehavior as vb
from vrbehavior import exclude


def study(**columns):
    trials = pd.DataFrame(
        {"participant": "A", "disparity_deg": 0, "is_match": True, "correct": True} | columns
    )
    return vb.Study(trials.assign(trial=trials.index))


def test_the_interquartile_rule_takes_whole_participants_by_their_time_at_0_degrees():
    data = study(
        participant=[*"ABCDEF", *"AF"],
        rt_s=[2, 2.1, 2.2, 2.3, 2.4, 3, 30, 2],
        disparity_deg=[0] * 6 + [60] * 2,
    )
    exclusions = exclude.by_interquartile_rule(data).exclusions
    assert exclusions["participant"].tolist() == ["F", "F"]
    assert "(1.75 to 2.75 s)" in exclusions["reason"][0]


def test_a_participant_who_cannot_be_judged_is_kept_and_named():
    data = study(participant=[*"ABCDE"], rt_s=2, disparity_deg=[0, 0, 0, 0, 60])
    with pytest.warns(vb.DataWarning, match="applied to E,.*without being judged"):
        assert exclude.by_interquartile_rule(data).exclusions.empty


def test_accuracy_at_the_minimum_stays():
    data = study(participant=[*"AABB"], correct=[True, False, False, False])
    assert set(exclude.by_accuracy(data, 0.5).trials["participant"]) == {"A"}
    with pytest.raises(vb.InputError, match="not a percentage"):
        exclude.by_accuracy(data, 75)


def test_limits_keep_their_bounds_and_time_outs():
    data = exclude.by_rt_limits(study(rt_s=[0.1, 0.2, None, 10, 11]), min_s=0.2, max_s=10)
    assert data.trials["trial"].tolist() == ["1", "2", "3"]
    assert data.exclusions["reason"].str[-11:].tolist() == ["below 0.2 s", " above 10 s"]


@pytest.mark.filterwarnings("ignore:.*cells too small")
@pytest.mark.parametrize(
    ("rule", "gone"),
    [({"sd": 2}, ["5"]), ({"sd": 2.1}, []), ({"mad": 3}, ["5"]), ({"mad": 22}, [])],
)
def test_spread_is_judged_within_participant_and_condition(rule, gone):
    times_s = [1.0, 1.1, 1.2, 1.3, 1.4, 6.0]  # the last is 2.04 SDs, and 21.4 scaled MADs, out
    data = study(
        rt_s=times_s + [6.0] * 12,
        participant=["A"] * 12 + ["B"] * 6,
        disparity_deg=[0] * 6 + [180] * 6 + [0] * 6,
    )
    assert exclude.by_rt_spread(data, **rule).exclusions["trial"].tolist() == gone


@pytest.mark.parametrize(("rule", "disparities"), [({"mad": 3}, range(10)), ({"sd": 3}, 0)])
def test_cells_too_small_to_lose_a_trial_are_pointed_out(rule, disparities):
    with pytest.warns(vb.DataWarning, match="100% of the trials are in cells too small"):
        exclude.by_rt_spread(study(rt_s=[1] * 9 + [90], disparity_deg=disparities), **rule)


def test_the_command_lists_each_trial_with_its_reason(cli, in_tmp):
    done = cli(
        "count-actions",
        "--example",
        "--min-rt",
        1.7,
        "--trim-mad",
        3,
        "-o",
        "t.csv",
        "--exclusions",
        "x.csv",
    )
    exclusions = pd.read_csv("x.csv")
    assert len(exclusions) + len(pd.read_csv("t.csv")) == 240
    assert exclusions["reason"].nunique() == 2
    assert all(reason in done.err for reason in exclusions["reason"])
    assert cli("count-actions", "--example", "--min-rt", 59).code == 2
