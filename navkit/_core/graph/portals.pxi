"""Makes a chunk's portal graph, the abstract graph of HPA*, from its voxels and halo.

After Botea, Muller and Schaeffer, "Near Optimal Hierarchical Path-Finding" (2004). Here each brick is split into its
connected parts, and each entrance between two bricks gets a portal. No voxels are searched: crossing a part of a brick
costs the straight distance. Clusters double up to the chunk, and only their narrow parts keep costs from door to door.
"""

cdef enum:
    MAX_COSTED_DOORS = 64  # the costs of a part grow as the square of this
    LESSER_PORTAL_SHARE = 8  # an entrance gets a further portal for each rectangle of 1/8 of the face or more

cdef struct Span:  # of portals
    int32_t begin
    int32_t end


def build_portal_graph(BitGrid grid not None, low, volume_size, int level, int brick_level=0):
    """Builds the graph of the chunk at the voxel `low`. The grid must be right for one voxel all round it."""
    cdef PortalGraphBuilder builder = PortalGraphBuilder(grid, low, volume_size, level, brick_level)
    with nogil:
        builder.build()
    return builder.graph


@cython.final
@cython.internal
cdef class PortalGraphBuilder:
    cdef PortalGraph graph
    cdef const Bits* bits
    cdef Int3 origin
    cdef Int3 volume_size
    cdef Int3 size
    cdef Int3 bricks
    cdef int brick_level
    cdef int top_level
    cdef vector[Span] faces  # the portals on the face below each brick, by axis and then brick
    cdef vector[uint32_t] across_x  # the rows of the faces that cut x: by plane, brick along y, and z
    cdef vector[int32_t] owners  # of each door: its part at the level being built, or NONE
    cdef ClusterSearch cluster_search
    cdef Brick brick
    cdef Labels labels

    def __cinit__(self, BitGrid grid, low, volume_size, int level, int brick_level):
        self.graph, self.cluster_search, self.bits = PortalGraph(), ClusterSearch(), &grid.bits
        self.origin, self.volume_size = as_int3(low), as_int3(volume_size)
        self.size = clipped_size(self.origin, level, self.volume_size)
        self.brick_level = brick_level or brick_level_of(level)
        self.top_level = level - self.brick_level
        self.bricks = self.graph.table.bricks = cubes_across(self.size, self.brick_level)

    cdef int build(self) except -1 nogil:
        cdef int32_t first = 0
        cdef int axis, level
        cdef Py_ssize_t brick
        self.faces.resize(3 * table_size(moved(self.bricks, Int3(1, 1, 1))))
        self.read_across_x()
        for axis in range(3):
            self.add_planes(axis)
        self.owners.resize(2 * self.graph.portals.size(), NONE)
        for brick in range(table_size(self.bricks)):
            self.add_parts(table_place(brick, self.bricks))
        self.graph.brick_parts.push_back(self.graph.parts.size())
        self.list_doors(0, 0)
        for level in range(1, self.top_level + 1):
            self.graph.table.first_region = self.graph.parts.size()
            self.merge_parts(first, level)
            first = self.graph.table.first_region
            self.list_doors(first, level)
            self.add_costs(first, level)
        self.graph.table.region_count = self.graph.parts.size() - first
        self.trim()

    cdef int trim(self) except -1 nogil:
        self.graph.portals.shrink_to_fit()
        self.graph.parts.shrink_to_fit()
        self.graph.doors.shrink_to_fit()
        self.graph.costs.shrink_to_fit()
        self.graph.update_table()
        return self.graph.list_border()

    cdef inline Span* face_below(self, Int3 brick, int axis) noexcept nogil:
        return &self.faces[3 * flat_index(brick, moved(self.bricks, Int3(1, 1, 1))) + axis]

    cdef inline uint32_t* rows_across_x(self, int plane, int y, int z) noexcept nogil:
        return &self.across_x[(<size_t>plane * self.bricks.y + y) * self.size.z + z]

    cdef int read_across_x(self) except -1 nogil:
        """These faces take a bit from each row of the grid, so all are read in one pass, while the rows are cached."""
        cdef int planes = (self.size.x >> self.brick_level) + 1, plane, y, z, count
        cdef const uint64_t* rows
        cdef uint32_t* row
        cdef Int3 low
        cdef bint repeats
        self.across_x.resize((<size_t>self.bricks.x + 1) * self.bricks.y * self.size.z)
        for z in range(self.size.z):
            for y in range(self.bricks.y):
                low = moved(self.origin, Int3(0, y << self.brick_level, z))
                count = min(1 << self.brick_level, self.size.y - (y << self.brick_level))
                rows = row_at(self.bits, low.y, low.z)
                repeats = z and not memcmp(rows, rows - self.bits.slice_words, 8 * count * self.bits.row_words)
                for plane in range(planes):
                    row = self.rows_across_x(plane, y, z)
                    row[0] = (row - 1)[0] if repeats else blocked_across_x(self.bits, low, count)
                    low.x += 1 << self.brick_level

    cdef int add_planes(self, int axis) except -1 nogil:
        """The portals of all faces that cut `axis`, plane by plane."""
        cdef int count = index_along(self.bricks, axis), plane, height
        cdef Int3 layer = stepped(self.bricks, axis, 1 - count)
        cdef int32_t first
        cdef Py_ssize_t i
        for plane in range(count + 1):
            first = self.graph.portals.size()
            height = index_along(self.origin, axis) + (plane << self.brick_level)
            if 0 < height < index_along(self.volume_size, axis):
                for i in range(table_size(layer)):
                    self.add_portals(stepped(table_place(i, layer), axis, plane), axis)
            if plane == 0 or plane == count:
                self.graph.table.border_first[axis][plane > 0] = first
                self.graph.table.border_count[axis][plane > 0] = self.graph.portals.size() - first

    cdef int add_portals(self, Int3 brick, int axis) except -1 nogil:
        cdef Int3 low = finer(brick, self.brick_level)
        cdef int least_area = max((1 << 2 * self.brick_level) // LESSER_PORTAL_SHARE, 16)
        cdef Face face, entrance
        cdef Rectangle rectangle
        cdef Int3 size = clipped_size(low, self.brick_level, self.size)
        cdef const uint32_t* across_x = self.across_x.data() if axis else self.rows_across_x(brick.x, brick.y, low.z)
        load_face(&face, self.bits, moved(self.origin, low), size, axis, across_x)
        self.face_below(brick, axis).begin = self.graph.portals.size()
        while take_entrance(&face, &entrance):
            rectangle = take_rectangle(&entrance)
            while True:
                self.add_portal(brick, axis, rectangle)
                rectangle = take_rectangle(&entrance)
                if rectangle.width * rectangle.height < least_area:
                    break
        self.face_below(brick, axis).end = self.graph.portals.size()

    cdef int add_portal(self, Int3 brick, int axis, Rectangle rectangle) except -1 nogil:
        cdef Int3 first = moved(finer(brick, self.brick_level), on_face(axis, rectangle.u, rectangle.v))
        cdef Portal portal
        memset(&portal, 0, sizeof(Portal))  # its padding is saved too
        portal.first = packed(first)
        portal.last = packed(moved(first, on_face(axis, rectangle.width - 1, rectangle.height - 1)))
        portal.axis, portal.level = axis, 0
        while portal.level < self.top_level and not index_along(brick, axis) >> portal.level & 1:
            portal.level += 1
        portal.parts[0] = portal.parts[1] = NONE
        self.graph.portals.push_back(portal)

    cdef int add_parts(self, Int3 brick) except -1 nogil:
        """The parts of one brick, each set behind its doors."""
        cdef Int3 low = finer(brick, self.brick_level)
        cdef Int3 size = clipped_size(low, self.brick_level, self.size)
        cdef Content content = load_brick(&self.brick, self.bits, moved(self.origin, low), size)
        cdef int32_t first = self.graph.parts.size(), portal, part
        cdef int axis, side
        cdef Span* face
        self.graph.brick_parts.push_back(first)
        if content == BLOCKED:
            return 0
        if content == MIXED:
            label_brick(&self.labels, &self.brick)
        self.graph.parts.resize(
            first + (1 if content == FREE else self.labels.part_count), Part(NONE, 0, 0, NONE, packed(low), 0, False)
        )
        for axis in range(3):
            for side in range(2):
                face = self.face_below(stepped(brick, axis, 1 - side), axis)
                for portal in range(face.begin, face.end):
                    part = first if content == FREE else first + self.label(portal, side, low)
                    self.set_behind(2 * portal + side, part)
        return 0

    cdef inline int32_t label(self, int32_t portal, int side, Int3 low) noexcept nogil:
        cdef const Portal* at = &self.graph.portals[portal]
        return label_at(&self.labels, &self.brick, offset_from(stepped(unpacked(at.first), at.axis, side - 1), low))

    cdef inline void set_behind(self, int32_t door, int32_t part) noexcept nogil:
        cdef Portal* portal = &self.graph.portals[door >> 1]
        cdef Int3 size = moved(offset_from(unpacked(portal.last), unpacked(portal.first)), Int3(1, 1, 1))
        portal.parts[door & 1] = self.owners[door] = part
        if 2 * table_size(size) > 1 << 2 * self.brick_level:
            self.graph.parts[part].is_open = True

    cdef int merge_parts(self, int32_t first, int level) except -1 nogil:
        """Makes the parts of `level` from those of the level below, which start at `first`."""
        cdef int32_t end = self.graph.parts.size(), i
        cdef vector[int32_t] sets = vector[int32_t](end - first)
        cdef Part* child
        cdef Part* parent
        cdef size_t door
        separate(sets.data(), end - first)
        for door in range(0, self.owners.size(), 2):
            if self.graph.portals[door >> 1].level == level - 1:
                unite(sets.data(), self.owners[door] - first, self.owners[door + 1] - first)
                self.owners[door] = self.owners[door + 1] = NONE
        self.graph.parts.resize(
            end + number_sets(sets.data(), end - first), Part(NONE, 0, 0, NONE, packed(Int3(0, 0, 0)), level, False)
        )
        for i in range(first, end):
            child = &self.graph.parts[i]
            child.parent = end + sets[i - first]
            parent = &self.graph.parts[child.parent]
            parent.corner = packed(cube_low(unpacked(child.corner), self.brick_level + level))
            parent.is_open |= child.is_open
        for door in range(self.owners.size()):
            if self.owners[door] != NONE:
                self.owners[door] = self.graph.parts[self.owners[door]].parent

    cdef int list_doors(self, int32_t first, int level) except -1 nogil:
        """A counting sort of the doors by owner. Open parts above level 0 are never crossed whole, so list none."""
        cdef int32_t end = self.graph.doors.size(), owner
        cdef Part* part
        cdef size_t i
        for owner in self.owners:
            if owner != NONE:
                part = &self.graph.parts[owner]
                part.door_count += 1
        for i in range(first, self.graph.parts.size()):
            part = &self.graph.parts[i]
            part.is_open |= part.door_count > MAX_COSTED_DOORS
            part.first_door = end
            end += 0 if level and part.is_open else part.door_count
            part.door_count = 0
        self.graph.doors.resize(end)
        for i in range(self.owners.size()):
            if self.owners[i] != NONE and not (level and self.graph.parts[self.owners[i]].is_open):
                part = &self.graph.parts[self.owners[i]]
                self.graph.doors[part.first_door + part.door_count] = i
                part.door_count += 1

    cdef int add_costs(self, int32_t first, int level) except -1 nogil:
        cdef int32_t entry, exit
        cdef Part* part
        cdef size_t i
        for i in range(first, self.graph.parts.size()):
            part = &self.graph.parts[i]
            if part.door_count:
                part.first_cost = self.graph.costs.size()
            for entry in range(part.first_door, part.first_door + part.door_count):
                self.graph.update_table()
                self.cluster_search.explore(&self.graph.table, Hop(self.graph.doors[entry], NONE, level))
                for exit in range(part.first_door, part.first_door + part.door_count):
                    self.graph.costs.push_back(self.cluster_search.visits[self.graph.doors[exit] >> 1].cost)
