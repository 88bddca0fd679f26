"""A route's track for a map or a 3D viewer: KML, GeoJSON and GLB. These are to look at, not to fly."""

from __future__ import annotations

import json
from xml.etree import ElementTree

import numpy as np

from navkit import curves
from navkit._utils.validate import Floats
from navkit.errors import InputError
from navkit.missions.options import ExportOptions
from navkit.planning import Route

_TOLERANCE = 0.005  # metres between a trajectory and the line that stands for it
_LEAST_TUBE = 0.05  # metres
_Y_UP = np.array([[1, 0, 0], [0, 0, 1], [0, -1, 0]])


def _track(route: Route) -> Floats:
    if route.trajectory is None:
        return route.points
    return route.trajectory.sample(route.trajectory.times_within(_TOLERANCE)).position


def _lon_lat_alt(places: Floats) -> list[list[float]]:
    return [[round(lon, 9), round(lat, 9), round(alt, 4)] for lat, lon, alt in places.tolist()]


def as_kml(route: Route, options: ExportOptions) -> bytes:
    earth = options.earth(route, "KML")
    if not earth.is_sea_level:
        raise InputError(
            f"KML needs heights above sea level, not from {earth.datum or 'no stated datum'}: read the volume's source "
            "with a compound crs, such as 'EPSG:32632+5773', or export .geojson"
        )
    root = ElementTree.Element("kml", xmlns="http://www.opengis.net/kml/2.2")
    placemark = ElementTree.SubElement(ElementTree.SubElement(root, "Document"), "Placemark")
    ElementTree.SubElement(placemark, "name").text = options.name or "Route"
    ElementTree.SubElement(placemark, "description").text = route.message
    style = ElementTree.SubElement(ElementTree.SubElement(placemark, "Style"), "LineStyle")
    ElementTree.SubElement(style, "color").text = "ff00a5ff"
    ElementTree.SubElement(style, "width").text = "3"
    line = ElementTree.SubElement(placemark, "LineString")
    ElementTree.SubElement(line, "altitudeMode").text = "absolute"
    places = _lon_lat_alt(earth.to_latlon(_track(route)))
    ElementTree.SubElement(line, "coordinates").text = " ".join("{:.9f},{:.9f},{:.4f}".format(*at) for at in places)
    ElementTree.indent(root)
    return bytes(ElementTree.tostring(root, "UTF-8", xml_declaration=True)) + b"\n"


def as_geojson(route: Route, options: ExportOptions) -> bytes:
    earth = options.earth(route, "GeoJSON")
    properties = {"name": options.name or "Route", "length_m": route.length, "height_datum": earth.datum}
    if route.trajectory is not None:
        times = route.trajectory.times_within(_TOLERANCE).round(4).tolist()
        properties |= {"length_m": route.trajectory.length, "duration_s": route.trajectory.duration, "times_s": times}
    line = {"type": "LineString", "coordinates": _lon_lat_alt(earth.unconverted.to_latlon(_track(route)))}
    feature = {"type": "Feature", "properties": properties, "geometry": line}
    return json.dumps({"type": "FeatureCollection", "features": [feature]}, ensure_ascii=False).encode() + b"\n"


def as_glb(route: Route, options: ExportOptions) -> bytes:
    """A tube of the vehicle's radius. Its vertices are float32, so the start goes into the node's transform."""
    import trimesh

    track, radius = _track(route), max(route.radius, _LEAST_TUBE)
    local = (track - track[0]) @ _Y_UP.T
    if np.abs(local).max() < 1e-6:
        mesh = trimesh.creation.icosphere(radius=radius)
    else:
        mesh = curves.tube(curves.Bezier(local, radius=radius), sides=12)
    placing = np.eye(4)
    placing[:3, 3] = _Y_UP @ track[0]
    scene = trimesh.Scene()
    scene.add_geometry(mesh, node_name=options.name or "Route", geom_name="track", transform=placing)
    return bytes(scene.export(file_type="glb"))  # type: ignore[no-untyped-call]
