"""Integrates costs along a segment.

The factor is constant between the borders of zones and cells, so that is exact. Only a current that varies is sampled.
"""

cdef double HAIR = 1e-7  # voxels: a step past a border
cdef double STRIDE = 8  # voxels between samples
cdef double TOO_STRONG = 1000  # the factor in a flow that is so at that time. One that always is, is blocked.
cdef double LEAST_HEADWAY = 0.05  # as a share of the speed, by which time passes there
cdef double UNEVEN = 1.15  # a field whose factors in a box differ by less needs no smaller cells there

cdef struct Run:  # a stretch of one factor
    double factor
    double end

cdef struct Line:  # a segment, ready to be walked
    Vec3 start
    Vec3 way  # to its end
    Vec3 inverse  # of that
    double hair  # HAIR, as a fraction of it

cdef struct Range:
    double low
    double high


cdef int attach(CostIntegrator* integrator, Costs costs) except -1:
    """Allocates all that integrating will need. The caller keeps `costs` alive."""
    integrator.table = NULL
    integrator.clock = integrator.arrival = 0
    if costs is not None:
        integrator.table = &costs.table
        integrator.passages.resize(costs.table.most_passages)
        integrator.depths.resize(costs.table.group_count)
        integrator.near.resize(costs.table.zones.size())
        integrator.memo.clear()
        integrator.memo.resize(1 << MEMO_LEVEL, PricedLeg(Segment(Vec3(0, 0, 0), Vec3(0, 0, 0)), 0))


cdef inline Line line_along(Segment segment, double length) noexcept nogil:
    cdef Vec3 way = minus(segment.b, segment.a)
    return Line(segment.a, way, Vec3(1 / way.x, 1 / way.y, 1 / way.z), HAIR / length)


cdef inline Vec3 place_on(const Line* line, double t) noexcept nogil:
    return plus(line.start, scaled(line.way, t))


cdef inline double slab_end(double start, double change, double inverse, double low, double high) noexcept nogil:
    return INFINITY if change == 0 else ((high if change > 0 else low) - start) * inverse


cdef inline double box_end(const Line* line, double t, Vec3 low, Vec3 high) noexcept nogil:
    """Where the line leaves a box that it is in at t. Along a border, or beyond the bounds, a quarter voxel on."""
    cdef double end = min(
        slab_end(line.start.x, line.way.x, line.inverse.x, low.x, high.x),
        slab_end(line.start.y, line.way.y, line.inverse.y, low.y, high.y),
        slab_end(line.start.z, line.way.z, line.inverse.z, low.z, high.z),
    )
    return end if end > t else t + line.hair * (0.25 / HAIR)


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


cdef inline Run field_run(const Field* field, const Line* line, double t) noexcept nogil:
    cdef Int3 cell = cell_of(field, place_on(line, t + line.hair))
    cdef double end = box_end(line, t, cell_corner(field, cell), cell_corner(field, moved(cell, Int3(1, 1, 1))))
    return Run(value_at(field, cell), end)


cdef inline double mask_at(const Mask* mask, Int3 voxel) noexcept nogil:
    cdef Cell cell = cell_at(mask.space, voxel)
    return mask.blocked if cell.blocked & leaf_bit(voxel) else mask.free[cell.level]


cdef inline Int3 voxel_on(const Mask* mask, const Line* line, double t) noexcept nogil:
    return voxel_of(clamped(place_on(line, t), Vec3(0, 0, 0), mask.space.top))


cdef inline double cube_end(const Line* line, double t, Int3 voxel, int level) noexcept nogil:
    cdef Vec3 low = corner_of(cube_low(voxel, level))
    return box_end(line, t, low, padded(low, 1 << level))


cdef inline Run mask_run(const Mask* mask, const Line* line, double t, double end) noexcept nogil:
    """As far as the factor stays the same. A mixed leaf takes one step if the line's box in it is all alike."""
    cdef Run run = Run(0, t)
    cdef Int3 voxel
    cdef Cell cell
    cdef uint64_t unlike
    cdef double factor
    while run.end < end:
        t, voxel = run.end, voxel_on(mask, line, run.end + line.hair)
        cell = cell_at(mask.space, voxel)
        factor = mask.blocked if cell.blocked & leaf_bit(voxel) else mask.free[cell.level]
        if run.factor and factor != run.factor:
            break
        run = Run(factor, cube_end(line, t, voxel, cell.level))
        unlike = ~cell.blocked if cell.blocked & leaf_bit(voxel) else cell.blocked
        if unlike and unlike & box_mask(voxel, voxel_on(mask, line, max(run.end - line.hair, t + line.hair))):
            run.end = cube_end(line, t, voxel, 0)
    return run


cdef double gridded(const CostTable* table, const Line* line, double t, double end, size_t layer) noexcept nogil:
    """The integral from t to `end` of the factors of the fields and then the masks, from number `layer` on."""
    cdef size_t fields = table.fields.size(), layers = fields + table.masks.size(), after = layer + 1
    cdef const Mask* mask
    cdef double total = 0
    cdef Run run
    while t < end:
        if layer < fields:
            run = field_run(&table.fields[layer], line, t)
        else:
            mask = &table.masks[layer - fields]
            run = mask_run(mask, line, t, end)
            after = layer + 1 + (mask.inner_count if run.factor != mask.blocked else 0)
        run.end = min(run.end, end)
        total += run.factor * (gridded(table, line, t, run.end, after) if after < layers else run.end - t)
        t = run.end
    return total


cdef double sampled(const CostTable* table, Segment segment, double t, double end, double length) noexcept nogil:
    """An estimate of `gridded`."""
    cdef int count = <int>((end - t) * length / STRIDE) + 1, sample
    cdef double total = 0, factor, value
    cdef Vec3 place
    cdef size_t i
    for sample in range(count):
        place, factor = lerp(segment.a, segment.b, t + (end - t) * (sample + 0.5) / count), 1
        for i in range(table.fields.size()):
            factor *= value_at(&table.fields[i], cell_of(&table.fields[i], place))
        i = 0
        while i < table.masks.size():
            value = mask_at(&table.masks[i], voxel_at(table.masks[i].space, place))
            factor, i = factor * value, i + 1 + (table.masks[i].inner_count if value != table.masks[i].blocked else 0)
        total += factor
    return total * (end - t) / count


cdef inline double still_cost(
    const CostTable* table, Segment segment, Stretch part, double length, bint is_rough
) noexcept nogil:
    if table.fields.empty() and table.masks.empty():
        return part.end - part.begin
    if is_rough:
        return sampled(table, segment, part.begin, part.end, length)
    cdef Line line = line_along(segment, length)
    return gridded(table, &line, part.begin, part.end, 0)


cdef inline double stretch_cost(
    CostIntegrator* integrator, Segment segment, Stretch part, double length, bint is_rough
) noexcept nogil:
    """For a segment of length 1. A current is taken at the middles of short steps, which advance the arrival."""
    cdef const CostTable* table = integrator.table
    cdef const FlowGrid* flow = &table.flow
    if not flow.values:
        return still_cost(table, segment, part, length, is_rough)
    cdef Vec3 way = scaled(minus(segment.b, segment.a), 1 / length), share
    cdef int count = <int>samples_along(flow, way, (part.end - part.begin) * length) + 1, i
    cdef double step = (part.end - part.begin) / count, total = 0, t, speed = 1, factor
    cdef double seconds = step * length / flow.speed  # of a step in still water
    if is_changing(flow):
        share = flow_at(flow, lerp(segment.a, segment.b, part.begin), integrator.arrival)
        speed = max(ground_speed(share, way, 1), LEAST_HEADWAY)
    for i in range(count):
        t = part.begin + i * step
        share = flow_at(flow, lerp(segment.a, segment.b, t + step / 2), integrator.arrival + seconds / (2 * speed))
        speed, factor = ground_speed(share, way, 1), 1
        if is_changing(flow) and is_too_strong(flow, share):
            speed, factor = max(speed, LEAST_HEADWAY), TOO_STRONG * max(speed, 1.0)
        integrator.arrival += seconds / speed
        total += factor * still_cost(table, segment, Stretch(t, t + step), length, is_rough) / speed
    return total


cdef inline bint is_earlier(Passage one, Passage other) noexcept nogil:
    return one.t < other.t


cdef double integrated(
    CostIntegrator* integrator, Segment segment, int count, double factor, bint is_rough
) noexcept nogil:
    """`count` passages are listed."""
    cdef Passage* passages = integrator.passages.data()
    cdef double length = distance(segment.a, segment.b), total = 0, t = 0, end
    cdef int* depth
    cdef int i
    integrator.arrival = integrator.clock
    if length == 0:
        return 0
    if count > 2 or count == 2 and passages[1].t < passages[0].t:
        sort(passages, passages + count, is_earlier)
    for i in range(count + 1):
        end = passages[i].t if i < count else 1
        total += factor * stretch_cost(integrator, segment, Stretch(t, end), length, is_rough)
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


cdef inline size_t memo_slot(Segment leg) noexcept nogil:
    cdef double mixed = dot(leg.a, Vec3(1, 1.1, 1.3)) + dot(leg.b, Vec3(1.7, 1.9, 2.3))
    cdef uint64_t bits
    memcpy(&bits, &mixed, sizeof(bits))
    return bits * 0x9E3779B97F4A7C15ULL >> 64 - MEMO_LEVEL


cdef double weighted_cost(CostIntegrator* integrator, Vec3 a, Vec3 b) noexcept nogil:
    cdef const CostTable* table = integrator.table
    cdef const Branch* branch
    cdef Segment segment = Segment(a, b)
    cdef Box reach = box_round(segment)
    cdef int count = 0, i = 0, end = table.branches.size()
    integrator.arrival = integrator.clock
    if a.x == b.x and a.y == b.y and a.z == b.z:
        return 0
    cdef PricedLeg* known = &integrator.memo[memo_slot(segment)]
    if not is_changing(&table.flow) and not memcmp(&known.leg, &segment, sizeof(Segment)):
        return known.cost
    while i < end:
        branch = &table.branches[i]
        if not is_near(branch.box, reach, a, minus(b, a)):
            i = branch.end
            continue
        if branch.zone >= 0:
            count += passages_of(&table.zones[branch.zone], segment, &integrator.passages[count])
        i += 1
    known[0] = PricedLeg(segment, integrated(integrator, segment, count, 1, False))
    return known.cost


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


cdef double least_factor(CostIntegrator* integrator, Box box) noexcept nogil:
    """Focuses on a box, and gives a lower bound of the factors in it."""
    cdef const CostTable* table = integrator.table
    cdef size_t i
    focus(integrator, box)
    cdef double least = 0 if table.flow.values else integrator.near_factor
    for i in range(<size_t>integrator.near_count):
        least *= min(integrator.near[i].factor, 1.0)
    for i in range(table.floors.size()):
        least *= field_range(&table.floors[i], box, INFINITY).low
    for i in range(table.masks.size()):
        least *= table.masks[i].least
    return max(least, table.least)


cdef Range field_range(const Field* field, Box box, double uneven) noexcept nogil:
    """It stops once the factors differ by so many times."""
    cdef Int3 first = cell_of(field, box.low), last = cell_of(field, box.high)
    cdef Range seen = Range(INFINITY, 0)
    cdef double value
    cdef int x, y, z
    for x in range(first.x, last.x + 1):
        for y in range(first.y, last.y + 1):
            for z in range(first.z, last.z + 1):
                value = value_at(field, Int3(x, y, z))
                seen = Range(min(seen.low, value), max(seen.high, value))
            if seen.high > uneven * seen.low:
                return seen
    return seen


cdef double mask_factor(const Mask* mask, Box box) noexcept nogil:
    """0 unless the box is sure to have one."""
    cdef Int3 first = voxel_at(mask.space, box.low), last = voxel_at(mask.space, padded(box.high, -NUDGE))
    cdef Cell cell = cell_at(mask.space, first)
    if level_spanning(first, last) > cell.level:
        return 0
    cdef uint64_t inside = box_mask(first, last) if cell.level == LEAF_LEVEL else WHOLE_LEAF
    if not cell.blocked & inside:
        return mask.free[cell.level]
    return 0 if ~cell.blocked & inside else mask.blocked


cdef CostSummary summarise_box(CostIntegrator* integrator, Box box, double finest) noexcept nogil:
    """Only a cheap zone asks for cells smaller than `finest`: a lane is lost between the centres of larger ones."""
    cdef const CostTable* table = integrator.table
    cdef CostSummary summary
    cdef const Zone* zone
    cdef const Mask* mask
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
        if zone.group != integrator.near[0].group:  # there may be a gap between the two
            summary.grain = min(summary.grain, 2 * finest)
    for i in range(table.fields.size()):
        seen, size = field_range(&table.fields[i], box, UNEVEN), table.fields[i].size
        summary.factor *= seen.low if seen.low == seen.high else 0
        if seen.high > UNEVEN * seen.low:
            summary.is_intricate |= table.has_lanes
            summary.grain = min(summary.grain, max(min(size.x, size.y, size.z) / 2, finest))
    i = 0
    while i < table.masks.size():
        mask = &table.masks[i]
        factor = mask_factor(mask, box)
        i += 1 + (mask.inner_count if factor != mask.blocked else 0)
        summary.factor *= factor
        if not factor:
            summary.grain = min(summary.grain, max(mask.grain, finest))
    if table.flow.values:
        summary.factor = 0
        if distance(box.low, box.high) > table.flow.step:
            summary.is_intricate = True
            summary.grain = min(summary.grain, max(2 * table.flow.step, 2 * finest))
    return summary


def path_cost(Costs costs not None, Tier tier not None, const double[:, ::1] points, double depart=0):
    """Of straight legs through world points, in metres, for one who sets off at that time."""
    return priced(costs, tier, points, depart)[0]


def path_arrival(Costs costs not None, Tier tier not None, const double[:, ::1] points, double depart):
    """The time at which they end, at full speed through the changing flow that the costs have."""
    return priced(costs, tier, points, depart)[1]


cdef tuple priced(Costs costs, Tier tier, const double[:, ::1] points, double depart):
    cdef CostIntegrator integrator
    cdef double total = 0
    cdef Py_ssize_t i
    attach(&integrator, costs)
    integrator.arrival = depart
    with nogil:
        for i in range(1, points.shape[0]):
            integrator.clock = integrator.arrival
            total += weighted_cost(
                &integrator,
                to_local(&tier.space.frame, row_of(&points[i - 1, 0])),
                to_local(&tier.space.frame, row_of(&points[i, 0])),
            )
    return total * tier.space.frame.voxel_size, integrator.arrival
