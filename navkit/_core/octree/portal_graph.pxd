from libc.stdint cimport int16_t, int32_t, uint8_t
from libcpp.vector cimport vector

from navkit._core.common.vectors cimport Int3, Vec3, corner_of, index_along, lerp, padded, with_coordinate

cdef enum:
    NONE = -1  # in place of an index

cdef struct Place:  # a voxel, from the chunk's corner
    int16_t x
    int16_t y
    int16_t z

cdef struct Portal:  # a free rectangle of an entrance
    Place first  # its corner voxels, on the upper side of the face
    Place last
    uint8_t axis  # that the face cuts
    uint8_t level  # the highest whose clusters it borders; bricks are the clusters of level 0
    int32_t parts[2]  # of level 0, below and above the face; NONE in the next chunk

# A door is a portal as seen from one side: 2 * portal + side, where side 0 is below the face.

cdef struct Part:  # connected free space within one cluster
    int32_t parent  # the part one level up; NONE at the top, where the cluster is the chunk
    int32_t first_door  # in `doors`
    int32_t door_count  # 0 above level 0 unless the part has costs
    int32_t first_cost  # of its door_count**2 door-to-door costs, or NONE
    Place corner  # of its cluster
    uint8_t level
    uint8_t is_open  # too wide for costs between portal centres to be worth their room

cdef struct PortalTable:  # one chunk's portal graph at one tier
    const Portal* portals
    const Part* parts  # level by level
    const int32_t* doors  # part by part
    const float* costs  # in voxels; for each part that has them, a row for each door
    const int32_t* brick_parts  # the first part of each brick, and then the end of the last one's
    void* page  # the `Page` that holds those, where this table is only the rim: the fields below
    const int32_t* border_regions  # behind each border portal, face by face; none if there is one region
    Int3 bricks  # how many along each axis
    int32_t portal_count
    int32_t first_region  # the parts of the top level are the chunk's regions
    int32_t region_count
    int32_t border_first[3][2]  # the portals on the chunk's low and high face, by axis. The next chunk has the same
    int32_t border_count[3][2]  # ones in the same order.


cdef class PortalGraph:
    cdef PortalTable table
    cdef vector[Portal] portals
    cdef vector[Part] parts
    cdef vector[int32_t] doors
    cdef vector[float] costs
    cdef vector[int32_t] brick_parts
    cdef vector[int32_t] border_regions
    cdef void update_table(self) noexcept nogil
    cdef int list_border(self) except -1 nogil


cdef inline Int3 unpacked(Place place) noexcept nogil:
    return Int3(place.x, place.y, place.z)


cdef inline Place packed(Int3 voxel) noexcept nogil:
    return Place(voxel.x, voxel.y, voxel.z)


cdef inline Vec3 portal_centre(const Portal* portal) noexcept nogil:
    """From the chunk's corner, on the face."""
    cdef Vec3 centre = padded(lerp(corner_of(unpacked(portal.first)), corner_of(unpacked(portal.last)), 0.5), 0.5)
    return with_coordinate(centre, portal.axis, index_along(unpacked(portal.first), portal.axis))


cdef inline int32_t part_behind(const PortalTable* table, int32_t door) noexcept nogil:
    return table.portals[door >> 1].parts[door & 1]


cdef inline int32_t ancestor(const PortalTable* table, int32_t part, int level) noexcept nogil:
    while table.parts[part].level < level:
        part = table.parts[part].parent
    return part


cdef inline int32_t region_of(const PortalTable* table, int32_t part) noexcept nogil:
    while table.parts[part].parent != NONE:
        part = table.parts[part].parent
    return part - table.first_region


cdef inline const int32_t* regions_on_face(const PortalTable* rim, int axis, int side) noexcept nogil:
    """Behind each of its portals; NULL if the chunk has one region."""
    cdef const int32_t* regions = rim.border_regions
    cdef int face
    for face in range(2 * axis + side if rim.region_count > 1 else 0):
        regions += rim.border_count[face >> 1][face & 1]
    return regions if rim.region_count > 1 else NULL


cdef inline const float* costs_from(const PortalTable* table, const Part* part, int32_t door) noexcept nogil:
    """To each door of a part that has costs, from one of them."""
    cdef int32_t row = 0
    while table.doors[part.first_door + row] != door:
        row += 1
    return table.costs + part.first_cost + row * part.door_count
