from libc.stdint cimport int64_t, uint32_t, uint64_t
from libcpp.vector cimport vector

from navkit._core.common.vectors cimport Int3
from navkit._core.octree.leaves cimport LEAF_LEVEL

cdef enum:
    MAX_CHUNK_LEVEL = 10
    UNIFORM_NODES = 2 * (MAX_CHUNK_LEVEL + 1)  # node 2 * level is a free cube, and the next one a blocked cube

cdef struct Tree:  # one chunk at one tier
    const uint32_t* bricks  # the node of each brick, x fastest; NULL while the octree is in its page
    const uint32_t* children  # eight for each node above the leaves; a uniform node's are itself
    const uint64_t* leaves  # the blocked voxels of each leaf node
    void* page  # the `Page` that holds it, or NULL

cdef struct Cell:  # the largest uniform cube about a voxel, or else its mixed leaf
    int level  # its side is 2**level voxels
    uint64_t blocked  # 0 for a free cube, all ones for a blocked one, and else the leaf's mask


cdef class Octree:
    cdef vector[uint32_t] bricks
    cdef vector[uint32_t] children
    cdef vector[uint64_t] leaves
    cdef readonly int64_t serial  # no other octree of the process has had it. It is negative, and a page's positive.
    cdef Tree view  # of the three arrays


cdef inline const Tree* tree_of(Octree octree) noexcept:
    return &octree.view


cdef inline Py_ssize_t brick_index(Int3 voxel, int chunk_level, int brick_level) noexcept nogil:
    cdef int inside = (1 << chunk_level) - 1, width = chunk_level - brick_level
    cdef int x = (voxel.x & inside) >> brick_level, y = (voxel.y & inside) >> brick_level
    return ((voxel.z & inside) >> brick_level << width | y) << width | x


cdef inline uint32_t _child(const Tree* tree, uint32_t node, Int3 voxel, int level) noexcept nogil:
    cdef int octant = voxel.x >> level & 1 | (voxel.y >> level & 1) << 1 | (voxel.z >> level & 1) << 2
    return tree.children[8 * node + octant]


cdef inline Cell cell_in_tree(const Tree* tree, Int3 voxel, int chunk_level, int brick_level) noexcept nogil:
    """Descends without looking at what it finds, since a wrongly predicted branch costs more than the loads."""
    cdef uint32_t node = tree.bricks[brick_index(voxel, chunk_level, brick_level)]
    if brick_level > 4:
        node = _child(tree, node, voxel, 4)
    if brick_level > 3:
        node = _child(tree, node, voxel, 3)
    if brick_level > 2:
        node = _child(tree, node, voxel, 2)
    return Cell(node >> 1 if node < <uint32_t>UNIFORM_NODES else <uint32_t>LEAF_LEVEL, tree.leaves[node])
