"""CityJSON 1.0, 1.1 and 2.0: city objects whose boundaries index one list of vertices.

Only the boundaries are needed, so this reads them from the standard `json` parser's result, without cjio.
"""

from __future__ import annotations

import re
import reprlib
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from navkit._utils.files import within
from navkit._utils.messages import Argument
from navkit._utils.text import decode
from navkit._utils.validate import Floats
from navkit.errors import InputError
from navkit.geometry import Mesh, geodesy, primitives, triangulation
from navkit.readers import json_values
from navkit.readers.json_values import as_list, as_object
from navkit.readers.model import Options, Part, checked_vertices, merged

MAX_INSTANCED = 50_000_000  # vertices and triangles that templates may expand to
_BEYOND_AREA = 3  # degrees by which a system is used outside the area that it is meant for

# How many lists lie between a geometry's boundaries and each of its surfaces.
_NESTING = {"MultiSurface": 0, "CompositeSurface": 0, "Solid": 1, "MultiSolid": 2, "CompositeSolid": 2}
_GEOJSON_TYPES = ("FeatureCollection", "Feature", "GeometryCollection", "Polygon", "MultiPolygon", "LineString")
_EPSG_NAME = re.compile(
    r"(?:https?://www\.opengis\.net/def/crs/|urn:ogc:def:crs:)?EPSG[:/](?:[\d.]*[:/])?(\d+)/?", re.I
)


def read(file: Path, options: Options) -> Mesh:
    """Reads all geometry of all city objects, at every level of detail, as one mesh.

    Surfaces may be concave and have holes. Solids give their shells, lines and points block as they are, and each
    instance of a template is placed by its matrix and reference point, up to `MAX_INSTANCED` vertices and triangles
    in all. The locations of addresses are labels, and do not block. Geometry that cannot be read is an error that
    names its object. CityJSON Sequences (one feature a line) are not read.

    `options.crs` replaces the file's `referenceSystem`, and east or longitude then comes first.
    """
    city = _document(file.read_bytes())
    with within("vertices"):
        vertices = _points(city.get("vertices"))
    if city.get("transform") is not None:
        transform = as_object(city["transform"], "transform")
        with within("transform"):
            scale, shift = (_numbers(transform.get(key), 3, key) for key in ("scale", "translate"))
            if not scale.all():
                raise InputError("its scale has a zero")
        vertices = vertices * scale + shift
    elif not str(city.get("version")).startswith(("0.", "1.0")) and (vertices == np.floor(vertices)).all():
        # Whole numbers without their scale are mostly millimetres, and would be read as metres.
        raise InputError("it has no 'transform', which gives its vertices their scale from CityJSON 1.1 on")

    shapes, instances = _Shapes(vertices), _Instances(city.get("geometry-templates"), vertices)
    for name, member in as_object(city.get("CityObjects"), "CityObjects").items():
        with within(f"city object {name[:80]!r}"):
            geometries = as_object(member, "it").get("geometry")
            for geometry in [] if geometries is None else as_list(geometries, "geometry"):
                is_instance = as_object(geometry, "a geometry").get("type") == "GeometryInstance"
                (instances if is_instance else shapes).add(geometry)
    points, faces = merged([shapes.part().compact(), *instances.parts()])
    if not len(faces):
        raise InputError("it holds no geometry")
    points = checked_vertices(points)
    system = options.crs or _reference_system(city)
    if system is None:
        return Mesh(points * (1, 1, options.units or 1), faces, options.fill)
    if options.crs is None:
        points = _east_first(points, system)
    points, metric = geodesy.to_metric(points, system, options.units)
    return Mesh(points, faces, options.fill, crs=metric)


class _Shapes:
    """Gathers geometries, so that their plain polygons are triangulated all at once."""

    def __init__(self, vertices: Floats) -> None:
        self._vertices = vertices
        self._rings: list[list[int]] = []
        self._faces = [primitives.joined([])]

    def add(self, geometry: dict[str, Any]) -> None:
        kind, count = geometry.get("type"), len(self._vertices)
        if kind not in (*_NESTING, "MultiPoint", "MultiLineString"):
            raise InputError(f"the geometry type {reprlib.repr(kind)} is unknown")
        with within(f"the boundaries of its {kind}"):
            items = as_list(geometry.get("boundaries"), "boundaries")
            if kind == "MultiPoint":
                self._faces.append(primitives.points(np.array(_indices(items, count), np.int64)))
            elif kind == "MultiLineString":
                self._faces.extend(primitives.line_strip(np.array(_indices(line, count), np.int64)) for line in items)
            else:
                for _ in range(_NESTING[kind]):
                    items = [inner for item in items for inner in as_list(item, "a shell or a solid")]
                for surface in items:
                    self._add_surface([_indices(ring, count) for ring in as_list(surface, "a surface")])

    def _add_surface(self, rings: list[list[int]]) -> None:
        if len(rings) <= 1:
            self._rings.extend(rings)
        else:
            outline, *holes = (np.array(ring, np.int64) for ring in rings)
            self._faces.append(triangulation.with_holes(self._vertices, outline, holes))

    def part(self) -> Part:
        corners = np.fromiter(chain.from_iterable(self._rings), np.int64)
        sizes = np.fromiter(map(len, self._rings), np.int64)
        return Part(
            self._vertices, primitives.joined([triangulation.triangulate(self._vertices, corners, sizes), *self._faces])
        )


class _Instances:
    """Gathers the uses of templates, so that their size is known before any is copied."""

    def __init__(self, library: object, vertices: Floats) -> None:
        self._vertices = vertices
        self._templates: list[Part] = []
        self._uses: list[tuple[Part, Floats]] = []
        if library is not None:
            members = as_object(library, "geometry-templates")
            with within("geometry-templates"):
                local = _points(members.get("vertices-templates"))  # the file's transform is not for these
                for template in as_list(members.get("templates"), "templates"):
                    shapes = _Shapes(local)
                    shapes.add(as_object(template, "a template"))
                    self._templates.append(shapes.part().compact())

    def add(self, geometry: dict[str, Any]) -> None:
        number = geometry.get("template")
        if not isinstance(number, int | float) or number not in range(len(self._templates)):
            raise InputError(f"it uses template {reprlib.repr(number)}, and the file has {len(self._templates)}")
        anchors = _indices(geometry.get("boundaries"), len(self._vertices))
        if len(anchors) != 1:
            raise InputError(f"an instance has one reference point, not {len(anchors)}")
        matrix = _numbers(geometry.get("transformationMatrix"), 16, "transformationMatrix").reshape(4, 4)
        if np.abs(matrix[3] - (0, 0, 0, 1)).max() > 1e-5:
            raise InputError("its transformationMatrix must be given row by row, and end in 0 0 0 1")
        matrix[:3, 3] += self._vertices[int(anchors[0])]
        self._uses.append((self._templates[int(number)], matrix))

    def parts(self) -> list[Part]:
        size = sum(len(part.vertices) + len(part.faces) for part, _ in self._uses)
        if size > MAX_INSTANCED:
            raise InputError(f"its templates expand to {size:,} vertices and triangles; the limit is {MAX_INSTANCED:,}")
        return [part.moved(matrix) for part, matrix in self._uses]


def _document(data: bytes) -> dict[str, Any]:
    try:
        city = json_values.parse(data)
    except InputError as error:
        if getattr(error.__cause__, "msg", "") == "Extra data" and '"CityJSONFeature"' in decode(data):
            raise InputError("it is a CityJSON Sequence: join it into one file with `cjseq collect`") from None
        raise
    kind = city.get("type") if isinstance(city, dict) else None
    if kind in _GEOJSON_TYPES:
        raise InputError("it is GeoJSON, which holds zones or waypoints, not a CityJSON model")
    if kind == "CityJSONFeature":
        raise InputError("it is one feature of a CityJSON Sequence: join it to its header with `cjseq collect`")
    if kind != "CityJSON":
        raise InputError('it is JSON, but not CityJSON: it has no "type": "CityJSON"')
    if str(city.get("version")).partition(".")[0] not in ("0", "1", "2"):
        raise InputError(f"its version is {reprlib.repr(city.get('version'))}; navkit reads CityJSON 1.0 to 2.0")
    return as_object(city, "it")


def _reference_system(city: dict[str, Any]) -> object:
    name = as_object(city.get("metadata") or {}, "metadata").get("referenceSystem")
    if name is None or name == "":
        return None
    code = _EPSG_NAME.fullmatch(str(name).strip())
    try:
        return geodesy.as_crs(f"EPSG:{code[1]}" if code else name)
    except InputError:
        raise InputError(f"its referenceSystem {str(name)[:100]!r} is no known map: pass {Argument('crs')}") from None


def _east_first(points: Floats, system: Any) -> Floats:
    """Puts east before north.

    CityJSON fixes no order of axes, and where a system has north first, files come in both.
    """
    if [axis.direction for axis in system.axis_info[:2]] != ["north", "east"]:
        return points
    a, b = np.quantile(points[:, :2], 0.5, axis=0, method="lower")
    as_is, swapped = _is_in_area(a, b, system), _is_in_area(b, a, system)
    if not (as_is or swapped):
        raise InputError(
            f"({a:.9g}, {b:.9g}) is outside the area of {system.name}, either way round: pass {Argument('crs')}"
        )
    if as_is and swapped:
        code = ":".join(system.to_authority() or ["..."])
        raise InputError(
            f"({a:.9g}, {b:.9g}) may have east or north first, as files in {system.name} do: if east or longitude is "
            f"first, pass {Argument('crs', code)}; if not, swap the two in its vertices and transform, "
            "and then pass that"
        )
    return points if as_is else points[:, [1, 0, 2]]


def _is_in_area(east: float, north: float, system: Any) -> bool:
    import pyproj

    longitude, latitude = pyproj.Transformer.from_crs(system, geodesy.WGS84, always_xy=True).transform(east, north)
    if not (abs(longitude) <= 360 and abs(latitude) <= 90):
        return False
    left, low, right, high = system.area_of_use.bounds if system.area_of_use else (-180, -90, 180, 90)
    width = (right - left) % 360 or 360  # it may span the antimeridian
    is_between = (longitude - left + _BEYOND_AREA) % 360 <= width + 2 * _BEYOND_AREA
    return bool(is_between and low - _BEYOND_AREA <= latitude <= high + _BEYOND_AREA)


def _indices(value: object, count: int) -> list[int]:
    indices = as_list(value, "a ring or a line")
    for index in indices:
        if type(index) is not int and not (type(index) is float and index.is_integer()):
            raise InputError(f"expected the index of a vertex, found {reprlib.repr(index)}")
        if not 0 <= index < count:
            raise InputError(f"the index {reprlib.repr(index)} is out of range for {count} vertices")
    return indices


def _numbers(value: object, count: int, name: str) -> Floats:
    numbers = value if isinstance(value, list) else []
    if len(numbers) != count or not all(type(number) in (int, float) and abs(number) < 1e300 for number in numbers):
        raise InputError(f"{name} must be {count} finite numbers, not {reprlib.repr(value)}")
    return np.array(value, dtype=np.float64)


def _points(value: object) -> Floats:
    rows = as_list(value, "the vertices")
    try:
        table = np.array(rows)
    except ValueError:
        table = np.empty(0)  # the slow way below finds the vertex at fault
    if table.shape == (len(rows), 3) and table.dtype.kind in "if" and np.isfinite(table).all():
        return table.astype(np.float64)
    return np.array([_numbers(row, 3, f"vertex {index}") for index, row in enumerate(rows)]).reshape(-1, 3)
