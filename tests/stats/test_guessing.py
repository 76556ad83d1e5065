"""Guessing by its time course and by the answer, on simulated people with known faults."""

import numpy as np
import pandas as pd
import pytest

import vrbehavior as vb
from tests.helpers import write

FLAGS = ["is_near_chance", "starts_guessing", "is_one_sided"]
N = np.arange(96)
CELL = np.concatenate([np.random.default_rng(block).permutation(8) for block in range(12)])
DEG, MATCH = 60.0 * (CELL // 2), CELL % 2 == 0
SLIPS = N % 16 != 5
HALF = pd.Series(CELL).groupby(CELL).cumcount().to_numpy() % 2 == CELL // 4  # in every cell


def person(correct, **columns):
    usual = {"disparity_deg": DEG, "is_match": MATCH, "rt_s": 1 + DEG / 100 + N / 1000}
    return pd.DataFrame(
        {"participant": "P", "trial": N + 1, **usual, **columns, "correct": correct}
    )


def flags_of(data):
    row = vb.stats.quality(data).iloc[0]
    return [name for name in FLAGS if row[name]], row["findings"]


@pytest.mark.parametrize(
    ("correct", "flag", "evidence"),
    [
        (HALF, "is_near_chance", "50% correct in 96 trials"),
        (MATCH, "is_near_chance", "100% with a match pair, 0% with a mirror pair"),
        ((N < 48) | (N % 2 == 1), "starts_guessing", "50% correct in the 48 trials from trial 49"),
        (MATCH | HALF, "is_one_sided", "50% correct in 48 trials with a mirror pair, and 100%"),
        (~MATCH | HALF, "is_one_sided", "50% correct in 48 trials with a match pair, and 100%"),
    ],
    ids=["guesses", "one button", "gives up", "mirror", "match"],
)
def test_each_way_of_guessing_is_flagged_for_its_own_reason(correct, flag, evidence):
    flags, findings = flags_of(person(correct))
    assert flags == [flag]
    assert evidence in findings


@pytest.mark.parametrize(
    "trials",
    [
        *(person(SLIPS).head(n) for n in (1, 2, 4, 6, 8)),
        person(SLIPS, rt_s=4 - N / 30),
        person((DEG < 180) | HALF),
        person((DEG < 120) | HALF).sort_values("disparity_deg").assign(trial=N + 1),
        person((N > 32) | HALF),
    ],
    ids=[*"12468", "gets faster", "large angles", "large angles last", "learns"],
)
def test_sound_participants_are_not_flagged(trials):
    assert flags_of(trials) == ([], "")


def test_giving_up_in_the_first_of_two_sessions_is_found():
    both = pd.concat([person((N < 48) | (N % 2 == 1), session="a"), person(SLIPS, session="b")])
    assert "from trial 49 of session a on" in flags_of(both)[1]


@pytest.mark.parametrize(("is_fast", "flags"), [(N >= 48, ["starts_guessing"]), (N % 5 == 0, [])])
def test_excluded_guesses_keep_their_place_in_the_session(is_fast, flags):
    trials = person(~is_fast | (N % 2 == 1), rt_s=np.where(is_fast, 0.4, 2))
    assert flags_of(vb.exclude.by_rt_limits(vb.Study(trials), min_s=0.5))[0] == flags


def test_the_order_shown_is_not_that_of_numbered_stimuli():
    numbers = np.argsort(np.argsort(CELL, kind="stable")) + 1
    assert flags_of(person((N < 48) | (N % 2 == 1), trial=numbers))[0] == ["starts_guessing"]


def test_the_check_against_a_plan_doubts_such_sessions(cli, in_tmp):
    plan = vb.design("plan", participants=3, blocks=2, trials=48, shapes=2)
    log = plan[["participant", "trial", "is_match", "disparity_deg"]].assign(
        rt_s=2 + plan.index / 1e3
    )
    is_guess = (log["participant"] == "P02") & (log["trial"].astype(int) > 48)
    is_guess |= (log["participant"] == "P03") & ~log["is_match"]
    log["correct"] = ~is_guess | (is_guess.cumsum() % 2 == 0)
    done = cli("check", write("log.csv", log), "--plan", "plan")
    lines = [line for line in done.out.splitlines() if line.startswith(("Session", "  !"))]
    assert done.code == 1
    expected = ["KEEP", "DOUBTFUL", "starts partway", "DOUBTFUL", "one kind of trial"]
    assert [text in line for text, line in zip(expected, lines, strict=True)] == [True] * 5
