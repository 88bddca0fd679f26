"""Where a multirotor or a submarine flies between the places of a mission.

The autopilot moves a target. Along a straight leg that is a jerk-limited move from rest to rest. Where it flies on, the
next move starts before the present one ends, and their displacements add. Along a curve it keeps to half its
acceleration. The vehicle follows the target, off by what its controller has not yet learned of its drag.
"""

cdef enum:
    CHORDS = 64  # of a cubic
    HALVINGS = 40

cdef double TICK = 0.05  # seconds
cdef double SHORTEST = 1e-3  # metres; a shorter leg is a stop
cdef double CURVE_SHARE = 0.5  # of the acceleration, along a curve and across it
cdef double SLOWEST_CLOCK = 0.05
cdef double LEARNING_SECONDS = 0.9  # of each of the two lags by which the controller learns the drag
cdef double FORGETTING_SECONDS = 8  # over which the error of a manoeuvre dies away
cdef double CURVE_PACE = 30  # m/s: a curve has the error of a straight leg at this speed, most of all where it is slow
cdef double UNLEARNED = 4.5  # times the error by wind that is added near the ground, where the wind changes

cdef struct Move:  # a row of the table that `fly_copter` takes
    Vec3[4] controls  # of a cubic; a straight leg uses the first and the last
    double is_curve
    double is_near_ground
    double speed  # m/s, level
    double climb
    double descent
    double hold  # seconds at its end; negative to fly on
    double cut  # the most metres by which flying on may miss its end
    double extra_error  # metres of further error about its end
    double item

cdef struct CopterModel:
    double accel  # m/s2, level
    double vertical_accel
    double corner_accel
    double jerk
    double softening  # seconds over which the jerk comes on
    double top_airspeed  # m/s, at the steepest lean
    double lag  # metres behind the target for each m/s2 that it accelerates
    double least_error  # metres
    double error_by_speed  # seconds
    double error_by_wind  # seconds

cdef struct StraightLeg:  # its speed is a box in time, smoothed by three more boxes
    Vec3 way
    double length
    double limit  # of the speed
    double top  # the speed that it reaches
    double[3] widths  # seconds
    double rise  # seconds from rest to the top speed

cdef struct Progress:
    double distance
    double speed
    double accel

cdef struct Target:
    Vec3 place
    Py_ssize_t move


cdef double limit_along(Vec3 way, double level, double up, double down) noexcept nogil:
    return min(level / max(hypot(way.x, way.y), 1e-9), (up if way.z > 0 else down) / max(abs(way.z), 1e-9))


cdef void set_top(StraightLeg* leg, double top, double accel, const CopterModel* model) noexcept nogil:
    cdef double peak = min(accel, sqrt(top * model.jerk))
    leg.top, leg.widths[0], leg.widths[1], leg.widths[2] = top, top / peak, peak / model.jerk, model.softening
    leg.rise = leg.widths[0] + leg.widths[1] + leg.widths[2]


cdef StraightLeg leg_of(const Move* move, const CopterModel* model) noexcept nogil:
    cdef StraightLeg leg
    leg.way, leg.length = unit(minus(move.controls[3], move.controls[0])), distance(move.controls[0], move.controls[3])
    leg.limit = limit_along(leg.way, move.speed, move.climb, move.descent)
    cdef double accel = limit_along(leg.way, model.accel, model.vertical_accel, model.vertical_accel)
    cdef double low = 0, high = leg.limit
    for _ in range(HALVINGS):
        set_top(&leg, (low + high) / 2, accel, model)
        low, high = (leg.top, high) if leg.top * leg.rise <= leg.length else (low, leg.top)
    return leg


cdef Progress from_rest(const StraightLeg* leg, double time) noexcept nogil:
    """Of a leg that never slows down."""
    if time >= leg.rise:
        return Progress(leg.top * (time - leg.rise / 2), leg.top, 0)
    cdef Progress total = Progress(0, 0, 0)
    cdef double since, weight
    cdef int corner, box
    for corner in range(8):
        since, weight = time, leg.top / (leg.widths[0] * leg.widths[1] * leg.widths[2])
        for box in range(3):
            if corner >> box & 1:
                since, weight = since - leg.widths[box], -weight
        if since > 0:
            weight *= since * since / 2
            total = Progress(total.distance + weight * since * since / 12, total.speed + weight * since / 3,
                             total.accel + weight)
    return total


cdef double overlap_of(
    const StraightLeg* first, const StraightLeg* second, double cut, const CopterModel* model
) noexcept nogil:
    """The most seconds for which both may run, as judged halfway through. A leg's end mirrors its start."""
    cdef Progress ending, starting
    cdef Vec3 accel
    cdef double seconds
    cdef int share
    for share in range(256, 0, -1):
        seconds = min(first.rise, second.rise) * share / 256
        ending, starting = from_rest(first, seconds / 2), from_rest(second, seconds / 2)
        accel = minus(scaled(second.way, starting.accel), scaled(first.way, ending.accel))
        if (
            distance(scaled(second.way, starting.distance), scaled(first.way, ending.distance)) < cut
            and norm(plus(scaled(second.way, starting.speed), scaled(first.way, ending.speed)))
            < min(first.limit, second.limit)
            and hypot(accel.x, accel.y) < model.corner_accel
            and abs(accel.z) < model.vertical_accel
        ):
            return seconds
    return 0


cdef int add_leg(vector[Target]* targets, const StraightLeg* leg, Vec3 start, Py_ssize_t move, double overlap,
                 size_t most) except -1 nogil:
    """Its first `overlap` seconds are added to the last ones of the leg before, which ends at `start`."""
    cdef size_t shared = min(<size_t>(overlap / TICK), targets.size() - 1), first = targets.size() - 1 - shared, tick
    cdef double cruise = leg.length / leg.top, along
    for tick in range(1, <size_t>min(ceil((cruise + leg.rise) / TICK), <double>(most - first)) + 1):
        along = from_rest(leg, tick * TICK).distance - from_rest(leg, tick * TICK - cruise).distance
        if tick > shared:
            targets.push_back(Target(start, move))
        targets[0][first + tick].place = plus(targets[0][first + tick].place, scaled(leg.way, along))
        if 2 * tick > shared:
            targets[0][first + tick].move = move


cdef Vec3 point_on(const Vec3* controls, double t) noexcept nogil:
    cdef Vec3 middle = lerp(controls[1], controls[2], t)
    cdef Vec3 first = lerp(controls[0], controls[1], t), last = lerp(controls[2], controls[3], t)
    return lerp(lerp(first, middle, t), lerp(middle, last, t), t)


cdef int add_curve(vector[Target]* targets, const Move* moves, Py_ssize_t first, Py_ssize_t end,
                   const CopterModel* model, size_t most) except -1 nogil:
    """From rest to rest, along the cubics of several moves."""
    cdef vector[Target] knots = vector[Target](1, Target(moves[first].controls[0], first))
    cdef Py_ssize_t move
    cdef size_t i
    cdef Vec3 place
    for move in range(first, end):
        check_signals_at(move)
        for i in range(1, <size_t>CHORDS + 1):
            place = point_on(moves[move].controls, <double>i / CHORDS)
            if distance(place, knots.back().place) > SHORTEST:
                knots.push_back(Target(place, move))
    if knots.size() < 3:
        return 0
    cdef vector[double] speeds = vector[double](knots.size(), 0)
    cdef double accel = CURVE_SHARE * model.accel, chord, turn, seconds, time = TICK
    cdef Vec3 way
    for i in range(1, knots.size() - 1):
        move, way = knots[i].move, unit(minus(knots[i].place, knots[i - 1].place))
        chord = distance(knots[i - 1].place, knots[i].place)
        turn = max(distance(way, unit(minus(knots[i + 1].place, knots[i].place))), 1e-9)
        speeds[i] = min(limit_along(way, moves[move].speed, moves[move].climb, moves[move].descent),
                        sqrt(accel * chord / turn), sqrt(speeds[i - 1] ** 2 + 2 * accel * chord))
    for i in range(knots.size() - 2, 0, -1):
        speeds[i] = min(speeds[i], sqrt(speeds[i + 1] ** 2 + 2 * accel * distance(knots[i].place, knots[i + 1].place)))
    for i in range(1, knots.size()):
        chord = distance(knots[i - 1].place, knots[i].place)
        seconds = 2 * chord / (speeds[i - 1] + speeds[i])
        while time < seconds and targets.size() <= most:
            place = lerp(knots[i - 1].place, knots[i].place,
                         time * (speeds[i - 1] + (speeds[i] - speeds[i - 1]) * time / seconds / 2) / chord)
            targets.push_back(Target(place, knots[i].move))
            time += TICK
        time -= seconds
    return 0


cdef int move_target(vector[Target]* targets, const Move* moves, Py_ssize_t count, const CopterModel* model,
                     size_t most) except -1 nogil:
    """A target for each tick, until there are more than `most`."""
    cdef Py_ssize_t move = 0, first
    cdef StraightLeg leg, before
    cdef bint flies_on = False
    targets.push_back(Target(moves[0].controls[0], 0))
    while move < count and targets.size() <= most:
        check_signals_at(move)
        first = move
        if moves[move].is_curve:
            while moves[move].hold < 0 and move + 1 < count and moves[move + 1].is_curve:
                move += 1
            add_curve(targets, moves, first, move + 1, model, most)
            flies_on = False
        elif distance(moves[move].controls[0], moves[move].controls[3]) > SHORTEST:
            leg = leg_of(&moves[move], model)
            add_leg(targets, &leg, moves[move].controls[0], move,
                    overlap_of(&before, &leg, moves[move - 1].cut, model) if flies_on else 0, most)
            before, flies_on = leg, moves[move].hold < 0
        else:
            flies_on = False
        if not flies_on and targets.size() <= most:
            targets.resize(targets.size() + <size_t>min(max(moves[move].hold / TICK, 1), <double>most),
                           Target(moves[move].controls[3], move))
        move += 1


cdef double clock_rate(Vec3 velocity, Vec3 wind, double top_airspeed) noexcept nogil:
    """The autopilot slows its target where the vehicle cannot lean far enough to keep up."""
    cdef double square = velocity.x ** 2 + velocity.y ** 2, along = velocity.x * wind.x + velocity.y * wind.y
    if hypot(velocity.x - wind.x, velocity.y - wind.y) <= top_airspeed or square == 0:
        return 1
    cdef double root = sqrt(max(along ** 2 + square * (top_airspeed ** 2 - wind.x ** 2 - wind.y ** 2), 0))
    return max((along + root) / square, SLOWEST_CLOCK)


cdef double extra_error_near(const Move* move, Vec3 place) noexcept nogil:
    return move.extra_error * max(1 - distance(place, move.controls[3]) / (8 * move.cut + SHORTEST), 0)


cdef int follow(vector[LogRow]* log, const vector[Target]& targets, const Move* moves, const CopterModel* model,
                Wind wind, double strongest, double most_seconds) except -1 nogil:
    cdef Vec3 zero = Vec3(0, 0, 0), before = zero, felt = zero, learned = zero, velocity, place
    cdef double time = 0, pace = 0, unlearned = 0, seconds, speed, rate, share, fading, error
    cdef Py_ssize_t move
    cdef size_t i
    for i in range(targets.size()):
        check_signals_at(i >> 6 if i & 63 == 0 else 0)
        move, place = targets[i].move, targets[i].place
        velocity = scaled(minus(place, targets[i - (i > 0)].place), 1 / TICK)
        rate = clock_rate(velocity, wind.at(place, time), model.top_airspeed)
        seconds, speed = TICK / rate, min(norm(velocity) * rate, model.top_airspeed)
        velocity = scaled(Vec3(velocity.x, velocity.y, 0), rate)
        share = 1 - exp(-seconds / LEARNING_SECONDS)
        felt = lerp(felt, scaled(minus(velocity, before), 1 / seconds), share)
        learned, before = lerp(learned, felt, share), velocity
        fading = exp(-seconds / FORGETTING_SECONDS)
        pace = max(CURVE_PACE + speed if moves[move].is_curve else speed, pace * fading)
        unlearned = UNLEARNED if moves[move].is_near_ground else unlearned * fading
        error = model.error_by_wind * strongest
        error += model.least_error + max(model.error_by_speed * pace, unlearned * error)
        error += max(extra_error_near(&moves[move], place), extra_error_near(&moves[move - (move > 0)], place))
        time += seconds * (i > 0)
        log.push_back(LogRow(time, minus(place, scaled(learned, model.lag)), error, moves[move].item))
        if time > most_seconds:
            break


def fly_copter(const double[:, ::1] table, dict settings, Wind wind not None, double strongest, double most_seconds):
    """Returns the log's bytes. `table` has a row for each `Move`, and at least one. `settings` make a `CopterModel`."""
    assert table.shape[0] and table.shape[1] * sizeof(double) == sizeof(Move)
    cdef const Move* moves = <const Move*>&table[0, 0]
    cdef CopterModel model = settings
    cdef vector[Target] targets
    cdef vector[LogRow] log
    with nogil:
        move_target(&targets, moves, table.shape[0], &model, <size_t>(most_seconds / TICK) + 2)
        follow(&log, targets, moves, &model, wind, strongest, most_seconds)
    return bytes_of(log)
