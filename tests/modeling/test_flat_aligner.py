from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from PIL import Image, ImageDraw, ImageOps
from scipy import ndimage

import vrbehavior as vb
from benchmarks.flat_aligner import STYLES, drawn_trials
from benchmarks.flat_pictures import hand, in_a_row, letter, outlined, polygon, shown
from vrbehavior.errors import DataWarning, InputError
from vrbehavior.modeling import FlatAlignerAgent, quadrature
from vrbehavior.modeling.agents import outlines

F, R = letter("F"), letter("R")


@pytest.fixture
def trials_of(tmp_path):
    def trials_of(target, *movables, **columns):
        first = len(list(tmp_path.iterdir()))
        files = [str(tmp_path / f"{first + n}.png") for n in range(1 + len(movables))]
        for file, picture in zip(files, (target, *movables), strict=True):
            picture.save(file)
        return pd.DataFrame({"target": files[0], "movable": files[1:], **columns})

    return trials_of


def seem_same(trials, **settings):
    p_match = FlatAlignerAgent(**settings).expected(trials)["p_match"]
    assert ((p_match - 0.5).abs() > 0.4).all()
    return (p_match > 0.5).tolist()


@pytest.mark.parametrize("style", STYLES)
def test_it_tells_turned_figures_from_mirror_images(style, tmp_path):
    rng = np.random.default_rng(0)
    kinds = {
        "letters": [letter("G", "cmr10"), letter("j"), letter("B", "DejaVuSerif")],
        "polygons": [polygon(quadrature.polygons(1, seed=5)[0])],
        "hands": [hand(rng), hand(rng, shaded=True)],
    }
    trials = drawn_trials(tmp_path, kinds, [style], rng)
    assert seem_same(trials.drop(columns="is_match")) == trials["is_match"].tolist()


def test_the_least_misfit_is_at_the_turn_back_and_anticlockwise_is_positive(trials_of):
    trials = trials_of(shown(R), shown(R, 41), shown(R, -121), shown(R, 74, mirror=True))
    percepts = FlatAlignerAgent().perceive(trials)
    assert percepts.turns_deg[percepts.misfit.argmin(axis=1)].tolist() == [-40, 120, -75]


def test_a_symmetric_figure_is_the_same_as_its_mirror_image(trials_of):
    jagged = {"smooth": False, "side_px": 130}
    target = shown(letter("A"), 20, **jagged)
    flipped = target.transpose(Image.Transpose.FLIP_LEFT_RIGHT)
    assert seem_same(trials_of(target, shown(letter("A"), 77, True), flipped)) == [True, True]


def test_lines_inside_a_symmetric_figure_count(trials_of):
    triangle = np.asarray(polygon(np.array([[-1, -0.5], [1, -0.5], [0, 0.9]])))
    marked = Image.fromarray(
        triangle
        - np.asarray(outlined(F.resize((200, 200)).crop((-100, -110, 300, 290)))).clip(max=triangle)
    )
    trials = trials_of(shown(marked), shown(marked, 100), shown(marked, 100, True))
    assert seem_same(trials) == [True, False]


@pytest.mark.parametrize("character", "BRe")
def test_a_hollow_letter_is_not_taken_for_a_frame(trials_of, character):
    ink = outlined(letter(character), 3)
    assert seem_same(trials_of(shown(ink), shown(ink, 102), shown(ink, 40, True))) == [True, False]


def framed(picture, frame):
    pen = ImageDraw.Draw(picture)
    if frame == "touched ring":
        y, x = np.nonzero(np.asarray(picture.convert("L")) < 128)
        pen.circle((100, 100), np.hypot(x - 100, y - 100).max() + 1, outline="black", width=2)
    elif frame == "cut ring":
        pen.circle((100, 100), 106, outline="black", width=2)
    else:
        pen.rectangle((8, 8, 191, 191), outline="black", width=2)
        pen.line((0, 60, 14, 60), "white", 14)
        pen.line((120, 186, 120, 200), "white", 14)
    return picture


@pytest.mark.parametrize("frame", ["touched ring", "cut ring", "broken box"])
def test_a_damaged_frame_is_left_out(trials_of, frame):
    movables = (framed(shown(R, 50, mirror), frame) for mirror in (False, True))
    assert seem_same(trials_of(shown(R), *movables)) == [True, False]


@pytest.mark.parametrize("expand", [False, True])
@pytest.mark.parametrize("fill", ["black", "grey"])
def test_the_corners_that_turning_a_picture_leaves_are_left_out(trials_of, fill, expand):
    movables = (
        shown(F, mirror=mirror).rotate(angle_deg, Image.Resampling.BICUBIC, expand, fillcolor=fill)
        for angle_deg, mirror in [(45, False), (92, False), (200, False), (120, True)]
    )
    assert seem_same(trials_of(shown(F), *movables)) == [True, True, True, False]


@pytest.mark.parametrize("character", "FGR")
def test_a_bold_letter_needs_no_margin(trials_of, character):
    ink = letter(character, "DejaVuSans-Bold")
    tight = ImageOps.invert(ink.crop(ink.getbbox()))
    assert seem_same(trials_of(tight, shown(ink, 70), shown(ink, 70, True))) == [True, False]


def test_an_outlined_o_keeps_both_its_lines(trials_of):
    rings = Image.new("L", (400, 400))
    ImageDraw.Draw(rings).circle((200, 200), 140, outline=255, width=6)
    inner = Image.new("L", (400, 400))
    for ink in (rings, inner):
        ImageDraw.Draw(ink).ellipse((120, 90, 280, 310), outline=255, width=6)
    assert seem_same(trials_of(shown(rings), shown(rings, 60), shown(inner))) == [True, False]


def test_a_hand_is_the_same_when_another_side_is_in_the_shade(trials_of):
    ink = hand(np.random.default_rng(0))

    def lit(*pose):
        solid = ndimage.binary_fill_holes(np.asarray(shown(ink, *pose).convert("L")) < 200)
        slope = ndimage.gaussian_filter(1.0 * solid, 3, (0, 1))
        return Image.fromarray((solid * (150 + 900 * slope).clip(70, 255)).astype(np.uint8))

    assert seem_same(trials_of(lit(), lit(170), lit(170, True))) == [True, False]


def test_a_pattern_of_dots_is_one_figure(trials_of):
    dots = Image.new("L", (400, 400))
    for centre in [(110, 120), (290, 150), (200, 210), (130, 300), (170, 110)]:
        ImageDraw.Draw(dots).circle(centre, 14, 255)
    trials = trials_of(shown(dots), shown(dots, 102), shown(dots, 40, True))
    assert seem_same(trials) == [True, False]


def test_another_shape_is_different_and_a_hollow_copy_is_not(trials_of):
    others = [shown(letter(character), 50) for character in "EPT"]
    trials = trials_of(shown(F), *others, shown(outlined(F, 2), 50))
    assert seem_same(trials) == [False, False, False, True]


def test_the_shape_tolerance_admits_another_font_or_rejects_a_slight_change(trials_of):
    bold = letter("R", "DejaVuSerif-Bold")
    fonts = trials_of(shown(R), shown(bold, 60), shown(bold, 60, True))
    assert seem_same(fonts) == [False, False]
    assert seem_same(fonts, shape_tolerance=1) == [True, False]
    vertices = quadrature.polygons(1)[0]
    moved = vertices + np.outer(np.arange(6) == 0, [0.12, 0])
    slight = trials_of(shown(polygon(vertices)), shown(polygon(moved), 60))
    agent = FlatAlignerAgent()
    assert agent.expected(slight)["p_match"].item() > 0.9
    assert replace(agent, shape_tolerance=0.005).expected(slight)["p_match"].item() < 0.1


@pytest.mark.parametrize("is_match", [True, False])
def test_times_rise_with_the_angle_in_the_formula_and_in_runs(trials_of, is_match):
    pictures = [shown(F, angle_deg, not is_match) for angle_deg in range(0, 181, 45)]
    trials, agent = trials_of(shown(F), *pictures, is_match=is_match), FlatAlignerAgent()
    expected = agent.expected(trials)
    runs = vb.modeling.simulate(agent, trials.assign(has_trace=False), 2000).trials
    means = runs.groupby("trial")[["rt_s", "correct"]].mean().astype(float)
    assert (np.diff(expected["rt_s"]) > 0.1).all()
    assert means["rt_s"].tolist() == pytest.approx(expected["rt_s"].tolist(), rel=0.05)
    assert means["correct"].min() > 0.9


@pytest.mark.parametrize("sense", [1, -1], ids=["anticlockwise", "clockwise"])
def test_actions_turn_the_way_that_the_trials_angles_run(trials_of, sense):
    movable_deg = np.array([70, -100])
    pictures = [shown(F, sense * angle_deg) for angle_deg in movable_deg]
    trials = trials_of(shown(F), *pictures, is_match=True, target_deg=0, movable_deg=movable_deg)
    agent = FlatAlignerAgent(tolerance_deg=10, tolerance_spread=0, readiness_spread=0)
    runs = vb.modeling.simulate(agent, trials, 50).trials
    assert runs["residual_deg"].abs().median() < 12


def test_each_picture_is_perceived_once(trials_of, monkeypatch):
    seen, outline_of = [], outlines.outline_of
    monkeypatch.setattr(outlines, "outline_of", lambda x: seen.append(x) or outline_of(x))
    trials = trials_of(shown(F), shown(F, 30), shown(F, 60), is_match=True)
    vb.modeling.simulate("flat-aligner", pd.concat([trials, trials.assign(disparity_deg=5)]), 3)
    assert len(seen) == 3


def test_it_chooses_among_alternatives_in_one_picture(tmp_path):
    j = letter("j", "cmr10")  # by the rule for cubes, its dot would be lost or counted
    row = [shown(j), shown(j, 40, True), shown(j, 130), shown(j, -90, True), shown(j, -60)]
    in_a_row(*row).save(tmp_path / "item.png")
    item = pd.DataFrame({"image": [str(tmp_path / "item.png")], "correct_choice": "2 4"})
    assert FlatAlignerAgent().expected(item)["choice"].item() == "2 4"


def test_a_blank_picture_gets_a_reason_and_no_answer(trials_of):
    trials = trials_of(shown(F), Image.new("RGB", (99, 99), "white"), shown(F, 30), is_match=True)
    with pytest.warns(DataWarning, match="holds no figure"):
        runs = vb.modeling.simulate("flat-aligner", trials).trials
    assert runs["response_match"].isna().tolist() == runs["rt_s"].isna().tolist() == [True, False]


def test_a_task_with_one_figure_is_told_to_add_a_target(trials_of):
    trials = trials_of(shown(F), shown(F, 30))[["movable"]]
    (reason,) = FlatAlignerAgent().expected(trials.rename(columns={"movable": "image"}))["reason"]
    assert "upright figure in a column target" in reason
    with pytest.raises(InputError, match="upright figure in a column target"):
        FlatAlignerAgent().expected(trials)


def test_trials_of_cubes_are_refused():
    with pytest.raises(InputError, match="needs pictures of flat figures"):
        vb.modeling.simulate("flat-aligner", vb.modeling.balanced_trials(8))
