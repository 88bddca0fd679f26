"""Zones as GeoJSON and KML."""

import json

RING = [[25, 60], [25.1, 60], [25.1, 60.1], [25, 60.1], [25, 60]]
HOLE = [[25.02, 60.02], [25.04, 60.02], [25.02, 60.04], [25.02, 60.02]]
POLYGON = {"type": "Polygon", "coordinates": [RING]}
POINT = {"type": "Point", "coordinates": [25, 60]}


def feature(geometry=POLYGON, **properties):
    return {"type": "Feature", "geometry": geometry, "properties": properties}


def collection(*features, **members):
    return json.dumps({"type": "FeatureCollection", "features": features, **members}, indent=1, ensure_ascii=False)


def ring(corners, z):
    return f"<LinearRing><coordinates>{' '.join(f'{x},{y},{z}' for x, y in corners)}</coordinates></LinearRing>"


def polygon(z=0, mode=None, extrude=0, corners=RING, holes=()):
    inner = "".join(f"<innerBoundaryIs>{ring(hole, z)}</innerBoundaryIs>" for hole in holes)
    tag = "gx:altitudeMode" if "Sea" in str(mode) else "altitudeMode"
    head = f"<extrude>{extrude}</extrude>" + (f"<{tag}>{mode}</{tag}>" if mode else "")
    return f"<Polygon>{head}<outerBoundaryIs>{ring(corners, z)}</outerBoundaryIs>{inner}</Polygon>"


def kml(*placemarks):
    body = "".join(f"<Placemark><name>Örö</name>\n{each}</Placemark>" for each in placemarks)
    return f'<kml xmlns="urn:kml" xmlns:gx="urn:gx"><Document><Folder>\n{body}</Folder></Document></kml>'
