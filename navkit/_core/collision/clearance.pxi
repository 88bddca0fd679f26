"""Proves legs and cubic curves clear. A curve lies in a capsule about its chord, and is halved until that is free."""

cdef extern from "<algorithm>" namespace "std" nogil:  # Cython before 3.3 cannot choose among libcpp's overloads
    const Vec3* lower_bound(const Vec3* first, const Vec3* end, Vec3 place, bint (*less)(Vec3, Vec3) noexcept nogil)

cdef double STRAIGHT = 2.0 ** -27  # voxels: a bulge that the slack of voxelizing covers many times over
cdef double PINPOINT = 2.0 ** -16  # voxels: how closely a check locates a fault
cdef double LEEWAY = 1.003  # times the mean factor of a way, which one that replaces it may have


cdef bint is_inside(const Space* space, Vec3 place) noexcept nogil:
    return is_within(Box(place, place), bounds_of(space))


cdef inline double waiver_of(const Clearance* clearance) noexcept nogil:
    """How far from a tight place the margin is waived."""
    return max(3.0, 4 * clearance.margin)


cdef inline bint is_west_of(Vec3 one, Vec3 other) noexcept nogil:
    return one.x < other.x


cdef int waive_near(Clearance* clearance, vector[Vec3]* tight) except -1 nogil:
    """Sorts the places. The caller keeps them alive, and calls this again after a change."""
    sort(tight.begin(), tight.end(), is_west_of)
    clearance.tight, clearance.tight_count = tight.data(), tight.size()


cdef inline bint is_waived(const Clearance* clearance, Vec3 place) noexcept nogil:
    """There may be thousands of tight places, so it looks only at those that are near along x."""
    if not clearance.tight_count:
        return False
    cdef double waiver = waiver_of(clearance)
    cdef const Vec3* end = clearance.tight + clearance.tight_count
    cdef const Vec3* tight = lower_bound(clearance.tight, end, padded(place, -waiver), is_west_of)
    while tight < end and tight.x <= place.x + waiver:
        if distance(place, tight[0]) < waiver:
            return True
        tight += 1
    return False


cdef bint has_room(const Clearance* clearance, Segment chord, double bulge) noexcept nogil:
    """For a chord that is in sight."""
    cdef bint waives_a = is_waived(clearance, chord.a), waives_b = is_waived(clearance, chord.b)
    cdef double share
    if waives_a or waives_b:
        if bulge and not capsule_is_free(clearance.space, chord, bulge):
            return False
        share = waiver_of(clearance) / (distance(chord.a, chord.b) + 1e-12)
        if share * (waives_a + waives_b) >= 1:
            return True
        chord = Segment(lerp(chord.a, chord.b, share * waives_a), lerp(chord.b, chord.a, share * waives_b))
    return clearance.margin + bulge == 0 or capsule_is_free(clearance.space, chord, clearance.margin + bulge)


cdef inline bint is_in_sight(const Clearance* clearance, Vec3 a, Vec3 b) noexcept nogil:
    cdef const Space* space = clearance.space
    return is_inside(space, a) and is_inside(space, b) and first_hit(space, a, b, clearance.tie) > 1


cdef bint leg_is_clear(const Clearance* clearance, Vec3 a, Vec3 b) noexcept nogil:
    """The ends may be anywhere. Quickest to fail near `a`."""
    return is_in_sight(clearance, a, b) and has_room(clearance, Segment(a, b), 0)


cdef inline double bulge_of(Cubic curve) noexcept nogil:
    """The inner control points never weigh more than 3/4 together."""
    cdef Segment chord = Segment(curve.a, curve.d)
    cdef double one = offset_from_segment(curve.b, chord), other = offset_from_segment(curve.c, chord)
    cdef double bulge = 0.75 * max(one, other) if one + other < INFINITY else INFINITY  # max would lose a NaN
    return 0 if bulge < STRAIGHT else bulge


cdef double first_unproved(const Clearance* clearance, Cubic curve, double resolution) noexcept nogil:
    """The parameter up to which the curve is proved clear, or infinity if all of it is.

    It gives up on a part that bulges less than `resolution`, or with 0 once the part is as small as a point.
    """
    cdef double bulge = bulge_of(curve)
    cdef Segment chord = Segment(curve.a, curve.d)
    if is_in_sight(clearance, curve.a, curve.d) and has_room(clearance, chord, bulge + clearance.blur):
        return INFINITY
    if not is_inside(clearance.space, curve.a):
        return 0
    if not (resolution <= bulge < INFINITY and bulge + distance(curve.a, curve.d) >= PINPOINT):
        return 0
    cdef Vec3 ab = lerp(curve.a, curve.b, 0.5), bc = lerp(curve.b, curve.c, 0.5), cd = lerp(curve.c, curve.d, 0.5)
    cdef Vec3 abc = lerp(ab, bc, 0.5), bcd = lerp(bc, cd, 0.5), middle = lerp(abc, bcd, 0.5)
    cdef double unproved = first_unproved(clearance, Cubic(curve.a, ab, abc, middle), resolution)
    if unproved <= 1:
        return unproved / 2
    return 0.5 + first_unproved(clearance, Cubic(middle, bcd, cd, curve.d), resolution) / 2


cdef double mean_factor(CostIntegrator* integrator, const Vec3* places, int count) noexcept nogil:
    cdef double length = 1e-300
    cdef int i
    for i in range(1, count):
        length += distance(places[i - 1], places[i])
    return way_cost(integrator, places, count) / length


cdef bint strays(
    const Clearance* clearance, const Vec3* new, int new_count, const Vec3* old, int old_count
) noexcept nogil:
    """Whether legs lead through costlier space than those that they would replace. Length alone does not count."""
    cdef CostIntegrator* integrator = clearance.integrator
    return integrator and mean_factor(integrator, new, new_count) > LEEWAY * mean_factor(integrator, old, old_count)


def first_fault(Tier tier not None, const double[:, :, ::1] controls):
    """Of cubics in voxels from the anchor: the first that is not proved clear and its parameter there, or `None`."""
    cdef Clearance clearance = Clearance(&tier.space, CHECKING, 0, NULL, 0, NULL, 0)
    cdef double unproved = INFINITY
    cdef Py_ssize_t i = 0
    cdef const double* row
    cdef Cubic curve
    with nogil:
        for i in range(controls.shape[0]):
            row = &controls[i, 0, 0]
            curve = Cubic(row_of(row), row_of(row + 3), row_of(row + 6), row_of(row + 9))
            unproved = first_unproved(&clearance, curve, 0)
            if unproved <= 1:
                break
    return (i, unproved) if unproved <= 1 else None
