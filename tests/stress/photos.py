"""The photos that a mission's file takes, and what they show of the true site."""

import math

import numpy as np
from support.photo_oracles import is_framed

from stress.mission_files import GIMBAL, MOUNT, PHOTO, TRIGGER, WAYPOINT, YAW

FOV_DEG = 74, 2 * math.degrees(math.atan(0.75 * math.tan(math.radians(37))))
_SAMPLES = 150


def poses(items, track, autopilot):
    """Each is an eye, a heading and a pitch. A trigger by distance counts level metres from its last photo."""
    found, here, heading, pitch, distance, last = [], None, None, -90, 0, math.inf
    level = track.points[:, 0] + 1j * track.points[:, 1]
    for index, (command, params, point) in enumerate(items):
        if command == WAYPOINT:
            here, heading = point, params[3] if autopilot == "px4" else heading
        elif command == YAW:
            heading = params[0]
        elif command in (GIMBAL, MOUNT):
            pitch = params[0]
        elif command == PHOTO:
            found.append((here, heading, pitch))
        elif command == TRIGGER:
            distance, last = params[0], math.inf if params[2] else complex(*here[:2])
        for row in np.flatnonzero(track.items[:-1] == index).tolist() if distance else ():
            if (beyond := abs(level[row] - last) - distance) >= 0 and (step := level[row + 1] - level[row]):
                last = level[row] - (beyond * step / abs(step) if beyond < abs(step) else 0)
                eye = np.array([last.real, last.imag, track.points[row, 2]])
                found.append((eye, 90 - np.angle(step, deg=True), pitch))
    return found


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
