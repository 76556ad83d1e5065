import itertools

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from scipy.spatial.transform import Rotation

import vrbehavior as vb
from vrbehavior import modeling
from vrbehavior.stimuli import shapes

ROTATIONS = Rotation.create_group("O").as_matrix().round()


def every_pose(shape):
    """The sets of cubes that a shape can be turned or mirrored into, by geometry alone."""
    poses = set()
    for rotation, mirror in itertools.product(ROTATIONS, (1, -1)):
        cubes = shapes.cube_centres(shape) * (mirror, 1, 1) @ rotation
        poses.add(frozenset(map(tuple, (cubes - cubes.min(axis=0)).round().astype(int).tolist())))
    return poses


def test_no_held_out_object_is_a_training_object_in_any_pose_or_mirrored():
    objects = {split: modeling.objects(split) for split in shapes.SPLITS}
    assert list(map(len, objects.values())) == [200, 30, 58]
    poses = [set().union(*map(every_pose, names)) for names in objects.values()]
    assert not any(first & second for first, second in itertools.combinations(poses, 2))
    assert len({frozenset(every_pose(name)) for name in modeling.objects()}) == 288 // 2


def test_the_test_objects_are_those_that_people_saw(real_study):
    seen = real_study.trials["shape"].unique()
    assert {shapes.object_name(s) for s in [*seen, *map(modeling.mirror, seen)]} == set(
        modeling.objects("test")
    )


def test_views_and_descriptions_equal_the_papers(data):
    views = pd.read_csv(data / "reference-views" / "views.csv")
    assert len(views) == 8
    for view in views.itertuples():
        theirs = np.asarray(Image.open(data / "reference-views" / view.file))
        ours = modeling.render(view.shape, view.azimuth_deg)
        assert np.corrcoef(ours.ravel(), theirs.ravel())[0, 1] >= 0.98
        assert modeling.describe(view.shape, view.azimuth_deg) == view.description


stances = st.sampled_from(shapes.all_stances("all"))


@given(stances, st.floats(-720, 720))
def test_a_description_drawn_from_its_quadrant_is_the_same_picture(shape, azimuth_deg):
    within_deg = azimuth_deg - 90 * np.ceil((azimuth_deg - 45) / 90)
    again = modeling.render(modeling.describe(shape, azimuth_deg), within_deg)
    assert np.abs(again.astype(int) - modeling.render(shape, azimuth_deg)).mean() < 0.3


@given(stances, st.floats(0, 360))
def test_a_mirror_trial_shows_the_mirror_shape_at_the_opposite_azimuth(shape, azimuth_deg):
    trial = {"shape": [shape], "target_deg": 0, "movable_deg": azimuth_deg, "is_match": False}
    (movable,) = modeling.render_pairs(pd.DataFrame(trial))[1]
    assert (
        np.abs(movable.astype(int) - modeling.render(modeling.mirror(shape), -azimuth_deg)).mean()
        < 0.3
    )


def test_a_quadrant_holds_its_upper_boundary():
    assert (
        modeling.describe("bbbdddrrb", 45) == "bbbdddrrb" != modeling.describe("bbbdddrrb", 45.01)
    )


@pytest.mark.parametrize(
    ("shape", "message"),
    [
        ("rrr", "nine steps"),
        ("rrrxuuubb", "nine steps"),
        ("rrrluuubb", "impossible"),
        ("rruldbbbb", "impossible"),
    ],
)
def test_an_impossible_shape_is_refused(shape, message):
    with pytest.raises(vb.InputError, match=message):
        modeling.render(shape, 0)


def test_the_papers_trials():
    trials = modeling.paper_trials()
    assert trials.groupby(["disparity_deg", "is_match"]).size().tolist() == [11136 // 8] * 8
    assert trials.equals(modeling.paper_trials())


def test_stimuli_are_balanced_and_show_what_their_table_says(cli, in_tmp):
    assert cli("stimuli", "-o", "set", "--pairs", 16).code == 0
    pairs = pd.read_csv("set/pairs.csv")
    assert pairs.groupby(["disparity_deg", "is_match"]).size().tolist() == [2] * 8
    for role, images in zip(("target", "movable"), modeling.render_pairs(pairs), strict=True):
        np.testing.assert_array_equal(
            [np.asarray(Image.open(f"set/{name}")) for name in pairs[role]], images
        )
    assert "not an empty folder" in cli("stimuli", "-o", "set").err
    assert "multiple of 8" in cli("stimuli", "-o", "other", "--pairs", 10).err
