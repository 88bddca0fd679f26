"""The way to one goal from everywhere: one `WeightedSearch` outward from the goal, run only as far as it is asked.

Cells' numbers break the search's ties. So only the search may make cells, or an answer would depend on earlier ones.
"""

cdef double CLOSE = 0.5  # voxels, within which a place is too near to head for
cdef double BEYOND = 3  # times the step into a cell: how far the search runs on before the cell is sampled

cdef enum:
    LOOK_AHEAD = 3  # parents


@cython.final
cdef class FlowFieldSearch:
    """The goal is a free world point. One thread at a time may use it."""

    cdef Tier tier
    cdef Costs costs
    cdef const Space* space
    cdef CostIntegrator integrator
    cdef SearchStats stats
    cdef WeightedSearch search
    cdef vector[Vec3] way
    cdef vector[double] rests  # from each place of the way

    def __cinit__(self, Tier tier not None, Costs costs, goal, double span, double finest):
        self.tier, self.costs, self.space, self.search = tier, costs, &tier.space, WeightedSearch()
        attach(&self.integrator, costs)
        clear_stats(&self.stats, table_size(self.space.chunks))
        self.search.begin(self.space, &self.stats, &self.integrator, span, finest)
        self.search.start_from(on_lattice(self.space, to_local(&self.space.frame, as_vec3(goal))), 0)

    def sample(self, const double[:, ::1] points, const uint8_t[::1] wanted, double[:, ::1] answers, int64_t budget):
        """Fills rows of a direction and a cost for the wanted points, which are free. Returns how many rows it did."""
        cdef Py_ssize_t done = 0
        cdef Vec3 place
        cdef int32_t cell
        with nogil:
            while done < points.shape[0] and budget > 0:
                budget -= 1
                answers[done, 0] = answers[done, 1] = answers[done, 2] = 0
                answers[done, 3] = INFINITY
                if wanted[done]:
                    place = on_lattice(self.space, to_local(&self.space.frame, row_of(&points[done, 0])))
                    cell = self.search.tree.known_cell(voxel_of(place))
                    while budget > 0 and not self.has_passed(cell):
                        self.search.step()
                        budget -= 1
                        if cell == NONE:
                            cell = self.search.tree.known_cell(voxel_of(place))
                    if not self.has_passed(cell):
                        break
                    if cell != NONE and self.search.labels[cell].is_closed:
                        self.list_way(place, cell)
                        self.list_neighbours(cell)
                        self.choose(place, &answers[done, 0])
                done += 1
        return done

    cdef inline double reach_of(self, int32_t cell) noexcept nogil:
        """The horizon within which its neighbours count. It does not depend on how far the search has run."""
        cdef const Label* label = &self.search.labels[cell]
        return label.horizon + BEYOND * (label.horizon - self.search.labels[label.neighbour].cost)

    cdef inline bint has_passed(self, int32_t cell) noexcept nogil:
        if self.search.heap.empty():
            return True
        return cell != NONE and self.search.labels[cell].is_closed and self.search.horizon > self.reach_of(cell)

    cdef int list_neighbours(self, int32_t cell) except -1 nogil:
        """With their parents. If each cell kept to its own way, two could send an agent to and fro."""
        cdef int32_t other
        self.search.tree.find_round(cell)
        for other in self.search.tree.found:
            if self.search.labels[other].horizon <= self.reach_of(cell):
                self.offer(other)
                self.offer(self.search.labels[other].parent)

    cdef inline int offer(self, int32_t cell) except -1 nogil:
        self.way.push_back(self.search.tree.cells[cell].place)
        self.rests.push_back(self.search.labels[cell].cost)

    cdef int list_way(self, Vec3 place, int32_t cell) except -1 nogil:
        """The first few places on the way from `place` to the goal, each in sight of the last."""
        cdef const FreeCell* first = &self.search.tree.cells[cell]
        cdef Py_ssize_t i
        self.way.clear()
        walk_within(self.space, first.piece, place, first.place, &self.way)
        self.way.push_back(first.place)
        for _ in range(LOOK_AHEAD):
            if cell != self.search.first:
                self.search.walk_to_parent(cell, &self.way)
                cell = self.search.labels[cell].parent
        self.rests.clear()
        self.rests.resize(self.way.size(), self.search.labels[cell].cost)
        for i in range(self.way.size() - 2, -1, -1):
            self.rests[i] = self.rests[i + 1] + line_cost(&self.integrator, self.way[i], self.way[i + 1])

    cdef void choose(self, Vec3 place, double* answer) noexcept nogil:
        """Heads for the cheapest place that is not close at hand, since an agent would step to and fro over that."""
        cdef size_t best = self.cheapest(place, 0, INFINITY, 0), onward = best
        cdef double cost = line_cost(&self.integrator, place, self.way[best]) + self.rests[best]
        answer[3] = cost * self.space.frame.voxel_size
        if self.rests[best] and distance(place, self.way[best]) < CLOSE:
            onward = self.cheapest(place, CLOSE, self.rests[best], best)
        set_row(answer, unit(minus(self.way[onward], place)))

    cdef size_t cheapest(self, Vec3 place, double nearest, double most_rest, size_t best) noexcept nogil:
        """Of the places in sight that are no nearer, and have less left to go; else `best`."""
        cdef double least = INFINITY, cost
        cdef size_t i
        for i in range(self.way.size()):
            if distance(place, self.way[i]) < nearest or self.rests[i] >= most_rest:
                continue
            if least_cost(self.integrator.table, place, self.way[i]) + self.rests[i] < least:
                cost = line_cost(&self.integrator, place, self.way[i]) + self.rests[i]
                if cost < least and (i == 0 or sees(self.space, place, self.way[i])):
                    least, best = cost, i
        return best
