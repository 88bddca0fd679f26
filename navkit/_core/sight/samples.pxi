# Which samples of a surface an eye sees: in range, within the incidence limit, and not hidden.

cdef enum:
    LEAF_SAMPLES = 32


@cython.final
cdef class Samples:
    """World points with unit normals. One that is not oriented may be seen from either side.

    `reach` is in metres, and `least_cosine` is that of the incidence limit.
    """

    def __cinit__(
        self, Sight sight not None, const double[:, ::1] points, const double[:, ::1] normals,
        const double[:, ::1] voxel_faces, const uint8_t[::1] is_oriented, double reach, double least_cosine,
    ):
        self.sight, self.frame, self.least_cosine = sight, sight.occupancy.space.frame, least_cosine
        self.reach = reach / self.frame.voxel_size
        cdef vector[Item] items
        cdef Vec3 place
        cdef int i
        with nogil:
            for i in range(points.shape[0]):
                place = to_local(&self.frame, row_of(&points[i, 0]))
                self.samples.push_back(
                    Sample(place, row_of(&normals[i, 0]), row_of(&voxel_faces[i, 0]), is_oriented[i])
                )
                items.push_back(Item(Box(place, place), i))
            self.nodes.resize(1)
            grow(self.nodes, 0, items.data(), 0, items.size(), LEAF_SAMPLES, 0)
            for i in range(points.shape[0]):
                self.order.push_back(items[i].index)

    def seen_from(self, const double[:, ::1] eyes, int64_t[::1] counts):
        """Counts the samples that each world point sees all round, and returns all their indices as bytes of int32."""
        cdef vector[int] seen
        cdef size_t before
        cdef Py_ssize_t i
        with nogil:
            for i in range(eyes.shape[0]):
                check_signals()
                before = seen.size()
                self.add_seen(to_local(&self.frame, row_of(&eyes[i, 0])), seen)
                counts[i] = seen.size() - before
        return (<char*>seen.data())[:seen.size() * sizeof(int)] if seen.size() else b""

    def count_framed(
        self, const double[:, ::1] eyes, const double[:, :, ::1] axes, double across, double along, int enough,
        int[:, ::1] counts,
    ):
        """Adds to each sample's row the photos that it faces, those of them that frame it, and those that see it,
        until `enough` do. The other arguments are as for `Views`. A photo may be taken from outside the bounds.
        """
        cdef vector[int] facing
        cdef Vec3 eye, offset
        cdef double depth
        cdef Py_ssize_t i
        cdef int index
        with nogil:
            for i in range(eyes.shape[0]):
                check_signals_at(i)
                eye = to_local(&self.frame, row_of(&eyes[i, 0]))
                facing.clear()
                self.add_facing(eye, facing)
                for index in facing:
                    if counts[index, 2] >= enough:
                        continue
                    offset = minus(self.samples[index].place, eye)
                    depth = dot(offset, row_of(&axes[i, 0, 0]))
                    counts[index, 0] += 1
                    if (
                        fabs(dot(offset, row_of(&axes[i, 1, 0]))) <= depth * across
                        and fabs(dot(offset, row_of(&axes[i, 2, 0]))) <= depth * along
                    ):
                        counts[index, 1] += 1
                        counts[index, 2] += self.sight.sees_from_anywhere(eye, self.samples[index].place)

    def find_seen(self, const double[:, ::1] eyes, const int64_t[::1] indices, uint8_t[::1] seen):
        """Tells whether each world point sees the sample of the same row."""
        cdef Py_ssize_t i
        check_signals()
        with nogil:
            for i in range(eyes.shape[0]):
                seen[i] = self.is_seen(to_local(&self.frame, row_of(&eyes[i, 0])), indices[i])

    cdef bint is_seen(self, Vec3 eye, int index) noexcept nogil:
        cdef const Sample* sample = &self.samples[index]
        return faces(sample, eye, self.reach, self.least_cosine) and self.sight.sees(eye, sample.place)

    cdef int add_facing(self, Vec3 eye, vector[int]& found) except -1 nogil:
        cdef int[DEEPEST + 2] stack
        cdef int size = 1, i
        cdef const Node* node
        stack[0] = 0
        while size:
            size -= 1
            node = &self.nodes[stack[size]]
            if squared_distance(eye, clamped(eye, node.box.low, node.box.high)) > self.reach * self.reach:
                continue
            if node.count < 0:
                stack[size], stack[size + 1] = node.first + 1, node.first
                size += 2
            for i in range(node.first, node.first + node.count):
                if faces(&self.samples[self.order[i]], eye, self.reach, self.least_cosine):
                    found.push_back(self.order[i])
        return 0

    cdef int add_seen(self, Vec3 eye, vector[int]& found) except -1 nogil:
        cdef size_t kept = found.size(), i
        self.add_facing(eye, found)
        for i in range(kept, found.size()):
            found[kept] = found[i]
            kept += self.sight.sees(eye, self.samples[found[i]].place)
        found.resize(kept)
        return 0
