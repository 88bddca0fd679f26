# The camera's heading and pitch at stations along a flight, so that its frames hold what is in sight.
#
# A run of stations is aimed afresh by dynamic programming over a grid of aims, at what no other station frames, and
# the result is kept if it frames more. What is still missed after a pass gains weight, as in Gao and others, "An
# efficient local search heuristic with row weighting for the unicost set covering problem" (2015). Angles are degrees.

cdef double RADIAN = 180 / M_PI
cdef double URGE = 1.6  # by which a missed sample's weight grows
cdef double TURN_COST = 1e-3  # for each cell, as a share of the mean weight: so the camera never turns for nothing
cdef double WIDEST_TURN = 170  # between two aims that are kept, so that the short way is the one that is meant

cdef enum:
    ANGLES = 181  # whole degrees from straight down to straight up

cdef struct Bearing:  # of a sample from a station
    int sample
    int elevation  # from straight down
    float heading

cdef struct Aim:
    double heading
    double pitch


cdef inline int from_nadir(double pitch) noexcept nogil:
    return <int>(pitch + 90.5)


cdef inline double turn_between(double heading, double other) noexcept nogil:
    return other - heading - 360 * floor_int((other - heading) / 360 + 0.5)


cdef float half_width(double pitch, double elevation, double across, double along) noexcept nogil:
    """How far to either side of the heading a line of sight stays in the frame, or -1. It is found by halving."""
    cdef double level = cos(elevation / RADIAN), rise = sin(elevation / RADIAN)
    cdef double c = cos(pitch / RADIAN), s = sin(pitch / RADIAN), inside = -1, outside = 181, side = 0, ahead, depth
    while outside - inside > 0.5 and outside > 0:
        ahead = level * cos(side / RADIAN)
        depth = ahead * c + rise * s
        if level * sin(min(side, 90.0) / RADIAN) <= depth * across and fabs(rise * c - ahead * s) <= depth * along:
            inside = side
        else:
            outside = side
        side = (inside + outside) / 2
    return inside


@cython.final
cdef class Aimer:
    """Station `i` is at `eyes[i]`, and has the points `indices[offsets[i]:offsets[i + 1]]` in sight.

    The grid has `columns` headings, and `pitches`. From station `i` to the next the camera may turn by `reaches[i]`
    columns and rows. `across` and `along` are the tangents of half the frame's angles.
    """

    cdef const int64_t[::1] offsets
    cdef const int32_t[:, ::1] reaches
    cdef const double[::1] weights, pitches
    cdef int columns, rows, count
    cdef double step, turn_cost
    cdef readonly double framed  # the weight in any frame
    cdef vector[float] widths  # by pitch, then by elevation
    cdef vector[Bearing] bearings
    cdef vector[Aim] aims
    cdef vector[int] cells  # by station: its aim's row * columns + column, or -1 before it has one
    cdef vector[int] frames, chances  # by sample: the frames that hold it, and the stations of a run that see it
    cdef vector[double] urgencies  # the weights that the search goes by
    cdef vector[float] values, turned  # of the grid's aims: by station of a run, and for one station

    def __cinit__(
        self, const double[:, ::1] eyes, const int64_t[::1] offsets, const int32_t[::1] indices,
        const double[:, ::1] points, const double[::1] weights, int columns, const double[::1] pitches,
        const int32_t[:, ::1] reaches, double across, double along,
    ):
        self.offsets, self.reaches, self.weights, self.pitches = offsets, reaches, weights, pitches
        self.columns, self.rows, self.count, self.step = columns, pitches.shape[0], eyes.shape[0], 360.0 / columns
        cdef Py_ssize_t i, k
        cdef Vec3 ray
        with nogil:
            for i in range(ANGLES * ANGLES):
                self.widths.push_back(half_width(i // ANGLES - 90, i % ANGLES - 90, across, along))
            self.bearings.reserve(indices.shape[0])
            for k in range(self.count):
                check_signals_at(k)
                self.cells.push_back(-1)
                for i in range(offsets[k], offsets[k + 1]):
                    ray = minus(row_of(&points[indices[i], 0]), row_of(&eyes[k, 0]))
                    self.bearings.push_back(Bearing(
                        indices[i], from_nadir(RADIAN * atan2(ray.z, norm(Vec3(ray.x, ray.y, 0)))),
                        RADIAN * atan2(ray.x, ray.y),
                    ))
            for i in range(weights.shape[0]):
                self.urgencies.push_back(weights[i])
                self.turn_cost += TURN_COST * weights[i] / weights.shape[0]
            self.aims.resize(self.count)
            self.frames.resize(weights.shape[0])
            self.chances.resize(weights.shape[0])
            self.turned.resize(self.rows * columns)

    def improve(self, int run, int shift, bint urges):
        """Makes one pass, in runs of so many stations. The first is shorter by `shift`."""
        cdef int first = -shift
        cdef size_t i
        with nogil:
            self.values.resize(<size_t>run * self.rows * self.columns)
            for i in range(self.frames.size()):
                if not urges:
                    self.urgencies[i] = self.weights[i]
                elif self.frames[i] == 0:
                    self.urgencies[i] *= URGE
            while first < self.count:
                check_signals_at(first // run)
                self.aim_run(max(first, 0), min(first + run, self.count))
                first += run

    def finish(self, double goal, const double[::1] times, double[:, ::1] aims, uint8_t[::1] is_framed):
        """Turns steadily past all the stations that it can, while `goal` is framed. Lists those that are left.

        It fills in each station's heading and pitch, and which samples are framed.
        """
        cdef vector[int] kept
        cdef int k, left, loss
        with nogil:
            for k in range(self.count):
                kept.push_back(k)
                if k:
                    self.aims[k].heading = (
                        self.aims[k - 1].heading + turn_between(self.aims[k - 1].heading, self.aims[k].heading)
                    )
            for loss in range(4):
                left = 1
                for k in range(1, <int>kept.size()):
                    check_signals_at(k)
                    if k + 1 == <int>kept.size() or not self.try_steady(
                        kept[left - 1], kept[k + 1], &times[0],
                        min(self.framed, max(goal, self.framed - loss * self.turn_cost / TURN_COST)),
                    ):
                        kept[left] = kept[k]
                        left += 1
                kept.resize(left)
            for k in range(self.count):
                aims[k, 0], aims[k, 1] = self.aims[k].heading, self.aims[k].pitch
            for k in range(is_framed.shape[0]):
                is_framed[k] = self.frames[k] > 0
        return kept

    cdef double count_in(self, int station, int change) noexcept nogil:
        """Adds a station's frame with a `change` of 1, or takes it out with -1. Returns the urgency that this turns."""
        cdef Aim aim = self.aims[station]
        cdef const float* widths = &self.widths[from_nadir(aim.pitch) * ANGLES]
        cdef const Bearing* bearing
        cdef double turned = 0, heading = turn_between(0, aim.heading), side
        cdef int64_t i
        for i in range(self.offsets[station], self.offsets[station + 1]):
            bearing = &self.bearings[i]
            side = fabs(bearing.heading - heading)
            if min(side, 360 - side) <= widths[bearing.elevation]:
                self.frames[bearing.sample] += change
                if self.frames[bearing.sample] == (change > 0):
                    turned += self.urgencies[bearing.sample]
                    self.framed += change * self.weights[bearing.sample]
        return turned

    cdef double point_at(self, int station, int cell) noexcept nogil:
        self.cells[station] = cell
        self.aims[station] = Aim(cell % self.columns * self.step, self.pitches[cell // self.columns])
        return self.count_in(station, 1)

    cdef int aim_run(self, int first, int end) except -1 nogil:
        cdef int size = self.rows * self.columns, k, cell
        cdef vector[int] old
        cdef double gain = 0
        cdef int64_t i
        for k in range(first, end):
            old.push_back(self.cells[k])
            gain -= self.count_in(k, -1) if self.cells[k] >= 0 else 0
        for i in range(self.offsets[first], self.offsets[end]):
            self.chances[self.bearings[i].sample] += 1
        cdef float* values = self.values.data()
        fill(values, values + size, <float>(-INFINITY if first else 0))
        if first:
            values[self.cells[first - 1]] = 0
            self.spread(values, values, first - 1)
        for k in range(first, end):
            if k > first:
                self.spread(values, values + size, k - 1)
                values += size
            self.add_gains(values, k)
        for i in range(self.offsets[first], self.offsets[end]):
            self.chances[self.bearings[i].sample] = 0
        cell = self.cells[end] if end < self.count else -1
        for k in range(end - 1, first - 1, -1):
            cell = self.best_before(&self.values[(k - first) * size], k, cell)
            gain += self.point_at(k, cell)
        if gain < 0:
            for k in range(first, end):
                self.count_in(k, -1)
                self.point_at(k, old[k - first])
        return 0

    cdef void add_gains(self, float* values, int station) noexcept nogil:
        """A sample's worth is shared among its chances, so that staring at it earns no more than it is worth."""
        cdef int columns = self.columns, row, column, low, high
        cdef const Bearing* bearing
        cdef float worth, width
        cdef int64_t i
        for i in range(self.offsets[station], self.offsets[station + 1]):
            bearing = &self.bearings[i]
            if self.frames[bearing.sample]:
                continue
            worth = self.urgencies[bearing.sample] / self.chances[bearing.sample]
            for row in range(self.rows):
                width = self.widths[from_nadir(self.pitches[row]) * ANGLES + bearing.elevation]
                if width < 0:
                    continue
                low = ceil_int((bearing.heading + 360 - width) / self.step)
                high = min(floor_int((bearing.heading + 360 + width) / self.step), low + columns - 1)
                for column in range(low, high + 1):
                    values[row * columns + column - columns * ((column >= columns) + (column >= 2 * columns))] += worth

    cdef void spread(self, const float* values, float* reached, int station) noexcept nogil:
        """Gives each aim at the next station the best value from which it can be reached."""
        cdef int columns = self.columns, size = self.rows * columns, row, by, i
        cdef float* turned = self.turned.data()
        cdef const float* line
        cdef float cost
        for i in range(size):
            turned[i] = values[i]
        for by in range(1, self.reaches[station, 0] + 1):
            cost = by * self.turn_cost
            for row in range(self.rows):
                line = values + row * columns
                raise_to(turned + row * columns, line + by, columns - by, cost)
                raise_to(turned + row * columns + columns - by, line, by, cost)
                raise_to(turned + row * columns + by, line, columns - by, cost)
                raise_to(turned + row * columns, line + columns - by, by, cost)
        for i in range(size):
            reached[i] = turned[i]
        for by in range(1, self.reaches[station, 1] + 1):
            raise_to(reached, turned + by * columns, size - by * columns, by * self.turn_cost)
            raise_to(reached + by * columns, turned, size - by * columns, by * self.turn_cost)

    cdef int best_before(self, const float* values, int station, int following) noexcept nogil:
        """The station's best aim of those from which the next one's can be reached, if it has one."""
        cdef int columns = self.columns, best = 0, cell, row, by, at = following // columns
        cdef double most = -INFINITY, value
        if following < 0:
            for cell in range(self.rows * columns):
                best = cell if values[cell] > values[best] else best
            return best
        for row in range(max(at - self.reaches[station, 1], 0), min(at + self.reaches[station, 1] + 1, self.rows)):
            for by in range(-self.reaches[station, 0], self.reaches[station, 0] + 1):
                cell = row * columns + (following + columns + by) % columns
                value = values[cell] - self.turn_cost * (fabs(by) + fabs(row - at))
                if value > most:
                    best, most = cell, value
        return best

    cdef int try_steady(self, int first, int last, const double* times, double least) except -1 nogil:
        """Turns evenly from one station to another, unless that leaves less than `least` framed."""
        cdef Aim a = self.aims[first], b = self.aims[last]
        cdef vector[Aim] old
        cdef double share
        cdef int k
        if fabs(b.heading - a.heading) > WIDEST_TURN:
            return False
        for k in range(first + 1, last):
            old.push_back(self.aims[k])
            share = (times[k] - times[first]) / (times[last] - times[first])
            self.turn_to(k, Aim(a.heading + share * (b.heading - a.heading), a.pitch + share * (b.pitch - a.pitch)))
        if self.framed >= least - self.turn_cost:
            return True
        for k in range(first + 1, last):
            self.turn_to(k, old[k - first - 1])
        return False

    cdef void turn_to(self, int station, Aim aim) noexcept nogil:
        if aim.heading != self.aims[station].heading or aim.pitch != self.aims[station].pitch:
            self.count_in(station, -1)
            self.aims[station] = aim
            self.count_in(station, 1)


cdef inline void raise_to(float* values, const float* others, int count, float cost) noexcept nogil:
    cdef int i
    for i in range(count):
        values[i] = max(values[i], others[i] - cost)
