"""The general agent with its shipped weights, as users meet it."""

import io

import numpy as np
import pandas as pd
import pytest
from PIL import Image, ImageOps
from scipy import ndimage
from scipy.spatial.transform import Rotation

import vrbehavior as vb
from benchmarks import other_things
from benchmarks.general_agent import is_familiar
from tests.helpers import ROOT, write
from vrbehavior.modeling.neural.general import evaluation
from vrbehavior.modeling.neural.general.agent import GeneralAgent
from vrbehavior.modeling.neural.general.judging import judge_pictures
from vrbehavior.stimuli import camera, chains, pairs
from vrbehavior.stimuli.ray_casting import Scene

SHAPE = "bbbdddrrb"


@pytest.fixture(scope="module")
def networks():
    return GeneralAgent().networks


def view(shape=SHAPE, azimuth_deg=30, style="colour"):
    return pairs.picture(Scene(shape, camera.world_to_camera(azimuth_deg), pairs.CENTRE), style)


def side_by_side(*views):
    return Image.fromarray(np.hstack(views))


@pytest.mark.parametrize(
    ("test", "least"), [*zip(evaluation.TESTS, (0.92, 0.85, 0.9), strict=True)]
)
def test_it_is_right_and_calibrated_on_a_sample_of_the_validation_objects(networks, test, least):
    done = evaluation.responses(networks, test, evaluation.trials_of(test, "validation", 80, 0), 0)
    assert done["correct"].mean() >= least
    assert evaluation.calibration_error(done) <= 0.1


def test_it_takes_the_test_of_ganis_and_kievit(data):
    done = vb.modeling.judge(data / "ganis-kievit-images" / "choose")
    assert len(done) == 64
    assert (done["response_match"] != done["image"].str.contains("_R")).sum() >= 0.9 * 64
    assert done["familiar"].all()
    assert GeneralAgent().weights_file.stat().st_size < 15e6


def test_calibration_error_by_hand():
    done = pd.DataFrame(
        {"p_match": [0.9, 0.9, 0.25, np.nan], "is_match": [True, False, False, True]}
    )
    assert evaluation.calibration_error(done) == pytest.approx((0.8 + 0.25 + 1) / 4)


def test_it_turns_by_the_true_rotation_and_gives_both_figures_as_they_stand(networks):
    pose, turn = camera.world_to_camera(30), Rotation.from_rotvec([40, -70, 90], degrees=True)
    scenes = [Scene(SHAPE, one, pairs.CENTRE) for one in (pose, turn.as_matrix() @ pose)]
    judgement = judge_pictures(networks, [pairs.picture(one, "grey") for one in scenes])
    assert judgement.p_match > 0.9
    assert np.degrees((Rotation.from_matrix(judgement.turn) * turn).magnitude()) < 8
    assert judgement.scenes[0].shape == judgement.scenes[1].shape
    for read, true in zip(judgement.scenes, scenes, strict=True):
        found, wanted = ((x.cells - x.cells.mean(axis=0)) @ x.pose.T for x in (read, true))
        assert min(np.abs(found - way).max() for way in (wanted, wanted[::-1])) < 0.3
        assert read.centre[2] == pytest.approx(true.centre[2], rel=0.2)


def test_other_things_are_unfamiliar(networks):
    rng = np.random.default_rng(5)
    found = [is_familiar(networks, make(rng)) for make in [*other_things.CHOICE_KINDS.values()] * 8]
    assert np.mean(found) <= 0.05


def test_a_picture_without_two_figures_gets_a_reason_and_the_others_are_judged(cli, in_tmp):
    star = other_things.star(np.random.default_rng(0))
    pictures = {
        "1.png": side_by_side(view(), view(azimuth_deg=150)),
        "2.JPG": ImageOps.expand(
            side_by_side(view(), view(chains.mirror(SHAPE), 150)),
            (0, 0, 300, 90),
            view().getpixel((0, 0)),
        ),
        "3.png": Image.new("RGB", (300, 200), "white"),
        "10.png": Image.fromarray(np.vstack([side_by_side(view(), view())] * 2)),
        "11.png": side_by_side(star, star),
    }
    for name, picture in pictures.items():
        picture.save(name)
    write("12.png", "not a picture")
    done = cli("model", "judge", ".", "-o", "out.csv", "--figures", "figures")
    table = pd.read_csv("out.csv")
    assert (done.code, table["image"].tolist()) == (0, [*pictures, "12.png"])
    assert table["response_match"][:2].tolist() == [True, False]
    assert table["familiar"].tolist() == [True] * 2 + [False] * 4
    assert table[["response_match", "p_match"]][2:].isna().all(axis=None)
    causes = ["no figure", "4 figures", "like a chain of cubes", "cannot be read"]
    assert all(cause in reason for cause, reason in zip(causes, table["reason"][2:], strict=True))
    assert "4 items got no answer" in done.err
    assert len(list((in_tmp / "figures").glob("*.png"))) == 6


def test_a_table_names_one_file_or_two_and_keeps_its_rows(cli, in_tmp):
    cli("stimuli", "-o", "set", "--pairs", 8, "--style", "shaded", "--split", "validation")
    two = pd.read_csv(io.StringIO(cli("model", "judge", "set", "--agent", "general").out))
    for row in two.itertuples():
        both = side_by_side(*(Image.open(f"set/{name}") for name in (row.target, row.movable)))
        both.save(f"set/{row.Index}.png")
    write("list.csv", pd.DataFrame({"Image": [f"{n % 8}.png" for n in range(16)], "code": "007"}))
    assert "--images" in cli("model", "judge", "list.csv").err
    one = vb.modeling.judge("list.csv", images="set")
    np.testing.assert_allclose(one["p_match"], np.tile(two["p_match"], 2), atol=0.02)
    assert set(one["code"]) == {"007"}
    assert "agent neural-general" in cli("model", "judge", "set/0.png", "--agent", "compact").err


def test_the_figure_draws_the_reading_over_the_lines_of_the_picture(tmp_path):
    both = side_by_side(view(style="lines"), view(azimuth_deg=210, style="lines"))
    both.save(tmp_path / "pair.png")
    picture, *looks = vb.plot.thinking(tmp_path / "pair.png").child_axes
    from_ink_px = ndimage.distance_transform_edt(np.asarray(both.convert("L")) > 160)
    for drawn, half in zip(picture.collections, (0, 1), strict=True):
        x, y = np.mean(drawn.get_segments(), axis=1).astype(int).T
        assert set(x // 256) == {half}
        assert np.quantile(from_ink_px[y, x], 0.95) < 2
    assert looks[-1].get_xlabel() == f"reads {SHAPE}\nanswers same"


def test_the_figure_says_why_a_reading_was_refused(tmp_path):
    side_by_side(view(), view("uuuuddrrrbb")).save(tmp_path / "pair.png")
    ax = vb.plot.thinking(tmp_path / "pair.png")
    (picture,) = ax.child_axes
    assert all(len(drawn.get_segments()) > 50 for drawn in picture.collections)
    assert "the movable figure could not be read" in ax.texts[0].get_text()


def test_a_weights_file_of_the_general_agent_still_opens():
    agent = GeneralAgent(ROOT / "tests" / "formats" / "general_1.safetensors")
    assert agent.networks.recipe.vision.layers == 1
