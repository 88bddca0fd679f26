"""A search with heading in its state: hybrid A* over a fixed wing's turns and climbs.

After Dolgov, Thrun, Montemerlo and Diebel, "Practical Search Techniques in Path Planning for Autonomous Driving"
(2008): states keep their exact poses, and near the goal try to steer to it. Here only the first to arrive in a cell is
expanded, and a move is proved when it comes up, not when it is listed, so the heap holds only its number.
"""

cdef struct Move:  # a turn and a straight, seen from above
    double turn  # in radians, to the left
    double straight  # in voxels, as is the rest
    double length
    double ahead  # where it leads
    double aside  # to the left

cdef struct State:
    Pose pose
    double cost  # from a start
    float rest  # as estimated
    int32_t parent  # for a start, the complement of its terminal
    int32_t move  # that led to it, with its slope

cdef double[6] TURNS = [0, M_PI / 20, M_PI / 8, M_PI / 4, M_PI / 2, M_PI]
cdef double MOVE_LENGTH = 0.7  # turn radii: the least
cdef double CELL = 0.4  # turn radii
cdef double TURN_PENALTY = 0.03  # turn radii for each radian, so that of equal ways the straighter comes up first
cdef double NEAR = 6  # turn radii from a goal

cdef enum:
    HEADINGS = 16
    SLOPES = 3  # down, level and up
    MOVE_BITS = 6  # a heap entry is a state and then a move
    ITSELF = 63  # in place of a move: the state has been proved, and waits to be expanded
    GOAL_SAMPLES = 5  # of a loiter's entries
    FAR_TRIES = 64  # one in so many states tries for the goal from afar


@cython.final
@cython.internal
cdef class PoseSearch:
    cdef LegChecker checker
    cdef ChainFitter fitter
    cdef CoarseHeuristic heuristic  # None where the straight way is guide enough
    cdef Vec3 cell  # states in one cell and of like heading count as one
    cdef double greed  # the heuristic's scale
    cdef vector[Move] moves
    cdef vector[State] states
    cdef NodeTable closed  # the cells that are taken
    cdef Heap heap
    cdef int32_t nearest  # the state with the least rest
    cdef int64_t expansions

    def __cinit__(self, LegChecker checker, ChainFitter fitter):
        self.checker, self.fitter = checker, fitter

    cdef int begin(self, double fineness, double greed) except -1 nogil:
        """`fineness` shrinks the moves and the cells."""
        cdef const Airframe* air = &self.checker.air
        cdef double least = MOVE_LENGTH / air.curvature / fineness, side = CELL / air.curvature / fineness
        cdef double turn, straight, chord
        cdef int i, heading, headings
        cdef Pose pose
        self.cell, self.greed = Vec3(side, side, least * min(air.climb, air.descent, 1.0)), greed
        self.moves.clear()
        for i in range(-5, 6):
            turn = TURNS[i] if i >= 0 else -TURNS[-i]
            straight, chord = max(least - turn_length(air, turn), 0.0), turn_chord(air, turn)
            self.moves.push_back(Move(
                turn, straight, turn_length(air, turn) + straight,
                chord * cos(turn / 2) + straight * cos(turn), chord * sin(turn / 2) + straight * sin(turn),
            ))
        self.states.clear()
        self.heap.clear()
        clear_table(&self.closed)
        self.nearest = self.expansions = 0
        for i in range(<int>self.fitter.starts.size()):
            headings = 2 * HEADINGS if self.fitter.starts[i].may_turn else 1
            for heading in range(headings):
                pose = self.fitter.starts[i].pose
                pose.heading += heading * M_PI / HEADINGS
                self.states.push_back(State(pose, self.fitter.starts[i].cost, self.rest_from(pose, 0), ~i, 0))
                self.expand(self.states.size() - 1)

    cdef uint64_t key_of(self, Pose pose) noexcept nogil:
        """Far cells may share a key, which costs a state and nothing more."""
        cdef uint64_t x = floor_int(pose.place.x / self.cell.x), y = floor_int(pose.place.y / self.cell.y)
        cdef uint64_t z = floor_int(pose.place.z / self.cell.z)
        return <uint64_t>floor_int(pose.heading * HEADINGS / (2 * M_PI) + 0.5) % HEADINGS ^ x << 4 ^ y << 24 ^ z << 44

    cdef Leg leg_from(self, Pose pose, int move) noexcept nogil:
        cdef const Airframe* air = &self.checker.air
        cdef const Move* level = &self.moves[move // SLOPES]
        cdef double[SLOPES] wanted = [-air.descent, 0, air.climb]
        cdef double reach = 0.999 * air.pitching * level.length
        cdef double slope = min(max(wanted[move % SLOPES], pose.slope - reach), pose.slope + reach)
        return Leg(pose, level.turn, level.straight, 0, 0, slope, slope, level.length)

    cdef double rest_from(self, Pose pose, double otherwise) noexcept nogil:
        """`otherwise` stands in for the heuristic where that knows nothing."""
        cdef const Airframe* air = &self.checker.air
        cdef Pose goal = self.fitter.goals[0].pose
        cdef double rest = INFINITY
        cdef size_t count = self.fitter.goals.size(), i
        for i in range(min(count, <size_t>GOAL_SAMPLES)):
            rest = min(rest, self.checker.least_cost(pose, self.fitter.goals[i * count // GOAL_SAMPLES].pose))
        cdef bint is_calm = air.wind.x == 0 and air.wind.y == 0 and not self.checker.integrator.table
        if is_calm and rest * air.curvature < NEAR and self.fitter.goals.size() == 1 and not isnan(goal.heading):
            rest = max(rest, shortest_word(pose, goal, 1 / air.curvature).length / air.curvature)
        if self.heuristic is None:
            return rest
        cdef double estimate = self.heuristic.rest_from(pose.place)
        return max(rest, otherwise if estimate == INFINITY else estimate)

    cdef int step(self, Chain* best) except -1 nogil:
        """Proves one move, and returns the `Progress`. It has found `best` once nothing cheaper is in sight."""
        if self.heap.empty() or entry_priority(self.heap[0]) >= best.cost:
            return EXHAUSTED if best.cost == INFINITY else FOUND
        cdef uint64_t entry = heap_pop(&self.heap)
        cdef int32_t index = entry_index(entry) >> MOVE_BITS, move = entry_index(entry) & ITSELF
        cdef double priority, leeway
        if move != ITSELF:
            if not self.add_state(index, move, best.cost):
                return SEARCHING
            leeway = 0.01 * (self.states.back().cost - self.states[index].cost)
            index, priority = self.states.size() - 1, self.states.back().cost + self.greed * self.states.back().rest
            if priority > entry_priority(entry) + leeway:  # it was costlier than it seemed
                heap_push(&self.heap, heap_entry(priority, index << MOVE_BITS | ITSELF))
                return SEARCHING
        self.expansions += 1
        self.nearest = index if self.states[index].rest < self.states[self.nearest].rest else self.nearest
        self.try_goals(index, best)
        self.expand(index)
        return SEARCHING

    cdef bint add_state(self, int32_t parent, int move, double most) except -1 nogil:
        """Unless the move is blocked, or its cell is taken."""
        cdef State state = self.states[parent]
        cdef Leg leg = self.leg_from(state.pose, move)
        cdef ClearLeg flown
        if self.is_taken(rough_end(&self.checker.air, &leg, &self.moves[move // SLOPES])):
            return False
        self.checker.fly(&leg, most, &flown)
        if flown.cost == INFINITY:
            return False
        check_node_count(self.states.size() << MOVE_BITS)
        node_for(&self.closed, self.key_of(flown.end))
        cdef double rest = self.rest_from(flown.end, state.rest + flown.cost)
        self.states.push_back(State(flown.end, state.cost + flown.cost, rest, parent, move))
        return True

    cdef inline bint is_taken(self, Pose pose) noexcept nogil:
        return known_node(&self.closed, self.key_of(pose)) != UNSEEN

    cdef int expand(self, int32_t index) except -1 nogil:
        cdef const Airframe* air = &self.checker.air
        cdef State state = self.states[index]
        cdef double factor = lowest_factor(&self.checker.integrator), cost
        cdef Pose end
        cdef Leg leg
        cdef int move
        for move in range(SLOPES * <int>self.moves.size()):
            leg = self.leg_from(state.pose, move)
            end = rough_end(air, &leg, &self.moves[move // SLOPES])
            if self.checker.is_free(end) and not self.is_taken(end):
                cost = factor * leg.length * sqrt(1 + leg.slope * leg.slope)
                cost += factor * TURN_PENALTY * fabs(leg.first) / air.curvature
                cost += state.cost + self.greed * self.rest_from(end, state.rest + cost)
                heap_push(&self.heap, heap_entry(cost, index << MOVE_BITS | move))

    cdef int try_goals(self, int32_t index, Chain* best) except -1 nogil:
        """Of several, those in sight that the heading suits."""
        cdef State state = self.states[index]
        cdef Pose goal
        cdef Vec3 offset
        cdef ClearLeg flown
        cdef size_t count = self.fitter.goals.size(), i
        cdef double near = NEAR / self.checker.air.curvature, gap
        for i in range(count):
            goal = self.fitter.goals[i].pose
            offset = minus(goal.place, state.pose.place)
            gap = hypot(offset.x, offset.y)
            if self.expansions % FAR_TRIES and (gap > near or state.rest > 2 * gap + near):
                continue
            if count > 1 and offset.x * cos(goal.heading) + offset.y * sin(goal.heading) < 0.7 * gap:
                continue
            if gap > near and not sees(self.checker.clearance.space, state.pose.place, goal.place):
                continue
            self.checker.join(state.pose, goal, ANY_TURNS, best.cost - state.cost - self.fitter.goals[i].cost, &flown)
            if flown.cost < INFINITY:
                self.trace(index, best)
                best.legs.push_back(flown)
                best.goal, best.cost = i, state.cost + flown.cost + self.fitter.goals[i].cost

    cdef int trace(self, int32_t index, Chain* chain) except -1 nogil:
        cdef const State* state = &self.states[index]
        cdef const State* parent
        chain.legs.clear()
        while state.parent >= 0:
            parent = &self.states[state.parent]
            chain.legs.push_back(ClearLeg(self.leg_from(parent.pose, state.move), state.pose, state.cost - parent.cost))
            state = parent
        chain.start = ~state.parent
        reverse(chain.legs.begin(), chain.legs.end())


cdef inline Pose rough_end(const Airframe* air, const Leg* leg, const Move* move) noexcept nogil:
    """Exact but for a little of the wind's drift."""
    cdef double east = cos(leg.start.heading), north = sin(leg.start.heading), change = leg.slope - leg.start.slope
    cdef double rise = leg.slope * leg.length - change * fabs(change) / (2 * air.pitching)
    cdef Vec3 shift = Vec3(move.ahead * east - move.aside * north, move.ahead * north + move.aside * east, rise)
    shift = plus(shift, scaled(air.wind, sqrt(leg.length * leg.length + rise * rise)))
    return Pose(plus(leg.start.place, shift), leg.start.heading + move.turn, leg.slope)
