"""Theta* with costs, to the nearest of any number of goals. With none, it floods.

After Nash, Daniel, Koenig and Felner, "Theta*: Any-Angle Path Planning on Grids" (2007). Here a cell is reached from
its neighbours, and only when it is closed takes its neighbour's parent, if that line is clear and no costlier. So each
expansion integrates one long segment. Cells stand still, unlike the vertices of `lazy_theta`, since with costs the
straight line to the goal says little about where the way runs. A cell is left at the time at which its cheapest way
arrives: to set off later through a flow never ends sooner.
"""

cdef struct Label:  # of a cell
    double cost  # from the start; infinite until it is reached
    double time  # of arrival, in a changing flow
    float rest  # the least that the way on to a goal can cost; -1 until it is reached
    float horizon  # the search's when it was closed; infinite before
    int32_t parent  # the cell that its cost is measured from; NONE until it is reached, and itself at the start
    int32_t neighbour  # the cell that it was entered from
    int32_t goal  # the first in it, or NONE
    uint8_t is_closed

cdef struct Goal:
    Vec3 place
    int32_t cell
    int32_t next  # in the same cell, or NONE

cdef double CELLS_ACROSS = 8  # at least, between the start and the goal
cdef double OVERPOWERED_GREED = 1e5  # the heuristic's scale where a flow is too strong: above any factor that it has


cdef inline bint is_centred(const FreeCell* cell) noexcept nogil:
    return cell.factor != 0 and (cell.piece == 0 or cell.level < LEAF_LEVEL)


cdef inline double step_cost(CostIntegrator* integrator, const FreeCell* a, const FreeCell* b) noexcept nogil:
    """Between two cells that touch. The line between like cubes lies half in each."""
    if a.factor and (a.factor == b.factor or a.level == b.level and is_centred(a) and is_centred(b)):
        return (a.factor + b.factor) / 2 * distance(a.place, b.place)
    return line_cost(integrator, a.place, b.place)


@cython.final
@cython.internal
cdef class WeightedSearch:
    cdef const Space* space
    cdef SearchStats* stats
    cdef CostIntegrator* integrator
    cdef double heuristic_scale
    cdef CellTree tree
    cdef vector[Label] labels  # by cell
    cdef vector[Goal] goals
    cdef vector[Vec3] bends  # scratch for `settle`
    cdef Heap heap
    cdef float horizon  # the highest priority that has come up
    cdef int32_t first  # the start's cell
    cdef int32_t nearest  # the closed cell that is nearest to a goal
    cdef int32_t reached  # the goal, once found

    def __cinit__(self):
        self.tree = CellTree()

    cdef int begin(
        self, const Space* space, SearchStats* stats, CostIntegrator* integrator, double span, double finest
    ) except -1 nogil:
        """Then add the goals, and set out. `span` is about the length of the way."""
        self.space, self.stats, self.integrator = space, stats, integrator
        self.tree.begin(space, integrator, finest, max(span / CELLS_ACROSS, 2.0 if finest < 1 else 4.0))
        self.labels.clear()
        self.goals.clear()
        self.heap.clear()

    cdef int32_t cell_holding(self, Vec3 place) except -1 nogil:
        cdef int32_t cell = self.tree.cell_holding(voxel_of(place))
        self.label_new_cells()
        return cell

    cdef int label_new_cells(self) except -1 nogil:
        self.labels.resize(self.tree.cells.size(), Label(INFINITY, 0, -1, INFINITY, NONE, NONE, NONE, False))

    cdef int add_goal(self, Vec3 place) except -1 nogil:
        """Like the start, it is free and off the planes between voxels."""
        cdef int32_t cell = self.cell_holding(place)
        self.goals.push_back(Goal(place, cell, self.labels[cell].goal))
        self.labels[cell].goal = self.goals.size() - 1
        self.tree.cells[cell].place = place

    cdef int start_from(self, Vec3 start, double heuristic_scale) except -1 nogil:
        self.heuristic_scale, self.horizon = heuristic_scale, 0
        self.first = self.nearest = self.cell_holding(start)
        self.tree.cells[self.first].place = start
        cdef Label* label = &self.labels[self.first]
        label.cost, label.rest, label.parent, label.neighbour = 0, self.rest_from(start), self.first, self.first
        label.time = self.integrator.clock
        return heap_push(&self.heap, heap_entry(0, self.first))

    cdef float rest_from(self, Vec3 place) noexcept nogil:
        cdef double least = 0 if self.goals.empty() else INFINITY
        cdef size_t i
        for i in range(self.goals.size()):
            least = min(least, least_cost(self.integrator.table, place, self.goals[i].place))
        return least

    cdef int step(self) except -1 nogil:
        """Expands one cell, and returns the `Progress`. In the heap, a goal is the complement of its number."""
        cdef uint64_t entry
        cdef int32_t cell
        while not self.heap.empty():
            entry = heap_pop(&self.heap)
            cell, self.horizon = entry_index(entry), max(self.horizon, entry_priority(entry))
            if cell < 0:
                self.reached = ~cell
                self.stats.voxel_expansions += 1
                return FOUND
            if not self.labels[cell].is_closed:
                self.labels[cell].is_closed, self.labels[cell].horizon = True, self.horizon
                self.stats.voxel_expansions += 1
                touch_chunk(self.stats, chunk_of(self.space, self.tree.cells[cell].low))
                note_visit(self.stats, self.tree.cells[cell].low, self.tree.cells[cell].level)
                self.nearest = cell if self.labels[cell].rest < self.labels[self.nearest].rest else self.nearest
                self.settle(cell)
                self.offer_goals(cell)
                self.expand(cell)
                return SEARCHING
        return EXHAUSTED

    cdef int settle(self, int32_t cell) except -1 nogil:
        """Takes the shortcut if it can. Else a step that bends through a door gets its true cost."""
        cdef Label* label = &self.labels[cell]
        cdef int32_t parent = self.labels[label.neighbour].parent
        cdef Vec3 here = self.tree.cells[cell].place, there = self.tree.cells[parent].place
        cdef double cost = INFINITY
        cdef size_t i
        if parent != label.neighbour:
            self.integrator.clock = self.labels[parent].time
            cost = self.labels[parent].cost + line_cost(self.integrator, there, here)
        if cost <= label.cost * (1 + 1e-12) and sees(self.space, here, there):
            label.cost, label.time, label.parent = cost, self.integrator.arrival, parent
        elif self.tree.cells[cell].piece or self.tree.cells[label.neighbour].piece:
            self.integrator.clock = self.labels[label.parent].time
            self.bends.clear()
            self.bends.push_back(here)
            self.walk_to_parent(cell, &self.bends)
            label.cost = self.labels[label.parent].cost if self.bends.size() > 2 else label.cost
            for i in range(1, self.bends.size() if self.bends.size() > 2 else 0):
                label.cost += line_cost(self.integrator, self.bends[i], self.bends[i - 1])

    cdef int offer_goals(self, int32_t cell) except -1 nogil:
        cdef int32_t goal = self.labels[cell].goal
        cdef double cost
        self.integrator.clock = self.labels[cell].time
        while goal != NONE:
            cost = line_cost(self.integrator, self.tree.cells[cell].place, self.goals[goal].place)
            heap_push(&self.heap, heap_entry(self.labels[cell].cost + cost, ~goal))
            goal = self.goals[goal].next

    cdef int expand(self, int32_t cell) except -1 nogil:
        """Cells that share a face are joined even if their places do not see each other; others only if they do."""
        self.tree.find_round(cell)
        self.label_new_cells()
        cdef const FreeCell* here = &self.tree.cells[cell]
        cdef const FreeCell* there
        cdef Label* label
        cdef double so_far = self.labels[cell].cost, least = lowest_factor(self.integrator), cost
        cdef int32_t other
        self.integrator.clock = self.labels[cell].time
        for other in self.tree.found:
            there, label = &self.tree.cells[other], &self.labels[other]
            if label.is_closed or so_far + least * distance(here.place, there.place) >= label.cost:
                continue
            cost = so_far + step_cost(self.integrator, here, there)
            if cost < label.cost and (door_between(here, there).exists or sees(self.space, here.place, there.place)):
                label.cost, label.time, label.parent, label.neighbour = cost, self.integrator.arrival, cell, cell
                label.rest = self.rest_from(there.place) if label.rest < 0 else label.rest
                heap_push(&self.heap, heap_entry(cost + self.scale_at(there.place, label.time) * label.rest, other))

    cdef inline double scale_at(self, Vec3 place, double time) noexcept nogil:
        """Cells that are met in too strong a flow come last, and then greedily. By their costs they would flood."""
        cdef const CostTable* table = self.integrator.table
        if table and is_changing(&table.flow) and is_too_strong(&table.flow, flow_at(&table.flow, place, time)):
            return OVERPOWERED_GREED
        return self.heuristic_scale

    cdef int walk_to_parent(self, int32_t cell, vector[Vec3]* path) except -1 nogil:
        """Appends a clear way from a closed cell's place to its parent's, without the first."""
        cdef const Label* label = &self.labels[cell]
        cdef const FreeCell* here = &self.tree.cells[cell]
        cdef const FreeCell* there = &self.tree.cells[label.parent]
        cdef Door door
        if label.parent == label.neighbour and not sees(self.space, there.place, here.place):
            door = door_between(here, there)
            walk_within(self.space, here.piece, here.place, place_in(self.space, door.near), path)
            path.push_back(place_in(self.space, door.near))
            path.push_back(place_in(self.space, door.far))
            walk_within(self.space, there.piece, path.back(), there.place, path)
        path.push_back(there.place)

    cdef int trace(self, vector[Vec3]* path, bint to_nearest) except -1 nogil:
        """Appends the path to the goal that was reached, or else to the nearest cell, without its start."""
        cdef int32_t cell = self.nearest if to_nearest else self.goals[self.reached].cell
        cdef const FreeCell* last = &self.tree.cells[cell]
        cdef size_t begin = path.size()
        if not to_nearest:
            path.push_back(self.goals[self.reached].place)
            walk_within(self.space, last.piece, path.back(), last.place, path)
        path.push_back(last.place)
        while cell != self.first:
            self.walk_to_parent(cell, path)
            cell = self.labels[cell].parent
        path.pop_back()
        reverse(path.begin() + begin, path.end())
