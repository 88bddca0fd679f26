"""Queries of a tier over arrays of world points. Most fill the array that they are given last."""


cdef inline bint is_free(const Space* space, Vec3 world) noexcept nogil:
    return in_bounds(&space.frame, world) and not is_blocked(space, voxel_at(space, to_local(&space.frame, world)))


cdef bint is_segment_free(const Space* space, Vec3 a, Vec3 b, double spare) noexcept nogil:
    if not (in_bounds(&space.frame, a) and in_bounds(&space.frame, b)):
        return False
    if a.x > b.x or a.x == b.x and (a.y > b.y or a.y == b.y and a.z > b.z):
        a, b = b, a  # so that rounding is the same in both directions
    cdef Segment segment = Segment(to_local(&space.frame, a), to_local(&space.frame, b))
    if first_hit(space, segment.a, segment.b, CHECKING) <= 1:
        return False
    return spare == 0 or capsule_is_free(space, segment, spare / space.frame.voxel_size)


cdef double ray_length(const Space* space, Vec3 origin, Vec3 direction, double limit) noexcept nogil:
    cdef Vec3 low = Vec3(0, 0, 0), high = to_local(&space.frame, space.frame.high)
    cdef double reach = min(limit, distance(origin, space.frame.low) + distance(space.frame.low, space.frame.high))
    cdef Vec3 a = to_local(&space.frame, origin), b = plus(a, scaled(direction, reach / space.frame.voxel_size))
    cdef Stretch inside = stretch_inside(Segment(a, b), Box(low, high))
    if not inside.begin <= inside.end:
        return INFINITY
    cdef double t = first_hit(
        space, clamped(lerp(a, b, inside.begin), low, high), clamped(lerp(a, b, inside.end), low, high), CHECKING
    )
    return reach * (inside.begin + t * (inside.end - inside.begin)) if t <= 1 else INFINITY


cdef Vec3 nearest_free_place(const Space* space, Vec3 world, double limit) noexcept nogil:
    cdef Vec3 place
    if is_free(space, world):
        return world
    if find_nearest_free(space, to_local(&space.frame, world), limit / space.frame.voxel_size, &place):
        return to_world(&space.frame, place)
    return Vec3(NAN, NAN, NAN)


def points_free(Tier tier not None, const double[:, ::1] points, uint8_t[::1] free):
    cdef Py_ssize_t i
    with nogil:
        for i in range(free.shape[0]):
            free[i] = is_free(&tier.space, row_of(&points[i, 0]))


def segments_free(Tier tier not None, double spare, const double[:, ::1] a, const double[:, ::1] b, uint8_t[::1] free):
    cdef Py_ssize_t i
    with nogil:
        for i in range(free.shape[0]):
            free[i] = is_segment_free(&tier.space, row_of(&a[i, 0]), row_of(&b[i, 0]), spare)


def cast_rays(
    Tier tier not None, double limit, const double[:, ::1] origins, const double[:, ::1] directions, double[::1] lengths
):
    """The directions have length 1."""
    cdef Py_ssize_t i
    with nogil:
        for i in range(lengths.shape[0]):
            lengths[i] = ray_length(&tier.space, row_of(&origins[i, 0]), row_of(&directions[i, 0]), limit)


def nearest_free(Tier tier not None, double limit, const double[:, ::1] points, double[:, ::1] nearest):
    cdef Py_ssize_t i
    with nogil:
        for i in range(nearest.shape[0]):
            set_row(&nearest[i, 0], nearest_free_place(&tier.space, row_of(&points[i, 0]), limit))


def clearances(Tier tier not None, double limit, const double[:, ::1] points, double[::1] distances):
    cdef const Space* space = &tier.space
    cdef double voxel = space.frame.voxel_size
    cdef Vec3 place
    cdef Py_ssize_t i
    with nogil:
        for i in range(distances.shape[0]):
            place = to_local(&space.frame, row_of(&points[i, 0]))
            distances[i] = voxel * distance_to_blocked(space, place, limit / voxel)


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
