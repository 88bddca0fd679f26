"""The result of `sorties`: its routes, with the figures of each one's mission."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple, overload

from navkit._utils.dates import time_text
from navkit._utils.html import escaped
from navkit._utils.messages import Argument, warn
from navkit._utils.validate import Triple
from navkit.checking.failsafe import LEAST
from navkit.errors import InputError
from navkit.missions.options import ExportOptions
from navkit.planning import Route

if TYPE_CHECKING:
    from navkit.splitting.cutter import Recut

_HEADINGS = "sortie", "time", "battery", "photos", "items", "return height", "home"


class Sortie(NamedTuple):
    """One flight from a home and back, with the figures of its mission as the autopilot flies it.

    Attributes:
        route: The flight, with its `depart` in a flow that has times.
        time: In seconds.
        battery: The share of a whole battery that it uses, or `None` for a vehicle without an endurance.
        photos: How many it takes.
        items: How many of the autopilot's `max_items` it needs.
        return_height: The metres above home at which its failsafe is proved to return, or `None` if it does not return.
        home: In world coordinates.
        setting: The parameter that must be set for that return, if the file cannot hold it and it was not stated.

    Examples:
        >>> volume = nk.build(nk.Terrain(np.zeros((20, 20)), cell_size=10), voxel_size=2, headroom=60)
        >>> stop = nk.Waypoint((150, 150, 30), actions=nk.Photo())
        >>> (sortie,) = nk.sorties(volume, [stop], (20, 20, 0), vehicle=nk.Hover()).table
        >>> sortie.photos, sortie.return_height
        (1, 15.0)
    """

    route: Route
    time: float
    battery: float | None
    photos: int
    items: int
    return_height: float | None
    home: Triple
    setting: str


@dataclass(frozen=True, eq=False, repr=False)
class Sorties(Sequence[Route]):
    """The routes that do one job together, in order. `export` writes a numbered file for each, and `print` a table.

    Attributes:
        ok: Whether they may be flown, and do all of the job. Otherwise there are none.
        message: What they take and what the autopilot must be set to, or else what cannot be done and why.
        table: A `Sortie` for each route, with its time, battery, photos, return height and home.

    Examples:
        >>> volume = nk.build(nk.Terrain(np.zeros((20, 20)), cell_size=10), voxel_size=2, headroom=60)
        >>> flights = nk.sorties(volume, [(150, 150, 30)], (20, 20, 0), vehicle=nk.Hover(endurance=30))
        >>> flights.ok, flights.message[:35]
        (False, 'No battery reaches the point via[0]')
    """

    ok: bool
    message: str
    table: tuple[Sortie, ...] = ()
    _recut: Recut | None = None

    def planned_for(self, is_dji: bool) -> tuple[str | None, str | None]:
        """Returns the autopilot and the model given to `sorties`, if they suit that kind of file. It is internal."""
        autopilot, model = self._recut.options.named if self._recut else (None, None)
        return (autopilot, model) if (autopilot == "dji") == is_dji else (None, None)

    def fitted_to(self, options: ExportOptions) -> Sorties:
        """Returns the same job as it is cut for these options of `export`, which may not be `ok`. It is internal."""
        other = self._recut.cut(options) if self._recut else None
        return self if other is None else other

    def written_with(self, options: ExportOptions) -> Sorties:
        """Fits them for `export`, and tells of a table that is no longer the one the user holds. It is internal."""
        fitted = self.fitted_to(options)
        if not fitted.ok or repr(fitted) == repr(self):
            return fitted
        homes, earlier = ([row.home for row in each.table] for each in (fitted, self))
        has_moved = homes != earlier and len({*homes, *earlier}) > 1
        heights, told = ([row.return_height for row in each.table] for each in (fitted, self))
        if has_moved or (heights != told and settings_in_words(fitted.table)):
            raise InputError(
                f"these options need other {'homes' if has_moved else 'return heights'} than the table of the sorties "
                f"gives, so it is not safe to fly by: give the same options to sorties, for this one.\n{fitted}"
            )
        warn(f"the sorties were fitted again for these options, and the files are those of this table:\n{fitted}")
        return fitted

    def options_for(self, index: int, options: ExportOptions) -> ExportOptions:
        """Adds one sortie's return height to the options that these were fitted to. It is internal."""
        assert self._recut is not None
        own, sortie = self._recut.completed(options), self.table[index]
        if (settings := settings_in_words(self.table)) and not own.may_raise_return:
            highest = Argument("return_height", max(each.return_height or 0 for each in self.table))
            raise InputError(
                f"no mission is written. {settings} Give {Argument('return_height', LEAST)} if you will do so before "
                f"each flight, or set one height for all and give that, as with {highest}."
            )
        own.return_height = sortie.return_height
        return own

    @overload
    def __getitem__(self, index: int) -> Route: ...
    @overload
    def __getitem__(self, index: slice) -> tuple[Route, ...]: ...
    def __getitem__(self, index: int | slice) -> Route | tuple[Route, ...]:
        return tuple(sortie.route for sortie in self.table)[index]

    def __len__(self) -> int:
        return len(self.table)

    def __repr__(self) -> str:
        if not self.ok:
            return f"Sorties(not ok: {self.message})"
        rows = [_HEADINGS, *(_cells(number, sortie) for number, sortie in enumerate(self.table, 1))]
        if departures := [time_text(route.depart) for route in self if route.depart is not None]:
            rows = [(*row, text) for row, text in zip(rows, ["depart", *departures], strict=True)]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        return "\n".join("  ".join(map(str.rjust, row, widths)) for row in rows)

    def _repr_html_(self) -> str:
        return f"<pre>{escaped(self)}</pre>" + (f"<p>{escaped(self.message)}</p>" if self.ok else "")


def settings_in_words(table: Sequence[Sortie]) -> str:
    """Says what must be set before the flights, if anything."""
    settings = ", ".join(f"{each.setting} for sortie {number}" for number, each in enumerate(table, 1) if each.setting)
    return settings and f"A return is NOT safe with the stock settings, which the file cannot change: set {settings}."


def as_minutes(seconds: float) -> str:
    return "{}:{:02}".format(*divmod(round(seconds), 60))


def _cells(number: int, sortie: Sortie) -> tuple[str, ...]:
    battery = "-" if sortie.battery is None else f"{sortie.battery:.0%}"
    height = "-" if sortie.return_height is None else f"{sortie.return_height:g} m"
    home = ", ".join(f"{coordinate:.0f}" for coordinate in sortie.home)
    return str(number), as_minutes(sortie.time), battery, str(sortie.photos), str(sortie.items), height, home
