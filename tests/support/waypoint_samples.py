"""Waypoints as plans, WPL, GeoJSON, GPX, KML and tables."""

ROWS = [
    (0, 16, 0, 0, 0, 0, 47.5, 8.5, 400.5),
    (3, 22, 0, 0, 0, 0, 0, 0, 10),
    (3, 16, 2.5, 0, 0, 0, 47.501, 8.5, 20),
    (2, 115, 90, 0, 0, 0, 0, 0, 0),
    (0, 16, 0, 0, 0, 0, 47.502, 8.501, 430),
    (3, 21, 0, 0, 0, 0, 47.503, 8.501, 0),
]
FENCE = [
    *((0, 5001, 3, 0, 0, 0, *corner, 0) for corner in ((47.5, 8.5), (47.51, 8.5), (47.5, 8.51))),
    *((0, 5002, 3, 0, 0, 0, *corner, 0) for corner in ((47.501, 8.501), (47.502, 8.501), (47.501, 8.502))),
    (0, 5004, 25, 0, 0, 0, 47.503, 8.504, 0),
]


def wpl_of(rows, numbers=None):
    numbered = zip(numbers or range(len(rows)), rows, strict=False)
    return "QGC WPL 110\n" + "".join("\t".join(map(str, (at, 0, *row, 1))) + "\n" for at, row in numbered)


WPL = wpl_of(ROWS)
LITCHI = (
    "latitude,longitude,altitude(m),heading(deg),curvesize(m),gimbalmode,gimbalpitchangle,actiontype1,actionparam1,"
    "actiontype2,actionparam2,altitudemode,speed(m/s),poi_latitude,poi_longitude,poi_altitude(m),poi_altitudemode,"
    "photo_timeinterval,photo_distinterval\n"
    "47.5,8.5,30.5,90,0.2,2,-60,0,1500,1,0,0,7.5,0,0,0,0,-1,12.5\n"
    "47.5,8.501,40,90,0.2,1,0,4,180,5,-10,0,0,47.501,8.501,5,0,2,-1\n"
    "47.501,8.501,40,0,0.2,0,0,-1,0,-1,0,0,5,0,0,0,0,-1,-1\n"
)
GPX = """<?xml version="1.0" encoding="UTF-8"?>
<gpx xmlns="http://www.topografix.com/GPX/1/1" version="1.1" creator="a test">
<trk><name>Örö</name><trkseg>
<trkpt lat="47.5" lon="8.5"><ele>450</ele></trkpt>
<trkpt lat="47.501" lon="8.502"><ele>460.5</ele></trkpt>
</trkseg><trkseg>
<trkpt lat="47.502" lon="8.5"><ele>0</ele></trkpt>
</trkseg></trk>
</gpx>
"""
PATH = """<LineString><altitudeMode>absolute</altitudeMode>
<coordinates>8.5,47.5,450 8.502,47.501,460.5 8.5,47.502,0</coordinates></LineString>"""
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
