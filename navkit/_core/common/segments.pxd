"""Segments against boxes."""

from navkit._core.common.vectors cimport (
    Vec3, clamped, coordinate, distance, dot, highest, lerp, lowest, minus, padded, squared_distance,
)

cdef struct Segment:
    Vec3 a
    Vec3 b

cdef struct Box:
    Vec3 low
    Vec3 high

cdef struct Stretch:  # of a segment, in fractions of it; empty where begin > end
    double begin
    double end


cdef inline Box box_round(Segment segment) noexcept nogil:
    return Box(lowest(segment.a, segment.b), highest(segment.a, segment.b))


cdef inline Box grown(Box box, double margin) noexcept nogil:
    return Box(padded(box.low, -margin), padded(box.high, margin))


cdef inline bint _is_under(Vec3 a, Vec3 b) noexcept nogil:
    return (a.x <= b.x) & (a.y <= b.y) & (a.z <= b.z)


cdef inline bint overlaps(Box a, Box b) noexcept nogil:
    return _is_under(a.low, b.high) & _is_under(b.low, a.high)


cdef inline bint is_within(Box inner, Box outer) noexcept nogil:
    return _is_under(outer.low, inner.low) & _is_under(inner.high, outer.high)


cdef inline double offset_from_segment(Vec3 place, Segment segment) noexcept nogil:
    cdef Vec3 change = minus(segment.b, segment.a)
    cdef double along = dot(minus(place, segment.a), change) / (dot(change, change) + 1e-300)
    return distance(place, lerp(segment.a, segment.b, min(max(along, 0.0), 1.0)))


cdef inline Stretch stretch_inside(Segment segment, Box box) noexcept nogil:
    cdef Stretch inside = Stretch(0, 1)
    cdef double start, change, low, high
    cdef int axis
    for axis in range(3):
        start = coordinate(segment.a, axis)
        change = coordinate(segment.b, axis) - start
        low, high = coordinate(box.low, axis) - start, coordinate(box.high, axis) - start
        if change == 0 and (low > 0 or high < 0):
            return Stretch(1, 0)
        if change != 0:
            low, high = low / change, high / change
            inside = Stretch(max(inside.begin, min(low, high)), min(inside.end, max(low, high)))
    return inside


cdef inline bint meets(Segment segment, Box box) noexcept nogil:
    cdef Stretch inside = stretch_inside(segment, box)
    return inside.begin <= inside.end


cdef inline double _slope_at(Segment segment, Box box, double t) noexcept nogil:
    cdef Vec3 place = lerp(segment.a, segment.b, t)
    return dot(minus(place, clamped(place, box.low, box.high)), minus(segment.b, segment.a))


cdef inline double squared_gap(Segment segment, Box box) noexcept nogil:
    """The least squared distance.

    Along the segment it is convex, and its slope is linear between the box's six planes: so close in on the slope's
    zero plane by plane, then interpolate.
    """
    cdef Stretch about = Stretch(0, 1)
    cdef double start, change, t
    cdef int plane
    for plane in range(6):
        start = coordinate(segment.a, plane >> 1)
        change = coordinate(segment.b, plane >> 1) - start
        t = (coordinate(box.high if plane & 1 else box.low, plane >> 1) - start) / change if change != 0 else 0
        if about.begin < t < about.end:
            about = Stretch(t, about.end) if _slope_at(segment, box, t) < 0 else Stretch(about.begin, t)
    cdef double falling = _slope_at(segment, box, about.begin), rising = _slope_at(segment, box, about.end)
    t = 0 if falling >= 0 else 1 if rising <= 0 else falling / (falling - rising)
    cdef Vec3 place = lerp(segment.a, segment.b, about.begin + t * (about.end - about.begin))
    return squared_distance(place, clamped(place, box.low, box.high))
