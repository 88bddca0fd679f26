"""A steady current or wind on a grid, as a share of a vehicle's speed. It is linear between cells' centres."""

from libc.math cimport INFINITY, sqrt

from navkit._core.common.vectors cimport Int3, Vec3, dot, plus, row_of, scaled

cdef struct FlowGrid:
    const double* values  # three for each cell, x slowest; NULL where there is none
    Int3 shape
    Vec3 first  # the centre of the first cell
    Vec3 size  # of a cell
    double step  # voxels over which it changes little; infinite where it is uniform
    double fastest  # its highest share


cdef inline double _along(double place, double first, double size, int count) noexcept nogil:
    return min(max((place - first) / size, 0.0), count - 1.0)


cdef inline Vec3 flow_at(const FlowGrid* flow, Vec3 place) noexcept nogil:
    if flow.step == INFINITY:
        return row_of(flow.values)
    cdef double x = _along(place.x, flow.first.x, flow.size.x, flow.shape.x)
    cdef double y = _along(place.y, flow.first.y, flow.size.y, flow.shape.y)
    cdef double z = _along(place.z, flow.first.z, flow.size.z, flow.shape.z)
    cdef Py_ssize_t row = 3 * flow.shape.z, layer = row * flow.shape.y, offset
    cdef const double* low = flow.values + <int>x * layer + <int>y * row + 3 * <int>z
    cdef Vec3 total = Vec3(0, 0, 0)
    cdef double weight
    cdef int corner
    x, y, z = x - <int>x, y - <int>y, z - <int>z
    for corner in range(8):
        weight = (x if corner & 1 else 1 - x) * (y if corner & 2 else 1 - y) * (z if corner & 4 else 1 - z)
        if weight:
            offset = (corner & 1) * layer + (corner >> 1 & 1) * row + (corner >> 2) * 3
            total = plus(total, scaled(row_of(low + offset), weight))
    return total


cdef inline double ground_speed(Vec3 flow, Vec3 way, double speed) noexcept nogil:
    """Over the ground along the unit vector `way`. A flow that is too strong is blocked, and here merely slow."""
    cdef double along = dot(flow, way)
    return max(along + sqrt(max(speed * speed - dot(flow, flow) + along * along, 0.0)), 1e-3 * speed)
