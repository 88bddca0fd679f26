"""COLLADA (.dae): the visual scene at rest, with the up axis and unit that the file declares."""

from __future__ import annotations

import functools
import math
from pathlib import Path
from xml.etree.ElementTree import Element

import numpy as np

from navkit._utils import text, validate
from navkit._utils.validate import Floats
from navkit.errors import InputError
from navkit.readers import xml_tree
from navkit.readers.meshes import scene_graph
from navkit.readers.meshes.collada_geometry import Links, geometry_part, words
from navkit.readers.model import Model, Options, Part, merged

_UP_AXES = {"X_UP": "x", "Y_UP": "y", "Z_UP": "z"}
_TRANSFORM_SIZES = {"matrix": 16, "translate": 3, "scale": 3, "rotate": 4, "lookat": 9, "skew": 7}
_NO_GEOMETRY = {"asset", "extra", "instance_camera", "instance_light", "evaluate_scene"}
_PLACING = ("library_geometries", "geometry", "library_nodes", "node", "library_visual_scenes", "visual_scene")


def read(file: Path, options: Options) -> Model:
    root = xml_tree.parse(file.read_bytes())
    if root.tag != "COLLADA":
        raise InputError(f"it is not COLLADA: its root element is <{root.tag}>")
    up, unit = _frame(root, "y", 1.0)
    _check_one_frame(root, up, unit)
    links = Links(root)
    part = functools.cache(functools.partial(geometry_part, document=links))

    def contents(node: Element) -> tuple[list[Part], list[Element]]:
        parts, children = [], []
        for child in node:
            if child.tag == "node":
                children.append(child)
            elif child.tag == "instance_node":
                children.append(links.follow(child.get("url", ""), "node"))
            elif child.tag == "instance_geometry":
                parts.append(part(links.follow(child.get("url", ""), "geometry")))
            elif child.tag == "instance_controller":
                raise InputError("a mesh is bent by a skin or morph controller: apply it and export a static mesh")
            elif child.tag not in _TRANSFORM_SIZES and child.tag not in _NO_GEOMETRY:
                raise InputError(f"navkit cannot read a <{child.tag}> in a node")
        return parts, children

    chosen = [links.follow(item.get("url", ""), "visual_scene") for item in root.findall("scene/instance_visual_scene")]
    if scenes := chosen or root.findall("library_visual_scenes/visual_scene"):
        return Model(scene_graph.flatten(scenes, contents, _node_matrix), up, unit)
    return Model(merged([part(geometry) for geometry in root.findall("library_geometries/geometry")]), up, unit)


def _frame(element: Element, up: str, unit: float) -> tuple[str, float]:
    """The up axis and metres per unit that an element declares, or else the given ones."""
    if axis := element.findtext("asset/up_axis", "").strip():
        if axis.upper() not in _UP_AXES:
            raise InputError(f"its <up_axis> must be one of {', '.join(_UP_AXES)}, not {axis!r}")
        up = _UP_AXES[axis.upper()]
    if (declared := element.find("asset/unit")) is not None:
        unit = validate.positive(text.floats([declared.get("meter", "1")])[0], "the meter of its <unit>")
    return up, unit


def _check_one_frame(root: Element, up: str, unit: float) -> None:
    """Programs disagree on what a part's own axis or unit means, so where such a part stands is unknown."""
    for element in root.iter():
        if element.tag in _PLACING and element.find("asset") is not None:
            own_up, own_unit = _frame(element, up, unit)
            if own_up != up or not math.isclose(own_unit, unit, rel_tol=1e-6):
                raise InputError(f"a <{element.tag}> has an up axis or unit of its own: export the model with just one")


def _node_matrix(node: Element) -> Floats:
    steps = [_transform(child) for child in node if child.tag in _TRANSFORM_SIZES]
    return functools.reduce(scene_graph.product, steps, np.eye(4))


def _transform(element: Element) -> Floats:
    values, size = text.floats(words(element)), _TRANSFORM_SIZES[element.tag]
    if len(values) != size or not np.isfinite(values).all():
        raise InputError(f"a <{element.tag}> needs {size} finite numbers, not {values[:16].tolist()}")
    matrix = np.eye(4)
    match element.tag:
        case "matrix":
            return values.reshape(4, 4)
        case "translate":
            matrix[:3, 3] = values
        case "scale":
            matrix[:3, :3] = np.diag(values)
        case "rotate" if values[3] != 0:  # exporters write no turn as "0 0 0 0"
            matrix[:3, :3] = _rotation(_direction(values[:3], element), values[3])
        case "lookat":
            eye, target, above = values.reshape(3, 3)
            back = _direction(eye - target, element)
            right = _direction(np.cross(above, back), element)
            matrix[:3] = np.column_stack([right, np.cross(back, right), back, eye])
        case "skew" if values[0] != 0:
            raise InputError("navkit cannot read a <skew>: export the model with its transforms as matrices")
    return matrix


def _rotation(axis: Floats, degrees: float) -> Floats:
    cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    if degrees % 90 == 0:  # exact, so that a wall on a voxel's face stays on it
        cos, sin = round(cos), round(sin)
    return np.asarray(cos * np.eye(3) + sin * np.cross(np.eye(3), axis) + (1 - cos) * np.outer(axis, axis))


def _direction(vector: Floats, element: Element) -> Floats:
    length = math.hypot(*vector)
    if length == 0:
        raise InputError(f"a <{element.tag}> has a direction of zero length")
    return vector / length
