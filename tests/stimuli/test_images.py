import numpy as np
import pytest
from PIL import Image, ImageOps

import vrbehavior as vb
from vrbehavior import modeling
from vrbehavior.stimuli.images import read_line_drawing

VIEW = Image.fromarray(modeling.render("bbbdddrrb", 30))
BLACK = Image.new("L", VIEW.size)
FORMS = {
    "larger.png": VIEW.resize((512, 512), Image.Resampling.LANCZOS),
    "wider.png": ImageOps.pad(VIEW, (200, 128), color=255),
    "colour.png": ImageOps.colorize(VIEW, "blue", "lightyellow"),
    "transparent.png": Image.merge("RGBA", [BLACK, BLACK, BLACK, ImageOps.invert(VIEW)]),
    "palette.gif": VIEW.convert("P"),
    "sixteen bits.png": Image.fromarray(np.asarray(VIEW).astype(np.uint16) * 257),
    "photo.jpg": VIEW.convert("RGB"),
}


@pytest.mark.parametrize("name", FORMS)
def test_other_forms_give_the_same_picture(name, tmp_path):
    FORMS[name].save(tmp_path / name)
    assert np.abs(read_line_drawing(tmp_path / name).astype(int) - np.asarray(VIEW)).mean() < 2


@pytest.mark.parametrize(
    ("image", "message"),
    [
        (Image.new("L", (128, 128), 255), "blank"),
        (Image.new("RGBA", (128, 128)), "blank"),
        (BLACK, "blank"),
        (ImageOps.invert(VIEW), "no dark lines on a light background"),
        (VIEW.resize((16, 16)), "16 x 16 pixels"),
        (Image.new("1", (6000, 6000)), "6000 x 6000 pixels"),
    ],
)
def test_what_shows_no_shape_is_refused(image, message, tmp_path):
    image.save(tmp_path / "image.png")
    with pytest.raises(vb.InputError, match=message):
        read_line_drawing(tmp_path / "image.png")


def test_a_broken_file_is_refused(tmp_path):
    VIEW.save(tmp_path / "image.png")
    (tmp_path / "image.png").write_bytes((tmp_path / "image.png").read_bytes()[:300])
    with pytest.raises(vb.InputError, match="cannot be read as an image"):
        read_line_drawing(tmp_path / "image.png")
