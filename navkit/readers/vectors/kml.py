"""KML and KMZ.

The standard XML and ZIP parsers read the file, so that it needs no extra.
"""

from __future__ import annotations

import re
import reprlib
from collections.abc import Iterator
from xml.etree.ElementTree import Element

import numpy as np

from navkit._utils import text, validate
from navkit._utils.files import within
from navkit._utils.validate import Floats
from navkit.errors import InputError
from navkit.readers import xml_tree
from navkit.readers.vectors.archives import unpacked
from navkit.readers.vectors.model import AltitudeMode, Feature, Part, VectorFile, label_of

MAX_UNPACKED = 64 * 2**20  # bytes of KML in a KMZ
_MODES: dict[str, AltitudeMode] = {
    "absolute": "sea level",
    "relativetoground": "ground",
    "relativetoseafloor": "ground",
    "clamptoground": "clamped",
    "clampedtoground": "clamped",
    "clamptoseafloor": "clamped",
}
_KINDS = {tag: tag for tag in ("Polygon", "LineString", "Point")} | {"LinearRing": "Polygon", "Track": "LineString"}
_GEOMETRIES = (*_KINDS, "Model", "GroundOverlay")


def read(file: VectorFile) -> list[Feature]:
    return list(_features(file.data))


def read_kmz(file: VectorFile) -> list[Feature]:
    features: list[Feature] = []
    for name, document in unpacked(file.data, (".kml",), MAX_UNPACKED):
        with within(name):
            features += _features(document)
    return features


def _features(data: bytes) -> Iterator[Feature]:
    root = xml_tree.parse(data)
    if root.tag not in ("kml", "Document", "Folder", "Placemark"):
        raise InputError(f"it is XML, but not KML: it starts with <{root.tag[:80]}>")
    for link in root.iter("NetworkLink"):
        target = (link.findtext(".//href") or "").strip()[:200]
        raise InputError(
            f"it has a NetworkLink to {target!r}, which may hold more, and navkit fetches nothing: "
            "save what it links to, and read that"
        )
    for number, placemark in enumerate(_outermost(root, ("Placemark", *_GEOMETRIES)), 1):
        position, name = f"placemark {number}", (placemark.findtext("name") or "").strip() or None
        with within(label_of(position, name)):
            parts = list(_parts(placemark)) or [Part("placemark without geometry")]
        yield Feature(position, name, parts)


def _outermost(element: Element, tags: tuple[str, ...]) -> Iterator[Element]:
    if element.tag in tags:
        yield element
    else:
        for child in element:
            yield from _outermost(child, tags)


def _parts(placemark: Element) -> Iterator[Part]:
    properties = {data.get("name", ""): data.findtext("value") for data in placemark.iter("Data")}
    properties |= {data.get("name", ""): data.text for data in placemark.iter("SimpleData")}
    if {"Point", "index"} <= {child.tag for child in placemark}:  # WPML, whose heights are not where KML has them
        yield Part("waypoint of a DJI mission")
        return
    for geometry in _outermost(placemark, _GEOMETRIES):
        if geometry.tag not in _KINDS:
            yield Part(geometry.tag)
            continue
        is_extruded = (geometry.findtext("extrude") or "").strip().lower() in ("1", "true")
        mode = _mode(geometry, placemark.find("MultiTrack"))
        yield Part(_KINDS[geometry.tag], _rings(geometry), properties, None, mode, is_extruded)


def _rings(geometry: Element) -> list[Floats]:
    if geometry.tag == "Track":
        lists = [" ".join(",".join((each.text or "").split()) for each in geometry.findall("coord"))]
    else:
        outer = geometry.findall("outerBoundaryIs//coordinates" if geometry.tag == "Polygon" else "coordinates")
        if len(outer) != 1:
            raise InputError(f"a {geometry.tag} must have one outer list of <coordinates>, not {len(outer)}")
        lists = ["".join(element.itertext()) for element in outer + geometry.findall("innerBoundaryIs//coordinates")]
    rings = list(map(_positions, lists))
    if geometry.tag == "Point" and len(rings[0]) > 1:
        raise InputError(f"a Point must have one position, not {len(rings[0])}")
    for offset in geometry.iter("altitudeOffset"):
        if metres := validate.number(text.number(offset.text or "0"), "altitudeOffset"):
            rings[0][:, 2] = np.nan_to_num(rings[0][:, 2]) + metres
    return rings


def _mode(geometry: Element, tracks: Element | None) -> AltitudeMode:
    stated = geometry.findall("altitudeMode") or ([] if tracks is None else tracks.findall("altitudeMode"))
    # Where both are given, the sea floor's mode is the one meant, and the other is for older viewers.
    modes = [(mode.text or "").strip() for mode in stated]
    mode = max(modes, key=lambda mode: "sea" in mode.lower(), default="") or "clampToGround"
    if mode.lower() not in _MODES:
        raise InputError(f"the altitudeMode {reprlib.repr(mode)} is unknown")
    return _MODES[mode.lower()]


def _positions(coordinates: str) -> Floats:
    rows, is_level = [], []
    for position in re.sub(" ?, ?", ",", " ".join(coordinates.split())).split():
        numbers = position.split(",")
        if len(numbers) not in (2, 3):
            raise InputError(
                f"the position {position[:60]!r} is not longitude,latitude,altitude: "
                "write decimals with a point, and part positions by spaces"
            )
        rows.append([text.number(number) for number in [*numbers, "0"][:3]])
        is_level.append(len(numbers) == 2)
    places = np.array(validate.rows(rows, "<coordinates>"))
    places[np.array(is_level, bool), 2] = np.nan
    return places
