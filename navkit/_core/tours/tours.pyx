"""A cheap order of many places, between a first and a last that stay where they are.

Iterated Or-3opt: sequential 2-opt and 3-opt moves over neighbour lists with don't-look bits, from a greedy start, and
local double bridges as kicks. After Johnson and McGeoch, "The Traveling Salesman Problem: A Case Study in Local
Optimization" (1997). Here costs may differ by direction, so a chain of gains only proposes where to cut, and the
reconnection is priced exactly. Cut i is the leg from position i to position i + 1.
"""

from libc.math cimport INFINITY, fabs, isnan, sqrt
from libc.stdint cimport int64_t, uint8_t, uint64_t
from libcpp.algorithm cimport reverse, sort
from libcpp.unordered_map cimport unordered_map
from libcpp.utility cimport pair
from libcpp.vector cimport vector

from cython.operator cimport dereference

from navkit._core.common.signals cimport check_signals, check_signals_at

cimport cython

cdef enum:
    MOST_NEIGHBOURS = 24
    STEPS_PER_POLL = 8192
    SHORT_STRETCH = 30  # the most places in each stretch that a kick moves
    LONG_STRETCH = 300
    LONG_KICK_ODDS = 8

cdef double LEAST_GAIN = 1e-10  # of the costs that a move changes, so that rounding cannot make moves go round

ctypedef pair[int, int] Leg

cdef struct Neighbour:
    int place
    double least
    double[3] costs  # by sense + 1: to it, the mean, and from it

cdef struct Cuts:
    int low
    int high


cdef inline bint is_gain(double old, double new) noexcept nogil:
    """Costs that overflow are none, or moves would go round for ever."""
    return old - new > LEAST_GAIN * old


@cython.final
cdef class TourSearch:
    """A leg runs from one place's exit to another's entry.

    It costs its price if it is among `legs`, and otherwise `rate` times its length, or nothing at a place of NaN.
    Each row of `near` is a place and a neighbour that moves may join it to.
    """

    cdef const double[:, ::1] entries, exits
    cdef double rate
    cdef bint is_directed
    cdef int count
    cdef unordered_map[int64_t, double] prices
    cdef vector[vector[Neighbour]] neighbours  # cheapest first
    cdef vector[int] order, positions, waiting
    cdef vector[uint8_t] is_waiting
    cdef vector[double] skews  # by cut: how much more the leg costs backward
    cdef vector[Cuts] flips  # since the last kick
    cdef double change  # in cost, likewise
    cdef uint64_t random
    cdef size_t steps

    def __init__(
        self,
        const double[:, ::1] entries,
        const double[:, ::1] exits,
        double rate,
        const int64_t[:, ::1] legs,
        const double[::1] prices,
        const int64_t[:, ::1] near,
        bint is_directed,
    ):
        cdef Py_ssize_t row
        self.entries, self.exits, self.rate, self.is_directed = entries, exits, rate, is_directed
        self.count = entries.shape[0]
        self.neighbours.resize(self.count)
        self.positions.resize(self.count)
        self.is_waiting.resize(self.count)
        self.skews.resize(self.count)
        with nogil:
            for row in range(legs.shape[0]):
                self.prices[legs[row, 0] * self.count + legs[row, 1]] = prices[row]
            for row in range(near.shape[0]):
                self.add_neighbour(near[row, 0], near[row, 1])

    def greedy(self):
        """Takes the cheapest legs that make no fork or loop, then goes from each stretch to the nearest other."""
        cdef vector[int] mates
        mates.resize(2 * self.count, -1)
        with nogil:
            self.match(mates.data())
            self.join(mates.data())
        return self.order

    def improved(self, order, int kicks, uint64_t seed):
        """Returns an order that costs no more."""
        cdef int position, _kick
        self.order, self.random = order, seed
        with nogil:
            for position in range(self.count):
                self.positions[self.order[position]] = position
            for position in range(self.count - 1):
                self.mend(position)
            self.descend()
            for _kick in range(kicks if self.count > 4 else 0):
                self.kick()
        return self.order

    def costs(self):
        """Lists what each leg of the last order costs."""
        return [self.leg(cut, cut + 1) for cut in range(<int>self.order.size() - 1)]

    cdef inline double cost(self, int a, int b) noexcept nogil:
        cdef unordered_map[int64_t, double].iterator found
        if not self.prices.empty():
            found = self.prices.find(<int64_t>a * self.count + b)
            if found != self.prices.end():
                return dereference(found).second
        cdef double x = self.exits[a, 0] - self.entries[b, 0]
        cdef double y = self.exits[a, 1] - self.entries[b, 1]
        cdef double z = self.exits[a, 2] - self.entries[b, 2]
        return 0 if isnan(x) else self.rate * sqrt(x * x + y * y + z * z)

    cdef inline double cost_in(self, int sense, int a, int b) noexcept nogil:
        """From a to b in sense 1, back in sense -1, and their mean in sense 0."""
        if sense > 0 or not self.is_directed:
            return self.cost(a, b)
        return self.cost(b, a) if sense else (self.cost(a, b) + self.cost(b, a)) / 2

    cdef int add_neighbour(self, int place, int other) except -1 nogil:
        cdef vector[Neighbour]* listed = &self.neighbours[place]
        cdef Neighbour new
        cdef size_t rank, cheaper = 0
        new.place = other
        new.costs[0], new.costs[2] = self.cost(place, other), self.cost(other, place)
        new.costs[1], new.least = (new.costs[0] + new.costs[2]) / 2, min(new.costs[0], new.costs[2])
        for rank in range(listed.size()):
            if listed[0][rank].place == other:
                return 0
            cheaper += listed[0][rank].least <= new.least
        if other != place:
            listed.insert(listed.begin() + cheaper, new)
            listed.resize(min(listed.size(), <size_t>MOST_NEIGHBOURS))
        return 0

    cdef int match(self, int* mates) except -1 nogil:
        """Gives each place between the ends up to two mates."""
        cdef vector[pair[double, Leg]] legs
        cdef vector[int] far_ends  # of the stretch that a place ends
        cdef int a, b, far_a, far_b
        cdef size_t rank
        for a in range(self.count):
            far_ends.push_back(a)
            for rank in range(self.neighbours[a].size()):
                b = self.neighbours[a][rank].place
                if min(a, b) > 0 and max(a, b) < self.count - 1:
                    legs.push_back(pair[double, Leg](self.neighbours[a][rank].costs[1], Leg(a, b)))
        sort(legs.begin(), legs.end())
        for rank in range(legs.size()):
            a, b = legs[rank].second.first, legs[rank].second.second
            if mates[2 * a + 1] < 0 and mates[2 * b + 1] < 0 and far_ends[a] != b:
                mates[2 * a + (mates[2 * a] >= 0)] = b
                mates[2 * b + (mates[2 * b] >= 0)] = a
                far_a, far_b = far_ends[a], far_ends[b]
                far_ends[far_a], far_ends[far_b] = far_b, far_a
        return 0

    cdef int join(self, const int* mates) except -1 nogil:
        cdef vector[int] ends
        cdef vector[uint8_t] is_met
        cdef int place, before
        cdef size_t rank
        cdef double least, cost
        is_met.resize(self.count)
        for place in range(1, self.count - 1):
            if mates[2 * place + 1] < 0:
                ends.push_back(place)
        self.order.clear()
        self.order.push_back(0)
        while <int>self.order.size() < self.count - 1:
            check_signals_at(self.order.size())
            least, place, before = INFINITY, -1, -1
            for rank in range(ends.size()):
                if not is_met[ends[rank]]:
                    cost = self.cost(self.order.back(), ends[rank])
                    if place < 0 or cost < least:
                        least, place = cost, ends[rank]
            while place >= 0:
                self.order.push_back(place)
                is_met[place] = True
                before, place = place, mates[2 * place + (mates[2 * place] == before)]
        self.order.push_back(self.count - 1)
        return 0

    cdef int kick(self) except -1 nogil:
        """Puts three stretches in the opposite order, descends, and takes it all back if that costs more.

        Most are short. Some are longer and end at dear legs, so that whole clusters change places.
        """
        cdef bint is_long = self.below(LONG_KICK_ODDS) == 0
        cdef int longest = min(<int>(LONG_STRETCH if is_long else SHORT_STRETCH), (self.count - 1) // 4), side
        cdef int[5] bounds
        cdef int[4] cuts
        bounds[0] = 0
        for side in range(4):
            bounds[side + 1] = bounds[side] + 1 + self.below(longest)
        cdef int first = self.below(self.count - bounds[4])
        for side in range(4):
            cuts[side] = first + bounds[side]
            if is_long:
                cuts[side] = self.dearest(cuts[side], first + bounds[side + 1])
        self.flips.clear()
        self.change = 0
        for side in range(3):
            self.flip(cuts[side], cuts[side + 1])
        self.flip(cuts[0], cuts[3])
        for side in range(4):
            self.mend(cuts[0] + cuts[3] - cuts[side])
        self.descend()
        while self.change > 0 and not self.flips.empty():
            self.turn(self.flips.back().low, self.flips.back().high)
            self.flips.pop_back()
        return 0

    cdef int dearest(self, int first, int end) noexcept nogil:
        cdef int cut, found = first
        cdef double cost, most = 0
        for cut in range(first, end):
            cost = self.leg(cut, cut + 1)
            if cost > most:
                most, found = cost, cut
        return found

    cdef inline int below(self, int limit) noexcept nogil:
        """Draws from Knuth's linear congruential generator, which is the same on every platform."""
        self.random = self.random * 6364136223846793005ULL + 1442695040888963407ULL
        return (self.random >> 33) % limit

    cdef int descend(self) except -1 nogil:
        cdef size_t head = 0
        cdef int place, step
        while head < self.waiting.size():
            self.steps += 1
            if self.steps % STEPS_PER_POLL == 0:
                check_signals()
            place = self.waiting[head]
            head += 1
            self.is_waiting[place] = False
            for step in range(-1, 2, 2):
                if self.move_from(place, step, 0) or (self.is_directed and self.move_from(place, step, step)):
                    break
        self.waiting.clear()
        return 0

    cdef inline int beside(self, int place, int step) noexcept nogil:
        """The next place in that direction, or -1 beyond an end."""
        cdef int position = self.positions[place] + step
        return self.order[position] if 0 <= position < self.count else -1

    cdef inline int cut(self, int a, int b) noexcept nogil:
        return min(self.positions[a], self.positions[b])

    cdef inline int steps_to(self, int a, int b, int step) noexcept nogil:
        """As if the order were a ring."""
        cdef int steps = (self.positions[b] - self.positions[a]) * step
        return steps if steps >= 0 else steps + self.count

    cdef int move_from(self, int t1, int step, int sense) except -1 nogil:
        """Makes the first move that gains by dropping t1-t2, t3-t4 and perhaps t5-t6, and says whether there was one.

        With a `sense`, it tries only the move that turns no stretch round.
        """
        cdef int t2 = self.beside(t1, step), t3, t4, t5, t6, side, last_side
        cdef size_t rank, next_rank
        cdef Neighbour* near
        cdef double first, second, third
        cdef bint is_inside
        if t2 < 0:
            return False
        first = self.cost_in(sense, t1, t2)
        for rank in range(self.neighbours[t2].size()):
            near = &self.neighbours[t2][rank]
            if near.least >= first:
                break
            t3 = near.place
            for side in range(1 if sense else -1, 2, 2):
                t4 = self.beside(t3, side * step)
                second = first - self.neighbours[t2][rank].costs[sense + 1]
                if second <= 0 or t3 == t1 or t4 < 0 or t4 == t2:
                    continue
                second += self.cost_in(sense, t3, t4)
                if side < 0 and second > self.cost_in(0, t1, t4) and self.two_opt(self.cut(t1, t2), self.cut(t3, t4)):
                    return True
                for next_rank in range(self.neighbours[t4].size()):
                    near = &self.neighbours[t4][next_rank]
                    if near.least >= second:
                        break
                    t5, third = near.place, second - near.costs[sense + 1]
                    is_inside = self.steps_to(t2, t5, step) < self.steps_to(t2, t3, step)
                    if third <= 0 or t5 == t3 or (side > 0 and not is_inside):
                        continue
                    for last_side in range(-1, 2, 2):
                        if (side < 0 or sense) and (last_side > 0) != is_inside:
                            continue
                        t6 = self.beside(t5, last_side * step)
                        if (
                            t6 >= 0
                            and third + self.cost_in(sense, t5, t6) > self.cost_in(sense, t1, t6)
                            and self.three_opt(self.cut(t1, t2), self.cut(t3, t4), self.cut(t5, t6))
                        ):
                            return True
        return False

    cdef int two_opt(self, int one, int other) except -1 nogil:
        cdef int i = min(one, other), j = max(one, other)
        cdef double old = self.leg(i, i + 1) + self.leg(j, j + 1), skew = self.skew(i, j)
        if not is_gain(old, self.leg(i, j) + self.leg(i + 1, j + 1) + skew):
            return False
        self.flip(i, j)
        self.mend(i)
        self.mend(j)
        return True

    cdef int three_opt(self, int a, int b, int c) except -1 nogil:
        """Puts the two stretches between three cuts back in the cheapest way that changes all three."""
        cdef int i = min(a, b, c), k = max(a, b, c), j = a + b + c - i - k, way, best = 0
        if i == j or j == k:
            return False
        cdef double old = self.leg(i, i + 1) + self.leg(j, j + 1) + self.leg(k, k + 1)
        cdef double early = self.skew(i, j), late = self.skew(j, k)
        cdef double[4] costs
        costs[0] = self.leg(i, j) + self.leg(i + 1, k) + self.leg(j + 1, k + 1) + early + late  # both turned
        costs[1] = self.leg(i, j + 1) + self.leg(k, i + 1) + self.leg(j, k + 1)  # swapped
        costs[2] = self.leg(i, j + 1) + self.leg(k, j) + self.leg(i + 1, k + 1) + early  # and the early one turned
        costs[3] = self.leg(i, k) + self.leg(j + 1, i + 1) + self.leg(j, k + 1) + late  # or the late one
        for way in range(1, 4):
            if costs[way] < costs[best]:
                best = way
        if not is_gain(old, costs[best]):
            return False
        if best != 2:
            self.flip(i, j)
        if best != 3:
            self.flip(j, k)
        if best != 0:
            self.flip(i, k)
        self.mend(i)
        self.mend(i + k - j if best else j)
        self.mend(k)
        return True

    cdef inline double leg(self, int i, int j) noexcept nogil:
        return self.cost(self.order[i], self.order[j])

    cdef inline double skew(self, int i, int j) noexcept nogil:
        """How much more the stretch between two cuts costs backward, rounded up."""
        cdef double total = 0
        cdef int cut
        for cut in range(i + 1, j if self.is_directed else 0):
            total += self.skews[cut] + LEAST_GAIN * fabs(self.skews[cut])
        return total

    cdef int flip(self, int i, int j) except -1 nogil:
        """Turns the stretch between two cuts round, and keeps account of it."""
        self.change += self.leg(i, j) + self.leg(i + 1, j + 1) - self.leg(i, i + 1) - self.leg(j, j + 1)
        self.change += self.skew(i, j)
        self.flips.push_back(Cuts(i, j))
        self.turn(i, j)
        return 0

    cdef void turn(self, int i, int j) noexcept nogil:
        cdef int* order = self.order.data()
        cdef int* positions = self.positions.data()
        cdef int position
        reverse(order + i + 1, order + j + 1)
        for position in range(i + 1, j + 1):
            positions[order[position]] = position
        if self.is_directed:
            reverse(self.skews.begin() + i + 1, self.skews.begin() + j)
            for position in range(i + 1, j):
                self.skews[position] = -self.skews[position]
            self.measure(i)
            self.measure(j)

    cdef inline void measure(self, int cut) noexcept nogil:
        self.skews[cut] = self.leg(cut + 1, cut) - self.leg(cut, cut + 1)

    cdef int mend(self, int cut) except -1 nogil:
        """Takes in a new leg: both its places are to be looked at again."""
        cdef int position
        if self.is_directed:
            self.measure(cut)
        for position in range(cut, cut + 2):
            if not self.is_waiting[self.order[position]]:
                self.is_waiting[self.order[position]] = True
                self.waiting.push_back(self.order[position])
        return 0
