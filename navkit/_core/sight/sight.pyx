"""What an eye sees, also of points on a surface, which lie inside blocked voxels.

A line to such a point ends in the surface's own voxels, and at a slant it runs through them for a long way. They
reach no farther from a plane than one diagonal step of a voxel does. So the rest of the line, from its first hit, is
moved by each of the eight such steps. If one leaves it free, with the surface still beside it, the line only skimmed
that surface. No such step gets through a wall that is thicker than a voxel's diagonal.

A terrain's cells may be many voxels wide, and their flat tops would hide its slopes. So where a line is in their
voxels, it is compared with the bilinear surface. A scan's cells are as high as their highest points, which may bury
the others a voxel deeper.
"""

cimport cython
from libc.limits cimport INT_MAX
from libc.math cimport INFINITY, NAN, fabs, isnan
from libc.stdint cimport int64_t, uint8_t
from libcpp.algorithm cimport sort
from libcpp.utility cimport pair
from libcpp.vector cimport vector

from navkit._core.collision.collision cimport CHECKING, first_hit, is_inside
from navkit._core.common.segments cimport Segment, grown, stretch_inside
from navkit._core.common.signals cimport check_signals, check_signals_at
from navkit._core.common.vectors cimport (
    Int3, clamped, coordinate, cross, distance, finer, highest, lerp, level_spanning, lowest, norm, padded, plus,
    row_of, scaled, set_row, squared_distance, unit,
)
from navkit._core.octree.leaves cimport LEAF_LEVEL
from navkit._core.octree.octree cimport Cell
from navkit._core.octree.tier cimport (
    NUDGE, Space, bounds_of, cell_at, is_blocked, settled, to_local, to_world, voxel_at,
)

cdef double STEP = 1 + 2.0 ** -7  # voxels along each axis: a surface on a plane between voxels blocks both
cdef double SHORT = 2.0 ** -10  # voxels before its first hit, where a line is surely free
cdef double LONGEST_STRIDE = 0.5, SHORTEST_STRIDE = 2.0 ** -5  # voxels


cdef inline bint is_open(const Space* space, Vec3 a, Vec3 b) noexcept nogil:
    return first_hit(space, a, b, CHECKING) > 1


cdef inline bint is_in_geometry(const Space* space, Vec3 place) noexcept nogil:
    return is_blocked(space, voxel_at(space, place))


cdef inline Vec3 step_toward(int octant) noexcept nogil:
    return Vec3(STEP if octant & 1 else -STEP, STEP if octant & 2 else -STEP, STEP if octant & 4 else -STEP)


cdef inline bint is_buried(const Space* space, Vec3 place) noexcept nogil:
    cdef int octant
    for octant in range(7, -1, -1):
        if not is_in_geometry(space, plus(place, step_toward(octant))):
            return False
    return is_in_geometry(space, place)


cdef inline bint is_in_the_open(const Space* space, Vec3 place) noexcept nogil:
    """Whether all leaves within a step of the place are free, which a few look-ups tell."""
    cdef Int3 low = voxel_at(space, padded(place, -STEP)), high = voxel_at(space, padded(place, STEP))
    cdef Cell cell = cell_at(space, low)
    cdef int x, y, z
    if cell.blocked or level_spanning(low, high) <= cell.level:
        return not cell.blocked
    for z in range(low.z >> LEAF_LEVEL, (high.z >> LEAF_LEVEL) + 1):
        for y in range(low.y >> LEAF_LEVEL, (high.y >> LEAF_LEVEL) + 1):
            for x in range(low.x >> LEAF_LEVEL, (high.x >> LEAF_LEVEL) + 1):
                if cell_at(space, finer(Int3(x, y, z), LEAF_LEVEL)).blocked:
                    return False
    return True


cdef bint reaches(const Space* space, Vec3 eye, Vec3 point) noexcept nogil:
    """Whether the line meets nothing, or only the surface that the point is on."""
    cdef double t = first_hit(space, eye, point, CHECKING)
    if t > 1:
        return True
    if t == 0 or not is_in_geometry(space, point):
        return False
    cdef Vec3 hit = lerp(eye, point, max(t - SHORT / distance(eye, point), 0.0)), back = minus(hit, point), step
    if max(fabs(back.x), fabs(back.y), fabs(back.z)) <= STEP:
        return True
    cdef Vec3 middle = lerp(hit, point, 0.5)
    if is_in_the_open(space, middle):
        return False
    cdef int toward_eye = (back.x > 0) | (back.y > 0) << 1 | (back.z > 0) << 2, i
    for i in range(8):
        step = step_toward(i ^ toward_eye)
        if (
            not is_in_geometry(space, plus(point, step))
            and not is_in_geometry(space, plus(hit, step))
            and not is_in_geometry(space, plus(middle, step))
            and (is_in_geometry(space, middle) or not is_open(space, middle, minus(middle, step)))
            and is_open(space, plus(hit, step), plus(point, step))
            and is_open(space, hit, plus(hit, step))
        ):
            return True
    return False


@cython.final
cdef class Sight:
    """Looks through a volume's undilated voxels, and any triangles. All outside its bounds is hidden."""

    def __cinit__(
        self, Tier occupancy not None, Tier objects, Surfaces terrain, bint has_scan, Triangles triangles=None
    ):
        self.occupancy, self.objects, self.terrain = occupancy, objects, None if objects is None else terrain
        self.triangles, self.has_scan, self.stride = triangles, has_scan, LONGEST_STRIDE
        if self.terrain is not None:
            for grid in terrain.grids:
                self.stride = min(self.stride, min(grid.dx, grid.dy) / 2 / occupancy.space.frame.voxel_size)
        self.stride = max(self.stride, SHORTEST_STRIDE)

    def find_seen(self, const double[:, ::1] eyes, const double[:, ::1] points, uint8_t[::1] seen):
        """For rows of world points."""
        cdef const Space* space = &self.occupancy.space
        cdef Py_ssize_t i
        check_signals()
        with nogil:
            for i in range(seen.shape[0]):
                seen[i] = self.sees(
                    to_local(&space.frame, row_of(&eyes[i, 0])), to_local(&space.frame, row_of(&points[i, 0]))
                )

    def find_lookouts(
        self, Tier blocked not None, const double[:, ::1] ways, double nearest,
        const double[:, ::1] points, const double[:, ::1] normals, double[:, ::1] places,
    ):
        """Finds for each world point a place that sees it and is not `blocked`, or else gives NaN.

        It looks along `ways`, whose z is the normal, from `nearest` voxels on. The place may be beside or over the
        bounds, but not under them.
        """
        cdef const Space* space = &blocked.space
        cdef Vec3 point, normal, u, v, way, place
        cdef double length
        cdef Py_ssize_t i, k
        check_signals()
        with nogil:
            for i in range(points.shape[0]):
                point, normal = to_local(&space.frame, row_of(&points[i, 0])), row_of(&normals[i, 0])
                u = unit(cross(normal, Vec3(0, 0, 1) if fabs(normal.z) < 0.9 else Vec3(1, 0, 0)))
                v = cross(normal, u)
                set_row(&places[i, 0], Vec3(NAN, NAN, NAN))
                for k in range(ways.shape[0] if point.z > -NUDGE else 0):
                    way = plus(plus(scaled(u, ways[k, 0]), scaled(v, ways[k, 1])), scaled(normal, ways[k, 2]))
                    length, place = nearest, plus(point, scaled(way, nearest))
                    while is_inside(space, place) and is_in_geometry(space, place):
                        length += 1 + length / 4
                        place = plus(point, scaled(way, length))
                    if self.sees_from_anywhere(place, point):
                        set_row(&places[i, 0], plus(space.frame.low, scaled(place, space.frame.voxel_size)))
                        break

    cdef bint sees(self, Vec3 eye, Vec3 point) noexcept nogil:
        return not self.meets_triangles(eye, point) and self.clears_voxels(eye, point)

    cdef bint meets_triangles(self, Vec3 eye, Vec3 point) noexcept nogil:
        if self.triangles is None:
            return False
        cdef double t = self.triangles.forgiven / (distance(point, eye) + NUDGE)
        return t < 1 and self.triangles.is_crossed(lerp(point, eye, t), eye, INT_MAX)

    cdef bint sees_from_anywhere(self, Vec3 eye, Vec3 point) noexcept nogil:
        """As if all beside and over the bounds were free."""
        cdef const Space* space = &self.occupancy.space
        if is_inside(space, eye):
            return self.sees(eye, point)
        if eye.z < 0 or self.meets_triangles(eye, point):
            return False
        if not is_inside(space, point):
            return True
        cdef Vec3 edge = lerp(point, eye, stretch_inside(Segment(point, eye), bounds_of(space)).end)
        edge = settled(space, edge)
        return distance(edge, point) <= STEP or self.clears_voxels(edge, point)

    cdef bint clears_voxels(self, Vec3 eye, Vec3 point) noexcept nogil:
        cdef const Space* space = &self.occupancy.space
        if not (is_inside(space, eye) and is_inside(space, point)):
            return False
        if self.has_scan and is_buried(space if self.terrain is None else &self.objects.space, point):
            point.z += 1
        if self.terrain is None:
            return reaches(space, eye, point)
        cdef double depth = self.depth_of(point)
        if depth > STEP:
            return False
        if depth > 0:
            point.z += depth
        cdef double t = first_hit(space, eye, point, CHECKING)
        return t > 1 or self.clears_terrain(eye, point, t) and reaches(&self.objects.space, eye, point)

    cdef double depth_of(self, Vec3 place) noexcept nogil:
        """In voxels under the terrain's surface, or NaN where it has none."""
        cdef const Space* space = &self.occupancy.space
        cdef Vec3 world = to_world(&space.frame, place)
        return (self.terrain.top_at(world.x, world.y) - space.frame.low.z) / space.frame.voxel_size - place.z

    cdef bint clears_terrain(self, Vec3 eye, Vec3 point, double t) noexcept nogil:
        """From the fraction `t` of the line on. A column that is blocked for having no height hides what is behind."""
        cdef const Space* space = &self.occupancy.space
        cdef double stride = self.stride / (distance(eye, point) + NUDGE), depth
        cdef Vec3 place
        while t < 1:
            place = lerp(eye, point, t)
            if not is_in_geometry(space, place):
                t += max((1 - t) * first_hit(space, place, point, CHECKING), stride)
                continue
            depth = self.depth_of(place)
            if depth > SHORT or isnan(depth) and not is_in_geometry(&self.objects.space, place):
                return False
            t += stride
        return True


include "hierarchy.pxi"
include "triangles.pxi"
include "samples.pxi"
include "views.pxi"
