"""Random requests. Those of a batch share a vehicle and rules, so that navkit and the oracle prepare them once."""

import math
from dataclasses import dataclass, field

import numpy as np
from support.worlds import METHODS

import navkit as nk
from stress import rulesets
from stress.clearance import UP
from stress.rulesets import RuleSet, random_rules, water_barriers
from stress.scenery import pick

_WING_STEPS = 6000  # a search with heading that fails would take seconds


@dataclass
class Batch:
    row: str
    world: object
    vehicle: object
    domain: str
    radius: float
    spare: float | None = None
    ruleset: RuleSet = field(default_factory=RuleSet)

    @property
    def needed(self):
        return self.radius + (self.spare or 0)

    @property
    def tier(self):
        """The radius of the tier that fits, or `None` if one must be made."""
        return next((tier for tier in self.world.tiers if tier >= self.needed - 1e-12), None)

    def barriers(self, domain):
        return self.ruleset.barriers + water_barriers(self.world, domain)

    def room(self, xy, z):
        """To the nearest barrier."""
        rooms = [barrier.room(xy, z) for barrier in self.barriers(self.domain)]
        return np.min(rooms, axis=0) if rooms else math.inf


def random_batches(rng, world, plans):
    """Pairs of a batch and its requests, `plans` in all."""
    slow = [(_climber, 6)] + [(_walker, 14)] * _has_floor(world)
    slow += [(_hybrid, 6)] * (_has_floor(world) or bool(world.water))
    slow += [(_wing, 10)] * bool(world.rounding < 1e-7)  # farther out, rounding drowns a sampled roll rate
    slow = [(maker, math.ceil(count * plans / 250)) for maker, count in slow]
    quick = np.array_split(range(plans - sum(count for _, count in slow)), 8)
    for maker, count in [*zip([_plain, _hover] * 4, map(len, quick), strict=True), *slow]:
        batch = maker(rng, world)
        places = _likely_places(batch, 4 if maker is _wing else pick(rng, 1.5, 3.6, 3.6))
        yield batch, [_request(rng, batch, places) for _ in range(count)]


def _has_floor(world):
    """One that the oracle knows all of."""
    return world.ground_kind != "none" and not world.soup.rounds


def _size(rng, world):
    """A radius, and a spare that may need a tier of its own."""
    tier = pick(rng, *world.tiers)
    radius = tier * pick(rng, 1, rng.uniform(0.3, 1))
    return radius, pick(rng, None, None, None, tier - radius, rng.uniform(0, 1.5) * world.voxel)


def _medium(rng, world):
    return "underwater" if world.water and rng.random() < 0.6 else "air"


def _rules(rng, world, makers, domain="air"):
    makers = (*makers, *[rulesets.depth_band] * (domain == "underwater"))
    makers = [maker for maker in makers if not (world.soup.rounds and maker in rulesets.OVER_GROUND)]
    return random_rules(rng, world, makers, pick(rng, 0, 0, 0, 1, 1, 2, 3))


def _plain(rng, world):
    domain = _medium(rng, world)
    ruleset = _rules(rng, world, (*rulesets.ALOFT, rulesets.links, rulesets.tether), domain)
    return Batch("none", world, None, domain, *_size(rng, world), ruleset)


def _drone(rng, world, radius):
    speed, accel, jerk = rng.uniform((3, 1, 2), (25, 15, 60)) * world.voxel
    climb, descent = (pick(rng, None, speed * rng.uniform(0.3, 1)) for _ in range(2))
    return nk.Hover(radius, speed, accel, jerk, climb, descent, max_yaw_rate_deg=rng.uniform(30, 180))


def _hover(rng, world):
    domain, (radius, spare) = _medium(rng, world), _size(rng, world)
    drone = _drone(rng, world, radius)
    ruleset = _rules(rng, world, (*rulesets.ALOFT, rulesets.links, rulesets.tether), domain)
    if rng.random() < 0.15:
        ruleset.add(rulesets.flow(rng, world, 0.8 * drone.max_speed, is_uniform=rng.random() < 0.5))
    return Batch(f"Hover, {domain}", world, drone, domain, radius, spare, ruleset)


def _wing(rng, world):
    domain, (radius, spare) = _medium(rng, world), _size(rng, world)
    turn, bank, quickness = rng.uniform(2, 7) * world.voxel, rng.uniform(15, 45), world.voxel**-0.5
    speed = math.sqrt(9.80665 * turn * math.tan(math.radians(bank)))
    slopes = rng.uniform(12, 35), pick(rng, None, rng.uniform(12, 35))
    roll, pitch = rng.uniform((45, 20), (120, 60)) * quickness
    wing = nk.FixedWing(
        radius, speed, pick(rng, None, turn), bank, *slopes, max_roll_rate_deg=roll, max_pitch_rate_deg=pitch
    )
    ruleset = _rules(rng, world, rulesets.ALOFT, domain)
    if rng.random() < 0.3:
        ruleset.add(rulesets.flow(rng, world, 0.4 * speed, is_uniform=True))
    return Batch("FixedWing", world, wing, domain, radius, spare, ruleset)


def _rover(rng, world):
    radius, height, step = rng.uniform((1, 8, 3), (3, 13, 4.5)) * world.voxel
    return nk.Walker(radius, height, rng.uniform(10, 45), step, 5 * world.voxel)


def _walker(rng, world):
    walker = _rover(rng, world)
    ruleset = _rules(rng, world, (*rulesets.ANYWHERE, rulesets.links))
    return Batch("Walker", world, walker, "ground", walker.radius, None, ruleset)


def _climber(rng, world):
    climber = nk.Climber(rng.uniform(0.3, 2.5) * world.voxel, 5 * world.voxel)
    ruleset = _rules(rng, world, (*rulesets.ANYWHERE, rulesets.links))
    return Batch("Climber", world, climber, "climb", climber.radius, None, ruleset)


def _hybrid(rng, world):
    radius, spare = _size(rng, world)
    parts = {"air": _drone(rng, world, radius)}
    if world.water:
        parts["underwater"] = _drone(rng, world, radius * pick(rng, 1, 0.6))
    if _has_floor(world):
        parts["ground"] = _rover(rng, world)
    costs = {domain: rng.uniform(0.5, 4) for domain in parts}
    hybrid = nk.Hybrid(**parts, costs=costs, change_cost=rng.uniform(0, 10) * world.voxel)
    return Batch("Hybrid", world, hybrid, "hybrid", radius, spare, _rules(rng, world, rulesets.ANYWHERE))


def _likely_places(batch, margin):
    """Where the vehicle probably can be: a refusal tests little. Completeness needs a `margin` over 3.5 voxels."""
    world = batch.world
    if batch.domain in ("ground", "climb"):
        places = world.floor_places if batch.domain == "ground" else world.surface_places
        is_likely = batch.room(places[:, :2], places[:, 2] + batch.radius) > np.full(len(places), batch.radius)
        if batch.domain == "ground":
            is_likely &= _has_standing_room(world, places, batch.vehicle)
        return places[is_likely] if is_likely.any() else places
    places, least = world.places, (batch.tier or batch.needed) + margin * world.voxel
    if batch.domain == "hybrid":
        walker, floors = batch.vehicle.ground, world.floor_places
        floors = floors[_has_standing_room(world, floors, walker)] if walker else floors[:1]
        return np.vstack(
            [places[np.minimum(world.clearances, batch.room(places[:, :2], places[:, 2])) > least], floors]
        )
    is_likely = np.minimum(world.clearances, batch.room(places[:, :2], places[:, 2])) > least
    if batch.row == "FixedWing":
        is_likely &= np.minimum(places - world.low, world.high - places).min(axis=1) > 3 * world.voxel
    for band in batch.ruleset.ground_bands:
        heights = world.clearances if band.measure == "distance" else places[:, 2] - world.soup.floors(places)[0]
        is_likely &= (heights > (band.low or 0)) & (heights <= (band.high or math.inf))
    return places[is_likely] if is_likely.any() else places


def _has_standing_room(world, places, walker):
    room, heads = walker.radius + 2 * world.voxel, places + (walker.height + 2 * world.voxel) * UP
    is_inside = (np.minimum(places - world.low, world.high - places)[:, :2] > room).all(axis=1) & world.holds(heads)
    return is_inside & (world.tall_soup.gaps(places + walker.max_step * UP, heads, room) >= room)


def _place(rng, batch, likely, is_end):
    world = batch.world
    places = likely if rng.random() < 0.95 else pick(rng, world.places, world.floor_places)
    place = rng.choice(places if len(places) else world.places)
    if rng.random() < 0.003:
        place = place + (world.high - world.low) * (0, 0, 1.01)
    if batch.vehicle is None or rng.random() < 0.85:
        return place
    heading = nk.Waypoint(place, heading_deg=rng.uniform(0, 360))
    if batch.row == "FixedWing":
        return pick(rng, heading, nk.Loiter(place)) if is_end else heading
    if isinstance(batch.vehicle, nk.Hover) and rng.random() < 0.4:
        return nk.Waypoint(place, velocity=rng.uniform(-0.3, 0.3, 3) * batch.vehicle.max_speed)
    return pick(rng, heading, nk.Waypoint(place, hold=rng.uniform(0, 2)))


def _request(rng, batch, likely):
    """The arguments of `plan`, but for the volume."""
    if batch.row in ("Walker", "Climber") and rng.random() < 0.6:  # far places are seldom on one surface
        likely = likely[np.linalg.norm(likely - rng.choice(likely), axis=1) < 20 * batch.world.voxel]
    request = {"start": _place(rng, batch, likely, True), "goal": _place(rng, batch, likely, True)}
    request |= {"vehicle": batch.vehicle, "domain": batch.domain, "spare": batch.spare, "rules": batch.ruleset.rules}
    request["method"] = pick(rng, *METHODS)
    is_hybrid = batch.domain == "hybrid"
    options = {
        "radius": (batch.vehicle is None, batch.radius),
        "via": (0.2, [_place(rng, batch, likely, False) for _ in range(pick(rng, 1, 1, 2, 3))]),
        "order": (0.08 * (not is_hybrid), "cheapest"),
        "return_to_start": (0.03 * (not isinstance(request["goal"], nk.Loiter)), True),
        "snap": (0.7 if batch.domain == "ground" else 0.25 * (not is_hybrid), rng.uniform(1, 8) * batch.world.voxel),
        "partial": (0.05 * (not is_hybrid), True),
        "heuristic_scale": (0.1, pick(rng, 1, 1.5, 4)),
        "max_expansions": (1, _WING_STEPS) if batch.row == "FixedWing" else (0.02, int(rng.integers(200))),
    }
    return request | {name: value for name, (chance, value) in options.items() if rng.random() < chance}


def point_of(place):
    return np.asarray(getattr(place, "place", place), float)


def stops_of(request, order=None):
    via = request.get("via", [])
    via = via if order is None else [via[index] for index in order]
    return [request["start"], *via, request["goal"], *[point_of(request["start"])] * ("return_to_start" in request)]
