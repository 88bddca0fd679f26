"""Points and voxel indices. Kernels measure in voxels from the volume's anchor; an axis is 0, 1 or 2."""

from libc.math cimport sqrt

cdef struct Vec3:
    double x
    double y
    double z

cdef struct Int3:
    int x
    int y
    int z

cdef struct Window:  # a box of voxels
    Int3 low
    Int3 high  # one past the last


cdef inline Vec3 plus(Vec3 a, Vec3 b) noexcept nogil:
    return Vec3(a.x + b.x, a.y + b.y, a.z + b.z)


cdef inline Vec3 minus(Vec3 a, Vec3 b) noexcept nogil:
    return Vec3(a.x - b.x, a.y - b.y, a.z - b.z)


cdef inline Vec3 scaled(Vec3 a, double factor) noexcept nogil:
    return Vec3(a.x * factor, a.y * factor, a.z * factor)


cdef inline double dot(Vec3 a, Vec3 b) noexcept nogil:
    return a.x * b.x + a.y * b.y + a.z * b.z


cdef inline double norm(Vec3 a) noexcept nogil:
    return sqrt(dot(a, a))


cdef inline Vec3 cross(Vec3 a, Vec3 b) noexcept nogil:
    return Vec3(a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x)


cdef inline double squared_distance(Vec3 a, Vec3 b) noexcept nogil:
    return dot(minus(a, b), minus(a, b))


cdef inline double distance(Vec3 a, Vec3 b) noexcept nogil:
    return sqrt(squared_distance(a, b))


cdef inline Vec3 unit(Vec3 a) noexcept nogil:
    """Zero stays zero."""
    return scaled(a, 1 / (sqrt(dot(a, a)) + 1e-300))


cdef inline Vec3 lerp(Vec3 a, Vec3 b, double t) noexcept nogil:
    return plus(a, scaled(minus(b, a), t))


cdef inline Vec3 lowest(Vec3 a, Vec3 b) noexcept nogil:
    return Vec3(min(a.x, b.x), min(a.y, b.y), min(a.z, b.z))


cdef inline Vec3 highest(Vec3 a, Vec3 b) noexcept nogil:
    return Vec3(max(a.x, b.x), max(a.y, b.y), max(a.z, b.z))


cdef inline Vec3 clamped(Vec3 a, Vec3 low, Vec3 high) noexcept nogil:
    return lowest(highest(a, low), high)


cdef inline Vec3 padded(Vec3 a, double margin) noexcept nogil:
    return Vec3(a.x + margin, a.y + margin, a.z + margin)


cdef inline double coordinate(Vec3 a, int axis) noexcept nogil:
    return a.x if axis == 0 else a.y if axis == 1 else a.z


cdef inline Vec3 with_coordinate(Vec3 a, int axis, double value) noexcept nogil:
    return Vec3(value if axis == 0 else a.x, value if axis == 1 else a.y, value if axis == 2 else a.z)


cdef inline int floor_int(double value) noexcept nogil:
    """Quicker than the library's floor, which is a call on the oldest x86-64."""
    cdef int whole = <int>value
    return whole - (whole > value)


cdef inline int ceil_int(double value) noexcept nogil:
    cdef int whole = <int>value
    return whole + (whole < value)


cdef inline Vec3 corner_of(Int3 voxel) noexcept nogil:
    return Vec3(voxel.x, voxel.y, voxel.z)


cdef inline Int3 voxel_of(Vec3 point) noexcept nogil:
    """For a point with no negative coordinate."""
    return Int3(<int>point.x, <int>point.y, <int>point.z)


cdef inline int index_along(Int3 a, int axis) noexcept nogil:
    return a.x if axis == 0 else a.y if axis == 1 else a.z


cdef inline Int3 stepped(Int3 a, int axis, int steps) noexcept nogil:
    return Int3(a.x + steps * (axis == 0), a.y + steps * (axis == 1), a.z + steps * (axis == 2))


cdef inline Int3 on_face(int axis, int u, int v) noexcept nogil:
    """An offset across `axis`: u and v go along the two other axes, in order."""
    return Int3(0, u, v) if axis == 0 else Int3(u, 0, v) if axis == 1 else Int3(u, v, 0)


cdef inline Int3 nearest_voxel(Int3 a, Int3 first, Int3 last) noexcept nogil:
    """Of those in the box from `first` to `last`."""
    return Int3(min(max(a.x, first.x), last.x), min(max(a.y, first.y), last.y), min(max(a.z, first.z), last.z))


cdef inline Int3 moved(Int3 a, Int3 offset) noexcept nogil:
    return Int3(a.x + offset.x, a.y + offset.y, a.z + offset.z)


cdef inline Int3 offset_from(Int3 a, Int3 origin) noexcept nogil:
    return Int3(a.x - origin.x, a.y - origin.y, a.z - origin.z)


cdef inline Int3 coarser(Int3 a, int levels) noexcept nogil:
    return Int3(a.x >> levels, a.y >> levels, a.z >> levels)


cdef inline Int3 finer(Int3 a, int levels) noexcept nogil:
    return Int3(a.x << levels, a.y << levels, a.z << levels)


cdef inline Int3 cube_low(Int3 voxel, int level) noexcept nogil:
    """The first voxel of the aligned cube of side 2**level that holds `voxel`."""
    cdef int keep = -(1 << level)
    return Int3(voxel.x & keep, voxel.y & keep, voxel.z & keep)


cdef inline int level_spanning(Int3 a, Int3 b) noexcept nogil:
    """Of the smallest cube that holds both voxels."""
    cdef int level = 0
    while ((a.x ^ b.x) | (a.y ^ b.y) | (a.z ^ b.z)) >> level:
        level += 1
    return level


cdef inline Int3 octant_low(Int3 low, int level, int octant) noexcept nogil:
    """The first voxel of a child of the cube at `low`. Octants count in Morton order: x + 2y + 4z."""
    return moved(low, finer(Int3(octant & 1, octant >> 1 & 1, octant >> 2), level - 1))


cdef inline int octant_toward(Int3 low, int level, Vec3 place) noexcept nogil:
    """The child of the cube at `low` that is nearest to `place`. XOR with it puts the nearer octants first."""
    cdef Vec3 middle = padded(corner_of(low), 1 << (level - 1))
    return (place.x >= middle.x) | (place.y >= middle.y) << 1 | (place.z >= middle.z) << 2


cdef inline bint is_below(Int3 a, Int3 high) noexcept nogil:
    """Whether 0 <= a < high on every axis."""
    return <unsigned>a.x < <unsigned>high.x and <unsigned>a.y < <unsigned>high.y and <unsigned>a.z < <unsigned>high.z


cdef inline Int3 clipped_size(Int3 low, int level, Int3 high) noexcept nogil:
    """How many voxels of the cube at `low` come before `high`, on each axis."""
    cdef int side = 1 << level
    return Int3(min(side, high.x - low.x), min(side, high.y - low.y), min(side, high.z - low.z))


cdef inline Py_ssize_t flat_index(Int3 a, Int3 shape) noexcept nogil:
    """Position in a table whose x runs fastest."""
    return (<Py_ssize_t>a.z * shape.y + a.y) * shape.x + a.x


cdef inline Int3 table_place(Py_ssize_t index, Int3 shape) noexcept nogil:
    """The inverse of `flat_index`."""
    return Int3(index % shape.x, index // shape.x % shape.y, index // shape.x // shape.y)


cdef inline Int3 offset_in_block(int index, int reach) noexcept nogil:
    """Counts through the (2 * reach + 1)**3 voxels about (0, 0, 0), x fastest."""
    cdef int side = 2 * reach + 1
    return moved(table_place(index, Int3(side, side, side)), Int3(-reach, -reach, -reach))


cdef inline Py_ssize_t table_size(Int3 shape) noexcept nogil:
    return <Py_ssize_t>shape.x * shape.y * shape.z


cdef inline Int3 cubes_across(Int3 size, int level) noexcept nogil:
    """How many cubes of side 2**level it takes to cover `size` voxels."""
    cdef int spare = (1 << level) - 1
    return coarser(Int3(size.x + spare, size.y + spare, size.z + spare), level)


cdef inline Vec3 row_of(const double* row) noexcept nogil:
    return Vec3(row[0], row[1], row[2])


cdef inline void set_row(double* row, Vec3 a) noexcept nogil:
    row[0], row[1], row[2] = a.x, a.y, a.z


cdef inline Int3 as_int3(object triple):
    return Int3(triple[0], triple[1], triple[2])


cdef inline Vec3 as_vec3(object triple):
    return Vec3(triple[0], triple[1], triple[2])
