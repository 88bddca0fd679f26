"""Dilation by box-to-box distance, with shifts of whole slices.

A voxel is blocked when the gap between its box and a blocked one's is less than the radius. In each slice that is a
disc, stored as the half-width of each of its rows. The discs of the slices nearer to the source contain those farther
off, so one disc is grown from the outside in and stamped on each slice on the way. A run of equal slices, as
upright walls give, shares one disc.
"""

cdef double TOLERANCE = 1e-9  # voxels: 0.3 m is three voxels of 0.1 m, whichever way the division rounds


cpdef int reach_of(double radius) noexcept:
    """How many voxels a dilation by `radius` voxels reaches along an axis."""
    return max(<int>ceil(radius - TOLERANCE), 1) if radius > 0 else 0


cpdef enum Metric:  # between two voxels
    GAP  # of their nearest points
    SPAN  # of their farthest
    LEVEL_GAP  # as GAP, within one slice


cdef inline int squared_length(int offset, Metric metric) noexcept nogil:
    if metric == SPAN:
        return (offset + 1) * (offset + 1)
    return (offset - 1) * (offset - 1) if offset else 0


cdef bint is_empty(const uint64_t* words, Py_ssize_t count) noexcept nogil:
    cdef uint64_t seen = 0
    cdef Py_ssize_t i
    for i in range(count):
        seen |= words[i]
    return seen == 0


cdef vectorised widen(uint64_t* target, const uint64_t* source, Py_ssize_t count) noexcept nogil:
    """Grows by a voxel along x. Bits that pass from one row's end to the next row's start stay in the halo."""
    cdef Py_ssize_t i
    for i in range(count):
        target[i] = source[i] | source[i] << 1 | source[i] >> 1
    for i in range(1, count):
        target[i] |= source[i - 1] >> 63
    for i in range(1, count):
        target[i - 1] |= source[i] << 63


cdef vectorised merge(uint64_t* target, const uint64_t* source, Py_ssize_t count) noexcept nogil:
    merge_words(target, source, count)


@cython.final
@cython.internal
cdef class Ball:
    cdef int reach
    cdef Py_ssize_t slice_words
    cdef vector[int] half_widths  # by |dz| and |dy|, each from 0 to reach + 1; -1 where the row misses the ball
    cdef vector[uint64_t] widened  # the source slice grown along x by 0, 1, ... reach
    cdef vector[uint64_t] disc

    def __cinit__(self, double radius, Metric metric, Py_ssize_t slice_words):
        self.reach, self.slice_words = reach_of(radius), slice_words
        self.widened.resize((self.reach + 1) * slice_words)
        self.disc.resize(slice_words)
        cdef double limit = max(radius - TOLERANCE, 0.5) ** 2
        cdef int dx, dy, dz, across
        for dz in range(self.reach + 2):
            for dy in range(self.reach + 2):
                dx = -1
                across = squared_length(dy, metric) + squared_length(dz, metric)
                while squared_length(dx + 1, metric) + across < limit and not (dz and metric == LEVEL_GAP):
                    dx += 1
                self.half_widths.push_back(dx)

    cdef inline int half_width(self, int dy, int dz) noexcept nogil:
        return self.half_widths[dz * (self.reach + 2) + dy]

    cdef inline uint64_t* widened_by(self, int half_width) noexcept nogil:
        return self.widened.data() + half_width * self.slice_words

    cdef void grow_disc(self, int dz, Py_ssize_t row_words) noexcept nogil:
        """From the disc at dz + 1 to the one at dz."""
        cdef Py_ssize_t shift
        cdef int dy, width
        for dy in range(self.reach + 1):
            width, shift = self.half_width(dy, dz), dy * row_words
            if width == self.half_width(dy, dz + 1):
                continue
            merge(self.disc.data() + shift, self.widened_by(width), self.slice_words - shift)
            if dy:
                merge(self.disc.data(), self.widened_by(width) + shift, self.slice_words - shift)

    cdef void stamp(self, const Bits* target, const uint64_t* source, int first, int last) noexcept nogil:
        """Blocks all that is near the source's slices from `first` to `last`, which are equal."""
        cdef int width, dz, z
        memcpy(self.widened_by(0), source, self.slice_words * sizeof(uint64_t))
        for width in range(self.reach):
            widen(self.widened_by(width + 1), self.widened_by(width), self.slice_words)
        memset(self.disc.data(), 0, self.slice_words * sizeof(uint64_t))
        for dz in range(self.reach, -1, -1):
            self.grow_disc(dz, target.row_words)
            if dz and last + dz < target.window.high.z:
                merge(slice_at(target, last + dz), self.disc.data(), self.slice_words)
            if dz and first - dz >= target.window.low.z:
                merge(slice_at(target, first - dz), self.disc.data(), self.slice_words)
        for z in range(first, last + 1):
            merge(slice_at(target, z), self.disc.data(), self.slice_words)


def extent_of(BitGrid grid not None):
    """The first voxel, and then one past the last, of the box round all that is blocked. Zeros if nothing is."""
    cdef const Bits* bits = &grid.bits
    cdef Int3 low = bits.window.high, high = bits.window.low
    cdef vector[uint64_t] shadow = vector[uint64_t](bits.row_words)  # of all rows
    cdef int x, y, z
    with nogil:
        for z in range(bits.window.low.z, bits.window.high.z):
            if is_empty(slice_at(bits, z), bits.slice_words):
                continue
            low.z, high.z = min(low.z, z), z + 1
            for y in range(bits.window.low.y, bits.window.high.y):
                if not is_empty(row_at(bits, y, z), bits.row_words):
                    low.y, high.y = min(low.y, y), max(high.y, y + 1)
                    merge_words(shadow.data(), row_at(bits, y, z), bits.row_words)
        for x in range(bits.window.low.x, bits.window.high.x):
            if shadow[x - bits.first_x >> 6] >> (x - bits.first_x & 63) & 1:
                low.x, high.x = min(low.x, x), x + 1
    return (low.x, low.y, low.z, high.x, high.y, high.z) if low.x < high.x else (0,) * 6


def dilated(BitGrid grid not None, double radius, CancelFlag cancel not None, Metric metric=GAP):
    """A copy of `grid` dilated by `radius` voxels. It is right from `reach_of(radius)` voxels inside its window."""
    cdef const Bits* source = &grid.bits
    low, high = source.window.low, source.window.high
    cdef BitGrid result = BitGrid((low.x, low.y, low.z), (high.x, high.y, high.z))
    cdef Ball ball = Ball(radius, metric, source.slice_words)
    cdef size_t slice_bytes = source.slice_words * sizeof(uint64_t)
    cdef int first = low.z, z
    with nogil:
        for z in range(source.window.low.z + 1, source.window.high.z + 1):
            if z == source.window.high.z or memcmp(slice_at(source, z), slice_at(source, first), slice_bytes):
                if not cancel.requested and not is_empty(slice_at(source, first), source.slice_words):
                    ball.stamp(&result.bits, slice_at(source, first), first, z - 1)
                first = z
    return result
