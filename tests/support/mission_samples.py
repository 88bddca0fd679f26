"""Missions to check, and exported ones as pymavlink reads them and pyproj's geodesics place them."""

from itertools import pairwise

import numpy as np
from pymavlink import mavwp
from pyproj import Geod

import navkit as nk

ORIGIN = nk.LatLon(47.3977, 8.5456, 488)
EARTH = Geod(ellps="WGS84")
WAYPOINT, LOITER, LAND, TAKEOFF, LOITER_TO_ALTITUDE, SPLINE, YAW, SPEED = 16, 17, 21, 22, 31, 82, 115, 178


def degrees(x, y):
    lon, lat, _ = EARTH.fwd(ORIGIN.lon, ORIGIN.lat, np.degrees(np.arctan2(x, y)), np.hypot(x, y))
    return lat, lon


def at(x, y, alt, command=WAYPOINT, frame=3, params=(0, 0, 0, 0)):
    return nk.MissionItem(command, frame, params, *degrees(x, y), alt)


def up(alt):
    return nk.MissionItem(TAKEOFF, 3, alt=alt)


def speed(value, kind=1):
    return nk.MissionItem(SPEED, params=(kind, value, -1, 0))


def mission_of(*items, planned=(0, 0, 0), autopilot="ardupilot", vehicle="copter", **more):
    home = planned and nk.LatLon(*degrees(*planned[:2]), ORIGIN.alt + planned[2])
    return nk.Mission(home, items, autopilot=autopilot, vehicle=vehicle, **more)


def checked(volume, *items, planned=(0, 0, 0), autopilot="ardupilot", vehicle="copter", **options):
    """Without a failsafe that leaves the mission, unless one is given."""
    mission = mission_of(*items, planned=planned, autopilot=autopilot, vehicle=vehicle)
    return nk.check(volume, mission, origin=ORIGIN, **{"failsafe": "continue"} | options)


def loaded(route, folder, origin=ORIGIN, **options):
    nk.export(route, folder / "route.waypoints", origin, **options)
    loader = mavwp.MAVWPLoader()
    loader.load(str(folder / "route.waypoints"))
    return loader.wpoints


def local(item, home, origin=ORIGIN):
    bearing, _, distance = EARTH.inv(origin.lon, origin.lat, item.y, item.x)
    up = item.z + (home.z if item.frame == 3 else 0) - origin.alt
    return np.array([distance * np.sin(np.radians(bearing)), distance * np.cos(np.radians(bearing)), up])


def flown(items, origin=ORIGIN):
    waypoints = [item for item in items[1:] if item.command == WAYPOINT]
    return waypoints, np.array([local(item, items[0], origin) for item in waypoints])


def simulated(mission, origin=ORIGIN, **options):
    """The flight, and its positions in the world."""
    flight, home = nk.simulate(mission, **options), mission.home
    bearing, _, distance = EARTH.inv(origin.lon, origin.lat, home.lon, home.lat)
    level = distance * np.sin(np.radians(bearing)), distance * np.cos(np.radians(bearing))
    return flight, flight.positions + np.array([*level, home.alt - origin.alt])


def box_gaps(points, *boxes):
    """From each point to the nearest box."""
    return np.min([np.linalg.norm(points - np.clip(points, *box.bounds), axis=-1) for box in boxes], axis=0)


def slopes_of(mission, airspeed, wind=(0, 0, 0)):
    """Degrees through the air, from each waypoint straight to another."""
    items = [item for item in mission.items if item.command in (WAYPOINT, LOITER_TO_ALTITUDE)]
    legs = [(a, b) for a, b in pairwise(items) if a.command == b.command == WAYPOINT]
    rows = [(*EARTH.inv(a.lon, a.lat, b.lon, b.lat), b.alt - a.alt) for a, b in legs]
    bearings, _, runs, rises = np.reshape(rows, (-1, 4)).T
    ways = np.column_stack([runs * np.sin(np.radians(bearings)), runs * np.cos(np.radians(bearings)), rises])
    ways /= np.linalg.norm(ways, axis=1, keepdims=True)
    speeds = ways @ wind + np.sqrt(airspeed**2 - np.square(np.cross(ways, wind)).sum(axis=1))
    return np.degrees(np.arcsin(speeds * ways[:, 2] / airspeed))
