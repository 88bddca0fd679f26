"""The immutable world that routes are planned in, and what can be asked of it."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from functools import partial, wraps
from typing import TYPE_CHECKING, Any, ParamSpec, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from navkit._core.collision import collision
from navkit._core.search.search import Method, Outcome
from navkit._utils import validate
from navkit._utils.html import html_table
from navkit._utils.validate import Floats
from navkit.errors import InputError
from navkit.geometry import LatLon, Water, geodesy, labelled
from navkit.geometry.places import Places
from navkit.volume import dense, distances, planner_pool, visibility
from navkit.volume.building.assembly import FreeSpace, free_space, tier_of
from navkit.volume.building.chunks import Chunk
from navkit.volume.building.limits import MAX_RAY_REACH, format_bytes
from navkit.volume.building.settings import RegionLike
from navkit.volume.context import Context
from navkit.volume.graph_arrays import Hierarchy, hierarchy_of
from navkit.volume.grid import Grid
from navkit.volume.internal import VolumeData, point_arrays, scalar_or_array
from navkit.volume.storage.paging import PageCache
from navkit.volume.tile_cache import TileCache

if TYPE_CHECKING:
    import trimesh
    import xarray
    from pyproj import CRS

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")


def reads_pages(function: Callable[_Arguments, _Result]) -> Callable[_Arguments, _Result]:
    """Decorates a function that runs kernels on the volume that it takes first, so that an unread page is an error."""

    @wraps(function)
    def checked(*arguments: _Arguments.args, **options: _Arguments.kwargs) -> _Result:
        try:
            return function(*arguments, **options)
        finally:
            if isinstance(volume := arguments[0] if arguments else options.get("volume"), Volume):
                volume.internal.raise_if_unread()

    return checked


class Volume:
    """Free and blocked space inside a box, made by `build`. It never changes, so threads can share it.

    Queries take world points of shape (3,) or (..., 3), which broadcast, `LatLon`s or `AboveGround`s, and give one
    answer or an array of them. Their `radius` is rounded up to a tier: it defaults to the smallest, and 0 asks about
    the geometry's own voxels, except in `connected` and `hierarchy`. The bounds are closed, and all outside them is
    blocked. A `region` is a `Box`, or its two corners.

    A point on the plane between two voxels belongs to the upper one. A line never slips between blocked voxels that
    share only an edge.

    Examples:
        >>> volume = nk.build(nk.Box((4, 0, 0), (6, 6, 10)), bounds=((0, 0, 0), (10, 10, 10)))
        >>> volume.is_free([(1, 1, 5), (5, 1, 5)]).tolist()
        [True, False]
        >>> volume.segment_free((1, 9, 5), (9, 9, 5))
        True
    """

    __slots__ = ("__weakref__", "internal")

    def __init__(self, internal: VolumeData) -> None:
        self.internal = internal  # for navkit's own packages: no part of the public interface

    @property
    def bounds(self) -> Floats:
        """The low and high corner of the box that confines a vehicle's centre, shape (2, 3)."""
        return validate.frozen(np.array([self.internal.grid.low, self.internal.grid.high]))

    @property
    def anchor(self) -> Floats:
        """The low corner, from which the voxels are counted, shape (3,)."""
        return validate.frozen(np.array(self.internal.grid.low))

    @property
    def voxel_size(self) -> float:
        """A voxel's edge, in metres."""
        return self.internal.grid.voxel_size

    @property
    def chunk_size(self) -> float:
        """A chunk's edge, in metres."""
        return math.ldexp(self.internal.grid.voxel_size, self.internal.grid.chunk_level)

    @property
    def shape(self) -> tuple[int, int, int]:
        """How many voxels there are along x, y and z."""
        return self.internal.grid.size

    @property
    def radius_tiers(self) -> tuple[float, ...]:
        """The radii that it was built for, in metres, in rising order."""
        return tuple(space.radius for space in self.internal.spaces)

    @property
    def has_hierarchy(self) -> bool:
        """Whether it was built with the graph that hierarchical search needs."""
        return self.internal.spaces[0].graph is not None

    @property
    def crs(self) -> CRS | None:
        """The metric coordinate system of world points, as pyproj's class. `None` is a local frame."""
        return self.internal.crs

    @property
    def datum_error(self) -> float:
        """Metres by which a `LatLon` may be misplaced on the map, as PROJ states it for the datum shifts in use.

        It includes the rounding of a float32 source that is over a quarter voxel. It is infinite where PROJ states
        none. Default margins allow for it.
        """
        return self.internal.context.datum_error

    @property
    def water(self) -> tuple[Water, ...]:
        """The bodies of water that it was built with."""
        return self.internal.water

    @property
    def nbytes(self) -> int:
        """The bytes that the octrees, the graphs and the ground's heights take when all are there."""
        return self.internal.nbytes

    @property
    def paged_bytes(self) -> int:
        """Of a loaded volume: how much of its file is unpacked in memory now, which `max_bytes` bounds."""
        return self.internal.page_cache.nbytes if self.internal.page_cache else 0

    @property
    @reads_pages
    def digest(self) -> str:
        """A SHA-256 of the content, in hexadecimal. Volumes with the same digest give the same routes.

        It does not depend on `workers`, or on the geometry's order or format while its coordinate system and fills stay
        the same. It may depend on how a map is cut into tiles or windows.
        """
        return self.internal.digest()

    def to_world(self, places: Places) -> Floats:
        """Converts a `LatLon` or an `AboveGround`, or a list of them, to world points of shape (3,) or (n, 3)."""
        return np.array(self.internal.points(places=places)[0])

    def to_latlon(self, points: ArrayLike) -> Floats:
        """Converts world points to rows of WGS 84 latitude, longitude and the same height."""
        crs = geodesy.required_crs(self.crs, "to_latlon gives latitude and longitude")
        (world,) = self.internal.points(points=points)
        return np.concatenate([geodesy.moved(world[..., :2], crs, geodesy.WGS84)[..., ::-1], world[..., 2:]], -1)

    def ground(self, xy: ArrayLike | LatLon | Sequence[LatLon]) -> Any:
        """Returns the z of the bare ground at each (x, y): a terrain, a scan's ground class or the lowest surface.

        It is NaN outside the bounds, and where there is no ground. A third coordinate has no effect.
        """
        return self.internal.ground_heights(xy)

    def prefetch(self, region: RegionLike) -> None:
        """Reads the chunks of a loaded volume that meet the box, as far as they fit, so that no query waits."""
        pages = self.internal.pages_in(region)
        if self.internal.page_cache:
            self.internal.page_cache.prefetch(pages)

    def pin(self, region: RegionLike) -> ExitStack:
        """Reads chunks as `prefetch` does, and keeps them until the `with` block ends or the result is closed.

        Raises:
            InputError: All that is pinned would pass `max_bytes`.
        """
        pages = self.internal.pages_in(region)
        with ExitStack() as pin:
            if self.internal.page_cache:
                self.internal.page_cache.pin(pages)
                pin.callback(self.internal.page_cache.unpin, pages)
                self.internal.page_cache.prefetch(pages)
            return pin.pop_all()

    def verify(self) -> None:
        """Reads and checks all of a loaded volume's file now, and keeps none of it.

        Raises:
            InputError: The file is damaged.
        """
        if self.internal.page_cache:
            for page in self.internal.pages_in(None):
                self.internal.page_cache.fetch(page)

    def is_free(self, points: Places, radius: float | None = None) -> Any:
        """Tells whether a vehicle of `radius` may be at each point.

        True is a proof; false may be up to 3.5 voxels early.
        """
        kernel = partial(collision.points_free, self.internal.tier(radius))
        return self._query(kernel, bool, 2**18, points=points)

    def segment_free(self, a: Places, b: Places, radius: float | None = None, *, spare: float = 0) -> Any:
        """Tells whether a vehicle of `radius` may fly straight from each `a` to each `b`.

        With `spare`, the whole capsule of that many metres round the segment must be free and inside the bounds. That
        proves the tier's radius plus `spare`, which may be more than any tier.
        """
        spare = validate.not_negative(spare, "spare")
        kernel = partial(collision.segments_free, self.internal.tier(radius), spare)
        return self._query(kernel, bool, 2**5 if spare else 2**10, a=a, b=b)

    def raycast(
        self, origins: Places, directions: ArrayLike, radius: float = 0, *, max_distance: float = math.inf
    ) -> Any:
        """Returns the metres that each ray goes to a blocked voxel, or infinity if it meets none in the bounds."""
        limit = validate.not_negative(max_distance, "max_distance", infinite=True)
        starts, ways = point_arrays(origins=self.internal.in_world(origins, "origins"), directions=directions)
        if not (np.abs(self.internal.grid.to_voxels(starts)) <= MAX_RAY_REACH).all():
            raise InputError(f"origins must be within {MAX_RAY_REACH} voxels of the bounds")
        longest = np.abs(ways).max(axis=-1, keepdims=True)
        if not longest.all():
            raise InputError("directions must not be zero")
        ways = ways / longest
        ways /= np.linalg.norm(ways, axis=-1, keepdims=True)
        kernel = partial(collision.cast_rays, self.internal.tier(radius), limit)
        return scalar_or_array(self.internal.in_batches(kernel, (starts, ways), float, 2**10))

    def nearest_free(self, points: Places, radius: float | None = None, *, max_distance: float = math.inf) -> Floats:
        """Returns each point if it is free, or else the nearest free one, or NaN if none is within `max_distance`.

        A moved point lies 1/128 voxel inside free space. It may be on the other side of a wall.
        """
        limit = validate.not_negative(max_distance, "max_distance", infinite=True)
        kernel = partial(collision.nearest_free, self.internal.tier(radius), limit)
        return self.internal.in_batches(kernel, self.internal.points(points=points), float, 2, each=(3,))

    def clearance(self, points: Places, *, max_distance: float = math.inf) -> Any:
        """Returns the metres from each point to the geometry's nearest voxel, or infinity beyond `max_distance`.

        What is inside the bounds is no nearer, and up to √3 voxels farther.
        """
        limit = validate.not_negative(max_distance, "max_distance", infinite=True)
        return self._query(partial(collision.clearances, self.internal.occupancy, limit), float, 2**6, points=points)

    @reads_pages
    def distance_field(self, region: RegionLike | None = None, *, workers: int | None = None) -> Floats:
        """Returns the metres to the geometry from each voxel that meets `region`, indexed as `to_array` is.

        Each is the exact distance from the voxel's centre to the centre of the nearest blocked voxel, which may be
        outside `region`: 0 in a blocked voxel, and infinity if there is none. `clearance` measures to that voxel's
        surface instead, and so gives up to √3/2 voxel less. Only `clearance` is never more than the true distance.

        Raises:
            InputError: The grid would have over 2²⁸ voxels.

        Examples:
            >>> volume = nk.build(nk.Voxels(np.arange(4).reshape(4, 1, 1) == 0), voxel_size=1)
            >>> volume.distance_field()[:, 0, 0].tolist(), volume.clearance((3.5, 0.5, 0.5))
            ([0.0, 1.0, 2.0, 3.0], 2.5)
        """
        return distances.distance_field(self.internal, self.internal.window(region), workers)

    def visible(self, eyes: Places, points: Places, *, workers: int | None = None) -> Any:
        """Tells whether each eye sees its point. `eyes[:, None]` asks each eye about every point.

        A point on a surface is seen from its own side, also at a slant. The answer is as fine as the voxels: it may
        be wrong where the line passes within a voxel's diagonal of an edge, and both faces of a wall that is thinner
        than that may be seen. A terrain counts as its bilinear surface. An eye inside other geometry's voxels sees
        nothing, and nothing is seen outside the bounds, from there, or through unknown space.

        Examples:
            >>> volume = nk.build(nk.Box((4, 0, 0), (6, 6, 10)), bounds=((0, 0, 0), (10, 10, 10)))
            >>> volume.visible((1, 1, 9), [(4, 5, 2), (6, 5, 2)]).tolist()
            [True, False]
        """
        places = self.internal.points(eyes=eyes, points=points)
        return scalar_or_array(visibility.visible(self.internal, places[0], places[1], workers))

    def connected(self, a: Places, b: Places, radius: float | None = None) -> Any:
        """Tells whether `plan` would find a route from each `a` to each `b`. Without a hierarchy it has to search."""
        space = self.internal.space(radius)
        kernel = space.graph.find_joined if space.graph else partial(_search_each, space)
        return self._query(kernel, bool, 2**10, a=a, b=b)

    @reads_pages
    def hierarchy(self, region: RegionLike | None = None, radius: float | None = None) -> Hierarchy:
        """Lists the clusters, portals and edges of the tier that `plan` would use, in chunks that meet `region`."""
        chunks = self.internal.grid.chunks_meeting(self.internal.corners(region))
        return hierarchy_of(self.internal.graph(radius, "hierarchy()"), self.internal.grid, chunks)

    @reads_pages
    def to_array(self, region: RegionLike | None = None, radius: float = 0) -> NDArray[np.bool_]:
        """Tells which of the voxels that meet `region` are blocked, indexed `[x, y, z]`.

        `voxel_bounds` says where they are.

        `radius` gives a tier in place of the geometry's own voxels, as in `occupied_centres` and `to_trimesh`.
        """
        return dense.as_array(self.internal.tier(radius), self.internal.window(region))

    @reads_pages
    def occupied_centres(self, region: RegionLike | None = None, radius: float = 0) -> Floats:
        """Returns the world point at the middle of each blocked voxel that meets `region`, shape (n, 3)."""
        voxels = dense.blocked_voxels(self.internal.tier(radius), self.internal.window(region))
        return self.anchor + self.voxel_size * (voxels + 0.5)

    @reads_pages
    def to_trimesh(self, region: RegionLike | None = None, radius: float = 0) -> trimesh.Trimesh:
        """Returns the surface of the blocked voxels that meet `region`, in world coordinates, with its faces merged.

        Merging leaves T-junctions, so the mesh has no holes but is not watertight.
        """
        import trimesh

        corners, faces = dense.surface(self.internal.tier(radius), self.internal.window(region), 0)
        return trimesh.Trimesh(self.anchor + self.voxel_size * corners, faces, process=False)

    def to_voxel_grid(self, region: RegionLike | None = None, radius: float = 0) -> trimesh.voxel.VoxelGrid:
        """Returns `to_array` as trimesh's `VoxelGrid`, in its place in the world."""
        import trimesh

        transform = np.diag([*[self.voxel_size] * 3, 1])
        transform[:3, 3] = self.voxel_bounds(region)[0] + self.voxel_size / 2
        return trimesh.voxel.VoxelGrid(self.to_array(region, radius), transform)  # type: ignore[no-untyped-call]

    def to_xarray(self, region: RegionLike | None = None, radius: float = 0) -> xarray.DataArray:
        """Returns `to_array` with the voxels' centres as `x`, `y` and `z`, and any system as `spatial_ref`.

        `build` makes the same voxels of it, at the same `voxel_size`.
        """
        blocked, corner = self.to_array(region, radius), self.voxel_bounds(region)[0]
        return labelled.as_xarray(blocked, corner, self.voxel_size, self.crs)

    def voxel_bounds(self, region: RegionLike | None = None) -> Floats:
        """Returns the low and high world corner of the voxels that meet `region`, shape (2, 3)."""
        return self.anchor + self.voxel_size * self.internal.window(region)

    def _query(self, kernel: Callable[..., None], dtype: type, batch: int, **places: Places) -> Any:
        """Runs a kernel that gives one answer for each row of the places."""
        return scalar_or_array(self.internal.in_batches(kernel, self.internal.points(**places), dtype, batch))

    def __reduce__(self) -> tuple[Any, ...]:
        data = self.internal
        data.raise_if_unread()
        return assembled, (data.grid, data.chunks(), self.radius_tiers, data.context, data.page_cache)

    def __repr__(self) -> str:
        sides = " x ".join(f"{side:.5g}" for side in np.ptp(self.bounds, axis=0))
        settings = f"voxel_size={self.voxel_size:g}, radius_tiers={self.radius_tiers}"
        corner = ", ".join(f"{round(low, 3) + 0.0:.10g}" for low in self.internal.grid.low)
        return f"Volume({sides} m from ({corner}), {settings}, {self.nbytes / 1e6:.3g} MB)"

    def _repr_html_(self) -> str:
        facts = {
            "Bounds": " to ".join(f"({', '.join(f'{value:.10g}' for value in corner)})" for corner in self.bounds),
            "Voxels": f"{' x '.join(map(str, self.shape))}, of {self.voxel_size:g} m",
            "Radius tiers": f"{', '.join(f'{radius:g}' for radius in self.radius_tiers)} m",
            "Chunks": f"{math.prod(self.internal.grid.chunks)}, of {self.chunk_size:g} m",
            "Coordinates": self.crs and self.crs.name,
            "Water": ", ".join(map(repr, self.water)) or None,
            "Memory": format_bytes(self.nbytes),
        }
        return html_table("Volume", facts)


def assembled(
    grid: Grid,
    chunks: Sequence[Chunk],
    tiers: Sequence[float],
    context: Context,
    page_cache: PageCache | None = None,
    tiles: TileCache | None = None,
) -> Volume:
    """Joins the chunks of a grid into a volume. A snapshot takes the `tiles` of its original."""
    spaces = [free_space([chunk.tiers[i] for chunk in chunks], grid, radius) for i, radius in enumerate(tiers)]
    occupancy = tier_of([chunk.occupancy for chunk in chunks], grid)
    objects = [chunk.objects for chunk in chunks if chunk.objects is not None]
    without_terrain = tier_of(objects, grid) if objects else None
    tiles = tiles or TileCache(page_cache)
    return Volume(VolumeData(grid, occupancy, without_terrain, spaces, context, page_cache, tiles))


def _search_each(space: FreeSpace, starts: Floats, goals: Floats, found: NDArray[np.bool_]) -> None:
    planner = planner_pool.borrow()
    planner.open(space.tier, None, None, 2.0, planner_pool.NO_LIMIT, False)
    for i, (start, goal) in enumerate(zip(starts, goals, strict=True)):
        planner.begin(start, goal, Method.DIRECT)
        found[i] = planner_pool.run(planner) == Outcome.REACHED
    planner_pool.give_back(planner)
