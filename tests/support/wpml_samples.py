"""DJI missions as other programs write them."""

import io
import zipfile

STOP = "toPointAndStopWithDiscontinuityCurvature"
PLACES = "8.5,47.5", "8.501,47.5", "8.501,47.501"
CONFIG = {
    "flyToWaylineMode": "safely",
    "finishAction": "goHome",
    "exitOnRCLost": "executeLostAction",
    "executeRCLostAction": "goBack",
    "takeOffSecurityHeight": 20,
    "globalTransitionalSpeed": 8,
    "globalRTHHeight": 70,
}


def tags(**values):
    return "".join(f"<wpml:{tag}>{value}</wpml:{tag}>\n" for tag, value in values.items())


def action(name, **values):
    return tags(action=tags(actionActuatorFunc=name, actionActuatorFuncParam=tags(**values)))


def group(start, end, *actions, kind="reachPoint", every=1):
    trigger = tags(actionTriggerType=kind, actionTriggerParam=every)
    head = tags(actionGroupStartIndex=start, actionGroupEndIndex=end, actionTrigger=trigger)
    return tags(actionGroup=head + "".join(actions))


def _placemarks(bodies):
    return "".join(
        f"<Placemark><Point><coordinates>{place}</coordinates></Point>{tags(index=index)}{body}</Placemark>\n"
        for index, (place, body) in enumerate(zip(PLACES, bodies, strict=True))
    )


def _document(folder, config):
    drone = tags(droneInfo=tags(droneEnumValue=67, droneSubEnumValue=1), payloadInfo=tags(payloadEnumValue=53))
    return (
        '<?xml version="1.0" encoding="UTF-8"?>\n'
        '<kml xmlns="http://www.opengis.net/kml/2.2" xmlns:wpml="http://www.dji.com/wpmz/1.0.6"><Document>\n'
        f"{tags(missionConfig=tags(**CONFIG | config) + drone)}<Folder>{folder}</Folder></Document></kml>\n"
    )


def waylines(first="", second="", third="", *, mode="relativeToStartPoint", turn=STOP, damping=0, **config):
    def leg(turn):
        corner = tags(waypointTurnMode=turn, waypointTurnDampingDist=damping)
        return tags(executeHeight=50.5, waypointSpeed=6, waypointTurnParam=corner, useStraightLine=1)

    bodies = leg(STOP) + first, leg(turn) + second, leg(STOP) + third
    return _document(tags(executeHeightMode=mode, autoFlightSpeed=5) + _placemarks(bodies), config)


def template(mode="relativeToStartPoint", kind="waypoint", height=50.5, turn=STOP, **config):
    """Its points' own heights are stale, since they take the template's."""
    system = tags(coordinateMode="WGS84", heightMode=mode)
    head = tags(templateType=kind, waylineCoordinateSysParam=system, autoFlightSpeed=6, globalHeight=height)
    body = tags(ellipsoidHeight=9, height=9, useGlobalHeight=1, useGlobalSpeed=1, useGlobalTurnParam=1)
    return _document(head + tags(globalWaypointTurnMode=turn) + _placemarks([body] * 3), config)


BUSY = (
    tags(waypointHeadingParam=tags(waypointHeadingMode="smoothTransition", waypointHeadingAngle=-90))
    + group(0, 1, action("takePhoto"), kind="multipleTiming", every=2.5)
    + group(0, 0, action("hover", hoverTime=3), action("startRecord")),
    tags(waypointHeadingParam=tags(waypointHeadingMode="towardPOI", waypointPoiPoint="47.501,8.502,0"))
    + group(1, 2, action("gimbalEvenlyRotate", gimbalPitchRotateAngle=-20), kind="betweenAdjacentPoints"),
    group(2, 2, action("stopRecord"), action("orientedShoot", gimbalPitchRotateAngle=-45, gimbalYawRotateAngle=10)),
)


def kmz(flown=None, edited=None):
    """Leaves out a file that is given as empty."""
    files = {"template.kml": template() if edited is None else edited}
    files["waylines.wpml"] = waylines() if flown is None else flown
    with zipfile.ZipFile(stream := io.BytesIO(), "w") as archive:
        for name, text in files.items():
            if text:
                archive.writestr(zipfile.ZipInfo(f"wpmz/{name}"), text, zipfile.ZIP_DEFLATED)
    return stream.getvalue()
