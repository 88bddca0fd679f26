"""A ramp: the quickest change of velocity along a straight line in velocity space, from and to zero acceleration.

Its acceleration and jerk point one way, so their limits hold as norms. Its velocity stays between the first and the
last, so any convex limit that those keep, such as speed or climb rate, holds throughout.
"""

cdef struct Limits:  # in voxels and seconds
    double speed
    double accel
    double jerk
    double climb
    double descent
    const FlowGrid* flow  # that the three speeds are through; may be NULL
    double drift  # the speed that its values are shares of
    const double* fastest  # for each section: the most level speed over the ground; may be infinite
    const double* holds  # for each stop, in seconds

cdef struct Timing:  # of a ramp
    double easing  # at full jerk, at each end
    double steady  # at full acceleration, in between

cdef struct Piece:  # of a trajectory, with constant jerk
    double duration
    Vec3 place
    Vec3 velocity
    Vec3 acceleration
    Vec3 jerk

cdef struct Ramp:
    Piece pieces[3]


cdef inline Timing timing_of(const Limits* limits, double change) noexcept nogil:
    cdef double easing = limits.accel / limits.jerk
    if change > limits.accel * easing:
        return Timing(easing, change / limits.accel - easing)
    return Timing(sqrt(change / limits.jerk), 0)


cdef inline double ramp_time(const Limits* limits, double change) noexcept nogil:
    cdef Timing timing = timing_of(limits, change)
    return 2 * timing.easing + timing.steady


cdef inline double ramp_length(const Limits* limits, double one, double other) noexcept nogil:
    """Between two speeds on a straight leg."""
    return (one + other) / 2 * ramp_time(limits, abs(one - other))


cdef inline double ramp_sag(const Limits* limits, double change) noexcept nogil:
    """How far inside a corner a ramp passes."""
    cdef Timing timing = timing_of(limits, change)
    cdef double easing = timing.easing, half = timing.steady / 2
    return limits.jerk * easing * (easing * easing / 6 + easing * half / 2 + half * half / 2)


cdef inline Piece coasting(double duration, Vec3 place, Vec3 velocity) noexcept nogil:
    return Piece(duration, place, velocity, Vec3(0, 0, 0), Vec3(0, 0, 0))


cdef inline Piece following(Piece piece, double duration, Vec3 jerk) noexcept nogil:
    cdef double t = piece.duration
    cdef Vec3 pace = plus(piece.velocity, scaled(plus(piece.acceleration, scaled(piece.jerk, t / 3)), t / 2))
    cdef Vec3 velocity = plus(piece.velocity, scaled(plus(piece.acceleration, scaled(piece.jerk, t / 2)), t))
    cdef Vec3 acceleration = plus(piece.acceleration, scaled(piece.jerk, t))
    return Piece(duration, plus(piece.place, scaled(pace, t)), velocity, acceleration, jerk)


cdef inline Ramp ramp_from(const Limits* limits, Vec3 place, Vec3 first, Vec3 last, double change) noexcept nogil:
    """`change` is the distance between the two velocities, as the caller has rounded it. It is above 0."""
    cdef Timing timing = timing_of(limits, change)
    cdef Vec3 jerk = scaled(minus(last, first), limits.jerk / (distance(first, last) + 1e-300))
    cdef Ramp ramp
    ramp.pieces[0] = Piece(timing.easing, place, first, Vec3(0, 0, 0), jerk)
    ramp.pieces[1] = following(ramp.pieces[0], timing.steady, Vec3(0, 0, 0))
    ramp.pieces[2] = following(ramp.pieces[1], timing.easing, scaled(jerk, -1))
    return ramp


cdef inline Cubic cubic_of(Piece piece) noexcept nogil:
    cdef Piece end = following(piece, 0, piece.jerk)
    cdef double third = piece.duration / 3
    return Cubic(
        piece.place, plus(piece.place, scaled(piece.velocity, third)), minus(end.place, scaled(end.velocity, third)),
        end.place,
    )
