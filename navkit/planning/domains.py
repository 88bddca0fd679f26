"""Where a route runs."""

from __future__ import annotations

from typing import Literal, get_args

from navkit._utils import validate
from navkit.errors import InputError
from navkit.motion import Climber, Vehicle, Walker
from navkit.volume import Volume

Domain = Literal["air", "underwater", "ground", "climb", "hybrid"]
_NEEDS: dict[Domain, type] = {"ground": Walker, "climb": Climber}


def checked_domain(volume: Volume, domain: Domain | None, vehicle: Vehicle | None) -> Domain:
    own = next((name for name, kind in _NEEDS.items() if isinstance(vehicle, kind)), None)
    if domain is None:
        return own or "air"
    if validate.choice(domain, "domain", get_args(Domain)) in _NEEDS and domain != own:
        raise InputError(f"domain={domain!r} needs a {_NEEDS[domain].__name__}(...) as the vehicle")
    if domain == "hybrid":
        raise InputError("domain='hybrid' needs a Hybrid(air=Hover(), ...) as the vehicle")
    if own not in (None, domain):
        raise InputError(f"a {type(vehicle).__name__} runs in domain={own!r}, not {domain!r}")
    if domain == "underwater" and not volume.water:
        raise InputError(
            "domain='underwater' needs water: build the volume with water=Water(level=0), or its true level"
        )
    return domain
