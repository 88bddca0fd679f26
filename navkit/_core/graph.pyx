"""Joins the links of all chunks, by uniting the regions on both sides of each border portal.

So it knows what is connected to what without a search.
"""

cimport cython

from navkit._core.labels cimport label_at, label_brick
from navkit._core.links cimport Links, regions_on_face
from navkit._core.paging cimport Page
from navkit._core.sets cimport number_sets, separate, unite
from navkit._core.sight cimport sees
from navkit._core.space cimport chunk_of, copy_brick, in_bounds, is_blocked, to_local, voxel_at
from navkit._core.vectors cimport Vec3, clamped, cube_low, index_along, offset_from, row_of, table_place

from navkit.errors import InputError

cdef enum:
    MAX_GLANCES = 12  # sight lines that may be spent to avoid labelling a brick


cdef class Graph:
    """`links` has those of each chunk of `tier`, or their page. Joining them needs only their rims."""

    def __cinit__(self, Tier tier not None, links):
        cdef Links own
        cdef int32_t regions = 0, chunk
        cdef int axis
        self.tier, self.links = tier, tuple(links)
        if len(self.links) != len(tier.octrees):
            raise ValueError("there must be links for each chunk")
        for entry in self.links:
            own = entry.rim if isinstance(entry, Page) else entry
            self.rims.push_back(&own.table)
            self.first_regions.push_back(regions)
            regions += own.table.region_count
        self.components.resize(regions)
        self.network = Network(&tier.space, self.rims.data(), self.first_regions.data(), self.components.data())
        with nogil:
            separate(self.components.data(), regions)
            for chunk in range(<int32_t>self.rims.size()):
                for axis in range(3):
                    self.join_across(chunk, axis)
            number_sets(self.components.data(), regions)

    @property
    def nbytes(self):
        """Without the links, which graphs may share."""
        return self.rims.size() * 2 * sizeof(void*) + (self.rims.size() + self.components.size()) * sizeof(int32_t)

    cdef int join_across(self, int32_t chunk, int axis) except -1 nogil:
        """Unites the regions of a chunk with those of the next one along `axis`."""
        cdef const Space* space = self.network.space
        if index_along(table_place(chunk, space.chunks), axis) + 1 == index_along(space.chunks, axis):
            return 0
        cdef int32_t neighbour = chunk + chunk_stride(space, axis), portal
        cdef const LinkTable* here = self.rims[chunk]
        cdef const LinkTable* there = self.rims[neighbour]
        if here.border_count[axis][1] != there.border_count[axis][0]:
            with gil:
                raise InputError("two chunks disagree about the portals between them: the volume's file is wrong")
        cdef const int32_t* below = regions_on_face(here, axis, 1)
        cdef const int32_t* above = regions_on_face(there, axis, 0)
        for portal in range(here.border_count[axis][1]):
            unite(
                self.components.data(),
                self.first_regions[chunk] + (below[portal] if below else 0),
                self.first_regions[neighbour] + (above[portal] if above else 0),
            )
            if not (below or above):
                break
        return 0

    def find_components(self, const double[:, ::1] points, int32_t[::1] components):
        """The connected part of free space that each world point is in; -1 where it is not free."""
        cdef const Space* space = self.network.space
        cdef Locator locator = Locator()
        cdef Vec3 point
        cdef Int3 voxel
        cdef Py_ssize_t i
        with nogil:
            for i in range(components.shape[0]):
                point, components[i] = row_of(&points[i, 0]), NONE
                if in_bounds(&space.frame, point):
                    voxel = voxel_at(space, to_local(&space.frame, point))
                    if not is_blocked(space, voxel):
                        components[i] = locator.component_at(&self.network, voxel)


cdef int32_t part_in_sight(
    const Space* space, const LinkTable* links, Int3 voxel, int32_t first, int32_t end
) noexcept nogil:
    """Of the parts of the voxel's brick, one whose door it sees, or NONE. Such a line never leaves the brick."""
    cdef Int3 corner = cube_low(voxel, space.chunk_level)
    cdef Vec3 centre = place_in(space, voxel)
    cdef Box room
    cdef int32_t part, rank, glances = 0
    for rank in range(MAX_GLANCES):
        for part in range(first, end):
            if rank < links.parts[part].door_count and glances < MAX_GLANCES:
                glances += 1
                room = doorstep(space, links, links.doors[links.parts[part].first_door + rank], corner)
                if sees(space, centre, clamped(centre, room.low, room.high)):
                    return part
    return NONE


@cython.final
cdef class Locator:
    """Finds the part that a voxel is in. Labels are not stored: they would outweigh the octree, and are quickly made.

    It serves one network until `is_loaded` is cleared.
    """

    cdef int32_t part_at(self, const Network* network, Int3 voxel) except -1 nogil:
        """Among those of its chunk. The voxel must be free."""
        cdef const Space* space = network.space
        cdef const LinkTable* links = links_at(network, chunk_of(space, voxel))
        cdef Int3 low = cube_low(voxel, space.brick_level)
        cdef const int32_t* parts = parts_of_brick(space, links, voxel)
        if parts[1] - parts[0] == 1:
            return parts[0]
        cdef int32_t part
        if not (self.is_loaded and low.x == self.low.x and low.y == self.low.y and low.z == self.low.z):
            part = part_in_sight(space, links, voxel, parts[0], parts[1])
            if part != NONE:
                return part
            self.load(space, low)
        cdef Int3 inner = offset_from(voxel, low)
        if self.brick.rows[inner.z][inner.y] >> inner.x & 1:
            part = parts[0] + label_at(&self.labels, &self.brick, inner)
            if part < parts[1]:
                return part
        with gil:
            raise InputError("the volume's file is altered: its links do not match its voxels")

    cdef int32_t component_at(self, const Network* network, Int3 voxel) except -1 nogil:
        return component_of(network, Address(chunk_of(network.space, voxel), self.part_at(network, voxel)))

    cdef void load(self, const Space* space, Int3 low) noexcept nogil:
        copy_brick(&self.brick, space, low)
        label_brick(&self.labels, &self.brick)
        self.low, self.is_loaded = low, True
