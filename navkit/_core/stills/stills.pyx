"""The photos that show each sample of a surface from several directions, in the least time.

A sample's views count only if each is at an angle to the others, since depth comes from parallax (Smith et al. 2018).
This is a set cover in which a place's sets are the frames that can be aimed from it, and in which the first of them
costs a stop besides. It is greedy and lazy, as `greedy_cover` is. Its last pick tells what a second is worth, and by
that rate stops are then moved, aimed afresh or given up.
"""

cimport cython
from libc.math cimport M_PI, asin, atan2, cos, fabs, round, sin, sqrt
from libc.stdint cimport int32_t, int64_t
from libcpp.algorithm cimport remove
from libcpp.vector cimport vector

from navkit._core.common.heap cimport Heap, entry_index, entry_priority, heap_entry, heap_pop, heap_push
from navkit._core.common.signals cimport check_signals_at
from navkit._core.common.vectors cimport Vec3, cross, dot, minus, row_of, squared_distance, unit

cdef enum:
    PROBES = 64  # samples by which a place is judged before it is picked
    ROUGH_AIMS = 6
    EXACT_AIMS = 16

cdef double DEGREE = M_PI / 180
cdef double NEARLY_BEST = 1.1  # times the seconds that the best place may need for the same gain

cdef struct Aim:  # in degrees
    double heading
    double pitch

cdef struct Frame:
    Vec3 ahead
    Vec3 right
    Vec3 up

cdef struct Ray:
    Vec3 way  # a unit vector
    double weight

cdef struct Place:
    Vec3 eye
    const int32_t* samples  # that it sees all round
    int64_t count


cdef inline Frame frame_by(double east, double north, double rise) noexcept nogil:
    """From a level unit vector, and the sine of the pitch."""
    cdef double level = sqrt(1 - rise * rise)
    cdef Vec3 ahead = Vec3(east * level, north * level, rise), right = Vec3(north, -east, 0)
    return Frame(ahead, right, cross(right, ahead))


cdef inline Frame frame_of(Aim aim) noexcept nogil:
    return frame_by(sin(aim.heading * DEGREE), cos(aim.heading * DEGREE), sin(aim.pitch * DEGREE))


include "tally.pxi"


@cython.final
cdef class Stills:
    """Chooses photos, and enters them in a tally. `pitches` are the gimbal's lowest and highest, in degrees."""

    cdef Tally tally
    cdef double lowest, highest, lowest_rise, highest_rise, photo_seconds, stop_seconds
    cdef double worth  # the weight that a second gained at the last pick
    cdef double apart  # the least metres between two stops
    cdef size_t most  # photos at one stop
    cdef vector[int32_t] stops, lacking
    cdef vector[Ray] rays

    def __cinit__(self, Tally tally not None, pitches, double photo_seconds, double stop_seconds):
        self.tally, self.photo_seconds, self.stop_seconds = tally, photo_seconds, stop_seconds
        self.lowest, self.highest = pitches
        self.lowest_rise, self.highest_rise = sin(self.lowest * DEGREE), sin(self.highest * DEGREE)
        self.stops = [place for place in range(tally.aims.size()) if not tally.aims[place].empty()]

    def cover(self, double goal, size_t most, double apart):
        """Adds photos until the tally has covered the weight `goal`, and tells whether it has.

        A stop has `most` photos or fewer, and is `apart` metres or more from all others.
        """
        cdef Heap heap
        cdef int32_t place
        cdef size_t step = 0, count = 0
        cdef double rate
        self.most, self.apart = most, apart
        with nogil:
            for place in range(<int32_t>self.tally.places.size()):
                heap_push(&heap, heap_entry(0, place))
            while self.tally.covered < goal and not heap.empty():
                check_signals_at(step)
                step += 1
                place = entry_index(heap_pop(&heap))
                rate = self.rate_at(place, &count)
                if rate == 0:
                    continue
                if not heap.empty() and 1 / rate > NEARLY_BEST * entry_priority(heap[0]):
                    heap_push(&heap, heap_entry(1 / rate, place))
                elif self.shoot(place, count, 0):
                    self.worth = min(self.worth, rate) if self.worth else rate
                    heap_push(&heap, heap_entry(0, place))
        return self.tally.covered >= goal

    def move(self, int32_t old, int32_t new, double saving, double detour):
        """Aims a stop afresh at a place that is `saving` seconds nearer, or gives it up to save its `detour`.

        It does neither unless that is worth what is lost. Returns the stop's place, or -1.
        """
        cdef vector[Aim] aims
        aims.assign(self.tally.aims[old].begin(), self.tally.aims[old].end())
        cdef double before = self.tally.progress
        self.give_up(old)
        cdef double without = self.tally.progress
        cdef size_t count = self.shoot(new, self.most, self.worth * self.photo_seconds)
        cdef double was = (before - without) / self.worth - aims.size() * self.photo_seconds
        cdef double now = (self.tally.progress - without) / self.worth - count * self.photo_seconds + saving
        if count and now >= max(was, detour):
            return new
        self.give_up(new)
        if was < detour:
            return -1
        for aim in aims:
            self.tally.add_photo(old, aim)
        self.stops.push_back(old)
        return old

    def chosen(self):
        """Lists the places that have photos."""
        return sorted(self.stops)

    cdef int give_up(self, int32_t place) except -1 nogil:
        self.stops.erase(remove(self.stops.begin(), self.stops.end(), place), self.stops.end())
        return self.tally.remove_photos(place)

    cdef double rate_at(self, int32_t place, size_t* count) except -1 nogil:
        """Estimates the most weight that a second can gain there, and with how many photos."""
        cdef size_t taken = self.tally.aims[place].size(), photos
        cdef double seconds = 0 if taken else self.stop_seconds, gain = 0, rate = 0
        cdef Frame frame
        self.gather(place, PROBES)
        for photos in range(1, self.most - min(taken, self.most) + 1):
            if self.rays.empty():
                break
            frame = self.best_frame(ROUGH_AIMS)
            gain += self.gain_in(&frame)
            seconds += self.photo_seconds
            if gain <= rate * seconds:
                break
            rate, count[0] = gain / seconds, photos
            self.drop_framed(&frame)
        return rate

    cdef Py_ssize_t shoot(self, int32_t place, size_t most, double least_gain) except -1 nogil:
        """Takes the best photos from a place, and counts them."""
        cdef bint is_new = self.tally.aims[place].empty()
        cdef size_t count = 0, i
        cdef Aim aim
        cdef Frame frame
        for i in range(self.stops.size() * is_new):
            if squared_distance(self.tally.places[self.stops[i]].eye, self.tally.places[place].eye) < self.apart ** 2:
                return 0
        self.gather(place, self.tally.places[place].count)
        while count < most and not self.rays.empty():
            aim = self.refined(self.best_frame(EXACT_AIMS))
            frame = frame_of(aim)
            if self.gain_in(&frame) <= least_gain:
                break
            self.tally.add_photo(place, aim)
            self.drop_framed(&frame)
            count += 1
        if is_new and count:
            self.stops.push_back(place)
        return count

    cdef int gather(self, int32_t index, size_t most) except -1 nogil:
        """Lists the rays to the samples that would gain a view. Of more than `most`, some stand for the others."""
        cdef const Place* place = &self.tally.places[index]
        cdef size_t i, count = 0
        cdef int32_t sample
        cdef Vec3 way
        self.lacking.resize(max(self.lacking.size(), <size_t>place.count))
        for i in range(<size_t>place.count):
            self.lacking[count] = place.samples[i]
            count += self.tally.counts[place.samples[i]] < self.tally.wanted
        cdef size_t stride = 1 if count <= most else (count - 1) // most + 1
        self.rays.clear()
        for i in range((count + stride - 1) // stride):
            sample = self.lacking[i * stride]
            way = self.tally.way_to(sample, index)
            if self.tally.is_new(sample, way):
                self.rays.push_back(Ray(way, stride * self.tally.weights[sample]))
        return self.gather(index, count) if stride > 1 and self.rays.empty() else 0

    cdef double gain_in(self, const Frame* frame) noexcept nogil:
        """The middle of a frame counts for a little more, so that a small error in the aim loses little."""
        cdef const Ray* rays = self.rays.data()
        cdef double gain = 0
        cdef size_t i
        for i in range(self.rays.size()):
            gain += self.tally.holds(frame, rays[i].way) * rays[i].weight * (3 + dot(rays[i].way, frame.ahead))
        return gain / 4

    cdef void drop_framed(self, const Frame* frame) noexcept nogil:
        cdef size_t i, count = 0
        for i in range(self.rays.size()):
            self.rays[count] = self.rays[i]
            count += not self.tally.holds(frame, self.rays[i].way)
        self.rays.erase(self.rays.begin() + count, self.rays.end())

    cdef Frame best_frame(self, size_t tries) noexcept nogil:
        """Of those that look along one of the rays, as nearly as the gimbal can."""
        cdef Frame best, frame
        cdef double most = -1, gain, level, rise
        cdef size_t i
        cdef Vec3 way
        tries = min(tries, self.rays.size())
        for i in range(tries):
            way = self.rays[(2 * i + 1) * self.rays.size() // (2 * tries)].way
            level, rise = sqrt(way.x * way.x + way.y * way.y), min(max(way.z, self.lowest_rise), self.highest_rise)
            frame = frame_by(way.x / level, way.y / level, rise) if level else frame_by(0, 1, rise)
            gain = self.gain_in(&frame)
            if gain > most:
                best, most = frame, gain
        return best

    cdef Aim refined(self, Frame frame) noexcept nogil:
        """Turns a frame by ever smaller steps while it gains."""
        cdef Aim best = self.allowed(atan2(-frame.right.y, frame.right.x) / DEGREE, asin(frame.ahead.z) / DEGREE), aim
        cdef double step = atan2(min(self.tally.across, self.tally.along), 1) / DEGREE / 2, gain
        cdef int turn = 0, failures = 0, halvings = 0
        frame = frame_of(best)
        cdef double most = self.gain_in(&frame)
        while halvings < 3:
            aim = self.allowed(
                best.heading + step * ((turn == 0) - (turn == 2)), best.pitch + step * ((turn == 1) - (turn == 3))
            )
            frame = frame_of(aim)
            gain = self.gain_in(&frame)
            if gain > most:
                best, most, failures = aim, gain, 0
                continue
            turn, failures = (turn + 1) % 4, failures + 1
            if failures == 4:
                step, failures, halvings = step / 2, 0, halvings + 1
        return best

    cdef inline Aim allowed(self, double heading, double pitch) noexcept nogil:
        """In whole degrees, which is all that some missions hold."""
        return Aim((<int>round(heading) % 360 + 360) % 360, min(max(round(pitch), self.lowest), self.highest))
