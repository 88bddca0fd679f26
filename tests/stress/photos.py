"""The photos that a mission's file takes, and what they show of the true site."""

import math

import numpy as np
from support.photo_oracles import is_framed

from stress.mission_files import DELAY, FILM, GIMBAL, MOUNT, PHOTO, STOP_FILMING, TILT_EVENLY, TRIGGER, WAYPOINT, YAW

FOV_DEG = 74, 2 * math.degrees(math.atan(0.75 * math.tan(math.radians(37))))
_SAMPLES = 150
_FRAME_METRES, _FRAME_DEG, _YAW_RATE = 1, 8, 45  # between a video's frames, and degrees a second


def poses(items, track, autopilot):
    """Each is an eye, a heading and a pitch. A trigger by distance counts level metres from its last photo."""
    found, camera, distance, last = [], _Camera(autopilot, track), 0, math.inf
    level = track.points[:, 0] + 1j * track.points[:, 1]
    for index, (command, params, point) in enumerate(items):
        frames = camera.follow(command, params, point)
        found += frames if camera.is_filming else [(camera.eye, *camera.aim)] * (command == PHOTO)
        if command == TRIGGER:
            distance, last = params[0], math.inf if params[2] else complex(*camera.eye[:2])
        for row in np.flatnonzero(track.items[:-1] == index).tolist() if distance else ():
            if (beyond := abs(level[row] - last) - distance) >= 0 and (step := level[row + 1] - level[row]):
                last = level[row] - (beyond * step / abs(step) if beyond < abs(step) else 0)
                eye = np.array([last.real, last.imag, track.points[row, 2]])
                found.append((eye, 90 - np.angle(step, deg=True), camera.aim[1]))
    return found


class _Camera:
    """DJI's aircraft turn and tilt evenly along a leg. Others turn at their rate, ArduPilot beside its next item."""

    def __init__(self, autopilot, track):
        self.autopilot, self.speeds = autopilot, {id(end): math.hypot(*velocity) for _, end, velocity in track.legs}
        self.eye, self.aim, self.is_filming = track.points[0], np.array([0.0, -90]), False
        self.heading = self.rate = self.pitch = None  # for the next leg

    def follow(self, command, params, point):
        """Returns the frames that a video would have of an item."""
        if command in (FILM, STOP_FILMING):
            self.is_filming = command == FILM
        elif command == TILT_EVENLY:
            self.pitch = params[0]
        elif command in (GIMBAL, MOUNT):
            return self._move(self.eye, None, params[0])
        elif command == YAW and self.autopilot == "ardupilot":
            self.heading, self.rate = params[:2]
        elif command == YAW:
            return self._move(self.eye, params[0], None)
        elif command in (DELAY, PHOTO) and self.heading is not None:
            return self._move(self.eye, self.heading, None)
        elif command == WAYPOINT:
            heading, leg = self.heading if self.autopilot == "ardupilot" else params[3], point - self.eye
            if heading is None and math.hypot(*leg[:2]) > 1:  # it faces along the leg
                self.aim[0] = math.degrees(math.atan2(*leg[:2]))
            most = (self.rate or _YAW_RATE) * math.hypot(*leg) / (self.speeds.get(id(point)) or math.inf)
            return self._move(point, heading, self.pitch, most if self.autopilot in ("ardupilot", "px4") else 0)
        return []

    def _move(self, eye, heading, pitch, most=0):
        """A turn is over early if the degrees that there is time for, `most`, are more than it needs."""
        turn = 0 if heading is None else math.remainder(heading - self.aim[0], 360)
        tilt = 0 if pitch is None else pitch - self.aim[1]
        count = math.ceil(max(math.dist(eye, self.eye) / _FRAME_METRES, math.hypot(turn, tilt) / _FRAME_DEG))
        shares = np.linspace(0, 1, count + 1)
        turned = np.minimum(shares * max(most / max(abs(turn), 1e-9), 1), 1)
        aims = self.aim + np.column_stack([turned * turn, shares * tilt])
        frames = list(zip(self.eye + shares[:, None] * (eye - self.eye), *aims.T, strict=True))
        self.eye, self.aim, self.heading, self.rate, self.pitch = eye, np.add(self.aim, (turn, tilt)), None, None, None
        return frames


def surveyed_share(rng, site, corners, taken):
    """Of the ground in a rectangle, in the frame of five photos or more."""
    xy = corners[0] + rng.random((_SAMPLES, 2)) @ (corners[[1, 3]] - corners[0])
    points = np.column_stack([xy, site.ground(xy)])
    counts = sum(is_framed(points, *pose, FOV_DEG) for pose in taken)
    return np.mean(counts >= 5)


def inspected_share(rng, site, taken, max_range, max_incidence_deg):
    """Of the walls and the roof of the site's one block, above the ground."""
    (block,) = site.blocks
    areas = np.prod(block.half) / block.half
    faces = rng.choice(3, 4 * _SAMPLES, p=areas / areas.sum())
    normals = np.eye(3)[faces] * rng.choice((-1, 1), (len(faces), 1))
    points = block.centre + (np.where(normals, normals, rng.uniform(-1, 1, normals.shape)) * block.half) @ block.axes.T
    is_exposed = site.to_ground(points) > 0
    points, normals = points[is_exposed], normals[is_exposed] @ block.axes.T
    is_seen = np.zeros(len(points), bool)
    for eye, heading, pitch in taken:  # the block is convex, so it hides no face that is turned to the eye
        ranges = np.linalg.norm(eye - points, axis=1)
        is_facing = ((eye - points) * normals).sum(axis=1) >= ranges * math.cos(math.radians(max_incidence_deg))
        is_seen |= is_facing & (ranges <= max_range) & is_framed(points, eye, heading, pitch, FOV_DEG)
    return is_seen.mean()
