"""A request's soft costs, as the kernels read them. Lengths and places are in voxels from the anchor."""

cdef dict FORMS = {"box": BOX, "ball": BALL, "cylinder": CYLINDER, "prism": PRISM}


cdef Box as_box(object corners):
    return Box(as_vec3(corners[0]), as_vec3(corners[1]))


cdef Field as_field(const double[:, :, ::1] values, object low, object size):
    cdef Int3 shape = Int3(values.shape[0], values.shape[1], values.shape[2])
    return Field(&values[0, 0, 0], shape, as_vec3(low), as_vec3(size))


cdef FlowGrid as_flow(const double[:, :, :, :, ::1] values, const double[::1] times, object first, object size):
    """Enough of it for `flow_at`."""
    cdef FlowGrid flow
    flow.values, flow.times, flow.time_count = &values[0, 0, 0, 0, 0], &times[0], values.shape[0]
    flow.shape, flow.scale = Int3(values.shape[1], values.shape[2], values.shape[3]), 1
    flow.first, flow.density = as_vec3(first), Vec3(1 / size[0], 1 / size[1], 1 / size[2])
    return flow


def sample_flow(values, steps, first, size, const double[:, ::1] points, const double[::1] times):
    """The velocity at each point and its time, of a grid with a leading axis of `steps` in time."""
    cdef FlowGrid flow = as_flow(values, steps, first, size)
    velocities = np.empty((points.shape[0], 3))
    cdef double[:, ::1] rows = velocities
    cdef Py_ssize_t i
    with nogil:
        for i in range(points.shape[0]):
            set_row(&rows[i, 0], flow_at(&flow, row_of(&points[i, 0]), times[i]))
    return velocities


cdef class Costs:
    """It never changes, so threads can share it. The arguments are the named tuples of `navkit.rules`."""

    def __cinit__(self, zones, fields, masks, floor, flow=None):
        cdef CostTable* table = &self.table
        cdef Tier tier
        cdef Mask entry
        self.kept = [fields, masks, flow]
        self.edges.reserve(sum(len(zone.edges) for zone in zones))  # so that zones can point into it
        for zone in zones:
            table.zones.push_back(Zone(
                FORMS[zone.form], as_box(zone.box), as_vec3(zone.centre), zone.radius,
                self.edges.data() + self.edges.size(), len(zone.edges), zone.group, zone.factor, zone.grain,
            ))
            for x, y, next_x, next_y in zone.edges:
                self.edges.push_back(Edge(x, y, next_x, next_y))
            table.group_count = max(table.group_count, zone.group + 1)
        table.most_passages = 2 * len(zones) + self.edges.size()
        if zones:
            self.grow_tree(np.array([zone.box for zone in zones]), np.arange(len(zones)))
        for field in fields:
            table.fields.push_back(as_field(field.values, field.low, field.size))
            table.floors.push_back(as_field(field.floors, field.low, field.floor_size))
        for mask in masks:
            tier = mask.tier
            entry.space, entry.blocked, entry.grain = &tier.space, mask.blocked, mask.grain
            entry.least, entry.inner_count = min(mask.blocked, *mask.free), mask.inner_count
            for level in range(MAX_CHUNK_LEVEL + 1):
                entry.free[level] = mask.free[min(level, len(mask.free) - 1)]
            table.masks.push_back(entry)
        table.usual, table.least, table.cheap = floor.usual, floor.least, as_box(floor.cheap)
        table.has_lanes = floor.has_lanes
        if flow is not None:
            table.flow = as_flow(flow.values, flow.times, flow.first, flow.size)
            table.flow.scale, table.flow.speed, table.flow.step = flow.scale, flow.speed, flow.step
            table.flow.samples, table.flow.time_samples = as_vec3(flow.samples), flow.time_samples
            table.flow.fastest, table.flow.strongest = flow.fastest, as_vec3(flow.strongest)

    cdef int grow_tree(self, object boxes, object chosen) except -1:
        """Halves the chosen zones along the axis on which they are most spread."""
        cdef size_t index = self.table.branches.size()
        subset = boxes[chosen]
        self.table.branches.push_back(Branch(as_box((subset[:, 0].min(0), subset[:, 1].max(0))), chosen[0], 0))
        if len(chosen) > 1:
            self.table.branches[index].zone = -1
            centres = subset.sum(axis=1)
            order = chosen[np.argsort(centres[:, np.ptp(centres, axis=0).argmax()], kind="stable")]
            self.grow_tree(boxes, order[:len(order) // 2])
            self.grow_tree(boxes, order[len(order) // 2:])
        self.table.branches[index].end = self.table.branches.size()
