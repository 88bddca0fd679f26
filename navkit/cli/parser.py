"""The argument parser, and how the values of flags are written."""

from __future__ import annotations

import argparse
import math
import re
from collections.abc import Callable, Collection, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NoReturn

import navkit as nk
from navkit._utils.lengths import in_metres
from navkit.cli.jobs.overrides import Setting
from navkit.cli.suggestions import advice, did_you_mean


class Parser(argparse.ArgumentParser):
    """A parser that raises `InputError`, suggests what was meant, and lists its `flags` and `commands`."""

    def __init__(self, **settings: Any) -> None:
        self.flags: list[str] = []
        self.commands: dict[str, Parser] = {}
        # An abbreviation would stop working once another option began the same way.
        super().__init__(allow_abbrev=False, formatter_class=argparse.RawDescriptionHelpFormatter, **settings)

    def error(self, message: str) -> NoReturn:
        raise nk.InputError(f"{message} (see '{self.prog} --help')")

    def add_argument(self, *names: str, group: Any = None, **how: Any) -> argparse.Action:
        """Adds an argument, to a `group` if one is given, and lists its flags. A wrong choice gets a suggestion."""
        if "choices" in how:
            how["type"] = partial(_choice, how["choices"], how.get("type", str))
        action: argparse.Action = group.add_argument(*names, **how) if group else super().add_argument(*names, **how)
        self.flags += action.option_strings
        return action

    def take_rest(self, options: argparse.Namespace, words: Sequence[str]) -> None:
        """Takes the words that argparse leaves: files may stand between flags, and anything else is a mistake."""
        for word in words:
            if word.startswith("-") or "files" not in options:
                flag = word.partition("=")[0]
                self.error(f"unknown argument {flag}{did_you_mean(flag, self.flags, after=': ')}")
            options.files.append(word)


class SetKey(argparse.Action):
    """A flag that sets the key of the job that is its `dest`. A value may end the key, as in `--slice z=10`."""

    def __call__(self, _: Any, options: argparse.Namespace, value: Any, flag: str | None = None) -> None:
        key, value = (f"{self.dest}.{value[0]}", value[1]) if isinstance(value, tuple) else (self.dest, value)
        options.settings = [*options.settings, Setting(key, flag or "", self.const if self.nargs == 0 else value)]


def with_negatives_attached(words: Sequence[str]) -> list[str]:
    """Turns `--from -1,2,3` into `--from=-1,2,3`, since argparse would take the value for an option."""
    joined: list[str] = []
    for word in words:
        if joined and re.fullmatch(r"--[a-z-]+", joined[-1]) and re.match(r"-[\d.]", word):
            joined[-1] += f"={word}"
        else:
            joined.append(word)
    return joined


def _choice(choices: Collection[str], convert: Callable[[str], str], text: str) -> str:
    if (word := convert(text)) not in choices:
        raise argparse.ArgumentTypeError(f"invalid choice {word!r}: {advice(word, choices)}")
    return word


def numbers(count: int | None = None, *, are_lengths: bool = True) -> Callable[[str], list[float]]:
    """Reads numbers between commas. Brackets are allowed, so that a point can be pasted from a message."""

    def parse(text: str) -> list[float]:
        try:
            words = re.sub(r"[()\[\]]", " ", text).split(",")
            values = [float(in_metres(word) if are_lengths else word) for word in words]
        except nk.InputError as error:
            raise argparse.ArgumentTypeError(str(error)) from None
        except ValueError:
            values = []
        if not values or len(values) != (count or len(values)):
            raise argparse.ArgumentTypeError(f"needs {count or 'some'} numbers between commas, not {text!r}")
        return values

    return parse


def metres(text: str) -> float:
    try:
        return numbers(1)(text)[0]
    except argparse.ArgumentTypeError:
        raise argparse.ArgumentTypeError(f"needs metres, as in 2.5, or a length such as 400ft, not {text!r}") from None


def length(text: str) -> float:
    value = metres(text)
    if not 0 <= value < math.inf:
        raise argparse.ArgumentTypeError(f"must be 0 or more metres, not {text}")
    return value


def height_or_place(text: str) -> float | list[float]:
    values = numbers()(text)
    if len(values) not in (1, 3) or not all(map(math.isfinite, values)):
        raise argparse.ArgumentTypeError(f"needs a height, or 3 numbers between commas, not {text!r}")
    return values[0] if len(values) == 1 else values


def place_or_spot(text: str) -> list[float] | dict[str, Any]:
    """Reads a place, or with two numbers the ground there."""
    values = numbers()(text)
    if len(values) not in (2, 3):
        raise argparse.ArgumentTypeError(f"needs 2 or 3 numbers between commas, not {text!r}")
    return values if len(values) == 3 else {"where": values, "height": 0}


def one_or_two(text: str) -> float | list[float]:
    values = numbers(are_lengths=False)(text)
    return values[0] if len(values) == 1 else values


def corners(text: str) -> list[list[float]]:
    values = numbers(6)(text)
    return [values[:3], values[3:]]


def file_or_box(text: str) -> str | dict[str, Any]:
    if text.count(",") < 2:
        return text
    return {"type": "Box"} | dict(zip(("low", "high"), corners(text), strict=True))


def file_or_outline(text: str) -> str | list[list[float]]:
    if text.count(",") < 3 or Path(text).suffix[1:2].isalpha():
        return text
    values = numbers()(text)
    if len(values) % 2:
        raise argparse.ArgumentTypeError(f"needs a file, or 2 numbers for each corner, not {text!r}")
    return [values[first : first + 2] for first in range(0, len(values), 2)]


def name_or_number(text: str) -> str | int:
    return int(text) if text.strip().isdecimal() else text.strip()


def columns(text: str) -> list[str | int]:
    return [name_or_number(word) for word in text.split(",")]


def water(text: str) -> dict[str, float]:
    return {"level": metres(text)}


def flow(text: str) -> dict[str, Any]:
    return {"type": "Flow", "velocity": numbers(3, are_lengths=False)(text)}


def number_or_text(text: str) -> str | float:
    """Reads seconds or a scale, and leaves a date or a unit as text."""
    try:
        return float(text)
    except ValueError:
        return text


def time_or_span(text: str) -> Any:
    return [number_or_text(word) for word in text.split(",")] if "," in text else number_or_text(text)


def band(kind: str, *ends: str) -> Callable[[str], dict[str, Any]]:
    """Reads a rule of two limits, of which one may be left out."""

    def parse(text: str) -> dict[str, Any]:
        words = [word.strip() for word in text.split(",")]
        if len(words) != 2 or not any(words):
            raise argparse.ArgumentTypeError(f"needs two limits such as 5,60, or one as in 5, or ,60, not {text!r}")
        return {"type": kind} | {end: metres(word) for end, word in zip(ends, words, strict=True) if word}

    return parse


def plane(text: str) -> tuple[str, float]:
    if not (match := re.fullmatch(r"\s*([xyz])\s*=(.+)", text.lower())):
        raise argparse.ArgumentTypeError(f"needs an axis and a place on it, such as z=10, not {text!r}")
    return match[1], metres(match[2])
