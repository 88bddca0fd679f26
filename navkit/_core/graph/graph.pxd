cimport cython
from libc.stdint cimport int32_t
from libcpp.vector cimport vector

from navkit._core.common.frontier cimport NodeTable
from navkit._core.common.heap cimport Heap
from navkit._core.common.segments cimport Box
from navkit._core.common.vectors cimport Int3, Vec3, coarser, cube_low, flat_index, moved, offset_from, stepped
from navkit._core.graph.labels cimport Labels
from navkit._core.octree.bricks cimport Brick
from navkit._core.octree.paging cimport paged_portals, portal_page
from navkit._core.octree.portal_graph cimport NONE, Portal, PortalTable, part_behind, region_of, unpacked
from navkit._core.octree.tier cimport Space, Tier, place_in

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


cdef enum:
    BEYOND = 1 << 30  # marks a door in the next chunk that is known by its face and rank alone: see `far_side`

cdef enum Answer:  # whether two parts are joined
    NO
    YES
    UNSETTLED

cdef struct Address:  # of a part or a door
    int32_t chunk
    int32_t index  # in that chunk

cdef struct GraphView:  # the portal graphs of all chunks of a tier
    const Space* space
    const PortalTable** rims  # by chunk; for more than the rim, ask `portals_at`. NULL if it is derived on demand,
    const int32_t* first_regions  # and these too. Of each chunk, in `components`
    const int32_t* components  # of each region: the connected part of the whole volume that it belongs to


cdef class Graph:
    cdef GraphView view
    cdef readonly Tier tier
    cdef readonly Graph coarser  # of the same voxels in larger chunks, for a search that goes far; or None
    cdef readonly tuple portal_graphs  # by chunk: the `PortalGraph` or `Page` that its rim is in
    cdef vector[const PortalTable*] rims
    cdef vector[int32_t] first_regions
    cdef vector[int32_t] components
    cdef int join_across(self, int32_t chunk, int axis) except -1 nogil


@cython.final
cdef class Locator:
    cdef Brick brick  # the last one that was labelled
    cdef Labels labels
    cdef Int3 low  # its first voxel
    cdef bint is_loaded  # whether those three are set

    cdef int32_t part_at(self, const GraphView* view, Int3 voxel) except -1 nogil
    cdef int32_t component_at(self, const GraphView* view, Int3 voxel) except -1 nogil
    cdef void load(self, const Space* space, Int3 low) noexcept nogil


@cython.final
cdef class Connectivity:
    cdef const GraphView* view
    cdef Address source  # a part
    cdef Vec3 ends[2]  # the chunks of the source and of the part that is asked about, counted in chunks
    cdef NodeTable table
    cdef vector[Address] regions  # by node of `table`
    cdef vector[int32_t] marks  # likewise: JOINED, APART, or the query that came to it
    cdef vector[int32_t] unsettled  # the nodes that this query has come to
    cdef int32_t query
    cdef Heap frontiers[2]  # from the two ends: faces of regions, as 8 * node + 2 * axis + side

    cdef void begin(self, const GraphView* view, Address source) noexcept nogil
    cdef int reaches(self, Address part, bint may_give_up) except -1 nogil
    cdef int32_t node_of(self, int32_t chunk, int32_t region) except -1 nogil
    cdef int add(self, int32_t node, int end) except -1 nogil
    cdef bint cross(self, int end) except -1 nogil


cdef int refuse_border() except -1 nogil


cdef inline int32_t chunk_stride(const Space* space, int axis) noexcept nogil:
    return 1 if axis == 0 else space.chunks.x if axis == 1 else space.chunks.x * space.chunks.y


cdef inline const PortalTable* portals_at(const GraphView* view, int32_t chunk) except NULL nogil:
    """Use them before asking for those of another chunk."""
    if view.rims == NULL:
        return paged_portals(portal_page(view.space.page_table, chunk))
    cdef const PortalTable* table = view.rims[chunk]
    return paged_portals(table.page) if table.page else table


cdef inline int32_t component_of(const GraphView* view, Address part) except -1 nogil:
    cdef int32_t region = region_of(portals_at(view, part.chunk), part.index)
    return view.components[view.first_regions[part.chunk] + region]


cdef inline const int32_t* parts_of_brick(const Space* space, const PortalTable* table, Int3 voxel) noexcept nogil:
    """The first part of the voxel's brick, and then the end of its parts. `table` are those of its chunk."""
    cdef Int3 brick = coarser(offset_from(voxel, cube_low(voxel, space.chunk_level)), space.brick_level)
    return table.brick_parts + flat_index(brick, table.bricks)


cdef inline Address far_side(const GraphView* view, const PortalTable* table, Address door) noexcept nogil:
    """Gives the other door of the same portal, in the chunk that has the part behind it. `table` is the door's.

    It does not read the next chunk, which may have to be derived: pass the index through `door_in` before its use.
    """
    if part_behind(table, door.index ^ 1) != NONE:
        return Address(door.chunk, door.index ^ 1)
    cdef int axis = table.portals[door.index >> 1].axis, side = door.index & 1
    cdef int32_t chunk = door.chunk + (1 - 2 * side) * chunk_stride(view.space, axis)
    cdef int32_t rank = (door.index >> 1) - table.border_first[axis][1 - side]
    return Address(chunk, BEYOND | rank << 3 | axis << 1 | 1 - side)


cdef inline int32_t door_in(const PortalTable* table, int32_t index) except -2 nogil:
    """Numbers a door that `far_side` gave, once the table of its chunk is at hand."""
    if index == NONE or not index & BEYOND:
        return index
    cdef int32_t axis = index >> 1 & 3, face = 1 - (index & 1), rank = (index ^ BEYOND) >> 3
    if rank >= table.border_count[axis][face]:
        refuse_border()
    return 2 * (table.border_first[axis][face] + rank) + 1 - face


cdef inline Box doorstep(const Space* space, const PortalTable* table, int32_t door, Int3 corner) noexcept nogil:
    """Free space just behind a door of the chunk at `corner`."""
    cdef const Portal* portal = &table.portals[door >> 1]
    cdef Int3 origin = stepped(corner, portal.axis, (door & 1) - 1)
    cdef Int3 first = moved(origin, unpacked(portal.first)), last = moved(origin, unpacked(portal.last))
    return Box(place_in(space, first), place_in(space, last))
