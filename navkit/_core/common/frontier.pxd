"""What every search keeps beside its nodes: a table from keys to nodes, and a count of its work."""

from libc.stdint cimport int32_t, int64_t, uint64_t, uint8_t
from libc.string cimport memset
from libcpp.vector cimport vector

from navkit._core.common.vectors cimport Int3

cdef enum:
    UNSEEN = -1  # in place of a node
    FIRST_SLOTS = 512  # most searches are short, and clearing a large table would outlast them
    MAX_NODES = 1 << 30  # they are numbered in int32

cdef enum Progress:
    SEARCHING
    FOUND
    EXHAUSTED

cdef struct Slot:
    uint64_t key
    int32_t node  # UNSEEN where the slot is empty

cdef struct NodeTable:  # open addressing, at most half full
    vector[Slot] slots  # a power of two of them
    size_t used  # keys, and so nodes

cdef struct Cube:
    Int3 low
    int level

cdef struct SearchStats:
    int64_t voxel_expansions
    int64_t portal_expansions
    int64_t sight_lines
    bint records  # whether it lists the cubes that it visits
    vector[Cube] visited  # while it records
    vector[uint8_t] is_touched  # by chunk
    vector[int32_t] touched  # the chunks that `is_touched` marks


cdef inline int check_node_count(size_t count) except -1 nogil:
    if count >= MAX_NODES:
        with gil:
            raise MemoryError("a search has more nodes than it can number")


cdef inline int clear_table(NodeTable* table) except -1 nogil:
    table.slots.resize(FIRST_SLOTS)
    memset(table.slots.data(), UNSEEN, FIRST_SLOTS * sizeof(Slot))
    table.used = 0


cdef inline Slot* _slot_for(NodeTable* table, uint64_t key) noexcept nogil:
    cdef Slot* slots = table.slots.data()
    cdef size_t wrap = table.slots.size() - 1, i = (key ^ key >> 29) * 0x9E3779B97F4A7C15ULL >> 32 & wrap
    while slots[i].node != UNSEEN and slots[i].key != key:
        i = (i + 1) & wrap
    return &slots[i]


cdef inline int _grow(NodeTable* table) except -1 nogil:
    cdef vector[Slot] old
    cdef Slot slot
    check_node_count(table.used)
    old.resize(4 * table.slots.size(), Slot(0, UNSEEN))
    old.swap(table.slots)
    for slot in old:
        if slot.node != UNSEEN:
            _slot_for(table, slot.key)[0] = slot


cdef inline int32_t node_for(NodeTable* table, uint64_t key) except -1 nogil:
    """Nodes are numbered as their keys first come, so a new key's node is the count of those before it."""
    cdef Slot* slot = _slot_for(table, key)
    if slot.node != UNSEEN:
        return slot.node
    slot[0] = Slot(key, table.used)
    table.used += 1
    if 2 * table.used > table.slots.size():
        _grow(table)
    return table.used - 1


cdef inline int clear_stats(SearchStats* stats, size_t chunk_count) except -1 nogil:
    cdef int32_t chunk
    for chunk in stats.touched:
        stats.is_touched[chunk] = False
    stats.touched.clear()
    stats.visited.clear()
    stats.voxel_expansions = stats.portal_expansions = stats.sight_lines = 0
    if stats.is_touched.size() < chunk_count:
        stats.is_touched.resize(chunk_count)


cdef inline int touch_chunk(SearchStats* stats, int32_t chunk) except -1 nogil:
    if not stats.is_touched[chunk]:
        stats.touched.push_back(chunk)
        stats.is_touched[chunk] = True


cdef inline int note_visit(SearchStats* stats, Int3 low, int level) except -1 nogil:
    if stats.records:
        stats.visited.push_back(Cube(low, level))


cdef inline int32_t known_node(NodeTable* table, uint64_t key) noexcept nogil:
    """Or UNSEEN."""
    return _slot_for(table, key).node
