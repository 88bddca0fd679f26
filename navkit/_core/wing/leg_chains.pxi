"""Chains of flyable legs: fitted through given poses by a lazy A*, and shortened by skipping and moving their knots."""

cdef struct Terminal:  # a way to begin or end one section of a flight
    Pose pose  # a goal's heading and slope are NaN where they are free
    Span lead  # rolls out of a loiter or into it, or runs straight into a cramped goal; else of no length
    double cost  # of the lead
    bint may_turn  # whether a start's heading is free

cdef struct Chain:  # legs from a start to a goal
    vector[ClearLeg] legs
    int start  # in `starts`
    int goal  # in `goals`
    double cost  # with their leads; infinite where there is none

cdef struct Station:  # a pose that a chain may pass
    Pose pose
    int rank  # legs lead to higher ones
    double rest  # the least that is left from it
    double cost  # from a start; infinite until it is reached
    int32_t parent  # the station before it, or NONE
    ClearLeg arrival  # the leg from there

cdef double FIT_GREED = 1.03  # the heuristic's scale
cdef double LEAST_GAIN = 2e-3  # turn radii
cdef double FIRST_STEP = 0.3  # turn radii, or radians

cdef enum:
    FIT_RANKS = 16  # that a leg may pass over
    SKIPS = 12  # likewise, of knots
    ROUNDS = 4
    STATION_BITS = 15  # a heap entry is a pair of stations


cdef Pose pose_toward(LegChecker checker, Pose pose, Pose target) noexcept nogil:
    """With the heading and the slope that lead straight there, as far as the limits allow."""
    cdef Vec3 offset = minus(target.place, pose.place)
    offset = minus(offset, scaled(checker.air.wind, least_air_length(&checker.air, Vec3(offset.x, offset.y, 0))))
    cdef double slope = offset.z / (hypot(offset.x, offset.y) + 1e-12)
    return Pose(pose.place, atan2(offset.y, offset.x), min(max(slope, -checker.air.descent), checker.air.climb))


@cython.final
@cython.internal
cdef class ChainFitter:
    cdef LegChecker checker
    cdef vector[Terminal] starts
    cdef vector[Terminal] goals
    cdef vector[Station] stations  # the starts, those that were given, and the goals
    cdef Heap heap

    def __cinit__(self, LegChecker checker):
        self.checker = checker

    cdef int fit(self, const vector[Station]* stations, int patience, Chain* best) except -1 nogil:
        """Improves on `best` if it can, within so many legs tried. The stations rise in rank from 1."""
        cdef int last_rank = stations.back().rank + 1 if not stations.empty() else 1
        cdef int32_t first_goal = self.starts.size() + stations.size(), pair, index
        cdef Station* here
        cdef Station* there
        cdef ClearLeg flown
        cdef Terminal end
        self.stations.clear()
        self.heap.clear()
        flown.cost = 0
        for end in self.starts:
            self.stations.push_back(Station(end.pose, 0, 0, end.cost, NONE, flown))
        self.stations.insert(self.stations.end(), stations.const_begin(), stations.const_end())
        for end in self.goals:
            self.stations.push_back(Station(end.pose, last_rank, end.cost, INFINITY, NONE, flown))
        for index in range(<int32_t>self.starts.size()):
            self.leave(index)
        while patience and not self.heap.empty() and entry_priority(self.heap[0]) < best.cost:
            pair = entry_index(heap_pop(&self.heap))
            index = pair & (1 << STATION_BITS) - 1
            here, there = &self.stations[pair >> STATION_BITS], &self.stations[index]
            if index < first_goal and there.cost < INFINITY:
                continue
            patience -= 1
            self.checker.join(
                self.departure(pair >> STATION_BITS, there.pose), there.pose,
                ANY_TURNS if here.rank == 0 or index >= first_goal else HALF_TURNS,
                best.cost - here.cost - there.rest, &flown,
            )
            if flown.cost < INFINITY:
                there.cost, there.parent, there.arrival = here.cost + flown.cost, pair >> STATION_BITS, flown
                if index < first_goal:
                    self.leave(index)
                else:
                    self.trace(index, first_goal, best)

    cdef inline Pose departure(self, int32_t index, Pose target) noexcept nogil:
        cdef Pose pose = self.stations[index].pose
        if <size_t>index < self.starts.size() and self.starts[index].may_turn:
            pose.heading = pose_toward(self.checker, pose, target).heading
        return pose

    cdef int leave(self, int32_t index) except -1 nogil:
        cdef const Station* here = &self.stations[index]
        cdef const Station* there
        cdef double cost
        cdef size_t other
        for other in range(index + 1, self.stations.size()):
            there = &self.stations[other]
            if here.rank < there.rank <= here.rank + FIT_RANKS or here.rank < there.rank == self.stations.back().rank:
                cost = here.cost + self.checker.least_cost(here.pose, there.pose) + FIT_GREED * there.rest
                heap_push(&self.heap, heap_entry(cost, index << STATION_BITS | other))

    cdef int trace(self, int32_t index, int32_t first_goal, Chain* chain) except -1 nogil:
        chain.goal, chain.cost = index - first_goal, self.stations[index].cost + self.stations[index].rest
        chain.legs.clear()
        while self.stations[index].parent != NONE:
            chain.legs.push_back(self.stations[index].arrival)
            index = self.stations[index].parent
        chain.start = index
        reverse(chain.legs.begin(), chain.legs.end())

    cdef int shorten(self, Chain* chain) except -1 nogil:
        cdef double step = FIRST_STEP
        cdef size_t knot
        for _ in range(ROUNDS):
            self.skip_knots(chain)
            self.aim_start(chain)
            for knot in range(1, chain.legs.size()):
                self.explore(chain, knot, step)
            step /= 2.5
        return self.skip_knots(chain)

    cdef Pose target_of(self, const Chain* chain, size_t leg) noexcept nogil:
        return chain.legs[leg + 1].leg.start if leg + 1 < chain.legs.size() else self.goals[chain.goal].pose

    cdef int skip_knots(self, Chain* chain) except -1 nogil:
        """Replaces runs of legs with one that is no costlier, the longest run first."""
        cdef size_t first = 0, last, i
        cdef double cost
        cdef Pose target
        cdef ClearLeg flown
        while first + 1 < chain.legs.size():
            for last in range(min(first + SKIPS, chain.legs.size() - 1), first, -1):
                cost = 0
                for i in range(first, last + 1):
                    cost += chain.legs[i].cost
                target = self.target_of(chain, last)
                self.checker.join(chain.legs[first].leg.start, target, HALF_TURNS, cost + 1e-6, &flown)
                if flown.cost < INFINITY:
                    chain.legs[first], chain.cost = flown, chain.cost + flown.cost - cost
                    chain.legs.erase(chain.legs.begin() + first + 1, chain.legs.begin() + last + 1)
                    break
            first += 1

    cdef int aim_start(self, Chain* chain) except -1 nogil:
        """A start whose heading is free needs no first turn."""
        cdef Pose start = chain.legs[0].leg.start
        cdef ClearLeg flown
        if self.starts[chain.start].may_turn:
            start.heading += chain.legs[0].leg.first
            self.checker.join(start, self.target_of(chain, 0), HALF_TURNS, chain.legs[0].cost, &flown)
            if flown.cost < INFINITY:
                chain.cost += flown.cost - chain.legs[0].cost
                chain.legs[0] = flown

    cdef int explore(self, Chain* chain, size_t knot, double step) except -1 nogil:
        """Tries the pose before leg `knot` nearer to its neighbours' chord, turned, and moved along, aside and up."""
        cdef Pose before = chain.legs[knot - 1].leg.start, after = self.target_of(chain, knot), pose
        cdef double reach = step / self.checker.air.curvature, sign
        cdef double share = chain.legs[knot - 1].cost / (chain.legs[knot - 1].cost + chain.legs[knot].cost + 1e-12)
        cdef int move
        pose = pose_toward(self.checker, chain.legs[knot].leg.start, after)
        pose.slope = (pose.slope + pose_toward(self.checker, before, pose).slope) / 2
        pose.heading = chain.legs[knot].leg.start.heading
        pose.heading += (chain.legs[knot].leg.first - chain.legs[knot - 1].leg.last) / 2
        self.try_pose(chain, knot, pose)
        pose = chain.legs[knot].leg.start
        pose.place = lerp(pose.place, lerp(before.place, after.place, share), step)
        self.try_pose(chain, knot, pose)
        move = 0
        while move < 6:
            pose, sign = chain.legs[knot].leg.start, 1 - 2 * (move & 1)
            if move < 2:
                pose.place = plus(pose.place, scaled(Vec3(-sin(pose.heading), cos(pose.heading), 0), sign * reach))
            elif move < 4:
                pose.place.z += sign * reach / 2
            else:
                pose.heading += sign * step / 2
            move = (move | 1) + 1 if self.try_pose(chain, knot, pose) else move + 1

    cdef bint try_pose(self, Chain* chain, size_t knot, Pose pose) except -1 nogil:
        cdef Pose before = chain.legs[knot - 1].leg.start, after = self.target_of(chain, knot)
        cdef double cost = chain.legs[knot - 1].cost + chain.legs[knot].cost
        cdef double most = cost - LEAST_GAIN / self.checker.air.curvature
        cdef ClearLeg first, second
        if not self.checker.is_free(pose):
            return False
        self.checker.join(before, pose, HALF_TURNS, most - self.checker.least_cost(pose, after), &first)
        self.checker.join(pose, after, HALF_TURNS, most - first.cost, &second)
        if second.cost == INFINITY:
            return False
        chain.legs[knot - 1], chain.legs[knot], chain.cost = first, second, chain.cost + first.cost + second.cost - cost
        return True
