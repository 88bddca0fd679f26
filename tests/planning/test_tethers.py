"""Taut tethers, against shortest paths by homotopy class in the plane, and winding and linking numbers."""

import heapq
import math
import pickle
from functools import cache
from itertools import pairwise, product

import numpy as np
import pytest

import navkit as nk
from navkit._core.cable.cable import Cable
from navkit.planning.api import request_for
from navkit.planning.tour.unwinding import within_tethers

VOXEL = 0.25
PILES = np.array([(-8.0, -7), (-6, 8), (7, -8), (9, 7)])  # squares of 2 m, no two above each other in x
ANCHOR, HOME = (22, 1, -6), (21, 1, -6)
ROV = nk.Hover(max_speed=0.5)
BOUNDS = (-30, -30, -24), (30, 30, 8)


def box(low, high):
    """One that blocks just the voxels between its corners."""
    return nk.Box(np.add(low, 0.01), np.subtract(high, 0.01))


def built(shapes):
    return nk.build(shapes, bounds=BOUNDS, water=nk.Water(0), voxel_size=VOXEL, radius_tiers=[0.5])


@pytest.fixture(scope="module")
def jacket():
    return built([box((-30, -30, -25), (30, 30, -23)), *(box((*(xy - 1), -25), (*(xy + 1), 5)) for xy in PILES)])


def dive(volume, via, *rules, goal=None, vehicle=ROV, **options):
    options = {"return_to_start": goal is None} | options
    return nk.plan(volume, HOME, goal, vehicle, via=via, rules=rules, domain="underwater", **options)


def stops(seed, count):
    rng = np.random.default_rng(seed)
    angles, piles = rng.uniform(0, 2 * np.pi, count), PILES[rng.integers(4, size=count)]
    return np.column_stack([piles + 4 * np.column_stack([np.cos(angles), np.sin(angles)]), rng.uniform(-18, -4, count)])


def flown(route):
    trajectory = route.trajectory
    return trajectory.sample(np.linspace(0, trajectory.duration, 2000)).position


def windings(points):
    angles = np.unwrap([np.arctan2(points[:, 1] - y, points[:, 0] - x) for x, y in PILES])
    return (angles - angles[:, :1]) / (2 * np.pi)


def extended(word, a, b):
    """Adds the rays north of the piles that a segment crosses to a reduced word, which names a homotopy class."""
    crossings = [
        ((x - a[0]) / (b[0] - a[0]), k) for k, x in enumerate(PILES[:, 0].tolist()) if (a[0] < x) != (b[0] < x)
    ]
    for t, k in sorted(crossings):
        if a[1] + t * (b[1] - a[1]) > PILES[k, 1]:
            letter = (k + 1) * (1 if b[0] > a[0] else -1)
            word = word[:-1] if word[-1:] == (-letter,) else (*word, letter)
    return word


@cache
def is_open(a, b):
    with np.errstate(divide="ignore"):
        near, far = np.sort([(PILES + side - a) / np.subtract(b, a) for side in (-0.999999, 0.999999)], axis=0)
    return not (np.maximum(near.max(axis=1), 0) < np.minimum(far.min(axis=1), 1)).any()


def taut_length(points):
    """Searches the visibility graph by class. Upright piles unfold, so the rise adds by Pythagoras."""
    goal = ()
    for a, b in pairwise(points.tolist()):
        goal = extended(goal, a, b)
    nodes = [points[0][:2], points[-1][:2], *(pile + corner for pile in PILES for corner in product((-1, 1), repeat=2))]
    nodes = [tuple(node.tolist()) for node in nodes]
    seen = [[j for j, b in enumerate(nodes) if j != i and is_open(a, b)] for i, a in enumerate(nodes)]
    queue, done = [(0, 0, ())], set()
    while (state := heapq.heappop(queue))[1:] != (1, goal):
        length, node, word = state
        if state[1:] not in done and word[:-1] == goal[: len(word[:-1])]:
            done.add(state[1:])
            for other in seen[node]:
                a, b = nodes[node], nodes[other]
                heapq.heappush(queue, (length + math.dist(a, b), other, extended(word, a, b)))
    return math.hypot(state[0], points[-1][2] - points[0][2])


@pytest.mark.parametrize("seed", range(8))
def test_the_cable_is_the_shortest_of_its_class_or_a_little_longer(jacket, seed):
    points = dive(jacket, stops(seed, 7), vehicle=None, return_to_start=False).points
    cable, lengths = Cable(jacket.internal.occupancy, HOME), []
    for count in range(2, len(points) + 1):
        cable.follow(points[count - 1 : count])
        lengths.append(taut_length(points[:count]))
        assert lengths[-1] - 1e-9 <= cable.length <= lengths[-1] * 1.002
    assert max(lengths) - 1e-9 <= cable.longest <= max(lengths) * 1.002
    cable.follow(points[::-1].copy())
    assert cable.length == 0


def test_out_and_back_needs_the_way_out_unless_it_is_not_reeled_in(jacket):
    route = dive(jacket, [(21, 26, -6)], nk.Tether(HOME, 25.1))
    assert 25 <= route.paid_out <= 25.01
    assert "up to 25.0 m of tether" in route.message
    short = dive(jacket, [(21, 26, -6)], nk.Tether(HOME, 24.9))
    assert (short.status, short.failed_at, short.paid_out) == (nk.Status.INFEASIBLE, (21, 26, -6), None)
    fibres = [dive(jacket, [(21, 26, -6)], nk.Tether(HOME, length, reels_in=False)) for length in (49, 51)]
    assert [route.paid_out for route in fibres] == [None, pytest.approx(50)]


@pytest.mark.parametrize("order", ["given", "cheapest"])
def test_rounds_leave_the_cable_free(jacket, order):
    wrapped = 0
    for seed in range(6):
        via, tether = stops(seed, 14), nk.Tether(ANCHOR, 45)
        free, route = dive(jacket, via, order=order), dive(jacket, via, tether, order=order)
        points = flown(route)
        wrapped += abs(windings(flown(free))[:, -1]).max() > 0.5
        assert abs(windings(points)).max() < 1
        assert taut_length(points) == pytest.approx(0, abs=1e-6)
        assert route.trajectory.sample(route.trajectory.arrivals[1:-1]).position == pytest.approx(
            via[list(route.order)]
        )
        needed = max(taut_length(np.vstack([ANCHOR, points[:count]])) for count in range(200, 2000, 300))
        assert needed <= route.paid_out <= 45
        assert route.length < 1.3 * free.length
        assert nk.check(jacket, route, rules=tether)
    assert wrapped >= 4


def ring(turns):
    return [(*(PILES[3] + 5 * np.array([np.cos(a), np.sin(a)])), -6 - a / 2) for a in np.arange(0, turns * 6.28, 1.0)]


def test_a_way_round_and_round_a_pile_is_unwound_and_a_line_is_refused(jacket):
    tether = nk.Tether(ANCHOR, 150)
    route = dive(jacket, ring(3), tether, return_to_start=False)
    assert abs(windings(flown(route))).max() < 1
    assert "winds round" in dive(jacket, [nk.Line(ring(3), tolerance=1)], tether).message
    assert "winds round" in nk.check(jacket, [HOME, *ring(3)], rules=tether, domain="underwater").message
    assert dive(jacket, [nk.Line(ring(3), tolerance=1)], nk.Tether(ANCHOR, 150, reels_in=False)).ok


def test_a_line_past_a_pile_is_followed_and_then_unwound(jacket):
    line = [(14, 11, -6), (4, 11, -6), (4, 3, -6)]
    for order in ("given", "cheapest"):
        route = dive(jacket, [nk.Line(line, tolerance=1), (14, 2, -6)], nk.Tether(ANCHOR, 60), order=order)
        assert windings(flown(route))[:, -1] == pytest.approx(0, abs=1e-6)


def test_a_round_that_leaves_the_cable_on_the_other_side_of_a_pile_is_not_clear(jacket):
    path = [(5, 7, -6), (5, 11, -6), (13, 11, -6), (13, 3, -6), (5, 3, -6), (5, 7, -6)]
    tether = nk.Tether((20, 7, -6), 99)
    assert not any(nk.check(jacket, way, rules=tether, domain="underwater") for way in (path, path[::-1]))


def test_the_cable_never_passes_through_a_thin_closed_frame():
    bars = [((0, y, z), (0.25, y + dy, z + dz)) for y, z, dy, dz in ((-3, -13, 6, 0.25), (-3, -7, 6.25, 0.25))]
    frame = built([box(*bar) for bar in (*bars, *(((0, y, -13), (0.25, y + 0.25, -7)) for y in (-3, 3)))])
    tether, through = nk.Tether(HOME, 99), [HOME, (4, 0, -10), (-4, 0, -10)]
    assert (
        "round the geometry"
        in nk.check(frame, [*through, (-4, 9, -10), HOME], rules=tether, domain="underwater").message
    )
    assert nk.check(frame, [*through, (4, 1, -11), HOME], rules=tether, domain="underwater")
    points = flown(dive(frame, [*through[1:], (-4, 9, -10), (-4, 0, -16), (-3, 1, -10)], tether, spare=0))
    rows = np.flatnonzero(np.diff(points[:, 0] > 0))
    is_inside = (abs(points[rows, 1]) < 3) & (abs(points[rows, 2] + 10) < 3)
    assert np.sign(points[rows, 0])[is_inside].sum() == 0  # the linking number


def test_a_dearer_way_is_taken_where_the_cheapest_is_too_long(jacket):
    dear, goal = nk.Zone(nk.Box((14, -14, -30), (18, 14, 5)), 30), (11, 1, -6)
    cheap, held = (dive(jacket, [], dear, nk.Tether(HOME, length), goal=goal) for length in (60, 12))
    assert cheap.paid_out > 14
    assert held.paid_out <= 12
    assert held.cost > cheap.cost


def test_the_shortest_cable_may_wind_as_in_a_spiral():
    corners = [(10, -12), (10, 10), (-10, 10), (-10, -10), (5, -10), (5, 5), (-5, 5), (-5, -5), (0, -5), (0, 0)]
    spiral = built([box((*np.minimum(a, b), -25), (*np.maximum(a, b) + 0.5, 5)) for a, b in pairwise(corners)])
    route = dive(spiral, [(-2, -2, -6)], nk.Tether(ANCHOR, 200), spare=0)
    cable = Cable(spiral.internal.occupancy, ANCHOR)
    assert cable.follow(route.points).max() > 1


def test_missions_keep_to_the_tether(jacket, tmp_path):
    via, tether, origin, file = ring(1), nk.Tether(ANCHOR, 60), nk.LatLon(63, 10, 0), tmp_path / "dive.plan"
    nk.export(pickle.loads(pickle.dumps(dive(jacket, via, tether))), file, origin)
    assert nk.check(jacket, file, origin=origin, rules=tether)
    assert "too long" in nk.check(jacket, file, origin=origin, rules=nk.Tether(ANCHOR, 15)).message
    nk.export(dive(jacket, via), file, origin)
    assert nk.check(jacket, file, origin=origin)
    assert nk.check(jacket, file, origin=origin, rules=tether).verdict == "not clear"


def test_a_flight_from_the_ground_and_back():
    field = nk.build([nk.Box((-30, -30, -1), (30, 30, 0)), nk.Cylinder((0, 0), 1, 0, 40)], voxel_size=0.5)
    via = [(0, 12, 10), (-12, 0, 10), (0, -12, 10)]
    route = nk.plan(field, (20, 0, 0), None, nk.Hover(), via=via, return_to_start=True, rules=nk.Tether((20, 0, 0), 40))
    assert math.dist((20, 0, 0), via[1]) < route.paid_out < 35.5
    angles = np.unwrap(np.arctan2(*flown(route)[:, 1::-1].T))
    assert angles[-1] == pytest.approx(angles[0])


def test_the_places_within_reach_are_those_that_can_be_planned_for(jacket):
    tether, places = nk.Tether(ANCHOR, 31), stops(0, 150)
    request = request_for(jacket, HOME, HOME, None, rules=tether, domain="underwater")
    is_reached = within_tethers(request, HOME, places)
    assert 30 < is_reached.sum() < 120
    assert dive(jacket, places[is_reached], tether, vehicle=None, order="cheapest").ok
    assert not any(dive(jacket, [place], nk.Tether(ANCHOR, 30.2), vehicle=None) for place in places[~is_reached])


def test_the_steps_of_voxels_on_a_smooth_hull_do_not_catch_the_cable():
    centre, anchor = np.array([0, 0, -12]), np.array([12.0, 0, -12])
    ball, angles = built([nk.Sphere(centre, 8)]), np.linspace(0, np.pi, 40)
    ends = centre + np.column_stack([np.full(40, -8), 6 * np.cos(angles), 6 * np.sin(angles)])
    cable = Cable(ball.internal.occupancy, anchor.tolist())
    cable.follow(np.vstack([(0, 14, -12), ends]))
    radius = 8 + VOXEL  # two tangents, and the arc between them
    arc = math.acos(-0.8) - math.acos(radius / 12) - math.acos(radius / 10)
    assert cable.length == pytest.approx(
        math.sqrt(144 - radius**2) + math.sqrt(100 - radius**2) + radius * arc, rel=0.04
    )


@pytest.mark.parametrize("mode", ["photos", "video"])
def test_an_inspection_keeps_to_its_tether_and_counts_only_what_that_reaches(jacket, mode):
    camera, target = nk.Camera(fov_deg=80, pixels=(1920, 1080)), nk.Box((-11, -11, -9), (11, 11, -4))
    options = {"max_range": 4, "spare": 0, "mode": mode, "home": HOME, "domain": "underwater"}
    free, plan = (
        nk.inspect(jacket, target, ROV, camera, rules=each, **options) for each in ((), nk.Tether(ANCHOR, 29))
    )
    points = flown(plan.route)
    assert plan.ok
    assert 0.5 < plan.coverage < 0.9
    assert plan.missed[0].reason.startswith("out of reach")
    assert "lengthen the tether" in plan.message
    assert taut_length(points) == pytest.approx(0, abs=1e-6)
    assert max(taut_length(np.vstack([ANCHOR, points[:count]])) for count in range(100, 2000, 100)) <= 29
    assert plan.route.length < 1.3 * free.route.length
