import io

import numpy as np
import pytest
import trimesh

from vrbehavior.stimuli import chains, meshes, shapes


def loaded(shape):
    return trimesh.load(io.StringIO(meshes.obj_text(shape)), "obj")


@pytest.mark.parametrize(
    "shape",
    [*shapes.SEEN_BY_PEOPLE.split(), "ruflll", "rrrufll", "dddrrruuuf"],
)
def test_trimesh_finds_a_closed_solid_of_the_chains_cubes(shape):
    """In "rufl", two cubes meet along an edge alone, where a plain union is no closed surface."""
    for spelling in (shape, chains.mirror(shape)):
        mesh, cells = loaded(spelling), shapes.cells(spelling)
        assert mesh.is_volume
        assert mesh.euler_number == 2
        assert mesh.volume == pytest.approx(8 * len(cells), rel=1e-4)
        # One unit behind each face lies the middle of a cube, and not of its mirror image's.
        centres = 2 * (cells - cells.mean(axis=0))
        inside = mesh.triangles_center - mesh.face_normals
        cube = np.abs(inside[:, None] - centres).max(axis=2).argmin(axis=1)
        assert np.abs(inside - centres[cube]).max() < 0.34
        assert set(cube) == set(range(len(cells)))
