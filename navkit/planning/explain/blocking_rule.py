"""Which hard rule is the cause of a failure."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Sequence

from navkit._utils.validate import Triple
from navkit.planning.request import Request
from navkit.rules.rulebook import Barrier, with_barriers
from navkit.volume import Volume
from navkit.volume.overlays.masks import blocks


def rule_at(volume: Volume, hard: Sequence[Barrier], point: Triple) -> str | None:
    """Names a rule that blocks a point inside the bounds. Fences come first, as they also stop take-offs and dives."""
    ordered = sorted(hard, key=lambda barrier: not barrier.is_fence)
    return next((barrier.name for barrier in ordered if blocks(volume, barrier.mask, point)), None)


def rule_between(request: Request, start: Triple, goal: Triple) -> str | None:
    """Names the rule that cuts the last way, if the geometry leaves any."""
    base, radius = request.base, request.space.radius
    hard = request.rulebook.barriers

    def is_cut_by(some: list[Barrier]) -> bool:
        return not with_barriers(base, base.internal.space(radius), some).connected(start, goal)

    def are_enough(*named: Barrier) -> bool:
        """Asks first with the first rule, which any band is: its small tiles are at hand, and whole chunks are not."""
        return is_cut_by([hard[0], *named]) and is_cut_by([*named])

    if not hard or is_cut_by([]):
        return None
    last = bisect_left(range(len(hard) - 1), True, key=lambda index: is_cut_by(hard[: index + 1]))
    if last == 0 or are_enough(hard[last]):
        return hard[last].name
    other = bisect_left(range(last - 1), True, key=lambda index: is_cut_by([*hard[: index + 1], hard[last]]))
    more = "" if other == 0 or are_enough(hard[other], hard[last]) else ", and others"
    return f"{hard[last].name}, together with {hard[other].name}{more}"
