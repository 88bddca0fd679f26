# Pulls a track's corners in, and drops them, while its legs stay clear and keep the surface in sight.
#
# Each sample is the duty of one leg that sees it. Before a corner moves, its two legs hand over all that others see.
# A move is then judged on the few that are left and the unseen ones nearby, by range and incidence before any ray is
# cast. It pays if it saves more in length and in turns than the price of what it loses.

cdef double POSES_PER_RANGE = 8  # along a leg
cdef double LONGEST_MOVE = 0.25, SHORTEST_MOVE = 0.02  # as shares of the range
cdef double LEAST_SAVING = 0.1  # as a share of the move

cdef enum:
    NO_CORNER = -1
    POSES_PER_LOOK = 3  # for the samples that a leg may see
    WAYS = 9  # in which a corner may move
    MOST_MOVES = 6  # of a corner in one round

cdef struct Corner:  # and the leg from it to the next
    Vec3 place
    int before
    int after


@cython.final
cdef class Track:
    """World points, joined by legs that are clear in `tier`. The ends stay where they are if it `is_anchored`.

    `sines` bound the elevation of a line of sight. Turning back costs as much as `corner_cost` metres of flight.
    """

    cdef Samples samples
    cdef Tier tier
    cdef const double[::1] weights
    cdef double lowest, highest
    cdef bint is_anchored
    cdef vector[Corner] corners
    cdef int first
    cdef vector[vector[int]] duties  # by leg
    cdef vector[vector[int]] chances  # by sample: the legs that it faced when the round began
    cdef vector[uint8_t] is_seen  # by sample: whether it is some leg's duty
    cdef vector[int] unseen  # those that are not
    cdef vector[int] critical  # what no legs see but perhaps those at one corner. What they miss comes first.
    cdef vector[int] trial  # the same, for a move that is tried
    cdef size_t missed  # of the critical samples
    cdef double price, allowance, corner_cost
    cdef double phase  # where the legs look for their chances, which differs by round

    def __cinit__(
        self, Samples samples not None, Tier tier not None, const double[:, ::1] points, bint is_anchored,
        const double[::1] weights, sines, double corner_cost,
    ):
        self.samples, self.tier, self.is_anchored, self.weights = samples, tier, is_anchored, weights
        self.lowest, self.highest = sines
        self.corner_cost = corner_cost / samples.frame.voxel_size
        cdef int i, last = points.shape[0] - 1
        for i in range(last + 1):
            self.corners.push_back(
                Corner(to_local(&samples.frame, row_of(&points[i, 0])), i - 1, i + 1 if i < last else NO_CORNER)
            )
        self.duties.resize(points.shape[0])
        self.chances.resize(weights.shape[0])
        self.is_seen.resize(weights.shape[0])

    def shorten(self, double price, double most):
        """Makes one round, in which a unit of weight is worth `price` metres. Returns the weight that is out of sight.

        It gives up nothing that would take that over `most`.
        """
        cdef int corner = self.first, after, index
        with nogil:
            self.price, self.allowance = price / self.samples.frame.voxel_size, most
            self.share_out()
            for index in self.unseen:
                self.allowance -= self.weights[index]
            while corner != NO_CORNER:
                check_signals_at(corner)
                after = self.corners[corner].after
                self.improve(corner)
                corner = after
        return most - self.allowance

    def points(self):
        cdef int corner = self.first
        cdef Vec3 place
        rows = []
        while corner != NO_CORNER:
            place, corner = to_world(&self.samples.frame, self.corners[corner].place), self.corners[corner].after
            rows.append((place.x, place.y, place.z))
        return rows

    cdef int share_out(self) except -1 nogil:
        """Gives each sample that is nobody's duty to the first leg that sees it."""
        cdef vector[int] facing
        cdef int leg = self.first, index, pose, poses
        cdef Vec3 a, b
        for index in range(<int>self.chances.size()):
            self.chances[index].clear()
        while leg != NO_CORNER:
            check_signals_at(leg)
            a, b = self.corners[leg].place, self.end_of(leg)
            poses = 1 + self.poses_on(a, b) // POSES_PER_LOOK
            facing.clear()
            for pose in range(poses):
                self.samples.add_facing(lerp(a, b, (pose + self.phase) / poses), facing)
            for index in facing:
                if self.chances[index].empty() or self.chances[index].back() != leg:
                    self.chances[index].push_back(leg)
                    if not self.is_seen[index] and self.leg_shows(a, b, index, True):
                        self.is_seen[index] = True
                        self.duties[leg].push_back(index)
            leg = self.corners[leg].after
        self.phase = (self.phase + 0.382) % 1
        self.unseen.clear()
        for index in range(<int>self.chances.size()):
            if not self.is_seen[index] and self.weights[index] > 0:
                self.unseen.push_back(index)
        return 0

    cdef inline Vec3 end_of(self, int leg) noexcept nogil:
        """The last corner's leg has no length."""
        return self.corners[leg if self.corners[leg].after == NO_CORNER else self.corners[leg].after].place

    cdef inline int poses_on(self, Vec3 a, Vec3 b) noexcept nogil:
        return 1 + <int>(distance(a, b) * POSES_PER_RANGE / self.samples.reach)

    cdef inline bint shows(self, Vec3 eye, int index, bint casts) noexcept nogil:
        cdef const Sample* sample = &self.samples.samples[index]
        if not faces(sample, eye, self.samples.reach, self.samples.least_cosine):
            return False
        cdef double rise = sample.place.z - eye.z, length = distance(sample.place, eye)
        return self.lowest * length <= rise <= self.highest * length and (not casts or self.samples.is_seen(eye, index))

    cdef bint leg_shows(self, Vec3 a, Vec3 b, int index, bint casts) noexcept nogil:
        """Its far end belongs to the next leg."""
        cdef int pose, poses = self.poses_on(a, b)
        cdef double step = 1.0 / poses
        for pose in range(poses):
            if self.shows(lerp(a, b, pose * step), index, casts):
                return True
        return False

    cdef int take_unseen(self, Vec3 place) except -1 nogil:
        """Begins the critical samples with the unseen ones that a corner here may come to see."""
        cdef size_t kept = 0, i
        cdef double near = (1 + LONGEST_MOVE) * self.samples.reach
        self.critical.clear()
        for i in range(self.unseen.size()):
            if distance(self.samples.samples[self.unseen[i]].place, place) < near:
                self.critical.push_back(self.unseen[i])
            else:
                self.unseen[kept] = self.unseen[i]
                kept += 1
        self.unseen.resize(kept)
        self.missed = self.critical.size()
        return 0

    cdef int hand_over(self, int leg, int other) except -1 nogil:
        """Gives a leg's duties to any but itself and the other, and adds the rest to the critical samples."""
        cdef int index, taker, i
        for index in self.duties[leg]:
            for i in range(<int>self.chances[index].size() - 1, -1, -1):
                taker = self.chances[index][i]
                if (
                    taker != leg and taker != other and self.corners[taker].before != taker
                    and self.leg_shows(self.corners[taker].place, self.end_of(taker), index, True)
                ):
                    self.duties[taker].push_back(index)
                    break
            else:
                self.critical.push_back(index)
        self.duties[leg].clear()
        return 0

    cdef int improve(self, int corner) except -1 nogil:
        cdef int before = self.corners[corner].before, after = self.corners[corner].after, moves = 0, i
        if before == after or self.is_anchored and (before == NO_CORNER or after == NO_CORNER):
            return 0
        self.take_unseen(self.corners[corner].place)
        self.hand_over(corner, before)
        if before != NO_CORNER:
            self.hand_over(before, corner)
        cdef Vec3 a = self.corners[after if before == NO_CORNER else before].place
        cdef Vec3 b = self.corners[before if after == NO_CORNER else after].place
        cdef Vec3 place, back, ahead, inward, side
        cdef Vec3[WAYS] ways
        cdef double move = LONGEST_MOVE * self.samples.reach
        if self.try_place(corner, a, a, b, -1e-9):
            self.drop(corner)
            self.give_up_missed()
            return self.take_rest(after if before == NO_CORNER else before)
        while move >= SHORTEST_MOVE * self.samples.reach and moves < MOST_MOVES:
            place = self.corners[corner].place
            back, ahead = unit(minus(a, place)), unit(minus(b, place))
            inward, side = unit(plus(back, ahead)), unit(cross(back, ahead))
            ways[0], ways[1], ways[2] = inward, back, ahead
            ways[3], ways[4] = unit(plus(inward, side)), unit(minus(inward, side))
            ways[5], ways[6] = side, scaled(side, -1)
            ways[7], ways[8] = unit(minus(back, ahead)), unit(minus(ahead, back))
            for i in range(WAYS):
                if self.try_place(corner, plus(place, scaled(ways[i], move)), a, b, LEAST_SAVING * move):
                    moves += 1
                    break
            else:
                move /= 2
        self.give_up_missed()
        if before != NO_CORNER:
            self.take_on(before)
        return self.take_rest(corner)

    cdef int try_place(self, int corner, Vec3 place, Vec3 a, Vec3 b, double least_saving) except -1 nogil:
        """Moves a corner between its neighbours `a` and `b`, if that pays. An end has the same neighbour twice."""
        cdef Corner* moved = &self.corners[corner]
        cdef bint is_first = moved.before == NO_CORNER, is_last = moved.after == NO_CORNER
        cdef double saving = self.cost_with(corner, moved.place, a, b) - self.cost_with(corner, place, a, b)
        cdef double lost = 0, most = min((saving - least_saving) / self.price, max(self.allowance, 0.0))
        cdef size_t i, missed = 0
        for i in range(self.missed):
            lost -= self.weights[self.critical[i]]
        if lost > most:
            return False
        self.trial = self.critical
        cdef int casts
        for casts in range(2):
            if casts and not (is_inside(&self.tier.space, place) and self.is_clear(a, place, b)):
                return False
            for i in range(missed, self.trial.size()):
                if not (
                    self.leg_shows(place, place if is_last else b, self.trial[i], casts)
                    or not is_first and self.leg_shows(a, place, self.trial[i], casts)
                ):
                    lost += self.weights[self.trial[i]]
                    self.trial[i], self.trial[missed] = self.trial[missed], self.trial[i]
                    missed += 1
                    if lost > most:
                        return False
        self.critical.swap(self.trial)
        moved.place, self.missed = place, missed
        self.allowance -= lost
        return True

    cdef double cost_with(self, int corner, Vec3 place, Vec3 a, Vec3 b) noexcept nogil:
        """Of the legs and the turns that a corner's place bears on. At `a`, it is as good as dropped."""
        cdef int before = self.corners[corner].before, after = self.corners[corner].after
        cdef Vec3[5] way
        cdef int count = 0, i
        cdef double cost = 0
        if before != NO_CORNER:
            if self.corners[before].before != NO_CORNER:
                way[0], count = self.corners[self.corners[before].before].place, 1
            way[count] = a
            count += 1
        if distance(place, a) > 0:
            way[count] = place
            count += 1
        if after != NO_CORNER:
            way[count], way[count + 1] = b, self.end_of(after)
            count += 1 + (self.corners[after].after != NO_CORNER)
        for i in range(1, count):
            cost += distance(way[i - 1], way[i])
            if i > 1:
                cost += self.turn_cost(minus(way[i - 1], way[i - 2]), minus(way[i], way[i - 1]))
        return cost

    cdef inline double turn_cost(self, Vec3 inward, Vec3 outward) noexcept nogil:
        """A ramp's time goes by the root of the change of velocity, so one turn is quicker than two of half of it."""
        return self.corner_cost * sqrt(distance(unit(inward), unit(outward)) / 2)

    cdef inline bint is_clear(self, Vec3 a, Vec3 place, Vec3 b) noexcept nogil:
        return sees(&self.tier.space, place, a) and sees(&self.tier.space, place, b)

    cdef void drop(self, int corner) noexcept nogil:
        """A corner that is dropped comes before itself."""
        cdef int before = self.corners[corner].before, after = self.corners[corner].after
        self.corners[corner].before = corner
        if before == NO_CORNER:
            self.first = after
        else:
            self.corners[before].after = after
        if after != NO_CORNER:
            self.corners[after].before = before

    cdef int give_up_missed(self) except -1 nogil:
        cdef size_t i
        for i in range(self.critical.size()):
            self.is_seen[self.critical[i]] = i >= self.missed
        self.unseen.insert(self.unseen.end(), self.critical.begin(), self.critical.begin() + self.missed)
        self.critical.erase(self.critical.begin(), self.critical.begin() + self.missed)
        return 0

    cdef int take_on(self, int leg) except -1 nogil:
        """Makes the critical samples that a leg sees its duties."""
        cdef size_t kept = 0, i
        for i in range(self.critical.size()):
            if self.leg_shows(self.corners[leg].place, self.end_of(leg), self.critical[i], True):
                self.duties[leg].push_back(self.critical[i])
            else:
                self.critical[kept] = self.critical[i]
                kept += 1
        self.critical.resize(kept)
        return 0

    cdef int take_rest(self, int leg) except -1 nogil:
        self.duties[leg].insert(self.duties[leg].end(), self.critical.begin(), self.critical.end())
        return 0
