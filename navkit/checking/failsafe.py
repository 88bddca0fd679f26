"""Whether what an autopilot does on losing its link is clear, from anywhere along a mission."""

from __future__ import annotations

import math
from bisect import bisect_left
from typing import get_args

import numpy as np
from numpy.typing import NDArray

from navkit._utils import validate
from navkit._utils.messages import Argument
from navkit.autopilots.autopilot import Failsafe, FlightModel
from navkit.autopilots.copter import CopterModel
from navkit.autopilots.dji import USUAL_CEILING
from navkit.autopilots.mission import Command
from navkit.checking.drift import mission_drift
from navkit.checking.findings import Finding, first_finding
from navkit.checking.flown import FlownMission, flown_at, remembered
from navkit.checking.returns import (
    BOUNDS,
    SAG,
    Touch,
    beyond_limits,
    copter_return_test,
    prisms,
    return_test,
    rows_aloft,
)
from navkit.checking.tethers import excursion_fault, retrace_fault, tether_finding
from navkit.errors import InputError
from navkit.rules.obstacles import Obstacles
from navkit.volume.ground_queries import SAME_PLACE, is_in_water

LEAST = "least"
RAISES = 3  # of a return height to the least safe: a plane's is proved for more than one flight
_HEADROOM = 50.0  # metres over the map's top, up to which a safe height is sought


def checked_failsafe(failsafe: Failsafe | None, model: FlightModel) -> Failsafe:
    """Returns the failsafe, if the vehicle has it. By default it is the stock one, unless parameters deny that."""
    if failsafe is None and model.other_failsafe:
        raise InputError(
            f"{model.other_failsafe} in the parameters, so the vehicle may not return home on losing its link: "
            f"give what it will do as {Argument('failsafe')}, or set it to return"
        )
    chosen = validate.choice(model.failsafes[0] if failsafe is None else failsafe, "failsafe", get_args(Failsafe))
    if chosen not in model.failsafes:
        choices = " or ".join(map(repr, model.failsafes))
        raise InputError(f"a {model.vehicle} has no {Argument('failsafe', chosen)}: use {choices}")
    return chosen


def failsafe_finding(flown: FlownMission, obstacles: Obstacles, failsafe: Failsafe) -> Finding | None:
    """Finds where the failsafe is not proved clear. To continue or to retrace keeps to the proved flight."""
    returns = failsafe == "return" or any(step.command == Command.RETURN for step in flown.steps)
    if returns and flown.mission.rally_points:
        return Finding(0, "A return may go to a rally point", "Check a copy without them, and each way to one.", True)
    if finding := _other_ending(flown, obstacles):
        return finding
    if failsafe == "continue" or not flown.is_aloft.any():
        return None
    if flown.model.vehicle != "plane" and (touch := braking_touch(flown, obstacles)):
        text = f"A failsafe that stops the {flown.name_at(touch.row)} is not proved clear of {touch.name}"
        return Finding(touch.row, text, f"Stop at that corner, or use {Argument('failsafe', 'continue')}.")
    if failsafe == "land":
        return (
            _surfacing(flown, obstacles)
            if flown.model.vehicle == "sub"
            else _landing(flown, obstacles, rows_aloft(flown))
        )
    if failsafe == "retrace" and (fault := retrace_fault(flown, obstacles)):
        return _off_tether(flown, "retrace", *fault)
    return _return(flown, obstacles) if failsafe == "return" else None


def _off_tether(flown: FlownMission, action: str, row: int, name: str) -> Finding:
    text = f"A failsafe {action} from the {flown.name_at(row)} is not proved to keep to {name}"
    return Finding(row, text, without_return(flown.model))


def _other_ending(flown: FlownMission, obstacles: Obstacles) -> Finding | None:
    """Finds a fault in the other ways in which the return that ends a mission may be flown."""
    if flown.steps[-1].command == Command.RETURN and isinstance(flown.model, CopterModel):
        for model in flown.model.other_returns:
            if finding := first_finding(flown_at(flown.site, flown.mission, model, flown.position_error), obstacles):
                return finding._replace(row=int(np.argmax(flown.flight.items == flown.steps[-1].item)))
    return None


def checked_return_height(height: object) -> tuple[float | None, bool]:
    """Returns the height that was stated, and whether the user will set whichever is found to be the least safe."""
    if isinstance(height, str):
        if height != LEAST:
            raise InputError(f"return_height must be metres or {LEAST!r}, not {height!r}")
        return None, True
    return None if height is None else validate.not_negative(height, "return_height"), False


def least_return_height(flown: FlownMission, obstacles: Obstacles, heights: range) -> int | None:
    """Returns the least of these heights at which a multirotor's returns pass over everything, if there is one."""
    assert isinstance(flown.model, CopterModel)
    if not flown.is_aloft.any():
        return None
    touch_at = copter_return_test(flown, [*flown.model.other_returns, flown.model][0], obstacles)
    index = touch_at(heights[0], False) and bisect_left(heights, True, key=lambda up: touch_at(up, False) is None)
    return next(iter(heights[index or 0 :]), None)


@remembered
def braking_touch(flown: FlownMission, obstacles: Obstacles) -> Touch | None:
    """Finds where a stop would touch. It brakes straight on, even in a corner, and may use the margin for position."""
    rows = rows_aloft(flown)
    velocities = np.gradient(flown.flight.positions, flown.flight.times, axis=0)[rows]
    speeds = np.linalg.norm(velocities, axis=1, keepdims=True)
    stops = flown.points[rows] + velocities * speeds / (2 * flown.model.values["accel"])
    balls = np.column_stack([stops, flown.site.radius + flown.flight.error[rows]])
    touch = obstacles.first_touch(balls)
    return touch and Touch(int(rows[touch[0]]), touch[1])


def _return(flown: FlownMission, obstacles: Obstacles) -> Finding | None:
    """Finds where a return to launch is not clear, and the least height at which all would be."""
    site, model, height = flown.site, flown.model, flown.model.values["return_height"]
    if not site.is_placed or not site.is_on_map(site.home):
        remedy = f"Give {Argument('home', is_noun=True)} on the map, or another failsafe."
        return Finding(0, "A failsafe return cannot be proved, since home is not on the map", remedy, is_unproved=True)
    if model.values.get("return_over_terrain"):
        return Finding(0, "A return above terrain is not modelled", "Set RTL_ALT_TYPE to 0, or another failsafe.", True)
    touch_at = return_test(flown, obstacles)
    beyond = beyond_limits(flown, obstacles, height)
    if (touch := beyond or touch_at(height, True)) is None:
        rows = rows_aloft(flown)
        away = np.hypot(*flown.flight.positions[rows, :2].T)
        rows = rows[(away > SAME_PLACE) & (away < model.values.get("lands_within", 0))]
        return _landing(flown, obstacles, rows) if len(rows) else None
    heights = _return_heights(flown)
    is_high_enough = touch.name == BOUNDS and touch_at(height, False) is None
    safe = height
    if not is_high_enough:
        safe = heights.start + bisect_left(heights, True, key=lambda up: touch_at(up, False) is None)
    is_found = safe in heights and not is_high_enough
    limit = beyond_limits(flown, obstacles, safe) if is_found else beyond
    rest = limit or (touch_at(safe, True) if is_found else touch)
    if is_lowered := bool(beyond and not rest and safe < height):  # no lower than it must be
        above = range(int(safe) + 1, math.ceil(height))
        safe += bisect_left(above, True, key=lambda up: bool(beyond_limits(flown, obstacles, up) or touch_at(up, True)))
    instead = "retrace" if "retrace" in model.failsafes and not obstacles.tethers else "continue"
    other = f"If the autopilot is set to do otherwise, say so, as with {Argument('failsafe', instead)}."
    if rest is None:
        remedy = f"{height_remedy(flown, safe, 'greatest' if is_lowered else 'least')} {other}"
    elif rest.name == BOUNDS:
        remedy = f"It needs {'' if is_high_enough else f'a height of {safe} m, and '}a map with wider bounds. {other}"
    elif limit:
        remedy = f"No height is clear and keeps to {'that' if limit.name == touch.name else limit.name}. "
        remedy += without_return(model)
    else:
        other = without_return(model) if "hover" in model.failsafes else other
        remedy = f"No height is safe from {rest.name}{rest.where}. {other}"
        near = model.values.get("keeps_height_within", 0)
        if 0 < math.dist(flown.points[rest.row, :2], site.home[:2]) < near:
            remedy = f"Within {near:g} m of home it may return without climbing: move home away, or fly higher. {other}"
    is_fence = any(rule.is_fence and rule.name == touch.name for layer in obstacles.solids for rule in layer.barriers)
    name = f"{touch.name}{touch.where}, a fence" if is_fence else touch.name + touch.where
    subject = f"A failsafe return at {height:g} m above home"
    text = (
        f"{subject} is not proved {'to keep to' if beyond else 'clear of'} {name}, from the {flown.name_at(touch.row)}"
    )
    return Finding(touch.row, text, remedy, is_unproved=touch.name == BOUNDS, safe_height=None if rest else safe)


def _return_heights(flown: FlownMission) -> range:
    """Lists the whole metres among which a safe return height is sought."""
    lowest = max(math.ceil(flown.model.parameters["return_height"].least), 1)
    return range(lowest, math.ceil(flown.site.volume.bounds[1, 2] - flown.site.home[2] + _HEADROOM))


def height_remedy(flown: FlownMission, height: float, extreme: str) -> str:
    """Says how to set the least or the greatest safe return height."""
    setting = f"set {flown.model.autopilot.title}'s {return_setting(flown.model, height)}"
    if flown.mission.aircraft and height > USUAL_CEILING:
        setting += ", raise its maximum altitude to that,"
    return f"The {extreme} safe height is {height} m: {setting} and give {Argument('return_height', height)}."


def without_return(model: FlightModel) -> str:
    """Names the failsafe that needs neither room nor battery for a way back."""
    action, failsafe = ("hover", "hover") if "hover" in model.failsafes else ("continue its mission", "continue")
    return f"Set the autopilot to {action} on losing its link, and give {Argument('failsafe', failsafe)}."


def with_lower_ending(finding: Finding, flown: FlownMission, obstacles: Obstacles, failsafe: Failsafe) -> Finding:
    """Adds the remedy to a limit that is broken by the return that ends a mission."""
    last, model = flown.steps[-1], flown.model
    is_in_return = last.command == Command.RETURN and flown.flight.items[finding.row] == last.item
    if not (finding.breaks_limit and is_in_return and "return_height" in model.values):
        return finding

    def flown_with(height: int) -> FlownMission:
        return flown_at(flown.site, flown.mission, model.with_values(return_height=height), flown.position_error)

    def finding_of(lower: FlownMission) -> Finding | None:
        return first_finding(lower, obstacles) or tether_finding(lower, obstacles) or _other_ending(lower, obstacles)

    def is_too_high(height: int) -> bool:
        found = finding_of(lower := flown_with(height))
        if found and found.breaks_limit:
            return True
        return failsafe == "return" and beyond_limits(lower, obstacles, height) is not None

    heights = range(_return_heights(flown).start, math.ceil(model.values["return_height"]))
    safe = heights.start + bisect_left(heights, True, key=is_too_high) - 1
    if safe not in heights or finding_of(flown_with(safe)):
        ending = "a loiter or a landing" if model.vehicle == "plane" else "waypoints to home and a landing"
        return finding._replace(remedy=f"No return height was found that keeps to it: end the mission with {ending}.")
    return finding._replace(remedy=height_remedy(flown, safe, "greatest"), safe_height=safe)


def return_setting(model: FlightModel, height: float) -> str:
    """Names the parameter for a return height, and its value in the autopilot's unit."""
    unit = model.parameters["return_height"].names.get(model.return_parameter, 1)
    return f"{model.return_parameter} to {height / unit:.0f}"


def _landing(flown: FlownMission, obstacles: Obstacles, rows: NDArray[np.intp]) -> Finding | None:
    """Finds where the ground below these rows of the flight is unknown, under water or fenced off."""
    volume = flown.site.volume
    points = np.clip(flown.points[rows], *volume.bounds)
    points[:, 2] -= volume.raycast(points, (0, 0, -1))
    for row, (x, y, z) in zip(rows.tolist(), points.tolist(), strict=True):
        if math.isinf(z) or is_in_water(volume, (x, y, z)):
            place = "where no ground is known" if math.isinf(z) else "in the water"
            text = f"A failsafe landing from the {flown.name_at(row)} would come down {place}"
            return Finding(row, text, "Give another failsafe.", is_unproved=math.isinf(z))
    radius, tops = flown.site.radius, flown.points[rows[1:], 2]
    feet = np.minimum(np.maximum(points[:-1, 2], points[1:, 2]) + radius + volume.voxel_size, tops)
    if touch := obstacles.first_touching_prism(prisms(points, points, feet, tops, radius), obstacles.solids[1:]):
        text = f"A failsafe landing from the {flown.name_at(row := int(rows[touch[0]]))} would enter {touch[1]}"
        return Finding(row, text, "Give another failsafe.")
    fault = excursion_fault(flown, obstacles, rows, points[:, None])
    return fault and _off_tether(flown, "landing", *fault)


def _surfacing(flown: FlownMission, obstacles: Obstacles) -> Finding | None:
    """Finds where a submarine's way straight up to the surface is not clear."""
    rows = rows_aloft(flown)
    points, radii = flown.points[rows], flown.balls[rows, 3]
    bottom, radius = np.maximum(points[:-1, 2], points[1:, 2]), np.minimum(radii[:-1], radii[1:]) - SAG
    touch = obstacles.first_touching_prism(prisms(points, points, bottom, 0 * bottom + flown.site.home[2], radius))
    if touch is None:
        if drift := mission_drift(flown, obstacles, surfaces=True):
            return Finding(*drift[:2], "Give another failsafe.")
        afloat = np.column_stack([points[:, :2], np.full(len(rows), flown.site.home[2])])
        fault = excursion_fault(flown, obstacles, rows, afloat[:, None])
        return fault and _off_tether(flown, "ascent", *fault)
    row = int(rows[touch[0]])
    text = f"A failsafe ascent from the {flown.name_at(row)} is not proved clear of {touch[1]}"
    return Finding(row, text, "Give another failsafe.")
