"""DJI's WPML, as Pilot 2, FlightHub and DJI Fly save it. No library reads it.

Elements are matched by their local names, so every version of the namespace reads alike.
"""

from __future__ import annotations

import math
from pathlib import PurePosixPath
from typing import NamedTuple
from xml.etree.ElementTree import Element

from navkit._utils import validate
from navkit._utils.files import within
from navkit._utils.text import preview
from navkit.autopilots.aircraft import aircraft_numbered
from navkit.autopilots.dji import LEAST_TAKEOFF
from navkit.autopilots.mission import Command, Failsafe, Frame, Mission, MissionItem
from navkit.autopilots.waylines import Point, bearing, items_of, speed_item
from navkit.errors import InputError
from navkit.geometry import LatLon, Waypoint
from navkit.geometry.geoid import geoid_height
from navkit.readers import xml_tree
from navkit.readers.missions.wayline_waypoints import waypoints_at
from navkit.readers.missions.wpml_actions import add_actions
from navkit.readers.missions.wpml_values import number, numbers, word
from navkit.readers.vectors.archives import unpacked
from navkit.readers.vectors.kml import MAX_UNPACKED
from navkit.readers.vectors.model import VectorFile

STOP_AND_TURN = "toPointAndStopWithDiscontinuityCurvature"
FINISHES = {"goHome": Command.RETURN, "autoLand": Command.LAND}
LOST_ACTIONS: dict[str, Failsafe] = {"goBack": "return", "landing": "land", "hover": "hover"}
# A mission that continues without its link does the lost action at its end, before the finish action.
LOST_AT_FINISH = {"goHome": "goBack", "autoLand": "landing", "noAction": "hover"}
_PASS = "toPointAndPassWithContinuityCurvature"
_TURNS = (STOP_AND_TURN, "coordinateTurn", _PASS, "toPointAndStopWithContinuityCurvature")
_HEADINGS = ("followWayline", "smoothTransition", "towardPOI", "fixed", "manually")
_FRAMES = {
    "relativeToStartPoint": Frame.HOME,
    **dict.fromkeys(("WGS84", "EGM96"), Frame.SEA_LEVEL),
    **dict.fromkeys(("aboveGroundLevel", "realTimeFollowSurface"), Frame.TERRAIN),
}
_FLIGHT_SETTINGS = ("flyToWaylineMode", "finishAction", "exitOnRCLost", "executeRCLostAction")
_FLIGHT_HEIGHTS = ("takeOffSecurityHeight", "globalRTHHeight")
_SAME_DEGREES, _SAME_HEIGHT = 2e-6, 0.5  # the second is in metres, and allows for another's geoid
_DISAGREE = "Pilot 2 flies the template and a dock the waylines: open it in Pilot 2, and save it again"


class _Document(NamedTuple):
    config: Element
    waylines: list[list[Point]]


def recognises(data: bytes) -> bool:
    if data.startswith(b"PK"):  # the names in an archive are not packed
        return b"waylines.wpml" in data or b"wpmz/" in data
    return "/wpmz/" in (start := preview(data)) and "missionConfig>" in start


def read(data: bytes, is_home_given: bool) -> Mission:
    (config, waylines), home = _contents(data)
    if len(waylines) > 1:
        raise InputError(
            f"it has {len(waylines)} waylines, and does not say how the aircraft gets from one to the next: "
            "save each as a mission of its own"
        )
    points = waylines[0]
    is_sloped = word(config, "flyToWaylineMode", ("safely", "pointToPoint")) == "pointToPoint"
    height = validate.not_negative(number(config, "takeOffSecurityHeight", LEAST_TAKEOFF), "takeOffSecurityHeight")
    takeoff = MissionItem(Command.TAKEOFF, Frame.HOME, (float(is_sloped), 0, 0, 0), alt=max(height, LEAST_TAKEOFF))
    speed = validate.not_negative(number(config, "globalTransitionalSpeed", 0), "globalTransitionalSpeed")
    endings = {
        "noAction": [],
        "goHome": [MissionItem(Command.RETURN)],
        "autoLand": [points[-1].place._replace(command=Command.LAND)],
        "gotoFirstWaypoint": [points[0].place._replace(command=Command.SPLINE)],  # by a way that is not published
    }
    finish = word(config, "finishAction", endings)
    continues = word(config, "exitOnRCLost", ("goContinue", "executeLostAction")) == "goContinue"
    lost = word(config, "executeRCLostAction", LOST_ACTIONS, "hover" if continues else None)
    continues &= lost in ("hover", LOST_AT_FINISH.get(finish))  # else that action is proved, from everywhere
    drone, sub, payload = (int(number(config, f"*/{name}EnumValue", 0)) for name in ("drone", "droneSub", "payload"))
    return Mission(
        home,
        (takeoff, speed_item(speed), *items_of(points), *endings[finish]),
        autopilot="dji",
        vehicle="copter",
        aircraft=aircraft_numbered(drone, sub, payload or None),
        failsafe="continue" if continues else LOST_ACTIONS[lost],
        return_height=validate.not_negative(number(config, "globalRTHHeight", 0), "globalRTHHeight") or None,
    )


def read_waypoints(file: VectorFile, home: LatLon | float | None) -> list[Waypoint]:
    (_, waylines), own_home = _contents(file.data)
    for points in waylines:
        faced = None
        for point in points:  # a point of interest turns only the aircraft, where a look_at also tilts the gimbal
            if point.heading is None and (target := faced or point.target):
                point.heading = bearing(point.place, target)
            faced, point.target = point.target, None
    return waypoints_at([point for points in waylines for point in points], own_home if home is None else home)


def _contents(data: bytes) -> tuple[_Document, LatLon | None]:
    """Returns the waylines, or else the template, and the place for which the take-off was planned."""
    if not recognises(data):
        raise InputError("it is no DJI mission, which holds wpmz/waylines.wpml or wpmz/template.kml")
    members = [("the file", data)]
    if data.startswith(b"PK"):
        found = unpacked(data, (".kml", ".wpml") if b".wpml" not in data else (".wpml", ".kml"), MAX_UNPACKED)
        members = [each for each in found if PurePosixPath(each[0]).name.lower() in ("template.kml", "waylines.wpml")]
    if not members or len({name.lower()[-4:] for name, _ in members}) < len(members):
        raise InputError("it must hold one waylines.wpml or template.kml, or one of each: pack one mission alone")
    documents = []
    for name, content in sorted(members, key=lambda member: member[0].lower().endswith(".kml")):
        with within(name):
            documents.append(_document(content))
    flown = [document for document in documents if document.waylines]
    if not flown:
        raise InputError(
            "it has no waypoints. A mapping template gets them from DJI's app: open it there, and export it again"
        )
    home = next(filter(None, (_home(document.config) for document in documents)), None)
    if len(documents) == 2:
        _check_agreement(documents[0], documents[1], home)
    return flown[0], home


def _home(config: Element) -> LatLon | None:
    lat, lon, height = numbers(config, "takeOffRefPoint", [3], "0,0,0")
    with within("<takeOffRefPoint>"):
        return LatLon(lat, lon, _above_sea(lat, lon, height), datum="sea level") if lat or lon else None


def _above_sea(lat: float, lon: float, ellipsoidal: float) -> float:
    return round(ellipsoidal - float(geoid_height(lat, lon)), 6)


def _document(data: bytes) -> _Document:
    root = xml_tree.parse(data)
    configs = root.findall("Document/missionConfig")
    if len(configs) != 1:
        raise InputError(f"it has {len(configs)} <missionConfig> elements where one belongs")
    folders = root.findall("Document/Folder")
    if len(root.findall("Document/Folder/Placemark")) != len(root.findall(".//Placemark")):
        raise InputError("it has a <Placemark> outside its waylines")
    listed = [each for each in folders if word(each, "templateType", default="waypoint") == "waypoint"]
    return _Document(configs[0], [_points(each) for each in listed if each.find("Placemark") is not None])


def _check_agreement(flown: _Document, template: _Document, home: LatLon | None) -> None:
    for tag in (*_FLIGHT_SETTINGS, *_FLIGHT_HEIGHTS):
        first, second = (word(each.config, tag, default="") for each in (flown, template))
        if first and second and first != second:
            is_same = tag in _FLIGHT_HEIGHTS and abs(number(flown.config, tag) - number(template.config, tag)) < 0.01
            if not is_same:
                raise InputError(f"its two files differ in <{tag}>. {_DISAGREE}")
    first_points, second_points = ([point for line in each.waylines for point in line] for each in (flown, template))
    if (
        not first_points
        or not second_points
        or Frame.TERRAIN in (first_points[0].place.frame, second_points[0].place.frame)
    ):
        return  # an app adds points to follow the ground
    if len(first_points) != len(second_points):
        raise InputError(f"its two files have {len(first_points)} and {len(second_points)} waypoints. {_DISAGREE}")
    for index, (one, other) in enumerate(zip(first_points, second_points, strict=True)):
        here, there = one.place, other.place
        lift = 0 if here.frame == there.frame else home.alt if home else math.inf
        is_corner = 0 < index < len(first_points) - 1  # an app stops at the ends, whatever the template says
        if (
            math.hypot(here.lat - there.lat, here.lon - there.lon) > _SAME_DEGREES
            or abs(here.alt - there.alt + (lift if here.frame == Frame.HOME else -lift)) > _SAME_HEIGHT
            or (is_corner and _is_sharp(one) and not _is_sharp(other))
        ):
            raise InputError(f"its two files differ at {one.label}. {_DISAGREE}")


def _is_sharp(point: Point) -> bool:
    return point.place.command == Command.WAYPOINT and not point.damping


def _points(folder: Element) -> list[Point]:
    is_template = folder.find("executeHeightMode") is None and folder.find("waylineCoordinateSysParam") is not None
    word(folder, "*/coordinateMode", ["WGS84"], "WGS84")
    mode = word(folder, "waylineCoordinateSysParam/heightMode" if is_template else "executeHeightMode", _FRAMES)
    defaults = Element("Folder")  # without the placemarks, which would be searched for each of them
    defaults.extend(child for child in folder if child.tag != "Placemark")
    points, pitch = [], None
    for index, placemark in enumerate(folder.iterfind("Placemark")):
        with within(label := f"waypoint {index + 1}"):
            if (stated := number(placemark, "index")) != index:
                raise InputError(f"its index is {stated:g}, where {index} is due: number them in order, without a gap")
            points.append(point := _point(label, placemark, defaults, mode, is_template))
            is_tilted = word(defaults, "gimbalPitchMode", default="") == "usePointSetting"
            if is_tilted and (angle := number(placemark, "gimbalPitchAngle", 0)) != pitch:
                point.tilt(pitch := angle)
    add_actions(folder, points)
    return points


def _point(label: str, placemark: Element, defaults: Element, mode: str, is_template: bool) -> Point:
    def source(name: str, own: str, shared: str) -> tuple[Element, str]:
        """Finds a value that a point may leave to its wayline."""
        is_shared = number(placemark, f"useGlobal{name}", float(placemark.find(own) is None))
        return (defaults, shared) if is_shared and defaults.find(shared) is not None else (placemark, own)

    lon, lat, *_ = numbers(placemark, "Point/coordinates", [2, 3])
    if not (abs(lat) <= 90 and abs(lon) <= 180):
        raise InputError(f"longitude {lon:.9g}, latitude {lat:.9g} is no place: the two may be swapped")
    height = number(*source("Height", "height", "globalHeight")) if is_template else number(placemark, "executeHeight")
    if mode == "WGS84":
        height = _above_sea(lat, lon, number(placemark, "ellipsoidHeight") if is_template else height)
    turn = word(*source("TurnParam", "waypointTurnParam/waypointTurnMode", "globalWaypointTurnMode"), _TURNS)
    is_straight = number(*source("TurnParam", "useStraightLine", "globalUseStraightLine"), 0)
    is_rounded = turn == "coordinateTurn" or (turn == _PASS and is_straight)
    damping = max(number(placemark, "*/waypointTurnDampingDist", 0), 0) if is_rounded else 0
    command = Command.WAYPOINT if turn == STOP_AND_TURN or damping else Command.SPLINE
    speed = validate.not_negative(number(*source("Speed", "waypointSpeed", "autoFlightSpeed")), "its speed")
    point = Point(label, MissionItem(command, _FRAMES[mode], lat=lat, lon=lon, alt=height), speed, damping=damping)
    parent, path = source("HeadingParam", "waypointHeadingParam", "globalWaypointHeadingParam")
    heading = word(parent, f"{path}/waypointHeadingMode", _HEADINGS, "followWayline")
    if heading == "smoothTransition":
        point.turn(number(parent, f"{path}/waypointHeadingAngle"))
    elif heading == "towardPOI":
        north, east, *_ = numbers(parent, f"{path}/waypointPoiPoint", [2, 3])
        point.target = MissionItem(Command.LOOK_AT_PLACE, Frame.HOME, lat=north, lon=east)
    return point
