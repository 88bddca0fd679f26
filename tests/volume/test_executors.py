"""Pickled volumes, and work on other processes."""

import os
import pickle
import signal
import tempfile
from concurrent.futures import Executor, Future, ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import ExitStack
from multiprocessing import get_context

import numpy as np
import pytest

import navkit as nk
from navkit.cli import main

CITY = nk.scenes.city(128, queries=5)
SOURCES = [
    CITY.mesh,
    nk.Sphere((40, 40, 90), 6),
    nk.Terrain(np.arange(9.0).reshape(3, 3) / 4, (-10, -10), 50),
    nk.Points(np.random.default_rng(0).uniform(60, 61, (200, 3))),
    nk.Mesh([(90, 5, 20), (99, 5, 22), (90, 15, 20)], [[0, 1, 2]], fill="below"),
]
SETTINGS = {"bounds": CITY.bounds, "chunk_size": 32, "radius_tiers": (0, 0.5), "water": nk.Water(1)}
CLUSTER = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}


@pytest.fixture(scope="module")
def volume():
    return nk.build(SOURCES, **SETTINGS)


def planned(volume, **options):
    rules = iter([nk.NoFly(nk.Cylinder((64, 64), 8, 0, 200))])
    routes = nk.plan_many(
        volume, CITY.queries[:, 0], CITY.queries[:, 1], nk.Hover(), rules=rules, method="hierarchical", **options
    )
    assert sum(route.ok for route in routes) >= 3
    return [(route.message, route.points.tobytes()) for route in routes]


class Recorder(Executor):
    def __init__(self, fails_at=None):
        self.sizes, self.futures, self.fails_at = [], [], fails_at

    def submit(self, work, *arguments):
        self.sizes.append(len(pickle.dumps((work, arguments))))
        self.futures.append(future := Future())
        if self.fails_at is None:
            future.set_result(work(*arguments))
        elif len(self.futures) == self.fails_at:
            future.set_exception(MemoryError())
        return future


class Counted(nk.Volume):
    """Notes in a file each process in which it is unpickled."""

    def __init__(self, volume, log):
        super().__init__(volume.internal)
        self.log, self.pickled = log, 0

    def __reduce__(self):
        self.pickled += 1
        return arrived, (self.log, nk.Volume(self.internal))


def arrived(log, volume):
    with log.open("a") as file:
        print(os.getpid(), file=file)
    return volume


def test_a_pickled_volume_is_the_same(volume):
    copy = pickle.loads(pickle.dumps(volume))
    assert (copy.digest, copy.nbytes, planned(copy)) == (volume.digest, volume.nbytes, planned(volume))
    bare = pickle.loads(pickle.dumps(nk.build(SOURCES[1], hierarchy=False)))
    assert (bare.has_hierarchy, bare.is_free((40, 40, 90))) == (False, False)


def test_a_task_carries_only_its_own_geometry():
    city, recorder = nk.scenes.city(512), Recorder()
    nk.build(city.mesh, voxel_size=2, chunk_size=64, executor=recorder)
    assert max(recorder.sizes) < len(pickle.dumps(city.mesh)) / 10


def test_a_failed_task_cancels_the_rest():
    recorder = Recorder(fails_at=1)
    with pytest.raises(MemoryError):
        nk.build(SOURCES, **SETTINGS, executor=recorder, workers=1)
    assert [future.cancelled() for future in recorder.futures] == [False] + [True] * 7
    with pytest.raises(nk.InputError, match="executor must be"):
        nk.build(SOURCES, executor="tcp://scheduler")


def test_a_process_pool_builds_and_plans_the_same(volume):
    with ProcessPoolExecutor(2, get_context("spawn")) as pool:
        built = nk.build(SOURCES, **SETTINGS, executor=pool)
        assert (built.digest, planned(built, executor=pool, workers=2)) == (volume.digest, planned(volume))


@pytest.mark.parametrize("kind", ["processes", "dask"])
def test_each_worker_gets_the_volume_once(volume, kind, tmp_path, monkeypatch):
    counted, sizes, ends = Counted(volume, tmp_path / "log"), [], CITY.queries.swapaxes(0, 1)
    with ExitStack() as stack:
        if kind == "dask":
            distributed = pytest.importorskip("distributed")
            pool = stack.enter_context(distributed.Client(stack.enter_context(distributed.LocalCluster(**CLUSTER))))
        else:
            pool = stack.enter_context(ProcessPoolExecutor(2, get_context("spawn")))
            monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))

        def submit(*arguments, submit=pool.submit, **options):
            sizes.extend(len(pickle.dumps(argument)) for argument in arguments)
            return submit(*arguments, **options)

        monkeypatch.setattr(pool, "submit", submit)
        for _ in range(3):
            routes = nk.plan_many(counted, *ends, executor=pool, workers=5)
            assert [route.length for route in routes] == [route.length for route in nk.plan_many(volume, *ends)]
    arrivals = counted.log.read_text().split()
    assert 1 <= counted.pickled <= len(arrivals) == len(set(arrivals)) <= 2
    assert sum(size > volume.nbytes / 10 for size in sizes) == (kind == "dask")
    assert not list(tmp_path.glob("navkit-*"))


def test_a_worker_keeps_two_volumes_and_threads_need_no_copy(tmp_path):
    walls = [nk.build(nk.Box((-1, -y, -9), (1, y, 9)), bounds=((-6, -6, -1), (6, 6, 1))) for y in (1, 2, 3)]
    volumes = [Counted(wall, tmp_path / "log") for wall in walls]
    with ThreadPoolExecutor(1) as threads:
        for index, pool in [*((index, Recorder()) for index in (0, 1, 0, 2, 0, 1)), (2, threads)]:
            (route,) = nk.plan_many(volumes[index], (-5, 0, 0), (5, 0, 0), executor=pool)
            assert route.length == nk.plan(walls[index], (-5, 0, 0), (5, 0, 0)).length
    assert [volume.pickled for volume in volumes] == [1, 2, 1]


def test_a_worker_forgets_a_volume_whose_file_it_could_not_read(volume, tmp_path):
    nk.save(volume, file := tmp_path / "a.nav")
    streamed = nk.load(file, max_bytes=10**7)
    expected = planned(streamed)
    file.rename(tmp_path / "away")
    with pytest.raises(nk.FileError, match="on each machine"):
        planned(streamed, executor=Recorder())
    (tmp_path / "away").rename(file)
    assert planned(streamed, executor=Recorder()) == expected


def test_a_dask_cluster_that_loses_a_worker_builds_and_plans_the_same(volume, tmp_path):
    distributed = pytest.importorskip("distributed")
    with distributed.LocalCluster(**CLUSTER) as cluster, distributed.Client(cluster) as client:
        victims = list(client.run(os.getpid).values())[:1]

        def kill_one(done, total):
            if victims and done > total / 4:
                os.kill(victims.pop(), signal.SIGKILL)

        built = nk.build(SOURCES, **SETTINGS, executor=client, progress=kill_one)
        assert (victims, built.digest, planned(built, executor=client)) == ([], volume.digest, planned(volume))
        (source := tmp_path / "wall.obj").write_text("v 5 0 0\nv 5 4 0\nv 5 2 6\nf 1 2 3\n")
        assert (
            main(["build", str(source), "-o", str(tmp_path / "a.nav"), "--scheduler", cluster.scheduler_address]) == 0
        )
        assert nk.load(tmp_path / "a.nav").digest == nk.build(source).digest


def test_a_copy_of_a_source_or_a_rule_is_as_fixed_as_its_original():
    prism = nk.Prism([(0, 0), (9, 0), (0, 9)], 0, 1, holes=[[(1, 1), (2, 1), (1, 2)]])
    field, fence = pickle.loads(pickle.dumps([nk.CostField(np.ones((2, 2, 2))), nk.NoFly(prism)]))
    for array in (field.values, fence.shape.outline, fence.shape.holes[0]):
        with pytest.raises(ValueError, match="read-only"):
            array[0] = 5
