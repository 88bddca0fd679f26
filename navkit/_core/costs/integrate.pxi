"""Integrates costs along a segment.

The factor is constant between the borders of zones and cells, so that is exact. Only a current that varies is sampled.
"""

cdef double HAIR = 1e-7  # voxels: a step past a border
cdef double STRIDE = 8  # voxels between samples
cdef double NARROW = 8  # voxels: a cheap zone of a finer grain is a lane that portals may miss
cdef double UNEVEN = 1.15  # a field whose factors in a box differ by less needs no smaller cells there

cdef struct Run:  # a stretch of one factor
    double factor
    double end

cdef struct Range:
    double low
    double high


cdef int attach(CostIntegrator* integrator, Costs costs) except -1:
    """Allocates all that integrating will need. The caller keeps `costs` alive."""
    integrator.table = NULL
    if costs is not None:
        integrator.table = &costs.table
        integrator.passages.resize(costs.table.most_passages)
        integrator.depths.resize(costs.table.group_count)
        integrator.near.resize(costs.table.zones.size())


cdef inline double slab_end(double start, double change, double low, double high) noexcept nogil:
    if change == 0:
        return INFINITY
    return ((high if change > 0 else low) - start) / change


cdef inline double box_end(Segment segment, Vec3 low, Vec3 high) noexcept nogil:
    cdef Vec3 a = segment.a, way = minus(segment.b, segment.a)
    return min(
        slab_end(a.x, way.x, low.x, high.x), slab_end(a.y, way.y, low.y, high.y), slab_end(a.z, way.z, low.z, high.z)
    )


cdef inline int cell_index(double place, double low, double size, int count) noexcept nogil:
    """-1 before the first cell, and `count` after the last. The far face is inside, as that of the bounds is."""
    cdef double cells = (place - low) / size
    return count if cells > count * (1 + 1e-14) else floor_int(min(max(cells, -1.0), count - 1.0))


cdef inline double cell_border(int index, double low, double size, int count) noexcept nogil:
    if index < 0:
        return -INFINITY
    return INFINITY if index > count else low + index * size


cdef inline Int3 cell_of(const Field* field, Vec3 place) noexcept nogil:
    return Int3(
        cell_index(place.x, field.low.x, field.size.x, field.shape.x),
        cell_index(place.y, field.low.y, field.size.y, field.shape.y),
        cell_index(place.z, field.low.z, field.size.z, field.shape.z),
    )


cdef inline Vec3 cell_corner(const Field* field, Int3 cell) noexcept nogil:
    return Vec3(
        cell_border(cell.x, field.low.x, field.size.x, field.shape.x),
        cell_border(cell.y, field.low.y, field.size.y, field.shape.y),
        cell_border(cell.z, field.low.z, field.size.z, field.shape.z),
    )


cdef inline double value_at(const Field* field, Int3 cell) noexcept nogil:
    if not is_below(cell, field.shape):
        return 1
    return field.values[(<Py_ssize_t>cell.x * field.shape.y + cell.y) * field.shape.z + cell.z]


cdef inline Run field_run(const Field* field, Segment segment, Vec3 place) noexcept nogil:
    cdef Int3 cell = cell_of(field, place)
    cdef double end = box_end(segment, cell_corner(field, cell), cell_corner(field, moved(cell, Int3(1, 1, 1))))
    return Run(value_at(field, cell), end)


cdef inline double mask_at(const Mask* mask, Int3 voxel) noexcept nogil:
    cdef Cell cell = cell_at(mask.space, voxel)
    return mask.blocked if cell.blocked & leaf_bit(voxel) else mask.free[cell.level]


cdef inline Run mask_run(const Mask* mask, Segment segment, Vec3 place) noexcept nogil:
    cdef Int3 voxel = voxel_at(mask.space, padded(place, -NUDGE))
    cdef Cell cell = cell_at(mask.space, voxel)
    cdef int level = cell.level if cell.blocked == 0 or cell.blocked == WHOLE_LEAF else 0
    cdef Vec3 low = corner_of(cube_low(voxel, level))
    cdef double end = box_end(segment, low, padded(low, 1 << level))
    cdef double factor = mask.blocked if cell.blocked & leaf_bit(voxel) else mask.free[cell.level]
    return Run(factor, end)


cdef double gridded(const CostTable* table, Segment segment, double t, double end, double hair) noexcept nogil:
    """The integral of the fields' and masks' factor from t to `end`, for a segment of length 1."""
    cdef double total = 0
    cdef Run run, layer
    cdef Vec3 place
    cdef size_t i
    while t < end:
        place, run = lerp(segment.a, segment.b, t + hair), Run(1, end)
        for i in range(table.fields.size()):
            layer = field_run(&table.fields[i], segment, place)
            run = Run(run.factor * layer.factor, min(run.end, layer.end))
        for i in range(table.masks.size()):
            layer = mask_run(&table.masks[i], segment, place)
            run = Run(run.factor * layer.factor, min(run.end, layer.end))
        if run.end <= t:  # along a border, or beyond the bounds: go on by a quarter voxel
            run.end = min(t + hair * (0.25 / HAIR), end)
        total += run.factor * (run.end - t)
        t = run.end
    return total


cdef double sampled(const CostTable* table, Segment segment, double t, double end, double length) noexcept nogil:
    """An estimate of `gridded`."""
    cdef int count = <int>((end - t) * length / STRIDE) + 1, sample
    cdef double total = 0, factor
    cdef Vec3 place
    cdef size_t i
    for sample in range(count):
        place, factor = lerp(segment.a, segment.b, t + (end - t) * (sample + 0.5) / count), 1
        for i in range(table.fields.size()):
            factor *= value_at(&table.fields[i], cell_of(&table.fields[i], place))
        for i in range(table.masks.size()):
            factor *= mask_at(&table.masks[i], voxel_at(table.masks[i].space, place))
        total += factor
    return total * (end - t) / count


cdef inline double still_cost(
    const CostTable* table, Segment segment, Stretch part, double length, bint is_rough
) noexcept nogil:
    if table.fields.empty() and table.masks.empty():
        return part.end - part.begin
    if is_rough:
        return sampled(table, segment, part.begin, part.end, length)
    return gridded(table, segment, part.begin, part.end, HAIR / length)


cdef inline double stretch_cost(
    const CostTable* table, Segment segment, Stretch part, double length, bint is_rough
) noexcept nogil:
    """For a segment of length 1. A current is taken at the middles of short steps."""
    if not table.flow.values:
        return still_cost(table, segment, part, length, is_rough)
    cdef int count = <int>((part.end - part.begin) * length / table.flow.step) + 1, i
    cdef double step = (part.end - part.begin) / count, total = 0, t
    cdef Vec3 way = unit(minus(segment.b, segment.a)), flow
    for i in range(count):
        t = part.begin + i * step
        flow = flow_at(&table.flow, lerp(segment.a, segment.b, t + step / 2))
        total += still_cost(table, segment, Stretch(t, t + step), length, is_rough) / ground_speed(flow, way, 1)
    return total


cdef inline bint is_earlier(Passage one, Passage other) noexcept nogil:
    return one.t < other.t


cdef double integrated(
    CostIntegrator* integrator, Segment segment, int count, double factor, bint is_rough
) noexcept nogil:
    """`count` passages are listed."""
    cdef const CostTable* table = integrator.table
    cdef Passage* passages = integrator.passages.data()
    cdef double length = distance(segment.a, segment.b), total = 0, t = 0, end
    cdef int* depth
    cdef int i
    if length == 0:
        return 0
    if count > 2 or count == 2 and passages[1].t < passages[0].t:
        sort(passages, passages + count, is_earlier)
    for i in range(count + 1):
        end = passages[i].t if i < count else 1
        total += factor * stretch_cost(table, segment, Stretch(t, end), length, is_rough)
        if i < count:
            t, depth = end, &integrator.depths[passages[i].zone.group]
            factor = factor * passages[i].zone.factor if depth[0] == 0 else factor
            depth[0] += passages[i].step
            factor = factor / passages[i].zone.factor if depth[0] == 0 else factor
    return total * length


cdef inline bint is_near(Box box, Box reach, Vec3 a, Vec3 way) noexcept nogil:
    """A quick test in plan view, since zones mostly stand upright. `reach` is the segment's own box."""
    if not overlaps(box, reach):
        return False
    cdef double side = way.x * (box.low.y + box.high.y - 2 * a.y) - way.y * (box.low.x + box.high.x - 2 * a.x)
    return abs(side) <= abs(way.x) * (box.high.y - box.low.y) + abs(way.y) * (box.high.x - box.low.x)


cdef double weighted_cost(CostIntegrator* integrator, Vec3 a, Vec3 b) noexcept nogil:
    cdef const CostTable* table = integrator.table
    cdef const Branch* branch
    cdef Segment segment = Segment(a, b)
    cdef Box reach = box_round(segment)
    cdef int count = 0, i = 0, end = table.branches.size()
    if a.x == b.x and a.y == b.y and a.z == b.z:
        return 0
    while i < end:
        branch = &table.branches[i]
        if not is_near(branch.box, reach, a, minus(b, a)):
            i = branch.end
            continue
        if branch.zone >= 0:
            count += passages_of(&table.zones[branch.zone], segment, &integrator.passages[count])
        i += 1
    return integrated(integrator, segment, count, 1, False)


cdef double local_cost(CostIntegrator* integrator, Vec3 a, Vec3 b, bint is_rough) noexcept nogil:
    """A quick `line_cost` inside the box of the last focus or summary. A rough one only samples fields and masks."""
    cdef Box reach = box_round(Segment(a, b))
    cdef int count = 0, i
    for i in range(integrator.near_count):
        if overlaps(integrator.near[i].box, reach):
            count += passages_of(integrator.near[i], Segment(a, b), &integrator.passages[count])
    return integrated(integrator, Segment(a, b), count, integrator.near_factor, is_rough)


cdef void focus(CostIntegrator* integrator, Box box) noexcept nogil:
    """Zones of a group may overlap, so a zone that shares its group is always listed."""
    cdef const CostTable* table = integrator.table
    cdef const Branch* branch
    cdef const Zone* zone
    cdef Overlap overlap
    cdef int i = 0, end = table.branches.size()
    integrator.near_count, integrator.near_factor = 0, 1
    while i < end:
        branch = &table.branches[i]
        i = i + 1 if overlaps(branch.box, box) else branch.end
        if branch.zone < 0 or not overlaps(branch.box, box):
            continue
        zone = &table.zones[branch.zone]
        overlap = overlap_of(zone, box)
        if overlap == WHOLLY and not shares_group(table, branch.zone):
            integrator.near_factor *= zone.factor
        elif overlap:
            integrator.near[integrator.near_count] = zone
            integrator.near_count += 1


cdef inline bint shares_group(const CostTable* table, size_t index) noexcept nogil:
    cdef const Zone* zone = &table.zones[index]
    if index > 0 and (zone - 1).group == zone.group:
        return True
    return index + 1 < table.zones.size() and zone[1].group == zone.group


cdef Range field_range(const Field* field, Box box) noexcept nogil:
    """It stops once the factors are uneven."""
    cdef Int3 first = cell_of(field, box.low), last = cell_of(field, box.high)
    cdef Range seen = Range(INFINITY, 0)
    cdef double value
    cdef int x, y, z
    for x in range(first.x, last.x + 1):
        for y in range(first.y, last.y + 1):
            for z in range(first.z, last.z + 1):
                value = value_at(field, Int3(x, y, z))
                seen = Range(min(seen.low, value), max(seen.high, value))
            if seen.high > UNEVEN * seen.low:
                return seen
    return seen


cdef double mask_factor(const Mask* mask, Box box) noexcept nogil:
    """0 unless the box is sure to have one."""
    cdef Int3 first = voxel_at(mask.space, box.low), last = voxel_at(mask.space, padded(box.high, -NUDGE))
    cdef Cell cell = cell_at(mask.space, first)
    if level_spanning(first, last) > cell.level:
        return 0
    cdef unsigned long long inside = box_mask(first, last) if cell.level == LEAF_LEVEL else WHOLE_LEAF
    if not cell.blocked & inside:
        return mask.free[cell.level]
    return 0 if ~cell.blocked & inside else mask.blocked


cdef CostSummary summarise_box(CostIntegrator* integrator, Box box, double finest) noexcept nogil:
    """Only a cheap zone asks for cells smaller than `finest`: a lane is lost between the centres of larger ones."""
    cdef const CostTable* table = integrator.table
    cdef CostSummary summary
    cdef const Zone* zone
    cdef Range seen
    cdef Vec3 size
    cdef double factor
    cdef size_t i
    box = grown(box, -HAIR)
    focus(integrator, box)
    summary = CostSummary(0 if integrator.near_count else integrator.near_factor, INFINITY, False)
    for i in range(<size_t>integrator.near_count):
        zone = integrator.near[i]
        summary.grain = min(summary.grain, zone.grain if zone.factor < 1 else max(zone.grain, finest))
        summary.is_intricate |= zone.factor < 1 and zone.grain < NARROW
        if zone.group != integrator.near[0].group:  # there may be a gap between the two
            summary.grain = min(summary.grain, 2 * finest)
    for i in range(table.fields.size()):
        seen, size = field_range(&table.fields[i], box), table.fields[i].size
        summary.factor *= seen.low if seen.low == seen.high else 0
        if seen.high > UNEVEN * seen.low:
            summary.is_intricate = True
            summary.grain = min(summary.grain, max(min(size.x, size.y, size.z) / 2, finest))
    for i in range(table.masks.size()):
        factor = mask_factor(&table.masks[i], box)
        summary.factor *= factor
        if not factor:
            summary.is_intricate = True
            summary.grain = min(summary.grain, max(table.masks[i].grain, finest))
    if table.flow.values:
        summary.factor = 0
        if distance(box.low, box.high) > table.flow.step:
            summary.is_intricate = True
            summary.grain = min(summary.grain, max(2 * table.flow.step, 2 * finest))
    return summary


def path_cost(Costs costs not None, Tier tier not None, const double[:, ::1] points):
    """Of straight legs through world points, in metres."""
    cdef CostIntegrator integrator
    cdef double total = 0
    cdef Py_ssize_t i
    attach(&integrator, costs)
    with nogil:
        for i in range(1, points.shape[0]):
            total += weighted_cost(
                &integrator,
                to_local(&tier.space.frame, row_of(&points[i - 1, 0])),
                to_local(&tier.space.frame, row_of(&points[i, 0])),
            )
    return total * tier.space.frame.voxel_size
