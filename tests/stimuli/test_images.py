import struct

import numpy as np
import pytest
from PIL import Image, ImageOps

import vrbehavior as vb
from vrbehavior import modeling
from vrbehavior.stimuli.images import read_line_drawing, read_picture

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


# Every level of grey, and no side like another.
GREY = (np.arange(64 * 96).reshape(64, 96) // 7 % 256).astype(np.uint8)


def tiff(levels, *, bits=None, white_is_zero=False, orientation=1):
    """An uncompressed TIFF by the specification, since Pillow cannot write most of these."""
    order, data = ">" if levels.dtype.byteorder == ">" else "<", levels.tobytes()
    if bits == 12:
        data = np.packbits(np.unpackbits(levels.astype(">u2").reshape(-1, 1).view("u1"), 1)[:, 4:])
    colours = 3 if levels.ndim == 3 else 1
    tags = {256: levels.shape[1], 257: len(levels), 258: bits or 8 * levels.itemsize, 259: 1}
    tags |= {262: 2 if colours == 3 else int(not white_is_zero), 273: 8, 274: orientation}
    tags |= {277: colours, 279: len(data), 339: " uif".index(levels.dtype.kind)}
    head = struct.pack(order + "2sHI", b"MM" if order == ">" else b"II", 42, 8 + len(data))
    entries = [struct.pack(order + "HHIHH", tag, 3, 1, value, 0) for tag, value in tags.items()]
    return b"".join([head, bytes(data), struct.pack(order + "H", len(tags)), *entries, bytes(4)])


def scaled(black, white, dtype):
    return (black + GREY / 255 * (white - black)).astype(dtype)


TIFFS = {
    "12 bits": tiff(scaled(0, 4095, "u2"), bits=12),
    "12 bits in 16": tiff(scaled(0, 4095, "u2")),
    "10 bits in 16, big-endian": tiff(scaled(0, 1023, ">u2")),
    "16 bits": tiff(scaled(0, 65535, "u2")),
    "16 bits, white is zero": tiff(scaled(65535, 0, "u2"), white_is_zero=True),
    "16 bits, signed": tiff(scaled(-32768, 32767, "i2")),
    "16 bits, colour": tiff(scaled(0, 65535, "u2")[..., None].repeat(3, 2)),
    "8 bits in 32": tiff(scaled(0, 255, "i4")),
    "31 bits": tiff(scaled(0, 2**31 - 1, "i4")),
    "32 bits": tiff(scaled(0, 2**32 - 1, "u4")),
    "floats to 1": tiff(scaled(0, 1, "f4")),
    "floats past 1": tiff(scaled(-0.02, 1.03, "f4")),
    "floats from -1": tiff(scaled(-1, 1, ">f4")),
    "floats to 255": tiff(scaled(0, 255, "f4")),
}


@pytest.mark.parametrize("name", TIFFS)
def test_a_deep_tiff_gives_the_same_greys(name, tmp_path):
    (tmp_path / "deep.tif").write_bytes(TIFFS[name])
    grey = np.asarray(read_picture(tmp_path / "deep.tif"), int)[..., 1]
    np.testing.assert_allclose(grey, GREY, atol=1)


def test_a_grey_ground_stays_grey_and_fills_what_is_no_number(tmp_path):
    levels = np.full((64, 64), 0.5, "f4")
    levels[0, :3] = 0, np.nan, np.inf
    (tmp_path / "grey.tif").write_bytes(tiff(levels))
    assert np.asarray(read_picture(tmp_path / "grey.tif"))[0, :4, 0].tolist() == [0, 128, 128, 128]


def test_a_transparent_level_of_sixteen_bits_becomes_the_ground(tmp_path):
    Image.fromarray(scaled(0, 65535, "u2")).save(tmp_path / "deep.png", transparency=0)
    grey = np.asarray(read_picture(tmp_path / "deep.png", on_white=True))[..., 0]
    np.testing.assert_allclose(grey, np.where(GREY == 0, 255, GREY), atol=1)


# How each EXIF orientation stores an upright picture.
STORED = [GREY, GREY[:, ::-1], GREY[::-1, ::-1], GREY[::-1]]
STORED += [picture.T for picture in STORED]


@pytest.mark.parametrize("form", ["grey.tif", "deep.tif", "packed.tif", "grey.png", "colour.webp"])
def test_every_exif_orientation_is_set_upright(form, tmp_path):
    for orientation, stored in enumerate(STORED, 1):
        exif = Image.Exif()
        exif[274] = orientation
        if form == "deep.tif":
            (tmp_path / form).write_bytes(tiff(stored * np.uint16(257), orientation=orientation))
        else:
            packing = "tiff_lzw" if form == "packed.tif" else None
            picture = Image.fromarray(stored)
            picture.save(tmp_path / form, exif=exif, lossless=True, compression=packing)
        np.testing.assert_array_equal(np.asarray(read_picture(tmp_path / form))[..., 0], GREY)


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
