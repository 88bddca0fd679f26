# A bounding volume hierarchy, split by the surface area heuristic over bins.
#
# After Wald, "On fast construction of SAH-based bounding volume hierarchies" (2007).

cdef enum:
    BINS = 12
    DEEPEST = 60  # levels, so that a walk needs a stack of no more

cdef Box NO_BOX = Box(Vec3(INFINITY, INFINITY, INFINITY), Vec3(-INFINITY, -INFINITY, -INFINITY))

cdef struct Item:
    Box box
    int index


cdef inline Box joined(Box a, Box b) noexcept nogil:
    return Box(lowest(a.low, b.low), highest(a.high, b.high))


cdef inline double half_area(Box box) noexcept nogil:
    cdef Vec3 sides = minus(box.high, box.low)
    return sides.x * sides.y + sides.y * sides.z + sides.z * sides.x


cdef inline int bin_of(const Item* item, int axis, Box middles) noexcept nogil:
    cdef double low = coordinate(middles.low, axis), middle = coordinate(lerp(item.box.low, item.box.high, 0.5), axis)
    return min(<int>(BINS * (middle - low) / (coordinate(middles.high, axis) - low + 1e-100)), BINS - 1)


cdef int partition(Item* items, int count, Box middles) noexcept nogil:
    """Moves the lower part of the cheapest split to the front, and returns its length: 0 if there is none."""
    cdef Box[BINS] boxes
    cdef int[BINS] counts
    cdef double[BINS] costs_above
    cdef Box box
    cdef double least = INFINITY
    cdef int axis, i, k, total, best_axis = 0, best_bin = -1, below = 0
    for axis in range(3):
        for k in range(BINS):
            boxes[k], counts[k] = NO_BOX, 0
        for i in range(count):
            k = bin_of(&items[i], axis, middles)
            boxes[k] = joined(boxes[k], items[i].box)
            counts[k] += 1
        box, total = NO_BOX, 0
        for k in range(BINS - 1, 0, -1):
            box, total = joined(box, boxes[k]), total + counts[k]
            costs_above[k] = half_area(padded_box(box)) * total if total else INFINITY
        box, total = NO_BOX, 0
        for k in range(BINS - 1):
            box, total = joined(box, boxes[k]), total + counts[k]
            if total and half_area(padded_box(box)) * total + costs_above[k + 1] < least:
                least, best_axis, best_bin = half_area(padded_box(box)) * total + costs_above[k + 1], axis, k
    for i in range(count):
        if bin_of(&items[i], best_axis, middles) <= best_bin:
            items[i], items[below] = items[below], items[i]
            below += 1
    return below


cdef inline Box padded_box(Box box) noexcept nogil:
    """So that a flat box has an inside, and a line of points an area."""
    return grown(box, SHORT)


cdef int grow(vector[Node]& nodes, int node, Item* items, int first, int count, int leaf, int depth) except -1 nogil:
    """Fills in a node for a run of items, which it reorders. Runs of up to `leaf` items are not split."""
    cdef Box box = NO_BOX, middles = NO_BOX
    cdef Vec3 middle
    cdef int i, child = nodes.size()
    if count > 2 ** 16:
        check_signals()
    for i in range(first, first + count):
        middle = lerp(items[i].box.low, items[i].box.high, 0.5)
        box, middles = joined(box, items[i].box), joined(middles, Box(middle, middle))
    cdef int below = partition(items + first, count, middles) if count > leaf and depth < DEEPEST else 0
    nodes[node] = Node(padded_box(box), child if below else first, -1 if below else count)
    if below:
        nodes.resize(child + 2)
        grow(nodes, child, items, first, below, leaf, depth + 1)
        grow(nodes, child + 1, items, first + below, count - below, leaf, depth + 1)
    return 0
