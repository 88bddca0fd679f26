"""A case is a format, a seed and a number, from which alone its file is made."""

from collections.abc import Callable
from contextlib import suppress
from functools import cache
from random import Random
from typing import NamedTuple

import numpy as np
from pyproj import CRS
from support import gis_samples, las_samples, ocean_samples, raster_samples, wpml_samples
from support.e57_samples import sealed
from support.mission_samples import at, mission_of, up

import navkit as nk
from fuzz import mutations, samples, volumes
from navkit.cli.jobs.job import load_job
from navkit.readers.flows.resampling import read_model
from navkit.surveying.areas import _in_file


class Format(NamedTuple):
    suffix: str
    samples: Callable  # gives a list of whole files
    mutate: Callable  # of a `Random` and a sample
    use: Callable  # of a path


class Case(NamedTuple):
    form: str
    seed: int
    number: int

    def __str__(self):
        return f"{self.form}:{self.seed}:{self.number}"

    def run(self, folder):
        form, rng = FORMATS[self.form], Random(str(self))
        path = folder / f"case{form.suffix}"
        path.write_bytes(form.mutate(rng, rng.choice(samples_of(self.form))))
        form.use(path)


@cache
def samples_of(form):
    return [sample.encode() if isinstance(sample, str) else sample for sample in FORMATS[form].samples()]


def _source(path):
    """What is read must also be fit for the kernels."""
    source = nk.read(path)
    extent = max(high - low for low, high in zip(*np.asarray(source.bounds).tolist(), strict=True))
    with suppress(nk.NavkitError):
        nk.build(source, voxel_size=extent / 8 or 1, radius_tiers=0, hierarchy=False, workers=1, progress=False)


def _roms(path):
    read_model(path, ocean_samples.ROMS_MAP, ((-50, -50, -20), (50, 50, -2)), time="all")


def _currents(path):
    read_model(path, None, ocean_samples.BOX)


def _of_shapefile(rng, part):
    """Damages one of a shapefile's files, within a sound archive."""
    parts = samples.shapefile_parts().items()
    return gis_samples.zipped(
        {"a": {key: mutations.of_bytes(rng, data) if data == part else data for key, data in parts}}
    )


def _mosaic(path):
    raster_samples.write(path.with_name("tile.tif"))
    _any_of(_source, lambda path: nk.read(path, bounds=[(500_000, 5_000_000, 0), (500_009, 5_000_009, 9)]))(path)


def _srtm(path):
    """A tile's name is its place. Only a part is read, since resampling all of it is slow."""
    bounds = [nk.LatLon(46.5, 9.5, 0), nk.LatLon(46.51, 9.51, 500)]
    nk.build(path.replace(path.with_name("N46E009.hgt")), bounds=bounds, voxel_size=100, workers=1, progress=False)


def _beside(name, data):
    """The case is a sidecar, and what is read is a sound file beside it."""

    def use(path):
        path.with_name(name).write_bytes(data)
        _source(path.with_name(name))

    return use


def _opendronemap(path):
    path.with_name("coords.txt").write_bytes(path.read_bytes())
    _beside("odm_textured_model_geo.obj", samples_of("obj")[0])(path)


def _window(path):
    nk.read(path, bounds=np.add(las_samples.MAST[0], [(0, 0, 0), (15, 15, 40)]))


def _parameters(path):
    nk.simulate(mission_of(up(10), at(30, 0, 10), at(30, 30, 10), autopilot=None), parameters=path)


def _area(path):
    _in_file(path, False, CRS(32635))


def _any_of(*readers):
    def use(path):
        refusals = []
        for read in readers:
            try:
                read(path)
            except nk.NavkitError as error:
                refusals.append(error)
        if len(refusals) == len(readers):
            raise refusals[0]

    return use


_fences = _any_of(
    nk.read_fences,
    lambda path: nk.read_fences(path, kind="keep-in", above="ground", units="m"),
    lambda path: nk.read_fences(path, kind="no-fly", units="ft"),
    lambda path: nk.read_fences(path, kind="ceiling", units="ft"),
)
_mission = _any_of(nk.read_mission, nk.read_waypoints)
_dji_mission = _any_of(nk.read_mission, lambda path: nk.read_waypoints(path, home=400))

FORMATS = {
    "obj": Format(".obj", samples.obj, mutations.of_text, _source),
    "stl": Format(".stl", samples.stl, mutations.of_mixed, _source),
    "ply": Format(".ply", samples.ply, mutations.of_mixed, _source),
    "gltf": Format(".gltf", samples.gltf, mutations.of_json, _source),
    "glb": Format(".glb", samples.glb, mutations.of_glb, _source),
    "draco": Format(".gltf", samples.draco, mutations.of_json, _source),
    "collada": Format(".dae", samples.collada, mutations.of_xml, _source),
    "cityjson": Format(".json", samples.cityjson, mutations.of_json, _source),
    "cityjsonseq": Format(".jsonl", samples.cityjson_sequence, mutations.of_text, _source),
    "ifc": Format(".ifc", samples.ifc, mutations.of_text, _source),
    "pcd": Format(".pcd", samples.pcd, mutations.of_mixed, _source),
    "lzf": Format(".pcd", lambda: samples.pcd()[2:], mutations.of_bytes, _source),
    "xyz": Format(".csv", samples.xyz, mutations.of_text, _source),
    "asc": Format(".asc", samples.ascii_grid, mutations.of_text, _source),
    "surfer": Format(".grd", samples.surfer_grid, mutations.of_text, _source),
    "geotiff": Format(".tif", samples.geotiff, mutations.of_bytes, _source),
    "vrt": Format(".vrt", samples.vrt, mutations.of_xml, _mosaic),
    "imagine": Format(".img", samples.imagine, mutations.of_bytes, _source),
    "netcdf": Format(".nc", samples.netcdf, mutations.of_bytes, _source),
    "netcdf4": Format(".nc4", samples.netcdf4, mutations.of_bytes, _source),
    "bag": Format(".bag", samples.bag, mutations.of_bytes, _source),
    "gsbg": Format(".grd", samples.surfer_binary, mutations.of_bytes, _source),
    "dted": Format(".dt0", samples.dted, mutations.of_bytes, _source),
    "hgt": Format(".hgt", samples.srtm, mutations.of_bytes, _srtm),
    "dem": Format(".dem", samples.usgs_dem, mutations.of_mixed, _source),
    "hdr": Format(".hdr", samples.esri_header, mutations.of_text, _beside("case.flt", raster_samples.IMAGE.tobytes())),
    "prj": Format(
        ".prj", samples.projection, mutations.of_text, _beside("case.xyz", b"987000 210000 3\n987004 210005 6\n")
    ),
    "odm": Format(".txt", samples.opendronemap, mutations.of_text, _opendronemap),
    "currents": Format(".nc", samples.currents, mutations.of_bytes, _currents),
    "roms": Format(".nc", samples.roms, mutations.of_bytes, _roms),
    "binvox": Format(".binvox", samples.binvox, mutations.of_mixed, _source),
    "octomap": Format(".bt", samples.octomap, mutations.of_mixed, _source),
    "3dmap": Format(".3dmap", samples.moving_ai, mutations.of_text, _source),
    "las": Format(".las", samples.las, mutations.of_bytes, _source),
    "laz": Format(".laz", lambda: samples.las(packed=True), mutations.of_bytes, _source),
    "copc": Format(".laz", samples.copc, mutations.of_bytes, _any_of(_window, _source)),
    "e57": Format(".e57", samples.e57, lambda *given: sealed(mutations.of_bytes(*given)), _source),
    "plan": Format(".plan", samples.plan, mutations.of_json, _any_of(_mission, nk.read_fences)),
    "wpl": Format(".waypoints", samples.wpl, mutations.of_text, _any_of(_mission, nk.read_fences)),
    "geojson": Format(".geojson", samples.geojson, mutations.of_json, _any_of(_fences, nk.read_waypoints)),
    "kml": Format(".kml", samples.kml, mutations.of_xml, _any_of(_fences, nk.read_waypoints)),
    "kmz": Format(".kmz", samples.kmz, mutations.of_bytes, _fences),
    "wpml": Format(".wpml", samples.wpml, mutations.of_xml, _dji_mission),
    "wpml-kmz": Format(".kmz", lambda: [wpml_samples.kmz()], mutations.of_bytes, _dji_mission),
    "litchi": Format(".csv", samples.litchi, mutations.of_text, _dji_mission),
    "gpx": Format(".gpx", samples.gpx, mutations.of_xml, nk.read_waypoints),
    "shapefile": Format(".zip", lambda: list(samples.shapefile_parts().values()), _of_shapefile, nk.read_fences),
    "geopackage": Format(".gpkg", samples.geopackage, mutations.of_bytes, nk.read_fences),
    "waypoints": Format(".csv", samples.waypoint_tables, mutations.of_text, nk.read_waypoints),
    "area": Format(".geojson", samples.geojson, mutations.of_json, _area),
    "parameters": Format(".param", samples.parameters, mutations.of_text, _parameters),
    "job": Format(".toml", samples.jobs, mutations.of_toml, lambda path: load_job([str(path)], [])),
    "nav": Format(".nav", volumes.samples, volumes.damaged, volumes.use),
    "nav-sealed": Format(".nav", volumes.samples, volumes.resealed, volumes.use),
}
