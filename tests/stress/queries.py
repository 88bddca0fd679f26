"""The other functions that say where a vehicle may go."""

import math

import numpy as np

import navkit as nk
from stress.batches import point_of
from stress.clearance import assert_all, assert_in_bounds
from stress.completeness import DOUBT, lattice
from stress.routes import judge, judge_track
from stress.scenery import pick


def judge_volume(world):
    """At each node of the flood's lattice, most of which are corners of voxels."""
    nodes, distances = (values.reshape(-1, *values.shape[3:]) for values in lattice(world))
    for tier in world.tiers:
        is_free = world.volume.is_free(nodes, tier)
        is_clear = distances >= max(tier - world.rounding, 1e-12 * world.voxel)
        assert_all(is_clear | ~is_free, nodes, f"a free point is within {tier:.9g} m of the geometry", distances)
        is_near = distances <= tier + DOUBT * world.voxel + 2 * world.hair
        assert_all(is_near | is_free, nodes, f"a point is blocked far beyond {tier:.9g} m", distances)


def judge_check(rng, batch, request, flood):
    """Short polylines, many of which graze the geometry."""
    world, rules, features = batch.world, batch.ruleset.rules, []
    for _ in range(8):
        start = pick(rng, point_of(request["start"]), rng.choice(world.places[world.clearances < 5 * world.voxel]))
        steps = rng.normal(size=(pick(rng, 0, 1, 1, 3), 3)) * pick(rng, 0.3, 2, 8) * (rng.random(3) < 0.7)
        points = np.vstack([start, start + pick(rng, steps, steps.round()).cumsum(axis=0) * world.voxel])
        if answer := nk.check(world.volume, points, batch.needed, rules=rules, domain=batch.domain):
            assert_in_bounds(world, points, "a checked path")
            judge_track(batch, batch.domain, points, batch.needed, "a checked path")
            features.append("check")
        elif not rules and not world.water and batch.tier is not None and world.holds(points).all():
            fault, reach = np.array([answer.failed_at]), batch.tier + DOUBT * world.voxel + 2 * world.hair
            assert world.soup.gaps(fault, fault, 2 * reach)[0] <= reach, f"check sees a fault in the open: {answer}"
    return features


def judge_nearest(rng, batch, request, flood):
    options = {name: request[name] for name in ("vehicle", "domain", "spare", "rules", "radius") if name in request}
    goals = [*rng.choice(batch.world.places, 2), point_of(request["goal"])]
    route = nk.plan_nearest(batch.world.volume, request["start"], goals, **options)
    requests = [options | {"start": request["start"], "goal": goal} for goal in goals]
    judge(batch, requests[route.goal_index], route)
    assert route.ok or not any(map(flood.promises, requests)), f"there is a way, and the nearest is {route!r}"
    return ["plan_nearest"] * route.ok


def judge_flow_field(rng, batch, request, flood):
    """A direction's leg may be of any length, so only its first hair is measured."""
    world, goal = batch.world, point_of(request["goal"])
    rules = [rule for rule in batch.ruleset.rules if not isinstance(rule, nk.Flow)]
    if not flood.promises({"start": goal, "goal": goal}):
        return []
    field = nk.flow_field(world.volume, goal, radius=batch.radius, spare=batch.spare, rules=rules, domain=batch.domain)
    places = rng.choice(world.places, 12)
    for place, direction, cost in zip(places, *field.sample(places), strict=True):
        if cost == math.inf:
            assert not flood.promises({"start": place, "goal": goal}), f"there is a way from {place}, and no flow"
        elif (place != goal).any():
            assert math.isclose(np.linalg.norm(direction), 1), f"the direction at {place} is {direction}"
            assert rules or cost >= math.dist(place, goal) - 1e-4 * world.voxel, f"{place} costs only {cost}"
            judge_track(batch, batch.domain, np.array([place, place + direction * world.hair]), batch.needed, "a flow")
    return ["flow_field"]


# Each returns the features that it put to the test.
QUERIES = *[judge_check] * 4, judge_nearest, judge_nearest, judge_flow_field
