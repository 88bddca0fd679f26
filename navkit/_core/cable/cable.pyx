"""A taut cable: a polyline from an anchor to a moving end, which is kept locally shortest among a tier's voxels.

It changes only as a rubber band does. A corner is replaced by the convex hull of what is blocked in the triangle that
it makes with its neighbours, so all that the cable sweeps is free, and it passes through nothing, however thin. The
corners then lie on edges of voxels, and slide along those. It may stop short of the shortest, and is never shorter.

The steps of voxels on a smooth hull would catch it, so it is also lifted over a ledge of one voxel if that shortens it.
"""

cimport cython
from libc.math cimport M_PI, atan2, ceil, copysign, fabs, floor
from libcpp.algorithm cimport sort
from libcpp.utility cimport pair
from libcpp.vector cimport vector

import numpy as np

from navkit._core.common.segments cimport Box, grown, overlaps
from navkit._core.common.signals cimport check_signals_at
from navkit._core.common.vectors cimport (
    Int3, Vec3, as_vec3, coordinate, cross, cube_low, distance, dot, highest, is_below, lerp, level_spanning, lowest,
    minus, norm, octant_low, padded, plus, row_of, scaled, set_row, unit, with_coordinate,
)
from navkit._core.octree.bricks cimport BLOCKED, FREE, Content
from navkit._core.octree.tier cimport (
    NUDGE, Space, Tier, box_of, content_of, is_blocked, settled, to_local, to_world, voxel_at,
)

include "hulls.pxi"

cdef double STEP = 4  # voxels that the end moves before the cable is pulled taut again
cdef double LEAST_GAIN = 2e-3  # voxels, for which corners slide
cdef double LIFT = 1.26, LEAST_SLIP = 0.02  # voxels: over a ledge and past it, and the gain for which it stays there
cdef int ROUNDS = 24, HALVINGS = 5


cdef double length_of(const Vec3* corners, size_t count) noexcept nogil:
    cdef double total = 0
    cdef size_t i
    for i in range(1, count):
        total += distance(corners[i - 1], corners[i])
    return total


cdef int extend(vector[Vec3]* chain, const Vec3* corners, size_t count) except -1 nogil:
    cdef size_t i
    for i in range(count):
        chain.push_back(corners[i])


cdef int assign(vector[Vec3]* chain, vector[Vec3]* other) except -1 nogil:
    chain.clear()
    extend(chain, other.data(), other.size())


cdef inline double off_gap(double value) noexcept nogil:
    return fabs(fabs(value - floor(value + 0.5)) - GAP)


cdef inline int edge_axis(Vec3 corner) noexcept nogil:
    """Of the edge that a corner lies on: along the other two, it is `GAP` from a plane between voxels."""
    cdef double x = off_gap(corner.x), y = off_gap(corner.y), z = off_gap(corner.z)
    return 2 if z >= max(x, y) else y > x


cdef inline double distance_across(Vec3 a, Vec3 b, int axis) noexcept nogil:
    return distance(with_coordinate(a, axis, 0), with_coordinate(b, axis, 0))


cdef inline double angle_about(Vec3 axis, Vec3 a, Vec3 b) noexcept nogil:
    return atan2(dot(cross(a, b), axis), dot(a, b) - dot(a, axis) * dot(b, axis))


@cython.final
cdef class Cable:
    """Its places are in the world, and inside the bounds. It cannot leave a blocked voxel that it was led through."""

    cdef Tier tier
    cdef const Space* space
    cdef vector[Vec3] chain  # from the anchor to the end, in voxels
    cdef vector[Vec3] longest_chain
    cdef double most  # the length of that
    cdef double moved  # voxels that the end has gone since the cable was last lifted
    cdef vector[Vec3] spare, slid, targets, kept  # scratch
    cdef vector[Spot] spots  # likewise

    def __init__(self, Tier tier not None, anchor):
        self.tier, self.space = tier, &tier.space
        self.chain.resize(2, self.local(as_vec3(anchor)))
        extend(&self.longest_chain, self.chain.data(), 2)

    def copy(self):
        """The cable as it lies now, without its past."""
        cdef Cable other = Cable.__new__(Cable)
        other.tier, other.space = self.tier, self.space
        extend(&other.chain, self.chain.data(), self.chain.size())
        other.note_length()
        return other

    def follow(self, const double[:, ::1] points):
        """Moves the end straight to each point in turn, and returns the cable's `turns` at each."""
        cdef double[::1] turns = np.empty(points.shape[0])
        cdef Py_ssize_t i
        with nogil:
            for i in range(points.shape[0]):
                check_signals_at(i)
                self.move(self.local(row_of(&points[i, 0])), STEP)
                turns[i] = self.winding()
        return np.asarray(turns)

    def leads_to(self, Cable other not None):
        """Whether it would lie as the other does, from the same anchor, if its end went straight to the other's.

        It does if nothing is left of it once the end has gone on along the other to the anchor.
        """
        cdef Cable trial = self.copy()
        cdef size_t i
        with nogil:
            for i in range(other.chain.size(), 0, -1):
                trial.move(other.chain[i - 1], 1e9)
        return trial.chain.size() == 2

    @property
    def length(self):
        return length_of(self.chain.data(), self.chain.size()) * self.space.frame.voxel_size

    @property
    def longest(self):
        """The greatest length that it has had."""
        return self.most * self.space.frame.voxel_size

    @property
    def turns(self):
        """The most turns that it makes round anything that it touches. One that just touches makes half a turn."""
        return self.winding()

    def corners(self, bint at_longest=False):
        cdef vector[Vec3]* chain = &self.longest_chain if at_longest else &self.chain
        cdef double[:, ::1] points = np.empty((chain.size(), 3))
        cdef size_t i
        for i in range(chain.size()):
            set_row(&points[i, 0], to_world(&self.space.frame, padded(chain[0][i], -NUDGE)))
        return np.asarray(points)

    cdef inline Vec3 local(self, Vec3 world) noexcept nogil:
        return settled(self.space, to_local(&self.space.frame, world))

    cdef int move(self, Vec3 target, double step) except -1 nogil:
        cdef Vec3 start = self.chain.back()
        cdef int count = <int>ceil(distance(start, target) / step), i
        for i in range(1, count + 1):
            check_signals_at(i)
            self.chain.push_back(target if i == count else lerp(start, target, <double>i / count))
            self.tighten()
            self.moved += distance(start, target) / count
            if step == STEP and self.moved >= STEP:
                self.moved = 0
                while self.chain.size() > 2 and self.slip():
                    check_signals_at(0)
            self.note_length()

    cdef int slip(self) except -1 nogil:
        """Moves the corners against the ends' pull along one axis, and with it along another, if that gains."""
        cdef size_t last = self.chain.size() - 1
        cdef Vec3 force = plus(
            unit(minus(self.chain[0], self.chain[1])), unit(minus(self.chain[last], self.chain[last - 1]))
        )
        cdef double enough = length_of(self.chain.data(), last + 1) - LEAST_SLIP
        cdef int up, on
        assign(&self.kept, &self.chain)
        for up in range(3):
            for on in range(3):
                if on != up and fabs(coordinate(force, on)) > LEAST_SLIP:
                    self.shift(up, -copysign(LIFT, coordinate(force, up)))
                    self.shift(on, copysign(LIFT, coordinate(force, on)))
                    self.tighten()
                    if length_of(self.chain.data(), self.chain.size()) < enough:
                        return True
                    assign(&self.chain, &self.kept)
        return False

    cdef int shift(self, int axis, double by) except -1 nogil:
        """Moves each corner along an axis, where that is free."""
        cdef size_t legs = self.chain.size() - 1, i
        cdef Vec3 target
        assign(&self.targets, &self.chain)
        for i in range(1, legs):
            target = settled(self.space, with_coordinate(self.chain[i], axis, coordinate(self.chain[i], axis) + by))
            if is_free(self.space, self.chain[i], target):
                self.targets[i] = target
        if self.sweep(self.chain.data(), legs):
            self.chain.swap(self.slid)

    cdef int note_length(self) except -1 nogil:
        cdef double length = length_of(self.chain.data(), self.chain.size())
        if length >= self.most:
            self.most = length
            self.longest_chain.clear()
            extend(&self.longest_chain, self.chain.data(), self.chain.size())

    cdef int tighten(self) except -1 nogil:
        cdef double before
        cdef size_t count
        self.pull_corners()
        for _ in range(ROUNDS):
            before, count = length_of(self.chain.data(), self.chain.size()), self.chain.size()
            self.slide_corners()
            self.pull_corners()
            if self.chain.size() >= count and before - length_of(self.chain.data(), self.chain.size()) < LEAST_GAIN:
                break

    cdef int pull_corners(self) except -1 nogil:
        cdef size_t i
        self.spare.clear()
        self.spare.push_back(self.chain[0])
        for i in range(1, self.chain.size() - 1):
            pull(self.space, &self.spare, self.chain[i], self.chain[i + 1], &self.spots)
        self.spare.push_back(self.chain.back())
        self.chain.swap(self.spare)

    cdef int slide_corners(self) except -1 nogil:
        """Slides corners on parallel edges together, since the short legs between them hold back each alone."""
        cdef size_t last = self.chain.size() - 2, first, i
        cdef int axis
        while last > 0:  # backward, since a slide may add corners
            first, axis = last, edge_axis(self.chain[last])
            while first > 1 and edge_axis(self.chain[first - 1]) == axis:
                first -= 1
            if not self.slide(first, last, axis) and first < last:
                for i in range(last, first - 1, -1):
                    self.slide(i, i, axis)
            last = first - 1

    cdef int slide(self, size_t first, size_t last, int axis) except -1 nogil:
        """Moves these corners toward where a string would cross their edges, and tells whether they moved."""
        cdef const Vec3* old = &self.chain[first - 1]
        cdef size_t legs = last - first + 2, i
        cdef double start = coordinate(old[0], axis), rise = coordinate(old[legs], axis) - start
        cdef double whole = 1e-12, along = 0, enough = length_of(old, legs + 1) - LEAST_GAIN
        for i in range(legs):
            whole += distance_across(old[i], old[i + 1], axis)
        self.targets.clear()
        extend(&self.targets, old, legs + 1)
        for i in range(1, legs):
            along += distance_across(old[i - 1], old[i], axis)
            self.targets[i] = with_coordinate(old[i], axis, start + rise * along / whole)
        for _ in range(HALVINGS):
            if length_of(self.targets.data(), legs + 1) > enough:
                break
            if self.sweep(old, legs) and length_of(self.slid.data(), self.slid.size()) <= enough:
                self.spare.clear()
                extend(&self.spare, self.chain.data(), first - 1)
                extend(&self.spare, self.slid.data(), self.slid.size())
                extend(&self.spare, old + legs + 1, self.chain.size() - last - 2)
                self.chain.swap(self.spare)
                return True
            for i in range(1, legs):
                self.targets[i] = lerp(old[i], self.targets[i], 0.5)
        return False

    cdef int sweep(self, const Vec3* old, size_t legs) except -1 nogil:
        """Fills `slid` with the legs between the targets, bent round what they meet on the way, if that is free."""
        cdef size_t i
        for i in range(1, legs):
            if not is_free(self.space, old[i], self.targets[i]):
                return False
        self.slid.clear()
        for i in range(legs):
            self.slid.push_back(self.targets[i])
            if i > 0:
                pull(self.space, &self.slid, old[i], old[i + 1], &self.spots)
            if i + 1 < legs:
                pull(self.space, &self.slid, old[i + 1], self.targets[i + 1], &self.spots)
        self.slid.push_back(old[legs])
        return True

    cdef double winding(self) noexcept nogil:
        """Measures it about the axis of each bend, through a place just inside that."""
        cdef const Vec3* chain = self.chain.data()
        cdef double most = 0, angle
        cdef Vec3 back, on, axis, centre
        cdef size_t i, j
        for i in range(1, self.chain.size() - 1):
            back, on = unit(minus(chain[i - 1], chain[i])), unit(minus(chain[i + 1], chain[i]))
            if not norm(cross(on, back)) > 1e-6:
                continue
            axis, centre, angle = unit(cross(on, back)), plus(chain[i], scaled(unit(plus(back, on)), GAP)), 0
            for j in range(1, self.chain.size()):
                angle += angle_about(axis, minus(chain[j - 1], centre), minus(chain[j], centre))
            most = max(most, angle)
        return most / (2 * M_PI)
