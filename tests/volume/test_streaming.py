"""Volumes that are paged in from their file, and built straight into one."""

import pickle
import signal
import sqlite3
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import closing

import numpy as np
import pytest

import navkit as nk
from navkit.volume.storage import loading, saving

CITY = nk.scenes.city(128, queries=8)
SETTINGS = {"bounds": np.array(CITY.bounds).tolist(), "voxel_size": 1, "chunk_size": 32, "radius_tiers": (0.5, 1)}
POINTS = np.random.default_rng(0).uniform(*CITY.bounds, (300, 3))
GIANT = nk.Walker(radius=1, height=8, max_step=3)
BAND, BOX = nk.HeightBand(2, 90), nk.Box((30, 30, 0), (50, 45, 60))


def flown(route):
    return route.status, route.points.tobytes(), route.trajectory and route.trajectory.duration


def edited(volume, query):
    navigator = nk.Navigator(volume)
    navigator.add_obstacle(BOX)
    route = navigator.plan(*query)
    return flown(route), navigator.volume.digest


QUESTIONS = {
    "plan": lambda volume, query: flown(nk.plan(volume, *query, method="direct")),
    "portals": lambda volume, query: flown(nk.plan(volume, *query, nk.Hover(), method="hierarchical")),
    "sliced": lambda volume, query: flown(nk.Search(volume, *query).step(10**9)),
    "many": lambda volume, query: list(map(flown, nk.plan_many(volume, query, query[::-1]))),
    "rules": lambda volume, query: flown(nk.plan(volume, *query, rules=[BAND, nk.NoFly(BOX)], snap=9)),
    "spare": lambda volume, query: flown(nk.plan(volume, *query, spare=1.2, snap=9)),
    "walker": lambda volume, query: flown(nk.plan(volume, *query * (1, 1, 0), GIANT, snap=3, max_expansions=999)),
    "check": lambda volume, query: nk.check(volume, query),
    "estimate": lambda volume, query: nk.estimate_cost(volume, *query),
    "flow": lambda volume, query: nk.flow_field(volume, query[1]).sample(query[1] + 9).cost.tobytes(),
    "is_free": lambda volume, _: volume.is_free(POINTS.reshape(3, -1, 3)).tolist(),
    "rays": lambda volume, query: volume.raycast(query[0], POINTS - query[0]).tobytes(),
    "nearest": lambda volume, _: volume.nearest_free(POINTS[:40]).tobytes(),
    "connected": lambda volume, query: volume.connected(POINTS, query[0]).tolist(),
    "hierarchy": lambda volume, _: volume.hierarchy().edges.tobytes(),
    "edits": edited,
}


@pytest.fixture(scope="module")
def built():
    return nk.build(CITY.mesh, **SETTINGS)


@pytest.fixture(scope="module")
def file(built, tmp_path_factory):
    nk.save(built, path := tmp_path_factory.mktemp("streaming") / "city.nav")
    return path


@pytest.mark.parametrize("name", QUESTIONS)
@pytest.mark.parametrize("share", [None, 0.1])
def test_a_paged_volume_answers_as_the_built_one(built, file, name, share):
    volume = nk.load(file, share and share * built.nbytes)
    assert volume.paged_bytes == 0
    assert QUESTIONS[name](volume, CITY.queries[1]) == QUESTIONS[name](built, CITY.queries[1])
    assert 0 < volume.paged_bytes <= (share or 1) * built.nbytes


@pytest.mark.parametrize("max_bytes", [None, 0, 50_000])
def test_threads_share_a_paged_volume(built, file, max_bytes):
    volume, queries = nk.load(file, max_bytes), [*CITY.queries] * 2
    with ThreadPoolExecutor(6) as pool:
        answers = list(pool.map(lambda query: QUESTIONS["portals"](volume, query), queries))
    assert answers == [QUESTIONS["portals"](built, query) for query in queries]


@pytest.mark.parametrize("name", QUESTIONS)
def test_a_page_that_cannot_be_read_is_an_error_and_never_an_answer(file, name, monkeypatch):
    read_data, reads = loading.read_data, []

    def failing(database, number):
        reads.append(number)
        return b"rot" if len(reads) == fatal else read_data(database, number)

    monkeypatch.setattr(loading, "read_data", failing)
    fatal = 0
    QUESTIONS[name](nk.load(file, 10**6), CITY.queries[1])
    for fatal in {1, len(reads) // 3 + 1, 2 * len(reads) // 3 + 1}:  # noqa: B007
        reads.clear()
        with pytest.raises(nk.InputError, match=r"city\.nav.*block \d+ does not match its checksum"):
            QUESTIONS[name](nk.load(file, 10**6), CITY.queries[1])


@pytest.mark.parametrize("kind", [KeyboardInterrupt, TimeoutError])
def test_a_signal_while_a_page_is_read_leaves_the_volume_usable(built, file, monkeypatch, kind):
    volume, read_data = nk.load(file, 10**6), loading.read_data

    def interrupted(*_):
        monkeypatch.setattr(loading, "read_data", read_data)
        raise kind

    monkeypatch.setattr(loading, "read_data", interrupted)
    with pytest.raises(kind):
        volume.is_free(POINTS)
    assert volume.is_free(POINTS).tolist() == built.is_free(POINTS).tolist()


def test_a_pinned_region_stays_and_a_prefetched_one_is_there(built, file, monkeypatch):
    volume, region = nk.load(file, built.nbytes / 5), nk.Box((1, 1, 1), (30, 60, 30))
    inside = np.random.default_rng(0).uniform(region.low, region.high, (50, 3))
    read_data, reads = loading.read_data, []
    monkeypatch.setattr(loading, "read_data", lambda *arguments: reads.append(1) or read_data(*arguments))

    def reads_inside():
        reads.clear()
        with ThreadPoolExecutor(1) as pool:  # a new thread grips nothing
            pool.submit(volume.connected, inside, inside).result()
        return len(reads)

    with volume.pin(region):
        volume.hierarchy()
        assert reads_inside() == 0
    volume.hierarchy()
    assert reads_inside() > 0
    volume.hierarchy()
    volume.prefetch(region)
    assert reads_inside() == 0
    with pytest.raises(nk.InputError, match=r"pinned regions would take .* max_bytes"):
        volume.pin(nk.Box(*CITY.bounds))
    volume.pin(region).close()
    built.pin(region).close()


@pytest.mark.parametrize("max_bytes", [None, 10**5])
def test_a_paged_volume_pickles_small_and_saves_over_its_file(built, file, tmp_path, max_bytes):
    nk.save(nk.load(file, max_bytes), own := tmp_path / "own.nav")
    volume = nk.load(own, max_bytes)
    pickled = pickle.dumps(volume)
    assert len(pickled) < built.nbytes / 2
    assert pickle.loads(pickled).digest == built.digest
    nk.save(nk.build(BOX), own)
    assert volume.digest == built.digest
    if max_bytes:
        stale = pickle.loads(pickled)
        with pytest.raises(nk.InputError, match="does not match its checksum"):
            stale.is_free(POINTS)


def test_building_to_a_file_gives_the_same_volume(built, tmp_path):
    with ProcessPoolExecutor(1) as pool:
        for executor in (None, pool):
            volume = nk.build(CITY.mesh, path=tmp_path / "city.nav", executor=executor, max_bytes=10**6, **SETTINGS)
            assert (volume.digest, volume.nbytes) == (built.digest, built.nbytes)
    assert [own.name for own in tmp_path.iterdir()] == ["city.nav"]


def chunks_built(mesh, path, stop_after=None):
    counts = [0]

    def progress(done, _):
        counts.append(done)
        if done == stop_after:
            raise KeyboardInterrupt

    nk.build(mesh, path=path, progress=progress, **SETTINGS)
    return counts[-1]


def test_an_interrupted_build_goes_on_only_with_the_same_inputs(built, tmp_path):
    path, other = tmp_path / "city.nav", nk.Mesh(CITY.mesh.vertices + 0.3, CITY.mesh.faces)
    everything = chunks_built(CITY.mesh, path)
    whole = path.read_bytes()
    for first, expected in [(CITY.mesh, everything - 19), (other, everything)]:
        with pytest.raises(KeyboardInterrupt):
            chunks_built(first, path, stop_after=20)
        assert path.read_bytes() == whole
        assert chunks_built(CITY.mesh, path) == expected
        assert nk.load(path).digest == built.digest
        whole = path.read_bytes()


def test_a_killed_build_goes_on_and_mends_its_draft(built, tmp_path):
    program = f"""
import os, sys, navkit as nk
from navkit.volume.storage import saving
saving._COMMIT_SECONDS = 0
progress = lambda done, _: done == 20 and os.kill(os.getpid(), 9)
nk.build(nk.scenes.city(128).mesh, path=sys.argv[1], progress=progress, **{SETTINGS})
"""
    path = tmp_path / "city.nav"
    assert subprocess.run([sys.executable, "-c", program, path], check=False).returncode == -signal.SIGKILL
    with closing(sqlite3.connect(f"{path}.partial")) as draft, draft:
        draft.execute("UPDATE blocks SET data = zeroblob(9) WHERE number = 0")
    assert chunks_built(CITY.mesh, path) == chunks_built(CITY.mesh, tmp_path / "whole.nav") - 18
    assert nk.load(path).digest == built.digest


def test_two_builds_do_not_write_one_file(built, tmp_path):
    def rival(done, _):
        if done == 3:
            with pytest.raises(nk.FileError, match="another build is writing it"):
                nk.build(BOX, path=tmp_path / "city.nav")

    assert nk.build(CITY.mesh, path=tmp_path / "city.nav", progress=rival, **SETTINGS).digest == built.digest


def test_a_build_that_is_stopped_at_the_very_end_loses_nothing(built, tmp_path, monkeypatch):
    def stopped(*_):
        with pytest.raises(nk.FileError, match="another build is writing it"):
            nk.build(BOX, path=tmp_path / "city.nav")
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(saving, "put_in_place", stopped)
        with pytest.raises(KeyboardInterrupt):
            chunks_built(CITY.mesh, tmp_path / "city.nav")
    assert chunks_built(CITY.mesh, tmp_path / "city.nav") == 0
    assert nk.load(tmp_path / "city.nav").digest == built.digest


def test_a_draft_that_is_no_database_is_replaced(tmp_path):
    (tmp_path / "box.nav.partial").write_bytes(b"rubbish" * 999)
    assert nk.build(BOX, path=tmp_path / "box.nav").digest == nk.build(BOX).digest


def test_a_flow_field_survives_chunks_that_are_lost_after_it_has_seen_them(file, monkeypatch):
    read_data, reads = loading.read_data, []
    for lasting in range(5, 200, 13):
        monkeypatch.setattr(
            loading, "read_data", lambda *at, n=lasting: reads.append(1) or len(reads) > n or read_data(*at)
        )
        reads.clear()
        with pytest.raises(nk.InputError, match="checksum"):
            nk.flow_field(nk.load(file, 0), CITY.queries[1][1]).sample(POINTS[:30])
