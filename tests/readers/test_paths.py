"""Waypoints from GPX and KML, and the tracks that navkit writes."""

import json
import zipfile

import gpxpy
import numpy as np
import pyogrio
import pyproj
import pytest
import shapely
from support.waypoint_samples import GPX, PATH
from support.zone_samples import kml, polygon

import navkit as nk

pytestmark = pytest.mark.filterwarnings("error::navkit.NavkitWarning")
PLACES = [nk.LatLon(47.5, 8.5, 450), nk.LatLon(47.501, 8.502, 460.5), nk.LatLon(47.502, 8.5, 0)]


@pytest.fixture
def read(tmp_path):
    def reader(suffix, text):
        (tmp_path / f"a{suffix}").write_text(text, encoding="utf-8")
        return [each.place for each in nk.read_waypoints(tmp_path / f"a{suffix}")]

    return reader


@pytest.mark.parametrize("layer", ["track_points", "route_points", "waypoints"])
def test_gpx_as_gdal_reads_it(read, tmp_path, layer):
    text = (
        GPX if layer == "track_points" else GPX.replace("<trkseg>", "").replace("</trkseg>", "").replace("trk", "rte")
    )
    if layer == "waypoints":
        text = text.replace("rtept", "wpt").replace("<rte>", "").replace("</rte>", "")
    places = read(".gpx", text)
    meta, _, points, columns = pyogrio.raw.read(tmp_path / "a.gpx", layer=layer, columns=["ele"])
    assert list(meta["fields"]) == ["ele"]
    expected = np.column_stack([shapely.get_coordinates(shapely.from_wkb(points)), *columns])
    assert [[each.lon, each.lat, each.alt] for each in places] == expected.tolist()
    assert places == PLACES
    assert {each.datum for each in places} == {"sea level"}


def test_gpx_with_prefixes_and_a_fault_in_another_field(read):
    text = GPX.replace("<ele>450", "<sat>many</sat><ele>450").replace("<trk", "<g:trk").replace("</trk", "</g:trk")
    assert read(".gpx", text) == PLACES


def test_kml_by_its_altitude_mode(read):
    places = read(".kml", kml(PATH, polygon()))
    assert (places, places[0].datum) == (PLACES, "sea level")
    above = read(".kml", kml(PATH.replace("absolute", "relativeToGround")))
    assert above == [nk.AboveGround(nk.LatLon(each.lat, each.lon, 0), each.alt) for each in PLACES]


def test_kmz_with_tracks_whose_prefix_is_not_declared(tmp_path):
    runs = [[f"<gx:coord>{at.lon} {at.lat} {at.alt}</gx:coord>" for at in run] for run in (PLACES[:2], PLACES[1:])]
    tracks = "".join(f"<gx:Track>{''.join(run)}</gx:Track>" for run in runs)
    text = kml(f"<gx:MultiTrack><altitudeMode>absolute</altitudeMode>{tracks}</gx:MultiTrack>")
    with zipfile.ZipFile(tmp_path / "a.kmz", "w") as archive:
        archive.writestr("doc.kml", text.replace(' xmlns:gx="urn:gx"', ""))
    assert [each.place for each in nk.read_waypoints(tmp_path / "a.kmz")] == PLACES


def test_kml_points_bring_their_holds(tmp_path):
    data = '<ExtendedData><Data name="hold"><value>2.5</value></Data></ExtendedData>'
    point = "<Point><altitudeMode>absolute</altitudeMode><coordinates>8.5,47.5,450</coordinates></Point>"
    (tmp_path / "a.kml").write_text(kml(PATH, data + point), encoding="utf-8")
    assert [each.hold for each in nk.read_waypoints(tmp_path / "a.kml")] == [2.5, 0, 0]


REFUSED = {
    "Örö.*clamped to the ground.*absolute": (".kml", kml(PATH.replace("absolute", "clampToGround"))),
    "clamped to the ground": (".kml", kml(PATH.replace("<altitudeMode>absolute</altitudeMode>", ""))),
    "latitude 47.501 has no altitude": (".kml", kml(PATH.replace(",460.5", ""))),
    "2 lines": (".kml", kml(PATH, PATH)),
    "only 1 x Polygon": (".kml", kml(polygon())),
    "DJI": (".kml", kml("<Point><coordinates>8,47</coordinates></Point><wpml:index>0</wpml:index>")),
    "track 1.*47.501 has no altitude": (".gpx", GPX.replace("<ele>460.5</ele>", "")),
    "decimals with a point": (".gpx", GPX.replace("460.5", "460,5")),
    "lacks a number for its lat": (".gpx", GPX.replace('lat="47.5"', "")),
    "swapped": (".gpx", GPX.replace('lat="47.5"', 'lat="147.5"')),
    "not GPX": (".gpx", kml(PATH)),
    "cut off": (".gpx", GPX[:-20]),
}


@pytest.mark.parametrize("cause", REFUSED)
def test_refusals(read, cause):
    with pytest.raises(nk.InputError, match=cause):
        read(*REFUSED[cause])


def flight(crs=None, vehicle=None):
    ground = nk.Terrain(np.zeros((40, 40)), origin=(500_000, 5_000_000) if crs else (0, 0), crs=crs)
    volume = nk.build(ground, voxel_size=1, headroom=30)
    return nk.plan(
        volume, volume.bounds[0] * (1, 1, 0) + (8, 8, 12), volume.bounds[0] * (1, 1, 0) + (30, 20, 16), vehicle
    )


def test_written_gpx_as_gpxpy_reads_it(tmp_path):
    name = '<Örö> & "]]>'
    nk.export(flight(), tmp_path / "a.gpx", nk.LatLon(47.5, 8.5, 400), name=name)
    (track,) = gpxpy.parse((tmp_path / "a.gpx").read_text(encoding="utf-8")).tracks
    first, last = track.segments[0].points
    assert (track.name, first.elevation, last.elevation) == (name, 412, 416)
    assert first.distance_2d(last) == pytest.approx(np.hypot(22, 12), rel=0.01)
    assert (first.latitude, first.longitude) == pytest.approx((47.500072, 8.500106), abs=1e-6)


def test_gpx_has_elevations_only_above_sea_level(tmp_path):
    with pytest.raises(nk.InputError, match="GPX needs heights above sea level, not from no stated datum"):
        nk.export(flight("EPSG:32632"), tmp_path / "a.gpx")
    assert not list(tmp_path.iterdir())
    route = flight(pyproj.CRS(32632).to_3d())
    nk.export(route, tmp_path / "a.gpx")
    start = nk.read_waypoints(tmp_path / "a.gpx")[0].place
    assert start.alt == pytest.approx(12 - nk.geoid_height(start.lat, start.lon), abs=1e-3)


@pytest.mark.parametrize("vehicle", [None, nk.Hover()])
def test_geojson_is_cut_at_the_antimeridian(tmp_path, vehicle):
    nk.export(flight(vehicle=vehicle), tmp_path / "a.geojson", nk.LatLon(0, 179.9998, 0))
    (feature,) = json.loads((tmp_path / "a.geojson").read_text())["features"]
    assert feature["geometry"]["type"] == "MultiLineString"
    west, east = map(np.array, feature["geometry"]["coordinates"])
    assert (west[-1, 0], east[0, 0], *west[-1, 1:]) == (180, -180, *east[0, 1:])
    assert west[:, 0].min() > 179.999
    assert east[:, 0].max() < -179.999
    assert west[-1, 2] == pytest.approx(12 + 4 * (22.264 - 8) / 22, abs=0.01)  # the meridian is 22.264 m east
    if vehicle:
        assert list(map(len, feature["properties"]["times_s"])) == [len(west), len(east)]
    assert len(nk.read_waypoints(tmp_path / "a.geojson")) == len(west) + len(east) - 1
