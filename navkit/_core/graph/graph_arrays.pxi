"""The abstract graph of some chunks as flat tables, with each border portal once."""


def graph_arrays(Graph graph not None, chunks):
    """The level of a brick, and then the tables of parts, portals, edges, and the edges' costs, all in voxels.

    A part or a portal is a level, a low corner and a high corner. An edge is a level and two rows of the portals.
    `chunks` must rise.
    """
    cdef GraphLister lister = GraphLister(graph)
    cdef int32_t chunk
    for chunk in chunks:
        with nogil:
            lister.add_portals(chunk)
            lister.add_parts(chunk)
    costs = np.array(<double[:lister.costs.size()]>lister.costs.data()) if lister.costs.size() else np.empty(0)
    tables = as_table(&lister.parts, 7), as_table(&lister.portals, 7), as_table(&lister.edges, 3)
    return graph.view.space.brick_level, *tables, costs


cdef object as_table(vector[int32_t]* values, Py_ssize_t width):
    if values.empty():
        return np.empty((0, width), dtype=np.int32)
    return np.array(<int32_t[:values.size() // width, :width]>values.data())


cdef int add_box(vector[int32_t]* values, int level, Int3 low, Int3 high) except -1 nogil:
    cdef int32_t[7] row = [level, low.x, low.y, low.z, high.x, high.y, high.z]
    values.insert(values.end(), &row[0], &row[0] + 7)


@cython.final
@cython.internal
cdef class GraphLister:
    cdef const GraphView* view
    cdef vector[vector[int32_t]] rows  # by chunk and portal: its row in `portals`
    cdef vector[int32_t] parts
    cdef vector[int32_t] portals
    cdef vector[int32_t] edges
    cdef vector[double] costs

    def __cinit__(self, Graph graph):
        self.view = &graph.view
        self.rows.resize(graph.rims.size())

    cdef int add_portals(self, int32_t chunk) except -1 nogil:
        """Those on the chunk's low faces have come with the chunks before it, if those are listed."""
        cdef const PortalTable* table = portals_at(self.view, chunk)
        cdef Int3 corner = chunk_corner(self.view.space, chunk), high
        cdef const Portal* portal
        cdef Address twin
        cdef int32_t i
        for i in range(table.portal_count):
            portal = &table.portals[i]
            twin = far_side(self.view, table, Address(chunk, 2 * i + 1))
            twin.index = door_in(self.view.rims[twin.chunk], twin.index)
            if portal.parts[0] == NONE and not self.rows[twin.chunk].empty():
                self.rows[chunk].push_back(self.rows[twin.chunk][twin.index >> 1])
            else:
                self.rows[chunk].push_back(self.portals.size() // 7)
                high = moved(unpacked(portal.last), on_face(portal.axis, 1, 1))
                add_box(&self.portals, portal.level, moved(corner, unpacked(portal.first)), moved(corner, high))

    cdef int add_parts(self, int32_t chunk) except -1 nogil:
        cdef const PortalTable* table = portals_at(self.view, chunk)
        cdef const Part* part
        cdef Int3 low, size
        cdef int32_t i
        for i in range(table.first_region + table.region_count):
            part = &table.parts[i]
            low = moved(chunk_corner(self.view.space, chunk), unpacked(part.corner))
            size = clipped_size(low, self.view.space.brick_level + part.level, self.view.space.size)
            add_box(&self.parts, part.level, low, moved(low, size))
            self.add_edges(chunk, part)

    cdef int add_edges(self, int32_t chunk, const Part* part) except -1 nogil:
        cdef const PortalTable* table = portals_at(self.view, chunk)
        cdef int32_t i, j, a, b
        for i in range(part.door_count):
            for j in range(i + 1, part.door_count):
                a, b = table.doors[part.first_door + i] >> 1, table.doors[part.first_door + j] >> 1
                self.edges.push_back(part.level)
                self.edges.push_back(self.rows[chunk][a])
                self.edges.push_back(self.rows[chunk][b])
                self.costs.push_back(
                    table.costs[part.first_cost + i * part.door_count + j] if part.level
                    else distance(portal_centre(&table.portals[a]), portal_centre(&table.portals[b]))
                )
