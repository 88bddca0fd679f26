"""Whether parts are joined to one source, also in a graph that is derived on demand and so has no components.

There, it floods the chunks' regions from both ends in turn, each toward the other, until the floods meet or one runs
dry. So an enclosure costs what its own chunks do, on whichever side it is. What one query learns serves the next.
"""

cdef enum:
    JOINED = 0
    APART = 1
    MOST_REGIONS = 100  # that one query may add before it gives up, where larger chunks would then be cheaper

cdef double BACKWARD_WEIGHT = 0.7  # of the distance already come, which keeps a flood near the straight line


@cython.final
cdef class Connectivity:
    cdef void begin(self, const GraphView* view, Address source) noexcept nogil:
        self.view, self.source = view, source
        self.regions.clear()

    cdef int reaches(self, Address part, bint may_give_up) except -1 nogil:
        """Returns an `Answer`. Once it has given up, it must begin again."""
        if self.view.rims:
            return component_of(self.view, part) == component_of(self.view, self.source)
        self.ends[0] = corner_of(table_place(self.source.chunk, self.view.space.chunks))
        self.ends[1] = corner_of(table_place(part.chunk, self.view.space.chunks))
        cdef int32_t node, region
        if self.regions.empty():
            clear_table(&self.table)
            self.marks.clear()
            self.frontiers[0].clear()
            self.query = APART
            region = region_of(portals_at(self.view, self.source.chunk), self.source.index)
            self.add(self.node_of(self.source.chunk, region), 0)
        node = self.node_of(part.chunk, region_of(portals_at(self.view, part.chunk), part.index))
        if self.marks[node] == JOINED or self.marks[node] == APART:
            return self.marks[node] == JOINED
        self.query += 1
        self.unsettled.clear()
        self.frontiers[1].clear()
        self.add(node, 1)
        cdef bint has_met = False
        while not (has_met or self.frontiers[0].empty() or self.frontiers[1].empty()):
            if may_give_up and self.unsettled.size() > MOST_REGIONS:
                return UNSETTLED
            has_met = self.cross(1) or self.cross(0)
        for node in self.unsettled:
            self.marks[node] = JOINED if has_met else APART
        while has_met and not self.frontiers[1].empty():
            heap_push(&self.frontiers[0], heap_pop(&self.frontiers[1]))
        return has_met

    cdef int32_t node_of(self, int32_t chunk, int32_t region) except -1 nogil:
        cdef int32_t node = node_for(&self.table, <uint64_t>chunk << 32 | <uint32_t>region)
        if <size_t>node == self.regions.size():
            check_node_count(8 * self.regions.size())
            self.regions.push_back(Address(chunk, region))
            self.marks.push_back(NONE)
        return node

    cdef int add(self, int32_t node, int end) except -1 nogil:
        """Takes a region into the flood from one end, and offers the faces of its chunk that have portals."""
        cdef const PortalTable* table = portals_at(self.view, self.regions[node].chunk)
        cdef Int3 chunk = table_place(self.regions[node].chunk, self.view.space.chunks)
        cdef Vec3 beyond
        cdef double priority
        cdef int face
        self.marks[node] = self.query if end else JOINED
        if end:
            self.unsettled.push_back(node)
        for face in range(6):
            if table.border_count[face >> 1][face & 1]:
                beyond = corner_of(stepped(chunk, face >> 1, 2 * (face & 1) - 1))
                priority = distance(beyond, self.ends[1 - end]) + BACKWARD_WEIGHT * distance(beyond, self.ends[end])
                heap_push(&self.frontiers[end], heap_entry(priority, 8 * node + face))

    cdef bint cross(self, int end) except -1 nogil:
        """Floods through the best face on one end's frontier, and returns whether that met the other flood."""
        cdef int32_t entry = entry_index(heap_pop(&self.frontiers[end])), portal, node
        cdef Address region = self.regions[entry >> 3]
        cdef int axis = entry >> 1 & 3, side = entry & 1
        cdef int32_t neighbour = region.chunk + (2 * side - 1) * chunk_stride(self.view.space, axis)
        cdef const PortalTable* here = portals_at(self.view, region.chunk)
        cdef const int32_t* inside = regions_on_face(here, axis, side)
        cdef const PortalTable* there
        cdef const int32_t* outside
        cdef bint has_met = False
        for portal in range(here.border_count[axis][side]):
            if inside and inside[portal] != region.index:
                continue
            there = portals_at(self.view, neighbour)
            if there.border_count[axis][1 - side] != here.border_count[axis][side]:
                refuse_border()
            outside = regions_on_face(there, axis, 1 - side)
            node = self.node_of(neighbour, outside[portal] if outside else 0)
            if self.marks[node] == (JOINED if end else self.query):
                has_met = True
            elif self.marks[node] != (self.query if end else JOINED):
                self.add(node, end)
        return has_met
