from libc.stdint cimport int32_t, uint8_t
from libcpp.vector cimport vector

from navkit._core.bilinear cimport Surfaces
from navkit._core.frontier cimport NodeTable
from navkit._core.space cimport Space, Tier
from navkit._core.vectors cimport Int3, Vec3

cdef enum:  # in place of a spot; -1 is left to exceptions
    NO_SPOT = -2
    UNKNOWN = -3

cpdef enum FloorStatus:
    UNTESTED
    FIRM
    NO_FLOOR
    STEEP
    LOW
    EDGE  # a wall or a drop is within the radius
    RULED_OUT

cdef struct FloorVoxel:  # a free voxel on top of an occupied one
    Int3 voxel
    double height  # of the floor at its middle
    int ceiling  # the next occupied voxel above, or the top of the bounds
    int32_t beside[4]  # the spots within a step toward -x, +x, -y and +y; NO_SPOT, or UNKNOWN until it is asked
    uint8_t status  # a `FloorStatus`
    uint8_t grade  # UNTESTED, FIRM or STEEP
    uint8_t is_flat  # known to have level floor and headroom under the whole footprint
    uint8_t is_terrain  # then its height and its grade are those of the terrain's own surface
    uint8_t is_top  # of its column, whose spots are numbered upward

cdef struct Gait:  # in voxels
    double radius
    int height
    int step  # between voxel tops
    double slope  # rise over run
    double drop  # how far above a floor a place may be given
    int waist  # where the rules that keep a walker in begin to hold

cdef struct Spoke:  # a column of the footprint
    int inner  # the one next to it, nearer to the axis
    int side  # of that one, as in `FloorVoxel.beside`


cdef class Floors:
    cdef Tier tier
    cdef Tier keep_out  # of the hard rules; either may be None
    cdef Tier keep_in
    cdef const Space* space
    cdef Surfaces terrain  # or None
    cdef Tier objects  # all but the terrain, whose flat-topped cells are no floor and no obstacle
    cdef bint keeps_to_terrain
    cdef Gait gait
    cdef int ramp  # the most that neighbours differ on a slope within the limit
    cdef int longest_arm  # in columns, over which a slope is measured
    cdef NodeTable tiles  # squares of columns, numbered as they are first read
    cdef vector[int32_t] columns  # the lowest spot of each, tile by tile; NO_SPOT, or UNKNOWN until it is read
    cdef vector[FloorVoxel] spots
    cdef vector[Spoke] spokes
    cdef vector[Int3] rim  # the footprint's last column toward +x, in each row
    cdef vector[int32_t] under  # scratch: the spot under each spoke

    cdef int32_t column(self, int x, int y) except -1 nogil
    cdef int32_t scan(self, int x, int y) except -1 nogil
    cdef int add_spots(self, const Space* space, Int3 start, int end) except -1 nogil
    cdef int add_spots_on_terrain(self, int x, int y) except -1 nogil
    cdef double height_at(self, int32_t spot, Vec3 place) noexcept nogil
    cdef int32_t link(self, int32_t spot, int side) except -1 nogil
    cdef int judge(self, int32_t spot) except -1 nogil
    cdef int32_t spot_under(self, Vec3 place) except -1 nogil


cdef inline int32_t beside(Floors floors, int32_t spot, int side) except -1 nogil:
    cdef int32_t other = floors.spots[spot].beside[side]
    return other if other != UNKNOWN else floors.link(spot, side)


cdef inline int status_of(Floors floors, int32_t spot) except -1 nogil:
    if spot == NO_SPOT:
        return FloorStatus.NO_FLOOR
    return floors.spots[spot].status or floors.judge(spot)


cdef inline int32_t firm_beside(Floors floors, int32_t spot, int side) except -1 nogil:
    cdef int32_t other = beside(floors, spot, side)
    return other if status_of(floors, other) == FloorStatus.FIRM else NO_SPOT


cdef inline Vec3 centre_of(Floors floors, int32_t spot) noexcept nogil:
    cdef Int3 voxel = floors.spots[spot].voxel
    return Vec3(voxel.x + 0.5, voxel.y + 0.5, floors.spots[spot].height)
