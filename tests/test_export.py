"""A route is written in full or not at all."""

import os

import numpy as np
import pytest

import navkit as nk


@pytest.fixture(scope="module")
def volume():
    return nk.build(nk.Sphere((500000.1, -5200000.2, 0), 2), padding=3)


@pytest.fixture(scope="module")
def route(volume):
    return nk.plan(volume, *volume.bounds)


@pytest.mark.parametrize("name", ["route.csv", "ROUTE.CSV", "r" * 250 + ".csv"], ids=["plain", "capitals", "long"])
def test_csv_reads_back_to_the_bit(route, tmp_path, name):
    nk.export(route, str(tmp_path / name))
    assert (tmp_path / name).read_text().startswith("x,y,z\n")
    assert len(route.points) > 2
    assert np.loadtxt(tmp_path / name, delimiter=",", skiprows=1).tobytes() == route.points.tobytes()
    assert os.listdir(tmp_path) == [name]


@pytest.mark.skipif(os.name != "posix", reason="needs links and modes")
def test_an_earlier_file_keeps_its_mode_and_its_links(route, tmp_path):
    file, link = tmp_path / "route.csv", tmp_path / "latest.csv"
    file.write_text("old")
    file.chmod(0o640)
    link.symlink_to(file)
    nk.export(route, link)
    assert file.read_text().startswith("x,y,z")
    assert link.is_symlink()
    assert file.stat().st_mode & 0o777 == 0o640


def test_a_failed_write_leaves_the_earlier_file(route, tmp_path, monkeypatch):
    def fail(_):
        raise OSError(28, "No space left on device")

    (tmp_path / "route.csv").write_text("old")
    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(nk.FileError, match=r"route\.csv.*No space"):
        nk.export(route, tmp_path / "route.csv")
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_refusals_write_nothing(volume, route, tmp_path):
    failure = nk.plan(volume, (0, 0, 0), (1, 1, 1))
    for thing, path, kind, words in [
        (failure, tmp_path / "route.csv", nk.InputError, "OUT_OF_BOUNDS"),
        (route.points, tmp_path / "route.csv", nk.InputError, "must be a Route"),
        (route, tmp_path / "route.xyz", nk.InputError, r"\.xyz.*\.csv"),
        (route, tmp_path / "route", nk.InputError, "without a suffix"),
        (route, None, nk.InputError, "path"),
        (route, tmp_path / "absent" / "route.csv", nk.FileError, "absent"),
    ]:
        with pytest.raises(kind, match=words):
            nk.export(thing, path)
    assert not os.listdir(tmp_path)
