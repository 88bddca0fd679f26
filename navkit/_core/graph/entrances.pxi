"""Entrances: the connected patches of a face between two bricks in which the voxels on both sides are free.

A face is rows of bits: u counts the bits and v the rows, along the two other axes in order.
"""

cdef struct Face:
    uint32_t rows[BRICK_SIDE + 1]  # 1 where both sides are free; the one after the last is 0
    int width  # in voxels along u
    int height  # and along v

cdef struct Rectangle:
    int u
    int v
    int width
    int height


cdef inline uint32_t _blocked_row(const Bits* bits, int x, int y, int z) noexcept nogil:
    return <uint32_t>(row_at(bits, y, z)[(x - bits.first_x) >> 6] >> ((x - bits.first_x) & 63))


cdef inline uint32_t blocked_across_x(const Bits* bits, Int3 low, int count) noexcept nogil:
    """Along y from `low`, where the voxel or the one before it in x is blocked."""
    cdef const uint64_t* row = row_at(bits, low.y, low.z)
    cdef int upper = low.x - bits.first_x, lower = upper - 1
    cdef uint64_t upper_bit = 1ULL << (upper & 63), lower_bit = 1ULL << (lower & 63)
    cdef uint32_t blocked = 0
    row += count * bits.row_words
    for _ in range(count):
        row -= bits.row_words
        blocked = 2 * blocked + ((row[upper >> 6] & upper_bit | row[lower >> 6] & lower_bit) != 0)
    return blocked


cdef inline void load_face(
    Face* face, const Bits* bits, Int3 low, Int3 size, int axis, const uint32_t* across_x
) noexcept nogil:
    """The face below the brick that starts at `low`. For the axis 0, `across_x` has what is blocked in its rows."""
    cdef uint32_t blocked
    cdef int v
    face.width, face.height = size.y if axis == 0 else size.x, size.y if axis == 2 else size.z
    for v in range(face.height):
        if axis == 0:
            blocked = across_x[v]
        elif axis == 1:
            blocked = _blocked_row(bits, low.x, low.y, low.z + v) | _blocked_row(bits, low.x, low.y - 1, low.z + v)
        else:
            blocked = _blocked_row(bits, low.x, low.y + v, low.z) | _blocked_row(bits, low.x, low.y + v, low.z - 1)
        face.rows[v] = ~blocked & low_bits(face.width)
    face.rows[face.height] = 0


cdef inline uint32_t _runs_touching(uint32_t row, uint32_t seeds) noexcept nogil:
    cdef uint32_t found = 0, run
    while row & seeds:
        run = row & ~(row + (row & (0 - row)))
        found |= run if run & seeds else 0
        row ^= run
    return found


cdef inline bint _spread(Face* face, Face* entrance, int source, int target) noexcept nogil:
    cdef uint32_t reached = _runs_touching(face.rows[target], entrance.rows[source])
    entrance.rows[target] |= reached
    face.rows[target] ^= reached
    return reached != 0


cdef inline bint take_entrance(Face* face, Face* entrance) noexcept nogil:
    """Moves the face's first entrance into `entrance`, if there is one left."""
    cdef int first = 0, v
    cdef bint grown = True
    while first < face.height and not face.rows[first]:
        first += 1
    if first == face.height:
        return False
    entrance.width, entrance.height = face.width, face.height
    for v in range(face.height + 1):
        entrance.rows[v] = 0
    entrance.rows[first] = _runs_touching(face.rows[first], face.rows[first] & (0 - face.rows[first]))
    face.rows[first] ^= entrance.rows[first]
    while grown:
        grown = False
        for v in range(first + 1, face.height):
            _spread(face, entrance, v - 1, v)
        for v in range(face.height - 1, first, -1):
            grown |= _spread(face, entrance, v, v - 1)
    return True


cdef inline Rectangle _larger(Rectangle best, uint32_t columns, int v, int height) noexcept nogil:
    """`best`, or a larger rectangle over one run of `columns`."""
    cdef int u, width
    while columns:
        u = lowest_bit(columns)
        width = lowest_bit(~(<uint64_t>columns >> u))
        if width * height > best.width * best.height:
            best = Rectangle(u, v, width, height)
        columns &= ~low_bits(u + width)
    return best


cdef inline Rectangle take_rectangle(Face* entrance) noexcept nogil:
    """Removes the largest rectangle of the entrance. It has no area if nothing was left."""
    cdef Rectangle best = Rectangle(0, 0, 0, 0)
    cdef uint32_t columns
    cdef int first, v
    for first in range(entrance.height):
        if first and not entrance.rows[first] & ~entrance.rows[first - 1]:
            continue  # any rectangle from here could start a row sooner
        columns, v = entrance.rows[first], first
        while columns:
            v += 1
            if columns & ~entrance.rows[v]:
                best = _larger(best, columns, first, v - first)
                columns &= entrance.rows[v]
    for v in range(best.v, best.v + best.height):
        entrance.rows[v] ^= low_bits(best.width) << best.u
    return best
