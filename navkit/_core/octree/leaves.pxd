"""Whole-mask operations on a leaf: 4x4x4 voxels in one uint64, with voxel (x, y, z) at bit x + 4y + 16z."""

from libc.stdint cimport uint64_t

from navkit._core.common.vectors cimport Int3

cdef extern from "intrinsics.h":
    int lowest_bit "navkit_lowest_bit"(uint64_t mask) noexcept nogil  # the mask must not be 0

cdef extern from "<stdint.h>":
    const uint64_t WHOLE_LEAF "UINT64_MAX"

cdef enum:
    LEAF_LEVEL = 2  # a cube of level n has a side of 2**n voxels


cdef inline uint64_t leaf_bit(Int3 voxel) noexcept nogil:
    return 1ULL << ((voxel.x & 3) | (voxel.y & 3) << 2 | (voxel.z & 3) << 4)


cdef inline Int3 first_voxel(Int3 leaf, uint64_t mask) noexcept nogil:
    """The voxel of the lowest bit of `mask`, in the leaf that holds the voxel `leaf`."""
    cdef int bit = lowest_bit(mask)
    return Int3(leaf.x & ~3 | bit & 3, leaf.y & ~3 | bit >> 2 & 3, leaf.z & ~3 | bit >> 4)


cdef inline uint64_t _bits_between(int a, int b, int width) noexcept nogil:
    """The fields from a to b, either way round, each `width` bits wide."""
    return (1ULL << width << width * max(a, b)) - (1ULL << width * min(a, b))


cdef inline uint64_t box_mask(Int3 a, Int3 b) noexcept nogil:
    """The box with two voxels of one leaf as opposite corners."""
    return (
        _bits_between(a.x & 3, b.x & 3, 1) * 0x1111111111111111ULL
        & _bits_between(a.y & 3, b.y & 3, 4) * 0x0001000100010001ULL
        & _bits_between(a.z & 3, b.z & 3, 16)
    )


cdef inline uint64_t across_face(uint64_t mask, int axis, bint upward) noexcept nogil:
    """The voxels of the next leaf along `axis` that share a face with those of `mask`."""
    cdef uint64_t low_layer = 0x1111111111111111ULL if axis == 0 else 0x000F000F000F000FULL if axis == 1 else 0xFFFFULL
    cdef int shift = 3 << 2 * axis
    return mask >> shift & low_layer if upward else (mask & low_layer) << shift


cdef inline uint64_t with_neighbours(uint64_t mask) noexcept nogil:
    """`mask` and all that shares a face with it."""
    cdef uint64_t along_x = (mask & 0x7777777777777777ULL) << 1 | (mask & 0xEEEEEEEEEEEEEEEEULL) >> 1
    cdef uint64_t along_y = (mask & 0x0FFF0FFF0FFF0FFFULL) << 4 | (mask & 0xFFF0FFF0FFF0FFF0ULL) >> 4
    return mask | along_x | along_y | mask << 16 | mask >> 16


cdef inline uint64_t piece_of(uint64_t seed, uint64_t free) noexcept nogil:
    """The voxels of `free` that are joined to `seed` through faces."""
    cdef uint64_t before = 0
    while seed != before and seed != free:
        before = seed
        seed = with_neighbours(with_neighbours(seed) & free) & free
    return seed
