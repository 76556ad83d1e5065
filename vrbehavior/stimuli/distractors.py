"""Pictures of things that are not cube figures, from which an agent learns to tell them apart."""

import itertools
import string
from collections.abc import Callable

import numpy as np
from PIL import Image, ImageDraw, ImageFilter, ImageFont

SIDE_PX = 160

Colour = tuple[int, ...]


def _colour(rng: np.random.Generator) -> Colour:
    if rng.random() < 0.3:
        return (int(rng.choice([0, 255])),) * 3
    return tuple(np.resize(rng.integers(256, size=rng.choice([1, 3])), 3).tolist())


def _outline(rng: np.random.Generator, n_corners: int | np.integer, roughness: float) -> np.ndarray:
    angle = np.sort(rng.uniform(0, 2 * np.pi, n_corners))
    radius = 70 * (1 - roughness * rng.random(n_corners))
    return np.asarray(np.c_[np.cos(angle), np.sin(angle)] * radius[:, None] + SIDE_PX / 2)


def _polygon(picture: Image.Image, rng: np.random.Generator) -> None:
    corners = _outline(rng, rng.integers(3, 20), rng.random()).ravel().tolist()
    fill = _colour(rng) if rng.random() < 0.6 else None
    outline = _colour(rng) if fill is None or rng.random() < 0.4 else None
    ImageDraw.Draw(picture).polygon(corners, fill, outline, int(rng.integers(1, 5)))


def _facets(picture: Image.Image, rng: np.random.Generator) -> None:
    """Shaded or outlined faces that no cubes could have."""
    pen, base = ImageDraw.Draw(picture), np.array(_colour(rng))
    outline, is_flat = _colour(rng) if rng.random() < 0.6 else None, rng.random() < 0.3
    corners = _outline(rng, rng.integers(4, 12), rng.uniform(0, 0.7))
    hubs = rng.normal(SIDE_PX / 2, 18, (rng.integers(1, 4), 2))
    for first, second in zip(corners, np.roll(corners, 1, axis=0), strict=True):
        fill = base if is_flat else base * rng.uniform(0.3, 1) + rng.uniform(0, 40)
        face = np.vstack([first, second, rng.permutation(hubs)[: rng.integers(1, 3)]])
        pen.polygon(face.ravel().tolist(), tuple(fill.clip(0, 255).astype(int).tolist()), outline)


def _letters(picture: Image.Image, rng: np.random.Generator) -> None:
    alphabet = list(string.ascii_uppercase * 2 + string.ascii_lowercase + string.digits + "#&?%")
    text = "".join(rng.choice(alphabet, rng.choice([1, 1, 1, 2, 3])))
    mask = Image.new("L", picture.size)
    font, bold = ImageFont.load_default(130 // len(text)), int(rng.integers(8 // len(text)))
    hollow = bold > 1 and rng.random() < 0.3
    ImageDraw.Draw(mask).text(
        (80, 80), text, 0 if hollow else 255, font, "mm", stroke_width=bold, stroke_fill=255
    )
    if rng.random() < 0.3:
        mask = mask.transpose(Image.Transpose.FLIP_LEFT_RIGHT)
    angle_deg = rng.uniform(0, 360) * (rng.random() < 0.6)
    picture.paste(_colour(rng), mask=mask.rotate(angle_deg, Image.Resampling.BILINEAR))


def _noise(picture: Image.Image, rng: np.random.Generator) -> None:
    """Noise of any grain, over the whole picture or within an outline."""
    grain = int(np.exp(rng.uniform(np.log(3), np.log(SIDE_PX))))
    values = rng.integers(256, size=(grain, grain, rng.choice([1, 3])), dtype=np.uint8)
    smooth = Image.Resampling.BICUBIC if rng.random() < 0.7 else Image.Resampling.NEAREST
    field = Image.fromarray(np.repeat(values, 3 // values.shape[2], 2)).resize(picture.size, smooth)
    mask = Image.new("L", picture.size, 255 * (rng.random() < 0.4))
    ImageDraw.Draw(mask).polygon(_outline(rng, 24, rng.uniform(0, 0.6)).ravel().tolist(), 255)
    picture.paste(field, mask=mask)


def _strokes(picture: Image.Image, rng: np.random.Generator) -> None:
    steps = rng.normal(0, 1, (rng.integers(3, 25), 2))
    if rng.random() < 0.4:
        steps *= np.eye(2)[np.arange(len(steps)) % 2]
    path = steps.cumsum(axis=0)
    path = 15 + 130 * (path - path.min(axis=0)) / np.ptp(path, axis=0).max()
    width = int(np.exp(rng.uniform(0, 3)))
    ImageDraw.Draw(picture).line(path.ravel().tolist(), _colour(rng), width, "curve")


def _heap(picture: Image.Image, rng: np.random.Generator) -> None:
    pen, outline = ImageDraw.Draw(picture), _colour(rng) if rng.random() < 0.6 else None
    for _ in range(rng.integers(1, 9)):
        middle, half = rng.normal(SIDE_PX / 2, 20, 2), rng.uniform(8, 45, 2)
        draw = pen.ellipse if rng.random() < 0.6 else pen.rectangle
        fill = None if outline and rng.random() < 0.4 else _colour(rng)
        draw([*(middle - half), *(middle + half)], fill, outline, int(rng.integers(1, 4)))


def _silhouette(rng: np.random.Generator) -> Image.Image:
    """A mask: an outline, or a few thick bars joined end to end."""
    mask = Image.new("L", (SIDE_PX, SIDE_PX))
    if rng.random() < 0.6:
        corners = _outline(rng, rng.integers(4, 24), rng.uniform(0, 0.7))
        ImageDraw.Draw(mask).polygon(corners.ravel().tolist(), 255)
    else:
        path = rng.uniform(22, SIDE_PX - 22, (rng.integers(2, 6), 2))
        ImageDraw.Draw(mask).line(path.ravel().tolist(), 255, int(rng.integers(12, 36)), "curve")
    return mask


def _paste_shades(
    picture: Image.Image, shades: np.ndarray, mask: Image.Image, rng: np.random.Generator
) -> None:
    dark, light = np.array(_colour(rng)), np.array(_colour(rng))
    if np.abs(dark - light).max() < 60:
        light = (dark + 128) % 256
    colours = dark + shades[..., None] * (light - dark)
    picture.paste(Image.fromarray(colours.astype(np.uint8)), mask=mask)


def _pattern(picture: Image.Image, rng: np.random.Generator) -> None:
    """Stripes, checks or a mesh, which have the regular edges of cubes."""
    places, angle = np.indices(picture.size).T, rng.uniform(0, np.pi) * (rng.random() < 0.7)
    angles = angle + np.array([0, np.pi / 2 + rng.normal(0, 0.2) * (rng.random() < 0.5)])
    waves = np.sin(places @ [np.cos(angles), np.sin(angles)] / rng.uniform(1, 8))
    shades = [waves[..., 0] / 2 + 0.5, waves.prod(axis=-1) > 0, waves.max(axis=-1) > 0.9]
    mask = _silhouette(rng) if rng.random() < 0.7 else Image.new("L", picture.size, 255)
    _paste_shades(picture, shades[rng.integers(3)], mask, rng)


def _rounded_solid(picture: Image.Image, rng: np.random.Generator) -> None:
    mask = _silhouette(rng)
    height = np.asarray(mask.filter(ImageFilter.GaussianBlur(rng.uniform(2, 14))), float)
    slope = np.stack(np.gradient(height), axis=-1) @ rng.normal(size=2)
    _paste_shades(picture, slope / (2 * np.abs(slope).max() + 1e-6) + 0.5, mask, rng)


def _bars(picture: Image.Image, rng: np.random.Generator) -> None:
    """Flat bars with outlines, which bend as a chain does and have no depth."""
    pen, outline, fill = ImageDraw.Draw(picture), _colour(rng), _colour(rng)
    path, width = rng.uniform(22, SIDE_PX - 22, (rng.integers(3, 7), 2)), rng.uniform(6, 16)
    for start, end in itertools.pairwise(path):
        aside = (end - start)[::-1] * (1, -1) * width / np.linalg.norm(end - start)
        corners = np.array([start + aside, end + aside, end - aside, start - aside])
        pen.polygon(corners.ravel().tolist(), fill, outline, int(rng.integers(1, 3)))


def _tiles(picture: Image.Image, rng: np.random.Generator) -> None:
    """Squares side by side in the plane: the nearest thing to cubes that has no depth."""
    turns = rng.choice([0, 1, -1], rng.integers(4, 13), p=[0.5, 0.25, 0.25])
    cells = (1j ** turns.cumsum()).cumsum()
    squares = (cells[:, None] + [0, 1, 1 + 1j, 1j]) * np.exp(
        1j * rng.uniform(0, 7) * rng.integers(2)
    )
    corners = np.stack([squares.real, squares.imag], axis=-1)
    corners -= corners.min(axis=(0, 1))
    pen, outline = ImageDraw.Draw(picture), _colour(rng) if rng.random() < 0.8 else None
    fill = None if outline and rng.random() < 0.25 else _colour(rng)
    width = int(rng.integers(1, 4))
    for square in 10 + corners * (SIDE_PX - 20) / corners.max():
        pen.polygon(square.ravel().tolist(), fill, outline, width)


KINDS: dict[str, Callable[[Image.Image, np.random.Generator], None]] = {
    "polygon": _polygon,
    "facets": _facets,
    "letters": _letters,
    "noise": _noise,
    "strokes": _strokes,
    "heap": _heap,
    "pattern": _pattern,
    "rounded solid": _rounded_solid,
    "bars": _bars,
    "tiles": _tiles,
}


def distractor(kind: str, rng: np.random.Generator) -> Image.Image:
    """One thing of a kind, on a plain ground."""
    picture = Image.new("RGB", (SIDE_PX, SIDE_PX), _colour(rng))
    KINDS[kind](picture, rng)
    return picture
