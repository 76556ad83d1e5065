"""The order in which trials were shown, from their numbers or from their rows."""

import numpy as np
import pandas as pd
import pytest

from vrbehavior.data.bare_table import as_record
from vrbehavior.data.order import place_shown
from vrbehavior.data.record import contents_of

STIMULI = pd.DataFrame(
    {"disparity_deg": np.repeat([0, 90, 180], 8), "is_match": [True, False] * 12}
)
UNSORTED = STIMULI.sample(frac=1, random_state=0).reset_index(drop=True)


def logged(stimuli=STIMULI, seeds=(1, 2, 3)):
    """Sessions in their true order, ``place``, with the number of each ``stimulus``."""
    own = (
        stimuli.sample(frac=1, random_state=seed).reset_index(names="stimulus") for seed in seeds
    )
    sessions = pd.concat(dict(enumerate(own)), names=["participant", "place"]).reset_index()
    return sessions.assign(place=sessions["place"] + 1, rt_s=np.arange(len(sessions)) * 7 % 11 + 1)


def numbered(by, *arguments):
    return logged(*arguments).assign(trial=lambda trials: trials[by])


KNOWN = {
    "numbered as shown": numbered("place"),
    "numbered by sorted stimuli": numbered("stimulus"),
    "numbered by unsorted stimuli": numbered("stimulus", UNSORTED),
    "one list for all, numbered by sorted stimuli": numbered("stimulus", STIMULI, (1, 1, 1)),
    "one participant": numbered("stimulus", UNSORTED, (1,)),
    "rows sorted by disparity": numbered("place").sort_values(["participant", "disparity_deg"]),
    "rows shuffled": numbered("place").sample(frac=1, random_state=0),
    "one list, rows shuffled": numbered("place", STIMULI, (1, 1, 1)).sample(frac=1, random_state=0),
    "one list, rows sorted by time": numbered("place", STIMULI, (1, 1, 1)).sort_values(
        ["participant", "rt_s"]
    ),
    "rows reversed": numbered("place")[::-1],
    "stated": numbered("stimulus").sort_values("trial").assign(order_shown=lambda t: t["place"]),
}


@pytest.mark.parametrize("name", KNOWN)
def test_the_order_comes_from_the_numbers_unless_they_are_of_stimuli(name):
    found = place_shown(contents_of(as_record(KNOWN[name])))
    assert found.tolist() == KNOWN[name]["place"].tolist()


@pytest.mark.parametrize("column", ["disparity_deg", "is_match"])
def test_a_sorted_list_has_no_order(column):
    listed = logged().sort_values(["participant", column])
    assert place_shown(contents_of(as_record(listed))).isna().all()
