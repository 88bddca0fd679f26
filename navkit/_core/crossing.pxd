cimport cython
from libc.stdint cimport int32_t
from libcpp.vector cimport vector

from navkit._core.heap cimport Heap
from navkit._core.links cimport PortalTable

cdef struct Hop:  # across one part
    int32_t entry  # doors
    int32_t exit  # NONE to explore all of the part
    int level  # of the part

cdef struct Visit:  # to a portal
    float cost  # from the hop's entry, in voxels
    int32_t entry  # the doors of the hop that led to it; NONE at the first portal
    int32_t exit


@cython.final
cdef class ClusterSearch:
    cdef vector[Visit] visits  # by portal; of infinite cost unless listed in `seen`
    cdef vector[int32_t] seen
    cdef Heap heap
    cdef vector[Hop] pending  # still to be spelled out, the next one last

    cdef int explore(self, const PortalTable* table, Hop hop) except -1 nogil
    cdef int unpack_hop(self, const PortalTable* table, Hop hop, vector[int32_t]* exits) except -1 nogil
    cdef int visit(self, int32_t portal, Visit visit) except -1 nogil
    cdef int cross_child(self, const PortalTable* table, int32_t entry, int level) except -1 nogil
