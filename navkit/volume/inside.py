"""`fill="inside"`: the space that a mesh seals off from the open air.

That depends on the whole mesh, also beyond the bounds. So the mesh is first built alone, with air all round it, on the
volume's voxels; its links then tell which space is cut off.
"""

from __future__ import annotations

from functools import partial

import numpy as np

from navkit._core.sealed import sealed_boxes
from navkit.geometry import Mesh
from navkit.volume.assembly import Scenery, Soup, build_chunks, free_space, soup_of
from navkit.volume.chunks import Recipe
from navkit.volume.grid import Grid
from navkit.volume.limits import Demand
from navkit.volume.settings import DEFAULT_CHUNK_LEVEL
from navkit.volume.solids import NO_BOXES, Boxes, clipped
from navkit.volume.workers import Workers

_AIR = 2  # voxels round the mesh


def inside_of(mesh: Mesh, grid: Grid, halo: int, max_bytes: float, workers: Workers) -> Boxes:
    window = np.array([[-halo] * 3, np.add(grid.size, halo)], dtype=float)
    corners = np.floor(grid.to_voxels(mesh.bounds)) + np.array([[-_AIR], [_AIR + 1]])
    if (corners[0] >= window[1]).any() or (corners[1] <= window[0]).any():
        return NO_BOXES
    world = np.array(grid.low) + corners * grid.voxel_size
    surroundings = Grid(tuple(world[0]), tuple(world[1]), grid.voxel_size, DEFAULT_CHUNK_LEVEL)
    Demand([mesh], world, (0.0,), max_bytes).check(surroundings, "fill='inside' needs the whole of the mesh, which")

    own = Grid((0, 0, 0), tuple(corners[1] - corners[0]), 1, DEFAULT_CHUNK_LEVEL)
    surface = Soup(grid.to_voxels(mesh.vertices) - corners[0], mesh.faces)
    # Less slack than the volume's: each voxel that is blocked here must be blocked there, however it is rounded.
    recipe = Recipe(own.size, own.chunk_level, grid.slack / 2, radii=(0,), with_links=True)
    chunks = build_chunks(Scenery(soup_of([], own), surface, NO_BOXES), own, recipe, max_bytes, workers)
    graph = free_space(chunks, own, 0, 0).graph
    assert graph is not None
    boxes = list(workers.map(partial(sealed_boxes, graph), range(len(chunks))))
    return clipped(np.concatenate(boxes) + np.tile(corners[0], 2), window)
