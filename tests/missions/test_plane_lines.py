"""A plane's missions along lines: the written mission is flown, and measured against dense samples of each line."""

import numpy as np
import pytest
from scipy.spatial import KDTree
from support.mission_samples import LOITER, LOITER_TO_ALTITUDE, ORIGIN, SPEED, WAYPOINT, box_gaps, simulated, slopes_of

import navkit as nk
from navkit.missions.plane import PlaneFitter

WING, GROUND = nk.FixedWing(airspeed=18, max_climb_deg=12), nk.Box((-1500, -1500, -8), (1500, 1500, 0))
OPTIONS = {"ardupilot": {}, "px4": {"parameters": {"MIS_TKO_LAND_REQ": 0}}}


@pytest.fixture(scope="module")
def sky():
    return nk.build(GROUND, voxel_size=8, headroom=400)


def lanes_of(gap, slope, count=3):
    rng, along = np.random.default_rng(0), np.linspace(-600, 600, 9)
    heights = 150 + np.cumsum(150 * rng.uniform(-slope, slope, (count, 9)), axis=1)
    return [np.column_stack([np.full(9, gap * i), along, heights[i]])[:: (-1) ** i] for i in range(count)]


def planned(volume, lanes, tolerance, **options):
    via = [nk.Line(lane, tolerance=tolerance) for lane in lanes]
    return nk.plan(volume, lanes[0][0], lanes[-1][-1], WING, via=via, **options)


def exported(route, folder, autopilot="ardupilot", wind=None):
    """With the places that it flies until just after it has begun its last item."""
    mission = nk.export(
        route, folder / "a.plan", ORIGIN, autopilot=autopilot, failsafe="continue", **OPTIONS[autopilot]
    )
    flight, points = simulated(mission, wind=wind)
    return mission, points[: np.count_nonzero(flight.items < len(mission.items)) + 25]


def greatest_gap(points, lanes):
    """From any place of the lanes to the flight."""
    flight = KDTree(np.linspace(points[:-1], points[1:], 10).reshape(-1, 3))
    return max(flight.query(np.linspace(lane[:-1], lane[1:], 100))[0].max() for lane in map(np.array, lanes))


def circles(points):
    steps = np.diff(points, axis=0)
    return np.abs(np.diff(np.unwrap(np.arctan2(steps[:, 1], steps[:, 0])))).sum() / (2 * np.pi)


@pytest.mark.parametrize(
    ("autopilot", "gap", "slope", "wind"),
    [
        ("ardupilot", 50, 0, (0, 0, 0)),
        ("ardupilot", 200, 0.14, (0, 0, 0)),
        ("ardupilot", 150, 0.08, (3, 4, 0)),
        ("px4", 50, 0, (-4, 0, 0)),
        ("px4", 200, 0.08, (0, 0, 0)),
    ],
)
def test_lanes_are_kept_with_no_loop(sky, tmp_path, autopilot, gap, slope, wind):
    lanes = lanes_of(gap, slope)
    mission, points = exported(planned(sky, lanes, 3, rules=nk.Flow(wind)), tmp_path, autopilot, wind)
    assert greatest_gap(points, lanes) <= 3.05
    assert circles(points) < 2 * 0.9
    assert all(item.command != LOITER_TO_ALTITUDE for item in mission.items)
    assert len(mission.items) < 70


@pytest.mark.parametrize("autopilot", OPTIONS)
def test_a_line_across_the_way_from_a_runway_is_met_lined_up(sky, tmp_path, autopilot):
    line = [(-400, 600, 100), (0, 600, 108), (400, 700, 100)]
    runway = nk.Runway((-300, -600, 0), heading_deg=90)
    route = nk.plan(sky, runway, None, WING, via=[nk.Line(line, tolerance=4)], return_to_start=True)
    mission, points = exported(route, tmp_path, autopilot)
    assert greatest_gap(points, [line]) <= 4.05
    assert all(item.command != LOITER_TO_ALTITUDE for item in mission.items)


def test_a_line_just_after_a_steep_start_is_kept(sky, tmp_path):
    line = [(0, 0, 100), (0, 500, 100)]
    route = nk.plan(sky, (0, -80, 112), line[-1], WING, via=[nk.Line(line, tolerance=2)])
    assert greatest_gap(exported(route, tmp_path)[1], [line]) <= 2.05


def test_a_return_that_only_leaves_the_map_asks_for_no_other_height(sky, tmp_path):
    route = nk.plan(sky, (1440, 0, 99), (1440, 600, 99), WING)
    with pytest.raises(nk.InputError, match="It needs a map with wider bounds"):
        nk.export(route, tmp_path / "a.plan", ORIGIN)


def test_a_turn_between_lanes_avoids_a_tower(tmp_path):
    tower = nk.Box((60, 660, 0), (140, 740, 390))
    volume, lanes = nk.build([GROUND, tower], voxel_size=8, headroom=10), lanes_of(200, 0, 2)
    _, points = exported(planned(volume, lanes, 3), tmp_path)
    assert greatest_gap(points, lanes) <= 3.05
    assert box_gaps(points, tower).min() > 8


def test_close_points_in_line_get_no_loop(sky, tmp_path):
    lanes = [np.linspace(lane[0], lane[-1], 41) for lane in lanes_of(150, 0, 2)]
    places = np.vstack(lanes)
    _, points = exported(nk.plan(sky, places[0], places[-1], WING, via=places[1:-1]), tmp_path)
    assert circles(points) < 0.9
    assert greatest_gap(points, lanes) < 25


@pytest.mark.parametrize("autopilot", OPTIONS)
def test_a_curve_of_close_points_is_kept(sky, tmp_path, autopilot):
    angles = np.linspace(0, 1, 61)
    curve = np.column_stack([900 * np.sin(angles) - 400, 900 * np.cos(angles) - 600, 120 + 30 * angles])
    assert greatest_gap(exported(planned(sky, [curve], 4), tmp_path, autopilot)[1], [curve]) <= 4.05


def test_each_action_follows_a_waypoint_of_its_own(sky, tmp_path):
    lanes = lanes_of(200, 0.1, 2)
    via = [nk.Line([nk.Waypoint(point, actions=[nk.Photo()]) for point in lane], tolerance=3) for lane in lanes]
    mission, _ = exported(nk.plan(sky, lanes[0][0], lanes[-1][-1], WING, via=via), tmp_path)
    commands = [item.command for item in mission.items if item.command != SPEED]
    photos = [row for row, command in enumerate(commands) if command not in (WAYPOINT, LOITER)]
    assert [commands[row - 1] for row in photos] == [WAYPOINT] * 18


def test_a_line_that_the_autopilot_cannot_keep_is_refused_with_the_place(sky, tmp_path):
    descent = planned(sky, [[(-600, 0, 250), (0, 0, 250), (600, 0, 140)]], 3)
    with pytest.raises(nk.InputError, match=r"After \(0, 0, 250\) the plane must sink at 3.3 m/s.*_SINK_R_SP to 4.5"):
        exported(descent, tmp_path, "px4")
    told = OPTIONS["px4"]["parameters"] | {"FW_T_SINK_R_SP": 4.5}
    assert nk.export(descent, tmp_path / "a.plan", ORIGIN, autopilot="px4", failsafe="continue", parameters=told).items
    corner = planned(sky, [[(-600, 0, 99), (0, 0, 99), (500, 330, 99)]], 3)
    with pytest.raises(nk.InputError, match=r"off a Line whose tolerance is 3 m, at \(-?\d\d?\."):
        exported(corner, tmp_path)


def test_a_turn_that_has_no_room_is_refused_after_a_few_tries(tmp_path, monkeypatch):
    volume = nk.build([GROUND, nk.Box((-1500, 760, 0), (1500, 800, 390))], voxel_size=8, headroom=10)
    fitted, tries = PlaneFitter._fitted, []
    monkeypatch.setattr(PlaneFitter, "_fitted", lambda *given: tries.append(1) or fitted(*given))
    with pytest.raises(nk.InputError, match="clear of the geometry"):
        exported(planned(volume, lanes_of(130, 0, 2), 3), tmp_path)
    assert len(tries) <= 4


@pytest.mark.parametrize("rise", [-80, 80])
def test_legs_on_and_between_steep_lanes_keep_the_climb_limit(sky, tmp_path, rise):
    lanes = lanes_of(150, 0.15, 2)
    lanes[1][:, 2] += lanes[0][-1, 2] - lanes[1][0, 2] + rise
    mission, points = exported(planned(sky, lanes, 5), tmp_path)
    assert greatest_gap(points, lanes) <= 5.05
    assert np.abs(slopes_of(mission, 18)).max() <= 12.01
    assert all(item.command != LOITER_TO_ALTITUDE for item in mission.items)
