"""The manual's links lead somewhere, and its examples run."""

import json
import re
import shlex
import shutil
from pathlib import Path

import laspy
import numpy as np
import pyproj
import pytest
import rasterio
import trimesh
from support import reader_samples
from support.voxel_samples import FREE, OCCUPIED, bt

import navkit as nk
from navkit.cli import main

ROOT = Path(__file__).resolve().parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
EXEMPT = "# Needs your cluster's address.\n"


def blocks(page, language):
    return re.findall(rf"^ *```{language}\n(.*?)```", page.read_text(encoding="utf-8"), re.S | re.M)


def commands(page):
    lines = [shlex.split(line, comments=True) for block in blocks(page, "sh") for line in block.splitlines()]
    return [line[1:] for line in lines if line[:1] == ["navkit"]]


def for_each(pages):
    return pytest.mark.parametrize("page", list(pages), ids=lambda page: page.relative_to(ROOT).as_posix())


def write_boxes(name, *corners, y_up=False):
    mesh = trimesh.util.concatenate([trimesh.creation.box(bounds=each) for each in corners])
    if y_up:
        mesh.vertices = mesh.vertices[:, [0, 2, 1]] * (1, 1, -1)
    mesh.export(name)


def write_raster(name, values, crs="EPSG:32632", corner=(465_500, 5_249_900), cell=10):
    """60 cells square, by default round the place where most examples fly."""
    grid = {"crs": crs, "transform": rasterio.Affine(cell, 0, corner[0], 0, -cell, corner[1])}
    with rasterio.open(name, "w", "GTiff", 60, 60, 1, dtype="float32", **grid) as raster:
        raster.write(np.broadcast_to(np.float32(values), (60, 60)), 1)


def write_models():
    write_boxes("plant.glb", [(-10, -50, -1), (100, 50, 0)], [(35, -30, 0), (45, 30, 20)], y_up=True)
    write_boxes("level.obj", [(-6, -1, -0.2), (32, 10, 0)], [(10, 0, 0), (11, 6, 3)], y_up=True)
    write_boxes("dungeon.obj", [(0, 0, 0), (900, 600, 300)], y_up=True)
    write_boxes("yard.obj", [(-30, -30, -1), (30, 30, 0)], [(-1, -5, 0), (1, 5, 9)])
    write_boxes("crane.stl", [(0, 0, 0), (1, 1, 3)], y_up=True)
    reader_samples.save(Path("crane.dae"), reader_samples.dae())
    Path("corridor.bt").write_bytes(bt({(0, 0, 0, 0): OCCUPIED, (1, 0, 0, 0): FREE}))


def write_surveys():
    write_raster("terrain.tif", np.linspace(480, 490, 60))
    write_raster("survey.tif", 30)
    scan = laspy.create()
    scan.xyz = np.random.default_rng(0).uniform(0, 10, (100, 3)) + np.array([85_000, 446_000, 0])
    scan.write("block.laz")
    roof = {"type": "MultiSurface", "lod": "1", "boundaries": [[[0, 1, 2, 3]]]}
    city = {
        "type": "CityJSON",
        "version": "2.0",
        "metadata": {"referenceSystem": "https://www.opengis.net/def/crs/EPSG/0/32632"},
        "transform": {"scale": [1, 1, 1], "translate": [465_520, 5_249_800, 500]},
        "CityObjects": {"shed": {"type": "Building", "geometry": [roof]}},
        "vertices": [[0, 0, 0], [20, 0, 0], [20, 20, 0], [0, 20, 0]],
    }
    Path("buildings.json").write_text(json.dumps(city))


def write_stand_ins():
    """Small files in place of the public ones that the README and the tutorials name."""
    write_raster("davosdorf.tif", np.linspace(1920, 1930, 60), "EPSG:21781", (781_800, 187_650), 15)
    mast = trimesh.creation.box(bounds=[(-0.5, -0.5, 0), (0.5, 0.5, 6)])
    reader_samples.save(Path("tower_crane.dae"), reader_samples.dae(mast.vertices.tolist(), mast.faces.tolist()))
    scan = laspy.create(point_format=6, file_version="1.4")
    scan.header.add_crs(pyproj.CRS("EPSG:2993"))
    scan.xyz = np.mgrid[193_870:194_150:2, 258_760:258_860:2, 130:131].reshape(3, -1).T
    scan.write("autzen_trim.laz")


def write_requests():
    ring = "8.5466,47.3982 8.5470,47.3982 8.5470,47.3986 8.5466,47.3986 8.5466,47.3982"
    polygon = f"<outerBoundaryIs><LinearRing><coordinates>{ring}</coordinates></LinearRing></outerBoundaryIs>"
    Path("zones.kml").write_text(f"<kml><Placemark><Polygon>{polygon}</Polygon></Placemark></kml>")
    shutil.copy("zones.kml", "field.kml")
    Path("stops.csv").write_text("x,y,z\n0,0,8\n40,40,10\n80,0,12\n")
    Path("job.toml").write_text(blocks(ROOT / "docs" / "jobs.md", "toml")[0])
    ends = nk.LatLon(47.3977, 8.5456, 500), nk.LatLon(47.3991, 8.5482, 510)
    nk.export(nk.plan(nk.build("terrain.tif", voxel_size=4), *ends, nk.Hover()), "survey.plan")


@pytest.fixture
def _named_files(tmp_path, monkeypatch):
    """Moves to a folder with the files that the examples name."""
    monkeypatch.chdir(tmp_path)
    write_models()
    write_surveys()
    write_stand_ins()
    write_requests()


@for_each(PAGES)
def test_links(page):
    targets = re.findall(r"\]\((?!http)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text(encoding="utf-8")
    assert [page.name for page in PAGES[1:] if f"({page.relative_to(ROOT).as_posix()})" not in readme] == []


@for_each(PAGES)
def test_no_example_hides_under_another_language(page):
    fences = re.findall(r"^ *```(.*)", page.read_text(encoding="utf-8"), re.M)
    assert set(fences[::2]) <= {"python", "sh", "toml", "text"}


def run_examples(page):
    """A page's examples continue each other, as one script."""
    names = {"__name__": "__main__"}
    for number, example in enumerate(blocks(page, "python"), 1):
        code = compile(example, f"{page.name}, example {number}", "exec")
        if example.startswith(EXEMPT):
            assert "Client(" in example
        else:
            exec(code, names)
    return names


@for_each(page for page in PAGES if blocks(page, "python"))
@pytest.mark.usefixtures("_named_files")
def test_python_examples(page):
    names = run_examples(page)
    routes = {name: value for name, value in names.items() if isinstance(value, nk.Route)}
    assert {name: route.message for name, route in routes.items() if route.ok == (name == "failed")} == {}


def test_the_readme_leads_from_the_real_files_to_checked_missions(shared_data, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for file in ("terrain/davosdorf.tif", "meshes/tower_crane.dae"):
        shutil.copy(shared_data / file, tmp_path)
    run_examples(PAGES[0])
    assert capsys.readouterr().out.count("Every sortie is clear.") == 2
    assert all(Path(name).exists() for name in ("davos-01.plan", "davos.html", "crane-01.plan", "crane.html"))


@for_each(page for page in PAGES if commands(page))
@pytest.mark.usefixtures("_named_files")
def test_shell_examples(page):
    for command in commands(page):
        assert main(command) == 0, shlex.join(command)
