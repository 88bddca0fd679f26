"""The files that only the command line reads: jobs, and arrays."""

from __future__ import annotations

import re
import tomllib
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

import navkit as nk
from navkit._utils.opening import opening
from navkit._utils.text import decode

JOB_SUFFIX = ".toml"
_SLIPS = {
    r'"[^"]*\\': "write a path with /, or in 'single quotes'",
    "[\u2018\u2019\u201c\u201d]": "use straight quotes",
    "\u00a0": "the line has a no-break space: type a plain one",
    r"=\s*(True|False)\b": "write true and false in lower case",
    r"=\s*None\b": "leave the key out for None",
    r"=\s*\(": "write a list in [square brackets]",
    r"=\s*-?\d+,\d+\s*$": "write decimals with a point",
}


def read_toml(path: Path) -> dict[str, Any]:
    with opening(path, [JOB_SUFFIX]):
        text = decode(path.read_bytes())
        try:
            return tomllib.loads(text)
        except ValueError as error:  # also for an integer of thousands of digits
            raise nk.InputError(f"it is not TOML: {error}{_remedy(str(error), text)}") from None


def _remedy(error: str, text: str) -> str:
    number = re.search(r"at line (\d+)", error)
    line = text.split("\n")[int(number[1]) - 1] if number else ""
    return next((f": {remedy}" for slip, remedy in _SLIPS.items() if re.search(slip, line)), "")


def read_array(path: Path) -> NDArray[Any]:
    with opening(path, [".npy"]), path.open("rb") as stream:
        try:
            return np.lib.format.read_array(stream, allow_pickle=False)
        except ValueError as error:
            raise nk.InputError(f"it is not an array of numbers from numpy.save: {error}") from None
