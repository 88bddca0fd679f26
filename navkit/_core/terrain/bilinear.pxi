"""The bilinear surfaces through the centres of grids of heights. Each covers its cells that have a height.

Toward a cell that has none, a surface stays level, but counts as sloping as it does on the other side.
"""

cdef double TOUCH = 1e-6  # of a square's side: a cell that only touches it is not under it

cdef struct Quarter:  # of a cell: from its centre toward a corner, in cells
    double centre
    double along_x  # the rise to the next centre
    double along_y
    double twist
    double missing_x  # the rise that stands in where there is no next centre
    double missing_y


cdef inline double height_of(const HeightGrid* grid, Py_ssize_t x, Py_ssize_t y) noexcept nogil:
    return grid.heights[x * grid.depth + y] if 0 <= x < grid.width and 0 <= y < grid.depth else NAN


cdef inline double or_zero(double value) noexcept nogil:
    return 0 if isnan(value) else value


cdef Quarter quarter_of(const HeightGrid* grid, Py_ssize_t half_x, Py_ssize_t half_y) noexcept nogil:
    """By its place in half cells."""
    cdef Py_ssize_t x = half_x >> 1, y = half_y >> 1, sx = 1 if half_x & 1 else -1, sy = 1 if half_y & 1 else -1
    cdef double centre = height_of(grid, x, y)
    cdef double along_x = height_of(grid, x + sx, y) - centre, along_y = height_of(grid, x, y + sy) - centre
    return Quarter(
        centre,
        or_zero(along_x),
        or_zero(along_y),
        or_zero(height_of(grid, x + sx, y + sy) - centre - along_x - along_y),
        or_zero(centre - height_of(grid, x - sx, y)) if isnan(along_x) else 0,
        or_zero(centre - height_of(grid, x, y - sy)) if isnan(along_y) else 0,
    )


cdef inline double from_centre(double place, Py_ssize_t half) noexcept nogil:
    """In cells, of the nearest point of a half cell."""
    return min(max((place - (half >> 1) - 0.5) * (1 if half & 1 else -1), 0.0), 0.5)


cdef inline double height_in(const Quarter* quarter, double u, double v) noexcept nogil:
    return quarter.centre + quarter.along_x * u + (quarter.along_y + quarter.twist * u) * v


cdef inline Py_ssize_t half_at(double place, Py_ssize_t count) noexcept nogil:
    return <Py_ssize_t>floor(2 * min(max(place, 0.0), count - 0.25))


cdef double height_at(const HeightGrid* grid, double x, double y) noexcept nogil:
    x, y = (x - grid.west) / grid.dx, (y - grid.south) / grid.dy
    if not (-TOUCH <= x <= grid.width + TOUCH and -TOUCH <= y <= grid.depth + TOUCH):
        return NAN
    cdef Py_ssize_t half_x = half_at(x, grid.width), half_y = half_at(y, grid.depth)
    cdef Quarter quarter = quarter_of(grid, half_x, half_y)
    return height_in(&quarter, from_centre(x, half_x), from_centre(y, half_y))


cdef Relief relief_of(const HeightGrid* grid, double west, double south, double side) noexcept nogil:
    """On each quarter of a cell, both the height and the slope are extreme at corners."""
    cdef double near = TOUCH * side, far = side - near
    cdef double[2] xs = [(west - grid.west + near) / grid.dx, (west - grid.west + far) / grid.dx]
    cdef double[2] ys = [(south - grid.south + near) / grid.dy, (south - grid.south + far) / grid.dy]
    cdef Relief relief = Relief(INFINITY, -INFINITY, 0)
    if xs[1] < 0 or ys[1] < 0 or xs[0] > grid.width or ys[0] > grid.depth:
        return relief
    cdef Quarter quarter
    cdef Py_ssize_t half_x, half_y
    cdef double u, v, height, rise_x, rise_y
    cdef int corner
    for half_x in range(half_at(xs[0], grid.width), half_at(xs[1], grid.width) + 1):
        for half_y in range(half_at(ys[0], grid.depth), half_at(ys[1], grid.depth) + 1):
            quarter = quarter_of(grid, half_x, half_y)
            for corner in range(0 if isnan(quarter.centre) else 4):
                u, v = from_centre(xs[corner & 1], half_x), from_centre(ys[corner >> 1], half_y)
                height = height_in(&quarter, u, v)
                rise_x = quarter.along_x + quarter.missing_x + quarter.twist * v
                rise_y = quarter.along_y + quarter.missing_y + quarter.twist * u
                relief.low, relief.high = min(relief.low, height), max(relief.high, height)
                relief.slope = max(relief.slope, hypot(rise_x / grid.dx, rise_y / grid.dy))
    return relief


@cython.final
cdef class Surfaces:
    """Each grid has `heights`, an `origin` and a `cell_size`, as a `Terrain` does."""

    def __cinit__(self, grids):
        cdef const double[:, ::1] heights
        self.arrays = []
        for grid in grids:
            heights = grid.heights
            self.arrays.append(heights)
            (west, south), (dx, dy) = grid.origin, grid.cell_size
            self.grids.push_back(HeightGrid(&heights[0, 0], heights.shape[0], heights.shape[1], west, south, dx, dy))

    def lowest_at(self, const double[:, ::1] points, double[::1] heights):
        """The lowest surface over each world point's x and y, or NaN."""
        cdef Py_ssize_t row
        cdef size_t i
        with nogil:
            for row in range(points.shape[0]):
                heights[row] = NAN
                for i in range(self.grids.size()):
                    heights[row] = fmin(heights[row], height_at(&self.grids[i], points[row, 0], points[row, 1]))

    def lowest_in_squares(self, double west, double south, double side, double[:, ::1] heights):
        """Over each square of a grid, indexed [y, x]; infinity where there is no surface."""
        cdef Py_ssize_t x, y
        cdef size_t i
        heights[:, :] = INFINITY
        with nogil:
            for i in range(self.grids.size()):
                for x in range(heights.shape[1]):
                    for y in range(heights.shape[0]):
                        heights[y, x] = min(
                            heights[y, x], relief_of(&self.grids[i], west + x * side, south + y * side, side).low
                        )

    cdef double top_at(self, double x, double y) noexcept nogil:
        """The highest surface, or NaN."""
        cdef double top = NAN
        cdef size_t i
        for i in range(self.grids.size()):
            top = fmax(top, height_at(&self.grids[i], x, y))
        return top

    cdef Relief top_relief(self, double west, double south, double side) noexcept nogil:
        """Of the highest surface over a square. The slope is that of any which may be the highest somewhere in it."""
        cdef Relief top = Relief(INFINITY, -INFINITY, 0), relief
        cdef size_t i
        for i in range(self.grids.size()):
            relief = relief_of(&self.grids[i], west, south, side)
            if relief.low > relief.high:
                continue
            if top.low > top.high or relief.low > top.high:
                top = relief
            elif relief.high >= top.low:
                top = Relief(max(top.low, relief.low), max(top.high, relief.high), max(top.slope, relief.slope))
        return top
