"""A binary min-heap of entries that are single integers: a float32 priority, which is not negative, then an index.

Every search uses it. None lowers a priority in place: each pushes again, and has its own few lines to pass over stale
entries, since they differ in when a node is final. Ties go to the lower index.
"""

from libc.stdint cimport int32_t, uint32_t, uint64_t
from libc.string cimport memcpy
from libcpp.vector cimport vector

ctypedef vector[uint64_t] Heap


cdef inline uint64_t heap_entry(float priority, int32_t index) noexcept nogil:
    cdef uint32_t bits
    memcpy(&bits, &priority, sizeof(bits))
    return <uint64_t>bits << 32 | <uint32_t>index


cdef inline int32_t entry_index(uint64_t entry) noexcept nogil:
    return <int32_t><uint32_t>entry


cdef inline float entry_priority(uint64_t entry) noexcept nogil:
    cdef uint32_t bits = entry >> 32
    cdef float priority
    memcpy(&priority, &bits, sizeof(bits))
    return priority


cdef inline void _rise(uint64_t* entries, size_t hole, uint64_t entry) noexcept nogil:
    while hole and entries[(hole - 1) >> 1] > entry:
        entries[hole] = entries[(hole - 1) >> 1]
        hole = (hole - 1) >> 1
    entries[hole] = entry


cdef inline int heap_push(Heap* heap, uint64_t entry) except -1 nogil:
    heap.push_back(entry)
    _rise(heap.data(), heap.size() - 1, entry)


cdef inline uint64_t heap_pop(Heap* heap) noexcept nogil:
    """Sinks the hole to the bottom first, which needs no branch on the entries."""
    cdef uint64_t* entries = heap.data()
    cdef uint64_t least = entries[0]
    cdef size_t last = heap.size() - 1, hole = 0, child = 1
    while child < last:
        child += entries[child + 1] < entries[child]
        entries[hole] = entries[child]
        hole, child = child, 2 * child + 1
    if hole < last:
        _rise(entries, hole, entries[last])
    heap.pop_back()
    return least
