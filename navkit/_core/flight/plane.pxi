"""A plane on a mission: a point mass steered by L1 (Park, Deyst and How) or by NPFG (Stastny and Siegwart).

The mission is flown again by airframes that differ a little, and the error grows with how far those stray.
Level vectors have z = 0. Angles, radii and accelerations are positive to the left.
"""

cpdef enum ItemKind:
    TAKEOFF, WAYPOINT, LAND, LOITER_TURNS, LOITER_TIME, LOITER_TO_ALTITUDE, LOITER_FOREVER, RETURN

cpdef enum:
    THINNING = 20_000  # metres of altitude in which true airspeed grows by a factor of e

cdef enum:
    SLACK = 100  # rows by which one flight may be ahead of another, as they begin a leg
    LAP = 1500  # rows that hold a loiter's circle

cdef double G = 9.81, SPACING = 2  # the most metres from row to row
cdef double PITCH_LAG = 0.6, SPEED_LAG = 2, HEIGHT_RECOVERY = 5  # seconds
cdef double LAUNCH = 7, FLARE_DRAG = 1.6  # m/s²
cdef double LINED_UP = M_PI / 18  # with the next place, to leave a loiter; as much again after each lap
cdef double FADING = 0.08  # metres of error that are lost in a metre of flight

cdef struct Leg:
    double item
    int kind
    Vec3 point  # NaN for a coordinate that is kept
    double airspeed  # equivalent
    double radius  # of a loiter, or of acceptance, where 0 leaves it to the autopilot
    double amount  # a take-off's gradient, metres to pass a waypoint by, or a loiter's turns or seconds
    bint lines_up  # a loiter is left only when heading for the next place
    bint leaves_on_tangent  # the next leg then starts there, and not at the centre

cdef struct Tuning:  # see each autopilot's parameters in navkit.autopilots
    bint is_px4
    double period, damping, integrator, most_tan_bank, loiter_tan_bank, least_airspeed, acceptance, switch_share
    double loiter_radius, climb, sink, height_lag, least_ramp, ramp_excess, height_acceptance
    double flare_height, flare_seconds, touchdown_sink, home_altitude

cdef struct Airframe:
    double turning  # the share of a coordinated turn that it makes
    double roll_lag  # seconds
    double speed, climb, sink, takeoff, lag  # factors on the airspeed, the rates, the gradient and the height lag
    double braking  # m/s² on the runway
    double veer  # radians to the left, that decide where either way would do

cdef struct ErrorModel:  # the terms of the error
    double least, per_stray, per_climb, per_turn, per_crosswind, at_start, near_ground


cdef inline Vec3 level(Vec3 a) noexcept nogil:
    return Vec3(a.x, a.y, 0)


cdef inline double clip(double value, double low, double high) noexcept nogil:
    return min(max(value, low), high)


cdef inline double angle(Vec3 a, Vec3 b) noexcept nogil:
    return atan2(cross(a, b).z, dot(a, b))


cdef inline Vec3 turned(Vec3 a, double sine) noexcept nogil:
    """By less than a right angle."""
    cdef double cosine = sqrt(max(1 - sine * sine, 0.0))
    return Vec3(a.x * cosine - a.y * sine, a.x * sine + a.y * cosine, 0)


@cython.final
@cython.internal
cdef class Plane:
    cdef Tuning tuning
    cdef Airframe frame
    cdef ErrorModel errors
    cdef vector[LogRow] log
    cdef vector[size_t] firsts  # the row at which each leg begins, and last the final row
    cdef Wind winds
    cdef Vec3 wind, place
    cdef Vec3 nose, course, launch  # level unit vectors: through the air, over the ground, and along the runway
    cdef double time, dt, airspeed, speed, thinness, turn, climb, aim, demand, drift, upset
    cdef bint is_rolling, is_flaring
    cdef Leg leg  # what follows is of this leg
    cdef Vec3 origin, way, onward, outward
    cdef double length, share, ramp, corner, swept, held, sweep_goal
    cdef bint is_direct, is_circling, is_due, has_onward

    cdef int fly(self, const vector[Leg]& legs, Vec3 start, Vec3 heading, double most_seconds) except -1 nogil:
        cdef size_t k
        cdef bint is_done = False
        self.place = self.leg.point = start
        self.wind = self.winds.at(start, 0)
        self.aim = self.demand = start.z
        self.is_rolling = self.is_direct = legs[0].kind == TAKEOFF
        self.thinness = exp((self.tuning.home_altitude + start.z) / THINNING)
        self.airspeed = 0 if self.is_rolling else legs[0].airspeed * self.thinness * self.frame.speed
        self.upset = 0 if self.is_rolling else self.errors.at_start * legs[0].airspeed
        self.course = self.launch = heading
        self.head_into_wind()
        self.leg.item, self.leg.kind = legs[0].item, WAYPOINT
        self.move()
        for k in range(legs.size()):
            self.firsts.push_back(self.log.size() - 1)
            self.begin(legs[k], legs[min(k + 1, legs.size() - 1)], k + 1 < legs.size())
            is_done = False
            while not is_done and self.time <= most_seconds:
                check_signals_at(self.log.size())
                self.share = dot(minus(self.place, self.origin), self.way) / self.length
                if self.leg.kind == TAKEOFF:
                    is_done = self.take_off()
                elif self.leg.kind == LAND:
                    is_done = self.land()
                else:
                    is_done = self.pass_waypoint() if self.leg.kind == WAYPOINT else self.loiter()
                if not is_done:
                    self.move()
            check_signals_at(k)
        self.firsts.push_back(self.log.size() - 1)

    cdef void head_into_wind(self) noexcept nogil:
        cdef double through_air = sqrt(max(self.airspeed ** 2 - self.climb ** 2, 1.0))
        self.nose = turned(self.course, clip(cross(self.wind, self.course).z / through_air, -0.95, 0.95))

    cdef void begin(self, Leg leg, Leg following, bint is_followed) noexcept nogil:
        cdef Tuning* tuning = &self.tuning
        if isnan(leg.point.x):
            leg.point.x, leg.point.y = self.place.x, self.place.y
        if isnan(leg.point.z):
            leg.point.z = self.place.z
        self.is_direct = self.leg.kind == TAKEOFF or leg.kind == RETURN
        self.origin = self.place if self.is_direct or self.leg.leaves_on_tangent else self.leg.point
        if dot(level(minus(self.place, leg.point)), minus(leg.point, self.origin)) >= 0:  # it is past it already
            self.origin = self.place
        self.leg, self.length = leg, max(norm(level(minus(leg.point, self.origin))), 1e-6)
        self.way = unit(level(minus(leg.point, self.origin))) if self.length > 1e-6 else self.course
        self.has_onward, self.onward = is_followed and not isnan(following.point.x), following.point
        if following.kind == RETURN and self.frame.veer and not tuning.is_px4:
            self.onward = Vec3(self.frame.veer * 1e9, 0, 0)  # the item holds no place, so any heading may be taken
        self.corner = fabs(angle(self.way, level(minus(self.onward, leg.point)))) / M_PI_2 if self.has_onward else 1
        if leg.kind == WAYPOINT:
            self.leg.point = plus(leg.point, scaled(self.way, leg.amount))
            self.onward = leg.point
        self.ramp = leg.point.z - self.origin.z
        if not tuning.is_px4 and not 0 < tuning.least_ramp <= fabs(self.ramp):
            self.ramp = 0
        if self.ramp > 0 and (leg.kind == RETURN or (self.place.z < 20 and not tuning.is_px4)):  # clear the ground
            self.ramp = 0
        self.is_circling = self.is_due = False
        self.swept = self.held = 0

    cdef void move(self) noexcept nogil:
        cdef Vec3 velocity = scaled(self.course, self.airspeed)
        cdef double through_air = sqrt(max(self.airspeed ** 2 - self.climb ** 2, 0.25 * self.airspeed ** 2))
        if not self.is_rolling:
            self.nose = unit(turned(self.nose, clip(self.turn * self.dt / max(through_air, 1.0), -0.5, 0.5)))
            velocity = plus(scaled(self.nose, through_air), level(self.wind))
            self.course = unit(velocity)
        self.speed = max(norm(velocity), 0.1)
        self.place = plus(self.place, scaled(Vec3(velocity.x, velocity.y, self.climb), self.dt))
        self.time += self.dt
        self.wind = self.winds.at(self.place, self.time)
        self.upset *= 1 - self.dt / max(self.tuning.period, 1.0)
        cdef double error = self.errors.per_climb * (fabs(self.climb) + fabs(self.wind.z))
        error += self.errors.least + self.errors.per_turn * fabs(self.turn)
        self.log.push_back(LogRow(self.time, self.place, sqrt(error ** 2 + self.upset ** 2), self.leg.item))
        self.dt = min(0.1, 0.97 * SPACING / (self.speed + fabs(self.climb) / 2))
        self.thinness = exp(clip((self.tuning.home_altitude + self.place.z) / THINNING, -1, 2))

    cdef void hold_airspeed(self, double equivalent) noexcept nogil:
        self.airspeed += (equivalent * self.thinness * self.frame.speed - self.airspeed) * self.dt / SPEED_LAG

    cdef void hold_height(self, double height, double lag) noexcept nogil:
        """TECS limits the rate of its demand, and smooths it. The plane follows that closely."""
        cdef double up = self.tuning.climb * self.frame.climb + min(self.wind.z, 0.0)
        cdef double down = self.tuning.sink * self.frame.sink - max(self.wind.z, 0.0)
        self.aim += clip(height - self.aim, -down * self.dt, up * self.dt)
        cdef double rate = (self.aim - self.demand) / max(lag * self.frame.lag, 0.1)
        self.demand += rate * self.dt
        self.climb += (rate + (self.demand - self.place.z) / HEIGHT_RECOVERY - self.climb) * self.dt / PITCH_LAG

    cdef void follow_ramp(self) noexcept nogil:
        cdef double left = 1 - clip(self.share, 0, 1), short, height = self.leg.point.z
        if self.tuning.is_px4:  # its first-order hold ends before the place
            short = max(self.switch_distance(), fabs(self.tuning.loiter_radius))
            left = (norm(level(minus(self.leg.point, self.place))) - short) / max(self.length - short, 1e-6)
            left = clip(left, 0, 1) if self.length > short else 0
        elif self.ramp > 0 and left > 0 and 0 < self.tuning.ramp_excess < self.place.z - height + self.ramp * left:
            self.ramp = max(height - self.place.z, 0.0) / left  # it does not sink to join a climb
        if self.tuning.is_px4 and self.leg.kind == LOITER_TO_ALTITUDE and not self.is_circling:
            height = self.origin.z
        elif not self.is_circling:
            height -= self.ramp * left
        self.hold_height(height, self.tuning.height_lag)
        self.hold_airspeed(self.leg.airspeed)

    cdef void bank(self, double acceleration) noexcept nogil:
        cdef double load = (self.airspeed / self.thinness / self.tuning.least_airspeed) ** 2  # the most before a stall
        cdef double most = G * min(self.tuning.most_tan_bank, sqrt(max(load * load - 1, 0.22)))  # or 25 degrees
        self.turn += (self.frame.turning * clip(acceleration, -most, most) - self.turn) * self.dt / self.frame.roll_lag

    cdef double reach(self) noexcept nogil:
        """How far ahead L1 looks, or how far from the track NPFG flies straight at it."""
        return self.tuning.damping * self.tuning.period * self.speed / (1 if self.tuning.is_px4 else M_PI)

    cdef double switch_distance(self) noexcept nogil:
        return max(self.tuning.acceptance, self.reach() * self.tuning.switch_share)

    cdef double toward(self, Vec3 bearing) noexcept nogil:
        """The acceleration that brings the course to a unit vector."""
        cdef Vec3 present = self.course
        cdef double speed = self.speed
        if self.tuning.is_px4:  # NPFG steers the heading, by the wind triangle
            present, speed = self.nose, self.airspeed
            bearing = turned(bearing, clip(cross(self.wind, bearing).z / max(speed, 1.0), -1, 1))
        cdef double sine = cross(present, bearing).z
        if dot(present, bearing) < 0:
            sine = copysign(1, sine + self.frame.veer)
        return 4 * M_PI * self.tuning.damping / self.tuning.period * speed * sine

    cdef double along_track(self, Vec3 tangent, double beside, double curvature) noexcept nogil:
        """NPFG."""
        cdef double ahead = M_PI_2 * (1 - min(fabs(beside) / self.reach(), 1.0)) ** 2
        cdef double centripetal = self.speed ** 2 * curvature / max(1 - curvature * beside, 0.5)
        return self.toward(turned(tangent, copysign(cos(ahead), -beside))) + sin(ahead) ** 2 * centripetal

    cdef double along_leg(self) noexcept nogil:
        cdef Vec3 offset = level(minus(self.place, self.origin))
        cdef double beside = cross(self.way, offset).z, sine = clip(beside / self.reach(), -M_SQRT1_2, M_SQRT1_2)
        if self.tuning.is_px4:
            return self.along_track(self.way, beside, 0)
        if self.is_direct and self.leg.kind != LAND:
            return self.toward(turned(unit(level(minus(self.leg.point, self.place))), -self.drift))
        if norm(offset) > self.reach() and dot(offset, self.way) < -M_SQRT1_2 * norm(offset):  # far before the leg
            return self.toward(unit(scaled(offset, -1)))
        if fabs(sine) < M_PI / 36:
            self.drift = clip(self.drift + sine * self.tuning.integrator * self.dt, -0.1, 0.1)
        return self.toward(turned(turned(self.way, -sine), -self.drift))

    cdef bint take_off(self) noexcept nogil:
        cdef double flying = self.leg.airspeed * self.thinness * self.frame.speed
        cdef double gradient = self.leg.amount * self.frame.takeoff
        self.airspeed = min(self.airspeed + LAUNCH * self.dt, flying)
        self.is_rolling &= self.airspeed < 0.65 * flying
        self.turn, self.course = 0, self.launch
        self.head_into_wind()
        if not self.is_rolling:
            self.climb += (self.airspeed * gradient / hypot(1, gradient) - self.climb) * self.dt / PITCH_LAG
        self.aim = self.demand = self.place.z
        # A crosswind turns one plane into it and carries another off, and nothing steers back to the runway's line.
        cdef double astray = self.errors.per_crosswind * fabs(cross(self.course, self.wind).z) + self.errors.near_ground
        self.upset = max(self.upset, astray * min(self.time / 5, 1.0))
        return self.place.z >= self.leg.point.z and not self.is_rolling

    cdef bint pass_waypoint(self) noexcept nogil:
        cdef double radius = self.leg.radius, away = norm(level(minus(self.leg.point, self.place)))
        if self.tuning.is_px4:
            radius = self.switch_distance()
        elif not radius and not self.leg.amount:
            radius = min(self.tuning.acceptance * self.thinness ** 2, self.reach()) * min(self.corner, 1.0)
        self.is_circling |= away <= radius or self.share >= 1 + self.leg.amount / self.length
        if self.is_circling and fabs(self.place.z - self.leg.point.z) <= self.tuning.height_acceptance:
            self.leg.point = self.onward
            return True
        self.bank(self.round_circle(self.tuning.loiter_radius) if self.is_circling else self.along_leg())
        self.follow_ramp()
        return False

    cdef double round_circle(self, double radius) noexcept nogil:
        """Also notes when the circle is reached, and the angle flown since."""
        cdef Vec3 offset = level(minus(self.place, self.leg.point))
        cdef double side = copysign(1, radius), away = norm(offset), outside = away - fabs(radius)
        cdef Vec3 outward = unit(offset) if away > 0.1 else self.course
        if self.is_circling:
            self.swept += side * cross(self.outward, outward).z
            self.held += self.dt
        self.outward = outward
        if self.tuning.is_px4:
            self.is_circling |= outside <= self.switch_distance()
            return self.along_track(turned(outward, side), -side * outside, 1 / radius)
        cdef double rate = 2 * M_PI / self.tuning.period, capture = self.toward(scaled(outward, -1))
        cdef double radial = self.speed * dot(self.course, outward)
        cdef double tangential = side * self.speed * cross(outward, self.course).z
        cdef double inward = rate * (rate * outside + 2 * self.tuning.damping * radial)
        if radial > 0 and tangential < 0:
            inward = max(inward, 0.0)
        inward += tangential ** 2 / max(away, fabs(radius) / 2)
        if outside > 0 and side * capture < inward:
            return capture
        self.is_circling = True
        return side * inward

    cdef bint loiter(self) noexcept nogil:
        cdef double radius = fabs(self.leg.radius), tightest = 0, off = fabs(self.place.z - self.leg.point.z)
        if not self.tuning.is_px4:  # ArduPlane widens it in thin air, as far as the bank needs if that has a limit
            if self.tuning.loiter_tan_bank:
                tightest = self.leg.airspeed ** 2 / (G * self.tuning.loiter_tan_bank)
            radius = max(radius, tightest * self.thinness**2) if 0 < tightest <= radius else radius * self.thinness**2
        if not self.is_due and self.is_circling:
            if self.leg.kind >= LOITER_FOREVER:  # half a lap to settle, and a whole one at its height
                if off > 1 or fabs(self.swept) < M_PI:  # one that is far too tight may be flown the wrong way round
                    self.sweep_goal = fabs(self.swept) + 2 * M_PI
                elif fabs(self.swept) >= self.sweep_goal:
                    return True
            elif self.leg.kind == LOITER_TO_ALTITUDE:
                self.is_due = off < (self.tuning.height_acceptance if self.tuning.is_px4 else 5)
            elif off > self.tuning.height_acceptance:
                self.held = 0
            else:
                self.is_due = (self.held if self.leg.kind == LOITER_TIME else self.swept / 2 / M_PI) >= self.leg.amount
            if self.is_due:
                self.swept = 0
        if self.is_due and (not self.leg.lines_up or not self.has_onward or self.is_lined_up(radius)):
            return True
        if self.is_circling or self.is_direct or norm(level(minus(self.place, self.leg.point))) <= 3 * radius:
            self.bank(self.round_circle(copysign(radius, self.leg.radius)))
        else:
            self.bank(self.along_leg())
        self.follow_ramp()
        return False

    cdef bint is_lined_up(self, double radius) noexcept nogil:
        cdef Vec3 target = level(minus(self.onward, self.leg.point))
        cdef double tolerance = LINED_UP * (1 + floor(fabs(self.swept) / (2 * M_PI)))
        if norm(target) < radius:  # it can never head there, so it leaves as it comes near
            return distance(self.outward, unit(target)) <= 1 - norm(target) / radius + tolerance
        return fabs(angle(self.course, minus(target, scaled(self.outward, radius)))) <= tolerance

    cdef bint land(self) noexcept nogil:
        cdef Tuning* tuning = &self.tuning
        cdef double height = self.place.z - self.leg.point.z, drop = self.origin.z - self.leg.point.z
        cdef double sink = max(drop, 0.0) * self.speed / self.length, flare = 0, short = 0, slope
        if self.is_rolling or (self.is_flaring and height <= 0):
            self.airspeed = (self.airspeed if self.is_rolling else self.speed) - self.frame.braking * self.dt
            self.is_rolling, self.climb, self.turn = True, 0, 0
            self.place.z = self.leg.point.z
            return self.airspeed <= 0
        self.bank(self.along_leg())
        self.upset = max(self.upset, self.errors.near_ground)
        self.is_flaring |= self.share >= 1 or (
            height <= max(tuning.flare_height, -self.climb * tuning.flare_seconds if self.share > 0.5 else 0)
        )
        if self.is_flaring:  # with the throttle closed it slows down, and goes on sinking
            self.airspeed = max(self.airspeed - FLARE_DRAG * self.dt, 0.6 * self.leg.airspeed)
            self.climb = max(min(self.climb, -1.0), -max(height, 0.0) / self.dt - 1e-9)
            return False
        if not tuning.is_px4:  # the slope leads to the flare, which it expects to float to the place
            flare = min(sink * tuning.flare_seconds or tuning.flare_height, 2 * tuning.flare_height)
            short = min(self.speed * flare / ((sink + tuning.touchdown_sink) / 2), self.length / 2)
        slope = (drop - flare) / (self.length - short)
        self.hold_height(self.origin.z - slope * max(self.share * self.length + self.speed, 0.0), 0.5)
        self.hold_airspeed(self.leg.airspeed + max(-dot(self.wind, self.nose), 0.0) / 2)
        return False


cdef size_t nearest(const vector[LogRow]& log, Vec3 place, size_t row, size_t low, size_t high) noexcept nogil:
    """Of the rows from `low` to `high`. Those that cannot be nearer than `row` are passed over in strides."""
    cdef double least = distance(log[row].position, place), away
    while low <= high:
        away = distance(log[low].position, place)
        if away < least:
            least, row = away, low
        low += 1 + (<size_t>min((away - least) / SPACING, 1e6) if away > least else 0)
    return row


cdef int note_strays(Plane plane, Plane other, vector[double]& strays) except -1 nogil:
    """Each of the other's places counts at the row that is nearest to it, in the same part of the mission."""
    cdef size_t k, i, low, high, found, row = 0, last = plane.log.size() - 1
    cdef Vec3 place
    for k in range(plane.firsts.size() - 1):
        low, high = plane.firsts[k] - min(plane.firsts[k], <size_t>SLACK), min(plane.firsts[k + 1] + SLACK, last)
        row = max(row, plane.firsts[k])
        for i in range(other.firsts[k], other.firsts[k + 1] + 1):
            check_signals_at(i)
            place = other.log[i].position
            while row < high and is_nearer(plane.log[row + 1], plane.log[row], place):
                row += 1
            while row > low and is_nearer(plane.log[row - 1], plane.log[row], place):
                row -= 1
            found = row
            if distance(plane.log[row].position, place) > plane.log[row].error:  # it may be on another lap
                found = nearest(plane.log, place, row, max(low, row - min(row, <size_t>LAP)), min(high, row + LAP))
                row = max(row, found)
            strays[found] = max(strays[found], distance(plane.log[found].position, place))


cdef inline bint is_nearer(const LogRow& a, const LogRow& b, Vec3 place) noexcept nogil:
    return squared_distance(a.position, place) < squared_distance(b.position, place)


def fly_plane(rows, start, heading, Wind wind not None, Tuning tuning, airframes, ErrorModel errors, double seconds):
    """The first airframe's rows of time, east, north, up, error and item, until the time has passed `seconds`."""
    cdef Plane plane = None, other
    cdef vector[double] strays
    cdef vector[Leg] legs
    cdef Vec3 place = as_vec3(start), course = as_vec3(heading)
    cdef size_t i
    for item, kind, point, airspeed, radius, amount, lines_up, on_tangent in rows:
        legs.push_back(Leg(item, kind, as_vec3(point), airspeed, radius, amount, lines_up, on_tangent))
    if legs.empty() or not airframes:
        raise ValueError("a flight needs a leg and an airframe")
    for airframe in airframes:
        other = Plane()
        other.tuning, other.frame, other.errors, other.winds = tuning, airframe, errors, wind
        plane = other if plane is None else plane
        with nogil:
            other.log.reserve(plane.log.size() * 5 // 4)
            other.fly(legs, place, course, seconds if other is plane else 2 * plane.time + 600)
            strays.resize(plane.log.size())
            if other is not plane:
                note_strays(plane, other, strays)
        if plane.time > seconds:
            break
    with nogil:  # a real flight strays sooner or later than these few, and where they happen to cross
        for i in range(1, strays.size()):
            strays[i] = max(strays[i], strays[i - 1] * (1 - FADING / 8) - FADING / 8)
        for i in range(strays.size() - 1, 0, -1):
            strays[i - 1] = max(strays[i - 1], strays[i] * (1 - FADING / 4) - FADING / 4)
        for i in range(strays.size()):
            plane.log[i].error = sqrt(plane.log[i].error ** 2 + (errors.per_stray * strays[i]) ** 2)
    return np.frombuffer(bytes_of(plane.log)).reshape(-1, 6)
