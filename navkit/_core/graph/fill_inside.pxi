"""The space that a surface seals off, as boxes: all that the graph does not join to the open air."""


def sealed_boxes(Graph graph not None, int32_t chunk):
    """Boxes that cover all of a chunk that is free but not connected to voxel (0, 0, 0), which must be free.

    They may cover blocked voxels too. Each is its first voxel and then one past its last.
    """
    cdef SealedSpaceFinder finder = SealedSpaceFinder(graph)
    with nogil:
        finder.search(chunk)
    if finder.boxes.empty():
        return np.empty((0, 6), dtype=np.int32)
    return np.array(<int32_t[:finder.boxes.size() // 6, :6]>finder.boxes.data())


@cython.final
@cython.internal
cdef class SealedSpaceFinder:
    cdef const GraphView* view
    cdef Locator locator
    cdef int32_t air  # its component
    cdef Brick sealed  # 1 where a box must cover
    cdef vector[int32_t] boxes

    def __cinit__(self, Graph graph):
        self.view, self.locator = &graph.view, Locator()
        self.air = self.locator.component_at(self.view, Int3(0, 0, 0))

    cdef int search(self, int32_t chunk) except -1 nogil:
        cdef const PortalTable* table = portals_at(self.view, chunk)
        cdef int level = self.view.space.brick_level
        cdef int32_t brick, part, first, in_air
        cdef Int3 low
        for brick in range(table_size(table.bricks)):
            low = moved(chunk_corner(self.view.space, chunk), finer(table_place(brick, table.bricks), level))
            first, in_air = table.brick_parts[brick], 0
            for part in range(first, table.brick_parts[brick + 1]):
                in_air += component_of(self.view, Address(chunk, part)) == self.air
            if in_air == 0:
                self.add_box(low, clipped_size(low, level, self.view.space.size))
            elif in_air < table.brick_parts[brick + 1] - first:
                self.mark_sealed(low, Address(chunk, first))
                self.cover(low)

    cdef int mark_sealed(self, Int3 low, Address first_part) except -1 nogil:
        cdef const Brick* brick = &self.locator.brick
        cdef uint32_t starts, bit
        cdef int y, z, label
        self.locator.load(self.view.space, low)
        self.sealed = brick[0]
        for z in range(brick.size.z):
            for y in range(brick.size.y):
                starts = run_starts(brick.rows[z][y])
                while starts:
                    bit = starts & (0 - starts)
                    starts ^= bit
                    label = label_at(&self.locator.labels, brick, Int3(lowest_bit(bit), y, z))
                    if component_of(self.view, Address(first_part.chunk, first_part.index + label)) == self.air:
                        self.sealed.rows[z][y] &= self.sealed.rows[z][y] + bit

    cdef int cover(self, Int3 low) except -1 nogil:
        """Takes boxes out of `sealed` until it is empty."""
        cdef int x, y, z
        for z in range(self.sealed.size.z):
            for y in range(self.sealed.size.y):
                while self.sealed.rows[z][y]:
                    x = lowest_bit(self.sealed.rows[z][y])
                    self.add_box(moved(low, Int3(x, y, z)), take_box(&self.sealed, Int3(x, y, z)))

    cdef int add_box(self, Int3 low, Int3 size) except -1 nogil:
        cdef Int3 high = moved(low, size)
        cdef int32_t[6] box = [low.x, low.y, low.z, high.x, high.y, high.z]
        self.boxes.insert(self.boxes.end(), &box[0], &box[0] + 6)


cdef inline bint holds_run(const Brick* brick, uint32_t run, int first_y, int end_y, int z) noexcept nogil:
    cdef int y
    for y in range(first_y, end_y):
        if run & ~brick.rows[z][y]:
            return False
    return True


cdef Int3 take_box(Brick* brick, Int3 low) noexcept nogil:
    """Grows a box from `low` along x, then y, then z, clears it, and returns its size."""
    cdef Int3 size = Int3(lowest_bit(~(<unsigned long long>brick.rows[low.z][low.y] >> low.x)), 1, 1)
    cdef uint32_t run = low_bits(size.x) << low.x
    cdef int y, z
    while low.y + size.y < brick.size.y and not run & ~brick.rows[low.z][low.y + size.y]:
        size.y += 1
    while low.z + size.z < brick.size.z and holds_run(brick, run, low.y, low.y + size.y, low.z + size.z):
        size.z += 1
    for z in range(low.z, low.z + size.z):
        for y in range(low.y, low.y + size.y):
            brick.rows[z][y] ^= run
    return size
