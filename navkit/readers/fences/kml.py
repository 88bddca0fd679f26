"""Zones in KML and KMZ.

The standard XML and ZIP parsers read the file, so that fences need no extra.
"""

from __future__ import annotations

import io
import re
import reprlib
import zipfile
import zlib
from collections.abc import Iterator
from typing import NamedTuple
from xml.etree.ElementTree import Element

from navkit._utils import text, validate
from navkit._utils.files import within
from navkit._utils.validate import Floats
from navkit.errors import InputError
from navkit.geometry.fences import Fence, Reference
from navkit.readers import xml_tree
from navkit.readers.fences.zone_limits import (
    NO_CEILING,
    NO_FLOOR,
    Limit,
    ZoneOptions,
    limits_of,
    radius_of,
    states_ceiling,
)
from navkit.readers.fences.zones import Limits, Zones, has_area

MAX_UNPACKED = 64 * 2**20  # bytes of KML in a KMZ
_MODES: dict[str, Reference | None] = {
    "absolute": "datum",
    "relativetoground": "ground",
    "relativetoseafloor": "ground",
    "clamptoground": None,
    "clampedtoground": None,
    "clamptoseafloor": None,
}
_NO_AREAS = ("LineString", "Track", "Model", "GroundOverlay")
_GEOMETRIES = ("Polygon", "LinearRing", "Point", *_NO_AREAS)


class _Sheet(NamedTuple):
    """A polygon, or a circle's centre, as it was drawn."""

    rings: list[Floats]
    above: Reference | None  # `None` where it lies on the ground
    is_extruded: bool


def read(data: bytes, zones: Zones) -> list[Fence]:
    _add_document(data, zones)
    return zones.fences()


def read_kmz(data: bytes, zones: Zones) -> list[Fence]:
    for name, document in _unpacked(data):
        with within(name):
            _add_document(document, zones)
    return zones.fences()


def _unpacked(packed: bytes) -> list[tuple[str, bytes]]:
    """Returns the name and content of each KML file in a KMZ archive, which is unpacked in memory alone."""
    found, room = [], MAX_UNPACKED
    try:
        with zipfile.ZipFile(io.BytesIO(packed)) as archive:
            for member in archive.infolist():
                if not member.filename.lower().endswith(".kml") or member.filename.startswith("__MACOSX/"):
                    continue
                # Only these methods unpack no more than is asked for.
                if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) or member.flag_bits & 1:
                    raise InputError(f"{member.filename} is encrypted, or not packed by deflate: unpack it first")
                with archive.open(member) as stream:
                    data = stream.read(room + 1)
                room -= len(data)
                if room < 0:
                    raise InputError(f"it unpacks to over {MAX_UNPACKED >> 20} MiB: if you trust it, unpack it first")
                found.append((member.filename, data))
    except InputError:
        raise
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, OverflowError, ValueError) as error:
        raise InputError(f"it is no ZIP archive, or is damaged or cut off ({error})") from error
    if not found:
        raise InputError("the archive holds no .kml file")
    return found


def _add_document(data: bytes, zones: Zones) -> None:
    root = xml_tree.parse(data)
    if root.tag not in ("kml", "Document", "Folder", "Placemark"):
        raise InputError(f"it is XML, but not KML: it starts with <{root.tag[:80]}>")
    for link in root.iter("NetworkLink"):
        target = (link.findtext(".//href") or "").strip()[:200]
        raise InputError(
            f"it has a NetworkLink to {target!r}, which may hold zones, and navkit fetches nothing: "
            "save what it links to, and read that"
        )
    for number, feature in enumerate(_outermost(root, ("Placemark", *_GEOMETRIES)), 1):
        with zones.feature(f"placemark {number}", (feature.findtext("name") or "").strip() or None):
            _add(feature, zones)


def _outermost(element: Element, tags: tuple[str, ...]) -> Iterator[Element]:
    if element.tag in tags:
        yield element
    else:
        for child in element:
            yield from _outermost(child, tags)


def _add(placemark: Element, zones: Zones) -> None:
    properties = {data.get("name", ""): data.findtext("value") for data in placemark.iter("Data")}
    properties |= {data.get("name", ""): data.text for data in placemark.iter("SimpleData")}
    geometries = list(_outermost(placemark, _GEOMETRIES))
    if not geometries:
        zones.leave_out("placemark without geometry")
    stacks: dict[frozenset[tuple[float, ...]], list[_Sheet]] = {}  # a solid is drawn as its top, bottom and walls
    for geometry in geometries:
        if geometry.tag in _NO_AREAS:
            zones.leave_out(geometry.tag)
        elif geometry.tag != "Point":
            sheet = _sheet(geometry)
            plan = frozenset(tuple(corner) for ring in sheet.rings for corner in ring[:, :2].tolist())
            stacks.setdefault(plan, []).append(sheet)
        elif (radius := radius_of(properties, zones.options)) is None:
            zones.leave_out("Point without a radius")
        else:
            sheet = _sheet(geometry)
            if len(sheet.rings[0]) != 1:
                raise InputError(f"a Point must have one position, not {len(sheet.rings[0])}")
            zones.add_circle(sheet.rings[0][0], radius, _limits([sheet], properties, zones.options))
    corners = {corner for plan in stacks if len(plan) > 2 for corner in plan}
    for plan, sheets in stacks.items():
        if has_area(sheets[0].rings[0]):
            limits = _limits(sheets, properties, zones.options)
            # The same corners in another order are another polygon.
            for rings in {sheet.rings[0][:, :2].tobytes(): sheet.rings for sheet in sheets}.values():
                zones.add_polygon(rings, limits)
        elif not (plan and plan <= corners):
            zones.leave_out("polygon of under 3 corners")


def _sheet(geometry: Element) -> _Sheet:
    if geometry.tag == "Polygon":
        outer = geometry.findall("outerBoundaryIs//coordinates")
        inner = geometry.findall("innerBoundaryIs//coordinates")
    else:
        outer, inner = geometry.findall("coordinates"), []
    if len(outer) != 1:
        raise InputError(f"a {geometry.tag} must have one outer list of <coordinates>, not {len(outer)}")
    rings = [_positions("".join(element.itertext())) for element in outer + inner]
    for offset in geometry.iter("altitudeOffset"):
        rings[0][:, 2] += validate.number(text.number(offset.text or "0"), "altitudeOffset")
    # Where both are given, the sea floor's mode is the one meant, and the other is for older viewers.
    modes = [(mode.text or "").strip() for mode in geometry.findall("altitudeMode")]
    mode = max(modes, key=lambda mode: "sea" in mode.lower(), default="") or "clampToGround"
    if mode.lower() not in _MODES:
        raise InputError(f"the altitudeMode {reprlib.repr(mode)} is unknown")
    above = _MODES[mode.lower()] if rings[0][:, 2].any() else None
    return _Sheet(rings, above, (geometry.findtext("extrude") or "").strip().lower() in ("1", "true"))


def _positions(coordinates: str) -> Floats:
    rows = []
    for position in re.sub(" ?, ?", ",", " ".join(coordinates.split())).split():
        numbers = position.split(",")
        if len(numbers) not in (2, 3):
            raise InputError(
                f"the position {position[:60]!r} is not longitude,latitude,altitude: "
                "write decimals with a point, and part positions by spaces"
            )
        rows.append([text.number(number) for number in [*numbers, "0"][:3]])
    return validate.rows(rows, "<coordinates>")


def _limits(sheets: list[_Sheet], properties: dict[str, str | None], options: ZoneOptions) -> Limits:
    drawn = _drawn(sheets, options)
    if drawn is None and not states_ceiling(properties):
        options.unclear("it floats without being extruded, and its altitude may be a floor or a ceiling")
    return limits_of(properties, options, drawn or (NO_FLOOR, NO_CEILING))


def _drawn(sheets: list[_Sheet], options: ZoneOptions) -> Limits | None:
    """Returns the heights of sheets with one outline; `None` where they enclose nothing."""
    raised = [(sheet.rings[0][:, 2], sheet.above) for sheet in sheets if sheet.above is not None]
    if not raised:
        return NO_FLOOR, NO_CEILING
    lows = [Limit(float(heights.min()), above) for heights, above in raised]
    highs = [Limit(float(heights.max()), above) for heights, above in raised]
    floor, ceiling = (min(highs), max(lows)) if options.allows else (min(lows), max(highs))
    if len({above for _, above in raised}) > 1:
        return None
    is_lid = options.kind == "ceiling" and len(sheets) == 1
    if is_lid or len(raised) < len(sheets) or any(sheet.is_extruded for sheet in sheets):
        return NO_FLOOR, ceiling
    return (floor, ceiling) if min(highs) < max(lows) else None
