"""Places on a route."""

from __future__ import annotations

from numpy.typing import ArrayLike

from navkit import _checks
from navkit._checks import Triple
from navkit.errors import InputError
from navkit.geometry._fixed import Fixed

MAX_HOLD = 1e6  # seconds; float64 times then still resolve a nanosecond


class Waypoint(Fixed):
    """A start, a goal or a `via` point, with how a vehicle must meet it.

    Args:
        place: A world point, (x, y, z).
        heading_deg: The compass heading to face there: 0 is north (+y), and 90 is east (+x).
        velocity: In metres a second, (x, y, z). By default a vehicle is at rest at the ends, and flies through a `via`
            point as it best can.
        hold: Seconds to hover there.
    """

    __slots__ = ("heading_deg", "hold", "place", "velocity")

    def __init__(
        self, place: ArrayLike, heading_deg: float | None = None, velocity: ArrayLike | None = None, hold: float = 0
    ) -> None:
        self.place: Triple = _checks.point(place, "place")
        self.heading_deg = None if heading_deg is None else _checks.number(heading_deg, "heading_deg")
        self.velocity: Triple | None = None if velocity is None else _checks.point(velocity, "velocity")
        self.hold = _checks.not_negative(hold, "hold")
        if self.hold > MAX_HOLD:
            raise InputError(f"hold must be at most {MAX_HOLD:.0f} seconds, not {self.hold:g}")
        if self.hold and any(self.velocity or ()):
            raise InputError("a Waypoint cannot have both a hold and a velocity")

    @property
    def is_plain(self) -> bool:
        """Whether it is no more than its place."""
        return self.heading_deg is None and self.velocity is None and not self.hold

    def __repr__(self) -> str:
        given = {"heading_deg": self.heading_deg, "velocity": self.velocity, "hold": self.hold or None}
        options = "".join(f", {name}={value}" for name, value in given.items() if value is not None)
        return f"Waypoint({self.place}{options})"
