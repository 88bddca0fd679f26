"""A kernel must not pass a curve wrongly, run without end, or answer by what it was asked before."""

import math
import signal

import numpy as np
import pytest

import navkit as nk
from navkit._core.collision.collision import first_fault
from navkit._core.walk.walk import Floors


@pytest.fixture(scope="module")
def floor():
    return nk.build(nk.Box((0, 0, 0), (20, 20, 0)), bounds=((0, 0, 0), (20, 20, 10)))


@pytest.mark.parametrize("value", [math.nan, math.inf])
@pytest.mark.parametrize("control", range(4))
def test_a_cubic_that_is_not_finite_is_never_clear(floor, control, value):
    controls = np.full((1, 4, 3), 10.0)
    assert first_fault(floor.internal.occupancy, controls) is None
    controls[0, control, 1] = value
    assert first_fault(floor.internal.occupancy, controls) is not None


def test_a_snap_from_far_under_the_ground_ends(floor):
    route = nk.plan(floor, (5, 5, -1e18), (15, 15, 5), snap=1e19)
    assert route.ok
    assert nk.check(floor, route)


def test_stops_that_lack_the_spare_do_not_cost_the_legs_between_them_theirs():
    """The stops come in no order along x, by which they are looked up."""
    wall = nk.Box((0, 10, 0), (40, 10, 4))
    volume = nk.build([nk.Box((0, 0, 0), (40, 20, 0)), wall], bounds=((0, 0, 0), (40, 20, 10)))
    stops = [(x, 3 + 14 * (index % 2), 1.001) for index, x in enumerate((35, 5, 25, 10, 30, 15, 20))]
    flight = nk.plan(volume, stops[0], stops[-1], nk.Hover(), via=stops[1:-1]).trajectory
    places = flight.sample(np.linspace(0, flight.duration, 5000)).position
    above = places[np.abs(places[:, 1] - 10) < 1]
    assert above[:, 2].min() >= 5.04  # the tier is blocked up to 5 m, and the default spare is 5 cm


def test_a_flow_field_does_not_depend_on_what_was_sampled_first():
    rng = np.random.default_rng(0)
    cubes = rng.random((4, 8, 8, 2))[3] < 0.2
    cubes[0, 0, 0] = False
    volume = nk.build(nk.Voxels(np.kron(cubes, np.ones((4, 4, 4), bool))), voxel_size=1, radius_tiers=0)
    points = np.argwhere(~cubes) * 4 + 2.0
    expected = nk.flow_field(volume, (2, 2, 2)).sample(points)
    for first in points[:8]:
        field = nk.flow_field(volume, (2, 2, 2))
        field.sample(first)
        assert all(map(np.array_equal, field.sample(points), expected))


@pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="needs a timer's signal")
def test_signals_are_handled_during_a_look_at_every_column():
    empty = nk.build(nk.Box((0, 0, 0), (1, 1, 0)), bounds=((0, 0, 0), (2000, 2000, 4)), voxel_size=1, radius_tiers=0)
    gait = {"radius": 5, "height": 3, "step": 1, "slope": 1, "drop": 1, "waist": 2}
    floors, handled = Floors(empty.internal.occupancy, None, None, gait), []
    before = signal.signal(signal.SIGVTALRM, lambda *_: handled.append(None))
    signal.setitimer(signal.ITIMER_VIRTUAL, 0.001, 0.001)
    try:
        assert floors.nearest((0, 0, 0), math.inf) is None
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, before)
    assert len(handled) > 3  # those that come during one call of a kernel would count as one
