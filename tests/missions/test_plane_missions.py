"""A fixed wing's missions: long legs and loiters, runways, and a proved end."""

import math
import sys
from itertools import pairwise

import numpy as np
import pytest
from support.mission_samples import (
    LAND,
    LOITER,
    LOITER_TO_ALTITUDE,
    ORIGIN,
    SPEED,
    TAKEOFF,
    WAYPOINT,
    box_gaps,
    flown,
    loaded,
    local,
    simulated,
    slopes_of,
)

import navkit as nk

GROUND, RIDGE = nk.Box((-1500, -900, -4), (1500, 900, 0)), nk.Box((-60, -900, 0), (60, 200, 150))
WING, ON = nk.FixedWing(), {"failsafe": "continue"}


@pytest.fixture(scope="module")
def valley():
    return nk.build([GROUND, RIDGE], voxel_size=4, headroom=300)


def exported(route, folder, wind=None, **options):
    """With the flight, after checking that it keeps the radius, its error and 4 m."""
    mission = nk.export(route, folder / "a.plan", ORIGIN, **ON | options)
    flight, points = simulated(mission, wind=wind)
    is_aloft = ~np.isin([mission.items[item - 1].command for item in flight.items], (TAKEOFF, LAND))
    assert (box_gaps(points, GROUND, RIDGE) - flight.error)[is_aloft].min() >= 4.5
    return mission, points


@pytest.mark.parametrize("wind", [(0, 0, 0), (7, 0, 0), (-3, -6, 0)])
def test_it_has_long_legs_meets_its_places_and_ends_in_a_loiter(valley, tmp_path, wind):
    places = (-900, -400, 60), (500, -300, 70), (1000, 400, 60)
    route = nk.plan(valley, places[0], places[2], WING, via=places[1:2], rules=nk.Flow(wind))
    mission, points = exported(route, tmp_path, wind)
    assert mission.items[-1].command == LOITER
    assert len(mission.items) <= 14
    assert all(np.linalg.norm(points - place, axis=1).min() < 30 for place in places)
    waypoints, corners = flown(loaded(route, tmp_path, **ON))
    assert min(map(math.dist, corners, corners[1:])) > 100
    assert all(item.param2 in range(1, 256) for item in waypoints)
    assert [item.params[:2] for item in mission.items if item.command == SPEED] == [(0, 20)]
    assert mission.duration == pytest.approx(nk.simulate(mission, wind=wind).duration, rel=0.01)
    assert nk.check(valley, tmp_path / "a.plan", origin=ORIGIN, wind=wind, **ON)


@pytest.mark.parametrize("way", [1, -1], ids=["up", "down"])
def test_a_steep_route_changes_its_height_in_a_loiter(valley, tmp_path, way):
    ends = [(-900, 0, 60), (-500, 0, 380)][::way]
    mission, points = exported(nk.plan(valley, *ends, WING), tmp_path)
    assert [item.command for item in mission.items].count(LOITER_TO_ALTITUDE) == 1
    assert len(mission.items) <= 8
    assert np.linalg.norm(points - ends[1], axis=1).min() < 25


def test_headings_at_its_places_are_kept(valley, tmp_path):
    ends = nk.Waypoint((-900, 0, 80), heading_deg=270), nk.Waypoint((-400, 500, 80), heading_deg=180)
    points = exported(nk.plan(valley, *ends, WING), tmp_path)[1]
    row = np.linalg.norm(points - ends[1].place, axis=1).argmin()
    assert (points[9] - points[0])[0] < -0.9 * math.dist(points[9], points[0])
    assert (points[row] - points[row - 9])[1] < -0.8 * math.dist(points[row], points[row - 9])


def test_it_circles_at_its_loiters(valley, tmp_path):
    ends = nk.Loiter((-900, 0, 80), clockwise=True), nk.Loiter((900, 0, 90), 120, clockwise=False)
    home, first, *_, last = loaded(route := nk.plan(valley, *ends, WING), tmp_path, **ON)
    assert (first.command, first.param2, last.command, last.param3) == (31, 71, 17, -120)
    assert np.array([local(first, home), local(last, home)]) == pytest.approx(
        np.array([end.place for end in ends]), abs=0.02
    )
    exported(route, tmp_path)


def test_a_goal_that_leaves_no_room_to_turn_has_no_mission(tmp_path):
    walls = [
        nk.Box((0, -200, 0), (900, -40, 200)),
        nk.Box((0, 40, 0), (900, 200, 200)),
        nk.Box((860, -40, 0), (900, 40, 200)),
    ]
    volume = nk.build([nk.Box((-400, -200, -4), (900, 200, 0)), *walls], voxel_size=4, headroom=0)
    route = nk.plan(volume, (-200, 0, 60), (800, 0, 60), WING)
    with pytest.raises(nk.InputError, match="must end in a landing or a loiter"):
        nk.export(route, tmp_path / "a.plan", ORIGIN, **ON)


def test_its_return_is_proved_by_default(valley, tmp_path):
    route = nk.plan(valley, (-900, -400, 190), (900, -400, 190), WING)
    with pytest.raises(nk.InputError, match=r"least safe height is 1[4-9]\d m"):
        nk.export(route, tmp_path / "a.plan", ORIGIN)
    assert "return at 200 m" in nk.export(route, tmp_path / "a.plan", ORIGIN, return_height=200).message


@pytest.mark.parametrize("limit", ["max_descent_deg", "max_climb_deg"])
def test_an_approach_is_no_steeper_than_the_planes_descent(valley, tmp_path, limit):
    start, wing = (1000, 600, 60), nk.FixedWing(**{limit: 4})
    route = nk.plan(valley, start, nk.Runway((1000, -500, 0), 180), wing)
    assert route.status is nk.Status.INFEASIBLE
    assert "a glide_deg of 4 or less" in route.message
    mission, _ = exported(nk.plan(valley, start, nk.Runway((1000, -500, 0), 180, glide_deg=4), wing), tmp_path)
    assert "The way to its first waypoint is not proved" in mission.message
    downwind = nk.plan(valley, start, nk.Runway((1000, -500, 0), 180, glide_deg=4), wing, rules=nk.Flow((0, -4, 0)))
    assert "a glide_deg of 3.3 or less" in downwind.message  # 4° at 20 m/s through the air, and 24 m/s over the ground


@pytest.mark.parametrize("autopilot", ["ardupilot", "px4"])
@pytest.mark.parametrize("wind", [(0, 0, 0), (-3, 4, 0)])
def test_it_leaves_a_runway_and_lands_on_one(valley, tmp_path, autopilot, wind):
    start, goal = nk.Runway((-1200, -500, 0), 0), nk.Runway((1000, -500, 0), 180, glide_deg=4)
    route = nk.plan(valley, start, goal, WING, rules=nk.Flow(wind))
    assert [route.legs[end].kind for end in (0, -1)] == [nk.LegKind.TAKEOFF, nk.LegKind.LANDING]
    assert route.points[[0, -1]].tolist() == [list(start.place), list(goal.place)]
    assert nk.check(valley, route)
    mission, points = exported(route, tmp_path, wind, autopilot=autopilot)
    home, first, *_, fix, last = loaded(route, tmp_path, autopilot=autopilot, **ON)
    assert (first.command, fix.command, last.command) == (TAKEOFF, WAYPOINT, LAND)
    east, north, up = local(fix, home) - local(last, home)
    assert (east, math.degrees(math.atan2(up, north))) == pytest.approx((0, 4), abs=0.05)
    assert np.abs(points[:20, 0] + 1200).max() < 1
    assert points[-1] == pytest.approx(goal.place, abs=60)
    assert 189 not in [item.command for item in mission.items]
    assert nk.check(valley, tmp_path / "a.plan", origin=ORIGIN, wind=wind, **ON)


def test_it_may_come_back_to_its_runway(valley, tmp_path):
    route = nk.plan(valley, nk.Runway((-900, 0, 0), 0), (-400, 400, 90), WING, return_to_start=True)
    assert exported(route, tmp_path, failsafe=None)[1][-1] == pytest.approx((-900, 0, 0), abs=60)


@pytest.mark.parametrize(
    ("thing", "status"),
    [
        (nk.Box((-505, 60, 0), (-495, 70, 20)), nk.Status.START_OCCUPIED),
        (nk.Box((495, -45, 0), (505, -40, 5)), nk.Status.GOAL_OCCUPIED),
    ],
    ids=["ahead of the launch", "in the undershoot"],
)
def test_an_obstacle_by_a_runway_is_named(thing, status):
    volume = nk.build([GROUND, thing], voxel_size=2, headroom=120)
    route = nk.plan(volume, nk.Runway((-500, 0, 0), 0), nk.Runway((500, 0, 0), 0), WING)
    assert (route.status, "Runway(" in route.message) == (status, True)


def test_a_runway_must_be_on_the_ground(valley):
    assert "no level ground" in nk.plan(valley, nk.Runway((-900, 0, 30), 0), (-400, 400, 90), WING).message


def test_px4_needs_the_landing_unless_its_parameters_say_otherwise(valley, tmp_path):
    route = nk.plan(valley, (-1100, -400, 90), nk.Loiter((-500, 400, 90)), WING)
    with pytest.raises(nk.InputError, match=r"without a landing.*MIS_TKO_LAND_REQ"):
        exported(route, tmp_path, autopilot="px4")
    assert exported(route, tmp_path, autopilot="px4", parameters={"MIS_TKO_LAND_REQ": 0})[0].items[-1].command == LOITER
    steep = nk.plan(valley, (-1100, -400, 90), nk.Runway((-500, 400, 0), 0, 8), WING)
    with pytest.raises(nk.InputError, match="FW_LND_ANG"):
        exported(steep, tmp_path, autopilot="px4")


@pytest.mark.parametrize(
    ("ask", "words"),
    [
        (lambda volume: nk.Runway((0, 0, 0), 0, 30), "glide_deg"),
        (lambda volume: nk.plan(volume, nk.Runway((0, 0, 0), 0), (9, 9, 9), nk.Hover()), "so does a Runway"),
        (lambda volume: nk.plan(volume, nk.Runway((0, 0, 0), 0), (9, 9, 9)), "needs a FixedWing"),
        (
            lambda volume: nk.plan(volume, (0, 0, 9), (9, 9, 9), WING, via=[nk.Runway((0, 0, 0), 0)]),
            "first or the last",
        ),
    ],
)
def test_misuse_is_named(valley, ask, words):
    with pytest.raises(nk.InputError, match=words):
        ask(valley)


def test_missions_over_davos_are_clear_in_an_independent_model(shared_data, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(shared_data.parent / "flights")
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    model = pytest.importorskip("plane_model")
    terrain, rng = nk.read(shared_data / "terrain" / "davosdorf.tif"), np.random.default_rng(1)
    volume, legs = nk.build(terrain, voxel_size=5), 0
    for wind in [(0, 0, 0), (7, 0, 0), (0, -7, 0)] * 3:
        ends = [nk.AboveGround(terrain.origin[:2] + rng.uniform(900, 4000, 2), 90) for _ in range(2)]
        mission = nk.export(nk.plan(volume, *ends, WING, rules=nk.Flow(wind)), tmp_path / "a.plan", **ON)
        items = [item for item in mission.items if item.command != SPEED]
        breaks = [-1, *(row for row, item in enumerate(items) if item.command != WAYPOINT)]
        for run in (items[first + 1 : end] for first, end in pairwise(breaks) if end - first > 2):
            points = volume.to_world([nk.LatLon(item.lat, item.lon, mission.home.alt + item.alt) for item in run])
            course, radii = math.atan2(*(points[1] - points[0])[1::-1]), [item.params[1] for item in run]
            path = model.fly(points, radii, lambda z: model.true_airspeed(20, z), course, wind=wind[:2])
            cells = ((path[:, :2] - terrain.origin[:2]) // 10).astype(int)
            assert (path[:, 2] - terrain.heights[tuple(cells.T)]).min() >= 4.5
            legs += len(run) - 1
    assert legs > 9


@pytest.mark.parametrize("airspeed", [35, 45])
def test_a_fast_plane_returns_to_a_circle_that_is_too_tight_for_it(tmp_path, airspeed):
    bounds = (-2500, -2500, -8), (2500, 2500, 800)
    field = nk.build(nk.Box(bounds[0], (2500, 2500, 0)), voxel_size=8, bounds=bounds)
    route = nk.plan(field, (0, 0, 100), (0, 300, 300), nk.FixedWing(airspeed=airspeed), via=[(900, 0, 100)])
    assert "return at 100 m" in nk.export(route, tmp_path / "a.plan", ORIGIN).message


@pytest.mark.parametrize(
    ("limits", "parameters"),
    [({"max_bank_deg": 20}, {"ROLL_LIMIT_DEG": 20}), ({"max_climb_deg": 4}, {"TECS_CLMB_MAX": 1.4})],
)
def test_it_is_also_clear_for_a_plane_that_does_no_more_than_was_stated(valley, tmp_path, limits, parameters):
    route = nk.plan(valley, (-900, -400, 60), (900, -400, 170), nk.FixedWing(**limits))
    mission, _ = exported(route, tmp_path)
    flight, points = simulated(mission, parameters=parameters)
    assert (box_gaps(points, GROUND, RIDGE) - flight.error).min() >= 4.4


def test_a_plane_that_climbs_steeply_leaves_a_runway(valley, tmp_path):
    route = nk.plan(valley, nk.Runway((-900, 0, 0), 0), (-400, 400, 90), nk.FixedWing(max_climb_deg=30))
    assert exported(route, tmp_path)[0].items[0].command == TAKEOFF


@pytest.mark.parametrize(
    ("autopilot", "rise", "wind"),
    [("ardupilot", 38, (0, 0, 0)), ("ardupilot", -30, (0, 0, 0)), ("ardupilot", 30, (6, 0, 0)), ("px4", 38, (0, 0, 0))],
)
def test_no_leg_is_a_little_too_steep(valley, tmp_path, autopilot, rise, wind):
    """The straight way between the places is too steep by a few metres, which cost less time than a loiter."""
    wing = nk.FixedWing(max_climb_deg=5, max_descent_deg=4)
    route = nk.plan(valley, (-1000, 0, 100), (-600, 0, 100 + rise), wing, rules=nk.Flow(wind))
    options = {"autopilot": autopilot, "parameters": {"MIS_TKO_LAND_REQ": 0}} if autopilot == "px4" else {}
    slopes = slopes_of(nk.export(route, tmp_path / "a.plan", ORIGIN, **ON, **options), 20, wind)
    assert ((slopes >= -4.01) & (slopes <= 5.01)).all()
