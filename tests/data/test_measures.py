import re

import numpy as np
import pandas as pd
import pytest

import vrbehavior as vb
from tests.helpers import ROOT
from vrbehavior.data.measured import trials_of
from vrbehavior.data.measures import MEASURES, TrialArrays, column_of
from vrbehavior.data.scores import SCORES
from vrbehavior.data.words import words_of

NAN = np.nan
ARRAYS = TrialArrays(
    {
        "n_actions": np.array([2, 0, 1, 1, NAN]),
        "target_deg": np.array([60.0, 60, 350, 180, 60]),
        "movable_deg": np.array([0.0, 0, 110, 0, 0]),
        "disparity_deg": np.array([60.0, 60, 120, 180, 60]),
        "residual_deg": np.array([-45, -60, -150, 0, NAN]),
    },
    {"amplitude_deg": np.array([30.0, -15, 90, -180])},
    np.array([0, 0, 2, 3]),
)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("acted", [1, 0, 1, 1, NAN]),
        ("first_amplitude_deg", [30, NAN, 90, 180, NAN]),
        ("total_amplitude_deg", [45, NAN, 90, 180, NAN]),
        ("absolute_residual_deg", [45, NAN, 150, 0, NAN]),
        ("aligned", [1, NAN, 0, 1, NAN]),
        ("shorter_way", [1, NAN, 0, NAN, NAN]),
        ("positive_way", [1, NAN, 1, 0, NAN]),
        ("gain", [0.5, NAN, 0.75, 1, NAN]),
    ],
)
def test_measures_of_known_trials(name, expected):
    np.testing.assert_array_equal(ARRAYS.measure(name), expected)


def test_no_measure_depends_on_the_order_of_the_action_rows(example):
    backwards = vb.Behavior(example.trials, example.actions[::-1], example.samples)
    columns = [column_of(name) for name in MEASURES]
    assert example.trials["n_actions"].max() > 1
    pd.testing.assert_frame_equal(
        trials_of(backwards, *MEASURES)[columns], trials_of(example, *MEASURES)[columns]
    )


def test_the_docs_list_every_measure_once_with_its_words_and_what_it_needs(example):
    page = (ROOT / "docs" / "statistics.md").read_text("utf-8")
    section = page.partition("## Measures\n")[2].partition("\n## ")[0]
    rows = re.findall(r"^\| `(\w+)` (†?) ?\| (.*?) \|", section, re.MULTILINE)
    assert sorted(name for name, _, _ in rows) == sorted([*MEASURES, *SCORES])
    trials = example.trials  # as one participant's, they are enough for every score
    many_trials = pd.concat([trials] * 2).assign(participant="all", trial=range(2 * len(trials)))
    for name, needs_behavior, words in rows:
        assert words[0].lower() + words[1:] == words_of(name)
        if needs_behavior:
            with pytest.raises(vb.InputError, match="Pass the Behavior"):
                vb.stats.means(example.trials, name)
        else:
            assert vb.stats.means(many_trials, name)["estimate"].notna().any(), name
