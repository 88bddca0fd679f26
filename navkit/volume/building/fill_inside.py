"""`fill="inside"`: the space that a mesh seals off from the open air.

That depends on the whole mesh, also beyond the bounds. So the mesh is first built alone, with air all round it, on the
volume's voxels; its portal graphs then tell which space is cut off.
"""

from __future__ import annotations

from functools import partial

import numpy as np

from navkit._core.collision.collision import cast_rays
from navkit._core.graph.graph import sealed_boxes
from navkit._utils.messages import Argument, warn
from navkit._utils.validate import Floats
from navkit.geometry import Mesh
from navkit.volume.building.assembly import FreeSpace, build_chunks, free_space
from navkit.volume.building.chunks import BuildInputs, ChunkSpec, Soup
from navkit.volume.building.limits import SizeLimits
from navkit.volume.building.settings import DEFAULT_CHUNK_LEVEL
from navkit.volume.building.solids import NO_BOXES, Boxes, clipped
from navkit.volume.grid import Grid
from navkit.volume.workers import Workers

_AIR = 2  # voxels round the mesh
_PROBES = 1000  # on each side of its faces
_MOST_FACES = 2**17  # that they are chosen among
_LEAKING_SHARE = 0.01


def inside_of(mesh: Mesh, grid: Grid, halo: int, max_bytes: float, workers: Workers) -> Boxes:
    """Finds the voxels that a mesh seals off, as boxes. It warns if the mesh leaks."""
    window = grid.window(halo)
    corners = np.floor(grid.to_voxels(mesh.bounds)) + np.array([[-_AIR], [_AIR + 1]])
    if (corners[0] >= window[1]).any() or (corners[1] <= window[0]).any():
        return NO_BOXES
    world = np.array(grid.low) + corners * grid.voxel_size
    surroundings = Grid(tuple(world[0]), tuple(world[1]), grid.voxel_size, DEFAULT_CHUNK_LEVEL)
    subject = f"{Argument('fill', 'inside')} needs the whole of the mesh, which"
    SizeLimits([mesh], world, (0.0,), max_bytes, str(Argument("max_bytes", is_noun=True))).check(surroundings, subject)

    local = Grid((0, 0, 0), tuple(corners[1] - corners[0]), 1, DEFAULT_CHUNK_LEVEL)
    surface = Soup(grid.to_voxels(mesh.vertices) - corners[0], mesh.faces)
    # Less slack than the volume's: each voxel that is blocked here must be blocked there, however it is rounded.
    spec = ChunkSpec(local.size, local.chunk_level, grid.slack / 2, radii=(0,), with_graph=True)
    chunks = build_chunks(BuildInputs(surfaces=surface), local, spec, max_bytes, workers)
    space = free_space([chunk.tiers[0] for chunk in chunks], local, 0)
    assert space.graph is not None
    if (leak := _leak_in(surface, space)) is not None:
        x, y, z = world[0] + leak * grid.voxel_size
        warn(
            f"{mesh!r} leaks: the space that it encloses at ({x:.8g}, {y:.8g}, {z:.8g}) is open to the air, and stays "
            f"free. Close its holes, or use {Argument('fill', 'below')}."
        )
    boxes = list(workers.map(partial(sealed_boxes, space.graph), range(len(chunks))))
    return clipped(np.concatenate(boxes) + np.tile(corners[0], 2), window)


def _leak_in(surface: Soup, space: FreeSpace) -> Floats | None:
    """Finds a place in the open air that has the mesh all round it but for one side, from probes beside its faces.

    A street has five sides too. So unless nothing at all is sealed, the place must have a roof.
    """
    assert space.graph is not None
    corners = surface.vertices[surface.faces[:: len(surface.faces) // _MOST_FACES + 1]]
    normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    areas = np.linalg.norm(normals, axis=1)
    if not areas.any():
        return None
    chosen = np.searchsorted(areas.cumsum(), (np.arange(_PROBES) + 0.5) / _PROBES * areas.sum())
    offsets = _AIR * normals[chosen] / areas[chosen, None]
    probes = np.concatenate([[[0.5] * 3], *(corners[chosen].mean(axis=1) + side * offsets for side in (-1, 1))])
    parts = np.empty(len(probes), np.int32)
    space.graph.find_components(probes, parts)
    is_sealed = ((parts >= 0) & (parts != parts[0])).any()
    probes = probes[parts == parts[0]]
    reaches = np.empty((6, len(probes)))
    for way, distances in zip([*np.eye(3), *-np.eye(3)], reaches, strict=True):
        cast_rays(space.tier, np.inf, probes, np.tile(way, (len(probes), 1)), distances)
    is_enclosed = (np.isfinite(reaches).sum(axis=0) >= 5) & (np.isfinite(reaches[2]) | ~is_sealed)
    return probes[is_enclosed][0] if is_enclosed.sum() >= _LEAKING_SHARE * _PROBES and _has_rim(surface) else None


def _has_rim(surface: Soup) -> bool:
    """Tells whether an edge has an odd number of faces.

    Without one, what seems enclosed is a nook between closed solids.
    """
    _, numbers = np.unique(surface.vertices, axis=0, return_inverse=True)
    faces = np.unique(np.sort(numbers.ravel()[surface.faces]), axis=0)
    edges = faces[(np.diff(faces) > 0).all(axis=1)][:, [(0, 1), (1, 2), (0, 2)]] @ (len(surface.vertices), 1)
    return bool((np.unique(edges, return_counts=True)[1] % 2).any())
