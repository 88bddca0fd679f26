"""The quickest way through a smooth flow in open water, by dynamic programming over a lattice about the straight line.

A flow gives a search over cells no useful heuristic, so that floods. Here each station along the line has a row of
places across it, at a few heights, and each is reached from the places near it in the row before.
"""

cdef enum:
    STATIONS = 8  # legs from the start to the goal
    SIDE = 12  # places on each side of the line
    ACROSS = 2 * SIDE + 1
    VEER = 4  # places that a leg may move sideways
    HEIGHTS = 5  # the line's own, and others where the flow has layers

cdef double LATTICE_SPACING = 0.5 / SIDE  # of a row's places, as a share of the line
cdef double LATTICE_SAMPLES = 4  # of the flow between two such places, as in one of its cells: a smooth one's most
cdef double OPEN_WATER = 1.15  # times the straight line: a shortest way that is longer winds too much for the lattice

cdef struct Site:
    Vec3 place
    double cost  # from the start; infinite until it is reached
    double time
    const Site* parent


cdef inline bint suits_lattice(const CostTable* table, Segment ends) noexcept nogil:
    """Whether the only cost is a flow that the lattice can show."""
    cdef double spacing = LATTICE_SPACING * distance(ends.a, ends.b)
    if not (table.zones.empty() and table.fields.empty() and table.masks.empty()):
        return False
    if fabs(ends.b.z - ends.a.z) > distance(ends.a, ends.b) / 2:
        return False
    return spacing * max(table.flow.samples.x, table.flow.samples.y) <= LATTICE_SAMPLES


@cython.final
@cython.internal
cdef class FlowLattice:
    cdef const Space* space
    cdef CostIntegrator* integrator
    cdef int stride  # it uses one in so many stations, and places of a row
    cdef Site sites[STATIONS + 1][HEIGHTS][ACROSS]

    cdef bint find(
        self, const Space* space, CostIntegrator* integrator, Segment ends, int stride, vector[Vec3]* path
    ) except -1 nogil:
        """Sets off at the integrator's clock. If it finds a way, that replaces the path."""
        cdef int heights = HEIGHTS if integrator.table.flow.shape.z > 1 else 1, station, height, across
        cdef Site* site
        self.space, self.integrator, self.stride = space, integrator, stride
        for station in range(STATIONS + 1):
            for height in range(heights):
                for across in range(ACROSS):
                    self.sites[station][height][across].cost = INFINITY
        self.sites[0][0][SIDE] = Site(ends.a, 0, integrator.clock, NULL)
        for station in range(1, STATIONS):
            for height in range(heights):
                for across in range(ACROSS):
                    if station % stride or (across - SIDE) % stride:
                        continue
                    site = &self.sites[station][height][across]
                    site.place = self.place_of(ends, station, height, across)
                    if abs(across - SIDE) <= VEER * (STATIONS - station) and self.is_free(&site.place):
                        self.reach(station, height, across, heights)
        self.sites[STATIONS][0][SIDE].place = ends.b
        self.reach(STATIONS, 0, SIDE, heights)
        cdef const Site* last = &self.sites[STATIONS][0][SIDE]
        if last.cost == INFINITY:
            return False
        path.clear()
        while last:
            path.push_back(last.place)
            last = last.parent
        reverse(path.begin(), path.end())
        return True

    cdef Vec3 place_of(self, Segment ends, int station, int height, int across) noexcept nogil:
        cdef const FlowGrid* flow = &self.integrator.table.flow
        cdef Vec3 aside = scaled(cross(minus(ends.b, ends.a), Vec3(0, 0, 1)), LATTICE_SPACING * (across - SIDE))
        cdef Vec3 place = plus(lerp(ends.a, ends.b, station / <double>STATIONS), aside)
        cdef double low = max(flow.first.z, 0.0)
        cdef double high = min(flow.first.z + (flow.shape.z - 1) / flow.density.z, self.space.top.z)
        if height:
            place.z = low + (high - low) * (height - 0.5) / (HEIGHTS - 1)
        return place

    cdef bint is_free(self, Vec3* place) noexcept nogil:
        """Moves a place that is in the bounds off the planes between voxels."""
        if distance(place[0], clamped(place[0], Vec3(0, 0, 0), self.space.top)):
            return False
        place[0] = settled(self.space, place[0])
        return not is_blocked(self.space, voxel_of(place[0]))

    cdef void reach(self, int station, int height, int across, int heights) noexcept nogil:
        """Only the first leg and the last may change both the height and the side."""
        cdef Site* site = &self.sites[station][height][across]
        cdef int veer, layer, side, i
        for layer in range(heights):
            veer = VEER if layer == height or station == self.stride or station == STATIONS else 0
            for i in range(2 * veer + 1):  # the straightest first, since few others then need a sight line
                side = across + self.stride * ((i + 1) // 2 if i & 1 else -(i // 2))
                if 0 <= side < ACROSS:
                    self.relax(&self.sites[station - self.stride][layer][side], site)

    cdef inline void relax(self, const Site* parent, Site* site) noexcept nogil:
        if parent.cost == INFINITY:
            return
        self.integrator.clock = parent.time
        cdef double cost = parent.cost + line_cost(self.integrator, parent.place, site.place)
        if cost < site.cost and sees(self.space, parent.place, site.place):
            site.cost, site.time, site.parent = cost, self.integrator.arrival, parent
