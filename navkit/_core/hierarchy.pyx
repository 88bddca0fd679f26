"""The outer search of HPA*: A* over portals, crossing each part at the highest level that holds neither end.

Across a part of level 0 the way is straight, and meets each portal where the line to the goal would. So wide portals
cost no length, as their centres would.
"""

cimport cython
from libcpp.algorithm cimport reverse

from navkit._core.crossing cimport Hop
from navkit._core.frontier cimport EXHAUSTED, FOUND, SEARCHING, clear_table, node_for, touch_chunk
from navkit._core.graph cimport chunk_corner, doorstep, far_side
from navkit._core.heap cimport entry_index, heap_entry, heap_pop, heap_push
from navkit._core.links cimport NONE, LinkTable, Part, ancestor, costs_from, part_behind
from navkit._core.vectors cimport Int3, clamped, distance, lerp

cdef enum:
    SMOOTHING_SWEEPS = 8

cdef float LEAST_GAIN = 1e-3  # voxels; an arrival is not replaced for less


cdef inline Vec3 between(Vec3 a, Vec3 b, Box room) noexcept nogil:
    """Nearly the place in `room` that makes the way from a to b shortest."""
    cdef Vec3 middle = lerp(room.low, room.high, 0.5)
    cdef double near, far
    for _ in range(2):
        near, far = distance(a, middle), distance(middle, b)
        middle = clamped(lerp(a, b, near / (near + far + 1e-12)), room.low, room.high)
    return middle


cdef inline bint holds(const LinkTable* links, Address part, Address end) noexcept nogil:
    return part.chunk == end.chunk and ancestor(links, end.index, links.parts[part.index].level) == part.index


@cython.final
cdef class PortalSearch:
    def __cinit__(self):
        self.crossing = Crossing()

    cdef int begin(
        self, const Network* network, Tally* tally, Segment ends, Address start_part, Address goal_part, double scale
    ) except -1 nogil:
        self.network, self.tally, self.ends, self.heuristic_scale = network, tally, ends, scale
        self.start_part, self.goal_part = start_part, goal_part
        self.arrivals.clear()
        self.heap.clear()
        clear_table(&self.table)
        cdef Address no_door = Address(start_part.chunk, NONE)
        return self.relax(Arrival(ends.a, no_door, NONE, NONE, 0, 0, 0, False), no_door)

    cdef int step(self) except -1 nogil:
        """Expands one arrival, and returns the `Progress`."""
        cdef uint64_t entry
        cdef Arrival* arrival
        while not self.heap.empty():
            entry = heap_pop(&self.heap)
            self.last = entry_index(entry)
            arrival = &self.arrivals[self.last]
            if arrival.is_closed or entry != self.entry_of(self.last):
                continue
            arrival.is_closed = True
            self.tally.portal_expansions += 1
            if arrival.door.chunk == NONE:
                return FOUND
            touch_chunk(self.tally, arrival.door.chunk)
            self.expand(self.last)
            return SEARCHING
        return EXHAUSTED

    cdef inline uint64_t entry_of(self, int32_t index) noexcept nogil:
        return heap_entry(self.arrivals[index].cost + self.heuristic_scale * self.arrivals[index].rest, index)

    cdef int32_t widest_crossing(self, Address part) noexcept nogil:
        """Of a part and its ancestors, the highest that can be crossed by its costs."""
        cdef const LinkTable* links = self.network.chunks[part.chunk]
        cdef Address parent = Address(part.chunk, links.parts[part.index].parent)
        if parent.index == NONE or links.parts[parent.index].first_cost == NONE:
            return part.index
        if holds(links, parent, self.start_part) or holds(links, parent, self.goal_part):
            return part.index
        return self.widest_crossing(parent)

    cdef int expand(self, int32_t index) except -1 nogil:
        cdef Arrival here = self.arrivals[index], there
        cdef int32_t chunk = here.door.chunk, i
        cdef const LinkTable* links = self.network.chunks[chunk]
        cdef int32_t base = part_behind(links, here.door.index) if index else self.start_part.index
        cdef const Part* part = &links.parts[self.widest_crossing(Address(chunk, base))]
        cdef const float* costs = costs_from(links, part, here.door.index) if part.level else NULL
        cdef Int3 corner = chunk_corner(self.network.space, chunk)
        cdef Box room
        there.parent, there.level, there.is_closed = index, part.level, False
        for i in range(part.door_count):
            there.exit = links.doors[part.first_door + i]
            if there.exit == here.door.index:
                continue
            there.door = far_side(self.network, Address(chunk, there.exit))
            room = doorstep(self.network.space, links, there.exit ^ 1, corner)
            if part.level:
                there.place, there.cost = lerp(room.low, room.high, 0.5), here.cost + costs[i]
            else:
                there.place = between(here.place, self.ends.b, room)
                there.cost = here.cost + distance(here.place, there.place)
            self.relax(there, Address(chunk, there.exit) if there.exit & 1 else there.door)
        if chunk == self.goal_part.chunk and base == self.goal_part.index:
            there.door, there.exit = Address(NONE, NONE), NONE
            there.place, there.cost = self.ends.b, here.cost + distance(here.place, self.ends.b)
            self.relax(there, there.door)
        return 0

    cdef int relax(self, Arrival arrival, Address portal) except -1 nogil:
        """A portal is known by its upper door, since only its cheapest arrival from either side is of any use."""
        cdef int32_t index = node_for(&self.table, <uint64_t><unsigned>portal.chunk << 32 | <unsigned>portal.index)
        cdef Arrival* known = self.arrivals.data() + index
        arrival.rest = distance(arrival.place, self.ends.b)
        if <size_t>index == self.arrivals.size():
            self.arrivals.push_back(arrival)
        elif not known.is_closed and arrival.cost + arrival.rest < known.cost + known.rest - LEAST_GAIN:
            known[0] = arrival
        else:
            return 0
        return heap_push(&self.heap, self.entry_of(index))

    cdef int trace(self) except -1 nogil:
        """Fills `waypoints`, one behind each portal of level 0 on the way, each as straight on as its portal allows."""
        cdef const Arrival* arrival = &self.arrivals[self.arrivals[self.last].parent]
        cdef const LinkTable* links
        cdef Address entry
        cdef Box room
        cdef Int3 corner
        cdef Py_ssize_t i
        self.waypoints.assign(1, Waypoint(self.ends.b, Box(self.ends.b, self.ends.b)))
        while arrival.parent != NONE:
            entry = self.arrivals[arrival.parent].door
            links, corner = self.network.chunks[entry.chunk], chunk_corner(self.network.space, entry.chunk)
            self.exits.clear()
            self.crossing.spell_out(links, Hop(entry.index, arrival.exit, arrival.level), &self.exits)
            for i in range(self.exits.size() - 1, -1, -1):
                room = doorstep(self.network.space, links, self.exits[i] ^ 1, corner)
                self.waypoints.push_back(Waypoint(clamped(arrival.place, room.low, room.high), room))
            arrival = &self.arrivals[arrival.parent]
        self.waypoints.push_back(Waypoint(self.ends.a, Box(self.ends.a, self.ends.a)))
        reverse(self.waypoints.begin(), self.waypoints.end())
        smooth(self.waypoints.data(), self.waypoints.size())
        return 0


cdef void smooth(Waypoint* waypoints, Py_ssize_t count) noexcept nogil:
    cdef Py_ssize_t i
    for _ in range(SMOOTHING_SWEEPS):
        for i in range(1, count - 1):
            waypoints[i].place = between(waypoints[i - 1].place, waypoints[i + 1].place, waypoints[i].room)
