from collections.abc import Sequence

from navkit._core.bitgrid import BitGrid
from navkit._core.links import Links

def links_of(grid: BitGrid, low: Sequence[int], volume_size: Sequence[int], level: int) -> Links: ...
