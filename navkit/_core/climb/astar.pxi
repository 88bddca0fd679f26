"""A climber's search: A* over points of the shell, which are found as it goes, and then tightening.

Steps between neighbours are proved, and the way is traced along them. As in `weighted_theta`, a cost is measured from
a parent farther back, so that the grid favours no direction. Since that line is only a measure, it is taken on trust
where the surface faces the same way at both its ends.
"""

cdef double LONGEST_MEASURE = 24  # voxels from a node to its parent
cdef double SAME_FACING = 0.8  # a cosine
cdef double LEAST_GAIN = 1e-3  # voxels, of a move of corners
cdef double LEAST_SHARE = 2e-4  # of the cost, that a round of tightening must gain to be followed by another
cdef int MOST_ROUNDS = 16

cdef enum:
    START = 0  # the first node, which has no voxel
    GOAL = 1
    NO_POINT = -2  # in place of a node
    UNPROBED = -3
    LEAF_VOXELS = 64

ctypedef vector[Vec3] Way

cdef struct Node:
    Vec3 place
    Vec3 outward
    double cost
    Int3 voxel
    int32_t neighbour  # the node before it
    int32_t parent  # the one that its cost is measured from
    bint is_closed
    bint sees_goal


cdef inline uint64_t key_of(Int3 voxel) noexcept nogil:
    """Of its leaf; never 0. Shell points may stand for voxels just outside the volume."""
    return <uint64_t>(voxel.x + 8 >> 2) | <uint64_t>(voxel.y + 8 >> 2) << 21 | <uint64_t>(voxel.z + 8 >> 2) << 42


cdef double cost_along(CostIntegrator* integrator, const Vec3* points, size_t count) noexcept nogil:
    cdef double total = 0
    cdef size_t i
    for i in range(1, count):
        total += line_cost(integrator, points[i - 1], points[i])
    return total


cdef bint is_shortcut(const Shell* shell, CostIntegrator* integrator, const Vec3* points, size_t legs) noexcept nogil:
    if integrator.table:
        if line_cost(integrator, points[0], points[legs]) > (1 + 1e-9) * cost_along(integrator, points, legs + 1):
            return False
    return is_leg(shell, points[0], points[legs])


cdef int drop_corners(const Shell* shell, CostIntegrator* integrator, Way* way) except -1 nogil:
    """From each corner that it keeps, gallops to a far one that a leg reaches."""
    cdef Vec3* points = way.data()
    cdef size_t at = 0, kept = 1, legs, more, last = way.size() - 1
    while at < last:
        legs = more = 1
        while at + legs + more <= last and is_shortcut(shell, integrator, points + at, legs + more):
            legs, more = legs + more, 2 * more
        while more > 1:
            more >>= 1
            if at + legs + more <= last and is_shortcut(shell, integrator, points + at, legs + more):
                legs += more
        at += legs
        points[kept] = points[at]
        kept += 1
    way.resize(kept)


cdef bint try_shift(
    const Shell* shell, CostIntegrator* integrator, Vec3* points, size_t count, Vec3 shift
) noexcept nogil:
    """Moves the `count` corners after `points[0]` together, and back onto the shell, if that is cheaper."""
    cdef Vec3[6] tried
    cdef size_t i
    tried[0], tried[count + 1] = points[0], points[count + 1]
    for i in range(1, count + 1):
        tried[i] = plus(points[i], shift)
        if not (ride(shell, &tried[i]) and is_allowed(shell, tried[i])):
            return False
    if cost_along(integrator, tried, count + 2) > cost_along(integrator, points, count + 2) - LEAST_GAIN:
        return False
    for i in range(count + 1):
        if not is_leg(shell, tried[i], tried[i + 1]):
            return False
    for i in range(1, count + 1):
        points[i] = tried[i]
    return True


cdef void slide(const Shell* shell, CostIntegrator* integrator, Vec3* points, size_t count) noexcept nogil:
    """Lets corners follow the pull of the legs at either end, along the surface. Those round one edge go as one."""
    cdef Vec3 before = minus(points[0], points[1]), after = minus(points[count + 1], points[count])
    cdef Vec3 pull = plus(unit(before), unit(after)), lifted = points[1 + count // 2]
    cdef double stiffness = 1 / (distance(points[0], points[1]) + 1e-9)
    stiffness += 1 / (distance(points[count], points[count + 1]) + 1e-9)
    cdef Vec3 normal = contact_direction(shell, lerp(lifted, points[(count + 1) // 2], 0.5))
    cdef Vec3 shift = scaled(minus(pull, scaled(normal, dot(pull, normal))), 1 / stiffness)
    cdef int _attempt
    for _attempt in range(5):
        if dot(shift, pull) < LEAST_GAIN or try_shift(shell, integrator, points, count, shift):
            return
        shift = scaled(shift, 0.4)


cdef inline Vec3 contact_direction(const Shell* shell, Vec3 place) noexcept nogil:
    return unit(minus(place, contact_of(shell.solid, place, 2 * shell.outer).point))


cdef int cut_corners(const Shell* shell, CostIntegrator* integrator, Way* way) except -1 nogil:
    """Puts two corners in place of one, where that gains enough to be worth a point."""
    cdef Way cut
    cdef Vec3[4] tried
    cdef size_t i
    cdef double share, old
    cut.push_back(way.front())
    for i in range(1, way.size() - 1):
        tried[0], tried[3], share = cut.back(), way[0][i + 1], 0.5
        old = line_cost(integrator, tried[0], way[0][i]) + line_cost(integrator, way[0][i], tried[3])
        cut.push_back(way[0][i])
        while share > 0.01:
            tried[1], tried[2] = lerp(way[0][i], tried[0], share), lerp(way[0][i], tried[3], share)
            if cost_along(integrator, tried, 4) > old - 0.05:
                break
            if is_leg(shell, tried[1], tried[2]):  # the other two are parts of legs
                cut[cut.size() - 1] = tried[1]
                cut.push_back(tried[2])
                break
            share /= 2
    cut.push_back(way.back())
    way.swap(cut)


cdef int tighten(const Shell* shell, CostIntegrator* integrator, Way* way) except -1 nogil:
    """Apart from `Tightener`, whose corners move through free space: these must stay on the shell."""
    cdef double before, cost = INFINITY
    cdef size_t count, i
    cdef int _round
    drop_corners(shell, integrator, way)
    for _round in range(MOST_ROUNDS):
        for count in range(4, 0, -1):
            for i in range(count + 1, way.size()):
                slide(shell, integrator, way.data() + i - count - 1, count)
        cut_corners(shell, integrator, way)
        drop_corners(shell, integrator, way)
        before, cost = cost, cost_along(integrator, way.data(), way.size())
        if before - cost <= LEAST_SHARE * cost:
            break


@cython.final
cdef class ClimbSearch:
    """Between two world points that `place_on_shell` gave."""

    cdef ClimbSpace space
    cdef Costs costs
    cdef const Shell* shell
    cdef CostIntegrator integrator
    cdef NodeTable table
    cdef vector[int32_t] found  # the nodes of the voxels of each leaf in the table
    cdef uint64_t last_key
    cdef size_t last_leaf  # where that key's leaf begins in `found`
    cdef vector[Node] nodes
    cdef Heap heap
    cdef tuple ends
    cdef double heuristic_scale
    cdef int32_t nearest
    cdef int progress
    cdef int64_t max_expansions
    cdef readonly int64_t expansions

    def __cinit__(
        self, ClimbSpace space not None, Costs costs, start, goal, double heuristic_scale, int64_t max_expansions
    ):
        self.space, self.costs, self.shell, self.ends = space, costs, &space.shell, (start, goal)
        self.heuristic_scale, self.max_expansions, self.progress = heuristic_scale, max_expansions, SEARCHING
        attach(&self.integrator, costs)
        clear_table(&self.table)
        cdef Vec3 place
        for end in self.ends:
            place = to_local(&self.shell.solid.frame, as_vec3(end))
            self.add_node(ShellPoint(place, Vec3(0, 0, 0), True), voxel_at(self.shell.solid, place))
        self.nodes[START].cost, self.nodes[START].is_closed = 0, True
        with nogil:
            self.set_out()

    def advance(self, int64_t budget):
        with nogil:
            while self.progress == SEARCHING and budget > 0 and self.expansions < self.max_expansions:
                self.progress = self.step()
                budget -= 1
        if self.progress != SEARCHING:
            return Outcome.REACHED if self.progress == FOUND else Outcome.DISCONNECTED
        return Outcome.PENDING if self.expansions < self.max_expansions else Outcome.OUT_OF_EXPANSIONS

    def path(self):
        """To the goal, or else to the nearest node that was reached."""
        cdef Way way
        cdef size_t i
        with nogil:
            self.trace(&way, <int32_t>GOAL if self.progress == FOUND else self.nearest)
            tighten(self.shell, &self.integrator, &way)
        points = np.empty((way.size(), 3))
        cdef double[:, ::1] rows = points
        for i in range(way.size()):
            set_row(&rows[i, 0], to_world(&self.shell.solid.frame, way[i]))
        points[0] = self.ends[0]
        if self.progress == FOUND or self.nearest == START:
            points[way.size() - 1] = self.ends[self.progress == FOUND]
        return points

    cdef int32_t add_node(self, ShellPoint point, Int3 voxel) except -1 nogil:
        self.nodes.push_back(Node(point.place, point.outward, INFINITY, voxel, START, START, False, False))
        return self.nodes.size() - 1

    cdef inline int32_t node_at(self, Int3 voxel) except -1 nogil:
        """Or NO_BERTH."""
        cdef uint64_t key = key_of(voxel)
        if key != self.last_key:
            self.last_key, self.last_leaf = key, <size_t>LEAF_VOXELS * node_for(&self.table, key)
            if self.last_leaf == self.found.size():
                self.found.resize(self.last_leaf + LEAF_VOXELS, UNPROBED)
        cdef size_t slot = self.last_leaf + lowest_bit(leaf_bit(voxel))
        if self.found[slot] == UNPROBED:
            self.probe(voxel, slot)
        return self.found[slot]

    cdef int probe(self, Int3 voxel, size_t slot) except -1 nogil:
        cdef ShellPoint point = shell_point_of(self.shell, voxel)
        self.found[slot] = self.add_node(point, voxel) if point.exists else <int32_t>NO_POINT

    cdef int set_out(self) except -1 nogil:
        """Takes the straight leg if nothing can be cheaper. Else joins both ends to the shell points about them."""
        cdef Vec3 start = self.nodes[START].place, goal = self.nodes[GOAL].place
        cdef double cost
        if is_leg(self.shell, start, goal):
            cost = line_cost(&self.integrator, start, goal)
            if cost <= (1 + 1e-9) * least_cost(self.integrator.table, start, goal):
                self.progress = FOUND
                return 0
            self.reach(GOAL, START, cost)
        cdef Int3 offset
        cdef int32_t node
        cdef int i
        for i in range(125):
            offset = offset_in_block(i, 2)
            node = self.node_at(moved(self.nodes[START].voxel, offset))
            if node != NO_POINT and is_leg(self.shell, start, self.nodes[node].place):
                self.reach(node, START, line_cost(&self.integrator, start, self.nodes[node].place))
            node = self.node_at(moved(self.nodes[GOAL].voxel, offset))
            if node != NO_POINT:
                self.nodes[node].sees_goal = is_leg(self.shell, goal, self.nodes[node].place)
        return 0

    cdef int reach(self, int32_t node, int32_t neighbour, double cost) except -1 nogil:
        cdef Node* there = &self.nodes[node]
        if cost >= there.cost:
            return 0
        there.cost, there.neighbour, there.parent = cost, neighbour, neighbour
        cdef double rest = least_cost(self.integrator.table, there.place, self.nodes[GOAL].place)
        return heap_push(&self.heap, heap_entry(cost + self.heuristic_scale * rest, node))

    cdef int step(self) except -1 nogil:
        """Expands one node, and returns the `Progress`."""
        cdef Vec3 goal = self.nodes[GOAL].place
        cdef int32_t node
        while not self.heap.empty():
            node = entry_index(heap_pop(&self.heap))
            if self.nodes[node].is_closed:
                continue
            self.nodes[node].is_closed = True
            self.expansions += 1
            if node == GOAL:
                return FOUND
            if distance(self.nodes[node].place, goal) < distance(self.nodes[self.nearest].place, goal):
                self.nearest = node
            self.measure(&self.nodes[node])
            self.expand(node)
            return SEARCHING
        return EXHAUSTED

    cdef void measure(self, Node* node) noexcept nogil:
        """Takes the cost from the neighbour's parent if it can."""
        cdef int32_t parent = self.nodes[node.neighbour].parent
        cdef const Node* back = &self.nodes[parent]
        if parent == node.neighbour or distance(back.place, node.place) > LONGEST_MEASURE:
            return
        cdef double cost = back.cost + line_cost(&self.integrator, back.place, node.place)
        if cost > node.cost * (1 + 1e-12):
            return
        if dot(back.outward, node.outward) < SAME_FACING:
            if not is_leg(self.shell, node.place, back.place):
                return
        elif self.shell.rules and not sees(self.shell.rules, node.place, back.place):
            return
        node.cost, node.parent = cost, parent

    cdef int expand(self, int32_t node) except -1 nogil:
        cdef Node here = self.nodes[node]
        cdef const Node* there
        cdef double least = lowest_factor(&self.integrator), cost
        cdef int32_t other
        cdef int x, y, z
        if here.sees_goal:
            self.reach(GOAL, node, here.cost + line_cost(&self.integrator, here.place, self.nodes[GOAL].place))
        for z in range(-1, 2):
            for y in range(-1, 2):
                for x in range(-1, 2):
                    other = self.node_at(moved(here.voxel, Int3(x, y, z)))
                    if other == NO_POINT:
                        continue
                    there = &self.nodes[other]
                    if there.is_closed or here.cost + least * distance(here.place, there.place) >= there.cost:
                        continue
                    cost = here.cost + line_cost(&self.integrator, here.place, there.place)
                    if cost < there.cost and is_step(self.shell, here.place, there.place):
                        self.reach(other, node, cost)

    cdef int trace(self, Way* way, int32_t node) except -1 nogil:
        way.push_back(self.nodes[node].place)
        while way.size() == 1 or node != START:
            node = self.nodes[node].neighbour
            way.push_back(self.nodes[node].place)
        reverse(way.begin(), way.end())
