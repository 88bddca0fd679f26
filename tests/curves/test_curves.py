"""Curves against closed forms, and against slow oracles built on scipy's splines and integrators."""

import dataclasses
import itertools
import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.integrate import quad, solve_ivp
from scipy.interpolate import BPoly
from scipy.spatial.distance import cdist
from scipy.spatial.transform import Rotation

from navkit.curves import Bezier, CatmullRom
from navkit.curves.arclength import ArcLength
from navkit.errors import InputError

FRAMES = ["rotation_minimizing", "parallel_transport", "frenet", "fixed_up"]
UTM = np.array([500000.0, 5200000.0, 0.0])
LINE = [(0, 0, 0), (4, 0, 0)]
CUSP = np.array([[(0, 0, 0), (1, 1, 0), (0, 1, 0), (1, 0, 0)]], dtype=float)


def helix(radius, rise, turns, count, closed=False, **options):
    """A Bezier chain on (radius cos a, radius sin a, rise a)."""
    a, step = np.linspace(0, 2 * np.pi * turns, count, endpoint=not closed, retstep=True)
    anchors = np.column_stack([radius * np.cos(a), radius * np.sin(a), rise * a])
    slopes = np.column_stack([-radius * np.sin(a), radius * np.cos(a), np.full(count, rise)])
    return Bezier(anchors, slopes * step / 3, closed=closed, **options)


def wander(seed, count=7):
    """Anchors on a binary grid, so that a shift to UTM coordinates does not round them."""
    return np.random.default_rng(seed).integers(-640, 640, (count, 3)) / 64


def spline(controls):
    return BPoly(controls.transpose(1, 0, 2), np.arange(len(controls) + 1))


def roll_between(left, samples):
    """Radians from the y axes of `samples` to `left`."""
    return np.arctan2((left * samples.up).sum(axis=-1), (left * samples.left).sum(axis=-1))


def assert_same_bits(a, b):
    for field in dataclasses.fields(a):
        assert getattr(a, field.name).tobytes() == getattr(b, field.name).tobytes(), field.name


@pytest.mark.parametrize("miss", [0, 1e-6, 1e-4, 1e-2, 1])
@pytest.mark.parametrize("at", [0.001, 0.2503, 0.61])
def test_arc_length_near_a_cusp_matches_quadrature(at, miss):
    def velocity(t):
        return np.array([t - at, (t - at) ** 2, miss])

    start, end = np.array([0, 0, 0]), np.array([0.5 - at, ((1 - at) ** 3 + at**3) / 3, miss])
    arc = ArcLength([[start, start + velocity(0) / 3, end - velocity(1) / 3, end]])
    breaks = at + np.array([-0.1, -1e-3, -1e-5, 0, 1e-5, 1e-3, 0.1])
    for t in (0.3, 0.77, 1):
        inside = breaks[(breaks > 0) & (breaks < t)]
        expected = quad(lambda t: np.linalg.norm(velocity(t)), 0, t, points=inside, epsabs=1e-13, epsrel=1e-13)[0]
        assert arc.distance_at(t) == pytest.approx(expected, rel=1e-9)
        assert arc.parameter_at(expected) == pytest.approx(t, rel=1e-8)


def test_arc_length_from_rest_to_rest_with_pauses():
    x = np.array([[0, 0, 0, 0], [0, 0, 0, 1], [1, 1, 1, 1], [1, 2, 2, 2], [2, 2, 2, 2]])
    arc = ArcLength(UTM + x[..., None] * [2, 3, 6])
    t = np.array([1e-3, 0.1, 0.5, 0.99])
    assert_allclose(arc.joints, [0, 0, 7, 7, 14, 14], rtol=1e-14)
    assert_allclose(arc.distance_at(1 + t), 7 * t**3, rtol=1e-11)
    assert_allclose(arc.parameter_at(7 * t**3), 1 + t, rtol=1e-12)
    assert_allclose(arc.parameter_at(14 - 7 * t**3), 4 - t, rtol=1e-9)
    assert_array_equal(arc.parameter_at([-1, *arc.joints, 99]), [0, 0, 0, 2, 2, 4, 4, 4])
    assert_array_equal(arc.distance_at([[-1, 2.5], [5, 9]]), [[0, arc.joints[2]], [arc.length, arc.length]])


def test_a_circle():
    circle = helix(5, 0, 1, 256, closed=True)
    assert circle.length == pytest.approx(10 * np.pi, rel=1e-8)
    fractions = np.linspace(-1.2, 2.3, 40)
    at = circle.at_fraction(fractions)
    outward = np.column_stack([np.cos(2 * np.pi * fractions), np.sin(2 * np.pi * fractions), 0 * fractions])
    assert_allclose(at.position, 5 * outward, atol=1e-7)
    assert_allclose(at.left, -outward, atol=1e-6)
    assert_allclose(at.curvature, 0.2, rtol=1e-3)
    assert_allclose(circle.nearest(8 * outward + (0, 0, 3)).distance, at.distance, atol=1e-5)


@pytest.mark.parametrize("frames", FRAMES)
def test_frames_on_a_helix(frames):
    radius, rise, speed = 4, 3, 5
    curve = helix(radius, rise, 2, 200, frames=frames)
    assert curve.length == pytest.approx(4 * np.pi * speed, rel=1e-7)
    at = curve.evenly(61)
    a = at.distance / speed
    normal = np.column_stack([-np.cos(a), -np.sin(a), 0 * a])
    # Frenet's frame is level here, and it rolls away from a carried frame at the rate of the torsion.
    torsion = rise / speed**2 if frames in FRAMES[:2] else 0
    error = np.angle(np.exp(1j * (roll_between(normal, at) - torsion * at.distance)))
    assert np.abs(error).max() < 2e-5
    assert_allclose(at.curvature, radius / speed**2, rtol=1e-3)


@pytest.mark.parametrize(("frames", "tolerance"), [("rotation_minimizing", 1e-6), ("parallel_transport", 3e-3)])
def test_carried_frames_solve_their_differential_equation(frames, tolerance):
    curve = CatmullRom(wander(1, 4), frames=frames, up=(1, 2, 2))
    path = spline(curve.controls)

    def rate(t, left):
        velocity = path(t, 1)
        return -(left @ path(t, 2)) * velocity / (velocity @ velocity)

    left = np.cross((1, 2, 2), path(0, 1))
    left /= np.linalg.norm(left)
    for t in np.arange(0, 3, 0.5):
        left = solve_ivp(rate, (t, t + 0.5 - 1e-12), left, "DOP853", rtol=1e-10, atol=1e-10).y[:, -1]
        assert_allclose(curve.nearest(path(t + 0.5)).left, left, atol=tolerance)


def test_a_loop_spreads_its_twist_evenly():
    loop = CatmullRom(wander(2), closed=True)
    at, cut = loop.at_fraction(np.linspace(0, 1, 50)), Bezier.from_controls(loop.controls)
    added = roll_between(at.left, cut.at_distance(at.distance))
    assert abs(added[-1]) > 0.1
    assert_allclose(added, np.linspace(0, added[-1], 50), atol=1e-9)
    assert_allclose(at.left[-1], at.left[0], atol=1e-9)


def test_a_corner_turns_the_frame_by_the_least_rotation():
    stairs = Bezier([(0, 0, 0), (1, 0, 0), (1, 0, 1), (1, 0, 1), (1, 1, 1)])
    assert_allclose(stairs.at_distance([0.5, 1.5, 2.5]).left, [(0, 1, 0), (0, 1, 0), (0, 0, -1)], atol=1e-12)


@pytest.mark.parametrize(("knots", "power"), [("uniform", 0), ("centripetal", 0.5), ("chordal", 1)])
@pytest.mark.parametrize("closed", [False, True])
def test_catmull_rom_matches_repeated_interpolation(knots, power, closed):
    p = wander(3)
    ends = (p[-1:], p[:2]) if closed else (2 * p[:1] - p[1], 2 * p[-1:] - p[-2])
    padded = np.vstack([ends[0], p, ends[1]])
    times = np.cumsum([0, *np.linalg.norm(np.diff(padded, axis=0), axis=1) ** power])
    path = spline(CatmullRom(p, knots, closed=closed).controls)
    for i, share in itertools.product(range(len(padded) - 3), (0, 0.2, 0.7, 1)):
        k, level = times[i : i + 4], padded[i : i + 4]
        t = k[1] + share * (k[2] - k[1])
        for spans in ([(0, 1), (1, 2), (2, 3)], [(0, 2), (1, 3)], [(1, 2)]):
            level = [
                ((k[b] - t) * level[j] + (t - k[a]) * level[j + 1]) / (k[b] - k[a]) for j, (a, b) in enumerate(spans)
            ]
        assert_allclose(path(i + share), level[0], atol=1e-11)


@pytest.mark.parametrize("closed", [False, True])
def test_controls_round_trip(closed):
    controls = Bezier(wander(4), wander(5), wander(6), closed=closed).controls
    assert_array_equal(
        controls[2], [wander(4)[2], (wander(4) + wander(5))[2], (wander(4) + wander(6))[3], wander(4)[3]]
    )
    assert_array_equal(Bezier.from_controls(controls, closed=closed).controls, controls)


@pytest.mark.parametrize(
    "curve",
    [
        Bezier(wander(7), wander(8), wander(9)),
        Bezier(wander(7)),
        CatmullRom(wander(7)[[0, 0, 1, 2, 2, 3]], closed=True),
        CatmullRom([(0, 0, 0), (1, 1, 1), (2, 2, 2)]),
        Bezier.from_controls(CUSP),
    ],
    ids=["loops", "polyline", "repeats", "line", "cusp"],
)
def test_no_point_of_the_curve_is_nearer_than_nearest(curve):
    dense = spline(curve.controls)(np.linspace(0, len(curve.controls), 6001))
    points = np.vstack([wander(10, 100), dense[::150]])
    found = curve.nearest(points)
    assert (np.linalg.norm(found.position - points, axis=1) <= cdist(points, dense).min(axis=1) + 1e-9).all()
    assert_allclose(curve.at_distance(found.distance).position, found.position, atol=1e-8)


def test_even_places():
    assert_allclose(Bezier(LINE).evenly(spacing=1).position[:, 0], [0, 1, 2, 3, 4], atol=1e-12)
    assert_allclose(Bezier(LINE).evenly(spacing=1.5).distance, [0, 4 / 3, 8 / 3, 4])
    assert_allclose(Bezier(LINE, closed=True).evenly(spacing=2).position[:, 0], [0, 2, 4, 2], atol=1e-12)


def test_anchor_values_reach_the_frame_and_the_transform():
    curve = Bezier([(0, 0, 0), (0, 4, 0)], roll_deg=[0, 180], width=[1, 3], radius=[2, 1], scale=[1, 5])
    at = curve.at_distance(2)
    assert_allclose([at.roll_deg, at.width, at.radius, at.scale], [90, 2, 1.5, 3])
    assert_allclose(at.transform, [[0, 0, 3, 0], [3, 0, 0, 2], [0, 3, 0, 0], [0, 0, 0, 1]], atol=1e-12)
    assert_allclose(Rotation.from_quat(at.orientation).apply(np.eye(3)), [(0, 1, 0), (0, 0, 1), (1, 0, 0)], atol=1e-12)


def test_a_loop_keeps_a_whole_turn_of_roll():
    at = helix(1, 0, 1, 4, closed=True, roll_deg=[0, 90, 180, 270]).evenly(8)
    assert_allclose(at.roll_deg, np.arange(8) * 45, atol=1e-9)


@pytest.mark.parametrize("shape", [(), (0,), (2, 3)])
def test_samples_take_the_shape_asked_for(shape):
    for at in (Bezier(LINE).at_fraction(np.zeros(shape)), Bezier(LINE).nearest(np.zeros((*shape, 3)))):
        shapes = at.width.shape, at.up.shape, at.orientation.shape, at.transform.shape
        assert shapes == (shape, (*shape, 3), (*shape, 4), (*shape, 4, 4))


@pytest.mark.parametrize("frames", FRAMES)
@pytest.mark.parametrize("closed", [False, True])
def test_degenerate_curves_have_proper_frames(frames, closed):
    a, b, c = wander(11, 3)
    chains = [[a, a], [a, a, b, b, b, c, c], [a, b, a], [(0, 0, 0), (0, 0, 1), (0, 0, 3)], [a, a + 1e-13, b]]
    curves = [kind(chain, frames=frames, closed=closed) for chain in chains for kind in (Bezier, CatmullRom)]
    for curve in [*curves, Bezier.from_controls(CUSP, frames=frames)]:
        at = curve.at_distance([*np.linspace(0, curve.length, 9), *curve.anchor_distances])
        axes = at.transform[:, :3, :3]
        assert np.abs(axes @ axes.transpose(0, 2, 1) - np.eye(3)).max() < 1e-9
        assert_allclose(np.linalg.det(axes), 1)
        assert np.isfinite([at.curvature, *at.position.T, curve.nearest(at.position).distance]).all()


def test_a_flat_curve_stays_upright_through_a_cusp_or_a_reversal():
    for curve in (Bezier.from_controls(CUSP), Bezier([(0, 0, 0), (3, 1, 0), (0, 0, 0)])):
        assert_allclose(curve.evenly(21).up[:, 2], 1)


@pytest.mark.parametrize("frames", FRAMES)
def test_rounding_does_not_bend_a_straight_run(frames):
    direction = np.array([2, 3, 6]) / 7
    at = CatmullRom(UTM + np.outer([0, 1.1, 2.3, 7], direction), frames=frames).evenly(30)
    assert_allclose(at.left, np.tile(np.array([-3, 2, 0]) / np.sqrt(13), (30, 1)), atol=1e-8)
    assert_array_equal(at.curvature, 0)


def test_utm_coordinates_lose_nothing():
    near, far = (CatmullRom(wander(12) + origin, closed=True) for origin in (0, UTM))
    assert far.length == near.length
    assert_array_equal(far.evenly(50).orientation, near.evenly(50).orientation)
    assert_allclose(far.evenly(50).position - UTM, near.evenly(50).position, rtol=0, atol=1e-9)
    assert_array_equal(far.nearest(wander(13) + UTM).distance, near.nearest(wander(13)).distance)


@pytest.mark.parametrize("closed", [False, True])
@pytest.mark.parametrize("kind", [Bezier, CatmullRom])
def test_edits_equal_a_full_bake(kind, closed):
    anchors, handles, rolls = wander(14) / 3, wander(15) / 7, np.zeros(7)
    handles[2:4] = 0

    def fresh():
        return kind(anchors, handles if kind is Bezier else "centripetal", closed=closed, roll_deg=rolls)

    original = curve = fresh()
    before = curve.evenly(40)
    for index, position in [(0, (1, 2, 3)), (-1, (0.1, 5, 0)), (3, anchors[2].copy()), (3, (7, 7, 0.7))]:
        anchors[index], rolls[index] = position, 30
        curve = curve.with_anchor(index, position, roll_deg=30)
        assert_same_bits(curve.evenly(40), fresh().evenly(40))
    if kind is Bezier:
        handles[4] = (1, 0.3, 0)
        assert_same_bits(curve.with_handles(4, handles[4]).evenly(40), fresh().evenly(40))
    assert_same_bits(original.evenly(40), before)
    assert_same_bits(pickle.loads(pickle.dumps(curve)).evenly(40), curve.evenly(40))


def test_with_anchor_sets_values():
    curve = Bezier(LINE).with_anchor(1, width=2, radius=3, scale=4)
    assert_array_equal([curve.width, curve.radius, curve.scale], [(1, 2), (0.5, 3), (1, 4)])


@pytest.mark.parametrize(("kind", "expected"), [(Bezier, [9, 10]), (CatmullRom, [8, 9, 10, 11])])
def test_an_edit_changes_only_the_segments_beside_it_and_equals_a_fresh_curve(kind, expected):
    anchors = wander(16, 20)
    curve = kind(anchors)
    curve.evenly(2)  # so that the edit has frames to take over
    anchors[10] = 1, 2, 3
    edited = curve.with_anchor(10, anchors[10])
    assert np.flatnonzero((edited.controls != curve.controls).any(axis=(1, 2))).tolist() == expected
    assert_same_bits(edited.evenly(200), kind(anchors).evenly(200))


@pytest.mark.parametrize(
    ("name", "call"),
    [
        ("anchors", lambda: Bezier([(0, 0, 0)])),
        ("anchors", lambda: CatmullRom([(0, 0, 0), (np.nan, 0, 0)])),
        ("handles_out", lambda: Bezier(LINE, [(1, 0, 0)])),
        ("handles_in", lambda: Bezier(LINE, handles_in=LINE)),
        ("knots", lambda: CatmullRom(LINE, "even")),
        ("frames", lambda: Bezier(LINE, frames="bishop")),
        ("closed", lambda: Bezier(LINE, closed="yes")),
        ("up", lambda: Bezier(LINE, up=(0, 0, 0))),
        ("roll_deg", lambda: Bezier(LINE, roll_deg=[1, 2, 3])),
        ("width", lambda: Bezier(LINE, width=0)),
        ("radius", lambda: Bezier(LINE, radius=[1, -1])),
        ("scale", lambda: Bezier(LINE, scale=np.nan)),
        ("controls", lambda: ArcLength(np.zeros((0, 4, 3)))),
        ("controls", lambda: ArcLength(CUSP).rebaked(np.vstack([CUSP, CUSP]))),
        ("controls", lambda: Bezier.from_controls(np.vstack([CUSP, CUSP]))),
        ("distances", lambda: Bezier(LINE).at_distance(np.nan)),
        ("fractions", lambda: Bezier(LINE).at_fraction("half")),
        ("points", lambda: Bezier(LINE).nearest((1, 2))),
        ("count", lambda: Bezier(LINE).evenly()),
        ("count", lambda: Bezier(LINE).evenly(0)),
        ("count", lambda: Bezier(LINE).evenly(10**7 + 1)),
        ("spacing", lambda: Bezier(LINE).evenly(spacing=1e-12)),
        ("index", lambda: Bezier(LINE).with_anchor(2, (0, 0, 0))),
        ("position", lambda: Bezier(LINE).with_anchor(0, (0, 0))),
    ],
)
def test_bad_input_is_named(name, call):
    with pytest.raises(InputError, match=name):
        call()
