"""The cheapest ways across a part of an upper level: Dijkstra's search over the portals of the level below."""


@cython.final
cdef class ClusterSearch:
    cdef int explore(self, const PortalTable* table, Hop hop) except -1 nogil:
        """Fills `visits`, from the hop's entry until its exit is reached, or all over the part if that is NONE."""
        cdef uint64_t entry
        cdef int32_t portal
        for portal in self.seen:
            self.visits[portal].cost = INFINITY
        self.seen.clear()
        self.heap.clear()
        if self.visits.size() < <size_t>table.portal_count:
            self.visits.resize(table.portal_count, Visit(INFINITY, NONE, NONE))
        self.visit(hop.entry >> 1, Visit(0, NONE, NONE))
        self.cross_child(table, hop.entry, hop.level - 1)
        while not self.heap.empty():
            entry = heap_pop(&self.heap)
            portal = entry_index(entry)
            if entry != heap_entry(self.visits[portal].cost, portal):
                continue
            if portal == hop.exit >> 1:
                break
            if table.portals[portal].level < hop.level:
                self.cross_child(table, self.visits[portal].exit ^ 1, hop.level - 1)

    cdef int visit(self, int32_t portal, Visit visit) except -1 nogil:
        if self.visits[portal].cost == INFINITY:
            self.seen.push_back(portal)
        self.visits[portal] = visit
        return heap_push(&self.heap, heap_entry(visit.cost, portal))

    cdef int cross_child(self, const PortalTable* table, int32_t entry, int level) except -1 nogil:
        cdef const Part* child = &table.parts[ancestor(table, part_behind(table, entry), level)]
        cdef const float* costs = costs_from(table, child, entry) if level else NULL
        cdef Vec3 centre = portal_centre(&table.portals[entry >> 1])
        cdef float so_far = self.visits[entry >> 1].cost, cost
        cdef int32_t i, door
        for i in range(child.door_count):
            door = table.doors[child.first_door + i]
            cost = so_far + (costs[i] if level else <float>distance(centre, portal_centre(&table.portals[door >> 1])))
            if cost < self.visits[door >> 1].cost:
                self.visit(door >> 1, Visit(cost, entry, door))

    cdef int unpack_hop(self, const PortalTable* table, Hop hop, vector[int32_t]* exits) except -1 nogil:
        """Appends the doors by which the hop leaves each part of level 0, in order."""
        cdef Visit visit
        self.pending.clear()
        self.pending.push_back(hop)
        while not self.pending.empty():
            hop = self.pending.back()
            self.pending.pop_back()
            if hop.level == 0:
                exits.push_back(hop.exit)
                continue
            self.explore(table, hop)
            visit = self.visits[hop.exit >> 1]
            while visit.entry != NONE:
                self.pending.push_back(Hop(visit.entry, visit.exit, hop.level - 1))
                visit = self.visits[visit.entry >> 1]
