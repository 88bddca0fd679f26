"""The other way round a loop, where the portals' costs are too rough to tell which is shorter.

A portal search prices a brick by a straight line, and cannot see the doors inside it. Each arrival that lost to another
closes a loop in the search's tree. Of the loops that share a stretch with the way that was found, this picks the one
whose other side is the nearest in cost, for its length. The planner then searches the voxels of both sides.
"""

cdef struct Lineage:  # of an arrival
    int32_t fork  # its last ancestor on the way that was found, or itself if it is on that; NONE until it is asked for
    int32_t branch  # the ancestor after that one; on the way, the next arrival, or NONE before the goal
    int32_t waypoint  # only on the way

cdef struct Loop:
    Crossing early  # the last of the chain that leaves the way first
    Crossing late  # that of the chain that it meets, to be followed backward; its node is NONE if it meets the way
    int32_t join  # the arrival at which it is on the way again

cdef double SHORTEST_LOOP = 300  # voxels of the way: shorter ones mostly run through the same rooms
cdef double COST_ERROR = 3  # times the square root of that length: the most by which a rival may be dearer,
cdef double LOOP_BIAS = 20  # less so many voxels, which favours long loops among those that are level


@cython.final
@cython.internal
cdef class RivalSearch:
    cdef PortalSearch portals
    cdef vector[Lineage] lineages  # by arrival
    cdef vector[int32_t] chain  # scratch
    cdef vector[Waypoint] way
    cdef size_t first_leg  # of the way that was found: the first that the rival replaces,
    cdef size_t end_leg  # and the next that it keeps

    def __cinit__(self, PortalSearch portals):
        self.portals = portals

    cdef bint reroute(self, size_t stride) except -1 nogil:
        """If there is a rival, leaves only its waypoints in the portal search. A leg spans `stride` waypoints."""
        cdef Loop loop, best
        cdef Crossing loser
        cdef double least = COST_ERROR, score
        memset(&loop, 0, sizeof(Loop))
        best = loop
        self.mark_way()
        for loser in self.portals.losers:
            score = self.close_loop(loser, &loop)
            if score < least:
                best, least = loop, score
        if least == COST_ERROR:
            return False
        cdef const Waypoint* old = self.portals.waypoints.data()
        cdef size_t first = self.lineages[self.fork_of(best.early.parent)].waypoint, i
        cdef size_t end = self.lineages[best.join].waypoint
        self.first_leg, self.end_leg = first // stride, end // stride + 1
        self.way.clear()
        for i in range(stride * self.first_leg, first + 1):
            self.way.push_back(old[i])
        self.follow(best)
        for i in range(end + 1, min(stride * self.end_leg + 1, self.portals.waypoints.size())):
            self.way.push_back(old[i])
        self.portals.waypoints.swap(self.way)
        self.portals.smooth()
        return True

    cdef int mark_way(self) except -1 nogil:
        cdef int32_t node = self.portals.arrivals[self.portals.last].parent, after = NONE, left
        self.lineages.clear()
        self.lineages.resize(self.portals.arrivals.size(), Lineage(NONE, NONE, NONE))
        for left in self.portals.stops:
            self.lineages[node] = Lineage(node, after, self.portals.waypoints.size() - 1 - left)
            node, after = self.portals.arrivals[node].parent, node

    cdef int32_t fork_of(self, int32_t node) except -1 nogil:
        cdef Lineage* lineages = self.lineages.data()
        cdef int32_t known = node
        self.chain.clear()
        while lineages[known].fork == NONE:
            self.chain.push_back(known)
            known = self.portals.arrivals[known].parent
        cdef int32_t fork = lineages[known].fork, branch = lineages[known].branch
        if known == fork and known != node:
            branch = self.chain.back()
        for known in self.chain:
            lineages[known].fork, lineages[known].branch = fork, branch
        return fork

    cdef double close_loop(self, Crossing loser, Loop* loop) except? -1 nogil:
        """Gives the rival's excess over the square root of the length that it replaces; infinity if it is none."""
        cdef Crossing winner = self.portals.crossing_to(loser.node), branch
        cdef int32_t fork = self.fork_of(loser.parent), other = self.fork_of(loser.node)
        cdef bint is_on_way = other == loser.node, is_head_on = (loser.exit ^ winner.exit) & 1
        cdef double excess = loser.cost - winner.cost
        if fork == other or is_on_way == is_head_on:  # it would double back, and another loser closes the same loop
            return INFINITY
        loop[0] = Loop(loser, winner, other)
        if is_on_way:
            loop.late.node = NONE
        else:
            if self.lineages[other].waypoint < self.lineages[fork].waypoint:
                fork, other, loop.early, loop.late = other, fork, winner, loser
            loop.join = self.lineages[other].branch
        if loop.join == NONE:
            return INFINITY
        cdef double length = self.portals.arrivals[loop.join].cost - self.portals.arrivals[fork].cost
        if length < SHORTEST_LOOP:
            return INFINITY
        if not is_on_way:
            branch = loop.late
            if branch.parent != other:
                branch = self.portals.crossing_to(self.lineages[branch.parent].branch)
            excess = loser.cost + winner.cost - branch.cost - self.portals.arrivals[loop.join].cost
            excess += self.cost_between(branch, self.portals.crossing_to(loop.join))
        return (excess + LOOP_BIAS) / sqrt(length)

    cdef double cost_between(self, Crossing one, Crossing other) except -1 nogil:
        """From the exit of one to that of the other. Both cross the same part."""
        if not one.level:
            return distance(self.portals.arrivals[one.node].place, self.portals.arrivals[other.node].place)
        cdef const PortalTable* table = portals_at(self.portals.view, self.portals.arrivals[one.parent].door.chunk)
        cdef const Part* part = &table.parts[ancestor(table, part_behind(table, one.exit), one.level)]
        cdef int column = 0
        while table.doors[part.first_door + column] != other.exit:
            column += 1
        return costs_from(table, part, one.exit)[column]

    cdef int follow(self, Loop loop) except -1 nogil:
        """Appends the waypoints from the fork out along one chain, and back along the other to the join."""
        cdef int32_t node = loop.early.parent, exit
        cdef Crossing back = loop.late
        cdef bint is_last = back.node == NONE
        self.chain.clear()
        while self.lineages[node].fork != node:
            self.chain.push_back(node)
            node = self.portals.arrivals[node].parent
        reverse(self.chain.begin(), self.chain.end())
        for node in self.chain:
            self.cross(self.portals.crossing_to(node), NONE)
        self.cross(loop.early, NONE)
        while not is_last:
            is_last = self.lineages[back.parent].fork == back.parent
            exit = self.portals.arrivals[loop.join].exit if is_last else self.portals.arrivals[back.parent].door.index
            self.cross(back, exit)
            back = self.portals.crossing_to(back.parent)

    cdef int cross(self, Crossing crossing, int32_t back_to) except -1 nogil:
        """Appends the waypoints of a crossing, or else those from its exit back to another door of its part."""
        cdef Address entry = self.portals.arrivals[crossing.parent].door
        cdef Hop hop = Hop(entry.index, crossing.exit, crossing.level)
        cdef Box room
        self.portals.list_rooms(entry.chunk, hop if back_to == NONE else Hop(hop.exit, back_to, hop.level))
        for room in self.portals.rooms:
            self.way.push_back(Waypoint(lerp(room.low, room.high, 0.5), room))
