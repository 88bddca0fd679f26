"""Refuses a request's rules that are too many, or that contradict each other."""

from __future__ import annotations

import reprlib
from collections.abc import Sequence

import numpy as np

from navkit._utils.validate import Floats
from navkit.errors import InputError
from navkit.geometry import KeepIn
from navkit.rules.kinds import MAX_TAGS, NO_FLY, Flow, HeightBand, Link, Rule, Zone, ZoneProfile

MAX_RULES = 100_000
MAX_LINKS = 500


def check_together(rules: tuple[Rule, ...]) -> None:
    """Refuses what is no rule, too many of a kind, and rules that no route can keep together."""
    for index, rule in enumerate(rules):
        if not isinstance(rule, Rule):
            raise InputError(
                f"rules[{index}] must be a rule, such as NoFly(shape) or HeightBand(30, 120), not {reprlib.repr(rule)}"
            )
    profiles = [rule for rule in rules if isinstance(rule, ZoneProfile)]
    counts = {
        "rules": (len(rules), MAX_RULES),
        "links": (sum(isinstance(rule, Link) for rule in rules), MAX_LINKS),
        "flows": (sum(isinstance(rule, Flow) for rule in rules), 1),
        "tags": (len({rule.tag for rule in rules if isinstance(rule, Zone)} - {None}), MAX_TAGS),
    }
    for things, (count, most) in counts.items():
        if count > most:
            raise InputError(f"rules has {count} {things}, and the limit is {most}")
    if len(profiles) > 1:
        raise InputError(f"rules has both {profiles[0]!r} and {profiles[1]!r}: a request follows one profile")
    _check_bands([rule for rule in rules if isinstance(rule, HeightBand) and rule._cost >= NO_FLY])
    keeps = [rule for rule in rules if isinstance(rule, KeepIn)]
    _check_keep_ins([rule for rule in keeps if not any(shape.is_geographic for shape in rule.shapes)])


def _check_bands(bands: list[HeightBand]) -> None:
    for kind in dict.fromkeys((band.above, band.measure) for band in bands):
        alike = [band for band in bands if (band.above, band.measure) == kind]
        if pair := _apart([(band.low, band.high) for band in alike]):
            raise InputError(f"{alike[pair[0]]!r} and {alike[pair[1]]!r} contradict each other: no height is in both")


def _check_keep_ins(keeps: list[KeepIn]) -> None:
    boxes = [_plan_box(rule) for rule in keeps]
    for axis in range(2):
        if pair := _apart([box[:, axis].tolist() for box in boxes]):
            raise InputError(
                f"{keeps[pair[0]]!r} and {keeps[pair[1]]!r} contradict each other: a route must be inside both, and "
                "they do not overlap. To allow either, give one KeepIn a list of shapes"
            )


def _apart(spans: Sequence[Sequence[float]]) -> list[int] | None:
    """Returns the indices of two spans that do not overlap, if there are such."""
    if len(spans) < 2:
        return None
    last, first = int(np.argmax([low for low, _ in spans])), int(np.argmin([high for _, high in spans]))
    return sorted((first, last)) if first != last and spans[last][0] >= spans[first][1] else None


def _plan_box(rule: KeepIn) -> Floats:
    corners = np.concatenate([shape.bounds[:, :2] for shape in rule.shapes])
    return np.array([corners.min(axis=0), corners.max(axis=0)])
