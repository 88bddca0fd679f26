"""Whether what a modelled flight sweeps out touches blocked voxels. It is in world metres, in the bounds or not."""

cdef double THINNEST = 1e-6  # voxels

cdef struct Ball:
    Vec3 centre
    double radius

cdef struct Prism:  # all within `radius` of the convex hull of four corners, between two heights
    Vec3[4] corners
    double low
    double high
    double radius


cdef int find_touches(
    const Space* space, const Ball* balls, Py_ssize_t first, Py_ssize_t last, size_t most, vector[Py_ssize_t]* found
) except -1 nogil:
    """One capsule that holds all these balls serves for them where it is free."""
    cdef Segment chord = Segment(balls[first].centre, balls[last].centre)
    cdef double radius = THINNEST, stray = 0
    cdef Py_ssize_t i
    check_signals_at(first)
    for i in range(first, last + 1):
        radius, stray = max(radius, balls[i].radius), max(stray, offset_from_segment(balls[i].centre, chord))
    if found.size() >= most or not capsule_touches(space, chord, radius + stray):
        return 0
    if last <= first + 1:
        found.push_back(first)
        return 0
    find_touches(space, balls, first, (first + last) // 2, most, found)
    return find_touches(space, balls, (first + last) // 2, last, most, found)


def touching_steps(Tier tier not None, const double[:, ::1] table, size_t most):
    """`table` has rows of a centre and a radius. The first few rows from which the sweep to the next one touches."""
    cdef const Space* space = &tier.space
    cdef vector[Ball] balls
    cdef vector[Py_ssize_t] found
    cdef Py_ssize_t i
    with nogil:
        for i in range(table.shape[0]):
            balls.push_back(Ball(to_local(&space.frame, row_of(&table[i, 0])), table[i, 3] / space.frame.voxel_size))
        if balls.size():
            find_touches(space, balls.data(), 0, balls.size() - 1, most, &found)
    return found


def nearest_blocked(Tier tier not None, double limit, const double[:, ::1] points, double[:, ::1] places):
    """NaN where nothing is blocked within `limit`."""
    cdef const Space* space = &tier.space
    cdef Vec3 found
    cdef Py_ssize_t i
    with nogil:
        for i in range(points.shape[0]):
            check_signals_at(i)
            found = to_local(&space.frame, row_of(&points[i, 0]))
            if not find_nearest_blocked(space, found, limit / space.frame.voxel_size, &found):
                found = Vec3(NAN, NAN, NAN)
            set_row(&places[i, 0], to_world(&space.frame, found))


cdef inline bint is_in_triangle(Vec3 place, Vec3 a, Vec3 b, Vec3 c) noexcept nogil:
    """Of a level triangle. One without area has no inside."""
    a, b, c = minus(a, place), minus(b, place), minus(c, place)
    cdef double first = cross(a, b).z, second = cross(b, c).z, third = cross(c, a).z
    return min(first, second, third) > 0 or max(first, second, third) < 0


cdef bint is_near(const Prism* prism, Box box) noexcept nogil:
    cdef double rise = max(box.low.z - prism.high, prism.low - box.high.z, 0.0)
    if rise >= prism.radius:
        return False
    box.low.z, box.high.z = -1, 1
    cdef const Vec3* at = &prism.corners[0]
    cdef int i, j
    for i in range(4):
        if is_in_triangle(lerp(box.low, box.high, 0.5), at[i], at[(i + 1) & 3], at[(i + 2) & 3]):
            return True
        for j in range(i):
            if squared_gap(Segment(at[j], at[i]), box) + rise * rise < prism.radius * prism.radius:
                return True
    return False


cdef bint prism_touches(const Space* space, const Prism* prism, Int3 low, int level) noexcept nogil:
    if not (is_below(low, space.size) and is_near(prism, box_of(space, low, level))):
        return False
    cdef Content content = content_of(space, low, level)
    if content == BLOCKED or content == FREE:
        return content == BLOCKED
    cdef int octant
    for octant in range(8):
        if prism_touches(space, prism, octant_low(low, level, octant), level - 1):
            return True
    return False


cdef Py_ssize_t find_prism(const Space* space, const Prism* prisms, Py_ssize_t first, Py_ssize_t last) except -2 nogil:
    """As for balls, one that holds all these serves for them where it is free."""
    cdef Prism whole = prisms[first]
    cdef double stray = 0
    cdef Py_ssize_t i
    cdef int corner
    check_signals_at(first)
    whole.corners[1], whole.corners[2] = prisms[last].corners[1], prisms[last].corners[2]
    cdef Segment near = Segment(whole.corners[0], whole.corners[1]), far = Segment(whole.corners[3], whole.corners[2])
    for i in range(first, last + 1):
        whole.low, whole.high = min(whole.low, prisms[i].low), max(whole.high, prisms[i].high)
        whole.radius = max(whole.radius, prisms[i].radius)
        for corner in range(4):
            stray = max(stray, offset_from_segment(prisms[i].corners[corner], near if corner < 2 else far))
    whole.radius += stray
    if not prism_touches(space, &whole, Int3(0, 0, 0), root_level(space)):
        return -1
    if first == last:
        return first
    i = find_prism(space, prisms, first, (first + last) // 2)
    return i if i >= 0 else find_prism(space, prisms, (first + last) // 2 + 1, last)


def first_touching_prism(Tier tier not None, const double[:, ::1] table):
    """Or -1. A row has the x and y of a chord's two ends and of another's in reverse, two heights, and a radius."""
    cdef const Space* space = &tier.space
    cdef vector[Prism] prisms
    cdef Prism prism
    cdef Py_ssize_t i, found = -1
    cdef int corner
    with nogil:
        for i in range(table.shape[0]):
            for corner in range(4):
                prism.corners[corner] = to_local(&space.frame, Vec3(table[i, 2 * corner], table[i, 2 * corner + 1], 0))
                prism.corners[corner].z = 0
            prism.low = to_local(&space.frame, Vec3(0, 0, table[i, 8])).z
            prism.high = to_local(&space.frame, Vec3(0, 0, table[i, 9])).z
            prism.radius = max(table[i, 10] / space.frame.voxel_size, THINNEST)
            prisms.push_back(prism)
        if prisms.size():
            found = find_prism(space, prisms.data(), 0, prisms.size() - 1)
    return found
