"""A route's track as GPX 1.1, which has no way to name a datum: its elevations are taken to be above sea level."""

from __future__ import annotations

from xml.etree import ElementTree

from navkit.missions.options import ExportOptions
from navkit.planning import Route
from navkit.writers.tracks import above_sea_level


def write(route: Route, options: ExportOptions) -> bytes:
    places = above_sea_level(route, options, "GPX")
    root = ElementTree.Element("gpx", xmlns="http://www.topografix.com/GPX/1/1", version="1.1", creator="navkit")
    track = ElementTree.SubElement(root, "trk")
    ElementTree.SubElement(track, "name").text = options.name or "Route"
    ElementTree.SubElement(track, "desc").text = route.message
    segment = ElementTree.SubElement(track, "trkseg")
    for lon, lat, alt in places:
        point = ElementTree.SubElement(segment, "trkpt", lat=f"{lat:.9f}", lon=f"{-lon if lon == 180 else lon:.9f}")
        ElementTree.SubElement(point, "ele").text = f"{alt:.4f}"
    ElementTree.indent(root)
    return bytes(ElementTree.tostring(root, "UTF-8", xml_declaration=True)) + b"\n"
