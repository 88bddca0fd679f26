"""An autopilot's parameters, as a ground station saves them.

A row is a name and a value, so one pattern reads the files of all three ground stations without pymavlink.
"""

from __future__ import annotations

import os
import re

from navkit._utils import text
from navkit._utils.files import opening, within
from navkit.errors import InputError

PARAMETER_SUFFIXES = (".param", ".params", ".parm", ".txt")
# QGroundControl puts the system and the component first, and the type last. Mission Planner and MAVProxy have neither.
_ROW = re.compile(r"(?:\d+\s+\d+\s+(\w+)\s+(\S+)\s+\d+)|(?:([A-Za-z]\w*)\s*[\s,;=]\s*(\S+?)(?:[\s,]+@\w+)?[,;]*)")


def read_parameters(path: str | os.PathLike[str]) -> dict[str, float]:
    parameters: dict[str, float] = {}
    with opening(path, PARAMETER_SUFFIXES) as file:
        for number, line in enumerate(text.without_comments(text.decode(file.read_bytes())).split("\n"), 1):
            if not line.strip():
                continue
            with within(f"line {number}"):
                if not (row := _ROW.fullmatch(line.replace('"', "").strip())):
                    raise InputError("it is not a parameter's name and its value")
                name, word = filter(None, row.groups())
                value = text.number(word)
                if abs(parameters.setdefault(name.upper(), value) - value) > 0:
                    raise InputError(f"{name} is given again with another value: keep one")
        if not parameters:
            raise InputError("it holds no parameters")
    return parameters
