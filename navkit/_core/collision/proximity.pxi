"""What is near a segment or a place: descents through the octrees that pass over cubes which are too far off."""

cdef struct Capsule:
    Segment segment
    Vec3 inverse  # of the segment's change along each axis
    double radius
    double reach  # a little more, for the quick tests that only rule cubes out

cdef struct Nearest:
    Content wanted
    double inset  # how far inside that the place must be
    Vec3 query
    Vec3 place
    double squared_distance
    bint found


cdef inline Stretch stretch_near(const Capsule* capsule, int axis, double low, double high) noexcept nogil:
    """Where the capsule overlaps a slab."""
    cdef double start = coordinate(capsule.segment.a, axis), inverse = coordinate(capsule.inverse, axis)
    cdef double one = (low - capsule.reach - start) * inverse, other = (high + capsule.reach - start) * inverse
    return Stretch(min(one, other), max(one, other))


cdef inline Stretch shared(Stretch a, Stretch b) noexcept nogil:
    return Stretch(max(a.begin, b.begin), min(a.end, b.end))


cdef inline bint touches(const Capsule* capsule, Box box) noexcept nogil:
    return squared_gap(capsule.segment, box) < capsule.radius * capsule.radius


cdef bint touches_leaf(
    const Space* space, const Capsule* capsule, Int3 low, uint64_t blocked, Stretch near
) noexcept nogil:
    cdef Vec3 a = lerp(capsule.segment.a, capsule.segment.b, near.begin)
    cdef Vec3 b = lerp(capsule.segment.a, capsule.segment.b, near.end)
    cdef Vec3 first = corner_of(low), last = lowest(padded(first, 3.5), space.top)
    cdef Vec3 least = clamped(padded(lowest(a, b), -capsule.reach), first, last)
    blocked &= box_mask(voxel_of(least), voxel_of(clamped(padded(highest(a, b), capsule.reach), first, last)))
    cdef Stretch stretch
    while blocked:
        first = corner_of(first_voxel(low, blocked))
        stretch = shared(near, stretch_near(capsule, 0, first.x, first.x + 1))
        stretch = shared(stretch, stretch_near(capsule, 1, first.y, first.y + 1))
        stretch = shared(stretch, stretch_near(capsule, 2, first.z, first.z + 1))
        if stretch.begin <= stretch.end and touches(capsule, Box(first, padded(first, 1))):
            return True
        blocked &= blocked - 1
    return False


cdef bint touches_cube(const Space* space, const Capsule* capsule, Int3 low, int level, Stretch near) noexcept nogil:
    """Whether the capsule, whose stretch `near` passes by this cube, touches a blocked voxel of it."""
    cdef Cell cell = cell_at(space, low)
    if cell.level >= level:
        if cell.blocked == 0 or cell.blocked == WHOLE_LEAF:
            return cell.blocked and touches(capsule, box_of(space, low, level))
        return touches_leaf(space, capsule, low, cell.blocked, near)
    cdef Stretch[3][2] halves
    cdef Stretch stretch
    cdef Int3 child
    cdef int axis, octant, half = 1 << level >> 1, first
    for axis in range(3):
        first = index_along(low, axis)
        halves[axis][0] = shared(near, stretch_near(capsule, axis, first, first + half))
        halves[axis][1] = shared(near, stretch_near(capsule, axis, first + half, first + 2 * half))
    for octant in range(8):
        stretch = shared(shared(halves[0][octant & 1], halves[1][octant >> 1 & 1]), halves[2][octant >> 2])
        if stretch.begin <= stretch.end:
            child = octant_low(low, level, octant)
            if is_below(child, space.size) and touches_cube(space, capsule, child, level - 1, stretch):
                return True
    return False


cdef inline double inverse_of(double change) noexcept nogil:
    return 1 / change if abs(change) > 1e-100 else 1e100


cdef bint capsule_touches(const Space* space, Segment segment, double radius) noexcept nogil:
    """Whether a blocked voxel is within `radius`, which is above 0, of the segment. It may reach out of the bounds."""
    cdef Box box = grown(box_round(segment), radius)
    cdef Int3 first = voxel_at(space, box.low)
    cdef int level = max(level_spanning(first, voxel_at(space, box.high)), <int>LEAF_LEVEL)
    cdef Vec3 change = minus(segment.b, segment.a)
    cdef Vec3 inverse = Vec3(inverse_of(change.x), inverse_of(change.y), inverse_of(change.z))
    cdef Capsule capsule = Capsule(segment, inverse, radius, radius + NUDGE)
    return touches_cube(space, &capsule, cube_low(first, level), level, Stretch(0, 1))


cdef bint capsule_is_free(const Space* space, Segment segment, double radius) noexcept nogil:
    """Whether all within `radius`, which is above 0, of the segment is inside the bounds and free."""
    cdef Box box = grown(box_round(segment), radius)
    return is_within(box, bounds_of(space)) and not capsule_touches(space, segment, radius)


cdef void seek(const Space* space, Nearest* best, Int3 low, int level) noexcept nogil:
    """The plain descent, for arrays of points. Those of `nearest_free` and `surface_points` ask more of each cube."""
    if not is_below(low, space.size):
        return
    cdef Box box = box_of(space, low, level)
    cdef Vec3 place = clamped(best.query, padded(box.low, best.inset), padded(box.high, -best.inset))
    place = lowest(place, space.top)
    cdef double gap = squared_distance(place, best.query)
    if gap > best.squared_distance or best.found and gap == best.squared_distance:
        return
    cdef Content content = content_of(space, low, level)
    if content == best.wanted:
        best.place, best.squared_distance, best.found = place, gap, True
    if content != MIXED:
        return
    cdef int nearest = octant_toward(low, level, place), octant
    for octant in range(8):
        seek(space, best, octant_low(low, level, octant ^ nearest), level - 1)


cdef bint find_nearest_free(const Space* space, Vec3 place, double limit, Vec3* found) noexcept nogil:
    """The nearest place that is `INSET` inside free space, if there is one within `limit`."""
    cdef Nearest best = Nearest(FREE, INSET, place, place, limit * limit, False)
    seek(space, &best, Int3(0, 0, 0), root_level(space))
    found[0] = best.place
    return best.found


cdef bint find_nearest_blocked(const Space* space, Vec3 place, double limit, Vec3* found) noexcept nogil:
    cdef Nearest best = Nearest(BLOCKED, 0, place, place, limit * limit, False)
    seek(space, &best, Int3(0, 0, 0), root_level(space))
    found[0] = best.place
    return best.found


cdef double distance_to_blocked(const Space* space, Vec3 place, double limit) noexcept nogil:
    """Infinity if nothing is blocked within `limit`."""
    cdef Vec3 found
    return sqrt(squared_distance(place, found)) if find_nearest_blocked(space, place, limit, &found) else INFINITY
