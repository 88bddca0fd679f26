"""What is near a segment or a place: descents from one cube about the whole volume, down to single voxels."""

from libc.stdint cimport uint64_t

from navkit._core.bricks cimport BLOCKED, FREE, MIXED, Content
from navkit._core.leaves cimport LEAF_LEVEL, WHOLE_LEAF, box_mask
from navkit._core.octree cimport Cell
from navkit._core.segments cimport Box, meets, squared_gap
from navkit._core.space cimport NUDGE, cell_at, to_local, voxel_at
from navkit._core.vectors cimport (
    Int3, clamped, corner_of, cube_low, highest, is_below, lowest, moved, octant_low, padded, squared_distance,
)

cdef struct Nearest:
    Vec3 query
    Vec3 place
    double squared_distance
    bint found


cdef inline Content content_of(const Space* space, Int3 low, int level) noexcept nogil:
    if level > space.chunk_level:
        return MIXED
    cdef Cell cell = cell_at(space, low)
    if cell.level < level:
        return MIXED
    cdef int last = (1 << level) - 1
    cdef uint64_t cube = box_mask(low, moved(low, Int3(last, last, last))) if level < LEAF_LEVEL else WHOLE_LEAF
    return FREE if not cell.blocked & cube else BLOCKED if cell.blocked & cube == cube else MIXED


cdef inline Box box_of(const Space* space, Int3 low, int level) noexcept nogil:
    return Box(corner_of(low), lowest(padded(corner_of(low), 1 << level), corner_of(space.size)))


cdef inline int level_spanning(Int3 a, Int3 b) noexcept nogil:
    """Of the smallest cube that holds both voxels."""
    cdef int level = 0
    while ((a.x ^ b.x) | (a.y ^ b.y) | (a.z ^ b.z)) >> level:
        level += 1
    return level


cdef bint comes_within(const Space* space, Segment segment, double radius, Int3 low, int level) noexcept nogil:
    """Whether a blocked voxel of this cube is nearer than `radius`."""
    if not is_below(low, space.size):
        return False
    cdef Content content = content_of(space, low, level)
    cdef Box box = box_of(space, low, level)
    if content == FREE or not meets(segment, Box(padded(box.low, -radius), padded(box.high, radius))):
        return False
    if content == BLOCKED:
        return squared_gap(segment, box) < radius * radius
    cdef int octant
    for octant in range(8):
        if comes_within(space, segment, radius, octant_low(low, level, octant), level - 1):
            return True
    return False


cdef bint capsule_is_free(const Space* space, Segment segment, double radius) noexcept nogil:
    """Whether all within `radius`, which is above 0, of the segment is inside the bounds and free."""
    cdef Vec3 low = padded(lowest(segment.a, segment.b), -radius), high = padded(highest(segment.a, segment.b), radius)
    cdef Vec3 top = padded(to_local(&space.frame, space.frame.high), NUDGE)
    if min(low.x, low.y, low.z) < -NUDGE or high.x > top.x or high.y > top.y or high.z > top.z:
        return False
    cdef Int3 first = voxel_at(space, low)
    cdef int level = level_spanning(first, voxel_at(space, high))
    return not comes_within(space, segment, radius, cube_low(first, level), level)


cdef void seek_free(const Space* space, Nearest* best, Int3 low, int level) noexcept nogil:
    if not is_below(low, space.size):
        return
    cdef Box box = box_of(space, low, level)
    cdef Vec3 place = lowest(clamped(best.query, padded(box.low, INSET), padded(box.high, -INSET)), space.top)
    cdef double gap = squared_distance(place, best.query)
    if gap > best.squared_distance or best.found and gap == best.squared_distance:
        return
    cdef Content content = content_of(space, low, level)
    if content == FREE:
        best.place, best.squared_distance, best.found = place, gap, True
    if content != MIXED:
        return
    cdef Vec3 middle = padded(box.low, 1 << (level - 1))
    cdef int nearest = (place.x >= middle.x) | (place.y >= middle.y) << 1 | (place.z >= middle.z) << 2, octant
    for octant in range(8):
        seek_free(space, best, octant_low(low, level, octant ^ nearest), level - 1)


cdef bint find_nearest_free(const Space* space, Vec3 place, double limit, Vec3* found) noexcept nogil:
    """The nearest place that is `INSET` inside free space, if there is one within `limit`."""
    cdef Nearest best = Nearest(place, place, limit * limit, False)
    seek_free(space, &best, Int3(0, 0, 0), level_spanning(Int3(0, 0, 0), moved(space.size, Int3(-1, -1, -1))))
    found[0] = best.place
    return best.found
