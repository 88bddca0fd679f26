"""One request, from its two ends to a taut path, as a machine that can stop after any expansion.

It tries the straight line, asks the graph whether the ends are joined, and searches directly: by `lazy_theta`, or
by `weighted_theta` where costs vary. If that floods, or the way is far and has costs, it searches the portals instead,
and then each leg between their waypoints. A winding way may have a rival, whose legs are searched too. A very
dear way is sought once more, directly.

For a far way through a smooth flow it first scouts the shortest, without costs. If that shows open water, the better of
it and the way of `flow_lattice` serves.
"""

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


@cython.final
cdef class Planner:
    """The workspace of one request at a time. It keeps its memory for the next."""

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

    def open(
        self, Tier tier not None, Graph graph, Costs costs, double heuristic_scale, int64_t max_expansions, bint records
    ):
        """Starts a request. Its searches share the counts, and the limit."""
        self.tier, self.graph, self.costs, self.counting_space = tier, graph, costs, tier.space
        self.heuristic_scale, self.max_expansions = heuristic_scale, max_expansions
        self.counting_space.sight_lines, self.stats.records = &self.stats.sight_lines, records
        self.locator.is_loaded, self.voxels.turn_penalty = False, 0
        self.guide_by(graph)
        self.set_aside = NULL
        attach(&self.integrator, costs)
        clear_stats(&self.stats, table_size(self.space.chunks))

    cpdef guide_by(self, Graph graph):
        """For the rest of the request, detours are sought in this graph if it is built. It has all the free space."""
        self.guiding_graph = graph
        self.portals.detour_guide.view = &graph.view if graph is not None and graph.view.rims else NULL

    def penalise_turns(self, double metres):
        """For the rest of the request, each corner counts as so much longer in a search without costs."""
        self.voxels.turn_penalty = metres / self.space.frame.voxel_size

    def begin(self, start, goal, int method, double depart=0):
        """A search of the open request, between two world points. It sets off so many seconds into its flow."""
        self.reset(as_vec3(start), as_vec3(goal), <Method>method, depart)
        with nogil:
            self.outcome = self.check_ends()
            if self.outcome == PENDING:
                self.begin_scouting()
                self.outcome = <Outcome>self.after_scouting(self.set_out())

    def sketch(self, start, goal, double depart):
        """Makes the path a rough one through the request's flow, in a fraction of a search's time, if it can."""
        cdef const CostTable* table
        cdef bint is_found = False
        self.reset(as_vec3(start), as_vec3(goal), DIRECT, depart)
        with nogil:
            table = self.integrator.table
            if self.check_ends() == PENDING and table and is_sheared(table) and suits_lattice(table, self.ends):
                is_found = self.lattice.find(self.space, &self.integrator, self.ends, 2, &self.path)
            if is_found:
                self.integrator.clock = depart
                self.optimizer.optimize(self.space, &self.integrator, &self.path, 1)
        return is_found

    def begin_ranking(self, start, const double[:, ::1] goals, int64_t patience):
        """One direct search for the few cheapest of several goals. All are free. It ends `IMPATIENT` after so long."""
        cdef double span = INFINITY
        cdef Py_ssize_t i
        self.reset(as_vec3(start), row_of(&goals[0, 0]), DIRECT, 0)
        self.check_ends()
        for i in range(goals.shape[0]):
            span = min(span, distance(self.ends.a, self.local(row_of(&goals[i, 0]))))
        self.weighted.begin(self.space, &self.stats, &self.integrator, span, max(FINEST_SHARE * span, 1.0))
        for i in range(goals.shape[0]):
            self.weighted.add_goal(on_lattice(self.space, self.local(row_of(&goals[i, 0]))))
        self.weighted.start_from(self.ends.a, self.heuristic_scale)
        self.finalists.clear()
        self.outcome, self.stage, self.cutoff, self.patience = PENDING, RANKING, INFINITY, patience

    def ranked(self):
        """The indices of the goals that it came to."""
        return list(self.finalists)

    def advance(self, int64_t budget):
        """Makes up to `budget` expansions, and returns the `Outcome`."""
        with nogil:
            while self.outcome == PENDING and budget > 0:
                budget -= 1
                self.outcome = <Outcome>self.after_scouting(self.step())
        return <int>self.outcome

    def release(self):
        """Lets go of the volume. Returns roughly how many bytes the workspace holds on to."""
        self.tier = self.graph = self.guiding_graph = self.costs = None
        self.outcome = OUT_OF_EXPANSIONS
        cdef size_t nodes = self.voxels.vertices.capacity() + self.portals.arrivals.capacity()
        nodes += self.portals.losers.capacity() // 4
        nodes += self.portals.offers.capacity() + self.portals.detour_guide.regions.capacity()
        return 100 * (nodes + 2 * self.weighted.labels.capacity() + self.stats.visited.capacity())

    @property
    def expansions(self):
        return self.stats.voxel_expansions + self.stats.portal_expansions

    def counts(self):
        """The `Method` that was used, and how many voxels, portals, chunks and sight lines it took."""
        cdef const SearchStats* stats = &self.stats
        expansions = stats.voxel_expansions, stats.portal_expansions
        return <int>self.method, *expansions, stats.touched.size(), stats.sight_lines

    def visited(self):
        """The low and high world corner of each cell or cluster that was expanded, shape (n, 2, 3)."""
        boxes = np.empty((self.stats.visited.size(), 2, 3))
        cdef double[:, :, ::1] rows = boxes
        cdef Cube cube
        cdef size_t i
        for i in range(self.stats.visited.size()):
            cube = self.stats.visited[i]
            set_row(&rows[i, 0, 0], to_world(&self.space.frame, corner_of(cube.low)))
            set_row(&rows[i, 1, 0], to_world(&self.space.frame, padded(corner_of(cube.low), 1 << cube.level)))
        return boxes

    def settle(self):
        """After `OUT_OF_EXPANSIONS`: makes the path the one to the place nearest the goal that the search has seen."""
        with nogil:
            if self.stage != PORTALS or self.stats.voxel_expansions > self.earlier_expansions:
                self.trace(True)
            else:
                self.follow_portals()
            self.path.push_back(self.path.back())
            self.ends.b = self.path.back()
            self.world_ends.b = to_world(&self.space.frame, self.ends.b)
            self.finish()

    def world_path(self):
        """The points of the path that was found, and its length."""
        points = np.empty((self.path.size(), 3))
        cdef Py_buffer buffer  # a short search would notice the making of a memoryview
        PyObject_GetBuffer(points, &buffer, PyBUF_WRITABLE)
        cdef Vec3 before = self.world_ends.a, point = before
        cdef double length = 0
        cdef size_t i, last = self.path.size() - 1
        for i in range(self.path.size()):
            if i:
                point = self.world_ends.b if i == last else to_world(&self.space.frame, self.path[i])
            set_row(<double*>buffer.buf + 3 * i, point)
            length += distance(before, point)
            before = point
        PyBuffer_Release(&buffer)
        return points, length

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

    cdef int set_out(self) except -1 nogil:
        """Answers without a search where it can, or else begins one. This and the other steps return the `Outcome`."""
        cdef const CostTable* table = self.integrator.table
        cdef bint skips_direct = table != NULL and self.is_far() and not is_sheared(table)
        cdef Vec3 start = self.local(self.world_ends.a), goal = self.local(self.world_ends.b)
        self.path.push_back(self.ends.a)
        if self.is_unbeatable(self.ends) and sees(self.space, start, goal):
            self.method = STRAIGHT
            self.path.push_back(self.ends.b)
            return self.arrive()
        if self.graph is not None:
            self.locate(self.ends.a, &self.start_part)
            self.locate(self.ends.b, &self.goal_part)
            if self.graph.view.rims == NULL:  # asking would derive chunks that most searches never need
                self.trusts_until = min(self.spent() + TRUSTING_EXPANSIONS, self.max_expansions)
            elif not self.are_ends_joined(False):
                return DISCONNECTED
            if self.method == HIERARCHICAL or self.method == ESTIMATE or self.method == AUTO and skips_direct:
                return self.begin_portals()
        self.begin_voxels(self.ends, self.even_factor(), 0)
        if self.graph is None and self.method != DIRECT:
            self.method, self.voxels.corridor = CORRIDOR if self.factor else DIRECT, 1 << self.space.chunk_level >> 1
        return PENDING

    cdef inline int64_t spent(self) noexcept nogil:
        return self.stats.voxel_expansions + self.stats.portal_expansions

    cdef inline bint has_hope(self) noexcept nogil:
        """Whether a way is known, if only in the built tier. A review would then derive all the tiles along a wall."""
        if self.stage == PORTALS and self.portals.has_detour:
            return self.spent() < min(self.trusts_until + DETOUR_EXPANSIONS, self.max_expansions)
        return self.stage == LEGS or self.stage == SECOND_WAY

    cdef int are_ends_joined(self, bint may_give_up) except -1 nogil:
        self.connectivity.begin(&self.graph.view, self.start_part)
        return self.connectivity.reaches(self.goal_part, may_give_up)

    cdef int review(self) except -1 nogil:
        """Asks whether a long search of a derived tier can succeed. A longer one starts again in larger chunks."""
        cdef bint has_coarser = self.graph.coarser is not None
        cdef int answer = UNSETTLED if self.is_reviewed else self.are_ends_joined(has_coarser)
        self.is_reviewed, self.trusts_until = True, self.spent() + FINE_EXPANSIONS if has_coarser else INT64_MAX
        if answer != UNSETTLED:
            return DISCONNECTED if answer == NO else PENDING
        with gil:
            self.graph, self.tier = self.graph.coarser, self.graph.coarser.tier
        self.counting_space, self.locator.is_loaded, self.trusts_until = self.tier.space, False, INT64_MAX
        self.counting_space.sight_lines = &self.stats.sight_lines
        self.locate(self.ends.a, &self.start_part)
        self.locate(self.ends.b, &self.goal_part)
        if not self.are_ends_joined(False):
            return DISCONNECTED
        if self.spent() >= self.max_expansions:  # what it has so far is still wanted
            return PENDING
        return self.begin_portals() if self.stage == PORTALS else self.begin_voxels(self.leg, self.factor, 0)

    cdef inline int locate(self, Vec3 place, Address* part) except -1 nogil:
        part.chunk = chunk_of(self.space, voxel_of(place))
        part.index = self.locator.part_at(&self.graph.view, voxel_of(place))

    cdef inline bint is_unbeatable(self, Segment leg) noexcept nogil:
        """Whether no way costs less than the straight one."""
        if not self.integrator.table:
            return True
        return line_cost(&self.integrator, leg.a, leg.b) <= (1 + 1e-9) * least_cost(self.integrator.table, leg.a, leg.b)

    cdef void begin_scouting(self) noexcept nogil:
        cdef const CostTable* table = self.integrator.table
        if self.method == AUTO and table and is_sheared(table) and self.is_far() and suits_lattice(table, self.ends):
            self.set_aside = table
            self.integrator.table = NULL

    cdef inline void take_up_costs(self) noexcept nogil:
        if self.set_aside:
            self.integrator.table = self.set_aside
            self.set_aside = NULL

    cdef inline int after_scouting(self, int outcome) except -1 nogil:
        return self.cross_flow() if outcome == REACHED and self.set_aside else outcome

    cdef int cross_flow(self) except -1 nogil:
        """The path is the shortest. Where the lattice does not serve, it begins the search with costs."""
        cdef bint is_straight = self.method == STRAIGHT
        self.take_up_costs()
        self.method, self.integrator.clock = AUTO, self.depart
        if length_of(&self.path) <= OPEN_WATER * distance(self.ends.a, self.ends.b):
            if self.lattice.find(self.space, &self.integrator, self.ends, 1, &self.rivalled):
                if not is_straight:  # else the lattice has it
                    self.finish()
                self.path.swap(self.rivalled)
                self.finish()
                if self.cost_of(&self.rivalled) < self.cost_of(&self.path):
                    self.path.swap(self.rivalled)
                if not self.is_very_dear():
                    return REACHED
        self.path.clear()
        self.stage, self.is_winding, self.earlier_expansions = WHOLE_WAY, False, self.stats.voxel_expansions
        self.integrator.clock = self.depart
        return self.set_out()

    cdef inline void set_clock(self) noexcept nogil:
        """To the time at which the path so far ends."""
        if has_clock(&self.integrator):
            self.cost_of(&self.path)
            self.integrator.clock = self.integrator.arrival

    cdef inline double even_factor(self) noexcept nogil:
        """Far round the straight line; 0 where it varies, or where a cheaper zone farther off may pay."""
        if not self.integrator.table:
            return 1
        cdef Box reach = grown(box_round(self.ends), distance(self.ends.a, self.ends.b) / 2)
        cdef double factor = summarise_box(&self.integrator, reach, 1).factor
        return factor if factor <= self.integrator.table.least * OVERPAID else 0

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

    cdef int begin_portals(self) except -1 nogil:
        self.method, self.stage = ESTIMATE if self.method == ESTIMATE else HIERARCHICAL, PORTALS
        self.portals.begin(
            &self.graph.view, &self.stats, self.ends, self.start_part, self.goal_part, self.heuristic_scale
        )
        return PENDING

    cdef inline int step(self) except -1 nogil:
        if self.spent() >= self.trusts_until and not self.has_hope() and self.review() == DISCONNECTED:
            return DISCONNECTED
        if self.stage == SECOND_WAY:
            return self.seek_second_way()
        if self.spent() >= self.max_expansions:
            return self.drop_rival() if self.stage == LEGS and not self.rivalled.empty() else OUT_OF_EXPANSIONS
        if self.stage == RANKING:
            return self.rank()
        cdef int progress
        if self.stage == PORTALS:
            progress = self.portals.step()
        else:
            progress = self.voxels.step() if self.factor else self.weighted.step()
        if progress == EXHAUSTED:
            return DISCONNECTED
        if progress != FOUND:
            return self.begin_portals() if self.method == AUTO and self.is_flooding() else PENDING
        if self.stage == PORTALS:
            self.portals.trace(False)
            if self.method == ESTIMATE:
                return self.take_waypoints()
            self.begin_legs()
        elif not self.trace(False):
            return self.begin_voxels(self.leg, 0, self.weighted_greed() if self.stage == LEGS else 0)
        return self.begin_leg() if self.stage == LEGS else self.finish()

    cdef int rank(self) except -1 nogil:
        """Costs are rough before tightening, so it goes on a little after the first goal."""
        if self.stats.voxel_expansions - self.earlier_expansions >= self.patience:
            return IMPATIENT
        cdef int progress = self.weighted.step()
        if progress == FOUND:
            self.finalists.push_back(self.weighted.reached)
            self.cutoff = min(self.cutoff, CLOSE_CALL * self.weighted.horizon)
        if progress == EXHAUSTED or self.weighted.horizon > self.cutoff or self.finalists.size() == MOST_FINALISTS:
            return DISCONNECTED if self.finalists.empty() else REACHED
        return PENDING

    cdef bint trace(self, bint to_nearest) except -1 nogil:
        """Extends the path, unless it was found without costs and has strayed into them."""
        cdef size_t known = self.path.size(), i
        cdef double excess = 0, fair = self.factor * (LEG_OVERPAID if self.stage == LEGS else OVERPAID)
        if not self.factor:
            self.weighted.trace(&self.path, to_nearest)
            if self.overshoots and not to_nearest:
                self.cut_window(known)
            return True
        self.voxels.trace(&self.path, to_nearest)
        for i in range(known, self.path.size() if self.integrator.table and not to_nearest else known):
            excess += line_cost(&self.integrator, self.path[i - 1], self.path[i])
            excess -= fair * distance(self.path[i - 1], self.path[i])
        if excess > 0:
            self.path.erase(self.path.begin() + known, self.path.end())
        return excess <= 0

    cdef inline bint is_flooding(self) noexcept nogil:
        """Whether direct search has spent more than its headway is worth."""
        cdef double span = distance(self.ends.a, self.ends.b)
        cdef double free = SHORT_RANGE_EXPANSIONS if span < SHORT_RANGE else FREE_EXPANSIONS
        cdef int64_t spent = self.stats.voxel_expansions - self.earlier_expansions
        if not self.factor:
            return spent > WEIGHTED_EXPANSIONS and (self.is_far() or self.is_walled_off())
        return spent > free + EXPANSIONS_PER_VOXEL * (span - self.voxels.nearest)

    cdef inline bint is_walled_off(self) noexcept nogil:
        """Whether geometry makes the search with costs long. If costs alone do, the legs would take as long again."""
        return self.weighted.horizon > LEG_OVERPAID * line_cost(&self.integrator, self.ends.a, self.ends.b)

    cdef int take_waypoints(self) except -1 nogil:
        cdef size_t i
        for i in range(1, self.portals.waypoints.size()):
            self.path.push_back(self.portals.waypoints[i].place)
        return REACHED

    cdef int follow_portals(self) except -1 nogil:
        """Toward the nearest portal so far, for as long as that takes no search."""
        cdef size_t i
        self.portals.trace(True)
        for i in range(1, self.portals.waypoints.size()):
            if not sees(self.space, self.path.back(), self.leg_to(i).b):
                break
            self.path.push_back(self.leg_to(i).b)

    cdef void begin_legs(self) noexcept nogil:
        cdef double cost = self.portals.arrivals[self.portals.last].cost
        self.is_winding = not self.portals.losers.empty() and not self.portals.has_detour and (
            cost > WINDING * max(distance(self.ends.a, self.ends.b), SHORT_RANGE)
        )
        self.stage, self.waypoint = LEGS, 0
        self.leg_starts.clear()
        self.rivalled.clear()

    cdef int begin_leg(self) except -1 nogil:
        """Flies straight from waypoint to waypoint where it can, and begins a search where it cannot."""
        cdef size_t last = self.portals.waypoints.size() - 1, first
        cdef Segment leg
        cdef double factor, fair
        while self.waypoint < last:
            self.leg_starts.push_back(self.path.size() - 1)
            first, self.waypoint = self.waypoint, min(self.waypoint + PORTALS_PER_LEG, last)
            leg = self.leg_to(self.waypoint)
            self.set_clock()
            factor = self.expected_factor(leg, first)
            if not factor:
                return self.begin_window(first)
            fair = OVERPAID * factor * distance(leg.a, leg.b)
            if self.integrator.table and line_cost(&self.integrator, leg.a, leg.b) > fair:
                self.waypoint = first + 1
                leg = self.leg_to(self.waypoint)
                factor = line_cost(&self.integrator, leg.a, leg.b) / (distance(leg.a, leg.b) + 1e-12)
            if not sees(self.space, leg.a, leg.b):
                return self.begin_voxels(leg, factor, WINDING_LEG_GREED if self.is_winding else LEG_GREED)
            self.path.push_back(leg.b)
        if not self.rivalled.empty():
            self.keep_shorter()
        elif self.is_winding and self.rivals.reroute(PORTALS_PER_LEG):
            return self.begin_rival()
        self.finish()
        return self.begin_second_way() if self.integrator.table and self.is_very_dear() else REACHED

    cdef double cost_of(self, const vector[Vec3]* path) noexcept nogil:
        self.integrator.clock = self.depart
        return way_cost(&self.integrator, path.data(), path.size())

    cdef bint is_very_dear(self) noexcept nogil:
        cdef double cost = self.cost_of(&self.path)
        cdef double factor = max(self.integrator.table.usual, self.factor_by(self.ends.a), self.factor_by(self.ends.b))
        return cost > VERY_DEAR * factor * length_of(&self.path)

    cdef inline double factor_by(self, Vec3 place) noexcept nogil:
        return line_cost(&self.integrator, place, padded(place, PROBE)) / (sqrt(3) * PROBE)

    cdef int begin_second_way(self) except -1 nogil:
        self.rivalled.swap(self.path)
        self.path.push_back(self.ends.a)
        self.stage, self.patience = SECOND_WAY, min(self.spent() + <int64_t>WEIGHTED_EXPANSIONS, self.max_expansions)
        return self.begin_voxels(self.ends, 0, 0)

    cdef int seek_second_way(self) except -1 nogil:
        """The first way serves unless this finds a cheaper one in time."""
        cdef int progress = self.weighted.step() if self.spent() < self.patience else <int>EXHAUSTED
        if progress == SEARCHING:
            return PENDING
        if progress == FOUND:
            self.trace(False)
            self.finish()
        if progress != FOUND or self.cost_of(&self.rivalled) <= self.cost_of(&self.path):
            self.path.swap(self.rivalled)
        return REACHED

    cdef int begin_rival(self) except -1 nogil:
        """Sets the path aside from where the rival leaves it."""
        cdef size_t join = self.path.size() - 1
        if self.rivals.end_leg < self.leg_starts.size():
            join = self.leg_starts[self.rivals.end_leg]
        self.fork, self.waypoint = self.leg_starts[self.rivals.first_leg], 0
        self.rivalled.assign(self.path.begin() + self.fork, self.path.begin() + join + 1)
        self.beyond.assign(self.path.begin() + join + 1, self.path.end())
        self.path.resize(self.fork + 1)
        return self.begin_leg()

    cdef int keep_shorter(self) except -1 nogil:
        """Of the rival, which the path ends with, and the stretch that it would replace."""
        cdef vector[Vec3] rival
        rival.assign(self.path.begin() + self.fork, self.path.end())
        self.tightener.tighten(self.space, &self.rivalled, ROUGH)
        cdef double length = self.tightener.length()
        self.tightener.tighten(self.space, &rival, ROUGH)
        self.rejoin(&self.rivalled if length <= self.tightener.length() else &rival)

    cdef int drop_rival(self) except -1 nogil:
        """The first path is whole, so it serves if the expansions run out."""
        self.rejoin(&self.rivalled)
        return self.finish()

    cdef int rejoin(self, vector[Vec3]* stretch) except -1 nogil:
        """Ends the path with a stretch from the fork, and what was beyond that."""
        self.path.resize(self.fork)
        self.path.insert(self.path.end(), stretch.begin(), stretch.end())
        self.path.insert(self.path.end(), self.beyond.begin(), self.beyond.end())

    cdef inline bint is_far(self) noexcept nogil:
        return distance(self.ends.a, self.ends.b) > WEIGHTED_RANGE

    cdef inline double weighted_greed(self) noexcept nogil:
        return WEIGHTED_LEG_GREED if self.is_far() and not is_sheared(self.integrator.table) else 0

    cdef inline Segment leg_to(self, size_t waypoint) noexcept nogil:
        return Segment(self.path.back(), on_lattice(self.space, self.portals.waypoints[waypoint].place))

    cdef double expected_factor(self, Segment leg, size_t first) noexcept nogil:
        """The mean along the leg's waypoints; 0 where costs have detail that portals cannot show."""
        if not self.integrator.table:
            return 1
        cdef CostSummary summary = summarise_box(&self.integrator, grown(box_round(leg), LEG_MARGIN), 1)
        cdef double cost = 0, length = 1e-12
        cdef Vec3 place = leg.a
        cdef size_t i
        if summary.factor or summary.is_intricate or not self.is_far():
            return summary.factor
        for i in range(first + 1, self.waypoint + 1):
            cost += line_cost(&self.integrator, place, self.portals.waypoints[i].place)
            length += distance(place, self.portals.waypoints[i].place)
            place = self.portals.waypoints[i].place
        return cost / length

    cdef int begin_window(self, size_t first) except -1 nogil:
        """A long leg with costs. Only its first half is kept, so that no waypoint binds the path."""
        cdef size_t last = self.portals.waypoints.size() - 1, end = first
        cdef double length = 0
        self.waypoint = first + 1
        while end < last and length < WINDOW:
            end += 1
            length += distance(self.portals.waypoints[end - 1].place, self.portals.waypoints[end].place)
            self.waypoint = end if length < WINDOW / 2 or end == last else self.waypoint
        self.overshoots = self.waypoint < end
        return self.begin_voxels(self.leg_to(end), 0, self.weighted_greed())

    cdef int cut_window(self, size_t known) except -1 nogil:
        """Ends the path at its corner that is nearest to the waypoint."""
        cdef Vec3 aim = self.portals.waypoints[self.waypoint].place
        cdef size_t best = known, i
        for i in range(known, self.path.size()):
            best = i if distance(self.path[i], aim) < distance(self.path[best], aim) else best
        self.path.erase(self.path.begin() + min(best + 1, self.path.size()), self.path.end())
        self.overshoots = False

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
