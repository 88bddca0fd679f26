"""What is blocked in a triangle, and the convex chain round it.

Cubes are tested by separating axes, after Akenine-Moller, "Fast 3D Triangle-Box Overlap Testing" (2001).
"""

cdef double TOUCH = 2.0 ** -26  # voxels: a triangle that comes this near to a cube meets it
cdef double GAP = 0.0061  # voxels between a new corner and its cube; no round number, so that places do not tie with it

ctypedef pair[double, double] Spot  # in a triangle: (0, 0) is its first corner, (0.5, 1) its apex and (1, 0) its last

cdef struct Triangle:
    Vec3 first
    Vec3 base  # from there to the last corner
    Vec3 rise  # from the middle of the base to the apex
    Box bounds
    Vec3[10] axes  # besides those of the cubes
    double[10] low  # of the triangle along each, from its first corner
    double[10] high


cdef void set_triangle(Triangle* triangle, Vec3 first, Vec3 apex, Vec3 last) noexcept nogil:
    cdef Vec3[3] sides = [minus(apex, first), minus(last, first), minus(last, apex)]
    cdef int i
    triangle.first, triangle.base, triangle.rise = first, sides[1], minus(apex, lerp(first, last, 0.5))
    triangle.bounds = grown(Box(lowest(lowest(first, apex), last), highest(highest(first, apex), last)), TOUCH)
    triangle.axes[0] = cross(sides[0], sides[1])
    for i in range(9):
        triangle.axes[i + 1] = cross(sides[i // 3], with_coordinate(Vec3(0, 0, 0), i % 3, 1))
    for i in range(10):
        triangle.low[i] = min(0.0, dot(triangle.axes[i], sides[0]), dot(triangle.axes[i], sides[1]))
        triangle.high[i] = max(0.0, dot(triangle.axes[i], sides[0]), dot(triangle.axes[i], sides[1]))


cdef inline bint meets(const Triangle* triangle, Box box) noexcept nogil:
    if not overlaps(triangle.bounds, box):
        return False
    cdef Vec3 centre = lerp(box.low, box.high, 0.5), half = padded(minus(box.high, centre), TOUCH), axis
    cdef double middle, reach
    cdef int i
    for i in range(10):
        axis = triangle.axes[i]
        middle = dot(axis, minus(centre, triangle.first))
        reach = fabs(axis.x) * half.x + fabs(axis.y) * half.y + fabs(axis.z) * half.z
        if middle - reach > triangle.high[i] or middle + reach < triangle.low[i]:
            return False
    return True


cdef inline Vec3 place_of(const Triangle* triangle, double along, double up) noexcept nogil:
    return plus(triangle.first, plus(scaled(triangle.base, along), scaled(triangle.rise, up)))


cdef int add_section(const Triangle* triangle, Box box, vector[Spot]* spots) except -1 nogil:
    """Adds the corners of the part of the triangle that is in the box, by clipping it to each face."""
    cdef Vec3[2][32] polygons  # of spots, with the depth behind the face as z
    cdef Vec3* polygon = polygons[0]
    cdef Vec3* clipped = polygons[1]
    cdef Vec3 a, b
    cdef int count = 3, kept, face, i
    polygon[0], polygon[1], polygon[2] = Vec3(0, 0, 0), Vec3(0.5, 1, 0), Vec3(1, 0, 0)
    for face in range(6):
        for i in range(count):
            a = place_of(triangle, polygon[i].x, polygon[i].y)
            polygon[i].z = coordinate(minus(box.high, a) if face & 1 else minus(a, box.low), face >> 1)
        kept = 0
        for i in range(count):
            a, b = polygon[i], polygon[(i + 1) % count]
            if a.z >= 0:
                clipped[kept] = a
                kept += 1
            if (a.z >= 0) != (b.z >= 0):
                clipped[kept] = lerp(a, b, a.z / (a.z - b.z))
                kept += 1
        polygon, clipped, count = clipped, polygon, kept
    for i in range(count):
        spots.push_back(Spot(polygon[i].x, polygon[i].y))


cdef int gather(const Space* space, const Triangle* triangle, Int3 low, int level, vector[Spot]* spots) except -1 nogil:
    """Tells whether the triangle meets anything blocked in a cube, and adds its sections to `spots` unless NULL."""
    if not (is_below(low, space.size) and meets(triangle, box_of(space, low, level))):
        return False
    cdef Content content = content_of(space, low, level)
    if content == FREE:
        return False
    if content == BLOCKED:
        if spots:
            add_section(triangle, grown(box_of(space, low, level), GAP), spots)
        return True
    cdef int octant, is_met = False
    for octant in range(8):
        is_met |= gather(space, triangle, octant_low(low, level, octant), level - 1, spots)
    return is_met


cdef int gather_in(const Space* space, const Triangle* triangle, Box box, vector[Spot]* spots) except -1 nogil:
    cdef Int3 low = voxel_at(space, padded(box.low, -NUDGE))
    cdef int level = level_spanning(low, voxel_at(space, box.high))
    return gather(space, triangle, cube_low(low, level), level, spots)


cdef int is_free(const Space* space, Vec3 a, Vec3 b) except -1 nogil:
    cdef Triangle line
    set_triangle(&line, a, b, b)
    return not gather_in(space, &line, line.bounds, NULL)


cdef bint is_held(const Space* space, const Triangle* triangle, Vec3 apex) noexcept nogil:
    """Whether the apex lies on a voxel that the triangle meets. It saves looking at all the rest."""
    cdef double reach = GAP + 1e-6
    cdef Int3 low = voxel_at(space, padded(apex, -reach)), high = voxel_at(space, padded(apex, reach))
    cdef int x, y, z
    for z in range(low.z, high.z + 1):
        for y in range(low.y, high.y + 1):
            for x in range(low.x, high.x + 1):
                if is_blocked(space, Int3(x, y, z)) and meets(triangle, box_of(space, Int3(x, y, z), 0)):
                    return True
    return False


cdef inline bint is_under(Spot a, Spot spot, Spot b) noexcept nogil:
    return (spot.second - a.second) * (b.first - a.first) <= (b.second - a.second) * (spot.first - a.first)


cdef int pull(const Space* space, vector[Vec3]* chain, Vec3 apex, Vec3 last, vector[Spot]* spots) except -1 nogil:
    """Adds the corners that take the place of an apex between the chain's end and `last`, by Andrew's scan."""
    cdef Triangle triangle
    set_triangle(&triangle, chain.back(), apex, last)
    if is_held(space, &triangle, apex):
        chain.push_back(apex)
        return 0
    spots.clear()
    spots.push_back(Spot(0, 0))
    if not gather_in(space, &triangle, triangle.bounds, spots):
        return 0
    sort(spots.begin() + 1, spots.end())
    spots.push_back(Spot(1, 0))
    cdef Spot* hull = spots.data()
    cdef size_t top = 0, i
    for i in range(1, spots.size()):
        while top > 0 and is_under(hull[top - 1], hull[top], hull[i]):
            top -= 1
        top += 1
        hull[top] = hull[i]
    for i in range(1, top):
        chain.push_back(place_of(&triangle, hull[i].first, hull[i].second))
