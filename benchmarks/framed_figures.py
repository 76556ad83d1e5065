"""The same pairs of figures, clean and as paper tests print them, judged by ``neural-general``.

Run it with ``python -m benchmarks.framed_figures [PAIRS [SPLIT]]``. All pages are simulated.
"""

import sys
import tempfile
import time
import warnings
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from PIL import Image, ImageChops, ImageDraw, ImageFilter, ImageFont, ImageOps

import vrbehavior as vb
from vrbehavior.stimuli import pairs
from vrbehavior.stimuli.images import through_jpeg
from vrbehavior.stimuli.styles import STYLES

CELL_PX = 220


@dataclass(frozen=True)
class Page:
    """How an item is printed. ``frame`` is "ring", "box", "rounded", "disc", "panel" or None."""

    frame: str | None = None
    line_px: int = 2
    spacing_px: int = 30  # between neighbouring frames
    fill: float = 0.75  # how much of its frame's width a figure needs to turn in
    touches: bool = False
    gaps: int = 0
    around_all: bool = False
    labels: bool = False
    scanned: bool = False
    cropped_px: int = 0  # from each side, where the margin is 70


PAGES = {
    "clean": Page(),
    "rings": Page("ring"),
    "thick rings": Page("ring", line_px=10),
    "tight rings": Page("ring", fill=0.95),
    "rings that the figures touch": Page("ring", fill=0.99, touches=True),
    "rings that touch each other": Page("ring", spacing_px=-1),
    "broken rings": Page("ring", gaps=4),
    "rings cut by the picture's edge": Page("ring", fill=0.85, cropped_px=80),
    "boxes": Page("box", line_px=1, fill=0.9),
    "thick, rounded boxes": Page("rounded", line_px=7),
    "boxes that the figures touch": Page("box", touches=True),
    "broken boxes": Page("box", gaps=4),
    "a table's grid": Page("box", spacing_px=-2),
    "rings in a frame, with labels": Page("ring", around_all=True, labels=True),
    "labels and tick boxes": Page(labels=True),
    "filled discs": Page("disc"),
    "discs cut by the picture's edge": Page("disc", spacing_px=6, cropped_px=76),
    "filled panels": Page("panel", labels=True),
    "scanned rings": Page("ring", 2, 8, 0.92, gaps=2, labels=True, scanned=True),
    "scanned grid": Page("box", 2, -2, gaps=2, labels=True, scanned=True),
}
BLACK_EDGES = {
    "grey edges on black (clean)": replace(
        STYLES["grey"], ground=(0, 0, 0), line_colour=(0.3,) * 3
    ),
    "black edges on black": replace(STYLES["grey"], ground=(0, 0, 0)),
    "thick black edges on black": replace(
        STYLES["chalk"], colours=[(1, 1, 1)], line_colour=(0, 0, 0), line_width=0.13
    ),
}


def _sized(figure, page, rng):
    """The figure, its mask, and where it goes in its cell."""
    ground = Image.new("RGB", figure.size, figure.getpixel((0, 0)))
    mask = ImageChops.difference(figure, ground).convert("L").point(lambda level: 255 * (level > 8))
    figure, mask = figure.crop(mask.getbbox()), mask.crop(mask.getbbox())
    points = np.argwhere(np.asarray(mask))[:, ::-1] - np.divide(mask.size, 2)
    scale = page.fill * (CELL_PX / 2 - page.line_px) / np.hypot(*points.T).max()
    size = tuple(round(side * scale) for side in mask.size)
    middle, way = np.full(2, CELL_PX / 2), np.exp(2j * np.pi * rng.random())
    norm = 2 if page.frame == "ring" else np.inf
    while page.touches and (
        np.linalg.norm(points * scale + middle - CELL_PX / 2, norm, axis=1).max()
        < CELL_PX / 2 - page.line_px + 1
    ):
        middle += (way.real, way.imag)
    figure, mask = (one.resize(size, Image.Resampling.HAMMING) for one in (figure, mask))
    return figure, mask, (middle - np.divide(size, 2)).round().astype(int)


def _draw_frame(pen, box, page, ink, ground, rng):
    is_round, is_filled = page.frame in ("ring", "disc"), page.frame in ("disc", "panel")
    look = {"fill": ground} if is_filled else {"outline": ink, "width": page.line_px}
    if is_round:
        pen.ellipse(box, **look)
    else:
        pen.rounded_rectangle(box, 35 * (page.frame == "rounded"), **look)
    for turn in np.exp(2j * np.pi * rng.random(page.gaps)):
        way = np.array([turn.real, turn.imag])
        spot = box[:2] + CELL_PX / 2 * (1 + way / (1 if is_round else np.abs(way).max()))
        pen.circle(spot.tolist(), rng.uniform(4, 12), fill=ground)


def printed(figures, page, rng, cells=None):
    """A picture of these figures, and the box of each. ``cells`` has their columns and rows."""
    cells = np.array(cells or [(n, 0) for n in range(len(figures))])
    corners = (70 + cells * (CELL_PX + page.spacing_px)).astype(int)
    ground = figures[0].getpixel((0, 0))
    ink = "black" if sum(ground) > 300 else "white"
    paper = ground
    if page.frame in ("disc", "panel"):
        paper, ink = ("grey", "black") if ink == "black" else ("white", "black")
    picture = Image.new("RGB", tuple(corners.max(axis=0) + CELL_PX + 70), paper)
    pen, font, boxes = ImageDraw.Draw(picture), ImageFont.load_default(30), []
    for corner in corners if page.frame else []:
        box = np.concatenate([corner, corner + CELL_PX - 1]).tolist()
        _draw_frame(pen, box, page, ink, ground, rng)
    for number, (whole, (left, top)) in enumerate(zip(figures, corners, strict=True)):
        figure, mask, (x, y) = _sized(whole, page, rng)
        picture.paste(figure, (left + x, top + y), mask)
        boxes.append((left + x, top + y, left + x + figure.width, top + y + figure.height))
        if page.labels and number:
            pen.text((left + 70, top + CELL_PX + 10), "ABCDEFGH"[number - 1], ink, font)
            pen.rectangle((left + 105, top + 230, left + 140, top + 265), outline=ink, width=2)
    if page.labels:
        pen.text((20, 160), "12.", ink, font)
        pen.text((70, 25), "Mark the same figure", ink, font)
    if page.around_all:
        pen.rectangle((8, 8, picture.width - 8, picture.height - 8), outline=ink, width=3)
    if page.scanned:
        picture = picture.rotate(rng.uniform(-2, 2), Image.Resampling.BICUBIC, fillcolor=paper)
        levels = np.asarray(picture.convert("L").filter(ImageFilter.GaussianBlur(0.6)))
        levels = 30 + 0.72 * levels + rng.normal(0, 6, levels.shape)
        picture = Image.fromarray(through_jpeg(levels.clip(0, 255).astype(np.uint8), 70))
    return ImageOps.crop(picture, page.cropped_px).convert("RGB"), np.array(boxes) - page.cropped_px


def main(n_pairs=64, split="test"):
    trials = vb.modeling.balanced_trials(int(n_pairs), split)
    scenes, styles = pairs.scenes(trials, "any", 0), ["lines", "grey", "lines", "shaded"]

    def views(style_of):
        return [[pairs.picture(x, style_of(n), 400) for x in both] for n, both in enumerate(scenes)]

    usual = views(lambda n: styles[n % len(styles)])
    tests = [(name, usual, page) for name, page in PAGES.items()]
    tests += [(name, views(lambda _, s=style: s), Page()) for name, style in BLACK_EDGES.items()]
    vb.modeling.simulate("neural-general", trials.head(1))  # so that no speed includes imports
    print(f"{'Pictures':32} Correct  Wrong  No answer  Pairs a second")
    for name, shown, page in tests:
        with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore"):
            rng = np.random.default_rng(0)
            for number, both in enumerate(shown):
                printed(both, page, rng)[0].save(Path(folder, f"{number}.png"), compress_level=1)
            began = time.process_time()
            said = vb.modeling.judge(folder)["response_match"]
            speed = len(said) / (time.process_time() - began)
        right = said == trials["is_match"].to_numpy()
        print(f"{name:32} {right.sum():7} {(~right).sum():6} {said.isna().sum():10} {speed:15.1f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
