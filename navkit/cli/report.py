"""A command's result in words, and as JSON."""

from __future__ import annotations

import dataclasses
from collections.abc import Mapping, Sequence
from itertools import zip_longest
from typing import Any, NamedTuple

import numpy as np

import navkit as nk
from navkit._utils.dates import as_json, time_text
from navkit._utils.validate import Floats
from navkit.checking.api import worst_of
from navkit.cli.jobs.outputs import Cut, Written
from navkit.geometry import Source, geodesy
from navkit.planning.route import with_any_battery
from navkit.readers.windows import MapFile, frame_of
from navkit.surveying.result import route_of
from navkit.volume.building.common_crs import in_one_frame

_EXIT_STATUS = {"clear": 0, "not clear": 1, "unproved": 3}


class Report(NamedTuple):
    """What a command prints, as text or as JSON."""

    text: str
    record: dict[str, Any]
    exit_status: int = 0


def route_report(route: nk.Route | nk.CoveragePlan | None, written: Written, *, with_points: bool) -> Report:
    """Reports a route and the files that were written. A view of a map alone has no route."""
    lines, record = [], dict[str, Any](ok=True)
    if isinstance(route, nk.CoveragePlan):
        record = _plan_record(route)
        lines = [f"{record['status']}: {route.message}"]
    elif route is not None:
        lines, record = [f"{route.status.name}: {route.message}"], _route_record(route)
        if with_points:
            lines += [f"{x!r:>22} {y!r:>22} {z!r:>22}" for x, y, z in route.points.tolist()]
    if written.cuts and route is not None:
        lines, record = _with_sorties(route, written.cuts, record)
    if written.missions:
        record["mission"] = written.missions[0].message
    lines += dict.fromkeys(mission.message for mission in written.missions)
    lines += [f"Wrote {file}" for file in written.files]
    return Report("\n".join(lines), record | {"files": written.files}, 0 if record["ok"] else 1)


def with_departures(report: Report, found: nk.Departures) -> Report:
    """Adds the duration for each time of departure."""
    lines, rows = [report.text], []
    for time, seconds, is_planned in zip(found.times, found.durations.tolist(), found.is_planned.tolist(), strict=True):
        duration = seconds if np.isfinite(seconds) else None
        rows.append({"depart": as_json(time), "duration": duration, "is_planned": is_planned})
        words = "no route" if duration is None else f"{'' if is_planned else 'about '}{duration:.0f} s"
        lines.append(f"{time_text(time)}  {words}{' (best)' * bool(found and time == found.route.depart)}")
    return report._replace(text="\n".join(lines), record=report.record | {"departures": rows})


def _with_sorties(
    flight: nk.Route | nk.CoveragePlan, cuts: Sequence[Cut], record: dict[str, Any]
) -> tuple[list[str], dict[str, Any]]:
    """Reports the sorties that take a flight's place, with a table for each mission among the outputs."""
    first = cuts[0].sorties
    status = "SUCCESS" if first.ok else "INFEASIBLE"
    lines = [f"{status}: {first.message}"]
    if isinstance(flight, nk.CoveragePlan) and first.ok:
        lines.insert(1, f"They cover {flight.coverage:.1%} of the {'area' if flight.outlines else 'surface'}.")
    rows = []
    for sorties, files, missions in cuts if first.ok else ():
        lines += [f"For {files[0]} and on: {sorties.message}"] if sorties is not first else []
        lines.append(repr(sorties))
        for sortie, file, mission in zip_longest(sorties.table, files, missions):
            figures = {name: value for name, value in sortie._asdict().items() if name != "route"}
            figures["depart"] = _route_record(sortie.route)["depart"]
            rows.append(figures | {"file": file and str(file), "mission": mission and mission.message})
    lines += [f"{row['file']}: {row['mission']}" for row in rows if row["file"]]  # with what each needs to be set
    whole = _route_record(with_any_battery(route_of(flight)))
    return lines, record | whole | {"status": status, "ok": first.ok, "message": first.message, "sorties": rows}


def _route_record(route: nk.Route) -> dict[str, Any]:
    return {
        "status": route.status.name,
        "ok": route.ok,
        "message": route.message,
        "length": route.length if route.ok else None,
        "cost": route.cost if route.ok else None,
        "duration": None if route.trajectory is None else route.trajectory.duration,
        "depart": None if route.depart is None else as_json(route.depart),
        "battery": route.battery,
        "radius": route.radius,
        "spare": route.spare,
        "domain": route.domain,
        "order": list(route.order),
        "points": route.points.tolist(),
        "stats": route.stats._asdict(),
    }


def _plan_record(plan: nk.CoveragePlan) -> dict[str, Any]:
    return _route_record(plan.route) | {
        "status": "SHORTFALL" if plan.route.ok and not plan.ok else plan.route.status.name,
        "ok": plan.ok,
        "message": plan.message,
        **_coverage_record(plan),
        "photos": len(plan.photos),
        "gsd": plan.gsd,
    }


def _coverage_record(found: nk.CoveragePlan | nk.Coverage) -> dict[str, Any]:
    return {"coverage": found.coverage, "missed": {each.reason: each.share for each in found.missed}}


def check_report(checks: Mapping[str, nk.Check], seen: nk.Coverage | None, files: list[str]) -> Report:
    """Reports the answer for each mission's file. The worst is that of the whole."""
    records = [{"file": name} | _check_record(result) for name, result in checks.items()]
    line = "{file}: {status}: {message}" if len(checks) > 1 else "{status}: {message}"
    lines = [*map(line.format_map, records), *([seen.message] if seen else []), *(f"Wrote {file}" for file in files)]
    worst = worst_of(list(checks.values()))
    record = _check_record(worst) | ({"missions": records} if len(checks) > 1 else {}) | {"files": files}
    return Report("\n".join(lines), record | (_coverage_record(seen) if seen else {}), _EXIT_STATUS[worst.verdict])


def _check_record(result: nk.Check) -> dict[str, Any]:
    fields = dataclasses.asdict(result)
    record = {name: fields[name] for name in ("ok", "message", "item", "failed_at", "latlon", "home")}
    return {"status": result.verdict.upper().replace(" ", "_"), **record}


def volume_report(volume: nk.Volume) -> Report:
    volume.verify()
    facts = {
        "bounds": volume.bounds.tolist(),
        "voxel_size": volume.voxel_size,
        "chunk_size": volume.chunk_size,
        "radius_tiers": list(volume.radius_tiers),
        "hierarchy": volume.has_hierarchy,
        "crs": volume.crs and volume.crs.name,
        "water_levels": [body.level for body in volume.water],
        "nbytes": volume.nbytes,
        "digest": volume.digest,
    }
    return _listed(facts)


def source_report(source: nk.Mesh | nk.Points | nk.Terrain | nk.Voxels) -> Report:
    return _extent_report(repr(source), source.bounds, source.crs)


def tiles_report(items: Sequence[Source | MapFile]) -> Report:
    """Describes tiles, or one file that is too large to read whole, in plan."""
    crs = frame_of(items).crs
    boxes = [
        item.extent_in(crs) if isinstance(item, MapFile) else in_one_frame([item], crs)[0][0].bounds[:, :2]
        for item in items
    ]
    extent = np.array([np.min(boxes, axis=(0, 1)), np.max(boxes, axis=(0, 1))])
    return _extent_report(f"{len(items)} tiles" if len(items) > 1 else "1 tile", extent, crs)


def _extent_report(name: str, bounds: Floats, crs: Any) -> Report:
    facts = {
        "source": name,
        "bounds": bounds.round(6).tolist(),
        "size": (bounds[1] - bounds[0]).round(6).tolist(),
        "crs": crs and crs.name,
    }
    if crs is not None:
        lon, lat = geodesy.moved(bounds[:, :2].mean(axis=0), crs, geodesy.WGS84).tolist()
        facts["middle_latlon"] = [round(lat, 7), round(lon, 7)]
    return _listed(facts)


def _listed(facts: dict[str, Any]) -> Report:
    return Report("\n".join(f"{name}: {fact}" for name, fact in facts.items()), facts)
