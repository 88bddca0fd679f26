"""Disjoint sets in an array of parents. A set's root is its least member, so numbering follows the members' order."""

from libc.stdint cimport int32_t


cdef inline int32_t _root(int32_t* parents, int32_t member) noexcept nogil:
    while parents[member] != member:
        parents[member] = parents[parents[member]]
        member = parents[member]
    return member


cdef inline void unite(int32_t* parents, int32_t a, int32_t b) noexcept nogil:
    a, b = _root(parents, a), _root(parents, b)
    parents[max(a, b)] = min(a, b)


cdef inline void separate(int32_t* parents, int32_t count) noexcept nogil:
    cdef int32_t member
    for member in range(count):
        parents[member] = member


cdef inline int32_t number_sets(int32_t* parents, int32_t count) noexcept nogil:
    """Replaces each parent with the number of its set, and returns how many there are."""
    cdef int32_t member, sets = 0
    for member in range(count):
        if parents[member] == member:
            parents[member] = sets
            sets += 1
        else:
            parents[member] = parents[parents[member]]
    return sets
