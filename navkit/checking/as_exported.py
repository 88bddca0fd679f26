"""The conditions in which `export` proved a mission, as the defaults for checking it again."""

from __future__ import annotations

from typing import Any

from navkit.autopilots.mission import Mission
from navkit.autopilots.registry import model_flying
from navkit.checking.simulation import parameters_of
from navkit.rules import Flow, Rule
from navkit.rules.kinds import ZoneProfile
from navkit.volume import Volume


def as_exported(mission: Mission, volume: Volume, stated: dict[str, Any]) -> dict[str, Any]:
    """Fills in the arguments of `check` that are not stated. What is stated wins, even through a parameter."""
    own: dict[str, Any] = {"origin": None, "parameters": None, "rules": (), **mission.conditions}
    if volume.crs:
        own["origin"] = None
    is_moved = stated["origin"] not in (None, own["origin"])
    # A home that was only assumed must be judged again, since this map may have its ground elsewhere.
    own["home"] = mission.home if mission.is_home_given and not is_moved else None
    own |= {key: None for key in ("failsafe", "return_height") if getattr(mission, key) is not None}
    proved, parameters = parameters_of(own["parameters"]), parameters_of(stated["parameters"])
    model = model_flying(mission, parameters, (0.0, 0.0, 0.0))
    heights = model.parameters["return_height"].names if "return_height" in model.parameters else ()
    if any(name in parameters for name in heights):
        own["return_height"] = None
    if stated["return_height"] is not None:
        own["parameters"] = {name: value for name, value in proved.items() if name not in heights}
    if (name := model.failsafe_parameter) in parameters and parameters[name] != proved.get(name):
        own["failsafe"] = None
    rules = _with_own_rules(stated["rules"], own["rules"], has_wind=stated["wind"] is not None)
    return stated | {key: value for key, value in own.items() if stated[key] is None} | {"rules": rules}


def _with_own_rules(stated: tuple[Rule, ...], own: tuple[Rule, ...], has_wind: bool) -> tuple[Rule, ...]:
    """Adds the rules of the route, apart from the kinds of which a request has only one."""
    replaced = ({Flow, ZoneProfile} & set(map(type, stated))) | ({Flow} if has_wind else set())
    known = set(map(id, stated))
    return *stated, *(rule for rule in own if type(rule) not in replaced and id(rule) not in known)
