"""Octrees and portal graphs that stay in a file until a kernel asks for them.

Each thread pins the last few pages that it used, so a pager may drop any page at any time, and a look-up takes no
lock. Only a page that the thread does not pin needs the GIL.
"""

cimport cython
from cpython.object cimport PyObject
from cpython.ref cimport Py_DECREF, Py_INCREF
from libc.stdlib cimport calloc, free

from navkit._core.common.atomics cimport acquired, publish
from navkit._core.octree.octree cimport tree_of

from navkit.errors import NavkitError

cdef extern from "Python.h":
    PyObject* PyThreadState_GetDict()
    int Py_AddPendingCall(int (*call)(void*) except -1, void* argument)

cdef extern from *:
    """static thread_local void* thread_cache;"""
    void* thread_cache

cdef enum:
    PINS = 8  # on octrees, and as many on portal graphs
    SMALL_SETS = 32  # further sets of so many pins, for small pages
    MOST_TRIES = 8  # to read a page while signals interrupt

cdef struct Pin:
    uint64_t serial  # 0 for none
    Tree tree
    const PortalTable* portals

cdef uint64_t last_serial = 0


cdef class Pager:
    """A subclass reads the pages. If it `keeps_all`, it must return the same object for a page each time.

    A look-up cannot raise. So an octree that cannot be read counts as `blocked`, and the error is kept in `failure`,
    for good: whoever has run a kernel must look there before it uses the result. A page may fail after it
    was read once, so a kernel must survive a free voxel turning blocked.
    """

    def __init__(self, Octree blocked not None, bint keeps_all, bint has_small_pages=False):
        self.blocked, self.keeps_all, self.has_small_pages = blocked, keeps_all, has_small_pages

    def read(self, Page page):
        raise NotImplementedError

    def on_lost(self):
        """Called on each look-up that `blocked` answers, in the thread that made it."""


@cython.final
cdef class Page:
    """Takes the place of an `Octree` in a `Tier`, or with their `rim` that of `PortalGraph` in a `Graph`."""

    def __cinit__(self, Pager pager not None, Py_ssize_t number, Py_ssize_t nbytes, PortalGraph rim):
        global last_serial
        last_serial += 1
        self.pager, self.number, self.nbytes, self.rim, self.serial = pager, number, nbytes, rim, last_serial
        self.pin_set = 1 + self.serial // 2 % SMALL_SETS if pager.has_small_pages else 0
        if rim is not None:
            rim.table.page = <void*>self

    def to_bytes(self):
        return self.pager.read(self).to_bytes()

    def __reduce__(self):
        return self.pager.page, (self.number,)


@cython.final
cdef class PageTable:
    """The pages of a tier whose chunks are derived on demand. Making it costs the same for any number of them.

    A chunk's octree is the page 2 * chunk, and its portal graph the next. Neither has a rim.
    """

    def __cinit__(self, Pager pager not None, size_t count):
        self.pager, self.pages = pager, {}
        self.trees, self.portal_pages = <Tree*>calloc(count, sizeof(Tree)), <void**>calloc(count, sizeof(void*))
        if self.trees == NULL or self.portal_pages == NULL:
            raise MemoryError

    def __dealloc__(self):
        free(self.trees)
        free(self.portal_pages)

    cdef void* page(self, Py_ssize_t number) except NULL:
        page = self.pages.setdefault(number, Page(self.pager, number, 0, None))
        return <void*>page


cdef void* portal_page(void* page_table, Py_ssize_t chunk) except NULL nogil:
    cdef const void** entry = <const void**>&(<PageTable>page_table).portal_pages[chunk]
    if acquired(entry) == NULL:
        with gil:
            publish(entry, (<PageTable>page_table).page(2 * chunk + 1))
    return <void*>entry[0]


cdef const Tree* first_tree(Tree* entry, void* address) noexcept with gil:
    cdef PageTable table = <PageTable>address
    try:
        publish(<const void**>&entry.page, table.page(2 * (entry - table.trees)))
    except MemoryError as error:
        table.pager.failure = error
        return lost_tree(table.pager)
    return read_tree(entry)


cdef const Tree* lost_tree(Pager pager) noexcept:
    pager.on_lost()
    return tree_of(pager.blocked)


@cython.final
@cython.internal
cdef class PinCache:
    """What one thread pins, the latest first."""

    cdef Pin trees[1 + SMALL_SETS][PINS]
    cdef Pin portals[1 + SMALL_SETS][PINS]
    cdef dict contents  # by serial

    def __cinit__(self):
        self.contents = {}

    def __dealloc__(self):
        global thread_cache
        if thread_cache == <void*>self:
            thread_cache = NULL

    cdef Pin* take(self, Pin* pins, Page page, object content) except NULL:
        """In place of the pin that was used longest ago."""
        self.contents[page.serial] = content
        self.contents.pop(pins[PINS - 1].serial, None)
        pins[PINS - 1].serial = page.serial
        return to_front(pins, PINS - 1)


cdef PinCache cache_of_thread():
    global thread_cache
    if thread_cache == NULL:
        cache = (<dict>PyThreadState_GetDict()).setdefault("navkit.pins", PinCache())
        thread_cache = <void*>cache
    return <PinCache>thread_cache


cdef inline Pin* to_front(Pin* pins, int rank) noexcept nogil:
    cdef int i
    for i in range(rank, 0, -1):
        pins[i], pins[i - 1] = pins[i - 1], pins[i]
    return pins


cdef inline Pin* find_pin(Pin* pins, uint64_t serial) noexcept nogil:
    cdef int rank
    for rank in range(PINS):
        if pins[rank].serial == serial:
            return to_front(pins, rank)
    return NULL


cdef const Tree* paged_tree(Tree* entry, void* page_table) noexcept nogil:
    """Good until the thread asks for another."""
    if acquired(<const void* const*>&entry.page) == NULL:
        return first_tree(entry, page_table)
    cdef Pin* pin = NULL
    if thread_cache:
        pin = find_pin((<PinCache>thread_cache).trees[(<Page>entry.page).pin_set], (<Page>entry.page).serial)
    if pin:
        return &pin.tree
    return read_tree(entry)


cdef const Tree* read_tree(Tree* entry) noexcept with gil:
    cdef Page page = <Page>entry.page
    cdef const Tree* tree = NULL
    cdef int tries = 0
    interruption = None
    while tree == NULL and not page.is_lost:
        try:
            tree = held_tree(entry, page.pager.read(page))
        except BaseException as error:
            tries += 1
            page.is_lost = isinstance(error, (NavkitError, MemoryError)) or tries == MOST_TRIES
            if page.is_lost:
                page.pager.failure, interruption = error, None
            else:  # from a signal's handler, such as Ctrl-C's
                interruption = error
    if tree == NULL:
        tree = lost_tree(page.pager)
    if interruption is not None:
        Py_INCREF(interruption)
        Py_AddPendingCall(raise_again, <void*>interruption)
    return tree


cdef int raise_again(void* address) except -1:
    """Python calls it once it runs again."""
    error = <object>address
    Py_DECREF(error)
    raise error.with_traceback(None)


cdef const Tree* held_tree(Tree* entry, Octree octree) except NULL:
    cdef Page page = <Page>entry.page
    cdef const Tree* tree = tree_of(octree)
    if page.pager.keeps_all:
        if entry.bricks == NULL:
            entry.children, entry.leaves = tree.children, tree.leaves
            publish(<const void**>&entry.bricks, tree.bricks)
        return entry
    cdef PinCache cache = cache_of_thread()
    cdef Pin* pin = cache.take(cache.trees[page.pin_set], page, octree)
    pin.tree = tree[0]
    return &pin.tree


cdef const PortalTable* paged_portals(void* page) except NULL nogil:
    """Good until the thread has asked for `PINS` others."""
    cdef const void* kept = acquired(&(<Page>page).kept)
    if kept:
        return <const PortalTable*>kept
    cdef Pin* pin = NULL
    if thread_cache:
        pin = find_pin((<PinCache>thread_cache).portals[(<Page>page).pin_set], (<Page>page).serial)
    return pin.portals if pin else read_portals(page)


cdef const PortalTable* read_portals(void* address) except NULL with gil:
    cdef Page page = <Page>address
    cdef PortalGraph portals = page.pager.read(page)
    cdef PinCache cache
    if page.pager.keeps_all:
        publish(&page.kept, &portals.table)
    else:
        cache = cache_of_thread()
        cache.take(cache.portals[page.pin_set], page, portals).portals = &portals.table
    return &portals.table
