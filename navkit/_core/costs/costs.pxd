from libc.math cimport INFINITY
from libcpp.vector cimport vector

from navkit._core.common.segments cimport Box, Segment
from navkit._core.common.vectors cimport Int3, Vec3, clamped, distance, minus, unit
from navkit._core.costs.flow cimport FlowGrid, flow_at, ground_speed, is_changing
from navkit._core.costs.zones cimport Edge, Passage, Zone
from navkit._core.octree.octree cimport MAX_CHUNK_LEVEL
from navkit._core.octree.tier cimport Space

cdef struct Branch:  # of a tree of boxes over the zones, in preorder
    Box box
    int zone  # -1 where it has children
    int end  # the next branch that is not below it

cdef struct Field:  # cells of one factor each; it is 1 outside them
    const double* values  # x slowest
    Int3 shape
    Vec3 low
    Vec3 size  # of a cell

cdef struct Mask:  # factors by what a tier has at a place
    const Space* space
    double blocked  # the factor in a blocked voxel
    double free[MAX_CHUNK_LEVEL + 1]  # by the level of the free cube; a mixed leaf counts as a free one
    double least  # of all those
    double grain  # the largest cell that shows how it varies, in voxels
    int inner_count  # of the masks after it, so many have a factor of 1 wherever it is free

cdef struct CostTable:  # a request's soft costs, in voxels. The factors of all that holds a place multiply.
    vector[Zone] zones  # those of one group are adjacent
    vector[Branch] branches
    vector[Field] fields
    vector[Field] floors  # for each field, a coarse one that is nowhere higher
    vector[Mask] masks
    FlowGrid flow  # makes the factor depend on the direction
    int group_count  # of the zones
    int most_passages  # of one segment
    double usual  # no factor outside `cheap` is lower
    double least  # nor any inside it
    Box cheap
    bint has_lanes  # whether there may be cheap ways that are narrower than a portal


cdef class Costs:
    cdef CostTable table
    cdef vector[Edge] edges  # of all prisms
    cdef list kept  # what the cost table points into
    cdef int grow_tree(self, object boxes, object chosen) except -1


ctypedef const Zone* ZoneRef

cdef enum:
    MEMO_LEVEL = 8

cdef struct PricedLeg:
    Segment leg
    double cost

cdef struct CostIntegrator:  # one thread's way to read a cost table
    const CostTable* table  # NULL where all costs its length
    vector[Passage] passages  # scratch, with room for any segment
    vector[int] depths  # how many of its zones hold the place, by group; all 0 between calls
    vector[ZoneRef] near  # the zones that the box of the last focus or summary is partly in
    vector[PricedLeg] memo  # by a hash of the leg: what moves a path's corners asks for the old legs again and again
    int near_count
    double near_factor  # of those that it is wholly in
    double clock  # in a changing flow: the seconds from the departure at which a segment that is priced sets off,
    double arrival  # and those at which the last one ended

cdef struct CostSummary:  # of a box
    double factor  # 0 unless it is the same all over
    double grain  # the largest cell that shows how it varies
    bint is_intricate  # whether a current or a field with lanes varies in it


cdef int attach(CostIntegrator* integrator, Costs costs) except -1
cdef double weighted_cost(CostIntegrator* integrator, Vec3 a, Vec3 b) noexcept nogil
cdef CostSummary summarise_box(CostIntegrator* integrator, Box box, double finest) noexcept nogil
cdef void focus(CostIntegrator* integrator, Box box) noexcept nogil
cdef double least_factor(CostIntegrator* integrator, Box box) noexcept nogil
cdef double local_cost(CostIntegrator* integrator, Vec3 a, Vec3 b, bint is_rough) noexcept nogil


cdef inline double line_cost(CostIntegrator* integrator, Vec3 a, Vec3 b) noexcept nogil:
    """The integral of the factor along a segment."""
    return weighted_cost(integrator, a, b) if integrator.table else distance(a, b)


cdef inline bint has_clock(const CostIntegrator* integrator) noexcept nogil:
    """Whether costs depend on the time."""
    return integrator.table != NULL and is_changing(&integrator.table.flow)


cdef inline double way_cost(CostIntegrator* integrator, const Vec3* points, size_t count) noexcept nogil:
    """Of legs that each set off when the last arrives. The clock stays as it was."""
    cdef double clock = integrator.clock, total = 0
    cdef size_t i
    integrator.arrival = clock
    for i in range(1, count):
        integrator.clock = integrator.arrival
        total += line_cost(integrator, points[i - 1], points[i])
    integrator.clock = clock
    return total


cdef inline double corner_cost(CostIntegrator* integrator, Vec3 before, Vec3 corner, Vec3 after) noexcept nogil:
    cdef Vec3[3] points = [before, corner, after]
    return way_cost(integrator, points, 3)


cdef inline double lowest_factor(const CostIntegrator* integrator) noexcept nogil:
    """Anywhere, and in any direction."""
    return integrator.table.least if integrator.table else 1


cdef inline double least_cost(const CostTable* table, Vec3 a, Vec3 b) noexcept nogil:
    """Of any way from a to b."""
    cdef double span = distance(a, b)
    if not table:
        return span
    if table.flow.values and table.flow.step == INFINITY:  # its bounds allow for the best direction
        span *= (1 + table.flow.fastest) / ground_speed(flow_at(&table.flow, a, 0), unit(minus(b, a)), 1)
        return table.least * span
    if table.least == table.usual:
        return table.usual * span
    cdef double outside = distance(a, clamped(a, table.cheap.low, table.cheap.high))
    outside = min(outside + distance(b, clamped(b, table.cheap.low, table.cheap.high)), span)
    return table.usual * outside + table.least * (span - outside)


cdef inline bint costs_more(CostIntegrator* integrator, Vec3 before, Vec3 place, Vec3 old, Vec3 after) noexcept nogil:
    """Whether costs forbid a move of a corner that shortens the way."""
    return integrator.table and (
        corner_cost(integrator, before, place, after) > (1 + 1e-9) * corner_cost(integrator, before, old, after)
    )
