"""`check`, on paths from elsewhere."""

import numpy as np
import pytest
from support.worlds import build_map, clutter

import navkit as nk
from navkit._core.collision.collision import first_fault

BOUNDS = ((0, 0, 0), (60, 60, 20))


@pytest.fixture(scope="module")
def walled():
    """Its tier is blocked from x = 29 to 31, where y is below 41."""
    return nk.build(nk.Box((30, 0, 0), (30, 40, 20)), bounds=BOUNDS)


def test_it_finds_where_legs_first_are_not_clear(walled):
    assert nk.check(walled, [(5, 5, 5), (5, 50, 5), (55, 50, 5)], 0.5)
    fault = nk.check(walled, [(5, 5, 5), (5, 15, 5), (55, 15, 5), (5, 25, 5)], 0.5)
    assert (fault.ok, bool(fault), fault.leg, fault.time) == (False, False, 1, None)
    assert (*fault.failed_at, fault.distance) == pytest.approx((29, 15, 5, 34), abs=1e-3)
    assert "leg 1" in fault.message
    assert "geometry" in fault.message


@pytest.mark.parametrize("height", [25, 1e12])
def test_leaving_the_bounds_is_a_fault(walled, height):
    fault = nk.check(walled, [(5, 5, 5), (5, 5, height)])
    assert fault.failed_at == pytest.approx((5, 5, 20), abs=1e-3)
    assert "bounds" in fault.message


def test_one_point_is_a_path(walled):
    assert nk.check(walled, [(5, 5, 5)])
    assert nk.check(walled, [(30, 5, 5)]).distance == 0
    assert not nk.check(walled, [(1e20, 5, 5), (5, 5, 5)])
    assert not nk.check(walled, [(5, 5, 5), (5, 5, -1e-8)])


def test_it_finds_a_wire_that_only_the_curve_meets(walled):
    route = nk.plan(walled, (5, 5, 5), (55, 5, 5), nk.Hover(radius=0))
    times = np.linspace(0, route.trajectory.duration, 500)
    positions = route.trajectory.sample(times).position
    on_curve = positions[(positions[:, 0] > 15).argmax()]
    wired = nk.build(nk.Box((*on_curve[:2], 0), (*on_curve[:2], 20)), voxel_size=0.1, radius_tiers=0, bounds=BOUNDS)
    assert nk.check(wired, route.points)
    fault = nk.check(wired, route)
    assert not fault
    assert fault.leg is None
    assert np.linalg.norm(fault.failed_at - on_curve) < 0.2
    assert route.trajectory.sample(fault.time).position == pytest.approx(fault.failed_at)
    assert route.trajectory.at_distance(fault.distance).position == pytest.approx(fault.failed_at)


def test_it_agrees_with_the_volumes_segments():
    rng = np.random.default_rng(0)
    volume = build_map(clutter(rng, (30, 30, 30), boxes=25), 16)
    ends = rng.uniform(-1, 31, (400, 2, 3))
    expected = volume.segment_free(ends[:, 0], ends[:, 1])
    assert 50 < expected.sum() < 350
    assert [nk.check(volume, leg).ok for leg in ends] == expected.tolist()


@pytest.mark.parametrize(
    ("path", "radius", "words"),
    [([], None, "no points"), ([(1, 2)], None, "shape"), ([(1, 2, np.nan)], None, "NaN"), ([(1, 2, 3)], 99, "tier")],
)
def test_misuse_is_named(walled, path, radius, words):
    with pytest.raises(nk.InputError, match=words):
        nk.check(walled, path, radius)


def test_a_failed_route_is_never_clear(walled):
    with pytest.raises(nk.InputError, match="START_OCCUPIED"):
        nk.check(walled, nk.plan(walled, (30, 5, 5), (5, 5, 5)))


def test_a_trajectory_is_checked_for_its_own_radius(walled):
    empty = nk.build(nk.Sphere((1, 1, 1), 0.1), radius_tiers=2, bounds=BOUNDS)
    trajectory = nk.plan(empty, (5, 41.5, 5), (55, 41.5, 5), nk.Hover(radius=2)).trajectory
    assert nk.check(walled, trajectory, 0.5)
    assert not nk.check(walled, trajectory)


def test_no_cubic_that_dips_into_a_voxel_is_passed():
    """The inner control points stand on one side, where the curve comes nearest to the bound on its bulge."""
    rng, blocked = np.random.default_rng(0), np.zeros((24, 24, 12), bool)
    blocked[:, :, :4] = True
    tier = nk.build(nk.Voxels(blocked), voxel_size=1, radius_tiers=0).internal.occupancy
    t = np.linspace(0, 1, 401)[:, None]
    weights = np.hstack([(1 - t) ** 3, 3 * t * (1 - t) ** 2, 3 * t**2 * (1 - t), t**3])
    passed = 0
    for _ in range(400):
        height = rng.uniform(0.05, 3)
        dips = height * rng.uniform(1.2, 1.45, 2)
        controls = np.column_stack([[8, 10, 13, 16], rng.uniform(12, 12.01, 4), 4 + height - np.array([0, *dips, 0])])
        if first_fault(tier, controls[None]) is None:
            passed += 1
            assert (weights @ controls)[:, 2].min() >= 4
    assert 100 < passed < 300
