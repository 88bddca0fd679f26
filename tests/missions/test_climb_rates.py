"""A mission keeps to its vehicle's rates of climb and descent. They are worked out here from the items alone."""

import math

import numpy as np
import pytest
from support.mission_samples import ORIGIN, SPEED, WAYPOINT, flown, loaded, local

import navkit as nk

FLOOR = nk.Box((-40, -40, -1), (40, 40, 0))
PX4 = {"autopilot": "px4", "home": 0, "failsafe": "hover"}
# Up and down in m/s, the least level speed that slows those too, and the vertical acceleration.
STOCK = {"px4": (3, 1.5, 0.5, 3), "sub": (2.5, 1.5, 0.2, 1)}
pytestmark = pytest.mark.filterwarnings("error")


@pytest.fixture(scope="module")
def field():
    return nk.build(FLOOR, voxel_size=1, headroom=70)


def greatest_rates(items, autopilot):
    up, down, least, accel = STOCK[autopilot]
    speed, last, rates = None, None, [0]
    for item in items[1:]:
        speed = item.param2 if item.command == SPEED else speed
        if item.command == WAYPOINT and last:
            *level, rise = local(item, items[0]) - local(last, items[0])
            rate = up if rise > 0 else down
            rate = min(rate, max(speed, least) * abs(rise) / max(math.hypot(*level), 1e-9))
            if item.param1 and last.param1:
                rate = min(rate, math.sqrt(accel * abs(rise)))
            rates.append(math.copysign(rate, rise))
        last = item if item.command == WAYPOINT else last
    return max(rates), -min(rates)


def up_and_down(volume, vehicle, aside=0, **options):
    return nk.plan(volume, (0, 0, 10), (0, 0, 12), vehicle, via=[(aside, 0, 50)], **options)


@pytest.mark.parametrize("aside", [0, 3, 9, 25])
@pytest.mark.parametrize(
    ("vehicle", "limits"),
    [(nk.Hover(), (2.5, 1.5)), (nk.Hover(max_climb=1.5, max_descent=1), (1.5, 1)), (nk.Hover(max_speed=2), (2, 1.5))],
)
def test_px4_keeps_to_the_vehicles_rates_on_a_steep_leg(field, tmp_path, vehicle, limits, aside):
    items = loaded(up_and_down(field, vehicle, aside), tmp_path, **PX4)
    assert np.less_equal(greatest_rates(items, "px4"), 1.02 * np.array(limits)).all()
    assert len(items) < 30


def test_a_leg_with_no_room_to_bend_is_flown_in_steps(tmp_path):
    walls = [nk.Box((x, -3, 0), (x + 1, 3, 60)) for x in (-3.2, 2.2)]
    walls += [nk.Box((-3, y, 0), (3, y + 1, 60)) for y in (-3.2, 2.2)]
    shaft = nk.build([nk.Box((-5, -5, -1), (5, 5, 0)), *walls], voxel_size=0.25, radius_tiers=1.6)
    items = loaded(up_and_down(shaft, nk.Hover(0.4), spare=1.2), tmp_path, **PX4)
    assert greatest_rates(items, "px4")[0] <= 2.5
    assert np.abs(flown(items)[1][:, :2]).max() < 0.05


def test_a_vertical_line_is_bent_within_its_tolerance(field, tmp_path):
    route = nk.plan(field, (9, 0, 10), (9, 0, 50), nk.Hover(), via=[nk.Line([(0, 0, 10), (0, 0, 50)], tolerance=2)])
    items = loaded(route, tmp_path, **PX4)
    assert greatest_rates(items, "px4")[0] <= 2.5
    assert np.hypot(*flown(items)[1][1:-1, :2].T).max() <= 1.02


def test_a_rate_that_no_item_can_keep_is_refused_until_its_parameter_is_set(field, tmp_path):
    route = nk.plan(
        field, (9, 0, 10), (9, 0, 50), nk.Hover(max_climb=0.2), via=[nk.Line([(0, 0, 10), (0, 0, 50)], 0.5)]
    )
    with pytest.raises(nk.InputError, match=r"set MPC_Z_V_AUTO_UP to 0\.2, on the vehicle and in parameters"):
        loaded(route, tmp_path, **PX4)
    assert len(flown(loaded(route, tmp_path, parameters={"MPC_Z_V_AUTO_UP": 0.2}, **PX4))[0]) == 4


def test_ardusub_dives_and_rises_no_faster_than_the_vehicle(tmp_path):
    sea = nk.build(nk.Box((-40, -40, -41), (40, 40, -40)), water=nk.Water(level=0), voxel_size=1)
    route = nk.plan(sea, (0, 0, -30), (0, 0, -5), nk.Hover(max_speed=1, max_descent=0.5), domain="underwater")
    assert np.less_equal(greatest_rates(loaded(route, tmp_path), "sub"), (1.02, 0.51)).all()
    tuned = loaded(route, tmp_path, parameters={"WPNAV_SPEED_UP": 100, "WPNAV_SPEED_DN": 50})
    assert np.abs(flown(tuned)[1][:, :2]).max() < 0.05


@pytest.mark.parametrize(("suffix", "options"), [("plan", {}), ("kmz", {"model": "M3E"})])
def test_arducopter_and_dji_need_no_bend(field, tmp_path, suffix, options):
    route = up_and_down(field, nk.Hover(max_climb=1, max_descent=0.4))
    mission = nk.export(route, tmp_path / f"a.{suffix}", ORIGIN, **options)
    assert sum(item.command == WAYPOINT for item in mission.items) == 3
    assert mission.duration > 40 / 1 + 38 / 0.4
