"""A mission as the QGC WPL 110 text that Mission Planner reads.

pymavlink writes only six decimals of a degree, which would move a waypoint by several centimetres.
"""

from __future__ import annotations

from navkit.autopilots.mission import Command, Frame, Mission, MissionItem
from navkit.missions.options import ExportOptions


def write(mission: Mission, options: ExportOptions) -> bytes:
    home = mission.home
    assert home is not None
    items = [MissionItem(Command.WAYPOINT, Frame.SEA_LEVEL, lat=home.lat, lon=home.lon, alt=home.alt), *mission.items]
    lines = ["QGC WPL 110"]
    for number, item in enumerate(items):
        cells = [str(number), str(int(number == 0)), str(int(item.frame)), str(int(item.command))]
        cells += [f"{value:.6f}" for value in item.params]
        lines.append("\t".join([*cells, f"{item.lat:.7f}", f"{item.lon:.7f}", f"{item.alt:.2f}", "1"]))
    return "\n".join(lines).encode() + b"\n"
