"""Waypoints as plans, WPL, GeoJSON and tables."""

ROWS = [
    (0, 16, 0, 0, 0, 0, 47.5, 8.5, 400.5),
    (3, 22, 0, 0, 0, 0, 0, 0, 10),
    (3, 16, 2.5, 0, 0, 0, 47.501, 8.5, 20),
    (2, 115, 90, 0, 0, 0, 0, 0, 0),
    (0, 16, 0, 0, 0, 0, 47.502, 8.501, 430),
    (3, 21, 0, 0, 0, 0, 47.503, 8.501, 0),
]
WPL = "QGC WPL 110\n" + "".join("\t".join(map(str, (at, 0, *row, 1))) + "\n" for at, row in enumerate(ROWS))
TABLE = "name,Alt (m),LON,Lat,hold_s,Heading\nA,410.5,8.5,47.5,,\nB,420,8.501,47.501,2.5,90\n"
POINT = {"type": "Point", "coordinates": [8.5, 47.5, 410]}
LINE = {"type": "LineString", "coordinates": [[8.5, 47.5, 410], [8.6, 47.6, 420]]}


def simple(command, *params, frame=3, label=1):
    return {"type": "SimpleItem", "command": command, "frame": frame, "params": list(params), "doJumpId": label}


def plan_of(*items):
    return {
        "fileType": "Plan",
        "mission": {"items": items, "plannedHomePosition": [47.5, 8.5, 400], "firmwareType": 12},
    }
