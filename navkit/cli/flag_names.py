"""The library's messages name Python's arguments. Without a job file, whose keys those are, they name flags."""

from __future__ import annotations

import re
from collections.abc import Collection

from navkit._utils.messages import Argument

# By Python's spelling: the arguments whose flags have another name, or another form of value.
_EXCEPTIONS = {
    "origin=LatLon(lat, lon, alt)": "--origin LAT,LON,ALT",
    "LatLon(lat, lon, alt)": "--latlon",
    "AboveGround(where, height)": "--above-ground",
    "water=Water(level=0)": "--water 0",
    "water=Water(level=...)": "--water Z",
    "units='m' or 'ft'": "--zone-units m or ft",
    "above='ground'": "--zone-above ground",
    "above='datum'": "--zone-above datum",
    "kind='ceiling'": "--ceilings",
    "kind='no-fly'": "--no-fly",
    "kind='keep-in'": "--keep-in",
}


def as_flag(argument: Argument, flags: Collection[str]) -> str:
    """Spells an argument as one of `flags` with its value, or as Python does if it has no flag."""
    if argument.in_python() in _EXCEPTIONS:
        return _EXCEPTIONS[argument.in_python()]
    value = argument.value
    flag = ("--no-" if value is False else "--") + argument.name.replace("_", "-")
    if flag not in flags:
        return argument.in_python()
    if value is None or isinstance(value, bool):
        return flag
    parts = value if isinstance(value, tuple | list) else [value]
    return f"{flag} " + ",".join(f"{part:.15g}" if isinstance(part, float) else str(part) for part in parts)


_START, _END = r"(?<![\w/\\.-])", r"(?![\w/\\-]|\.\w)"  # not in a file's name
_VALUED = (
    "altitude|autopilot|crs|domain|failsafe|fill|headroom|home|offset|order|padding|parameters|snap|spare|units|"
    "unknown|up|water"
)
_FLAGS = {
    r"origin=LatLon\(lat, lon, alt\)": "--origin LAT,LON,ALT",
    r"the place as LatLon\(lat, lon, alt\)": "--latlon",
    r"water=Water\(level=0\)": "--water 0",
    r"water=Water\([^)]*\)": "--water Z",
    r"vehicle='copter' or 'plane'": "--vehicle copter or plane",
    r"return_height=(\d+)": r"--return-height \1",
    r"position_error to check": "--position-error",
    r"give home": "give --home",
    r"set its up axis": "give --up",
    r"depths=True": "--depths",
    r"depths=False": "--no-depths",
    r"offset=\(0, 0, 0\)": "--offset 0,0,0",
    r"the place as AboveGround\(where, height\)": "--above-ground",
    r"hierarchy=False": "--no-hierarchy",
    r"units='mm' or 'cm'": "--units mm or cm",
    r"units='m' or 'ft' to read_fences": "--zone-units m or ft",
    r"above='ground' or above='datum'": "--zone-above ground or datum",
    r"kind='ceiling'": "--ceilings",
    r"kind='(no-fly|keep-in)'": r"--\1",
    r"(pass|raise) snap(?!=)": r"\1 --snap",
    r"(padding|headroom)= in build\(\)": r"--\1",
    r"(voxel|chunk|radius|max|heuristic)_(size|tiers|bytes|items|expansions|scale)=([\d.e+-]*\d)": r"--\1-\2 \3",
    r"(voxel|chunk|radius|max|heuristic)_(size|tiers|bytes|items|expansions|scale|speed)=?": r"--\1-\2",
    rf"""({_VALUED})=['"]([\w:]+)['"]""": r"--\1 \2",
    rf"({_VALUED})=(\d+(?:\.\d+)?)": r"--\1 \2",
    rf"({_VALUED})=": r"--\1",
}


def with_flags(message: str) -> str:
    for words, flag in _FLAGS.items():
        message = re.sub(_START + words + _END, flag, message)
    return message
