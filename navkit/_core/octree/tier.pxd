from libc.math cimport floor
from libc.stdint cimport int32_t, int64_t, uint64_t
from libcpp.vector cimport vector

from navkit._core.common.atomics cimport acquired
from navkit._core.common.segments cimport Box, grown
from navkit._core.common.vectors cimport (
    Int3, Vec3, clamped, coarser, corner_of, finer, flat_index, level_spanning, lowest, minus, moved, padded, plus,
    scaled, table_place, voxel_of,
)
from navkit._core.octree.bricks cimport BLOCKED, FREE, MIXED, Brick, Content
from navkit._core.octree.leaves cimport LEAF_LEVEL, WHOLE_LEAF, box_mask, leaf_bit
from navkit._core.octree.octree cimport Cell, Tree, cell_in_tree
from navkit._core.octree.paging cimport PageTable, paged_tree

cdef extern from *:
    # In voxels. Well above the rounding of a coordinate, and well below the slack with which geometry is voxelized.
    const double NUDGE "0x1p-22"
    const double LATTICE "65536.0"  # places per voxel at which a search may start or end

cdef extern from * nogil:
    bint unlikely(bint condition) noexcept

cdef struct Frame:  # where the voxels are in the world, in metres
    Vec3 low  # the anchor
    Vec3 high  # the far corner of the bounds
    double voxel_size

cdef struct Space:  # all that a kernel knows of one tier of a volume
    Frame frame
    Int3 size  # in voxels
    Vec3 top  # the highest place that is inside both the bounds and the last voxel
    Int3 chunks  # how many along each axis
    int chunk_level  # a chunk has a side of 2**chunk_level voxels
    int brick_level  # likewise
    Tree* trees  # by chunk; read only through `tree_at`
    void* page_table  # the `PageTable` of a tier that is derived on demand; else NULL
    int64_t* sight_lines  # counts them, in a search's own copy; else NULL


cdef class Tier:
    cdef Space space
    cdef vector[Tree] trees
    cdef readonly PageTable page_table  # None unless it is derived on demand, and then it has no `octrees`
    cdef readonly tuple octrees  # by chunk: the `Octree` or `Page` that its tree points into


cdef void copy_brick(Brick* brick, const Space* space, Int3 low) noexcept nogil


cdef inline Py_ssize_t chunk_of(const Space* space, Int3 voxel) noexcept nogil:
    return flat_index(coarser(voxel, space.chunk_level), space.chunks)


cdef inline Int3 chunk_corner(const Space* space, int32_t chunk) noexcept nogil:
    return finer(table_place(chunk, space.chunks), space.chunk_level)


cdef inline Int3 last_voxel(const Space* space) noexcept nogil:
    return moved(space.size, Int3(-1, -1, -1))


cdef inline int root_level(const Space* space) noexcept nogil:
    """Of the one cube at (0, 0, 0) that holds the whole volume, where a descent starts."""
    return level_spanning(Int3(0, 0, 0), last_voxel(space))


cdef inline const Tree* tree_at(const Space* space, Int3 voxel) noexcept nogil:
    cdef Tree* tree = &space.trees[chunk_of(space, voxel)]
    if unlikely(acquired(<const void* const*>&tree.bricks) == NULL):
        return paged_tree(tree, space.page_table)
    return tree


cdef inline Cell cell_at(const Space* space, Int3 voxel) noexcept nogil:
    """The voxel must be inside the volume."""
    return cell_in_tree(tree_at(space, voxel), voxel, space.chunk_level, space.brick_level)


cdef inline bint is_blocked(const Space* space, Int3 voxel) noexcept nogil:
    return cell_at(space, voxel).blocked & leaf_bit(voxel) != 0


cdef inline bint in_bounds(const Frame* frame, Vec3 world) noexcept nogil:
    """The bounds are closed."""
    return (
        (frame.low.x <= world.x) & (world.x <= frame.high.x)
        & (frame.low.y <= world.y) & (world.y <= frame.high.y)
        & (frame.low.z <= world.z) & (world.z <= frame.high.z)
    )


cdef inline Vec3 to_local(const Frame* frame, Vec3 world) noexcept nogil:
    return scaled(minus(world, frame.low), 1 / frame.voxel_size)


cdef inline Vec3 to_world(const Frame* frame, Vec3 local) noexcept nogil:
    return clamped(plus(frame.low, scaled(local, frame.voxel_size)), frame.low, frame.high)


cdef inline Box bounds_of(const Space* space) noexcept nogil:
    """In voxels, with room for rounding."""
    return grown(Box(Vec3(0, 0, 0), to_local(&space.frame, space.frame.high)), NUDGE)


cdef inline Vec3 settled(const Space* space, Vec3 local) noexcept nogil:
    """A place on a plane between voxels belongs to the upper one, even if rounding has left it just below.

    All places move alike, so that a part of a segment stays on the whole.
    """
    return clamped(padded(local, NUDGE), Vec3(NUDGE, NUDGE, NUDGE), space.top)


cdef inline Int3 voxel_at(const Space* space, Vec3 local) noexcept nogil:
    return voxel_of(settled(space, local))


cdef inline Vec3 place_in(const Space* space, Int3 voxel) noexcept nogil:
    """A little off the voxel's centre, so that lines between such places do not run through edges."""
    return lowest(plus(corner_of(voxel), Vec3(0.5029, 0.4953, 0.5067)), space.top)


cdef inline Content content_of(const Space* space, Int3 low, int level) noexcept nogil:
    if level > space.chunk_level:
        return MIXED
    cdef Cell cell = cell_at(space, low)
    if cell.level < level:
        return MIXED
    cdef int last = (1 << level) - 1
    cdef uint64_t cube = box_mask(low, moved(low, Int3(last, last, last))) if level < LEAF_LEVEL else WHOLE_LEAF
    if not cell.blocked & cube:
        return FREE
    return BLOCKED if cell.blocked & cube == cube else MIXED


cdef inline Box box_of(const Space* space, Int3 low, int level) noexcept nogil:
    return Box(corner_of(low), lowest(padded(corner_of(low), 1 << level), corner_of(space.size)))


cdef inline Vec3 on_lattice(const Space* space, Vec3 local) noexcept nogil:
    """The nearest such place in the same voxel. It hides the rounding of world coordinates from the search."""
    cdef Vec3 low = corner_of(voxel_at(space, local))
    cdef Vec3 rounded = Vec3(
        floor(local.x * LATTICE + 0.5) / LATTICE,
        floor(local.y * LATTICE + 0.5) / LATTICE,
        floor(local.z * LATTICE + 0.5) / LATTICE,
    )
    return lowest(clamped(rounded, padded(low, 1 / LATTICE), padded(low, 1 - 1 / LATTICE)), space.top)
