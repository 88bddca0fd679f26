"""All the missions of one site: each is written, read back, flown by the oracle's models, and judged."""

import cmath
import math
import re
import tempfile
import time
import warnings
from itertools import pairwise
from pathlib import Path

import numpy as np

import navkit as nk
from stress import jobs, mission_files, photos
from stress.autopilots import copter_track, plane_return, plane_track
from stress.clearance import assert_all
from stress.scenery import pick
from stress.sites import Site
from stress.tally import MissionTally

# Each kind of site, with its job and how many of those it gets. Sites take these in turn.
_COPTER, _PLANE, _SUB = ("copter", jobs.copter, 40), ("plane", jobs.plane, 15), ("sub", jobs.sub, 50)
_SURVEY, _INSPECTION = ("survey", jobs.survey, 10), ("inspection", jobs.inspection, 1)
SITES = _COPTER, _PLANE, _SUB, _SURVEY, _INSPECTION, _COPTER, ("plane survey", jobs.survey, 2), _COPTER, _SUB, _COPTER
MISSIONS_A_SITE = 58  # a little under the mean
_FREE_FALL = 9.81  # m/s², which no autopilot's vertical acceleration reaches
_GNSS_ERROR, _SUBMERGED_ERROR = 3, 0.5  # metres that the flight must keep beyond its radius
_RETURN_HEIGHTS = {"ardupilot": 15, "px4": 30}
_DJI_APPS = {
    "DJI Pilot 2": (".kmz", {"model": "M3E"}),
    "DJI Fly": (".kmz", {"model": "Mini 4 Pro"}),
    "Litchi": (".csv", {"format": "litchi"}),
}
_MAX_ITEMS = {"ardupilot": 650, "px4": 500, "DJI Pilot 2": math.inf, "DJI Fly": 202, "Litchi": 101}  # with the way in
_TRIES = 6
_PLANE_RETURNS = 0.6  # the share of planes' missions with that failsafe, which is slow to prove
_FAR = 50  # metres from home, beyond which every multirotor returns at its whole height
_ROUNDING, _ANGLE = 0.03, 0.01  # metres and degrees


def run_site(seed, number, count=None):
    began, rng, tally = time.process_time(), np.random.default_rng([seed, number]), MissionTally()
    kind, make_job, usual = SITES[number % len(SITES)]
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings(action="error"):
        warnings.simplefilter("ignore", nk.NavkitWarning)
        site = Site(rng, kind)
        for index in range(count or usual):
            rng, subject = np.random.default_rng([seed, number, index]), f"Site {number}, job {index}"
            with tally.recording(subject, site):
                job = make_job(rng, site)
                tally.statuses["planned" if job.result.ok else "not planned"] += 1
                for target in _autopilots(rng, site, job) if job.result.ok else ():
                    row, before = _row(site, job, target), len(tally.failures)
                    with tally.recording(f"{subject} ({row})", site, job):
                        tally.counts.update((row, column) for column in _exported(rng, site, job, target, Path(folder)))
                    tally.counts[row, "failures"] += len(tally.failures) - before
    tally.seconds, tally.worlds = time.process_time() - began, 1
    return tally


def _autopilots(rng, site, job):
    if site.kind == "sub":
        return ["ardupilot"]
    if isinstance(job.vehicle, nk.FixedWing):  # PX4 takes no mission without a landing
        return ["ardupilot", "px4"] if getattr(job.result, "route", job.result).contacts else ["ardupilot"]
    return ["ardupilot", "px4", *([pick(rng, *_DJI_APPS)] if site.kind == "copter" else _DJI_APPS)]


def _row(site, job, target):
    if site.kind == "sub":
        return f"ArduSub, {type(job.vehicle).__name__}"
    return f"{'Video' if job.is_filmed else site.kind.capitalize()}, {target}"


def _exported(rng, site, job, target, folder):
    """Writes and judges a mission, and returns its columns. A refusal gets the remedy that it names, if it can."""
    suffix, options = _DJI_APPS.get(target, (".plan" if target == "px4" else pick(rng, ".plan", ".waypoints"), {}))
    autopilot, file = "dji" if options else target, folder / f"a{suffix}"
    options = options | {"autopilot": autopilot, "home": job.home}
    if isinstance(job.vehicle, nk.FixedWing) and rng.random() > _PLANE_RETURNS:
        options |= {"failsafe": "continue"}
    elif site.kind != "sub" and rng.random() < 0.25:  # often over a ceiling
        options |= {"return_height": round(rng.uniform(0.6, 1.2) * site.height)}
    given = options
    for _ in range(_TRIES):
        try:
            mission = nk.export(job.result, file, site.origin, **options)
            break
        except nk.InputError as error:
            if options == (options := options | _remedy(str(error), site, job)):
                return ["refused"]
    else:
        raise AssertionError(f"each remedy leads to another, as far as {options}")
    home, items = mission_files.read(file, site, mission.message)
    assert sum(target not in _DJI_APPS or item.command == mission_files.WAYPOINT for item in items) < _MAX_ITEMS[target]
    returns = site.kind != "sub" and "failsafe" not in options
    height = mission.return_height or options.get("return_height")  # as the user is told to set it
    if isinstance(job.vehicle, nk.FixedWing):
        track = plane_track(home, items, autopilot, job.flow)
        _judge_slopes(job, items)
        if returns:
            _judge_returns(site, job, _plane_returns(job, home, track, autopilot, height or 100))
    else:
        height = height or _RETURN_HEIGHTS.get(autopilot)
        track = copter_track(home, items, "sub" if site.kind == "sub" else autopilot, site.ground, height)
        _judge_speeds(job, track)
        if returns:
            _judge_returns(site, job, _copter_returns(home, track, height))
    _judge_clearance(site, job, home, track)
    _judge_places(site, job, items, track)
    if job.reach:
        _judge_photos(rng, site, job, photos.poses(items, track, autopilot))
    return ["missions", *["returns"] * returns, *["remedied"] * (options != given)]


def _remedy(words, site, job):
    """Returns the options that a user would add, on reading a refusal: the first remedy that it names."""
    if "true height as home" in words:
        return {"home": float(site.ground(getattr(job.result, "route", job.result).points[0]))}
    if named := re.search(r"return_height=(\d+)", words):
        return {"return_height": int(named[1])}
    if named := re.search(r"failsafe='(\w+)'", words):
        return {"failsafe": named[1]}
    return {}


def _judge_clearance(site, job, home, track):
    points, radius = track.points, job.vehicle.radius
    away = np.hypot(*(points - home).T[:2])
    error = _SUBMERGED_ERROR if site.kind == "sub" else np.minimum(_GNSS_ERROR, 0.8 * away)
    needed, gaps, heights = radius + error * track.is_aloft, site.to_blocks(points), site.to_ground(points)
    assert_all(gaps >= needed, points, "the flight is too near a block", gaps)
    assert_all((heights >= needed) | ~track.is_aloft, points, "the flight is too near the ground", heights)
    if site.water is not None:
        assert_all(points[:, 2] <= site.water, points, "the flight leaves the water")
    _judge_limits(site, job, points, "the flight")


def _judge_limits(site, job, points, what):
    assert_all((np.abs(points - site.centre)[:, :2] <= site.half).all(axis=1), points, f"{what} leaves the map")
    for rule in job.rules:
        if isinstance(rule, nk.HeightBand):
            assert_all(points[:, 2] <= rule.high, points, f"{what} is over its ceiling", points[:, 2] - rule.high)
        elif isinstance(rule, nk.NoFly):
            gaps = np.hypot(*(points[..., :2] - rule.shape.centre[:2]).T) - rule.shape.radius
            assert_all(gaps >= job.vehicle.radius, points, f"{what} enters a fence", gaps)


def _copter_returns(home, track, height):
    """From a dozen points: a climb to the height if that is higher, and the straight way home."""
    starts = track.points[track.is_aloft & (np.hypot(*(track.points - home).T[:2]) > _FAR)]
    starts = starts[:: len(starts) // 12 + 1]
    tops = np.column_stack([starts[:, :2], np.maximum(starts[:, 2], home[2] + height)])
    overhead = np.column_stack([np.tile(home[:2], (len(tops), 1)), tops[:, 2]])
    return np.vstack([np.linspace(starts, tops, 20), np.linspace(tops, overhead, 100)]).reshape(-1, 3)


def _plane_returns(job, home, track, autopilot, height):
    rows = 1 + np.flatnonzero(track.is_aloft[1:])
    flight = job.vehicle.airspeed, autopilot, job.flow
    return np.vstack([plane_return(home, height, track, row, *flight) for row in rows[:: len(rows) // 12 + 1]])


def _judge_returns(site, job, points):
    gaps = np.minimum(site.to_blocks(points), site.to_ground(points))
    assert_all(gaps >= job.vehicle.radius + 1, points, "a return is too near the geometry", gaps)
    _judge_limits(site, job, points, "a return")


def _judge_speeds(job, track):
    """A mission's speeds are over the ground, and a vehicle's limits are through the flow, to 5%."""
    if isinstance(vehicle := job.vehicle, nk.Hover):
        fastest, climb, descent = vehicle.max_speed, vehicle.max_climb, vehicle.max_descent
    else:
        fastest, climb, descent = vehicle.speed * np.sin(np.radians([90, vehicle.max_pitch_deg, vehicle.max_pitch_deg]))
    rate = 0
    for start, end, velocity in track.legs:
        speed = math.hypot(*(velocity - job.flow)[:2])
        assert speed <= 1.05 * fastest + 0.01, f"{speed} m/s to {end}"
        most = math.sqrt(rate**2 + 2 * _FREE_FALL * abs(end[2] - start[2]))  # a leg of centimetres gathers no speed
        rate = np.clip(velocity[2], -most, most)
        assert -1.05 * descent <= rate <= 1.05 * climb, f"{velocity} m/s to {end}"


def _judge_slopes(job, items):
    """Through the air, on the way to each waypoint from the last, or from the tangent on which a loiter is left."""
    wing, placed = job.vehicle, [item for item in items if item.point is not None]
    assert all(item.params[1] <= wing.airspeed + 0.05 for item in items if item.command == mission_files.SPEED)
    for a, b in pairwise(placed):
        if b.command not in (mission_files.WAYPOINT, mission_files.LAND):
            continue
        way, rise = complex(*(b.point - a.point)[:2]), b.point[2] - a.point[2]
        if a.command == mission_files.LOITER_TO_HEIGHT:
            aside = math.asin(np.clip(a.params[1] / abs(way), -1, 1))
            way *= cmath.rect(math.cos(aside), -aside)
        leg = np.array([way.real, way.imag, math.copysign(max(abs(rise) - _ROUNDING, 0), rise)])
        unit = leg / max(math.hypot(*leg), 1e-9)
        speed = unit @ job.flow + math.sqrt(wing.airspeed**2 - np.square(np.cross(unit, job.flow)).sum())
        angle = math.degrees(math.asin(np.clip((speed * unit - job.flow)[2] / wing.airspeed, -1, 1)))
        least, most = -(wing.max_descent_deg or wing.max_climb_deg), wing.max_climb_deg
        assert least - _ANGLE <= angle <= most + _ANGLE, f"the leg to {b.point} has a slope of {angle} degrees"


def _judge_places(site, job, items, track):
    """Heights above a home that is known to a voxel may err upward by that, and a slope's worth, but never down."""
    is_wing = isinstance(job.vehicle, nk.FixedWing)
    written = np.array([item.point for item in items if item.point is not None])
    lift = 0 if site.kind == "sub" else 2 * site.voxel
    for place in job.places:
        misses = track.points - place
        misses[:, 2] -= misses[:, 2].clip(0, lift)
        miss = np.linalg.norm(misses, axis=1).min()
        assert miss <= (100 if is_wing else 2.5), f"the flight misses {place} by {miss} m"
        rises = written[np.hypot(*(written - place).T[:2]) < _ROUNDING, 2] - place[2]
        assert not len(rises) or rises.max() >= -_ROUNDING, f"the waypoint at {place} is {-rises.max()} m too low"


def _judge_photos(rng, site, job, taken):
    if job.area is None:  # the pose is up to a voxel higher than planned
        share = photos.inspected_share(rng, site, taken, job.reach + site.voxel, 63)
    else:
        share = photos.surveyed_share(rng, site, job.area, taken)
        height = np.median([site.to_ground(eye) for eye, *_ in taken])
        assert 0.9 * job.reach <= height <= 1.1 * job.reach + 2 * site.voxel, f"photos from {height} m, not {job.reach}"
    assert share >= job.result.coverage - 0.05, f"the photos cover {share}, not {job.result.coverage}"
