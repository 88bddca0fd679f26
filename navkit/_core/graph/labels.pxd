"""The connected parts of a brick's free voxels, found by joining runs along x. Repeated rows and slices share runs."""

from libc.stdint cimport int32_t, uint16_t, uint32_t
from libc.string cimport memcmp, memcpy

from navkit._core.common.union_find cimport number_sets, unite
from navkit._core.common.vectors cimport Int3
from navkit._core.octree.bricks cimport BRICK_SIDE, Brick

cdef enum:
    MAX_RUNS = BRICK_SIDE * BRICK_SIDE * BRICK_SIDE // 2

cdef struct Labels:
    uint16_t first_runs[BRICK_SIDE][BRICK_SIDE]  # of each row, by z and y
    int32_t parts[MAX_RUNS]  # of each run
    int32_t run_count
    int32_t part_count


cdef inline uint32_t run_starts(uint32_t row) noexcept nogil:
    return row & ~(row << 1)


cdef inline int _run_holding(uint32_t row, uint32_t bit) noexcept nogil:
    """Counted from the row's first. Rows have few runs, so a loop beats counting bits."""
    cdef uint32_t starts = run_starts(row) & (bit | bit - 1)
    cdef int run = -1
    while starts:
        starts &= starts - 1
        run += 1
    return run


cdef inline void _join_rows(Labels* labels, uint32_t a, int first_a, uint32_t b, int first_b) noexcept nogil:
    cdef uint32_t contacts = run_starts(a & b), bit
    while contacts:
        bit = contacts & (0 - contacts)
        contacts ^= bit
        unite(labels.parts, first_a + _run_holding(a, bit), first_b + _run_holding(b, bit))


cdef inline int _add_runs(Labels* labels, uint32_t row) noexcept nogil:
    cdef int first = labels.run_count
    cdef uint32_t starts = run_starts(row)
    while starts:
        starts &= starts - 1
        labels.parts[labels.run_count] = labels.run_count
        labels.run_count += 1
    return first


cdef inline void _label_slice(Labels* labels, const Brick* brick, int z) noexcept nogil:
    cdef uint32_t row, beside = 0, below = 0, diagonal = 0
    cdef int y, first = 0, first_beside = 0, first_below = 0
    for y in range(brick.size.y):
        row = brick.rows[z][y]
        if z:
            below, first_below = brick.rows[z - 1][y], labels.first_runs[z - 1][y]
        if row == beside:
            if below != diagonal:
                _join_rows(labels, row, first, below, first_below)
        elif row == below:
            first = first_below
            if beside != diagonal:
                _join_rows(labels, row, first, beside, first_beside)
        else:
            first = _add_runs(labels, row)
            _join_rows(labels, row, first, beside, first_beside)
            _join_rows(labels, row, first, below, first_below)
        labels.first_runs[z][y] = first
        beside, first_beside, diagonal = row, first, below


cdef inline void label_brick(Labels* labels, const Brick* brick) noexcept nogil:
    """Parts are numbered in the order of their first voxels."""
    cdef int z
    labels.run_count = 0
    for z in range(brick.size.z):
        if z and memcmp(brick.rows[z], brick.rows[z - 1], sizeof(brick.rows[0])) == 0:
            memcpy(labels.first_runs[z], labels.first_runs[z - 1], brick.size.y * sizeof(uint16_t))
        else:
            _label_slice(labels, brick, z)
    labels.part_count = number_sets(labels.parts, labels.run_count)


cdef inline int32_t label_at(const Labels* labels, const Brick* brick, Int3 voxel) noexcept nogil:
    """The part of a free voxel, given from the brick's corner."""
    cdef int run = _run_holding(brick.rows[voxel.z][voxel.y], 1U << voxel.x)
    return labels.parts[labels.first_runs[voxel.z][voxel.y] + run]
