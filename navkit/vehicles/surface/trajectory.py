"""The trajectory of a vehicle on a surface: one speed along straight legs, with no time to start, stop or turn."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from navkit._utils.validate import Floats
from navkit.motion.trajectory import Pieces, Trajectory
from navkit.motion.vehicle import Climber, Walker
from navkit.motion.yaw import Facing, Pin
from navkit.vehicles.hover.trajectory import Stop


def steady_trajectory(
    sections: Sequence[Floats],
    stops: Sequence[Stop],
    asked: Sequence[int],
    vehicle: Walker | Climber,
    facing: Facing,
    bounds: Floats,
) -> Trajectory:
    """`sections` has the points from each stop to the next, and `asked` the stops whose arrivals are reported."""
    places, steps, durations, times = [], [], [], [0.0]
    for stop, points in zip(stops, [*sections, np.array([stops[-1].place])], strict=True):
        moves = np.diff(points, axis=0)
        places.append(np.vstack([points[:1], points[:-1]]))
        steps.append(np.vstack([np.zeros(3), moves]))
        durations.append(np.append(stop.hold, np.linalg.norm(moves, axis=1) / vehicle.speed))
        times.append(times[-1] + float(durations[-1].sum()))
    seconds = np.concatenate(durations)
    states = np.zeros((len(seconds), 4, 3))
    states[:, 0] = np.concatenate(places) - stops[0].place
    states[:, 1] = np.concatenate(steps) / np.maximum(seconds, 1e-300)[:, None]
    kept = np.flatnonzero(seconds) if seconds.any() else np.array([0])
    pieces = Pieces(stops[0].place, stops[-1].place, (0.0, 0.0, 0.0), bounds, seconds[kept], states[kept])
    timed = list(zip(times, stops, strict=False))
    pins = tuple(Pin(time, time + stop.hold, stop.heading_deg) for time, stop in timed if stop.heading_deg is not None)
    contacts = tuple((time, times[i + 1]) for i, (time, stop) in enumerate(timed) if stop.is_contact)
    return Trajectory(pieces, facing._replace(pins=pins), tuple(times[i] for i in asked), vehicle.radius, 0.0, contacts)
