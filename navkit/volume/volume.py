"""The immutable world that routes are planned in, and what can be asked of it."""

from __future__ import annotations

import hashlib
import math
import struct
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from navkit._core.collision import collision
from navkit._core.graph.graph import Graph
from navkit._core.octree.paging import Page
from navkit._core.octree.tier import Tier
from navkit._core.search.search import Method, Outcome
from navkit._utils import validate
from navkit._utils.html import html_table
from navkit._utils.validate import Floats
from navkit.errors import InputError
from navkit.geometry import LatLon, Water, geodesy
from navkit.geometry.places import Places, in_world
from navkit.volume import dense, planner_pool
from navkit.volume.batches import in_batches, point_arrays
from navkit.volume.building.assembly import FreeSpace, empty_tier, free_space, tier_of
from navkit.volume.building.chunks import Chunk, Layer, Recipe
from navkit.volume.building.common_crs import world_bounds
from navkit.volume.building.limits import MAX_RAY_REACH, in_units
from navkit.volume.building.settings import Region, checked_region
from navkit.volume.context import Context
from navkit.volume.extra_tier import widened
from navkit.volume.graph_arrays import Hierarchy, hierarchy_of
from navkit.volume.grid import Grid
from navkit.volume.storage.paging import Shelf, reads_pages

if TYPE_CHECKING:
    import trimesh
    from pyproj import CRS

_RADIUS_ROUNDING = 1e-12  # as a share: a tier of 0.3 fits a radius of 0.1 + 0.2
_KEPT_WIDER = 2
_PAGED_BATCH = 2**12  # rows, each of which may wait for the file


class Volume:
    """Free and blocked space inside a box, made by `build`. It never changes, so threads can share it.

    Queries take world points of shape (3,) or (..., 3), which broadcast, `LatLon`s or `AboveGround`s, and give one
    answer or an array of them. Their `radius` is rounded up to a tier: it defaults to the smallest, and 0 asks about
    the geometry's own voxels, except in `connected` and `hierarchy`. The bounds are closed, and all outside them is
    blocked. A `region` is a `Box`, or its two corners.
    """

    __slots__ = (
        "__weakref__",
        "_context",
        "_crs",
        "_digest",
        "_grid",
        "_objects",
        "_occupancy",
        "_open",
        "_overhangs",
        "_shelf",
        "_spaces",
        "_water",
        "_wider",
    )

    def __init__(
        self,
        grid: Grid,
        occupancy: Tier,
        objects: Tier | None,
        spaces: Sequence[FreeSpace],
        context: Context,
        shelf: Shelf | None,
    ) -> None:
        self._grid, self._occupancy, self._spaces = grid, occupancy, tuple(spaces)
        self._objects = objects  # the occupancy without the terrain, if there is one
        self._context, self._overhangs, self._crs, self._water = context, context.overhangs, context.crs, context.water
        self._shelf = shelf  # of the file that its pages are in
        self._digest: str | None = None
        self._open: dict[float, FreeSpace] = {}
        self._wider: tuple[Volume, ...] = ()  # the last few that `_with_room_for` made

    @property
    def bounds(self) -> Floats:
        """The low and high corner of the box that confines a vehicle's centre, shape (2, 3)."""
        return validate.frozen(np.array([self._grid.low, self._grid.high]))

    @property
    def anchor(self) -> Floats:
        """The low corner, from which the voxels are counted, shape (3,)."""
        return validate.frozen(np.array(self._grid.low))

    @property
    def voxel_size(self) -> float:
        """A voxel's edge, in metres."""
        return self._grid.voxel_size

    @property
    def chunk_size(self) -> float:
        """In metres."""
        return math.ldexp(self._grid.voxel_size, self._grid.chunk_level)

    @property
    def shape(self) -> tuple[int, int, int]:
        """How many voxels there are along x, y and z."""
        return self._grid.size

    @property
    def radius_tiers(self) -> tuple[float, ...]:
        """In metres, in rising order."""
        return tuple(space.radius for space in self._spaces)

    @property
    def has_hierarchy(self) -> bool:
        """Whether it was built with the graph that hierarchical search needs."""
        return self._spaces[0].graph is not None

    @property
    def crs(self) -> CRS | None:
        """The metric coordinate system of world points, as pyproj's class. `None` is a local frame."""
        return self._crs

    @property
    def datum_error(self) -> float:
        """Metres by which a `LatLon` may be misplaced on the map, as PROJ states it for the datum shifts in use.

        It is 0 without a coordinate system, and infinite where PROJ states none.
        """
        return self._context.datum_error

    @property
    def water(self) -> tuple[Water, ...]:
        """The bodies of water that it was built with."""
        return self._water

    @property
    def nbytes(self) -> int:
        """The bytes that the octrees, the links and the ground's heights take when all are there."""
        tables = {*self._undilated, *(table for space in self._spaces for table in (space.tier, space.graph) if table)}
        octrees = {octree for table in tables if isinstance(table, Tier) for octree in table.octrees}
        links = {links for table in tables if isinstance(table, Graph) for links in table.portal_graphs}
        return sum(part.nbytes for parts in (tables, octrees, links) for part in parts) + self._context.ground.nbytes

    @property
    def paged_bytes(self) -> int:
        """Of a loaded volume: how much of its file is unpacked in memory now, which `max_bytes` bounds."""
        return self._shelf.nbytes if self._shelf else 0

    @property
    @reads_pages
    def digest(self) -> str:
        """A SHA-256 of the content, in hexadecimal. Volumes with the same digest give the same routes."""
        if self._digest is None:
            grid = self._grid
            settings = (grid.voxel_size, grid.chunk_level, self.has_hierarchy, *self._overhangs, *self.radius_tiers)
            numbers = (*grid.low, *grid.high, *settings)
            content = hashlib.sha256(struct.pack(f"<q{len(numbers)}d", len(numbers), *numbers))
            content.update(b"" if self._crs is None else self._crs.to_wkt().encode())
            content.update(b"".join(np.append(body.bounds, body.level).tobytes() for body in self._water))
            content.update(self._context.ground.digest())
            for tier in (*self._undilated, *(space.tier for space in self._spaces)):
                digests = {octree: _digest_of(octree.to_bytes()) for octree in set(tier.octrees)}
                content.update(b"".join(digests[octree] for octree in tier.octrees))
            self._digest = content.hexdigest()
        return self._digest

    def to_world(self, places: Places) -> Floats:
        """A `LatLon` or an `AboveGround`, or a list of them, as world points of shape (3,) or (n, 3)."""
        return np.array(self._points(places=places)[0])

    def to_latlon(self, points: ArrayLike) -> Floats:
        """World points as rows of WGS 84 latitude, longitude and the same height."""
        if self._crs is None:
            raise InputError("to_latlon needs a volume with a coordinate system: read its source with crs=")
        (world,) = self._points(points=points)
        return np.concatenate([geodesy.moved(world[..., :2], self._crs, geodesy.WGS84)[..., ::-1], world[..., 2:]], -1)

    def ground(self, xy: ArrayLike | LatLon | Sequence[LatLon]) -> Any:
        """The z of the bare ground at each (x, y), by a terrain or a scan's ground class, or else the lowest surface.

        It is NaN outside the bounds, and where there is no ground. A third coordinate has no effect.
        """
        level = validate.array(in_world(xy, "xy", self._crs), "xy")
        if level.shape[-1:] not in ((2,), (3,)):
            raise InputError(f"xy must have shape (2,) or (..., 2), not {level.shape}")
        (points,) = point_arrays(xy=np.concatenate([level[..., :2], np.zeros_like(level[..., :1])], axis=-1))
        heights = self._in_batches(partial(self._context.ground.find_heights, self._occupancy), [points], float, 2**12)
        is_inside = (np.clip(points, *self.bounds) == points)[..., :2].all(axis=-1)
        return _answer(np.where(is_inside, heights, np.nan))

    def prefetch(self, region: Region) -> None:
        """Of a loaded volume: reads the chunks that meet the box, as far as they fit, so that no query waits."""
        pages = self._pages_in(region)
        if self._shelf:
            self._shelf.prefetch(pages)

    def pin(self, region: Region) -> ExitStack:
        """As `prefetch`, and keeps them: until the `with` block ends, or `close()` is called on the result.

        Raises:
            InputError: All that is pinned would pass `max_bytes`.
        """
        pages = self._pages_in(region)
        with ExitStack() as pin:
            if self._shelf:
                self._shelf.pin(pages)
                pin.callback(self._shelf.unpin, pages)
                self._shelf.prefetch(pages)
            return pin.pop_all()

    def verify(self) -> None:
        """Of a loaded volume: reads and checks all of its file now, and keeps none of it.

        Raises:
            InputError: The file is damaged.
        """
        if self._shelf:
            for page in self._pages_in(None):
                self._shelf.fetch(page)

    def is_free(self, points: Places, radius: float | None = None) -> Any:
        """Whether a vehicle of `radius` may be at each point. True is a proof; false may be up to 3.5 voxels early."""
        kernel = partial(collision.points_free, self._tier(radius))
        return _answer(self._in_batches(kernel, self._points(points=points), bool, 2**18))

    def segment_free(self, a: Places, b: Places, radius: float | None = None, *, spare: float = 0) -> Any:
        """Whether a vehicle of `radius` may fly straight from each `a` to each `b`.

        With `spare`, the whole capsule of that many metres round the segment must be free and inside the bounds. That
        proves the tier's radius plus `spare`, which may be more than any tier.
        """
        spare = validate.not_negative(spare, "spare")
        kernel = partial(collision.segments_free, self._tier(radius), spare)
        return _answer(self._in_batches(kernel, self._points(a=a, b=b), bool, 2**5 if spare else 2**10))

    def raycast(
        self, origins: Places, directions: ArrayLike, radius: float = 0, *, max_distance: float = math.inf
    ) -> Any:
        """How many metres each ray goes until it meets a blocked voxel: infinity if it meets none inside the bounds."""
        limit = validate.not_negative(max_distance, "max_distance", infinite=True)
        starts, ways = point_arrays(origins=self._in_world(origins, "origins"), directions=directions)
        if not (np.abs(self._grid.to_voxels(starts)) <= MAX_RAY_REACH).all():
            raise InputError(f"origins must be within {MAX_RAY_REACH} voxels of the bounds")
        longest = np.abs(ways).max(axis=-1, keepdims=True)
        if not longest.all():
            raise InputError("directions must not be zero")
        ways = ways / longest
        ways /= np.linalg.norm(ways, axis=-1, keepdims=True)
        return _answer(
            self._in_batches(partial(collision.cast_rays, self._tier(radius), limit), (starts, ways), float, 2**10)
        )

    def nearest_free(self, points: Places, radius: float | None = None, *, max_distance: float = math.inf) -> Floats:
        """Each point if it is free, or else the nearest free one; NaN where there is none within `max_distance`.

        A moved point lies 1/128 voxel inside free space. It may be on the other side of a wall.
        """
        limit = validate.not_negative(max_distance, "max_distance", infinite=True)
        kernel = partial(collision.nearest_free, self._tier(radius), limit)
        return self._in_batches(kernel, self._points(points=points), float, 2, each=(3,))

    def clearance(self, points: Places, *, max_distance: float = math.inf) -> Any:
        """Metres from each point to the nearest voxel of the geometry; infinity if none is within `max_distance`.

        What is inside the bounds is no nearer, and up to √3 voxels farther.
        """
        kernel = partial(
            collision.clearances, self._occupancy, validate.not_negative(max_distance, "max_distance", infinite=True)
        )
        return _answer(self._in_batches(kernel, self._points(points=points), float, 2**6))

    def connected(self, a: Places, b: Places, radius: float | None = None) -> Any:
        """Whether `plan` would find a route from each `a` to each `b`. Without a hierarchy it has to search."""
        space = self._space(radius)
        ends = self._points(a=a, b=b)
        if space.graph is None:
            return _answer(self._in_batches(partial(_search_each, space), ends, bool, 2**10))
        here, there = (self._in_batches(space.graph.find_components, [points], np.int32, 2**10) for points in ends)
        return _answer(np.asarray((here == there) & (here >= 0)))

    @reads_pages
    def hierarchy(self, region: Region | None = None, radius: float | None = None) -> Hierarchy:
        """The clusters, portals and edges of the tier that `plan` would use, in the chunks that meet `region`."""
        chunks = self._grid.chunks_meeting(self._corners(region))
        return hierarchy_of(self._graph(radius, "hierarchy()"), self._grid, chunks)

    @reads_pages
    def to_array(self, region: Region | None = None, radius: float = 0) -> NDArray[np.bool_]:
        """Which of the voxels that meet `region` are blocked, indexed `[x, y, z]`. `voxel_bounds` says where they are.

        `radius` gives a tier in place of the geometry's own voxels, as in `occupied_centres` and `to_trimesh`.
        """
        return dense.as_array(self._tier(radius), self._window(region))

    @reads_pages
    def occupied_centres(self, region: Region | None = None, radius: float = 0) -> Floats:
        """The world point at the middle of each blocked voxel that meets `region`, shape (n, 3)."""
        return self.anchor + self.voxel_size * (dense.blocked_voxels(self._tier(radius), self._window(region)) + 0.5)

    @reads_pages
    def to_trimesh(self, region: Region | None = None, radius: float = 0) -> trimesh.Trimesh:
        """The surface of the blocked voxels that meet `region`, in world coordinates, with its faces merged."""
        import trimesh

        corners, faces = dense.surface(self._tier(radius), self._window(region), 0)
        return trimesh.Trimesh(self.anchor + self.voxel_size * corners, faces, process=False)

    def to_voxel_grid(self, region: Region | None = None, radius: float = 0) -> trimesh.voxel.VoxelGrid:
        """`to_array` as trimesh's `VoxelGrid`, in its place in the world."""
        import trimesh

        transform = np.diag([*[self.voxel_size] * 3, 1])
        transform[:3, 3] = self.voxel_bounds(region)[0] + self.voxel_size / 2
        return trimesh.voxel.VoxelGrid(self.to_array(region, radius), transform)  # type: ignore[no-untyped-call]

    def voxel_bounds(self, region: Region | None = None) -> Floats:
        """The low and high world corner of the voxels that meet `region`, shape (2, 3)."""
        return self.anchor + self.voxel_size * self._window(region)

    def __reduce__(self) -> tuple[Any, ...]:
        self._raise_if_unread()
        return assembled, (self._grid, self._chunks(), self.radius_tiers, self._context, self._shelf)

    def __repr__(self) -> str:
        sides = " x ".join(f"{high - low:.5g}" for low, high in zip(self._grid.low, self._grid.high, strict=True))
        settings = f"voxel_size={self.voxel_size:g}, radius_tiers={self.radius_tiers}"
        corner = ", ".join(f"{round(low, 3) + 0.0:.10g}" for low in self._grid.low)
        return f"Volume({sides} m from ({corner}), {settings}, {self.nbytes / 1e6:.3g} MB)"

    def _repr_html_(self) -> str:
        facts = {
            "Bounds": " to ".join(f"({', '.join(f'{value:.10g}' for value in corner)})" for corner in self.bounds),
            "Voxels": f"{' x '.join(map(str, self.shape))}, of {self.voxel_size:g} m",
            "Radius tiers": f"{', '.join(f'{radius:g}' for radius in self.radius_tiers)} m",
            "Chunks": f"{math.prod(self._grid.chunks)}, of {self.chunk_size:g} m",
            "Coordinates": self._crs and self._crs.name,
            "Water": ", ".join(map(repr, self._water)) or None,
            "Memory": in_units(self.nbytes),
        }
        return html_table("Volume", facts)

    @property
    def _recipe(self) -> Recipe:
        return Recipe.of(self._grid, self.radius_tiers, self.has_hierarchy, self._objects is not None)

    @property
    def _undilated(self) -> list[Tier]:
        return [self._occupancy] if self._objects is None else [self._occupancy, self._objects]

    def _in_world(self, places: Places, name: str) -> Any:
        return in_world(places, name, self._crs, self.ground)

    def _points(self, **named: Places) -> Sequence[Floats]:
        return point_arrays(**{name: self._in_world(places, name) for name, places in named.items()})

    def _raise_if_unread(self) -> None:
        """After kernels have run, and before what they found is used."""
        if self._shelf is not None and self._shelf.failure is not None:
            raise self._shelf.failure.with_traceback(None)

    @reads_pages
    def _in_batches(
        self,
        kernel: Callable[..., None],
        arrays: Sequence[Floats],
        dtype: DTypeLike,
        batch: int,
        each: tuple[int, ...] = (),
    ) -> NDArray[Any]:
        """Within a budget it goes chunk by chunk, so that none is read twice."""
        if self._shelf is None:
            return in_batches(kernel, arrays, dtype, batch, each)
        rows = [array.reshape(-1, 3) for array in arrays]
        order = np.argsort(self._grid.chunks_of(rows[0])) if self._shelf.max_bytes < math.inf else slice(None)
        results = np.empty((len(rows[0]), *each), dtype)
        results[order] = in_batches(kernel, [own[order] for own in rows], dtype, min(batch, _PAGED_BATCH), each)
        return results.reshape(arrays[0].shape[:-1] + each)

    def _corners(self, region: Region | None) -> Floats:
        return self.bounds if region is None else world_bounds(checked_region(region), self._crs)

    def _window(self, region: Region | None) -> dense.Window:
        return dense.window_of(self._grid, self._corners(region))

    def _pages_in(self, region: Region | None) -> list[Page]:
        tables: list[Sequence[object]] = [tier.octrees for tier in self._undilated]
        for space in self._spaces:
            tables += [space.tier.octrees, space.graph.portal_graphs] if space.graph else [space.tier.octrees]
        parts = (table[index] for index in self._grid.chunks_meeting(self._corners(region)) for table in tables)
        return list(dict.fromkeys(part for part in parts if isinstance(part, Page)))

    def _chunks(self) -> list[Chunk]:
        nothing = [None] * math.prod(self._grid.chunks)
        tiers = [
            map(Layer, own.tier.octrees, own.graph.portal_graphs if own.graph else nothing) for own in self._spaces
        ]
        objects = self._objects.octrees if self._objects else nothing
        return list(map(Chunk, self._occupancy.octrees, zip(*tiers, strict=True), objects))

    def _space(self, radius: float | None) -> FreeSpace:
        """The smallest tier that fits."""
        if radius is None:
            return self._spaces[0]
        needed = validate.not_negative(radius, "radius")
        for space in self._spaces:
            if space.radius >= needed * (1 - _RADIUS_ROUNDING):
                return space
        raise InputError(
            f"radius is {needed:.15g} m, above the volume's largest tier of {self._spaces[-1].radius:.15g} m: "
            f"build it with {needed:.15g} among its radius_tiers"
        )

    @reads_pages
    def _with_room_for(self, radius: float) -> Volume:
        """This volume, or if no tier fits, the same with one more."""
        if self._spaces[-1].radius >= radius * (1 - _RADIUS_ROUNDING):
            return self
        for wider in self._wider:
            if wider._spaces[-1].radius == radius:
                return wider
        spaces = (*self._spaces, widened(self._spaces[-1], self._grid, self._overhangs, radius))
        wider = Volume(self._grid, self._occupancy, self._objects, spaces, self._context, self._shelf)
        self._wider = (wider, *self._wider)[:_KEPT_WIDER]
        return wider

    def _open_space(self, radius: float) -> FreeSpace:
        """With nothing blocked, for the rules of a vehicle that finds the geometry by other means."""
        if radius not in self._open:
            self._open.setdefault(radius, FreeSpace(radius, empty_tier(self._grid), None))
        return self._open[radius]

    def _with_space(self, space: FreeSpace) -> Volume:
        """The same world with one tier alone, in which more may be blocked."""
        return Volume(self._grid, self._occupancy, self._objects, [space], self._context, self._shelf)

    def _tier(self, radius: float | None) -> Tier:
        is_point = radius is not None and validate.not_negative(radius, "radius") == 0
        return self._occupancy if is_point and self._spaces[0].radius else self._space(radius).tier

    def _graph(self, radius: float | None, user: str) -> Graph:
        graph = self._space(radius).graph
        if graph is None:
            raise InputError(f"{user} needs the hierarchy, and this volume was built with hierarchy=False")
        return graph


def assembled(
    grid: Grid,
    chunks: Sequence[Chunk],
    tiers: Sequence[float],
    context: Context,
    shelf: Shelf | None = None,
) -> Volume:
    spaces = [free_space(chunks, grid, rank, radius) for rank, radius in enumerate(tiers)]
    occupancy = tier_of([chunk.occupancy for chunk in chunks], grid)
    objects = [chunk.objects for chunk in chunks if chunk.objects is not None]
    return Volume(grid, occupancy, tier_of(objects, grid) if objects else None, spaces, context, shelf)


def _answer(results: NDArray[Any]) -> Any:
    return results if results.ndim else results.item()


def _digest_of(arrays: Sequence[bytes]) -> bytes:
    return b"".join(hashlib.sha256(array).digest() for array in arrays)


def _search_each(space: FreeSpace, starts: Floats, goals: Floats, found: NDArray[np.bool_]) -> None:
    planner = planner_pool.borrow()
    planner.open(space.tier, None, None, 2.0, planner_pool.NO_LIMIT, False)
    for i, (start, goal) in enumerate(zip(starts, goals, strict=True)):
        planner.begin(start, goal, Method.DIRECT)
        found[i] = planner_pool.run(planner) == Outcome.REACHED
    planner_pool.give_back(planner)
