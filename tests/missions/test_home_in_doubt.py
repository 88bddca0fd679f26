"""A mission is clear from each height that its home may have, and is not flown in the air under the sea."""

import re

import numpy as np
import pytest
from support.mission_samples import at, checked, flown, loaded, up

import navkit as nk

FLOOR = nk.Box((-60, -60, -4), (60, 60, -0.1))
pytestmark = pytest.mark.filterwarnings("error")


@pytest.mark.parametrize("altitude", ["relative", "amsl"])
def test_a_return_from_a_higher_home_must_be_clear(tmp_path, altitude):
    """Home is taken to be at z=-4, and may be at 0. The return passes under a deck that the flight goes round."""
    volume = nk.build([FLOOR, nk.Box((-8, -8, 48), (8, 8, 52))], bounds=((-60, -60, -4), (60, 60, 80)), voxel_size=4)
    route = nk.plan(volume, (-40, 0, 20), (40, 0, 20), nk.Hover())
    loaded(route, tmp_path, home=-4, return_height=41, altitude=altitude)
    loaded(route, tmp_path, return_height=36, altitude=altitude)
    with pytest.raises(nk.InputError, match="up to 4 m above the assumed home, and its failsafe has no room"):
        loaded(route, tmp_path, return_height=41, altitude=altitude)


@pytest.mark.parametrize(("ceiling", "given", "remedy"), [(60, 70, 60), (39, 15, "hover"), (39, 38, "hover")])
def test_a_return_height_is_named_only_if_it_is_safe_from_every_home(tmp_path, ceiling, given, remedy):
    """Home is taken to be at z=-4, and may be at 0. From the lower, a return needs 38 m to pass over the tower."""
    volume = nk.build([FLOOR, nk.Box((-4, -4, -1), (4, 4, 27.9))], bounds=((-60, -60, -4), (60, 60, 80)), voxel_size=4)
    route = nk.plan(volume, (-40, 0, 12), (40, 0, 12), nk.Hover(), rules=nk.HeightBand(None, ceiling, "datum"))
    name = "failsafe" if remedy == "hover" else "return_height"
    with pytest.raises(nk.InputError, match=f"give {name}={remedy!r}"):
        loaded(route, tmp_path, return_height=given)
    assert loaded(route, tmp_path, **{name: remedy})


def test_the_margin_for_the_map_does_not_cover_a_ceiling(tmp_path):
    volume = nk.build(FLOOR, bounds=((-60, -60, -4), (60, 60, 50)), voxel_size=1)
    route = nk.plan(volume, (-40, 0, 20), (40, 0, 29.9), nk.Hover(), rules=nk.HeightBand(None, 30, "datum"))
    loaded(route, tmp_path, home=0)
    with pytest.raises(nk.InputError, match=r"no room to be flown that much higher under .*HeightBand"):
        loaded(route, tmp_path)


def test_a_flight_over_a_wall_leaves_its_ceiling_room_for_a_higher_home(tmp_path):
    wall = nk.Box((-2, -60, -1), (2, 60, 20))
    volume = nk.build([FLOOR, wall], bounds=((-60, -60, -4), (60, 60, 50)), voxel_size=1)
    route = nk.plan(volume, (-40, 0, 10), (40, 0, 10), nk.Hover(), rules=nk.HeightBand(None, 30, "datum"))
    assert flown(loaded(route, tmp_path, failsafe="hover"))[1][:, 2].max() + 1 <= 30.5


@pytest.mark.parametrize("place", [(-40, 0), (-50, 20)])
def test_a_home_above_the_ground_needs_room_to_be_armed_on_the_ground(tmp_path, place):
    volume = nk.build([FLOOR, nk.Box((-2, -60, -1), (2, 60, 20))], voxel_size=1, headroom=30)
    route = nk.plan(volume, (-40, 0, 30), (40, 0, 30), nk.Hover())
    with pytest.warns(nk.NavkitWarning, match="above the map's ground"):
        loaded(route, tmp_path, home=(*place, 1), failsafe="hover")
    with pytest.raises(nk.InputError, match=r"12 m above the map's ground.*lower|no ground at home"):
        loaded(route, tmp_path, home=(*place, 12), failsafe="hover")


def test_a_home_on_a_quay_needs_room_for_a_dive_from_the_water(tmp_path):
    sea = nk.build(nk.Box((-40, -40, -21), (40, 40, -20)), water=nk.Water(level=0), voxel_size=1, headroom=30)
    shallow, deep = (nk.plan(sea, (0, 0, z), (30, 0, z), nk.Hover(), domain="underwater") for z in (-10, -15))
    with pytest.warns(nk.NavkitWarning, match="above the volume's water level"):
        loaded(shallow, tmp_path, home=4)
    with pytest.raises(nk.InputError, match=r"4 m above the map's water level.*that much lower"):
        loaded(deep, tmp_path, home=4)


def over_flat_ground(z, height, **options):
    volume = nk.build(nk.Terrain(np.full((10, 10), float(z)), cell_size=10), voxel_size=2, headroom=80, **options)
    return nk.plan(volume, (20, 20, z + height), (80, 80, z + height), nk.Hover())


@pytest.mark.parametrize(
    ("z", "height", "origin"),
    [(-40, 15, (54, 3, 0)), (-40, 60, (54, 3, 0)), (0, 15, (54, 3, -40)), (-29, 15, (45, 50, 0))],
    ids=["in the North Sea", "from its bed", "by the origin", "in the Caspian"],
)
def test_no_air_mission_is_written_under_the_sea(tmp_path, z, height, origin):
    with pytest.raises(nk.InputError, match=r"taken for a seabed: build with water=Water\(level\) at a level of 4?0,"):
        loaded(over_flat_ground(z, height), tmp_path, nk.LatLon(*origin))


@pytest.mark.parametrize(("z", "origin"), [(-6, (52, 4.4, 0)), (-40, (47, 8, 488))], ids=["polder", "under the origin"])
def test_low_land_is_flown_over(tmp_path, z, origin):
    assert loaded(over_flat_ground(z, 15), tmp_path, nk.LatLon(*origin))[0].z == z + origin[2]


def test_no_air_mission_is_proved_under_the_sea():
    seabed = nk.Terrain(np.full((10, 10), -520.0), cell_size=10)  # the origin's altitude is 488 m
    for water, verdict in ((), "unproved"), (nk.Water(-521), "clear"):
        volume = nk.build(seabed, voxel_size=2, headroom=80, water=water)
        found = checked(volume, up(15), at(70, 70, 15), planned=(20, 20, -520))
        assert (found.verdict, "taken for a seabed" in found.message) == (verdict, not water)


def test_a_pit_is_flown_in_once_it_is_said_to_be_dry(tmp_path):
    origin = nk.LatLon(50.9, 6.5, 0)
    with pytest.raises(nk.InputError, match="If it is dry land") as refusal:
        loaded(over_flat_ground(-200, 15), tmp_path, origin)
    water = nk.Water(int(re.findall(r"level of (-?\d+)", str(refusal.value))[-1]))
    assert loaded(over_flat_ground(-200, 15, water=water), tmp_path, origin)[0].z == -200
