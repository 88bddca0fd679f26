"""Worlds that are changed through a `Navigator`."""

import copy
from dataclasses import replace

import numpy as np

import navkit as nk
from stress.clearance import UP
from stress.routes import judge_stretches
from stress.scenery import pick
from stress.sources import surface


def edited_volume(rng, world):
    """It comes to the world's geometry by adding, moving, removing and clearing, with updates that are cut short."""
    # A terrain's gaps and ground come only from a build, so it is there from the start, and is not cleared.
    terrains = [source for source in world.sources if isinstance(source, nk.Terrain)]
    navigator = nk.Navigator(world.build([world.sources[0], *terrains]))
    low = rng.uniform(0.1, 0.6, 3) * world.shape
    decoy, region = (nk.Box(world.at(low - room), world.at(low + 4 + room)) for room in (0, 1.1))
    if not terrains:
        navigator.add_obstacle(decoy)
        navigator.clear(region)
    for source in world.sources[: len(world.sources) - len(terrains)]:
        handle = navigator.add_obstacle(nk.Sphere(rng.choice(world.places), 3 * world.voxel))
        navigator.update(pick(rng, 0, 1, 5))
        navigator.move_obstacle(handle, source)
    handle = navigator.add_obstacle(decoy)
    navigator.update()
    navigator.remove_obstacle(handle)
    navigator.update()
    return navigator.volume


def judge_validity(rng, batch, request, navigator):
    """Puts a wire by a route, often just too near. If it is said to hold, returns a batch with the wire, and it."""
    world, route = batch.world, navigator.plan(**request)
    assert navigator.is_valid(route), "a route is not valid in the world that it was planned in"
    trajectory, ends = route.trajectory, route.points[rng.integers(len(route.points)) :][:2]
    on_way = trajectory.sample(rng.random() * trajectory.duration).position if trajectory else ends.mean(axis=0)
    aside, beyond = rng.normal(size=3), pick(rng, 0, 0, 2, 5, 20) * rng.random() * world.voxel
    place = on_way + aside / np.linalg.norm(aside) * (0.99 * batch.needed + beyond)
    end = place + pick(rng, 0 * UP, 0 * UP, -20 * UP, 5 * rng.normal(size=3)) * world.voxel
    wire = surface(np.array([[place, place, end]]))
    handle = navigator.add_obstacle(wire.source)
    try:
        is_valid = navigator.is_valid(route)
    finally:
        navigator.remove_obstacle(handle)
    if not is_valid:
        return None
    if trajectory:  # what it kept beyond the route's spare is not proved again
        route = replace(route, trajectory=copy.copy(trajectory))
        route.trajectory.spare = route.spare
    batch = replace(batch, world=world.with_part(wire))
    judge_stretches(batch, route)
    return batch, route
