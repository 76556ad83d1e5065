from tests.helpers import read_quietly, small_log


def test_the_quest_reader_swaps_front_and_back_on_mirror_trials():
    log = small_log(shape_description="cube 7")
    shapes = read_quietly(log).trials["movable_shape"]
    assert shapes.fillna("").tolist() == ["bbbdddrrb", "", "fffdddrrf"]


def test_a_log_that_names_the_movable_shape_keeps_it():
    log = small_log().assign(**{"Movable Shape": "bbbdddllb"})
    assert set(read_quietly(log).trials["movable_shape"]) == {"bbbdddllb"}
