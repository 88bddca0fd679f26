"""Where a walker can stand. Columns of the occupancy are read, linked and judged only when they are first asked for.

Every answer depends on the geometry alone, never on what was asked before. Only the numbers of the spots do.
On a terrain, heights and slopes come from its bilinear surface; elsewhere they are measured on the voxels.
"""

cdef enum:  # in place of a spot; -1 is left to exceptions
    NO_SPOT = -2
    UNKNOWN = -3

cpdef enum FloorStatus:
    UNTESTED
    FIRM
    NO_FLOOR
    STEEP
    LOW
    EDGE  # a wall or a drop is within the radius
    RULED_OUT

cdef struct FloorVoxel:  # a free voxel on top of an occupied one
    Int3 voxel
    double height  # of the floor at its middle
    int ceiling  # the next occupied voxel above, or the top of the bounds
    int32_t beside[4]  # the spots within a step toward -x, +x, -y and +y; NO_SPOT, or UNKNOWN until it is asked
    uint8_t status  # a `FloorStatus`
    uint8_t grade  # UNTESTED, FIRM or STEEP
    uint8_t is_flat  # known to have level floor and headroom under the whole footprint
    uint8_t is_terrain  # then its height and its grade are those of the terrain's own surface
    uint8_t is_top  # of its column, whose spots are numbered upward

cdef struct Gait:  # in voxels
    double radius
    int height
    int step  # between voxel tops
    double slope  # rise over run
    double drop  # how far above a floor a place may be given
    int waist  # where the rules that keep a walker in begin to hold

cdef struct Spoke:  # a column of the footprint
    int inner  # the one next to it, nearer to the axis
    int side  # of that one, as in `FloorVoxel.beside`

cdef enum:
    TILE_LEVEL = 4
    TILE_MASK = (1 << TILE_LEVEL) - 1
    KINK = 2  # on a plane, the rises from column to column never differ by this much
    SHORTEST_ARM = 16
    LONGEST_ARM = 64
    COLUMNS_PER_CHECK = 1 << 17  # for Ctrl-C, in a look round that may cover the whole volume

# Of the slope. Faces are sought in eight directions, one of which sees at least this much of any gradient.
cdef double ASKEW = 0.92
cdef double HAIR = 2.0 ** -21  # voxels: less than the slack with which terrain blocks, and more than its rounding

cdef enum Ending:
    OPEN
    AT_EDGE
    AT_RISER
    AT_TREAD

cdef struct Arm:  # reaches along the floor from a spot, to measure its slope
    int32_t spot
    int run
    int last_rise
    Ending ending

cdef struct Pitch:  # along one axis, as rise over run
    double least
    double most
    int rise
    bint is_level  # as far as can be seen

cdef struct Stretch:  # of floor, in a line from a spot
    int rise
    double excess  # over what the slope allows
    double dip  # the least that the excess was on the way

cdef struct Nearest:
    Vec3 place
    Vec3 eye  # from where a spot must be in sight
    bint needs_sight
    double gap
    int32_t spot


cdef inline int32_t beside(Floors floors, int32_t spot, int side) except -1 nogil:
    cdef int32_t other = floors.spots[spot].beside[side]
    return other if other != UNKNOWN else floors.link(spot, side)


cdef inline int status_of(Floors floors, int32_t spot) except -1 nogil:
    if spot == NO_SPOT:
        return FloorStatus.NO_FLOOR
    return floors.spots[spot].status or floors.judge(spot)


cdef inline int32_t firm_beside(Floors floors, int32_t spot, int side) except -1 nogil:
    cdef int32_t other = beside(floors, spot, side)
    return other if status_of(floors, other) == FloorStatus.FIRM else NO_SPOT


cdef inline Vec3 centre_of(Floors floors, int32_t spot) noexcept nogil:
    cdef Int3 voxel = floors.spots[spot].voxel
    return Vec3(voxel.x + 0.5, voxel.y + 0.5, floors.spots[spot].height)


cdef int next_change(const Space* space, Int3 voxel, bint is_blocked) noexcept nogil:
    """The first height from the voxel up that is not as given, or the top of the volume."""
    cdef Cell cell
    while voxel.z < space.size.z:
        cell = cell_at(space, voxel)
        if cell.blocked == (WHOLE_LEAF if is_blocked else 0):
            voxel.z = (voxel.z | (1 << cell.level) - 1) + 1
            continue
        while (cell.blocked & leaf_bit(voxel) != 0) == is_blocked:
            voxel.z += 1
            if voxel.z & (1 << LEAF_LEVEL) - 1 == 0:
                break
        else:
            break
    return min(voxel.z, space.size.z)


def lowest_floors(Tier tier not None, const double[:, ::1] points, double[::1] heights):
    """The world height at which the lowest blocked voxels under each point's x and y end, or NaN."""
    cdef const Space* space = &tier.space
    cdef Py_ssize_t row
    cdef Int3 voxel
    with nogil:
        for row in range(points.shape[0]):
            voxel = voxel_at(space, to_local(&space.frame, row_of(&points[row, 0])))
            voxel.z = next_change(space, Int3(voxel.x, voxel.y, 0), False)
            voxel.z = next_change(space, voxel, True)
            heights[row] = space.frame.low.z + voxel.z * space.frame.voxel_size if voxel.z < space.size.z else NAN


cdef inline FloorVoxel spot_at(Int3 voxel, int ceiling) noexcept nogil:
    cdef FloorVoxel spot
    spot.voxel, spot.height, spot.ceiling = voxel, voxel.z, ceiling
    spot.beside[0] = spot.beside[1] = spot.beside[2] = spot.beside[3] = UNKNOWN
    spot.status = spot.grade = FloorStatus.UNTESTED
    spot.is_flat = spot.is_terrain = spot.is_top = False
    return spot


cdef inline int rise_between(Floors floors, int32_t a, int32_t b) noexcept nogil:
    return abs(floors.spots[a].voxel.z - floors.spots[b].voxel.z)


cdef int extend(Floors floors, Arm* arm, int side) except -1 nogil:
    """By one column, unless the floor ends there or has a kink, which no slope explains."""
    cdef int32_t other = beside(floors, arm.spot, side)
    if other == NO_SPOT:
        arm.ending = AT_EDGE
        return 0
    cdef int rise = rise_between(floors, arm.spot, other)
    if arm.last_rise <= floors.ramp and rise >= arm.last_rise + KINK:
        arm.ending = AT_RISER
    elif arm.run and rise <= floors.ramp and rise <= arm.last_rise - KINK:
        arm.ending = AT_TREAD
    else:
        arm.spot, arm.run, arm.last_rise = other, arm.run + 1, rise
    return 0


cdef Pitch pitch_of(Floors floors, const Arm* back, const Arm* ahead) noexcept nogil:
    """Rounding to voxels changes a rise by less than one."""
    cdef int rise = rise_between(floors, back.spot, ahead.spot)
    cdef double run = max(back.run + ahead.run, 1)
    if back.ending == AT_TREAD and ahead.ending == AT_TREAD and rise <= floors.gait.step:  # a slanted riser
        return Pitch(0, 0, 0, True)
    cdef bint is_tread = rise == 1 and back.ending >= AT_RISER and ahead.ending >= AT_RISER
    return Pitch(max(rise - 1, 0) / run, (rise + 1) / run, rise, rise == 0 or is_tread)


cdef inline bint is_within(double along_x, double along_y, double slope) noexcept nogil:
    return along_x * along_x + along_y * along_y <= slope * slope


cdef int measure_grade(Floors floors, int32_t spot) except -1 nogil:
    """Reaches out four ways until the gradient is surely within the limit, or surely not. In doubt it is steep.

    The gradient is the floor's own, so a steep face is refused sideways too.
    """
    cdef Arm arms[4]
    cdef Pitch x = Pitch(0, 0, 0, True), y = x
    cdef int side, _run
    cdef int32_t behind
    for side in range(4):
        behind = beside(floors, spot, side ^ 1)
        arms[side] = Arm(spot, 0, floors.gait.step if behind == NO_SPOT else rise_between(floors, spot, behind), OPEN)
    for _run in range(floors.longest_arm):
        for side in range(4):
            if arms[side].ending == OPEN:
                extend(floors, &arms[side], side)
        x, y = pitch_of(floors, &arms[0], &arms[1]), pitch_of(floors, &arms[2], &arms[3])
        if is_within(x.most, y.most, floors.gait.slope):
            return FloorStatus.FIRM
        if max(x.rise, y.rise) > floors.gait.step and not is_within(x.least, y.least, floors.gait.slope):
            return FloorStatus.STEEP
    if is_within(0 if x.is_level else x.most, 0 if y.is_level else y.most, floors.gait.slope):
        return FloorStatus.FIRM
    return FloorStatus.STEEP


cdef inline int32_t toward(Floors floors, int32_t spot, int dx, int dy) except -1 nogil:
    """The spot in one of the eight columns around."""
    if dx:
        spot = beside(floors, spot, dx > 0)
    return beside(floors, spot, 2 + (dy > 0)) if dy and spot != NO_SPOT else spot


cdef int find_steepest(Floors floors, int32_t spot, int dx, int dy, int sign, Stretch* steepest) except -1 nogil:
    """Follows the floor up (`sign` 1) or down (-1), until it has a kink or is surely gentler than the limit."""
    cdef double allowed = ASKEW * floors.gait.slope * (M_SQRT2 if dx and dy else 1)
    cdef Stretch whole = Stretch(0, 0, 0)
    cdef int32_t other = toward(floors, spot, -dx, -dy)
    cdef int last_rise = 0 if other == NO_SPOT else sign * (floors.spots[spot].voxel.z - floors.spots[other].voxel.z)
    cdef int rise, _run
    steepest[0] = whole
    for _run in range(LONGEST_ARM):
        other = toward(floors, spot, dx, dy)
        if other == NO_SPOT:
            break
        rise = sign * (floors.spots[other].voxel.z - floors.spots[spot].voxel.z)
        if abs(rise - max(last_rise, 0)) >= KINK:
            break
        whole = Stretch(whole.rise + rise, whole.excess + rise - allowed, min(whole.dip, whole.excess))
        if whole.excess > steepest.excess:
            steepest[0] = whole
        elif whole.excess <= steepest.excess - 1:
            break
        spot, last_rise = other, rise


cdef int is_on_steep_face(Floors floors, int32_t spot) except -1 nogil:
    """Whether any line through the spot climbs more than a step too steeply, even after a voxel of rounding.

    `measure_grade` averages over both sides, which cancel at a crest or in a gully. Here each side ends on its own.
    """
    cdef Stretch up, down
    cdef int dx, dy
    if floors.spots[spot].is_flat and floors.gait.radius * ASKEW * floors.gait.slope >= 1:  # every line ends on it
        return False
    for dx in range(-1, 2):
        for dy in range(-1, 2):
            if not (dx or dy):
                continue
            find_steepest(floors, spot, dx, dy, 1, &up)
            find_steepest(floors, spot, -dx, -dy, -1, &down)
            if up.excess + down.dip < 0 or down.excess + up.dip < 0:  # the spot is only near the face
                continue
            if up.rise + down.rise > floors.gait.step and up.excess + down.excess >= 1:
                return True
    return False


cdef inline int grade_of(Floors floors, int32_t spot) except -1 nogil:
    cdef int grade = floors.spots[spot].grade or measure_grade(floors, spot)
    floors.spots[spot].grade = grade
    return grade


cdef int has_flat_rim(Floors floors, Int3 feet, int side) except -1 nogil:
    cdef int sign = 1 if side & 1 else -1
    cdef int32_t spot
    cdef Int3 offset
    for offset in floors.rim:
        if side < 2:
            spot = floors.column(feet.x + sign * offset.x, feet.y + offset.y)
        else:
            spot = floors.column(feet.x + offset.y, feet.y + sign * offset.x)
        while spot != NO_SPOT and floors.spots[spot].voxel.z != feet.z:
            spot = NO_SPOT if floors.spots[spot].is_top else spot + 1
        if spot == NO_SPOT or floors.spots[spot].ceiling < feet.z + floors.gait.height:
            return False
    return True


cdef int follows_flat(Floors floors, int32_t spot) except -1 nogil:
    """A quick way to the same answer: beside a flat footprint, only the columns that are new need a look."""
    cdef int side
    cdef int32_t other
    for side in range(4 if floors.gait.step < floors.gait.height else 0):
        other = beside(floors, spot, side)
        if other != NO_SPOT and floors.spots[other].is_flat and rise_between(floors, spot, other) == 0:
            return has_flat_rim(floors, floors.spots[spot].voxel, side ^ 1)
    return False


cdef int fit_body(Floors floors, int32_t spot) except -1 nogil:
    """Follows the floor outward under the whole footprint, so that stairs and ramps ahead are not taken for walls."""
    cdef int feet = floors.spots[spot].voxel.z, head = feet + floors.gait.height, step = floors.gait.step
    cdef int32_t* under = floors.under.data()
    cdef const Spoke* spokes = floors.spokes.data()
    cdef int32_t other
    cdef size_t i
    cdef bint is_flat = True
    if follows_flat(floors, spot):
        floors.spots[spot].is_flat = True
        return FloorStatus.FIRM
    under[0] = spot
    for i in range(1, floors.spokes.size()):
        other = under[i] = beside(floors, under[spokes[i].inner], spokes[i].side)
        if other == NO_SPOT:
            return FloorStatus.EDGE
        if floors.spots[other].ceiling < head:
            return FloorStatus.LOW
        if abs(floors.spots[other].voxel.z - feet) > step and grade_of(floors, other) == FloorStatus.STEEP:
            return FloorStatus.EDGE
        is_flat &= floors.spots[other].voxel.z == feet
    floors.spots[spot].is_flat = is_flat
    return FloorStatus.FIRM


cdef bint breaks_rule(const Space* rules, Int3 feet, int low, int high) noexcept nogil:
    """Whether the axis is blocked between two heights above the feet."""
    cdef int top = min(feet.z + max(high, low + 1), rules.size.z)
    return next_change(rules, Int3(feet.x, feet.y, min(feet.z + low, top - 1)), False) < top


cdef inline Vec3 knee_of(Floors floors, int32_t spot, Vec3 place) noexcept nogil:
    """Just above what is stepped over."""
    cdef const FloorVoxel* floor = &floors.spots[spot]
    return Vec3(place.x, place.y, min(floor.voxel.z + floors.gait.step, floor.ceiling - 1) + 0.5)


cdef bint is_in_sight(Floors floors, Vec3 eye, int32_t spot) noexcept nogil:
    cdef Vec3 knee = settled(floors.space, knee_of(floors, spot, centre_of(floors, spot)))
    if floors.keep_out is not None and not exits_only(&floors.keep_out.space, eye, knee):
        return False
    if not exits_only(&floors.objects.space, eye, knee):
        return False
    knee.z = floors.spots[spot].voxel.z + floors.gait.waist + 0.5
    return floors.keep_in is None or exits_only(
        &floors.keep_in.space, settled(floors.space, Vec3(eye.x, eye.y, knee.z)), settled(floors.space, knee)
    )


cdef int offer_column(Floors floors, Nearest* nearest, int x, int y) except -1 nogil:
    cdef int32_t spot = floors.column(x, y)
    cdef double gap
    while spot != NO_SPOT:
        gap = distance(nearest.place, centre_of(floors, spot))
        if gap < nearest.gap and status_of(floors, spot) == FloorStatus.FIRM:
            if not nearest.needs_sight or is_in_sight(floors, nearest.eye, spot):
                nearest.gap, nearest.spot = gap, spot
        spot = NO_SPOT if floors.spots[spot].is_top else spot + 1


cdef int32_t nearest_firm(Floors floors, Vec3 place, double reach) except -1 nogil:
    """Looks through square rings of columns. With no limit it is only an aim, which need not be in sight."""
    cdef int32_t under = floors.spot_under(place)
    cdef Vec3 eye = settled(floors.space, place if under == NO_SPOT else knee_of(floors, under, place))
    cdef Nearest nearest = Nearest(place, eye, reach < INFINITY, reach, NO_SPOT)
    cdef Int3 middle = voxel_at(floors.space, place), size = floors.space.size
    cdef int ring = 0, unchecked = 0, i
    cdef double outside = distance(place, settled(floors.space, place))
    while hypot(max(ring - 1, 0), outside) < nearest.gap and ring < max(size.x, size.y):
        for i in range(-ring, ring + 1):
            offer_column(floors, &nearest, middle.x + i, middle.y - ring)
            offer_column(floors, &nearest, middle.x + i, middle.y + ring)
            offer_column(floors, &nearest, middle.x - ring, middle.y + i)
            offer_column(floors, &nearest, middle.x + ring, middle.y + i)
        ring, unchecked = ring + 1, unchecked + 8 * ring
        if unchecked > COLUMNS_PER_CHECK:
            unchecked = 0
            check_signals()
    return nearest.spot


cdef int lay_footprint(Floors floors, double radius) except -1:
    """Every column that a body anywhere in the middle one can touch, and at least to its neighbours."""
    cdef int span = <int>radius + 2, x, y
    offsets = sorted([
        (abs(x) + abs(y), x, y)
        for x in range(-span, span + 1) for y in range(-span, span + 1)
        if max(abs(x) - 1, 0) ** 2 + max(abs(y) - 1, 0) ** 2 < max(radius * radius - 1e-9, 0.5)
    ])
    numbers = {(x, y): number for number, (_, x, y) in enumerate(offsets)}
    floors.spokes.push_back(Spoke(0, 0))
    for _, x, y in offsets[1:]:
        if (x + 1, y) not in numbers:
            floors.rim.push_back(Int3(x, y, 0))
        if abs(x) >= abs(y):
            floors.spokes.push_back(Spoke(numbers[x - (1 if x > 0 else -1), y], x > 0))
        else:
            floors.spokes.push_back(Spoke(numbers[x, y - (1 if y > 0 else -1)], 2 + (y > 0)))
    floors.under.resize(len(offsets))


@cython.final
cdef class Floors:
    """For one walker and one thread. The rules' tiers, which may be None, are already dilated by its radius."""

    cdef Tier tier
    cdef Tier keep_out  # of the hard rules; either may be None
    cdef Tier keep_in
    cdef const Space* space
    cdef Surfaces terrain  # or None
    cdef Tier objects  # all but the terrain, whose flat-topped cells are no floor and no obstacle
    cdef bint keeps_to_terrain
    cdef Gait gait
    cdef int ramp  # the most that neighbours differ on a slope within the limit
    cdef int longest_arm  # in columns, over which a slope is measured
    cdef NodeTable tiles  # squares of columns, numbered as they are first read
    cdef vector[int32_t] columns  # the lowest spot of each, tile by tile; NO_SPOT, or UNKNOWN until it is read
    cdef vector[FloorVoxel] spots
    cdef vector[Spoke] spokes
    cdef vector[Int3] rim  # the footprint's last column toward +x, in each row
    cdef vector[int32_t] under  # scratch: the spot under each spoke

    def __cinit__(
        self, Tier occupancy not None, Tier keep_out, Tier keep_in, dict gait not None,
        Surfaces terrain=None, Tier objects=None, bint keeps_to_terrain=False,
    ):
        self.terrain, self.keeps_to_terrain = terrain, keeps_to_terrain
        self.objects = occupancy if objects is None else objects
        self.tier, self.keep_out, self.keep_in, self.space = occupancy, keep_out, keep_in, &occupancy.space
        self.gait = gait
        self.ramp = <int>ceil(self.gait.slope - 1e-9)
        # Long enough that one step, spread over both arms, is within the slope.
        self.longest_arm = <int>min(max((self.gait.step + 2) / self.gait.slope, SHORTEST_ARM), LONGEST_ARM)
        lay_footprint(self, self.gait.radius)
        clear_table(&self.tiles)

    def status(self, point):
        """The `FloorStatus` at a world point, and the height of the floor's top there."""
        cdef Vec3 world = as_vec3(point), place = to_local(&self.space.frame, world)
        cdef int32_t spot = NO_SPOT
        if in_bounds(&self.space.frame, world):
            spot = self.spot_under(place)
        if spot != NO_SPOT:
            world = to_world(&self.space.frame, Vec3(place.x, place.y, self.height_at(spot, place)))
        return status_of(self, spot), world.z

    def nearest(self, point, double reach):
        """The nearest world point with firm footing, within `reach` metres and in sight; or None."""
        cdef Vec3 place = to_local(&self.space.frame, as_vec3(point))
        cdef int32_t spot
        with nogil:
            spot = nearest_firm(self, place, reach / self.space.frame.voxel_size)
        if spot == NO_SPOT:
            return None
        place = to_world(&self.space.frame, centre_of(self, spot))
        return place.x, place.y, place.z

    cdef int32_t column(self, int x, int y) except -1 nogil:
        """Its lowest spot."""
        if <unsigned>x >= <unsigned>self.space.size.x or <unsigned>y >= <unsigned>self.space.size.y:
            return NO_SPOT
        cdef size_t tile = node_for(&self.tiles, <uint64_t>(x >> TILE_LEVEL) << 32 | y >> TILE_LEVEL)
        cdef size_t index = (tile << TILE_LEVEL | y & TILE_MASK) << TILE_LEVEL | x & TILE_MASK
        if index >= self.columns.size():
            self.columns.resize(tile + 1 << 2 * TILE_LEVEL, UNKNOWN)
        if self.columns[index] == UNKNOWN:
            self.columns[index] = self.scan(x, y)
        return self.columns[index]

    cdef int32_t scan(self, int x, int y) except -1 nogil:
        cdef size_t first = self.spots.size()
        if not (self.terrain is not None and self.add_spots_on_terrain(x, y) or self.keeps_to_terrain):
            self.add_spots(self.space, Int3(x, y, 0), self.space.size.z)
        if self.spots.size() == first:
            return NO_SPOT
        check_node_count(self.spots.size())
        self.spots.back().is_top = True
        return first

    cdef int add_spots(self, const Space* space, Int3 start, int end) except -1 nogil:
        """Those on what is blocked from a voxel up, below the height `end`."""
        cdef FloorVoxel spot = spot_at(start, next_change(space, start, False))
        while True:
            spot.voxel.z = next_change(space, Int3(start.x, start.y, spot.ceiling), True)
            if spot.voxel.z >= end:
                return 0
            spot = spot_at(spot.voxel, next_change(space, spot.voxel, False))
            self.spots.push_back(spot)

    cdef int add_spots_on_terrain(self, int x, int y) except -1 nogil:
        """False, and adds none, where the terrain has no height, is outside the bounds or has been cleared away."""
        cdef Vec3 corner = self.space.frame.low
        cdef double size = self.space.frame.voxel_size
        cdef Relief relief = self.terrain.top_relief(corner.x + x * size, corner.y + y * size, size)
        cdef double low = (relief.low - corner.z) / size, high = (relief.high - corner.z) / size + HAIR
        if not (low <= high and 0 <= high < self.space.size.z - 1):
            return False
        cdef Int3 top = Int3(x, y, floor_int(high)), foot = Int3(x, y, floor_int(max(low, 0.0)))
        if not top.z < next_change(self.space, top, True) < self.space.size.z:
            return False
        cdef FloorVoxel spot = spot_at(Int3(x, y, top.z + 1), next_change(&self.objects.space, foot, False))
        if not self.keeps_to_terrain:
            self.add_spots(self.space, Int3(x, y, 0), foot.z)
        if spot.ceiling > spot.voxel.z:
            spot.is_terrain = True
            spot.grade = FloorStatus.FIRM if relief.slope <= self.gait.slope else FloorStatus.STEEP
            self.spots.push_back(spot)
            self.spots.back().height = self.height_at(self.spots.size() - 1, Vec3(x + 0.5, y + 0.5, 0))
        if not self.keeps_to_terrain:
            self.add_spots(&self.objects.space, foot, self.space.size.z)
        return True

    cdef double height_at(self, int32_t spot, Vec3 place) noexcept nogil:
        """Of the floor, at a place in the spot's column."""
        cdef double top = NAN
        if self.spots[spot].is_terrain:
            place = to_world(&self.space.frame, place)
            top = (self.terrain.top_at(place.x, place.y) - self.space.frame.low.z) / self.space.frame.voxel_size
        return self.spots[spot].height if isnan(top) else top

    cdef int32_t link(self, int32_t spot, int side) except -1 nogil:
        """To the highest spot within a step whose free space meets this one's."""
        cdef Int3 voxel = stepped(self.spots[spot].voxel, side >> 1, 1 if side & 1 else -1)
        cdef int highest = min(voxel.z + self.gait.step, self.spots[spot].ceiling - 1)
        cdef int32_t other = self.column(voxel.x, voxel.y), found = NO_SPOT
        while other != NO_SPOT and self.spots[other].voxel.z <= highest:
            if self.spots[other].voxel.z >= voxel.z - self.gait.step and self.spots[other].ceiling > voxel.z:
                found = other
            other = NO_SPOT if self.spots[other].is_top else other + 1
        if found != NO_SPOT and self.spots[spot].is_terrain and self.spots[found].is_terrain:
            if fabs(self.spots[found].height - self.spots[spot].height) > self.gait.slope:  # as where two terrains meet
                found = NO_SPOT
        self.spots[spot].beside[side] = found
        return found

    cdef int judge(self, int32_t spot) except -1 nogil:
        cdef Int3 feet = self.spots[spot].voxel
        cdef int status
        if self.spots[spot].ceiling < feet.z + self.gait.height:
            status = FloorStatus.LOW
        elif self.keep_out is not None and breaks_rule(&self.keep_out.space, feet, -1, self.gait.height):
            status = FloorStatus.RULED_OUT
        elif self.keep_in is not None and breaks_rule(&self.keep_in.space, feet, self.gait.waist, self.gait.height):
            status = FloorStatus.RULED_OUT
        elif grade_of(self, spot) == FloorStatus.STEEP:
            status = FloorStatus.STEEP
        else:
            status = fit_body(self, spot)
        if status == FloorStatus.FIRM and not self.spots[spot].is_terrain and is_on_steep_face(self, spot):
            status = FloorStatus.STEEP
        self.spots[spot].status = status
        return status

    cdef int32_t spot_under(self, Vec3 place) except -1 nogil:
        """Of feet a little above a floor or in its voxels, which beside a riser reach a step above the true floor."""
        cdef Int3 voxel = voxel_at(self.space, place)
        cdef int32_t spot = self.column(voxel.x, voxel.y)
        while spot != NO_SPOT and self.spots[spot].ceiling <= voxel.z:
            spot = NO_SPOT if self.spots[spot].is_top else spot + 1
        if spot == NO_SPOT:
            return NO_SPOT
        cdef int top = self.spots[spot].voxel.z
        if self.spots[spot].is_terrain:  # on its surface, or on the voxels of its flat-topped cell
            top = min(next_change(self.space, self.spots[spot].voxel, True), self.spots[spot].ceiling)
            return spot if self.spots[spot].height - self.ramp - 1 <= place.z <= top + self.gait.drop else NO_SPOT
        if top <= voxel.z:
            return spot if place.z - top <= self.gait.drop else NO_SPOT
        cdef bint is_in_floor = next_change(self.space, voxel, True) == top
        return spot if is_in_floor and top - voxel.z <= self.gait.step + self.ramp + 1 else NO_SPOT
