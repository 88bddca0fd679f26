"""What every stage of a request shares: its ends, its searches, its path, and how that is priced and finished."""

cpdef enum Method:
    AUTO
    DIRECT
    HIERARCHICAL
    CORRIDOR  # stands in for the hierarchy where there is no graph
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
    IMPATIENT

cdef enum Stage:
    WHOLE_WAY  # over voxels, from the start to the goal
    RANKING  # over voxels, to several goals
    PORTALS
    LEGS  # over voxels, from waypoint to waypoint
    SECOND_WAY  # over voxels, from the start to the goal, since the portals' way is very dear

cdef int64_t TRUSTING_EXPANSIONS = 2000  # on a derived tier, before it is asked whether the ends are joined at all
cdef int64_t FINE_EXPANSIONS = 4000  # more, after which its small tiles cost more than whole chunks would
cdef int64_t DETOUR_EXPANSIONS = 50_000  # that it may make beyond either, on a detour that the built tier has
cdef double FREE_EXPANSIONS = 150  # that direct search may make before it counts as flooding,
cdef double EXPANSIONS_PER_VOXEL = 0.2  # and so many more for each voxel that it has come nearer to the goal
cdef double SHORT_RANGE = 256  # voxels, within which a portal would bend the route most,
cdef double SHORT_RANGE_EXPANSIONS = 1000  # and so direct search gets this many instead
cdef double LEG_GREED = 0.25  # added to the heuristic's scale on a leg, where tightening makes up for it
cdef double WEIGHTED_LEG_GREED = 1  # likewise with costs, on a far way
cdef double WINDING = 1.5  # times the straight distance, or the short range: such a way indoors may have a rival,
cdef double WINDING_LEG_GREED = 2  # and its legs lead from door to door however greedy they are
cdef size_t PORTALS_PER_LEG = 2
cdef double LEG_MARGIN = 4  # voxels round a leg in which costs must vary for its search to weigh them
cdef double WEIGHTED_RANGE = 160  # voxels, within which a search with costs is direct,
cdef double WEIGHTED_EXPANSIONS = 20_000  # for at least so long
cdef double CLOSE_CALL = 1.12  # times the cheapest goal's cost, within which another may yet win
cdef size_t MOST_FINALISTS = 4
cdef double WINDOW = 160  # voxels of the waypoints' way that one search with costs spans
cdef double FINEST_SHARE = 1.0 / 64  # of the span: the smallest cell that costs are searched by
cdef double OVERPAID = 1.02  # times the cost that was expected: a way found without costs is sought again with them
cdef double LEG_OVERPAID = 1.25  # likewise for a leg, which the optimizer will improve
cdef double VERY_DEAR = 10  # times the factor at its ends: such a way may have missed a gap between the portals' places


cdef inline bint is_sheared(const CostTable* table) noexcept nogil:
    """Whether there is a current that varies. Its costs depend on the direction, so no guide knows its cheap ways."""
    return table.flow.values != NULL and table.flow.step < INFINITY


cdef double length_of(const vector[Vec3]* path) noexcept nogil:
    cdef double length = 0
    cdef size_t i
    for i in range(1, path.size()):
        length += distance(path[0][i - 1], path[0][i])
    return length


cdef int touch_along(SearchStats* stats, const Space* space, Vec3 a, Vec3 b) except -1 nogil:
    cdef Int3 first = voxel_at(space, a), last = voxel_at(space, b)
    cdef Int3 apart = offset_from(coarser(first, space.chunk_level), coarser(last, space.chunk_level))
    if abs(apart.x) + abs(apart.y) + abs(apart.z) > 1 and distance(a, b) > 1e-3:
        touch_along(stats, space, a, lerp(a, b, 0.5))
        return touch_along(stats, space, lerp(a, b, 0.5), b)
    touch_chunk(stats, chunk_of(space, first))
    return touch_chunk(stats, chunk_of(space, last))


@cython.internal
cdef class PlannerState:
    cdef Tier tier
    cdef Graph graph  # None in a volume without a hierarchy
    cdef Costs costs  # likewise
    cdef Graph guiding_graph  # kept alive for `detour_guide`
    cdef Space counting_space  # the tier's, but counting sight lines
    cdef const Space* space
    cdef CostIntegrator integrator
    cdef double factor  # of costs all round the leg that is being searched; 0 where the search must weigh them
    cdef Segment leg
    cdef bint overshoots  # whether the leg goes on beyond `waypoint`
    cdef vector[int] finalists  # of several goals
    cdef double cutoff  # the cost beyond which no goal is one
    cdef Segment world_ends  # as given, in metres
    cdef Segment ends  # on the lattice
    cdef Address start_part
    cdef Address goal_part
    cdef double depart  # the time of the start, in a changing flow
    cdef double heuristic_scale
    cdef int64_t max_expansions
    cdef int64_t earlier_expansions  # of voxels, by the request's earlier searches
    cdef int64_t patience  # of a search for several goals; for a second way, the count at which it gives up
    cdef int64_t trusts_until  # the count of expansions at which that is asked
    cdef const CostTable* set_aside  # while it scouts; else NULL
    cdef bint is_reviewed  # whether it has been
    cdef Method method
    cdef Outcome outcome
    cdef Stage stage
    cdef size_t waypoint  # that the path so far ends at, or the leg being searched does
    cdef vector[Vec3] path
    cdef vector[size_t] leg_starts  # in `path`
    cdef bint is_winding  # whether the portals' way is
    cdef vector[Vec3] rivalled  # the stretch of the first path that a rival is being searched for; else empty
    cdef vector[Vec3] beyond  # the first path after that
    cdef size_t fork  # where in `path` the two part
    cdef SearchStats stats
    cdef Locator locator
    cdef Connectivity connectivity
    cdef VoxelSearch voxels
    cdef PortalSearch portals
    cdef RivalSearch rivals
    cdef WeightedSearch weighted
    cdef FlowLattice lattice
    cdef Tightener tightener
    cdef CostOptimizer optimizer

    def __cinit__(self):
        self.locator, self.connectivity, self.tightener = Locator(), Connectivity(), Tightener()
        self.voxels, self.portals, self.weighted = VoxelSearch(), PortalSearch(), WeightedSearch()
        self.optimizer, self.rivals, self.space = CostOptimizer(), RivalSearch(self.portals), &self.counting_space
        self.lattice = FlowLattice()
        self.portals.integrator = self.tightener.integrator = &self.integrator

    cdef int reset(self, Vec3 start, Vec3 goal, Method method, double depart) except -1:
        if self.tier is None:
            raise ValueError("no request is open")
        self.world_ends, self.method, self.stage = Segment(start, goal), method, WHOLE_WAY
        self.earlier_expansions = self.stats.voxel_expansions
        self.path.clear()
        self.is_winding = False
        self.take_up_costs()
        self.depart = self.portals.depart = self.integrator.clock = depart
        self.overshoots, self.is_reviewed, self.trusts_until = False, False, INT64_MAX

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

    cdef inline int64_t spent(self) noexcept nogil:
        return self.stats.voxel_expansions + self.stats.portal_expansions

    cdef inline void take_up_costs(self) noexcept nogil:
        if self.set_aside:
            self.integrator.table = self.set_aside
            self.set_aside = NULL

    cdef inline void set_clock(self) noexcept nogil:
        """To the time at which the path so far ends."""
        if has_clock(&self.integrator):
            self.cost_of(&self.path)
            self.integrator.clock = self.integrator.arrival

    cdef int begin_voxels(self, Segment leg, double factor, double greed) except -1 nogil:
        cdef double scale = self.heuristic_scale + greed
        cdef double finest = FINEST_SHARE * distance(self.ends.a, self.ends.b)
        self.leg, self.factor = leg, factor
        if factor:
            self.voxels.begin(self.space, &self.stats, leg, scale)
            return PENDING
        self.weighted.begin(self.space, &self.stats, &self.integrator, distance(leg.a, leg.b), finest)
        self.weighted.add_goal(leg.b)
        self.set_clock()
        self.weighted.start_from(leg.a, scale)
        return PENDING

    cdef double cost_of(self, const vector[Vec3]* path) noexcept nogil:
        self.integrator.clock = self.depart
        return way_cost(&self.integrator, path.data(), path.size())

    cdef bint is_very_dear(self) noexcept nogil:
        cdef double cost = self.cost_of(&self.path)
        cdef double factor = max(self.integrator.table.usual, self.factor_by(self.ends.a), self.factor_by(self.ends.b))
        return cost > VERY_DEAR * factor * length_of(&self.path)

    cdef inline double factor_by(self, Vec3 place) noexcept nogil:
        return line_cost(&self.integrator, place, padded(place, PROBE)) / (sqrt(3) * PROBE)

    cdef inline bint is_far(self) noexcept nogil:
        return distance(self.ends.a, self.ends.b) > WEIGHTED_RANGE

    cdef int finish(self) except -1 nogil:
        """Tightens the path. Its ends stand for the true ones, unless that step off the lattice would block a leg."""
        cdef Gains gains = COSTED if self.integrator.table else MANY_CORNERS if self.is_winding else PLAIN
        self.integrator.clock = self.depart
        self.tightener.tighten(self.space, &self.path, gains)
        if self.integrator.table:
            self.optimizer.optimize(self.space, &self.integrator, &self.path, OPTIMIZE_ROUNDS)
        if self.path.size() == 2 or not sees(self.space, self.local(self.world_ends.a), self.path[1]):
            self.path.insert(self.path.begin(), self.ends.a)
        if not sees(self.space, self.local(self.world_ends.b), self.path[self.path.size() - 2]):
            self.path.push_back(self.ends.b)
        return self.arrive()

    cdef int arrive(self) except -1 nogil:
        cdef size_t i
        for i in range(1, self.path.size()):
            touch_along(&self.stats, self.space, self.path[i - 1], self.path[i])
        return REACHED
