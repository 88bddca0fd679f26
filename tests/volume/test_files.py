"""Saved volumes: whole, or refused."""

import json
import pickle
import resource
import signal
import subprocess
import sys
import zlib
from pathlib import Path

import numpy as np
import pytest
from support.nav_edits import executed, resealed
from support.worlds import box_triangles, mesh_of

import navkit as nk
from navkit.cli import main

FORMAT_1 = Path(__file__).parents[1] / "data" / "format-1.nav"
WATER = [nk.Water(1), nk.Water(3, ((0, 0), (4, 4))), nk.Water(9, ((20, 0, 7), (24, 4, 9)))]
ENDS = (2, 10, 5), (22, 2, 3)


def site(**options):
    """What `FORMAT_1` was saved from."""
    walls = [nk.Box((8, -1, 0), (8.2, 9, 11)), nk.Box((15, 3, 0), (15.2, 13, 11)), nk.Sphere((12, 6, 5), 1.3)]
    settings = {"bounds": ((0, 0, 0), (24, 12, 10)), "chunk_size": 16, "radius_tiers": (0, 0.5), "water": WATER}
    return nk.build(walls, **settings | options)


def answers(volume):
    route = nk.plan(volume, *ENDS, radius=0.5, method="hierarchical" if volume.has_hierarchy else "direct")
    assert route.ok
    return volume.digest, volume.nbytes, route.points.tobytes()


@pytest.fixture
def file(tmp_path):
    nk.save(site(), path := tmp_path / "a #1 é?.nav")
    return path


@pytest.mark.parametrize(
    "options",
    [{}, {"hierarchy": False}, {"radius_tiers": (0.5, 0.7)}, *({"chunk_size": size} for size in (2, 4, 64, 256))],
    ids=str,
)
def test_a_loaded_volume_is_the_saved_one(tmp_path, options):
    volume = site(**options)
    nk.save(volume, tmp_path / "site.nav")
    assert answers(nk.load(tmp_path / "site.nav")) == answers(volume)


@pytest.mark.parametrize("seed", range(12))
def test_the_checks_pass_whatever_is_built(tmp_path, seed):
    rng = np.random.default_rng(seed)
    cells = rng.random(rng.integers(1, 70, 3)) < rng.choice([0, 0.01, 0.4, 0.7, 1])
    volume = nk.build(nk.Voxels(cells, size=1), voxel_size=1, chunk_size=2 ** (4 + seed % 4), radius_tiers=(0, 1))
    nk.save(volume, tmp_path / "noise.nav")
    loaded = nk.load(tmp_path / "noise.nav")
    loaded.verify()
    assert loaded.digest == volume.digest


@pytest.mark.parametrize("crs", ["EPSG:32632", "EPSG:32632+5773", "EPSG:2263", "EPSG:4326"])
def test_the_coordinate_system_is_kept(tmp_path, crs):
    pytest.importorskip("pyproj")
    corner, side = ((8, 47), 1e-4) if crs == "EPSG:4326" else ((5e5, 2e5), 9)
    mesh = mesh_of(box_triangles((*corner, 0), (*np.add(corner, side), 5)))
    volume = nk.build(nk.Mesh(mesh.vertices, mesh.faces, crs=crs))
    nk.save(volume, tmp_path / "site.nav")
    loaded = nk.load(tmp_path / "site.nav")
    assert (loaded.crs, loaded.digest) == (volume.crs, volume.digest)


def test_format_1_opens_whole():
    """The file is the one that the last release of that format wrote."""
    assert int.from_bytes(FORMAT_1.read_bytes()[60:64]) == 1  # SQLite's user_version
    loaded, built = nk.load(FORMAT_1), site()
    loaded.verify()
    assert answers(loaded)[::2] == answers(built)[::2]
    centres = np.mgrid[0.25:24:0.5, 0.25:12:0.5, 0.25:10:0.5].reshape(3, -1).T
    for radius in (0, 0.5):
        assert np.array_equal(loaded.is_free(centres, radius), built.is_free(centres, radius))


@pytest.mark.parametrize(
    ("statement", "words"),
    [
        ("PRAGMA user_version = 3", "format 3.*upgrade"),
        ("PRAGMA application_id = 0", "no navkit volume"),
        ("DROP TABLE chunks", "tables"),
        ("DELETE FROM volume", "checksum"),
        ("DELETE FROM blocks WHERE number = 1", "checksum"),
        ("UPDATE chunks SET record = 0", "checksum"),
        ("UPDATE volume SET settings = replace(settings, '0.5', '0.6')", "checksum"),
        ("UPDATE blocks SET data = zeroblob(length(data))", "block 0.*checksum"),
        ("UPDATE blocks SET data = NULL", "block 0.*checksum"),
    ],
)
def test_an_altered_file_is_refused(file, statement, words):
    executed(file, statement)
    with pytest.raises(nk.InputError, match=words):
        nk.load(file)


def test_damage_is_refused_or_makes_no_difference(file):
    whole, digest, rng, refusals = file.read_bytes(), site().digest, np.random.default_rng(0), 0
    for end in range(0, len(whole), 1999):
        file.write_bytes(whole[:end])
        for max_bytes in (None, 10**4):
            with pytest.raises(nk.InputError):
                nk.load(file, max_bytes)
    for _ in range(60):
        damaged = np.frombuffer(whole, np.uint8).copy()
        damaged[rng.integers(len(whole), size=3)] ^= 0x55
        file.write_bytes(damaged)
        try:
            assert nk.load(file).digest == digest
        except nk.InputError:
            refusals += 1
    assert refusals > 20


@pytest.mark.parametrize(("column", "number"), [("data", 1), ("data", 3), ("rim", 3)])
def test_indices_are_checked_even_under_right_checksums(file, column, number):
    whole, rng, refusals = file.read_bytes(), np.random.default_rng(0), 0
    unpack, pack = (zlib.decompress, zlib.compress) if column == "data" else (bytes, bytes)
    words = np.frombuffer(unpack(executed(file, f"SELECT {column} FROM blocks WHERE number = {number}")[0][0]), "<i4")
    for _ in range(50):
        changed, index = words.copy(), rng.integers(len(words))
        changed[index] = rng.choice([-2, -1, 0, 23, 2**24, words[index] ^ 1])
        file.write_bytes(whole)
        executed(file, f"UPDATE blocks SET {column} = ? WHERE number = {number}", pack(changed.tobytes()))
        resealed(file)
        try:
            volume = nk.load(file)
            assert volume.connected(ENDS[0], ENDS[0], 0.5) == volume.is_free(ENDS[0], 0.5)
            volume.verify()
        except nk.InputError as error:
            refusals += "checksum" not in str(error)
    assert refusals >= 15


def test_a_full_disk_leaves_the_old_file(file):
    whole, limits = file.read_bytes(), resource.getrlimit(resource.RLIMIT_FSIZE)
    other = site(chunk_size=2)
    resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, limits[1]))
    try:
        with pytest.raises(nk.FileError, match="cannot be written"):
            nk.save(other, file)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert (file.read_bytes(), list(file.parent.iterdir())) == (whole, [file])


def test_a_kill_leaves_the_old_file(file):
    whole = file.read_bytes()
    program = (
        "import os, sys, navkit as nk; from navkit.volume.storage import saving;"
        "saving.text_of = lambda _: os.kill(os.getpid(), 9); nk.save(nk.build(nk.Sphere((0, 0, 0), 3)), sys.argv[1])"
    )
    assert subprocess.run([sys.executable, "-c", program, file], check=False).returncode == -signal.SIGKILL
    assert file.read_bytes() == whole


def test_slips_are_named(file, tmp_path):
    for slip, words in [
        (lambda: nk.save(site(), tmp_path / "site.obj"), "ends in .nav, or in .bt"),
        (lambda: nk.save(file, site()), "Volume and then a path"),
        (lambda: nk.build(file), "use load"),
        (lambda: nk.load(tmp_path / "none.nav"), "No such file"),
    ]:
        with pytest.raises(nk.NavkitError, match=words):
            slip()


def test_the_command_line_builds_describes_and_plans(tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("wall.obj").write_text("v 5 0 0\nv 5 4 0\nv 5 2 6\nf 1 2 3\n", encoding="ascii")
    building, ends = ["--padding", "4", "--radius-tiers", "0.3"], ["--from", "2,2,1", "--to", "8,2,1"]

    def printed(*words):
        main([*words, "--json"])
        return json.loads(capsys.readouterr().out)

    built = printed("build", "wall.obj", *building, "-o", "wall.nav")
    assert built == printed("info", "wall.nav")
    assert built["digest"] == nk.build("wall.obj", padding=4, radius_tiers=0.3).digest
    points = printed("plan", "wall.nav", *ends)["points"]
    assert len(points) > 2
    assert points == printed("plan", "wall.obj", *building, *ends)["points"]
    assert "--no-hierarchy" in printed("plan", "wall.nav", "--no-hierarchy", *ends)["message"]
    flight = ["--origin", "47,8,400", "--home", "-2", "--failsafe", "hover"]
    assert printed(
        "plan", "wall.nav", "--from", "2,2,1", "--to", "2,6,1", *flight, "--spare", "0.8", "-o", "wall.plan"
    )["ok"]
    assert printed("check", "wall.nav", "wall.plan", *flight, "--position-error", "0")["status"] == "CLEAR"


@pytest.mark.parametrize("settings", ["9" * 5000, "[" * 100_000], ids=["a long number", "deep lists"])
def test_settings_that_python_cannot_parse_are_refused(file, settings):
    executed(file, "UPDATE volume SET settings = ?", settings)
    resealed(file)
    with pytest.raises(nk.InputError, match="not those of a volume"):
        nk.load(file)


def test_a_terrain_of_format_1_opens_whole_and_takes_edits(tmp_path):
    """It was saved from 6 x 4 cells of 4 m that rise from 10 m by 0.5 m a cell, in ED50."""
    volume = nk.load(FORMAT_1.with_name("format-1-terrain.nav"))
    assert volume.digest == "5a42eb26b874b4e243464df6f3dd540cf75ca8108c61b5ad419c47acdc229ef2"
    assert (volume.crs.to_epsg(), volume.ground((500_001, 5_200_001))) == (23032, 11)
    assert 1 < volume.datum_error < 20
    ends = (500_002, 5_200_002, 14), (500_022, 5_200_014, 18)
    assert nk.plan(volume, *ends, rules=nk.HeightBand(None, 9)).length == pytest.approx(np.sqrt(560))
    nk.save(volume, tmp_path / "again.nav")
    assert nk.load(tmp_path / "again.nav").digest == volume.digest
    with nk.Navigator(volume) as navigator:
        navigator.add_obstacle(nk.Sphere((500_012, 5_200_008, 16), 1))
        assert navigator.plan(*ends).length > 24


def hillside(**options):
    heights = 3 * np.sin(np.arange(12) / 3)[:, None] + np.arange(9) / 2
    terrain, rock = (
        nk.Terrain(heights, (5e5, 52e5), 4, crs=23032),
        nk.Box((500_020, 5_200_000, 0), (500_021, 5_200_020, 9)),
    )
    return nk.build([terrain, rock], chunk_size=16, **options)


@pytest.mark.parametrize("way", ["saved", "streamed", "built to a file", "pickled"])
def test_the_ground_and_the_datum_error_are_kept(tmp_path, way):
    volume, path = hillside(), tmp_path / "a.nav"
    if way == "built to a file":
        copy = hillside(path=path)
    else:
        nk.save(volume, path)
        copy = nk.load(path, None if way == "saved" else 10**4)
        copy = pickle.loads(pickle.dumps(copy)) if way == "pickled" else copy
    places = volume.anchor[:2] + np.random.default_rng(0).uniform(2, 34, (50, 2))
    assert copy.ground(places).tolist() == volume.ground(places).tolist()
    assert (copy.digest, copy.datum_error) == (volume.digest, volume.datum_error)
    ends = nk.AboveGround((500_005, 5_200_005), 0), nk.AboveGround((500_040, 5_200_005), 0)
    walks = [nk.plan(own, *ends, nk.Walker()) for own in (volume, copy)]
    assert walks[0].length > 45
    assert walks[1].points.tolist() == walks[0].points.tolist()


@pytest.mark.parametrize(
    "statement",
    [
        "DELETE FROM blocks WHERE number = -1",
        "UPDATE volume SET settings = replace(settings, '[12, 9]', '[12, 8]')",
        "UPDATE volume SET settings = replace(settings, '[4.0, 4.0]', '[4.0, 0]')",
        "UPDATE volume SET settings = replace(settings, '\"terrain\"', '\"ground class\"')",
    ],
)
def test_a_ground_that_does_not_fit_is_refused(tmp_path, statement):
    nk.save(hillside(), file := tmp_path / "a.nav")
    executed(file, statement)
    resealed(file)
    with pytest.raises(nk.InputError):
        nk.load(file)
