"""One tier of a volume: the table of chunks through which every kernel sees space."""

from navkit._core.common.vectors cimport as_int3, as_vec3, clipped_size, cubes_across, highest, table_size
from navkit._core.octree.bricks cimport BRICK_LEAVES, brick_level_of, clear_brick, low_bits, write_leaves
from navkit._core.octree.octree cimport Octree, tree_of
from navkit._core.octree.paging cimport Page, Pager


cdef class Tier:
    """Has an octree, or its page, for each chunk, x fastest. The bounds are in metres, and `size` in voxels.

    With a `Pager` in their place, it asks that for each chunk on first use. Its chunks may then be smaller than the
    volume's, with bricks of the same size.
    """

    def __cinit__(self, octrees, low, high, double voxel_size, size, int chunk_level, int brick_level=0):
        cdef Space* space = &self.space
        self.octrees = () if isinstance(octrees, Pager) else tuple(octrees)
        for octree in self.octrees:
            if isinstance(octree, Page):
                self.trees.push_back(Tree(NULL, NULL, NULL, <void*>octree))
            else:
                self.trees.push_back(tree_of(<Octree?>octree)[0])
        space.frame = Frame(as_vec3(low), as_vec3(high), voxel_size)
        space.size = as_int3(size)
        space.top = lowest(to_local(&space.frame, space.frame.high), padded(corner_of(space.size), -NUDGE))
        space.top = highest(space.top, Vec3(NUDGE, NUDGE, NUDGE))  # however thin the bounds are
        space.chunks = cubes_across(space.size, chunk_level)
        space.chunk_level, space.brick_level = chunk_level, brick_level or brick_level_of(chunk_level)
        space.trees = self.trees.data()
        if isinstance(octrees, Pager):
            self.page_table = PageTable(octrees, table_size(space.chunks))
            space.trees, space.page_table = self.page_table.trees, <void*>self.page_table
        elif table_size(space.chunks) != len(self.octrees):
            raise ValueError("there must be one octree for each chunk")

    @property
    def nbytes(self):
        """Without the octrees, which tiers may share."""
        return self.trees.size() * (sizeof(Tree) + sizeof(void*))


cdef void copy_brick(Brick* brick, const Space* space, Int3 low) noexcept nogil:
    """Unpacks the brick whose first voxel is `low`."""
    cdef uint64_t[BRICK_LEAVES] leaves
    cdef int x, y, z
    clear_brick(brick)
    brick.size = clipped_size(low, space.brick_level, space.size)
    for z in range(0, brick.size.z, 4):
        for y in range(0, brick.size.y, 4):
            for x in range(BRICK_LEAVES):
                leaves[x] = ~cell_at(space, moved(low, Int3(4 * x, y, z))).blocked if 4 * x < brick.size.x else 0
            write_leaves(brick, y, z, leaves)
    for z in range(brick.size.z + 3 & ~3):
        for y in range(brick.size.y + 3 & ~3):
            brick.rows[z][y] &= low_bits(brick.size.x) if y < brick.size.y and z < brick.size.z else 0
