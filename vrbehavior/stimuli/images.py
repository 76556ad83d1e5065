"""Read image files."""

import io
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps, UnidentifiedImageError
from PIL.TiffImagePlugin import BITSPERSAMPLE, PHOTOMETRIC_INTERPRETATION, SAMPLEFORMAT

from vrbehavior._utils.arrays import Floats
from vrbehavior.errors import InputError, refuse
from vrbehavior.stimuli.camera import IMAGE_PX

MAX_PIXELS = 25_000_000
MIN_SIDE_PX = 48
FORMATS = ["PNG", "JPEG", "BMP", "GIF", "TIFF", "WEBP"]
SUFFIXES = (".png", ".jpg", ".jpeg", ".bmp", ".gif", ".tif", ".tiff", ".webp")

_USUAL_WHITES = [2**bits - 1 for bits in (1, 8, 10, 12, 14, 16, 31, 32)]
_UNSIGNED = 1  # a TIFF's sample format
_LEAST_CONTRAST = 24  # of 255
_REMEDY = "Give a picture in dark lines on a light or transparent background"


def through_jpeg(image: NDArray[np.uint8], quality: int) -> NDArray[np.uint8]:
    """The image after it has been saved as JPEG and opened again."""
    buffer = io.BytesIO()
    Image.fromarray(image).save(buffer, "JPEG", quality=quality)
    return np.asarray(Image.open(buffer))


def _in_8_bits(levels: Floats) -> NDArray[np.uint8]:
    """Scale deeper levels, whose white no file states: cameras store 12 bits in 16, for one."""
    is_finite = np.isfinite(levels)
    levels = np.where(is_finite, levels, np.median(levels[is_finite]) if is_finite.any() else 0)
    levels -= min(levels.min(), 0)
    lightest = levels.max()
    white = next((white for white in _USUAL_WHITES if white / 4 < lightest <= white), lightest)
    return np.asarray((levels / (white or 1) * 255).round(), np.uint8)


def _shallow(image: Image.Image, tags: Mapping[int, Any]) -> Image.Image:
    """Return a picture of more than 8 bits in 8. Pillow's own conversion would clip it."""
    if image.mode == "RGB" and max(tags.get(BITSPERSAMPLE, [8])) > 8:  # Pillow kept the top 8
        return Image.fromarray(_in_8_bits(np.asarray(image, float)))
    if image.mode != "F" and not image.mode.startswith("I"):
        return image
    levels = np.asarray(image)
    if image.mode == "I" and max(tags.get(SAMPLEFORMAT, [_UNSIGNED])) == _UNSIGNED:
        levels = levels.view(np.uint32)  # Pillow takes all of 32 bits to be signed
    grey = _in_8_bits(levels.astype(float))
    shallow = Image.fromarray(~grey if tags.get(PHOTOMETRIC_INTERPRETATION) == 0 else grey)
    if "transparency" in image.info:
        shallow.putalpha(Image.fromarray(levels != image.info["transparency"]))
    return shallow


def _opened(path: Path) -> Image.Image:
    # Given a path, Pillow maps a TIFF into memory, and scrambles one that lies on its side.
    with (
        warnings.catch_warnings(action="ignore"),
        path.open("rb") as file,
        Image.open(file, formats=FORMATS) as stored,
    ):
        if stored.width * stored.height > MAX_PIXELS or min(stored.size) < MIN_SIDE_PX:
            raise refuse(
                f"the image has {stored.width} x {stored.height} pixels, a size that cannot be "
                "used",
                f"Resize it so that each side has at least {MIN_SIDE_PX} pixels, "
                f"and the whole image has at most {MAX_PIXELS:,}",
                file=path,
            )
        ImageOps.exif_transpose(stored, in_place=True)
        image = _shallow(stored, getattr(stored, "tag_v2", {}))
        return image.convert("RGBA" if image.has_transparency_data else "RGB")


def read_picture(path: Path, *, on_white: bool = False) -> Image.Image:
    """Any common image as RGB. A transparent ground becomes white, or black for a light figure."""
    try:
        image = _opened(path)
    except FileNotFoundError as error:
        remedy = "Correct the file's name or its folder"
        raise refuse("there is no such file", remedy, file=path) from error
    except (OSError, SyntaxError, ValueError, Image.DecompressionBombError) as error:
        if isinstance(error, InputError):
            raise
        why = "" if isinstance(error, UnidentifiedImageError) else f" ({error})"
        what = f"this file cannot be read as an image{why}"
        raise refuse(what, "Save the picture as PNG or JPEG", file=path) from error
    if image.mode == "RGB":
        return image
    opaque = image.getchannel("A").point(lambda alpha: 255 * (alpha > 127))
    levels = image.convert("L").histogram(opaque)
    is_light = not on_white and sum(levels[:128]) < 0.03 * sum(levels)
    ground = Image.new("RGBA", image.size, "black" if is_light else "white")
    return Image.alpha_composite(ground, image).convert("RGB")


def read_line_drawing(path: Path) -> NDArray[np.uint8]:
    """An image as the agent ``neural`` takes it: 128 x 128, with dark lines on white.

    Its shorter side spans the camera's field of view.
    """
    image = read_picture(path, on_white=True).convert("L")
    fitted = ImageOps.fit(image, (IMAGE_PX, IMAGE_PX), Image.Resampling.HAMMING)
    grey = np.asarray(fitted, dtype=float)
    background, darkest = np.median(grey), grey.min()
    if grey.max() - darkest < _LEAST_CONTRAST:
        raise refuse("the image is blank", _REMEDY, file=path)
    if background < 128 or background - darkest < _LEAST_CONTRAST:
        raise refuse("the image has no dark lines on a light background", _REMEDY, file=path)
    stretched = (grey - darkest) / (background - darkest) * 255
    return np.asarray(stretched.clip(0, 255).round(), dtype=np.uint8)
