"""Small valid files, which between them use most of what each reader knows."""

import io
import json
import struct
import tempfile
import zipfile
from pathlib import Path

import numpy as np
from support import (
    city_samples,
    e57_samples,
    gis_samples,
    ifc_samples,
    las_samples,
    ocean_samples,
    pcd_samples,
    raster_samples,
    voxel_samples,
    waypoint_samples,
    wpml_samples,
    zone_samples,
)
from support import reader_samples as meshes

_NOTCHED = [[0, 0, 0], [4, 0, 0], [4, 4, 1], [2, 1, 0], [0, 4, 1], [1, 0.2, 0], [2, 0.2, 0], [1, 0.6, 0]]
_POLYGONS = [[0, 1, 2, 3, 4], [5, 6, 7]]
_JOB = """
sources = ["a.obj", { path = "b.stl", units = "mm" }, { type = "Sphere", centre = [0, 0, 5], radius = 2 }]
origin = [47.3977, 8.5456, 488]
home = { lat = 47.4, lon = 8.5, alt = 500 }
outputs = ["a.plan", { path = "a.html", title = "A" }]
[build]
voxel_size = 0.5
bounds = [[0, 0, 0], [9, 9, 9]]
water = { level = 2 }
[vehicle]
type = "Hover"
radius = 0.4
[plan]
start = [-20, 0, 0]
via = [{ place = [0, 15, 8], hold = 5 }]
goal = [20, 0, 5]
order = "cheapest"
[[rules]]
type = "NoFly"
shape = { type = "Cylinder", centre = [10, 8], radius = 3, floor = 0, ceiling = 60 }
[[rules]]
type = "HeightBand"
high = 25
"""


def obj():
    rest = "vt 0 0\nvn 0 0 1\ng a\nf -1/1/1 -2/1/1 \\\n-3/1/1\nl 1 2 3\np 4\n"
    return [meshes.obj(), meshes.obj(_NOTCHED, _POLYGONS) + rest]


def stl():
    return [meshes.text_stl() * 2, meshes.binary_stl()]


def ply():
    more = "element edge 1\nproperty int vertex1\nproperty int vertex2\n"
    more += "element tristrips 1\nproperty list int int vertex_indices\n"
    return [
        meshes.text_ply(_NOTCHED, _POLYGONS, more) + "0 1\n8 0 1 2 3 -1 4 5 6\n",
        meshes.text_ply(faces=[]),
        meshes.binary_ply(),
        meshes.binary_ply(_NOTCHED, _POLYGONS, ">"),
    ]


def _rich_gltf():
    tree = meshes.gltf_tree(mode=5)
    moves = meshes.add_accessor(tree, np.ones((4, 3), "<f4"))
    turns = meshes.add_accessor(tree, np.array([[0, 0, 0, 32767]] * 4, "<i2"))
    rows = meshes.add_accessor(tree, np.arange(4, dtype="<u2")[:, None])
    sparse = {"count": 2, "indices": {"bufferView": rows, "componentType": 5123}, "values": {"bufferView": moves}}
    tree["accessors"].append({"componentType": 5126, "type": "VEC3", "count": 4, "sparse": sparse})
    tree["accessors"][turns] |= {"normalized": True, "byteOffset": 0}
    tree["bufferViews"][0] |= {"byteStride": 12, "byteOffset": 0}
    tree["meshes"][0]["primitives"][0]["targets"] = [{"POSITION": rows + 1}]
    tree["meshes"][0]["weights"] = [0.5]
    tree["meshes"].append({"primitives": [{"attributes": {"POSITION": rows + 1}, "mode": 2}]})
    instancing = {"EXT_mesh_gpu_instancing": {"attributes": {"TRANSLATION": moves, "ROTATION": turns}}}
    tree["nodes"] = [
        {"children": [1, 2], "translation": [1, 2, 3], "rotation": [0, 0, 0, 1], "scale": [1, 2, 1]},
        {"mesh": 1, "matrix": np.eye(4).ravel().tolist()},
        {"mesh": 0, "extensions": instancing, "weights": [1]},
    ]
    return tree | {"extensionsRequired": list(instancing)}


def gltf():
    return [meshes.gltf(), *[json.dumps(_rich_gltf(), indent=1)] * 3, json.dumps(meshes.skinned_tree())]


def draco():
    rtc = {"CESIUM_RTC": {"center": [576_705, 5_188_170, 0]}}
    return [json.dumps(meshes.draco_tree(extensions=rtc), indent=1)]


def glb():
    return [meshes.glb()]


def collada():
    bodies = {
        "polygons": "<ph><p>0 1 2 3 4</p><h>5 6 7</h></ph>",
        "triangles": "<p>0 1 2</p>",
        "tristrips": "<p>0 1 2 3</p>",
        "trifans": "<p>0 1 2 3</p>",
        "lines": "<p>0 1</p>",
        "linestrips": "<p>0 1 2</p>",
    }
    moves = f"<matrix>{meshes.row(np.eye(4))}</matrix><translate>1 2 3</translate><rotate>0 0 1 90</rotate>"
    moves += "<scale>1 2 1</scale><lookat>1 1 1 0 0 0 0 0 1</lookat>"
    rich = meshes.dae(
        _NOTCHED,
        primitive="\n".join(meshes.dae_primitive(tag, 1, body) for tag, body in bodies.items()),
        nodes=f'<node id="top">{moves}<instance_node url="#n"/></node>',
        asset='<unit meter="0.5"/><up_axis>Y_UP</up_axis>',
        library=f'<node id="n">{meshes.INSTANCE}</node>',
    )
    return [meshes.dae(_NOTCHED, _POLYGONS), rich]


def cityjson():
    holed = [[0, 1, 2, 3], [4, 5, 6, 7]]
    shapes = city_samples.shape("Solid", [[holed]]), city_samples.shape("MultiPoint", [1, 2]), city_samples.instance()
    placed = {
        "metadata": {"referenceSystem": "https://www.opengis.net/def/crs/EPSG/0/32632"},
        "transform": {"scale": [1, 1, 1], "translate": [465_520, 5_249_800, 500]},
    }
    return [
        city_samples.city(*shapes),
        city_samples.city(city_samples.shape(), city_samples.instance()),
        city_samples.city(**placed),
    ]


def cityjson_sequence():
    shapes = [city_samples.shape(), city_samples.instance()]
    return [city_samples.sequence((city_samples.SQUARE, shapes), (city_samples.SQUARE[::-1], shapes))]


def ifc():
    return [ifc_samples.house(ifc_samples.column()), ifc_samples.house(ifc_samples.georeference())]


def _pcd_with_references():
    header = b"FIELDS x y z\nSIZE 4 4 4\nTYPE F F F\nWIDTH 8\nHEIGHT 1\nPOINTS 8\nDATA binary_compressed\n"
    packed = b"\x03" + struct.pack("<f", 1.5) + bytes([0x40, 3, 0xE0, 88 - 9, 7])
    return header + struct.pack("<II", len(packed), 96) + packed


def pcd():
    return [*map(pcd_samples.pcd, pcd_samples.ENCODINGS), _pcd_with_references()]


def xyz():
    return [
        "1.5 2 3\n4 5.5 6\n7 8 9\n",
        'Survey\n# note\nid;"x (ft)";y (ft);z (ft)\n1;1,5;2;3\n2;4;5,5;6\n',
        "lat,lon,alt,name\ndeg,deg,ft,\n47.5,8.5,400,a\n47.501,8.501,410,b\n",
        "2\n1.5\t2\t3\t9\n4.5\t5\tNaN\t9\n1\n7\t8\t9\t9\n",
        "> a\n1.5 2 3\n> b\n4 5 6\n",
    ]


def surfer_grid():
    return ["DSAA\n3 2\n1000 1020\n2000 2010\n1 6\n1.5 2 3\n4 1.70141e38 6\n"]


def ascii_grid():
    return [
        "ncols 3\nnrows 2\nxllcorner 500000\nyllcorner 5000000\ncellsize 10\nNODATA_value -1\n1.5 2 3\n4 -1 0\n",
        "Title\nNCOLS 2\nNROWS 2\nXLLCENTER 1000\nYLLCENTER 2000\nDX 2\nDY 3\n1,5;2\n-9999;4\n",
    ]


def _written(write, name, **options):
    with tempfile.TemporaryDirectory() as folder:
        return write(Path(folder, name), **options).read_bytes()


def geotiff():
    degrees = {"crs": "EPSG:4326", "transform": raster_samples.rasterio.Affine(0.001, 0, 8, 0, -0.001, 47)}
    packed = {"attributes": {"scales": [0.5], "units": ["ft"]}, "nodata": 2, "compress": "deflate"}
    return [_written(raster_samples.write, "a.tif", **options) for options in (degrees, packed)]


def vrt():
    return [
        """<VRTDataset rasterXSize="20" rasterYSize="12"><SRS>EPSG:32632</SRS>
<GeoTransform>500000, 10, 0, 5000020, 0, -10</GeoTransform>
<VRTRasterBand dataType="Float32" band="1"><NoDataValue>2</NoDataValue><Scale>0.5</Scale><UnitType>ft</UnitType>
<SimpleSource><SourceFilename relativeToVRT="1">tile.tif</SourceFilename><SourceBand>1</SourceBand>
<SrcRect xOff="0" yOff="0" xSize="3" ySize="2"/><DstRect xOff="1" yOff="0" xSize="3" ySize="2"/></SimpleSource>
</VRTRasterBand></VRTDataset>"""
    ]


def _converted(name, driver, image=raster_samples.IMAGE, options=(), **profile):
    """By GDAL, for the drivers that can only copy."""
    import rasterio.shutil

    def write(path):
        source = raster_samples.write(path.with_name("a.tif"), image, **profile)
        rasterio.shutil.copy(source, path, driver=driver, **dict(options))
        return path

    return _written(write, name)


def bag():
    return [_converted("a.bag", "BAG", -raster_samples.IMAGE)]


def surfer_binary():
    return [_converted("a.grd", driver) for driver in ("GSBG", "GS7BG")]


def dted():
    cell = 1 / 120
    transform = raster_samples.rasterio.Affine(cell, 0, 8 - cell / 2, 0, -cell, 48 + cell / 2)
    return [_converted("a.dt0", "DTED", np.full((121, 121), 400, "i2"), crs="EPSG:4326", transform=transform)]


def srtm():
    return [np.arange(1201**2, dtype=">i4").astype(">i2").tobytes()]


def usgs_dem():
    """A USGS DEM of two profiles, by the columns of its standard: GDAL no longer writes them."""

    def reals(*values):
        return "".join(f"{value:24.15E}" for value in values)

    def integers(*values):
        return "".join(f"{value:6}" for value in values)

    west, south = 500_010, 5_000_010
    corners = reals(west, south, west, south + 60, west + 30, south + 60, west + 30, south)
    head = " " * 144 + integers(1, 1, 1, 32) + reals(*[0] * 15) + integers(2, 2, 4) + corners + reals(400, 420, 0)
    head += integers(0) + "".join(f"{step:12.6E}" for step in (30, 30, 1)) + integers(1, 2)
    profiles = [
        integers(1, at + 1, 3, 1) + reals(west + 30 * at, south, 0, 400, 420) + integers(400, 410 + at, 420)
        for at in range(2)
    ]
    return ["".join(record.ljust(1024) for record in (head.ljust(890) + " 3", *profiles))]


def netcdf4():
    return [_converted("a.nc4", "netCDF", options={"FORMAT": "NC4"})]


def esri_header():
    return [
        "ncols 3\nnrows 2\nxllcorner 500000\nyllcorner 5000000\ncellsize 10\nNODATA_value -1\nbyteorder LSBFIRST\n",
        "BYTEORDER I\nNROWS 2\nNCOLS 3\nNBANDS 1\nNBITS 32\nPIXELTYPE FLOAT\nULXMAP 5\nULYMAP 15\nXDIM 9\nYDIM 9\n",
    ]


def projection():
    return [las_samples.wkt_of(2263), las_samples.wkt_of(32618)]


def opendronemap():
    return ["WGS84 UTM 32N\n465520 5249800\n1.5 2 3\n"]


def copc():
    file = las_samples.copc_file(np.add(las_samples.MAST[0], np.random.default_rng(0).uniform(0, 40, (40, 3))), 1)
    return [file[:90] + struct.pack("<HH", 1, 2020) + file[94:]]


def parameters():
    return [
        "# note\nWPNAV_SPEED,500\nWPNAV_ACCEL 250\nWPNAV_RADIUS=200\nWPNAV_JERK 1\nWPNAV_SPEED_UP 250\nRTL_ALT 1500\n",
        "1\t1\tMPC_XY_CRUISE\t5.0\t9\n1\t1\tNAV_ACC_RAD\t2\t9\n1\t1\tMPC_ACC_HOR\t3\t9\n1\t1\tMPC_JERK_AUTO\t4\t9\n",
    ]


def imagine():
    return [_written(raster_samples.write, "a.img", driver="HFA")]


def netcdf():
    return [
        _written(raster_samples.netcdf, "a.nc"),
        _written(raster_samples.netcdf, "a.nc", names=("z", "error"), version=2),
    ]


def currents():
    axes = {"time": [0], "depth": [0, 70], "y": [0, 500], "x": [0, 400, 800]}
    fields = {"uo": lambda grid: grid["x"] / 800, "vo": lambda _: 0.5}
    attributes = {"uo": {"units": "cm s-1"}, "x": {"units": "m"}, "depth": {"positive": "down"}}
    options = {"axes": axes, "fields": fields, "attributes": attributes}
    return [
        _written(ocean_samples.written, "", form="NETCDF3_CLASSIC", **options),
        _written(ocean_samples.written, "", form="NETCDF3_64BIT_DATA", packed=True, **options),
    ]


def roms():
    model = ocean_samples.roms(lambda east, *_: (east / 1000, 0.5), hours=(0, 1), shape=(4, 5), levels=3)
    return [bytes(model.to_netcdf(engine="scipy"))]


def binvox():
    return [voxel_samples.CUBE]


def octomap():
    return [
        voxel_samples.bt(voxel_samples.PAIR),
        voxel_samples.ot(voxel_samples.PAIR),
        voxel_samples.ot(voxel_samples.PAIR, "ColorOcTree"),
        voxel_samples.bt(
            voxel_samples.PAIR | {(-8, 0, 0, 2): voxel_samples.FREE, (8, 8, 8, 3): voxel_samples.OCCUPIED}
        ),
    ]


def moving_ai():
    return ["voxel 4 5 6\n0 0 0\n1 2 3\n3 4 5\n"]


def e57():
    points, pose = np.arange(12.0).reshape(4, 3), {"rotation": {"w": 0.6, "x": 0, "y": 0, "z": 0.8}}
    spherical = e57_samples.scan(points, e57_samples.SPHERICAL, sphericalInvalidState=np.uint8([0, 2, 0, 1]))
    return [e57_samples.e57_file([e57_samples.scan(points.astype("u2"), pose=pose), spherical], "EPSG:32632")]


def las(packed=False):
    points = np.add(las_samples.MAST[0], np.arange(12).reshape(4, 3))
    files = [
        las_samples.las_file(points, 1, packed),
        las_samples.las_file(points, 3, packed, keys={1024: 1, 3072: 2263, 3076: 9003, 4096: 5703, 4099: 9001}),
        las_samples.las_file(points, 6, packed),
        las_samples.las_file(points, 7, packed, wkt=las_samples.wkt_of(2263)),
    ]
    return [file[:90] + struct.pack("<HH", 1, 2020) + file[94:] for file in files]  # the same on any day


def plan():
    stop = waypoint_samples.simple(16, 2, 0, 0, None, 47.501, 8.5, 20, label=2)
    survey = {"type": "ComplexItem", "complexItemType": "survey", "TransectStyleComplexItem": {"Items": [stop]}}
    start, jump = (
        waypoint_samples.simple(22, 0, 0, 0, 0, 47.5, 8.5, 10),
        waypoint_samples.simple(177, 1, 1, 0, 0, 0, 0, 0, label=4),
    )
    loiter = waypoint_samples.simple(18, 2, 0, 30, 0, 47.502, 8.5, 20, label=3)
    fence = {
        "polygons": [{"inclusion": False, "polygon": [corner[::-1] for corner in zone_samples.RING]}],
        "circles": [{"inclusion": True, "circle": {"center": [60, 25], "radius": 9}}],
    }
    plans = (
        waypoint_samples.plan_of(start, survey, loiter) | {"geoFence": fence},
        waypoint_samples.plan_of(start, stop, jump),
    )
    return [json.dumps(sample, indent=1) for sample in plans]


def wpl():
    return [
        waypoint_samples.wpl_of(waypoint_samples.FENCE),
        waypoint_samples.WPL,
        waypoint_samples.WPL + "6\t0\t2\t177\t2\t1\t0\t0\t0\t0\t0\t1\n7\t0\t3\t19\t5\t0\t30\t0\t47.5\t8.5\t9\t1\n",
    ]


def geojson():
    holed = {"type": "MultiPolygon", "coordinates": [[zone_samples.RING, zone_samples.HOLE]]}
    layer = {"upper": 120, "upperReference": "AGL", "lower": 0, "lowerReference": "AGL", "uom": "m"}
    circle = zone_samples.POINT | {"extent": {"subType": "Circle", "radius": 300}, "layer": layer}
    square = {"type": "Polygon", "coordinates": [[[5e5, 5e6], [500100, 5e6], [5e5, 5000100], [5e5, 5e6]]]}
    system = {"type": "name", "properties": {"name": "urn:ogc:def:crs:EPSG::32632"}}
    return [
        zone_samples.collection(
            zone_samples.feature(holed, name="a", floor="SFC", ceiling="400 ft AGL"), zone_samples.feature()
        ),
        zone_samples.collection(
            zone_samples.feature(circle), zone_samples.feature(zone_samples.POINT, radius=50, upper={"value": 9})
        ),
        zone_samples.collection(
            zone_samples.feature({"type": "GeometryCollection", "geometries": [square]}), crs=system
        ),
        zone_samples.collection(
            zone_samples.feature(waypoint_samples.POINT, hold=2, heading=90),
            zone_samples.feature(waypoint_samples.POINT),
        ),
        json.dumps(waypoint_samples.LINE),
    ]


def kml():
    data = '<ExtendedData><Data name="ceiling"><value>120 m AGL</value></Data></ExtendedData>'
    point = "<Point><coordinates>25,60,0</coordinates></Point>"
    point += '<ExtendedData><SchemaData><SimpleData name="radius">50</SimpleData></SchemaData></ExtendedData>'
    solid = (
        f"<MultiGeometry>{zone_samples.polygon(10, 'absolute')}{zone_samples.polygon(90, 'absolute')}</MultiGeometry>"
    )
    holed = zone_samples.polygon(holes=[zone_samples.HOLE]) + data
    raised = zone_samples.polygon(50, "relativeToGround", 1)
    return [zone_samples.kml(holed, point), zone_samples.kml(solid, raised), zone_samples.kml(waypoint_samples.PATH)]


def _zipped(method):
    with zipfile.ZipFile(stream := io.BytesIO(), "w") as archive:
        archive.writestr(zipfile.ZipInfo("doc.kml"), zone_samples.kml(zone_samples.polygon()), method)
    return stream.getvalue()


def kmz():
    return [_zipped(zipfile.ZIP_STORED), _zipped(zipfile.ZIP_DEFLATED)]


def wpml():
    return [wpml_samples.waylines(*wpml_samples.BUSY), wpml_samples.template()]


def litchi():
    return [waypoint_samples.LITCHI]


def gpx():
    return [waypoint_samples.GPX]


_ZONE = zone_samples.POLYGON | {"coordinates": [zone_samples.RING, zone_samples.HOLE[::-1]]}, {"top_ft_agl": 400}


def shapefile_parts():
    return gis_samples.shapefile_parts(_ZONE, _ZONE)


def geopackage():
    return [gis_samples.geopackage({"zones": [_ZONE], "masts": [(zone_samples.POINT, {"radius": 50})]})]


def waypoint_tables():
    return [waypoint_samples.TABLE, 'x;y;"z (ft)";hold\n0;0;5,5;1\n40;40;10;\n']


def jobs():
    return [_JOB]
