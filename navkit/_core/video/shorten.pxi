# Pulls a track's corners in, and drops them, while its legs stay clear and keep the surface in sight.
#
# Each sample is the duty of one leg that sees it. Before a corner moves, its two legs hand over all that others see.
# A move is then judged on the few that are left, by range and incidence before any ray is cast.

cdef double POSES_PER_RANGE = 8  # along a leg
cdef double LONGEST_MOVE = 0.25, SHORTEST_MOVE = 0.02  # as shares of the range
cdef double LEAST_SAVING = 0.1  # as a share of the move

cdef enum:
    NO_CORNER = -1
    POSES_PER_LOOK = 3  # for the samples that a leg may see
    MOST_MOVES = 6  # of a corner in one round

cdef struct Corner:  # and the leg from it to the next
    Vec3 place
    int before
    int after


@cython.final
cdef class Track:
    """World points, joined by legs that are clear in `tier`. The ends stay where they are if it `is_anchored`.

    `sines` bound the elevation of a line of sight.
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
    cdef vector[int] critical  # what only the legs at one corner see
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

    def shorten(self, double price, double goal):
        """Makes one round. While the weight in sight is above `goal`, it gives up each unit that saves `price` metres.

        Returns the weight that is known to be in sight.
        """
        cdef int corner = self.first, after
        with nogil:
            self.price, self.allowance = price / self.samples.frame.voxel_size, self.share_out() - goal
            while corner != NO_CORNER:
                check_signals_at(corner)
                after = self.corners[corner].after
                self.improve(corner)
                corner = after
        return goal + self.allowance

    def find_seen(self, uint8_t[::1] is_seen):
        """Tells which samples are in sight."""
        cdef Py_ssize_t i
        with nogil:
            self.share_out()
            for i in range(is_seen.shape[0]):
                is_seen[i] = self.is_seen[i]

    def points(self):
        cdef int corner = self.first
        cdef Vec3 place
        rows = []
        while corner != NO_CORNER:
            place, corner = to_world(&self.samples.frame, self.corners[corner].place), self.corners[corner].after
            rows.append((place.x, place.y, place.z))
        return rows

    cdef double share_out(self) except -1 nogil:
        """Gives each sample that is nobody's duty to the first leg that sees it. Returns the weight of all duties."""
        cdef vector[int] facing
        cdef int leg = self.first, index, pose, poses
        cdef double total = 0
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
            for index in self.duties[leg]:
                total += self.weights[index]
            leg = self.corners[leg].after
        self.phase = (self.phase + 0.382) % 1
        return total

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
        self.critical.clear()
        self.hand_over(corner, before)
        if before != NO_CORNER:
            self.hand_over(before, corner)
        cdef Vec3 a = self.corners[after if before == NO_CORNER else before].place
        cdef Vec3 b = self.corners[before if after == NO_CORNER else after].place
        cdef Vec3 place, back, ahead, inward, side
        cdef Vec3[5] ways
        cdef double move = LONGEST_MOVE * self.samples.reach
        if self.try_place(corner, a, a, b, -self.corner_cost):
            self.drop(corner)
            return self.take_rest(after if before == NO_CORNER else before)
        while move >= SHORTEST_MOVE * self.samples.reach and moves < MOST_MOVES:
            place = self.corners[corner].place
            back, ahead = unit(minus(a, place)), unit(minus(b, place))
            inward, side = unit(plus(back, ahead)), unit(cross(back, ahead))
            ways[0], ways[1], ways[2] = inward, back, ahead
            ways[3], ways[4] = unit(plus(inward, side)), unit(minus(inward, side))
            for i in range(5):
                if self.try_place(corner, plus(place, scaled(ways[i], move)), a, b, LEAST_SAVING * move):
                    moves += 1
                    break
            else:
                move /= 2
        if before != NO_CORNER:
            self.take_on(before)
        return self.take_rest(corner)

    cdef bint try_place(self, int corner, Vec3 place, Vec3 a, Vec3 b, double least_saving) noexcept nogil:
        """Moves a corner between its neighbours `a` and `b`, if that pays. An end has the same neighbour twice."""
        cdef Corner* moved = &self.corners[corner]
        cdef bint is_first = moved.before == NO_CORNER, is_last = moved.after == NO_CORNER
        cdef double saving = distance(a, moved.place) - distance(a, place)
        saving += distance(moved.place, b) - distance(place, b)
        if is_first or is_last:
            saving /= 2
        if not saving > least_saving:
            return False
        cdef double lost = 0, most = max(min(self.allowance, (saving - min(least_saving, 0.0)) / self.price), 0.0)
        cdef size_t i, missed = 0
        cdef int casts
        for casts in range(2):
            if casts and not (is_inside(&self.tier.space, place) and self.is_clear(a, place, b)):
                return False
            for i in range(missed, self.critical.size()):
                if not (
                    self.leg_shows(place, place if is_last else b, self.critical[i], casts)
                    or not is_first and self.leg_shows(a, place, self.critical[i], casts)
                ):
                    lost += self.weights[self.critical[i]]
                    # The next try then asks about it early.
                    self.critical[i], self.critical[missed] = self.critical[missed], self.critical[i]
                    missed += 1
                    if lost > most:
                        return False
        for i in range(missed):
            self.is_seen[self.critical[i]] = False
        self.critical.erase(self.critical.begin(), self.critical.begin() + missed)
        moved.place = place
        self.allowance -= lost
        return True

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
