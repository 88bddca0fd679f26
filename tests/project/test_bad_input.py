"""Misuse raises one error that names its cause, and the advice in it works."""

import re

import numpy as np
import pytest
from support.worlds import box_triangles, mesh_of

import navkit as nk

BALL = nk.Sphere((5, 5, 5), 2)
A, B = (1, 1, 1), (9, 9, 9)
NAN, INF = np.nan, np.inf


@pytest.fixture(scope="module")
def volume():
    return nk.build(BALL, padding=3)


def each(**values):
    cases = [(name, value) for name, options in values.items() for value in options]
    return pytest.mark.parametrize(("name", "value"), cases, ids=lambda value: repr(value)[:30])


@each(
    source=[None, [], 3, np.zeros((3, 2))],
    voxel_size=[0, -1, NAN, INF, "1", None, True, 1e-9, 1e-320, 10**400],
    chunk_size=[0, -8, 100, 1, 1024, NAN, "8"],
    radius_tiers=[(), -1, (1, NAN), INF, [[1]], "big", range(17), 33, None],
    bounds=[A, (B, A), (A, A), (A, (9, 9, NAN)), (A, (9, 9, INF)), (A, (9, 9)), "all", ([-1e308] * 3, [1e308] * 3)],
    padding=[-1, NAN, INF],
    headroom=[-1, NAN],
    hierarchy=["no", None],
    max_bytes=[0, NAN, "1 GB"],
    workers=[0, -1, 1.5, "2"],
    progress=["yes", 1],
)
def test_build(name, value):
    with pytest.raises(nk.InputError, match=name):
        nk.build(**{"source": BALL, name: value})


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: nk.Mesh(np.eye(3), [[0, 1, 3]]), r"faces\[0\].*out of range"),
        (lambda: nk.Mesh(np.eye(3), [[0, 1, -1]]), "out of range"),
        (lambda: nk.Mesh(np.eye(3), [[0, 1, NAN]]), "whole numbers"),
        (lambda: nk.Mesh(np.eye(3), []), "faces is empty"),
        (lambda: nk.Mesh(np.eye(2), [[0, 1, 1]]), "vertices must have shape"),
        (lambda: nk.Mesh(np.eye(3), [[0, 1, 2]], "solid"), "fill"),
        (lambda: nk.Box(B, A), "low"),
        (lambda: nk.Sphere(A, 0), "radius"),
        (lambda: nk.Cylinder((0, 0), 1, 5, 2), "floor"),
        (lambda: nk.Prism([(0, 0), (1, 1), (0, 0)], 0, 1), "3 distinct corners"),
        (lambda: nk.Voxels(np.zeros((3, 3))), "3D array"),
        (lambda: nk.Voxels(np.full((2, 2, 2), NAN)), "NaN"),
        (lambda: nk.Voxels.from_cells([(0, 0, 2)], (2, 2, 2)), r"cells\[0\]"),
        (lambda: nk.build(BALL, bounds=(A, B), padding=1), "either"),
        (lambda: nk.build(nk.Cylinder((0, 0), 1, -INF, INF)), "give bounds"),
        (lambda: nk.build(mesh_of(np.eye(3) * 1e30)), "stray vertices"),
        (lambda: nk.build(mesh_of(np.eye(3) * 1e300), bounds=(A, B)), "reaches over"),
        (lambda: nk.build(nk.Sphere(A, 1e300), bounds=(A, B)), "reaches over"),
    ],
)
def test_sources(make, words):
    with pytest.raises(nk.InputError, match=words):
        make()


@each(
    volume=[None, "plant.glb"],
    start=[(1, 1), (1, 1, NAN), (1, INF, 1), "1,1,1", None, [A], (1, 1, 10**400)],
    goal=[(1, 1, 1, 1), ("1", "1", "1"), np.array([1j, 1, 1])],
    radius=[-1, NAN, INF, "0.5", 99],
    spare=[-1, NAN, 1e4],
    method=["astar", None, ["auto"]],
    heuristic_scale=[-1, NAN, 1e9],
    max_expansions=[-1, 1.5, "9"],
)
@pytest.mark.parametrize("planner", [nk.plan, nk.Search])
def test_planning(volume, planner, name, value):
    with pytest.raises(nk.InputError, match=name):
        planner(**{"volume": volume, "start": A, "goal": B, name: value})


@pytest.mark.parametrize(
    ("ask", "words"),
    [
        (lambda volume: volume.is_free((1, 1)), "points must have shape"),
        (lambda volume: volume.is_free([A, (1, NAN, 1)]), "points has NaN"),
        (lambda volume: volume.is_free([A, (1, 1)]), "points must be an array"),
        (lambda volume: volume.is_free(A, -1), "radius"),
        (lambda volume: volume.segment_free([A] * 2, [B] * 3), "broadcast"),
        (lambda volume: volume.segment_free(A, B, spare=-1), "spare"),
        (lambda volume: volume.raycast(A, [B, (0, 0, 0)]), "directions"),
        (lambda volume: volume.raycast(A, B, max_distance=NAN), "max_distance"),
        (lambda volume: volume.nearest_free(A, max_distance=-1), "max_distance"),
        (lambda volume: nk.estimate_cost(volume, A, (1, 1)), "goal"),
        (lambda volume: nk.Search(volume, A, B).step(), "budget"),
        (lambda volume: nk.Search(volume, A, B).step(-1), "budget"),
        (lambda volume: nk.Search(volume, A, B).step(seconds=NAN), "seconds"),
    ],
)
def test_queries(volume, ask, words):
    with pytest.raises(nk.InputError, match=words):
        ask(volume)


def test_a_radius_above_the_largest_tier_is_never_taken_for_that_tier(volume):
    for ask in (volume.is_free, volume.nearest_free):
        with pytest.raises(nk.InputError, match="largest tier"):
            ask(A, 0.5001)
    for ask in (volume.segment_free, volume.raycast, volume.connected):
        with pytest.raises(nk.InputError, match="largest tier"):
            ask(A, B, 0.5001)


def test_the_tier_that_is_advised_fits(volume):
    with pytest.raises(nk.InputError) as error:
        volume.is_free(A, 4 / 3)
    tier = float(re.search(r"build it with (\S+)", str(error.value))[1])
    assert nk.build(BALL, padding=3, radius_tiers=tier).is_free(A, 4 / 3)


def test_what_needs_links_says_so():
    bare = nk.build(BALL, hierarchy=False)
    with pytest.raises(nk.InputError, match="hierarchy=False"):
        bare.hierarchy()
    with pytest.raises(nk.InputError, match="hierarchy=False"):
        nk.estimate_cost(bare, A, B)


def test_the_chunk_size_that_is_advised_builds():
    with pytest.raises(nk.InputError, match=r"chunk_size=9\.6$"):
        nk.build(BALL, voxel_size=0.3, chunk_size=10)
    assert nk.build(BALL, voxel_size=0.3, chunk_size=9.6).chunk_size == 9.6


CUBE = box_triangles((0, 0, 0), (300, 300, 300))


@pytest.mark.parametrize(
    ("source", "settings", "words"),
    [
        (mesh_of(CUBE), {"max_bytes": 1e6}, r"about [\d.]+ MB, and max_bytes is 1 MB"),
        (mesh_of(CUBE), {"max_bytes": 1e6, "voxel_size": 0.125, "chunk_size": 32}, "max_bytes"),
        (mesh_of(CUBE, "inside"), {"max_bytes": 1e6, "bounds": (A, B)}, "fill='inside' needs the whole"),
        (mesh_of(CUBE, "inside"), {"max_bytes": 1e6}, "max_bytes"),
        (nk.Box((0, 0, 0), (1, 1, 1)), {"bounds": (A, (2e6, 2, 2))}, "voxels across"),
        (nk.Box((0, 0, 0), (0.1, 0.1, 0.1)), {"voxel_size": 0.001}, "would dilate by 500 voxels"),
        (nk.Sphere((1e14, 0, 0), 20), {}, "too far from the origin"),
    ],
)
def test_a_build_beyond_a_limit_is_refused_with_a_voxel_size_that_builds(source, settings, words):
    with pytest.raises(nk.InputError, match=words) as error:
        nk.build(source, **settings)
    advice = re.search(r"\. (voxel_size=.*) would fit", str(error.value))[1]
    volume = nk.build(source, **settings | {name: float(value) for name, value in re.findall(r"(\w+)=(\S+)", advice)})
    assert volume.nbytes <= settings.get("max_bytes", 2e9)


@pytest.mark.parametrize("kind", ["wires", "points", "sponge"])
def test_max_bytes_also_holds_for_geometry_of_little_area_or_many_parts(kind):
    rng = np.random.default_rng(0)
    source = {
        "wires": lambda: mesh_of(rng.uniform(0, 150, (1500, 2, 3))[:, [0, 1, 1]]),
        "points": lambda: mesh_of(rng.uniform(0, 150, (50000, 1, 3))[:, [0, 0, 0]]),
        "sponge": lambda: nk.Voxels(rng.random((100, 100, 100)) < 0.6, size=0.5),
    }[kind]()
    needed = nk.build(source, radius_tiers=0).nbytes
    with pytest.raises(nk.InputError, match="max_bytes"):
        nk.build(source, radius_tiers=0, max_bytes=max(needed / 2, 1e6))


def test_too_many_chunks_are_refused():
    with pytest.raises(nk.InputError, match=r"chunks.*see chunk_size"):
        nk.build(BALL, bounds=(A, (200, 200, 200)), chunk_size=2)


def test_errors_are_also_the_built_in_kinds(tmp_path):
    with pytest.raises(OSError, match=r"absent\.obj") as error:
        nk.build(tmp_path / "absent.obj")
    assert isinstance(error.value, nk.NavkitError)
    assert issubclass(nk.InputError, ValueError)
