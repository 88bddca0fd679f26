"""How a fixed wing flies a mission: its steps become the legs of the flight kernel.

A plane steers at its present leg alone, and turns within the acceptance radius. Its height lags the demand by 3 s. A
take-off is a roll and a steep climb, and a landing is an approach, a flare and a roll. A return goes to the return
height and circles home. The error grows with how far slightly different airframes stray from the flight, so it is large
where a mission leaves a turn or a lap open.
"""

from __future__ import annotations

import math
from abc import abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from typing import ClassVar, NamedTuple, Self

from navkit._core.flight import flight
from navkit._core.flight.flight import ItemKind
from navkit._utils.validate import Triple
from navkit.autopilots.autopilot import FlightModel, LandingHeight
from navkit.autopilots.flight import MAX_SECONDS, Flight, NotModelledError, Pad, Step, flight_of
from navkit.autopilots.mission import Command
from navkit.errors import InputError
from navkit.geometry.places import Runway

_ALTITUDES = (-1000.0, 12_000.0)  # above sea level, where the model of the air holds
_LOITERS = {
    Command.LOITER_FOREVER: ItemKind.LOITER_FOREVER,
    Command.LOITER_TURNS: ItemKind.LOITER_TURNS,
    Command.LOITER_TIME: ItemKind.LOITER_TIME,
    Command.LOITER_TO_ALTITUDE: ItemKind.LOITER_TO_ALTITUDE,
}


class Leg(NamedTuple):
    """A row of the kernel's table, whose struct `Leg` describes the fields."""

    item: int
    kind: ItemKind
    point: Triple
    airspeed: float
    radius: float = 0.0
    amount: float = 0.0
    lines_up: bool = False
    leaves_on_tangent: bool = False


# As fitted to ArduPlane's simulated airframe, which slips in its turns. With each, the share by which another flight
# may differ, and the way in which each of four does: wide and tight turns, each with a slow and a quick climb.
_AIRFRAME = {
    "turning": (0.71, 0.042, (-1, 1, -1, 1)),
    "roll_lag": (0.48, 0.28, (1, -1, -1, 1)),
    "speed": (1.015, 0.02, (1, -1, 1, -1)),
    "climb": (1.0, 0.04, (-1, 1, 1, -1)),
    "sink": (0.97, 0.04, (-1, 1, 1, -1)),
    "takeoff": (1.14, 0.1, (-1, 1, 1, -1)),
    "lag": (1.0, 0.15, (1, -1, -1, 1)),
    "braking": (2.5, 0.2, (-1, 1, 1, -1)),
}
TURNING = _AIRFRAME["turning"][0]
_VEER = 0.05  # radians
_ERRORS = {
    "least": 3.5,  # metres, on a long level leg
    "per_stray": 1.0,  # of the other flights
    "per_climb": 0.8,  # metres for each m/s
    "per_turn": 0.57,  # metres for each m/s²
    "per_crosswind": 1.33,  # metres for each m/s, at take-off
    "at_start": 0.9,  # seconds of flight, without a take-off
    "near_ground": 4.8,  # metres, at take-off and landing
}


class PlaneModel(FlightModel):
    """The flight of a point mass under the autopilot's guidance. Other airframes fly too, to measure its error.

    The greatest airspeed belongs to the airframe and not to the firmware, so its stock value trusts the mission.
    """

    vehicle, failsafes, extra_commands = "plane", ("return", "continue"), frozenset({Command.TAKEOFF})
    ending: ClassVar[Command]  # what it does after the last item
    turning = TURNING  # the share of a coordinated turn that it makes
    error_factor = 1.0  # above 1 for a model that no logs back
    ignores_excess_speed = False  # if not, it flies the nearest speed within its limits
    keeps_launch_heading = False  # if not, it steers at the take-off's position
    widens_loiters = False  # in thin air
    circles_in_delay = False  # if not, it does not wait once it is armed

    @abstractmethod
    def climb_out(self, pitch_deg: float) -> tuple[float, float, float]:
        """Returns the airspeed, the rate of climb and the least pitch in radians of a take-off."""

    @abstractmethod
    def approach_airspeed(self) -> float:
        """Returns the airspeed of a landing for which no parameter sets one."""

    @abstractmethod
    def loiter_leg(self, leg: Leg, step: Step) -> Leg:
        """Returns what the autopilot makes of a loiter, which comes as the item states it, with an unsigned radius."""

    @abstractmethod
    def return_legs(self, leg: Leg, last: Leg | None) -> Iterator[Leg]:
        """Yields the legs of a return to launch. `leg` has its airspeed and its radius."""

    def waypoint_leg(self, leg: Leg, step: Step) -> Leg:
        """Adds what the autopilot heeds of a waypoint's parameters, which by default is nothing."""
        return leg

    def check_runways(self, takeoff: Runway | None, landing: Runway | None, parameters: Mapping[str, float]) -> None:
        """Raises `InputError` if the autopilot would reject a mission with these ends."""

    def fly(self, steps: Sequence[Step], home_altitude: float, ground: LandingHeight) -> tuple[Flight, list[Pad]]:
        return self.tuned_for(steps).fly_as_tuned(steps, home_altitude), []

    def tuned_for(self, steps: Sequence[Step]) -> Self:
        """Fills in what the parameters leave open. Without an airspeed, it cruises at the first that a step sets."""
        values = {}
        told = next((step.speeds.level for step in steps if step.speeds.level), None)
        if told is not None and "airspeed" not in self.given:
            values = {"airspeed": told, "least_airspeed": min(self.values["least_airspeed"], told)}
        if abs(self.values["loiter_radius"]) <= 1:
            values["loiter_radius"] = self.parameters["loiter_radius"].stock
        return self.with_values(**values)

    def fly_as_tuned(self, steps: Sequence[Step], home_altitude: float, course: Triple | None = None) -> Flight:
        """Flies the steps. With a `course` it is already flying that way, and the error leaves out other airframes."""
        legs = list(self._legs(steps))
        is_under_way = legs[0].kind == ItemKind.WAYPOINT and len(legs) > 1
        self._check_air(legs, legs[1:] if is_under_way else legs, home_altitude)
        start, heading = (legs[0].point, course) if course else self._start(legs)
        if is_under_way:  # it is at its first waypoint already, at the speed of the first leg
            legs[0] = legs[0]._replace(airspeed=legs[1].airspeed, amount=0.0)
        tuning = {
            **self.values,
            "most_tan_bank": math.tan(math.radians(self.values["most_bank"])),
            "loiter_tan_bank": math.tan(math.radians(self.values["loiter_bank"])),
            "loiter_radius": -self.values["loiter_radius"],  # the autopilots count clockwise
            "home_altitude": home_altitude,
        }
        highest = home_altitude + max([start[2], *(leg.point[2] for leg in legs if not math.isnan(leg.point[2]))])
        # How much faster a plane flies in thin air depends on its sensor and on the day: that much again is error.
        thinness = min(max(highest, 0) / 25_000, 0.15)
        errors = {name: term * self.error_factor for name, term in _ERRORS.items()}
        errors["per_stray"] = _ERRORS["per_stray"] + 3 * thinness
        airframes = self._airframes(thinness)[: 1 if course else None]
        return flight_of(flight.fly_plane(legs, start, heading, self.winds, tuning, airframes, errors, MAX_SECONDS))

    def turn_width(self, speed: float) -> float:
        """Returns the width of half a turn at a true airspeed, with its drift. Near the stall it banks by only 25°."""
        load = (self.values["airspeed"] / self.values["least_airspeed"]) ** 2
        tan_bank = min(math.tan(math.radians(self.values["most_bank"])), math.sqrt(max(load**2 - 1, 0.22)))
        return (2 * speed + math.pi * math.hypot(*self.wind)) * speed / (9.81 * tan_bank * TURNING)

    def _airframes(self, thinness: float) -> list[dict[str, float]]:
        """Lists the modelled airframe, and then those whose flights measure its error."""
        usual = {name: value for name, (value, _, _) in _AIRFRAME.items()} | {"turning": self.turning}
        others = [{"veer": _VEER * way} for way in _AIRFRAME["turning"][2]]
        for name, (_, share, ways) in _AIRFRAME.items():
            share *= self.error_factor
            if name in ("speed", "sink"):  # in thin air a descent gains speed
                share += thinness
            for other, way in zip(others, ways, strict=True):
                other[name] = usual[name] * (1 + way * share)
        return [usual | {"veer": 0.0}, *others]

    def _legs(self, steps: Sequence[Step]) -> Iterator[Leg]:
        values, last = self.values, None
        airspeed, least, most = values["airspeed"], values["least_airspeed"], values["most_airspeed"]
        for step in steps:
            if step.command in self.refused_commands:
                raise NotModelledError(step.item, self.refused_commands[step.command])
            asked = step.speeds.level or values["airspeed"]
            if not (self.ignores_excess_speed and step.speeds.level) or least <= asked <= most:
                airspeed = min(max(asked, least), most)
            leg = Leg(step.item, ItemKind.WAYPOINT, step.point, airspeed)
            if step.command == Command.DELAY:
                if self.circles_in_delay and last:
                    yield Leg(
                        step.item, ItemKind.LOITER_TIME, last.point, airspeed, -values["loiter_radius"], step.delay
                    )
                continue
            if step.command == Command.RETURN:
                radius = values["return_radius"] if abs(values["return_radius"]) > 1 else values["loiter_radius"]
                yield from self.return_legs(leg._replace(airspeed=values["airspeed"], radius=-radius), last)
            elif step.command == Command.LAND:
                yield self._landing(leg)
                return
            elif step.command == Command.TAKEOFF:
                yield self._takeoff(leg, step.params[0])
            elif step.command in _LOITERS:
                yield self._loiter(leg, step)
            else:
                yield self.waypoint_leg(leg, step)
            last = leg

    def _takeoff(self, leg: Leg, pitch_deg: float) -> Leg:
        if math.isnan(leg.point[2]):
            raise NotModelledError(leg.item, "the take-off has no altitude: give it the one at which its climb ends")
        airspeed, climb, least_pitch = self.climb_out(pitch_deg)
        pitch = max(math.asin(min(climb / airspeed, 1)), least_pitch)
        gradient = math.tan(min(pitch, math.radians(min(self.values["most_pitch"], 45))))
        return leg._replace(kind=ItemKind.TAKEOFF, airspeed=airspeed, amount=gradient)

    def _landing(self, leg: Leg) -> Leg:
        if math.isnan(sum(leg.point)):
            raise NotModelledError(leg.item, "a plane cannot land where it is: give the landing its place")
        airspeed = self.values["landing_airspeed"] if self.values["landing_airspeed"] > 0 else self.approach_airspeed()
        return leg._replace(kind=ItemKind.LAND, airspeed=max(airspeed, self.values["least_airspeed"]))

    def _loiter(self, leg: Leg, step: Step) -> Leg:
        kind, (amount, second, third, fourth) = _LOITERS[step.command], step.params
        asked, usual = second if kind == ItemKind.LOITER_TO_ALTITUDE else third, self.values["loiter_radius"]
        leg = self.loiter_leg(Leg(leg.item, kind, leg.point, leg.airspeed, abs(asked), amount, True, fourth > 0), step)
        if leg.radius > 1:
            return leg._replace(radius=-math.copysign(leg.radius, asked))
        return leg._replace(radius=abs(usual) if asked < 0 else -usual)

    def _start(self, legs: Sequence[Leg]) -> tuple[Triple, Triple]:
        """Returns the place and the course at which the flight begins."""
        first = legs[0]
        is_launch = first.kind == ItemKind.TAKEOFF
        if not is_launch and (first.kind in (ItemKind.LAND, ItemKind.RETURN) or math.isnan(sum(first.point))):
            reason = "the plane's place before it is unknown: begin with a take-off or a waypoint"
            raise NotModelledError(first.item, reason)
        x, y, z = (0.0, 0.0, 0.0) if is_launch else first.point
        if not is_launch and first.kind != ItemKind.WAYPOINT:  # on the circle
            return (x, y - first.radius, z), (1.0, 0.0, 0.0)
        for leg in [*legs[1:], first] if self.keeps_launch_heading else legs:
            east, north = leg.point[0] - x, leg.point[1] - y
            if (length := math.hypot(east, north)) > 1:
                return (x, y, z), (east / length, north / length, 0.0)
        if is_launch or len(legs) > 1:
            raise NotModelledError(first.item, "the heading from it is unknown: add a waypoint that lies ahead")
        return (x, y, z), (1.0, 0.0, 0.0)

    def _check_air(self, legs: Sequence[Leg], flown_legs: Sequence[Leg], home_altitude: float) -> None:
        """Refuses a wind or an altitude in which the model does not hold."""
        level, rise, (low, high) = math.hypot(*self.wind[:2]), self.wind[2], _ALTITUDES
        if not low <= home_altitude <= high:
            raise InputError(f"home is at {home_altitude:g} m, and navkit's plane flies from {low:g} to {high:g} m")
        way = "sink" if rise > 0 else "climb"
        if abs(rise) > 0.9 * self.values[way]:
            raise InputError(
                f"a vertical wind of {rise:g} m/s is too much for a plane that can {way} at {self.values[way]:g} m/s: "
                "give less wind, or the plane's own parameters"
            )
        for leg in flown_legs:
            if level >= leg.airspeed:
                reason = f"the wind of {level:g} m/s is not below its airspeed of {leg.airspeed:g} m/s: fly faster"
                raise NotModelledError(leg.item, reason)
        for leg in legs:
            if leg.point[2] + home_altitude < low or leg.point[2] + home_altitude > high:
                reason = f"navkit's plane flies from {low:g} to {high:g} m above sea level: move it there"
                raise NotModelledError(leg.item, reason)


def thinness_at(altitude: float) -> float:
    """Returns the true airspeed at an altitude, as a multiple of the equivalent one."""
    return math.exp(altitude / flight.THINNING)
