from libc.math cimport INFINITY
from libcpp.vector cimport vector

from navkit._core.costs cimport Costs, Tariff
from navkit._core.current cimport headway
from navkit._core.segments cimport Box
from navkit._core.vectors cimport Vec3, clamped, distance, minus, row_of, unit
from navkit._core.zones cimport Passage, Zone

ctypedef const Zone* ZoneRef

cdef struct Meter:  # one thread's way to read a tariff
    const Tariff* tariff  # NULL where all costs its length
    vector[Passage] passages  # scratch, with room for any segment
    vector[int] depths  # how many of its zones hold the place, by group; all 0 between calls
    vector[ZoneRef] near  # the zones that the box of the last focus or survey is partly in
    int near_count
    double near_factor  # of those that it is wholly in

cdef struct Survey:  # of a box
    double factor  # 0 unless it is the same all over
    double grain  # the largest cell that shows how it varies
    bint is_intricate  # whether a field, a mask or a narrow cheap zone varies in it


cdef int attach(Meter* meter, Costs costs) except -1
cdef double weighed(Meter* meter, Vec3 a, Vec3 b) noexcept nogil
cdef Survey survey_box(Meter* meter, Box box, double finest) noexcept nogil
cdef void focus(Meter* meter, Box box) noexcept nogil
cdef double near_price(Meter* meter, Vec3 a, Vec3 b, bint is_rough) noexcept nogil


cdef inline double price(Meter* meter, Vec3 a, Vec3 b) noexcept nogil:
    """The integral of the factor along a segment."""
    return weighed(meter, a, b) if meter.tariff else distance(a, b)


cdef inline double lowest_factor(const Meter* meter) noexcept nogil:
    """Anywhere, and in any direction."""
    return meter.tariff.least if meter.tariff else 1


cdef inline double least_price(const Tariff* tariff, Vec3 a, Vec3 b) noexcept nogil:
    """Of any way from a to b."""
    cdef double span = distance(a, b)
    if not tariff:
        return span
    if tariff.current.values and tariff.current.step == INFINITY:  # its bounds allow for the best direction
        span *= (1 + tariff.current.fastest) / headway(row_of(tariff.current.values), unit(minus(b, a)), 1)
        return tariff.least * span
    if tariff.least == tariff.usual:
        return tariff.usual * span
    cdef double outside = distance(a, clamped(a, tariff.cheap.low, tariff.cheap.high))
    outside = min(outside + distance(b, clamped(b, tariff.cheap.low, tariff.cheap.high)), span)
    return tariff.usual * outside + tariff.least * (span - outside)


cdef inline bint is_dearer(Meter* meter, Vec3 before, Vec3 place, Vec3 old, Vec3 after) noexcept nogil:
    """Whether costs forbid a move of a corner that shortens the way."""
    return meter.tariff and (
        weighed(meter, before, place) + weighed(meter, place, after)
        > (1 + 1e-9) * (weighed(meter, before, old) + weighed(meter, old, after))
    )
