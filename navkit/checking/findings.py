"""What keeps a flown mission from being proved, apart from its failsafe."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from navkit._utils.messages import Argument
from navkit._utils.validate import Floats
from navkit.checking.drift import mission_drift, with_mission_dives
from navkit.checking.flown import FlownMission, remembered
from navkit.rules.obstacles import Obstacles
from navkit.vehicles.fixed_wing.runways import off_runway

LAG = 0.5  # metres by which the modelled flight may be outside a height band, as where it stops on its edge
_STRIDE = 10  # rows between looks for the ground


class Finding(NamedTuple):
    """A fault in a flown mission, or a gap in its proof."""

    row: int  # of the flight
    text: str  # what is wrong there
    remedy: str = ""
    is_unproved: bool = False  # whether the flight may be safe, and only the proof is missing
    needs_room: bool = False  # whether the flight comes too near to something
    safe_height: float | None = None  # at which a return would be clear
    breaks_limit: bool = False  # whether the flight itself breaks a height band or a tether


@remembered
def first_finding(flown: FlownMission, obstacles: Obstacles) -> Finding | None:
    """Returns the first fault along the flight, or else the first thing that cannot be proved."""
    found = [*_touches(flown, obstacles), *_on_ground(flown, obstacles), *_off_map(flown), *_off_lines(flown)]
    return min(found, key=lambda finding: (finding.is_unproved, finding.row), default=None)


def centres_aloft(flown: FlownMission, radii: Floats) -> Floats:
    """Returns the balls to test against a height band. In a take-off or a landing they wait at its top."""
    rows = np.flatnonzero(flown.is_aloft)
    held = rows[np.minimum(np.searchsorted(rows, np.arange(len(radii))), len(rows) - 1)] if len(rows) else rows
    return np.column_stack([flown.points, radii])[held]


def beyond_bounds(flown: FlownMission) -> Floats:
    """Returns how far each point is outside along each axis. On the ground and at the surface z does not count."""
    beyond: Floats = flown.points - np.clip(flown.points, *flown.site.volume.bounds)
    beyond[~flown.is_aloft, 2] = 0
    return beyond


def rows_outside(flown: FlownMission, beyond: Floats) -> NDArray[np.intp]:
    """Lists the rows that are beyond the bounds by more than their error."""
    return np.flatnonzero(np.einsum("ij,ij->i", beyond, beyond) > flown.error**2)


def _touches(flown: FlownMission, obstacles: Obstacles) -> Iterator[Finding]:
    """Finds where the flight comes too near to a solid, or leaves a height band."""
    if touch := obstacles.first_touch(flown.balls):
        row, name = min(touch[0] + 1, len(flown.balls) - 1), touch[1]
        radius, needed = flown.site.radius, flown.balls[row, 3]
        text = f"The {flown.name_at(row)} is not proved {needed:.3g} m clear of {name}"
        parts = f"That is {radius:g} m for the vehicle, and the rest for the errors of its flight and its position."
        yield Finding(row, text, parts if needed > radius else "", needs_room=True)
    elif fault := mission_drift(flown, obstacles, surfaces=False):
        yield Finding(*fault)
    bands = with_mission_dives(flown, obstacles) if obstacles.limits else None
    if bands and (touch := bands.first_beyond_limits(centres_aloft(flown, 0 * flown.error), LAG)):
        text = f"The {flown.name_at(touch[0])} is not proved to keep to {touch[1]}"
        yield Finding(touch[0], text, breaks_limit=True)
    # Unlike a band, a `Tabu` also holds in a take-off and a landing.
    if tabus := [rule for group in obstacles.limits for rule in group.barriers if rule.is_fence]:
        centres = np.column_stack([flown.points, 0 * flown.error])
        if touch := Obstacles(obstacles.volume, tabus).first_beyond_limits(centres, LAG):
            yield Finding(touch[0], f"The {flown.name_at(touch[0])} is not proved to keep to {touch[1]}")


def _off_lines(flown: FlownMission) -> Iterator[Finding]:
    """Finds where the flight first leaves a `Line`."""
    for leg, row, _, distance in flown.strays[:1]:
        tolerance = list(flown.stops.values())[leg].tolerance
        text = f"The {flown.name_at(row)} is {distance:.3g} m off a Line whose tolerance is {tolerance:.3g} m"
        remedy = "Raise that, or give the Line gentler bends and slopes."
        if any(step.follows_terrain for step in flown.steps):
            remedy = f"A Line is straight between its points: use {Argument('altitude', 'relative')}."
        yield Finding(row, text, remedy)


def _on_ground(flown: FlownMission, obstacles: Obstacles) -> Iterator[Finding]:
    """Finds the take-offs and landings whose ground is unfit, fenced off or missing."""
    site = flown.site
    for _, point, rows in flown.contacts:
        lowest = int(rows[flown.points[rows, 2].argmin()])
        subject, above = f"The {flown.name_at(lowest)}", flown.balls[lowest, :3]
        if flown.model.vehicle == "plane":
            if fault := off_runway(site.volume, point, flown.points[rows]):
                yield Finding(int(rows[fault.row]), f"{subject} {fault.trouble}")
        elif fence := obstacles.fence_in_column(point, above[2]):
            yield Finding(lowest, f"{subject} is not proved to keep to {fence}, near the ground")
        elif not site.is_home(point) and site.contact.ground_under(above) is None:
            yield Finding(lowest, f"{subject} has no ground under it", "Add the ground to the map.", is_unproved=True)


def _off_map(flown: FlownMission) -> Iterator[Finding]:
    """Finds where the flight leaves the bounds or the water, or flies low over unknown ground."""
    volume, points = flown.site.volume, flown.points
    beyond = beyond_bounds(flown)
    for row in rows_outside(flown, beyond)[:1].tolist():
        wider = f"{math.ceil(beyond[:, 2].max())} m more headroom" if beyond[row, 2] > 0 else "wider bounds"
        yield Finding(row, f"The {flown.name_at(row)} leaves the bounds", f"Build with {wider}.", is_unproved=True)
    if flown.model.vehicle == "sub":
        slack = flown.error[:, None]
        inside = [(abs(points - np.clip(points, *body.bounds)) <= slack)[:, :2].all(axis=1) for body in volume.water]
        for row in np.flatnonzero(~np.any(inside, axis=0))[:1].tolist() if inside else ():
            yield Finding(row, f"The {flown.name_at(row)} leaves the water")
        return
    is_low = flown.is_aloft & (points[:, 2] - flown.site.radius < flown.site.home[2])
    rows = np.flatnonzero(is_low & flown.site.is_placed)[::_STRIDE]
    for row in rows[np.isinf(volume.raycast(np.clip(points[rows], *volume.bounds), (0, 0, -1)))][:1].tolist():
        text = f"The {flown.name_at(row)} comes down to home's level, or below home, where no ground is known"
        remedy = "Add the ground to the map, or keep the route higher with a HeightBand above the datum."
        yield Finding(row, text, remedy, is_unproved=True)


def obstacle_met(flown: FlownMission, obstacles: Obstacles) -> str | None:
    """Names a solid or a height band that the flight meets."""
    touch = obstacles.first_touch(flown.balls)
    if not touch and obstacles.limits:
        touch = obstacles.first_beyond_limits(centres_aloft(flown, 0 * flown.error), LAG)
    return touch[1] if touch else None
