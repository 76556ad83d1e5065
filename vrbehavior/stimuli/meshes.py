"""A chain of cubes as one closed surface, in the frame and units in which ``render`` draws it."""

import numpy as np

from vrbehavior.stimuli import camera, shapes

_PARTING = 1e-4  # of an edge: too little to see, and enough that no program welds it shut again


def obj_text(shape: str) -> str:
    """Return a Wavefront OBJ file of the chain, with the mean of its cubes at the origin.

    It has no normals or texture coordinates, since readers split the surface where those differ.
    """
    cells = shapes.cells(shape)
    numbers: dict[tuple[float, ...], int] = {}
    faces = []

    def vertex(cube: int, corner: np.ndarray) -> int:
        place = cells[cube] + corner / 2
        around = np.flatnonzero((np.abs(cells - place) == 0.5).all(axis=1))
        runs = np.split(around, np.flatnonzero(np.diff(around) > 1) + 1)
        # Where two parts of the chain meet at an edge or a corner, each keeps its own vertex.
        if len(runs) > 1:
            own = next(run for run in runs if cube in run)
            place += _PARTING * (cells[own].mean(axis=0) - place)
        return numbers.setdefault(tuple(place), len(numbers) + 1)

    for cube, cell in enumerate(cells):
        for step in shapes.STEP.values():
            if not (cells == cell + step).all(axis=1).any():
                corners = shapes.face_corners(int(np.flatnonzero(step)[0]), sum(step))
                a, b, c, d = (vertex(cube, corner) for corner in corners)
                faces += [f"f {a} {b} {c}", f"f {a} {c} {d}"]
    places = camera.CUBE_EDGE * (np.array(list(numbers)) - cells.mean(axis=0))
    lines = [
        f"# Right-handed: X right, Y up, Z toward the viewer. A cube is {camera.CUBE_EDGE:g} wide.",
        f"o {shape}",
        *(f"v {x:.6f} {y:.6f} {z:.6f}" for x, y, z in places),
        "s off",
        *faces,
    ]
    return "\n".join(lines) + "\n"
