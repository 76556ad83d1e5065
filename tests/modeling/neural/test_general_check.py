"""The general agent checks its reading against the picture, and keeps to a test's axis."""

import pickle
from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from benchmarks import jost_jansen, other_labs
from benchmarks.framed_figures import BLACK_EDGES
from vrbehavior.modeling.neural.general.agent import GeneralAgent
from vrbehavior.modeling.neural.general.judging import judge_pictures, judge_sightings, sightings_in
from vrbehavior.modeling.neural.general.outlining import outlined
from vrbehavior.stimuli import camera, chains, pairs
from vrbehavior.stimuli.ray_casting import Scene
from vrbehavior.stimuli.segmentation import find_figures

SHAPE = "bbbdddrrb"


@pytest.fixture(scope="module")
def networks():
    return GeneralAgent().networks


def seen(networks, shape, pose, look="grey"):
    drawn = other_labs.picture(Scene(shape, pose, pairs.CENTRE), look, np.random.default_rng(0))
    return sightings_in(networks, drawn, 1)[0]


def turned(axis, angle_deg):
    return Rotation.from_euler(axis, angle_deg, degrees=True).as_matrix()


@pytest.mark.parametrize("look", other_labs.LOOKS)
def test_a_chain_passes_in_any_style_but_not_with_a_cube_on_its_side(networks, look):
    pose = camera.world_to_camera(120)
    chain = seen(networks, SHAPE, pose, look)
    assert chain.reason is None
    assert other_labs.forms(chain.best_shape) == other_labs.forms(SHAPE)
    assert seen(networks, "bbudbdddrrb", pose, look).reason is not None


@pytest.mark.parametrize(
    ("shape", "why"),
    [("uuurrrff", "one cube fewer"), ("rrruuurrffuu", "leaves out a part")],
    ids=["three arms", "five arms"],
)
def test_the_reason_says_how_the_drawing_fails(networks, shape, why):
    assert why in seen(networks, shape, camera.world_to_camera(30)).reason


def test_it_is_not_sure_and_wrong_about_other_solids(networks):
    rng, errors = np.random.default_rng(7), []
    for kind in ("branched", "three arms", "five arms", "with a spur"):
        for look in ("lines", "shaded", "chequered", "black seams", "no seams"):
            pictures = [other_labs.picture(x, look, rng) for x in other_labs.pair(kind, True, rng)]
            errors.append(judge_pictures(networks, pictures).p_match)
    answered = [p_match for p_match in errors if p_match is not None]
    assert len(answered) <= 7
    assert min(answered, default=1) > 0.1


def test_an_answer_that_rests_on_arms_that_cannot_be_seen_is_not_sure(networks):
    """Each view of this chain of three arms passes for four, and the two for mirror images."""
    views = [seen(networks, "uuuubbbdd", camera.world_to_camera(deg)) for deg in (-25, 25)]
    assert [one.reason for one in views] == [None, None]
    assert judge_sightings(networks, *views).p_match > 0.1


def test_it_reads_orthographic_figures_with_hidden_cubes_and_short_arms(networks):
    exact = []
    for number, model in enumerate(jost_jansen.SHAPES):
        scene = jost_jansen.scene(model, "a", "Z", 45 * number)
        (sighting,) = sightings_in(networks, jost_jansen.picture(scene), 1)
        assert sighting.reason is None
        read = sighting.best_shape
        exact.append(other_labs.forms(read) == other_labs.forms(scene.shape))
    assert sum(exact) >= 15


@pytest.mark.parametrize("style", ["lines", "chalk"])
def test_thin_lines_are_not_taken_for_faces(style):
    for pose in Rotation.random(30, np.random.default_rng(0)).as_matrix():
        (figure,) = find_figures(pairs.picture(Scene(SHAPE, pose, pairs.CENTRE), style, 160), 1)
        assert outlined(figure) is figure


@pytest.mark.parametrize("azimuth_deg", [30, 120, 200])
def test_thick_black_edges_on_black_get_their_outline_back(networks, azimuth_deg):
    scene = Scene(SHAPE, camera.world_to_camera(azimuth_deg), pairs.CENTRE)
    style = BLACK_EDGES["thick black edges on black"]
    on_black, on_grey = (
        pairs.picture(scene, replace(style, ground=(level,) * 3), 400) for level in (0, 0.5)
    )
    (lost,), (whole,) = find_figures(on_black, 1), find_figures(on_grey, 1)
    assert outlined(whole) is whole
    found = outlined(lost)
    assert found.ground.tolist() == [128] * 3
    assert whole.left <= found.left < lost.left
    assert whole.top <= found.top < lost.top
    (sighting,) = sightings_in(networks, on_black, 1)
    assert sighting.reason is None
    assert other_labs.forms(sighting.best_shape) == other_labs.forms(SHAPE)


def test_only_a_turn_about_the_tests_axis_makes_figures_the_same(networks):
    pose = camera.world_to_camera(40, 33)
    poses = {
        "vertical": camera.world_to_camera(210, 33),
        "horizontal": turned("x", 120) @ pose,
        "picture-plane": turned("z", 120) @ pose,
    }
    target = seen(networks, SHAPE, pose)
    for true_axis, other_pose in poses.items():
        movable = seen(networks, SHAPE, other_pose)
        for axis in pairs.AXES:
            p_match = judge_sightings(networks, target, movable, axis).p_match
            assert p_match == pytest.approx(int(axis in (true_axis, "any")), abs=0.1), (
                true_axis,
                axis,
            )


def test_the_axis_tells_a_figure_from_its_own_mirror_image(networks):
    shape = "ffrruubb"  # a mirror in a diagonal plane leaves it as it is
    assert other_labs.forms(shape) == other_labs.forms(chains.mirror(shape))
    target = seen(networks, shape, camera.world_to_camera(30))
    same, mirrored = (
        seen(networks, own, camera.world_to_camera(130)) for own in (shape, chains.mirror(shape))
    )
    assert judge_sightings(networks, target, mirrored).p_match > 0.5
    assert judge_sightings(networks, target, mirrored, "vertical").p_match < 0.5
    assert judge_sightings(networks, target, same, "vertical").p_match > 0.5


def test_a_sighting_is_small_enough_to_keep_thousands(networks):
    assert len(pickle.dumps(seen(networks, SHAPE, camera.world_to_camera(30)))) < 10_000
