"""A tier's free cells, cut finer where costs vary. The tree grows only where a search looks."""

cdef enum Kind:
    UNCLASSIFIED  # not looked at yet
    SOLID
    SPLIT  # into eight cubes, or into the pieces of a leaf
    OPEN

cdef struct Node:
    Int3 low
    int32_t up  # the node that it is a child of; 0 for the root, which is node 0
    int32_t link  # a split node's first child; an open one's number, in the order of discovery
    uint8_t level
    uint8_t kind  # a `Kind`
    uint8_t child_count  # 0 unless it is split

cdef struct FreeCell:  # an open node: a free cube, or a connected piece of a leaf
    Vec3 place  # free; a search moves it to its start or goal
    uint64_t piece  # its voxels; 0 for a cube that is a leaf or larger
    double factor  # of costs; 0 unless it is the same all over
    Int3 low  # of its cube or leaf
    int32_t node
    int level

cdef struct Door:  # two voxels that share a face
    bint exists
    Int3 near
    Int3 far

cdef double PROBE = 2.0 ** -10  # voxels: so short a segment tells the factor at a place


cdef inline Int3 last_of(Int3 low, int level) noexcept nogil:
    return moved(low, Int3((1 << level) - 1, (1 << level) - 1, (1 << level) - 1))


cdef inline bint meets_window(const Node* node, Window window) noexcept nogil:
    cdef Int3 last = last_of(node.low, node.level)
    return (
        (node.low.x < window.high.x) & (node.low.y < window.high.y) & (node.low.z < window.high.z)
        & (last.x >= window.low.x) & (last.y >= window.low.y) & (last.z >= window.low.z)
    )


cdef Vec3 middle_of_piece(Int3 leaf, uint64_t piece, Vec3 middle) noexcept nogil:
    cdef Vec3 best = middle, place
    cdef double least = INFINITY
    while piece:
        place = padded(corner_of(first_voxel(leaf, piece)), 0.5)
        if squared_distance(place, middle) < least:
            best, least = place, squared_distance(place, middle)
        piece &= piece - 1
    return best


cdef inline double factor_at(CostIntegrator* integrator, Vec3 place) noexcept nogil:
    """In the box of the last focus or summary."""
    return local_cost(integrator, place, padded(place, PROBE), True) / (sqrt(3) * PROBE)


cdef Vec3 cheapest_in(CostIntegrator* integrator, Box box) noexcept nogil:
    """Of the centre and those of the octants. The box was summarised last."""
    cdef Vec3 middle = lerp(box.low, box.high, 0.5), best = middle, place
    cdef double least = 0.999 * factor_at(integrator, middle), cost
    cdef int octant
    for octant in range(8):
        place = Vec3(
            box.high.x if octant & 1 else box.low.x,
            box.high.y if octant & 2 else box.low.y,
            box.high.z if octant & 4 else box.low.z,
        )
        place = lerp(middle, place, 0.5)
        cost = factor_at(integrator, place)
        if cost < least:
            best, least = place, 0.999 * cost
    return best


@cython.final
@cython.internal
cdef class CellTree:
    cdef const Space* space
    cdef CostIntegrator* integrator
    cdef double finest  # sides of cells, in voxels
    cdef double coarsest
    cdef vector[Node] nodes
    cdef vector[FreeCell] cells
    cdef vector[int32_t] found  # the cells that the last look came to

    cdef int begin(
        self, const Space* space, CostIntegrator* integrator, double finest, double coarsest
    ) except -1 nogil:
        cdef int level = max(root_level(space), <int>LEAF_LEVEL)
        self.space, self.integrator, self.finest, self.coarsest = space, integrator, finest, coarsest
        self.nodes.clear()
        self.nodes.push_back(Node(Int3(0, 0, 0), 0, 0, level, UNCLASSIFIED, 0))
        self.cells.clear()

    cdef int32_t cell_holding(self, Int3 voxel) except -1 nogil:
        """The voxel must be free."""
        cdef int32_t cell
        self.found.clear()
        self.find_in(0, Window(voxel, moved(voxel, Int3(1, 1, 1))))
        for cell in self.found:
            if self.cells[cell].piece & leaf_bit(voxel):
                return cell
        if self.found.empty():
            with gil:
                raise ValueError("a blocked voxel has no room")
        return self.found[0]

    cdef int32_t known_cell(self, Int3 voxel) noexcept nogil:
        """As `cell_holding`, but NONE until the tree has grown there."""
        cdef const Node* node = &self.nodes[0]
        cdef int32_t child
        while node.kind == SPLIT and self.nodes[node.link].level < node.level:
            node = &self.nodes[node.link + octant_toward(node.low, node.level, corner_of(voxel))]
        for child in range(node.link, node.link + node.child_count):  # the pieces of a leaf
            if self.cells[self.nodes[child].link].piece & leaf_bit(voxel):
                return self.nodes[child].link
        return node.link if node.kind == OPEN else <int32_t>NONE

    cdef int find_round(self, int32_t cell) except -1 nogil:
        """Fills `found` with the cells whose cubes touch this one's, and with itself."""
        cdef int32_t node = self.cells[cell].node
        cdef Int3 low = self.cells[cell].low, end = last_voxel(self.space)
        cdef Int3 first = nearest_voxel(moved(low, Int3(-1, -1, -1)), Int3(0, 0, 0), end)
        cdef Int3 last = nearest_voxel(moved(last_of(low, self.cells[cell].level), Int3(1, 1, 1)), Int3(0, 0, 0), end)
        cdef int level = level_spanning(first, last)
        while node and self.nodes[node].level <= level:
            node = self.nodes[node].up
        self.found.clear()
        return self.find_in(node, Window(first, moved(last, Int3(1, 1, 1))))

    cdef int find_in(self, int32_t node, Window window) except -1 nogil:
        if self.nodes[node].kind == UNCLASSIFIED:
            self.classify(node)
        cdef int32_t first = self.nodes[node].link, child
        if self.nodes[node].kind == OPEN:
            self.found.push_back(first)
        for child in range(first, first + self.nodes[node].child_count):
            if self.nodes[child].kind != SOLID and meets_window(&self.nodes[child], window):
                self.find_in(child, window)

    cdef int classify(self, int32_t node) except -1 nogil:
        cdef Int3 low = self.nodes[node].low
        cdef int level = self.nodes[node].level
        cdef Content content = content_of(self.space, low, level) if is_below(low, self.space.size) else BLOCKED
        cdef CostSummary summary = CostSummary(1, INFINITY, False)
        if content == BLOCKED:
            self.nodes[node].kind = SOLID
            return 0
        if content == MIXED and (level != LEAF_LEVEL or self.finest < 1) or 1 << level > self.coarsest:
            return self.split(node)
        if self.integrator.table:
            summary = summarise_box(self.integrator, box_of(self.space, low, level), self.finest)
        if level and 1 << level > summary.grain:
            return self.split(node)
        if content != MIXED and level >= LEAF_LEVEL:
            return self.open_up(node, 0, summary.factor)
        cdef Int3 last = moved(low, moved(clipped_size(low, level, self.space.size), Int3(-1, -1, -1)))
        cdef uint64_t free = box_mask(low, last) & ~cell_at(self.space, low).blocked
        if content == MIXED:
            return self.add_pieces(node, free, summary.factor)
        return self.open_up(node, free, summary.factor)

    cdef int split(self, int32_t node) except -1 nogil:
        cdef Node parent = self.nodes[node]
        cdef int level = parent.level, octant
        check_node_count(self.nodes.size())
        self.nodes[node] = Node(parent.low, parent.up, self.nodes.size(), parent.level, SPLIT, 8)
        for octant in range(8):
            self.nodes.push_back(Node(octant_low(parent.low, level, octant), node, 0, level - 1, UNCLASSIFIED, 0))

    cdef int add_pieces(self, int32_t node, uint64_t free, double factor) except -1 nogil:
        cdef uint64_t piece
        check_node_count(self.nodes.size())
        self.nodes[node].kind, self.nodes[node].link = SPLIT, self.nodes.size()
        while free:
            piece = piece_of(free & (0 - free), free)
            free &= ~piece
            self.nodes[node].child_count += 1
            self.nodes.push_back(Node(self.nodes[node].low, node, 0, LEAF_LEVEL, UNCLASSIFIED, 0))
            self.open_up(self.nodes.size() - 1, piece, factor)

    cdef int open_up(self, int32_t node, uint64_t piece, double factor) except -1 nogil:
        """Its box was summarised last."""
        cdef Node* opened = &self.nodes[node]
        cdef Box box = box_of(self.space, opened.low, opened.level)
        cdef Vec3 place = lerp(box.low, box.high, 0.5)
        if piece and opened.level == LEAF_LEVEL:
            place = middle_of_piece(opened.low, piece, place)
        elif not factor:
            place = cheapest_in(self.integrator, box)
        opened.kind, opened.link = OPEN, self.cells.size()
        self.cells.push_back(FreeCell(lowest(place, self.space.top), piece, factor, opened.low, node, opened.level))


cdef Door door_between(const FreeCell* near, const FreeCell* far) noexcept nogil:
    """Of two cells that touch."""
    cdef Door door
    if near.level > far.level:
        door = door_between(far, near)
        return Door(door.exists, door.far, door.near)
    if near.piece and far.piece and level_spanning(near.low, far.low) <= LEAF_LEVEL:
        return door_in_leaf(near, far)
    cdef Int3 first = cube_low(far.low, LEAF_LEVEL), last = last_of(first, max(far.level, <int>LEAF_LEVEL))
    cdef Int3 centre = voxel_of(near.place), entry = nearest_voxel(centre, first, last)
    cdef Int3 gap = offset_from(entry, centre)
    if (gap.x != 0) + (gap.y != 0) + (gap.z != 0) != 1:
        return Door(False, centre, entry)
    cdef int axis = 0 if gap.x else 1 if gap.y else 2
    cdef bint upward = index_along(gap, axis) > 0
    cdef uint64_t doors = across_face(near.piece if near.piece else WHOLE_LEAF, axis, upward)
    doors &= far.piece if far.piece else WHOLE_LEAF
    if doors and not doors & leaf_bit(entry):
        entry = first_voxel(entry, doors)
    return Door(doors != 0, stepped(entry, axis, 1 - 2 * upward), entry)


cdef inline Door door_in_leaf(const FreeCell* near, const FreeCell* far) noexcept nogil:
    cdef uint64_t doors = with_neighbours(near.piece) & far.piece
    if not doors:
        return Door(False, near.low, far.low)
    cdef Int3 entry = first_voxel(far.low, doors)
    return Door(True, first_voxel(near.low, with_neighbours(leaf_bit(entry)) & near.piece), entry)
