"""How planning ends, and a failure as data: its status, cause, place and remedies."""

from __future__ import annotations

import enum
from collections.abc import Iterable
from typing import NamedTuple

from navkit._utils.messages import Argument
from navkit._utils.validate import Triple


class Status(enum.Enum):
    """How planning ended. Only `SUCCESS` may be flown.

    `INFEASIBLE` means that there is a way, but none was found that this vehicle can follow.

    Examples:
        >>> volume = nk.build(nk.Sphere((0, 0, 0), 2), padding=5)
        >>> nk.plan(volume, (-5, 0, 0), (0, 0, 0)).status
        <Status.GOAL_OCCUPIED: 'goal_occupied'>
    """

    SUCCESS = "success"
    START_OCCUPIED = "start_occupied"
    GOAL_OCCUPIED = "goal_occupied"
    OUT_OF_BOUNDS = "out_of_bounds"
    UNREACHABLE = "unreachable"
    EXPANSION_LIMIT = "expansion_limit"
    INFEASIBLE = "infeasible"


class Remedy(NamedTuple):
    """One thing to change. `str` gives it in words.

    Attributes:
        action: What to do, with `{}` where the argument is named.
        argument: The name of an argument of `plan`, `build` or the vehicle, if the remedy is about one.
        value: What to set that to, if it is known.

    Examples:
        >>> print(nk.Remedy("pass {}", "domain", "underwater"))
        pass domain='underwater'
    """

    action: str
    argument: str | None = None
    value: object = None

    def __str__(self) -> str:
        if self.argument is None:
            return self.action
        return self.action.format(Argument(self.argument, self.value, is_noun=True))


class Failure(NamedTuple):
    """Why there is no route.

    Attributes:
        status: How planning ended.
        cause: What stopped it, in one or more sentences.
        place: Where, if at one place.
        remedies: Alternatives, of which one may be enough.
        notes: Further sentences that may help.

    Examples:
        >>> volume = nk.build(nk.Sphere((0, 0, 0), 2), padding=5)
        >>> failure = nk.plan(volume, (-5, 0, 0), (0, 0, 0)).failure
        >>> failure.place, [remedy.argument for remedy in failure.remedies]
        ((0.0, 0.0, 0.0), [None, 'snap', 'voxel_size'])
    """

    status: Status
    cause: str
    place: Triple | None = None
    remedies: tuple[Remedy, ...] = ()
    notes: tuple[str, ...] = ()

    @property
    def message(self) -> str:
        """All of it in words."""
        choices = [str(remedy) for remedy in self.remedies]
        if len(choices) > 1:
            choices[-1] = f"or {choices[-1]}"
        advice = ", ".join(choices)
        return " ".join(filter(None, [self.cause, advice and f"{advice[0].upper()}{advice[1:]}.", *self.notes]))

    def with_notes(self, *notes: str) -> Failure:
        """Returns the same failure with more notes."""
        return self._replace(notes=(*self.notes, *notes))


def as_text(point: Iterable[float], is_exact: bool = False) -> str:
    """Writes a point as it was typed. A computed coordinate, known by its many digits, is rounded to a millimetre."""

    def shown(value: float) -> float:
        if is_exact or float(f"{value:.12g}") == value:
            return value
        return round(value, 3) if abs(value) >= 1 else float(f"{value:.3g}")

    return f"({', '.join(f'{shown(coordinate) + 0.0:.15g}' for coordinate in point)})"
