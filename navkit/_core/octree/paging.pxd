cimport cython
from libc.stdint cimport uint64_t

from navkit._core.octree.octree cimport Octree, Tree
from navkit._core.octree.portal_graph cimport PortalGraph, PortalTable


cdef class Pager:
    cdef Octree blocked  # stands in for an octree that cannot be read
    cdef bint keeps_all  # whether a page that has been read stays for good
    cdef bint has_small_pages  # of which a thread may pin many more
    cdef readonly object failure  # why a page could not be read, or None


@cython.final
cdef class Page:
    cdef readonly Pager pager
    cdef readonly Py_ssize_t number  # among its pager's
    cdef readonly Py_ssize_t nbytes  # once it is read
    cdef readonly PortalGraph rim  # None for an octree
    cdef bint is_lost  # it could not be read, and is not tried again
    cdef int pin_set  # the one of a thread's sets of pins that it goes in
    cdef readonly uint64_t serial  # no other page of the process has had it
    cdef const void* kept  # the `PortalTable`, once a pager that keeps all has read it


@cython.final
cdef class PageTable:
    cdef readonly Pager pager
    cdef Tree* trees  # by chunk; all zero until it is asked for
    cdef void** portal_pages  # likewise
    cdef dict pages  # by number: those that the two point to

    cdef void* page(self, Py_ssize_t number) except NULL


cdef const Tree* paged_tree(Tree* entry, void* page_table) noexcept nogil
cdef void* portal_page(void* page_table, Py_ssize_t chunk) except NULL nogil
cdef const PortalTable* paged_portals(void* page) except NULL nogil
