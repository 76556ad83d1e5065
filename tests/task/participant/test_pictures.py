"""What is drawn. benchmarks/task_pictures.py has the general agent judge 64 trials."""

import json

import numpy as np
import pytest
from scipy import ndimage

from tests.helpers import HOSTILE
from tests.task.participant import pictures
from tests.task.participant.driving import DRAWS, AtAScreen, InAHeadset

# With the camera as near as our renderer's, in cube edges, the perspective is the same.
AS_OUR_RENDERER = "[scene]\ncube_m = 0.12\nseparation_m = 1.0\n"
HEBREW = "לחצו על {same} אם הצורות זהות."
SPY = """window.painted = [];
const fillText = CanvasRenderingContext2D.prototype.fillText;
CanvasRenderingContext2D.prototype.fillText = function (text, x, y) {
  const half = this.measureText(text).width / 2, { width, height } = this.canvas;
  const fits = x - half > 0 && x + half < width && y > 20 && y < height - 20;
  painted.push({ text, direction: this.direction, fits });
  fillText.call(this, text, x, y);
};"""


@pytest.mark.parametrize(("kind", "size"), [(AtAScreen, (480, 240)), (InAHeadset, (480, 400))])
def test_a_trial_shows_the_planned_shapes_and_nothing_else(lab, kind, size):
    study = lab(AS_OUR_RENDERER, disparities=[120], trials=4)
    person = pictures.seated(study, kind, size)
    while (row := person.next_trial()) is not None:
        picture = person.picture()
        assert ndimage.label(ndimage.binary_dilation(pictures.figure(picture)))[1] == 2
        for planned, mirrored in pictures.likeness_to_ours(picture, row):
            assert planned > max(0.8, mirrored + 0.1)
        person.answer_rightly(after_frames=1)


def test_equal_shapes_look_alike_from_wherever_the_eyes_are_at_onset(lab):
    study = lab(disparities=[0], trials=2)
    person = pictures.seated(study, InAHeadset, (480, 400))
    person.do("quest.fovy = 1")
    for _ in range(2):
        while person.phase != "ready":
            person.go_on()
        person.tick()
        person.do("quest.position.y += 0.2; quest.position.z += 0.2")
        row = person.next_trial()
        alike = pictures.likeness(*pictures.halves(person.picture()))
        assert alike > 0.93 if row["is_match"] else alike < 0.8
        person.answer_rightly(after_frames=1)


@pytest.mark.parametrize("hides", [True, False])
def test_the_ring_takes_the_place_of_the_right_shape_only_while_it_turns(lab, hides):
    study = lab(f"[action]\nhide_while_turning = {str(hides).lower()}", disparities=[0], trials=2)
    person = study.seat(AtAScreen, scripts=[DRAWS])
    while not person.next_trial()["is_match"]:
        person.answer_rightly()
    left, right = pictures.halves(person.picture())
    assert pictures.likeness(left, right) > 0.999
    person.page.keyboard.down("ArrowRight")
    person.tick(18)
    still, turning = pictures.halves(person.picture())
    is_green = turning[..., 1].astype(int) - turning[..., 0] > 60
    assert np.array_equal(still, left)
    assert (is_green.any(), (turning.min(axis=2) > 200).any()) == (hides, not hides)
    if hides:  # after a quarter turn, the ball is at the ring's right end
        ball = np.nonzero(ndimage.binary_erosion(is_green, iterations=2))[1]
        assert ball.mean() == pytest.approx(np.nonzero(is_green)[1].max(), abs=8)
    person.tick(53)
    person.page.keyboard.up("ArrowRight")
    assert pictures.likeness(pictures.halves(person.picture())[1], right) > 0.999


def test_long_texts_in_any_script_are_shown_whole_and_as_text(lab):
    paragraphs = [
        f"{HOSTILE} <b>&amp;</b> $& {{same}}",
        HEBREW,
        "これらの図形は同じですか、それとも鏡像ですか。" * 12,
        "Donaudampfschifffahrt" * 8,
        " ".join(f"word{number}" for number in range(130)),
    ]
    welcome = json.dumps("\n".join(paragraphs), ensure_ascii=False)
    study = lab(f"[text]\nwelcome = {welcome}\ngo_on = '>'\ntitle = '<i>x</i>'")
    person = study.seat(InAHeadset, scripts=[SPY])
    assert person.text.startswith("<i>x</i>")
    person.enter()
    n_pages = 0
    while "In this part" not in person.text:
        assert person.page.locator("#message :not(p)").count() == 0
        painted, n_pages = person.do("return painted"), n_pages + 1
        person.go_on()
    assert n_pages > 2
    assert all(line["fits"] for line in painted)
    shown = "".join(line["text"] for line in painted if line["text"] != ">")
    expected = "".join(paragraphs).replace("{same}", "the left trigger")
    assert "".join(shown.split()) == "".join(expected.split())
    right_to_left = [line["text"] for line in painted if line["direction"] == "rtl"]
    assert right_to_left == [HEBREW.format(same="the left trigger")]
    assert not any(line["text"].startswith(("、", "。")) for line in painted)
