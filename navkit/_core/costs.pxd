from libcpp.vector cimport vector

from navkit._core.current cimport FlowGrid
from navkit._core.octree cimport MAX_CHUNK_LEVEL
from navkit._core.segments cimport Box
from navkit._core.space cimport Space
from navkit._core.vectors cimport Int3, Vec3
from navkit._core.zones cimport Edge, Zone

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
    double grain  # the largest cell that shows how it varies, in voxels

cdef struct CostTable:  # a request's soft costs, in voxels. The factors of all that holds a place multiply.
    vector[Zone] zones  # those of one group are adjacent
    vector[Branch] branches
    vector[Field] fields
    vector[Mask] masks
    FlowGrid flow  # makes the factor depend on the direction
    int group_count  # of the zones
    int most_passages  # of one segment
    double usual  # no factor outside `cheap` is lower
    double least  # nor any inside it
    Box cheap
    bint has_lanes  # whether there may be cheap ways that are too narrow for portals to find


cdef class Costs:
    cdef CostTable table
    cdef vector[Edge] edges  # of all prisms
    cdef list kept  # what the tariff points into
    cdef int grow_tree(self, object boxes, object chosen) except -1
