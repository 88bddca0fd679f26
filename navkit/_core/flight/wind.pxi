"""The wind or current that a flight meets: a grid in time and space, linear between its nodes and constant beyond."""

cdef class Wind:
    cdef const double[:, ::1] rows  # a velocity for each node, by time, x, y and z
    cdef const double[::1] times
    cdef Py_ssize_t[4] counts
    cdef Vec3 first, size

    def __init__(self, values, first, size, times):
        self.rows, self.times, self.counts = values.reshape(-1, 3), times, values.shape[:4]
        self.first, self.size = as_vec3(first), as_vec3(size)
        assert self.times.shape[0] == self.counts[0] > 0

    cdef double step_at(self, double time) noexcept nogil:
        cdef Py_ssize_t low = 0, high = self.counts[0] - 1, middle
        while high - low > 1:
            middle = (low + high) // 2
            low, high = (middle, high) if self.times[middle] <= time else (low, middle)
        return low + (time - self.times[low]) / (self.times[high] - self.times[low]) if high else 0

    cdef Vec3 at(self, Vec3 place, double time) noexcept nogil:
        if self.rows.shape[0] == 1:
            return Vec3(self.rows[0, 0], self.rows[0, 1], self.rows[0, 2])
        cdef Vec3 total = Vec3(0, 0, 0), away = minus(place, self.first)
        cdef double[4] along = [self.step_at(time), away.x / self.size.x, away.y / self.size.y, away.z / self.size.z]
        cdef double weight
        cdef Py_ssize_t row, node
        cdef int corner, axis
        for axis in range(4):
            along[axis] = min(along[axis], <double>(self.counts[axis] - 1)) if along[axis] > 0 else 0
        for corner in range(16):
            row, weight = 0, 1
            for axis in range(4):
                node = <Py_ssize_t>along[axis] + (corner >> axis & 1)
                row, weight = row * self.counts[axis] + node, weight * (1 - fabs(along[axis] - node))
            if weight > 0:  # and so within the grid
                total = plus(total, scaled(Vec3(self.rows[row, 0], self.rows[row, 1], self.rows[row, 2]), weight))
        return total
