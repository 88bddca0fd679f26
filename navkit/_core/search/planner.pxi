"""One request, from its two ends to a taut path, as a machine that can stop after any expansion.

It tries the straight line, asks the graph whether the ends are joined, and searches directly: by `lazy_theta`, or
by `weighted_theta` where costs vary. If that floods, or the way is far and has costs, it searches the portals instead,
and then each leg between their waypoints. A winding way may have a rival, whose legs are searched too. A very
dear way is sought once more, directly.

For a far way through a smooth flow it first scouts the shortest, without costs. If that shows open water, the better of
it and the way of `flow_lattice` serves.
"""


@cython.final
cdef class Planner(LegPlanner):
    """The workspace of one request at a time. It keeps its memory for the next."""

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

    cdef inline double even_factor(self) noexcept nogil:
        """Far round the straight line; 0 where it varies, or where a cheaper zone farther off may pay."""
        if not self.integrator.table:
            return 1
        cdef Box reach = grown(box_round(self.ends), distance(self.ends.a, self.ends.b) / 2)
        cdef double factor = summarise_box(&self.integrator, reach, 1).factor
        return factor if factor <= self.integrator.table.least * OVERPAID else 0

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
