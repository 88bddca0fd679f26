"""Lazy Theta* over the free cells of a tier, one expansion at a time.

After Nash, Koenig and Tovey, "Lazy Theta*: Any-Angle Path Planning and Path Length Analysis in 3D" (2010). Two
departures save most of the expansions: a mixed leaf has one vertex for each connected piece, not for each voxel, and a
vertex stands where the line from its parent toward the goal enters it, not at its centre. One that does not see its
parent goes back into the heap, as the child of the neighbour that it was entered from.
"""

cdef struct Vertex:  # a free cube, or one connected piece of a mixed leaf
    Vec3 place  # in the voxel by which it was entered
    uint64_t piece  # 0 for a cube
    int32_t parent  # taken to be in sight until the vertex is expanded
    int32_t neighbour  # the vertex that it was entered from
    float cost  # from the start, in voxels
    float rest  # the straight distance to the goal
    uint8_t level  # of its cube or leaf
    uint8_t axis  # along which it was entered
    uint8_t upward  # whether toward higher coordinates
    uint8_t is_closed

cdef struct Departure:  # from the vertex being expanded, through one of its faces
    int32_t vertex
    int32_t parent
    Vec3 origin  # the parent's place
    float cost  # and its cost
    int axis
    bint upward
    Int3 aim  # the voxel where the line from the parent to the goal would cross the face

cdef float LEAST_VERTEX_GAIN = 1e-3  # voxels; a vertex is not moved for less


cdef inline uint64_t vertex_key(Int3 voxel, int level, uint64_t piece) noexcept nogil:
    """A vertex is known by its first voxel."""
    cdef Int3 first = first_voxel(voxel, piece) if piece else cube_low(voxel, level)
    return first.x | <uint64_t>first.y << 20 | <uint64_t>first.z << 40


cdef inline Vertex vertex_at(const Space* space, Vec3 place) noexcept nogil:
    cdef Cell cell = cell_at(space, voxel_of(place))
    cdef uint64_t piece = piece_of(leaf_bit(voxel_of(place)), ~cell.blocked) if cell.blocked else 0
    return Vertex(place, piece, 0, 0, 0, 0, cell.level, 0, False, False)


cdef inline Int3 nearest_door(Int3 leaf, uint64_t doors, Int3 aim) noexcept nogil:
    cdef Int3 best = leaf, door, offset
    cdef double least = INFINITY, gap
    while doors:
        door = first_voxel(leaf, doors)
        offset = offset_from(door, aim)
        gap = <double>offset.x * offset.x + <double>offset.y * offset.y + <double>offset.z * offset.z
        if gap < least:
            best, least = door, gap
        doors &= doors - 1
    return best


@cython.final
@cython.internal
cdef class VoxelSearch:
    cdef const Space* space
    cdef SearchStats* stats
    cdef Segment ends
    cdef double heuristic_scale
    cdef float turn_penalty  # in voxels for each corner; its owner sets it
    cdef double corridor  # how far from the straight line a chunk may be, in voxels; infinite unless its owner sets it
    cdef double nearest  # the least distance to the goal so far
    cdef uint64_t goal_key
    cdef int32_t last  # the vertex that is nearest to the goal; the goal's own, once found
    cdef vector[Vertex] vertices  # by node of `table`; the start is the first
    cdef NodeTable table
    cdef Heap heap
    cdef vector[uint64_t] deferred  # heap entries outside the corridor
    cdef Departure way

    cdef int begin(self, const Space* space, SearchStats* stats, Segment ends, double heuristic_scale) except -1 nogil:
        """Both ends are free, and off the planes between voxels."""
        cdef Vertex start = vertex_at(space, ends.a), goal = vertex_at(space, ends.b)
        self.space, self.stats, self.ends, self.heuristic_scale = space, stats, ends, heuristic_scale
        self.corridor = INFINITY
        self.goal_key = vertex_key(voxel_of(goal.place), goal.level, goal.piece)
        self.nearest = start.rest = distance(ends.a, ends.b)
        self.last = 0
        self.vertices.clear()
        self.vertices.push_back(start)
        self.heap.clear()
        self.heap.push_back(self.entry_of(0))
        self.deferred.clear()
        clear_table(&self.table)
        node_for(&self.table, vertex_key(voxel_of(start.place), start.level, start.piece))

    cdef int step(self) except -1 nogil:
        """Expands one vertex, and returns the `Progress`."""
        cdef uint64_t entry
        cdef int32_t index
        cdef Vertex* vertex
        while not (self.heap.empty() and self.deferred.empty()):
            if self.heap.empty():
                self.widen_corridor()
            entry = heap_pop(&self.heap)
            index = entry_index(entry)
            vertex = &self.vertices[index]
            if vertex.is_closed or entry != self.entry_of(index):
                continue
            if not self.in_corridor(vertex.place):
                self.deferred.push_back(entry)
            elif self.settle(index):
                self.stats.voxel_expansions += 1
                touch_chunk(self.stats, chunk_of(self.space, voxel_of(vertex.place)))
                note_visit(self.stats, cube_low(voxel_of(vertex.place), vertex.level), vertex.level)
                if vertex_key(voxel_of(vertex.place), vertex.level, vertex.piece) == self.goal_key:
                    self.last = index
                    return FOUND
                if vertex.rest < self.nearest:
                    self.nearest, self.last = vertex.rest, index
                self.expand(index)
                return SEARCHING
        return EXHAUSTED

    cdef inline uint64_t entry_of(self, int32_t index) noexcept nogil:
        return heap_entry(self.vertices[index].cost + self.heuristic_scale * self.vertices[index].rest, index)

    cdef inline bint in_corridor(self, Vec3 place) noexcept nogil:
        if self.corridor == INFINITY:
            return True
        cdef Vec3 low = corner_of(cube_low(voxel_of(place), self.space.chunk_level))
        cdef Vec3 high = padded(low, 1 << self.space.chunk_level)
        return meets(self.ends, Box(padded(low, -self.corridor), padded(high, self.corridor)))

    cdef int widen_corridor(self) except -1 nogil:
        cdef uint64_t entry
        self.corridor *= 2
        for entry in self.deferred:
            heap_push(&self.heap, entry)
        self.deferred.clear()

    cdef inline bint settle(self, int32_t index) except -1 nogil:
        """Closes the vertex if it sees its parent. If not, it waits its turn again as its neighbour's child."""
        cdef Vertex* vertex = &self.vertices[index]
        cdef const Vertex* neighbour = &self.vertices[vertex.neighbour]
        if vertex.parent == vertex.neighbour or sees(self.space, vertex.place, self.vertices[vertex.parent].place):
            vertex.is_closed = True
            return True
        vertex.parent = vertex.neighbour
        vertex.cost = neighbour.cost + distance(neighbour.place, vertex.place) + self.turn_penalty
        heap_push(&self.heap, self.entry_of(index))
        return False

    cdef int expand(self, int32_t index) except -1 nogil:
        cdef Vertex vertex = self.vertices[index]
        cdef Departure* way = &self.way
        cdef Int3 corner = cube_low(voxel_of(vertex.place), vertex.level), low
        cdef uint64_t doors
        cdef double before, after
        cdef int face
        way.vertex, way.parent = index, vertex.parent
        way.origin, way.cost = self.vertices[vertex.parent].place, self.vertices[vertex.parent].cost
        for face in range(6):
            way.axis, way.upward = face >> 1, face & 1
            low = stepped(corner, way.axis, 1 << vertex.level if way.upward else -1)
            doors = across_face(vertex.piece if vertex.piece else WHOLE_LEAF, way.axis, way.upward)
            if doors and is_below(low, self.space.size):
                before = fabs(coordinate(way.origin, way.axis) - index_along(low, way.axis) - 0.5)
                after = fabs(coordinate(self.ends.b, way.axis) - index_along(low, way.axis) - 0.5)
                way.aim = voxel_of(lerp(way.origin, self.ends.b, (before + 1e-6) / (before + after + 2e-6)))
                self.cross_patch(low, vertex.level, doors)

    cdef int cross_patch(self, Int3 low, int level, uint64_t doors) except -1 nogil:
        """Enters each vertex behind a square of the face. `doors` are the voxels of a leaf that may be entered."""
        cdef Cell cell = cell_at(self.space, low)
        cdef int axis = self.way.axis, half = 1 << level >> 1, quarter
        cdef Int3 other
        if cell.level < level:
            for quarter in range(4):
                other = moved(low, on_face(axis, half * (quarter & 1), half * (quarter >> 1)))
                if is_below(other, self.space.size):
                    self.cross_patch(other, level - 1, doors)
        elif cell.blocked or self.vertices[self.way.vertex].piece:
            self.enter_leaf(low, doors & ~cell.blocked, ~cell.blocked, cell.level)
        else:
            other = moved(low, on_face(axis, 2 * half - 1, 2 * half - 1))
            self.relax(nearest_voxel(self.way.aim, low, other), cell.level, 0)

    cdef inline int enter_leaf(self, Int3 low, uint64_t doors, uint64_t free, int level) except -1 nogil:
        cdef Int3 straight = nearest_voxel(self.way.aim, low, moved(low, on_face(self.way.axis, 3, 3)))
        cdef uint64_t piece
        while doors:
            piece = free if free == WHOLE_LEAF else piece_of(doors & (0 - doors), free)
            self.relax(
                straight if doors & piece & leaf_bit(straight) else nearest_door(low, doors & piece, self.way.aim),
                level,
                0 if free == WHOLE_LEAF else piece,
            )
            doors &= ~piece

    cdef inline int relax(self, Int3 entry, int level, uint64_t piece) except -1 nogil:
        cdef int32_t index = node_for(&self.table, vertex_key(entry, level, piece))
        cdef bint is_new = <size_t>index == self.vertices.size()
        if not is_new and self.vertices[index].is_closed:
            return 0
        cdef const Departure* way = &self.way
        cdef Vec3 place = place_in(self.space, entry)
        cdef float cost = way.cost + distance(way.origin, place), rest = distance(place, self.ends.b)
        cdef Vertex vertex = Vertex(
            place, piece, way.parent, way.vertex, cost, rest, level, way.axis, way.upward, is_closed=False
        )
        if is_new:
            self.vertices.push_back(vertex)
        elif cost + rest < self.vertices[index].cost + self.vertices[index].rest - LEAST_VERTEX_GAIN:
            self.vertices[index] = vertex
        else:
            return 0
        return heap_push(&self.heap, self.entry_of(index))

    cdef int trace(self, vector[Vec3]* path, bint to_nearest) except -1 nogil:
        """Appends the path to the goal, or else to the nearest vertex so far, without its start."""
        cdef const Vertex* vertex = &self.vertices[self.last]
        cdef const Vertex* parent
        cdef Int3 before
        cdef size_t first = path.size()
        if not to_nearest:
            path.push_back(self.ends.b)
            walk_within(self.space, vertex.piece, self.ends.b, vertex.place, path)
        while vertex != &self.vertices[0]:
            parent = &self.vertices[vertex.parent]
            path.push_back(vertex.place)
            if vertex.parent == vertex.neighbour and not sees(self.space, vertex.place, parent.place):
                before = stepped(voxel_of(vertex.place), vertex.axis, 1 - 2 * vertex.upward)
                path.push_back(place_in(self.space, before))
                walk_within(self.space, parent.piece, path.back(), parent.place, path)
            vertex = parent
        reverse(path.begin() + first, path.end())
