"""Judges a route: each of its stretches by the guarantee of its kind."""

import math
from itertools import groupby
from typing import NamedTuple

import numpy as np
from support.oracles import point_segment_distance

import navkit as nk
from stress import flights
from stress.batches import point_of, stops_of
from stress.clearance import UP, assert_clear, assert_in_bounds, assert_in_ground_band, assert_outside, sampled
from stress.surfaces import assert_climb, assert_walk

_ALONG = "flight", "walk", "climb"  # other kinds of leg are contacts


class Stretch(NamedTuple):
    """One contact, or all the legs between two."""

    kind: str
    domain: str
    points: np.ndarray
    times: tuple | None


def judge(batch, request, route):
    """Raises where a promise is broken. Returns the columns of the checks that were made."""
    assert route.message, "there is no message"
    if not route.ok:
        assert route.trajectory is None, "a failure has a trajectory"
        if "partial" in request and batch.vehicle is None:
            judge_stretches(batch, route)
        return []
    assert (route.trajectory is None) == (batch.vehicle is None), "a vehicle has no trajectory"
    if batch.domain != "hybrid":
        assert route.radius == batch.radius, f"the radius is {route.radius}"
        assert route.spare >= (batch.spare or 0) - 1e-12, f"the spare is {route.spare}"
    assert_in_bounds(batch.world, route.points, "a leg")
    _assert_meets_stops(batch, request, route)
    _assert_moves(batch, request, route)
    judge_stretches(batch, route)
    if tether := batch.ruleset.first(nk.Tether):
        laid = math.dist(tether.anchor, route.points[0]) + np.linalg.norm(np.diff(route.points, axis=0), axis=1).sum()
        if tether.reels_in and batch.domain in ("air", "underwater"):
            laid = np.linalg.norm(route.points - tether.anchor, axis=1).max()
        assert laid <= tether.length + batch.world.rounding, f"it needs {laid} m of a tether of {tether.length} m"
    is_ruled = batch.barriers(batch.domain) or batch.ruleset.ground_bands or tether
    return ["legs"] + ["trajectories"] * bool(route.trajectory) + ["hard rules"] * bool(is_ruled)


def judge_stretches(batch, route):
    for stretch in _stretches(route):
        _judge_stretch(batch, route, stretch)


def _assert_meets_stops(batch, request, route):
    world, stops = batch.world, stops_of(request, route.order or None)
    if any(isinstance(stop, nk.Loiter) for stop in stops):
        return
    moved = {move.original: move.place for move in route.moves}
    places = np.array([moved.get(tuple(point_of(stop)), point_of(stop)) for stop in stops])
    met = route.points[np.linalg.norm(route.points[:, None] - places, axis=2).argmin(axis=0)]
    met[[0, -1]] = route.points[[0, -1]]
    if batch.domain in ("air", "underwater") and not route.moves:
        assert np.abs(met - places).max() <= world.rounding, f"the legs miss a stop, by {met - places}"
        if route.trajectory:
            errors = route.trajectory.sample(route.trajectory.arrivals).position - places
            allowed = np.full(len(places), 1e-6 * world.voxel + world.rounding)
            if isinstance(wing := batch.vehicle, nk.FixedWing):  # close points in line are flown as one line
                turn = max(wing.turn_radius or 0, wing.airspeed**2 / 9.81 / math.tan(math.radians(wing.max_bank_deg)))
                is_close = np.hypot(*np.diff(places, axis=0).T[:2]) < 3 * turn
                allowed[1:-1] += (is_close[:-1] | is_close[1:]) * turn / 20
            assert (np.abs(errors).max(axis=1) <= allowed).all(), f"it misses a stop, by {errors}"
    else:  # a place is put on the floor, or lifted off the surface
        reach = request.get("snap", 0) + batch.radius + 6 * world.voxel
        assert np.linalg.norm(met - places, axis=1).max() <= reach, f"the legs miss a stop, by {met - places}"


def _assert_moves(batch, request, route):
    for move in route.moves if batch.domain in ("air", "underwater") else ():
        assert move.distance <= request.get("snap", 0) + batch.world.rounding, f"snap went {move.distance} m"
        if not move.is_guess:
            assert_clear(batch.world, np.array([move.original, move.place]), 0, "the way of a snap")


def _stretches(route):
    """In the trajectory, the legs between two contacts take the time between theirs."""
    trajectory, legs, first, passed = route.trajectory, route.legs, 0, 0
    marks = [0, *np.ravel(trajectory.contact_times), trajectory.duration] if trajectory else None
    keys = [
        (leg.kind.value, domain, None if leg.kind.value in _ALONG else index)
        for index, (leg, domain) in enumerate(zip(legs, route.domains, strict=True))
    ]
    for (kind, domain, _), run in groupby(keys):
        last, is_contact = first + len(list(run)), kind not in _ALONG
        times = marks and tuple(marks[2 * passed + is_contact :][:2])
        yield Stretch(kind, domain, route.points[first : last + 1], times)
        first, passed = last, passed + is_contact


def _judge_stretch(batch, route, stretch):
    world, barriers = batch.world, batch.barriers(stretch.domain)
    vehicle = getattr(batch.vehicle, stretch.domain) if batch.domain == "hybrid" else batch.vehicle
    if stretch.kind == "flight":
        _judge_flight(batch, route, stretch, vehicle)
        return
    if stretch.kind in _ALONG:
        (assert_walk if stretch.kind == "walk" else assert_climb)(world, stretch.points, vehicle, barriers)
    else:
        _judge_contact(batch, route, stretch, vehicle)
    if stretch.times:
        _assert_follows_legs(batch, route.trajectory, stretch, vehicle)


def _judge_flight(batch, route, stretch, vehicle):
    world, trajectory = batch.world, route.trajectory
    needed = vehicle.radius + (batch.spare or 0) if batch.domain == "hybrid" else route.radius + route.spare
    judge_track(batch, stretch.domain, stretch.points, needed, "a leg")
    if trajectory is None:
        return
    assert trajectory.spare >= route.spare - 1e-12, "the trajectory has less spare than the legs"
    states = flights.sample_flight(world, trajectory, vehicle, *stretch.times)
    ends = np.abs(states.position[[0, -1]] - stretch.points[[0, -1]]).max()
    assert ends <= 1e-6 * world.voxel + world.rounding, f"the trajectory ends {ends} m off its legs"
    proved = max(needed, trajectory.radius + trajectory.spare)
    assert_clear(world, states.position, proved - flights.SAG * world.voxel, "the trajectory")
    assert_in_bounds(world, states.position, "the trajectory")
    _judge_rules(batch, stretch.domain, states.position, needed, "the trajectory")
    if isinstance(vehicle, nk.Hover):
        flights.assert_hover_limits(world, states, vehicle, batch.ruleset.first(nk.Flow))
    else:
        flights.assert_wing_limits(trajectory, vehicle, batch.ruleset.first(nk.Flow))
    for circle in trajectory.loiters:
        assert_in_bounds(world, flights.loiter_points(circle), "a loiter")
        judge_track(batch, stretch.domain, flights.loiter_points(circle), needed, "a loiter")


def judge_track(batch, domain, points, needed, what):
    assert_clear(batch.world, points, needed, what)
    _judge_rules(batch, domain, sampled(points, batch.world.voxel / 4), needed, what)


def _judge_rules(batch, domain, points, needed, what):
    assert_outside(batch.world, batch.barriers(domain), points, needed, what)
    for band in batch.ruleset.ground_bands:
        assert_in_ground_band(batch.world, band, points[::3], what)


def _judge_contact(batch, route, stretch, vehicle):
    world, (low, high), what = batch.world, sorted(stretch.points, key=lambda point: point[2]), f"a {stretch.kind}"
    fences = [barrier for barrier in batch.ruleset.barriers if barrier.kind == "fence"]
    radius = route.radius
    if stretch.kind == "link":
        if stretch.domain == "ground":  # a walker's soles may be on a KeepIn's floor
            fences = [fence for fence in fences if not fence.keeps_in]
    elif np.abs(high - low)[:2].max() > world.rounding:  # it leads away from a wall, aloft, so all of it is clear
        assert stretch.kind in ("takeoff", "landing"), f"{what} is not vertical"
        assert_clear(world, stretch.points, radius, what)
    if stretch.kind in ("dive", "surfacing"):
        assert_clear(world, stretch.points, radius, what)
    elif stretch.kind != "link":
        fences = [fence for fence in fences if not fence.keeps_in]
        above = low + (1.5 * vehicle.radius + 3 * world.voxel) * UP  # the ground's voxel may end one above the foot
        if above[2] < high[2]:
            assert_clear(world, np.array([above, high]), vehicle.radius, what)
    assert_outside(world, fences, sampled(stretch.points, world.voxel / 4), radius, what)


def _assert_follows_legs(batch, trajectory, stretch, vehicle):
    """So what holds for the legs holds for the trajectory."""
    world = batch.world
    if isinstance(vehicle, nk.Hover):
        states = flights.sample_flight(world, trajectory, vehicle, *stretch.times)
        flights.assert_hover_limits(world, states, vehicle, batch.ruleset.first(nk.Flow))
    else:
        states = trajectory.sample(np.linspace(*stretch.times, 60))
        strides = np.linalg.norm(np.diff(states.position, axis=0), axis=1)
        assert (strides <= vehicle.speed * np.diff(states.time) * (1 + 1e-6) + world.rounding).all(), "it is too fast"
    legs = stretch.points - world.low
    off = point_segment_distance(states.position[:, None] - world.low, legs[:-1], legs[1:]).min(axis=1).max()
    assert off <= 1e-6 * world.voxel + world.rounding, f"the trajectory is {off} m off a {stretch.kind}"
