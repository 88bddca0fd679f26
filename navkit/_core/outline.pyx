"""What exporting a route must know of the world, found while the world is at hand."""

cimport cython
from libc.math cimport INFINITY, NAN
from libcpp.vector cimport vector

from navkit._core.clearance cimport Clearance
from navkit._core.leaves cimport LEAF_LEVEL, leaf_bit
from navkit._core.octree cimport Cell
from navkit._core.pacing cimport NO_STOP, Bend, free_bend, is_in_flight
from navkit._core.proximity cimport capsule_is_free
from navkit._core.segments cimport Segment, offset_from_segment
from navkit._core.sight cimport PLANNING, sees
from navkit._core.signals cimport heed_signals_at
from navkit._core.space cimport Space, Tier, cell_at, settled, to_local, to_world, voxel_at
from navkit._core.vectors cimport Int3, Vec3, as_vec3, coordinate, distance, lerp, row_of, set_row, with_coordinate
from navkit._core.widening cimport drop_needless, inset, widen

import numpy as np

cdef double ROOMY = 1.49  # times the margin: just under what an inset place has

cdef enum:
    REACH_TRIES = 7


cdef inline bint is_roomy(const Clearance* clearance, Vec3 place) noexcept nogil:
    return capsule_is_free(clearance.space, Segment(place, place), ROOMY * clearance.margin)


cdef Vec3 nudged(const Clearance* clearance, Vec3 place) noexcept nogil:
    """Moved along as few axes as gives it the margin."""
    cdef Vec3 moved = inset(clearance, settled(clearance.space, place)), less
    cdef int axis
    for axis in range(3):
        less = with_coordinate(moved, axis, coordinate(place, axis))
        if is_roomy(clearance, less):
            moved = less
    return moved


cdef inline Vec3 toward(Vec3 corner, Vec3 other, double reach) noexcept nogil:
    """No farther than the middle of the leg."""
    return lerp(corner, other, min(reach / (distance(corner, other) + 1e-12), 0.5))


cdef double reach_of(const Clearance* clearance, Vec3 before, Vec3 corner, Vec3 after) noexcept nogil:
    """How far along both legs the corner may be cut. Each strip lies in a capsule about its longer side."""
    cdef double most = max(distance(before, corner), distance(corner, after)) / 2, reach = 0, step = most, depth
    cdef Segment proved = Segment(corner, corner), cut
    for _ in range(REACH_TRIES):
        cut = Segment(toward(corner, before, reach + step), toward(corner, after, reach + step))
        depth = max(offset_from_segment(proved.a, cut), offset_from_segment(proved.b, cut))
        if sees(clearance.space, cut.a, cut.b) and capsule_is_free(clearance.space, cut, depth + clearance.margin):
            proved, reach = cut, reach + step
            if reach >= most:
                return INFINITY
        else:
            step /= 3
    return reach


cdef bint has_room_above(const Space* space, Vec3 a, Vec3 b, int voxels) noexcept nogil:
    """A voxel that is between two such lines meets one of them."""
    for _ in range(voxels):
        a.z, b.z = min(a.z + 1, space.top.z), min(b.z + 1, space.top.z)
        if not sees(space, a, b):
            return False
    return True


@cython.final
cdef class Outliner:
    """Straight legs through world `points`, each in sight of the last.

    `stops` numbers those that must be met, and `contacts` those whose leg is not tested.
    """

    cdef Tier tier
    cdef Clearance clearance
    cdef vector[Bend] corners

    def __cinit__(self, Tier tier not None, const double[:, ::1] points, stops, contacts, double margin):
        cdef Py_ssize_t i
        self.tier = tier
        self.clearance = Clearance(&tier.space, PLANNING, margin / tier.space.frame.voxel_size, NULL, 0, NULL, 0)
        for i in range(points.shape[0]):
            self.corners.push_back(free_bend(to_local(&tier.space.frame, row_of(&points[i, 0]))))
            self.corners[i].is_fixed = True
        for number, i in enumerate(stops):
            self.corners.at(i).stop = number
        for i in contacts:
            self.corners.at(i).is_contact = True

    def widen(self):
        """Gives the legs the margin. Returns whether it could; if not, they are as they were."""
        cdef vector[Bend] narrow, wide
        cdef bint is_wide
        with nogil:
            self.loosen(&narrow)
            is_wide = widen(&self.clearance, &narrow, &wide)
            if is_wide:
                drop_needless(&self.clearance, &wide)
                self.corners.swap(wide)
        return is_wide

    def survey(self, bint with_reaches, int lift):
        """Rows of a world point and its reach; the rows of the stops; and whether the legs may be `lift` higher."""
        table = np.zeros((self.corners.size(), 4))
        cdef double[:, ::1] rows = table
        cdef const Space* space = self.clearance.space
        cdef const Bend* corner
        cdef bint has_headroom = True
        cdef size_t i
        with nogil:
            for i in range(self.corners.size()):
                heed_signals_at(i)
                corner = &self.corners[i]
                set_row(&rows[i, 0], to_world(&space.frame, corner.place))
                if i and has_headroom and not (corner - 1).is_contact:
                    has_headroom = has_room_above(space, (corner - 1).place, corner.place, lift)
                if with_reaches and corner.stop == NO_STOP:
                    rows[i, 3] = reach_of(&self.clearance, (corner - 1).place, corner.place, (corner + 1).place)
                    rows[i, 3] *= space.frame.voxel_size
        return table, [i for i in range(self.corners.size()) if self.corners[i].stop != NO_STOP], has_headroom

    cdef int loosen(self, vector[Bend]* loose) except -1 nogil:
        """Frees each corner that lacks the margin. A stop gets a stand-in close by, in sight of the freed corner."""
        cdef Bend corner
        cdef size_t i
        for i in range(self.corners.size()):
            corner = self.corners[i]
            if not is_in_flight(self.corners.data(), i, self.corners.size()) or is_roomy(&self.clearance, corner.place):
                loose.push_back(corner)
                continue
            if i and not self.corners[i - 1].is_contact:
                loose.push_back(free_bend(corner.place))
            if corner.stop != NO_STOP:
                loose.push_back(corner)
                loose[0][loose.size() - 1].place = nudged(&self.clearance, corner.place)
                if i + 1 < self.corners.size() and not corner.is_contact:
                    loose.push_back(free_bend(corner.place))
        return 0


cdef int first_below(const Space* space, Int3 voxel, bint blocked) noexcept nogil:
    """The height of the first blocked or free voxel from this one down; -1 if there is none."""
    cdef Cell cell
    while voxel.z >= 0:
        cell = cell_at(space, voxel)
        if (cell.blocked & leaf_bit(voxel) != 0) == blocked:
            break
        voxel.z = voxel.z - 1 if cell.level <= LEAF_LEVEL else (voxel.z & -(1 << cell.level)) - 1
    return voxel.z


cdef inline double top_of(const Space* space, int height) noexcept nogil:
    return space.frame.low.z + (height + 1) * space.frame.voxel_size if height >= 0 else NAN


def surfaces_below(Tier tier not None, point):
    """World heights of tops of blocked voxels under a point in the bounds, or NaN where there is none.

    They are the first in its column; the lowest of the first in the columns round it; and the next in its column.
    """
    cdef const Space* space = &tier.space
    cdef Int3 voxel = voxel_at(space, to_local(&space.frame, as_vec3(point)))
    cdef int first = first_below(space, voxel, True), least = first, x, y
    for x in range(max(voxel.x - 1, 0), min(voxel.x + 2, space.size.x)):
        for y in range(max(voxel.y - 1, 0), min(voxel.y + 2, space.size.y)):
            least = min(least, first_below(space, Int3(x, y, voxel.z), True))
    voxel.z = first
    voxel.z = first_below(space, voxel, False)
    return top_of(space, first), top_of(space, least), top_of(space, first_below(space, voxel, True))
