"""``check --plan`` on sessions that have several setups."""

import numpy as np
import pandas as pd
import pytest

import vrbehavior as vb
from tests.helpers import write


def answered(tmp_path, **options):
    """P01's planned trials, all answered rightly."""
    planned = vb.design(tmp_path / "plan", participants=1, blocks=1, shapes=4, **options)
    log = planned[["participant", "setup", "trial", "is_match", "disparity_deg"]]
    return log.assign(response_match=log["is_match"], rt_s=1 + log.index / 100)


@pytest.fixture
def judged(cli, in_tmp):
    def lines(log):
        out = cli("check", write("log.csv", log), "--plan", "plan").out
        return [line for line in out.splitlines() if line.startswith(("Session", "  !"))]

    return lines


def wrong_in(log, rows):
    return log.assign(response_match=log["is_match"] ^ rows)


def test_guessing_in_one_setup_is_found_and_named(judged, in_tmp):
    log = answered(in_tmp, setups=["No-Action", "Action"], trials=32)
    assert judged(log) == ["Session of participant 'P01': KEEP"]
    _, doubt = judged(wrong_in(log, (log["setup"] == "Action") & (log["trial"] % 2 == 0)))
    assert "accuracy near chance in setup 'Action': 50% correct in 32 trials" in doubt


def test_a_missing_setup_and_a_trial_in_the_wrong_one_are_doubts(judged, in_tmp):
    log = answered(in_tmp, setups=["No-Action", "Action"], trials=16)
    assert "the log lacks: 16 trials (trials 17," in judged(log[:16])[1]
    _, doubt = judged(log.assign(setup=log["setup"].mask(log["trial"] == 3, "Action")))
    assert "differ from the plan: trial 3, in setup" in doubt


def test_a_list_of_one_setup_may_be_split_between_a_labs_own_or_run_in_each(judged, in_tmp):
    log = answered(in_tmp, trials=16)
    split = log.assign(setup=np.where(log["trial"] <= 8, "seated", "standing"))
    assert judged(split) == ["Session of participant 'P01': KEEP"]
    twice = pd.concat(
        [log.assign(setup="seated"), log[1:].assign(setup="standing", rt_s=log["rt_s"] + 1)]
    )
    seated, standing, doubt = judged(twice)
    assert seated.endswith("setup 'seated': KEEP")
    assert standing.endswith("setup 'standing': DOUBTFUL")
    assert "the log lacks: trial 1." in doubt
