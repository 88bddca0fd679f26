"""Decides what each source blocks besides its own surface: what was not seen is not free."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from itertools import accumulate

import numpy as np

from navkit._utils.messages import Argument, warn
from navkit.geometry import Mesh, Points, Shape, Source, Terrain, Voxels
from navkit.geometry.clouds.blocks import Blocks
from navkit.geometry.clouds.tiles import judged
from navkit.geometry.voxels import PartlySeenVoxels
from navkit.volume.building.chunks import BuildInputs, soup_of
from navkit.volume.building.fill_inside import inside_of
from navkit.volume.building.limits import check_rows
from navkit.volume.building.scans import solid_scan
from navkit.volume.building.sheets import as_ground, holes_of
from navkit.volume.building.solids import NO_BOXES, Boxes, boxes_of, cell_boxes, without
from navkit.volume.building.sparse_clouds import closing_radius, widened
from navkit.volume.building.terrain_tops import terrain_grids
from navkit.volume.context import Assumption, GroundModel, HeightGrid, Kind
from navkit.volume.grid import Grid
from navkit.volume.workers import Workers


def filled(
    sources: Sequence[Source],
    grid: Grid,
    halo: int,
    max_bytes: float,
    pool: Workers,
    *,
    obstacle_tier: float | None = None,
) -> tuple[BuildInputs, GroundModel, frozenset[Assumption], float]:
    """Turns sources into a build's inputs, its ground, the assumptions made, and the least tier that is safe.

    Beyond a whole map all is unknown. An obstacle says nothing of the space beyond it. It is added to a volume
    whose smallest tier is `obstacle_tier`, so its sparse clouds are widened until that tier is safe.
    """
    is_whole_map = obstacle_tier is None
    near = np.array([grid.low, grid.high]) + (halo + 1) * grid.voxel_size * np.array([[-1], [1]])
    meshes = [item for item in sources if isinstance(item, Mesh)]
    check_rows(sum(len(mesh.faces) for mesh in meshes), "triangles")
    boxes = [NO_BOXES, *(boxes_of(item, grid, halo) for item in sources if isinstance(item, Shape | Voxels))]
    boxes += [inside_of(mesh, grid, halo, max_bytes, pool) for mesh in meshes if mesh.fill == "inside"]
    unseen = _round_maps(sources, grid) if is_whole_map else NO_BOXES

    grounds = pool.run(lambda: list(filter(None, map(as_ground, meshes))))
    others = [mesh for mesh in meshes if mesh.fill != "below" and all(mesh is not sheet.mesh for sheet in grounds)]
    ends = accumulate(len(sheet.mesh.faces) for sheet in grounds)

    terrains = terrain_grids([item for item in sources if isinstance(item, Terrain)], near)
    grids: list[tuple[Kind, HeightGrid]] = [("terrain", _with_nan_outside(heights)) for heights in terrains]
    points: list[tuple[Blocks, bool]] = []
    solid, scans, least_tier = [], [], 0.0
    for sheet in grounds:
        insets = [item.bounds for item in sources if item is not sheet.mesh and not isinstance(item, Shape)]
        if holes := holes_of(sheet, insets):
            scans.append(holes)
    for cloud, footprint in pool.run(partial(judged, [item for item in sources if isinstance(item, Points)])):
        points.append((Blocks([(cloud.noise, None)]), False))
        if footprint:
            solid.append(cloud)
            if scan := pool.run(partial(solid_scan, cloud, footprint, grid, near)):
                scans.append(scan.tops)
                grids.append(scan.ground)
        else:
            least_tier = max(least_tier, radius := closing_radius(cloud, grid.voxel_size))
            if obstacle_tier is not None and radius > obstacle_tier:
                warn(
                    f"{cloud!r} is too sparse to make a closed surface, so each point is widened by "
                    f"{radius - obstacle_tier:.2g} m. For separate obstacles, use {Argument('fill', 'points')}."
                )
                boxes.append(widened(cloud, radius - obstacle_tier, grid, halo))
            points.append((cloud.internal.near(near), cloud.fill == "below"))
    check_rows(sum(map(len, boxes)) + len(unseen), "boxes of voxels")

    inputs = BuildInputs(
        sheets=soup_of([mesh for mesh in meshes if mesh.fill == "below"], grid),
        surfaces=soup_of([*(sheet.mesh for sheet in grounds), *others], grid),
        boxes=np.concatenate([*boxes, unseen]),
        grounds=[(end, sheet.thickness / grid.voxel_size) for end, sheet in zip(ends, grounds, strict=True)],
        points=points,
        terrains=terrains,
        scans=scans,
        needs_ground=is_whole_map and (bool(solid) or any(isinstance(item, Terrain) for item in sources)),
    )
    assumed: dict[Assumption, object] = {
        "solid below": any(np.nanmax(sheet.cover.low) > grid.low[2] + grid.voxel_size for sheet in grounds)
        or any(cloud.fill is None for cloud in solid),
        "no ground": inputs.needs_ground,
        "round a map": len(unseen),
        "inside a map": any(isinstance(item, PartlySeenVoxels) for item in sources),
    }
    return inputs, GroundModel(grids), frozenset(name for name, is_so in assumed.items() if is_so), least_tier


def _with_nan_outside(grid: HeightGrid) -> HeightGrid:
    is_outside = np.isinf(grid.heights)
    return grid._replace(heights=np.where(is_outside, np.nan, grid.heights)) if is_outside.any() else grid


def _round_maps(sources: Sequence[Source], grid: Grid) -> Boxes:
    """Returns the voxels in no voxel map, nor in another source's box or the sky above one that is not in a map."""
    maps = [item.bounds[:, :2] for item in sources if isinstance(item, Voxels)]
    if not any(isinstance(item, Voxels) and item.unknown == "blocked" for item in sources):
        return NO_BOXES
    unseen = np.array([[0, 0, 0, *grid.size]], np.int32)
    for item in sources:
        if not isinstance(item, Shape):
            corners = grid.to_voxels(item.bounds)
            plan = item.bounds[:, :2]
            if isinstance(item, Terrain) or not any(((low <= plan) & (plan <= high)).all() for low, high in maps):
                corners[1, 2] = np.inf
            for seen in cell_boxes(corners.reshape(1, 6), grid, 0):
                unseen = without(unseen, seen)
    return unseen


def overhangs_of(sources: Sequence[Source], grid: Grid) -> tuple[bool, ...]:
    """Tells whether any source reaches past each face of the voxels: the three low ones, then the three high ones."""
    noise = [item.noise for item in sources if isinstance(item, Points)]
    corners = grid.to_voxels(np.concatenate([*(source.bounds for source in sources), *noise]))
    beyond = np.concatenate([-corners.min(axis=0), corners.max(axis=0) - grid.size])
    return tuple((beyond > grid.slack / 4).tolist())
