"""The points of a WPML or Litchi file, as waypoints to plan through."""

from __future__ import annotations

from collections.abc import Sequence

from navkit._utils.files import within
from navkit._utils.messages import Argument
from navkit.autopilots.camera import action_of
from navkit.autopilots.mission import Command, Frame, MissionItem
from navkit.autopilots.waylines import NO_TRIGGER, Point
from navkit.errors import InputError
from navkit.geometry import AboveGround, LatLon, Waypoint
from navkit.geometry.actions import Action, Gimbal
from navkit.readers.missions.waypoints import above_home

_ROUNDING = 0.5  # degrees, since Litchi turns by whole ones


def waypoints_at(points: Sequence[Point], home: LatLon | float | None) -> list[Waypoint]:
    """Gives each point's waypoint, and another at its place for each turn that follows a shot or a wait."""
    found, trigger = [], NO_TRIGGER
    for point in points:
        with within(point.label):
            if point.unmatched:
                raise InputError(point.unmatched)
            place, target = _place(point.place, home), point.target and _place(point.target, home)
            heading, hold, actions = None if target else point.heading, 0.0, list[Action]()
            actions += [] if point.pitch is None else [Gimbal(point.pitch)]
            for step in point.steps:
                if step.command == Command.YAW:
                    is_tilted_only = heading is None and not target and all(type(each) is Gimbal for each in actions)
                    is_free = not hold and (not actions or is_tilted_only)
                    is_same = heading is not None and abs((step.params[0] - heading + 180) % 360 - 180) <= _ROUNDING
                    if not (is_free or is_same):
                        found.append(Waypoint(place, heading, hold=hold, look_at=target, actions=actions))
                        hold, actions = 0, []
                    heading, target = heading if is_same else step.params[0], None
                elif step.command == Command.DELAY:
                    hold += step.params[0]
                else:
                    actions.append(action_of(step) or Gimbal(step.params[0]))  # which refuses a pitch past 90
            actions += [point.trigger] * (point.trigger != trigger)
            found.append(Waypoint(place, heading, hold=hold, look_at=target, actions=actions))
            trigger = point.trigger
    return found


def _place(item: MissionItem, home: LatLon | float | None) -> LatLon | AboveGround:
    if item.frame == Frame.TERRAIN:
        return AboveGround(LatLon(item.lat, item.lon, 0), item.alt)
    if item.frame == Frame.SEA_LEVEL:
        return LatLon(item.lat, item.lon, item.alt, datum="sea level")
    if home is None:
        name = "poi_altitude" if item.command == Command.LOOK_AT_PLACE else "altitude"
        raise InputError(f"its {name} is above the take-off, which the file does not place: give {Argument('home')}")
    return above_home(item.lat, item.lon, item.alt, home)
