"""The shell round the occupied voxels in which a climber's centre moves, and the proof that a leg stays in it.

A capsule proves the leg far enough from all of them, and a chain of balls about occupied points proves it near to some.
"""

cdef struct Shell:  # where a climber's centre may be; distances are from the occupied voxels
    const Space* solid
    const Space* rules  # NULL without hard rules
    Box room  # the bounds for its centre
    double inner  # the least, in voxels
    double riding  # of shell points and corners: so far that a step between two cannot dip below `inner`
    double outer  # the most

cdef struct Contact:  # the nearest occupied point to a place
    Vec3 point
    Box box  # the occupied cube that it is on
    double gap  # infinite if there is none in reach

cdef struct ShellPoint:  # the place that stands for a voxel of the shell
    Vec3 place
    Vec3 outward  # a unit vector from the nearest occupied point
    bint exists  # if not, the rest means nothing

cdef double THICKNESS = 1.5  # voxels: enough for a straight leg over the stairs that a slope becomes
cdef double MARGIN = 1e-4  # voxels, for rounding; it also keeps a climber of no radius out of the surface
cdef double HALF_DIAGONAL = 0.8661
cdef double LEAST_STRIDE = 0.05  # voxels: a leg that is proved more slowly than this is about to lose contact

TOLERANCE = THICKNESS


@cython.final
cdef class ClimbSpace:
    """A ball of `radius` metres on `solid`. Its centre stays free in `rules`, and between `low` and `high`."""

    cdef Shell shell
    cdef Tier solid
    cdef Tier rules

    def __cinit__(self, Tier solid not None, Tier rules, double radius, low, high):
        cdef const Space* space = &solid.space
        cdef double inner = radius / space.frame.voxel_size + MARGIN
        self.solid, self.rules = solid, rules
        self.shell.solid = space
        self.shell.rules = NULL
        if rules is not None:
            self.shell.rules = &rules.space
        self.shell.room = Box(to_local(&space.frame, as_vec3(low)), to_local(&space.frame, as_vec3(high)))
        self.shell.inner, self.shell.outer = inner, inner + THICKNESS - 2 * MARGIN
        self.shell.riding = sqrt(inner * inner + HALF_DIAGONAL * HALF_DIAGONAL)


cdef inline void offer(Contact* best, Vec3 place, Box box) noexcept nogil:
    cdef Vec3 point = clamped(place, box.low, box.high)
    cdef double squared = squared_distance(point, place)
    if squared < best.gap:
        best[0] = Contact(point, box, squared)


cdef inline double squared_offset(double place, double low) noexcept nogil:
    """From a layer of voxels."""
    cdef double offset = max(low - place, place - low - 1, 0.0)
    return offset * offset


cdef inline void seek_in_leaf(const Space* solid, Contact* best, Vec3 place, Int3 leaf) noexcept nogil:
    """Most of a search's time is spent here, so distances are tabled by axis, and layers too far away are masked."""
    cdef uint64_t occupied = cell_at(solid, leaf).blocked, near_x = 0, near_y = 0, near_z = 0
    if not occupied:
        return
    cdef double[4] x, y, z
    cdef double least = best.gap, squared
    cdef int i, nearest = -1
    for i in range(4):
        x[i], y[i] = squared_offset(place.x, leaf.x + i), squared_offset(place.y, leaf.y + i)
        z[i] = squared_offset(place.z, leaf.z + i)
        near_x |= <uint64_t>((x[i] < least) & (leaf.x + i < solid.size.x)) * 0x1111111111111111ULL << i
        near_y |= <uint64_t>((y[i] < least) & (leaf.y + i < solid.size.y)) * 0x000F000F000F000FULL << 4 * i
        near_z |= <uint64_t>((z[i] < least) & (leaf.z + i < solid.size.z)) * 0xFFFFULL << 16 * i
    occupied &= near_x & near_y & near_z
    while occupied:
        i = lowest_bit(occupied)
        squared = x[i & 3] + y[i >> 2 & 3] + z[i >> 4]
        nearest, least = i if squared < least else nearest, min(squared, least)
        occupied &= occupied - 1
    cdef Vec3 corner
    if nearest >= 0:
        corner = corner_of(first_voxel(leaf, 1ULL << nearest))
        offer(best, place, Box(corner, padded(corner, 1)))


cdef inline void seek_contact(const Space* solid, Contact* best, Vec3 place, Int3 low, int level) noexcept nogil:
    """The gap is squared meanwhile."""
    cdef Vec3 corner = corner_of(low)
    if squared_distance(place, clamped(place, corner, padded(corner, 1 << level))) >= best.gap:
        return
    if level == LEAF_LEVEL:
        seek_in_leaf(solid, best, place, low)
    else:
        seek_in_cube(solid, best, place, low, level)


cdef void seek_in_cube(const Space* solid, Contact* best, Vec3 place, Int3 low, int level) noexcept nogil:
    cdef Content content = content_of(solid, low, level)
    if content == BLOCKED:
        offer(best, place, box_of(solid, low, level))
    if content != MIXED:
        return
    cdef Int3 child
    cdef int nearest = octant_toward(low, level, place), octant
    for octant in range(8):
        child = octant_low(low, level, octant ^ nearest)
        if is_below(child, solid.size):
            seek_contact(solid, best, place, child, level - 1)


cdef Contact contact_of(const Space* solid, Vec3 place, double limit) noexcept nogil:
    """Unlike `distance_to_blocked` it starts at the few cubes about the place, which is quicker for a small limit."""
    cdef Int3 first = voxel_at(solid, padded(place, -limit)), last = voxel_at(solid, padded(place, limit))
    cdef int level = LEAF_LEVEL, x, y, z
    while 3 << level < max(last.x - first.x, last.y - first.y, last.z - first.z):
        level += 1
    cdef Contact best = Contact(place, Box(place, place), limit * limit)
    cdef Int3 centre = cube_low(voxel_at(solid, place), level), low
    seek_contact(solid, &best, place, centre, level)
    for z in range(first.z >> level, (last.z >> level) + 1):
        for y in range(first.y >> level, (last.y >> level) + 1):
            for x in range(first.x >> level, (last.x >> level) + 1):
                low = Int3(x << level, y << level, z << level)
                if (low.x != centre.x) | (low.y != centre.y) | (low.z != centre.z):
                    seek_contact(solid, &best, place, low, level)
    best.gap = sqrt(best.gap) if best.gap < limit * limit else INFINITY
    return best


cdef bint is_allowed(const Shell* shell, Vec3 place) noexcept nogil:
    """By the bounds and the hard rules."""
    if not is_within(Box(place, place), shell.room):
        return False
    return not (shell.rules and is_blocked(shell.rules, voxel_at(shell.rules, place)))


cdef ShellPoint shell_point_of(const Shell* shell, Int3 voxel) noexcept nogil:
    """The voxel's centre, drawn in by up to a voxel. On the way to the nearest point no other can become nearer."""
    cdef Vec3 centre = padded(corner_of(voxel), 0.5)
    cdef Contact contact = contact_of(shell.solid, centre, shell.riding + 1 + MARGIN)
    if not shell.riding <= contact.gap < INFINITY:
        return ShellPoint(centre, centre, False)
    cdef Vec3 outward = scaled(minus(centre, contact.point), 1 / contact.gap)
    cdef Vec3 place = plus(contact.point, scaled(outward, shell.riding))
    return ShellPoint(place, outward, is_allowed(shell, place))


cdef bint ride(const Shell* shell, Vec3* place) noexcept nogil:
    """Moves a place to the riding distance from its nearest point, if it has one. That proves nothing about it."""
    cdef Contact contact = contact_of(shell.solid, place[0], 2 * shell.outer)
    if not 0 < contact.gap < INFINITY:
        return False
    place[0] = lerp(contact.point, place[0], shell.riding / contact.gap)
    return True


cdef inline double stride_within(Vec3 place, Vec3 direction, Vec3 centre, double radius) noexcept nogil:
    """How far a ray goes before it leaves a ball; 0 if it starts outside."""
    cdef double along = dot(minus(centre, place), direction), spare = radius * radius - squared_distance(place, centre)
    return along + sqrt(along * along + spare) if spare >= 0 else 0


cdef bint keeps_contact(const Shell* shell, Vec3 a, Vec3 b) noexcept nogil:
    """Covers the segment with balls about occupied points."""
    cdef Vec3 direction = unit(minus(b, a)), place, ahead
    cdef double length = distance(a, b), covered = 0, stride
    cdef Contact contact
    while True:
        place = plus(a, scaled(direction, covered))
        contact = contact_of(shell.solid, place, shell.outer)
        if contact.gap == INFINITY:
            return False
        ahead = clamped(plus(place, direction), contact.box.low, contact.box.high)
        stride = max(
            stride_within(place, direction, contact.point, shell.outer),
            stride_within(place, direction, ahead, shell.outer),
        )
        covered += stride
        if covered >= length or stride < LEAST_STRIDE:
            return covered >= length


cdef bint is_leg(const Shell* shell, Vec3 a, Vec3 b) noexcept nogil:
    """Whether all of the segment between two allowed places is in the shell, and keeps the hard rules."""
    if shell.rules and not sees(shell.rules, a, b):
        return False
    return not capsule_touches(shell.solid, Segment(a, b), shell.inner) and keeps_contact(shell, a, b)


cdef bint is_step(const Shell* shell, Vec3 a, Vec3 b) noexcept nogil:
    """`is_leg` between two shell points, which if they are close needs no look at the geometry."""
    if distance(a, b) > 2 * min(HALF_DIAGONAL, shell.outer - shell.riding):
        return is_leg(shell, a, b)
    return not shell.rules or sees(shell.rules, a, b)
