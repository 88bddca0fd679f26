"""Zones from GeoJSON, KML, KMZ and plans."""

import json
import struct
import warnings
import zipfile
from math import inf

import numpy as np
import pyproj
import pytest
import shapely
from support.zone_samples import HOLE, POINT, POLYGON, RING, collection, feature, kml, polygon

import navkit as nk
from navkit.geometry.geographic_shapes import placed

pytestmark = pytest.mark.filterwarnings("error::navkit.NavkitWarning")


def heights(rule):
    sides = zip((rule.shapes[0].floor, rule.shapes[0].ceiling), rule.above, strict=True)
    return [height if np.isinf(height) else (round(height, 2), above) for height, above in sides]


def area_of(rule):
    return shapely.union_all([shapely.Polygon(shape.outline, shape.holes) for shape in rule.shapes])


@pytest.fixture
def read(tmp_path):
    def reader(text, suffix=".geojson", encoding="utf-8", **options):
        path = tmp_path / f"zones{suffix}"
        path.write_bytes(text.encode(encoding))
        return nk.read_fences(path, **options)

    return reader


def test_geometries(read):
    moved = (np.array(RING) + 1).tolist()
    multi = {"type": "MultiPolygon", "coordinates": [[RING, HOLE], [moved]]}
    mixed = {"type": "GeometryCollection", "geometries": [POLYGON, POINT]}
    first, second = read(collection(feature(multi, NAME="A"), feature(mixed, radius="2 NM")))
    assert (type(first), first.name, heights(first)) == (nk.NoFly, "A", [-inf, inf])
    assert area_of(first).equals(shapely.geometry.shape(multi))
    assert (second.shapes[1].centre.tolist(), second.shapes[1].radius) == ([25, 60], 3704)
    assert len(read(json.dumps(POLYGON))) == len(read(json.dumps(feature()))) == 1


@pytest.mark.parametrize(
    ("properties", "expected"),
    [
        ({"lower": "SFC", "upper": "400ft AGL"}, [-inf, (121.92, "ground")]),
        ({"floor": "1,500 ft MSL", "ceiling": "UNL"}, [(457.2, "datum"), inf]),
        ({"floor": 0, "max_alt_m_agl": 50, "reference": "AIP 5.1"}, [-inf, (50, "ground")]),
        ({"minAltitude": -20, "maxAltitude": 80, "unit": "m", "above": "datum"}, [(-20, "datum"), (80, "datum")]),
        ({"lowerLimit": "30 m GND", "upperLimit": "900 m AMSL"}, [(30, "ground"), (900, "datum")]),
        ({"upperCeiling": {"value": 1000, "unit": "FT", "referenceDatum": "MSL"}}, [-inf, (304.8, "datum")]),
        ({"UPPER_VAL": -9998, "UPPER_CODE": "UNLTD", "LOWER_VAL": 0, "LOWER_CODE": "SFC"}, [-inf, inf]),
        ({"upper": None, "lower": "", "max_speed": 3}, [-inf, inf]),
    ],
)
def test_heights(read, properties, expected):
    assert heights(read(collection(feature(**properties)))[0]) == expected


@pytest.mark.parametrize(
    ("properties", "message", "no_fly", "keep_in"),
    [
        ({"upper": "FL100"}, "flight levels", [-inf, (4257.6, "datum")], [-inf, (1838.4, "datum")]),
        ({"lower": "FL 100"}, "flight levels", [(1838.4, "datum"), inf], [(4257.6, "datum"), inf]),
        ({"floor": "9m", "ceiling": "90m"}, "above=", [(9, "datum"), (90, "ground")], [(9, "ground"), (90, "datum")]),
        ({"altitude": 90}, "'altitude'", [-inf, inf], None),
        ({"upper": "by NOTAM"}, "NOTAM", [-inf, inf], None),
        ({"upper": "1.500 ft AGL"}, "not understood", [-inf, inf], None),
        ({"upper": "1.200 m AGL"}, "not understood", [-inf, inf], None),
        ({"upper": "1 500 ft AGL"}, "not understood", [-inf, inf], None),
        ({"upper": -9998}, "not understood", [-inf, inf], None),
        ({"upper": 50, "uom": "fathoms"}, "fathoms", [-inf, inf], None),
        ({"upper": {"value": 50, "unit": 1}}, "not understood", [-inf, inf], None),
        ({"upper": {"value": 50, "unit": 2, "referenceDatum": 1}}, "not understood", [-inf, inf], None),
        ({"upper": {"value": 50, "unit": 1, "referenceDatum": 3}}, "not understood", [-inf, inf], None),
        ({"upper": {"unit": 1, "referenceDatum": 1}}, "not understood", [-inf, inf], None),
        ({"upper": "9 m AGL", "ceiling": "90 m AGL"}, "not understood", [-inf, inf], None),
        ({"lower": "GND", "upper": "0 m AMSL"}, "no room", [-inf, inf], None),
        ({"lower": "500 m AMSL", "upper": "90 m AGL"}, "another reference", [-inf, (90, "ground")], None),
    ],
)
def test_unclear_heights_fall_to_the_safe_side(read, properties, message, no_fly, keep_in):
    text = collection(feature(**properties))
    for kind, expected in (("no-fly", no_fly), ("keep-in", keep_in)):
        if expected is None:
            with pytest.raises(nk.InputError, match=message):
                read(text, kind=kind)
        else:
            with pytest.warns(nk.NavkitWarning, match=f"zones.geojson: feature 1: .*{message}"):
                assert heights(read(text, kind=kind)[0]) == expected


def test_above_serves_only_where_the_file_is_silent(read):
    rule = read(collection(feature(floor="9 m AGL", ceiling="90 m")), above="datum")[0]
    assert heights(rule) == [(9, "ground"), (90, "datum")]


@pytest.mark.parametrize(
    "properties",
    [{"CEILING": 100, "UNIT": "Feet"}, {"maxAltitude": "30.48 m"}, {"max_height_ft": 100, "floor": None}],
)
def test_a_ceiling_without_a_floor_needs_a_kind(read, properties):
    data = "".join(f"<SimpleData name='{key}'>{value or ''}</SimpleData>" for key, value in properties.items())
    files = [(collection(feature(**properties)), ".geojson"), (kml(data + polygon()), ".kml")]
    for text, suffix in [*files, (kml(data + polygon(30, "relativeToGround", 1)), ".kml")]:
        with pytest.raises(nk.InputError, match=r"no floor.*kind='ceiling'.*kind='no-fly'"):
            read(text, suffix, above="ground")
        (limit,), (zone,) = (read(text, suffix, kind=kind, above="ground") for kind in ("ceiling", "no-fly"))
        assert (type(limit), heights(limit)) == (nk.NoFly, [(30.48, "ground"), inf])
        assert heights(zone) == [-inf, (30.48, "ground")]


@pytest.mark.parametrize("key", ["upper", "upperLimit", "UPPER_VAL", "top"])
def test_the_top_of_a_zone_needs_no_floor(read, key):
    assert heights(read(collection(feature(**{key: "30 m AGL"})))[0]) == [-inf, (30, "ground")]


@pytest.mark.parametrize("above", [None, "ground"])
def test_a_ceiling_of_zero_allows_nothing(read, above):
    text = collection(feature(CEILING=0, UNIT="Feet"))
    assert heights(read(text, kind="ceiling", above=above)[0]) == [-inf, inf]


def test_doubt_lowers_a_ceiling(read):
    for ceiling, message, expected in (("FL100", "flight levels", 1838.4), ("90 m", "above=", 90)):
        with pytest.warns(nk.NavkitWarning, match=message):
            (rule,) = read(collection(feature(ceiling=ceiling)), kind="ceiling")
        assert heights(rule) == [(expected, "datum"), inf]


@pytest.mark.parametrize("extrude", [0, 1])
def test_a_ceiling_as_it_is_drawn(read, extrude):
    sloping = polygon(80, "absolute", extrude).replace("25.1,60,80", "25.1,60,70")
    assert heights(read(kml(sloping), ".kml", kind="ceiling")[0]) == [(70, "datum"), inf]


@pytest.mark.parametrize(
    ("properties", "message"),
    [({}, "no ceiling"), ({"ceiling": "ask"}, "not understood"), ({"base": "9 m AGL", "top": "90 m AGL"}, "a floor")],
)
def test_what_is_no_ceiling(read, properties, message):
    with pytest.raises(nk.InputError, match=message):
        read(collection(feature(**properties)), kind="ceiling")


def test_a_route_dips_under_a_ceiling_and_goes_round_one_of_zero(read):
    volume = nk.build(nk.Terrain(np.full((20, 20), 300.0), (500_000, 5_000_000), 10, crs=32632), voxel_size=2)

    def crossing(feet, south):
        cell = shapely.geometry.mapping(shapely.box(500_080, south, 500_120, 5_000_300))
        text = collection(feature(cell, CEILING=feet, UNIT="Feet"), crs="EPSG:32632")
        rules = read(text, kind="ceiling", above="ground")
        route = nk.plan(volume, (500_010, 5_000_100, 325), (500_190, 5_000_100, 325), rules=rules)
        assert route.ok
        x, y, z = route.points.T
        return [np.interp([500_080, 500_100, 500_120], x, values).max() for values in (y, z)]

    assert 300 < crossing(50, 4_999_900)[1] < 315.24
    assert crossing(0, 5_000_050)[0] < 5_000_050


@pytest.mark.parametrize("kind", [None, "no-fly", "keep-in"])
def test_heights_without_a_unit_need_units(read, kind):
    text = collection(feature(POINT, radius=150, lower="100 AGL", upper="400 AGL"))
    with pytest.raises(nk.InputError, match="'100 AGL', has no unit: pass units="):
        read(text, kind=kind)
    for units, low, high in (("m", 100, 400), ("ft", 30.48, 121.92)):
        (rule,) = read(text, kind=kind, units=units)
        assert (heights(rule), rule.shape.radius) == ([(low, "ground"), (high, "ground")], 150)


def test_units_serve_only_where_the_file_is_silent(read):
    (rule,) = read(collection(feature(floor="9 m AGL", ceiling="100 AGL")), units="ft")
    assert heights(rule) == [(9, "ground"), (30.48, "ground")]
    assert heights(read(kml(polygon(80, "absolute", 1)), ".kml", units="ft")[0]) == [-inf, (80, "datum")]
    layered = collection(feature(POLYGON | {"layer": {"upper": 120, "upperReference": "AGL"}}))
    assert heights(read(layered)[0]) == heights(read(layered, units="ft")[0]) == [-inf, (120, "ground")]
    with pytest.raises(nk.InputError, match="units must be"):
        read(layered, units="yd")


def test_openaip_codes(read):
    def airspace(*limits):
        lower, upper = (dict(zip(("value", "unit", "referenceDatum"), limit, strict=True)) for limit in limits)
        return collection(feature(type=1, icaoClass=8, lowerLimit=lower, upperLimit=upper, upperLimitMax=None))

    assert heights(read(airspace((0, 1, 0), (2500, 1, 1)))[0]) == [-inf, (762, "datum")]
    assert heights(read(airspace((150, 0, 0), (900.0, 0.0, 1.0)))[0]) == [(150, "ground"), (900, "datum")]
    with pytest.warns(nk.NavkitWarning, match="flight levels"):
        assert heights(read(airspace((1000, 1, 0), (100, 6, 2)))[0]) == [(304.8, "ground"), (4257.6, "datum")]


def test_ed_269_and_ed_318(read):
    volume = {"uomDimensions": "M", "lowerLimit": 0, "lowerVerticalReference": "AGL", "upperLimit": 120}
    volume |= {"upperVerticalReference": "AGL"}
    volume |= {"horizontalProjection": {"type": "Circle", "center": [25, 60], "radius": 500}}
    old = json.dumps({"features": [{"name": "A", "type": "COMMON", "geometry": [volume]}]})
    layer = {"upper": 120, "upperReference": "AGL", "lower": 0, "lowerReference": "AGL", "uom": "m"}
    circle = POINT | {"extent": {"subType": "Circle", "radius": 500}, "layer": layer}
    for text in (old, collection(feature(circle, name=[{"text": "A", "lang": "en"}]))):
        (rule,) = read(text, ".json")
        assert (rule.name, rule.shape.radius, heights(rule)) == ("A", 500, [-inf, (120, "ground")])
    with pytest.warns(nk.NavkitWarning, match="radius may be in ft or m"):
        assert read(old.replace('"M"', '"FT"'))[0].shape.radius == 500


def test_keep_in_areas_make_one_rule(read):
    features = [feature(name="A"), feature(name="B", upper="50 m AGL"), feature(lower="5 m AMSL")]
    (rule,) = read(collection(*features), kind="keep-in")
    assert (type(rule), len(rule.shapes), rule.above, rule.name) == (nk.KeepIn, 3, ("datum", "ground"), "A, B")
    with pytest.warns(nk.NavkitWarning, match="2 KeepIn rules"):
        assert len(read(collection(*features, feature(upper="50 m AMSL")), kind="keep-in")) == 2


@pytest.mark.parametrize(("west", "east"), [(25, 26), (179, -180), (-180, 179)])
def test_abutting_keep_in_areas_are_joined(read, west, east):
    def square(lon, lat=60, **properties):
        return feature(shapely.geometry.mapping(shapely.box(lon, lat, lon + 1, lat + 1)), **properties)

    text = collection(square(west), square(east), square(west, 70), square(east, 70, upper="50 m AGL"))
    (rule,) = read(text, kind="keep-in")
    areas = sorted((shapely.Polygon(shape.outline).area, shape.ceiling) for shape in rule.shapes)
    assert areas == [(1, 50), (1, inf), (2, inf)]
    assert len(read(text)) == 4


def test_joined_keep_in_areas_keep_their_holes(read):
    spiked = [[25.1, 60], [25.2, 60], [25.3, 60], [25.2, 60], [25.2, 60.1], [25.1, 60.1]]
    features = [feature({"type": "Polygon", "coordinates": rings}) for rings in ([RING, HOLE], [spiked])]
    (rule,) = read(collection(*features), kind="keep-in")
    assert len(rule.shapes) == 1
    assert area_of(rule).equals(shapely.box(25, 60, 25.2, 60.1) - shapely.Polygon(HOLE))


def test_what_is_no_area_is_counted(read):
    line = feature({"type": "LineString", "coordinates": RING})
    with pytest.warns(nk.NavkitWarning, match="2 x LineString, 1 x Point without a radius, 1 x feature without"):
        assert len(read(collection(line, line, feature(POINT), feature(None), feature()), kind="keep-in")) == 1
    with pytest.raises(nk.InputError, match="routes would cross it"):
        read(collection(line, feature()))


def test_an_outline_that_crosses_itself_is_repaired(read):
    star = [[25 + np.sin(turn * 0.8 * np.pi) / 9, 60 + np.cos(turn * 0.8 * np.pi) / 9] for turn in range(5)]
    for kind, has_middle in (("no-fly", True), ("keep-in", False)):
        with pytest.warns(nk.NavkitWarning, match="crosses itself at latitude"):
            (rule,) = read(collection(feature({"type": "Polygon", "coordinates": [star]})), kind=kind)
        assert shapely.contains_xy(area_of(rule), [25, 25], [60, 60.1]).tolist() == [has_middle, True]
    with pytest.warns(nk.NavkitWarning, match="hole that is not inside"):
        (rule,) = read(collection(feature({"type": "Polygon", "coordinates": [RING, (np.array(HOLE) + 1).tolist()]})))
    assert len(rule.shapes) == 2


@pytest.mark.parametrize(("kind", "has_spike"), [("no-fly", True), ("keep-in", False)])
def test_an_edge_that_doubles_back_on_a_map_leaves_no_slivers(read, kind, has_spike):
    corners = [[480_000, 5_000_000], [500_100, 5_000_000], [500_000, 5_000_100], [500_000, 5_000_000]]
    crs = {"type": "name", "properties": {"name": "EPSG:32632"}}
    with pytest.warns(nk.NavkitWarning, match="crosses itself"):
        (rule,) = read(collection(feature({"type": "Polygon", "coordinates": [corners]}), crs=crs), kind=kind)
    (shape,) = rule.shapes
    on_map = shapely.Polygon(placed(shape, pyproj.CRS(32632), "zone").outline)
    assert shapely.contains_xy(on_map, [500_010, 490_000], [5_000_010, 5_000_000]).tolist() == [True, has_spike]


def test_edges_that_nearly_coincide_lose_no_area(read):
    corners = [[400019.1923948688, 5000134.346764082], [399980.8076051312, 5000105.558171779]]
    corners += [[400057.5771846065, 5000163.135356385], [399942.4228153935, 5000076.769579476]]
    corners += [[400076.76957947534, 5000057.577184606]]
    with pytest.warns(nk.NavkitWarning, match="crosses itself"):
        (rule,) = read(collection(feature({"type": "Polygon", "coordinates": [corners]}), crs="EPSG:32632"))
    on_map = shapely.Polygon(placed(rule.shape, pyproj.CRS(32632), "zone").outline)
    assert on_map.area == pytest.approx(shapely.Polygon(corners).area, rel=0.01)


def test_a_repaired_mask_still_covers_the_earth(read):
    frame, bow = [[-180, -90], [180, -90], [180, 90], [-180, 90]], [[25, 60], [26, 61], [26, 60], [25, 61]]
    with pytest.warns(nk.NavkitWarning, match="crosses itself"):
        (rule,) = read(collection(feature({"type": "Polygon", "coordinates": [frame, bow]})))
    assert area_of(rule).area == pytest.approx(360 * 180 - 0.5, abs=1e-3)


def test_a_legacy_crs_is_converted(read):
    corners = [[400_000, 6_700_000], [430_000, 6_700_000], [400_000, 6_720_000]]
    crs = {"type": "name", "properties": {"name": "urn:ogc:def:crs:EPSG::32635"}}
    (rule,) = read(collection(feature({"type": "Polygon", "coordinates": [corners]}), crs=crs))
    outline = placed(rule.shape, pyproj.CRS(32635), "zone").outline
    assert shapely.hausdorff_distance(shapely.LinearRing(outline), shapely.LinearRing(corners)) < 0.01


@pytest.mark.parametrize(
    ("geometry", "expected"),
    [
        (polygon(80), [-inf, inf]),
        (polygon(80, "clampToSeaFloor", 1), [-inf, inf]),
        (polygon(0, "absolute", 1), [-inf, inf]),
        (polygon(80, "absolute", 1), [-inf, (80, "datum")]),
        (polygon(80, "relativeToGround", 1), [-inf, (80, "ground")]),
        (polygon(80, "relativeToSeaFloor", 1), [-inf, (80, "ground")]),
        (
            f"<MultiGeometry>{polygon(80, 'absolute')}{polygon(20, 'absolute')}{polygon(corners=RING[:2] * 2)}"
            "</MultiGeometry>",
            [(20, "datum"), (80, "datum")],
        ),
        (
            f"<ExtendedData><Data name='upper'><value>9 m AGL</value></Data></ExtendedData>{polygon(80, 'absolute')}",
            [-inf, (9, "ground")],
        ),
    ],
)
def test_kml_heights(read, geometry, expected):
    (rule,) = read(kml(geometry), ".kml")
    assert (heights(rule), len(rule.shapes)) == (expected, 1)


def test_a_floating_kml_polygon_blocks_all_heights(read):
    with pytest.warns(nk.NavkitWarning, match="floor or a ceiling"):
        assert heights(read(kml(polygon(80, "absolute")), ".kml")[0]) == [-inf, inf]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "latin-1"])
def test_text_as_people_save_it(read, encoding):
    geojson = collection(feature({"type": "Polygon", "coordinates": [RING, HOLE]}, name="Örö"))
    for text, suffix in ((geojson, ".GeoJSON"), (kml(polygon(holes=[HOLE])).replace(",", " , "), ".KML")):
        (rule,) = read(text.replace("\n", "\r\n"), suffix, encoding)
        assert rule.name == "Örö"
        assert area_of(rule).equals(shapely.Polygon(RING, [HOLE]))


def test_a_height_with_a_fraction_sign_is_not_guessed(read):
    text = collection(feature(floor="SFC", ceiling="1½ km AGL"))
    with pytest.raises(nk.InputError, match="is not understood"):
        read(text, ".geojson", "cp1252", kind="keep-in")


def test_kmz(tmp_path, monkeypatch):
    path = tmp_path / "zones.kmz"
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("doc.kml", kml(polygon()) + " " * 5000)
        archive.writestr("more/b.KML", kml(polygon()))
    assert len(nk.read_fences(path)) == 2
    monkeypatch.setattr("navkit.readers.vectors.kml.MAX_UNPACKED", 4000)
    with pytest.raises(nk.InputError, match="unpacks to over"):
        nk.read_fences(path)
    data = bytearray(path.read_bytes())
    struct.pack_into("<I", data, data.index(b"PK\1\2") + 24, 100)  # a header that understates the size
    for broken in (data, data[:200]):
        path.write_bytes(broken)
        with pytest.raises(nk.InputError, match="damaged"):
            nk.read_fences(path)


def plan(**fence):
    return json.dumps({"fileType": "Plan", "geoFence": fence})


def test_plans(read):
    corners = [corner[::-1] for corner in RING]
    circle = {"inclusion": True, "circle": {"center": [60, 25], "radius": 9}}
    text = plan(polygons=[{"inclusion": False, "polygon": corners}], circles=[circle])
    out, inside = read(text, ".plan")
    assert (type(out), type(inside), inside.shape.centre.tolist()) == (nk.NoFly, nk.KeepIn, [25, 60])
    assert area_of(out).equals(shapely.Polygon(RING))
    assert type(read(plan(version=1, polygon=corners), ".plan")[0]) is nk.KeepIn
    with pytest.raises(nk.InputError, match="kind does not apply to a plan"):
        read(text, ".plan", kind="no-fly")


@pytest.mark.parametrize(
    ("text", "suffix", "message"),
    [
        (collection(feature())[:-30], ".geojson", r"line \d+"),
        ("// zones\n" + collection(feature()), ".geojson", "a comment.*line 1"),
        (collection(feature())[:-2] + ",\n}", ".geojson", "a comma after a last item"),
        (collection(), ".geojson", "no polygon or circle"),
        (collection(feature(POINT)), ".geojson", "point without a radius"),
        (collection(feature(POINT, radius="wide")), ".geojson", "radius"),
        (collection(feature(POINT | {"coordinates": [-33, 151]}, radius=5)), ".geojson", "swapped"),
        (collection(feature(POINT | {"coordinates": [4e5, 6e6]}, radius=5)), ".geojson", "WGS 84"),
        (collection(feature({"type": "Polygon", "coordinates": RING})), ".geojson", "feature 1: a position"),
        (collection(feature({"type": "Curve"}, name="A")), ".geojson", "'A'.*'Curve'"),
        (collection(feature(lower="90 m AGL", upper="9 m AGL")), ".geojson", "more than the ceiling"),
        (collection(feature(), crs={"type": "link", "properties": {"href": "a.prj"}}), ".geojson", "no EPSG"),
        (collection(feature(), crs="EPSG:32635"), ".geojson", "look like degrees"),
        (collection(feature())[:-1] + ', "features": []}', ".geojson", "twice"),
        ('{"a": 1}', ".json", "not GeoJSON"),
        (kml(polygon())[:-9], ".kml", r"line \d+"),
        ('<!DOCTYPE kml [<!ENTITY a "b">]>' + kml(polygon()), ".kml", "entities"),
        (kml(polygon(), "<NetworkLink><Link><href>b.kml</href></Link></NetworkLink>"), ".kml", "NetworkLink"),
        (kml(polygon().replace(".", ",")), ".kml", "decimals"),
        (kml(polygon(9, "floating")), ".kml", "altitudeMode"),
        (plan(polygons=[{"polygon": RING}]), ".plan", "fence polygon 1: inclusion"),
        (plan(polygons=[{"inclusion": False, "polygon": []}]), ".plan", "3 distinct"),
        (plan(polygons=[], circles=[]), ".plan", "no geoFence"),
    ],
    ids=lambda value: value[-16:],
)
def test_refusals(read, text, suffix, message):
    with pytest.raises(nk.InputError, match=f"cannot read .*zones{suffix}: .*{message}"):
        read(text, suffix)


@pytest.mark.parametrize("suffix", [".kml", ".geojson", ".plan", ".waypoints"])
def test_read_names_the_right_function(tmp_path, suffix):
    (tmp_path / f"a{suffix}").write_text("{}")
    with pytest.raises(nk.InputError, match=r"use read_(fences|mission)"):
        nk.read(tmp_path / f"a{suffix}")


def test_real_files(shared_data):
    folder = shared_data / "missions"
    features = json.loads((folder / "rajoitukset.geojson").read_bytes())["features"]
    rules = nk.read_fences(folder / "rajoitukset.geojson")
    assert len(rules) == 51
    for rule, zone in zip(rules, features, strict=True):
        assert rule.name == zone["properties"]["name"]
        assert area_of(rule).equals(shapely.geometry.shape(zone["geometry"]))
    assert [type(rule) for rule in nk.read_fences(folder / "mavros_simple.plan")] == [nk.KeepIn] * 2
    assert len(nk.read_fences(folder / "PolygonGood.kml")[0].shape.outline) == 4
    with pytest.raises(nk.InputError, match=r"PolygonBadXml.kml: its XML.*line 1"):
        nk.read_fences(folder / "PolygonBadXml.kml")


@pytest.mark.parametrize("kind", ["no-fly", "keep-in"])
def test_heights_above_the_ellipsoid_become_those_above_sea_level(read, kind):
    zurich = {"type": "Point", "coordinates": [8.5456, 47.3977]}
    (rule,) = read(collection(feature(zurich, radius=50, lower="500 m WGS84", upper="600 m AMSL")), kind=kind)
    assert heights(rule) == [(pytest.approx(500 - 47.34, abs=0.015), "datum"), (600, "datum")]


def point(lon, lat, **properties):
    return feature({"type": "Point", "coordinates": [lon, lat]}, **properties)


HIGH = {"name": "Park", "lower": "100 m AGL", "upper": "200 m AGL"}
HOLED = {"type": "Polygon", "coordinates": [RING, HOLE]}


@pytest.mark.parametrize(
    ("features", "is_label"),
    [
        ([point(25.05, 60.05, name="Mast"), feature()], True),
        ([feature(**HIGH), point(25.11, 60.05, name="Park")], True),
        ([feature({"type": "GeometryCollection", "geometries": [POINT, POLYGON]}, **HIGH)], True),
        ([point(25, 60, radius=100), point(25.0017, 60)], True),
        ([point(25, 60, radius=100, name="Mast"), point(25.0019, 60, name="Mast")], False),
        ([feature(), point(25.11, 60.05)], False),
        ([feature(HOLED), point(*np.mean(HOLE, axis=0))], False),
        ([feature(**HIGH), point(25.05, 60.05, name="Mast")], False),
        ([feature(**HIGH), point(25.3, 60.05, name="Park")], False),
    ],
)
def test_a_point_without_a_radius_is_refused_unless_it_is_a_label(read, features, is_label):
    with pytest.warns(nk.NavkitWarning) if is_label else pytest.raises(nk.InputError, match=r"feature 2.*'radius'"):
        assert len(read(collection(*features))) == 1


@pytest.mark.parametrize(
    "drawn", ["<Model/>", "<LinearRing><coordinates>26,60,0 26,61,0 26,61,50 26,60,50</coordinates></LinearRing>"]
)
def test_a_model_or_a_wall_among_no_fly_zones_is_refused(read, drawn):
    with pytest.raises(nk.InputError, match="routes would cross it"):
        read(kml(f"<MultiGeometry>{polygon(0, 'clampToGround')}{drawn}</MultiGeometry>"), ".kml")


@pytest.mark.parametrize(
    "properties",
    [{"altitude": 120}, {"upper": "90 m AGL", "min_flight_height": "30 m"}, {"altitude": "up to 120 m over take-off"}],
)
def test_a_keep_in_with_an_unknown_height_is_refused(read, properties):
    with pytest.raises(nk.InputError, match="rename it"):
        read(collection(feature(**properties)), kind="keep-in")


def test_a_keep_in_may_have_numbers_that_are_no_heights(read):
    area = feature(speed_limit=30, floor_area=1200, floors=3, alt_name="Field 2", limitations="At most 2 drones")
    with pytest.warns(nk.NavkitWarning, match="'limitations' is not known"):
        assert heights(read(collection(area), kind="keep-in")[0]) == [-inf, inf]


@pytest.mark.parametrize(("kind", "sign"), [("no-fly", 1), ("keep-in", -1)])
def test_zones_allow_for_the_error_of_their_datum_shift(read, kind, sign):
    back = pyproj.Transformer.from_crs(4326, 24378, always_xy=True)
    x, y = back.transform(77, 30)
    error = back.get_last_used_operation().accuracy
    halves = [feature(shapely.geometry.mapping(shapely.box(x + east, y, x + east + 150, y + 150))) for east in (0, 150)]
    with pytest.warns(nk.NavkitWarning, match="datum shift"):
        rules = read(collection(*halves, crs="EPSG:24378"), kind=kind)
    with pytest.warns(nk.NavkitWarning, match="datum shift"):
        (circle,) = read(collection(point(x, y, radius=50), crs="EPSG:24378"), kind=kind)
    area = shapely.transform(shapely.union_all(list(map(area_of, rules))), back.transform, interleaved=False)
    expected = shapely.box(x, y, x + 300, y + 150).buffer(sign * error, join_style="mitre")
    assert error > 10
    assert area.boundary.hausdorff_distance(expected.boundary) < 0.5
    assert circle.shape.radius == 50 + sign * error


def test_zones_with_no_known_datum_shift_are_refused(read):
    with pytest.raises(nk.InputError, match="convert it to WGS 84"), warnings.catch_warnings(action="ignore"):
        read(collection(point(500_000, 3_300_000, radius=50), crs="EPSG:4547"))
