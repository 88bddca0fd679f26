"""A current or wind on a grid, as a share of a vehicle's speed. It is linear between cells' centres and times."""

from libc.math cimport fabs, sqrt

from navkit._core.common.vectors cimport Int3, Vec3, dot, lerp, row_of, scaled

cdef struct FlowGrid:
    const double* values  # three for each cell, time slowest and then x; NULL where there is none
    const double* times  # in seconds from the departure
    int time_count  # 1 where it is steady
    Int3 shape
    Vec3 first  # the centre of the first cell
    Vec3 density  # cells in a voxel
    double scale  # from a value to a share
    double speed  # the vehicle's, in voxels a second
    double step  # voxels of any way over which it changes little; infinite where it is uniform and steady
    Vec3 samples  # that show how it changes, for each voxel along an axis
    double time_samples  # likewise for each second
    double fastest  # its highest share
    Vec3 strongest  # the shares of speed, rise and sink that the vehicle can hold its place in


cdef inline bint is_changing(const FlowGrid* flow) noexcept nogil:
    return flow != NULL and flow.time_count > 1


cdef inline double _along(double place, double first, double density, int count) noexcept nogil:
    return min(max((place - first) * density, 0.0), count - 1.0)


cdef inline Vec3 _in_column(const double* low, double z) noexcept nogil:
    return lerp(row_of(low), row_of(low + 3), z) if z else row_of(low)


cdef inline Vec3 _in_plane(const double* low, Py_ssize_t row, double y, double z) noexcept nogil:
    return lerp(_in_column(low, z), _in_column(low + row, z), y) if y else _in_column(low, z)


cdef inline Vec3 _in_cell(const double* low, Py_ssize_t plane, Py_ssize_t row, Vec3 share) noexcept nogil:
    """A share of 0 reads no further, so the last cell needs none after it."""
    cdef Vec3 near = _in_plane(low, row, share.y, share.z)
    return lerp(near, _in_plane(low + plane, row, share.y, share.z), share.x) if share.x else near


cdef inline Vec3 flow_at(const FlowGrid* flow, Vec3 place, double time) noexcept nogil:
    """Beyond its cells and its times it is as at the nearest."""
    cdef double x = _along(place.x, flow.first.x, flow.density.x, flow.shape.x)
    cdef double y = _along(place.y, flow.first.y, flow.density.y, flow.shape.y)
    cdef double z = _along(place.z, flow.first.z, flow.density.z, flow.shape.z)
    cdef Py_ssize_t row = 3 * flow.shape.z, plane = row * flow.shape.y, grid = plane * flow.shape.x
    cdef int before = 0, left = flow.time_count - 1
    while left > 1:
        before += left // 2 if flow.times[before + left // 2] <= time else 0
        left -= left // 2
    cdef const double* low = flow.values + before * grid + <int>x * plane + <int>y * row + 3 * <int>z
    cdef Vec3 share = Vec3(x - <int>x, y - <int>y, z - <int>z), value = _in_cell(low, plane, row, share)
    if left and time > flow.times[before]:
        time = (time - flow.times[before]) / (flow.times[before + 1] - flow.times[before])
        value = lerp(value, _in_cell(low + grid, plane, row, share), min(time, 1.0))
    return scaled(value, flow.scale)


cdef inline double samples_along(const FlowGrid* flow, Vec3 way, double length) noexcept nogil:
    """How many show the flow along a leg, whose direction is the unit vector `way`."""
    cdef double across = dot(flow.samples, Vec3(fabs(way.x), fabs(way.y), fabs(way.z)))
    return length * min(across + flow.time_samples / flow.speed, 1 / flow.step)


cdef inline bint is_too_strong(const FlowGrid* flow, Vec3 share) noexcept nogil:
    cdef Vec3 most = flow.strongest
    return dot(share, share) > most.x * most.x or share.z > most.y or -share.z > most.z


cdef inline double ground_speed(Vec3 flow, Vec3 way, double speed) noexcept nogil:
    """Over the ground along the unit vector `way`. A flow that is too strong is avoided, and here merely slow."""
    cdef double along = dot(flow, way)
    return max(along + sqrt(max(speed * speed - dot(flow, flow) + along * along, 0.0)), 1e-3 * speed)
