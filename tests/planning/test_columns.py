"""Take-offs and landings keep the vehicle's radius, however much wider the route's tier is."""

import numpy as np
import pytest
from support.oracles import clearance
from support.worlds import box_triangles

import navkit as nk

ORIGIN = nk.LatLon(47, 8, 400)
WALL = (0.6, -5, 0), (2, 5, 2.4)
VOXEL, RADIUS, ALOFT = 0.2, 1, (-12, 0, 12)


@pytest.fixture(scope="module", params=[(1, 6), (6,)], ids=["a tier of its own", "only a wide tier"])
def yard(request):
    sources = [nk.Box((-20, -9, -1), (9, 9, 0)), nk.Box(*WALL)]
    return nk.build(sources, voxel_size=VOXEL, radius_tiers=request.param, headroom=12)


@pytest.mark.parametrize("lands", [False, True])
def test_a_low_wall_beside_the_column_is_not_taken_for_the_ground(yard, lands):
    touched = []
    for x in (0.3, 0.1, -0.2, -1.6, -8):
        ends = [(x, 0, 0), ALOFT][:: -1 if lands else 1]
        route = nk.plan(yard, *ends, nk.Hover(RADIUS), spare=5, snap=12)
        if route.contacts:
            touched.append(x)
            column = np.linspace((x, 0, 1.5 * RADIUS + 3 * VOXEL), (x, 0, 12), 200)
            assert clearance(column, box_triangles(*WALL)) >= RADIUS, x
    assert touched == [-1.6, -8]


@pytest.mark.parametrize(("x", "is_clear"), [(0.3, False), (-1.6, True)])
def test_a_missions_take_off_is_checked_by_the_radius_and_not_its_tier(yard, x, is_clear):
    home = nk.LatLon(47, 8 + x / 76_056, 400)
    mission = nk.Mission(home, (nk.MissionItem(22, 3, alt=12),), vehicle="copter")
    assert nk.check(yard, mission, RADIUS, origin=ORIGIN, failsafe="continue").ok == is_clear


def test_a_home_on_the_floor_of_the_bounds_and_under_a_roof_must_be_given(tmp_path):
    volume = nk.build(nk.Box((0, 0, 9), (30, 20, 10)), bounds=((0, 0, 0), (30, 20, 12)))
    route = nk.plan(volume, (5, 5, 4), (25, 15, 4), nk.Hover(), spare=1)
    with pytest.raises(nk.InputError, match="no ground under the start"):
        nk.export(route, tmp_path / "a.plan", ORIGIN)
    mission = nk.export(route, tmp_path / "a.plan", ORIGIN, home=0, failsafe="hover")
    unsure = nk.check(volume, tmp_path / "a.plan", origin=ORIGIN, failsafe="hover")  # the roof might be a terrain
    assert (unsure.ok, "give home" in unsure.warnings[0]) == (False, True)
    result = nk.check(volume, mission)
    assert (result.ok, result.home.alt) == (True, pytest.approx(400))


def test_a_start_on_the_ground_under_a_roof_says_that_no_take_off_fits():
    volume = nk.build([nk.Box((0, 0, -1), (40, 20, 0)), nk.Box((0, 0, 1.2), (10, 20, 2))], headroom=20)
    assert "no vertical take-off" in nk.plan(volume, (5, 10, 0), (30, 10, 12), nk.Hover()).message
    assert "no vertical take-off" not in nk.plan(volume, (5, 10, 0), (30, 10, 12)).message
