"""One request, from its two ends to a taut path, as a machine that can stop after any expansion."""

cimport cython
from libc.math cimport floor
from libc.stdint cimport int64_t
from libcpp.vector cimport vector

from navkit._core.frontier cimport EXHAUSTED, FOUND, Tally, clear_tally, touch_chunk
from navkit._core.graph cimport Address, Graph, Locator, component_of
from navkit._core.hierarchy cimport PortalSearch
from navkit._core.segments cimport Segment
from navkit._core.sight cimport sees
from navkit._core.space cimport Space, Tier, chunk_of, in_bounds, is_blocked, to_local, to_world, voxel_at
from navkit._core.theta cimport VoxelSearch
from navkit._core.tighten cimport Tightener
from navkit._core.vectors cimport (
    Int3, Vec3, as_vec3, clamped, coarser, corner_of, distance, lerp, lowest, offset_from, padded, set_row, table_size,
    voxel_of,
)

import numpy as np

cpdef enum Method:
    AUTO
    DIRECT
    HIERARCHICAL
    CORRIDOR  # stands in for the hierarchy where there are no links
    ESTIMATE  # the hierarchy's waypoints alone, which are not clear
    STRAIGHT  # needed no search

cpdef enum Outcome:
    PENDING
    REACHED
    START_OUTSIDE
    GOAL_OUTSIDE
    START_BLOCKED
    GOAL_BLOCKED
    DISCONNECTED
    OUT_OF_EXPANSIONS

cdef enum Stage:
    WHOLE_WAY  # Lazy Theta* from the start to the goal
    PORTALS
    LEGS  # Lazy Theta* from waypoint to waypoint

cdef double LATTICE = 1 << 16  # places per voxel at which a search may start or end
cdef double FREE_EXPANSIONS = 150  # that direct search may make before it counts as flooding,
cdef double EXPANSIONS_PER_VOXEL = 0.2  # and so many more for each voxel that it has come nearer to the goal
cdef double SHORT_RANGE = 256  # voxels, within which a portal would bend the route most,
cdef double SHORT_RANGE_EXPANSIONS = 500  # and so direct search gets this many instead
cdef double PORTAL_GREED = 0.4  # the share of the heuristic's excess that the outer search takes: it chooses the way
cdef double LEG_GREED = 0.25  # added to the heuristic's scale on a leg, where tightening makes up for it
cdef size_t PORTALS_PER_LEG = 2


cdef inline Vec3 on_lattice(const Space* space, Vec3 local) noexcept nogil:
    """The nearest such place in the same voxel. It hides the rounding of world coordinates from the search."""
    cdef Vec3 low = corner_of(voxel_at(space, local))
    cdef Vec3 rounded = Vec3(
        floor(local.x * LATTICE + 0.5) / LATTICE,
        floor(local.y * LATTICE + 0.5) / LATTICE,
        floor(local.z * LATTICE + 0.5) / LATTICE,
    )
    return lowest(clamped(rounded, padded(low, 1 / LATTICE), padded(low, 1 - 1 / LATTICE)), space.top)


cdef int touch_along(Tally* tally, const Space* space, Vec3 a, Vec3 b) except -1 nogil:
    cdef Int3 first = voxel_at(space, a), last = voxel_at(space, b)
    cdef Int3 apart = offset_from(coarser(first, space.chunk_level), coarser(last, space.chunk_level))
    if abs(apart.x) + abs(apart.y) + abs(apart.z) > 1 and distance(a, b) > 1e-3:
        touch_along(tally, space, a, lerp(a, b, 0.5))
        return touch_along(tally, space, lerp(a, b, 0.5), b)
    touch_chunk(tally, chunk_of(space, first))
    return touch_chunk(tally, chunk_of(space, last))


@cython.final
cdef class Planner:
    """The workspace of one request at a time. It keeps its memory for the next."""

    cdef Tier tier
    cdef Graph graph  # None without links
    cdef const Space* space
    cdef Segment world_ends
    cdef Segment ends
    cdef Address start_part
    cdef Address goal_part
    cdef double heuristic_scale
    cdef int64_t max_expansions
    cdef int64_t earlier_expansions  # of voxels, by the request's earlier searches
    cdef Method method
    cdef Outcome outcome
    cdef Stage stage
    cdef size_t waypoint  # that the path so far ends at, or the leg being searched does
    cdef vector[Vec3] path
    cdef Tally tally
    cdef Locator locator
    cdef VoxelSearch voxels
    cdef PortalSearch portals
    cdef Tightener tightener

    def __cinit__(self):
        self.locator, self.tightener = Locator(), Tightener()
        self.voxels, self.portals = VoxelSearch(), PortalSearch()

    def begin(
        self, Tier tier not None, Graph graph, start, goal, int method, double heuristic_scale, int64_t max_expansions,
        bint is_first=True,
    ):
        """The ends are world points. A later search of one request, in the same tier, adds to the counts so far."""
        self.tier, self.graph, self.space = tier, graph, &tier.space
        self.world_ends = Segment(as_vec3(start), as_vec3(goal))
        self.method, self.heuristic_scale, self.max_expansions = <Method>method, heuristic_scale, max_expansions
        self.locator.is_loaded = False
        self.path.clear()
        if is_first or self.tally.is_touched.size() < <size_t>table_size(self.space.chunks):
            clear_tally(&self.tally, table_size(self.space.chunks))
        self.earlier_expansions = self.tally.voxel_expansions
        with nogil:
            self.outcome = self.check_ends()
            if self.outcome == PENDING:
                self.outcome = <Outcome>self.set_out()

    def advance(self, int64_t budget):
        """Makes up to `budget` expansions, and returns the `Outcome`."""
        with nogil:
            while self.outcome == PENDING and budget > 0:
                budget -= 1
                self.outcome = <Outcome>self.step()
        return <int>self.outcome

    def release(self):
        """Lets go of the volume. Returns roughly how many bytes the workspace holds on to."""
        self.tier = self.graph = None
        self.outcome = OUT_OF_EXPANSIONS
        return 100 * (self.voxels.vertices.capacity() + self.portals.arrivals.capacity())

    def counts(self):
        """The `Method` that was used, the expansions of voxels and of portals, and the chunks touched."""
        return <int>self.method, self.tally.voxel_expansions, self.tally.portal_expansions, self.tally.touched.size()

    def world_path(self):
        """The points of the path that was found, and its length."""
        points = np.empty((self.path.size(), 3))
        cdef double[:, ::1] rows = points
        cdef Vec3 before = self.world_ends.a, point
        cdef double length = 0
        cdef size_t i, last = self.path.size() - 1
        for i in range(self.path.size()):
            point = before if i == 0 else self.world_ends.b if i == last else to_world(&self.space.frame, self.path[i])
            set_row(&rows[i, 0], point)
            length += distance(before, point)
            before = point
        return points, length

    cdef inline Vec3 local(self, Vec3 world) noexcept nogil:
        return to_local(&self.space.frame, world)

    cdef Outcome check_ends(self) noexcept nogil:
        if not in_bounds(&self.space.frame, self.world_ends.a):
            return START_OUTSIDE
        if not in_bounds(&self.space.frame, self.world_ends.b):
            return GOAL_OUTSIDE
        self.ends.a = on_lattice(self.space, self.local(self.world_ends.a))
        self.ends.b = on_lattice(self.space, self.local(self.world_ends.b))
        if is_blocked(self.space, voxel_of(self.ends.a)):
            return START_BLOCKED
        return GOAL_BLOCKED if is_blocked(self.space, voxel_of(self.ends.b)) else PENDING

    cdef int set_out(self) except -1 nogil:
        """Answers without a search where it can, or else begins one. This and the other steps return the `Outcome`."""
        self.path.push_back(self.ends.a)
        if sees(self.space, self.local(self.world_ends.a), self.local(self.world_ends.b)):
            self.method = STRAIGHT
            self.path.push_back(self.ends.b)
            return self.arrive()
        if self.graph is not None:
            self.start_part = self.locator.part_at(&self.graph.network, voxel_of(self.ends.a))
            self.goal_part = self.locator.part_at(&self.graph.network, voxel_of(self.ends.b))
            if component_of(&self.graph.network, self.start_part) != component_of(&self.graph.network, self.goal_part):
                return DISCONNECTED
            if self.method == HIERARCHICAL or self.method == ESTIMATE:
                return self.begin_portals()
        self.stage = WHOLE_WAY
        self.voxels.begin(self.space, &self.tally, self.ends, self.heuristic_scale)
        if self.graph is None and self.method != DIRECT:
            self.method, self.voxels.corridor = CORRIDOR, 1 << self.space.chunk_level >> 1
        return PENDING

    cdef int begin_portals(self) except -1 nogil:
        self.method, self.stage = ESTIMATE if self.method == ESTIMATE else HIERARCHICAL, PORTALS
        cdef double scale = 1 + PORTAL_GREED * (self.heuristic_scale - 1)
        self.portals.begin(&self.graph.network, &self.tally, self.ends, self.start_part, self.goal_part, scale)
        return PENDING

    cdef inline int step(self) except -1 nogil:
        if self.tally.voxel_expansions + self.tally.portal_expansions >= self.max_expansions:
            return OUT_OF_EXPANSIONS
        cdef int progress = self.portals.step() if self.stage == PORTALS else self.voxels.step()
        if progress == EXHAUSTED:
            return DISCONNECTED
        if progress != FOUND:
            return self.begin_portals() if self.method == AUTO and self.is_flooding() else PENDING
        if self.stage == PORTALS:
            self.portals.trace()
            if self.method == ESTIMATE:
                return self.take_waypoints()
            self.stage, self.waypoint = LEGS, 0
        else:
            self.voxels.trace(&self.path)
        return self.begin_leg() if self.stage == LEGS else self.finish()

    cdef inline bint is_flooding(self) noexcept nogil:
        """Whether direct search has spent more than its headway is worth."""
        cdef double span = distance(self.ends.a, self.ends.b)
        cdef double free = SHORT_RANGE_EXPANSIONS if span < SHORT_RANGE else FREE_EXPANSIONS
        cdef int64_t spent = self.tally.voxel_expansions - self.earlier_expansions
        return spent > free + EXPANSIONS_PER_VOXEL * (span - self.voxels.nearest)

    cdef int take_waypoints(self) except -1 nogil:
        cdef size_t i
        for i in range(1, self.portals.waypoints.size()):
            self.path.push_back(self.portals.waypoints[i].place)
        return REACHED

    cdef int begin_leg(self) except -1 nogil:
        """Flies straight from waypoint to waypoint where it can, and begins a search where it cannot."""
        cdef size_t last = self.portals.waypoints.size() - 1
        cdef Segment leg
        while self.waypoint < last:
            self.waypoint = min(self.waypoint + PORTALS_PER_LEG, last)
            leg = Segment(self.path.back(), on_lattice(self.space, self.portals.waypoints[self.waypoint].place))
            if not sees(self.space, leg.a, leg.b):
                self.voxels.begin(self.space, &self.tally, leg, self.heuristic_scale + LEG_GREED)
                return PENDING
            self.path.push_back(leg.b)
        return self.finish()

    cdef int finish(self) except -1 nogil:
        """Tightens the path. Its ends stand for the true ones, unless that step off the lattice would block a leg."""
        self.tightener.tighten(self.space, &self.path)
        if self.path.size() == 2 or not sees(self.space, self.local(self.world_ends.a), self.path[1]):
            self.path.insert(self.path.begin(), self.ends.a)
        if not sees(self.space, self.local(self.world_ends.b), self.path[self.path.size() - 2]):
            self.path.push_back(self.ends.b)
        return self.arrive()

    cdef int arrive(self) except -1 nogil:
        cdef size_t i
        for i in range(1, self.path.size()):
            touch_along(&self.tally, self.space, self.path[i - 1], self.path[i])
        return REACHED
