"""Take-offs and landings, as `plan` makes them and as `check` judges them."""

import numpy as np
import pytest
from support.mission_samples import ORIGIN, at, checked
from support.mission_site import GROUND, LAND, RETURN, UP

import navkit as nk
from navkit.autopilots.mission import MissionItem

WIRE = nk.Box((30.1, -60, 10.1), (30.12, 60, 10.12))
HIGH = MissionItem(22, 3, alt=20)
pytestmark = pytest.mark.filterwarnings("ignore::navkit.NavkitWarning")


@pytest.fixture(scope="module")
def wired():
    return nk.build([GROUND, WIRE], headroom=30, hierarchy=False)


def test_a_goal_by_a_wire_is_no_landing(wired):
    route = nk.plan(wired, (0, 0, 0), (30.4, 0, 10.7), nk.Hover(), snap=2)
    assert [contact.kind for contact in route.contacts] == [nk.LegKind.TAKEOFF]
    assert [move.name for move in route.moves] == ["goal"]


def test_a_vehicle_may_land_on_the_post_that_it_left(tmp_path):
    volume = nk.build([GROUND, nk.Box((0.1, 0.1, 0), (0.4, 0.4, 3))], headroom=20)
    route = nk.plan(volume, (0.25, 0.25, 3), (20, 0, 9), nk.Hover(), snap=2, return_to_start=True)
    assert route.legs[-1].kind is nk.LegKind.LANDING
    assert "ends with a landing" in nk.export(route, tmp_path / "a.plan", ORIGIN).message
    assert nk.check(volume, tmp_path / "a.plan", origin=ORIGIN)


def test_a_landing_by_a_wire_is_not_clear(wired):
    result = checked(wired, HIGH, at(30.4, 0, 20), LAND)
    assert result.item == 3
    assert not checked(wired, HIGH, at(33, 0, 20), LAND)
    assert checked(wired, HIGH, at(37, 0, 20), LAND)


def test_a_landing_at_home_must_reach_it():
    volume = nk.build([GROUND, nk.Box((-5, -5, 6), (5, 5, 7))], headroom=30, hierarchy=False)
    out = MissionItem(22, 3, alt=3), at(20, 0, 3), at(20, 0, 20)
    assert checked(volume, *out, at(0, 0, 20), LAND, position_error=0).item == 5
    assert checked(volume, *out, at(2, 0, 20), LAND, position_error=0)


@pytest.mark.parametrize(("voxel_size", "height"), [(0.5, 1.2), (0.5, 1.9), (5, 12)])
@pytest.mark.parametrize("home", [None, 0])
def test_a_low_roof_is_not_the_ground(voxel_size, height, home):
    roof = nk.Box((-9, -9, height), (9, 9, height + 0.02))
    volume = nk.build([GROUND, roof], voxel_size=voxel_size, headroom=40, hierarchy=False)
    assert checked(volume, MissionItem(22, 3, alt=35), home=home).item == 1


def test_no_take_off_is_exported_through_a_low_roof(tmp_path):
    volume = nk.build([GROUND, nk.Box((-9, -9, 1.1), (9, 9, 1.2))], headroom=20)
    route = nk.plan(volume, (0, 0, 9), (20, 0, 9), nk.Hover())
    with pytest.raises(nk.InputError, match="no way is proved from home"):
        nk.export(route, tmp_path / "a.plan", ORIGIN, home=0, failsafe="hover")


def test_a_home_on_the_floor_under_a_surface_is_in_doubt():
    corners = [(x, y, z) for x, z in [(-20, 20), (20, 20), (100, 0)] for y in (-20, 20)]
    hill = nk.Mesh(corners, [(0, 1, 2), (1, 3, 2), (2, 3, 4), (3, 5, 4)], "none")
    volume = nk.build([hill, nk.Box((5, -20, 28), (8, 20, 32))], headroom=20, hierarchy=False)
    assert checked(volume, UP, at(15, 0, 10)).home.alt == pytest.approx(508, abs=0.5)
    assert not checked(volume, UP, at(15, 0, 10))
    assert "may be a roof" in checked(volume, UP, at(-15, 0, 10)).warnings[0]


def test_a_fence_holds_down_to_the_ground(wired):
    carpet = nk.NoFly(nk.Box((-25, -5, -1), (-15, 5, 0.1)))
    assert "NoFly" in checked(wired, UP, at(-20, 0, 10), LAND, rules=carpet).message
    assert checked(wired, UP, planned=(-20, 0, 0), rules=carpet).item == 1
    assert checked(wired, UP, at(-30, 0, 10), LAND, rules=carpet)


@pytest.mark.parametrize(
    ("items", "fault"),
    [
        ((HIGH, at(-20, 0, 20), LAND), None),
        ((HIGH, at(-20, 0, 20), RETURN), None),
        ((UP,), 1),
        ((HIGH, at(-20, 0, 10), LAND), 2),
        ((HIGH, at(-20, 20, 20), LAND), 3),
    ],
)
def test_a_band_lets_a_vehicle_rise_to_it_and_land(wired, items, fault):
    rules = nk.HeightBand(15, 28), nk.NoFly(nk.Box((-25, 15, 0), (-15, 25, 6)))
    result = checked(wired, *items, rules=rules)
    assert result.item == fault
    assert ("HeightBand" in result.message) == (fault in (1, 2))


@pytest.mark.parametrize("x", [-40, 0])
def test_a_routes_own_columns_are_checked(x):
    band = nk.HeightBand(20, None)
    volume = nk.build(GROUND, headroom=30, hierarchy=False)
    route = nk.plan(volume, (-40, 0, 0), (0, 0, 0), nk.Hover(), snap=3, rules=band)
    assert "counts as ground" in nk.check(volume, route, rules=band).message
    slab = nk.Box((x - 3, -3, 10), (x + 3, 3, 11))
    covered = nk.check(nk.build([GROUND, slab], bounds=volume.bounds, hierarchy=False), route)
    assert (covered.ok, covered.leg) == (False, 0 if x else len(route.legs) - 1)
    assert not nk.check(volume, route, rules=nk.NoFly(slab))


@pytest.mark.parametrize("rise", [0, 0.7])
@pytest.mark.parametrize("seed", range(3))
def test_a_place_in_the_ground_is_never_moved_under_it(rise, seed):
    """The sheet has a rim, round which its underside can be reached."""
    corners = [(x, y, rise * x - 0.004) for x in (0, 30) for y in (0, 30)]
    sheets = [nk.Mesh(np.add(corners, (0, 0, lift)), [(0, 1, 2), (1, 3, 2)]) for lift in (0, 0.01)]
    volume = nk.build(sheets, bounds=((0, 0, -9), (36, 30, 30)), hierarchy=False)
    for x, y in np.random.default_rng(seed).uniform(3, 27, (10, 2)):
        end = nk.plan(volume, (15, 15, 25), (x, y, rise * x - 0.004), snap=2).points[-1]
        assert end[2] > rise * end[0]


@pytest.mark.parametrize("seed", range(9))
def test_exported_take_offs_and_landings_are_clear(tmp_path, seed):
    """On rough ground among posts, from places on the voxels' planes, which rounding moves off either way."""
    rng = np.random.default_rng(seed)
    heights, size = rng.uniform(0, 1.5, (15, 15)), rng.choice([0.25, 0.5, 1])
    corners = rng.uniform((0, 0, 0), (30, 30, 5), (25, 3))
    posts = [nk.Box(low, low + rng.uniform(0.05, 1.5, 3)) for low in corners]
    world = [nk.Terrain(heights, (0, 0), 2), *posts]
    volume = nk.build(world, voxel_size=size, radius_tiers=(0.5, 1), bounds=((0, 0, -1), (28, 28, 25)))
    rules = [nk.NoFly(nk.Box((10, 10, 0), (14, 14, 2))), nk.HeightBand(3, 20)][: seed % 3]
    contacts = 0
    for _ in range(15):
        ends = np.column_stack([rng.integers(2, 26, (2, 2)), [24, 24]]).astype(float)
        ends[:, 2] -= volume.raycast(ends, (0, 0, -1)) + 0.01
        route = nk.plan(volume, *ends, nk.Hover(), snap=5, spare=rng.choice([1, 1.5]), rules=rules)
        if route.contacts and route.legs[0].kind is nk.LegKind.TAKEOFF:
            nk.export(route, tmp_path / "a.plan", ORIGIN, failsafe="hover")
            options = {"rules": rules, "origin": ORIGIN, "failsafe": "hover", "position_error": 0}
            result = nk.check(volume, tmp_path / "a.plan", **options)
            assert result, result.message
            contacts += len(route.contacts)
    assert contacts
