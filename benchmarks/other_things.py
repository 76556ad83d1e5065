"""Pictures of things that are no cube figures, of kinds that the general agent never trains on."""

import io

import numpy as np
from matplotlib import cbook, font_manager
from matplotlib.figure import Figure
from PIL import Image, ImageDraw, ImageFont
from sklearn.datasets import load_sample_image

SIDE_PX = 200
_X, _Y = np.meshgrid(*[np.linspace(-1, 1, SIDE_PX)] * 2)


def _on_ground(rng, mask, brightness=1.0):
    ground, ink = rng.permutation([rng.integers(0, 70, 3), rng.integers(170, 256, 3)])
    thing = ground + (ink - ground) * np.asarray(brightness)[..., None]
    return Image.fromarray(np.where(mask[..., None], thing, ground).astype(np.uint8))


def _turned(rng):
    angle = rng.uniform(0, np.pi)
    return _X * np.cos(angle) + _Y * np.sin(angle), _Y * np.cos(angle) - _X * np.sin(angle)


def photograph(rng):
    """A part of one of the photographs that come with scikit-learn and matplotlib."""
    name = rng.choice(["china.jpg", "flower.jpg", "grace_hopper.jpg"])
    if name == "grace_hopper.jpg":
        whole = Image.open(cbook.get_sample_data(name, asfileobj=False)).convert("RGB")
    else:
        whole = Image.fromarray(load_sample_image(name))
    side = int(rng.integers(150, min(whole.size)))
    left, top = (int(rng.integers(length - side + 1)) for length in whole.size)
    return whole.crop((left, top, left + side, top + side)).resize((SIDE_PX, SIDE_PX))


def _blob(rng):
    angle = np.arctan2(_Y, _X)
    bumps = sum(rng.uniform(0, 0.14) * np.sin(k * angle + rng.uniform(0, 7)) for k in (2, 3, 5))
    return np.hypot(_X, _Y) < 0.58 + bumps


def cut_out_photograph(rng):
    ground = Image.new("RGB", (SIDE_PX, SIDE_PX), str(rng.choice(["white", "black"])))
    return Image.composite(photograph(rng), ground, Image.fromarray(_blob(rng)))


def serif_letter(rng):
    family = rng.choice(["DejaVu Serif", "STIXGeneral"])
    style = {"weight": rng.choice(["normal", "bold"]), "style": rng.choice(["normal", "italic"])}
    path = font_manager.findfont(font_manager.FontProperties(family=family, **style))
    mask = Image.new("L", (SIDE_PX, SIDE_PX))
    letter = rng.choice(list("FGJLPQRZEKS2457"))
    ImageDraw.Draw(mask).text((100, 100), letter, 255, ImageFont.truetype(path, 150), "mm")
    coverage = np.asarray(mask.rotate(rng.uniform(0, 360), Image.Resampling.BILINEAR)) / 255
    return _on_ground(rng, coverage > 0, coverage)


def star(rng):
    spikes = np.abs(np.sin(rng.integers(3, 10) * np.arctan2(*_turned(rng)) / 2))
    return _on_ground(rng, np.hypot(_X, _Y) < 0.85 - rng.uniform(0.3, 0.6) * spikes)


def checkerboard(rng):
    x, y = _turned(rng)
    size = rng.uniform(0.12, 0.3)
    squares = (np.floor(x / size) + np.floor(y / size)) % 2
    return _on_ground(rng, np.maximum(abs(x), abs(y)) < 0.6, 0.4 + 0.6 * squares)


def grating(rng):
    return _on_ground(rng, _blob(rng), 0.6 + 0.4 * np.sin(rng.uniform(8, 40) * _turned(rng)[0]))


def shaded_solid(rng):
    """A cylinder, a cone or a ring."""
    x, y = _turned(rng)
    across = [x / 0.3, x / (0.28 + 0.4 * y).clip(1e-3), (np.hypot(x, 1.6 * y) - 0.6) / 0.2]
    across = across[rng.integers(3)]
    mask = (abs(across) < 1) & (abs(y) < 0.7)
    return _on_ground(rng, mask, 0.35 + 0.65 * np.sqrt((1 - across**2).clip(0)))


def chart(rng):
    figure, buffer = Figure((2, 2), 100), io.BytesIO()
    ax = figure.subplots()
    (ax.bar if rng.random() < 0.5 else ax.plot)(range(6), rng.random(6))
    ax.spines[["top", "right"]].set_visible(False)
    figure.savefig(buffer, format="png")
    return Image.open(buffer).convert("RGB")


def blank(rng):
    return Image.new("RGB", (SIDE_PX, SIDE_PX), tuple(rng.integers(256, size=3).tolist()))


KINDS = {
    make.__name__.replace("_", " "): make
    for make in (
        photograph,
        cut_out_photograph,
        serif_letter,
        star,
        checkerboard,
        grating,
        shaded_solid,
        chart,
        blank,
    )
}
