"""One COLLADA <geometry> as triangles, and the links between a document's elements."""

from __future__ import annotations

from collections import defaultdict
from urllib.parse import unquote
from xml.etree.ElementTree import Element

import numpy as np

from navkit._utils.text import floats, integers
from navkit._utils.validate import Floats, Ints
from navkit.errors import InputError
from navkit.geometry import triangulation
from navkit.geometry.primitives import joined, line_strip, lines, triangle_fan, triangle_strip, triangles
from navkit.readers.model import Part, checked_indices, checked_vertices, merged

_LISTS = {"triangles": triangles, "lines": lines}
_RUNS = {
    "tristrips": triangle_strip,
    "trifans": triangle_fan,
    "linestrips": line_strip,
}
_PRIMITIVES = {*_LISTS, *_RUNS, "polylist", "polygons"}


class Links:
    """The elements under `root` by id. Exporters reuse ids between meshes, so each mesh looks in itself first."""

    def __init__(self, root: Element, outer: Links | None = None) -> None:
        self._outer = outer
        self._targets: dict[tuple[str, str], list[Element]] = defaultdict(list)
        for element in root.iter():
            if name := element.get("id"):
                self._targets[element.tag, name].append(element)

    def follow(self, url: str, tag: str) -> Element:
        name = url.strip().removeprefix("#")
        found = self._targets.get((tag, name)) or self._targets.get((tag, unquote(name)), [])
        if len(found) == 1:
            return found[0]
        if found:
            raise InputError(f"{len(found)} <{tag}> elements share the id {name!r}")
        if self._outer is not None:
            return self._outer.follow(url, tag)
        if "#" in name:
            raise InputError(f"the <{tag}> {url!r} is in another file: export the model as one file")
        raise InputError(f"it refers to the <{tag}> {url!r}, which it does not have")


def words(element: Element) -> list[str]:
    return (element.text or "").split()


def geometry_part(geometry: Element, document: Links) -> Part:
    try:
        return merged([_mesh(child, document) for child in geometry if child.tag not in ("asset", "extra")])
    except InputError as error:
        raise InputError(f"geometry {geometry.get('id')!r}: {error}") from None


def _mesh(mesh: Element, document: Links) -> Part:
    if mesh.tag != "mesh":
        raise InputError(f"navkit cannot read a <{mesh.tag}>: export it as a mesh")
    links = Links(mesh, document)
    primitives: dict[Element, list[Element]] = defaultdict(list)  # by the <vertices> that they index
    for child in mesh:
        if child.tag in _PRIMITIVES:
            if _whole(child, "count", 0) or any(words(run) for run in child.iter("p")):
                primitives[links.follow(_input(child, "VERTEX").get("source", ""), "vertices")].append(child)
        elif child.tag not in ("source", "vertices", "extra"):
            raise InputError(f"navkit cannot read a <{child.tag}> in a mesh")
    parts = []
    for element, users in primitives.items():
        vertices = _positions(links.follow(_input(element, "POSITION").get("source", ""), "source"), links)
        parts.append(Part(vertices, joined([_faces(primitive, vertices) for primitive in users])))
    return merged(parts)


def _positions(source: Element, links: Links) -> Floats:
    accessor = source.find("technique_common/accessor")
    if accessor is None:
        raise InputError("its positions have no <accessor>")
    array = source.find("float_array")
    values = floats(words(links.follow(accessor.get("source", ""), "float_array") if array is None else array))
    params = accessor.findall("param")
    columns = [place for place, param in enumerate(params) if param.get("name")]  # a nameless one marks a gap
    columns = columns[:3] or [0, 1, 2]
    rows, stride, offset = _whole(accessor, "count"), _whole(accessor, "stride", 1), _whole(accessor, "offset", 0)
    if len(columns) < 3 or stride <= columns[-1]:
        raise InputError("its positions do not have three coordinates each")
    if rows and offset + (rows - 1) * stride + columns[-1] >= len(values):
        raise InputError(f"its positions are cut off: {len(values)} numbers for {rows} vertices")
    return checked_vertices(values[offset + stride * np.arange(rows)[:, None] + np.array(columns)])


def _faces(primitive: Element, vertices: Floats) -> Ints:
    stride = 1 + max(_whole(item, "offset", 0) for item in primitive.findall("input"))
    offset = _whole(_input(primitive, "VERTEX"), "offset", 0)

    def corners(run: Element) -> Ints:
        indices = words(run)
        if len(indices) % stride:
            raise InputError(f"a <{run.tag}> has {len(indices)} indices, which is no multiple of {stride}")
        return checked_indices(integers(indices[offset::stride]), len(vertices))

    runs = [corners(run) for run in primitive.findall("p")]
    if primitive.tag in _RUNS:
        faces, held = joined([_RUNS[primitive.tag](run) for run in runs]), len(runs)
    elif primitive.tag in _LISTS:
        faces = _LISTS[primitive.tag](_chained(runs))
        held = len(faces)
    else:
        sizes = _sizes(primitive, runs)
        pierced = [
            triangulation.with_holes(vertices, corners(outline), [corners(hole) for hole in polygon.findall("h")])
            for polygon in primitive.findall("ph")
            for outline in polygon.findall("p")
        ]
        faces = joined([triangulation.triangulate(vertices, _chained(runs), sizes), *pierced])
        held = len(sizes) + len(pierced)
    if held < (declared := _whole(primitive, "count", 0)):
        raise InputError(f"a <{primitive.tag}> declares {declared} items and holds {held}")
    return faces


def _sizes(primitive: Element, runs: list[Ints]) -> Ints:
    """How many corners each polygon has."""
    if primitive.tag == "polygons":
        return np.array([len(run) for run in runs], dtype=np.int64)
    sizes = integers(primitive.findtext("vcount", "").split())
    held = sum(map(len, runs))
    if ((sizes < 0) | (sizes > held)).any() or sizes.sum() != held:
        raise InputError(f"a <polylist> has {held} corners, which does not agree with its <vcount>")
    return sizes


def _chained(runs: list[Ints]) -> Ints:
    return np.concatenate([np.empty(0, dtype=np.int64), *runs])


def _input(element: Element, semantic: str) -> Element:
    for item in element.findall("input"):
        if item.get("semantic") == semantic:
            return item
    raise InputError(f"a <{element.tag}> has no {semantic} input")


def _whole(element: Element, attribute: str, default: int | None = None) -> int:
    text = element.get(attribute, str(default)).strip()
    if not text.isdecimal() or len(text) > 12:
        raise InputError(f"the {attribute} of a <{element.tag}> must be a whole number, not {text!r}")
    return int(text)
