"""Whether take-offs, landings, dives and runways still hold after an edit, against distances worked out by hand."""

import pickle

import numpy as np
import pytest

import navkit as nk

GROUND = nk.Box((-40, -30, -3), (40, 30, -0.1))
HOME, PAD = (-20.2, 0.2, 0), (20.2, 0.2, 0)
TAKEOFF, LANDING = nk.LegKind.TAKEOFF, nk.LegKind.LANDING


def field(*sources, **options):
    return nk.Navigator(nk.build([GROUND, *sources], bounds=((-40, -30, -3), (40, 30, 40)), **options))


def holds_with(navigator, route, source):
    handle = navigator.add_obstacle(source)
    answers = navigator.is_valid(pickle.loads(pickle.dumps(route))), navigator.is_valid(route)
    navigator.remove_obstacle(handle)
    assert navigator.is_valid(route)
    assert answers[0] == answers[1]
    return answers[0]


def speck(place, north, up):
    return nk.Points([np.add(place, (0, north, up))])


@pytest.mark.parametrize(
    ("place", "spare", "room"), [(HOME, None, 2), (PAD, None, 6), (HOME, 0.5, 1), (PAD, 0.5, 1), (PAD, 3, 3.5)]
)
def test_a_column_keeps_its_room_down_to_the_ground(place, spare, room):
    navigator = field()
    route = navigator.plan(HOME, PAD, nk.Hover(), spare=spare)
    assert [contact.kind for contact in route.contacts] == [TAKEOFF, LANDING]
    for up in (0.2, 0.7, 2.2, 5.2):
        found = [holds_with(navigator, route, speck(place, north, up)) for north in (0, 0.4, room - 0.05, room + 0.6)]
        assert found == [False, False, False, True]


@pytest.mark.parametrize("place", [HOME, PAD])
def test_a_pad_needs_its_ground(place):
    navigator = field()
    route = navigator.plan(HOME, PAD, nk.Hover())
    navigator.clear(nk.Box(np.add(place, (3, 3, -1)), np.add(place, (5, 5, 1))))
    assert navigator.is_valid(route)
    navigator.clear(nk.Box(np.subtract(place, 1), np.add(place, 1)))
    assert not navigator.is_valid(route)


def test_a_pad_may_be_an_obstacle():
    navigator = field()
    deck = navigator.add_obstacle(nk.Box((10, -10, 0), (30, 10, 3.9)))
    route = navigator.plan(HOME, (20.2, 0.2, 4), nk.Hover())
    assert holds_with(navigator, route, nk.Box((0, 20, -9), (1, 21, 3)))
    navigator.remove_obstacle(deck)
    assert not navigator.is_valid(route)


def test_the_way_out_from_a_wall_widens():
    navigator = field(nk.Box((-17, -20, 0), (-10, 20, 39)))
    route = navigator.plan(HOME, (-33, 0, 20), nk.Hover())
    assert [contact.kind for contact in route.contacts] == [TAKEOFF, TAKEOFF]
    assert holds_with(navigator, route, speck(HOME, 3, 2))
    assert not holds_with(navigator, route, speck(route.points[1], 0, 2.2))


def test_a_column_feels_an_obstacle_beyond_the_bounds():
    navigator = field(radius_tiers=2)
    route = navigator.plan((-39, 0.2, 0), (0, 0, 20), nk.Hover(), spare=1.5)
    assert holds_with(navigator, route, nk.Box((0, 33, 3), (1, 34, 4)))
    assert not holds_with(navigator, route, nk.Box((-41, 0, 3), (-40.6, 1, 4)))


def test_a_column_on_other_voxels_is_not_proved():
    route = field(voxel_size=1).plan(HOME, PAD, nk.Hover())
    assert (route.ok, field().is_valid(route)) == (True, False)


@pytest.mark.parametrize("place", [HOME, PAD])
def test_a_dive_and_an_ascent_keep_their_room(place):
    navigator = nk.Navigator(nk.build(nk.Box((-40, -30, -21), (40, 30, -20)), water=nk.Water(0)))
    route = navigator.plan(HOME, PAD, nk.Hover(), domain="underwater", via=[(0, 0, -10)])
    assert [contact.kind for contact in route.contacts] == [nk.LegKind.DIVE, nk.LegKind.SURFACING]
    assert [holds_with(navigator, route, speck(place, north, 0.2)) for north in (0, 1.9, 2.6)] == [False, False, True]


@pytest.mark.parametrize("place", [(-500, 6, 0), (500, -30, 0)], ids=["launch", "undershoot"])
def test_a_runway_keeps_its_room_and_its_ground(place):
    navigator = nk.Navigator(nk.build(nk.Box((-900, -900, -8), (900, 900, -0.1)), voxel_size=2, headroom=120))
    route = navigator.plan(nk.Runway((-500, 0, 0), 0), nk.Runway((500, 0, 0), 0), nk.FixedWing(), spare=10)
    assert [contact.kind for contact in route.contacts] == [TAKEOFF, LANDING]
    room = route.radius + 0.6 * route.spare
    stones = [nk.Points([np.add(place, (east, 0, 1))]) for east in (0, room - 0.5, room + 2.5)]
    assert [holds_with(navigator, route, stone) for stone in stones] == [False, False, True]
    navigator.clear(nk.Box((place[0] - 4, -40, -4), (place[0] + 4, 4, 4)))
    assert not navigator.is_valid(route)
