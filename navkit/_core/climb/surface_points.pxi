"""Where a climber sits for a point that it is given, and which way the surface faces there."""

cdef double DIAGONAL = 1.7321
cdef double SIDE_TOLERANCE = 1.4  # voxels: by so much may the wrong side of a sheet seem the nearer
cdef double OPENNESS_TOLERANCE = 3.5  # rays
cdef double PATCH = 4  # voxels beyond the nearest point, of the surface that a normal is averaged over

cdef struct PointSearch:  # for the nearest shell point
    Vec3 query
    Vec3 excluded  # a direction in which it must not lie, or zero
    double limit
    ShellPoint best


cdef bint may_move(const Shell* shell, Vec3 place, Vec3 target) noexcept nogil:
    return exits_only(shell.solid, place, target) and (not shell.rules or exits_only(shell.rules, place, target))


cdef void seek_point(const Shell* shell, PointSearch* search, Int3 low, int level) noexcept nogil:
    cdef Box box = Box(corner_of(low), padded(corner_of(low), 1 << level))
    if not is_below(low, shell.solid.size):
        return
    if distance(search.query, clamped(search.query, box.low, box.high)) > search.limit + 0.5:
        return
    if content_of(shell.solid, low, level) == BLOCKED:
        return
    cdef ShellPoint point
    if level == 0:
        point = shell_point_of(shell, low)
        if point.exists and distance(point.place, search.query) < search.limit:
            if dot(minus(point.place, search.query), search.excluded) <= 0:
                if may_move(shell, search.query, point.place):
                    search.best, search.limit = point, distance(point.place, search.query)
        return
    cdef Vec3 middle = lerp(box.low, box.high, 0.5)
    cdef double spread = DIAGONAL * ((1 << level) - 1) / 2  # of the centres of its voxels
    if not shell.riding - spread <= contact_of(shell.solid, middle, shell.riding + 1.01 + spread).gap < INFINITY:
        return
    cdef int nearest = octant_toward(low, level, search.query), octant
    for octant in range(8):
        seek_point(shell, search, octant_low(low, level, octant ^ nearest), level - 1)


cdef ShellPoint nearest_point(const Shell* shell, Vec3 place, double limit, Vec3 excluded) noexcept nogil:
    cdef PointSearch search = PointSearch(place, excluded, limit, ShellPoint(place, place, False))
    seek_point(shell, &search, Int3(0, 0, 0), root_level(shell.solid))
    return search.best


cdef double openness(const Space* solid, Vec3 place) noexcept nogil:
    """How many of 26 rays reach the bounds. Those that rise count double, so that the ground's open side is its top."""
    cdef double count = 0, span = distance(Vec3(0, 0, 0), solid.top)
    cdef Vec3 direction, end
    cdef int ray
    for ray in range(27):
        direction = corner_of(offset_in_block(ray, 1))
        end = plus(place, scaled(direction, run_to_bounds(solid, place, direction, span)))
        if ray != 13 and first_hit(solid, place, clamped(end, Vec3(0, 0, 0), solid.top), CHECKING) > 1:
            count += 2 if direction.z > 0 else 1
    return count


cdef inline double run_to_bounds(const Space* solid, Vec3 place, Vec3 direction, double most) noexcept nogil:
    """In multiples of a direction whose coordinates are -1, 0 or 1."""
    return min(
        most if direction.x == 0 else solid.top.x - place.x if direction.x > 0 else place.x,
        most if direction.y == 0 else solid.top.y - place.y if direction.y > 0 else place.y,
        most if direction.z == 0 else solid.top.z - place.z if direction.z > 0 else place.z,
    )


cdef ShellPoint on_open_side(const Shell* shell, Vec3 place, ShellPoint nearest) noexcept nogil:
    """For a place in an occupied voxel. The last resort is a fixed direction, so that a sheet's points agree."""
    cdef Vec3 way = minus(nearest.place, place)
    cdef ShellPoint other = nearest_point(shell, place, distance(place, nearest.place) + SIDE_TOLERANCE, way)
    if not other.exists or dot(other.outward, nearest.outward) >= 0:
        return nearest
    cdef double lead = openness(shell.solid, other.place) - openness(shell.solid, nearest.place)
    if abs(lead) < OPENNESS_TOLERANCE:
        lead = dot(minus(other.place, nearest.place), Vec3(0.3, 0.2, 1))
    return other if lead > 0 else nearest


cdef Vec3 abreast(const Shell* shell, Vec3 place, ShellPoint point) noexcept nogil:
    """Slides from a shell point to straight over the place, if it can."""
    cdef Vec3 normal = normal_at(shell.solid, point.place)
    cdef Vec3 over = plus(place, scaled(normal, dot(minus(point.place, place), normal)))
    if distance(over, point.place) < 1 and ride(shell, &over) and is_allowed(shell, over):
        if is_leg(shell, over, point.place) and may_move(shell, place, over):
            return over
    return point.place


cdef bint is_on_shell(const Shell* shell, Vec3 place) noexcept nogil:
    """Whether the place is in the shell, with a leg to a shell point that a search would try."""
    if not (is_allowed(shell, place) and is_leg(shell, place, place)):
        return False
    cdef Int3 voxel = voxel_at(shell.solid, place)
    cdef ShellPoint point
    cdef int i
    for i in range(125):
        point = shell_point_of(shell, moved(voxel, offset_in_block((i + 62) % 125, 2)))  # its own voxel first
        if point.exists and is_leg(shell, place, point.place):
            return True
    return False


cdef bint move_to_shell(const Shell* shell, Vec3* place, double reach) noexcept nogil:
    """A place that is too near the surface may move as far as it takes to back out of a corner."""
    cdef double gap = contact_of(shell.solid, place[0], shell.outer).gap
    cdef double allowance = DIAGONAL * max(shell.riding - gap, 0.0) + (2 * DIAGONAL if gap < INFINITY else 1)
    cdef ShellPoint point = nearest_point(shell, place[0], allowance + reach, Vec3(0, 0, 0))
    if point.exists:
        place[0] = abreast(shell, place[0], on_open_side(shell, place[0], point) if gap < 1e-6 else point)
    return point.exists


cdef bint settle(const Shell* shell, Vec3* place, double reach) noexcept nogil:
    """The geometry alone chooses the side of a sheet, and only `reach` takes a place out of a rule."""
    cdef Shell unruled = shell[0]
    cdef Vec3 given = place[0]
    unruled.rules = NULL
    if is_on_shell(&unruled, given) or move_to_shell(&unruled, place, 0):
        if not shell.rules or is_on_shell(shell, place[0]) and exits_only(shell.rules, given, place[0]):
            return True
        if not exits_only(shell.rules, given, place[0]) and is_allowed(shell, place[0]):
            place[0] = given
    return reach > 0 and move_to_shell(shell, place, reach)


def place_on_shell(ClimbSpace space not None, point, double reach):
    """The world point at which the climber sits for `point`, moved by up to `reach` metres if need be; or None."""
    cdef const Space* solid = space.shell.solid
    cdef Vec3 given = as_vec3(point), inside = clamped(given, solid.frame.low, solid.frame.high)
    cdef Vec3 first = to_local(&solid.frame, inside), place = first
    cdef double left = (reach - distance(given, inside)) / solid.frame.voxel_size
    cdef bint found
    with nogil:
        found = left >= 0 and settle(&space.shell, &place, left)
    if not found:
        return None
    if not in_bounds(&solid.frame, given) or squared_distance(place, first):
        given = to_world(&solid.frame, place)
    return given.x, given.y, given.z


def gap_at(ClimbSpace space not None, point):
    """Metres from a world point to the nearest occupied voxel."""
    cdef const Space* solid = space.shell.solid
    return contact_of(solid, to_local(&solid.frame, as_vec3(point)), INFINITY).gap * solid.frame.voxel_size


cdef Vec3 push_of(const Space* solid, Int3 leaf, Vec3 place, Vec3 outward, double reach) noexcept nogil:
    """Away from a leaf's occupied voxels, the nearer the more. A wall behind the climber does not count."""
    cdef uint64_t occupied = cell_at(solid, leaf).blocked
    cdef Vec3 total = Vec3(0, 0, 0), away
    cdef Int3 voxel
    cdef double depth
    while occupied:
        voxel = first_voxel(leaf, occupied)
        away = minus(place, padded(corner_of(voxel), 0.5))
        depth = reach - sqrt(dot(away, away))
        if depth > 0 and dot(away, outward) > 0 and is_below(voxel, solid.size):
            total = plus(total, scaled(away, depth * depth))
        occupied &= occupied - 1
    return total


cdef Vec3 normal_at(const Space* solid, Vec3 place) noexcept nogil:
    """The direction from the nearest point alone would swing with every stair of a slope."""
    cdef Contact contact = contact_of(solid, place, INFINITY)
    if not 0 < contact.gap < INFINITY:
        return Vec3(0, 0, 1)
    cdef Vec3 outward = unit(minus(place, contact.point)), total = scaled(outward, 1e-9)
    cdef double reach = contact.gap + PATCH
    cdef Int3 first = coarser(voxel_at(solid, padded(place, -reach)), LEAF_LEVEL)
    cdef Int3 last = coarser(voxel_at(solid, padded(place, reach)), LEAF_LEVEL)
    cdef int x, y, z
    if contact.gap > 256:  # a link's end, far from any surface
        return outward
    for z in range(first.z, last.z + 1):
        for y in range(first.y, last.y + 1):
            for x in range(first.x, last.x + 1):
                total = plus(total, push_of(solid, finer(Int3(x, y, z), LEAF_LEVEL), place, outward, reach))
    return unit(total)


def write_normals(ClimbSpace space not None, const double[:, ::1] points, double[:, ::1] normals):
    """Unit vectors out of the surface at world points."""
    cdef const Space* solid = space.shell.solid
    cdef Py_ssize_t i
    with nogil:
        for i in range(min(points.shape[0], normals.shape[0])):
            set_row(&normals[i, 0], normal_at(solid, to_local(&solid.frame, row_of(&points[i, 0]))))
