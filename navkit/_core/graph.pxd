cimport cython
from libc.stdint cimport int32_t
from libcpp.vector cimport vector

from navkit._core.bricks cimport Brick
from navkit._core.labels cimport Labels
from navkit._core.links cimport NONE, LinkTable, Portal, part_behind, region_of, unpacked
from navkit._core.segments cimport Box
from navkit._core.space cimport Space, Tier, place_in
from navkit._core.vectors cimport Int3, finer, moved, stepped, table_place

cdef struct Address:  # of a part or a door
    int32_t chunk
    int32_t index

cdef struct Network:  # the links of all chunks of a tier
    const Space* space
    const LinkTable** chunks
    const int32_t* first_regions  # of each chunk, in `components`
    const int32_t* components  # of each region: the connected part of the whole volume that it belongs to


cdef class Graph:
    cdef Network network
    cdef readonly Tier tier
    cdef readonly tuple links
    cdef vector[const LinkTable*] chunks
    cdef vector[int32_t] first_regions
    cdef vector[int32_t] components
    cdef int join_across(self, int32_t chunk, int axis) except -1 nogil


@cython.final
cdef class Locator:
    cdef Brick brick  # the last one that was labelled
    cdef Labels labels
    cdef Int3 low  # its first voxel
    cdef bint is_loaded

    cdef Address part_at(self, const Network* network, Int3 voxel) noexcept nogil
    cdef void load(self, const Space* space, Int3 low) noexcept nogil


cdef inline Int3 chunk_corner(const Space* space, int32_t chunk) noexcept nogil:
    return finer(table_place(chunk, space.chunks), space.chunk_level)


cdef inline int32_t chunk_stride(const Space* space, int axis) noexcept nogil:
    return 1 if axis == 0 else space.chunks.x if axis == 1 else space.chunks.x * space.chunks.y


cdef inline int32_t component_of(const Network* network, Address part) noexcept nogil:
    return network.components[network.first_regions[part.chunk] + region_of(network.chunks[part.chunk], part.index)]


cdef inline Address far_side(const Network* network, Address door) noexcept nogil:
    """The other door of the same portal, in the chunk that has the part behind it."""
    cdef const LinkTable* links = network.chunks[door.chunk]
    if part_behind(links, door.index ^ 1) != NONE:
        return Address(door.chunk, door.index ^ 1)
    cdef int axis = links.portals[door.index >> 1].axis, side = door.index & 1
    cdef int32_t chunk = door.chunk + (1 - 2 * side) * chunk_stride(network.space, axis)
    cdef int32_t rank = (door.index >> 1) - links.border_first[axis][1 - side]
    return Address(chunk, 2 * (network.chunks[chunk].border_first[axis][side] + rank) + 1 - side)


cdef inline Box doorstep(const Space* space, const LinkTable* links, int32_t door, Int3 corner) noexcept nogil:
    """Free space just behind a door of the chunk at `corner`."""
    cdef const Portal* portal = &links.portals[door >> 1]
    cdef Int3 origin = stepped(corner, portal.axis, (door & 1) - 1)
    cdef Int3 first = moved(origin, unpacked(portal.first)), last = moved(origin, unpacked(portal.last))
    return Box(place_in(space, first), place_in(space, last))
