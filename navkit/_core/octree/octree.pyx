"""The sparse voxel octree of one chunk at one tier, with 64-bit leaves.

After Brewer, "3D Flight Navigation Using Sparse Voxel Octrees" (2017), with nodes and leaves in Morton order. Here
nodes keep no links to their neighbours: the few levels above the bricks are flattened into a table, so a look-up takes
the same five loads everywhere. The part of a chunk that lies outside the volume joins whatever is beside it, so that
cubes stay large at the edges: kernels never ask about it.
"""

cimport cython
from libc.stdint cimport UINT32_MAX

from navkit._core.common.serialize cimport bytes_at, copy_to
from navkit._core.common.vectors cimport as_int3, clipped_size, finer, is_below, moved, octant_low, table_place
from navkit._core.octree.bitgrid cimport BitGrid, Bits
from navkit._core.octree.bricks cimport (
    BLOCKED, BRICK_LEAVES, MIXED, Brick, Content, brick_level_of, load_brick, read_leaves,
)
from navkit._core.octree.leaves cimport WHOLE_LEAF, box_mask

cdef uint32_t OUTSIDE = UINT32_MAX  # in place of a node that lies wholly outside the volume
cdef int64_t last_serial = 0

cdef enum:
    MOST_LEAVES = BRICK_LEAVES * BRICK_LEAVES * BRICK_LEAVES  # of a brick


cdef inline int spread(int bits) noexcept nogil:
    return bits & 1 | (bits & 2) << 2 | (bits & 4) << 4


cdef inline int gathered(int bits) noexcept nogil:
    return bits & 1 | bits >> 2 & 2 | bits >> 4 & 4


cdef inline int morton(int x, int y, int z) noexcept nogil:
    """Of a leaf in its brick."""
    return spread(x) | spread(y) << 1 | spread(z) << 2


cdef inline Int3 leaf_low(int code) noexcept nogil:
    return finer(Int3(gathered(code), gathered(code >> 1), gathered(code >> 2)), LEAF_LEVEL)


cdef inline uint32_t uniform_node(int level, bint blocked) noexcept nogil:
    return 2 * level + blocked


cdef inline bint is_uniform(uint32_t node) noexcept nogil:
    return node < <uint32_t>UNIFORM_NODES


cdef inline bint merges(const uint32_t* children) noexcept nogil:
    """Whether eight siblings are one uniform cube. The first is never outside the volume."""
    cdef bint same = is_uniform(children[0])
    cdef int octant
    for octant in range(1, 8):
        same &= (children[octant] == children[0]) | (children[octant] == OUTSIDE)
    return same


cdef bint is_sound_below(Octree tree, uint32_t node, int level, int highest) noexcept nogil:
    """A uniform node may stand for a cube up to the level `highest`."""
    cdef size_t child
    if is_uniform(node):
        return level <= <int>(node >> 1) <= highest
    if level == LEAF_LEVEL:
        return node < tree.leaves.size()
    if node >= tree.children.size() // 8:
        return False
    for child in range(8 * <size_t>node, 8 * <size_t>node + 8):
        if not is_sound_below(tree, tree.children[child], level - 1, level - 1):
            return False
    return True


cdef inline void update_view(Octree tree) noexcept:
    tree.view = Tree(tree.bricks.data(), tree.children.data(), tree.leaves.data(), NULL)


cdef class Octree:
    """The `size` voxels of `grid` from `low` on, in a chunk of side 2**level. Without a grid it awaits its state."""

    def __cinit__(self, BitGrid grid=None, low=None, size=None, int level=0, int brick_level=0):
        global last_serial
        last_serial -= 1
        self.serial = last_serial
        if grid is None:
            return
        cdef Builder builder = Builder(self, grid, low, size, level, brick_level or brick_level_of(level))
        with nogil:
            builder.build()
        self.children.shrink_to_fit()
        self.leaves.shrink_to_fit()
        update_view(self)

    @property
    def nbytes(self):
        return (self.bricks.size() + self.children.size()) * sizeof(uint32_t) + self.leaves.size() * sizeof(uint64_t)

    def to_bytes(self):
        """The brick table, the children and the leaves."""
        return (
            bytes_at(self.bricks.data(), self.bricks.size() * sizeof(uint32_t)),
            bytes_at(self.children.data(), self.children.size() * sizeof(uint32_t)),
            bytes_at(self.leaves.data(), self.leaves.size() * sizeof(uint64_t)),
        )

    def is_sound(self, int level):
        """Whether every look-up in a chunk of side 2**level stays in the arrays, and ends on a cube of the chunk."""
        cdef int brick_level = brick_level_of(level)
        cdef uint32_t node
        cdef bint is_right = (
            self.bricks.size() == <size_t>1 << 3 * (level - brick_level)
            and self.children.size() >= 8 * <size_t>UNIFORM_NODES and self.leaves.size() >= <size_t>UNIFORM_NODES
        )
        with nogil:
            for node in range(8 * <uint32_t>UNIFORM_NODES if is_right else 0):
                is_right &= self.children[node] == node >> 3
                is_right &= self.leaves[node >> 3] == (WHOLE_LEAF if node >> 3 & 1 else 0)
            for node in self.bricks:
                is_right = is_right and is_sound_below(self, node, brick_level, level)
        return is_right

    def __reduce__(self):
        return Octree, (), self.to_bytes()

    def __setstate__(self, state):
        """Trusts the arrays. For those of a file, ask `is_sound` before any use."""
        bricks, children, leaves = state
        self.bricks.resize(len(bricks) // sizeof(uint32_t))
        self.children.resize(len(children) // sizeof(uint32_t))
        self.leaves.resize(len(leaves) // sizeof(uint64_t))
        copy_to(self.bricks.data(), bricks, sizeof(uint32_t))
        copy_to(self.children.data(), children, sizeof(uint32_t))
        copy_to(self.leaves.data(), leaves, sizeof(uint64_t))
        update_view(self)


@cython.final
@cython.internal
cdef class Builder:
    cdef Octree tree
    cdef const Bits* bits
    cdef Int3 origin
    cdef Int3 size
    cdef int chunk_level
    cdef int brick_level
    cdef Brick brick
    cdef uint64_t free[MOST_LEAVES]  # of each of the brick's leaves, in Morton order
    cdef uint32_t nodes[MOST_LEAVES]  # likewise

    def __cinit__(self, Octree tree, BitGrid grid, low, size, int level, int brick_level):
        self.tree, self.bits = tree, &grid.bits
        self.origin, self.size = as_int3(low), as_int3(size)
        self.chunk_level, self.brick_level = level, brick_level

    cdef int build(self) except -1 nogil:
        cdef uint32_t node
        for node in range(<uint32_t>UNIFORM_NODES):
            self.tree.children.resize(8 * node + 8, node)
            self.tree.leaves.push_back(WHOLE_LEAF if node & 1 else 0)
        self.tree.bricks.resize(1 << 3 * (self.chunk_level - self.brick_level), uniform_node(self.brick_level, True))
        self.add_bricks(Int3(0, 0, 0), self.chunk_level, &node)

    cdef int add_bricks(self, Int3 low, int level, uint32_t* node) except -1 nogil:
        """Fills the table for one cube. `node` is meaningful only where it is uniform or outside."""
        cdef uint32_t[8] children
        cdef int octant
        if not is_below(low, self.size):
            node[0] = OUTSIDE
            return 0
        if level == self.brick_level:
            self.add_brick(low, node)
        else:
            for octant in range(8):
                self.add_bricks(octant_low(low, level, octant), level - 1, &children[octant])
            if not merges(children):
                node[0] = UNIFORM_NODES
                return 0
            node[0] = uniform_node(level, children[0] & 1)
        self.fill_table(low, level, node[0])
        return 0

    cdef void fill_table(self, Int3 low, int level, uint32_t node) noexcept nogil:
        cdef int width = 1 << (level - self.brick_level), i
        cdef Int3 voxel
        for i in range(width * width * width):
            voxel = moved(low, finer(table_place(i, Int3(width, width, width)), self.brick_level))
            self.tree.bricks[brick_index(voxel, self.chunk_level, self.brick_level)] = node

    cdef int add_brick(self, Int3 low, uint32_t* node) except -1 nogil:
        cdef Int3 size = clipped_size(low, self.brick_level, self.size)
        cdef Content content = load_brick(&self.brick, self.bits, moved(self.origin, low), size)
        if content != MIXED:
            node[0] = uniform_node(self.brick_level, content == BLOCKED)
            return 0
        self.read_free()
        self.add_leaves()
        if self.brick_level == LEAF_LEVEL:
            node[0] = self.nodes[0]
            return 0
        return self.add_node(0, self.brick_level, node)

    cdef void read_free(self) noexcept nogil:
        cdef uint64_t[BRICK_LEAVES] row
        cdef int width = 1 << (self.brick_level - LEAF_LEVEL), x, y, z
        for z in range(width):
            for y in range(width):
                read_leaves(&self.brick, 4 * y, 4 * z, row)
                for x in range(BRICK_LEAVES):
                    self.free[morton(x, y, z)] = row[x]

    cdef int add_leaves(self) except -1 nogil:
        """Whether a leaf is mixed cannot be predicted, so nothing branches on it."""
        cdef uint32_t first = self.tree.leaves.size(), mixed = 0, is_mixed, uniform
        cdef bint is_clipped = min(self.brick.size.x, self.brick.size.y, self.brick.size.z) < 1 << self.brick_level
        cdef uint64_t free
        cdef int leaf
        for leaf in range(1 << 3 * (self.brick_level - LEAF_LEVEL)):
            free = self.free[leaf]
            if is_clipped:
                if not is_below(leaf_low(leaf), self.brick.size):
                    self.nodes[leaf] = OUTSIDE
                    continue
                free = WHOLE_LEAF if free == self.inside_of_leaf(leaf_low(leaf)) else free
            is_mixed, uniform = free + 1 > 1, uniform_node(LEAF_LEVEL, free == 0)
            self.nodes[leaf] = uniform + is_mixed * (first + mixed - uniform)
            self.free[mixed] = ~free  # over those that have been read
            mixed += is_mixed
        self.tree.leaves.insert(self.tree.leaves.end(), &self.free[0], &self.free[0] + mixed)

    cdef int add_node(self, int first_leaf, int level, uint32_t* node) except -1 nogil:
        """A cube of the brick, larger than a leaf."""
        cdef uint32_t[8] below
        cdef uint32_t* children = &self.nodes[first_leaf]
        cdef int octant
        if children[0] == OUTSIDE:
            node[0] = OUTSIDE
            return 0
        if level > LEAF_LEVEL + 1:
            children = below
            for octant in range(8):
                self.add_node(first_leaf + (octant << 3 * (level - 1 - LEAF_LEVEL)), level - 1, &children[octant])
        if merges(children):
            node[0] = uniform_node(level, children[0] & 1)
            return 0
        node[0] = self.tree.children.size() // 8
        for octant in range(8):
            children[octant] = uniform_node(level - 1, True) if children[octant] == OUTSIDE else children[octant]
        self.tree.children.insert(self.tree.children.end(), children, children + 8)
        return 0

    cdef inline uint64_t inside_of_leaf(self, Int3 low) noexcept nogil:
        if is_below(moved(low, Int3(3, 3, 3)), self.brick.size):
            return WHOLE_LEAF
        return box_mask(Int3(0, 0, 0), moved(clipped_size(low, LEAF_LEVEL, self.brick.size), Int3(-1, -1, -1)))
