"""Pictures of things that are no cube figures, drawn by other code than the training's."""

import io

import numpy as np
from matplotlib import cbook, font_manager
from matplotlib.figure import Figure
from PIL import Image, ImageDraw, ImageFont
from scipy.spatial import ConvexHull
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


def _drawing(rng):
    """A picture, a pen for it, and an ink that stands out."""
    ground, ink = rng.permutation([rng.integers(0, 70, 3), rng.integers(170, 256, 3)]).tolist()
    picture = Image.new("RGB", (SIDE_PX, SIDE_PX), tuple(ground))
    return picture, ImageDraw.Draw(picture), tuple(ink)


def pictogram(rng):
    picture, pen, ink = _drawing(rng)
    font = ImageFont.truetype(font_manager.findfont("DejaVu Sans"), 140)
    pen.text((100, 100), rng.choice(list("☂☃☎☕☘☛☞☠☢☯☺♔♘♜♞♠♫⚒⚓✂✈✉✌✍✿❄❦")), ink, font, "mm")
    return picture


def spiral(rng):
    picture, pen, ink = _drawing(rng)
    along = np.linspace(0, 1, 400)
    angle = along * rng.uniform(8, 30) + rng.uniform(0, 7)
    line = 100 + 85 * along * np.array([np.cos(angle), rng.uniform(0.4, 1) * np.sin(angle)])
    pen.line(line.T.ravel().tolist(), ink, int(rng.integers(2, 9)), "curve")
    return picture


def polyhedron(rng):
    """A convex solid, shaded or as a wire frame."""
    picture, pen, ink = _drawing(rng)
    points = rng.normal(size=(rng.integers(4, 14), 3))
    points *= 85 / np.linalg.norm(points, axis=1, keepdims=True)
    hull, is_wire = ConvexHull(points), rng.random() < 0.4
    for face, (x, _, z, _) in zip(hull.simplices, hull.equations, strict=True):
        fill = None if is_wire else tuple(int(120 + (part - 120) * (0.6 + x / 2.5)) for part in ink)
        if is_wire or z > 0:
            pen.polygon((100 + points[face, :2]).ravel().tolist(), fill, ink)
    return picture


def flat_squares(rng):
    """A polyomino, as in tests of rotation in two dimensions."""
    picture, pen, ink = _drawing(rng)
    steps = np.array([(1, 0), (0, 1), (-1, 0), (0, -1)])[rng.integers(4, size=rng.integers(6, 16))]
    cells = steps.cumsum(axis=0)
    side = 130 / (np.ptp(cells, axis=0).max() + 1)
    for corner in 35 + (cells - cells.min(axis=0)) * side:
        pen.rectangle([*corner, *(corner + side)], ink, "grey", 2)
    angle_deg = rng.uniform(0, 360) * (rng.random() < 0.7)
    return picture.rotate(angle_deg, Image.Resampling.BILINEAR, fillcolor=picture.getpixel((0, 0)))


def ball_and_stick(rng):
    """A molecule, as in tests for students of chemistry."""
    picture, pen, ink = _drawing(rng)
    atoms = rng.uniform(30, 170, (rng.integers(4, 9), 2))
    pen.line(atoms.ravel().tolist(), ink, 6)
    for atom in atoms:
        pen.circle(atom.tolist(), rng.uniform(10, 20), tuple(rng.integers(256, size=3)), ink)
    return picture


def other_script(rng):
    picture, pen, ink = _drawing(rng)
    font = ImageFont.truetype(font_manager.findfont("DejaVu Sans:bold"), 140)
    pen.text((100, 100), rng.choice(list("ξζΨΣΩЖФЩЮЯБДאשצԱԶճႠღჭ")), ink, font, "mm")
    return picture


def face(rng):
    picture, pen, ink = _drawing(rng)
    half, width = rng.uniform(55, 85), int(rng.integers(2, 7))
    pen.ellipse([100 - half, 12, 100 + half, 188], None, ink, width)
    for side in (-1, 1):
        pen.circle((100 + side * half / 2.5, 75), rng.uniform(5, 14), ink)
    start_deg = rng.choice([20, 200])
    pen.arc([65, 115, 135, 160], start_deg, start_deg + 140, ink, width)
    return picture


def arrow(rng):
    x, y = _turned(rng)
    neck, shaft = rng.uniform(0, 0.4), rng.uniform(0.05, 0.25)
    return _on_ground(rng, (x > -0.8) & (abs(y) < np.where(x > neck, 0.8 - x, shaft)))


def tree(rng):
    picture, pen, ink = _drawing(rng)
    twigs = [(100 + 190j, -50j)]
    for width in (9, 6, 4, 3, 2):
        for start, step in twigs:
            pen.line([start.real, start.imag, (start + step).real, (start + step).imag], ink, width)
        twigs = [
            (start + step, 0.72 * step * np.exp(side * 1j * rng.uniform(0.2, 0.9)))
            for start, step in twigs
            for side in (-1, 1)
        ]
    return picture


def gabor_patch(rng):
    wave = np.sin(rng.uniform(8, 30) * _turned(rng)[0]) * np.exp(-(_X**2 + _Y**2) / 0.2)
    return Image.fromarray((128 + 127 * wave).astype(np.uint8)).convert("RGB")


def _by_name(*makers):
    return {make.__name__.replace("_", " "): make for make in makers}


# These were looked at while the training's other things were chosen, and some resemble those.
CHOICE_KINDS = _by_name(
    photograph,
    cut_out_photograph,
    serif_letter,
    star,
    checkerboard,
    grating,
    shaded_solid,
    chart,
    blank,
    pictogram,
    spiral,
    polyhedron,
    flat_squares,
    ball_and_stick,
)
TEST_KINDS = _by_name(other_script, face, arrow, tree, gabor_patch)
