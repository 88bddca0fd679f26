"""From sources to a `Volume`."""

from __future__ import annotations

import os
from collections.abc import Sequence
from concurrent.futures import Executor

import numpy as np
from numpy.typing import ArrayLike

from navkit._utils import validate
from navkit._utils.files import check_folder
from navkit._utils.messages import Argument, warn
from navkit._utils.progress import Progress, reading
from navkit.errors import InputError
from navkit.geometry import Box, LatLon, Water
from navkit.geometry.bounds import checked_bounds
from navkit.geometry.geographic_shapes import check_degrees
from navkit.geometry.terrain import is_void
from navkit.readers import SourceLike, as_sources
from navkit.readers.sources import opened
from navkit.readers.windows import Site, read_site
from navkit.volume.building import limits, settings
from navkit.volume.building.assembly import build_chunks
from navkit.volume.building.chunks import ChunkSpec
from navkit.volume.building.common_crs import datum_error, extent_of, in_one_frame, unread_of, with_shapes_placed
from navkit.volume.building.fill import filled, overhangs_of
from navkit.volume.building.source_checks import check_in_metres, check_together
from navkit.volume.context import Context
from navkit.volume.grid import Grid
from navkit.volume.storage.database import checked_path
from navkit.volume.storage.header import Header
from navkit.volume.storage.loading import load
from navkit.volume.storage.saving import build_file
from navkit.volume.volume import Volume, assembled
from navkit.volume.workers import Cluster, Workers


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
    max_bytes: float = limits.DEFAULT_MAX_BYTES,
    workers: int | None = None,
    executor: Executor | Cluster | None = None,
    path: str | os.PathLike[str] | None = None,
    progress: Progress = None,
) -> Volume:
    """Turns geometry into a volume to plan in. Lengths are metres, and Z is up.

    Args:
        source: The path of a file, a folder or glob of tiles, a `Mesh`, `Points`, `Terrain`, `Voxels`, a shape, an
            object of xarray, trimesh, PyVista, Open3D or laspy, or a list of these.
            To set a file's up axis, units, coordinate system or fill, pass `read(path, ...)`.
        voxel_size: A voxel's edge. A way is sure to be found if it is 3.5 voxels clearer than the tier's radius.
        chunk_size: A chunk's edge: a power of two of voxels, from 4 to 1024. By default 256 voxels.
        radius_tiers: The vehicle radii to prepare. A route uses the smallest that fits. 0 means no dilation.
            Those that could pass between the points of a sparse cloud are raised, unless its `fill` is "points".
        bounds: `(low, high)`, the box that confines a vehicle's centre. By default the geometry's box plus headroom.
            Two `LatLon`s, south-west and north-east, give the box that holds their four corners. Of a raster or a LAS
            file, only the part that they need is read.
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
            the same call goes on where it stopped. The sources must fit in memory, as must a mesh's `fill="inside"`.
        progress: `None` shows a bar in a terminal or notebook once a build has taken a second, `True` always, and
            `False` never. A function is called with the chunks done and the chunks known so far, and before
            that likewise with the blocks of a long read.

    Raises:
        InputError: An argument or a file's content cannot be used, or the volume would pass a limit.
        FileError: A file cannot be read or written.

    Examples:
        >>> volume = nk.build(nk.Sphere((5, 5, 5), 2), voxel_size=0.25, radius_tiers=(0.5, 1), padding=3, headroom=0)
        >>> volume.shape, volume.radius_tiers
        ((40, 40, 40), (0.5, 1.0))
    """
    voxel_size = settings.checked_voxel_size(voxel_size)
    tiers = settings.checked_tiers(radius_tiers)
    chunk_level = settings.checked_chunk_level(chunk_size, voxel_size)
    padding = validate.not_negative(padding, "padding")
    headroom = None if headroom is None else validate.not_negative(headroom, "headroom")
    bodies = settings.checked_water(water)
    with_graph = validate.flag(hierarchy, "hierarchy")
    limit_name = str(Argument("max_bytes", is_noun=True))
    if validate.not_negative(max_bytes, limit_name, infinite=True) < limits.LEAST_MAX_BYTES and path is None:
        raise InputError(f"{limit_name} must be at least {limits.LEAST_MAX_BYTES}, not {max_bytes:g}")
    if bounds is not None and (padding or headroom):
        raise InputError("padding and headroom widen the default bounds: give either them or bounds")
    box = None if bounds is None else checked_bounds(bounds)
    file = None if path is None else checked_path(path)
    if file:
        check_folder(file)

    reach = settings.reach_of(tiers, voxel_size)
    with Workers(workers, progress, executor) as pool, reading(progress):
        site = source if isinstance(source, Site) else None  # which the command line has read
        if site is None and box is not None:
            site = read_site(opened(source), box, reach)
        given, corners = (as_sources(source), None) if site is None else (site.sources, site.corners)
        sources, crs = in_one_frame(given, site.crs if site else None)
        unread = np.concatenate([unread_of(given, crs), *([site.unread] if site else [])])
        check_degrees([("bounds", box)] if box else [], crs, extent_of(sources))
        together, sources = sources, with_shapes_placed(sources, crs, corners, tiers[-1] + 2 * voxel_size)
        check_together(given, together, unread)
        check_in_metres(given, crs)
        if is_unbounded := corners is None:
            limits.check_scale(sources, voxel_size)
        room = (limits.room_beside(file), "what the disk has room for") if file else (max_bytes, limit_name)
        memory = max(max_bytes, limits.DEFAULT_MAX_BYTES) if file else max_bytes
        while True:
            if corners is None or is_unbounded:
                corners = settings.default_bounds(sources, voxel_size, tiers[-1], padding, headroom, bodies)
            grid = Grid(tuple(corners[0].tolist()), tuple(corners[1].tolist()), voxel_size, chunk_level)
            limits.SizeLimits(sources, corners, tiers, *room, chunk_size is not None, crs is not None).check(grid)
            limits.check_reach(sources, grid)
            halo = ChunkSpec.of(grid, tiers, with_graph).halo
            unknown = [Box(*np.insert(part, 2, corners[:, 2] + (-reach, reach), 1)) for part in unread]
            whole = [*sources, *unknown]
            inputs, ground, assumptions, least = filled(whole, grid, halo, memory, pool)
            if least <= tiers[0]:
                break
            warn(
                f"a cloud is too sparse to make a closed surface, so the smallest tier is raised to {least:g} m, which "
                f"cannot pass between its points. For separate obstacles, read it with {Argument('fill', 'points')}."
            )
            tiers = settings.checked_tiers(np.maximum(tiers, least))
        plans = [*unread, *(each.bounds[:, :2] for each in sources if is_void(each))]  # of no known height
        flats = (Box(*np.insert(plan, 2, grid.low[2], 1)) for plan in plans)
        overhangs = overhangs_of([*(each for each in sources if not is_void(each)), *flats], grid)
        context = Context(overhangs, crs, bodies, ground, datum_error(given, crs, grid), assumptions)
        header = Header(grid, tiers, with_graph, context)
        if file:
            build_file(file, header, inputs, pool)
            return load(file, max_bytes)
        return assembled(grid, build_chunks(inputs, grid, header.spec, max_bytes, pool), tiers, context)
