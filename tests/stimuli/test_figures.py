from functools import cache

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageDraw, ImageOps
from scipy.spatial.transform import Rotation

from benchmarks import other_labs
from benchmarks.framed_figures import BLACK_EDGES, PAGES, Page, printed
from vrbehavior.stimuli import camera, pairs
from vrbehavior.stimuli.images import read_picture, through_jpeg
from vrbehavior.stimuli.ray_casting import Scene
from vrbehavior.stimuli.segmentation import NoFiguresError, find_figures
from vrbehavior.stimuli.styles import STYLES


def cut(style, azimuth_deg=30, side_px=256):
    scene = Scene("bbbdddrrb", camera.world_to_camera(azimuth_deg), pairs.CENTRE)
    whole = pairs.picture(scene, style, side_px)
    differs = (np.asarray(whole) != whole.getpixel((0, 0))).any(axis=-1)
    return whole.crop(Image.fromarray(differs).getbbox()), whole.getpixel((0, 0))


def page(style, places, size=(500, 300)):
    figure, ground = cut(style)
    picture = Image.new("RGB", size, ground)
    for place in places:
        picture.paste(figure, place)
    return picture


def assert_at(picture, places, within_px=4):
    found = [(figure.left, figure.top) for figure in find_figures(picture, len(places))]
    np.testing.assert_allclose(found, places, atol=within_px)


@cache
def views(style):
    poses, look = camera.world_to_camera([30, 140, 250]), BLACK_EDGES.get(style, style)
    return [pairs.picture(Scene("bbbdddrrb", pose, pairs.CENTRE), look, 320) for pose in poses]


def assert_boxes(picture, boxes, turned=False):
    found = find_figures(picture)
    np.testing.assert_allclose([x.picture.size for x in found], boxes[:, 2:] - boxes[:, :2], atol=9)
    np.testing.assert_allclose([(x.left, x.top) for x in found], boxes[:, :2], atol=6 + 8 * turned)


@settings(max_examples=20)
@given(st.sampled_from(list(STYLES)), st.integers(0, 100), st.integers(0, 150), st.integers(0, 150))
def test_figures_are_found_wherever_they_are_and_on_any_ground(style, left, top, other_top):
    places = [(left, top), (left + 220, other_top)]
    assert_at(page(style, places), places)


@pytest.mark.parametrize("style", ["lines", "shaded", "colour"])
def test_marks_frames_and_compression_are_not_figures(style):
    places = [(60, 80), (320, 90)]
    picture = page(style, places)
    pen = ImageDraw.Draw(picture)
    pen.text((20, 270), "Trial 12: same?", "red")
    pen.ellipse((236, 146, 242, 152), "red")
    assert_at(Image.fromarray(through_jpeg(np.asarray(picture), 75)), places, 8)
    pen.line((250, 20, 250, 250), "red", 2)
    assert_at(picture, places)
    assert_at(ImageOps.expand(picture, 3, "grey"), np.add(places, 3))


def test_figures_in_discs_are_found_on_the_discs_ground():
    picture, (figure, ground) = Image.new("RGB", (520, 260), "white"), cut("shaded")
    for left in (10, 270):
        ImageDraw.Draw(picture).ellipse((left, 10, left + 240, 250), ground)
        picture.paste(figure, (left + 75, 75))
    assert_at(picture, [(85, 75), (345, 75)])
    assert find_figures(picture, 2)[0].ground.tolist() == [0, 0, 0]


def test_one_above_the_other_and_small_in_a_screenshot():
    places = [(1510, 200), (1490, 900)]
    assert_at(page("grey", places, (2064, 2208)), places, 9)


@pytest.mark.parametrize(
    ("places", "message"),
    [([], "no figure"), ([(9, 9)], "one figure"), ([(9, 9), (170, 9), (330, 9)], "3 figures")],
)
def test_another_number_of_figures_is_named(places, message):
    with pytest.raises(NoFiguresError, match=f"holds {message}, and should hold two"):
        find_figures(page("grey", places), 2)


@pytest.mark.parametrize("style", ["lines", "shaded"])
@pytest.mark.parametrize("name", PAGES)
def test_figures_are_cut_out_of_their_frames(name, style):
    picture, boxes = printed(views(style)[:2], PAGES[name], np.random.default_rng(0))
    assert_boxes(picture, boxes, turned=PAGES[name].scanned)


@pytest.mark.parametrize("name", ["clean", "rings", "filled discs"])
def test_black_edges_on_black_leave_each_figure_whole(name):
    assert_boxes(
        *printed(views("thick black edges on black"), PAGES[name], np.random.default_rng(0))
    )


def test_a_lone_figure_stays_whole_where_its_edges_swallow_a_whole_face():
    scene = Scene("uurrrffuu", camera.world_to_camera(0), pairs.CENTRE)
    picture = pairs.picture(scene, BLACK_EDGES["thick black edges on black"], 400)
    (figure,) = find_figures(picture, 1)
    left, top, right, bottom = picture.getbbox()
    assert figure.picture.size == pytest.approx((right - left, bottom - top), abs=5)


def test_a_frame_at_the_very_edge_of_the_picture_is_no_ground():
    picture, boxes = printed(views("lines"), PAGES["a table's grid"], np.random.default_rng(0))
    assert_boxes(ImageOps.crop(picture, 70), boxes - 70)


@pytest.mark.parametrize("style", ["lines", "colour"])
def test_a_small_figure_with_no_margin_stays_whole(style):
    for azimuth_deg in range(5, 360, 15):
        figure, _ = cut(style, azimuth_deg, 150)
        np.testing.assert_allclose(find_figures(figure, 1)[0].picture.size, figure.size, atol=2)


def test_white_discs_on_a_black_panel_on_a_white_page():
    picture, (figure, _) = Image.new("RGB", (560, 320), "white"), cut("lines")
    ImageDraw.Draw(picture).rectangle((40, 40, 520, 280), "black")
    for left in (52, 292):
        ImageDraw.Draw(picture).ellipse((left, 52, left + 216, 268), "white")
        picture.paste(figure, (left + 55, 105))
    assert_at(picture, [(107, 105), (347, 105)])


def test_a_faint_scan_in_black_and_white_leaves_only_dots_of_the_rings():
    rng = np.random.default_rng(0)
    picture, boxes = printed(views("lines"), Page("ring", 1, 12, 0.9, labels=True), rng)
    levels = np.asarray(picture.convert("L").reduce(2))
    scan = Image.fromarray(levels + rng.normal(0, 15, levels.shape) > 170).convert("RGB")
    assert_boxes(scan, boxes / 2)


def test_a_screenshot_with_bars_and_buttons():
    places = [(60, 70), (320, 70)]
    picture = page("grey", places)
    pen = ImageDraw.Draw(picture)
    pen.rectangle((0, 0, 500, 30), "silver")
    pen.rectangle((0, 280, 500, 300), "navy")
    for left in (60, 320):
        pen.rounded_rectangle((left, 220, left + 110, 262), 5, "lavender", "black")
    assert_at(picture, places)


def test_a_large_word_is_no_figure():
    places = [(60, 80), (320, 90)]
    picture = page("lines", places)
    ImageDraw.Draw(picture).text((200, 230), "figure", "black", font_size=27)
    assert_at(picture, places)


def test_a_block_of_cubes_seen_face_on_is_no_panel():
    picture = Image.new("RGB", (256, 256), "lightblue")
    for left, top in [(80, 80), (110, 80), (80, 110), (110, 110), (140, 110)]:
        ImageDraw.Draw(picture).rectangle((left, top, left + 30, top + 30), "orange", "black")
    for angle_deg in range(0, 90, 10):
        turned = picture.rotate(angle_deg, Image.Resampling.BICUBIC, fillcolor="lightblue")
        assert max(find_figures(turned, 1)[0].picture.size) > 85


def test_two_faces_with_a_black_seam_between_them_are_no_panel():
    rng = np.random.default_rng(2)
    for _ in range(40):
        picture = other_labs.picture(other_labs.pair("four arms", True, rng)[0], "black seams", rng)
        (figure,) = find_figures(picture, 1)
        assert np.sum(figure.picture, dtype=int) > 0.97 * np.sum(picture, dtype=int)


def test_the_outline_of_a_compact_line_drawing_is_no_ring():
    pose = Rotation.from_rotvec([24.3, -39.2, -8.8], degrees=True).as_matrix()
    picture = other_labs.picture(Scene("fffluurr", pose, np.array([0, 0, -14])), "lines", None)
    (figure,) = find_figures(picture, 1)
    ink, kept = (np.sum(ImageOps.invert(x), dtype=int) for x in (picture, figure.picture))
    assert kept > 0.97 * ink


def test_dark_edges_on_two_sides_of_a_scan_are_left_out():
    picture, boxes = printed(views("lines"), PAGES["clean"], np.random.default_rng(0))
    assert_boxes(ImageOps.expand(picture, (9, 9, 0, 0), "black"), boxes + 9)


def test_figures_that_nearly_touch_stay_two():
    width = cut("grey")[0].width
    assert_at(page("grey", [(50, 50), (52 + width, 50)]), [(50, 50), (52 + width, 50)])


@pytest.mark.parametrize(
    "cells",
    [
        pytest.param([(0, 0), (1, 0), (2, 0)], id="evenly spaced"),
        pytest.param([(0, 0), (1.6, 0), (2.6, 0), (3.6, 0), (4.6, 0)], id="set apart"),
        pytest.param([(0, 0), (0, 1), (0, 2)], id="a column"),
        pytest.param([(0.5, 0), (0, 1), (1, 1)], id="above two"),
        pytest.param([(0.5, 1), (0, 0), (1, 0)], id="below two"),
        pytest.param([(0, 0), (0, 1), (1, 1), (2, 1)], id="above the first of three"),
        pytest.param([(0, 0.5), (1, 0), (2, 0), (1, 1), (2, 1)], id="beside a block"),
    ],
)
def test_the_target_comes_first_and_the_alternatives_as_one_reads(cells):
    figures = (views("lines") * 2)[: len(cells)]
    assert_boxes(*printed(figures, PAGES["rings"], np.random.default_rng(0), cells))


@pytest.mark.parametrize(
    "cells",
    [
        pytest.param([(0, 0), (1, 0), (0, 1), (1, 1)], id="a square"),
        pytest.param([(0, 0), (0, 1), (1, 1)], id="a corner"),
        pytest.param([(0, 0), (1, 0), (2.8, 0)], id="the last set apart"),
        pytest.param([(0, 0), (1, 0), (2.8, 0), (3.8, 0)], id="two pairs"),
    ],
)
def test_a_layout_that_shows_no_target_is_refused(cells):
    figures = (views("lines") * 2)[: len(cells)]
    picture, _ = printed(figures, PAGES["clean"], np.random.default_rng(0), cells)
    with pytest.raises(NoFiguresError, match="do not show which is the target"):
        find_figures(picture)


def test_noise_has_no_ground():
    noise = np.random.default_rng(0).integers(256, size=(99, 99, 3), dtype=np.uint8)
    with pytest.raises(NoFiguresError, match="no plain background"):
        find_figures(Image.fromarray(noise), 1)


@pytest.mark.parametrize("colour", ["white", "black"])
def test_lines_on_a_transparent_ground_stay_visible(colour, tmp_path):
    picture = Image.new("RGBA", (500, 300), colour)
    picture.putalpha(page("chalk", [(60, 80)]).convert("L"))
    picture.save(tmp_path / "lines.png")
    assert_at(read_picture(tmp_path / "lines.png"), [(60, 80)])


def test_every_picture_of_ganis_and_kievit_has_two_figures(data):
    paths = sorted((data / "ganis-kievit-images" / "choose").glob("*.jpg"))
    assert len(paths) == 64
    for path in paths:
        left, right = find_figures(read_picture(path), 2)
        assert left.left < 250 < right.left
