"""Random jobs on a site, as a user would plan them: with the default margin, and home on the ground or left out."""

import math
from typing import NamedTuple

import numpy as np

import navkit as nk
from stress.photos import FOV_DEG
from stress.scenery import pick

CAMERA = nk.Camera(fov_deg=FOV_DEG, pixels=(4000, 3000))


class Job(NamedTuple):
    result: object  # a route, or the plan of a survey or an inspection
    vehicle: object
    flow: np.ndarray
    rules: list
    home: object = None  # for `export`
    places: tuple = ()  # that the flight must pass
    area: np.ndarray | None = None  # a survey's corners
    is_filmed: bool = False
    reach: float = 0  # a survey's height, or an inspection's range


def _flow(rng, strongest):
    return pick(rng, 0, 1) * np.append(rng.uniform(-0.7, 0.7, 2), 0) * strongest


def _rules(rng, site, flow, places, room):
    """The flow, and at times a no-fly cylinder and a ceiling that leave the places their room."""
    rules, centre = [nk.Flow(flow)] * bool(flow.any()), site.place(rng, (0, 0), 0, 0.5)[:2]
    radius = min(0.2 * site.half, *(math.dist(centre, place[:2]) - 2 * room for place in places))
    if radius > 1 and rng.random() < 0.3:
        rules.append(nk.NoFly(nk.Cylinder(centre, radius, site.low[2], site.high[2] + 500)))
    if rng.random() < 0.2:
        rules.append(nk.HeightBand(None, max(place[2] for place in places) + rng.uniform(1.5, 4) * room, "datum"))
    return rules


def _hover(rng):
    limits = {"max_speed": rng.uniform(4, 14), "max_climb": rng.uniform(1.5, 4), "max_descent": rng.uniform(1, 3)}
    return pick(rng, nk.Hover(), nk.Hover(radius=rng.uniform(0.2, 1), **limits))


def _on_ground(rng, point):
    return pick(rng, nk.AboveGround(point[:2], 0), nk.AboveGround(point[:2], 0), point)


def copter(rng, site):
    room, vehicle, flow = 7 + 2 * site.voxel, _hover(rng), _flow(rng, 3)
    ends = [site.place(rng, pick(rng, (0, 0), (room, 40)), room + 3, is_open=True) for _ in range(2)]
    via = [site.place(rng, (room, 45), room) for _ in range(rng.integers(3))]
    start, goal = (end if site.to_ground(end) > 1 else _on_ground(rng, end) for end in ends)
    via += [place + rng.uniform((-0.2, -0.2, 2), (0.2, 0.2, 25)) for place in via[-1:] if rng.random() < 0.3]
    rules = _rules(rng, site, flow, [*ends, *via, ends[0] + (0, 0, 2 * room)], room)
    stops = [pick(rng, place, nk.Waypoint(place, hold=2)) for place in via]
    route = nk.plan(site.volume, start, goal, vehicle, via=stops, rules=rules, return_to_start=rng.random() < 0.2)
    elsewhere = site.place(rng, (0, 0), room + 3, is_open=True) if site.to_ground(ends[0]) > 1 else ends[0]
    home = pick(rng, None, None, *(nk.AboveGround(place[:2], 0) for place in (ends[0], elsewhere)))
    return Job(route, vehicle, flow, rules, home, [place for place in [*via, ends[1]] if site.to_ground(place) > 1])


def _runway(rng, site):
    """Near the edge of the site, and along that edge, where no block stands."""
    side, way = pick(rng, -1, 1), pick(rng, 90, 270)
    xy = site.centre[:2] + site.half * np.array([rng.uniform(-0.1, 0.1), 0.83 * side])
    point = np.append(xy, site.ground(xy))
    return nk.Runway(_on_ground(rng, point), way), point


def plane(rng, site):
    angles = pick(rng, {}, {"max_climb_deg": rng.uniform(4, 14), "max_descent_deg": rng.uniform(7, 12)})
    vehicle = nk.FixedWing(airspeed=pick(rng, 20, rng.uniform(16, 24)), **angles)
    flow, room = _flow(rng, 5), 40 + 2 * site.voxel
    places = [site.place(rng, (room, 170), 2 * room, 0.6, is_open=not index) for index in range(rng.integers(2, 4))]
    runway, point = _runway(rng, site)
    rules = _rules(rng, site, flow, [*places, point], 2 * room)
    if rng.random() < 0.6:
        route = nk.plan(site.volume, runway, places[-1], vehicle, via=places[:-1], rules=rules, return_to_start=True)
        return Job(route, vehicle, flow, rules, None, places)
    route = nk.plan(site.volume, places[0], places[-1], vehicle, via=places[1:-1], rules=rules)
    return Job(route, vehicle, flow, rules, pick(rng, None, nk.AboveGround(places[0][:2], 0)), places[1:])


def sub(rng, site):
    hover = nk.Hover(radius=rng.uniform(0.2, 1), max_speed=rng.uniform(0.8, 1.5))
    vehicle, flow = (
        pick(rng, hover, nk.Torpedo(speed=rng.uniform(1, 1.5), turn_radius=rng.uniform(5, 12))),
        _flow(rng, 0.4),
    )
    room = (4 if vehicle is hover else 10) + 2 * site.voxel
    places = [site.place(rng, (room, 26), room, 0.65, is_open=not index) for index in range(rng.integers(2, 4))]
    start = pick(rng, places[0], np.append(places[0][:2], site.water))
    rules = [rule for rule in _rules(rng, site, flow, places, room) if not isinstance(rule, nk.HeightBand)]
    route = nk.plan(site.volume, start, places[-1], vehicle, via=places[1:-1], rules=rules, domain="underwater")
    return Job(route, vehicle, flow, rules, None, places[1:])


def survey(rng, site):
    is_wing = site.kind == "plane survey"
    vehicle, height = (nk.FixedWing(), rng.uniform(100, 150)) if is_wing else (_hover(rng), rng.uniform(35, 60))
    home = _runway(rng, site)[0] if is_wing else _on_ground(rng, site.place(rng, (0, 0), 14, is_open=True))
    sides = rng.uniform(0.1, 0.2 if is_wing else 0.4, 2) * site.half
    corners = (np.array([-1 - 1j, 1 - 1j, 1 + 1j, -1 + 1j]).view(float).reshape(4, 2) * sides) @ site.blocks[0].axes[
        :2, :2
    ]
    area, flow = site.centre[:2] + corners, _flow(rng, 3)
    rules = [nk.Flow(flow)] * bool(flow.any())
    plan = nk.survey(site.volume, area, vehicle, CAMERA, height=height, home=home, rules=rules)
    return Job(plan, vehicle, flow, rules, area=area, reach=height)


def inspection(rng, site):
    vehicle, flow, reach = _hover(rng), _flow(rng, 3), rng.uniform(14, 20)
    home, rules = _on_ground(rng, site.place(rng, (0, 0), 14, is_open=True)), [nk.Flow(flow)] * bool(flow.any())
    options = {"max_range": reach, "home": home, "rules": rules} | pick(
        rng, {"overlap": 0}, {}, *[{"mode": "video"}] * 2
    )
    plan = nk.inspect(site.volume, site.mesh(site.blocks[0]), vehicle, CAMERA, **options)
    return Job(plan, vehicle, flow, rules, is_filmed="mode" in options, reach=reach)
