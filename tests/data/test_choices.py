import pandas as pd
import pytest

import vrbehavior as vb
from vrbehavior.data import choices


def test_texts_and_flags_give_each_other():
    flags = choices.as_flags(["1 3", None, "4", "1 3"], 4)
    assert flags.astype(int).tolist() == [[1, 0, 1, 0], [0, 0, 0, 0], [0, 0, 0, 1], [1, 0, 1, 0]]
    assert choices.as_text(flags).fillna("none").tolist() == ["1 3", "none", "4", "1 3"]
    assert choices.as_flags([2.0, float("nan")], 2).tolist() == [[False, True], [False, False]]


@pytest.mark.parametrize("text", ["0", "5", "left"])
def test_a_choice_outside_the_alternatives_is_refused(text):
    with pytest.raises(vb.InputError, match="not among the alternatives 1 to 4"):
        choices.as_flags([text], 4)


def test_a_trial_is_a_choice_or_a_pair():
    mixed = pd.DataFrame({"is_match": [True, None, None], "n_alternatives": [2, 4, None]})
    assert choices.is_choice(mixed).tolist() == [False, True, False]
    assert not choices.is_choice(pd.DataFrame({"choice": ["same", "1"]})).any()


def test_the_alternatives_pictures_come_in_order():
    columns = ["alternative_10", "rt_s", "alternative_2", "target", "target_deg"]
    assert choices.picture_columns(columns) == ["target", "alternative_2", "alternative_10"]
