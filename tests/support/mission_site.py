"""A site with a tower, and the items that start and end a mission on it."""

import navkit as nk
from support.mission_samples import up

GROUND, TOWER = nk.Box((-60, -60, -2), (60, 60, -0.1)), nk.Box((18, -2, 0), (22, 2, 24.9))
UP, RETURN, LAND = up(10), nk.MissionItem(20), nk.MissionItem(21, 3)
