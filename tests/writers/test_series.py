"""Several routes give numbered files, all or none."""

import errno
import os
from pathlib import Path

import numpy as np
import pytest

import navkit as nk

ORIGIN = nk.LatLon(47.4, 8.5, 400)


@pytest.fixture(scope="module")
def volume():
    return nk.build(nk.Box((0, 0, -1), (100, 100, 0)), voxel_size=2, headroom=60)


@pytest.fixture(scope="module")
def routes(volume):
    return [nk.plan(volume, (20, 20, 20), (80, y, 20), nk.Hover()) for y in (20, 50, 80)]


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


def test_each_file_is_that_of_its_route_alone(routes, tmp_path):
    missions = nk.export(routes, tmp_path / "a[1].plan", ORIGIN)
    written = contents(tmp_path)
    assert sorted(written) == ["a[1]-01.plan", "a[1]-02.plan", "a[1]-03.plan"]
    for route, mission, name in zip(routes, missions, sorted(written), strict=True):
        assert nk.export(route, tmp_path / "b.plan", ORIGIN).items == mission.items
        assert (tmp_path / "b.plan").read_bytes() == written[name]


@pytest.mark.parametrize("stale", ["a-03.csv", "a.csv", "a-001.csv"])
def test_no_file_of_an_earlier_job_stays_among_the_new_or_is_deleted(routes, tmp_path, stale):
    for name in (stale, "a-01.csv", "a-2024.csv", "a-03.kml", "ba-03.csv"):
        (tmp_path / name).write_text("earlier")
    before = contents(tmp_path)
    with pytest.raises(nk.FileError, match=f"{stale} would stay beside the new a-01.csv to a-02.csv"):
        nk.export(routes[:2], tmp_path / "a.csv")
    assert contents(tmp_path) == before
    (tmp_path / stale).unlink()
    assert nk.export(routes[:2], tmp_path / "a.csv") is None
    assert {name for name, data in contents(tmp_path).items() if data != b"earlier"} == {"a-01.csv", "a-02.csv"}


@pytest.mark.parametrize("error", [OSError(errno.ENOSPC, "No space left on device"), KeyboardInterrupt()])
@pytest.mark.parametrize(("owner", "call", "count"), [(os, "fsync", 3), (Path, "write_bytes", 3), (Path, "replace", 5)])
def test_a_failure_at_any_step_leaves_the_earlier_files(routes, tmp_path, monkeypatch, error, owner, call, count):
    nk.export(routes[:0:-1], tmp_path / "a.csv")
    before, real = contents(tmp_path), getattr(owner, call)
    for step in range(count):
        steps = iter(range(99))

        def failing(*arguments, step=step, steps=steps):
            if next(steps) == step:
                raise error
            return real(*arguments)

        monkeypatch.setattr(owner, call, failing)
        with pytest.raises((nk.FileError, KeyboardInterrupt)):
            nk.export(routes, tmp_path / "a.csv")
        assert contents(tmp_path) == before


def test_one_unsafe_mission_stops_all_and_is_named(volume, routes, tmp_path):
    long = nk.plan(volume, (20, 20, 20), (80, 80, 20), nk.Hover(), via=[(80, 20, 30), (20, 80, 20)] * 5)
    with pytest.raises(nk.InputError, match=r"a-02\.plan: .*items"):
        nk.export([routes[0], long], tmp_path / "a.plan", ORIGIN, max_items=9)
    with pytest.raises(nk.InputError, match="no routes"):
        nk.export([], tmp_path / "a.csv")
    assert not contents(tmp_path)


def test_check_names_the_first_route_that_is_not_clear(volume, routes):
    assert nk.check(volume, routes)
    zone = nk.NoFly(nk.Box((70, 40, 0), (90, 100, 50)))
    found = nk.check(volume, routes, rules=iter([zone]))
    assert (found.verdict, found.message[:9]) == ("not clear", "Sortie 2:")
    assert np.allclose(found.failed_at, nk.check(volume, routes[1], rules=zone).failed_at)


def test_sorties_are_cut_again_for_the_export_unless_that_moves_a_home(volume, tmp_path):
    via = [(x, y, 20) for x in (30, 50, 70) for y in (20, 50, 80)]
    sorties = nk.sorties(volume, via, [(15, 15, 0), (85, 85, 0)], vehicle=nk.Hover(), origin=ORIGIN)
    with pytest.raises(nk.InputError, match="other homes"):
        nk.export(sorties, tmp_path / "a.plan", ORIGIN, max_items=12)
    sorties = nk.sorties(volume, via, (85, 85, 0), vehicle=nk.Hover(), origin=ORIGIN)
    with pytest.warns(nk.NavkitWarning, match="files are those of this table"):
        missions = nk.export(sorties, tmp_path / "a.plan", ORIGIN, max_items=12)
    assert len(sorties) < len(missions) == len(contents(tmp_path))
    assert max(len(mission.items) for mission in missions) < 12
    assert nk.check(volume, sorties)
    lines = [trace for trace in nk.show(sorties, sorties).data if trace.name.startswith("sortie")]
    assert len({trace.line.color for trace in lines}) == len(lines) == 2 * len(sorties)
