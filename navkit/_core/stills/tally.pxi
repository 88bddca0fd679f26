# How many views each sample has.
#
# Of the places that have it in a frame, those count that are found one by one to be at an angle to all before them.
# The best such choice may have more, and never has fewer.

@cython.final
cdef class Tally:
    """Counts each world point's views, up to `wanted`. The cosine between any two is `cosine` or less.

    `across` and `along` are the tangents of half the frame's angles.
    """

    cdef const double[:, ::1] points
    cdef const double[::1] weights
    cdef double across, along, cosine
    cdef int32_t wanted
    cdef list arrays  # that `places` point into
    cdef vector[Place] places
    cdef vector[vector[Aim]] aims  # by place
    cdef vector[vector[int32_t]] viewers  # by sample: a place for each photo of it
    cdef vector[Vec3] ways  # `wanted` for each sample, of which the first are those of its views
    cdef vector[int32_t] counts, needs  # of views, by sample
    cdef double progress  # the weight of all views
    cdef readonly double covered  # the weight of the samples that have the views that they need

    def __cinit__(
        self, const double[:, ::1] points, const double[::1] weights, double across, double along, int32_t wanted,
        double cosine,
    ):
        self.points, self.weights, self.arrays = points, weights, []
        self.across, self.along, self.wanted, self.cosine = across, along, wanted, cosine
        self.viewers.resize(points.shape[0])
        self.ways.resize(points.shape[0] * wanted)
        self.counts.resize(points.shape[0])
        self.needs.resize(points.shape[0])

    def add_places(self, const double[:, ::1] eyes, const int64_t[::1] offsets, const int32_t[::1] samples):
        """Takes what each sees all round, as compressed rows. Returns the index of the first."""
        cdef const int32_t* first = &samples[0] if samples.shape[0] else NULL
        cdef Py_ssize_t i
        self.arrays.append(samples)
        for i in range(eyes.shape[0]):
            self.places.push_back(Place(row_of(&eyes[i, 0]), first + offsets[i], offsets[i + 1] - offsets[i]))
        self.aims.resize(self.places.size())
        return self.places.size() - eyes.shape[0]

    def settle_needs(self, double lowest, double highest):
        """Before any photo, has each sample need the views that the places are sure to give it.

        Those are as many as are twice the angle apart, since no view rules out two of them. A view's elevation has a
        sine from `lowest` to `highest`. Returns the needs.
        """
        cdef double cosine = self.cosine
        cdef int32_t place, sample
        cdef int64_t i
        cdef Vec3 way
        self.cosine = 2 * cosine * cosine - 1
        with nogil:
            for place in range(<int32_t>self.places.size()):
                for i in range(self.places[place].count):
                    sample = self.places[place].samples[i]
                    if self.counts[sample] < self.wanted:
                        way = self.way_to(sample, place)
                        if lowest <= way.z <= highest:
                            self.offer(sample, way)
        self.needs.swap(self.counts)
        self.cosine = cosine
        return self.needs

    def take(self, int32_t place, double heading_deg, double pitch_deg):
        self.add_photo(place, Aim(heading_deg, pitch_deg))

    def aims_at(self, int32_t place):
        """Lists the heading and the pitch of each photo from a place."""
        return [(aim.heading, aim.pitch) for aim in self.aims[place]]

    def views(self):
        """Lists the count of each sample."""
        cdef int32_t sample
        for sample in range(<int32_t>self.counts.size()):
            if self.counts[sample] < self.wanted:
                self.recount(sample)
        return self.counts

    cdef inline Vec3 way_to(self, int32_t sample, int32_t place) noexcept nogil:
        return unit(minus(row_of(&self.points[sample, 0]), self.places[place].eye))

    cdef inline bint holds(self, const Frame* frame, Vec3 way) noexcept nogil:
        cdef double depth = dot(way, frame.ahead)
        return (fabs(dot(way, frame.right)) <= depth * self.across) & (fabs(dot(way, frame.up)) <= depth * self.along)

    cdef inline bint is_new(self, int32_t sample, Vec3 way) noexcept nogil:
        cdef int32_t i
        for i in range(self.counts[sample]):
            if dot(way, self.ways[<size_t>sample * self.wanted + i]) > self.cosine:
                return False
        return True

    cdef inline void offer(self, int32_t sample, Vec3 way) noexcept nogil:
        if self.counts[sample] < self.wanted and self.is_new(sample, way):
            self.ways[<size_t>sample * self.wanted + self.counts[sample]] = way
            self.counts[sample] += 1

    cdef inline void account(self, int32_t sample, int32_t before) noexcept nogil:
        cdef int32_t now = self.counts[sample], need = self.needs[sample]
        self.progress += self.weights[sample] * (now - before)
        self.covered += self.weights[sample] * (<int>(now >= need) - <int>(before >= need))

    cdef int add_photo(self, int32_t place, Aim aim) except -1 nogil:
        cdef Frame frame = frame_of(aim)
        cdef int32_t sample, before
        cdef int64_t i
        cdef Vec3 offset
        self.aims[place].push_back(aim)
        for i in range(self.places[place].count):
            sample = self.places[place].samples[i]
            offset = minus(row_of(&self.points[sample, 0]), self.places[place].eye)
            if self.holds(&frame, offset):
                before = self.counts[sample]
                self.viewers[sample].push_back(place)
                self.offer(sample, unit(offset))
                self.account(sample, before)
        return 0

    cdef int remove_photos(self, int32_t place) except -1 nogil:
        cdef vector[int32_t]* viewers
        cdef size_t count
        cdef int64_t i
        self.aims[place].clear()
        for i in range(self.places[place].count):
            viewers = &self.viewers[self.places[place].samples[i]]
            count = viewers.size()
            viewers.erase(remove(viewers.begin(), viewers.end(), place), viewers.end())
            if viewers.size() < count:
                self.recount(self.places[place].samples[i])
        return 0

    cdef void recount(self, int32_t sample) noexcept nogil:
        """Counts from each of its photos on, and keeps the best."""
        cdef int32_t before = self.counts[sample], most = 0, photos = self.viewers[sample].size(), first, best = 0
        self.counts[sample] = 0
        for first in range(photos):
            if self.count_from(sample, first) > most:
                best, most = first, self.counts[sample]
            if most == min(self.wanted, photos):
                break
        if self.counts[sample] < most:
            self.count_from(sample, best)
        self.account(sample, before)

    cdef int32_t count_from(self, int32_t sample, size_t first) noexcept nogil:
        cdef size_t i, photos = self.viewers[sample].size()
        self.counts[sample] = 0
        for i in range(first, first + photos):
            self.offer(sample, self.way_to(sample, self.viewers[sample][i if i < photos else i - photos]))
            if self.counts[sample] == self.wanted:
                break
        return self.counts[sample]
