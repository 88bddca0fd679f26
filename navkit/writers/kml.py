"""A route's track as KML, to look at on a globe."""

from __future__ import annotations

from xml.etree import ElementTree

from navkit.missions.options import ExportOptions
from navkit.planning import Route
from navkit.writers.tracks import above_sea_level


def write(route: Route, options: ExportOptions) -> bytes:
    places = above_sea_level(route, options, "KML")
    root = ElementTree.Element("kml", xmlns="http://www.opengis.net/kml/2.2")
    placemark = ElementTree.SubElement(ElementTree.SubElement(root, "Document"), "Placemark")
    ElementTree.SubElement(placemark, "name").text = options.name or "Route"
    ElementTree.SubElement(placemark, "description").text = route.message
    style = ElementTree.SubElement(ElementTree.SubElement(placemark, "Style"), "LineStyle")
    ElementTree.SubElement(style, "color").text = "ff00a5ff"
    ElementTree.SubElement(style, "width").text = "3"
    line = ElementTree.SubElement(placemark, "LineString")
    ElementTree.SubElement(line, "altitudeMode").text = "absolute"
    ElementTree.SubElement(line, "coordinates").text = " ".join("{:.9f},{:.9f},{:.4f}".format(*at) for at in places)
    ElementTree.indent(root)
    return bytes(ElementTree.tostring(root, "UTF-8", xml_declaration=True)) + b"\n"
