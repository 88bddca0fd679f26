"""The fences of an exported mission fit the autopilot, err to the safe side, and are never dropped silently."""

import json

import numpy as np
import pytest
import shapely
from support.mission_samples import EARTH, ORIGIN

import navkit as nk

ENDS = (-250, 0, 20), (250, 0, 20)
ON = {"failsafe": "retrace"}


@pytest.fixture(scope="module")
def field():
    return nk.build(nk.Box((-300, -300, -2), (300, 300, 0)), voxel_size=1, headroom=60)


def written(file):
    """Each polygon in metres, with whether it is an inclusion."""
    for entry in json.loads(file.read_text())["geoFence"]["polygons"]:
        lats, lons = np.transpose(entry["polygon"])
        bearings, _, distances = EARTH.inv(0 * lons + ORIGIN.lon, 0 * lats + ORIGIN.lat, lons, lats)
        turns = np.radians(bearings)
        yield entry["inclusion"], shapely.Polygon(np.column_stack([np.sin(turns), np.cos(turns)]) * distances[:, None])


def ragged(rng, count, radius, roughness, centre=(0, 0)):
    turns = np.linspace(0, 2 * np.pi, count, endpoint=False)
    radii = radius * (1 + roughness * rng.uniform(-1, 1, count))
    return centre + radii[:, None] * np.column_stack([np.cos(turns), np.sin(turns)])


def test_a_plan_carries_the_fences_that_it_can(field, tmp_path):
    area = nk.Prism([(-290, -290), (290, -290), (290, 290), (-290, 290)], 0, 50, holes=[[(30, 90), (35, 90), (35, 95)]])
    low = nk.NoFly(nk.Box((-22, -2, 0), (-18, 2, 2)))
    route = nk.plan(field, *ENDS, nk.Hover(), rules=[nk.KeepIn(area), nk.NoFly(nk.Cylinder((0, -30), 9, 0, 99)), low])
    with pytest.warns(nk.NavkitWarning, match=r"NoFly\(Box.* is left out"):
        mission = nk.export(route, tmp_path / "a.plan", ORIGIN)
    assert mission.omitted_fences == (low,)
    (circle,) = json.loads((tmp_path / "a.plan").read_text())["geoFence"]["circles"]
    assert EARTH.inv(ORIGIN.lon, ORIGIN.lat, *circle["circle"]["center"][::-1])[2] == pytest.approx(30)
    (keeps_in, outline), (is_inclusion, hole) = written(tmp_path / "a.plan")
    assert (keeps_in, is_inclusion, circle["inclusion"], outline.exterior.is_ccw) == (True, False, False, False)
    assert (outline.area, hole.area) == pytest.approx((580**2, 12.5), rel=0.01)
    assert nk.check(field, tmp_path / "a.plan", origin=ORIGIN)


@pytest.mark.parametrize(("seed", "roughness"), [(0, 0), (1, 0.03), (2, 0.2)])
@pytest.mark.parametrize(("autopilot", "most"), [("ardupilot", 69), ("px4", 63)])
def test_many_corners_become_few_on_the_safe_side(field, tmp_path, seed, roughness, autopilot, most):
    rng = np.random.default_rng(seed)
    park, site = ragged(rng, 300, 80, roughness), ragged(rng, 200, 380, roughness)
    rules = nk.NoFly(nk.Prism(park, -np.inf, np.inf)), nk.KeepIn(nk.Prism(site, -np.inf, np.inf))
    nk.export(nk.plan(field, *ENDS, nk.Hover(), rules=rules), tmp_path / "a.plan", ORIGIN, autopilot=autopilot, **ON)
    polygons = dict(written(tmp_path / "a.plan"))
    assert sum(len(area.exterior.coords) - 1 for area in polygons.values()) <= most
    assert all(area.is_valid for area in polygons.values())
    assert polygons[False].buffer(0.02).covers(shapely.Polygon(park))
    assert shapely.Polygon(site).buffer(0.02).covers(polygons[True])
    assert nk.check(field, tmp_path / "a.plan", origin=ORIGIN, **ON)


def test_the_nearest_are_kept_where_there_are_too_many(field, tmp_path):
    rules = [nk.NoFly(nk.Box((x, 20 + 5 * n, 0), (x + 3, 23 + 5 * n, 99))) for n, x in enumerate(range(-200, 200, 10))]
    with pytest.warns(nk.NavkitWarning, match="farthest from the flight"):
        mission = nk.export(nk.plan(field, *ENDS, nk.Hover(), rules=rules), tmp_path / "a.plan", ORIGIN)
    assert 12 <= len(mission.fences) <= 16
    assert mission.omitted_fences == tuple(rules[len(mission.fences) :])


@pytest.mark.parametrize(("name", "x", "words"), [("a.waypoints", 0, "holds no fences"), ("a.plan", 5e4, "over 10 km")])
def test_a_fence_that_is_left_out_is_listed(field, tmp_path, name, x, words):
    fence = nk.NoFly(nk.Cylinder((x, 99), 10, 0, 99))
    with pytest.warns(nk.NavkitWarning, match=words):
        mission = nk.export(nk.plan(field, *ENDS, nk.Hover(), rules=fence), tmp_path / name, ORIGIN)
    assert (mission.fences, mission.omitted_fences, words in mission.message) == ((), (fence,), True)


@pytest.mark.parametrize("reach", [1e4, 1e9])
def test_a_plan_has_the_near_part_of_a_large_fence_in_its_place(field, reach, tmp_path):
    route = nk.plan(field, *ENDS, nk.Hover(), rules=nk.NoFly(nk.Box((-reach, 30, 0), (reach, reach, 99))))
    (fence,) = nk.export(route, tmp_path / "a.plan", ORIGIN).fences
    meridian = shapely.LineString([(ORIGIN.lon, 46), (ORIGIN.lon, 48)])
    south = shapely.Polygon(fence.shapes[0].outline).intersection(meridian).bounds[1]
    assert (south - ORIGIN.lat) * 111_170 == pytest.approx(30, abs=0.15)
