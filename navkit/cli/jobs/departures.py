"""When a job sets off, in a flow that changes."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import navkit as nk
from navkit.cli.jobs.calls import Call


def with_times(rules: list[Call], depart: Any) -> list[Call]:
    """Reads each flow whose job names no time from the departure on. Its first step alone would ignore that."""
    if depart is None:
        return rules
    span = "all" if isinstance(depart, int | float) else [depart, None]  # seconds count from its first time
    return [
        replace(rule, arguments={"time": span} | rule.arguments) if rule.function is nk.read_flow else rule
        for rule in rules
    ]


def first_departure(sections: list[Call]) -> Any:
    """Returns the time that the first of these sections sets off at, or begins its window at, if any does."""
    times = ([*each.arguments.get("best_departure", ()), each.arguments.get("depart")][0] for each in sections)
    return next((time for time in times if time is not None), None)


def best_departure(volume: nk.Volume, *, best_departure: Any, **arguments: Any) -> nk.Departures:
    """Takes the arguments of `plan`, and a window."""
    flow = next((rule for rule in arguments["rules"] if isinstance(rule, nk.Flow) and rule.times is not None), None)
    if flow is None:
        raise nk.InputError("a best departure needs a flow that changes, such as one read from a forecast")
    return nk.best_departure(volume, flow=flow, window=best_departure, **arguments)
