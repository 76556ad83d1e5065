"""Draw flat figures in several styles, for the benchmark and the tests of ``flat-aligner``."""

import io
from pathlib import Path

import matplotlib
import numpy as np
from PIL import Image, ImageChops, ImageDraw, ImageFont, ImageOps
from scipy import ndimage

FONTS = Path(matplotlib.get_data_path()) / "fonts" / "ttf"
SIDE_PX = 400  # of a figure's ink, which is an image in which 255 is the figure and 0 the ground


def letter(character, font="DejaVuSans"):
    ink = Image.new("L", (SIDE_PX, SIDE_PX))
    face = ImageFont.truetype(FONTS / f"{font}.ttf", 0.62 * SIDE_PX)
    ImageDraw.Draw(ink).text((SIDE_PX / 2, SIDE_PX / 2), character, 255, face, "mm")
    return ink


def polygon(vertices):
    ink = Image.new("L", (SIDE_PX, SIDE_PX))
    ImageDraw.Draw(ink).polygon((SIDE_PX * (0.5 + vertices * (0.45, -0.45))).ravel().tolist(), 255)
    return ink


def hand(rng, shaded=False):
    """A made-up hand with creases: a line drawing that is open at the wrist, or a shaded one."""
    ink, lines = Image.new("L", (SIDE_PX, SIDE_PX)), Image.new("L", (SIDE_PX, SIDE_PX))
    draw, crease = ImageDraw.Draw(ink), ImageDraw.Draw(lines)
    draw.rounded_rectangle((145, 170, 255, 300), 35, 255)
    draw.rectangle((165, 280, 235, 345), 255)
    digits = [(160, 255, -50, 85), (158, 190, -12, 100), (186, 185, -2, 115)]
    for x, y, lean_deg, length in [*digits, (214, 185, 7, 105), (242, 195, 20, 80)]:
        way = (
            length * rng.uniform(0.9, 1.1) * -1j * np.exp(1j * np.radians(rng.normal(lean_deg, 3)))
        )
        draw.line((x, y, x + way.real, y + way.imag), 255, 24)
        draw.circle((x + way.real, y + way.imag), 12, 255)
        joint = x + 1j * y + 0.6 * way + np.array([-8j, 8j]) * way / abs(way)
        crease.line([(z.real, z.imag) for z in joint], 255, 2)
    crease.arc((110, 215, 200, 310), -70, 40, 255, 2)
    crease.arc((160, 150, 290, 230), 60, 150, 255, 2)
    if not shaded:
        drawing = ImageChops.lighter(outlined(ink), lines)
        drawing.paste(0, (0, 338, SIDE_PX, SIDE_PX))
        return drawing
    inside = np.asarray(ink) / 255
    depth = np.tanh(ndimage.distance_transform_edt(inside) / 10)
    light = 0.75 - 0.25 * depth + 3 * np.gradient(depth, axis=1).clip(-0.08, 0.08)
    skin = ndimage.gaussian_filter(rng.normal(0, 0.3, inside.shape), 2) + np.asarray(lines) / 900
    return Image.fromarray((255 * inside * (light + skin).clip(0, 1)).astype(np.uint8))


def outlined(ink, line_px=4):
    return Image.fromarray(np.asarray(ink) - ndimage.minimum_filter(ink, 2 * line_px + 1))


def shown(
    ink,
    angle_deg=0,
    mirror=False,
    *,
    side_px=200,
    colours=("white", "black"),
    jpeg=None,
    smooth=True,
):
    """The figure, mirrored left to right if asked and then turned anticlockwise."""
    ink = (ImageOps.mirror(ink) if mirror else ink).rotate(angle_deg, Image.Resampling.BILINEAR)
    ink = ink.resize((side_px, side_px), Image.Resampling.LANCZOS)
    picture = ImageOps.colorize(ink if smooth else ink.point(lambda x: 255 * (x > 110)), *colours)
    if jpeg is None:
        return picture
    picture.save(buffer := io.BytesIO(), "JPEG", quality=jpeg)
    return Image.open(buffer).convert("RGB")


def in_a_row(*pictures):
    row = Image.new("RGB", (sum(x.width for x in pictures), pictures[0].height))
    for place, picture in enumerate(pictures):
        row.paste(picture, (place * picture.width, 0))
    return row
