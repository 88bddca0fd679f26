"""Pulls a clear path taut, by dropping, cutting and sliding its corners. Every new leg is a proved sight line.

A move that would raise the cost is not made. Most moves are blocked at once, so each is first tried at the least share
that is worth making, and only then from the whole downward.
"""

cdef struct Corner:
    Vec3 place
    unsigned char untried  # the moves that may have become possible since they last failed
    float time  # of arrival in a changing flow, as the path was at first

cdef enum:  # moves
    DROP = 1
    CUT = 2
    SLIDE = 4
    ALL_MOVES = 7

cdef struct Gains:  # the least that are worth the work
    double of_round  # as a share of the length
    double of_move  # as a share of the mean leg
    double in_voxels  # of a move
    double cut_factor  # times those of a move
    int rounds  # at most

cdef Gains PLAIN = Gains(1e-4, 3e-5, 2e-3, 1, 8)
cdef Gains MANY_CORNERS = Gains(1e-3, 2e-4, 2e-3, 1, 8)  # for a winding way
cdef Gains ROUGH = Gains(0, 1e-3, 2e-3, 1, 1)  # enough to compare two ways
cdef Gains COSTED = Gains(5e-3, 1e-3, 0, 2, 8)  # costing a move takes far longer than proving it
cdef double LEAST_MOVE_SHARE = 1.0 / 256  # of a move
cdef double LONG_LEG = 128  # voxels: between two such legs, corners also slide together
cdef double TIGHT_BEND = 0.05  # if they are within this share of the first


cdef inline double detour(Vec3 before, Vec3 corner, Vec3 after) noexcept nogil:
    return distance(before, corner) + distance(corner, after)


cdef inline void loosen(Corner* corner) noexcept nogil:
    """After the corner has moved."""
    (corner - 1).untried = corner.untried = (corner + 1).untried = ALL_MOVES


cdef inline Corner corner_toward(const Corner* corner, const Corner* other, double share) noexcept nogil:
    return Corner(lerp(corner.place, other.place, share), ALL_MOVES, corner.time + share * (other.time - corner.time))


cdef inline Vec3 best_on_chord(Vec3 before, Vec3 corner, Vec3 after) noexcept nogil:
    return lerp(before, after, distance(before, corner) / (detour(before, corner, after) + 1e-12))


cdef inline Vec3 best_along(Vec3 before, Vec3 corner, Vec3 after, int axis) noexcept nogil:
    """Where a string from `before` to `after` would cross an edge through the corner, as edges of voxels run."""
    cdef double start = coordinate(before, axis), end = coordinate(after, axis)
    cdef double near = distance(before, with_coordinate(corner, axis, start))
    cdef double far = distance(after, with_coordinate(corner, axis, end))
    return with_coordinate(corner, axis, start + (end - start) * near / (near + far + 1e-12))


cdef inline double distance_across(Vec3 a, Vec3 b, int axis) noexcept nogil:
    return distance(a, with_coordinate(b, axis, coordinate(a, axis)))


@cython.final
@cython.internal
cdef class Tightener:
    cdef const Space* space
    cdef CostIntegrator* integrator  # its owner sets it, once
    cdef vector[Corner] corners
    cdef vector[Corner] spare  # scratch for `cut_corners`
    cdef vector[Segment] slides  # scratch for `slide_bend`: from each of its corners to that corner's best place
    cdef double cut_factor
    cdef double least_gain  # for which a corner is moved, in voxels

    cdef int tighten(self, const Space* space, vector[Vec3]* path, Gains gains) except -1 nogil:
        """The path sets off at the integrator's clock, which stays as it was."""
        cdef double before, after, clock = self.integrator.clock
        cdef Vec3 place
        cdef Corner corner
        self.space, self.cut_factor = space, gains.cut_factor
        self.corners.clear()
        for place in path[0]:
            if has_clock(self.integrator) and not self.corners.empty():
                line_cost(self.integrator, self.corners.back().place, place)
                self.integrator.clock = self.integrator.arrival
            self.corners.push_back(Corner(place, ALL_MOVES, self.integrator.clock))
        self.drop_corners()
        after = self.length()
        for _ in range(gains.rounds):
            self.least_gain = max(gains.of_move * after / self.corners.size(), gains.in_voxels)
            self.cut_corners()
            self.drop_corners()
            self.slide_corners()
            self.slide_corners()
            self.slide_bends()
            self.drop_corners()
            before, after = after, self.length()
            if before - after < gains.of_round * before:
                break
        self.integrator.clock = clock
        path.clear()
        for corner in self.corners:
            path.push_back(corner.place)

    cdef double length(self) noexcept nogil:
        cdef double total = 0
        cdef size_t i
        for i in range(1, self.corners.size()):
            total += distance(self.corners[i - 1].place, self.corners[i].place)
        return total

    cdef inline bint may_skip(self, Vec3 before, Vec3 corner, Vec3 after) noexcept nogil:
        return sees(self.space, before, after) and not self.costs_more(before, corner, after)

    cdef inline bint costs_more(self, Vec3 before, Vec3 corner, Vec3 after) noexcept nogil:
        """Whether the way without the corner does."""
        return costs_more(self.integrator, before, before, corner, after)

    cdef inline bint may_drop(self, Vec3 before, Vec3 corner, Vec3 after) noexcept nogil:
        """As `may_skip`, but it looks from the far end, where such a line is mostly blocked."""
        return sees(self.space, after, before) and not self.costs_more(before, corner, after)

    cdef void drop_corners(self) noexcept nogil:
        cdef Corner* corners = self.corners.data()
        cdef size_t kept = 0, i
        for i in range(1, self.corners.size() - 1):
            self.integrator.clock = corners[kept].time
            if corners[i].untried & DROP and self.may_drop(corners[kept].place, corners[i].place, corners[i + 1].place):
                corners[kept].untried = corners[i + 1].untried = ALL_MOVES
            else:
                kept += 1
                corners[kept] = Corner(corners[i].place, corners[i].untried & ~DROP, corners[i].time)
        corners[kept + 1] = self.corners.back()
        self.corners.erase(self.corners.begin() + kept + 2, self.corners.end())

    cdef int cut_corners(self) except -1 nogil:
        """Replaces a corner with two, one on each of its legs."""
        cdef Corner* corner
        cdef Corner before
        cdef double share
        cdef size_t i
        self.spare.clear()
        self.spare.push_back(self.corners[0])
        for i in range(1, self.corners.size() - 1):
            corner = &self.corners[i]
            share, before = 0, self.spare.back()
            if corner.untried & CUT:
                share = self.widest_cut(&before, corner, (corner + 1).place)
            if share == 0:
                self.spare.push_back(Corner(corner.place, corner.untried & ~CUT, corner.time))
                continue
            self.spare[self.spare.size() - 1].untried = (corner + 1).untried = ALL_MOVES
            self.spare.push_back(corner_toward(corner, &before, share))
            self.spare.push_back(corner_toward(corner, corner + 1, share))
        self.spare.push_back(self.corners.back())
        self.corners.swap(self.spare)

    cdef double widest_cut(self, const Corner* first, const Corner* middle, Vec3 after) noexcept nogil:
        """As a share of both legs; 0 if none is clear and worth it."""
        cdef Vec3 before = first.place, corner = middle.place
        cdef double gain = detour(before, corner, after) - distance(before, after), least = 1, share = 0.5
        cdef double enough = self.cut_factor * self.least_gain
        while least > LEAST_MOVE_SHARE and least / 2 * gain >= enough:
            least /= 2
        if least == 1 or not sees(self.space, lerp(corner, before, least), lerp(corner, after, least)):
            return 0
        self.integrator.clock = corner_toward(middle, first, least).time
        if self.costs_more(lerp(corner, before, least), corner, lerp(corner, after, least)):
            return 0
        while share > least:
            self.integrator.clock = corner_toward(middle, first, share).time
            if self.may_skip(lerp(corner, before, share), corner, lerp(corner, after, share)):
                break
            share /= 2
        return share

    cdef void slide_corners(self) noexcept nogil:
        cdef Corner* corner
        cdef size_t i
        cdef int axis
        for i in range(1, self.corners.size() - 1):
            corner = &self.corners[i]
            if corner.untried & SLIDE:
                corner.untried &= ~SLIDE
                self.slide(corner, best_on_chord((corner - 1).place, corner.place, (corner + 1).place))
                for axis in range(3):
                    self.slide(corner, best_along((corner - 1).place, corner.place, (corner + 1).place, axis))

    cdef void slide(self, Corner* corner, Vec3 target) noexcept nogil:
        """Moves the corner as far toward `target` as keeps both its legs clear."""
        cdef Vec3 before = (corner - 1).place, place = corner.place, after = (corner + 1).place
        cdef double enough = detour(before, place, after) - self.least_gain, least = 2, share = 1
        while least > 2 * LEAST_MOVE_SHARE and detour(before, lerp(place, target, least / 2), after) <= enough:
            least /= 2
        if least == 2 or not self.may_move(corner, lerp(place, target, least)):
            return
        cdef double cost = self.bend_cost(corner, place) * (1 + 1e-9)
        if self.bend_cost(corner, lerp(place, target, least)) > cost:
            return
        while share > least and not (
            self.may_move(corner, lerp(place, target, share))
            and self.bend_cost(corner, lerp(place, target, share)) <= cost
        ):
            share /= 2
        corner.place = lerp(place, target, share)
        loosen(corner)

    cdef inline double bend_cost(self, const Corner* corner, Vec3 place) noexcept nogil:
        """Of the corner's two legs if it were at the place; 0 where there are no costs."""
        if not self.integrator.table:
            return 0
        self.integrator.clock = (corner - 1).time
        return corner_cost(self.integrator, (corner - 1).place, place, (corner + 1).place)

    cdef inline bint may_move(self, const Corner* corner, Vec3 place) noexcept nogil:
        """As far as the geometry goes. The shorter leg is the quicker to refute."""
        cdef Vec3 near = (corner - 1).place, far = (corner + 1).place
        if squared_distance(place, far) <= squared_distance(place, near):
            near, far = far, near
        return sees(self.space, place, near) and sees(self.space, place, far)

    cdef int slide_bends(self) except -1 nogil:
        """Round the end of a wall, the short legs between several corners hold back each of them alone."""
        cdef const Corner* corners = self.corners.data()
        cdef size_t first = 1, last, end = self.corners.size() - 1
        cdef double before, after
        cdef int axis
        while first < end:
            last, before = first, distance(corners[first - 1].place, corners[first].place)
            while last + 1 < end and distance(corners[first].place, corners[last + 1].place) < TIGHT_BEND * before:
                last += 1
            after = distance(corners[last].place, corners[last + 1].place)
            for axis in range(3 if last > first and min(before, after) > LONG_LEG else 0):
                self.slide_bend(&self.corners[first - 1], last - first + 2, axis)
            first = last + 1

    cdef int slide_bend(self, Corner* corners, size_t legs, int axis) except -1 nogil:
        """Moves the corners between so many legs toward where a string would cross their edges, as `slide` does one."""
        cdef double start = coordinate(corners[0].place, axis), rise = coordinate(corners[legs].place, axis) - start
        cdef double whole = 1e-12, along = 0, least = 2, share = 1
        cdef Vec3 place
        cdef size_t i
        for i in range(legs):
            whole += distance_across(corners[i].place, corners[i + 1].place, axis)
        self.integrator.clock = corners[0].time
        self.slides.clear()
        self.slides.resize(1, Segment(corners[0].place, corners[0].place))
        for i in range(1, legs):
            place = corners[i].place
            along += distance_across(corners[i - 1].place, place, axis)
            self.slides.push_back(Segment(place, with_coordinate(place, axis, start + rise * along / whole)))
        self.slides.push_back(Segment(corners[legs].place, corners[legs].place))
        cdef double enough = self.slid_cost(0, False) - self.least_gain
        while least > 2 * LEAST_MOVE_SHARE and self.slid_cost(least / 2, False) <= enough:
            least /= 2
        if least == 2 or not self.may_slide(least):
            return 0
        while share > least and not self.may_slide(share):
            share /= 2
        for i in range(1, legs):
            corners[i].place = self.slid(i, share)
            loosen(&corners[i])

    cdef inline Vec3 slid(self, size_t corner, double share) noexcept nogil:
        return lerp(self.slides[corner].a, self.slides[corner].b, share)

    cdef double slid_cost(self, double share, bint is_weighted) noexcept nogil:
        cdef double total = 0, clock = self.integrator.clock
        cdef Vec3 a, b
        cdef size_t i
        for i in range(1, self.slides.size()):
            a, b = self.slid(i - 1, share), self.slid(i, share)
            total += line_cost(self.integrator, a, b) if is_weighted else distance(a, b)
            self.integrator.clock = self.integrator.arrival
        self.integrator.clock = clock
        return total

    cdef bint may_slide(self, double share) noexcept nogil:
        cdef size_t i
        for i in range(1, self.slides.size()):
            if not sees(self.space, self.slid(i, share), self.slid(i - 1, share)):
                return False
        return not self.integrator.table or self.slid_cost(share, True) <= self.slid_cost(0, True)
