"""Joins the portal graphs of all chunks, by uniting the regions on both sides of each border portal.

So it knows what is connected to what without a search.
"""

cdef enum:
    MAX_SIGHT_LINES = 12  # sight lines that may be spent to avoid labelling a brick


cdef int refuse_border() except -1 nogil:
    with gil:
        raise InputError("two chunks disagree about the portals between them: the volume's file is wrong")


cdef class Graph:
    """`graphs` has those of each chunk of `tier`, or their page. Joining them needs only their rims.

    A tier that is derived on demand needs none, since its pager makes them.
    """

    def __cinit__(self, Tier tier not None, graphs, Graph coarser=None):
        cdef PortalGraph rim
        cdef int32_t regions = 0, chunk
        cdef int axis
        self.tier, self.portal_graphs, self.coarser = tier, tuple(graphs or ()), coarser
        if tier.page_table is not None:
            self.view = GraphView(&tier.space, NULL, NULL, NULL)
            return
        if len(self.portal_graphs) != len(tier.octrees):
            raise ValueError("there must be links for each chunk")
        for entry in self.portal_graphs:
            rim = entry.rim if isinstance(entry, Page) else entry
            self.rims.push_back(&rim.table)
            self.first_regions.push_back(regions)
            regions += rim.table.region_count
        self.components.resize(regions)
        self.view = GraphView(&tier.space, self.rims.data(), self.first_regions.data(), self.components.data())
        with nogil:
            separate(self.components.data(), regions)
            for chunk in range(<int32_t>self.rims.size()):
                for axis in range(3):
                    self.join_across(chunk, axis)
            number_sets(self.components.data(), regions)

    @property
    def nbytes(self):
        """Without the chunks' portal graphs, which tiers may share."""
        return self.rims.size() * 2 * sizeof(void*) + (self.rims.size() + self.components.size()) * sizeof(int32_t)

    cdef int join_across(self, int32_t chunk, int axis) except -1 nogil:
        """Unites the regions of a chunk with those of the next one along `axis`."""
        cdef const Space* space = self.view.space
        if index_along(table_place(chunk, space.chunks), axis) + 1 == index_along(space.chunks, axis):
            return 0
        cdef int32_t neighbour = chunk + chunk_stride(space, axis), portal
        cdef const PortalTable* here = self.rims[chunk]
        cdef const PortalTable* there = self.rims[neighbour]
        if here.border_count[axis][1] != there.border_count[axis][0]:
            refuse_border()
        cdef const int32_t* below = regions_on_face(here, axis, 1)
        cdef const int32_t* above = regions_on_face(there, axis, 0)
        for portal in range(here.border_count[axis][1]):
            unite(
                self.components.data(),
                self.first_regions[chunk] + (below[portal] if below else 0),
                self.first_regions[neighbour] + (above[portal] if above else 0),
            )
            if not (below or above):
                break
        return 0

    def find_components(self, const double[:, ::1] points, int32_t[::1] components):
        """The connected part of free space that each world point is in; -1 where it is not free."""
        cdef const Space* space = self.view.space
        if self.view.rims == NULL:
            raise ValueError("a graph that is derived on demand has no components: ask find_joined")
        cdef Locator locator = Locator()
        cdef Vec3 point
        cdef Int3 voxel
        cdef Py_ssize_t i
        with nogil:
            for i in range(components.shape[0]):
                point, components[i] = row_of(&points[i, 0]), NONE
                if in_bounds(&space.frame, point):
                    voxel = voxel_at(space, to_local(&space.frame, point))
                    if not is_blocked(space, voxel):
                        components[i] = locator.component_at(&self.view, voxel)

    def find_joined(self, const double[:, ::1] a, const double[:, ::1] b, joined):
        """Tells for each pair of world points whether both are free, and in one connected part of space."""
        cdef uint8_t[::1] answers = joined.view(np.uint8)
        cdef Locator here = Locator(), there = Locator()
        cdef Connectivity connectivity = Connectivity()
        cdef Address source = Address(NONE, NONE), first, second
        cdef bint may_give_up = self.coarser is not None
        cdef Py_ssize_t i = 0
        with nogil:
            for i in range(answers.shape[0]):
                answers[i] = NO
                if not locate(here, &self.view, row_of(&a[i, 0]), &first):
                    continue
                if locate(there, &self.view, row_of(&b[i, 0]), &second):
                    if second.chunk != source.chunk or second.index != source.index:
                        source = second
                        connectivity.begin(&self.view, source)
                    answers[i] = connectivity.reaches(first, may_give_up)
                if answers[i] == UNSETTLED:
                    break
        if answers.shape[0] and answers[i] == UNSETTLED:
            self.coarser.find_joined(a[i:], b[i:], joined[i:])


cdef bint locate(Locator locator, const GraphView* view, Vec3 point, Address* part) except -1 nogil:
    """Finds the part that holds a world point, and returns whether there is one."""
    if not in_bounds(&view.space.frame, point):
        return False
    cdef Int3 voxel = voxel_at(view.space, to_local(&view.space.frame, point))
    if is_blocked(view.space, voxel):
        return False
    part[0] = Address(chunk_of(view.space, voxel), locator.part_at(view, voxel))
    return True


cdef int32_t part_in_sight(
    const Space* space, const PortalTable* table, Int3 voxel, int32_t first, int32_t end
) noexcept nogil:
    """Of the parts of the voxel's brick, one whose door it sees, or NONE. Such a line never leaves the brick."""
    cdef Int3 corner = cube_low(voxel, space.chunk_level)
    cdef Vec3 centre = place_in(space, voxel)
    cdef Box room
    cdef int32_t part, rank, sight_lines = 0
    for rank in range(MAX_SIGHT_LINES):
        for part in range(first, end):
            if rank < table.parts[part].door_count and sight_lines < MAX_SIGHT_LINES:
                sight_lines += 1
                room = doorstep(space, table, table.doors[table.parts[part].first_door + rank], corner)
                if sees(space, centre, clamped(centre, room.low, room.high)):
                    return part
    return NONE


@cython.final
cdef class Locator:
    """Finds the part that a voxel is in. Labels are not stored: they would outweigh the octree, and are quickly made.

    It serves one graph until `is_loaded` is cleared.
    """

    cdef int32_t part_at(self, const GraphView* view, Int3 voxel) except -1 nogil:
        """Among those of its chunk. The voxel must be free."""
        cdef const Space* space = view.space
        cdef const PortalTable* table = portals_at(view, chunk_of(space, voxel))
        cdef Int3 low = cube_low(voxel, space.brick_level)
        cdef const int32_t* parts = parts_of_brick(space, table, voxel)
        if parts[1] - parts[0] == 1:
            return parts[0]
        cdef int32_t part
        if not (self.is_loaded and low.x == self.low.x and low.y == self.low.y and low.z == self.low.z):
            part = part_in_sight(space, table, voxel, parts[0], parts[1])
            if part != NONE:
                return part
            self.load(space, low)
        cdef Int3 inner = offset_from(voxel, low)
        if self.brick.rows[inner.z][inner.y] >> inner.x & 1:
            part = parts[0] + label_at(&self.labels, &self.brick, inner)
            if part < parts[1]:
                return part
        with gil:
            raise InputError("the volume's file is altered: its links do not match its voxels")

    cdef int32_t component_at(self, const GraphView* view, Int3 voxel) except -1 nogil:
        return component_of(view, Address(chunk_of(view.space, voxel), self.part_at(view, voxel)))

    cdef void load(self, const Space* space, Int3 low) noexcept nogil:
        copy_brick(&self.brick, space, low)
        label_brick(&self.labels, &self.brick)
        self.low, self.is_loaded = low, True
