"""Sight lines: an exact walk through the voxels that a segment meets.

After Amanatides and Woo, "A Fast Voxel Traversal Algorithm for Ray Tracing" (1987). Here it steps over whole free
cubes, and where the segment passes through an edge or a corner, to within rounding, every voxel that meets there must
be free. So the voxels walked are always joined through faces, and the answer does not hang on how a tie was rounded.
"""

cdef double STRIDE = 0.125  # voxels, on the way out of what a point is in

cdef enum:
    MIRROR = 1 << 20  # voxels; no volume is larger
    FRACTION_BITS = 30  # of the fixed point in which places are compared with planes

cdef struct Ray:  # mirrored, so that it rises along every axis
    Vec3 origin
    Vec3 inverse  # of the direction
    Vec3 fixed_origin  # in fixed point, plus the tie
    Vec3 fixed_direction
    Int3 flip  # XOR with this mirrors a voxel index, or mirrors it back
    int64_t off_plane  # the bits that are all 0 in a coordinate within the tie of a plane

cdef struct Exit:  # from a cube
    double t  # the fraction of the segment; 1 where it ends in the cube
    Int3 voxel  # the next one, mirrored
    Int3 on_plane  # 1 for each axis on which the place is between two voxels


cdef inline Ray ray_between(Vec3 a, Vec3 b, int tie) noexcept nogil:
    cdef Vec3 d = minus(b, a)
    cdef Ray ray
    ray.flip = Int3((d.x < 0) * (MIRROR - 1), (d.y < 0) * (MIRROR - 1), (d.z < 0) * (MIRROR - 1))
    ray.origin = Vec3(fabs((d.x < 0) * MIRROR - a.x), fabs((d.y < 0) * MIRROR - a.y), fabs((d.z < 0) * MIRROR - a.z))
    d = Vec3(fabs(d.x), fabs(d.y), fabs(d.z))
    ray.inverse = Vec3(1 / (d.x + 1e-100), 1 / (d.y + 1e-100), 1 / (d.z + 1e-100))
    ray.fixed_origin = plus(scaled(ray.origin, 1 << FRACTION_BITS), Vec3(tie, tie, tie))
    ray.off_plane = (1 << FRACTION_BITS) - 2 * tie
    ray.fixed_direction = scaled(d, 1 << FRACTION_BITS)
    return ray


cdef inline Int3 mirrored(const Ray* ray, Int3 voxel) noexcept nogil:
    return Int3(voxel.x ^ ray.flip.x, voxel.y ^ ray.flip.y, voxel.z ^ ray.flip.z)


cdef inline Exit leave_cube(const Ray* ray, Int3 voxel, int level) noexcept nogil:
    cdef int inside = (1 << level) - 1
    cdef double t = min(
        min((((voxel.x | inside) + 1) - ray.origin.x) * ray.inverse.x, 1.0),
        min(
            (((voxel.y | inside) + 1) - ray.origin.y) * ray.inverse.y,
            (((voxel.z | inside) + 1) - ray.origin.z) * ray.inverse.z,
        ),
    )
    cdef Vec3 place = plus(ray.fixed_origin, scaled(ray.fixed_direction, t))
    cdef int64_t x = <int64_t>place.x, y = <int64_t>place.y, z = <int64_t>place.z
    return Exit(
        t,
        Int3(x >> FRACTION_BITS, y >> FRACTION_BITS, z >> FRACTION_BITS),
        Int3(not x & ray.off_plane, not y & ray.off_plane, not z & ray.off_plane),
    )


cdef inline bint is_tie(Exit way) noexcept nogil:
    return way.on_plane.x + way.on_plane.y + way.on_plane.z > 1


cdef bint touches_blocked(const Space* space, const Ray* ray, Exit way) noexcept nogil:
    cdef int x, y, z
    for z in range(way.voxel.z - way.on_plane.z, way.voxel.z + 1):
        for y in range(way.voxel.y - way.on_plane.y, way.voxel.y + 1):
            for x in range(way.voxel.x - way.on_plane.x, way.voxel.x + 1):
                if is_blocked(space, mirrored(ray, Int3(x, y, z))):
                    return True
    return False


cdef inline uint64_t leaf_span(const Ray* ray, Int3 voxel, Exit way) noexcept nogil:
    """The box of a leaf's voxels between the ray's way in and its way out."""
    cdef Int3 last = Int3(min(way.voxel.x, voxel.x | 3), min(way.voxel.y, voxel.y | 3), min(way.voxel.z, voxel.z | 3))
    return box_mask(mirrored(ray, voxel), mirrored(ray, last))


cdef inline Exit cross_leaf(const Ray* ray, Int3 voxel, uint64_t blocked) noexcept nogil:
    """Steps through single voxels until the leaf or the ray ends, or something calls for a closer look."""
    cdef Exit way = leave_cube(ray, voxel, 0)
    while (
        way.t < 1 and not is_tie(way)
        and (way.voxel.x ^ voxel.x) | (way.voxel.y ^ voxel.y) | (way.voxel.z ^ voxel.z) < 1 << LEAF_LEVEL
        and not blocked & leaf_bit(mirrored(ray, way.voxel))
    ):
        way = leave_cube(ray, way.voxel, 0)
    return way


cdef double first_hit(const Space* space, Vec3 a, Vec3 b, Tie tie) noexcept nogil:
    """The fraction of the way from a to b at which the segment first meets a blocked voxel, or infinity."""
    return walk(space, a, b, tie)


cdef vectorised_double walk(const Space* space, Vec3 a, Vec3 b, Tie tie) noexcept nogil:
    a = settled(space, a)
    cdef Ray ray = ray_between(a, settled(space, b), tie)
    cdef Exit way = Exit(0, mirrored(&ray, voxel_of(a)), Int3(0, 0, 0))
    cdef Int3 voxel
    cdef Cell cell
    while way.t < 1:
        voxel = way.voxel
        cell = cell_at(space, mirrored(&ray, voxel))
        if cell.blocked & leaf_bit(mirrored(&ray, voxel)):
            return way.t
        if is_tie(way):
            if touches_blocked(space, &ray, way):
                return way.t
            way = leave_cube(&ray, voxel, 0)  # a plane that counts as crossed may be part of the next tie too
            continue
        way = leave_cube(&ray, voxel, cell.level)
        if cell.blocked and cell.blocked & leaf_span(&ray, voxel, way):
            way = cross_leaf(&ray, voxel, cell.blocked)
    return INFINITY


cdef bint exits_only(const Space* barrier, Vec3 place, Vec3 target) noexcept nogil:
    """Whether the segment meets no blocked voxel once it is out of those that it starts in."""
    cdef double farthest = 2 * distance(Vec3(0, 0, 0), barrier.top)
    if distance(place, target) > farthest:  # far outside the bounds, where the steps would never end
        place = lerp(target, place, farthest / distance(place, target))
    cdef double step = STRIDE / (distance(place, target) + 1e-12), t = 0
    while t < 1 and is_blocked(barrier, voxel_at(barrier, lerp(place, target, t))):
        t += step
    return sees(barrier, lerp(place, target, min(t, 1.0)), target)
