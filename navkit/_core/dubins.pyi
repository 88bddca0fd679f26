from collections.abc import Sequence

def dubins(
    start: Sequence[float], start_heading: float, goal: Sequence[float], goal_heading: float, radius: float
) -> tuple[float, float, float, float]: ...
