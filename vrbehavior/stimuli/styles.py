"""How a figure is painted: its ground, faces, lights and lines. Colours run from 0 to 1."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from vrbehavior._utils.arrays import Flags, Floats
from vrbehavior.stimuli.ray_casting import Pixels, Scene, Surface, in_shadow

Texture = Literal["plain", "grain", "checks", "spots"]


@dataclass(frozen=True)
class Light:
    """A distant light, in the camera's frame."""

    direction: tuple[float, ...]
    strength: float
    casts_shadows: bool = False


@dataclass(frozen=True)
class Style:
    """The defaults give black lines on white."""

    ground: ArrayLike = (1, 1, 1)
    colours: ArrayLike = ((1, 1, 1),)  # taken in turn, by the cubes or by the faces' axes
    colour_by: Literal["cube", "axis"] = "cube"
    ambient: float = 1.0
    lights: tuple[Light, ...] = ()
    fading: ArrayLike = (0, 0, 0)  # the change of brightness an edge, in the camera's frame
    texture: Texture = "plain"
    texture_strength: float = 0.0
    line_colour: ArrayLike = (0, 0, 0)
    line_width: float = 0.04  # in cube edges
    edge_opacity: float = 1.0  # where faces meet at an angle, or one hides another
    seam_opacity: float = 1.0  # between cubes in one plane


_TWO_LIGHTS = (Light((-0.4, 0.7, 0.6), 0.5), Light((0.5, 0.1, 0.9), 0.3))
STYLES = {
    "lines": Style(),
    "chalk": Style((0, 0, 0), [(0, 0, 0)], line_colour=(1, 1, 1)),
    "shaded": Style(
        (0, 0, 0),
        ambient=0.2,
        lights=(Light((-0.2, 0.5, 0.85), 0.35, True), Light((0.3, 0.1, 0.95), 0.55, True)),
        line_colour=(0.4, 0.4, 0.4),
        line_width=0.02,
        edge_opacity=0,
    ),
    "grey": Style(colours=[(0.85, 0.85, 0.85)], ambient=0.35, lights=_TWO_LIGHTS),
    "colour": Style(
        (0.75, 0.82, 0.9), [(0.95, 0.45, 0.15)], ambient=0.35, lights=_TWO_LIGHTS, line_width=0.025
    ),
    # Training shows no spots, so that this style tests how the general agent meets a new one.
    "spotted": Style(
        (0.2, 0.4, 0.3),
        [(1, 0.95, 0.8)],
        ambient=0.35,
        lights=_TWO_LIGHTS,
        texture="spots",
        texture_strength=0.6,
        line_width=0.02,
        edge_opacity=0,
        seam_opacity=0.4,
    ),
}


def _colour(rng: np.random.Generator, low: float, high: float) -> Floats:
    """A grey or a colour, whose brightest channel lies between two values."""
    saturation = rng.random() * (rng.random() < 0.45)
    hue = rng.random(3)
    return np.asarray(rng.uniform(low, high) * (1 - saturation * (hue.max() - hue) / np.ptp(hue)))


def _random_lights(rng: np.random.Generator) -> tuple[Light, ...]:
    shadows, height = rng.random() < 0.55, 0.4 * (rng.random() < 0.7)
    strengths = rng.dirichlet(np.full(rng.integers(1, 4), 3.0)) * rng.uniform(0.55, 1.35)
    return tuple(
        Light(tuple(rng.normal((0, height, 0.8), (0.55, 0.4, 0.3))), strength, shadows and n < 2)
        for n, strength in enumerate(strengths)
    )


def _random_lines(rng: np.random.Generator) -> Style:
    is_light = rng.random() < 0.75
    ground = _colour(rng, 0.8, 1) if is_light else _colour(rng, 0, 0.25)
    ink = _colour(rng, 0, 0.35) if is_light else _colour(rng, 0.6, 1)
    face = ground
    if rng.random() < 0.3:  # flat faces, as in Shepard & Metzler's white cubes on black
        face, ink = _colour(rng, 0.5, 1), _colour(rng, 0, 0.2)
    return Style(
        ground,
        [face],
        line_colour=ink,
        line_width=float(np.exp(rng.uniform(np.log(0.015), np.log(0.17)))),
        seam_opacity=1 if rng.random() < 0.9 else rng.random() * (rng.random() < 0.5),
    )


def random_style(rng: np.random.Generator) -> Style:
    """A style for training: a line drawing, or lit cubes with or without seams and edges."""
    if rng.random() < 0.3:
        return _random_lines(rng)
    kind = rng.random()
    ground = _colour(rng, *((0, 0.03) if kind < 0.45 else (0.95, 1) if kind < 0.65 else (0.1, 0.9)))
    n_colours = 1 if rng.random() < 0.85 else rng.choice([2, 3, 11])
    style = Style(
        ground,
        [_colour(rng, 0.45 if kind > 0.45 else 0.7, 1) for _ in range(n_colours)],
        "axis" if n_colours == 3 else "cube",
        rng.uniform(0.08, 0.45),
        _random_lights(rng),
        rng.normal(0, 0.025, 3) * (rng.random() < 0.6),
        line_colour=_colour(rng, *((0, 0.5) if rng.random() < 0.9 else (0.7, 1))),
    )
    if rng.random() < 0.15:
        texture: Texture = "grain" if rng.random() < 0.6 else "checks"
        style = replace(style, texture=texture, texture_strength=rng.uniform(0.05, 0.6))
    kind = rng.random()
    if kind < 0.4:
        return replace(style, line_width=float(np.exp(rng.uniform(np.log(0.015), np.log(0.13)))))
    return replace(
        style,
        line_width=rng.uniform(0.008, 0.04),
        edge_opacity=rng.random() * (rng.random() < 0.3),
        seam_opacity=rng.uniform(0.3, 1) * (kind < 0.9),
    )


def _darkening(points: Pixels, texture: Texture) -> Pixels:
    """From 0 to 1 at each point. One of its coordinates lies half way between two cubes."""
    if texture == "spots":
        return np.asarray(((points - np.rint(points)) ** 2).sum(axis=0) < 0.25 + 0.16**2, "f")
    if texture == "checks":
        return np.asarray(np.floor(points * 2 + 0.01).sum(axis=0) % 2, "f")
    x, y, z = points
    waves = np.sin(9 * x + 13 * y + 3 * np.sin(4 * z + 2 * x)) * np.sin(11 * z - 5 * y + 3 * x)
    return np.asarray(0.5 + 0.5 * waves)


def _brightness(scene: Scene, surface: Surface, style: Style) -> Pixels:
    """Lambert's law, for each point of the surface."""
    brightness = np.full(len(surface.pixels), style.ambient, np.float32)
    for light in style.lights:
        to_light = np.array(light.direction) @ scene.pose / np.linalg.norm(light.direction)
        lit = np.maximum((light.strength * to_light).astype(np.float32) @ surface.normals, 0)
        if light.casts_shadows:
            lit *= ~in_shadow(scene, surface.points, to_light)
        brightness += lit
    if np.any(style.fading):
        slope = np.asarray(style.fading) @ scene.pose
        brightness *= slope.astype("f") @ surface.points + float(1 - slope @ scene.cells.mean(0))
    if style.texture != "plain":
        brightness *= 1 - float(style.texture_strength) * _darkening(surface.points, style.texture)
    return brightness


def _borders(surface: Surface, labels: NDArray[np.int8], width_px: int) -> Flags:
    """The pixels of lines so wide, wherever neighbours' labels differ."""
    side = surface.side_px
    flat = np.full(side * side, -128, np.int8)
    flat[surface.pixels] = labels
    picture, line = flat.reshape(side, side), np.zeros((side, side), bool)
    line[:, 1:] = picture[:, 1:] != picture[:, :-1]
    line[1:] |= picture[1:] != picture[:-1]
    for step in range(width_px - 1):
        for view in (line, line.T):
            grown = view[::-1] if step % 2 else view
            grown[:-1] |= grown[1:].copy()
    return line


def paint(scene: Scene, surface: Surface, style: Style, edge_px: float) -> NDArray[np.uint8]:
    """The picture (row, column, RGB), in which a cube's edge is about ``edge_px`` long."""
    side, colours = surface.side_px, np.asarray(style.colours, np.float32).T
    which = surface.cube if style.colour_by == "cube" else surface.axis
    faces = colours.take(which, axis=1, mode="wrap") if colours.size > 3 else colours
    faces = (faces * _brightness(scene, surface, style)).clip(0, 1)
    width_px = style.line_width * edge_px
    whole_px = max(1, round(width_px))
    ink = min(1, width_px / whole_px)  # a line thinner than a pixel is drawn fainter
    height = np.rint((surface.points * np.abs(surface.normals)).sum(axis=0) - 0.5).astype(np.int8)
    edges = _borders(surface, height * np.int8(3) + surface.axis, whole_px).ravel()
    seams = _borders(surface, surface.cube, whole_px).ravel()
    lined = np.flatnonzero(edges | seams)
    opacity = (ink * np.where(edges[lined], style.edge_opacity, style.seam_opacity)).astype("f")
    picture = np.empty((side * side, 3), np.uint8)
    ground, line_colour = np.asarray(style.ground, "f"), np.asarray(style.line_colour, "f")
    for channel in range(3):
        plane = np.full(side * side, ground[channel])
        plane[surface.pixels] = faces[channel]
        plane[lined] += opacity * (line_colour[channel] - plane[lined])
        picture[:, channel] = plane * 255 + 0.5
    return picture.reshape(side, side, 3)
