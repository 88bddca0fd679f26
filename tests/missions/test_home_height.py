"""A mesh's ground is known only to a voxel. Heights above home must then err upward."""

import numpy as np
import pytest
from support.mission_samples import ORIGIN, WAYPOINT, at, mission_of, up
from support.worlds import mesh_of, quad

import navkit as nk

TRUE_GROUND, PAD = 0.1, nk.AboveGround((0, 0), 0)


def site(half, voxel, *more):
    ground = mesh_of(quad((-half, -half, TRUE_GROUND), (2 * half, 0, 0), (0, 2 * half, 0)))
    return nk.build([ground, *more], voxel_size=voxel, bounds=((-half, -half, -voxel), (half, half, 20 * voxel)))


@pytest.mark.parametrize(("start", "home"), [(PAD, None), (PAD, PAD), ((0, 0, 4), None), ((0, 0, 30), PAD)])
def test_a_copter_flies_no_lower_than_planned(tmp_path, start, home):
    route = nk.plan(site(60, 4), start, (40, 0, 30), nk.Hover())
    mission = nk.export(route, tmp_path / "a.plan", ORIGIN, home=home)
    assert TRUE_GROUND + mission.items[-1].alt == pytest.approx(30.1)
    assert "up to 4 m higher" in mission.message


def test_a_home_that_is_given_as_a_height_is_trusted(tmp_path):
    route = nk.plan(site(60, 4), PAD, (40, 0, 30), nk.Hover())
    assert nk.export(route, tmp_path / "a.plan", ORIGIN, home=3.5).items[-1].alt == pytest.approx(26.5)


def test_a_ceiling_must_leave_room_for_a_higher_home(tmp_path):
    route = nk.plan(site(60, 8), PAD, (40, 0, 44), nk.Hover(), rules=nk.HeightBand(None, 48, "datum"))
    with pytest.raises(nk.InputError, match="no room to be flown that much higher"):
        nk.export(route, tmp_path / "a.plan", ORIGIN)


def test_a_plane_flies_no_lower_than_planned_and_lands_at_the_height_of_home(tmp_path):
    route = nk.plan(site(1200, 16), nk.Runway(PAD, 90), (500, 500, 90), nk.FixedWing(), return_to_start=True)
    items = nk.export(route, tmp_path / "a.plan", ORIGIN, failsafe="continue").items
    assert TRUE_GROUND + max(item.alt for item in items if item.command == WAYPOINT) == pytest.approx(90.1)
    assert np.abs(items[-1].alt) < 0.05


def test_check_does_not_take_home_for_the_top_of_its_voxel():
    volume = site(60, 4, nk.Box((20, -9, 0), (30, 9, 19.9)))
    options = {"origin": ORIGIN, "home": PAD, "failsafe": "continue", "position_error": 0}
    assert not nk.check(volume, mission_of(up(19), at(45, 0, 19)), **options)
    assert nk.check(volume, mission_of(up(27), at(45, 0, 27)), **options)
