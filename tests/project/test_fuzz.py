"""Keeps the fuzzer alive, and what it found mended."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from fuzz import cases, samples, supervisor
from support.city_samples import city
from support.las_samples import las_file, wkt_of
from support.nav_edits import executed, resealed
from support.reader_samples import assert_refused, save

import navkit as nk
from navkit.volume.volume import assembled

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the caps need Linux")


@pytest.mark.unsanitized
def test_a_few_cases_of_every_format():
    run = subprocess.run([sys.executable, Path(cases.__file__).parent, "--cases", "2"], capture_output=True, text=True)
    assert run.returncode == 0, run.stdout + run.stderr
    assert [line.split()[:2] for line in run.stdout.splitlines()[1:]] == [[form, "2"] for form in cases.FORMATS]


class Faulty(cases.Case):
    def run(self, folder):
        while self.form == "hang":
            pass
        if self.form == "crash":
            os.kill(os.getpid(), signal.SIGKILL)
        bytes(10**10 if self.form == "greed" else 0)


@pytest.mark.unsanitized
def test_each_fault_is_pinned_on_its_case(tmp_path):
    faulty = [Faulty(form, 0, 0) for form in ("crash", "hang", "greed", "sound")]
    outcomes = supervisor.outcomes(faulty, tmp_path, supervisor.Caps(0.2, 10**8))
    assert [outcome.kind.split()[0] for outcome in outcomes] == ["crash", "hang", "MemoryError", "read"]


def test_systems_that_cannot_be_computed_with(tmp_path):
    assert_refused(tmp_path / "a.las", las_file(wkt=wkt_of(2263).replace("Lambert", "Lumbert")), "cannot be used")
    assert_refused(tmp_path / "a.json", city(metadata={"referenceSystem": "\ud800"}), "no known map")


@pytest.mark.parametrize("size", ["1e308", "5e-324"])
def test_cells_that_overflow(tmp_path, size):
    assert_refused(tmp_path / "a.asc", samples.ascii_grid()[0].replace("cellsize 10", f"cellsize {size}"), "cell")


def test_cells_that_vanish_in_resampling():
    with pytest.raises(nk.InputError, match="cell's sides"):
        nk.Terrain([[1, 2], [3, 4]], (8, 47), 1e-30, crs=4326)


@pytest.mark.parametrize(("old", "new"), [(b"uo", b"u\xff"), (b"\1y\0", b"\1x\0")])
def test_damaged_names_in_netcdf(tmp_path, old, new):
    with pytest.raises(nk.InputError, match="damaged"):
        cases.FORMATS["currents"].use(save(tmp_path / "a.nc", samples.currents()[0].replace(old, new, 1)))


def test_a_laz_layer_that_is_larger_than_its_chunk(tmp_path):
    data = las_file(form=6, packed=True)
    at = int.from_bytes(data[96:100], "little") + 8 + 30 + 4
    assert_refused(tmp_path / "a.laz", data[:at] + b"\xff" * 4 + data[at + 4 :], "shorter than its layers")


def test_points_that_overflow():
    with pytest.raises(nk.InputError):
        nk.build(nk.Points([[1e308, 0, 0], [1e308, 1, 1]]))


def test_a_fence_with_a_stray_corner(tmp_path):
    text = samples.geojson()[2].replace("5000100", "0")
    with pytest.raises(nk.InputError, match="stray corner"):
        nk.read_fences(save(tmp_path / "a.geojson", text))


def test_links_that_do_not_fit_a_chunk_that_is_made_anew(tmp_path):
    """The file's links are of an open box, and its voxels have a wall across the face between the chunks."""
    settings = {"bounds": ((0, 0, 0), (32, 16, 16)), "voxel_size": 1, "chunk_size": 16, "radius_tiers": 0}
    for name, height in ("a.nav", 1), ("b.nav", 16):
        nk.save(nk.build(nk.Box((14, 0, 0), (18, 16, height)), **settings), tmp_path / name)
    for row in executed(tmp_path / "b.nav", "SELECT size, data, number FROM blocks WHERE length(rim) = 0"):
        executed(tmp_path / "a.nav", "UPDATE blocks SET size = ?, data = ? WHERE number = ?", *row)
    resealed(tmp_path / "a.nav")
    loaded, ends, fence = nk.load(tmp_path / "a.nav"), ((2, 2, 9), (30, 2, 9)), nk.NoFly(nk.Box((5, 9, 9), (6, 10, 10)))
    assert nk.plan(loaded, *ends, rules=fence).status is nk.Status.UNREACHABLE  # its tiles come from the voxels alone
    data = loaded.internal
    read = [
        chunk._replace(tiers=tuple(tier._make(map(data.page_cache.read, tier)) for tier in chunk.tiers))
        for chunk in data.chunks()
    ]
    in_memory = assembled(data.grid, read, loaded.radius_tiers, data.context)  # whose tiles share its graphs
    with pytest.raises(nk.InputError, match="two chunks disagree"):
        nk.plan(in_memory, *ends[::-1], rules=fence, method="hierarchical")
