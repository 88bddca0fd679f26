cimport cython
from libc.stdint cimport int32_t, uint8_t, uint64_t
from libcpp.vector cimport vector

from navkit._core.frontier cimport NodeTable, SearchStats
from navkit._core.heap cimport Heap
from navkit._core.segments cimport Segment
from navkit._core.space cimport Space
from navkit._core.vectors cimport Int3, Vec3

cdef struct Vertex:  # a free cube, or one connected piece of a mixed leaf
    Vec3 place  # in the voxel by which it was entered
    uint64_t piece  # 0 for a cube
    int32_t parent  # taken to be in sight until the vertex is expanded
    int32_t neighbour  # the vertex that it was entered from
    float cost  # from the start, in voxels
    float rest  # the straight distance to the goal
    uint8_t level  # of its cube or leaf
    uint8_t axis  # along which it was entered
    uint8_t upward  # whether toward higher coordinates
    uint8_t is_closed

cdef struct Departure:  # from the vertex being expanded, through one of its faces
    int32_t vertex
    int32_t parent
    Vec3 origin  # the parent's place
    float cost  # and its cost
    int axis
    bint upward
    Int3 aim  # the voxel where the line from the parent to the goal would cross the face


@cython.final
cdef class VoxelSearch:
    cdef const Space* space
    cdef SearchStats* stats
    cdef Segment ends
    cdef double heuristic_scale
    cdef float turn_penalty  # in voxels for each corner; its owner sets it
    cdef double corridor  # how far from the straight line a chunk may be, in voxels; infinite unless its owner sets it
    cdef double nearest  # the least distance to the goal so far
    cdef uint64_t goal_key
    cdef int32_t last  # the vertex that is nearest to the goal; the goal's own, once found
    cdef vector[Vertex] vertices  # by node of `table`; the start is the first
    cdef NodeTable table
    cdef Heap heap
    cdef vector[uint64_t] deferred  # heap entries outside the corridor
    cdef Departure way

    cdef int begin(self, const Space* space, SearchStats* stats, Segment ends, double heuristic_scale) except -1 nogil
    cdef int step(self) except -1 nogil
    cdef int trace(self, vector[Vec3]* path, bint to_nearest) except -1 nogil
    cdef inline uint64_t entry_of(self, int32_t index) noexcept nogil
    cdef inline bint in_corridor(self, Vec3 place) noexcept nogil
    cdef int widen_corridor(self) except -1 nogil
    cdef inline bint settle(self, int32_t index) except -1 nogil
    cdef int expand(self, int32_t index) except -1 nogil
    cdef int cross_patch(self, Int3 low, int level, uint64_t doors) except -1 nogil
    cdef inline int enter_leaf(self, Int3 low, uint64_t doors, uint64_t free, int level) except -1 nogil
    cdef inline int relax(self, Int3 entry, int level, uint64_t piece) except -1 nogil
