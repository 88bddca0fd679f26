"""A torpedo's dives, drift and fixes, against distances to the boxes that its seas are built from."""

import pickle
import re
from dataclasses import replace

import numpy as np
import pytest

import navkit as nk

AUV, ORIGIN = nk.Torpedo(drift=0.03), nk.LatLon(63, 10, 0)
BED = (0, 0, -31), (700, 200, -30)
PIER = (500, 0, -30), (520, 120, 5)
GATE = ((500, 0, -30), (520, 91, 5)), ((500, 109, -30), (520, 200, 5))
ENDS = (40, 100, -12), (650, 100, -12)


def sea(*boxes, top=20):
    boxes = [nk.Box(*box) for box in (BED, *boxes)]
    return nk.build(boxes, water=nk.Water(0), voxel_size=1, bounds=(BED[0], (700, 200, top)))


def planned(volume, *ends, vehicle=AUV, **options):
    route = nk.plan(volume, *ends, vehicle, **options)
    assert route.ok, route.message
    return route, route.trajectory.sample(np.linspace(0, route.trajectory.duration, 5000))


def assert_has_room(route, states, boxes):
    along = np.append(0, np.linalg.norm(np.diff(states.position, axis=0), axis=1).cumsum())
    since = along.copy()
    for begin, end in route.trajectory.fixes:
        assert end - begin >= 20
        assert (states.position[(states.time > begin) & (states.time < end), 2] > -0.5).all()
        since = np.where(states.time > begin + 20, (along - np.interp(end, states.time, along)).clip(0), since)
    for box in (BED, *boxes):
        gaps = np.abs(states.position - np.clip(states.position, *box))
        aside = (np.hypot(*gaps[:, :2].T) - route.vehicle.drift * since).clip(0)
        assert np.hypot(aside, gaps[:, 2]).min() >= route.radius + route.spare


def assert_exports(volume, route, path, **options):
    assert nk.check(volume, route, **options)
    nk.export(route, path, ORIGIN)
    found = nk.check(volume, path, origin=ORIGIN, **options)
    assert found, found.message


@pytest.mark.parametrize("band", [nk.DepthBand(15, 25), nk.HeightBand(4, 12)])
def test_it_dives_into_a_band_and_ascends_within_its_pitch(band, tmp_path):
    volume = sea()
    route, states = planned(volume, (40, 100, 0), (650, 100, 0), rules=band)
    assert route.points[[0, -1], 2].tolist() == [0, 0]
    assert (route.legs[0].kind, route.legs[-1].kind) == (nk.LegKind.DIVE, nk.LegKind.SURFACING)
    assert np.abs(states.velocity[:, 2]).max() <= 1.5 * np.sin(np.radians(20)) + 1e-9
    assert states.position[:, 2].max() < 0.01
    assert states.position[np.abs(states.position[:, 0] - 345) < 180, 2].max() <= -15
    assert_exports(volume, route, tmp_path / "dive.plan", rules=band)
    assert not nk.check(volume, route, rules=nk.DepthBand(26, 30))


def test_it_dives_where_the_bounds_end_at_the_surface():
    assert planned(sea(top=0), (40, 100, 0), (300, 100, 0))[1].position[:, 2].min() < -3


def test_drift_takes_no_room_from_its_altitude():
    states = planned(sea(), (40, 100, -25), (650, 100, -25))[1]
    assert states.position[:, 2] == pytest.approx(-25)


def test_it_passes_wider_the_farther_it_has_run_and_does_not_bank(tmp_path):
    volume = sea(PIER)
    route, states = planned(volume, *ENDS)
    assert not route.trajectory.fixes
    assert_has_room(route, states, [PIER])
    x, y, z, w = states.orientation.T
    assert np.abs(w * x + y * z).max() < 1e-12
    assert_exports(volume, route, tmp_path / "wide.plan")


def test_a_detour_that_is_too_hard_to_find_gives_way_to_a_fix(monkeypatch):
    volume, vehicle = sea(PIER), nk.Torpedo(drift=0.01)
    assert not planned(volume, *ENDS, vehicle=vehicle)[0].trajectory.fixes
    monkeypatch.setattr("navkit.vehicles.torpedo.planner._DETOUR_STEPS", -(10**9))
    route, states = planned(volume, *ENDS, vehicle=vehicle)
    assert route.trajectory.fixes
    assert_has_room(route, states, [PIER])


def test_it_surfaces_for_a_fix_in_open_water_before_a_narrow_place(tmp_path):
    hull = (400, 0, 3), (500, 200, 6)
    volume = sea(*GATE, hull)
    route, states = planned(volume, *ENDS, via=[(100, 100, -12)])
    ((_, end),) = route.trajectory.fixes
    assert route.trajectory.sample(end).position[0] < 400
    assert len(route.trajectory.arrivals) == 3
    assert_has_room(route, states, [*GATE, hull])
    assert_exports(volume, pickle.loads(pickle.dumps(route)), tmp_path / "fix.plan")


@pytest.mark.parametrize("is_fence", [False, True])
def test_it_fails_and_says_where_if_it_cannot_surface(is_fence):
    cover = (60, 0, -1), (700, 200, 2)
    volume, rules = (sea(*GATE), nk.NoFly(nk.Box(*cover))) if is_fence else (sea(*GATE, cover), ())
    route = nk.plan(volume, *ENDS, AUV, rules=rules)
    assert route.status is nk.Status.INFEASIBLE
    assert 470 < route.failed_at[0] < 520
    assert route.failure.remedies[0].argument == "drift"


def test_check_finds_what_only_the_drift_meets(tmp_path):
    route, path, gate = planned(sea(), *ENDS)[0], tmp_path / "straight.plan", sea(*GATE)
    nk.export(route, path, ORIGIN)
    for found in nk.check(gate, route), nk.check(gate, path, origin=ORIGIN):
        assert "drifted" in found.message
        assert 470 < found.failed_at[0] < 520
    assert nk.check(gate, path, origin=ORIGIN, drift=0.001)


def test_its_failures_speak_of_no_aircraft():
    steep = nk.Waypoint(ENDS[1], velocity=(1, 0, 1))
    for goal, options in (
        (ENDS[1], {"rules": nk.Flow((2, 0, 0))}),
        (steep, {}),
        (ENDS[1], {"via": [nk.Line([(100, 100, -5), (110, 100, -25)], tolerance=0.5)]}),
    ):
        route = nk.plan(sea(), ENDS[0], goal, AUV, **options)
        assert route.status is nk.Status.INFEASIBLE
        assert not re.search(r"\b(air|wind|wing|bank|max_climb|max_descent)", route.message)
    with pytest.raises(nk.InputError, match="share"):
        replace(AUV, drift=1)


def test_a_navigator_sees_an_edit_that_only_the_drift_reaches():
    volume = nk.build(nk.Box(*BED), water=nk.Water(0), voxel_size=1, radius_tiers=[3], chunk_size=16)
    with nk.Navigator(volume) as navigator:
        route = navigator.plan(ENDS[0], (560, 100, -12), replace(AUV, drift=0.12))
        assert navigator.is_valid(route)
        navigator.add_obstacle(nk.Box((550, 152, -20), (555, 157, -5)))
        navigator.update()
        assert not navigator.is_valid(route)
