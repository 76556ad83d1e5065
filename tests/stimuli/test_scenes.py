import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from scipy import ndimage
from scipy.spatial.transform import Rotation

from vrbehavior import modeling
from vrbehavior.stimuli import camera, chains, pairs, shapes
from vrbehavior.stimuli.ray_casting import Scene, cast, in_shadow
from vrbehavior.stimuli.styles import STYLES

KNOWN = chains.catalogue()
any_chain = st.integers(0, len(KNOWN.spellings) - 1)


def poses(shape):
    """Every set of places that the cubes can be turned to."""
    turned = shapes.cells(shape) @ chains.STANCES.swapaxes(1, 2)
    return {frozenset(map(tuple, places - places.min(axis=0))) for places in turned}


@given(any_chain)
def test_backwards_is_the_same_object_and_mirrored_its_mirror_image(chain):
    shape = KNOWN.spellings[chain]
    assert poses(KNOWN.spellings[KNOWN.backwards[chain]]) == poses(shape)
    flipped = shapes.cells(shape) * (1, -1, 1)
    mirror_image = frozenset(map(tuple, flipped - flipped.min(axis=0)))
    assert mirror_image in poses(KNOWN.spellings[KNOWN.mirrored[chain]])


def test_training_holds_no_held_out_object_in_any_pose_or_mirrored():
    trained = [KNOWN.spellings[chain] for chain in np.flatnonzero(chains.shares("train"))]
    names = {shapes.mirror_pair(shape) for shape in trained if len(shape) == 9}
    assert names >= set(map(shapes.mirror_pair, modeling.objects("train")))
    held_out = modeling.objects("validation") + modeling.objects("test")
    assert not names & set(map(shapes.mirror_pair, held_out))
    assert {len(shape) + 1 for shape in trained} == {7, 8, 9, 10, 11}


@pytest.mark.parametrize("azimuth_deg", [10, 125, 290])
def test_rays_give_the_outline_and_lines_of_the_papers_renderer(azimuth_deg):
    scene = Scene("bbbdddrrb", camera.world_to_camera(azimuth_deg), pairs.CENTRE)
    ours = 255 - np.asarray(pairs.picture(scene, "lines").convert("L").reduce(2), float)
    papers = 255.0 - modeling.render("bbbdddrrb", azimuth_deg)
    blurred = (ndimage.gaussian_filter(ink, 0.7).ravel() for ink in (ours, papers))
    assert np.corrcoef(*blurred)[0, 1] > 0.93


def test_a_face_seen_head_on_has_its_true_depth_and_normal():
    scene = Scene("fffruur", np.eye(3), np.array([0, 0, -20.0]))
    surface = cast(scene, scene.project(scene.cells[3] + (0, 0, 0.5)) - 1e-3, np.full(2, 2e-3), 2)
    assert surface.cube.tolist() == [3] * 4
    np.testing.assert_allclose(surface.depth, 20 - (3.5 - scene.cells[:, 2].mean()), rtol=1e-5)
    np.testing.assert_array_equal(surface.normals.T, [[0, 0, 1]] * 4)


def test_an_arm_shades_only_what_is_under_it():
    scene = Scene("rrruulb", np.eye(3), pairs.CENTRE)
    tops = np.array([[x, 0.5, 0] for x in (0, 1, 2)], np.float32).T
    assert in_shadow(scene, tops, np.array([0, 1.0, 0])).tolist() == [False, False, True]


def test_a_cube_behind_another_does_not_show():
    head_on = Scene("fffruur", np.eye(3), np.array([0, 0, -50.0]))
    aslant = Scene("fffruur", camera.world_to_camera(-40), head_on.centre)
    assert (pairs.every_cube_shows(head_on), pairs.every_cube_shows(aslant)) == (False, True)


@pytest.mark.parametrize(
    ("axis", "expected"), [("picture-plane", (0, 0, 1)), ("horizontal", (1, 0, 0)), ("any", None)]
)
def test_pairs_csv_states_what_was_drawn(cli, in_tmp, axis, expected):
    options = ["--pairs", 8, "--axis", axis, "--style", "grey", "--cubes", 8]
    assert cli("stimuli", "-o", "set", *options).code == 0
    table = pd.read_csv("set/pairs.csv")
    target, movable = (Rotation.from_quat(table.filter(like=f"{role}_q")) for role in pairs.ROLES)
    turns_deg = (movable * target.inv()).as_rotvec(degrees=True)
    np.testing.assert_allclose(np.linalg.norm(turns_deg, axis=1), table["disparity_deg"], atol=0.01)
    if expected:
        np.testing.assert_allclose(np.cross(turns_deg, expected), 0, atol=0.01)
    for row, pose in zip(table.itertuples(), movable.as_matrix(), strict=True):
        assert len(row.shape) == 7
        assert (poses(row.shape) == poses(row.movable_shape)) == row.is_match
        again = pairs.picture(Scene(row.movable_shape, pose, pairs.CENTRE), "grey")
        assert np.abs(np.asarray(again, float) - Image.open(f"set/{row.movable}")).mean() < 0.1


@pytest.mark.parametrize(
    ("option", "message"),
    [("--style", ", ".join(STYLES)), ("--axis", "picture-plane"), ("--cubes", "from 7 to 11")],
)
def test_a_bad_option_lists_the_good_ones(cli, in_tmp, option, message):
    done = cli("stimuli", "-o", "set", option, "12")
    assert (done.code, list(in_tmp.iterdir())) == (2, [])
    assert message in done.err


def test_a_walk_that_goes_back_on_itself_is_a_branched_solid():
    tee = Scene("rrlu", np.eye(3), np.array([0, 0, -400.0]))
    assert tee.cells.tolist() == [[0, 0, 0], [1, 0, 0], [2, 0, 0], [1, 1, 0]]
    low, high = tee.bounds()
    shares = np.bincount(cast(tee, low, high - low, 60).cube) / 60**2
    np.testing.assert_allclose(shares, 1 / 6, atol=0.01)
