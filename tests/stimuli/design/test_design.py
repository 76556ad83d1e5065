import itertools

import numpy as np
import pandas as pd
import pytest
import trimesh
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageDraw
from scipy.ndimage import binary_fill_holes
from scipy.spatial.transform import Rotation

import vrbehavior as vb
from vrbehavior.stimuli import chains, shapes
from vrbehavior.stimuli.design.balancing import object_of
from vrbehavior.stimuli.pairs import AXES
from vrbehavior.study_file import StudyFile


def assert_balanced(trials):
    for _, own in trials.groupby("participant"):
        assert own["trial"].tolist() == list(range(1, len(own) + 1))
        assert max(len(list(run)) for _, run in itertools.groupby(own["is_match"])) <= 4
        objects = [{object_of(s), object_of(chains.mirror(s))} for s in own["shape"]]
        assert all(one != other for one, other in itertools.pairwise(objects))
        own = own[~own["practice"]]
        assert np.ptp(own["shape"].value_counts()) <= 1
        assert np.abs(own.groupby("shape")["is_match"].agg(lambda m: (2 * m - 1).sum())).max() <= 2
        cells = own.groupby(["block", "axis", "disparity_deg", "is_match"])
        assert cells.size().nunique() == 1
        assert cells.ngroups == own[cells.keys].nunique().prod()
        assert (cells["direction"].sum() == 0).all()
        directed = own["disparity_deg"].between(0, 180, "neither") & (own["axis"] != "any")
        assert (own["direction"].notna() == directed).all()


def test_the_defaults_are_the_papers_in_two_blocks_of_48(cli, in_tmp):
    assert cli("design", "-o", "plan").code == 0
    trials = pd.read_csv("plan/trials.csv")
    assert_balanced(trials)
    assert trials.groupby(["participant", "block"]).size().tolist() == [48] * 48
    assert set(trials["disparity_deg"]) == {0, 60, 120, 180}
    assert set(trials["shape"]) == set(shapes.SEEN_BY_PEOPLE.split())
    assert trials.groupby("participant")["shape"].sum().is_unique
    assert ((trials["shape"] == trials["movable_shape"]) == trials["is_match"]).all()
    named = {*trials["target_mesh"], *trials["movable_mesh"]}
    assert named == {path.name for path in (in_tmp / "plan" / "meshes").iterdir()}
    assert set(trials["setup"]) == {"Action"}
    assert set(trials["target_deg"] % 90) == set(range(15, 76))
    assert trials.groupby("participant")["same_side"].first().tolist() == ["left", "right"] * 12


def test_groups_orders_and_sides_are_crossed_and_each_setup_is_balanced(tmp_path):
    setups = ["no action", "Action", "GRAB"]
    options = {"trials": 8, "practice": 2, "disparities": [60, 180], "shapes": 4}
    trials = vb.design(tmp_path, setups=setups, groups=["control", "training"], **options)
    people = trials.groupby("participant").agg(
        order=("setup", lambda own: " then ".join(name for name, _ in itertools.groupby(own))),
        **{name: (name, "first") for name in ("setup_order", "same_side", "group")},
    )
    assert (people["order"] == people["setup_order"]).all()
    assert people.value_counts().tolist() == [1] * (6 * 2 * 2)
    # A study that stops early: each group's first three are a Latin square.
    square = people[:6].query("group == 'control'")["order"].str.split(" then ", expand=True)
    assert square.nunique().tolist() == [3, 3, 3]
    assert people[:4].value_counts(["group", "same_side"]).tolist() == [1] * 4
    for _, own in trials.groupby("participant"):
        assert own["trial"].tolist() == list(range(1, 31))
        assert own["block"].tolist() == [n for block in (1, 2, 3) for n in [0, 0, *[block] * 8]]
    for _, one_setup in trials.groupby("setup"):
        assert_balanced(one_setup.assign(trial=one_setup.groupby("participant").cumcount() + 1))


@pytest.mark.parametrize(
    "options", ["--paper", "--setups No-Action,Action --order fixed --trials 50"]
)
def test_the_papers_two_lists_of_50(cli, in_tmp, options):
    assert cli("design", "-o", "plan", "--participants", 8, *options.split()).code == 0
    trials = pd.read_csv("plan/trials.csv")
    assert trials["setup"].tolist() == (["No-Action"] * 50 + ["Action"] * 50) * 8
    for _, own in trials.groupby(["participant", "setup"]):
        assert own["is_match"].sum() == 25
        assert sorted(own["disparity_deg"].value_counts()) == [12, 12, 12, 14]
    assert trials.value_counts(["same_side", "disparity_deg", "is_match"]).nunique() == 1


@pytest.mark.parametrize("setups", ["No-Action", "No-Action,Action", "No-Action,Action,Grab"])
def test_the_study_files_planned_tests_suit_the_setups_and_groups(tmp_path, setups):
    options = {"participants": 4, "blocks": 1, "trials": 8, "disparities": [60, 120], "shapes": 4}
    trials = vb.design(tmp_path, setups=setups.split(","), groups=["a", "b"], **options)
    rng, time_s = np.random.default_rng(0), np.arange(108) / 72
    trials = trials[["participant", "group", "setup", "trial", "disparity_deg", "is_match"]].assign(
        response_match=trials["is_match"],
        rt_s=rng.uniform(1.5, 1.55, len(trials)),
        second_deg=30 * rng.integers(2, size=len(trials)),
    )
    frames = trials.query("setup != 'No-Action'").merge(pd.Series(time_s, name="time_s"), "cross")
    first, second = (((frames["time_s"] - s) / 0.2).clip(0, 1) for s in (0.3, 0.9))
    frames["angle_deg"] = 40 * first + frames["second_deg"] * second
    trials.query("setup == 'No-Action'").to_csv(tmp_path / "logs" / "still.csv", index=False)
    if len(frames):
        frames.to_csv(tmp_path / "logs" / "moving.csv", index=False)
    study = StudyFile.beside(tmp_path / "study.toml")
    behavior = study.run()
    effects = [set(test.run(behavior)["effect"]) for test in study.tests]
    n_setups = trials["setup"].nunique()
    assert [("setup" in own) for own in effects] == [n > 1 for n in (n_setups, n_setups - 1) if n]
    assert all({"group", "disparity_deg"} <= own for own in effects)


def test_an_unfinished_round_of_counterbalancing_is_pointed_out(cli, in_tmp):
    options = ["--setups", "Action,Grab", "--trials", 16, "--participants"]
    assert "multiple of 4 participants" in cli("design", "-o", "six", *options, 6).err
    assert "multiple" not in cli("design", "-o", "four", *options, 4).err


@settings(max_examples=10)
@given(
    disparities=st.lists(st.sampled_from([0, 22.5, 90, 180]), min_size=1, unique=True),
    axes=st.lists(st.sampled_from(AXES), min_size=1, max_size=2, unique=True),
    n_shapes=st.sampled_from([2, 3, 5, 32]),
    blocks=st.integers(1, 3),
    practice=st.integers(0, 5),
    seed=st.integers(0, 99),
)
def test_any_design_is_balanced(tmp_path_factory, disparities, axes, n_shapes, **options):
    trials = vb.design(
        tmp_path_factory.mktemp("plan"),
        participants=2,
        trials=4 * len(disparities) * len(axes),
        disparities=disparities,
        axes=axes,
        shapes=n_shapes,
        **options,
    )
    assert_balanced(trials)
    assert trials["practice"].sum() == (trials["block"] == 0).sum() == 2 * options["practice"]
    turn = rotations(trials, "target") * rotations(trials, "movable").inv()
    np.testing.assert_allclose(np.degrees(turn.magnitude()), trials["disparity_deg"], atol=1e-5)


def test_the_seed_fixes_each_list_however_many_follow(tmp_path):
    one, two, other = (
        vb.design(tmp_path / f"{n}{seed}", participants=n, seed=seed, shapes=4)
        for n, seed in [(1, 3), (2, 3), (1, 4)]
    )
    pd.testing.assert_frame_equal(one, two[:96])
    assert not one["is_match"].equals(other["is_match"])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--trials 40", "balanced over 4 disparities x 2 answers x 2 directions.* 32 or 48"),
        ("--disparities 0,45,90,135,180", "cannot be balanced.*multiple of 20: 40 or 60"),
        ("--shapes bbbdddrrb", "cannot be balanced.*two trials in a row"),
        ("--shapes bbbdddrrb,bbbdddllb,ffuubllll", "cannot be balanced.*two trials in a row"),
        ("--shapes rruurruuu,bbbdddrrb", "its own mirror image"),
        ("--shapes teapot", "not a chain"),
        ("--shapes 33", "from 2 to 32"),
        ("--disparity 60 --disparity 60", "repeats a value"),
        ("--disparities 0,240", "from 0 to 180"),
        ("--disparities 0;60", "not a number"),
        ("--axes sideways", "no axis 'sideways'"),
        ("--trials 50", "cannot be balanced.* 48 or 64"),
        ("--setups Action,Flying", "no setup 'Flying'"),
        ("--setups action,Action", "repeats a value"),
        ("--order random", "no order 'random'"),
        ("--groups =a,b", "cannot be called '=a'"),
        ("--face-on-margin 50", "from 0 to 45"),
        ("--participants 0", "number of participants"),
        ("--participants 9999", "trials in all participants' lists"),
    ],
)
def test_a_design_that_cannot_be_made_is_refused(cli, in_tmp, options, message):
    result = cli("design", "-o", "plan", *options.split())
    assert result.code == 2
    assert pd.Series([result.err]).str.contains(message).all(), result.err
    assert not list(in_tmp.iterdir())


def rotations(trials, role):
    return Rotation.from_quat(trials[[f"{role}_q{part}" for part in "xyzw"]].to_numpy(float))


def seen_in_unity(path, rotation, elevation_deg):
    """The outline for a left-handed camera at the origin, which looks along +Z, with X right."""
    triangles = trimesh.load(path).triangles * (-1, 1, 1)  # as Unity imports it
    stage = Rotation.from_euler("xy", [elevation_deg, 180], degrees=True)  # Z points at the camera
    points = (stage * rotation).apply(triangles.reshape(-1, 3)) + np.array([0, 0, 25])
    pixels = (points[:, :2] / points[:, 2:] * (2, -2) + 1) * 64 * 4
    image = Image.new("L", (512, 512))
    for triangle in pixels.reshape(-1, 6):
        ImageDraw.Draw(image).polygon(triangle.tolist(), fill=255)
    return np.asarray(image.reduce(4)) > 127


def overlap(outline, drawn):
    one, other = binary_fill_holes(outline), binary_fill_holes(np.asarray(drawn) < 128)
    return (one & other).sum() / (one | other).sum()


def test_unity_shows_what_render_draws_and_direction_is_the_way_to_the_target(tmp_path):
    axes = ["vertical", "horizontal", "picture-plane"]
    trials = vb.design(tmp_path, participants=1, blocks=1, trials=24, disparities=[60], axes=axes)
    targets, movables = rotations(trials, "target"), rotations(trials, "movable")
    agreement, if_mirrored = [], []
    for row, trial in trials.iterrows():
        azimuth_deg = targets[row].as_euler("yxz", degrees=True)[0]
        turn_deg = trial["direction"] * 60
        drawn = vb.modeling.render(trial["movable_shape"], azimuth_deg, line_width_px=1)
        if trial["axis"] == "vertical":
            assert (trial["target_deg"] - azimuth_deg + 1e-6) % 360 < 1e-5
            assert (trial["target_deg"] - trial["movable_deg"] - turn_deg) % 360 == 0
            drawn = vb.modeling.render(trial["movable_shape"], trial["movable_deg"])
        elif trial["axis"] == "horizontal":  # a positive turn brings the top toward the viewer
            shape = trial["movable_shape"]
            drawn = vb.modeling.render(shape, azimuth_deg, elevation_deg=25 - turn_deg)
        else:  # a positive turn is clockwise, so the object starts anticlockwise of the target
            filled = np.uint8(255) * ~binary_fill_holes(drawn < 128)  # turning breaks thin lines
            drawn = Image.fromarray(filled).rotate(turn_deg, Image.BICUBIC, fillcolor=255)
        for role, pose, picture in [
            ("target", targets[row], vb.modeling.render(trial["shape"], azimuth_deg)),
            ("movable", movables[row], drawn),
        ]:
            mesh = tmp_path / "meshes" / trial[f"{role}_mesh"]
            outline = seen_in_unity(mesh, pose, trial["elevation_deg"])
            agreement.append(overlap(outline, picture))
            if_mirrored.append(overlap(outline[:, ::-1], picture))
    assert min(agreement) > 0.88
    assert np.median(if_mirrored) < 0.6
