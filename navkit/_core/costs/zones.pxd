"""The shape of a zone, against segments and boxes. All of it is exact."""

from libc.math cimport INFINITY, sqrt
from libc.stdint cimport int32_t

from navkit._core.common.segments cimport Box, Segment, Stretch, is_within, meets, stretch_inside
from navkit._core.common.vectors cimport Vec3, clamped, dot, highest, lerp, minus

cdef enum Form:
    BOX
    BALL
    CYLINDER
    PRISM

cdef enum Overlap:
    APART
    PARTLY
    WHOLLY

cdef struct Edge:  # of a prism, which lies on its left
    double x
    double y
    double next_x
    double next_y

cdef struct Zone:
    Form form
    Box box  # round it, which cuts it off
    Vec3 centre  # of a ball or a cylinder
    double radius  # likewise
    const Edge* edges  # of a prism
    int32_t edge_count
    int32_t group  # zones of one group count as one
    double factor  # of costs inside it
    double grain  # the largest cell that shows its shape

cdef struct Passage:  # of a segment into or out of a zone
    double t  # the fraction of the segment
    const Zone* zone
    int step  # 1 into it, -1 out


cdef inline Vec3 _seen_by(const Zone* zone, Vec3 offset) noexcept nogil:
    return Vec3(offset.x, offset.y, offset.z if zone.form == BALL else 0)


cdef inline Stretch _within_radius(const Zone* zone, Segment segment) noexcept nogil:
    cdef Vec3 start = _seen_by(zone, minus(segment.a, zone.centre)), way = _seen_by(zone, minus(segment.b, segment.a))
    cdef double square = dot(way, way), excess = dot(start, start) - zone.radius * zone.radius
    if square == 0:
        return Stretch(0, 1) if excess <= 0 else Stretch(1, 0)
    cdef double middle = -dot(start, way) / square, half = middle * middle - excess / square
    return Stretch(middle - sqrt(half), middle + sqrt(half)) if half > 0 else Stretch(1, 0)


cdef inline int _side_of(Vec3 a, Vec3 way, double x, double y) noexcept nogil:
    return way.x * (y - a.y) > way.y * (x - a.x)


cdef inline double _crossing(const Edge* edge, Vec3 a, Vec3 way) noexcept nogil:
    """Where the line from `a` along `way` meets the edge's, in plan view."""
    cdef double dx = edge.next_x - edge.x, dy = edge.next_y - edge.y, across = way.x * dy - way.y * dx
    return ((edge.x - a.x) * dy - (edge.y - a.y) * dx) / across if across != 0 else 0


cdef inline int _prism_passages(const Zone* zone, Segment segment, Stretch inside, Passage* out) noexcept nogil:
    cdef Vec3 way = minus(segment.b, segment.a)
    cdef bint is_upright = way.x == 0 and way.y == 0
    cdef const Edge* edge
    cdef int count = 0, step, i
    cdef double t
    way.x += is_upright
    for i in range(zone.edge_count):
        edge = &zone.edges[i]
        step = _side_of(segment.a, way, edge.x, edge.y) - _side_of(segment.a, way, edge.next_x, edge.next_y)
        if step:
            t = _crossing(edge, segment.a, way)
            if is_upright:
                t = INFINITY if t > 0 else 0
            out[count] = Passage(min(max(t, inside.begin), inside.end), zone, step)
            count += 1
    return count


cdef inline int passages_of(const Zone* zone, Segment segment, Passage* out) noexcept nogil:
    """Lists them in no order, and returns how many: two at most, or one for each edge."""
    cdef Stretch inside = stretch_inside(segment, zone.box), near
    if inside.begin >= inside.end:
        return 0
    if zone.form == PRISM:
        return _prism_passages(zone, segment, inside, out)
    if zone.form != BOX:
        near = _within_radius(zone, segment)
        inside = Stretch(max(inside.begin, near.begin), min(inside.end, near.end))
    out[0], out[1] = Passage(inside.begin, zone, 1), Passage(inside.end, zone, -1)
    return 2 if inside.begin < inside.end else 0


cdef inline Overlap _prism_overlap(const Zone* zone, Box box) noexcept nogil:
    cdef Vec3 centre = lerp(box.low, box.high, 0.5), east = Vec3(1, 0, 0)
    cdef const Edge* edge
    cdef int winding = 0, step, i
    for i in range(zone.edge_count):
        edge = &zone.edges[i]
        if meets(Segment(Vec3(edge.x, edge.y, centre.z), Vec3(edge.next_x, edge.next_y, centre.z)), box):
            return PARTLY
        step = _side_of(centre, east, edge.x, edge.y) - _side_of(centre, east, edge.next_x, edge.next_y)
        if step and _crossing(edge, centre, east) <= 0:
            winding += step
    return WHOLLY if winding else APART


cdef inline Overlap _round_overlap(const Zone* zone, Box box) noexcept nogil:
    cdef Vec3 near = _seen_by(zone, minus(clamped(zone.centre, box.low, box.high), zone.centre))
    cdef Vec3 far = _seen_by(zone, highest(minus(box.high, zone.centre), minus(zone.centre, box.low)))
    cdef double square = zone.radius * zone.radius
    if dot(near, near) >= square:
        return APART
    return WHOLLY if dot(far, far) <= square else PARTLY


cdef inline Overlap overlap_of(const Zone* zone, Box box) noexcept nogil:
    """How much of a box that overlaps the zone's own is in the zone."""
    cdef Overlap overlap = WHOLLY
    if zone.form != BOX:
        overlap = _prism_overlap(zone, box) if zone.form == PRISM else _round_overlap(zone, box)
    return PARTLY if overlap == WHOLLY and not is_within(box, zone.box) else overlap
