import pandas as pd
import pytest

import vrbehavior as vb
from tests.helpers import read_quietly, small_log
from vrbehavior.stimuli.pairs import write_stimuli


def test_the_quest_reader_swaps_front_and_back_on_mirror_trials():
    log = small_log(shape_description="cube 7")
    shapes = read_quietly(log).trials["movable_shape"]
    assert shapes.fillna("").tolist() == ["bbbdddrrb", "", "fffdddrrf"]


def test_a_log_that_names_the_movable_shape_keeps_it():
    log = small_log().assign(**{"Movable Shape": "bbbdddllb"})
    assert set(read_quietly(log).trials["movable_shape"]) == {"bbbdddllb"}


@pytest.mark.parametrize("axis", ["vertical", "any"])
def test_pairs_csv_with_answers_reads_with_the_disparities_that_were_planned(tmp_path, axis):
    planned = vb.modeling.balanced_trials(8)
    log = pd.read_csv(write_stimuli(planned, tmp_path / "pairs", axis=axis))
    log = log.assign(participant="a", response_match=log["is_match"], rt_s=2 + log.index / 7)
    expected = pytest.approx(planned["disparity_deg"].tolist(), abs=0.01)
    for dropped in ([], ["disparity_deg"], ["target", "movable"]):
        assert vb.read(log.drop(columns=dropped)).trials["disparity_deg"].tolist() == expected
    with pytest.warns(vb.DataWarning, match="the logged disparity disagrees"):
        vb.read(log.assign(disparity_deg=log["disparity_deg"].where(log["is_match"], 33)))
