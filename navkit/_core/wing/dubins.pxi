"""The shortest way of bounded curvature between two poses in the plane: the best of six words, from turning circles.

That it is one of those is shown by Dubins, "On Curves of Minimal Length with a Constraint on Average Curvature" (1957).
"""

cdef struct Word:  # in radians, to the left, and in radii
    double first
    double straight
    double middle
    double last
    double length  # infinite if there is no such path

cdef double TOUCHING = 1e-7  # radians or radii: what rounding may leave of nothing


cdef inline double turn_to(double change, int side) noexcept nogil:
    """The least turn to that side which changes the heading so."""
    cdef double turn = side * change + TOUCHING
    return side * max(turn - 2 * M_PI * floor(turn / (2 * M_PI)) - TOUCHING, 0.0)


cdef inline Vec3 between_centres(Pose start, Pose goal, double radius, int side, int goal_side) noexcept nogil:
    cdef Vec3 offset = scaled(minus(goal.place, start.place), 1 / radius)
    offset.x += side * sin(start.heading) - goal_side * sin(goal.heading)
    offset.y += goal_side * cos(goal.heading) - side * cos(start.heading)
    return offset


cdef Word with_straight(Pose start, Pose goal, double radius, int side, int goal_side) noexcept nogil:
    cdef Vec3 offset = between_centres(start, goal, radius, side, goal_side)
    cdef double gap = hypot(offset.x, offset.y), aside = side - goal_side
    if gap < fabs(aside) - TOUCHING:
        return Word(0, 0, 0, 0, INFINITY)
    cdef double straight = sqrt(max(gap * gap - aside * aside, 0.0))
    cdef double heading = atan2(offset.y, offset.x) + atan2(aside, straight) if gap > TOUCHING else start.heading
    cdef double first = turn_to(heading - start.heading, side), last = turn_to(goal.heading - heading, goal_side)
    return Word(first, straight, 0, last, fabs(first) + straight + fabs(last))


cdef Word turns_only(Pose start, Pose goal, double radius, int side) noexcept nogil:
    """To that side, the other, and that side again. Only a middle turn of over half a circle can be the shortest."""
    cdef Vec3 offset = between_centres(start, goal, radius, side, side)
    cdef double gap = hypot(offset.x, offset.y)
    if gap > 4:
        return Word(0, 0, 0, 0, INFINITY)
    cdef double lean = acos(gap / 4), heading = atan2(offset.y, offset.x) + side * (lean + M_PI / 2)
    cdef double first = turn_to(heading - start.heading, side), middle = -side * (M_PI + 2 * lean)
    cdef double last = turn_to(goal.heading - heading - middle, side)
    return Word(first, 0, middle, last, fabs(first) + fabs(middle) + fabs(last))


cdef Word shortest_word(Pose start, Pose goal, double radius) noexcept nogil:
    cdef Word best = Word(0, 0, 0, 0, INFINITY), word
    cdef int kind, side
    for kind in range(6):
        side = 1 - 2 * (kind & 1)
        if kind < 4:
            word = with_straight(start, goal, radius, side, 1 - (kind & 2))
        else:
            word = turns_only(start, goal, radius, side)
        best = word if word.length < best.length - TOUCHING else best
    return best


def dubins(start, double start_heading, goal, double goal_heading, double radius):
    """The first turn, the straight, the middle turn and the last turn. Angles are in radians, anticlockwise from x."""
    cdef Word word = shortest_word(Pose(as_vec3(start), start_heading, 0), Pose(as_vec3(goal), goal_heading, 0), radius)
    return word.first, word.straight * radius, word.middle, word.last
