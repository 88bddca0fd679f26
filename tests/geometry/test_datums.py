"""Where heights and places count from: the ellipsoid, sea level, a datum shift, an offset or a take-off."""

import json
import warnings

import numpy as np
import pyproj
import pytest

import navkit as nk

ZURICH, GEOID = (47.3977, 8.5456), 47.34
EAST, NORTH = np.round(pyproj.Transformer.from_crs(4326, 32632).transform(*ZURICH))
UTM = pyproj.CRS(32632)
SEA_LEVEL = "EPSG:32632+5773"


def with_datum(name):
    vertical = f'VERT_CS["{name}",VERT_DATUM["{name}",2005],UNIT["metre",1],AXIS["Up",UP]]'
    return f'COMPD_CS["site",{UTM.to_wkt("WKT1_GDAL")},{vertical}]'


def field(crs, height=450):
    return nk.Terrain(np.full((10, 10), height), (EAST - 50, NORTH - 50), 10, crs=crs)


def flight(crs):
    volume = nk.build(field(crs), voxel_size=1, headroom=60)
    return volume, nk.plan(volume, (EAST, NORTH, 480), (EAST + 30, NORTH, 480), nk.Hover())


def test_the_geoid_is_egm96():
    places = np.array([(0, 0), ZURICH, (40.015, -105.27), (-35.363, 149.165), (52.01, 4.36), (40.015, 254.73)])
    assert nk.geoid_height(*places.T) == pytest.approx([17.16, GEOID, -15.28, 19.44, 43.47, -15.28], abs=0.011)
    assert nk.geoid_height([90, -90, 10], 180) == pytest.approx(nk.geoid_height([90, -90, 10], -179.9999), abs=0.001)
    with pytest.raises(nk.InputError, match="latitude comes first"):
        nk.geoid_height(120, 0)


@pytest.mark.parametrize("name", ["unknown", "Unknown vertical datum", "unspecified"])
def test_a_datum_named_unknown_is_none(tmp_path, name):
    with pytest.raises(nk.InputError, match="no stated datum"):
        nk.export(flight(with_datum(name))[1], tmp_path / "a.plan", altitude="amsl")
    with pytest.warns(nk.NavkitWarning, match="no vertical datum"):
        nk.build([field(with_datum(name)), field(SEA_LEVEL)])


@pytest.mark.parametrize("crs", [UTM.to_3d(), with_datum("WGS 84 ellipsoid"), with_datum("WGS_1984")])
@pytest.mark.parametrize("altitude", ["amsl", "relative"])
def test_a_mission_over_a_map_above_the_ellipsoid_is_above_sea_level(tmp_path, crs, altitude):
    volume, route = flight(crs)
    mission = nk.export(
        route, path := tmp_path / "a.plan", altitude=altitude, home=nk.LatLon(*volume.to_latlon((EAST, NORTH, 450)))
    )
    assert mission.home.alt == pytest.approx(450 - GEOID, abs=0.02)
    assert mission.items[-1].alt == pytest.approx(480 - GEOID if altitude == "amsl" else 30, abs=0.02)
    with warnings.catch_warnings(action="error"):
        assert nk.check(volume, path)
    assert not nk.check(nk.build(field(crs, 485), voxel_size=1), path, home=450)
    assert volume.to_world(nk.read_waypoints(path)[-1].place) == pytest.approx(route.points[-1], abs=0.02)


def test_kml_is_above_sea_level_and_tables_keep_the_maps_heights(tmp_path):
    route = flight(UTM.to_3d())[1]
    for suffix in ("kml", "geojson", "csv"):
        nk.export(route, tmp_path / f"a.{suffix}")
    assert f",{480 - GEOID:.1f}"[:-1] in (tmp_path / "a.kml").read_text()
    assert json.loads((tmp_path / "a.geojson").read_text())["features"][0]["geometry"]["coordinates"][0][2] == 480
    assert (tmp_path / "a.csv").read_text().splitlines()[1].endswith(",480.0")


@pytest.mark.parametrize(
    ("crs", "heights"), [(SEA_LEVEL, [500, 500, 500 - GEOID]), (UTM.to_3d(), [500, 500 + GEOID, 500])]
)
def test_a_place_or_a_shape_may_name_its_datum(crs, heights):
    volume = nk.build(field(crs, 400), voxel_size=1, headroom=200)
    for datum, z in zip((None, "sea level", "ellipsoid"), heights, strict=True):
        place = nk.LatLon(*ZURICH, 500, datum=datum)
        assert volume.to_world(place)[2] == pytest.approx(z, abs=0.01)
        ball = nk.NoFly(nk.Sphere(place, 2))
        assert [nk.check(volume, [(EAST, NORTH, z + up)], rules=ball).ok for up in (0, 6)] == [False, True]


def test_a_height_above_the_ellipsoid_needs_a_map_with_a_datum():
    with pytest.raises(nk.InputError, match="compound crs"):
        nk.build(field(UTM)).to_world(nk.LatLon(*ZURICH, 500, datum="ellipsoid"))


def test_a_zone_above_sea_level_holds_on_a_map_above_the_ellipsoid(tmp_path):
    zone = {"type": "Point", "coordinates": ZURICH[::-1], "radius": 30, "lower": "10 m AGL", "upper": "450 m AMSL"}
    (tmp_path / "a.geojson").write_text(json.dumps(zone))
    volume, rules = flight(UTM.to_3d())[0], nk.read_fences(tmp_path / "a.geojson")
    assert [nk.check(volume, [(EAST, NORTH, z)], rules=rules).ok for z in (455, 461, 497, 501)] == [
        True,
        False,
        False,
        True,
    ]


@pytest.mark.parametrize("kind", ["terrain", "cloud", "mesh"])
def test_sources_above_the_ellipsoid_and_above_sea_level_meet(kind):
    corners = np.array([(EAST + x, NORTH + y, 520) for x, y in ((-9, -9), (9, -9), (0, 0))])
    high = {
        "terrain": field(UTM.to_3d(), 520),
        "cloud": nk.Points(corners, crs=UTM.to_3d()),
        "mesh": nk.Mesh(corners, [(0, 1, 2)], crs=UTM.to_3d()),
    }[kind]
    assert nk.build([field(SEA_LEVEL), high], headroom=0).bounds[1, 2] == pytest.approx(520 - GEOID, abs=0.02)
    assert nk.build([high, field(SEA_LEVEL)]).bounds[0, 2] == pytest.approx(450 + GEOID, abs=0.02)
    with pytest.raises(nk.InputError, match="does not convert"):
        nk.build([field("EPSG:32632+5709"), high])


@pytest.mark.parametrize(
    ("code", "lat", "lon"), [(32632, 47, 9), (2056, 47.4, 8.5), (26713, 40, -105.3), (24378, 30, 77)]
)
def test_the_error_of_the_datum_shift_is_kept_and_a_large_one_is_told(code, lat, lon):
    shift = pyproj.Transformer.from_crs(4326, code, always_xy=True)
    x, y = shift.transform(lon, lat)
    stated = shift.get_last_used_operation().accuracy
    volume = nk.build(nk.Terrain(np.zeros((4, 4)), (x - 20, y - 20), 10, crs=code), voxel_size=10)
    assert volume.datum_error == stated
    with warnings.catch_warnings(record=True, action="always") as caught:
        volume.to_world(nk.LatLon(lat, lon, 5))
    assert [f"off by {stated:g} m" in str(own.message) for own in caught] == [True] * (stated > 2)


def test_a_place_above_the_ellipsoid_shows_and_compares_as_such():
    plain, above_sea, above_ellipsoid = (nk.LatLon(1, 2, 3, datum=own) for own in (None, "sea level", "ellipsoid"))
    assert {plain, above_ellipsoid} == {above_sea, above_ellipsoid}
    assert plain != above_ellipsoid
    assert repr(above_ellipsoid) == "LatLon(lat=1.0, lon=2.0, alt=3.0, datum='ellipsoid')"


OBJ = "v 0 0 500\nv 20 0 500\nv 20 30 501\nf 1 2 3\n"
PRJ, OFFSET = UTM.to_wkt("WKT1_ESRI"), "465000.000 5249000.000 12.000\r\n"


def model(folder, name="site.obj", text=OBJ, **beside):
    for other, content in beside.items():
        (folder / ".".join(other.rsplit("_", 1))).write_text(content)
    (folder / name).write_text(text)
    return folder / name


@pytest.mark.parametrize(
    ("name", "beside"),
    [
        ("site.obj", {"site_prj": PRJ, "site_offset_xyz": OFFSET}),
        ("Site_simplified_3d_mesh.obj", {"Site_wkt_prj": PRJ, "Site_offset_xyz": OFFSET, "other_offset_xyz": "1 2 3"}),
        ("my-site-mesh.v2.obj", {"my-site_prj": PRJ, "my-site_offset_xyz": OFFSET}),
        ("site.obj", {"site_PRJ": PRJ, "offset_xyz": OFFSET}),
    ],
)
def test_a_model_is_placed_by_the_files_beside_it(tmp_path, name, beside):
    mesh = nk.read(model(tmp_path, name, **beside))
    assert (mesh.crs.to_epsg(), mesh.bounds[0].tolist()) == (32632, [465_000, 5_249_000, 512])
    local = nk.read(tmp_path / name, offset=(0, 0, 0))
    assert (local.crs, local.bounds[0].tolist()) == (None, [0, 0, 500])


def test_a_cloud_with_its_whole_coordinates_is_not_shifted_again(tmp_path):
    cloud = nk.read(model(tmp_path, "site_cloud.xyz", "465001 5249002 3\n", site_prj=PRJ, site_offset_xyz=OFFSET))
    assert (cloud.crs.to_epsg(), cloud.xyz.tolist()) == (32632, [[465_001, 5_249_002, 3]])


@pytest.mark.parametrize(
    ("beside", "words", "remedy"),
    [
        ({"site_prj": PRJ}, "pass offset=", {"offset": (465_000, 5_249_000, 12)}),
        ({"site_offset_xyz": OFFSET}, "pass crs=", {"crs": 32632}),
        ({"site_prj": "somewhere", "site_offset_xyz": OFFSET}, "site.prj", {"crs": 32632}),
        ({"site_prj": PRJ, "site_offset_xyz": "1 2"}, "site_offset.xyz", {"offset": (465_000, 5_249_000, 12)}),
    ],
)
def test_half_a_placement_is_refused(tmp_path, beside, words, remedy):
    with pytest.raises(nk.InputError, match=words):
        nk.read(model(tmp_path, **beside))
    assert nk.read(tmp_path / "site.obj", **remedy).bounds[0].tolist() == [465_000, 5_249_000, 512]


def test_an_offset_is_added_once_z_is_up_and_in_the_maps_unit(tmp_path):
    path = model(tmp_path)
    assert nk.read(path, up="y", units="cm", offset=(1, 2, 3)).vertices[0].tolist() == [1, -3, 3]
    assert nk.read(path, crs=2994, offset=(636_000, 849_000, 0)).vertices[0] == pytest.approx(
        np.array([636_000, 849_000, 500]) * 0.3048
    )


LITCHI = "latitude,longitude,altitude(ft),heading(deg),curvesize(ft),altitudemode,poi_altitudemode\n"


def test_litchis_heights_are_above_the_take_off_or_the_ground(tmp_path):
    path = model(tmp_path, "a.csv", LITCHI + "47.5,8.5,100,90,0,0,1\n47.6,8.5,100,90,0,1,0\n")
    with pytest.raises(nk.InputError, match=r"line 2.*take-off.*give home"):
        nk.read_waypoints(path)
    places = [stop.place for stop in nk.read_waypoints(path, home=400)]
    assert places == [nk.LatLon(47.5, 8.5, 430.48), nk.AboveGround(nk.LatLon(47.6, 8.5, 0), 30.48)]
    with pytest.raises(nk.InputError, match="altitudemode"):
        nk.read_waypoints(model(tmp_path, "b.csv", LITCHI + "47.5,8.5,100,90,0,2,0\n"), home=400)
    older = model(tmp_path, "c.csv", "latitude,longitude,altitude(m),curvesize(m)\n47.5,8.5,30,0\n")
    assert nk.read_waypoints(older, home=nk.LatLon(47, 8, 400))[0].place.alt == 430


def test_a_model_in_its_own_coordinates_beside_a_map_is_refused(tmp_path):
    bounds = (EAST - 50, NORTH - 50, 450), (EAST + 50, NORTH + 50, 500)
    with pytest.raises(nk.InputError, match="no coordinate system, and lies 5,2"):
        nk.build([field(UTM), model(tmp_path)], bounds=bounds)
    with nk.Navigator(nk.build(field(UTM), voxel_size=2)) as navigator:
        navigator.add_obstacle(nk.Sphere((EAST + 5000, NORTH, 450), 3))
        with pytest.raises(nk.InputError, match="in the map's coordinates"):
            navigator.add_obstacle(nk.Box((500, 500, 450), (510, 510, 500)))
    with warnings.catch_warnings(action="error"):
        nk.build([field(UTM), nk.read(model(tmp_path), offset=(EAST + 60, NORTH, 0))], bounds=bounds)


def mast(crs, foot=450):
    x, y = pyproj.Transformer.from_crs(UTM, pyproj.CRS(crs).to_2d(), always_xy=True).transform(EAST, NORTH)
    return nk.Points([(x, y, foot), (x + 1, y, foot + 20)], crs=crs)


@pytest.mark.filterwarnings("ignore:no vertical datum")
def test_heights_that_may_be_from_the_ellipsoid_are_not_mixed_with_others():
    for sources in [field(UTM), mast(UTM.to_3d())], [field(SEA_LEVEL), mast(UTM, 450 + GEOID)]:
        with pytest.raises(nk.InputError, match=r"no vertical datum.*ellipsoid"):
            nk.build(sources, voxel_size=2)
    for other in mast(UTM), mast("EPSG:32632+4979", 450 + GEOID):
        assert not nk.build([field(SEA_LEVEL), other], voxel_size=2).is_free((EAST + 1, NORTH, 470))


@pytest.mark.filterwarnings("ignore::navkit.NavkitWarning")
def test_a_second_source_brings_the_error_of_its_datum_shift():
    with pytest.raises(nk.InputError, match="no exact datum shift"):
        nk.build([field(UTM), mast("+proj=utm +zone=32 +ellps=intl")], voxel_size=2)
    with nk.Navigator(nk.build(field(UTM), voxel_size=2, headroom=40)) as navigator:
        handle = navigator.add_obstacle(mast(21781))
        navigator.update()
        assert navigator.volume.datum_error == 1.5
        navigator.remove_obstacle(handle)
        navigator.update()
        assert navigator.volume.datum_error == 0


@pytest.mark.filterwarnings("ignore:the datum shift", "ignore:no vertical datum")
def test_a_national_terrain_takes_lidar_on_its_datums_newer_realization():
    terrain = nk.Terrain(np.zeros((10, 10)), (500_000, 4_870_000), 10, crs=26910)  # NAD83, and then NAD83(2011)
    volume = nk.build([terrain, nk.Points([(500_051, 4_870_051, 9)], crs=6339)], voxel_size=2, headroom=40)
    assert volume.is_free([(500_051, 4_870_051, 9), (500_061, 4_870_051, 9)]).tolist() == [False, True]
    assert 4 < volume.datum_error <= 10
