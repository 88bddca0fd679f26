from libc.stdint cimport int32_t, uint64_t
from libcpp.vector cimport vector

from navkit._core.common.vectors cimport Int3, Window

cdef struct Bits:  # a dense block of voxels, 1 where blocked, in rows along x
    uint64_t* words
    Window window  # the voxels held
    int first_x  # the x of each row's bit 0: a multiple of 32, so no brick's row straddles two words
    Py_ssize_t row_words  # from one y to the next
    Py_ssize_t slice_words  # from one z to the next


cdef class BitGrid:
    cdef vector[uint64_t] storage
    cdef Bits bits  # points into `storage`


cdef inline uint64_t* slice_at(const Bits* bits, int z) noexcept nogil:
    return bits.words + (z - bits.window.low.z) * bits.slice_words


cdef inline uint64_t* row_at(const Bits* bits, int y, int z) noexcept nogil:
    return slice_at(bits, z) + (y - bits.window.low.y) * bits.row_words


cdef inline void block_run(const Bits* bits, int first, int last, int y, int z) noexcept nogil:
    """Blocks the voxels from `first` to `last` of one row, all inside the window."""
    cdef uint64_t* row = row_at(bits, y, z)
    cdef int begin = first - bits.first_x, end = last - bits.first_x, word
    cdef uint64_t mask = ~0ULL << (begin & 63)
    for word in range(begin >> 6, end >> 6):
        row[word] |= mask
        mask = ~0ULL
    row[end >> 6] |= mask & ~0ULL >> (63 - (end & 63))


cdef inline Window window_of(const int32_t* box) noexcept nogil:
    return Window(Int3(box[0], box[1], box[2]), Int3(box[3], box[4], box[5]))


cdef inline void block_window(const Bits* bits, Window box) noexcept nogil:
    """As far as it lies inside the grid's own."""
    cdef Window window = bits.window
    cdef int first = max(box.low.x, window.low.x), last = min(box.high.x, window.high.x) - 1, y, z
    if first > last:
        return
    for z in range(max(box.low.z, window.low.z), min(box.high.z, window.high.z)):
        for y in range(max(box.low.y, window.low.y), min(box.high.y, window.high.y)):
            block_run(bits, first, last, y, z)


cdef inline void merge_words(uint64_t* target, const uint64_t* source, Py_ssize_t count) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(count):
        target[i] |= source[i]
