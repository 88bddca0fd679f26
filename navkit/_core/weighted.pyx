"""Theta* with costs, to the nearest of any number of goals. With none, it floods.

After Nash, Daniel, Koenig and Felner, "Theta*: Any-Angle Path Planning on Grids" (2007). Here a room is reached from
its neighbours, and only when it is closed takes its neighbour's parent, if that line is clear and no dearer. So each
expansion integrates one long segment. Rooms stand still, unlike the vertices of `theta`, since with costs the straight
line to the goal says little about where the way runs.
"""

cimport cython
from libc.math cimport INFINITY
from libc.stdint cimport uint64_t
from libcpp.algorithm cimport reverse

from navkit._core.cells cimport Door, Room, door_between
from navkit._core.frontier cimport EXHAUSTED, FOUND, SEARCHING, note_visit, touch_chunk
from navkit._core.heap cimport entry_index, entry_priority, heap_entry, heap_pop, heap_push
from navkit._core.leaves cimport LEAF_LEVEL
from navkit._core.links cimport NONE
from navkit._core.meter cimport least_price, lowest_factor, price
from navkit._core.pieces cimport walk_within
from navkit._core.sight cimport sees
from navkit._core.space cimport chunk_of, place_in
from navkit._core.vectors cimport distance, voxel_of

cdef double CELLS_ACROSS = 8  # at least, between the start and the goal


cdef inline bint is_centred(const Room* room) noexcept nogil:
    return room.factor != 0 and (room.piece == 0 or room.level < LEAF_LEVEL)


cdef inline double step_price(Meter* meter, const Room* a, const Room* b) noexcept nogil:
    """Between two rooms that touch. The line between like cubes lies half in each."""
    if a.factor and (a.factor == b.factor or a.level == b.level and is_centred(a) and is_centred(b)):
        return (a.factor + b.factor) / 2 * distance(a.place, b.place)
    return price(meter, a.place, b.place)


@cython.final
cdef class WeightedSearch:
    def __cinit__(self):
        self.cells = Cells()

    cdef int begin(self, const Space* space, Tally* tally, Meter* meter, double span, double finest) except -1 nogil:
        """Then add the goals, and set out. `span` is about the length of the way."""
        self.space, self.tally, self.meter = space, tally, meter
        self.cells.begin(space, meter, finest, max(span / CELLS_ACROSS, 2.0 if finest < 1 else 4.0))
        self.labels.clear()
        self.goals.clear()
        self.heap.clear()
        return 0

    cdef int32_t room_at(self, Vec3 place) except -1 nogil:
        cdef int32_t room = self.cells.room_at(voxel_of(place))
        self.label_new_rooms()
        return room

    cdef int label_new_rooms(self) except -1 nogil:
        self.labels.resize(self.cells.rooms.size(), Label(INFINITY, -1, INFINITY, NONE, NONE, NONE, False))
        return 0

    cdef int add_goal(self, Vec3 place) except -1 nogil:
        """Like the start, it is free and off the planes between voxels."""
        cdef int32_t room = self.room_at(place)
        self.goals.push_back(Goal(place, room, self.labels[room].goal))
        self.labels[room].goal = self.goals.size() - 1
        self.cells.rooms[room].place = place
        return 0

    cdef int set_out(self, Vec3 start, double heuristic_scale) except -1 nogil:
        self.heuristic_scale, self.horizon = heuristic_scale, 0
        self.first = self.nearest = self.room_at(start)
        self.cells.rooms[self.first].place = start
        cdef Label* label = &self.labels[self.first]
        label.cost, label.rest, label.parent, label.neighbour = 0, self.rest_from(start), self.first, self.first
        return heap_push(&self.heap, heap_entry(0, self.first))

    cdef float rest_from(self, Vec3 place) noexcept nogil:
        cdef double least = 0 if self.goals.empty() else INFINITY
        cdef size_t i
        for i in range(self.goals.size()):
            least = min(least, least_price(self.meter.tariff, place, self.goals[i].place))
        return least

    cdef int step(self) except -1 nogil:
        """Expands one room, and returns the `Progress`. In the heap, a goal is the complement of its number."""
        cdef uint64_t entry
        cdef int32_t room
        while not self.heap.empty():
            entry = heap_pop(&self.heap)
            room, self.horizon = entry_index(entry), max(self.horizon, entry_priority(entry))
            if room < 0:
                self.reached = ~room
                self.tally.voxel_expansions += 1
                return FOUND
            if not self.labels[room].is_closed:
                self.labels[room].is_closed, self.labels[room].horizon = True, self.horizon
                self.tally.voxel_expansions += 1
                touch_chunk(self.tally, chunk_of(self.space, self.cells.rooms[room].low))
                note_visit(self.tally, self.cells.rooms[room].low, self.cells.rooms[room].level)
                self.nearest = room if self.labels[room].rest < self.labels[self.nearest].rest else self.nearest
                self.settle(room)
                self.offer_goals(room)
                self.expand(room)
                return SEARCHING
        return EXHAUSTED

    cdef int settle(self, int32_t room) except -1 nogil:
        """Takes the shortcut if it can. Else a step that bends through a door gets its true cost."""
        cdef Label* label = &self.labels[room]
        cdef int32_t parent = self.labels[label.neighbour].parent
        cdef Vec3 here = self.cells.rooms[room].place, there = self.cells.rooms[parent].place
        cdef double cost = INFINITY
        cdef size_t i
        if parent != label.neighbour:
            cost = self.labels[parent].cost + price(self.meter, there, here)
        if cost <= label.cost * (1 + 1e-12) and sees(self.space, here, there):
            label.cost, label.parent = cost, parent
        elif self.cells.rooms[room].piece or self.cells.rooms[label.neighbour].piece:
            self.bends.clear()
            self.bends.push_back(here)
            self.walk_to_parent(room, &self.bends)
            label.cost = self.labels[label.parent].cost if self.bends.size() > 2 else label.cost
            for i in range(1, self.bends.size() if self.bends.size() > 2 else 0):
                label.cost += price(self.meter, self.bends[i], self.bends[i - 1])
        return 0

    cdef int offer_goals(self, int32_t room) except -1 nogil:
        cdef int32_t goal = self.labels[room].goal
        cdef double cost
        while goal != NONE:
            cost = self.labels[room].cost + price(self.meter, self.cells.rooms[room].place, self.goals[goal].place)
            heap_push(&self.heap, heap_entry(cost, ~goal))
            goal = self.goals[goal].next
        return 0

    cdef int expand(self, int32_t room) except -1 nogil:
        """Rooms that share a face are joined even if their places do not see each other; others only if they do."""
        self.cells.find_round(room)
        self.label_new_rooms()
        cdef const Room* here = &self.cells.rooms[room]
        cdef const Room* there
        cdef Label* label
        cdef double so_far = self.labels[room].cost, least = lowest_factor(self.meter), cost
        cdef int32_t other
        for other in self.cells.found:
            there, label = &self.cells.rooms[other], &self.labels[other]
            if label.is_closed or so_far + least * distance(here.place, there.place) >= label.cost:
                continue
            cost = so_far + step_price(self.meter, here, there)
            if cost < label.cost and (door_between(here, there).exists or sees(self.space, here.place, there.place)):
                label.cost, label.parent, label.neighbour = cost, room, room
                label.rest = self.rest_from(there.place) if label.rest < 0 else label.rest
                heap_push(&self.heap, heap_entry(cost + self.heuristic_scale * label.rest, other))
        return 0

    cdef int walk_to_parent(self, int32_t room, vector[Vec3]* path) except -1 nogil:
        """Appends a clear way from a closed room's place to its parent's, without the first."""
        cdef const Label* label = &self.labels[room]
        cdef const Room* here = &self.cells.rooms[room]
        cdef const Room* there = &self.cells.rooms[label.parent]
        cdef Door door
        if label.parent == label.neighbour and not sees(self.space, there.place, here.place):
            door = door_between(here, there)
            walk_within(self.space, here.piece, here.place, place_in(self.space, door.near), path)
            path.push_back(place_in(self.space, door.near))
            path.push_back(place_in(self.space, door.far))
            walk_within(self.space, there.piece, path.back(), there.place, path)
        path.push_back(there.place)
        return 0

    cdef int trace(self, vector[Vec3]* path, bint to_nearest) except -1 nogil:
        """Appends the path to the goal that was reached, or else to the nearest room, without its start."""
        cdef int32_t room = self.nearest if to_nearest else self.goals[self.reached].room
        cdef const Room* last = &self.cells.rooms[room]
        cdef size_t begin = path.size()
        if not to_nearest:
            path.push_back(self.goals[self.reached].place)
            walk_within(self.space, last.piece, path.back(), last.place, path)
        path.push_back(last.place)
        while room != self.first:
            self.walk_to_parent(room, path)
            room = self.labels[room].parent
        path.pop_back()
        reverse(path.begin() + begin, path.end())
        return 0
