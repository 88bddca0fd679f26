"""Heights for the NaN cells of a grid, from the chords through each: the runs of NaN along the axes and diagonals."""

cdef enum:
    ENCLOSED = 3  # chords of four with data at both ends. A corner that was not surveyed has two at most.
    COLUMNS_PER_CHECK = 256  # for Ctrl-C

cdef double NEARLY = 1.5  # a chord counts if it is at most so many times as long as the shortest
cdef double FAINT = 1e-12  # the weight of a chord with one end, which counts only where there is no other

cdef struct Chord:
    Py_ssize_t first  # the flat index of its first cell
    Py_ssize_t stride
    Py_ssize_t count
    double before  # the heights at its ends; NaN at the edge of the grid
    double after
    double length  # in cells

ctypedef void (*Visitor)(const Chord*, void*) noexcept nogil

cdef struct Closing:
    float* shortest
    uint8_t* chords
    double* heights

cdef struct Blend:
    double* sums
    double* weights


cdef int visit_chords(const double[:, ::1] grid, Visitor visit, void* state) except -1 nogil:
    """It goes through memory in order, and keeps the run that is open on each line."""
    cdef Py_ssize_t width = grid.shape[0], depth = grid.shape[1], x, y, line
    cdef vector[Chord] runs
    cdef Chord* run
    cdef int way, dx, dy
    cdef double height
    for way in range(4):
        dx, dy = way > 0, 1 if way < 2 else 2 - way
        runs.clear()
        runs.resize(width + depth, Chord(0, dx * depth + dy, 0, NAN, NAN, 0))
        for x in range(width):
            if x % COLUMNS_PER_CHECK == COLUMNS_PER_CHECK - 1:
                check_signals()
            for y in range(depth):
                line = x if not dx else y - dy * x + (width - 1) * (dy > 0)
                run, height = &runs[line], grid[x, y]
                if isnan(height):
                    run.first = run.first if run.count else x * depth + y
                    run.count += 1
                    if x + dx < width and 0 <= y + dy < depth:
                        continue
                if run.count:
                    run.after, run.length = height, (run.count + 1) * (M_SQRT2 if dx and dy else 1)
                    visit(run, state)
                run.before, run.count = height, 0
    return 0


cdef void measure(const Chord* chord, void* state) noexcept nogil:
    cdef Closing* closing = <Closing*>state
    cdef Py_ssize_t i, cell
    for i in range(0 if isnan(chord.before + chord.after) else chord.count):
        cell = chord.first + i * chord.stride
        closing.shortest[cell] = min(closing.shortest[cell], <float>chord.length)
        closing.chords[cell] += 1


cdef void raise_to_ends(const Chord* chord, void* state) noexcept nogil:
    cdef Closing* closing = <Closing*>state
    cdef double higher = max(chord.before, chord.after)
    cdef Py_ssize_t i, cell
    for i in range(0 if isnan(chord.before + chord.after) else chord.count):
        cell = chord.first + i * chord.stride
        if chord.length <= NEARLY * closing.shortest[cell] and not closing.heights[cell] >= higher:
            closing.heights[cell] = higher


def closed(const double[:, ::1] grid, double bridged):
    """With each gap at the height of its highest bank, leaving out those that are far along it.

    A cell stays NaN unless data encloses it, or it is on a chord of at most `bridged` cells.
    """
    heights = np.array(grid)
    shortest, chords = np.full(heights.shape, INFINITY, np.float32), np.zeros(heights.shape, np.uint8)
    cdef double[:, ::1] height_view = heights
    cdef float[:, ::1] shortest_view = shortest
    cdef uint8_t[:, ::1] chord_view = chords
    cdef Closing closing = Closing(&shortest_view[0, 0], &chord_view[0, 0], &height_view[0, 0])
    with nogil:
        visit_chords(grid, measure, &closing)
    shortest[(chords < ENCLOSED) & (shortest > bridged)] = 0
    with nogil:
        visit_chords(grid, raise_to_ends, &closing)
    return heights


cdef void blend_ends(const Chord* chord, void* state) noexcept nogil:
    cdef Blend* blend = <Blend*>state
    cdef double before = chord.after if isnan(chord.before) else chord.before
    cdef double after = before if isnan(chord.after) else chord.after
    cdef double weight = (FAINT if isnan(chord.before + chord.after) else 1) / (chord.length * chord.length)
    cdef Py_ssize_t i, cell
    for i in range(0 if isnan(before) else chord.count):
        cell = chord.first + i * chord.stride
        blend.sums[cell] += weight * (before + (after - before) * (i + 1) / (chord.count + 1))
        blend.weights[cell] += weight


def interpolated(const double[:, ::1] grid):
    """Linear along each chord, and the shorter ones weigh more. A plane stays a plane between its data."""
    heights = np.array(grid)
    sums, weights = np.zeros(heights.shape), np.zeros(heights.shape)
    cdef double[:, ::1] sum_view = sums, weight_view = weights
    cdef Blend blend = Blend(&sum_view[0, 0], &weight_view[0, 0])
    with nogil:
        visit_chords(grid, blend_ends, &blend)
    return np.divide(sums, weights, out=heights, where=weights > 0)
