"""From sources to a `Volume`."""

from __future__ import annotations

import os
from collections.abc import Sequence
from concurrent.futures import Executor

import numpy as np
from numpy.typing import ArrayLike

from navkit import _checks
from navkit._files import check_folder
from navkit.errors import InputError
from navkit.geometry import LatLon, Mesh, Points, Shape, Source, Terrain, Voxels, Water
from navkit.readers import SourceLike, as_sources
from navkit.volume import settings
from navkit.volume.assembly import Scenery, build_chunks, soup_of
from navkit.volume.chunks import Recipe
from navkit.volume.doubts import warn_about
from navkit.volume.framing import in_one_frame, with_shapes_placed, world_bounds
from navkit.volume.grid import Grid
from navkit.volume.inside import inside_of
from navkit.volume.limits import DEFAULT_MAX_BYTES, LEAST_MAX_BYTES, Demand, check_reach, check_rows, room_beside
from navkit.volume.solids import NO_BOXES, boxes_of
from navkit.volume.storage import load
from navkit.volume.storage.database import checked_path
from navkit.volume.storage.header import Header
from navkit.volume.storage.saving import build_file
from navkit.volume.volume import Volume, assembled
from navkit.volume.workers import Cluster, Progress, Workers


def build(
    source: SourceLike,
    *,
    voxel_size: float = 0.5,
    chunk_size: float | None = None,
    radius_tiers: ArrayLike = (0.5,),
    bounds: ArrayLike | Sequence[LatLon] | None = None,
    padding: float = 0,
    headroom: float | None = None,
    water: Water | Sequence[Water] = (),
    hierarchy: bool = True,
    max_bytes: float = DEFAULT_MAX_BYTES,
    workers: int | None = None,
    executor: Executor | Cluster | None = None,
    path: str | os.PathLike[str] | None = None,
    progress: Progress = None,
) -> Volume:
    """Turns geometry into a volume to plan in. Lengths are metres, and Z is up.

    Args:
        source: A file's path, a trimesh object, a `Mesh`, `Points`, `Terrain`, `Voxels`, a shape, or a list of
            these. To set a file's up axis, units, coordinate system or fill, pass `read(path, ...)`.
        voxel_size: A voxel's edge. A way is sure to be found if it is 3.5 voxels clearer than the tier's radius.
        chunk_size: A chunk's edge: a power of two of voxels, from 4 to 1024. By default 256 voxels.
        radius_tiers: The vehicle radii to prepare. A route uses the smallest that fits. 0 means no dilation.
        bounds: `(low, high)`, the box that confines a vehicle's centre. By default the geometry's box plus headroom.
            Two `LatLon`s, south-west and north-east, give the box that holds their four corners.
        padding: Widens the default bounds on all six sides.
        headroom: The room above the geometry in the default bounds. By default a quarter of the geometry's longest
            side, at most 120 m, and at least the largest tier plus 8 voxels; none above a voxel map.
        water: One `Water` or several. Routes stay out of it by their radius, and the default bounds reach above it.
        hierarchy: Whether to build the graph that hierarchical search, `estimate_cost` and quick `UNREACHABLE` need.
        max_bytes: A larger volume is refused: at once where its estimate shows that, or else as it grows. With
            `path` it may be larger, and this is how much of it is held in memory, as in `load`.
        workers: How many threads build chunks. By default one for each core. The result is the same.
        executor: A `concurrent.futures.Executor` or a Dask `Client`, to build the chunks on. It is left running.
        path: A `.nav` file to write the chunks to as they finish, so that few are in memory. After an interruption,
            the same call goes on where it stopped.
        progress: `None` shows a bar in a terminal or notebook once a build has taken a second, `True` always, and
            `False` never. A function is called with the chunks done and the chunks known so far.

    Raises:
        InputError: An argument or a file's content cannot be used, or the volume would pass a limit.
        FileError: A file cannot be read or written.
    """
    voxel_size = _checks.positive(voxel_size, "voxel_size")
    tiers = settings.checked_tiers(radius_tiers)
    chunk_level = settings.checked_chunk_level(chunk_size, voxel_size)
    padding = _checks.not_negative(padding, "padding")
    headroom = None if headroom is None else _checks.not_negative(headroom, "headroom")
    bodies = settings.checked_water(water)
    links = _checks.flag(hierarchy, "hierarchy")
    if _checks.not_negative(max_bytes, "max_bytes", infinite=True) < LEAST_MAX_BYTES and path is None:
        raise InputError(f"max_bytes must be at least {LEAST_MAX_BYTES}, not {max_bytes:g}")
    if bounds is not None and (padding or headroom):
        raise InputError("padding and headroom widen the default bounds: give either them or bounds")
    box = None if bounds is None else settings.checked_bounds(bounds)
    file = None if path is None else checked_path(path)
    if file:
        check_folder(file)

    with Workers(workers, progress, executor) as pool:
        sources, crs = in_one_frame(as_sources(source))
        corners = None if box is None else world_bounds(box, crs)
        sources = with_shapes_placed(sources, crs, corners, tiers[-1] + 2 * voxel_size)
        warn_about(sources, voxel_size)
        if corners is None:
            corners = settings.default_bounds(sources, voxel_size, tiers[-1], padding, headroom, bodies)
        grid = Grid(tuple(corners[0].tolist()), tuple(corners[1].tolist()), voxel_size, chunk_level)
        room = (room_beside(file), "what the disk has room for") if file else (max_bytes, "max_bytes")
        Demand(sources, corners, tiers, *room, has_chunk_size=chunk_size is not None).check(grid)
        check_reach(sources, grid)

        recipe = Recipe.of(grid, tiers, links)
        scenery = scenery_of(sources, grid, recipe, max(max_bytes, DEFAULT_MAX_BYTES) if file else max_bytes, pool)
        overhangs = overhangs_of(sources, grid)
        if file:
            build_file(file, Header(grid, tiers, links, overhangs, crs, bodies), scenery, recipe, pool)
            return load(file, max_bytes)
        return assembled(grid, build_chunks(scenery, grid, recipe, max_bytes, pool), tiers, overhangs, crs, bodies)


def scenery_of(sources: Sequence[Source], grid: Grid, recipe: Recipe, max_bytes: float, pool: Workers) -> Scenery:
    meshes = [item for item in sources if isinstance(item, Mesh)]
    check_rows(sum(len(mesh.faces) for mesh in meshes), "triangles")
    boxes = [NO_BOXES]
    boxes += [boxes_of(item, grid, recipe.halo) for item in sources if isinstance(item, Shape | Voxels)]
    boxes += [inside_of(mesh, grid, recipe.halo, max_bytes, pool) for mesh in meshes if mesh.fill == "inside"]
    check_rows(sum(map(len, boxes)), "boxes of voxels")
    return Scenery(
        sheets=soup_of([mesh for mesh in meshes if mesh.fill == "below"], grid),
        surfaces=soup_of([mesh for mesh in meshes if mesh.fill != "below"], grid),
        boxes=np.concatenate(boxes),
        clouds=[item for item in sources if isinstance(item, Points)],
        terrains=[item for item in sources if isinstance(item, Terrain)],
    )


def overhangs_of(sources: Sequence[Source], grid: Grid) -> tuple[bool, ...]:
    """Whether any source reaches past each face of the voxels: the three low ones, then the three high ones."""
    corners = grid.to_voxels(np.array([source.bounds for source in sources]))
    beyond = np.concatenate([-corners[:, 0].min(axis=0), corners[:, 1].max(axis=0) - grid.size])
    return tuple((beyond > grid.slack / 4).tolist())
