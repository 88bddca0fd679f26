# Sight lines against a mesh's own triangles, for which voxels are too coarse: wires, lattices and thin walls.
#
# Each is tested as Moeller and Trumbore do, in "Fast, minimum storage ray-triangle intersection" (1997).

cdef enum:
    LEAF_TRIANGLES = 4

cdef double RIM = 1e-9  # as a share of a triangle: no line slips between two that share an edge


cdef inline bint crosses(const Triangle* triangle, Vec3 start, Vec3 way) noexcept nogil:
    cdef Vec3 offset = minus(start, triangle.corner), p = cross(way, triangle.second), q = cross(offset, triangle.first)
    cdef double inverse = 1 / dot(triangle.first, p)  # infinite for a line in its plane, which then fails the tests
    cdef double u = dot(offset, p) * inverse, v = dot(way, q) * inverse, t = dot(triangle.second, q) * inverse
    return (u >= -RIM) & (v >= -RIM) & (u + v <= 1 + RIM) & (t >= 0) & (t <= 1)


cdef inline bint meets(const Box* box, Vec3 start, Vec3 inverse) noexcept nogil:
    cdef Vec3 low = minus(box.low, start), high = minus(box.high, start)
    low = Vec3(low.x * inverse.x, low.y * inverse.y, low.z * inverse.z)
    high = Vec3(high.x * inverse.x, high.y * inverse.y, high.z * inverse.z)
    cdef Vec3 near = lowest(low, high), far = highest(low, high)
    return max(max(near.x, near.y), max(near.z, 0.0)) <= min(min(far.x, far.y), min(far.z, 1.0))


@cython.final
cdef class Triangles:
    """`corners` are in voxels, of shape (n, 3, 3)."""

    def __cinit__(self, const double[:, :, ::1] corners, double forgiven=0):
        self.forgiven = forgiven
        cdef vector[Item] items
        cdef Vec3 a, b, c
        cdef int i
        with nogil:
            for i in range(corners.shape[0]):
                a, b, c = row_of(&corners[i, 0, 0]), row_of(&corners[i, 1, 0]), row_of(&corners[i, 2, 0])
                items.push_back(Item(Box(lowest(a, lowest(b, c)), highest(a, highest(b, c))), i))
            self.nodes.resize(1)
            grow(self.nodes, 0, items.data(), 0, items.size(), LEAF_TRIANGLES, 0)
            for item in items:
                i, a = item.index, row_of(&corners[item.index, 0, 0])
                b, c = row_of(&corners[i, 1, 0]), row_of(&corners[i, 2, 0])
                self.triangles.push_back(Triangle(a, minus(b, a), minus(c, a), i))

    def find_crossed(self, const double[:, ::1] a, const double[:, ::1] b, const int64_t[::1] ends, uint8_t[::1] found):
        """Tells whether each segment, in voxels, crosses a triangle whose index is under its row of `ends`."""
        cdef Py_ssize_t i
        with nogil:
            for i in range(found.shape[0]):
                check_signals_at(i)
                found[i] = self.is_crossed(row_of(&a[i, 0]), row_of(&b[i, 0]), ends[i])

    cdef bint is_crossed(self, Vec3 a, Vec3 b, int end) noexcept nogil:
        cdef Vec3 way = minus(b, a)
        cdef Vec3 inverse = Vec3(1 / (way.x + 1e-100), 1 / (way.y + 1e-100), 1 / (way.z + 1e-100))
        cdef int[DEEPEST + 2] stack
        cdef int size = 1, i
        cdef const Node* node
        stack[0] = 0
        while size:
            size -= 1
            node = &self.nodes[stack[size]]
            if node.count < 0:
                for i in range(node.first, node.first + 2):
                    stack[size] = i
                    size += meets(&self.nodes[i].box, a, inverse)
            for i in range(node.first, node.first + node.count):
                if crosses(&self.triangles[i], a, way) and self.triangles[i].index < end:
                    return True
        return False
