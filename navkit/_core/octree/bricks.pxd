"""A brick: an aligned cube of up to 32 voxels a side, small enough to work on in the first-level cache."""

from libc.stdint cimport uint32_t, uint64_t

from navkit._core.common.vectors cimport Int3
from navkit._core.octree.bitgrid cimport Bits, row_at

cdef enum:
    BRICK_SIDE = 32  # at most
    BRICK_LEAVES = 8

cdef enum Content:
    FREE
    BLOCKED
    MIXED

cdef struct Brick:
    Int3 size  # of the part inside the volume
    uint32_t rows[BRICK_SIDE][BRICK_SIDE]  # by z and y; bit x is 1 where free, and 0 outside the volume


cdef inline int brick_level_of(int chunk_level) noexcept nogil:
    """A chunk is at least four bricks wide where it can be, which leaves room for three levels of clusters."""
    return min(max(chunk_level - 2, 2), 5)


cdef inline uint32_t low_bits(int count) noexcept nogil:
    return <uint32_t>((1ULL << count) - 1)


cdef inline Content load_brick(Brick* brick, const Bits* bits, Int3 low, Int3 size) noexcept nogil:
    cdef int x = low.x - bits.first_x, y, z
    cdef uint32_t inside = low_bits(size.x), any_free = 0, all_free = inside, row
    cdef const uint64_t* words
    if size.y < BRICK_SIDE or size.z < BRICK_SIDE:
        clear_brick(brick)
    brick.size = size
    for z in range(size.z):
        words = row_at(bits, low.y, low.z + z) + (x >> 6)
        for y in range(size.y):
            row = <uint32_t>(~words[y * bits.row_words] >> (x & 63)) & inside
            brick.rows[z][y] = row
            any_free |= row
            all_free &= row
    if all_free == inside:
        return FREE
    return MIXED if any_free else BLOCKED


cdef inline void clear_brick(Brick* brick) noexcept nogil:
    cdef int y, z
    for z in range(BRICK_SIDE):
        for y in range(BRICK_SIDE):
            brick.rows[z][y] = 0


cdef inline void _swap_fields(uint64_t* words, int apart, uint64_t low_fields) noexcept nogil:
    cdef uint64_t changed
    cdef int i
    for i in range(8):
        if not i & apart:
            changed = (words[i] >> 4 * apart ^ words[i + apart]) & low_fields
            words[i + apart] ^= changed
            words[i] ^= changed << 4 * apart


cdef inline void _transpose_nibbles(uint64_t* words) noexcept nogil:
    """Transposes the two 8x8 tables of nibbles in the halves of eight words: sixteen rows to eight leaves, or back."""
    _swap_fields(words, 4, 0x0000FFFF0000FFFFULL)
    _swap_fields(words, 2, 0x00FF00FF00FF00FFULL)
    _swap_fields(words, 1, 0x0F0F0F0F0F0F0F0FULL)


cdef inline void read_leaves(const Brick* brick, int y, int z, uint64_t* leaves) noexcept nogil:
    """The free voxels of the eight leaves along x that start at row `y` of slice `z`."""
    cdef int i
    for i in range(8):
        leaves[i] = brick.rows[z + (i >> 2)][y + (i & 3)] | <uint64_t>brick.rows[z + 2 + (i >> 2)][y + (i & 3)] << 32
    _transpose_nibbles(leaves)


cdef inline void write_leaves(Brick* brick, int y, int z, uint64_t* leaves) noexcept nogil:
    """The inverse of `read_leaves`. It overwrites `leaves`."""
    cdef int i
    _transpose_nibbles(leaves)
    for i in range(8):
        brick.rows[z + (i >> 2)][y + (i & 3)] = <uint32_t>leaves[i]
        brick.rows[z + 2 + (i >> 2)][y + (i & 3)] = <uint32_t>(leaves[i] >> 32)
