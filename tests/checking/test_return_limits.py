"""Whether a mission and its failsafe keep to ceilings, tabus and tethers, and whether the remedies work."""

import math
import re

import numpy as np
import pytest
from support.mission_samples import LOITER, ORIGIN, at, checked, mission_of, up
from support.mission_site import GROUND, RETURN, TOWER, UP

import navkit as nk

OUT = (UP, at(40, 0, 10))
HOME = (0, 0, -0.1)


@pytest.fixture(scope="module")
def field():
    """Its top is at about 20 m, so a higher return is above the bounds."""
    return nk.build(GROUND, voxel_size=0.5, headroom=20, hierarchy=False)


def returning(volume, *items, **options):
    return checked(volume, *items, planned=HOME, **{"failsafe": "return"} | options)


def remedy_of(message):
    name, value = re.search(r"give (return_height|failsafe)='?(\w+)", message).groups()
    return {name: int(value) if value.isdigit() else value}


@pytest.mark.parametrize("ceiling", [12, 40])
@pytest.mark.parametrize("kind", [{}, {"above": "datum"}, {"measure": "distance"}])
def test_a_return_keeps_under_a_ceiling_even_above_the_bounds(field, ceiling, kind):
    ceiling = min(ceiling, 30) if "measure" in kind else ceiling
    band = nk.HeightBand(5, ceiling, **kind)
    found = returning(field, *OUT, rules=band, return_height=ceiling + 0.3)
    assert found.verdict == "not clear"
    assert "A failsafe return" in found.message
    assert repr(band) in found.message
    remedy = remedy_of(found.message)
    assert ceiling - 2 <= remedy["return_height"] <= ceiling
    assert returning(field, *OUT, rules=band, **remedy).ok  # though it lands through the floor


def test_a_level_return_from_a_ridge_is_too_high_over_the_valley():
    volume = nk.build([GROUND, nk.Box((25, -60, 0), (60, 60, 15))], voxel_size=0.5, headroom=30, hierarchy=False)
    items = up(24), at(40, 0, 24), at(40, 0, 35)
    assert returning(volume, *items, rules=nk.HeightBand(None, 37)).ok
    band = nk.HeightBand(None, 30)
    for height in None, 1, "least":
        found = returning(volume, *items, rules=band, return_height=height)
        assert (found.verdict, remedy_of(found.message)) == ("not clear", {"failsafe": "hover"})
    assert returning(volume, *items, rules=band, failsafe="hover").ok


def test_a_return_is_not_raised_through_a_ceiling():
    volume = nk.build([GROUND, TOWER], voxel_size=0.5, headroom=30, hierarchy=False)
    items, least = (UP, at(20, 20, 10), at(40, 0, 10)), {"return_height": "least"}
    assert returning(volume, *items, rules=nk.HeightBand(None, 35, "datum"), **least).ok
    found = returning(volume, *items, rules=nk.HeightBand(None, 28, "datum"), **least)
    assert "keeps to rules[0], HeightBand" in found.message
    assert remedy_of(found.message) == {"failsafe": "hover"}


def test_a_return_keeps_off_a_tabu(field):
    items = UP, at(20, 20, 10), at(40, 0, 10)
    assert not returning(field, *items, rules=nk.Tabu((0, 0, 15), (40, 0, 15), radius=2))
    assert returning(field, *items, rules=nk.Tabu((0, -20, 15), (40, -20, 15), radius=2))


@pytest.mark.parametrize("failsafe", ["return", "hover"])
def test_the_return_that_ends_a_mission_is_told_a_lower_height(field, failsafe):
    options = {"rules": nk.HeightBand(None, 13, "datum"), "failsafe": failsafe}
    found = returning(field, *OUT, RETURN, **options)
    assert (found.verdict, found.item, remedy_of(found.message)) == ("not clear", 3, {"return_height": 13})
    assert returning(field, *OUT, RETURN, **options, return_height=13).ok


@pytest.mark.parametrize(
    ("options", "remedy"),
    [({}, "return_height"), ({"autopilot": "px4"}, "return_height"), ({"model": "M3E"}, "failsafe")],
)
def test_export_refuses_with_a_remedy_that_works(field, tmp_path, options, remedy):
    route = nk.plan(field, HOME, (40, 0, 8), nk.Hover(), rules=nk.HeightBand(None, 12))
    file = tmp_path / ("a.kmz" if "model" in options else "a.plan")
    with pytest.raises(nk.InputError, match=r"A failsafe return .* HeightBand") as refusal:
        nk.export(route, file, ORIGIN, **options)
    assert not file.exists()
    assert list(given := remedy_of(str(refusal.value))) == [remedy]
    assert nk.check(field, nk.export(route, file, ORIGIN, **options, **given)).ok
    if remedy == "return_height":
        assert nk.export(route, file, ORIGIN, **options, return_height="least").return_height == given[remedy] < 12


def test_a_planes_return_keeps_under_a_ceiling():
    volume = nk.build(nk.Box((-500, -500, -8), (600, 500, -0.1)), voxel_size=8, headroom=80, hierarchy=False)
    items = at(0, 0, 60), at(60, 0, 60), at(200, 0, 60, LOITER, params=(0, 0, 100, 0))
    options = {"vehicle": "plane", "rules": nk.HeightBand(None, 90, "datum")}
    found = returning(volume, *items, **options)
    assert "A failsafe return at 100 m" in found.message
    remedy = remedy_of(found.message)
    assert 80 <= remedy["return_height"] <= 90
    assert returning(volume, *items, **options, **remedy).ok
    found = returning(volume, *items, vehicle="plane", rules=nk.Tether((0, 0, 60), 5000))
    assert remedy_of(found.message) == {"failsafe": "continue"}


def test_a_return_must_not_run_out_of_cable(field):
    needed = math.hypot(40, 19)
    assert returning(field, *OUT, rules=nk.Tether(HOME, needed + 2.5), return_height=19).ok
    short = nk.Tether(HOME, needed - 0.1)
    found = returning(field, *OUT, rules=short, return_height=19)
    assert repr(short) in found.message
    assert returning(field, *OUT, rules=short, **remedy_of(found.message)).ok
    assert not returning(field, *OUT, rules=nk.Tether(HOME, math.hypot(40, 60) - 0.1), return_height=60)


def test_a_returns_cable_goes_round_the_geometry():
    volume = nk.build([GROUND, nk.Box((-60, 12, 0), (20, 14, 48))], voxel_size=2, headroom=4, hierarchy=False)
    items, anchor = (UP, at(8, 0, 10)), (0, 20, 2)
    round_the_end = math.hypot(math.hypot(20, 6) + 2 + math.hypot(20, 12), 40 - 2)  # to the point over home
    for spare in -0.1, 10:
        options = {
            "rules": nk.Tether(anchor, round_the_end + spare),
            "parameters": {"RTL_ALT": 4000, "RTL_CONE_SLOPE": 0},
        }
        assert returning(volume, *items, **options, failsafe="hover").ok
        assert returning(volume, *items, **options).ok == (spare > 0)


@pytest.mark.parametrize(("failsafe", "needed"), [("hover", 50), ("land", 60), ("return", 110), ("retrace", 100)])
def test_a_fibre_must_last_for_the_failsafe(field, failsafe, needed):
    for spare in -1, 3:
        fibre = nk.Tether(HOME, needed + spare, reels_in=False)
        assert returning(field, *OUT, rules=fibre, failsafe=failsafe).ok == (spare > 0)


def test_a_failsafe_landing_must_not_run_out_of_cable(field):
    items, anchor = (up(18), at(10, 0, 18)), np.array([0, 0, 18])
    for length, is_clear in (math.hypot(10, 18) - 0.1, False), (math.hypot(10, 18) + 2, True):
        assert returning(field, *items, rules=nk.Tether(anchor, length), failsafe="land").ok == is_clear
    assert returning(field, *items, rules=nk.Tether(anchor, math.hypot(10, 18) - 0.1), failsafe="hover").ok


def test_a_failsafe_ascent_must_not_run_out_of_cable():
    """The cable runs from a cage on the seabed, so it is longest at the surface."""
    sea = nk.build(nk.Box((-40, -40, -21), (40, 40, -20)), water=nk.Water(level=0), voxel_size=1, hierarchy=False)
    items, needed = (at(0, 0, -12), at(20, 0, -12)), math.hypot(20, 15)
    for spare in -0.1, 2:
        options = {"vehicle": "sub", "rules": nk.Tether((0, 0, -15), needed + spare)}
        assert checked(sea, *items, **options).ok
        found = checked(sea, *items, **options, failsafe="land")
        assert (found.ok, "A failsafe ascent" in found.message) == (spare > 0, spare < 0)


def test_a_return_must_not_wrap_the_cable():
    """The flight goes round one side of a mast, and the straight way home passes its other side."""
    volume = nk.build([GROUND, nk.Box((18, 8, 0), (22, 12, 48))], voxel_size=2, headroom=4, hierarchy=False)
    tether, out = nk.Tether(HOME, 500), (UP, at(10, 24, 10), at(40, 24, 10))
    for items, is_clear in ((UP, at(40, -6, 10)), True), ((*out, at(40, -6, 10)), False):
        assert returning(volume, *items, rules=tether, failsafe="hover").ok
        found = returning(volume, *items, rules=tether)
        assert (found.ok, f"keep to rules[0], {tether!r}" in found.message) == (is_clear, not is_clear)


def test_a_takeoff_keeps_off_a_tabu(field):
    route = nk.plan(field, HOME, (40, 0, 18), nk.Hover(), rules=nk.HeightBand(14, None))
    for y, is_clear in (0, False), (5, True):
        tabu = nk.Tabu((-10, y, 6), (10, y, 6), radius=1)
        assert nk.check(field, route, rules=tabu).ok == is_clear
        assert returning(field, up(15), at(40, 0, 15), rules=tabu).ok == is_clear


@pytest.mark.parametrize(("name", "limit"), [("FENCE_ALT_MAX", 10), ("FENCE_RADIUS", 40)])
def test_a_flight_keeps_within_the_autopilots_own_fence(field, name, limit):
    parameters = {"FENCE_ENABLE": 1, name: limit}
    found = returning(field, *OUT, parameters=parameters)
    assert found.verdict == "not clear"
    higher = int(re.search(rf"{name}.* set that to (\d+)", found.message)[1])
    for change in {name: higher}, {"FENCE_ENABLE": 0}, {"FENCE_TYPE": 4}:
        assert returning(field, *OUT, parameters=parameters | change).ok


def test_another_autopilot_than_the_missions_is_refused(field):
    with pytest.raises(nk.InputError, match="the mission is for ardupilot"):
        nk.check(field, mission_of(*OUT), origin=ORIGIN, autopilot="px4")
