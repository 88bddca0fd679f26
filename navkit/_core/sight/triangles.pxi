# Sight lines against a mesh's own triangles, for which voxels are too coarse: wires, lattices and thin walls.
#
# Each is tested as Moeller and Trumbore do, in "Fast, minimum storage ray-triangle intersection" (1997).
#
# The hierarchy has eight children to a node, whose boxes the compiler tests side by side.

cdef enum:
    LEAF_TRIANGLES = 4

cdef double ROUNDING = 2.0 ** -18  # of the coordinates: boxes are tested in single precision
cdef double RIM = 1e-9  # as a share of a triangle: no line slips between two that share an edge


cdef inline bint crosses(const Triangle* triangle, Vec3 start, Vec3 way) noexcept nogil:
    cdef Vec3 offset = minus(start, triangle.corner), p = cross(way, triangle.second), q = cross(offset, triangle.first)
    cdef double inverse = 1 / dot(triangle.first, p)  # infinite for a line in its plane, which then fails the tests
    cdef double u = dot(offset, p) * inverse, v = dot(way, q) * inverse, t = dot(triangle.second, q) * inverse
    return (u >= -RIM) & (v >= -RIM) & (u + v <= 1 + RIM) & (t >= 0) & (t <= 1)


cdef inline float sooner(float a, float b) noexcept nogil:
    return a if a < b else b


cdef inline float later(float a, float b) noexcept nogil:
    return a if a > b else b


cdef int widen(const vector[Node]& nodes, int root, double pad, vector[WideNode]& wide) except -1 nogil:
    """Gives a node its descendants as children, opening the largest first. Returns its index in `wide`."""
    cdef int[WIDTH] members
    cdef int count = 1, own = wide.size(), largest, i, axis
    cdef double area
    members[0] = root
    while count < WIDTH:
        largest, area = -1, -1
        for i in range(count):
            if nodes[members[i]].count < 0 and half_area(nodes[members[i]].box) > area:
                largest, area = i, half_area(nodes[members[i]].box)
        if largest < 0:
            break
        members[largest] = nodes[members[largest]].first
        members[count] = members[largest] + 1
        count += 1
    cdef WideNode made
    cdef const Node* node
    wide.resize(own + 1)
    for i in range(WIDTH):
        node = &nodes[members[min(i, count - 1)]]
        for axis in range(3):
            made.planes[axis][i] = coordinate(node.box.low, axis) - pad if i < count else INFINITY
            made.planes[axis + 3][i] = coordinate(node.box.high, axis) + pad if i < count else -INFINITY
        made.counts[i] = node.count
        made.firsts[i] = widen(nodes, members[i], pad, wide) if i < count and node.count < 0 else node.first
    wide[own] = made
    return own


@cython.final
cdef class Triangles:
    """`corners` are in voxels, of shape (n, 3, 3)."""

    def __cinit__(self, const double[:, :, ::1] corners, double forgiven=0):
        self.forgiven = forgiven
        cdef vector[Item] items
        cdef vector[Node] nodes
        cdef Vec3 a, b, c
        cdef int i
        with nogil:
            for i in range(corners.shape[0]):
                a, b, c = row_of(&corners[i, 0, 0]), row_of(&corners[i, 1, 0]), row_of(&corners[i, 2, 0])
                items.push_back(Item(Box(lowest(a, lowest(b, c)), highest(a, highest(b, c))), i))
            nodes.resize(1)
            grow(nodes, 0, items.data(), 0, items.size(), LEAF_TRIANGLES, 0)
            widen(nodes, 0, ROUNDING * (norm(nodes[0].box.low) + norm(nodes[0].box.high)), self.nodes)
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
        cdef float x = a.x, y = a.y, z = a.z, near, far
        cdef float per_x = 1 / (way.x + 1e-30), per_y = 1 / (way.y + 1e-30), per_z = 1 / (way.z + 1e-30)
        cdef int near_x = 3 * (per_x < 0), near_y = 1 + 3 * (per_y < 0), near_z = 2 + 3 * (per_z < 0)
        cdef int[WIDTH * DEEPEST + 1] stack
        cdef float[WIDTH] overlaps
        cdef int size = 1, i, k
        cdef const WideNode* node
        stack[0] = 0
        while size:
            size -= 1
            node = &self.nodes[stack[size]]
            for i in range(WIDTH):
                near = later((node.planes[near_x][i] - x) * per_x, (node.planes[near_y][i] - y) * per_y)
                near = later(near, later((node.planes[near_z][i] - z) * per_z, 0))
                far = sooner((node.planes[3 - near_x][i] - x) * per_x, (node.planes[5 - near_y][i] - y) * per_y)
                overlaps[i] = sooner(far, sooner((node.planes[7 - near_z][i] - z) * per_z, 1)) - near
            for i in range(WIDTH):
                stack[size] = node.firsts[i]
                size += (overlaps[i] >= 0) & (node.counts[i] < 0)
                if (overlaps[i] >= 0) & (node.counts[i] > 0):
                    for k in range(node.firsts[i], node.firsts[i] + node.counts[i]):
                        if crosses(&self.triangles[k], a, way) and self.triangles[k].index < end:
                            return True
        return False
