"""Points and triangles seen from above: the lowest and the highest of them in each square cell of a grid.

Grids are indexed [x, y] from the corner `origin`, and hold NaN where nothing has been seen.
"""

cdef enum:
    ROWS_PER_CHECK = 1 << 18  # for Ctrl-C

cdef double ON_EDGE = 1e-9  # cells: a centre on the edge between two triangles is in both

cdef struct Cells:
    double* low
    double* high
    Py_ssize_t width
    Py_ssize_t depth
    double west
    double south
    double per_unit


cdef Cells cells_of(origin, double size, double[:, ::1] low, double[:, ::1] high) except *:
    if low.shape[0] != high.shape[0] or low.shape[1] != high.shape[1] or not low.shape[0] * low.shape[1]:
        raise ValueError("low and high must have one shape, and some cells")
    return Cells(&low[0, 0], &high[0, 0], low.shape[0], low.shape[1], origin[0], origin[1], 1 / size)


cdef inline int check_signals_at_row(Py_ssize_t row) except -1 nogil:
    return check_signals() if row % ROWS_PER_CHECK == ROWS_PER_CHECK - 1 else 0


cdef inline Vec3 in_cells(const Cells* cells, const double* point) noexcept nogil:
    return Vec3((point[0] - cells.west) * cells.per_unit, (point[1] - cells.south) * cells.per_unit, point[2])


cdef inline Py_ssize_t index_of(const Cells* cells, Vec3 place) noexcept nogil:
    """-1 outside the grid."""
    if not (0 <= place.x < cells.width and 0 <= place.y < cells.depth):
        return -1
    return <Py_ssize_t>place.x * cells.depth + <Py_ssize_t>place.y


cdef inline void widen(const Cells* cells, Py_ssize_t index, double low, double high) noexcept nogil:
    cells.low[index] = cells.low[index] if cells.low[index] < low else low  # NaN compares false
    cells.high[index] = cells.high[index] if cells.high[index] > high else high


def grid_points(
    const double[:, ::1] points, const uint8_t[::1] chosen, origin, double size,
    double[:, ::1] low, double[:, ::1] high, int32_t[::1] counts,
):
    """`chosen` is a flag for each point, and `counts` is flat. Either may be None."""
    cdef Cells cells = cells_of(origin, size, low, high)
    cdef bint takes_all = chosen is None, is_counted = counts is not None
    cdef Py_ssize_t row, index
    with nogil:
        for row in range(points.shape[0]):
            check_signals_at_row(row)
            index = index_of(&cells, in_cells(&cells, &points[row, 0])) if takes_all or chosen[row] else -1
            if index >= 0:
                widen(&cells, index, points[row, 2], points[row, 2])
                if is_counted:
                    counts[index] += 1


def count_eighths(
    const double[:, ::1] points, origin, double size, double[:, ::1] low, double[:, ::1] high, int32_t[:, ::1] counts
):
    """The points in each eighth of each cell's span of heights, the lowest first. `counts` has a row for each cell."""
    cdef Cells cells = cells_of(origin, size, low, high)
    cdef Py_ssize_t row, index
    cdef double share
    with nogil:
        for row in range(points.shape[0]):
            check_signals_at_row(row)
            index = index_of(&cells, in_cells(&cells, &points[row, 0]))
            if index >= 0:
                share = (points[row, 2] - cells.low[index]) / (cells.high[index] - cells.low[index])
                counts[index, <int>(8 * min(share, 0.99)) if share > 0 else 0] += 1


def plan_moments(const double[:, ::1] vertices, const int64_t[:, ::1] faces, origin):
    """The triangles' area seen from above, and the sums over it of (x, y) and of their squares, from `origin`."""
    cdef Vec3 start = Vec3(origin[0], origin[1], 0), a, b, c
    cdef double area = 0, face_area, x = 0, y = 0, xx = 0, yy = 0
    cdef Py_ssize_t row
    with nogil:
        for row in range(faces.shape[0]):
            check_signals_at_row(row)
            a = minus(row_of(&vertices[faces[row, 0], 0]), start)
            b = minus(row_of(&vertices[faces[row, 1], 0]), start)
            c = minus(row_of(&vertices[faces[row, 2], 0]), start)
            face_area = fabs(cross(minus(b, a), minus(c, a)).z) / 2
            area += face_area
            x += face_area * (a.x + b.x + c.x) / 3
            y += face_area * (a.y + b.y + c.y) / 3
            xx += face_area * (a.x * a.x + b.x * b.x + c.x * c.x) / 3
            yy += face_area * (a.y * a.y + b.y * b.y + c.y * c.y) / 3
    return area, (x, y), (xx, yy)


cdef inline Py_ssize_t line_at(double place, Py_ssize_t count) noexcept nogil:
    """The row or column that holds a place, kept between -1 and `count`."""
    return <Py_ssize_t>min(place, <double>count) if place >= 0 else -1


cdef inline Vec3 at_x(Vec3 a, Vec3 b, double x) noexcept nogil:
    return lerp(a, b, (x - a.x) / (b.x - a.x))


cdef inline double z_at_y(Vec3 a, Vec3 b, double y) noexcept nogil:
    return a.z + (b.z - a.z) * (y - a.y) / (b.y - a.y)


cdef void grid_edge(const Cells* cells, Vec3 a, Vec3 b) noexcept nogil:
    cdef Py_ssize_t x, y
    cdef Vec3 first, last
    cdef double z0, z1
    cdef Py_ssize_t index = index_of(cells, a)
    if index >= 0 and index == index_of(cells, b):
        widen(cells, index, min(a.z, b.z), max(a.z, b.z))
        return
    if a.x > b.x:
        a, b = b, a
    for x in range(max(line_at(a.x, cells.width), 0), min(line_at(b.x, cells.width) + 1, cells.width)):
        first, last = a if a.x >= x else at_x(a, b, x), b if b.x <= x + 1 else at_x(a, b, x + 1)
        if first.y > last.y:
            first, last = last, first
        for y in range(max(line_at(first.y, cells.depth), 0), min(line_at(last.y, cells.depth) + 1, cells.depth)):
            z0 = first.z if first.y >= y else z_at_y(first, last, y)
            z1 = last.z if last.y <= y + 1 else z_at_y(first, last, y + 1)
            widen(cells, x * cells.depth + y, min(z0, z1), max(z0, z1))


cdef inline void grid_centres(const Cells* cells, Vec3 a, Vec3 b, Vec3 c) noexcept nogil:
    cdef Py_ssize_t x, y, first_y, end_y
    cdef Vec3 first, last
    cdef double z
    if a.x > b.x:
        a, b = b, a
    if b.x > c.x:
        b, c = c, b
    if a.x > b.x:
        a, b = b, a
    for x in range(max(line_at(a.x + 0.5, cells.width), 0), min(line_at(c.x + 0.5, cells.width), cells.width)):
        first, last = at_x(a, c, x + 0.5), at_x(a, b, x + 0.5) if x + 0.5 <= b.x else at_x(b, c, x + 0.5)
        if first.y > last.y:
            first, last = last, first
        if not last.y - first.y > ON_EDGE:  # a wall covers nothing
            continue
        first_y, end_y = line_at(first.y + 0.5 - ON_EDGE, cells.depth), line_at(last.y + 0.5 + ON_EDGE, cells.depth)
        for y in range(max(first_y, 0), min(end_y, cells.depth)):
            z = z_at_y(first, last, min(max(y + 0.5, first.y), last.y))
            widen(cells, x * cells.depth + y, z, z)


cdef inline bint is_over_gap(const Cells* cells, const double* heights, Vec3 low, Vec3 high) noexcept nogil:
    """Whether a box meets a cell whose height is NaN."""
    cdef Py_ssize_t x, y, end_y = min(line_at(high.y, cells.depth) + 1, cells.depth)
    for x in range(max(line_at(low.x, cells.width), 0), min(line_at(high.x, cells.width) + 1, cells.width)):
        for y in range(max(line_at(low.y, cells.depth), 0), end_y):
            if isnan(heights[x * cells.depth + y]):
                return True
    return False


def grid_triangles(
    const double[:, ::1] vertices, const int64_t[:, ::1] faces, const int32_t[::1] chosen, origin, double size,
    double[:, ::1] low, double[:, ::1] high, const double[:, ::1] edges_for=None,
):
    """Takes the `chosen` faces, or all, over the cells' centres.

    With `edges_for` it takes their edges instead, at least in the cells where that grid is NaN. A triangle that is over
    a cell but not its centre has an edge there.
    """
    cdef Cells cells = cells_of(origin, size, low, high)
    cdef bint takes_all = chosen is None, takes_centres = edges_for is None
    cdef const int64_t* face
    cdef Py_ssize_t i, index
    cdef Vec3 a, b, c, least, most
    cdef double work = 0
    with nogil:
        for i in range(faces.shape[0] if takes_all else chosen.shape[0]):
            face = &faces[i if takes_all else chosen[i], 0]
            a, b = in_cells(&cells, &vertices[face[0], 0]), in_cells(&cells, &vertices[face[1], 0])
            c = in_cells(&cells, &vertices[face[2], 0])
            least, most = lowest(lowest(a, b), c), highest(highest(a, b), c)
            check_signals_at_row(i)
            if takes_centres:
                if line_at(least.x + 0.5, cells.width) == line_at(most.x + 0.5, cells.width):
                    continue
                grid_centres(&cells, a, b, c)
            else:
                index = index_of(&cells, least)
                if index >= 0 and index == index_of(&cells, most):  # as most triangles of a fine mesh are
                    widen(&cells, index, least.z, most.z)
                    continue
                if is_over_gap(&cells, &edges_for[0, 0], least, most):
                    grid_edge(&cells, a, b)
                    grid_edge(&cells, b, c)
                    grid_edge(&cells, c, a)
            work += min(most.x - least.x + 2, <double>cells.width) * min(most.y - least.y + 2, <double>cells.depth)
            if work > 16 * ROWS_PER_CHECK:
                work = check_signals()
