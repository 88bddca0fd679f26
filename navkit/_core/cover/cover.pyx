"""Few sets that cover a share of some weight: Chvátal's greedy rule, evaluated lazily as Minoux does.

What a set would add only falls as others are picked. So a set that is still the best once its gain is brought up to
date is the best of all, and most are never looked at again.
"""

from libc.stdint cimport int32_t, int64_t
from libcpp.vector cimport vector

from navkit._core.common.heap cimport Heap, entry_index, heap_entry, heap_pop, heap_push
from navkit._core.common.signals cimport check_signals_at


cdef struct Cover:
    const int64_t* starts
    const int32_t* members
    const double* weights
    int32_t* lacks  # by element: the sets that it still needs, or below 0 those that it has to spare
    double covered  # the weight of the elements that lack none


cdef double weight_where(const Cover* cover, int32_t index, int32_t least, int32_t most) noexcept nogil:
    """Of a set's elements that lack from `least` to `most` sets."""
    cdef double total = 0
    cdef int64_t i
    for i in range(cover.starts[index], cover.starts[index + 1]):
        total += cover.weights[cover.members[i]] * (least <= cover.lacks[cover.members[i]] <= most)
    return total


cdef void count_in(Cover* cover, int32_t index, int32_t change) noexcept nogil:
    """Adds a set with a `change` of 1, and takes it out with -1."""
    cdef int32_t turning = change > 0
    cdef int64_t i
    cover.covered += change * weight_where(cover, index, turning, turning)
    for i in range(cover.starts[index], cover.starts[index + 1]):
        cover.lacks[cover.members[i]] -= change


def greedy_cover(
    const int64_t[::1] starts, const int32_t[::1] members, const double[::1] weights, double share,
    const int32_t[::1] needs=None, const double[::1] costs=None,
):
    """Lists the sets that are picked, the most useful first. Set `i` is `members[starts[i]:starts[i + 1]]`.

    An element is covered by as many sets as it `needs`, or by one, or by all that hold it if those are fewer. The
    picks cover `share` of the weight that any set holds, and none of them could be left out. `costs` are positive.
    """
    cdef vector[int32_t] lacks = vector[int32_t](weights.shape[0]), picks, kept
    cdef Heap heap
    cdef int32_t index
    cdef Py_ssize_t i, step = 0
    cdef double goal = 0, gain
    if members.shape[0] == 0:
        return []
    cdef Cover cover = Cover(&starts[0], &members[0], &weights[0], lacks.data(), 0)
    with nogil:
        for i in range(members.shape[0]):
            lacks[members[i]] += lacks[members[i]] < (1 if needs is None else needs[members[i]])
        for i in range(weights.shape[0]):
            goal += weights[i] * (lacks[i] > 0)
        goal *= share * (1 - 1e-12)  # sums in another order differ
        for i in range(starts.shape[0] - 1):
            heap_push(&heap, heap_entry(0, i))
        while cover.covered < goal and not heap.empty():
            check_signals_at(step)
            step += 1
            index = entry_index(heap_pop(&heap))
            gain = weight_where(&cover, index, 1, starts.shape[0]) / (1 if costs is None else costs[index])
            if gain > 0 and (heap.empty() or heap_entry(1 / gain, index) < heap[0]):
                count_in(&cover, index, 1)
                picks.push_back(index)
            elif gain > 0:
                heap_push(&heap, heap_entry(1 / gain, index))
        for i in range(<Py_ssize_t>picks.size() - 1, -1, -1):
            if cover.covered - weight_where(&cover, picks[i], 0, 0) >= goal:
                count_in(&cover, picks[i], -1)
            else:
                kept.push_back(picks[i])
    return list(kept)[::-1]
