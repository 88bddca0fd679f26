"""The report's words and tables. All text passes through `escape`."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from html import escape
from itertools import cycle

import numpy as np

from navkit._utils.validate import Floats
from navkit.geometry.georeference import Georeference
from navkit.inspection.measure import Coverage
from navkit.splitting.result import as_minutes
from navkit.surveying.measure import percent
from navkit.surveying.result import CoveragePlan
from navkit.view.canvas import SERIES
from navkit.view.inputs import ViewInputs
from navkit.view.reporting.flights import ReportedFlight
from navkit.view.reporting.measures import Extreme, Measures, lowest_ground, share_flown
from navkit.view.reporting.settings import parameters_of, settings_of
from navkit.view.reporting.side_view import side_view
from navkit.volume import Volume

_OPEN_ROWS = 40  # waypoints in all, up to which their lists are unfolded
_ALL_KNOWN = 0.995


@dataclass
class Page:
    """Writes the sections of a report. `measures` has an entry for each flight."""

    volume: Volume
    flights: Sequence[ReportedFlight]
    measures: Sequence[Measures | None]
    inputs: ViewInputs
    earth: Georeference | None

    @property
    def _rows(self) -> list[tuple[ReportedFlight, Measures | None, str]]:
        return list(zip(self.flights, self.measures, cycle(SERIES)))

    @cached_property
    def verdict(self) -> tuple[str, str, list[str]]:
        """The banner's style, its headline and its reasons. Only proved missions that do the whole job are green."""
        inputs, missions = self.inputs, sum(flight.mission is not None for flight in self.flights)
        faults = [(flight.name, *flight.fault[:2]) for flight in self.flights if flight.fault]
        reasons = [f"{name}: {status}: {message}" for name, status, message in faults]
        reasons += [each.message for each in inputs.failed_sorties]
        reasons += [each.message for each in inputs.checks if not each.ok]
        if missions > len(faults) > 0:
            reasons.insert(0, f"Only {missions - len(faults)} of {missions} missions are proved clear.")
        if reasons:
            statuses = {status for _, status, _ in faults}
            cause = "not clear" if "NOT_CLEAR" in statuses else "not proved" if missions else "no route"
            return "failed", f"DO NOT FLY: {'not proved' if cause == 'no route' and not faults else cause}", reasons
        is_cut = inputs.sorties or missions > 1
        if short := [plan.message for plan in inputs.plans if not (plan.ok or (plan.needs_sorties and is_cut))]:
            return "failed", "DO NOT FLY: the plan falls short", short
        if not missions:
            text = "No autopilot's mission was checked for this page. Export one, and make the report of that."
            return "planned", "Planned only: not proved as a mission", [text, *self._planned]
        if gaps := list(self._gaps()):
            return "planned", "Not all of the job is proved", [*gaps, "What is shown is proved clear.", *self._warnings]
        subject = "The mission is" if missions == 1 else f"All {missions} missions are"
        text = "The proof holds only with the settings below, and for what the map shows."
        if late := [flight.name for flight in self.flights if flight.lacks_takeoff]:
            gap = f"The way from home to the first waypoint is not checked, for lack of a take-off: {', '.join(late)}."
            return "proved", f"{subject} proved clear from the first waypoint", [gap, text, *self._warnings]
        return "proved", f"{subject} proved clear", [text, *self._warnings]

    def _gaps(self) -> Iterator[str]:
        """Yields what missions that are clear still leave open."""
        distinct = {flight.mission.items for flight in self.flights if flight.mission}
        if len(distinct) < len(self.inputs.routes):
            yield f"There are {len(self.inputs.routes)} routes, and missions for only {len(distinct)}."
        for plan in self.inputs.plans:
            if (share := share_flown(plan, self.flights)) < 1:
                yield (
                    f"The missions fly only {math.floor(100 * share)}% of the plan, so its coverage does not hold: "
                    "a sortie is missing, or they are of another plan."
                )
        for flight in self.flights:
            if flight.mission and flight.mission.battery is not None and flight.battery is None:
                yield (
                    f"{flight.name}: the battery is not proved to last, since the flight or the wind is not as it was "
                    "exported. Plan and export it again, or report a check with an endurance."
                )

    @property
    def _warnings(self) -> list[str]:
        """What `export` and `check` warned of, each once."""
        sources = [each for flight in self.flights for each in (flight.mission, flight.answer) if each is not None]
        return list(dict.fromkeys(f"Warning: {text}" for each in sources for text in each.warnings))

    @property
    def _planned(self) -> list[str]:
        return [each.message for each in self.inputs.sorties or self.inputs.routes[:1]]

    def banner(self) -> str:
        style, headline, reasons = self.verdict
        return f'<header class="verdict {style}"><strong>{escape(headline)}</strong>{_paragraphs(reasons)}</header>'

    def figures(self) -> str:
        cards = (
            f"<div><dt>{name}</dt><dd><b>{escape(value)}</b><small>{escape(note)}</small></dd></div>"
            for name, value, note in self._figures()
        )
        return f'<dl class="figures">{"".join(cards)}</dl>'

    def _figures(self) -> Iterator[tuple[str, str, str]]:
        rows = [(flight, found) for flight, found, _ in self._rows if found]
        if near := [(flight, found.nearest) for flight, found in rows if found.nearest]:
            flight, least = min(near, key=lambda pair: pair[1].value)
            yield "Least clearance", _down(least.value), self._where(flight, least)
        is_wet = all(flight.is_underwater for flight in self.flights)
        name, floor = f"Greatest height above {'seabed' if is_wet else 'ground'}", "seabed" if is_wet else "ground"
        if high := [(flight, found.highest) for flight, found in rows if found.highest and found.over_ground > 0.5]:
            flight, most = max(high, key=lambda pair: pair[1].value)
            known = min(found.over_ground for _, found in rows)
            gap = f" The map lacks the {floor} under part of the way." if known < _ALL_KNOWN else ""
            yield name, _up(most.value), self._where(flight, most) + gap
        elif rows:
            rise = max(found.points[:, 2].max() - found.points[0, 2] for _, found in rows)
            yield name, "not known", f"The map lacks the {floor}. The flight rises {_up(rise)} above its start."
        if deep := [(flight, found.deepest) for flight, found in rows if found.deepest]:
            flight, most = max(deep, key=lambda pair: pair[1].value)
            yield "Greatest depth", _up(most.value), self._where(flight, most)
        length = f"{sum(found.distances[-1] for _, found in rows):,.0f} m"
        if times := [flight.seconds for flight, _ in rows if flight.seconds is not None]:
            count = f" in {len(rows)} flights" if len(rows) > 1 else ""
            yield "Time (min:s)", as_minutes(sum(times)), f"For {length}{count}."
        elif rows:
            yield "Length", length, ""
        if used := [flight.battery for flight in self.flights if flight.battery is not None]:
            most_used = "The most of any flight. " * (len(self.flights) > 1)
            yield "Battery", f"{max(used):.0%}", f"{most_used}An estimate: allow at least 10% for its error."
        for each in self._covered:
            whole = "area" if getattr(each, "outlines", ()) else "surface"
            if self._is_only_planned(each):
                note = f"Of the {whole}, if all of the plan were flown. This page proves no such flight."
                yield "Planned coverage", percent(each.coverage), note
            else:
                note = f"Of the {whole}{', as planned' * isinstance(each, CoveragePlan)}."
                yield "Coverage", percent(each.coverage), note

    def _is_only_planned(self, covered: CoveragePlan | Coverage) -> bool:
        return isinstance(covered, CoveragePlan) and self.verdict[0] != "proved"

    @property
    def _covered(self) -> list[CoveragePlan | Coverage]:
        plans = [plan for plan in self.inputs.plans if plan.route.ok or plan.needs_sorties]
        return [*plans, *(each for each in self.inputs.inspected if isinstance(each, Coverage))]

    def _place(self, point: Floats) -> list[str]:
        if self.earth is None:
            return [f"{value:.1f}" for value in point[:2]]
        return [f"{value:.7f}" for value in self.earth.to_latlon(point)[:2]]

    def _where(self, flight: ReportedFlight, extreme: Extreme) -> str:
        parts = [flight.name] if len(self.flights) > 1 else []
        if flight.flown:
            item = flight.flown.flight.items[extreme.row]
            mark = next((mark for mark in flight.marks if mark.item == item and "waypoint" in mark.kind), None)
            parts.append(f"flight to waypoint {mark.number}" if mark else flight.flown.name_at(extreme.row))
        parts.append(f"after {extreme.distance:,.0f} m")
        return f"At {', '.join(self._place(extreme.point))}, z = {extreme.point[2]:.1f} m: {', '.join(parts)}."

    def table(self) -> str:
        """Compares several flights."""
        if len(self.flights) < 2:
            return ""
        rows = []
        for flight, found, colour in self._rows:
            status = "proved" if flight.mission else "planned"
            status = f'<span class="bad">{escape(flight.fault[0])}</span>' if flight.fault else status
            height = settings_of(flight).get("Return height", "").partition(" above")[0]
            if flight.sortie and flight.sortie.return_height is not None:
                height = f"{flight.sortie.return_height:g} m"
            is_high = found and found.highest and found.over_ground > 0.5
            rows.append(
                [
                    _swatch(colour) + escape(flight.name),
                    status,
                    "" if flight.seconds is None else as_minutes(flight.seconds),
                    "" if flight.battery is None else f"{flight.battery:.0%}",
                    f"{found.distances[-1]:,.0f} m" if found else "",
                    _down(found.nearest.value) if found and found.nearest else "",
                    _up(found.highest.value) if found and found.highest and is_high else "",
                    height,
                ]
            )
        names = (
            "Flight",
            "Verdict",
            "Time",
            "Battery",
            "Length",
            "Least clearance",
            "Most above ground",
            "Return height",
        )
        return _table(names, rows)

    def settings(self) -> str:
        """Lists the settings: once what all flights share, and then what differs."""
        flown = [(flight, settings_of(flight), colour) for flight, _, colour in self._rows if flight.flown]
        if not flown:
            return ""
        shared = {key: text for key, text in flown[0][1].items() if all(own.get(key) == text for _, own, _ in flown)}
        heading = (
            "Settings that the autopilot must have" if self.verdict[0] != "failed" else "Settings that were assumed"
        )
        parts = [f'<section class="whole"><h2>{heading}</h2>{_facts(shared)}</section>']
        if keys := list(dict.fromkeys(key for _, own, _ in flown for key in own if key not in shared)):
            rows = [
                [_swatch(colour) + escape(flight.name), *(escape(own.get(key, "")) for key in keys)]
                for flight, own, colour in flown
            ]
            parts.append(_table(["Flight", *keys], rows, "own"))
        lists: dict[tuple[tuple[str, str], ...], list[str]] = {}
        for flight, _, _ in flown:
            assert flight.flown is not None
            lists.setdefault(tuple(parameters_of(flight.flown)), []).append(flight.name)
        for parameters, names in lists.items():
            if parameters:
                items = "".join(
                    f"<li>{escape(text)}{' <b>yours</b>' * (by == 'yours')}</li>" for text, by in parameters
                )
                which = f" for {', '.join(names)}" if len(lists) > 1 else ""
                note = "<small>They are stock unless marked. Names in brackets are those of older releases.</small>"
                title = f"<h3>Parameters that the flight model assumes{escape(which)}</h3>"
                parts.append(f'<div class="whole">{title}{note}<ul class="parameters">{items}</ul></div>')
        return "".join(parts)

    def coverage(self) -> str:
        parts = []
        for each in self._covered:
            facts = {"Planned, and not proved" if self._is_only_planned(each) else "Covered": percent(each.coverage)}
            facts |= {f"Missed: {miss.reason}": percent(miss.share) for miss in each.missed}
            if isinstance(each, CoveragePlan):
                facts |= {"Photos": f"{len(each.photos):,}"} if each.photos else {}
                facts |= {"GSD": f"{100 * each.gsd:.3g} cm a pixel"} if each.gsd else {}
            is_outdated = getattr(each, "needs_sorties", False)  # its message asks for what has been done
            parts.append(_facts(facts) + _paragraphs([] if is_outdated else [each.message]))
        return f'<section class="whole"><h2>Coverage</h2>{"".join(parts)}</section>' if parts else ""

    def key(self) -> str:
        names = (f"<span>{_swatch(colour)}{escape(flight.name)}</span>" for flight, _, colour in self._rows)
        return f'<p class="key">{"".join(names)}</p>' if len(self.flights) > 1 else ""

    def profiles(self) -> str:
        parts = []
        for flight, found, colour in self._rows:
            if found:
                title = f"Profile of {flight.name}" if len(self.flights) > 1 else "Profile"
                notes = []
                if found.nearest and len(self.flights) > 1:
                    notes.append(f"Least clearance: {_down(found.nearest.value)}. {self._where(flight, found.nearest)}")
                if flight.mission and flight.answer:
                    message = flight.answer.message
                    notes += [message, *(text for text in flight.answer.warnings if text not in message)]
                picture = f"<h2>{escape(title)}</h2>{side_view(flight, found, colour)}"
                parts.append(f'<section class="whole">{picture}{_paragraphs(notes)}</section>')
        return "".join(parts)

    def waypoints(self) -> str:
        is_open = sum(len(flight.marks) for flight in self.flights) <= _OPEN_ROWS
        parts = []
        for flight in (flight for flight in self.flights if flight.marks):
            points = np.array([mark.point for mark in flight.marks])
            places = self.earth.to_latlon(points) if self.earth else points
            digits, is_dji = 7 if self.earth else 2, flight.mission and flight.mission.aircraft
            rows = [
                [
                    str(mark.number),
                    str(mark.item) if is_dji else "",
                    mark.kind,
                    *(f"{value:.{digits}f}" for value in place[:2]),
                    mark.altitude or f"z = {mark.point[2]:.1f} m",
                    f"{height:.1f} m" if math.isfinite(height) else "",
                ]
                for mark, place, height in zip(
                    flight.marks, places, points[:, 2] - lowest_ground(self.volume, points), strict=True
                )
            ]
            axes = ("Latitude", "Longitude") if self.earth else ("x", "y")
            floor = "Above seabed" if flight.is_underwater else "Above ground"
            table = _table(("No.", "Item in messages", "Kind", *axes, "Altitude", floor), rows)
            summary = f"{len(rows)} {'waypoints' if flight.mission else 'corners'}"
            summary += f" of {escape(flight.name)}" * (len(self.flights) > 1)
            parts.append(f"<details{' open' * is_open}><summary>{summary}</summary>{table}</details>")
        if not parts:
            return ""
        note = "" if is_open else "<small>A list is printed only if you unfold it.</small>"
        return f"<h2>Waypoints</h2>{note}{''.join(parts)}"

    def footer(self) -> str:
        volume = self.volume
        system = f", in {volume.crs.name}" if volume.crs else ""
        text = (
            f"The map has voxels of {volume.voxel_size:g} m{system}, and z is its own height. Clearance is measured "
            "from the vehicle's centre to the nearest voxel, without take-offs, landings and failsafe returns. Heights "
            "above ground are those of the modelled flight, without its error. Without a terrain, they may be "
            "up to a voxel too great. What the map lacks is not checked."
        )
        return f"<h2>How it is measured</h2><small>{escape(text)}</small>"


def _down(metres: float) -> str:
    """Rounds a clearance, so that it never looks larger than it is."""
    digits = 2 if metres < 1 else 1
    return f"{math.floor(metres * 10**digits + 1e-6) / 10**digits:.{digits}f} m"


def _up(metres: float) -> str:
    return f"{math.ceil(metres * 10 - 1e-3) / 10:.1f} m"


def _swatch(colour: str) -> str:
    return f'<i class="swatch" style="background:{colour}"></i>'


def _paragraphs(texts: Iterable[str]) -> str:
    return "".join(f"<p>{escape(text)}</p>" for text in texts)


def _facts(facts: Mapping[str, str]) -> str:
    rows = "".join(f"<tr><th>{escape(name)}</th><td>{escape(text)}</td></tr>" for name, text in facts.items())
    return f'<table class="facts">{rows}</table>'


def _table(names: Sequence[str], rows: Sequence[Sequence[str]], style: str = "") -> str:
    """Makes a table of cells that are markup already, without its empty columns."""
    columns = [column for column in range(len(names)) if any(row[column] for row in rows)]
    head = "".join(f"<th>{names[column]}</th>" for column in columns)
    body = "".join(f"<tr>{''.join(f'<td>{row[column]}</td>' for column in columns)}</tr>" for row in rows)
    return f'<div class="scroll {style}"><table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table></div>'
