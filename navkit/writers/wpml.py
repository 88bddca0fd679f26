"""A mission as DJI's WPML: a ZIP archive of a template, which an app edits, and of the waylines, which are flown.

Pilot 2's form follows DJI's Cloud API documents, in the order of DJI's own sample. DJI Fly's is not published, and
follows that app's files.
"""

from __future__ import annotations

import io
import zipfile
from collections.abc import Iterator, Sequence
from itertools import count, groupby
from typing import TypeAlias
from xml.etree import ElementTree

from navkit._utils.text import plain
from navkit.autopilots.aircraft import FLY, Aircraft
from navkit.autopilots.mission import Command, Frame, Mission, MissionItem, frame_of
from navkit.autopilots.waylines import NO_TRIGGER, Point, bearing, is_clockwise, length_of, points_of
from navkit.errors import InputError
from navkit.geometry.geoid import geoid_height
from navkit.missions.options import ExportOptions
from navkit.readers.missions.wpml import FINISHES, LOST_ACTIONS, LOST_AT_FINISH, STOP_AND_TURN

_Elements: TypeAlias = list[tuple[str, "str | float | _Elements"]]
_KML_TAGS = ("Document", "Folder", "Placemark", "Point", "coordinates")
_TIMES: _Elements = [("createTime", 315_532_800_000), ("updateTime", 315_532_800_000)]  # ZIP's first day, to repeat
_PAYLOAD = ("payloadPositionIndex", 0)
_TURN: _Elements = [("waypointTurnMode", STOP_AND_TURN), ("waypointTurnDampingDist", 0)]


def write(mission: Mission, options: ExportOptions) -> bytes:
    assert mission.aircraft is not None
    points, speed_in = points_of(mission)
    is_fly, is_relative = mission.aircraft.app is FLY, frame_of(points[0].place) == Frame.HOME
    if is_fly and any(point.trigger.seconds for point in points):
        raise InputError("DJI Fly takes no photos by time: give each place a Photo()")
    config = ("missionConfig", _config(mission, speed_in, is_fly))
    headings, groups = _headings(points), _groups(points, mission.aircraft)
    edited: _Elements = []
    flown: _Elements = []
    for index, point in enumerate(points):
        lat, lon, height = point.place[-3:]
        executed = height if is_relative else height + float(geoid_height(lat, lon))
        start: _Elements = [("Point", [("coordinates", f"{plain(lon)},{plain(lat)}")]), ("index", index)]
        leg: _Elements = [("waypointSpeed", point.speed), ("waypointHeadingParam", headings[index])]
        leg.append(("waypointTurnParam", _TURN))
        own: _Elements = [(f"useGlobal{name}", 0) for name in ("Height", "Speed", "HeadingParam", "TurnParam")]
        end: _Elements = [("useStraightLine", 1), *groups[index]]
        edited.append(("Placemark", [*start, ("ellipsoidHeight", executed), ("height", height), *leg, *own, *end]))
        if is_fly:
            end.append(("waypointGimbalHeadingParam", [(f"waypointGimbal{axis}Angle", 0) for axis in ("Pitch", "Yaw")]))
        flown.append(("Placemark", [*start, ("executeHeight", executed), *leg, *end]))
    wayline: _Elements = [
        ("templateId", 0),
        ("executeHeightMode", "relativeToStartPoint" if is_relative else "WGS84"),
        ("waylineId", 0),
        ("distance", 0 if is_fly else round(length_of(points), 2)),
        ("duration", 0 if is_fly else round(mission.duration or 0, 1)),
        ("autoFlightSpeed", points[0].speed),
    ]
    template: _Elements = [("author", "fly"), *_TIMES, config]
    if not is_fly:
        payload = ("payloadParam", _payload(mission.aircraft, "imageFormat"))
        folder: _Elements = [*_template(points[0], is_relative), *edited, payload]
        template = [*_TIMES, config, ("Folder", folder)]
    documents: dict[str, _Elements] = {"template.kml": template, "waylines.wpml": [config, ("Folder", wayline + flown)]}
    with zipfile.ZipFile(stream := io.BytesIO(), "w") as archive:
        for name, elements in documents.items():
            member = zipfile.ZipInfo(f"wpmz/{name}")
            member.create_system, member.external_attr = 3, 0o644 << 16  # the same on every system
            archive.writestr(member, _xml(elements, "uav" if is_fly else "dji"), zipfile.ZIP_DEFLATED)
    return stream.getvalue()


def _config(mission: Mission, speed_in: float, is_fly: bool) -> _Elements:
    aircraft, home, takeoff = mission.aircraft, mission.home, mission.items[0]
    assert aircraft is not None
    assert home is not None
    finishes = {command: name for name, command in FINISHES.items()}
    lost_actions = {failsafe: name for name, failsafe in LOST_ACTIONS.items()}
    finish = finishes.get(Command(mission.items[-1].command), "noAction")
    start: _Elements = [
        ("flyToWaylineMode", "pointToPoint" if takeoff.params[0] == 1 else "safely"),
        ("finishAction", finish),
        ("exitOnRCLost", "goContinue" if mission.failsafe == "continue" else "executeLostAction"),
        ("executeRCLostAction", lost_actions.get(mission.failsafe or "return", LOST_AT_FINISH[finish])),
    ]
    speed = ("globalTransitionalSpeed", speed_in)
    drone: _Elements = [("droneEnumValue", aircraft.drone), ("droneSubEnumValue", aircraft.sub)]
    if is_fly:
        return [*start, speed, ("droneInfo", drone)]
    assert mission.return_height is not None
    reference = home.lat, home.lon, home.alt + float(geoid_height(home.lat, home.lon))
    return [
        *start,
        ("takeOffSecurityHeight", takeoff.alt),
        ("takeOffRefPoint", ",".join(map(plain, reference))),
        ("takeOffRefPointAGLHeight", 0),
        speed,
        ("globalRTHHeight", mission.return_height),
        ("droneInfo", drone),
        ("payloadInfo", [("payloadEnumValue", aircraft.payload or 0), ("payloadSubEnumValue", 0), _PAYLOAD]),
    ]


def _template(first: Point, is_relative: bool) -> _Elements:
    """Returns the template's defaults, which only a point that the user adds will take."""
    system: _Elements = [
        ("coordinateMode", "WGS84"),
        ("heightMode", "relativeToStartPoint" if is_relative else "EGM96"),
    ]
    return [
        ("templateType", "waypoint"),
        ("templateId", 0),
        ("waylineCoordinateSysParam", [*system, ("positioningType", "GPS")]),
        ("autoFlightSpeed", first.speed),
        ("globalHeight", first.place.alt),
        ("caliFlightEnable", 0),
        ("gimbalPitchMode", "manual"),
        ("globalWaypointHeadingParam", _heading(None, None)),
        ("globalWaypointTurnMode", STOP_AND_TURN),
        ("globalUseStraightLine", 1),
    ]


def _is_smooth(points: Sequence[Point], index: int) -> bool:
    """Tells whether the leg from a point turns evenly from its heading to the next one's."""
    return not points[index].target and all(point.heading is not None for point in points[index : index + 2])


def _headings(points: Sequence[Point]) -> list[_Elements]:
    return [_heading(point.heading if _is_smooth(points, k) else None, point.target) for k, point in enumerate(points)]


def _heading(angle: float | None, target: MissionItem | None) -> _Elements:
    return [
        ("waypointHeadingMode", "towardPOI" if target else "followWayline" if angle is None else "smoothTransition"),
        ("waypointHeadingAngle", _signed(angle or 0)),
        ("waypointPoiPoint", f"{plain(target.lat)},{plain(target.lon)},0" if target else "0,0,0"),
        ("waypointHeadingAngleEnable", angle is not None),
        ("waypointHeadingPathMode", "followBadArc"),
        ("waypointHeadingPoiIndex", 0),
    ]


def _groups(points: Sequence[Point], aircraft: Aircraft) -> list[_Elements]:
    """Lists each point's action groups: what is done there, and then a trigger or a tilt that starts there."""
    ends = {}
    for trigger, run in groupby(range(len(points) - 1), lambda index: points[index].trigger):
        if trigger != NO_TRIGGER:
            legs = list(run)
            ends[legs[0]] = legs[-1] + 1
    ids, groups, facing = count(), [], 0.0
    for index, point in enumerate(points):
        steps = list(point.steps)
        is_turned = index > 0 and _is_smooth(points, index - 1) and _is_smooth(points, index)
        if point.heading is not None and is_turned:
            facing = point.heading
        elif point.heading is not None:  # a heading mode is only for the leg that follows
            turn = MissionItem(Command.YAW, params=(point.heading, 0, 0, 0))
            steps[: steps[:1] == [turn]] = [turn]
        actions = []
        for step in steps:
            actions.append(_action(step, f"wp{index + 1}", facing, aircraft))
            facing = step.params[0] if step.command == Command.YAW else facing
        own = [_group(next(ids), index, index, [("actionTriggerType", "reachPoint")], actions)] if actions else []
        if index in ends:
            kind = "multipleTiming" if point.trigger.seconds else "multipleDistance"
            when: _Elements = [("actionTriggerType", kind)]
            when.append(("actionTriggerParam", point.trigger.seconds or point.trigger.metres))
            photo = _action(MissionItem(Command.PHOTO), f"wp{index + 1}", facing, aircraft)
            own.append(_group(next(ids), index, ends[index], when, [photo]))
        if index + 1 < len(points) and (pitch := points[index + 1].pitch) is not None:
            when = [("actionTriggerType", "reachPoint" if aircraft.app is FLY else "betweenAdjacentPoints")]
            tilt: _Elements = [("gimbalPitchRotateAngle", pitch), _PAYLOAD]
            own.append(_group(next(ids), index, index + 1, when, [("gimbalEvenlyRotate", tilt)]))
        groups.append(own)
        if index + 1 < len(points) and not _is_smooth(points, index):
            ahead = points[index + 1].place
            course = bearing(ahead, point.target) if point.target else bearing(point.place, ahead)
            facing = facing if course is None else course
    return groups


def _group(
    number: int, start: int, end: int, trigger: _Elements, actions: Sequence[tuple[str, _Elements]]
) -> tuple[str, str | float | _Elements]:
    elements: _Elements = [("actionGroupId", number), ("actionGroupStartIndex", start), ("actionGroupEndIndex", end)]
    elements += [("actionGroupMode", "sequence"), ("actionTrigger", trigger)]
    for rank, (name, values) in enumerate(actions):
        action: _Elements = [("actionId", rank), ("actionActuatorFunc", name), ("actionActuatorFuncParam", values)]
        elements.append(("action", action))
    return "actionGroup", elements


def _action(step: MissionItem, suffix: str, facing: float, aircraft: Aircraft) -> tuple[str, _Elements]:
    value = step.params[0]
    match step.command:
        case Command.DELAY:
            return "hover", [("hoverTime", value)]
        case Command.YAW:
            way = "clockwise" if is_clockwise(facing, value) else "counterClockwise"
            return "rotateYaw", [("aircraftHeading", _signed(value)), ("aircraftPathMode", way)]
        case Command.GIMBAL:
            return "gimbalRotate", [
                ("gimbalHeadingYawBase", "aircraft" if aircraft.app is FLY else "north"),
                ("gimbalRotateMode", "absoluteAngle"),
                ("gimbalPitchRotateEnable", 1),
                ("gimbalPitchRotateAngle", value),
                *((f"gimbal{axis}Rotate{part}", 0) for axis in ("Roll", "Yaw") for part in ("Enable", "Angle")),
                ("gimbalRotateTimeEnable", 0),
                ("gimbalRotateTime", 0),
                _PAYLOAD,
            ]
        case Command.VIDEO_STOP:
            return "stopRecord", _payload(aircraft, "payloadLensIndex")
    name = "takePhoto" if step.command == Command.PHOTO else "startRecord"
    return name, [("fileSuffix", suffix), *_payload(aircraft, "payloadLensIndex"), ("useGlobalPayloadLensIndex", 0)]


def _payload(aircraft: Aircraft, lens_tag: str) -> _Elements:
    return [_PAYLOAD, (lens_tag, aircraft.lenses)] if aircraft.lenses else [_PAYLOAD]


def _signed(heading: float) -> float:
    return (heading + 180) % 360 - 180


def _xml(elements: _Elements, maker: str) -> bytes:
    spaces = {"xmlns": "http://www.opengis.net/kml/2.2", "xmlns:wpml": f"http://www.{maker}.com/wpmz/1.0.2"}
    root = ElementTree.Element("kml", spaces)
    root.extend(_built([("Document", elements)]))
    ElementTree.indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{ElementTree.tostring(root, "unicode")}\n'.encode()


def _built(elements: _Elements) -> Iterator[ElementTree.Element]:
    for tag, content in elements:
        element = ElementTree.Element(tag if tag in _KML_TAGS else f"wpml:{tag}")
        if isinstance(content, list):
            element.extend(_built(content))
        else:
            element.text = content if isinstance(content, str) else plain(content)
        yield element
