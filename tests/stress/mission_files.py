"""Reads a written mission without navkit, and places it where an autopilot that is armed on the true ground would."""

import csv
import json
import re
import zipfile
from typing import NamedTuple
from xml.etree import ElementTree

import numpy as np

WAYPOINT, LOITER, RETURN, LAND, TAKEOFF, LOITER_TO_HEIGHT = 16, 17, 20, 21, 22, 31
DELAY, YAW, SPEED, PHOTO, MOUNT, TRIGGER, GIMBAL = 93, 115, 178, 203, 205, 206, 1000
FILM, STOP_FILMING, TILT_EVENLY = 2500, 2501, -1  # the last is DJI's, over the next leg
_PLACED = WAYPOINT, LOITER, LAND, TAKEOFF, LOITER_TO_HEIGHT
_PASSIVE = DELAY, YAW, SPEED, PHOTO, MOUNT, TRIGGER, GIMBAL, RETURN, FILM, STOP_FILMING, TILT_EVENLY, 189, 195, 197, 201
_ABOVE_HOME = 3


class Item(NamedTuple):
    command: int
    params: tuple = (0, 0, 0, 0)
    point: np.ndarray | None = None  # in the world


def read(file, site, message):
    """Returns the true home and the items. What the file does not hold, the pilot takes from the mission's message."""
    (lat, lon), rows = {".plan": _plan, ".waypoints": _wpl, ".kmz": _wpml, ".csv": _litchi}[file.suffix](file, message)
    xy = site.projection(lon, lat)
    home, items = np.array([*xy, site.ground(xy) if site.water is None else site.water]), []
    for command, frame, *params, lat, lon, alt in rows:
        assert command in _PASSIVE or (command in _PLACED and frame == _ABOVE_HOME), (command, frame)
        point = np.array([*site.projection(lon, lat), home[2] + alt]) if command in _PLACED else None
        items.append(Item(command, tuple(params), point))
    return home, items


def _plan(file, _):
    mission = json.loads(file.read_text())["mission"]
    rows = [(item["command"], item["frame"], *item["params"]) for item in mission["items"]]
    return mission["plannedHomePosition"][:2], rows


def _wpl(file, _):
    home, *rows = ([float(word) for word in line.split()] for line in file.read_text().splitlines()[1:])
    return home[8:10], [(row[3], row[2], *row[4:11]) for row in rows]


def _wpml(file, message):
    """As MAVLink's items. The aircraft climbs at home, flies level to its first waypoint, and stops at each."""
    with zipfile.ZipFile(file) as archive:
        root = ElementTree.fromstring(archive.read("wpmz/waylines.wpml"))
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
    assert root.findtext(".//executeHeightMode") == "relativeToStartPoint"
    reference, marks = root.findtext(".//takeOffRefPoint"), root.findall(".//Placemark")  # DJI Fly has no home
    home = [float(word) for word in reference.split(",")[:2]] if reference else _told_home(message)
    places = [
        (*map(float, mark.findtext(".//coordinates").split(",")[::-1]), _number(mark, "executeHeight"))
        for mark in marks
    ]
    assert root.findtext(".//flyToWaylineMode") == "safely"
    least, trigger_ends, is_smooth = _number(root, "takeOffSecurityHeight") if reference else 0, set(), False
    rows = _way_in(home, places[0], _number(root, "globalTransitionalSpeed"), least)
    for index, (mark, place) in enumerate(zip(marks, places, strict=True)):
        assert mark.findtext(".//waypointTurnMode") == "toPointAndStopWithDiscontinuityCurvature"
        heading = _number(mark, "waypointHeadingAngle") if is_smooth else None  # a mode is for the leg that follows
        is_smooth = mark.findtext(".//waypointHeadingMode") == "smoothTransition"
        rows += [_row(WAYPOINT, 1, 0, 0, heading, place=place), _row(SPEED, 1, _number(mark, "waypointSpeed"))]
        rows += [_row(TRIGGER)] * (index in trigger_ends)
        for group in mark.iter("actionGroup"):
            if group.findtext(".//actionTriggerType") == "multipleDistance":
                assert reference, "DJI Fly takes no photos by distance"
                rows.append(_row(TRIGGER, _number(group, "actionTriggerParam"), 0, 1))
                trigger_ends.add(_number(group, "actionGroupEndIndex"))
            else:
                rows += filter(None, map(_action, group.iter("action")))
    return home, rows + _ending(("autoLand", "goHome", "noAction").index(root.findtext(".//finishAction")), places[-1])


def _litchi(file, message):
    """Likewise. It turns evenly from heading to heading, and tilts so between two points that both interpolate."""
    lines = [{key: float(word) for key, word in line.items()} for line in csv.DictReader(file.read_text().splitlines())]
    assert "Path Mode to Straight Lines; Heading Mode to Custom" in message
    home, places = _told_home(message), [(line["latitude"], line["longitude"], line["altitude(m)"]) for line in lines]
    cruise, finish = re.search(r"Cruising Speed to ([\d.]+)", message)[1], re.search(r"Action to (\w+)", message)[1]
    rows, distance = _way_in(home, places[0], float(cruise), 0), 0
    for before, line, place in zip([None, *lines], lines, places, strict=False):
        assert (line["altitudemode"], line["curvesize(m)"], line["photo_timeinterval"]) == (0, 0, -1)
        if before and before["gimbalmode"] == line["gimbalmode"] == 2:
            rows.append(_row(TILT_EVENLY, line["gimbalpitchangle"]))
        rows.append(_row(WAYPOINT, 1, 0, 0, line["heading(deg)"], place=place))
        rows.append(_row(SPEED, 1, line["speed(m/s)"] or float(cruise)))
        actions = [(int(line[f"actiontype{k}"]), line[f"actionparam{k}"]) for k in range(1, 16)]
        rows += [_row((DELAY, PHOTO, FILM, STOP_FILMING, YAW, GIMBAL)[kind], at) for kind, at in actions if kind >= 0]
        if distance != (distance := max(line["photo_distinterval"], 0)):
            rows.append(_row(TRIGGER, distance, 0, 1))
    return home, rows + _ending(("Land", "RTH", "None").index(finish), places[-1])


def _told_home(message):
    return [float(word) for word in re.search(r"Home is at (\S+), (\S+),", message).groups()]


def _way_in(home, first, speed, least_height):
    height = max(least_height, first[2], 1.2)
    return [_row(TAKEOFF, place=(*home, height)), _row(SPEED, 1, speed), _row(WAYPOINT, 1, place=(*first[:2], height))]


def _ending(choice, last):
    return [[_row(LAND, place=(*last[:2], 0))], [_row(RETURN)], []][choice]


def _action(action):
    match action.findtext("actionActuatorFunc"):
        case "rotateYaw":
            return _row(YAW, _number(action, "aircraftHeading"))
        case "gimbalRotate":
            return _row(GIMBAL, _number(action, "gimbalPitchRotateAngle"))
        case "gimbalEvenlyRotate":
            return _row(TILT_EVENLY, _number(action, "gimbalPitchRotateAngle"))
        case "takePhoto" | "startRecord" | "stopRecord" as name:
            return _row({"takePhoto": PHOTO, "startRecord": FILM, "stopRecord": STOP_FILMING}[name])
    return None


def _row(command, *params, place=(0, 0, 0)):
    return command, _ABOVE_HOME, *params, *(0, 0, 0, None)[len(params) :], *place


def _number(element, tag):
    return float(element.findtext(f".//{tag}"))
