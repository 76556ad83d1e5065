"""The direction of each kind of test, on made-up data whose effects are planted."""

import itertools
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import vrbehavior as vb
from vrbehavior.report import answers, opening, planned, sections
from vrbehavior.study_file import PlannedTest

CELLS = pd.DataFrame(
    itertools.product(range(12), ["pre", "post"], [0.0, 90.0, 180.0], [True, False], range(2)),
    columns=["participant", "visit", "disparity_deg", "is_match", "repeat"],
).eval("trial = index")
TRAINED, POST, DEG = CELLS["participant"] % 2, CELLS["visit"] == "post", CELLS["disparity_deg"]
AGE = 20 + CELLS["participant"] // 2
# Each participant's noise is the opposite of another's, so that an effect of 0 is exactly 0.
NOISE = np.tile(np.random.default_rng(0).normal(0, 0.02, (3, 48)), 2).ravel() * np.tile(
    np.repeat([1, -1], 48), 3
)
SLOPE = {"dv": "slope_ms_per_deg", "within": "visit", "between": "group"}
CHANGE = {"kind": "contrast", "weights": {"post": 1, "pre": -1}, **SLOPE}
ALL_THREE = {"within": ["visit", "disparity_deg"], "between": "group"}


def said(effect_s, **keys):
    group = np.where(TRAINED, "training", "control")
    trials = CELLS.assign(group=group, age=AGE, rt_s=5 + effect_s + NOISE, correct=True)
    behavior, test = vb.analyze(vb.Study(trials)), PlannedTest(**keys)
    return answers.of_test(behavior, test, test.run(behavior))


def slopes(control, training):
    """Slopes of 10 ms/°, which change by these amounts."""
    return DEG * (10 + POST * np.where(TRAINED, training, control)) / 1000


@pytest.mark.parametrize(
    "test",
    [
        CHANGE,
        CHANGE | {"weights": {"post": -1, "pre": 1}},
        {"kind": "anova", **SLOPE},
        {"kind": "anova", "covariates": "age", **SLOPE},
        {"kind": "mixed_model", "random": [], **ALL_THREE},
    ],
    ids=["contrast", "reversed weights", "anova", "ancova", "mixed model"],
)
@pytest.mark.parametrize(
    ("control", "training", "words"),
    [
        (-1, -5, "fell more in the training group than in the control group"),
        (5, 1, "rose more in the control group than in the training group"),
        (-5, -1, "fell more in the control group than in the training group"),
        (1, -3, "fell more in the training group than in the control group"),
    ],
)
def test_an_interaction_says_whose_slope_changed_more_and_which_way(test, control, training, words):
    first = said(slopes(control, training), **test)[0]
    assert first.startswith(
        f"From pre to post, the rotation slope {words} (by 4.00 ms/°, p < .001)"
    )
    assert first.endswith("where its mean did not fall.") == (control * training < 0)


@pytest.mark.parametrize(
    ("effect_s", "test", "words"),
    [
        (DEG / 100, {"kind": "anova"}, "its mean rose at each step from 0° to 180°"),
        (-DEG / 100, {"kind": "mixed_model", "random": []}, "fell with disparity (by 10.00 ms/°"),
        ((DEG == 90) + DEG / 900, {"kind": "anova"}, "was highest at 90° and lowest at 0°"),
        (
            (DEG == 90) + DEG / 900,
            {"kind": "mixed_model", "slopes": [], "random": []},
            "was highest at 90° and lowest at 0°",
        ),
        (
            -0.5 * TRAINED,
            {"kind": "anova", "within": [], "between": "group"},
            "was lower in the training group than in the control group (by 0.50 s",
        ),
        (
            0.5 * CELLS["is_match"],
            {"kind": "anova", "within": "is_match"},
            "was lower on mirror trials than on match trials (by 0.50 s",
        ),
        (
            -DEG / 100,
            {"kind": "contrast", "weights": {"0": -2, "90": 1, "180": 1}},
            "was lower for 90° and 180° than for 0° (by 1.35 s",
        ),
        (
            DEG * (1 + TRAINED) / 100,
            {"kind": "mixed_model", "between": "group", "random": []},
            "rose more steeply with disparity in the training group than in the control group",
        ),
        (
            ((DEG == 90) - (DEG == 180) / 2) * (TRAINED + 0.1),
            {"kind": "anova", "between": "group"},
            "Above all, from 90° to 180°, the response time fell more in the training group",
        ),
        (
            ((DEG == 90) - (DEG == 180) / 2) * (TRAINED + 1e-12),
            {"kind": "anova", "between": "group"},
            "the mean response time fell in the training group but not in the control group",
        ),
        (
            slopes(-1, -5),
            {"kind": "anova", **ALL_THREE},
            "the rise in the response time from 0° to 180° fell more in the training group",
        ),
        (
            slopes(-3, -3),
            {
                "kind": "contrast",
                "weights": {"post/180": 1, "post/0": -1, "pre/180": -1, "pre/0": 1},
                "within": ["visit", "disparity_deg"],
            },
            "From 0° to 180°, the response time rose more at pre than at post (by 0.54 s",
        ),
        (
            -AGE / 10,
            {"kind": "correlation", "dv": "rt_s", "covariates": "age"},
            "the response time fell with age",
        ),
        (
            AGE / 10,
            {"kind": "anova", "within": [], "covariates": "age"},
            "The response time rose with age",
        ),
    ],
)
def test_a_planted_effect_is_said_the_right_way_round(effect_s, test, words):
    assert words in said(effect_s, **test)[0]


@pytest.mark.parametrize(
    "test", [CHANGE, {"kind": "anova", **ALL_THREE}, {"kind": "anova", **SLOPE}]
)
def test_what_is_not_significant_has_no_direction_and_is_not_called_absent(test):
    for sentence in said(0, **test):
        assert "was not significant" in sentence
        assert not re.search(r"\b(rose|fell|higher|lower|more|no|same|did not)\b", sentence)


def test_a_long_answer_lists_the_effects_that_are_not_significant():
    group = np.where(TRAINED, "training", "control")
    trials = CELLS.assign(group=group, rt_s=5 + slopes(0, 0) + NOISE, correct=True)
    behavior, tests = vb.analyze(vb.Study(trials)), [PlannedTest(kind="anova", **ALL_THREE)] * 3
    parts = planned.sections(behavior, tests, Path("study.toml"))
    drawn = opening.main_picture(behavior, tests, [])
    answer = opening.of(behavior, [], [], parts, drawn).answers[0]
    assert answer.n_more == 0
    assert "rose at each step" in answer.sentences[1]
    assert re.fullmatch(r"Not significant: .*, group \(p.*, visit \(p.*", answer.sentences[2])
    assert drawn.description.endswith("disparity, group and visit")  # so colour shows the group
    assert sections.axis_first(behavior.trials, ["group", "visit"]) == ["visit", "group"]


def test_an_interaction_of_many_levels_says_where_means_go_opposite_ways():
    assert said(slopes(1, -3), kind="anova", **ALL_THREE)[0].endswith(
        "). Above all, from pre to post, the mean rise in the response time from 0° to 180° fell "
        "in the training group but not in the control group."
    )


def test_significance_is_that_of_the_adjusted_p():
    test = {"kind": "contrast", "weights": "pairwise"}
    each = np.tile([-1, 1], 6) + 2.5 / np.sqrt(11)  # gives t(11) = 2.5, and p = .03
    effect_s = (DEG == 180) * each[CELLS["participant"]]
    plain, adjusted = (said(effect_s, correction=c, **test) for c in ("none", "bonferroni"))
    assert [sum("rose" in text for text in texts) for texts in (plain, adjusted)] == [2, 0]


def test_a_model_of_errors_has_a_direction_and_no_size_in_log_odds():
    study = vb.analyze(vb.synthetic.response_times(12, 96))
    study = study.assign(
        correct=lambda t: np.random.default_rng(0).random(len(t)) > 0.05 + t["disparity_deg"] / 600
    )
    test = PlannedTest(kind="binomial_model")
    assert answers.of_test(study, test, test.run(study)) == [
        "The accuracy fell with disparity (p < .001)."
    ]
