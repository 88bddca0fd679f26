cimport cython
from libc.stdint cimport int32_t, uint8_t, uint64_t
from libcpp.vector cimport vector

from navkit._core.meter cimport CostIntegrator
from navkit._core.space cimport Space
from navkit._core.vectors cimport Int3, Vec3, Window

cdef enum Kind:
    UNCLASSIFIED  # not looked at yet
    SOLID
    SPLIT  # into eight cubes, or into the pieces of a leaf
    OPEN

cdef struct Node:
    Int3 low
    int32_t up  # the node that it is a child of; 0 for the root, which is node 0
    int32_t link  # a split node's first child; an open one's number, in the order of discovery
    uint8_t level
    uint8_t kind  # a `Kind`
    uint8_t child_count  # 0 unless it is split

cdef struct FreeCell:  # an open node: a free cube, or a connected piece of a leaf
    Vec3 place  # free; a search moves it to its start or goal
    uint64_t piece  # its voxels; 0 for a cube that is a leaf or larger
    double factor  # of costs; 0 unless it is the same all over
    Int3 low  # of its cube or leaf
    int32_t node
    int level

cdef struct Door:  # two voxels that share a face
    bint exists
    Int3 near
    Int3 far


@cython.final
cdef class CellTree:
    cdef const Space* space
    cdef CostIntegrator* integrator
    cdef double finest  # sides of cells, in voxels
    cdef double coarsest
    cdef vector[Node] nodes
    cdef vector[FreeCell] cells
    cdef vector[int32_t] found  # the rooms that the last look came to

    cdef int begin(self, const Space* space, CostIntegrator* integrator, double finest, double coarsest) except -1 nogil
    cdef int32_t cell_holding(self, Int3 voxel) except -1 nogil
    cdef int32_t known_cell(self, Int3 voxel) noexcept nogil
    cdef int find_round(self, int32_t cell) except -1 nogil
    cdef int find_in(self, int32_t node, Window window) except -1 nogil
    cdef int classify(self, int32_t node) except -1 nogil
    cdef int split(self, int32_t node) except -1 nogil
    cdef int add_pieces(self, int32_t node, uint64_t free, double factor) except -1 nogil
    cdef int open_up(self, int32_t node, uint64_t piece, double factor) except -1 nogil


cdef Door door_between(const FreeCell* near, const FreeCell* far) noexcept nogil
