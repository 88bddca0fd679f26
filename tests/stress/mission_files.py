"""Reads a written mission without navkit, and places it where an autopilot that is armed on the true ground would."""

import json
import zipfile
from typing import NamedTuple
from xml.etree import ElementTree

import numpy as np

WAYPOINT, LOITER, RETURN, LAND, TAKEOFF, LOITER_TO_HEIGHT = 16, 17, 20, 21, 22, 31
DELAY, YAW, SPEED, PHOTO, MOUNT, TRIGGER, GIMBAL = 93, 115, 178, 203, 205, 206, 1000
_PLACED = WAYPOINT, LOITER, LAND, TAKEOFF, LOITER_TO_HEIGHT
_PASSIVE = DELAY, YAW, SPEED, PHOTO, MOUNT, TRIGGER, GIMBAL, RETURN, 189, 195, 197, 201
_ABOVE_HOME = 3


class Item(NamedTuple):
    command: int
    params: tuple = (0, 0, 0, 0)
    point: np.ndarray | None = None  # in the world


def read(file, site):
    """Returns the true home and the items. The file's altitude of home has no effect on an autopilot."""
    (lat, lon), rows = {".plan": _plan, ".waypoints": _wpl, ".kmz": _wpml}[file.suffix](file)
    xy = site.projection(lon, lat)
    home, items = np.array([*xy, site.ground(xy) if site.water is None else site.water]), []
    for command, frame, *params, lat, lon, alt in rows:
        assert command in _PASSIVE or (command in _PLACED and frame == _ABOVE_HOME), (command, frame)
        point = np.array([*site.projection(lon, lat), home[2] + alt]) if command in _PLACED else None
        items.append(Item(command, tuple(params), point))
    return home, items


def _plan(file):
    mission = json.loads(file.read_text())["mission"]
    rows = [(item["command"], item["frame"], *item["params"]) for item in mission["items"]]
    return mission["plannedHomePosition"][:2], rows


def _wpl(file):
    home, *rows = ([float(word) for word in line.split()] for line in file.read_text().splitlines()[1:])
    return home[8:10], [(row[3], row[2], *row[4:11]) for row in rows]


def _wpml(file):
    """As MAVLink's items. The aircraft climbs at home, flies level to its first waypoint, and stops at each."""
    with zipfile.ZipFile(file) as archive:
        root = ElementTree.fromstring(archive.read("wpmz/waylines.wpml"))
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
    assert root.findtext(".//executeHeightMode") == "relativeToStartPoint"
    home, marks = (
        [float(word) for word in root.findtext(".//takeOffRefPoint").split(",")[:2]],
        root.findall(".//Placemark"),
    )
    places = [
        (*map(float, mark.findtext(".//coordinates").split(",")[::-1]), _number(mark, "executeHeight"))
        for mark in marks
    ]
    height, trigger_ends = max(_number(root, "takeOffSecurityHeight"), places[0][2]), set()
    rows = [_row(TAKEOFF, place=(*home, height)), _row(SPEED, 1, _number(root, "globalTransitionalSpeed"))]
    rows.append(_row(WAYPOINT, 1, place=(*places[0][:2], height)))
    for index, (mark, place) in enumerate(zip(marks, places, strict=True)):
        assert mark.findtext(".//waypointTurnMode") == "toPointAndStopWithDiscontinuityCurvature"
        rows += [_row(WAYPOINT, 1, place=place), _row(SPEED, 1, _number(mark, "waypointSpeed"))]
        rows += [_row(TRIGGER)] * (index in trigger_ends)
        for group in mark.iter("actionGroup"):
            if group.findtext(".//actionTriggerType") == "multipleDistance":
                rows.append(_row(TRIGGER, _number(group, "actionTriggerParam"), 0, 1))
                trigger_ends.add(_number(group, "actionGroupEndIndex"))
            else:
                rows += filter(None, map(_action, group.iter("action")))
    endings = {"autoLand": [_row(LAND, place=(*places[-1][:2], 0))], "goHome": [_row(RETURN)], "noAction": []}
    return home, rows + endings[root.findtext(".//finishAction")]


def _action(action):
    match action.findtext("actionActuatorFunc"):
        case "rotateYaw":
            return _row(YAW, _number(action, "aircraftHeading"))
        case "gimbalRotate":
            return _row(GIMBAL, _number(action, "gimbalPitchRotateAngle"))
        case "takePhoto":
            return _row(PHOTO)
    return None


def _row(command, *params, place=(0, 0, 0)):
    return command, _ABOVE_HOME, *(*params, 0, 0, 0, None)[:3], None, *place


def _number(element, tag):
    return float(element.findtext(f".//{tag}"))
