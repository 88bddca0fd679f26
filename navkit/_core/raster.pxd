"""Which cells of a unit grid a triangle touches, a row at a time.

The separating axis test of a triangle and a box (Akenine-Moller, 2001) is linear in the box's centre, so each axis
bounds x within a row, or else y within a slice. The cost follows the rows touched, not the bounding box. Every axis is
measured against all three corners, so rounding in its direction cannot lose a cell, and no triangle needs an area.
"""

from libc.math cimport fabs

from navkit._core.vectors cimport Vec3, Window, ceil_int, cross, dot, floor_int, highest, lowest, minus, plus

cdef struct Triangle:
    Vec3 a
    Vec3 b
    Vec3 c

cdef struct Interval:  # of cell centres
    double low
    double high

cdef struct Run:  # of cells; empty where first > last
    int first
    int last

cdef struct Band:  # the centres that one axis allows: `allowed`, moved by per_y * y + per_z * z
    Interval allowed
    double per_y
    double per_z

cdef struct Bands:
    Band items[10]
    int count

cdef struct Raster:
    Interval x  # the bounding box, inside the window
    Interval y
    Interval z
    Bands y_by_slice
    Bands x_by_slice
    Bands x_by_row


cdef inline Run cells_in(Interval centres) noexcept nogil:
    if not centres.low <= centres.high:
        return Run(0, -1)
    return Run(ceil_int(centres.low - 0.5), floor_int(centres.high - 0.5))


cdef inline Interval narrowed(Interval centres, const Bands* bands, double y, double z) noexcept nogil:
    cdef double shift
    cdef int i
    for i in range(bands.count):
        shift = bands.items[i].per_y * y + bands.items[i].per_z * z
        centres.low = max(centres.low, bands.items[i].allowed.low + shift)
        centres.high = min(centres.high, bands.items[i].allowed.high + shift)
    return centres


cdef inline void set_bounding_box(Raster* raster, const Triangle* triangle, Vec3 reach, Window window) noexcept nogil:
    """`reach` is half the size of the box that stands at each cell's centre."""
    cdef Vec3 low = minus(lowest(lowest(triangle.a, triangle.b), triangle.c), reach)
    cdef Vec3 high = plus(highest(highest(triangle.a, triangle.b), triangle.c), reach)
    raster.x = Interval(max(low.x, <double>window.low.x), min(high.x, <double>window.high.x))
    raster.y = Interval(max(low.y, <double>window.low.y), min(high.y, <double>window.high.y))
    raster.z = Interval(max(low.z, <double>window.low.z), min(high.z, <double>window.high.z))
    raster.y_by_slice.count = raster.x_by_slice.count = raster.x_by_row.count = 0


cdef inline void _add_band(Bands* bands, Interval along, double lead, double per_y, double per_z) noexcept nogil:
    cdef double inverse = 1 / lead, a = along.low * inverse, b = along.high * inverse
    bands.items[bands.count] = Band(Interval(min(a, b), max(a, b)), -per_y * inverse, -per_z * inverse)
    bands.count += 1


cdef inline void _add_axis(Raster* raster, const Triangle* triangle, Vec3 reach, Vec3 axis) noexcept nogil:
    cdef Vec3 size = Vec3(fabs(axis.x), fabs(axis.y), fabs(axis.z))
    cdef double negligible = 1e-15 * (size.x + size.y + size.z) + 1e-100
    if (size.x > negligible) + (size.y > negligible) + (size.z > negligible) < 2:
        return  # the bounding box has it
    cdef double a = dot(axis, triangle.a), b = dot(axis, triangle.b), c = dot(axis, triangle.c)
    cdef Interval along = Interval(min(a, b, c) - dot(size, reach), max(a, b, c) + dot(size, reach))
    if size.x <= negligible:
        _add_band(&raster.y_by_slice, along, axis.y, 0, axis.z)
    elif size.y <= negligible:
        _add_band(&raster.x_by_slice, along, axis.x, 0, axis.z)
    else:
        _add_band(&raster.x_by_row, along, axis.x, axis.y, axis.z)


cdef inline void _add_edge(Raster* raster, const Triangle* triangle, Vec3 reach, Vec3 edge) noexcept nogil:
    _add_axis(raster, triangle, reach, Vec3(0, -edge.z, edge.y))
    _add_axis(raster, triangle, reach, Vec3(edge.z, 0, -edge.x))
    _add_axis(raster, triangle, reach, Vec3(-edge.y, edge.x, 0))


cdef inline void set_bands(Raster* raster, const Triangle* triangle, Vec3 reach) noexcept nogil:
    """Narrows the raster from the bounding box to the triangle."""
    _add_axis(raster, triangle, reach, cross(minus(triangle.b, triangle.a), minus(triangle.c, triangle.a)))
    _add_edge(raster, triangle, reach, minus(triangle.b, triangle.a))
    _add_edge(raster, triangle, reach, minus(triangle.c, triangle.b))
    _add_edge(raster, triangle, reach, minus(triangle.a, triangle.c))


cdef inline int _is_wide(Interval centres) noexcept nogil:
    cdef Run run = cells_in(centres)
    return run.last > run.first


cdef inline bint fills_its_box(const Raster* raster, Window window) noexcept nogil:
    """Whether the box is one line of cells, uncut by the window. Most small triangles need no more than this."""
    return (
        _is_wide(raster.x) + _is_wide(raster.y) + _is_wide(raster.z) < 2
        and window.low.x < raster.x.low and raster.x.high < window.high.x
        and window.low.y < raster.y.low and raster.y.high < window.high.y
        and window.low.z < raster.z.low and raster.z.high < window.high.z
    )


cdef inline void set_raster(Raster* raster, const Triangle* triangle, Vec3 reach, Window window) noexcept nogil:
    set_bounding_box(raster, triangle, reach, window)
    if not fills_its_box(raster, window):
        set_bands(raster, triangle, reach)
